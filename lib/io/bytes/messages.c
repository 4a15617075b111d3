#include "io/bytes/messages.h"

#include <inttypes.h>
#include <string.h>

#include "support/desc.h"

vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size)
{
    const vxs_status status = vxs_desc_copy(desc, name, out, size);
    memcpy(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    return status == VXS_OK ? VXS_OK : vxs_fail_in(status, path, "%s", vxs_last_error());
}

vxs_status vxs_io_find_type(const char *path, uint32_t number, const vxs_type_info **type)
{
    *type = vxs_type_find(number);
    return *type ? VXS_OK
                 : vxs_fail_in(VXS_ERR_INVALID, path, "%" PRIu32 " is not a sample type", number);
}
