// Cuts volumes of one size into slabs along z, for the devices that are to hold or stream them.
#pragma once

#include <stddef.h>

#include "plan/layout.h"
#include "plan/range.h"

enum { VXS_MAX_DEVICES = 16, VXS_MAX_SLOTS = 2 };
enum { VXS_MAX_SLABS = 65536 }; // Of a volume on one device. Each takes memory to describe.

typedef struct vxs_share {
    vxs_range slices;
    uint32_t slabs; // Even parts of those, each in an allocation of the same size.
} vxs_share;

// Only 32-bit members, and zeros where unused, so that partitions compare as bytes.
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
    double speed;          // In any unit that the devices share.
    bool has_halo_buffers; // Halos from elsewhere arrive in memory of their own.
} vxs_budget;

typedef struct vxs_partition_request {
    uint32_t nz;
    vxs_range slices; // Those that this process holds.
    const vxs_memory_need *needs;
    size_t need_count;
    uint32_t least_halo;  // The largest reach.
    uint32_t wanted_halo; // Enough for a pass of fused steps.
    uint32_t most_halo;   // Enough for the whole run.
    bool insists;         // On the wanted halo, however thin that leaves the slabs.
    vxs_budget budgets[VXS_MAX_DEVICES];
    size_t device_count;
} vxs_partition_request;

// The most slices that a slab of that device owns, and those that its allocation holds.
uint32_t vxs_partition_thickness(const vxs_partition *partition, size_t device);
uint32_t vxs_partition_capacity(const vxs_partition *partition, size_t device, uint32_t nz);

uint64_t vxs_partition_bytes(const vxs_partition *partition, size_t device,
                             const vxs_partition_request *request);
bool vxs_partition_fits(const vxs_partition *partition, const vxs_partition_request *request);

vxs_partition vxs_partition_whole(uint32_t nz);

// Slabs that stay on the devices, shared out by speed as far as memory allows. False if none fit.
bool vxs_partition_split(const vxs_partition_request *request, vxs_partition *out);

// Slabs that visit the first device in turn. False if not even one of a single slice fits.
bool vxs_partition_stream(const vxs_partition_request *request, vxs_partition *out);

// Why that was false, with the need, the limit and the way out.
vxs_status vxs_partition_refuse(const vxs_partition_request *request);
