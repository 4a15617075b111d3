// Takes a volume through the file passes of a chain. While the device works on a chunk, or a batch
// of a whole volume crosses the bus, one thread reads the next and another writes the last.
#include <stdlib.h>
#include <string.h>

#include "ops/chain/chain.h"
#include "runtime/volume/create.h"
#include "support/worker.h"

enum { BATCH_BYTES = 4 << 20 }; // A pass without chunks has two. Converting may take as much again.

// Two cursors serve the chunks that overhang an end. Each round of a prescan has its own.
enum { MAIN, FAR_END, NEAR_END, PRESCAN };

// A job of an endpoint's worker.
typedef struct batch {
    const struct endpoint *end;
    uint32_t z, count, place; // The place is in the buffer.
} batch;

// One end of a pass, with a buffer of slices.
typedef struct endpoint {
    const vxs_stream_desc *stream;
    const vxs_file *file; // NULL for the callbacks.
    uint32_t type, nz;
    uint64_t slice_bytes;
    char *buffer;
    vxs_losses *lost; // Unless NULL, what the slices that are read lose in `stored_type`.
    uint32_t stored_type;

    vxs_worker worker; // The rest is for its jobs.
    batch batches[2];
    vxs_held slices; // The chunk to read.
    int64_t next_slice;
} endpoint;

typedef struct pass_run {
    vxs_chain *chain;
    vxs_file_pass *pass;
    endpoint from, to;
    uint64_t done, total; // Slices read and written, in all passes.
} pass_run;

// Slices ------------------------------------------------------------------------------------------

static vxs_status allocate(endpoint *p, uint32_t slices)
{
    p->buffer = vxs_allocate(slices, p->slice_bytes);
    return p->buffer ? VXS_OK : vxs_fail_memory();
}

// `place` is in the buffer.
static vxs_status read_slices(const endpoint *p, uint32_t cursor, uint32_t z, uint32_t count,
                              uint32_t place)
{
    char *values = p->buffer + place * p->slice_bytes;
    size_t bytes = count * p->slice_bytes, got;
    if (!p->file) {
        VXS_TRY(p->stream->read(p->stream->user, cursor, z, count, values));
        if (p->lost && cursor == MAIN) // It passes each slice once.
            vxs_count_losses(p->stored_type, values, p->type, bytes / vxs_type_bytes(p->type),
                             p->lost);
        return VXS_OK;
    }
    VXS_TRY(vxs_file_read_at(p->file, z * p->slice_bytes, values, bytes, &got));
    return got == bytes ? VXS_OK : vxs_fail(VXS_ERR_IO, "a scratch file is cut off");
}

static vxs_status read_batch(void *user)
{
    const batch *b = user;
    return read_slices(b->end, MAIN, b->z, b->count, b->place);
}

static vxs_status write_batch(void *user)
{
    const batch *b = user;
    const endpoint *p = b->end;
    const char *values = p->buffer + b->place * p->slice_bytes;
    return p->file ? vxs_file_write_at(p->file, b->z * p->slice_bytes, values,
                                       b->count * p->slice_bytes)
                   : p->stream->write(p->stream->user, b->z, b->count, values);
}

// Between the buffer and slice `z` on of the current volume.
static vxs_status transfer(const pass_run *r, const endpoint *p, uint32_t place, uint32_t z,
                           uint32_t count)
{
    return (p == &r->from ? vxs_volume_write_array : vxs_volume_read_array)(
        r->chain->volumes->volume, VXS_BOX_DESC(.z = z, .nz = count),
        VXS_ARRAY_DESC(.type = p->type, .data = p->buffer + place * p->slice_bytes,
                       .bytes = count * p->slice_bytes));
}

static vxs_status report(const pass_run *r, uint64_t slices)
{
    const vxs_stream_desc *stream = &r->chain->stream;
    if (stream->progress && stream->progress(stream->user, r->done + slices, r->total))
        return vxs_fail(VXS_ERR_CANCELLED, "the chain was cancelled");
    return VXS_OK;
}

// Volumes -----------------------------------------------------------------------------------------

static void drop(vxs_chain_volume *slot)
{
    vxs_volume_destroy(slot->volume);
    *slot = (vxs_chain_volume){0};
}

// Frees those of the volumes from `first` on that leave the pass no room for `bytes` more. Those
// in slabs go in any case, as their halos are not counted here.
static void make_room(vxs_chain *chain, size_t first, uint64_t bytes)
{
    for (size_t i = 0; i < VXS_CHAIN_VOLUMES; i++) {
        vxs_chain_volume *slot = &chain->volumes[i];
        const uint64_t more = slot->volume ? slot->volume->layout.bytes : 0;
        const bool is_whole = slot->volume && vxs_volume_is_whole(slot->volume);
        if (i < first || (is_whole && vxs_add(bytes, more) <= chain->pass->bytes))
            bytes = vxs_add(bytes, more);
        else
            drop(slot);
    }
}

static bool is_alike(const vxs_layout_request *a, const vxs_layout_request *b)
{
    return !memcmp(a->size, b->size, sizeof a->size) && a->channels == b->channels &&
           a->type == b->type && a->storage == b->storage;
}

// Puts a volume for those slices first. With `is_read`, it is not the one that is first now.
static vxs_status advance(vxs_chain *chain, const vxs_op_shape *shape, vxs_held held,
                          uint32_t storage, bool is_read)
{
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = shape->size[0], .ny = shape->size[1], .nz = held.count,
                        .channels = shape->channels, .type = shape->type, .storage = storage,
                        .label = "input");
    vxs_chain_volume *slots = chain->volumes, taken = {NULL, vxs_volume_request(desc)};
    size_t i = is_read;
    while (i < VXS_CHAIN_VOLUMES - 1 && !is_alike(&slots[i].request, &taken.request))
        i++;
    if (is_alike(&slots[i].request, &taken.request))
        taken = slots[i];
    else
        vxs_volume_destroy(slots[i].volume);
    memmove(slots + 1, slots, i * sizeof *slots);
    slots[0] = taken;
    if (!taken.volume) {
        vxs_layout layout;
        VXS_TRY(vxs_layout_plan_in_slabs(&chain->ctx->device.limits, &taken.request, &layout));
        make_room(chain, 1 + is_read, layout.bytes);
        VXS_TRY(vxs_volume_create(chain->ctx, desc, &slots->volume));
    }
    return vxs_op_set_chunk(slots->volume, held.first, shape->size[2]);
}

static vxs_status begin(vxs_chain *chain, vxs_held held)
{
    return advance(chain, chain->pass->in, held, chain->options.storage, false);
}

static vxs_status next_volume(vxs_op *op, bool is_last, vxs_volume **out)
{
    const vxs_step *step = (const vxs_step *)op;
    vxs_chain *chain = step->chain;
    vxs_op_shape shape = op->out;
    shape.type = is_last ? shape.type : op->working_type;
    VXS_TRY(advance(chain, &shape, step->held, is_last ? chain->options.storage : 0, true));
    *out = chain->volumes->volume;
    return VXS_OK;
}

static vxs_status provide_volumes(vxs_chain *chain, vxs_op *op)
{
    op->source = op->result = chain->volumes->volume;
    op->next_volume = op->scratch ? next_volume : NULL;
    if (!op->scratch && !op->is_in_place)
        VXS_TRY(next_volume(op, true, &op->result));
    if (op->reads_result && op->result->info.layout != VXS_LAYOUT_BUFFER) // For the second copy.
        make_room(chain, 1, op->result->layout.bytes);
    return VXS_OK;
}

static vxs_status rehearse_passes(vxs_chain *chain)
{
    for (uint32_t p = 0; p < chain->info.passes; p++) {
        vxs_file_pass *pass = chain->pass = &chain->passes[p];
        VXS_TRY(begin(chain, pass->held));
        for (size_t i = 0; i < pass->count; i++) {
            vxs_step step = pass->steps[i]; // A copy, so that the step keeps nothing of this.
            step.op.mode = VXS_OP_REHEARSE;
            vxs_status status = provide_volumes(chain, &step.op);
            if (status == VXS_OK)
                status = vxs_op_execute(&step.op, false);
            VXS_TRY(vxs_op_prefix_error(step.op.info.text, status));
        }
    }
    return VXS_OK;
}

vxs_status vxs_chain_rehearse(vxs_chain *chain)
{
    const vxs_status status = rehearse_passes(chain);
    for (size_t i = 0; i < VXS_CHAIN_VOLUMES; i++)
        drop(&chain->volumes[i]);
    return status;
}

static vxs_status run_step(vxs_chain *chain, vxs_step *step)
{
    vxs_op *op = &step->op;
    VXS_TRY(provide_volumes(chain, op));
    vxs_status status = vxs_chain_count_step(chain, step);
    if (status == VXS_OK)
        status = vxs_op_execute(op, !chain->pass->thickness);
    chain->info.peak_bytes =
        vxs_max(chain->info.peak_bytes, vxs_context_count(chain->ctx, VXS_COUNT_DEVICE_BYTES));
    return vxs_op_prefix_error(op->info.name, status);
}

static vxs_status run_steps(const pass_run *r, uint64_t slices_done)
{
    vxs_chain *chain = r->chain;
    VXS_TRY(vxs_context_finish(chain->ctx));
    const double start = vxs_seconds();
    for (size_t i = 0; i < r->pass->count; i++) {
        VXS_TRY(report(r, slices_done));
        VXS_TRY(run_step(chain, &r->pass->steps[i]));
        if (chain->stream.progress || i + 1 == r->pass->count)
            VXS_TRY(vxs_context_finish(chain->ctx));
    }
    if (!r->to.file && chain->stream.write)
        VXS_TRY(vxs_chain_count_output(chain));
    chain->info.seconds += vxs_seconds() - start;
    return VXS_OK;
}

// A whole pass ------------------------------------------------------------------------------------

static uint32_t batch_slices(const endpoint *p)
{
    return (uint32_t)vxs_min(vxs_div_up(BATCH_BYTES, p->slice_bytes), p->nz);
}

static vxs_status begin_batches(endpoint *p)
{
    if (batch_slices(p) < p->nz && (p->file || p->stream->overlaps))
        vxs_worker_start(&p->worker);
    return allocate(p, (uint32_t)vxs_min(2 * (uint64_t)batch_slices(p), p->nz));
}

// The batch that starts at `z`. Batches take turns in the two halves of the buffer.
static batch *place_batch(endpoint *p, uint32_t z)
{
    const uint32_t most = batch_slices(p), turn = z / most % 2;
    p->batches[turn] = (batch){p, z, (uint32_t)vxs_min(most, p->nz - z), turn * most};
    return &p->batches[turn];
}

static vxs_status load_whole(pass_run *r)
{
    endpoint *p = &r->from;
    VXS_TRY(report(r, 0));
    VXS_TRY(begin_batches(p));
    batch *next = place_batch(p, 0);
    vxs_worker_add(&p->worker, read_batch, next);
    for (const batch *b; (b = next);) {
        const uint32_t end = b->z + b->count;
        next = end < p->nz ? place_batch(p, end) : NULL;
        if (next)
            vxs_worker_add(&p->worker, read_batch, next);
        VXS_TRY(vxs_worker_wait(&p->worker, next != NULL));
        VXS_TRY(transfer(r, p, b->place, b->z, b->count));
        VXS_TRY(report(r, end));
    }
    free(p->buffer);
    p->buffer = NULL;
    return VXS_OK;
}

static vxs_status store_whole(pass_run *r)
{
    endpoint *p = &r->to;
    VXS_TRY(begin_batches(p));
    for (uint32_t z = 0; z < p->nz; z += batch_slices(p)) {
        VXS_TRY(vxs_worker_wait(&p->worker, 1));
        VXS_TRY(report(r, (uint64_t)r->from.nz + z));
        batch *b = place_batch(p, z);
        VXS_TRY(transfer(r, p, b->place, z, b->count));
        vxs_worker_add(&p->worker, write_batch, b);
    }
    return VXS_OK;
}

static vxs_status run_whole(pass_run *r)
{
    VXS_TRY(begin(r->chain, r->pass->held));
    VXS_TRY(load_whole(r));
    VXS_TRY(run_steps(r, r->from.nz));
    return r->to.file || r->chain->stream.write ? store_whole(r) : VXS_OK;
}

// A pass in chunks --------------------------------------------------------------------------------

// Slice z of the input is in place z modulo the count, so halos stay for the next chunk.
static uint32_t place_in_ring(const endpoint *p, int64_t z)
{
    return (uint32_t)((z + p->slices.count) % p->slices.count);
}

static vxs_status read_chunk(void *user)
{
    endpoint *p = user;
    const int64_t nz = p->nz, end = (int64_t)p->slices.first + p->slices.count;
    int64_t z = p->next_slice > p->slices.first ? p->next_slice : p->slices.first;
    for (uint32_t count; z < end; z += count) {
        const uint32_t in_whole = (uint32_t)((z + nz) % nz), place = place_in_ring(p, z);
        const uint32_t cursor = z < 0 ? FAR_END : z < nz ? MAIN : NEAR_END;
        count = (uint32_t)vxs_min(vxs_min((uint64_t)(end - z), p->nz - in_whole),
                                  p->slices.count - place);
        VXS_TRY(read_slices(p, cursor, in_whole, count, place));
    }
    p->next_slice = z;
    return VXS_OK;
}

static void start_reading(pass_run *r)
{
    r->from.slices = r->pass->held;
    vxs_worker_add(&r->from.worker, read_chunk, &r->from);
}

// The first step sees all of the input, through the ring.
static vxs_status prescan(pass_run *r, uint32_t round)
{
    vxs_op *op = &r->pass->steps->op;
    for (uint32_t z = 0, count; z < r->from.nz; z += count) {
        count = (uint32_t)vxs_min(r->pass->held.count, r->from.nz - z);
        VXS_TRY(report(r, 0));
        VXS_TRY(read_slices(&r->from, PRESCAN + round, z, count, 0));
        VXS_TRY(begin(r->chain, (vxs_held){(int32_t)z, count}));
        VXS_TRY(transfer(r, &r->from, 0, 0, count));
        vxs_context *ctx = r->chain->ctx;
        VXS_TRY(vxs_op_prefix_error(
            op->info.name,
            VXS_LOCKED(ctx, op->row->prescan(op, round, r->chain->volumes->volume, z == 0))));
    }
    return VXS_OK;
}

static vxs_status run_chunks(pass_run *r)
{
    vxs_file_pass *pass = r->pass;
    VXS_TRY(allocate(&r->from, pass->held.count));
    VXS_TRY(allocate(&r->to, pass->thickness));
    for (uint32_t round = 0; round < pass->steps->op.prescans; round++)
        VXS_TRY(prescan(r, round));
    r->from.next_slice = INT64_MIN;
    vxs_worker_start(&r->from.worker);
    vxs_worker_start(&r->to.worker);
    start_reading(r);
    for (uint32_t z = 0, count, nz = r->to.nz; z < nz; z += count) {
        count = (uint32_t)vxs_min(pass->thickness, nz - z);
        VXS_TRY(vxs_worker_wait(&r->from.worker, 0));
        const vxs_held held = r->from.slices;
        const uint32_t place = place_in_ring(&r->from, held.first), front = held.count - place;
        VXS_TRY(begin(r->chain, held));
        VXS_TRY(transfer(r, &r->from, place, 0, front));
        if (place)
            VXS_TRY(transfer(r, &r->from, 0, front, place));
        if (z + count < nz) {
            vxs_file_pass_place(pass, z + count);
            start_reading(r);
        }
        vxs_file_pass_place(pass, z);
        VXS_TRY(run_steps(r, z + (uint64_t)r->from.nz * z / nz));
        VXS_TRY(vxs_worker_wait(&r->to.worker, 0));
        VXS_TRY(
            transfer(r, &r->to, 0, z - (uint32_t)pass->steps[pass->count - 1].held.first, count));
        r->to.batches[0] = (batch){&r->to, z, count, 0};
        vxs_worker_add(&r->to.worker, write_batch, r->to.batches);
    }
    return VXS_OK;
}

static endpoint endpoint_of(vxs_chain *chain, const vxs_op_shape *shape, vxs_file *file,
                            uint32_t type)
{
    type = file ? shape->type : type;
    return (endpoint){&chain->stream,
                      file,
                      type,
                      shape->size[2],
                      .slice_bytes = vxs_slice_bytes(shape, type),
                      .lost = chain->options.log ? &chain->read.lost : NULL,
                      .stored_type = shape->type};
}

vxs_status vxs_chain_run(vxs_chain *chain)
{
    if (!chain || !chain->ctx)
        return vxs_fail(VXS_ERR_INVALID, "running needs a chain that is prepared");
    const uint32_t passes = chain->info.passes;
    const char *beside = chain->stream.scratch_beside;
    pass_run r = {.chain = chain};
    chain->info.volume = NULL;
    const uint32_t frames = chain->frames_counted + 1;
    chain->frames_counted = 0; // A run that fails leaves no counts.
    vxs_chain_begin_counts(chain, frames > 1);
    for (uint32_t i = 0; i < passes; i++) {
        r.total += (uint64_t)chain->passes[i].in->size[2] + chain->passes[i].out->size[2];
        if (i + 1 < passes && !chain->scratch[i % 2].is_open)
            VXS_TRY(vxs_file_open_scratch(&chain->scratch[i % 2],
                                          beside ? beside : "a scratch file", beside != NULL));
    }
    for (uint32_t i = 0; i < passes; i++, r.done += (uint64_t)r.from.nz + r.to.nz) {
        r.pass = chain->pass = &chain->passes[i];
        r.from = endpoint_of(chain, r.pass->in, i ? &chain->scratch[(i - 1) % 2] : NULL,
                             chain->options.type);
        r.to = endpoint_of(chain, r.pass->out, i + 1 < passes ? &chain->scratch[i % 2] : NULL,
                           chain->stream.type);
        vxs_file_pass_place(r.pass, 0);
        vxs_status status = r.pass->thickness ? run_chunks(&r) : run_whole(&r);
        status = vxs_worker_end(&r.to.worker, vxs_worker_end(&r.from.worker, status));
        free(r.from.buffer);
        free(r.to.buffer);
        VXS_TRY(status);
    }
    chain->info.volume = chain->volumes->volume;
    if (frames < chain->stream.frames)
        chain->frames_counted = frames;
    else
        vxs_chain_warn_of_losses(chain);
    if (chain->stream.progress)
        chain->stream.progress(chain->stream.user, r.total, r.total);
    return VXS_OK;
}
