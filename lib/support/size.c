#include "support/size.h"

#include <inttypes.h>
#include <string.h>

#include "support/arguments.h"

size_t vxs_parse_list(const char *text, const char *separators, uint32_t numbers[3])
{
    uint64_t number;
    for (size_t count = 0; count < 3 && (text = vxs_parse_whole(text, &number)); text++) {
        if (number > UINT32_MAX || !strchr(separators, *text)) // strchr() finds the NUL too.
            break;
        numbers[count++] = (uint32_t)number;
        if (!*text)
            return count;
    }
    return 0;
}

vxs_status vxs_size_parse(const char *option, const char *text, uint32_t size[3])
{
    const size_t count = vxs_parse_list(text, "xX", size);
    for (size_t axis = count; axis < 3; axis++)
        size[axis] = count == 1 ? size[0] : 1;
    if (count && size[0] && size[1] && size[2])
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "%s takes NXxNYxNZ, NXxNY or N, each from 1 to %" PRIu32 ", not '%s'", option,
                    UINT32_MAX, text);
}
