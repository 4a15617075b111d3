// A *variant* is one program: a stencil in one schedule, for volumes of particular types and
// storage.
#pragma once

#include "lang/analyse/unit.h"
#include "plan/schedule.h"

// It has only 32-bit members, and so no padding, so that memcmp() can compare variants.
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
    uint32_t size[3];        // Only for a small volume with a fixed size of its own; else 0.
} vxs_variant_field;

// All that the program's text depends on, besides the stencil.
typedef struct vxs_variant {
    uint32_t schedule, depth, run, block[3], tile[2];
    // For tiles: the voxels before the stored part, and the stored part.
    uint32_t rim[2], middle[2];
    uint32_t size[3];     // 0 where it comes as an argument.
    uint32_t reaches_far; // Some read goes a whole axis's length or more beyond a face.
    uint32_t wraps[3];    // A fused pass wraps around on this axis.
    uint32_t loads_early;
    uint32_t hints_loads; // Only with a halo, since then no volume is updated in place.
    uint32_t has_bands;
    uint32_t is_split;   // A launch may start and end at any slice.
    uint32_t is_general; // Stored types and boundary rules are arguments.
    uint32_t checked;
    uint32_t has_scalars, computed[2]; // As in vxs_work.
    uint32_t segment, group_items;     // 0 without reductions.
    uint32_t field_count;
    // The stencil's volumes, in order. An array volume counts once.
    vxs_variant_field fields[VXS_MAX_PARAMS];
} vxs_variant;

void vxs_variant_describe(const vxs_limits *limits, const vxs_work *work,
                          const vxs_schedule *schedule, bool checked, vxs_variant *out);

// The leading bytes of the struct that are in use.
size_t vxs_variant_bytes(const vxs_variant *variant);

// Writes the program. Its kernel, vxs_main, takes these arguments, in this order:
//
//     int4 time      the step, the runs of this stencil already done in it, its runs in a step,
//                    and 1. For the staged schedule, the second is the first row of tiles.
//     int4 range     the first slice, the end, and a work-item's rows and slices. For the vector
//                    schedule, the last is the number of blocks along z.
//     uint4 counter  if it counts runs: `vxs_run` of the first run in a row, and the seed's halves
//     uint2 skipped  for a compound: a bit for each parameter whose results need not be stored
//     scalars        if the kernel computes any: their buffer, whose first uint stops the launch
//     partials       if it has reductions: the buffer for partial totals
//     for each volume:
//         source         if it is read
//         target         if it is written, unless in place
//         int4 window    for a slab: the first slice that it holds, and how many
//     int4 extent
//     for each volume:
//         int4 layout    pitch, columns (or a general format), and the boundary constant's bits
//         int4 own       for each axis with constants of its own: the low and the high one
//         int4 extent    if it may have any size
//     report         in a checked run: a vxs_check_report
//     for each table, and each scalar that is not a reduction:
//         value          for a computed scalar, an int: its offset in `scalars`
//         int length     for a table that vxs_length() names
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

// Writes a program that reads volumes of these layouts without rounding, in runs of `run` voxels.
// It is the storage layer, and then each of `templates`, which ends with NULL.
void vxs_reader_program_write(const vxs_layout *const *layouts, size_t count, uint32_t run,
                              bool is_general, const char *const *templates, vxs_text *out);

// Appends a comment that identifies such a program, for use in a cache key.
void vxs_reader_program_name(const vxs_layout *const *layouts, size_t count, bool is_general,
                             vxs_text *out);

vxs_variant_field vxs_variant_field_of(const vxs_layout *layout, bool is_general);

// The rule to compile in for an axis that no read crosses. The real rule would make needless
// variants.
static inline uint32_t vxs_unmet_rule(const vxs_variant *variant, int axis)
{
    return variant->wraps[axis] ? VXS_BOUNDARY_WRAP : VXS_BOUNDARY_NEAREST;
}

// Schedules and templates see a volume as its planes. A volume that is not an array is one plane.
static inline int vxs_param_planes(const vxs_param *param)
{
    return param->planes ? param->array_length : 1;
}

static inline const vxs_param *vxs_param_plane(const vxs_param *param, int plane)
{
    return param->planes ? &param->planes[plane] : param;
}

// A parameter or plane as a schedule sees it. The caller adds what depends on the volume.
vxs_field vxs_field_of(const vxs_param *param, const uint32_t rules[3]);

// The buffer in which a checked run records its first invalid read.
typedef struct vxs_check_report {
    int32_t param; // The index of the volume or table plus 1; 0 for no report.
    union {
        struct {
            int32_t offset[3], voxel[3];
        } volume;
        struct {
            uint32_t low, high; // The halves of the signed offset in bytes.
            uint32_t place;     // For vxs_unit_find_place().
        } table;
    };
    int32_t table_bytes[VXS_MAX_PARAMS]; // Set by the host: each table's size.
} vxs_check_report;

// Writes the program in which a plain kernel's reads of tables are checked.
void vxs_checked_kernel_write(const vxs_unit *unit, const vxs_function *kernel, vxs_text *out);

// Writes the program of a whole file, which checks it and holds its plain kernels.
void vxs_unit_write(const vxs_unit *unit, vxs_text *out);
