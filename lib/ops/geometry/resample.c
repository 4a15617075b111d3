// Copying boxes, and resampling.
#include <math.h>
#include <string.h>

#include "ops/pass.h"

static const double farthest_place = 0x1p30;

static vxs_status check_inside(const vxs_volume *vol, const uint32_t start[3],
                               const uint32_t size[3])
{
    const uint32_t *limit = vxs_volume_size(vol);
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] == 0 || (uint64_t)start[axis] + size[axis] > limit[axis])
            return vxs_fail(
                VXS_ERR_INVALID, "a box of %s at (%u,%u,%u) is %s volume '%s', which is %s",
                vxs_size_name(size).text, start[0], start[1], start[2],
                size[axis] ? "not inside" : "empty in", vol->label, vxs_size_name(limit).text);
    return VXS_OK;
}

static vxs_status copy(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                       const uint32_t to[3], const uint32_t size[3])
{
    static const uint32_t origin[3];
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_CHANNELS));
    from = from ? from : origin;
    to = to ? to : origin;
    size = size ? size : vxs_volume_size(out);
    VXS_TRY(check_inside(in, from, size));
    VXS_TRY(check_inside(out, to, size));
    const bool covers = memcmp(size, vxs_volume_size(out), sizeof origin) == 0;
    if (covers && memcmp(size, vxs_volume_size(in), sizeof origin) == 0)
        return vxs_op_assign(in, out);
    if (in == out) {
        vxs_volume *scratch;
        VXS_TRY(vxs_scratch_take(in, size, 0, &scratch));
        VXS_TRY(copy(in, scratch, from, NULL, NULL));
        return copy(scratch, out, NULL, to, size);
    }

    int32_t shift[3], first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = (int32_t)to[axis];
        last[axis] = (int32_t)(to[axis] + size[axis] - 1);
        shift[axis] = (int32_t)from[axis] - first[axis];
    }
    return vxs_op_run(
        &(vxs_op_pass){.file = vxs_cl_geometry,
                       .stencil = covers ? "crop" : "paste",
                       .in = in,
                       .out = out,
                       .footprint = {true, 1, shift[2], shift[2]},
                       .bindings = {{"shift", .ints = shift, .count = 3},
                                    {covers ? NULL : "first", .ints = first, .count = 3},
                                    {"last", .ints = last, .count = 3}}});
}

vxs_status vxs_op_copy(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                       const uint32_t to[3], const uint32_t size[3])
{
    return VXS_OP("copy", in, copy(in, out, from, to, size));
}

// To four numbers with 32 bits after the point, each as its low and high word. The places are
// moved on by half of the last bit that the stencil keeps, so that cutting bits off rounds.
// Chunks shift the rounded numbers, so that each voxel gets the place that it has in the whole.
static vxs_status encode_row(const double row[4], const vxs_chunk *out, int32_t in_first,
                             bool is_nearest, int32_t words[8])
{
    double farthest = fabs(row[3]);
    for (int axis = 0; axis < 3; axis++)
        farthest += fabs(row[axis]) * fmax(out->whole_size[axis] - 1, 1);
    if (!(farthest <= farthest_place))
        return vxs_fail(VXS_ERR_INVALID, "the matrix is not finite, or reaches past 2^30 voxels");
    for (size_t i = 0; i < 4; i++) {
        uint64_t number = (uint64_t)llround(row[i] * 0x1p32);
        if (i == 3)
            number += (1U << 11) + (is_nearest ? 1U << 31 : 0) +
                      (uint64_t)llround(row[2] * 0x1p32) * (uint64_t)out->first -
                      ((uint64_t)in_first << 32);
        const uint32_t halves[2] = {(uint32_t)number, (uint32_t)(number >> 32)};
        memcpy(words + 2 * i, halves, sizeof halves);
    }
    return VXS_OK;
}

static vxs_footprint footprint_of(const double row_z[4], const vxs_chunk *out, int32_t in_first,
                                  bool is_nearest)
{
    const uint32_t *size = out->whole_size;
    const double shift = row_z[3] + row_z[2] * out->first - in_first;
    // For the rounding of encode_row().
    const double slack = 0x1p-19 + 0x1p-32 * ((double)size[0] + size[1] + size[2]);
    vxs_footprint footprint = {true, row_z[2], shift - slack + (is_nearest ? 0.5 : 0),
                               shift + slack + (is_nearest ? 0.5 : 1)};
    for (int axis = 0; axis < 2; axis++)
        *(row_z[axis] < 0 ? &footprint.low : &footprint.high) += row_z[axis] * (size[axis] - 1);
    return footprint;
}

static vxs_status resample(vxs_volume *in, vxs_volume *out, const double matrix[12],
                           uint32_t interpolation)
{
    VXS_NEED(matrix);
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_CHANNELS));
    if (interpolation > VXS_INTERPOLATE_NEAREST)
        return vxs_fail(VXS_ERR_INVALID, "interpolation %u is no VXS_INTERPOLATE_* value",
                        interpolation);
    const bool is_nearest = interpolation == VXS_INTERPOLATE_NEAREST;
    const vxs_chunk chunk = vxs_op_chunk(out);
    const int32_t in_first = vxs_op_chunk(in).first;
    int32_t rows[3][8];
    for (size_t axis = 0; axis < 3; axis++)
        VXS_TRY(encode_row(matrix + 4 * axis, &chunk, axis == 2 ? in_first : 0, is_nearest,
                           rows[axis]));
    return vxs_op_run(
        &(vxs_op_pass){.file = vxs_cl_geometry,
                       .stencil = is_nearest ? "resample_nearest" : "resample_linear",
                       .in = in,
                       .out = out,
                       .footprint = footprint_of(matrix + 8, &chunk, in_first, is_nearest),
                       .bindings = {{"row_x", .ints = rows[0], .count = 8},
                                    {"row_y", .ints = rows[1], .count = 8},
                                    {"row_z", .ints = rows[2], .count = 8}}});
}

vxs_status vxs_op_affine(vxs_volume *in, vxs_volume *out, const double matrix[12],
                         uint32_t interpolation)
{
    return VXS_OP("affine", in, resample(in, out, matrix, interpolation));
}

static vxs_status zoom(vxs_volume *in, vxs_volume *out, uint32_t interpolation)
{
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_CHANNELS));
    const vxs_chunk source = vxs_op_chunk(in), result = vxs_op_chunk(out);
    const uint32_t *from = source.whole_size, *to = result.whole_size;
    double matrix[12] = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        const double step = to[axis] > 1 ? (double)(from[axis] - 1) / (to[axis] - 1) : 0;
        // On a long axis, a step that was rounded up would take the last sample past the face.
        const bool rounds_down = to[axis] > 4096 && interpolation == VXS_INTERPOLATE_LINEAR;
        matrix[5 * axis] = rounds_down ? floor(step * 0x1p32) * 0x1p-32 : step;
    }
    return resample(in, out, matrix, interpolation);
}

vxs_status vxs_op_zoom(vxs_volume *in, vxs_volume *out, uint32_t interpolation)
{
    return VXS_OP("zoom", in, zoom(in, out, interpolation));
}
