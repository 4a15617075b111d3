// Chooses the job's size, and that of each volume.
#include <string.h>

#include "job/setup/setup.h"
#include "support/size.h"

vxs_status vxs_job_parse_size(const char *option, const char *text, job_size *size)
{
    size->is_divisor = *text == '/';
    if (vxs_size_parse(option, text + size->is_divisor, size->numbers) != VXS_OK)
        return vxs_fail(VXS_ERR_INVALID, "%s; a / before that divides the run's size",
                        vxs_last_error());
    return VXS_OK;
}

void vxs_job_resolve_size(const vxs_job *job, const job_size *size, uint32_t voxels[3])
{
    for (int axis = 0; axis < 3; axis++)
        voxels[axis] = size->is_divisor ? (job->info.size[axis] - 1) / size->numbers[axis] + 1
                                        : size->numbers[axis];
}

// Groups ------------------------------------------------------------------------------------------

static void join(vxs_job *job, size_t kept, size_t merged)
{
    FOR_EACH_VOLUME (volume, job)
        volume->group = volume->group == merged ? kept : volume->group;
}

void vxs_job_group_volumes(vxs_job *job)
{
    const vxs_kernel *whole = job->kernels[JOB_WHOLE];
    FOR_EACH_VOLUME (volume, job)
        volume->group = (size_t)(volume - job->volumes);
    const vxs_stage_info *stage;
    for (size_t s = 0; (stage = vxs_kernel_stage(whole, s)); s++) {
        const job_volume *first = NULL;
        const vxs_param_info *param;
        for (size_t p = 0; (param = vxs_kernel_stage_param(whole, s, p)); p++) {
            job_volume *volume = vxs_job_find_volume(job->volumes, job->volume_count, param->name);
            // A plain kernel knows only vxs_size, so it would run past the end of a smaller volume.
            if (!volume || (param->any_size && stage->schedule != VXS_SCHEDULE_PLAIN))
                continue;
            volume->any_size = false;
            first = first ? first : volume;
            join(job, first->group, volume->group);
        }
    }
}

// The first volume of the group for which the caller asks a size, else the first for which a pragma
// does, else NULL.
static const job_volume *find_sized(const vxs_job *job, size_t group)
{
    const job_volume *found = NULL;
    FOR_EACH_VOLUME (volume, job) {
        if (volume->group == group && volume->given.size.source)
            return volume;
        if (volume->group == group && volume->defaults.size.source && !found)
            found = volume;
    }
    return found;
}

// Agreeing ----------------------------------------------------------------------------------------

// A size, and the option or file that it came from. It is undecided while `source` is NULL.
typedef struct claim {
    const char *source;
    uint32_t size[3];
} claim;

static bool is_reversed(const uint32_t a[3], const uint32_t b[3])
{
    if (a[2] == 1 && b[2] == 1)
        return a[0] == b[1] && a[1] == b[0];
    return a[0] == b[2] && a[1] == b[1] && a[2] == b[0];
}

static vxs_status agree(claim *first, const char *source, const uint32_t size[3],
                        vxs_status refusal)
{
    if (!first->source)
        *first = (claim){source, {size[0], size[1], size[2]}};
    if (memcmp(first->size, size, sizeof first->size) == 0)
        return VXS_OK;
    return vxs_fail(refusal, "sizes disagree: %s is %ux%ux%u, and %s is %ux%ux%u%s", source,
                    size[0], size[1], size[2], first->source, first->size[0], first->size[1],
                    first->size[2],
                    is_reversed(size, first->size)
                        ? "; one is the other reversed, and a NumPy shape has the order z, y, x"
                        : "");
}

// Whether a file or the caller's volume fixes its size.
static bool is_filled(const job_volume *volume)
{
    return volume->is_callers || volume->input.path;
}

static vxs_status agree_with_filled(claim *first, const job_volume *volume)
{
    const uint32_t size[3] = {volume->desc.nx, volume->desc.ny, volume->desc.nz};
    if (volume->is_callers)
        return agree(first, volume->desc.label, size, VXS_ERR_INVALID);
    return agree(first, volume->input.path, size, VXS_ERR_IO);
}

// A volume that is only sampled decides the job's size only if nothing else does.
static vxs_status choose_job_size(vxs_job *job)
{
    claim chosen = {0};
    if (job->desc.size[0])
        agree(&chosen, "`size`", job->desc.size, VXS_OK);
    FOR_EACH_VOLUME (volume, job)
        if (is_filled(volume) && !volume->any_size && !find_sized(job, volume->group))
            VXS_TRY(agree_with_filled(&chosen, volume));
    if (!chosen.source && job->defaults.size.source)
        agree(&chosen, job->defaults.size.source, job->defaults.size.numbers, VXS_OK);
    FOR_EACH_VOLUME (volume, job)
        if (!chosen.source && is_filled(volume) && !find_sized(job, volume->group))
            agree_with_filled(&chosen, volume);
    memcpy(job->info.size, chosen.size, sizeof chosen.size);
    return VXS_OK;
}

static vxs_status require_job_size(const vxs_job *job)
{
    if (!job->info.size[0])
        return vxs_fail(VXS_ERR_INVALID,
                        "the size is unknown; give `size`, or load a volume with `input`");
    return VXS_OK;
}

// The caller's sizes override the group's pragmas. So do input files, unless the pragma is a
// divisor.
static vxs_status choose_group_size(const vxs_job *job, const job_volume *sized, claim *chosen)
{
    const bool is_given = sized->given.size.source;
    bool has_filled = false;
    FOR_EACH_VOLUME (volume, job)
        has_filled |= volume->group == sized->group && is_filled(volume);
    FOR_EACH_VOLUME (volume, job) {
        const job_size *size = is_given ? &volume->given.size : &volume->defaults.size;
        if (volume->group != sized->group || !size->source ||
            (has_filled && !is_given && !size->is_divisor))
            continue;
        if (size->is_divisor)
            VXS_TRY(require_job_size(job));
        uint32_t voxels[3];
        vxs_job_resolve_size(job, size, voxels);
        const vxs_status refusal = is_given ? VXS_ERR_INVALID : VXS_ERR_COMPILE;
        if (agree(chosen, size->source, voxels, refusal) != VXS_OK)
            return vxs_fail(refusal,
                            "%s, but stencils pair the voxels of '%s' and '%s'; read a volume of "
                            "another size with vxs_at or vxs_sample",
                            vxs_last_error(), volume->desc.label, sized->desc.label);
    }
    FOR_EACH_VOLUME (volume, job)
        if (volume->group == sized->group && is_filled(volume))
            VXS_TRY(agree_with_filled(chosen, volume));
    return VXS_OK;
}

static vxs_status choose_volume_size(const vxs_job *job, job_volume *volume)
{
    const job_volume *sized = find_sized(job, volume->group);
    claim chosen = {0};
    if (sized)
        VXS_TRY(choose_group_size(job, sized, &chosen));
    else if (!is_filled(volume))
        VXS_TRY(require_job_size(job));
    const uint32_t *size = sized ? chosen.size : job->info.size;
    if (!is_filled(volume)) {
        volume->desc.nx = size[0];
        volume->desc.ny = size[1];
        volume->desc.nz = size[2];
    }
    return VXS_OK;
}

// Without this check, a stencil that wrongly pairs a coarse volume with a fine one would silently
// make the whole run coarse.
static vxs_status check_job_size_is_used(const vxs_job *job)
{
    const job_volume *follower = NULL;
    FOR_EACH_VOLUME (volume, job) {
        const uint32_t size[3] = {volume->desc.nx, volume->desc.ny, volume->desc.nz};
        if (memcmp(size, job->info.size, sizeof size) == 0)
            return VXS_OK;
        if (!follower && !volume->given.size.source && !volume->defaults.size.source &&
            find_sized(job, volume->group))
            follower = volume;
    }
    if (!follower)
        return VXS_OK;
    const job_volume *sized = find_sized(job, follower->group);
    const char *given = sized->given.size.source;
    return vxs_fail(
        given ? VXS_ERR_INVALID : VXS_ERR_COMPILE,
        "sizes disagree: %s leaves no volume of the run's size, since stencils pair "
        "the voxels of '%s' and '%s'; give the size without a name, or read a volume of "
        "another size with vxs_at or vxs_sample",
        given ? given : sized->defaults.size.source, sized->desc.label, follower->desc.label);
}

vxs_status vxs_job_choose_sizes(vxs_job *job)
{
    VXS_TRY(choose_job_size(job));
    FOR_EACH_VOLUME (volume, job)
        VXS_TRY(choose_volume_size(job, volume));
    if (job->info.size[0])
        return check_job_size_is_used(job);
    const vxs_volume_desc *first = &job->volumes->desc; // Each has a size of its own.
    memcpy(job->info.size, (uint32_t[]){first->nx, first->ny, first->nz}, sizeof job->info.size);
    return VXS_OK;
}
