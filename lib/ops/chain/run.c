// Runs a chain's file passes. While the device works on one chunk, or one batch of a whole volume
// crosses the bus, one thread reads the next and another writes the previous one.
#include <stdlib.h>

#include "ops/chain/endpoint.h"

typedef struct pass_run {
    vxs_chain *chain;
    vxs_file_pass *pass;
    vxs_endpoint from, to;
    vxs_endpoint *names;  // One for each named volume.
    uint64_t done, total; // Slices read and written, in all passes.
    uint64_t in_pass;     // The same for this one.
    bool is_cancelled;
} pass_run;

// Progress ----------------------------------------------------------------------------------------

static uint64_t slices_of(const vxs_file_pass *pass)
{
    return (uint64_t)pass->in->size[2] + pass->out->size[2];
}

static bool cancels(pass_run *r, uint64_t slices)
{
    const vxs_stream_desc *stream = &r->chain->stream;
    r->in_pass = vxs_max(r->in_pass, slices);
    if (stream->progress && !r->is_cancelled)
        r->is_cancelled = stream->progress(stream->user, r->done + r->in_pass, r->total);
    return r->is_cancelled;
}

static vxs_status report(void *user, uint64_t slices)
{
    return cancels(user, slices) ? vxs_fail(VXS_ERR_CANCELLED, "the chain was cancelled") : VXS_OK;
}

static vxs_status report_written(void *user, uint64_t slices)
{
    return report(user, ((const pass_run *)user)->from.nz + slices);
}

// Loading a named volume does not advance the progress, but can be cancelled.
static vxs_status report_named(void *user, uint64_t slices)
{
    (void)slices;
    return report(user, 0);
}

// Only a global pass's step advances the progress, but any step can be cancelled.
static int follow_step(void *user, uint64_t done, uint64_t total)
{
    pass_run *r = user;
    const double share =
        r->pass->is_global && total ? (double)vxs_min(done, total) / (double)total : 0;
    return cancels(r, (uint64_t)(share * (double)slices_of(r->pass)));
}

// Steps -------------------------------------------------------------------------------------------

static vxs_status load_name(pass_run *r, const vxs_step *step, const vxs_named *name)
{
    vxs_endpoint *p = &r->names[name - r->chain->names];
    const vxs_held held = vxs_file_pass_given(r->pass, step);
    if (!r->pass->thickness)
        return vxs_endpoint_load_whole(p, name->volume, (vxs_slice_report){report_named, r});
    if (!p->buffer)
        VXS_TRY(vxs_endpoint_allocate(p, held.count));
    vxs_endpoint_start_chunk(p, held);
    return vxs_endpoint_load_chunk(p, name->volume);
}

static vxs_status execute(pass_run *r, vxs_step *step)
{
    vxs_chain *chain = r->chain;
    vxs_op *op = &step->op;
    op->options.progress = chain->stream.progress ? follow_step : NULL;
    op->options.user = r;
    vxs_status status = vxs_chain_count_step(chain, step);
    if (status == VXS_OK)
        status = vxs_op_execute(op, !r->pass->thickness);
    op->options.user = NULL;
    chain->info.peak_bytes =
        vxs_max(chain->info.peak_bytes, vxs_context_count(chain->ctx, VXS_COUNT_DEVICE_BYTES));
    return r->is_cancelled ? report(r, 0) : vxs_op_prefix_error(op->info.name, status);
}

static vxs_status run_steps(pass_run *r, uint64_t slices_done)
{
    vxs_chain *chain = r->chain;
    VXS_TRY(vxs_context_finish(chain->ctx));
    const double start = vxs_seconds();
    VXS_TRY(report(r, slices_done));
    for (size_t i = 0; i < r->pass->count; i++) {
        if (i)
            VXS_TRY(report(r, slices_done));
        vxs_step *step = &r->pass->steps[i];
        VXS_TRY(vxs_chain_provide(chain, step, i));
        FOR_EACH_NAME (name, chain)
            if (name->volume && !vxs_file_pass_copies(chain, r->pass, name))
                VXS_TRY(load_name(r, step, name));
        VXS_TRY(execute(r, step));
        if (chain->stream.progress || i + 1 == r->pass->count)
            VXS_TRY(vxs_context_finish(chain->ctx));
        vxs_chain_release(chain, i);
    }
    if (!r->to.file && chain->stream.write)
        VXS_TRY(vxs_chain_count_output(chain));
    chain->info.seconds += vxs_seconds() - start;
    return VXS_OK;
}

// Passes ------------------------------------------------------------------------------------------

static vxs_status run_whole(pass_run *r)
{
    vxs_chain *chain = r->chain;
    VXS_TRY(vxs_chain_begin_volume(chain, r->pass->held));
    VXS_TRY(
        vxs_endpoint_load_whole(&r->from, chain->volumes->volume, (vxs_slice_report){report, r}));
    VXS_TRY(run_steps(r, r->from.nz));
    if (!r->to.file && !chain->stream.write)
        return VXS_OK;
    return vxs_endpoint_store_whole(&r->to, chain->volumes->volume,
                                    (vxs_slice_report){report_written, r});
}

// The step reads its inputs in any order, so those that come from callbacks are put in files.
static vxs_status run_global(pass_run *r)
{
    vxs_chain *chain = r->chain;
    vxs_step *step = r->pass->steps;
    vxs_chain_provide_files(chain, step, r->from.file, r->to.file);
    FOR_EACH_NAME (name, chain)
        if (name->read && vxs_step_uses(step, name) && !name->copy.is_open) {
            VXS_TRY(vxs_scratch_file_open(&name->copy, chain->stream.scratch_beside));
            VXS_TRY(vxs_endpoint_copy_whole(&r->names[name - chain->names], &name->copy,
                                            (vxs_slice_report){report_named, r}));
        }
    VXS_TRY(report(r, 0));
    const double start = vxs_seconds();
    VXS_TRY(execute(r, step));
    chain->info.seconds += vxs_seconds() - start;
    return VXS_OK;
}

// Shows all of the input to the first step, piece by piece.
static vxs_status prescan(pass_run *r, uint32_t round)
{
    vxs_chain *chain = r->chain;
    vxs_op *op = &r->pass->steps->op;
    for (uint32_t z = 0, count; z < r->from.nz; z += count) {
        count = (uint32_t)vxs_min(r->pass->held.count, r->from.nz - z);
        VXS_TRY(report(r, 0));
        VXS_TRY(vxs_chain_begin_volume(chain, (vxs_held){(int32_t)z, count}));
        vxs_volume *piece = chain->volumes->volume;
        VXS_TRY(vxs_endpoint_load_piece(&r->from, VXS_CURSOR_PRESCAN + round, z, piece));
        VXS_TRY(vxs_op_prefix_error(
            op->info.name, VXS_LOCKED(chain->ctx, op->row->prescan(op, round, piece, z == 0))));
    }
    return VXS_OK;
}

static vxs_status run_chunks(pass_run *r)
{
    vxs_chain *chain = r->chain;
    vxs_file_pass *pass = r->pass;
    VXS_TRY(vxs_endpoint_allocate(&r->from, pass->held.count));
    VXS_TRY(vxs_endpoint_allocate(&r->to, pass->thickness));
    for (uint32_t round = 0; pass->count && round < pass->steps->op.prescans; round++)
        VXS_TRY(prescan(r, round));
    vxs_worker_start(&r->from.worker);
    vxs_worker_start(&r->to.worker);
    vxs_endpoint_start_chunk(&r->from, pass->held);
    for (uint32_t z = 0, count, nz = r->to.nz; z < nz; z += count) {
        count = (uint32_t)vxs_min(pass->thickness, nz - z);
        VXS_TRY(vxs_chain_begin_volume(chain, r->from.slices));
        VXS_TRY(vxs_endpoint_load_chunk(&r->from, chain->volumes->volume));
        if (z + count < nz) {
            vxs_file_pass_place(pass, z + count);
            vxs_endpoint_start_chunk(&r->from, pass->held);
        }
        vxs_file_pass_place(pass, z);
        VXS_TRY(run_steps(r, z + (uint64_t)r->from.nz * z / nz));
        const vxs_held held = vxs_file_pass_given(pass, pass->steps + pass->count);
        VXS_TRY(vxs_endpoint_store_chunk(&r->to, chain->volumes->volume, z - (uint32_t)held.first,
                                         z, count));
    }
    return VXS_OK;
}

static vxs_endpoint endpoint_of(vxs_chain *chain, const vxs_op_shape *shape, const vxs_file *file,
                                uint32_t type)
{
    const vxs_stream_desc *stream = &chain->stream;
    type = file ? shape->type : type;
    return (vxs_endpoint){file,
                          stream->read,
                          stream->write,
                          stream->user,
                          stream->async_io,
                          type,
                          shape->size[2],
                          .slice_bytes = vxs_slice_bytes(shape, type),
                          .stored_type = shape->type};
}

static vxs_status run_pass(pass_run *r, bool is_last)
{
    vxs_chain *chain = r->chain;
    vxs_file_pass *pass = chain->pass = r->pass;
    if (!is_last)
        VXS_TRY(vxs_scratch_file_open(&pass->file, chain->stream.scratch_beside));
    r->from =
        endpoint_of(chain, pass->in, pass->is_first ? NULL : &pass[-1].file, chain->options.type);
    r->from.lost = chain->options.log ? &chain->read.lost : NULL;
    r->to = endpoint_of(chain, pass->out, is_last ? NULL : &pass->file, chain->stream.type);
    r->from.volume = chain->stream.source;
    r->to.volume = chain->stream.result;
    FOR_EACH_NAME (name, chain) {
        vxs_endpoint *p = &r->names[name - chain->names];
        *p = endpoint_of(chain, &name->input.shape, name->file, name->input.shape.type);
        p->read = name->read;
        p->user = name->user;
        p->volume = name->given;
    }
    r->in_pass = 0;
    vxs_file_pass_place(pass, 0);
    vxs_status status = pass->is_global   ? run_global(r)
                        : pass->thickness ? run_chunks(r)
                                          : run_whole(r);
    status = vxs_endpoint_end(&r->to, vxs_endpoint_end(&r->from, status));
    for (size_t i = 0; i < chain->name_count; i++)
        status = vxs_endpoint_end(&r->names[i], status);
    r->done += slices_of(pass);
    return status;
}

// Closes the files that neither `next` nor any step from `first` on reads.
static void close_files(vxs_chain *chain, const vxs_file_pass *next, size_t first)
{
    for (vxs_file_pass *pass = chain->passes; pass < chain->passes + chain->info.legs; pass++) {
        bool is_needed = pass + 1 == next;
        FOR_EACH_NAME (name, chain)
            is_needed |=
                name->file == &pass->file && name->input.is_used && name->last_use >= first;
        if (!is_needed)
            vxs_file_close(&pass->file);
    }
    FOR_EACH_NAME (name, chain)
        if (name->last_use < first)
            vxs_file_close(&name->copy);
}

vxs_status vxs_chain_run(vxs_chain *chain)
{
    if (!chain || !chain->ctx)
        return vxs_fail(VXS_ERR_INVALID, "running needs a chain that is prepared");
    const vxs_file_pass *end = chain->passes + chain->info.legs;
    pass_run r = {.chain = chain, .names = calloc(chain->name_count + 1, sizeof *r.names)};
    chain->info.volume = NULL;
    const uint32_t frames = chain->frames_counted + 1;
    chain->frames_counted = 0; // A run that fails leaves no counts.
    vxs_chain_begin_counts(chain, frames > 1);
    for (const vxs_file_pass *pass = chain->passes; pass < end; pass++)
        r.total += slices_of(pass);
    vxs_status status = r.names ? VXS_OK : vxs_fail_memory();
    for (r.pass = chain->passes; status == VXS_OK && r.pass < end; r.pass++) {
        close_files(chain, r.pass, (size_t)(r.pass->steps - chain->steps));
        status = run_pass(&r, r.pass + 1 == end);
    }
    close_files(chain, NULL, SIZE_MAX);
    free(r.names);
    if (status != VXS_OK) {
        vxs_chain_drop_volumes(chain);
        return status;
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
