/** The forms of `voxslab info`. Each returns the exit status. */
#pragma once

#include "commands/job_options.h"
#include "support/text.h"

typedef struct driver_search {
    void (*list)(const void *user); /**< The listing that is tried in a child process. */
    const void *user;
    uint32_t seconds; /**< For one listing. With 0 none is tried. */
    vxs_text notes;   /**< Gets a line for each driver that is hidden. */
    vxs_text folder;  /**< A temporary folder with the .icd files of the other drivers. */
    bool catches_stop;
} driver_search;

/** Tries the listing in child processes, and sets environment variables that hide the drivers that
 *  crash or hang there. Call it before any OpenCL call. The caller frees `notes`. */
vxs_status info_hide_faulty_drivers(driver_search *search);

/** Removes the search's temporary folder, and then lets a Ctrl-C that came meanwhile take effect.
 *  Call it once the devices have been listed, or the search has failed. */
void info_end_search(driver_search *search);

typedef struct device_choice {
    const vxs_device_info **items;
    size_t count;
} device_choice;

/** The devices that `choice` selects, as in vxs_context_desc.device; all for NULL. The caller frees
 *  `items`, also after a failure. */
vxs_status info_find_devices(const vxs_device_list *list, const char *choice, device_choice *out);

/** `hidden` has a line for each hidden driver, and is printed before the list's own notes. */
int info_devices(const vxs_device_list *list, const device_choice *devices, const char *hidden,
                 const common_options *common);
int info_selftest(const device_choice *devices, const common_options *common);

/** `options->desc.program` is NULL for a single volume. */
int info_fit(job_options *options, const common_options *common);
