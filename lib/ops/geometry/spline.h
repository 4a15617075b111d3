// Resampling by B-splines of any order, as a global operation.
//
// spline.c plans it. boxes.c cuts the result into boxes, and finds the window of cells that each
// needs. A cell is a coefficient of the spline, or without a prefilter a voxel. sampler.c launches
// the kernels for one box and one window.
#pragma once

#include "ops/core/launch.h"
#include "ops/core/parser.h"

#define VXS_METHOD_RULE ", and METHOD is nearest, linear (the default) or cubic"

// Takes ":nearest", ":linear" or ":cubic" if one comes next.
void vxs_parse_method(vxs_parser *p, vxs_op_desc *options);

vxs_status vxs_check_matrix(const double matrix[12], const uint32_t size[3]);

// The part of the plan that depends only on `options.method`, for both stencils and splines.
vxs_status vxs_plan_interpolation(vxs_op *op);

// Completes a plan in which the result's size, the map and the boundary are set.
vxs_status vxs_spline_plan(vxs_op *op);
vxs_status vxs_spline_run(vxs_op *op);

// Plans again for a device without fp64, or refuses if a volume is float64.
vxs_status vxs_spline_plan_floats(vxs_op *op);

// What a position beyond the outermost voxel centres gets. OPEN: it is interpolated, with the
// boundary rule for its taps. CLOSED: the boundary's constant. JOINED: it wraps round, with the
// distance between the outermost centres as the period.
enum { VXS_ENDS_OPEN, VXS_ENDS_CLOSED, VXS_ENDS_JOINED };

typedef struct vxs_spline_axis {
    uint32_t voxels, pad, cells; // There are `pad` more cells than voxels at either end.
    uint32_t order, ends;
    uint32_t rule;        // The VXS_BOUNDARY_* for taps beyond the cells, and for the padding.
    uint32_t radius;      // Of the prefilter, or 0 without one.
    uint32_t filter_rule; // For its taps beyond the cells.
} vxs_spline_axis;

enum { VXS_MOST_PREFILTER_RADIUS = 46 };

// The operation's state.
typedef struct vxs_spline {
    vxs_spline_axis axes[3];
    bool only_filters;  // The result is the coefficients themselves.
    bool copies;        // Nearest-neighbour sampling, which copies values exactly.
    uint32_t real;      // The type of the arithmetic and the coordinates.
    uint32_t cell_type; // The type of the cells and the samples.
    // The number of further inputs that give coordinates in place of the map.
    uint32_t coordinate_count;
    double from[3], offset[3]; // The map's last column in two parts: matrix * from + offset.
    uint32_t taps;
    double weights[2 * VXS_MOST_PREFILTER_RADIUS + 1];
} vxs_spline;

// A span of cells or voxels along an axis, which may wrap round from the last to the first.
typedef struct vxs_arc {
    uint32_t first, count;
} vxs_arc;

// The index from 0 to n - 1 to which a boundary rule maps `i`. For a constant, it is the nearest.
uint32_t vxs_fold_index(uint32_t rule, int64_t i, uint32_t n);

typedef struct vxs_sampler {
    vxs_block source, result, coordinates[3];
    cl_mem work[2], offsets, weights; // Of the prefilter.
    cl_mem cells;                     // One of the work buffers, or the source's.
    vxs_arc held[3];                  // The cells that are in that buffer.
    uint32_t pitch;                   // The length of its rows.
} vxs_sampler;

// The entries of the prefilter's table of offsets, for that many cells along an axis.
static inline uint64_t vxs_sampler_offsets(const vxs_spline_axis *axis, uint32_t cells)
{
    return axis->radius ? (uint64_t)cells + 2 * (uint64_t)axis->radius + 7 : 0;
}

// Pads rows of coefficients so that they begin in different banks of a GPU's cache, even if their
// length is a power of two.
static inline uint32_t vxs_sampler_pitch(uint32_t cells)
{
    return cells < 128 ? cells : (cells + 23) / 32 * 32 + 8;
}

// Computes the `cells` from the `voxels` that the source's block holds.
vxs_status vxs_sampler_prefilter(vxs_op *op, vxs_sampler *sampler, const vxs_arc voxels[3],
                                 const vxs_arc cells[3]);

// Writes to the result's block those voxels of the box whose cells are all held.
vxs_status vxs_sampler_sample(vxs_op *op, const vxs_sampler *sampler, const vxs_region *box);
