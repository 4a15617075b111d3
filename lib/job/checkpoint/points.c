// Sources and probes in a checkpoint. Each has a file of points, and one of its signal or trace.
#include <string.h>

#include "job/checkpoint/checkpoint.h"
#include "job/output/traces.h"

vxs_status vxs_checkpoint_save_points(const vxs_job *job, const manifest *next)
{
    const checkpoint_folder *folder = &job->checkpoint->folder;
    stored_file *files = next->files + next->volume_count;
    FOR_EACH_POINTS (p, job) {
        VXS_TRY(vxs_job_points_write(p, vxs_checkpoint_path(folder, files->path).text));
        VXS_TRY(vxs_checkpoint_seal(folder, files++));
        VXS_TRY(vxs_job_rows_write(p, vxs_checkpoint_path(folder, files->path).text));
        VXS_TRY(vxs_checkpoint_seal(folder, files++));
    }
    return VXS_OK;
}

static bool is_same(const job_points *a, const job_points *b)
{
    return a->volume == b->volume && a->is_source == b->is_source && a->count == b->count &&
           memcmp(a->points, b->points, 3 * sizeof *a->points * a->count) == 0 &&
           (!a->is_source ||
            (a->steps == b->steps &&
             memcmp(a->rows, b->rows, a->steps * vxs_job_points_row_bytes(a)) == 0));
}

// Appends it to the job's list.
static vxs_status read_saved(vxs_job *job, size_t index, job_points **out)
{
    const job_checkpoint *cp = job->checkpoint;
    const saved_points *saved = &cp->saved.points[index];
    const stored_file *files = cp->saved.files + cp->saved.volume_count + 2 * index;
    const full_path points = vxs_checkpoint_path(&cp->folder, files[0].path),
                    rows = vxs_checkpoint_path(&cp->folder, files[1].path);
    const job_points p = {.volume =
                              vxs_job_find_volume(job->volumes, job->volume_count, saved->volume),
                          .is_source = saved->is_source,
                          .is_from_checkpoint = true,
                          .points_path = points.text,
                          .rows_path = rows.text};
    if (!p.volume || !vxs_job_kernel_param(job->kernels[JOB_STEP], saved->volume))
        return vxs_fail(VXS_ERR_INVALID,
                        "the checkpoint in %s has a %s of '%s', and no step of this run uses that",
                        job->desc.checkpoint, vxs_job_points_kind(&p), saved->volume);
    VXS_TRY(vxs_job_points_append(job, &p, out));
    VXS_TRY(vxs_job_points_read(*out, true));
    if (!p.is_source && (*out)->steps != cp->saved.step)
        return vxs_fail(VXS_ERR_IO, "%s: it is damaged: it does not have %u steps", rows.text,
                        cp->saved.step);
    return VXS_OK;
}

static void remove_points(vxs_job *job, job_points *p)
{
    job_points **place = &job->points;
    while (*place != p)
        place = &(*place)->next;
    *place = p->next;
    vxs_job_points_free(p);
}

static job_points *given_source_from(job_points *p)
{
    while (p && (!p->is_source || p->is_from_checkpoint))
        p = p->next;
    return p;
}

// If the caller has given a probe with the same points, it continues the saved trace.
static void resume_trace(vxs_job *job, job_points *saved)
{
    FOR_EACH_POINTS (p, job)
        if (!p->is_from_checkpoint && !p->rows && is_same(p, saved)) {
            p->rows = saved->rows;
            p->steps = saved->steps;
            saved->rows = NULL;
            remove_points(job, saved);
            return;
        }
}

vxs_status vxs_checkpoint_resume_points(vxs_job *job)
{
    const manifest *m = &job->checkpoint->saved;
    job_points *source = given_source_from(job->points), *saved;
    const bool has_sources = source != NULL; // Then they replace all the saved ones.
    for (size_t i = 0; i < m->points_count; i++) {
        VXS_TRY(read_saved(job, i, &saved));
        if (!saved->is_source) {
            resume_trace(job, saved);
        } else if (has_sources) {
            if (!source)
                VXS_TRY(note_change(job, "leaving out a source of '%s'", m->points[i].volume));
            else if (!is_same(source, saved))
                VXS_TRY(
                    note_change(job, "the source %s:%s", source->points_path, source->rows_path));
            source = source ? given_source_from(source->next) : NULL;
            remove_points(job, saved);
        }
    }
    for (; source; source = given_source_from(source->next))
        VXS_TRY(
            note_change(job, "adding the source %s:%s", source->points_path, source->rows_path));
    FOR_EACH_POINTS (p, job)
        if (!p->rows) {
            VXS_TRY(
                note_change(job, "a probe of '%s' at %s", p->volume->desc.label, p->points_path));
            VXS_TRY(vxs_job_trace_grow(p, m->step));
        }
    return VXS_OK;
}
