#include "job/setup/failures.h"

#include <string.h>

vxs_status vxs_failures_add(vxs_failures *failures, vxs_status status)
{
    // Once ranks have shared a failure, every later call repeats it.
    if (status == VXS_OK || (failures->status != VXS_OK &&
                             strstr(vxs_text_string(&failures->messages), vxs_last_error())))
        return status;
    vxs_text_format(&failures->messages, "%s%s", failures->messages.length ? "; " : "",
                    vxs_last_error());
    if (failures->status == VXS_OK)
        failures->status = status;
    return status;
}

vxs_status vxs_failures_end(vxs_failures *failures)
{
    const vxs_status status = failures->status;
    if (status != VXS_OK)
        vxs_error_format("%s", failures->messages.failed ? "out of host memory"
                                                         : vxs_text_string(&failures->messages));
    vxs_text_free(&failures->messages);
    failures->status = VXS_OK;
    return status;
}
