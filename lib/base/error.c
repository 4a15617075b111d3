#include "base/error.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/text.h"

// Set when the latest message could not be stored, so that an older one is never shown for it.
static _Thread_local bool message_lost;

const char *vxs_version(void)
{
    return VXS_VERSION;
}

const char *vxs_last_error(void)
{
    const char *message = vxs_thread_string();
    if (message_lost)
        return "out of host memory";
    return message ? message : "";
}

void vxs_error_format(const char *format, ...)
{
    vxs_text message = {0};
    va_list args;
    va_start(args, format);
    vxs_text_vformat(&message, format, args);
    va_end(args);

    message_lost = message.failed || !vxs_thread_string_replace(message.data);
    if (message_lost)
        vxs_text_free(&message);
}

vxs_status vxs_set_last_error(vxs_status status, const char *message)
{
    return vxs_fail(status, "%s", message ? message : "");
}
