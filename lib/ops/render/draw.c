// Drawing into a volume.
#include <math.h>

#include "ops/pass.h"

static const float farthest = 0x1p40F; // Its square is well within float's range.

static vxs_status draw(vxs_volume *vol, const float *values, vxs_op_pass *pass)
{
    VXS_NEED(values);
    pass->file = vxs_cl_draw;
    pass->out = vol;
    pass->bindings[0] = (vxs_binding){"value", .floats = values, .count = vol->info.channels};
    return vxs_op_run(pass);
}

vxs_status vxs_op_fill(vxs_volume *vol, const float *values)
{
    return VXS_OP("fill", vol, draw(vol, values, &(vxs_op_pass){.stencil = "fill"}));
}

static vxs_status draw_box(vxs_volume *vol, const int32_t first[3], const int32_t last[3],
                           const float *values)
{
    VXS_NEED(first);
    VXS_NEED(last);
    const vxs_chunk chunk = vxs_op_chunk(vol);
    return draw(vol, values,
                &(vxs_op_pass){.stencil = "draw_box",
                               .bindings = {[1] = {"first", .ints = first, .count = 3},
                                            {"last", .ints = last, .count = 3},
                                            {"chunk", .ints = chunk.argument, .count = 2}}});
}

vxs_status vxs_op_draw_box(vxs_volume *vol, const int32_t first[3], const int32_t last[3],
                           const float *values)
{
    return VXS_OP("box", vol, draw_box(vol, first, last, values));
}

// Keeps the part of a line that can be nearest to a voxel. Measured from a distant end, floats
// would misplace it.
static void shorten(const uint32_t size[3], double start[3], double line[3])
{
    const double length = hypot(hypot(line[0], line[1]), line[2]);
    const double diagonal = hypot(hypot(size[0], size[1]), size[2]);
    if (length <= 4 * diagonal)
        return;
    const double to_origin =
        -(start[0] * line[0] + start[1] * line[1] + start[2] * line[2]) / length;
    const double first = fmin(fmax(to_origin - diagonal, 0), length);
    const double last = fmin(fmax(to_origin + diagonal, 0), length);
    for (int axis = 0; axis < 3; axis++) {
        start[axis] += first * (line[axis] / length);
        line[axis] *= (last - first) / length;
    }
}

static vxs_status draw_line(vxs_volume *vol, const float from[3], const float to[3], float radius,
                            const float *values)
{
    if (!from || !to)
        return vxs_fail(VXS_ERR_INVALID, "a point is NULL");
    if (!(radius >= 0 && radius <= farthest))
        return vxs_fail(VXS_ERR_INVALID, "the radius must be 0 to 2^40");
    double exact_start[3], exact_line[3], squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!(fabsf(from[axis]) <= farthest && fabsf(to[axis]) <= farthest))
            return vxs_fail(VXS_ERR_INVALID, "%c must be a number within 2^40", 'x' + axis);
        exact_start[axis] = from[axis];
        exact_line[axis] = (double)to[axis] - from[axis];
    }
    const vxs_chunk chunk = vxs_op_chunk(vol);
    shorten(chunk.whole_size, exact_start, exact_line);
    float start[3], line[3], along[3];
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = (float)exact_start[axis];
        line[axis] = (float)exact_line[axis];
        squared += (double)line[axis] * line[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        along[axis] = squared > 0x1p-80 ? (float)(line[axis] / squared) : 0;
    // Rounding along the line must not leave gaps in a thin one.
    radius = (float)hypot(radius, 0x1p-22 * sqrt(squared));
    return draw(vol, values,
                &(vxs_op_pass){.stencil = "draw_line",
                               .bindings = {[1] = {"from", .floats = start, .count = 3},
                                            {"line", .floats = line, .count = 3},
                                            {"along", .floats = along, .count = 3},
                                            {"radius", .floats = &radius, .count = 1},
                                            {"chunk", .ints = chunk.argument, .count = 2}}});
}

vxs_status vxs_op_draw_sphere(vxs_volume *vol, const float centre[3], float radius,
                              const float *values)
{
    return VXS_OP("sphere", vol, draw_line(vol, centre, centre, radius, values));
}

vxs_status vxs_op_draw_line(vxs_volume *vol, const float from[3], const float to[3], float radius,
                            const float *values)
{
    return VXS_OP("line", vol, draw_line(vol, from, to, radius, values));
}
