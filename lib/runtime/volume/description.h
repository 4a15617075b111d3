// Maintains the fields of vxs_volume_info that say where a volume is stored.
//
// The application reads those fields without a lock. So a thread that evicts another thread's
// volume must not write them, and only marks them as outdated. The library itself reads `partition`
// and `slabs` instead.
#pragma once

#include <stdbool.h>

#include <voxslab/voxslab.h>

#include "support/os.h"

typedef struct vxs_description {
    vxs_mutex *mutex;   // Guards `reader` and `is_outdated`.
    const void *reader; // Identifies the last thread that called vxs_volume_describe(), or NULL.
    bool is_outdated;
    vxs_slab_info *slabs; // What vxs_volume_slab() has returned.
    size_t slab_capacity;
} vxs_description;

// Updates the fields from the slabs and the layout. Only for calls that were given this volume.
void vxs_description_update(vxs_volume *vol);

// Safe in any call. If another thread is the reader, the update is put off until that thread calls
// vxs_volume_describe() again.
void vxs_description_outdate(vxs_volume *vol);
