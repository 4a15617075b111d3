// Saves a job, so that the folder holds a complete checkpoint at every moment.
#include <string.h>

#include "job/checkpoint/checkpoint.h"
#include "job/output/outputs.h"
#include "job/output/traces.h"
#include "support/os.h"

// Checks the room for the next save only. Unchanged volumes are hard links, and take none after
// their first.
vxs_status vxs_job_checkpoint_check(const vxs_job *job)
{
    if (!job->checkpoint || !vxs_job_is_first_rank(job))
        return VXS_OK;
    double bytes = 0;
    FOR_EACH_VOLUME (volume, job) {
        const vxs_volume_desc *d = &volume->desc;
        const bool changes = job->info.steps > job->info.step && volume->is_stepped;
        if (!volume->is_derived && (!job->info.is_resumed || changes))
            bytes += (double)vxs_type_bytes(d->type) * d->nx * d->ny * d->nz * d->channels;
    }
    FOR_EACH_POINTS (p, job)
        bytes += (double)vxs_job_points_row_bytes(p) * p->steps;
    const uint64_t need = bytes < 0x1p64 ? (uint64_t)bytes : UINT64_MAX;
    const uint64_t room = vxs_path_free_bytes(job->desc.checkpoint);
    if (need > room)
        return vxs_fail(VXS_ERR_IO, "%s: a checkpoint needs %s, and its disk has %s free",
                        job->desc.checkpoint, vxs_bytes_text(need).text, vxs_bytes_text(room).text);
    return VXS_OK;
}

// A volume that nothing writes becomes a hard link to its previous file, if the file system allows
// that.
static vxs_status save_volume(const vxs_job *job, const job_volume *volume, stored_file *file)
{
    const checkpoint_folder *folder = &job->checkpoint->folder;
    const full_path path = vxs_checkpoint_path(folder, file->path);
    const stored_file *last = vxs_checkpoint_file(&job->checkpoint->saved, volume);
    uint32_t is_linked = false;
    if (vxs_job_is_first_rank(job) && last && !volume->is_stepped && !volume->is_shared) {
        is_linked = !vxs_file_link(vxs_checkpoint_path(folder, last->path).text, path.text);
        file->bytes = last->bytes;
        file->checksum = last->checksum;
    }
    VXS_TRY(vxs_job_greatest(job, &is_linked));
    if (is_linked)
        return VXS_OK;
    VXS_TRY(vxs_volume_save(volume->volume, path.text, VXS_WRITER_DESC(.type = volume->desc.type)));
    return vxs_job_is_first_rank(job) ? vxs_checkpoint_seal(folder, file) : VXS_OK;
}

static vxs_status write_checkpoint(const vxs_job *job, manifest *next)
{
    const job_checkpoint *cp = job->checkpoint;
    const bool is_first = vxs_job_is_first_rank(job);
    vxs_status status = is_first ? vxs_checkpoint_begin(&cp->folder, &cp->saved, next) : VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < job->volume_count; i++)
        if (!job->volumes[i].is_derived)
            status = save_volume(job, &job->volumes[i], &next->files[i]);
    if (is_first && status == VXS_OK)
        status = vxs_checkpoint_save_points(job, next);
    if (is_first && status != VXS_OK)
        vxs_checkpoint_sweep(&cp->folder, &cp->saved);
    VXS_TRY(status);
    if (is_first)
        VXS_TRY(vxs_checkpoint_commit(&cp->folder, next));
    return vxs_context_agree(job->ctx, VXS_OK);
}

static vxs_status describe_job(const vxs_job *job, vxs_arena *arena, manifest *m)
{
    const job_checkpoint *cp = job->checkpoint;
    const vxs_job_info *info = &job->info;
    size_t outputs = 0, points = 0;
    FOR_EACH_OUTPUT (out, job)
        outputs++;
    FOR_EACH_POINTS (p, job)
        points++;
    *m = (manifest){
        .step = info->step,
        .steps = job->desc.steps,
        .every = info->every ? info->every : cp->saved.every, // A later run may go on with it.
        .size = {info->size[0], info->size[1], info->size[2]},
        .source = vxs_checkpoint_source(job),
        .fast_math = vxs_context_describe(job->ctx)->fast_math != 0,
        .sequence = job->desc.sequence,
        .until = job->desc.until,
        .has_converged = info->has_converged,
        .seed = job->kernel_desc.seed,
        .computed = vxs_arena_take(arena, job->value_count + 1, sizeof *m->computed),
        .scalars = job->scalars,
        .scalar_count = job->scalar_count,
        .volumes = job->volumes,
        .volume_count = job->volume_count,
        .points = vxs_arena_take(arena, points + 1, sizeof *m->points),
        .files = vxs_arena_take(arena, job->volume_count + 2 * points, sizeof *m->files),
        .pictures = vxs_arena_take(arena, outputs + 1, sizeof *m->pictures),
    };
    if (!m->files || !m->pictures || !m->computed || !m->points)
        return vxs_fail_memory();
    FOR_EACH_POINTS (p, job)
        m->points[m->points_count++] = (saved_points){p->volume->desc.label, p->is_source};
    FOR_EACH_VALUE (value, job) {
        const vxs_param_info *p = value->param;
        if (p->is_written && value->is_known && !value->is_derived)
            m->computed[m->computed_count++] = (job_scalar){p->name, p->kind, p->element_type,
                                                            p->components, .values = value->bits};
    }
    FOR_EACH_OUTPUT (out, job) {
        const vxs_picture_desc *d = &out->picture;
        if (!out->is_picture)
            continue;
        picture_scale *scale = &m->pictures[m->picture_count++];
        *scale = (picture_scale){.volume = out->source->desc.label,
                                 .name = vxs_path_name(out->path),
                                 .kind = d->kind,
                                 .window = {d->window[0], d->window[1]},
                                 .opacity = {d->opacity[0], d->opacity[1]}};
        memcpy(scale->channel_windows, d->channel_windows, sizeof scale->channel_windows);
    }
    return VXS_OK;
}

vxs_status vxs_job_checkpoint_save(vxs_job *job)
{
    job_checkpoint *cp = job->checkpoint;
    if (!cp || job->divergence ||
        (cp->saved.volume_count && cp->saved.step == job->info.step && !job->may_differ))
        return VXS_OK;
    VXS_TRY(vxs_job_series_wait(job, VXS_OK)); // Resuming will not write earlier members again.
    const double start = vxs_seconds();
    VXS_TRY(vxs_job_traces_collect(job));
    FOR_EACH_VOLUME (volume, job)
        vxs_job_note_boundary(volume);
    vxs_arena arena = {0};
    manifest next;
    vxs_status status = describe_job(job, &arena, &next);
    if (status == VXS_OK)
        status = write_checkpoint(job, &next);
    vxs_arena_free(status == VXS_OK ? &cp->arena : &arena);
    VXS_TRY(status);
    cp->arena = arena;
    cp->saved = next;
    job->may_differ = false;
    job->saved_at = vxs_seconds();
    job->info.checkpoint_count++;
    job->info.checkpoint_seconds += job->saved_at - start;
    return VXS_OK;
}
