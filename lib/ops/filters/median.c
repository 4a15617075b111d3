// The median filter: a search, or a sorting network for a small box on a large volume.
#include "ops/filters/window.h"

enum {
    MOST_TAPS = 32768,
    MOST_NETWORK_TAPS = 128,    // The time to compile one grows with the square.
    GUESSES = 14,               // As in cl/ops/median.cl.
    MOST_CPU_NETWORK_TAPS = 64, // A CPU searches a larger box as fast.
    MOST_SHARED_WORDS = 200,    // The registers for the window of a GPU's run of voxels.
};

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

static void define_network(const vxs_window *box, vxs_text *preamble)
{
    wire wires[MOST_NETWORK_TAPS] = {0}, count = 0;
    vxs_text_add(preamble, "#define LOADS");
    for (int32_t i = box->first[0]; i <= box->last[0]; i++)
        for (int32_t k = box->first[2]; k <= box->last[2]; k++)
            for (int32_t j = box->first[1]; j <= box->last[1]; j++, count++) {
                wires[count] = count;
                vxs_text_format(preamble, " LOAD(%u,%d,%d,%d)", count, i, j, k);
            }
    vxs_text_format(preamble, "\n#define TAPS %u\n#define NETWORK", count);
    const size_t column = (size_t)vxs_window_side(box, 1);
    sort(wires, count, column, column * (size_t)vxs_window_side(box, 2), preamble);
    vxs_text_format(preamble, "\n#define MIDDLE %u\n", wires[count / 2]);
}

static vxs_status plan(vxs_op *op)
{
    const uint32_t *size = op->options.size;
    VXS_TRY(vxs_window_check(size, MOST_TAPS, "voxels"));
    vxs_op_note(op, "box", (const double[]){size[0], size[1], size[2]}, 3);
    VXS_TRY(vxs_op_keep_type_at_faces(op));
    op->changes = VXS_CHANGED_VALUES;
    op->copies_faces = true;
    op->reach = size[2] / 2;
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    vxs_volume *in = op->source, *out = op->result;
    const uint32_t *size = op->options.size;
    const vxs_window box = vxs_window_of(size);
    const uint64_t taps = vxs_window_taps(&box);
    if (taps == 1)
        return vxs_op_assign(op, in, out);

    vxs_op_pass pass = {.file = vxs_cl_median, .stencil = "median", .in = in, .out = out};
    const bool is_cpu = in->ctx->device.limits.is_cpu;
    if (taps > (is_cpu ? MOST_CPU_NETWORK_TAPS : MOST_NETWORK_TAPS) ||
        !vxs_window_repays_program(in))
        return vxs_window_stage(op, pass, &box, GUESSES + 8 * vxs_type_bytes(op->element) + 1,
                                (const int32_t[2]){0}, NULL);
    define_network(&box, &op->preamble);
    const uint64_t words = (uint64_t)in->info.channels * vxs_type_bytes(op->element) / 4;
    if (!is_cpu && (taps + 3 * taps / size[0]) * words > MOST_SHARED_WORDS)
        pass.schedule = VXS_SCHEDULE_DIRECT;
    return vxs_op_run(op, &pass);
}

VXS_OPERATION(median, ":N", "the middle value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan, .run = run);
