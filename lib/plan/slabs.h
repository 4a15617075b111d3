// Cuts volumes of one size into slabs along z, for the devices that are to hold or stream them.
#pragma once

#include <stddef.h>

#include "plan/layout.h"
#include "plan/range.h"

enum { VXS_MAX_DEVICES = 16, VXS_MAX_SLOTS = 2 };
enum { VXS_MAX_SLABS = 65536 }; // For one volume on one device. Each slab takes host memory.

typedef struct vxs_share {
    vxs_range slices;
    uint32_t slabs; // `slices` is cut into this many nearly equal slabs.
} vxs_share;

// It has only 32-bit members, with zeros where unused, so that memcmp() can compare partitions.
typedef struct vxs_partition {
    uint32_t placement; // A VXS_PLACEMENT_*.
    uint32_t halo;      // The slices that a slab holds beyond each end of its own.
    uint32_t slots;     // Streamed: the slabs that the first device holds at once.
    vxs_share shares[VXS_MAX_DEVICES];
} vxs_partition;

typedef struct vxs_memory_need {
    const vxs_layout *layout;
    uint32_t copies;
} vxs_memory_need;

typedef struct vxs_budget {
    const vxs_limits *limits;
    uint64_t bytes;
    double speed;          // Relative to the other devices, in any unit.
    bool has_halo_buffers; // Halos from other devices or ranks arrive in separate buffers.
} vxs_budget;

typedef struct vxs_partition_request {
    uint32_t nz;
    vxs_range slices; // The slices that this process holds.
    const vxs_memory_need *needs;
    size_t need_count;
    uint32_t least_halo;  // The largest reach.
    uint32_t wanted_halo; // Enough for a pass of fused steps.
    uint32_t most_halo;   // Enough for the whole run.
    bool insists;         // Use `wanted_halo` even if the slabs are then mostly halo.
    vxs_budget budgets[VXS_MAX_DEVICES];
    size_t device_count;
} vxs_partition_request;

// For the thickest slab on `device`: the slices that it owns, and those with its halos.
uint32_t vxs_partition_thickness(const vxs_partition *partition, size_t device);
uint32_t vxs_partition_capacity(const vxs_partition *partition, size_t device, uint32_t nz);

uint64_t vxs_partition_bytes(const vxs_partition *partition, size_t device,
                             const vxs_partition_request *request);
bool vxs_partition_fits(const vxs_partition *partition, const vxs_partition_request *request);

vxs_partition vxs_partition_whole(uint32_t nz);

// Plans slabs that stay on the devices. Faster devices get more slices, as far as their memory
// allows. False if the volumes do not fit.
bool vxs_partition_split(const vxs_partition_request *request, vxs_partition *out);

// Plans slabs that are streamed through the first device. False if not even a slab of one slice
// fits.
bool vxs_partition_stream(const vxs_partition_request *request, vxs_partition *out);

// Fails with the reason why vxs_partition_stream() returned false: the need, the limit and what to
// change.
vxs_status vxs_partition_refuse(const vxs_partition_request *request);
