/** The forms of `voxslab info`. Each returns the exit status. */
#ifndef VOXSLAB_TOOL_INFO_H
#define VOXSLAB_TOOL_INFO_H

#include "job_options.h"

/** The devices that `info` covers: those that --device names, else all. */
typedef struct device_choice {
    vxs_device_list *list;
    const vxs_device_info **items;
    size_t count;
} device_choice;

/** Fills `items` with the devices that `choice` selects, as in vxs_context_desc.device. The caller
 *  frees `items`, also after a failure. */
vxs_status info_find_devices(device_choice *devices, const char *choice);
bool info_has_device(const device_choice *devices, const vxs_device_info *device);

int info_devices(const device_choice *devices, const common_options *common);
int info_selftest(const device_choice *devices, const common_options *common);

/** `options->file` is NULL for a single volume. */
int info_fit(const job_options *options, const common_options *common);

/** Room for a device's index as the text that selects it. */
enum { INDEX_TEXT_SIZE = 24 };

#endif
