// Operations that need no neighbours, apart from expressions.
#include <math.h>

#include "ops/core/parser.h"
#include "ops/reductions/otsu.h"
#include "support/arguments.h"
#include "support/convert.h"

static void parse_type(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_require(p, vxs_type_parse("type", vxs_parser_rest(p), &options->type) == VXS_OK);
}

static vxs_status plan_type(vxs_op *op)
{
    op->out.type = op->options.type;
    op->changes = 0;
    if (!vxs_type_find(op->out.type))
        return vxs_fail(VXS_ERR_INVALID, "type %u is not a stored type", op->out.type);
    if (op->result && op->result->info.type != op->out.type)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' does not hold %s", op->result->label,
                        vxs_type_name(op->out.type));
    return VXS_OK;
}

static vxs_status plan_convert(vxs_op *op)
{
    op->out.type = op->in.type;
    return VXS_OK;
}

static vxs_status run_convert(vxs_op *op)
{
    return vxs_op_assign(op, op->source, op->result);
}

VXS_OPERATION(type, ":TYPE", "change the type, from here to the file",
              "TYPE is a name of NumPy's, such as float32, float16, uint8, uint16 or int16",
              .traits = VXS_OP_SETS_TYPE, .parse = parse_type, .plan = plan_type,
              .run = run_convert);

VXS_OPERATION(convert, NULL, "copy into the result's type", .plan = plan_convert,
              .run = run_convert);

static void parse_threshold(vxs_parser *p, vxs_op_desc *options)
{
    if (vxs_parser_accept(p, "otsu")) {
        options->method = VXS_THRESHOLD_OTSU;
        return;
    }
    const vxs_status before = p->status;
    vxs_parser_values(p, options);
    if (p->status != before)
        vxs_error_format(
            "%s; a channel has one level, and 'expr:(v>40)+(v>90)' makes three classes",
            vxs_last_error());
}

static vxs_status plan_threshold(vxs_op *op)
{
    if (op->options.method > VXS_THRESHOLD_OTSU)
        return vxs_fail(VXS_ERR_INVALID, "method %u is not a VXS_THRESHOLD_* value",
                        op->options.method);
    op->element = vxs_type_element(op->in.type);
    if (op->options.method == VXS_THRESHOLD_GIVEN)
        return VXS_OK;
    op->is_unbounded = true;
    op->prescans = VXS_OTSU_COUNTS + 1;
    op->state = vxs_arena_take(&op->memory, op->in.channels, sizeof(vxs_otsu));
    return op->state ? VXS_OK : vxs_fail_memory();
}

static vxs_status prescan_threshold(vxs_op *op, uint32_t round, vxs_volume *piece, bool is_first)
{
    vxs_otsu *otsu = op->state;
    uint64_t rounds = 0;
    for (uint32_t c = 0; c < op->in.channels; c++) {
        VXS_TRY(vxs_otsu_add(&otsu[c], &op->memory, round, piece, c, is_first));
        rounds = vxs_max(rounds, vxs_otsu_rounds(&otsu[c]));
    }
    op->prescans = (uint32_t)rounds;
    return VXS_OK;
}

// Replaces `*level` by its floor, which gives the same result for integers. Returns whether every
// value of the type is above the level.
static bool floor_level(uint32_t type, double *level)
{
    double saturated;
    *level = isnan(*level) ? INFINITY : floor(*level);
    vxs_convert_via((vxs_strided){(char *)&saturated, VXS_FLOAT64, 0},
                    (vxs_strided){(char *)level, VXS_FLOAT64, 0}, 1, type);
    return *level < saturated;
}

static vxs_status run_threshold(vxs_op *op)
{
    vxs_otsu *otsu = op->state;
    double levels[4] = {0}, rest[4] = {0};
    for (uint32_t c = 0; c < op->in.channels; c++) {
        if (otsu && op->mode == VXS_OP_RUN)
            vxs_otsu_check(&otsu[c], &op->log);
        levels[c] = otsu ? vxs_otsu_level(&otsu[c]) : op->options.values[c];
        levels[c] = vxs_type_fits_float(op->in.type) ? (float)levels[c] : levels[c];
    }
    vxs_op_note(op, "level", levels, op->in.channels);
    for (uint32_t c = 0; c < op->in.channels && vxs_type_find(op->element)->kind != 'f'; c++)
        rest[c] = floor_level(op->element, &levels[c]);
    const bool is_in_place = op->source == op->result;
    return vxs_op_run(
        op, &(vxs_op_pass){.file = vxs_cl_voxelwise,
                           .stencil = is_in_place ? "threshold_in_place" : "threshold",
                           .in = is_in_place ? NULL : op->source,
                           .out = op->result,
                           .bindings = {{"levels", .values = levels, .count = op->in.channels},
                                        {"rest", .values = rest, .count = op->in.channels}}});
}

VXS_OPERATION(threshold, ":LEVEL", "1 above a number or otsu, else 0",
              "LEVEL is otsu, or " VXS_VALUES_RULE, .traits = VXS_OP_MAKES_MASK,
              .parse = parse_threshold, .plan = plan_threshold, .prescan = prescan_threshold,
              .run = run_threshold);

static void parse_channel(vxs_parser *p, vxs_op_desc *options)
{
    options->channel = vxs_parser_index(p, UINT32_MAX);
    vxs_parser_require(p, options->channel != UINT32_MAX);
}

static vxs_status plan_channel(vxs_op *op)
{
    VXS_TRY(vxs_op_check_channel(op));
    if (op->result && op->result->info.channels != 1)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' has %u channels, and must have one",
                        op->result->label, op->result->info.channels);
    op->changes = 0;
    op->out.channels = 1;
    op->out.type = op->in.type;
    return VXS_OK;
}

static vxs_status run_channel(vxs_op *op)
{
    if (op->in.channels == 1)
        return run_convert(op);
    return vxs_op_run(op,
                      &(vxs_op_pass){.file = vxs_cl_voxelwise,
                                     .stencil = "pick",
                                     .in = op->source,
                                     .out = op->result,
                                     .bindings = {{"channel", VXS_VALUES(op->options.channel)}}});
}

VXS_OPERATION(channel, ":C", "keep one channel", "C counts from 0",
              .traits = VXS_OP_CHANGES_CHANNELS, .parse = parse_channel, .plan = plan_channel,
              .run = run_channel);
