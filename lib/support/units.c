#include "support/units.h"

#include <string.h>

#include "support/text.h"

// Sizes are whole numbers of picometres or picoseconds, so that their ratios round only once.
static const struct unit {
    const char *names[12]; // The first is canonical. Those of five letters or more may add an "s".
    bool is_time;
    double size;
} units[] = {
    {{"km", "kilometer", "kilometre"}, false, 1e15},
    {{"m", "meter", "metre"}, false, 1e12},
    {{"dm", "decimeter", "decimetre"}, false, 1e11},
    {{"cm", "centimeter", "centimetre"}, false, 1e10},
    {{"mm", "millimeter", "millimetre"}, false, 1e9},
    // The micro sign in UTF-8 and in Latin-1, the Greek letter, and ImageJ's escapes of both.
    {{"um", "micron", "micrometer", "micrometre", "\xc2\xb5m", "\xb5m", "\xce\xbcm", "\\u00b5m",
      "\\u03bcm"},
     false,
     1e6},
    {{"nm", "nanometer", "nanometre"}, false, 1e3},
    {{"angstrom", "\xc3\x85", "\xc5", "\xe2\x84\xab", "\\u00c5"}, false, 1e2},
    {{"pm", "picometer", "picometre"}, false, 1},
    {{"inch", "in", "inches"}, false, 254e8},
    {{"h", "hr", "hour", "hours"}, true, 3600e12},
    {{"min", "minute"}, true, 60e12},
    {{"s", "sec", "second"}, true, 1e12},
    {{"ms", "msec", "millisecond"}, true, 1e9},
    {{"us", "usec", "microsecond", "\xc2\xb5s", "\xb5s", "\xce\xbcs", "\\u00b5s"}, true, 1e6},
    {{"ns", "nsec", "nanosecond"}, true, 1e3},
};

static bool spells(const char *text, const char *name)
{
    const size_t length = strlen(name);
    return vxs_starts_ignoring_case(text, name) &&
           (!text[length] || (length >= 5 && vxs_equals_ignoring_case(text + length, "s")));
}

static const struct unit *find(const char *text)
{
    for (size_t i = 0; text && i < VXS_LENGTH(units); i++) {
        for (const char *const *name = units[i].names; *name; name++) {
            if (spells(text, *name))
                return &units[i];
        }
    }
    return NULL;
}

const char *vxs_unit_canonical(const char *name)
{
    const struct unit *unit = find(name);
    return unit ? unit->names[0] : NULL;
}

double vxs_unit_factor(const char *from, const char *to)
{
    const struct unit *a = find(from), *b = find(to);
    return a && b && a->is_time == b->is_time ? a->size / b->size : 0;
}

const char *vxs_unit_of_power(const char *name, uint32_t *power)
{
    *power = 3;
    if (spells(name, "l") || spells(name, "litre") || spells(name, "liter"))
        return "dm";
    if (spells(name, "ml"))
        return "cm";
    static const char *const endings[] = {"^2", "^3", "\xc2\xb2", "\xc2\xb3", "2", "3"};
    char length[16] = "";
    const size_t bytes = strlen(name);
    for (uint32_t i = 0; i < VXS_LENGTH(endings) && bytes < sizeof length && !*length; i++) {
        const size_t ending = strlen(endings[i]);
        if (bytes > ending && strcmp(name + bytes - ending, endings[i]) == 0)
            memcpy(length, name, bytes - ending);
        *power = 2 + i % 2;
    }
    return vxs_unit_factor(length, "m") > 0 ? vxs_unit_canonical(length) : NULL;
}
