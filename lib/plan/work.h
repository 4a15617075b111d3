// One stencil on particular volumes, as far as a schedule cares.
#pragma once

#include <stddef.h>

#include "plan/layout.h"

enum { VXS_MAX_FIELDS = 64 };

typedef struct vxs_field {
    const vxs_layout *layout;
    uint32_t element; // The type in which the kernel holds its values.
    uint32_t boundary[3];
    uint32_t reach[3]; // Of its taps.
    uint32_t tap_count;
    uint32_t lead; // The farthest slice in which a tap lies off the voxel's own column.
    bool is_read, is_written;
    bool gathers;  // The body also reads it from memory.
    bool any_size; // And in no other way.
    bool is_slab;  // Its memory holds only some of the volume's slices.
} vxs_field;

typedef struct vxs_work {
    uint32_t size[3];
    uint32_t split_nz; // The volumes' nz, if a launch covers only `size[2]` slices; else 0.
    uint32_t reach[3]; // The largest of the fields'.
    bool reach_known;
    bool may_not_repeat;       // The body must run once a voxel, on true values only.
    uint32_t extra_operations; // For a voxel, besides one or two for each tap.
    size_t field_count;
    vxs_field fields[VXS_MAX_FIELDS];
} vxs_work;

static inline uint32_t vxs_work_volume_size(const vxs_work *work, int axis)
{
    return axis == 2 && work->split_nz ? work->split_nz : work->size[axis];
}

// Whether the schedule hands its values to the body.
static inline bool vxs_field_is_handed(const vxs_field *field)
{
    return field->is_read && !field->any_size;
}

// Whether some tap crosses a face of the axis and comes back in at the other.
static inline bool vxs_work_wraps(const vxs_work *work, int axis)
{
    for (size_t i = 0; i < work->field_count; i++)
        if (work->fields[i].reach[axis] && work->fields[i].boundary[axis] == VXS_BOUNDARY_WRAP)
            return true;
    return false;
}

// Bytes of memory that a pass reads and writes for each voxel.
static inline uint64_t vxs_work_voxel_traffic(const vxs_work *work)
{
    uint64_t bytes = 0;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        bytes += (uint64_t)(vxs_field_is_handed(field) + field->is_written) *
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
