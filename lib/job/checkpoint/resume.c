// Opens a job's checkpoint, and takes over from it what the caller has left out.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/checkpoint/checkpoint.h"
#include "job/output/outputs.h"
#include "job/setup/setup.h"
#include "support/checked.h"

vxs_status vxs_checkpoint_judge_change(const vxs_job *job)
{
    vxs_error_format("%s differs from the checkpoint in %s", vxs_last_error(),
                     job->desc.checkpoint);
    if (!job->desc.allow_changes)
        return vxs_fail(VXS_ERR_INVALID, "%s; `allow_changes` goes on with that", vxs_last_error());
    vxs_job_warn(job, "%s", vxs_last_error());
    job->checkpoint->has_changes = true;
    return VXS_OK;
}

// Opening -----------------------------------------------------------------------------------------

vxs_status vxs_checkpoint_read_header(const char *folder, vxs_checkpoint_header *header)
{
    checkpoint_folder opened;
    if (!header || header->struct_size < sizeof *header)
        return vxs_fail(VXS_ERR_INVALID, "the header must start as VXS_CHECKPOINT_HEADER_INIT");
    VXS_TRY(vxs_checkpoint_folder_open(&opened, folder));
    if (!vxs_checkpoint_exists(&opened))
        return vxs_fail(VXS_ERR_NOT_FOUND, "%s holds no checkpoint", folder);
    vxs_arena arena = {0};
    manifest m;
    const vxs_status status = vxs_checkpoint_read(&opened, &arena, &m);
    if (status == VXS_OK)
        *header = (vxs_checkpoint_header){header->struct_size, m.step, m.steps, m.fast_math};
    vxs_arena_free(&arena);
    return status;
}

static bool is_same_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static vxs_status resume_options(vxs_job *job, const manifest *saved)
{
    vxs_job_desc *desc = &job->desc;
    if (desc->size[0] && memcmp(desc->size, saved->size, sizeof desc->size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "`size` is %ux%ux%u, and the checkpoint in %s is %ux%ux%u",
                        desc->size[0], desc->size[1], desc->size[2], desc->checkpoint,
                        saved->size[0], saved->size[1], saved->size[2]);
    if (!desc->sequence)
        desc->sequence = saved->sequence;
    else if (!saved->sequence || !is_same_but_for_spaces(desc->sequence, saved->sequence))
        VXS_TRY(note_change(job, "`sequence` %s (it was %s)", desc->sequence,
                            saved->sequence ? saved->sequence : "not given"));
    if (!vxs_context_describe(job->ctx)->fast_math != !saved->fast_math)
        VXS_TRY(note_change(job, "`fast_math`"));
    if (desc->every && saved->every && desc->every != saved->every)
        VXS_TRY(note_change(job, "`every` %u (it was %u)", desc->every, saved->every));
    uint64_t *seed = &job->kernel_desc.seed;
    if (!*seed && !desc->has_seed)
        *seed = saved->seed;
    else if (*seed != saved->seed)
        VXS_TRY(note_change(job, "`seed` %" PRIu64 " (it was %" PRIu64 ")", *seed, saved->seed));
    desc->until = desc->until ? desc->until : saved->until;
    job->saved_until = saved->until;
    job->saved_steps = saved->steps;
    job->info.is_resumed = true;
    job->info.first_step = saved->step;
    memcpy(job->info.size, saved->size, sizeof saved->size);
    return VXS_OK;
}

vxs_status vxs_job_checkpoint_open(vxs_job *job)
{
    const char *path = job->desc.checkpoint;
    if (!path)
        return VXS_OK;
    job_checkpoint *cp = job->checkpoint = vxs_arena_take(&job->arena, 1, sizeof *cp);
    if (!cp)
        return vxs_fail_memory();
    VXS_TRY(vxs_checkpoint_folder_open(&cp->folder, path));
    if (vxs_job_is_first_rank(job))
        VXS_TRY(vxs_checkpoint_lock(&cp->folder, &job->logger));
    const bool exists = vxs_checkpoint_exists(&cp->folder);
    if (exists && !job->desc.resume)
        return vxs_fail(VXS_ERR_IO,
                        "%s holds a checkpoint; `resume` goes on from it. To start again, remove "
                        "it or name another folder",
                        path);
    if (exists)
        VXS_TRY(vxs_checkpoint_read(&cp->folder, &job->arena, &cp->saved));
    if (vxs_job_is_first_rank(job))
        vxs_checkpoint_sweep(&cp->folder, &cp->saved);
    const uint32_t own = cp->saved.step + exists;
    uint32_t latest = own;
    VXS_TRY(vxs_job_greatest(job, &latest));
    if (latest != own)
        return vxs_fail(VXS_ERR_IO,
                        "%s is not the same on all ranks; put it on a disk that they share", path);
    return exists ? resume_options(job, &cp->saved) : VXS_OK;
}

void vxs_job_checkpoint_close(vxs_job *job)
{
    if (!job->checkpoint)
        return;
    vxs_checkpoint_unlock(&job->checkpoint->folder);
    vxs_arena_free(&job->checkpoint->arena);
}

// Restoring ---------------------------------------------------------------------------------------

static bool is_as_saved(const job_scalar *given, const manifest *saved)
{
    const job_scalar *old = vxs_job_find_scalar(saved->scalars, saved->scalar_count, given->name);
    return old && old->kind == given->kind && old->type == given->type &&
           old->count == given->count &&
           memcmp(old->values, given->values, (size_t)old->count * vxs_type_bytes(old->type)) == 0;
}

static vxs_status refuse_type(const vxs_job *job, const char *name)
{
    return vxs_fail(VXS_ERR_INVALID,
                    "'%s' has another type than in the checkpoint in %s; give it a value with "
                    "`set_scalar`",
                    name, job->desc.checkpoint);
}

static vxs_status resume_scalars(vxs_job *job, const manifest *saved)
{
    for (const job_scalar *given = job->scalars; given < job->scalars + job->scalar_count; given++)
        if (!is_as_saved(given, saved))
            VXS_TRY(
                note_change(job, "%s %s", given->path ? "`input`" : "`set_scalar`", given->name));
    for (const vxs_param_info *p = job->params; p < job->params + job->param_count; p++) {
        const job_scalar *old = vxs_job_find_scalar(saved->scalars, saved->scalar_count, p->name);
        if (!old || vxs_job_find_scalar(job->scalars, job->scalar_count, p->name))
            continue;
        if (p->kind != old->kind || p->element_type != old->type)
            return refuse_type(job, p->name);
        VXS_TRY(vxs_job_blame(vxs_job_set_scalar(job, p->name, old->type, old->values, old->count),
                              VXS_ERR_IO));
    }
    return VXS_OK;
}

// A computed scalar resumes with its latest value, unless the caller has changed its starting
// value.
static vxs_status resume_computed(vxs_job *job, const manifest *saved)
{
    for (const job_scalar *old = saved->computed; old < saved->computed + saved->computed_count;
         old++) {
        job_value *value = vxs_job_find_value(job, old->name);
        const job_scalar *given = vxs_job_find_scalar(job->scalars, job->scalar_count, old->name);
        const bool is_computed = value && value->param->is_written;
        if (!is_computed)
            vxs_job_warn(
                job, "this run does not compute '%s', and drops its value in the checkpoint in %s",
                old->name, job->desc.checkpoint);
        if (!is_computed || (given && !is_as_saved(given, saved)))
            continue;
        const vxs_param_info *p = value->param;
        if (p->kind != old->kind || p->components != old->count)
            return refuse_type(job, p->name);
        memcpy(value->bits, old->values, (size_t)old->count * vxs_type_bytes(old->type));
        value->is_known = true;
    }
    return VXS_OK;
}

// A checkpoint does not record whether a boundary came from a pragma, so a changed pragma cannot
// override it.
static vxs_status warn_of_pragma(const vxs_job *job, const job_volume *saved,
                                 const job_volume *volume)
{
    vxs_face faces[6];
    memcpy(faces, saved->faces, sizeof faces);
    VXS_TRY(
        vxs_job_apply_options(volume, &volume->defaults, &job->defaults, &(uint32_t){0}, faces));
    if (!vxs_manifest_have_same_faces(faces, saved->faces))
        vxs_job_warn(job,
                     "'%s' keeps the boundary of the checkpoint in %s, not the pragma's; "
                     "`boundary` changes it",
                     volume->desc.label, job->desc.checkpoint);
    return VXS_OK;
}

static vxs_status check_size(const vxs_job *job, const vxs_volume_desc *old, const job_size *given)
{
    uint32_t size[3];
    vxs_job_resolve_size(job, given, size);
    if (size[0] != old->nx || size[1] != old->ny || size[2] != old->nz)
        return vxs_fail(VXS_ERR_INVALID, "%s is %ux%ux%u, and the checkpoint in %s has %ux%ux%u",
                        given->source, size[0], size[1], size[2], job->desc.checkpoint, old->nx,
                        old->ny, old->nz);
    return VXS_OK;
}

static vxs_status resume_volume(const vxs_job *job, const job_volume *saved, job_volume *volume)
{
    const char *name = volume->desc.label, *folder = job->desc.checkpoint;
    const vxs_volume_desc *old = &saved->desc, *own = &volume->desc;
    vxs_volume_desc desc = *old;
    memcpy(volume->faces, saved->faces, sizeof volume->faces);
    VXS_TRY(vxs_job_apply_options(volume, &volume->given, &job->given, &desc.type, volume->faces));
    if (volume->given.size.source)
        VXS_TRY(check_size(job, old, &volume->given.size));
    if (desc.type != old->type)
        return vxs_fail(VXS_ERR_INVALID,
                        "`store` makes '%s' %s, and the checkpoint in %s holds it as %s", name,
                        vxs_type_name(desc.type), folder, vxs_type_name(old->type));
    if (volume->is_callers && (own->nx != old->nx || own->ny != old->ny || own->nz != old->nz ||
                               own->channels != old->channels || own->type != old->type))
        return vxs_fail(
            VXS_ERR_INVALID,
            "the `volume` for '%s' has another shape or type than in the checkpoint in %s", name,
            folder);
    const uint32_t declared = volume->param->element_type;
    if (job->checkpoint->has_other_source && declared != VXS_FLOAT32 && declared != old->type)
        vxs_job_warn(job, "'%s' is declared as %s, and stays %s as in the checkpoint in %s", name,
                     vxs_type_name(declared), vxs_type_name(old->type), folder);
    const char *boundary = volume->given.boundary ? volume->given.boundary : job->given.boundary;
    if (!vxs_manifest_have_same_faces(volume->faces, saved->faces))
        VXS_TRY(note_change(job, "`boundary` %s for '%s'", boundary, name));
    if (job->checkpoint->has_other_source && !boundary)
        VXS_TRY(warn_of_pragma(job, saved, volume));
    const char *path = volume->input.path, *first = saved->input.path;
    if (path && (!first || strcmp(path, first) != 0))
        vxs_job_warn(job, "`input` %s=%s is not loaded: the checkpoint in %s began with %s", name,
                     path, folder, first ? first : "no file for it");
    volume->input = saved->input;
    volume->desc = desc;
    return VXS_OK;
}

// Sets up the result of an output stencil that was added to the program after the checkpoint.
static vxs_status add_derived(const vxs_job *job, const manifest *saved, job_volume *volume)
{
    uint32_t size[3] = {saved->size[0], saved->size[1], saved->size[2]};
    FOR_EACH_VOLUME (old, saved) {
        const job_volume *same =
            vxs_job_find_volume(job->volumes, job->volume_count, old->desc.label);
        if (same && same->group == volume->group)
            memcpy(size, (uint32_t[]){old->desc.nx, old->desc.ny, old->desc.nz}, sizeof size);
    }
    if (!volume->is_callers) {
        volume->input = (job_input){0};
        volume->desc = *VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                        .label = volume->desc.label);
    }
    return vxs_job_complete_volume(job, volume);
}

static vxs_status resume_volumes(vxs_job *job, const manifest *saved)
{
    FOR_EACH_VOLUME (old, saved)
        if (!old->is_derived &&
            !vxs_job_find_volume(job->volumes, job->volume_count, old->desc.label))
            return vxs_fail(VXS_ERR_INVALID,
                            "the checkpoint in %s has a volume '%s', and this run has none",
                            job->desc.checkpoint, old->desc.label);
    FOR_EACH_VOLUME (volume, job) {
        const char *name = volume->desc.label;
        const job_volume *old = vxs_job_find_volume(saved->volumes, saved->volume_count, name);
        if (!volume->is_derived && (!old || old->is_derived))
            return vxs_fail(VXS_ERR_INVALID, "the checkpoint in %s has no volume '%s'",
                            job->desc.checkpoint, name);
        VXS_TRY(old ? resume_volume(job, old, volume) : add_derived(job, saved, volume));
    }
    return VXS_OK;
}

// Whether it is a volume of the caller's that the job only reads. Resuming does not write it
// either: it may be read-only, and the caller may have other uses for it.
static bool is_only_read(const vxs_job *job, const job_volume *volume)
{
    FOR_EACH_VOLUME (alias, job)
        if (alias->volume == volume->volume &&
            (alias->param->is_written || alias->is_stepped || alias->is_loaded))
            return false;
    return volume->is_callers;
}

static vxs_status open_saved(const vxs_job *job, const job_volume *volume, vxs_reader **reader)
{
    const job_checkpoint *cp = job->checkpoint;
    const stored_file *file = vxs_checkpoint_file(&cp->saved, volume);
    return vxs_reader_open(vxs_checkpoint_path(&cp->folder, file->path).text,
                           VXS_READER_DESC(.max_bytes = UINT64_MAX), reader);
}

// Every rank compares all slices, so that all come to the same answer.
static vxs_status compare_voxels(vxs_reader *reader, const job_volume *volume, bool *is_same)
{
    const vxs_volume_desc *d = &volume->desc;
    const vxs_file_info *file = vxs_reader_describe(reader);
    *is_same = file->nx == d->nx && file->ny == d->ny && file->channels == d->channels;
    const size_t bytes = (size_t)d->nx * d->ny * d->channels * vxs_type_bytes(d->type);
    char *slices = vxs_allocate(2, bytes);
    vxs_status status = slices ? VXS_OK : vxs_fail_memory();
    for (uint32_t z = 0; status == VXS_OK && *is_same && z < d->nz; z++) {
        status = vxs_reader_read_as(reader, 1, d->type, slices + bytes);
        if (status == VXS_OK)
            status = vxs_volume_read_array(
                volume->volume, VXS_BOX_DESC(.z = z, .nz = 1),
                VXS_ARRAY_DESC(.type = d->type, .data = slices, .bytes = bytes));
        *is_same = status == VXS_OK && memcmp(slices, slices + bytes, bytes) == 0;
    }
    free(slices);
    return status;
}

static vxs_status compare_volumes(const vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job) {
        if (!is_only_read(job, volume))
            continue;
        vxs_reader *reader;
        bool is_same = false;
        vxs_status status = open_saved(job, volume, &reader);
        if (status == VXS_OK)
            status = compare_voxels(reader, volume, &is_same);
        vxs_reader_destroy(reader);
        VXS_TRY(vxs_context_agree(job->ctx, status));
        if (!is_same)
            VXS_TRY(note_change(job, "the `volume` for '%s'", volume->desc.label));
    }
    return VXS_OK;
}

// Settings that the caller has given take precedence.
static void resume_picture(job_output *out, const picture_scale *scale)
{
    vxs_picture_desc *desc = &out->picture;
    if (strcmp(scale->volume, out->source->desc.label) != 0 ||
        strcmp(scale->name, vxs_path_name(out->path)) != 0 || scale->kind != desc->kind)
        return;
    if (desc->window[0] == desc->window[1]) {
        memcpy(desc->window, scale->window, sizeof desc->window);
        if (desc->channel_windows[0][0] == desc->channel_windows[0][1])
            memcpy(desc->channel_windows, scale->channel_windows, sizeof desc->channel_windows);
    }
    if (desc->opacity[0] == desc->opacity[1])
        memcpy(desc->opacity, scale->opacity, sizeof desc->opacity);
}

vxs_status vxs_job_checkpoint_restore(vxs_job *job)
{
    job_checkpoint *cp = job->checkpoint;
    const manifest *saved = &cp->saved;
    bool is_same;
    VXS_TRY(vxs_checkpoint_match_source(job, saved->source, &is_same));
    cp->has_other_source = !is_same;
    if (!is_same)
        VXS_TRY(note_change(job, "%s, or a file that it includes,", job->desc.program));
    VXS_TRY(resume_scalars(job, saved));
    VXS_TRY(resume_computed(job, saved));
    VXS_TRY(vxs_job_check_scalars(job));
    VXS_TRY(resume_volumes(job, saved));
    if (!job->info.every && job->outputs)
        job->info.every = saved->every;
    FOR_EACH_OUTPUT (out, job)
        for (size_t i = 0; i < saved->picture_count; i++)
            resume_picture(out, &saved->pictures[i]);
    uint32_t ranks;
    for (size_t i = vxs_context_rank(job->ctx, &ranks); i < vxs_manifest_file_count(saved);
         i += ranks)
        if (i >= saved->volume_count || !saved->volumes[i].is_derived)
            VXS_TRY(vxs_checkpoint_verify(&cp->folder, &saved->files[i]));
    VXS_TRY(vxs_job_points_check(job));
    VXS_TRY(vxs_checkpoint_resume_points(job));
    VXS_TRY(compare_volumes(job));
    const char *met = saved->has_converged ? vxs_job_condition(job, saved->until) : NULL;
    job->info.has_converged =
        met && job->info.until && is_same_but_for_spaces(met, job->info.until) && !cp->has_changes;
    vxs_kernel_destroy(job->kernels[JOB_INIT]);
    job->kernels[JOB_INIT] = NULL;
    return job->kernels[JOB_STEP] ? vxs_kernel_set_step(job->kernels[JOB_STEP], saved->step)
                                  : VXS_OK;
}

vxs_status vxs_job_checkpoint_load(vxs_job *job)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; job->info.is_resumed && status == VXS_OK && i < job->volume_count; i++) {
        if (job->volumes[i].is_derived || is_only_read(job, &job->volumes[i]))
            continue;
        vxs_reader *reader;
        status = open_saved(job, &job->volumes[i], &reader);
        if (status == VXS_OK)
            status = vxs_reader_load(reader, job->volumes[i].volume);
        vxs_reader_destroy(reader);
    }
    return status;
}
