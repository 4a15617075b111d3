// Projections along an axis.
#include <string.h>

#include "ops/core/pass.h"
#include "runtime/volume/placement.h"

// A work-item takes up to four lines, and some drivers end its loops after 65535 turns in all.
enum { LONGEST_SEGMENT = 4096 };

enum { RESULT, EXCESS, COUNT, PLANES }; // A maximum needs only the first.

static vxs_status plan(vxs_op *op)
{
    const uint32_t axis = op->options.axis, kind = op->options.method;
    if (axis > 2)
        return vxs_fail(VXS_ERR_INVALID, "the axes are 0 to 2, and there is no axis %u", axis);
    if (kind > VXS_PROJECT_MEAN)
        return vxs_fail(VXS_ERR_INVALID, "kind %u is no VXS_PROJECT_* value", kind);
    op->out.size[axis] = 1;
    if (kind == VXS_PROJECT_MAXIMUM)
        op->out.type = op->in.type;
    if (op->result && memcmp(op->out.size, vxs_volume_size(op->result), sizeof op->out.size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "the projection is %s, but volume '%s' is %s",
                        vxs_size_name(op->out.size).text, op->result->label,
                        vxs_size_name(vxs_volume_size(op->result)).text);
    return VXS_OK;
}

// The planes hold the state of the lines that have been begun.
static vxs_status add_segment(vxs_op *op, vxs_volume *planes[PLANES], uint32_t first,
                              uint32_t count)
{
    const bool is_mean = op->options.method == VXS_PROJECT_MEAN;
    const uint32_t axis = op->options.axis;
    return vxs_op_run(
        op, &(vxs_op_pass){
                .file = vxs_cl_project,
                .stencil = is_mean ? "project_mean" : "project_maximum",
                .in = op->source,
                .out = planes[RESULT],
                .footprint = {true, 1, axis == 2 ? first : 0, axis == 2 ? first + count - 1 : 0},
                .bindings = {{"along", VXS_VALUES(axis == 0, axis == 1, axis == 2)},
                             {"segment", VXS_VALUES(first, count)},
                             {"is_first", VXS_VALUES(first == 0)},
                             {"is_last", VXS_VALUES(first + count == op->in.size[axis])},
                             {"excess", .volume = planes[EXCESS]},
                             {"count", .volume = planes[COUNT]}}});
}

static vxs_status project(vxs_op *op, vxs_volume *planes[PLANES])
{
    vxs_context *ctx = op->source->ctx;
    const uint32_t *size = op->out.size, length = op->in.size[op->options.axis];
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2], .channels = op->in.channels,
                        .type = op->element, .label = "projection");
    for (int i = 0; i < (op->options.method == VXS_PROJECT_MEAN ? PLANES : 1); i++)
        VXS_TRY(vxs_volume_create(ctx, desc, &planes[i]));
    uint32_t longest = LONGEST_SEGMENT;
    if (op->options.axis == 2) // A segment's slices may have to be brought together.
        VXS_TRY(vxs_placement_common_spare_slices(ctx, &op->source->layout, &longest));
    longest = (uint32_t)vxs_min(vxs_max(longest, 1), LONGEST_SEGMENT);
    op->passes = (uint32_t)vxs_div_up(length, longest);
    for (uint32_t first = 0; first < length; first += longest)
        VXS_TRY(add_segment(op, planes, first, (uint32_t)vxs_min(length - first, longest)));
    return vxs_op_assign(op, planes[RESULT], op->result);
}

// The planes must start as zeros, which scratch does not.
static vxs_status run(vxs_op *op)
{
    vxs_volume *planes[PLANES] = {0};
    const vxs_status status = project(op, planes);
    for (int i = 0; i < PLANES; i++)
        vxs_volume_destroy(planes[i]);
    return status;
}

VXS_OPERATION(project, NULL, "the maximum or mean along an axis", .traits = VXS_OP_RESIZES,
              .plan = plan, .run = run);
