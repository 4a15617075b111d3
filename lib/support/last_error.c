// Only the core links this file, so that the add-ons share its one message for each thread.
#include <stdlib.h>

#include "support/os.h"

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

vxs_status vxs_set_last_error(vxs_status status, const char *message)
{
    char *copy = vxs_string_copy(message ? message : "");
    message_lost = !copy || !vxs_thread_string_replace(copy);
    if (message_lost)
        free(copy);
    return status;
}
