// The convenience functions of ops.h, each of which is one call of vxs_op_apply().
#include <stdlib.h>
#include <string.h>

#include "ops/filters/window.h"
#include "support/checked.h"
#include "support/convert.h"

#define APPLY(in, out, ...)                                                                        \
    vxs_op_apply(in, (out) ? &(out) : NULL, VXS_OP_DESC(.name = __VA_ARGS__))
#define REDUCE(vol, ...) vxs_op_apply(vol, NULL, VXS_OP_DESC(.name = __VA_ARGS__))
#define XYZ(numbers)                                                                               \
    {                                                                                              \
        (numbers)[0], (numbers)[1], (numbers)[2]                                                   \
    }

static vxs_status apply_box(vxs_volume *in, vxs_volume *out, const char *name,
                            const uint32_t size[3], const double *weights)
{
    if (!size)
        return vxs_fail(VXS_ERR_INVALID, "%s: size is NULL", name);
    return APPLY(in, out, name, .size = XYZ(size), .weights = weights);
}

static vxs_status apply_weights(vxs_volume *in, vxs_volume *out, const char *name,
                                const float *weights, const uint32_t size[3])
{
    if (!weights || !size)
        return apply_box(in, out, name, size, NULL);
    // If there are too many weights, copy none: the operation refuses the size.
    const size_t count = vxs_product(size) <= VXS_MOST_WEIGHTS ? vxs_product(size) : 0;
    double *wide = malloc((count + 1) * sizeof *wide);
    if (!wide)
        return vxs_fail_memory();
    vxs_convert_values(wide, VXS_FLOAT64, weights, VXS_FLOAT32, count);
    const vxs_status status = apply_box(in, out, name, size, wide);
    free(wide);
    return status;
}

static vxs_status apply_values(vxs_volume *in, vxs_volume *out, const float *values,
                               vxs_op_desc *desc)
{
    if (!values)
        return vxs_fail(VXS_ERR_INVALID, "%s: values is NULL", desc->name);
    for (uint32_t c = 0; in && c < vxs_min(in->info.channels, VXS_LENGTH(desc->values)); c++)
        desc->values[c] = values[c];
    return vxs_op_apply(in, out ? &out : NULL, desc);
}

vxs_status vxs_op_gaussian(vxs_volume *in, vxs_volume *out, const double sigma[3])
{
    VXS_NEED(sigma, "gaussian: sigma");
    return APPLY(in, out, "gaussian", .sigma = XYZ(sigma));
}

vxs_status vxs_op_uniform(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return apply_box(in, out, "uniform", size, NULL);
}

vxs_status vxs_op_minimum(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return apply_box(in, out, "minimum", size, NULL);
}

vxs_status vxs_op_maximum(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return apply_box(in, out, "maximum", size, NULL);
}

vxs_status vxs_op_median(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return apply_box(in, out, "median", size, NULL);
}

vxs_status vxs_op_laplace(vxs_volume *in, vxs_volume *out)
{
    return APPLY(in, out, "laplace");
}

vxs_status vxs_op_gradient(vxs_volume *in, vxs_volume *out)
{
    return APPLY(in, out, "gradient");
}

vxs_status vxs_op_correlate(vxs_volume *in, vxs_volume *out, const float *weights,
                            const uint32_t size[3])
{
    return apply_weights(in, out, "correlate", weights, size);
}

vxs_status vxs_op_convolve(vxs_volume *in, vxs_volume *out, const float *weights,
                           const uint32_t size[3])
{
    return apply_weights(in, out, "convolve", weights, size);
}

vxs_status vxs_op_expr(vxs_volume *const *inputs, const char *const *names, size_t count,
                       vxs_volume *out, const char *expression)
{
    return APPLY(NULL, out, "expr", .expression = expression, .inputs = inputs,
                 .input_names = names, .input_count = (uint32_t)vxs_min(count, UINT32_MAX));
}

vxs_status vxs_op_threshold(vxs_volume *in, vxs_volume *out, const float *levels)
{
    VXS_NEED(levels, "threshold: levels");
    return apply_values(in, out, levels, VXS_OP_DESC(.name = "threshold"));
}

vxs_status vxs_op_convert(vxs_volume *in, vxs_volume *out)
{
    return APPLY(in, out, "convert");
}

vxs_status vxs_op_channel(vxs_volume *in, vxs_volume *out, uint32_t channel)
{
    return APPLY(in, out, "channel", .channel = channel);
}

vxs_status vxs_op_copy(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                       const uint32_t to[3], const uint32_t size[3])
{
    static const uint32_t origin[3];
    VXS_NEED(out, "copy: a volume");
    return APPLY(in, out, "copy", .from = XYZ(from ? from : origin), .to = XYZ(to ? to : origin),
                 .size = XYZ(size ? size : vxs_volume_size(out)));
}

vxs_status vxs_op_zoom(vxs_volume *in, vxs_volume *out, uint32_t interpolation)
{
    VXS_NEED(in, "zoom: a volume");
    return APPLY(in, out, "zoom", .method = interpolation, .boundary = in->boundary.rules,
                 .boundary_value = in->boundary.value);
}

vxs_status vxs_op_affine(vxs_volume *in, vxs_volume *out, const double matrix[12],
                         uint32_t interpolation)
{
    VXS_NEED(matrix, "affine: matrix");
    vxs_op_desc *desc = VXS_OP_DESC(.name = "affine", .method = interpolation);
    memcpy(desc->matrix, matrix, sizeof desc->matrix);
    return vxs_op_apply(in, out ? &out : NULL, desc);
}

vxs_status vxs_op_summarise(vxs_volume *vol, uint32_t channel, vxs_summary *summary)
{
    return REDUCE(vol, "summarise", .channel = channel, .result = summary);
}

vxs_status vxs_op_deviation(vxs_volume *vol, uint32_t channel, double *deviation)
{
    return REDUCE(vol, "deviation", .channel = channel, .result = deviation);
}

vxs_status vxs_op_dot(vxs_volume *a, vxs_volume *b, uint32_t channel, double *dot)
{
    return REDUCE(a, "dot", .inputs = &b, .input_count = 1, .channel = channel, .result = dot);
}

vxs_status vxs_op_histogram(vxs_volume *vol, uint32_t channel, float low, float high, uint32_t bins,
                            uint64_t *counts)
{
    return REDUCE(vol, "histogram", .channel = channel, .low = low, .high = high, .bins = bins,
                  .result = counts);
}

vxs_status vxs_op_otsu(vxs_volume *vol, uint32_t channel, float *level)
{
    return REDUCE(vol, "otsu", .channel = channel, .result = level);
}

vxs_status vxs_op_fill(vxs_volume *vol, const float *values)
{
    return apply_values(vol, vol, values, VXS_OP_DESC(.name = "fill"));
}

vxs_status vxs_op_draw_box(vxs_volume *vol, const int32_t first[3], const int32_t last[3],
                           const float *values)
{
    VXS_NEED(first, "box: first");
    VXS_NEED(last, "box: last");
    return apply_values(vol, vol, values,
                        VXS_OP_DESC(.name = "box", .from = XYZ(first), .to = XYZ(last)));
}

vxs_status vxs_op_draw_sphere(vxs_volume *vol, const float centre[3], float radius,
                              const float *values)
{
    VXS_NEED(centre, "sphere: a point");
    return apply_values(vol, vol, values,
                        VXS_OP_DESC(.name = "sphere", .from = XYZ(centre), .radius = radius));
}

vxs_status vxs_op_draw_line(vxs_volume *vol, const float from[3], const float to[3], float radius,
                            const float *values)
{
    VXS_NEED(from && to, "line: a point");
    return apply_values(
        vol, vol, values,
        VXS_OP_DESC(.name = "line", .from = XYZ(from), .to = XYZ(to), .radius = radius));
}

vxs_status vxs_op_project(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind)
{
    return APPLY(in, out, "project", .axis = axis, .method = kind);
}

vxs_status vxs_op_raycast(vxs_volume *in, vxs_volume *out, const vxs_raycast_desc *desc)
{
    return APPLY(in, out, "raycast", .raycast = desc);
}
