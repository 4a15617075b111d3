// A run whose volumes are not all whole on one device. It lasts for one call.
//
//     spread_plan.c   where its volumes are to be
//     spread.c        moves them there, builds a kernel for each lane, and steps
//     round.c         the runs between two exchanges of halos, and their launches on one slab
//     resident.c      a round over slabs that stay on the devices
//     stream.c        a round over slabs that come from the host and return
#pragma once

#include "runtime/kernel.h"
#include "runtime/slab.h"

// One of its distinct volumes.
typedef struct vxs_member {
    vxs_volume *volume;
    bool is_read, is_written; // By any stage.
    bool is_pointer, is_texture;
    uint32_t z_rule;
    uint32_t copies, unfused_copies; // On a device.

    // A lookup is only read, and anywhere, so slabs and halos do not serve. Each lane gets a window
    // on it: all of it, or as much as the kernel's footprint needs at a time.
    bool is_lookup;
    bool is_direct; // The first lane needs none, as the volume is whole there.
    uint32_t window_slices;
    bool is_window_full[VXS_MAX_DEVICES];

    vxs_volume *windows[VXS_MAX_DEVICES]; // A lookup's for each lane, or else streaming's slots.
    vxs_volume *inboxes[VXS_MAX_DEVICES][2];

    // In this round.
    bool is_loaded, is_stored;
    uint32_t halo;       // What it needs.
    uint32_t fresh_halo; // What its slabs already have.
    vxs_span unloaded;   // Of the slab that is being streamed in.
} vxs_member;

// The same for all ranks.
typedef struct vxs_stride {
    uint32_t reach; // Along z.
    uint32_t depth; // Runs in a pass.
} vxs_stride;

typedef struct vxs_spread {
    vxs_kernel *kernel;
    vxs_member *members;
    size_t member_count;
    vxs_claim *claims;
    vxs_stride *strides; // For each stage.
    uint32_t nz;
    bool wraps;

    bool is_whole; // The plan is to make all volumes whole, and run as usual.
    vxs_partition partition;
    uint64_t bytes[VXS_MAX_DEVICES]; // For its volumes and windows.
    uint32_t round_reach;            // The most that a round's reaches add up to.

    vxs_kernel lanes[VXS_MAX_DEVICES];
    cl_event mail_read[VXS_MAX_DEVICES]; // Ends when a lane has no more need of the last mail.
    bool has_lookups_mail;
} vxs_spread;

#define VXS_EACH_MEMBER(member, spread)                                                            \
    for (vxs_member * (member) = (spread)->members;                                                \
         (member) < (spread)->members + (spread)->member_count; (member)++)

// Needs the kernel's stages planned as if its volumes were whole, and moves nothing. Call
// vxs_spread_free(), which accepts NULL, whether or not it succeeds.
vxs_status vxs_spread_plan(vxs_kernel *kernel, uint64_t steps, vxs_spread **out);
void vxs_spread_free(vxs_spread *spread);

vxs_member *vxs_spread_member(const vxs_spread *spread, const vxs_volume *vol);

// The device memory that the context would hold.
uint64_t vxs_spread_bytes(const vxs_spread *spread);

// Whether placing the volumes as planned might copy values.
bool vxs_spread_moves_values(const vxs_spread *spread);
vxs_status vxs_spread_place(vxs_spread *spread);

// Compiles and allocates, once the volumes are placed.
vxs_status vxs_spread_prepare(vxs_spread *spread, uint64_t steps);

// Does `steps` from the kernel's step on, and waits for them.
vxs_status vxs_spread_advance(vxs_spread *spread, uint64_t steps);

// Fewer steps at a time than this would waste a round.
uint64_t vxs_spread_round_steps(const vxs_spread *spread);
