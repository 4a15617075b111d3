// Keeps a job from writing over a file that it reads, or that it writes for something else.
#include <stdlib.h>
#include <string.h>

#include "job/output/outputs.h"
#include "job/output/traces.h"

static vxs_path_facts describe_folder(const char *path)
{
    vxs_text folder = {0};
    vxs_path_beside(path, ".", &folder);
    const vxs_path_facts facts = vxs_path_describe(vxs_text_string(&folder), true);
    vxs_text_free(&folder);
    return facts;
}

static bool have_same_name(const char *a, const char *b)
{
    vxs_text first = {0}, second = {0};
    vxs_path_fold_case(vxs_path_name(a), &first);
    vxs_path_fold_case(vxs_path_name(b), &second);
    const bool is_same = strcmp(vxs_text_string(&first), vxs_text_string(&second)) == 0;
    vxs_text_free(&first);
    vxs_text_free(&second);
    return is_same;
}

// The files need not exist yet, so this compares their folders and their names.
bool vxs_job_is_same_file(const char *a, const char *b)
{
    const vxs_path_facts folder_a = describe_folder(a), folder_b = describe_folder(b);
    return have_same_name(a, b) && folder_a.kind == VXS_PATH_FOLDER &&
           memcmp(folder_a.identity, folder_b.identity, sizeof folder_a.identity) == 0;
}

// Whether the series would write `path`. That matters for a run that starts from a member of its
// own series, because it counts its steps from 0 again.
static bool is_in_series(const vxs_job *job, const job_output *out, const char *path)
{
    const char *number = strrchr(vxs_path_name(path), '_');
    const unsigned long step = number ? strtoul(number + 1, NULL, 10) : 0;
    if (!job->info.every || step == 0 || step > job->desc.steps || step % job->info.every != 0)
        return false;
    vxs_text member = {0};
    vxs_job_member_path(out, (uint32_t)step, &member);
    const bool is_member = vxs_job_is_same_file(vxs_text_string(&member), path);
    vxs_text_free(&member);
    return is_member;
}

// `place` is `path`, or the file that it links to. An output may replace a file that
// `holds_volume`, so that a job can work in place.
static vxs_status check_place(const vxs_job *job, const char *path, const char *place,
                              bool holds_volume)
{
    FOR_EACH_POINTS (p, job)
        if (vxs_job_writes_trace(p) && path != p->rows_path &&
            vxs_job_is_same_file(p->rows_path, place))
            return vxs_fail(VXS_ERR_INVALID,
                            "the trace of '%s' would overwrite %s; give it another name",
                            p->volume->desc.label, path);
    FOR_EACH_OUTPUT (out, job) {
        if (!holds_volume && vxs_job_is_same_file(out->path, place))
            return vxs_fail(VXS_ERR_INVALID,
                            "the output of '%s' would overwrite %s; give it another name",
                            out->source->desc.label, path);
        if (is_in_series(job, out, place))
            return vxs_fail(VXS_ERR_INVALID,
                            "the series of %s would overwrite %s; give the output another name",
                            out->path, path);
    }
    return VXS_OK;
}

static vxs_status check_file(const vxs_job *job, const char *path, bool holds_volume)
{
    if (!path)
        return VXS_OK;
    VXS_TRY(check_place(job, path, path, holds_volume));
    vxs_text target = {0};
    vxs_path_resolve(path, &target);
    const vxs_status status = check_place(job, path, vxs_text_string(&target), holds_volume);
    vxs_text_free(&target);
    return status;
}

vxs_status vxs_job_check_overwrites(const vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job)
        VXS_TRY(check_file(job, volume->input.path, true));
    FOR_EACH_OUTPUT (out, job)
        VXS_TRY(check_file(job, out->path, true));
    for (size_t i = 0; i < job->scalar_count; i++)
        VXS_TRY(check_file(job, job->scalars[i].path, false));
    FOR_EACH_POINTS (p, job) {
        VXS_TRY(check_file(job, p->points_path, false));
        VXS_TRY(check_file(job, p->rows_path, false));
    }
    return VXS_OK;
}
