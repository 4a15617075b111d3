#include "io/bytes/messages.h"

#include <string.h>

#include "support/desc.h"

void vxs_io_say(const vxs_io_log *log, uint32_t level, const char *format, ...)
{
    if (!log->fn)
        return;
    vxs_text message = {0};
    va_list args;
    va_start(args, format);
    vxs_text_message(&message, log->path, format, args);
    va_end(args);
    if (!message.failed)
        log->fn(log->user, level, message.data);
    vxs_text_free(&message);
}

vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size)
{
    const vxs_status status = vxs_desc_copy(desc, name, out, size);
    memcpy(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    return status == VXS_OK ? VXS_OK : vxs_fail_in(status, path, "%s", vxs_last_error());
}
