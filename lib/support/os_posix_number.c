#include "support/number.h"

#include <float.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// uselocale() changes this thread alone. Making the "C" locale takes no memory, so cannot fail.
static locale_t enter_plain_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_plain_locale(locale_t before)
{
    freelocale(uselocale(before));
}

static double parse(const char *text, const char **end, bool is_float)
{
    char *stop;
    const locale_t before = enter_plain_locale();
    const double value = is_float ? strtof(text, &stop) : strtod(text, &stop);
    leave_plain_locale(before);
    *end = stop;
    return value;
}

double vxs_parse_double(const char *text, const char **end)
{
    return parse(text, end, false);
}

float vxs_parse_float(const char *text, const char **end)
{
    return (float)parse(text, end, true);
}

static vxs_number_text shortest_text(double value, bool is_float)
{
    vxs_number_text number = {""};
    const locale_t before = enter_plain_locale();
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        if ((is_float ? strtof(number.text, NULL) : strtod(number.text, NULL)) == value)
            break;
    }
    leave_plain_locale(before);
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
