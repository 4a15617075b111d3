// A volume's values on the host, and what is needed to keep them in step with the device.
//
// While `data` exists and no kernel has written since it was filled, get and set use it. Otherwise
// they use single slices kept apart from it, so that they cost no more memory than they touch and
// never overwrite what the application wrote through the pointer.
//
// `data` is floats, which round the values of wide types. For those types set always uses a single
// slice, and an upload sends only the floats that the application has changed.
#pragma once

#include "device/host_memory.h"

typedef struct vxs_host_slice {
    void *values; // In the stored type. NULL where `data` serves.
    bool is_set;  // Newer than the device's.
} vxs_host_slice;

typedef struct vxs_host_copy {
    vxs_host_memory memory; // Holds `data`.
    float *data;
    bool is_outdated;       // A kernel has written since the last data or download.
    vxs_host_slice *slices; // One for each z, or NULL if no slice is held or set.
    bool has_set_slices;
} vxs_host_copy;

uint64_t vxs_host_slice_bytes(const vxs_volume *vol, uint32_t type);
void vxs_host_copy_drop_slices(vxs_volume *vol);

// For when the device's values change. Flush first.
void vxs_host_copy_outdate(vxs_volume *vol);

void vxs_host_copy_free(vxs_volume *vol);
