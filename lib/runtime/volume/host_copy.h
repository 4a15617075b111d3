// A volume's host copy, and the state that keeps it consistent with the device.
//
// vxs_volume_get() and vxs_volume_set() use `data` if it exists and no kernel has written the
// volume since it was filled. Otherwise they use separately cached slices. That way they allocate
// only the slices that they touch, and never overwrite what the application has written through the
// `data` pointer.
//
// `data` holds floats, which cannot represent every value of a wide type such as int64. For those
// types vxs_volume_set() always uses a cached slice, and an upload sends only the floats that the
// application has changed.
#pragma once

#include "device/host_memory.h"

typedef struct vxs_host_slice {
    void *values; // In the stored type. NULL if `data` holds the slice instead.
    bool is_set;  // It has values that were set and not yet uploaded.
} vxs_host_slice;

typedef struct vxs_host_copy {
    vxs_host_memory memory; // Holds `data`.
    float *data;
    bool is_outdated;       // A kernel has written the volume since `data` was filled.
    vxs_host_slice *slices; // One for each z, or NULL if no slice is held or set.
    bool has_set_slices;
} vxs_host_copy;

uint64_t vxs_host_slice_bytes(const vxs_volume *vol, uint32_t type);
void vxs_host_copy_drop_slices(vxs_volume *vol);

// Call when the values on the device change. Call vxs_host_copy_flush() first, or values that were
// set are lost.
void vxs_host_copy_outdate(vxs_volume *vol);

void vxs_host_copy_free(vxs_volume *vol);
