#include "ops/objects/runs.h"

enum { FAN = 32, MOST_LEVELS = 8, MOST_VOXELS = INT32_MAX - 2 * FAN, WORD = sizeof(uint32_t) };

// A tree of sums: the counts, a sum for each FAN of them, and so on, each padded to whole fans.
static uint64_t tree_bytes(uint64_t counts)
{
    return (counts + counts / (FAN - 1) + (uint64_t)FAN * MOST_LEVELS) * WORD;
}

// Replaces the counts by their exclusive prefix sums.
static vxs_status sum_counts(vxs_op *op, cl_mem tree, uint32_t first, uint32_t count,
                             uint32_t *total)
{
    const uint32_t sums = (uint32_t)vxs_div_up(count, FAN), above = first + sums * FAN;
    for (uint32_t is_down = 0; is_down < 2; is_down++) {
        VXS_TRY(vxs_op_start(
            op, &(vxs_op_launch){
                    vxs_cl_components, "sum_counts", .items = {sums},
                    .arguments = {VXS_BUFFER(tree), VXS_UINT4(first, count, above, is_down)}}));
        if (!is_down)
            VXS_TRY(sums > 1 ? sum_counts(op, tree, above, sums, total)
                             : vxs_buffer_read(op, tree, (uint64_t)above * WORD, WORD, total));
    }
    return VXS_OK;
}

uint64_t vxs_runs_most(const vxs_runs *runs)
{
    return vxs_div_up(runs->shape[0], runs->shape[3] & VXS_JOINS_X ? 2 : 1) * runs->shape[1];
}

vxs_op_need vxs_runs_need(const vxs_runs *runs)
{
    const uint64_t words = (uint64_t)vxs_mask_words(runs->shape[0]) * runs->shape[1];
    const uint64_t most = vxs_runs_most(runs), fixed = tree_bytes(FAN);
    const uint64_t tree = tree_bytes(words + 1) - tree_bytes(0), root_words = most / 32 + 2;
    return (vxs_op_need){.most =
                             (uint32_t)vxs_max(MOST_VOXELS / 32 / words, words * 32 <= MOST_VOXELS),
                         .each = (2 * words + most + 3 * root_words) * WORD + tree,
                         .largest_each = vxs_max(most * WORD, tree),
                         .largest_fixed = fixed,
                         .fixed = 4 * fixed};
}

vxs_status vxs_runs_open(vxs_op *op, vxs_runs *runs)
{
    const uint64_t words = vxs_runs_words(runs, runs->shape[2]);
    const uint64_t root_words = vxs_runs_most(runs) * runs->shape[2] / 32 + 1;
    VXS_TRY(vxs_op_buffer(op, root_words * 32 * WORD, &runs->parents));
    VXS_TRY(vxs_op_buffer(op, tree_bytes(words), &runs->before));
    VXS_TRY(vxs_op_buffer(op, words * WORD, &runs->mask));
    VXS_TRY(vxs_op_buffer(op, words * WORD, &runs->starts));
    VXS_TRY(vxs_op_buffer(op, tree_bytes(root_words), &runs->roots_before));
    return vxs_op_buffer(op, root_words * WORD, &runs->roots);
}

vxs_status vxs_runs_find(vxs_op *op, vxs_runs *runs)
{
    const uint32_t words = vxs_runs_words(runs, runs->shape[2]);
    VXS_TRY(vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_components, "count_runs", .items = {words},
                             .arguments = {VXS_BUFFER(runs->mask), VXS_BUFFER(runs->starts),
                                           VXS_BUFFER(runs->before), VXS_ARG(runs->shape)}}));
    VXS_TRY(sum_counts(op, runs->before, 0, words, &runs->count));
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_components, "part_runs", .items = {runs->count / 4 + 1},
                             .arguments = {VXS_BUFFER(runs->parents), VXS_ARG(runs->count)}});
}

vxs_status vxs_runs_before(vxs_op *op, const vxs_runs *runs, uint32_t z, uint32_t *count)
{
    return vxs_buffer_read(op, runs->before, (uint64_t)vxs_runs_words(runs, z) * WORD, WORD, count);
}

vxs_status vxs_runs_start(vxs_op *op, const vxs_runs *runs, const char *kernel, uint32_t items,
                          const vxs_launch_argument *more)
{
    vxs_op_launch launch = {
        vxs_cl_components, kernel, .items = {items * vxs_runs_words(runs, runs->shape[2])},
        .arguments = {VXS_BUFFER(runs->mask), VXS_BUFFER(runs->starts), VXS_BUFFER(runs->before),
                      VXS_BUFFER(runs->parents), VXS_ARG(runs->shape)}};
    for (size_t i = 0; more && more[i].value; i++)
        launch.arguments[5 + i] = more[i];
    return vxs_op_start(op, &launch);
}

vxs_status vxs_runs_resolve(vxs_op *op, const vxs_runs *runs, uint32_t last, uint32_t uncounted,
                            uint32_t *counted)
{
    vxs_op_launch launch = {vxs_cl_components, "count_roots", .items = {last / 32 + 1},
                            .arguments = {VXS_BUFFER(runs->parents), VXS_BUFFER(runs->roots),
                                          VXS_BUFFER(runs->roots_before),
                                          VXS_UINT4(last, uncounted)}};
    *counted = 0;
    if (uncounted < last) {
        VXS_TRY(vxs_op_start(op, &launch));
        VXS_TRY(sum_counts(op, runs->roots_before, 0, launch.items[0], counted));
    }
    launch.kernel = "resolve_runs";
    launch.items[0] = last + 1;
    return vxs_op_start(op, &launch);
}
