// The functions that parse the values of options; see `read` in options.h.
#include "cli/options.h"
#include "cli/phrase.h"
#include "cli/report.h"
#include "support/arguments.h"
#include "support/number.h"
#include "support/size.h"
#include "support/text.h"
#include "support/types.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static int read_whole(const option *opt, const char *text, uint64_t type_max, uint64_t *value)
{
    const uint64_t max = opt->max ? opt->max : type_max;
    const char *rest = vxs_parse_whole(text, value);
    if (!rest || *rest || *value < opt->min || *value > max)
        return fail_usage("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          opt->name, opt->min, max, text);
    return EXIT_DONE;
}

int read_text(const option *opt, const char *text)
{
    *(const char **)opt->target = text;
    return EXIT_DONE;
}

int read_uint32(const option *opt, const char *text)
{
    uint64_t value = 0;
    const int status = read_whole(opt, text, UINT32_MAX, &value);
    *(uint32_t *)opt->target = (uint32_t)value;
    return status;
}

int read_uint64(const option *opt, const char *text)
{
    return read_whole(opt, text, UINT64_MAX, opt->target);
}

// Accepts a fraction before a unit, as in "1.5G", and rounds down to whole bytes.
static bool scan_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    uint64_t whole = 0;
    double fraction = 0;
    const char *rest = vxs_parse_whole(text, &whole);
    if (!rest && text[strspn(text, "0123456789")] == '.')
        fraction = vxs_parse_double(text, &rest);
    if (!rest)
        return false;
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    rest += !unit ? 0 : toupper((unsigned char)rest[1]) == 'I' ? 2 : 1;
    const uint64_t scale = unit ? UINT64_C(1) << 10 * (unit - units + 1) : 1;
    fraction *= (double)scale;
    if ((*rest && !vxs_equals_ignoring_case(rest, "B")) || whole > UINT64_MAX / scale ||
        fraction >= 0x1p64 || (!unit && fraction > 0))
        return false;
    *bytes = whole * scale + (uint64_t)fraction;
    return *bytes > 0;
}

int read_bytes(const option *opt, const char *text)
{
    if (!scan_bytes(text, opt->target))
        return fail_usage("--%s takes a count above 0, such as 8192, 512M or 1.5G, not '%s'",
                          opt->name, text);
    return EXIT_DONE;
}

int read_size(const option *opt, const char *text)
{
    if (vxs_size_parse(phrase_of("--%s", opt->name).text, text, opt->target) != VXS_OK)
        return fail_usage("%s", vxs_last_error());
    return EXIT_DONE;
}

int read_choice(const option *opt, const char *text)
{
    uint32_t *index = opt->target;
    for (*index = 0; opt->choices[*index]; ++*index)
        if (vxs_equals_ignoring_case(opt->choices[*index], text))
            return EXIT_DONE;
    return fail_usage("--%s takes %s, not '%s'", opt->name, names_text(opt->choices).text, text);
}

int read_type(const option *opt, const char *text)
{
    uint32_t *type = opt->target;
    EXIT_TRY(read_choice(opt, text));
    *type = vxs_type_at(*type)->number;
    return EXIT_DONE;
}

const char *scan_next_pair(const char *text, float pair[2])
{
    double first, second = 0;
    text = vxs_parse_real(text, VXS_FLOAT32, &first);
    text = text && *text == ',' ? vxs_parse_real(text + 1, VXS_FLOAT32, &second) : NULL;
    if (!text || !isfinite(first) || !isfinite(second))
        return NULL;
    pair[0] = (float)first;
    pair[1] = (float)second;
    return text;
}

bool scan_pair(const char *text, float pair[2])
{
    text = scan_next_pair(text, pair);
    return text && !*text;
}

int read_window(const option *opt, const char *text)
{
    float *window = opt->target;
    if (!scan_pair(text, window) || window[0] >= window[1])
        return fail_usage("--%s takes LOW,HIGH with LOW below HIGH, such as 0,255, not '%s'",
                          opt->name, text);
    return EXIT_DONE;
}
