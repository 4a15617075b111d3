// Ray-casting: checks, the camera, and the launches.
#include <math.h>
#include <string.h>

#include "ops/core/pass.h"
#include "runtime/volume/placement.h"
#include "support/desc.h"
#include "support/matrix.h"

extern const vxs_operation vxs_zoom_operation;

enum { BLOCK = 8, MOST_COLOURS = 1024, REDUCED_VOXELS = 1 << 26 };

static const double degree = 3.14159265358979323846 / 180;
// As a fraction of the volume's diagonal: the distance within which other surfaces shade a surface.
static const double probe_share = 0.08;

enum { RIGHT, DOWN, AWAY };

// The arguments of cast_rays that the camera gives.
typedef struct view {
    double centre[3], ways[3][3], low[3], high[3], last_centre[3], probe_reach;
} view;

static bool is_range(const float ends[2])
{
    return ends[0] != ends[1] && isfinite(ends[1] - ends[0]);
}

static vxs_status resolve_box(const vxs_volume *in, vxs_raycast_desc *d)
{
    const uint32_t *limit = vxs_volume_size(in);
    for (int axis = 0; axis < 3; axis++) {
        if (d->from[axis] >= limit[axis] || d->size[axis] > limit[axis] - d->from[axis])
            return vxs_fail(VXS_ERR_INVALID, "the box is not inside volume '%s', which is %s",
                            in->label, vxs_size_name(limit).text);
        if (d->size[axis] == 0)
            d->size[axis] = limit[axis] - d->from[axis];
    }
    return VXS_OK;
}

static vxs_status resolve(const vxs_volume *in, const vxs_raycast_desc *desc, vxs_raycast_desc *d)
{
    static const float white[3] = {1, 1, 1};
    VXS_NEED(desc, "desc");
    VXS_TRY(vxs_desc_copy(desc, "vxs_raycast_desc", d, sizeof *d));
    if (!is_range(d->opacity) || d->opacity[0] > d->opacity[1])
        return vxs_fail(VXS_ERR_INVALID, "the opacity ramp needs two finite, rising values");
    if (d->window[0] == d->window[1])
        memcpy(d->window, d->opacity, sizeof d->window);
    if (!is_range(d->window))
        return vxs_fail(VXS_ERR_INVALID, "the window is not finite");
    for (int c = 0; c < 3; c++) {
        const float *own = d->channel_windows[c];
        if (own[0] != own[1] && !(is_range(own) && own[0] < own[1] && d->window[0] < d->window[1]))
            return vxs_fail(
                VXS_ERR_INVALID,
                "the window of channel %d must be finite and rise, as must the common one", c);
    }
    if (!isfinite(d->azimuth) || !isfinite(d->elevation))
        return vxs_fail(VXS_ERR_INVALID, "the camera's angles are not finite");
    if (d->zoom == 0)
        d->zoom = 1;
    if (!(d->zoom >= 0.01 && d->zoom <= 100))
        return vxs_fail(VXS_ERR_INVALID, "the zoom must be from 0.01 to 100");
    if (!d->colours != !d->colour_count || d->colour_count > MOST_COLOURS)
        return vxs_fail(VXS_ERR_INVALID, "a table of colours needs a count from 1 to %d",
                        MOST_COLOURS);
    if (!d->colours) {
        d->colours = white;
        d->colour_count = 1;
    }
    bool has_axes = false;
    for (int i = 0; i < 9; i++)
        has_axes |= d->axes[i / 3][i % 3] != 0;
    if (!has_axes)
        d->axes[0][0] = d->axes[1][1] = d->axes[2][2] = 1;
    return resolve_box(in, d);
}

// Measures the upright cylinder around the volume. Fitting that into the picture keeps the scale
// constant while the camera circles.
static void measure(const vxs_raycast_desc *d, const uint32_t size[3], double *diameter,
                    double *height)
{
    *diameter = *height = 0;
    for (int corner = 0; corner < 8; corner++) {
        double diagonal[3] = {0};
        for (int i = 0; i < 9; i++)
            diagonal[i / 3] += (corner >> i % 3 & 1 ? 1 : -1) * d->axes[i / 3][i % 3] * size[i % 3];
        *diameter = fmax(*diameter, hypot(diagonal[0], diagonal[1]));
        *height = fmax(*height, diagonal[2]);
    }
}

// `source` is `in`, or its reduced copy.
static vxs_status place_camera(const vxs_volume *in, const vxs_volume *source,
                               const vxs_volume *out, vxs_raycast_desc *d, view *v)
{
    double to_voxels[3][3], diameter, height;
    if (!vxs_matrix_invert(d->axes, to_voxels))
        return vxs_fail(VXS_ERR_INVALID, "the axes are not finite, or lie in one plane");
    const uint32_t *size = vxs_volume_size(in), *reduced = vxs_volume_size(source);
    measure(d, size, &diameter, &height);

    const double sa = sin(d->azimuth * degree), ca = cos(d->azimuth * degree);
    const double se = sin(d->elevation * degree), ce = cos(d->elevation * degree);
    const double ways[3][3] = {{-ca, sa, 0}, {se * sa, se * ca, -ce}, {-ce * sa, -ce * ca, -se}};
    const double pixel =
        fmax(diameter / out->info.nx, (height * fabs(ce) + diameter * fabs(se)) / out->info.ny) /
        d->zoom;
    v->probe_reach = probe_share * hypot(diameter, height) / pixel;
    for (int axis = 0; axis < 3; axis++) {
        const double scale = size[axis] > 1 ? (reduced[axis] - 1.0) / (size[axis] - 1) : 1;
        const double *row = to_voxels[axis];
        for (int i = 0; i < 3; i++)
            v->ways[i][axis] =
                scale * pixel * (row[0] * ways[i][0] + row[1] * ways[i][1] + row[2] * ways[i][2]);
        v->last_centre[axis] = reduced[axis] - 1;
        v->centre[axis] = v->last_centre[axis] / 2;
        v->low[axis] = scale * (d->from[axis] - 0.5);
        v->high[axis] = scale * (d->from[axis] + d->size[axis] - 0.5);
    }
    return VXS_OK;
}

// Whether the first device of every rank can hold the layout in one allocation, with room left for
// the picture.
static vxs_status find_if_held(vxs_context *ctx, const vxs_layout *layout, uint64_t most_voxels,
                               uint32_t *is_held)
{
    const vxs_budget room = vxs_placement_request(ctx, layout->size[2]).budgets[0];
    *is_held = vxs_layout_fits(room.limits, layout) && layout->bytes <= room.bytes / 2 &&
               vxs_product(layout->size) <= most_voxels;
    return vxs_ranks_least(&ctx->ranks, is_held);
}

// A ray may read any slice. So a volume that cannot be whole on one device is rendered from a
// reduced copy.
static vxs_status choose_source(vxs_volume *in, vxs_volume **source)
{
    vxs_context *ctx = in->ctx;
    uint32_t is_held = vxs_volume_is_whole(in);
    if (!is_held)
        VXS_TRY(find_if_held(ctx, &in->layout,
                             vxs_has_ranks(&ctx->ranks) ? REDUCED_VOXELS : UINT64_MAX, &is_held));
    *source = in;
    if (is_held)
        return VXS_OK;
    vxs_layout_request copy = {.channels = in->info.channels};
    memcpy(copy.size, vxs_volume_size(in), sizeof copy.size);
    for (uint64_t voxels = 0; !is_held;) {
        if (voxels == vxs_product(copy.size))
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "volume '%s' does not fit the device, and neither does a reduced copy; "
                            "allow more memory",
                            in->label);
        voxels = vxs_product(copy.size);
        for (int axis = 0; axis < 3; axis++)
            copy.size[axis] -= copy.size[axis] > 2 ? (copy.size[axis] + 7) / 8 : 0;
        vxs_layout layout;
        VXS_TRY(vxs_layout_plan_in_slabs(&(vxs_limits){.max_alloc = UINT64_MAX}, &copy, &layout));
        VXS_TRY(find_if_held(ctx, &layout, REDUCED_VOXELS, &is_held));
    }
    VXS_TRY(vxs_scratch_take(ctx, copy.size, copy.channels, VXS_FLOAT32, source));
    return vxs_op_call(&vxs_zoom_operation, in, source,
                       VXS_OP_DESC(.method = VXS_INTERPOLATE_LINEAR));
}

static vxs_status find_peaks(vxs_op *op, vxs_volume *source, vxs_volume **peaks)
{
    uint32_t blocks[3];
    int32_t last[3];
    for (int axis = 0; axis < 3; axis++) {
        last[axis] = (int32_t)vxs_volume_size(source)[axis] - 1;
        blocks[axis] = (uint32_t)last[axis] / BLOCK + 1;
    }
    VXS_TRY(vxs_scratch_take(source->ctx, blocks, op->in.channels, VXS_FLOAT32, peaks));
    return vxs_op_run(op, &(vxs_op_pass){.file = vxs_cl_raycast,
                                         .stencil = "find_peaks",
                                         .in = source,
                                         .out = *peaks,
                                         .bindings = {{"last_voxel", .ints = last}}});
}

static vxs_status cast(vxs_op *op, vxs_volume *source, const vxs_raycast_desc *d, const view *v)
{
    vxs_volume *peaks;
    VXS_TRY(find_peaks(op, source, &peaks));
    double gains[3] = {1, 1, 1}, offsets[3] = {0};
    for (int c = 0; c < 3; c++) {
        const float *own = d->channel_windows[c];
        if (own[0] != own[1]) {
            gains[c] = ((double)d->window[1] - d->window[0]) / ((double)own[1] - own[0]);
            offsets[c] = d->window[0] - gains[c] * own[0];
        }
    }
    for (int32_t refines = 0; refines <= 1; refines++)
        VXS_TRY(vxs_op_run(
            op, &(vxs_op_pass){.file = vxs_cl_raycast,
                               .stencil = "cast_rays",
                               .in = source,
                               .out = op->result,
                               .bindings = {{"peaks", .volume = peaks},
                                            {"centre", .values = v->centre},
                                            {"right", .values = v->ways[RIGHT]},
                                            {"down", .values = v->ways[DOWN]},
                                            {"away", .values = v->ways[AWAY]},
                                            {"low", .values = v->low},
                                            {"high", .values = v->high},
                                            {"last_centre", .values = v->last_centre},
                                            {"ramp", .floats = d->opacity},
                                            {"window", .floats = d->window},
                                            {"gains", .values = gains},
                                            {"offsets", .values = offsets},
                                            {"colours", .floats = d->colours,
                                             .count = 3 * (size_t)d->colour_count},
                                            {"colour_count", VXS_VALUES(d->colour_count)},
                                            {"probe_reach", .values = &v->probe_reach},
                                            {"refines", .ints = &refines}}}));
    return VXS_OK;
}

static vxs_status plan(vxs_op *op)
{
    vxs_op_take_size(op);
    op->out.channels = 4;
    op->out.type = VXS_FLOAT32;
    op->passes = 3;
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    vxs_volume *in = op->source, *out = op->result;
    const bool holds_fractions = out->info.type == VXS_FLOAT32 || out->info.type == VXS_FLOAT16;
    if (in == out || out->info.nz != 1 || out->info.channels != 4 || !holds_fractions)
        return vxs_fail(VXS_ERR_INVALID,
                        "the picture '%s' must be another volume, of one slice and four channels "
                        "of float32 or float16",
                        out->label);
    vxs_raycast_desc d;
    VXS_TRY(resolve(in, op->options.raycast, &d));
    vxs_volume *source;
    VXS_TRY(choose_source(in, &source));
    view v;
    VXS_TRY(place_camera(in, source, out, &d, &v));
    return cast(op, source, &d, &v);
}

VXS_OPERATION(raycast, NULL, "draw the shaded surfaces",
              .traits = VXS_OP_RESIZES | VXS_OP_CHANGES_CHANNELS, .plan = plan, .run = run);
