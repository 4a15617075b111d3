// Projections along an axis.
#include <string.h>

#include "ops/core/parser.h"
#include "ops/core/pass.h"
#include "runtime/volume/placement.h"

// A work-item takes up to four lines, and some drivers stop its loops after 65535 iterations in
// all.
enum { LONGEST_SEGMENT = 4096 };

// The "planes": volumes of running state. A maximum needs only RESULT.
enum { RESULT, EXCESS, COUNT, PLANES };

static void parse(vxs_parser *p, vxs_op_desc *options)
{
    options->axis = vxs_parser_accept(p, "x") ? 0 : vxs_parser_accept(p, "y") ? 1 : 2;
    vxs_parser_require(p, options->axis < 2 || vxs_parser_accept(p, "z"));
    if (vxs_parser_accept(p, ":mean"))
        options->method = VXS_PROJECT_MEAN;
    else
        vxs_parser_accept(p, ":maximum");
}

static vxs_status plan(vxs_op *op)
{
    const uint32_t axis = op->options.axis, kind = op->options.method;
    if (axis > 2)
        return vxs_fail(VXS_ERR_INVALID, "the axes are 0 to 2, and there is no axis %u", axis);
    if (kind > VXS_PROJECT_MEAN)
        return vxs_fail(VXS_ERR_INVALID, "kind %u is not a VXS_PROJECT_* value", kind);
    if (axis >= op->in.dimensions)
        return vxs_fail(VXS_ERR_INVALID, "the input has no axis %c", "xyz"[axis]);
    op->out.size[axis] = 1;
    if (kind == VXS_PROJECT_MAXIMUM)
        op->out.type = op->in.type;
    if (op->result && memcmp(op->out.size, vxs_volume_size(op->result), sizeof op->out.size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "the projection is %s, but volume '%s' is %s",
                        vxs_size_name(op->out.size).text, op->result->label,
                        vxs_size_name(vxs_volume_size(op->result)).text);
    op->changes =
        VXS_CHANGED_GRID | (kind == VXS_PROJECT_MEAN ? VXS_CHANGED_LEVELS : VXS_CHANGED_VALUES);
    op->map[axis][axis] = op->in.size[axis]; // A voxel of the result spans its whole line.
    op->map[axis][3] = (op->in.size[axis] - 1) / 2.0;
    vxs_op_move_geometry(op);
    op->is_unbounded = axis == 2 && op->in.size[2] > 1;
    op->prescans = op->is_unbounded && !op->source;
    return VXS_OK;
}

static int plane_count(const vxs_op *op)
{
    return op->options.method == VXS_PROJECT_MEAN ? PLANES : 1;
}

// The planes must start as zeros, so they are new volumes and not scratch volumes.
static vxs_status create_planes(const vxs_op *op, const vxs_volume *piece,
                                vxs_volume *planes[PLANES])
{
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = op->out.size[0], .ny = op->out.size[1],
                        .nz = op->options.axis == 2 ? 1 : piece->info.nz,
                        .channels = op->in.channels, .type = op->element, .label = "projection");
    for (int i = 0; i < plane_count(op); i++)
        VXS_TRY(vxs_volume_create(piece->ctx, desc, &planes[i]));
    return VXS_OK;
}

static vxs_status destroy_planes(vxs_volume *planes[PLANES], vxs_status status)
{
    for (int i = 0; i < PLANES; i++)
        vxs_volume_destroy(planes[i]);
    return status;
}

// `piece` holds the lines from voxel `start` on.
static vxs_status add_piece(vxs_op *op, vxs_volume *piece, uint32_t start,
                            vxs_volume *planes[PLANES])
{
    const bool is_mean = op->options.method == VXS_PROJECT_MEAN;
    const uint32_t axis = op->options.axis, length = vxs_volume_size(piece)[axis];
    uint32_t longest = LONGEST_SEGMENT;
    if (axis == 2) // A segment's slices must fit in one lookup window.
        VXS_TRY(vxs_placement_common_spare_slices(piece->ctx, &piece->layout, &longest));
    longest = (uint32_t)vxs_min(vxs_max(longest, 1), LONGEST_SEGMENT);
    op->passes = (uint32_t)vxs_div_up(length, longest);
    for (uint32_t first = 0; first < length; first += longest) {
        const uint32_t count = (uint32_t)vxs_min(length - first, longest);
        const vxs_op_pass pass = {
            .file = vxs_cl_project,
            .stencil = is_mean ? "project_mean" : "project_maximum",
            .in = piece,
            .out = planes[RESULT],
            .footprint = {true, 1, axis == 2 ? first : 0, axis == 2 ? first + count - 1 : 0},
            .bindings = {{"along", VXS_VALUES(axis == 0, axis == 1, axis == 2)},
                         {"segment", VXS_VALUES(first, count)},
                         {"is_first", VXS_VALUES(start + first == 0)},
                         {"is_last", VXS_VALUES(start + first + count == op->in.size[axis])},
                         {"excess", .volume = planes[EXCESS]},
                         {"count", .volume = planes[COUNT]}}};
        VXS_TRY(vxs_op_run(op, &pass));
    }
    return VXS_OK;
}

// Whether `piece` is a chunk that holds only part of each projected line.
static bool cuts_lines(const vxs_op *op, const vxs_volume *piece)
{
    return op->options.axis == 2 && piece->info.nz < op->in.size[2];
}

// Between chunks the planes are kept on the host, in the operation's arena. So a failed run leaves
// nothing on the device to free.
static vxs_status move_planes(vxs_op *op, vxs_volume *planes[PLANES], int count, bool to_host)
{
    const uint64_t bytes =
        vxs_product(op->out.size) * op->in.channels * vxs_type_bytes(op->element);
    if (!op->state && !(op->state = vxs_arena_take(&op->memory, (size_t)plane_count(op), bytes)))
        return vxs_fail_memory();
    for (int i = 0; i < count; i++) {
        const vxs_array_desc *array =
            VXS_ARRAY_DESC(.type = op->element, .data = (char *)op->state + i * bytes,
                           .bytes = bytes);
        VXS_TRY((to_host ? vxs_volume_read_array : vxs_volume_write_array)(planes[i], NULL, array));
    }
    return VXS_OK;
}

static vxs_status prescan(vxs_op *op, uint32_t round, vxs_volume *piece, bool is_first)
{
    (void)round;
    if (!cuts_lines(op, piece))
        return VXS_OK;
    vxs_volume *planes[PLANES] = {0};
    vxs_status status = create_planes(op, piece, planes);
    if (status == VXS_OK && !is_first)
        status = move_planes(op, planes, plane_count(op), false);
    if (status == VXS_OK)
        status = add_piece(op, piece, (uint32_t)vxs_op_chunk(piece).first, planes);
    if (status == VXS_OK)
        status = move_planes(op, planes, plane_count(op), true);
    return destroy_planes(planes, status);
}

static vxs_status run(vxs_op *op)
{
    vxs_volume *planes[PLANES] = {0};
    vxs_status status = create_planes(op, op->source, planes);
    if (status == VXS_OK)
        status = cuts_lines(op, op->source) && op->mode == VXS_OP_RUN
                     ? move_planes(op, planes, 1, false)
                     : add_piece(op, op->source, 0, planes);
    if (status == VXS_OK)
        status = vxs_op_assign(op, planes[RESULT], op->result);
    return destroy_planes(planes, status);
}

VXS_OPERATION(project, ":AXIS[:mean]", "the maximum or mean along an axis",
              .rule = "AXIS is x, y or z, and :maximum or :mean may follow",
              .traits = VXS_OP_RESIZES, .parse = parse, .plan = plan, .prescan = prescan,
              .run = run);
