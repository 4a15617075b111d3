#include "io/bytes/messages.h"

#include <string.h>

#include "support/desc.h"

vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size)
{
    const vxs_status status = vxs_desc_copy(desc, name, out, size);
    memcpy(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    return status == VXS_OK ? VXS_OK : vxs_fail_in(status, path, "%s", vxs_last_error());
}
