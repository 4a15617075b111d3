// The part of number.h that is the same on every system.
#include "support/number.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// Replaces the locale's decimal point, which is whatever follows the first digits, by '.'.
static void use_plain_point(char *text)
{
    char *point = text + strspn(text, "-0123456789");
    if (!*point || *point == 'e')
        return;
    const char *fraction = point + strcspn(point, "0123456789");
    *point = '.';
    memmove(point + 1, fraction, strlen(fraction) + 1);
}

static vxs_number_text shortest_text(double value, bool is_float)
{
    vxs_number_text number = {""};
    if (!isfinite(value)) { // C libraries spell these in different ways.
        (void)snprintf(number.text, sizeof number.text, "%s%s", signbit(value) ? "-" : "",
                       isnan(value) ? "nan" : "inf");
        return number;
    }
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        use_plain_point(number.text);
        const char *end;
        if (value ==
            (is_float ? vxs_parse_float(number.text, &end) : vxs_parse_double(number.text, &end)))
            break;
    }
    return number;
}

vxs_number_text vxs_double_text(double value)
{
    return shortest_text(value, false);
}

vxs_number_text vxs_float_text(float value)
{
    return shortest_text(value, true);
}
