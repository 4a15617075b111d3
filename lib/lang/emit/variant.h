// A variant is a stencil in a schedule, for volumes of particular kinds: one program.
#pragma once

#include "lang/analyse/unit.h"
#include "plan/schedule.h"

// Only 32-bit members, so that variants have no padding and compare as bytes.
typedef struct vxs_variant_field {
    uint32_t type, stride, is_image;
    uint32_t is_aligned; // Rows start on a texel and hold whole runs.
    uint32_t is_wide;    // Needs 64-bit indices.
    uint32_t streams;    // Stores may bypass the cache.
    uint32_t in_place;
    uint32_t is_slab;
    uint32_t row_source; // In the rows schedule, a vxs_row_source.
    uint32_t boundary[3];
    uint32_t pitch, columns; // 0 unless the size is fixed.
    uint32_t size[3];        // Of a small volume that has its own, if that is fixed too; else 0.
} vxs_variant_field;

// All that the program's text depends on, besides the stencil.
typedef struct vxs_variant {
    uint32_t schedule, depth, run, block[3], tile[2];
    uint32_t rim[2], middle[2]; // Of a tile: the voxels before those that it stores, and those.
    uint32_t size[3];           // 0 where it comes as an argument.
    uint32_t reaches_far;       // Past the far side of an axis.
    uint32_t wraps[3];          // Fused steps see the axis as a ring.
    uint32_t loads_early;
    uint32_t hints_loads; // Only with a halo, so that no volume is written where it is read.
    uint32_t has_bands;
    uint32_t is_split;   // A launch may start and end at any slice.
    uint32_t is_general; // Its fields say nothing of the stored types and the rules.
    uint32_t checked;
    uint32_t has_scalars, computed[2]; // As in vxs_work.
    uint32_t segment, group_items;     // 0 without reductions.
    uint32_t field_count;
    vxs_variant_field fields[VXS_MAX_PARAMS]; // The stencil's volumes, in order; an array is one.
} vxs_variant;

void vxs_variant_describe(const vxs_limits *limits, const vxs_work *work,
                          const vxs_schedule *schedule, bool checked, vxs_variant *out);

// The leading bytes of the struct that are in use.
size_t vxs_variant_bytes(const vxs_variant *variant);

// Writes the program. Its kernel, vxs_main, takes in this order:
//
//     int4 time      the step, the runs of this stencil already done in it, its runs a step, and 1;
//                    for the staged schedule the second is the first row of tiles
//     int4 range     the first slice, the end, and a work-item's rows and slices; for the vector
//                    schedule the last is the blocks along z
//     uint4 counter  if it counts runs: `vxs_run` of the first run in a row, and the seed's halves
//     uint2 skipped  for a compound: a bit for each parameter whose results need not be stored
//     the buffer of the computed scalars, if the kernel has any; its first uint stops the launch
//     the buffer for partial totals, if it has reductions
//     for each volume: its source if it is read, and its target unless it is written in place;
//                      then for a slab, int4 window (the first slice that it holds, how many)
//     int4 extent
//     for each volume: int4 layout (pitch, columns or a general format, the usual boundary value as
//     an element); for
//                      each axis that has its own values, an int4 with those two; and its own
//                      int4 extent if it may have any size
//     in checked mode, a vxs_check_report
//     the tables, each with its length as an int if that is needed, and the scalars but for the
//     reductions; a computed scalar is an int, its offset in that buffer
void vxs_variant_write(const vxs_unit *unit, const vxs_function *stencil,
                       const vxs_variant *variant, vxs_text *out);

static inline bool vxs_splits_channels(const vxs_function *stencil, const vxs_variant *variant)
{
    return stencil->splits_channels && variant->schedule == VXS_SCHEDULE_ROWS;
}

static inline bool vxs_counts_runs(const vxs_function *stencil)
{
    return stencil->uses_run || stencil->uses_random;
}

// Writes cl/fold.cl for the stencil's reductions, and for groups of at most `most_items`.
void vxs_fold_program_write(const vxs_function *stencil, uint32_t most_items, vxs_text *out);

// Writes a program that reads volumes of these layouts exactly, in runs of `run` voxels: the
// storage layer, and then each template up to NULL.
void vxs_reader_program_write(const vxs_layout *const *layouts, size_t count, uint32_t run,
                              bool is_general, const char *const *templates, vxs_text *out);

// Appends a comment that differs where such programs do.
void vxs_reader_program_name(const vxs_layout *const *layouts, size_t count, bool is_general,
                             vxs_text *out);

vxs_variant_field vxs_variant_field_of(const vxs_layout *layout, bool is_general);

// The rule that stands for one that no read meets, which must not make another variant.
static inline uint32_t vxs_unmet_rule(const vxs_variant *variant, int axis)
{
    return variant->wraps[axis] ? VXS_BOUNDARY_WRAP : VXS_BOUNDARY_NEAREST;
}

// Schedules and templates see a volume as its planes. One that is no array is its own only plane.
static inline int vxs_param_planes(const vxs_param *param)
{
    return param->planes ? param->array_length : 1;
}

static inline const vxs_param *vxs_param_plane(const vxs_param *param, int plane)
{
    return param->planes ? &param->planes[plane] : param;
}

// A parameter or plane as a schedule sees it, but for what depends on the volume.
vxs_field vxs_field_of(const vxs_param *param, const uint32_t rules[3]);

// What a checked run gets, and leaves its first wrong read in.
typedef struct vxs_check_report {
    int32_t param; // The place of the volume or table plus 1, or 0.
    union {
        struct {
            int32_t offset[3], voxel[3];
        } volume;
        struct {
            uint32_t low, high; // The halves of the signed offset in bytes.
            uint32_t place;     // For vxs_unit_find_place().
        } table;
    };
    int32_t table_bytes[VXS_MAX_PARAMS]; // By parameter.
} vxs_check_report;

// Writes the program in which a plain kernel's reads of tables are checked.
void vxs_checked_kernel_write(const vxs_unit *unit, const vxs_function *kernel, vxs_text *out);

// Writes the program of a whole file, which checks it and holds its plain kernels.
void vxs_unit_write(const vxs_unit *unit, vxs_text *out);
