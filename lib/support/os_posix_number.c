#include "support/number.h"

#include <locale.h>
#include <stdbool.h>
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
