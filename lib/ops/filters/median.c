// The median and other ranks: a search, or a sorting network for a small window on a large volume.
#include "ops/filters/footprint.h"
#include "plan/vendors.h"
#include "support/checked.h"

enum {
    MOST_TAPS = 32768,
    MOST_NETWORK_TAPS = 128,    // The time to compile one grows with the square.
    MOST_NETWORK_PLACES = 343,  // In a footprint's box.
    GUESSES = 14,               // As in cl/ops/median.cl.
    MOST_CPU_NETWORK_TAPS = 64, // For a larger box, the search is as fast on a CPU.
    MOST_SHARED_WORDS = 200,    // The registers for a window that a GPU's run of voxels shares.
};

typedef struct ranking {
    vxs_window window;
    int32_t rank;
} ranking;

typedef uint16_t wire;

// Batcher's odd-even merge of two sorted lists, which lie one after the other in `wires`.
static void merge(wire *wires, size_t first_count, size_t second_count, vxs_text *network)
{
    const size_t count = first_count + second_count;
    if (first_count == 0 || second_count == 0)
        return;
    if (count == 2) {
        vxs_text_format(network, " ORDER(%u,%u)", wires[0], wires[1]);
        return;
    }
    wire halves[2][MOST_NETWORK_TAPS / 2 + 2] = {0};
    size_t lengths[2] = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t half = (i < first_count ? i : i - first_count) % 2;
        halves[half][lengths[half]++] = wires[i];
    }
    merge(halves[0], (first_count + 1) / 2, (second_count + 1) / 2, network);
    merge(halves[1], first_count / 2, second_count / 2, network);

    *wires++ = halves[0][0];
    for (size_t i = 0; i < lengths[1] || i + 1 < lengths[0]; i++) {
        const bool has_odd = i < lengths[1], has_even = i + 1 < lengths[0];
        if (has_odd && has_even)
            vxs_text_format(network, " ORDER(%u,%u)", halves[1][i], halves[0][i + 1]);
        if (has_odd)
            *wires++ = halves[1][i];
        if (has_even)
            *wires++ = halves[0][i + 1];
    }
}

// Sorts whole columns along y, and then whole planes across x, so that the compiler can share them
// between the voxels of a block.
static void sort(wire *wires, size_t count, size_t column, size_t plane, vxs_text *network)
{
    if (count == 1)
        return;
    const size_t unit = count > plane ? plane : count > column ? column : 1;
    const size_t first_count = (count / unit + 1) / 2 * unit;
    sort(wires, first_count, column, plane, network);
    sort(wires + first_count, count - first_count, column, plane, network);
    merge(wires, first_count, count - first_count, network);
}

static void define_network(const ranking *r, vxs_text *preamble)
{
    const vxs_window *box = &r->window;
    wire wires[MOST_NETWORK_TAPS] = {0}, count = 0;
    vxs_text_add(preamble, "#define LOADS");
    for (int32_t i = box->first[0]; i <= box->last[0]; i++)
        for (int32_t k = box->first[2]; k <= box->last[2]; k++)
            for (int32_t j = box->first[1]; j <= box->last[1]; j++)
                if (vxs_window_has(box, i, j, k)) {
                    wires[count] = count;
                    vxs_text_format(preamble, " LOAD(%u,%d,%d,%d)", count++, i, j, k);
                }
    vxs_text_format(preamble, "\n#define TAPS %u\n#define NETWORK", count);
    const size_t column = box->footprint ? 1 : (size_t)vxs_window_side(box, 1);
    const size_t plane = box->footprint ? 1 : column * (size_t)vxs_window_side(box, 2);
    sort(wires, count, column, plane, preamble);
    vxs_text_format(preamble, "\n#define MIDDLE %u\n", wires[r->rank]);
}

// Plans the filter with the median's rank, which the other rank filters then replace.
static vxs_status plan_median(vxs_op *op)
{
    const uint32_t *size = op->options.size;
    ranking *r = op->state = vxs_arena_take(&op->memory, 1, sizeof *r);
    if (!r)
        return vxs_fail_memory();
    VXS_TRY(vxs_window_check(size, op->options.footprint ? UINT64_MAX : MOST_TAPS, "voxels"));
    VXS_TRY(vxs_footprint_window(&op->memory, &op->options, false, false, &r->window));
    const uint64_t taps = vxs_window_taps(&r->window);
    if (taps < 1 || taps > MOST_TAPS)
        return vxs_fail(taps ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                        "the footprint has %u voxels, and must have 1 to %d", (unsigned)taps,
                        MOST_TAPS);
    r->rank = (int32_t)(taps / 2);
    vxs_op_note(op, "box", (const double[]){size[0], size[1], size[2]}, 3);
    VXS_TRY(vxs_op_keep_type_at_faces(op));
    op->changes = VXS_CHANGED_VALUES;
    op->copies_faces = true;
    op->reach = (uint32_t)vxs_window_reach(&r->window, 2);
    return VXS_OK;
}

static vxs_status plan_rank(vxs_op *op)
{
    VXS_TRY(plan_median(op));
    ranking *r = op->state;
    const int32_t taps = (int32_t)vxs_window_taps(&r->window), rank = op->options.rank;
    if (rank < -taps || rank >= taps)
        return vxs_fail(VXS_ERR_INVALID, "the rank is %d, and must be %d to %d for %d voxels", rank,
                        -taps, taps - 1, taps);
    r->rank = rank < 0 ? rank + taps : rank;
    return VXS_OK;
}

static void parse_percentile(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_numbers(p, &options->percentile, 1);
    vxs_parser_require(p, vxs_parser_accept(p, ":"));
    vxs_window_parse(p, options);
}

static vxs_status plan_percentile(vxs_op *op)
{
    const double given = op->options.percentile, share = given < 0 ? given + 100 : given;
    if (!(share >= 0 && share <= 100))
        return vxs_fail(VXS_ERR_INVALID, "the percentile is %s, and must be -100 to 100",
                        vxs_double_text(given).text);
    VXS_TRY(plan_median(op));
    ranking *r = op->state;
    const uint64_t taps = vxs_window_taps(&r->window);
    r->rank = (int32_t)vxs_min((uint64_t)((double)taps * share / 100), taps - 1);
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    vxs_volume *in = op->source, *out = op->result;
    const ranking *r = op->state;
    const uint64_t taps = vxs_window_taps(&r->window), places = vxs_window_places(&r->window);
    if (places == 1)
        return vxs_op_assign(op, in, out);

    vxs_op_pass pass = {.file = vxs_cl_median, .stencil = "median", .in = in, .out = out};
    const vxs_limits *limits = &in->ctx->device.limits;
    const bool is_cpu = limits->is_cpu;
    // A network holds all its taps at once.
    const uint64_t words = (uint64_t)in->info.channels * vxs_type_bytes(op->element) / 4;
    const uint64_t registers = vxs_register_budget(limits, 1);
    if (taps > (is_cpu ? MOST_CPU_NETWORK_TAPS : MOST_NETWORK_TAPS) || taps * words > registers ||
        places > MOST_NETWORK_PLACES || !vxs_window_repays_program(in))
        return vxs_window_stage(op, pass, &r->window, GUESSES + 8 * vxs_type_bytes(op->element) + 1,
                                (const int32_t[2]){0, r->rank}, NULL);
    define_network(r, &op->preamble);
    const uint64_t shared_words = (taps + 3 * places / op->options.size[0]) * words;
    if (!is_cpu && shared_words > vxs_min(MOST_SHARED_WORDS, registers / 4 * 3))
        pass.schedule = VXS_SCHEDULE_DIRECT;
    return vxs_op_run(op, &pass);
}

VXS_OPERATION(median, ":N", "the middle value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_median, .run = run);

VXS_OPERATION(percentile, ":P:N", "the value that P percent of a box lie below",
              "P is 0 to 100, and N" VXS_LENGTHS_RULE, .parse = parse_percentile,
              .plan = plan_percentile, .run = run);

VXS_OPERATION(rank, NULL, "the value of a given rank in a box", .plan = plan_rank, .run = run);
