// A volume that does not fit is processed in slabs, each of which shares its last slice with the
// next.
//
// The first sweep goes backwards, from the last slab to the second. For each slab it records which
// runs of its first slice are connected through that slab and all later ones, and the previous slab
// starts with those joins. The second sweep goes forwards. Each slab then knows all joins ahead of
// it, and gets the final labels of its first slice from the previous slab. Nothing is stored per
// component, so the memory is bounded.
#include "ops/objects/components.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ops/objects/runs.h"

enum { WORD = sizeof(uint32_t) };

typedef struct sweep {
    vxs_op *op;
    const vxs_components *wanted;
    vxs_runs runs;
    vxs_block mask, seeds, result;
    cl_mem seed_bits, given_labels;
    uint32_t stride, slabs;
    vxs_operand joins; // A row for each slab but the first: the roots of its first slice's runs.
    uint32_t *given;   // For the runs of the shared slice: their labels, or 0 if they reach a seed.
    uint32_t *face;    // Scratch, with a value for each run of one slice.
    uint64_t labels;   // The number of labels in the slabs that have been written.
    uint64_t later; // The labels that begin after the first slab, if the first sweep counts them.

    vxs_region region; // The current slab.
    // How many runs are in the slab's first slice, and how many are before its last.
    uint32_t first_runs, before_last;
} sweep;

// The result's own type, where that has the same bits and so saves a conversion.
static uint32_t result_type(const sweep *s)
{
    const uint32_t own = s->op->to.type;
    if (s->wanted->is_seeded)
        return own == VXS_BOOL ? own : VXS_UINT8;
    return own == VXS_INT32 ? own : VXS_UINT32;
}

static vxs_status fit(sweep *s)
{
    const uint32_t *size = s->op->in.size;
    const vxs_operand *seeds = s->wanted->seeds;
    vxs_op_need need = vxs_runs_need(&s->runs);
    vxs_op_need_block(&need, s->wanted->mask, s->wanted->mask->type, size[1]);
    vxs_op_need_block(&need, &s->op->to, result_type(s), size[1]);
    if (seeds)
        vxs_op_need_block(&need, seeds, seeds->type, size[1]);
    need.each += seeds ? (uint64_t)vxs_mask_words(size[0]) * size[1] * WORD : 0;
    need.fixed += size[2] > 2 ? vxs_runs_most(&s->runs) * WORD : 0;
    need.count = size[2];
    need.least = 2;
    if (!need.most)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "the volume is %s, and one slice may have at most 2^31 voxels",
                        vxs_size_name(size).text);
    return vxs_op_fit(s->op, &need, &s->runs.shape[2]);
}

static vxs_status open_memory(sweep *s)
{
    vxs_op *op = s->op;
    const uint32_t *most = s->runs.shape, nz = op->in.size[2];
    const uint32_t slice_runs = (uint32_t)vxs_runs_most(&s->runs);
    s->stride = most[2] - 1;
    s->slabs = most[2] < nz ? (uint32_t)vxs_div_up(nz - 1, s->stride) : 1;
    VXS_TRY(vxs_block_open(op, s->wanted->mask, most, s->wanted->mask->type, &s->mask));
    VXS_TRY(vxs_block_open(op, &op->to, most, result_type(s), &s->result));
    if (s->wanted->seeds) {
        VXS_TRY(vxs_block_open(op, s->wanted->seeds, most, s->wanted->seeds->type, &s->seeds));
        VXS_TRY(
            vxs_op_buffer(op, (uint64_t)vxs_runs_words(&s->runs, most[2]) * WORD, &s->seed_bits));
    }
    VXS_TRY(vxs_runs_open(op, &s->runs));
    if (s->slabs == 1)
        return VXS_OK;
    VXS_TRY(vxs_op_buffer(op, (uint64_t)slice_runs * WORD, &s->given_labels));
    VXS_TRY(
        vxs_op_temporary(op, (uint32_t[]){slice_runs, s->slabs - 1, 1}, 1, VXS_UINT32, &s->joins));
    s->given = vxs_allocate(slice_runs, WORD);
    s->face = vxs_allocate(slice_runs, WORD);
    return s->given && s->face ? VXS_OK : vxs_fail_memory();
}

static vxs_status load_mask(sweep *s)
{
    vxs_op *op = s->op;
    const uint32_t nx = s->region.size[0], rows = s->region.size[1] * s->region.size[2];
    VXS_TRY(vxs_block_load(op, &s->mask, &s->region));
    VXS_TRY(vxs_mask_pack(op, &s->mask, nx, rows, s->wanted->inverts, s->runs.mask));
    if (!s->wanted->seeds)
        return VXS_OK;
    VXS_TRY(vxs_block_load(op, &s->seeds, &s->region));
    VXS_TRY(vxs_mask_pack(op, &s->seeds, nx, rows, false, s->seed_bits));
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_components, "add_seeds", .items = {vxs_mask_words(nx) * rows},
                             .arguments = {VXS_BUFFER(s->seed_bits), VXS_BUFFER(s->runs.mask),
                                           VXS_ARG(s->runs.shape)}});
}

// These two copy `face` to and from the parents of the `count` runs that follow run `before`.
static vxs_status write_parents(const sweep *s, uint32_t before, uint32_t count)
{
    return vxs_buffer_write(s->op, s->runs.parents, (before + 1ULL) * WORD, (uint64_t)count * WORD,
                            s->face);
}

static vxs_status read_numbers(const sweep *s, uint32_t before, uint32_t count)
{
    VXS_TRY(vxs_buffer_read(s->op, s->runs.parents, (before + 1ULL) * WORD, (uint64_t)count * WORD,
                            s->face));
    for (uint32_t i = 0; i < count; i++)
        s->face[i] &= ~VXS_RUN_RESOLVED;
    return VXS_OK;
}

static vxs_status take_later_joins(sweep *s, uint32_t slab)
{
    VXS_TRY(vxs_runs_before(s->op, &s->runs, s->stride, &s->before_last));
    const uint32_t count = s->runs.count - s->before_last;
    VXS_TRY(
        vxs_operand_read(&s->joins, &(vxs_region){{0, slab}, {count, 1, 1}}, VXS_UINT32, s->face));
    for (uint32_t i = 0; i < count; i++)
        s->face[i] += s->face[i] ? s->before_last : 0;
    return write_parents(s, s->before_last, count);
}

static vxs_status unite_with_seeds(const sweep *s, uint32_t slab)
{
    uint32_t faces = 0;
    for (int axis = 0; axis < 3; axis++)
        faces |= s->wanted->seeded_axes >> axis & 1 ? 3U << 2 * axis : 0;
    faces &= ~((slab > 0 ? 1U << 4 : 0) | (slab + 1 < s->slabs ? 1U << 5 : 0));
    const bool has_seeds = s->wanted->seeds;
    return vxs_runs_start(
        s->op, &s->runs, "seed_runs", 1,
        (vxs_launch_argument[]){VXS_BUFFER(has_seeds ? s->seed_bits : s->runs.mask),
                                VXS_UINT(has_seeds),
                                VXS_UINT(faces),
                                {0}});
}

static vxs_status unite_slab(sweep *s, uint32_t slab, bool is_second_sweep)
{
    const uint32_t z = slab * s->stride, nz = s->op->in.size[2];
    s->runs.shape[2] = slab + 1 < s->slabs ? s->stride + 1 : nz - z;
    s->region = vxs_operand_slices(&s->op->to, z, s->runs.shape[2]);
    // Once writing has begun, do not offer to cancel: that must leave the result volume as it was.
    if (!(is_second_sweep && slab > 0 && s->op->to.volume))
        VXS_TRY(vxs_op_report(s->op, is_second_sweep ? s->slabs - 1 + slab : s->slabs - 1 - slab,
                              2 * s->slabs - 1));
    VXS_TRY(load_mask(s));
    VXS_TRY(vxs_runs_find(s->op, &s->runs));
    s->first_runs = 0;
    if (slab > 0)
        VXS_TRY(vxs_runs_before(s->op, &s->runs, 1, &s->first_runs));
    if (slab + 1 < s->slabs)
        VXS_TRY(take_later_joins(s, slab));
    if (s->wanted->is_seeded && is_second_sweep && slab > 0) {
        for (uint32_t i = 0; i < s->first_runs; i++)
            s->face[i] = s->given[i] ? i + 1 : 0;
        VXS_TRY(write_parents(s, 0, s->first_runs));
    }
    if (s->wanted->is_seeded)
        VXS_TRY(unite_with_seeds(s, slab));
    return vxs_runs_start(s->op, &s->runs, "unite_runs", 1, NULL);
}

// The first sweep. If there might be more labels than the type holds, it also counts them, so that
// the operation fails before it writes anything.
static vxs_status note_joins(sweep *s, uint32_t slab)
{
    const bool counts = !s->wanted->is_seeded &&
                        vxs_runs_most(&s->runs) * s->op->in.size[2] > s->wanted->most_labels;
    uint32_t counted;
    VXS_TRY(unite_slab(s, slab, false));
    VXS_TRY(vxs_runs_resolve(s->op, &s->runs, counts ? s->runs.count : s->first_runs, s->first_runs,
                             &counted));
    s->later += counted;
    VXS_TRY(read_numbers(s, 0, s->first_runs));
    return vxs_operand_write(&s->joins, &(vxs_region){{0, slab - 1}, {s->first_runs, 1, 1}},
                             VXS_UINT32, s->face);
}

static vxs_status write_seeded(sweep *s)
{
    uint32_t counted;
    VXS_TRY(vxs_runs_resolve(s->op, &s->runs, s->runs.count, s->runs.count, &counted));
    VXS_TRY(vxs_runs_start(s->op, &s->runs, "keep_seeded", 1, NULL));
    return vxs_mask_unpack(s->op, s->runs.mask, s->region.size[0],
                           s->region.size[1] * s->region.size[2], s->wanted->inverts, &s->result);
}

static vxs_status check_count(const sweep *s, uint64_t labels)
{
    const uint64_t most = s->wanted->most_labels;
    if (labels <= most)
        return VXS_OK;
    return vxs_fail(VXS_ERR_TOO_LARGE, "there are %" PRIu64 " labels, and %s holds %" PRIu64 "; %s",
                    labels, vxs_type_name(most < UINT32_MAX ? s->op->to.type : VXS_UINT32), most,
                    most < UINT32_MAX ? "store them as uint32" : "remove noise, or label parts");
}

// `offset` is added to the numbers of the components that begin in this slab.
static vxs_status write_labels(sweep *s, uint32_t offset)
{
    uint32_t counted;
    VXS_TRY(vxs_runs_resolve(s->op, &s->runs, s->runs.count, s->first_runs, &counted));
    s->labels += counted;
    if (s->region.origin[2] == 0)
        VXS_TRY(check_count(s, s->labels + s->later));
    VXS_TRY(vxs_buffer_write(s->op, s->given_labels, 0, (uint64_t)s->first_runs * WORD, s->given));
    return vxs_runs_start(
        s->op, &s->runs, "write_labels", s->op->ctx->device.limits.is_cpu ? 1 : 8,
        (vxs_launch_argument[]){VXS_BUFFER(s->given_labels ? s->given_labels : s->runs.mask),
                                VXS_UINT4(s->first_runs, offset),
                                VXS_BUFFER(s->result.memory),
                                VXS_ARG(s->result.pitch),
                                {0}});
}

static vxs_status write_slab(sweep *s, uint32_t slab)
{
    VXS_TRY(unite_slab(s, slab, true));
    const bool is_seeded = s->wanted->is_seeded, is_last = slab + 1 == s->slabs;
    const uint32_t offset = (uint32_t)s->labels - s->first_runs;
    VXS_TRY(is_seeded ? write_seeded(s) : write_labels(s, offset));
    s->region.size[2] -= !is_last; // In place, the next slab still needs the shared slice's input.
    VXS_TRY(vxs_block_store(s->op, &s->result, &s->region));
    if (is_last)
        return VXS_OK;

    const uint32_t count = s->runs.count - s->before_last;
    uint32_t *numbers = s->face;
    VXS_TRY(read_numbers(s, s->before_last, count));
    for (uint32_t i = 0; i < count && !is_seeded; i++)
        numbers[i] = numbers[i] <= s->first_runs ? s->given[numbers[i] - 1] : numbers[i] + offset;
    s->face = s->given;
    s->given = numbers;
    return VXS_OK;
}

vxs_status vxs_components_write(vxs_op *op, const vxs_components *wanted, uint64_t *count)
{
    sweep s = {op, wanted, .runs.shape = {op->in.size[0], op->in.size[1], 1, wanted->structure}};
    VXS_TRY(fit(&s));
    if (op->mode != VXS_OP_RUN)
        return VXS_OK;
    vxs_status status = open_memory(&s);
    for (uint32_t slab = s.slabs - 1; status == VXS_OK && slab > 0; slab--)
        status = note_joins(&s, slab);
    for (uint32_t slab = 0; status == VXS_OK && slab < s.slabs; slab++)
        status = write_slab(&s, slab);
    free(s.given);
    free(s.face);
    *count = s.labels;
    return status;
}
