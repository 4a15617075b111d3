/** The forms of `voxslab info`. Each returns the exit status. */
#pragma once

#include "commands/job_options.h"

typedef struct device_choice {
    const vxs_device_info **items;
    size_t count;
} device_choice;

/** The devices that `choice` selects, as in vxs_context_desc.device; all for NULL. The caller frees
 *  `items`, also after a failure. */
vxs_status info_find_devices(const vxs_device_list *list, const char *choice, device_choice *out);

int info_devices(const vxs_device_list *list, const device_choice *devices,
                 const common_options *common);
int info_selftest(const device_choice *devices, const common_options *common);

/** `options->desc.program` is NULL for a single volume. */
int info_fit(job_options *options, const common_options *common);
