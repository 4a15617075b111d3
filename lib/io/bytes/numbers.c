#include "io/bytes/numbers.h"

#include <float.h>
#include <locale.h>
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

double vxs_number_parse(const char *text, const char **end)
{
    char *stop;
    const locale_t before = enter_plain_locale();
    const double value = strtod(text, &stop);
    leave_plain_locale(before);
    *end = stop;
    return value;
}

static const char *print_shortest(double value, bool is_float, char text[VXS_NUMBER_SIZE])
{
    const locale_t before = enter_plain_locale();
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, VXS_NUMBER_SIZE, "%.*g", digits, value);
        if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    leave_plain_locale(before);
    return text;
}

const char *vxs_number_print(double value, char text[VXS_NUMBER_SIZE])
{
    return print_shortest(value, false, text);
}

const char *vxs_number_print_float(float value, char text[VXS_NUMBER_SIZE])
{
    return print_shortest(value, true, text);
}
