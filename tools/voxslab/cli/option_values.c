// The readers that option tables name.
#include "cli/names.h"
#include "cli/options.h"
#include "cli/report.h"
#include "support/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Returns what follows the digits, or NULL. strtoull alone would take spaces and a minus sign.
static const char *scan_whole(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno == ERANGE ? NULL : end;
}

static int read_whole(const option *opt, const char *text, uint64_t type_max, uint64_t *value)
{
    const uint64_t max = opt->max ? opt->max : type_max;
    const char *rest = scan_whole(text, value);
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

// "1.5G" is how people write, so a fraction is taken; what is left of a byte is dropped.
static bool scan_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    uint64_t whole;
    const char *rest = scan_whole(text, &whole);
    if (!rest)
        return false;
    double fraction = 0, place = 1;
    if (rest[0] == '.' && isdigit((unsigned char)rest[1]))
        for (rest++; isdigit((unsigned char)*rest); rest++)
            fraction += (*rest - '0') / (place *= 10);
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (*rest && (!unit || (rest[1] && strcmp(rest + 1, "iB") != 0)))
        return false;
    const uint64_t scale = unit ? UINT64_C(1) << 10 * (unit - units + 1) : 1;
    if (whole > UINT64_MAX / scale || (!unit && fraction > 0))
        return false;
    *bytes = whole * scale + (uint64_t)(fraction * (double)scale);
    return *bytes > 0;
}

int read_bytes(const option *opt, const char *text)
{
    if (!scan_bytes(text, opt->target))
        return fail_usage("--%s takes a count above 0, such as 8192, 512M or 1.5G, not '%s'",
                          opt->name, text);
    return EXIT_DONE;
}

size_t scan_list(const char *text, const char *separators, uint32_t numbers[3])
{
    uint64_t number;
    for (size_t count = 0; count < 3 && (text = scan_whole(text, &number)); text++) {
        if (number > UINT32_MAX || !strchr(separators, *text)) // It finds the text's end too.
            break;
        numbers[count++] = (uint32_t)number;
        if (!*text)
            return count;
    }
    return 0;
}

int read_size(const option *opt, const char *text)
{
    uint32_t *size = opt->target;
    const size_t count = scan_list(text, "xX", size);
    for (size_t axis = count; axis < 3; axis++)
        size[axis] = count == 1 ? size[0] : 1;
    if (count && size[0] && size[1] && size[2])
        return EXIT_DONE;
    return fail_usage("--%s takes NXxNYxNZ, NXxNY or N, each from 1 to %" PRIu32 ", not '%s'",
                      opt->name, UINT32_MAX, text);
}

int read_choice(const option *opt, const char *text)
{
    uint32_t *index = opt->target;
    for (*index = 0; opt->choices[*index]; ++*index)
        if (strcmp(opt->choices[*index], text) == 0)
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

bool scan_pair(const char *text, float pair[2])
{
    double first, second = 0;
    text = vxs_parse_real(text, VXS_FLOAT32, &first);
    text = text && *text == ',' ? vxs_parse_real(text + 1, VXS_FLOAT32, &second) : NULL;
    if (!text || *text || !isfinite(first) || !isfinite(second))
        return false;
    pair[0] = (float)first;
    pair[1] = (float)second;
    return true;
}

int read_window(const option *opt, const char *text)
{
    float *window = opt->target;
    if (!scan_pair(text, window) || window[0] >= window[1])
        return fail_usage("--%s takes two rising numbers, such as 0,255, not '%s'", opt->name,
                          text);
    return EXIT_DONE;
}
