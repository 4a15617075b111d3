#include "support/desc.h"

#include <string.h>

#include "support/checked.h"

enum { MAX_DESC_BYTES = 4096 };

vxs_status vxs_desc_copy(const void *desc, const char *type_name, void *out, size_t out_size)
{
    memset(out, 0, out_size);
    if (!desc)
        return VXS_OK;
    uint32_t size;
    memcpy(&size, desc, sizeof size);
    if (size < sizeof size || size % sizeof size != 0 || size > MAX_DESC_BYTES)
        return vxs_fail(VXS_ERR_INVALID,
                        "%s.struct_size is %u; start from its VXS_*_DESC macro, which sets it",
                        type_name, size);
    for (size_t i = out_size; i < size; i++)
        if (((const unsigned char *)desc)[i] != 0)
            return vxs_fail(VXS_ERR_UNSUPPORTED,
                            "%s sets a field that is newer than this library, version %s",
                            type_name, vxs_version());
    memcpy(out, desc, vxs_min(size, out_size));
    return VXS_OK;
}
