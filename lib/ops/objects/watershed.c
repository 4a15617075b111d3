// Floods a volume from labelled seeds. cl/ops/watershed.cl describes the stages.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ops/core/mask.h"
#include "ops/core/neighbourhood.h"
#include "ops/core/parser.h"
#include "ops/objects/components.h"

enum {
    MOST_STEPS = 1024, // The longest walk across a plateau. Each step takes a launch.
    TIE_DEPTH = 4,     // How many voxels upstream are compared to break a tie.
    CPU_RUN = 1024,
    VECTOR = 16, // A CPU reads this many links at once.
    MOST_NEIGHBOURS = 26,
    STAGES = 3,
};

enum { IS_UNFINISHED, HAS_OPEN_TREES, QUEUED, BAD_SEED, COUNTERS }; // As in the kernels.
enum { SEEDS, MASK, INPUTS };

typedef struct flood_plan {
    size_t inputs[INPUTS]; // Indices in op->inputs.
    bool has_mask;
    // The padded array of voxels: its strides in y and z, the margin at either end, and the length
    // between the margins.
    uint32_t strides[2], margin, span;
    uint32_t neighbours;
    int32_t offsets[MOST_NEIGHBOURS]; // In ascending order.
} flood_plan;

typedef struct job {
    vxs_op *op;
    const flood_plan *plan;
    uint32_t level_words, run, indices;
    vxs_block image, seeds, mask, out;
    cl_mem levels, links, exits, targets, counters, offsets, mask_bits;
    char macros[96];
} job;

// Plans -------------------------------------------------------------------------------------------

// Only checks the syntax. The plan copies the names, because vxs_op_check_text() must not allocate.
static void parse(vxs_parser *p, vxs_op_desc *options)
{
    (void)options;
    const char *names = vxs_parser_rest(p), *colon = strchr(names, ':');
    vxs_parser_require(p, !colon || (colon != names && colon[1] && !strchr(colon + 1, ':')));
}

static vxs_status use_inputs(vxs_op *op, flood_plan *plan)
{
    const char *names[INPUTS] = {0};
    plan->has_mask = op->options.input_count > MASK;
    if (op->options.text) {
        names[SEEDS] = strchr(op->options.text, ':') + 1;
        VXS_TRY(vxs_arena_keep_string(&op->memory, &names[SEEDS]));
        char *colon = strchr(names[SEEDS], ':');
        if ((plan->has_mask = colon != NULL)) {
            *colon = '\0';
            names[MASK] = colon + 1;
        }
    } else if (op->options.input_count > INPUTS)
        return vxs_fail(VXS_ERR_INVALID, "it takes seeds and a mask, and not %u further inputs",
                        op->options.input_count);
    for (size_t i = 0; i < (plan->has_mask ? INPUTS : 1); i++) {
        const vxs_op_input *input;
        VXS_TRY(vxs_op_use_input(op, names[i], i, &input));
        if (input->shape.channels != 1)
            return vxs_fail(VXS_ERR_INVALID, "the %s must have one channel, and not %u",
                            i == SEEDS ? "seeds" : "mask", input->shape.channels);
        plan->inputs[i] = (size_t)(input - op->inputs);
    }
    return VXS_OK;
}

// A padding voxel after each row and a padding row after each slice keep neighbours from wrapping
// round, so the kernels need no tests for the faces.
static vxs_status plan_array(const vxs_op *op, flood_plan *plan)
{
    const uint32_t *size = op->in.size;
    uint8_t neighbours[VXS_NEIGHBOURHOOD];
    VXS_TRY(vxs_neighbourhood(op->options.connectivity, neighbours));
    const uint64_t row = size[0] + (size[0] > 1), slice = row * (size[1] + (size[1] > 1));
    const uint64_t margin = 1 + (size[1] > 1 ? row : 0) + (size[2] > 1 ? slice : 0);
    const uint64_t span = vxs_mul(slice, size[2]), indices = vxs_add(span, 2 * margin + VECTOR);
    if (indices > INT32_MAX)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "%s with a margin has %" PRIu64 " voxels, and the limit is %d; use a "
                        "smaller size",
                        vxs_size_name(size).text, indices, INT32_MAX);
    plan->strides[0] = (uint32_t)row;
    plan->strides[1] = (uint32_t)slice;
    plan->margin = (uint32_t)margin;
    plan->span = (uint32_t)span;
    for (int i = 0; i < VXS_NEIGHBOURHOOD; i++) {
        const int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
        if (neighbours[i] && (x || y || z) && (!x || size[0] > 1) && (!y || size[1] > 1) &&
            (!z || size[2] > 1))
            plan->offsets[plan->neighbours++] = x + y * (int32_t)row + z * (int32_t)slice;
    }
    return VXS_OK;
}

static vxs_status plan(vxs_op *op)
{
    VXS_TRY(vxs_op_check_one_channel(op));
    flood_plan *state = op->state = vxs_arena_take(&op->memory, 1, sizeof *state);
    if (!state)
        return vxs_fail_memory();
    *state = (flood_plan){0};
    // Even in a chain's fixed type it writes that type itself and checks the seeds, because a later
    // conversion would clip labels and merge objects.
    op->out.type = op->in.is_type_fixed ? op->in.type : VXS_UINT32;
    op->element = vxs_type_element(op->in.type); // No value is rounded.
    op->passes = STAGES;
    VXS_TRY(use_inputs(op, state));
    return plan_array(op, state);
}

// Room --------------------------------------------------------------------------------------------

static const vxs_op_input *input(const job *j, int which)
{
    return &j->op->inputs[j->plan->inputs[which]];
}

static uint64_t mask_bytes(const job *j)
{
    const uint32_t *size = j->op->in.size;
    return j->plan->has_mask ? sizeof(uint32_t) * vxs_mask_words(size[0]) * size[1] * size[2] : 0;
}

static vxs_status fit(const job *j)
{
    const uint32_t *size = j->op->in.size;
    const uint32_t rows = size[1] * size[2];
    const uint64_t words = sizeof(uint32_t) * j->indices;
    vxs_op_need need = {1, 1, .each = 2 * (1 + j->level_words) * words + mask_bytes(j),
                        .largest_each = j->level_words * words,
                        .fixed = sizeof j->plan->offsets + COUNTERS * sizeof(uint32_t)};
    vxs_op_need_block(&need, &j->op->from, j->op->in.type, rows);
    vxs_op_need_block(&need, &j->op->to, VXS_UINT32, rows);
    for (int i = 0; i < (j->plan->has_mask ? INPUTS : 1); i++)
        vxs_op_need_block(&need, &input(j, i)->operand, input(j, i)->shape.type, rows);
    return vxs_op_fit(j->op, &need, &(uint32_t){0});
}

static vxs_status take_memory(job *j)
{
    vxs_op *op = j->op;
    const uint32_t *size = op->in.size;
    const vxs_operand *seeds = &input(j, SEEDS)->operand, *mask = &input(j, MASK)->operand;
    const uint64_t words = sizeof(uint32_t) * j->indices;
    VXS_TRY(vxs_block_open(op, &op->from, size, op->in.type, &j->image));
    VXS_TRY(vxs_block_open(op, seeds, size, input(j, SEEDS)->shape.type, &j->seeds));
    if (j->plan->has_mask)
        VXS_TRY(vxs_block_open(op, mask, size, input(j, MASK)->shape.type, &j->mask));
    VXS_TRY(vxs_block_open(op, &op->to, size, VXS_UINT32, &j->out));
    VXS_TRY(vxs_op_buffer(op, j->level_words * words, &j->levels));
    VXS_TRY(vxs_op_buffer(op, j->level_words * words, &j->exits));
    VXS_TRY(vxs_op_buffer(op, words, &j->links));
    VXS_TRY(vxs_op_buffer(op, words, &j->targets));
    VXS_TRY(vxs_op_buffer(op, mask_bytes(j), &j->mask_bits));
    VXS_TRY(vxs_op_buffer(op, COUNTERS * sizeof(uint32_t), &j->counters));
    VXS_TRY(vxs_op_buffer(op, sizeof j->plan->offsets, &j->offsets));
    return vxs_buffer_write(op, j->offsets, 0, sizeof j->plan->offsets, j->plan->offsets);
}

// Launches ----------------------------------------------------------------------------------------

// Puts the arguments that every kernel has before those of `launch`.
static vxs_status start(const job *j, uint32_t parameter, vxs_op_launch launch)
{
    const vxs_launch_argument state[] = {
        VXS_BUFFER(j->levels),
        VXS_BUFFER(j->links),
        VXS_BUFFER(j->exits),
        VXS_BUFFER(j->targets),
        VXS_BUFFER(j->counters),
        VXS_BUFFER(j->offsets),
        VXS_UINT4(j->plan->neighbours, j->plan->margin, j->plan->span, parameter)};
    memmove(launch.arguments + VXS_LENGTH(state), launch.arguments,
            sizeof launch.arguments - sizeof state);
    memcpy(launch.arguments, state, sizeof state);
    launch.file = vxs_cl_watershed;
    launch.macros = j->macros;
    launch.group = j->run > 1 ? 1 : 0;
    return vxs_op_start(j->op, &launch);
}

static vxs_status start_on_array(const job *j, const char *kernel, uint32_t parameter)
{
    const uint32_t items = (uint32_t)vxs_div_up(j->indices, j->run);
    return start(j, parameter, (vxs_op_launch){.kernel = kernel, .items = {items}});
}

static uint32_t most_label(const job *j)
{
    return (uint32_t)vxs_most_labels(j->op->to.type);
}

#define BLOCK_ARGUMENTS(block)                                                                     \
    VXS_BUFFER((block)->memory), VXS_UINT4((block)->pitch, vxs_type_bytes((block)->type),          \
                                           (uint32_t)vxs_type_find((block)->type)->kind)

static vxs_status start_on_block(const job *j, const char *kernel, const vxs_block *block)
{
    const uint32_t *size = j->op->in.size;
    return start(
        j, j->plan->has_mask,
        (vxs_op_launch){
            .kernel = kernel,
            .items = {(uint32_t)vxs_div_up(size[0], j->run) * size[1] * size[2]},
            .arguments = {VXS_UINT4(size[0], size[1], size[2]),
                          VXS_UINT4(j->plan->strides[0], j->plan->strides[1], most_label(j)),
                          BLOCK_ARGUMENTS(block), BLOCK_ARGUMENTS(&j->seeds),
                          VXS_BUFFER(j->mask_bits)}});
}

static vxs_status clear_counters(const job *j)
{
    static const uint32_t counters[COUNTERS] = {[BAD_SEED] = UINT32_MAX};
    return vxs_buffer_write(j->op, j->counters, 0, sizeof counters, counters);
}

static vxs_status read_counters(const job *j, uint32_t counters[COUNTERS])
{
    return vxs_buffer_read(j->op, j->counters, 0, COUNTERS * sizeof *counters, counters);
}

// Pointer jumping: repeats a kernel that shortens the links, until every link has reached its end.
static vxs_status jump(const job *j, const char *kernel, uint32_t counters[COUNTERS])
{
    do {
        VXS_TRY(clear_counters(j));
        VXS_TRY(start_on_array(j, kernel, 0));
        VXS_TRY(read_counters(j, counters));
    } while (counters[IS_UNFINISHED]);
    return VXS_OK;
}

// Stages ------------------------------------------------------------------------------------------

static vxs_status load(job *j, const vxs_region *all)
{
    vxs_op *op = j->op;
    const uint32_t *size = all->size;
    VXS_TRY(vxs_block_load(op, &j->image, all));
    VXS_TRY(vxs_block_load(op, &j->seeds, all));
    if (j->plan->has_mask) {
        VXS_TRY(vxs_block_load(op, &j->mask, all));
        VXS_TRY(vxs_mask_pack(op, &j->mask, size[0], size[1] * size[2], false, j->mask_bits));
    }
    VXS_TRY(clear_counters(j));
    VXS_TRY(start_on_array(j, "clear_links", j->indices));
    VXS_TRY(start_on_block(j, "load_landscape", &j->image));
    uint32_t counters[COUNTERS];
    VXS_TRY(read_counters(j, counters));
    const uint32_t bad = counters[BAD_SEED];
    if (bad == UINT32_MAX)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "the seed at %u,%u,%u is not a label; for a result of %s, seeds are whole "
                    "numbers from 1 to %u, and 0 elsewhere",
                    bad % size[0], bad / size[0] % size[1], bad / size[0] / size[1],
                    vxs_type_name(op->to.type), most_label(j));
}

// Each round at least halves the number of open trees.
static vxs_status grow_forest(const job *j)
{
    for (;;) {
        uint32_t counters[COUNTERS];
        VXS_TRY(jump(j, "flatten_trees", counters));
        if (!counters[HAS_OPEN_TREES])
            return VXS_OK;
        for (uint32_t word = 0; word <= j->level_words; word++)
            VXS_TRY(start_on_array(j, "find_exits", word));
        VXS_TRY(start_on_array(j, "join_trees", 0));
    }
}

static vxs_status cross_plateaus(const job *j)
{
    VXS_TRY(start_on_array(j, "mark_shores", 0));
    VXS_TRY(start_on_array(j, "leave_shores", 0));
    // The shores are the first step, their neighbours the second, and link_downhill() the last.
    for (uint32_t step = 3, first = 0; step < MOST_STEPS; step++) {
        uint32_t counters[COUNTERS];
        VXS_TRY(read_counters(j, counters));
        const uint32_t end = counters[QUEUED];
        if (end == first)
            break;
        VXS_TRY(start(j, 0,
                      (vxs_op_launch){.kernel = "cross_plateaus",
                                      .items = {(uint32_t)vxs_div_up(end - first, j->run)},
                                      .arguments = {VXS_UINT(first), VXS_UINT(end)}}));
        first = end;
    }
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    const vxs_limits *limits = &op->ctx->device.limits;
    const flood_plan *state = op->state;
    job j = {op, state, .level_words = vxs_type_bytes(op->in.type) > sizeof(uint32_t) ? 2 : 1,
             .run = vxs_prefers_long_loops(limits) ? CPU_RUN : 1,
             .indices = state->span + 2 * state->margin + VECTOR};
    if (j.level_words > 1 && limits->lacks_int64)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "%s needs 64-bit integers, which the device lacks",
                        vxs_type_name(op->in.type));
    VXS_TRY(fit(&j));
    if (op->mode != VXS_OP_RUN)
        return VXS_OK;
    snprintf(j.macros, sizeof j.macros,
             "typedef %s Level;\n#define LEVEL_WORDS %u\n#define RUN %u\n",
             j.level_words > 1 ? "ulong" : "uint", j.level_words, j.run);
    const vxs_region all = vxs_operand_slices(&op->from, 0, op->in.size[2]);
    VXS_TRY(vxs_op_report(op, 0, STAGES));
    VXS_TRY(take_memory(&j));
    VXS_TRY(load(&j, &all));
    VXS_TRY(grow_forest(&j));
    VXS_TRY(vxs_op_report(op, 1, STAGES));
    VXS_TRY(cross_plateaus(&j));
    VXS_TRY(vxs_op_report(op, 2, STAGES));
    VXS_TRY(start_on_array(&j, "link_downhill", 0));
    for (uint32_t depth = 1; depth <= TIE_DEPTH; depth++)
        VXS_TRY(start_on_array(&j, "break_ties", depth));
    VXS_TRY(grow_forest(&j)); // For what lies more than MOST_STEPS from every shore.
    VXS_TRY(jump(&j, "follow_links", (uint32_t[COUNTERS]){0}));
    VXS_TRY(start_on_block(&j, "copy_labels", &j.seeds));
    VXS_TRY(start_on_block(&j, "store_labels", &j.out));
    return vxs_block_store(op, &j.out, &all);
}

VXS_OPERATION(watershed, ":SEEDS[:MASK]", "flood from the labels in SEEDS, within MASK",
              .rule = "SEEDS and MASK are the names of volumes",
              .traits = VXS_OP_IS_GLOBAL | VXS_OP_GIVES_LABELS, .parse = parse, .plan = plan,
              .run = run);
