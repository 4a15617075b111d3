// Works out each volume's descriptor from the program, the inputs and the options.
#include <string.h>

#include "job/setup/files.h"
#include "job/setup/setup.h"
#include "support/arguments.h"
#include "support/desc.h"

static vxs_status check_channels(const job_volume *volume, const char *source, uint32_t channels,
                                 bool is_claimable, vxs_status refusal)
{
    const uint32_t wanted = volume->param->components;
    if (wanted == 0 || wanted == channels)
        return VXS_OK;
    return vxs_fail(refusal, "%s has %u channel%s, and '%s' takes %u%s", source, channels,
                    channels == 1 ? "" : "s", volume->desc.label, wanted,
                    is_claimable ? "; `channels` claims the file's last axis"
                    : wanted == 1 && refusal == VXS_ERR_IO ? "; `pick_channel` picks one"
                                                           : "");
}

static vxs_status take_callers_volume(const vxs_job *job, job_volume *volume, vxs_volume *given)
{
    const vxs_volume_info *info = vxs_volume_describe(given);
    if (vxs_volume_context(given) != job->ctx)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' belongs to another context", info->label);
    VXS_TRY(check_channels(volume, info->label, info->channels, false, VXS_ERR_INVALID));
    volume->volume = given;
    volume->is_callers = volume->is_shared = true;
    volume->desc =
        *VXS_VOLUME_DESC(.nx = info->nx, .ny = info->ny, .nz = info->nz, .channels = info->channels,
                         .type = info->type, .label = volume->desc.label);
    return VXS_OK;
}

static bool wipes(const vxs_param_info *param)
{
    return param && param->is_written && !param->is_read;
}

static vxs_status take_file_facts(vxs_job *job, job_volume *volume, const vxs_file_info *file)
{
    job_input *input = &volume->input;
    vxs_volume_desc *desc = &volume->desc;
    const bool is_claimable = strcmp(file->format, "npy") == 0 && file->channels == 1 &&
                              file->nx == volume->param->components;
    VXS_TRY(check_channels(volume, input->path, file->channels, is_claimable, VXS_ERR_IO));
    if (input->frame >= file->frames)
        return vxs_fail(VXS_ERR_IO, "`frame` %u: %s has frames 0 to %u", input->frame, input->path,
                        file->frames - 1);
    if (!volume->is_callers) // Else loading compares the two.
        *desc = *VXS_VOLUME_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz,
                                 .channels = file->channels, .label = desc->label);
    input->format = file->format;
    input->is_wide = file->is_wide;
    input->geometry = *file->geometry;
    input->metadata = file->metadata;
    VXS_TRY(vxs_job_keep_string(job, &input->format));
    VXS_TRY(vxs_job_keep_string(job, &input->metadata));
    VXS_TRY(vxs_job_keep_string(job, &input->geometry.unit));
    return vxs_job_keep_string(job, &input->geometry.time_unit);
}

// A job that resumes only compares the path with the checkpoint's.
static vxs_status take_input(vxs_job *job, job_volume *volume, const vxs_job_volume_desc *given)
{
    const char *name = volume->desc.label;
    if (!job->info.is_resumed && volume->input.path)
        return vxs_fail(VXS_ERR_INVALID, "`input` names '%s' twice", name);
    volume->input = (job_input){.path = given->input, .frame = given->frame};
    VXS_TRY(vxs_job_keep_string(job, &volume->input.path));
    volume->reader = given->reader;
    if (job->info.is_resumed) {
        vxs_job_input_close(volume);
        return VXS_OK;
    }
    if (wipes(vxs_job_kernel_param(job->kernels[JOB_INIT], name)))
        return vxs_fail(VXS_ERR_INVALID,
                        "`input` %s: init would wipe what is loaded, since it declares '%s' as "
                        "out; leave out `input`, or declare it inout",
                        name, name);
    if (job->desc.steps > 0 && wipes(volume->param))
        vxs_job_warn(job, "`input` %s: the first step overwrites it unread", name);
    const vxs_file_info *file;
    VXS_TRY(vxs_job_input_open(job, volume, &file));
    const vxs_status status = take_file_facts(job, volume, file);
    if (status != VXS_OK && !given->reader)
        vxs_job_input_close(volume);
    return status;
}

static vxs_status keep_options(vxs_job *job, vxs_job_volume_desc *given)
{
    uint32_t type, modes[3];
    double constant;
    if (given->store)
        VXS_TRY(vxs_type_parse("`store`", given->store, &type));
    if (given->boundary)
        VXS_TRY(vxs_boundary_parse("`boundary`", given->boundary, VXS_FLOAT64, modes, &constant));
    if (!given->input && (given->reader || given->frame))
        return vxs_fail(VXS_ERR_INVALID, "`reader` and `frame` need `input`");
    VXS_TRY(vxs_job_keep_string(job, &given->store));
    return vxs_job_keep_string(job, &given->boundary);
}

vxs_status vxs_job_set_volume(vxs_job *job, const char *name, const vxs_job_volume_desc *desc)
{
    vxs_job_volume_desc given;
    VXS_TRY(vxs_job_require_phase(job, 0));
    VXS_TRY(vxs_desc_copy(desc, "vxs_job_volume_desc", &given, sizeof given));
    VXS_TRY(keep_options(job, &given));
    if (!name && !given.input && !given.volume) {
        job->store = given.store ? given.store : job->store;
        job->boundary = given.boundary ? given.boundary : job->boundary;
        return VXS_OK;
    }
    job_volume *volume;
    VXS_TRY(vxs_job_volume_named(job, name, &volume));
    job_volume changed = *volume;
    changed.store = given.store ? given.store : volume->store;
    changed.boundary = given.boundary ? given.boundary : volume->boundary;
    if (given.volume)
        VXS_TRY(take_callers_volume(job, &changed, given.volume));
    if (given.input)
        VXS_TRY(take_input(job, &changed, &given));
    *volume = changed;
    return VXS_OK;
}

vxs_status vxs_job_apply_volume_options(const vxs_job *job, const job_volume *volume,
                                        vxs_volume_desc *desc)
{
    const char *store = volume->store || volume->is_callers ? volume->store : job->store;
    const char *boundary = volume->boundary ? volume->boundary : job->boundary;
    if (store)
        VXS_TRY(vxs_type_parse("`store`", store, &desc->type));
    if (!boundary)
        return VXS_OK;
    const uint32_t type =
        vxs_type_fits_float(volume->param->element_type) ? VXS_FLOAT32 : VXS_FLOAT64;
    double constant;
    VXS_TRY(vxs_boundary_parse("`boundary`", boundary, type, desc->boundary, &constant));
    vxs_job_set_boundary_value(desc, constant);
    return VXS_OK;
}

// The file or the caller's volume that fixes its size, or NULL.
static const char *size_source(const job_volume *volume)
{
    return volume->is_callers ? vxs_volume_describe(volume->volume)->label : volume->input.path;
}

static vxs_status choose_size(vxs_job *job)
{
    uint32_t *size = memcpy(job->info.size, job->desc.size, sizeof job->info.size);
    const char *source = size[0] ? "`size`" : NULL;
    // A volume that may have any size counts only if nothing else gives one.
    for (int any_size = 0; any_size < 2; any_size++)
        FOR_EACH_VOLUME (volume, job) {
            const uint32_t own[3] = {volume->desc.nx, volume->desc.ny, volume->desc.nz};
            if (!size_source(volume) || volume->any_size != any_size)
                continue;
            if (!source) {
                source = size_source(volume);
                memcpy(size, own, sizeof own);
            }
            if (!any_size && memcmp(size, own, sizeof own) != 0)
                return vxs_fail(volume->is_callers ? VXS_ERR_INVALID : VXS_ERR_IO,
                                "sizes disagree: %s is %ux%ux%u, and %s is %ux%ux%u",
                                size_source(volume), own[0], own[1], own[2], source, size[0],
                                size[1], size[2]);
        }
    if (!source)
        return vxs_fail(VXS_ERR_INVALID,
                        "the size is unknown; give `size`, or load a volume with `input`");
    return VXS_OK;
}

vxs_status vxs_job_check_volumes(vxs_job *job)
{
    VXS_TRY(choose_size(job));
    const uint32_t *size = job->info.size, channels = job->desc.channels ? job->desc.channels : 1;
    FOR_EACH_VOLUME (volume, job) {
        const vxs_param_info *param = volume->param;
        vxs_job_note_boundary(volume);
        vxs_volume_desc desc = volume->desc;
        if (!size_source(volume))
            desc = *VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                    .channels = param->components ? param->components : channels,
                                    .label = param->name);
        if (!volume->is_callers)
            desc.type = param->element_type;
        VXS_TRY(vxs_job_apply_volume_options(job, volume, &desc));
        if (volume->is_callers && desc.type != volume->desc.type)
            return vxs_fail(VXS_ERR_INVALID, "`store` makes '%s' %s, and its `volume` is %s",
                            param->name, volume->store, vxs_type_name(volume->desc.type));
        volume->desc = desc;
    }
    return VXS_OK;
}
