// What a schedule needs to know of one stencil, or a compound of several, and of its volumes.
//
// A *tap* is a neighbour that the body reads at a constant offset. The *reach* along an axis is the
// largest such offset.
#pragma once

#include <stddef.h>

#include "plan/access.h"
#include "plan/layout.h"
#include "plan/rule.h"

enum { VXS_MAX_FIELDS = 256 };

// A volume, or one plane of an array volume. An array's planes are consecutive fields with one
// layout.
typedef struct vxs_field {
    const vxs_layout *layout;
    uint32_t element;     // The type in which the kernel holds its values.
    uint32_t boundary[3]; // As in plan/rule.h.
    uint32_t reach[3];    // Of its taps.
    uint32_t tap_count;
    vxs_row_counts rows;
    uint32_t lead; // The largest |dz| among the taps whose dx or dy is not 0.
    bool is_read, is_written;
    bool gathers;               // The body reads it at computed places, straight from memory.
    bool any_size;              // It is read in no other way, so its size is free.
    const uint32_t *small_size; // Its size, if `any_size` and it fits the caches; else NULL.
    bool is_slab;               // Its memory holds only some of the volume's slices.
    const vxs_access *accesses; // For each member of a compound; else NULL.
} vxs_field;

typedef struct vxs_work {
    uint32_t size[3];
    uint32_t split_nz;    // The volumes' nz, if a launch covers only `size[2]` slices; else 0.
    uint32_t reach[3];    // The largest of the fields', summed over the members.
    bool reach_known;     // Reads of small volumes at computed places do not count.
    bool is_general;      // Stored types and boundary rules are to be arguments.
    bool may_not_repeat;  // The body must run once for each voxel, and never on a rim's values.
    bool splits_channels; // It can compute with vectors one channel at a time.
    bool branches;        // The body branches, so voxels' instructions cannot be interleaved.
    uint32_t extra_operations; // For a voxel, besides one or two for each tap.
    uint32_t total_bytes;      // The size of all its reductions' totals; 0 without any.
    bool has_scalars;          // Its kernel keeps computed scalars on the device.
    uint64_t computed;         // A bit for each parameter that is such a scalar.
    uint32_t member_count;     // 0 unless it is a compound.
    size_t field_count;
    vxs_field fields[VXS_MAX_FIELDS];
} vxs_work;

static inline uint32_t vxs_work_members(const vxs_work *work)
{
    return work->member_count ? work->member_count : 1;
}

// Whether a pass of that many steps hands values from level to level.
static inline bool vxs_work_is_fused(const vxs_work *work, uint32_t depth)
{
    return depth > 1 || work->member_count;
}

// Whether such a pass computes a halo, and so reads every volume beyond the block.
static inline bool vxs_work_has_halo(const vxs_work *work, uint32_t depth)
{
    return vxs_work_is_fused(work, depth) && (work->reach[0] || work->reach[1] || work->reach[2]);
}

static inline uint32_t vxs_work_volume_size(const vxs_work *work, int axis)
{
    return axis == 2 && work->split_nz ? work->split_nz : work->size[axis];
}

// Returns one field that sums up the reads of all planes of the volume that starts at field
// `*next`. Moves `*next` past those planes.
static inline vxs_field vxs_work_take_volume(const vxs_work *work, size_t *next)
{
    vxs_field volume = work->fields[*next];
    for (const size_t end = *next + vxs_layout_planes(volume.layout); *next < end; ++*next) {
        const vxs_field *plane = &work->fields[*next];
        volume.gathers |= plane->gathers;
        for (int axis = 0; axis < 3; axis++)
            volume.reach[axis] = (uint32_t)vxs_max(volume.reach[axis], plane->reach[axis]);
    }
    return volume;
}

// Whether the schedule loads the field's values and passes them to the body.
static inline bool vxs_field_is_handed(const vxs_field *field)
{
    return field->is_read && !field->any_size;
}

static inline bool vxs_work_has_images(const vxs_work *work)
{
    for (size_t i = 0; i < work->field_count; i++)
        if (vxs_layout_is_image(work->fields[i].layout))
            return true;
    return false;
}

// Whether some field has taps along the axis and wraps on it.
static inline bool vxs_work_wraps(const vxs_work *work, int axis)
{
    for (size_t i = 0; i < work->field_count; i++)
        if (work->fields[i].reach[axis] && work->fields[i].boundary[axis] == VXS_BOUNDARY_WRAP)
            return true;
    return false;
}

// The bytes that a pass reads and writes for each voxel. A volume that a compound only passes
// between its members is not counted, since it is seldom stored.
static inline uint64_t vxs_work_voxel_traffic(const vxs_work *work)
{
    uint64_t bytes = 0;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        bytes += (uint64_t)(vxs_field_is_handed(field) +
                            (field->is_written && (field->is_read || !work->member_count))) *
                 field->layout->stride * vxs_type_bytes(field->layout->type);
    return bytes;
}

// The 32-bit registers that one voxel takes.
static inline uint32_t vxs_field_words(const vxs_field *field)
{
    return field->layout->channels * vxs_type_bytes(field->element) / 4;
}

// Bytes of one voxel in local memory, where float3 takes the room of float4.
static inline uint32_t vxs_field_voxel_bytes(const vxs_field *field)
{
    return vxs_type_bytes(field->element) *
           (field->layout->channels == 3 ? 4 : field->layout->channels);
}
