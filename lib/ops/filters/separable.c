// The filters that are one pass along each axis.
#include <math.h>
#include <stdlib.h>

#include "ops/filters/window.h"

enum { MOST_SIGMA = 1000, MOST_SHARED_TAPS = 49 };

typedef struct step {
    vxs_window window;
    const float *weights;
} step;

// Only the last step writes `out`, so a failure before it changes nothing.
static vxs_status run_steps(vxs_volume *in, vxs_volume *out, const char *stencil, const step *steps,
                            size_t count)
{
    if (count == 0)
        return vxs_op_assign(in, out);
    for (size_t i = 0; i < count; i++) {
        vxs_volume *next = out;
        if (i < count - 1)
            VXS_TRY(vxs_scratch_take(in, vxs_volume_size(in), i, &next));
        VXS_TRY(vxs_window_run(in, next, stencil, &steps[i].window, steps[i].weights));
        in = next;
    }
    return VXS_OK;
}

// Returns the number of steps. An axis without neighbours needs none.
static size_t split(const vxs_window *box, step steps[3])
{
    size_t count = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (vxs_window_side(box, axis) == 1)
            continue;
        steps[count] = (step){0};
        steps[count].window.first[axis] = box->first[axis];
        steps[count++].window.last[axis] = box->last[axis];
    }
    return count;
}

// Weights that sum to 1: a Gaussian's, or equal ones if `sigma` is NULL.
static vxs_status smooth(vxs_volume *in, vxs_volume *out, const vxs_window *box,
                         const double *sigma)
{
    float *weights =
        malloc(sizeof *weights * (size_t)(vxs_window_side(box, 0) + vxs_window_side(box, 1) +
                                          vxs_window_side(box, 2)));
    if (!weights)
        return vxs_fail_memory();
    step steps[3], *next = steps;
    const size_t count = split(box, steps);
    float *weight = weights;
    for (int axis = 0; axis < 3; axis++) {
        if (vxs_window_side(box, axis) == 1)
            continue;
        const double rate = sigma ? -0.5 / (sigma[axis] * sigma[axis]) : 0;
        double total = 0;
        for (int32_t i = box->first[axis]; i <= box->last[axis]; i++)
            total += exp(rate * i * i);
        (next++)->weights = weight;
        for (int32_t i = box->first[axis]; i <= box->last[axis]; i++)
            *weight++ = (float)(exp(rate * i * i) / total);
    }
    const vxs_status status = run_steps(in, out, "weigh", steps, count);
    free(weights);
    return status;
}

static vxs_status gaussian(vxs_volume *in, vxs_volume *out, const double sigma[3])
{
    VXS_NEED(sigma);
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    vxs_window box;
    for (int axis = 0; axis < 3; axis++) {
        if (!(sigma[axis] >= 0 && sigma[axis] <= MOST_SIGMA))
            return vxs_fail(sigma[axis] > 0 ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "sigma in %c must be 0 to %d voxels", 'x' + axis, MOST_SIGMA);
        box.last[axis] = (int32_t)floor(4 * sigma[axis] + 0.5);
        box.first[axis] = -box.last[axis];
    }
    return smooth(in, out, &box, sigma);
}

static vxs_status uniform(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    vxs_window box;
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    VXS_TRY(vxs_window_of(size, &box));
    return smooth(in, out, &box, NULL);
}

static vxs_status extreme(vxs_volume *in, vxs_volume *out, const uint32_t size[3],
                          const char *stencil)
{
    vxs_window box;
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    VXS_TRY(vxs_window_of(size, &box));
    step steps[3];
    const size_t count = split(&box, steps);

    // A GPU's work-items share rows, so a small box costs less than a pass over memory.
    const bool joins_x_and_y = !in->ctx->device.limits.is_cpu && count > 1 && size[0] > 1 &&
                               size[1] > 1 && size[0] * size[1] <= MOST_SHARED_TAPS;
    if (joins_x_and_y) {
        steps[1].window.first[0] = box.first[0];
        steps[1].window.last[0] = box.last[0];
    }
    return run_steps(in, out, stencil, steps + joins_x_and_y, count - joins_x_and_y);
}

vxs_status vxs_op_gaussian(vxs_volume *in, vxs_volume *out, const double sigma[3])
{
    return VXS_OP("gaussian", in, gaussian(in, out, sigma));
}

vxs_status vxs_op_uniform(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return VXS_OP("uniform", in, uniform(in, out, size));
}

vxs_status vxs_op_minimum(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return VXS_OP("minimum", in, extreme(in, out, size, "minimum"));
}

vxs_status vxs_op_maximum(vxs_volume *in, vxs_volume *out, const uint32_t size[3])
{
    return VXS_OP("maximum", in, extreme(in, out, size, "maximum"));
}
