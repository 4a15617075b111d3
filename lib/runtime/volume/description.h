// The part of a volume's public description that says where it is. The volume's user reads that
// without a lock, so another thread that moves the volume out to make room must leave it alone.
// The library goes by `partition` and `slabs` instead.
#pragma once

#include <stdbool.h>

#include <voxslab/voxslab.h>

#include "support/os.h"

typedef struct vxs_description {
    vxs_mutex *mutex;   // For the next two.
    const void *reader; // Stands for the thread that asked for it last; NULL if none has.
    bool is_outdated;
    vxs_slab_info *slabs; // What vxs_volume_slab() has returned.
    size_t slab_capacity;
} vxs_description;

// Brings it in line with the slabs and layout. For a call that uses the volume.
void vxs_description_update(vxs_volume *vol);

// For any call. If another thread is the reader, the update waits until that asks again.
void vxs_description_outdate(vxs_volume *vol);
