// The operations that follow from connected components.
#include <string.h>

#include "ops/core/neighbourhood.h"
#include "ops/core/parser.h"
#include "ops/objects/components.h"

enum { CENTRE = VXS_NEIGHBOURHOOD / 2 };

static int offset_along(int place, int axis)
{
    return (axis == 0 ? place : axis == 1 ? place / 3 : place / 9) % 3 - 1;
}

// A place of the footprint, or else of the connectivity's neighbourhood.
static bool is_neighbour(const vxs_op *op, const uint8_t *neighbourhood, int place)
{
    const vxs_op_desc *o = &op->options;
    uint32_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int offset = offset_along(place, axis);
        if (offset && (o->footprint ? o->size[axis] == 1 : !(o->axes >> axis & 1)))
            return false;
        index = index * o->size[axis] + o->size[axis] / 2 + (uint32_t)offset;
    }
    return o->footprint ? o->footprint[index] : neighbourhood[place];
}

static vxs_status find_neighbours(const vxs_op *op, uint8_t places[VXS_NEIGHBOURHOOD])
{
    const vxs_op_desc *o = &op->options;
    VXS_TRY(vxs_neighbourhood(o->connectivity, places));
    for (int axis = 0; axis < 3 && o->footprint; axis++)
        if ((o->size[axis] != 1 && o->size[axis] != 3) || o->origin[axis])
            return vxs_fail(VXS_ERR_INVALID,
                            "the footprint must have 1 or 3 places along each axis, and no origin");
    for (int place = 0; place < VXS_NEIGHBOURHOOD; place++)
        places[place] = is_neighbour(op, places, place);
    for (int place = 0; place < CENTRE; place++)
        if (places[place] != places[VXS_NEIGHBOURHOOD - 1 - place])
            return vxs_fail(VXS_ERR_INVALID, "the footprint must be symmetric about its centre");
    return VXS_OK;
}

static vxs_status plan_components(vxs_op *op, uint32_t type, bool is_seeded)
{
    uint8_t places[VXS_NEIGHBOURHOOD];
    VXS_TRY(vxs_op_check_one_channel(op));
    VXS_TRY(vxs_op_take_axes(op));
    VXS_TRY(find_neighbours(op, places));
    // Without its centre a structure would also clear voxels, which components cannot express.
    if (is_seeded && !places[CENTRE])
        return vxs_fail(VXS_ERR_INVALID, "the footprint must include its centre");
    vxs_components *wanted = op->state = vxs_arena_take(&op->memory, 1, sizeof *wanted);
    if (!wanted)
        return vxs_fail_memory();
    *wanted = (vxs_components){.is_seeded = is_seeded};
    for (int place = 0; place < CENTRE; place++) {
        if (!places[place])
            continue;
        wanted->structure |= 1U << place;
        for (int axis = 0; axis < 3; axis++)
            wanted->seeded_axes |= offset_along(place, axis) ? 1U << axis : 0;
    }
    op->out.type = type;
    op->element = vxs_type_element(op->in.type); // No value is rounded.
    return VXS_OK;
}

static void parse_connectivity(vxs_parser *p, vxs_op_desc *options)
{
    if (p->at && strspn(p->at, "0123456789")) {
        options->connectivity = vxs_parser_index(p, 0);
        vxs_parser_require(p, options->connectivity > 0);
        if (!vxs_parser_accept(p, ":"))
            return;
    }
    vxs_parser_axis_set(p, options);
}

#define CONNECTIVITY_RULE                                                                          \
    "6 joins the voxels that share a face, 18 also an edge, and 26 a corner; " VXS_AXES_RULE

static vxs_status plan_label(vxs_op *op)
{
    // Even in a chain's fixed type it writes that type itself and checks the count, because a later
    // conversion would clip labels and merge objects.
    return plan_components(op, op->in.is_type_fixed ? op->in.type : VXS_UINT32, false);
}

uint64_t vxs_most_labels(uint32_t type)
{
    const vxs_type_info *info = vxs_type_find(type);
    if (info->kind == 'b' || info->bytes == 8)
        return info->kind == 'b' ? 1 : UINT32_MAX;
    if (info->kind == 'f')
        return type == VXS_FLOAT16 ? 1 << 11 : 1 << 24;
    return (1ULL << (8 * info->bytes - (info->kind == 'i'))) - 1;
}

static vxs_status run_label(vxs_op *op)
{
    vxs_components *wanted = op->state;
    wanted->mask = &op->from;
    wanted->most_labels = vxs_most_labels(op->to.type);
    uint64_t count = 0;
    VXS_TRY(vxs_components_write(op, wanted, &count));
    vxs_op_note(op, "labels", &(double){(double)count}, 1);
    if (op->options.result)
        *(uint32_t *)op->options.result = (uint32_t)count;
    return VXS_OK;
}

VXS_OPERATION(label, "[:6|18|26][:AXES]", "number the connected objects from 1", CONNECTIVITY_RULE,
              .traits = VXS_OP_IS_GLOBAL | VXS_OP_GIVES_LABELS, .parse = parse_connectivity,
              .plan = plan_label, .run = run_label);

static vxs_status plan_spreading(vxs_op *op)
{
    VXS_TRY(plan_components(op, VXS_UINT8, true));
    if (!op->options.footprint)
        vxs_op_warn_of_one_slice(op);
    return VXS_OK;
}

static vxs_status run_fill_holes(vxs_op *op)
{
    vxs_components *wanted = op->state;
    wanted->mask = &op->from;
    wanted->inverts = true;
    return vxs_components_write(op, wanted, &(uint64_t){0});
}

VXS_NAMED_OPERATION(fill_holes, "fill-holes", "[:6|18|26][:AXES]",
                    "1 in the objects and their cavities",
                    "the number says how the background is joined: " CONNECTIVITY_RULE,
                    .traits = VXS_OP_IS_GLOBAL | VXS_OP_MAKES_MASK, .parse = parse_connectivity,
                    .plan = plan_spreading, .run = run_fill_holes);

static vxs_status plan_propagate(vxs_op *op)
{
    const vxs_op_input *mask;
    VXS_TRY(vxs_op_use_input(op, NULL, 0, &mask));
    if (mask->shape.channels > 1)
        return vxs_fail(VXS_ERR_INVALID, "the mask has %u channels, and must have one",
                        mask->shape.channels);
    return plan_spreading(op);
}

static vxs_status run_propagate(vxs_op *op)
{
    vxs_components *wanted = op->state;
    wanted->mask = &op->inputs->operand;
    wanted->seeds = &op->from;
    if (op->options.boundary_value == 0)
        wanted->seeded_axes = 0;
    return vxs_components_write(op, wanted, &(uint64_t){0});
}

VXS_OPERATION(propagate, NULL, "spread the non-zero voxels through a mask",
              .traits = VXS_OP_IS_GLOBAL | VXS_OP_MAKES_MASK, .plan = plan_propagate,
              .run = run_propagate);
