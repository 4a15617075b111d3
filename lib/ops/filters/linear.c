// Correlation, convolution and derivatives.
#include <inttypes.h>
#include <stdlib.h>

#include "ops/filters/window.h"

enum { MOST_WEIGHTS = 16384 }; // The constant memory that every device has.

static vxs_status weigh(vxs_volume *in, vxs_volume *out, const float *weights,
                        const uint32_t size[3], bool flips)
{
    vxs_window box;
    VXS_NEED(weights);
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    VXS_TRY(vxs_window_of(size, &box));
    const uint64_t count = vxs_window_taps(&box);
    if (count > MOST_WEIGHTS)
        return vxs_fail(VXS_ERR_TOO_LARGE, "there are %" PRIu64 " weights, and the limit is %d",
                        count, MOST_WEIGHTS);
    if (!flips)
        return vxs_window_run(in, out, "weigh", &box, weights);

    float *flipped = malloc(count * sizeof *flipped);
    if (!flipped)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++)
        flipped[i] = weights[count - 1 - i];
    const vxs_window mirrored = {{-box.last[0], -box.last[1], -box.last[2]},
                                 {-box.first[0], -box.first[1], -box.first[2]}};
    const vxs_status status = vxs_window_run(in, out, "weigh", &mirrored, flipped);
    free(flipped);
    return status;
}

vxs_status vxs_op_correlate(vxs_volume *in, vxs_volume *out, const float *weights,
                            const uint32_t size[3])
{
    return VXS_OP("correlate", in, weigh(in, out, weights, size, false));
}

vxs_status vxs_op_convolve(vxs_volume *in, vxs_volume *out, const float *weights,
                           const uint32_t size[3])
{
    return VXS_OP("convolve", in, weigh(in, out, weights, size, true));
}

static vxs_status differentiate(vxs_volume *in, vxs_volume *out, const char *stencil)
{
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    return vxs_op_run(
        &(vxs_op_pass){.file = vxs_cl_derivatives, .stencil = stencil, .in = in, .out = out});
}

vxs_status vxs_op_laplace(vxs_volume *in, vxs_volume *out)
{
    return VXS_OP("laplace", in, differentiate(in, out, "laplace"));
}

vxs_status vxs_op_gradient(vxs_volume *in, vxs_volume *out)
{
    return VXS_OP("gradient", in, differentiate(in, out, "gradient"));
}
