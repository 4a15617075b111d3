#include "runtime/launch/totals.h"

#include "device/memory.h"
#include "embedded_cl.h"
#include "lang/emit/scalars.h"
#include "plan/partials.h"
#include "runtime/kernel/builtin.h"
#include "runtime/kernel/scalars.h"
#include "support/checked.h"

// The budget does not count partial totals, so they may take only 1/64 of it, and at most 32 MiB.
enum { SHARE_OF_MEMORY = 64, MOST_PARTIAL_BYTES = 32 << 20 };

enum { TO_SCALARS = -1 };

// The input of a fold: `lines` separate reductions, each of `rows` times `width` terms.
typedef struct terms {
    cl_mem memory;
    uint32_t lines, rows, width;
} terms;

uint32_t vxs_total_bytes(const vxs_function *function)
{
    uint64_t bytes = 0, alignment = 1;
    for (const vxs_param *p = function->params; p < function->params + function->param_count; p++) {
        const size_t own = p->reducer ? vxs_value_bytes(p->type, (uint32_t)p->components) : 0;
        bytes = own ? vxs_round_up(bytes, own) + own : bytes;
        alignment = vxs_max(alignment, own);
    }
    return (uint32_t)vxs_round_up(bytes, alignment);
}

static terms partials_of(const vxs_node *node, const vxs_pass *pass, uint32_t slices)
{
    const uint32_t *size = node->stage->info.size;
    return (terms){.lines = slices,
                   .rows = size[1],
                   .width = (uint32_t)vxs_div_up(size[0], pass->compiled->variant.segment)};
}

static uint64_t bytes_of(const vxs_node *node, terms t)
{
    return vxs_mul(vxs_product((uint32_t[]){t.lines, t.rows, t.width}),
                   vxs_total_bytes(node->stage->function));
}

uint32_t vxs_totals_most_slices(const vxs_node *node, const vxs_pass *pass)
{
    const vxs_limits *limits = &node->device->limits;
    const uint64_t room = vxs_min(vxs_min(limits->max_memory / SHARE_OF_MEMORY, limits->max_alloc),
                                  MOST_PARTIAL_BYTES);
    // A launch may round its end up to a whole block.
    const uint32_t block = pass->schedule.kind == VXS_SCHEDULE_ROWS ? 1 : pass->schedule.block[2];
    return block *
           (uint32_t)vxs_max(room / vxs_max(bytes_of(node, partials_of(node, pass, block)), 1), 1);
}

static vxs_totals_memory *memory_of(const vxs_node *node)
{
    return &node->kernel->pipeline.totals[node->device->index];
}

// Replacing a buffer is safe, because queued launches retain the old one.
static vxs_status reserve(const vxs_node *node, vxs_scratch_buffer *buffer, terms *t)
{
    const uint64_t bytes = bytes_of(node, *t);
    if (!buffer->memory || buffer->bytes < bytes) {
        vxs_memory_release(&buffer->memory);
        buffer->bytes = bytes;
        VXS_TRY(vxs_memory_create(node->device,
                                  &(vxs_layout){.kind = VXS_LAYOUT_BUFFER, .bytes = bytes},
                                  &buffer->memory));
    }
    t->memory = buffer->memory;
    return VXS_OK;
}

static vxs_status reserve_slices(const vxs_node *node, terms *out)
{
    *out = (terms){.lines = 1, .rows = 1, .width = node->stage->info.size[2]};
    return reserve(node, &memory_of(node)->slices, out);
}

vxs_status vxs_totals_reserve(vxs_node *node, const vxs_launch *launch, cl_mem *out)
{
    terms partials = partials_of(node, launch->pass, vxs_range_length(launch->slices));
    VXS_TRY(reserve(node, &memory_of(node)->partials[0], &partials));
    *out = partials.memory;
    return VXS_OK;
}

static uint32_t most_items(const vxs_node *node)
{
    return vxs_fold_most_items(&node->device->limits, vxs_total_bytes(node->stage->function));
}

static void write_program(const void *user, const char *key, vxs_text *source)
{
    (void)key;
    const vxs_node *node = user;
    vxs_fold_program_write(node->stage->function, most_items(node), source);
}

static vxs_status find_entry(const vxs_node *node, vxs_entry **out)
{
    vxs_text *key = &node->stage->reduction_facts;
    if (!key->length)
        vxs_reduction_facts_write(node->stage->function, key);
    VXS_TRY(vxs_text_status(key));
    return vxs_builtin_entry(node->kernel->ctx, node->device, vxs_cl_fold, key->data, write_program,
                             node, out);
}

static vxs_status launch_fold(const vxs_node *node, vxs_entry *entry, terms from,
                              const vxs_fold *plan, cl_mem to, cl_int first)
{
    const vxs_stage *stage = node->stage;
    vxs_arguments arguments = {.entry = entry};
    vxs_pass_memory(&arguments, from.memory);
    vxs_pass_int4(&arguments, plan->width, plan->width_bits, plan->rows, plan->span);
    vxs_pass_memory(&arguments, to);
    vxs_pass_bytes(&arguments, &first, sizeof first);
    for (size_t p = 0; p < stage->function->param_count; p++)
        if (stage->function->params[p].reducer)
            vxs_pass_bytes(&arguments, &stage->arguments[p]->offset, sizeof(cl_int));
    const vxs_grid grid = {{plan->items, 1, 1}, {plan->groups, from.lines, 1}};
    return vxs_entry_launch(node->device, &arguments, &grid, true,
                            node->profile ? &node->profile->seconds : NULL);
}

// Folds each line to one total, and stores those in `to` from index `first` on. `from` must not be
// partials[1], which the first pass writes.
static vxs_status fold(const vxs_node *node, terms from, cl_mem to, cl_int first)
{
    vxs_entry *entry;
    VXS_TRY(find_entry(node, &entry));
    for (size_t turn = 1;; turn ^= 1) {
        const vxs_fold plan =
            vxs_fold_plan(&node->device->limits, vxs_min(most_items(node), entry->max_group),
                          from.width, from.rows);
        if (plan.groups == 1)
            return launch_fold(node, entry, from, &plan, to, first);
        terms rest = {.lines = from.lines, .rows = 1, .width = plan.groups};
        VXS_TRY(reserve(node, &memory_of(node)->partials[turn], &rest));
        VXS_TRY(launch_fold(node, entry, from, &plan, rest.memory, 0));
        from = rest;
    }
}

vxs_status vxs_totals_fold_slices(vxs_node *node, const vxs_launch *launch)
{
    terms partials = partials_of(node, launch->pass, vxs_range_length(launch->slices)), slices;
    partials.memory = memory_of(node)->partials[0].memory;
    VXS_TRY(reserve_slices(node, &slices));
    return fold(node, partials, slices.memory, (cl_int)launch->slices.begin);
}

vxs_status vxs_totals_download(vxs_node *node, void *slices)
{
    terms all;
    VXS_TRY(reserve_slices(node, &all));
    return vxs_memory_read_back(node->device, all.memory, bytes_of(node, all), slices);
}

vxs_status vxs_totals_finish(vxs_node *node, const void *slices)
{
    vxs_pipeline *pipeline = &node->kernel->pipeline;
    cl_mem scalars, uploaded = NULL;
    terms all;
    VXS_TRY(vxs_scalars_buffer(pipeline, node->device, &scalars));
    VXS_TRY(reserve_slices(node, &all));
    if (slices) {
        VXS_TRY(vxs_memory_create_from(node->device, slices, bytes_of(node, all), &uploaded));
        all.memory = uploaded;
    }
    vxs_scalars_note_write(pipeline, node->device);
    const vxs_status status = fold(node, all, scalars, TO_SCALARS);
    vxs_memory_release(&uploaded);
    return status;
}
