// Cuts a chain whose volumes do not fit the device into file passes, and those into chunks.
//
// A step computes all of a chunk, but its results are wrong within its reach of each end that is
// not a face of the whole volume. So a chunk starts with a halo as deep as the sum of the reaches
// of the later steps, up to the next step that changes nz.
#include <math.h>
#include <string.h>

#include "ops/chain/chain.h"
#include "runtime/volume/placement.h"
#include "runtime/volume/shortage.h"

// Chunks larger than AMPLE_BYTES gain nothing, once they are AMPLE_HALOS times as thick as the
// halo.
enum { AMPLE_BYTES = 32 << 20, AMPLE_HALOS = 16, HOST_SHARE = 4 };

static bool changes_nz(const vxs_op *op)
{
    return op->out.size[2] != op->in.size[2];
}

static bool wraps(const vxs_op *op)
{
    return op->boundary.rules[2] == VXS_BOUNDARY_WRAP;
}

// Chunks ------------------------------------------------------------------------------------------

static vxs_held inside(int64_t first, uint64_t count, uint32_t nz)
{
    count = vxs_min(count, nz);
    return (vxs_held){first < 0 ? 0 : (int32_t)vxs_min((uint64_t)first, nz - count),
                      (uint32_t)count};
}

static vxs_held widen(vxs_held held, uint64_t halo, uint32_t nz)
{
    const int64_t first = held.first - (int64_t)vxs_min(halo, (uint64_t)held.first);
    return (vxs_held){(int32_t)first,
                      (uint32_t)(vxs_min(held.first + held.count + halo, nz) - first)};
}

// The input slices of a step that changes nz. The margin allows for a resampler's rounding, which
// is less than a quarter of a slice.
static vxs_held source_of(const vxs_step *step)
{
    const vxs_held held = step->held;
    const double stride = step->op.map[2][2];
    if (!step->op.is_unbounded)
        return (vxs_held){held.first + (int32_t)step->op.map[2][3], held.count};
    return inside((int64_t)floor(held.first * stride - 0.25),
                  (uint64_t)((held.count - 1) * stride + 0.5) + 3, step->op.in.size[2]);
}

void vxs_file_pass_place(vxs_file_pass *pass, uint32_t z)
{
    vxs_step *steps = pass->steps;
    if (!pass->thickness) {
        pass->held = (vxs_held){0, pass->in->size[2]};
        for (size_t i = 0; i < pass->count; i++)
            steps[i].held = steps[i].valid = (vxs_held){0, steps[i].op.out.size[2]};
        return;
    }
    pass->held = inside(z, pass->thickness, pass->out->size[2]);
    for (size_t end = pass->count, begin;; pass->held = source_of(&steps[end = begin - 1])) {
        uint64_t halo = 0;
        // Only the wrap rule needs slices beyond a face, from the far end.
        bool may_overhang = false;
        for (begin = end; begin > 0 && !changes_nz(&steps[begin - 1].op); begin--) {
            steps[begin - 1].valid = widen(pass->held, halo, steps[begin - 1].op.out.size[2]);
            halo += steps[begin - 1].op.reach;
            may_overhang |= wraps(&steps[begin - 1].op);
        }
        const uint32_t nz = (begin ? &steps[begin - 1].op.out : pass->in)->size[2];
        const int64_t first = pass->held.first - (int64_t)halo;
        const uint64_t count = pass->held.count + 2 * halo;
        pass->held = may_overhang && count < nz ? (vxs_held){(int32_t)first, (uint32_t)count}
                                                : inside(first, count, nz);
        for (size_t i = begin ? begin - 1 : 0; i < end; i++)
            steps[i].held = pass->held;
        if (begin == 0)
            return;
        steps[begin - 1].valid = pass->held;
    }
}

// Memory ------------------------------------------------------------------------------------------

// Half of the caller's limit on host memory is for the buffers, and half for the volumes.
static uint64_t host_allowance(const vxs_chain *chain)
{
    const uint64_t most = chain->stream.max_host_memory;
    return most ? vxs_div_up(most, 2) : UINT64_MAX;
}

// A narrow type that the user did not ask for is planned as float32. A pass then has room for
// narrow volumes beside the float ones, and a narrow input never takes more memory than a float one
// would.
static uint32_t planned_type(const vxs_op_shape *shape)
{
    return shape->is_type_fixed ? shape->type : vxs_type_element(shape->type);
}

static bool is_alike(const vxs_op_shape *a, const vxs_op_shape *b)
{
    return !memcmp(a->size, b->size, sizeof a->size) && a->channels == b->channels &&
           planned_type(a) == planned_type(b);
}

static bool overwrites(const vxs_op *op)
{
    return op->is_in_place || (op->scratch && !op->keeps_input);
}

// Whether to keep room for a spare volume that another step of the pass needs, so that it is not
// allocated again for every chunk.
static bool keeps_spare(const vxs_file_pass *pass, const vxs_op *op)
{
    for (const vxs_step *s = pass->steps; pass->thickness && s < pass->steps + pass->count; s++)
        if (!overwrites(&s->op) && is_alike(&s->op.in, &op->out) && is_alike(&s->op.out, &op->out))
            return true;
    return false;
}

typedef struct memory_need {
    uint64_t bytes, own_bytes;  // Halos excluded. `own_bytes` also excludes an image's second copy.
    vxs_partition_request room; // Its budgets are what is left after the volumes so far.
    bool is_streamed;           // Some volume does not fit on the devices.
    vxs_status status;          // A failure if some volume has no possible layout.
} memory_need;

static void add_volume(const vxs_context *ctx, const vxs_op_shape *shape, uint32_t slices,
                       uint32_t storage, memory_need *need)
{
    const vxs_layout_request request = {{shape->size[0], shape->size[1], slices},
                                        shape->channels,
                                        planned_type(shape),
                                        .storage = storage};
    vxs_layout layout;
    if (need->status == VXS_OK)
        need->status = (ctx->info.keep_whole ? vxs_layout_plan : vxs_layout_plan_in_slabs)(
            &ctx->device.limits, &request, &layout);
    if (need->status != VXS_OK)
        return;
    need->bytes = vxs_add(need->bytes, layout.bytes);

    vxs_partition_request room = need->room;
    room.slices.end = room.nz = slices;
    room.needs = &(vxs_memory_need){&layout, 1};
    room.need_count = 1;
    room.wanted_halo = vxs_placement_first_halo(slices);
    vxs_partition partition;
    need->is_streamed |= !vxs_placement_resident(ctx, &room, &partition);
    for (size_t i = 0; i < ctx->device_count && !need->is_streamed; i++)
        need->room.budgets[i].bytes -= vxs_partition_bytes(&partition, i, &room);
}

static uint32_t slices_of_name(const vxs_chain *chain, const vxs_file_pass *pass, size_t i,
                               const vxs_named *name)
{
    const bool is_copy = vxs_file_pass_copies(chain, pass, name);
    return vxs_file_pass_given(pass, is_copy ? &chain->steps[name->position] : &pass->steps[i])
        .count;
}

// The memory needed while step `i` runs, or for the input if the pass has no steps. Call
// vxs_file_pass_place() first.
static memory_need need_of(const vxs_chain *chain, const vxs_file_pass *pass, size_t i)
{
    const vxs_context *ctx = chain->ctx;
    memory_need need = {.room = vxs_placement_request(ctx, 1)};
    const uint32_t storage = chain->options.storage;
    const vxs_op *op = pass->count ? &pass->steps[i].op : NULL;
    const uint32_t given = vxs_file_pass_given(pass, &pass->steps[i]).count;
    if (!op || !overwrites(op) || keeps_spare(pass, op))
        add_volume(ctx, op ? &op->in : pass->in, given, storage, &need);
    if (!op)
        return need;
    add_volume(ctx, &op->out, pass->steps[i].held.count, storage, &need);
    FOR_EACH_NAME (name, chain)
        if (vxs_file_pass_holds(chain, pass, &pass->steps[i], name))
            add_volume(ctx, &name->input.shape, slices_of_name(chain, pass, i, name), storage,
                       &need);
    const vxs_op_shape between = {
        {op->in.size[0], op->in.size[1]}, op->in.channels, .type = op->working_type};
    for (uint32_t k = 0; k < op->scratch; k++)
        add_volume(ctx, &between, given, VXS_STORAGE_AUTO, &need);
    need.own_bytes = need.bytes;
    if (op->reads_result && (storage == VXS_STORAGE_IMAGE || storage == VXS_STORAGE_STRIP))
        add_volume(ctx, &op->out, pass->steps[i].held.count, storage, &need);
    return need;
}

// Sets the pass's thickness, with 0 for the whole volume, and returns whether all its volumes then
// fit on the devices.
static bool holds(const vxs_chain *chain, vxs_file_pass *pass, uint64_t thickness)
{
    pass->thickness = (uint32_t)vxs_min(thickness, pass->out->size[2]);
    vxs_file_pass_place(pass, 0);
    for (size_t i = 0; i < vxs_max(pass->count, 1); i++) {
        const memory_need need = need_of(chain, pass, i);
        if (need.status != VXS_OK || need.is_streamed ||
            need.bytes > vxs_min(chain->budget, chain->allowance))
            return false;
    }
    return true;
}

// Records the step's need in `pass->bytes`. Fails if not even the device and the host together can
// hold it.
static vxs_status check_step(const vxs_chain *chain, vxs_file_pass *pass, size_t i)
{
    const memory_need need = need_of(chain, pass, i);
    VXS_TRY(need.status);
    pass->bytes = vxs_min(vxs_max(pass->bytes, need.own_bytes), chain->budget);
    const bool streams =
        !chain->ctx->info.keep_whole && chain->options.storage != VXS_STORAGE_STRIP;
    const uint64_t limit = vxs_add(chain->budget, streams ? chain->ctx->device.host_memory : 0);
    if (need.bytes > limit)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "its volumes need %s, and the device%s %s; allow more "
                        "memory, or use a smaller size or stored type",
                        vxs_bytes_text(need.bytes).text, streams ? " and the host have" : " has",
                        vxs_bytes_text(limit).text);
    return VXS_OK;
}

// Passes ------------------------------------------------------------------------------------------

// The pass's halo, measured in slices of its result.
static uint32_t halo_of(const vxs_file_pass *pass)
{
    double halo = 0;
    for (const vxs_step *s = pass->steps; s < pass->steps + pass->count; s++)
        halo = (halo + s->op.reach) / (changes_nz(&s->op) ? s->op.map[2][2] : 1);
    return (uint32_t)fmin(ceil(halo), pass->out->size[2]);
}

// Narrow types count as floats, which the steps may turn them into.
static double host_bytes(const vxs_op_shape *shape, uint32_t type, uint32_t slices)
{
    const uint32_t wider = vxs_type_bytes(type) > vxs_type_bytes(shape->type) ? type : shape->type;
    return (double)vxs_slice_bytes(shape, vxs_type_element(wider)) * slices;
}

// The host memory for the slices of the named volumes that the steps load.
static double named_bytes(const vxs_chain *chain, const vxs_file_pass *pass)
{
    double bytes = 0;
    FOR_EACH_NAME (name, chain) {
        uint32_t slices = 0;
        for (const vxs_step *s = pass->steps; s < pass->steps + pass->count; s++)
            if (vxs_step_uses(s, name) && !vxs_file_pass_copies(chain, pass, name))
                slices = vxs_file_pass_given(pass, s).count;
        bytes += host_bytes(&name->input.shape, name->input.shape.type, slices);
    }
    return bytes;
}

// Whether chunks of that thickness fit the device and the host, and are no larger than is useful.
static bool suits(const vxs_chain *chain, vxs_file_pass *pass, uint32_t thickness)
{
    const vxs_limits *limits = &chain->ctx->device.limits;
    const bool is_held = holds(chain, pass, thickness);
    const double read = host_bytes(pass->in, chain->options.type, pass->held.count);
    const double written = host_bytes(pass->out, chain->stream.type, thickness);
    const bool is_ample = fmax(read, written) > (double)vxs_min(AMPLE_BYTES, limits->max_alloc) &&
                          thickness > (uint64_t)AMPLE_HALOS * halo_of(pass);
    const uint64_t room =
        vxs_min(host_allowance(chain), chain->ctx->device.host_memory / HOST_SHARE);
    return is_held && !is_ample &&
           read + written + named_bytes(chain, pass) <= (double)vxs_min(limits->max_memory, room);
}

static uint32_t best_thickness(const vxs_chain *chain, vxs_file_pass *pass)
{
    const uint32_t nz = pass->out->size[2];
    uint32_t good = 1, too_many = nz + 1;
    while (good + 1 < too_many) {
        const uint32_t middle = good + (too_many - good) / 2;
        *(suits(chain, pass, middle) ? &good : &too_many) = middle;
    }
    return (uint32_t)vxs_div_up(nz, vxs_div_up(nz, good));
}

// Whether the last step and an earlier one use the same name at different nz, and so would need
// different slices of it.
static bool reloads_name(const vxs_chain *chain, const vxs_file_pass *pass)
{
    const vxs_step *last = &pass->steps[pass->count - 1];
    bool has_changed_nz = false;
    for (const vxs_step *s = last; s > pass->steps; s--) {
        has_changed_nz |= changes_nz(&s[-1].op);
        FOR_EACH_NAME (name, chain)
            if (has_changed_nz && vxs_step_uses(s - 1, name) && vxs_step_uses(last, name))
                return true;
    }
    return false;
}

// Adds the next step to the pass if that works and pays. A scratch file is cheaper than chunks that
// are mostly halo.
static bool extend(const vxs_chain *chain, vxs_file_pass *pass)
{
    vxs_file_pass longer = *pass;
    const vxs_op *op = &longer.steps[longer.count++].op;
    longer.out = &op->out;
    if (op->needs_whole || (pass->count && op->prescans) || reloads_name(chain, &longer))
        return false;
    bool adds_halo = op->is_unbounded && op->reach;
    for (size_t i = 0; i < pass->count && op->reach; i++) {
        if (wraps(op) && changes_nz(&pass->steps[i].op)) // Only a file can give the far end.
            return false;
        adds_halo |= pass->steps[i].op.reach > 0;
    }
    if (!holds(chain, &longer, adds_halo ? halo_of(&longer) : 1))
        return false;
    *pass = longer;
    return true;
}

// Shortens the pass to end at any "as:" that cannot be kept as a copy on the device. Returns
// whether it did.
static bool end_at_names(const vxs_chain *chain, vxs_file_pass *pass)
{
    const size_t first = (size_t)(pass->steps - chain->steps), count = pass->count;
    // Backwards, as shortening may cut off uses of earlier names.
    for (size_t i = chain->name_count; i--;) {
        const vxs_named *name = &chain->names[i];
        if (!vxs_file_pass_copies(chain, pass, name))
            continue;
        bool needs_file = name->last_use >= first + pass->count;
        for (size_t k = name->position; k < name->last_use; k++)
            needs_file |= changes_nz(&chain->steps[k].op);
        if (needs_file)
            pass->count = name->position - first;
    }
    pass->out = pass->count ? &pass->steps[pass->count - 1].op.out : pass->in;
    return pass->count < count;
}

// Gives the pass at least one step, unless the chain's input must first be copied to a scratch
// file.
static void plan_pass(const vxs_chain *chain, vxs_file_pass *pass)
{
    const vxs_op *op = &pass->steps->op;
    while (pass->steps + pass->count < chain->steps + chain->count && extend(chain, pass))
        continue;
    const bool is_held = pass->count || (op->is_global && pass->is_first);
    pass->count += !is_held;
    if (end_at_names(chain, pass) || is_held) {
        pass->thickness = best_thickness(chain, pass);
        return;
    }
    pass->is_global = op->is_global;
    if (op->needs_whole)
        return;
    // Not even the thinnest chunk fits the device, so use thicker ones, which the runtime streams
    // from host memory.
    holds(chain, pass, vxs_max(2 * (uint64_t)halo_of(pass), 1));
    pass->thickness = pass->held.count == pass->in->size[2] ? 0 : pass->thickness;
}

// Returns the end of the passes.
static vxs_file_pass *cut(vxs_chain *chain)
{
    vxs_file_pass *end = chain->passes;
    for (size_t done = 0; done < chain->count; end++) {
        *end = (vxs_file_pass){&chain->steps[done].op.in, .steps = chain->steps + done,
                               .is_first = end == chain->passes};
        plan_pass(chain, end);
        done += end->count;
        FOR_EACH_NAME (name, chain)
            if (!name->read && name->position == done)
                name->file = &end->file;
    }
    const bool is_first = end == chain->passes;
    const bool takes_chunks = chain->stream.write && !chain->stream.in_place;
    if (!is_first && !end[-1].is_global && (takes_chunks || !end[-1].thickness))
        return end;
    *end = (vxs_file_pass){&chain->out, &chain->out, chain->steps + chain->count,
                           .is_first = is_first};
    end->thickness = chain->stream.write ? best_thickness(chain, end) : 0;
    return end + 1;
}

static const char *text_of(const vxs_file_pass *pass, size_t i)
{
    return pass->count       ? pass->steps[i].op.info.text
           : pass->thickness ? "moving the volume through a scratch file"
                             : "keeping the whole result";
}

static vxs_status divide(void *user)
{
    vxs_chain *chain = user;
    vxs_file_pass *end = chain->passes =
        vxs_arena_take(&chain->memory, chain->count + 2, sizeof *end);
    if (!end)
        return vxs_fail_memory();
    chain->budget = vxs_scratch_room(chain->ctx);
    chain->allowance =
        chain->ctx->device.facts.shares_host_memory ? host_allowance(chain) : UINT64_MAX;
    *end = (vxs_file_pass){&chain->in, &chain->out, chain->steps, chain->count, .is_first = true};
    const bool is_whole = holds(chain, end, 0) || chain->options.storage == VXS_STORAGE_STRIP;
    end = is_whole ? end + 1 : cut(chain);

    uint64_t chunks = 0, bytes = 0;
    for (vxs_file_pass *pass = chain->passes; pass < end; pass++) {
        vxs_file_pass_place(pass, 0);
        for (size_t i = 0; i < vxs_max(pass->count, 1) && !pass->is_global; i++)
            VXS_TRY(vxs_op_prefix_error(text_of(pass, i), check_step(chain, pass, i)));
        bytes = vxs_max(bytes, pass->bytes);
        chunks =
            vxs_max(chunks, pass->thickness ? vxs_div_up(pass->out->size[2], pass->thickness) : 0);
    }
    chain->info.legs = (uint32_t)(end - chain->passes);
    chain->info.chunks = (uint32_t)chunks;
    return vxs_shortage_check(chain->ctx, bytes);
}

vxs_status vxs_chain_divide(vxs_chain *chain)
{
    return vxs_within_memory(chain->ctx, divide, chain);
}
