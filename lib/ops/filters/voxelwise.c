// Operations that need no neighbours, apart from expressions.
#include "ops/pass.h"

static vxs_status convert(vxs_volume *in, vxs_volume *out)
{
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    return vxs_op_assign(in, out);
}

vxs_status vxs_op_convert(vxs_volume *in, vxs_volume *out)
{
    return VXS_OP("convert", in, convert(in, out));
}

static vxs_status threshold(vxs_volume *in, vxs_volume *out, const float *levels)
{
    VXS_NEED(levels);
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SHAPE));
    return vxs_op_run(
        &(vxs_op_pass){.file = vxs_cl_voxelwise,
                       .stencil = in == out ? "threshold_in_place" : "threshold",
                       .in = in == out ? NULL : in,
                       .out = out,
                       .bindings = {{"levels", .floats = levels, .count = in->info.channels}}});
}

vxs_status vxs_op_threshold(vxs_volume *in, vxs_volume *out, const float *levels)
{
    return VXS_OP("threshold", in, threshold(in, out, levels));
}

static vxs_status pick(vxs_volume *in, vxs_volume *out, uint32_t channel)
{
    VXS_TRY(vxs_op_check_pair(in, out, VXS_SAME_SIZE));
    VXS_TRY(vxs_op_check_channel(in, channel));
    if (out->info.channels != 1)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' has %u channels, and must have one",
                        out->label, out->info.channels);
    if (in->info.channels == 1)
        return vxs_op_assign(in, out);
    const int32_t which = (int32_t)channel;
    return vxs_op_run(&(vxs_op_pass){.file = vxs_cl_voxelwise,
                                     .stencil = "pick",
                                     .in = in,
                                     .out = out,
                                     .bindings = {{"channel", .ints = &which, .count = 1}}});
}

vxs_status vxs_op_channel(vxs_volume *in, vxs_volume *out, uint32_t channel)
{
    return VXS_OP("channel", in, pick(in, out, channel));
}
