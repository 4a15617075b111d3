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
    if (!info->is_array != !volume->param->is_array)
        return vxs_fail(VXS_ERR_INVALID, "'%s' takes a volume that is created %s `is_array`",
                        volume->desc.label, info->is_array ? "without" : "with");
    volume->volume = given;
    volume->is_callers = volume->is_shared = true;
    volume->desc =
        *VXS_VOLUME_DESC(.nx = info->nx, .ny = info->ny, .nz = info->nz, .channels = info->channels,
                         .type = info->type, .label = volume->desc.label);
    return VXS_OK;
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
    if (!volume->is_callers) // For the caller's volume, loading checks the size.
        *desc = *VXS_VOLUME_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz,
                                 .channels = file->channels, .label = desc->label);
    input->format = file->format;
    input->is_wide = file->is_wide;
    input->geometry = *file->geometry;
    input->metadata = file->metadata;
    VXS_TRY(vxs_arena_keep_string(&job->arena, &input->format));
    VXS_TRY(vxs_arena_keep_string(&job->arena, &input->metadata));
    VXS_TRY(vxs_arena_keep_string(&job->arena, &input->geometry.unit));
    return vxs_arena_keep_string(&job->arena, &input->geometry.time_unit);
}

// A resumed job does not load the file, and only compares its path with the checkpoint's.
static vxs_status take_input(vxs_job *job, job_volume *volume, const vxs_job_volume_desc *given)
{
    const char *name = volume->desc.label;
    if (!job->info.is_resumed && volume->input.path)
        return vxs_fail(VXS_ERR_INVALID, "`input` names '%s' twice", name);
    volume->input = (job_input){.path = given->input, .frame = given->frame};
    VXS_TRY(vxs_arena_keep_string(&job->arena, &volume->input.path));
    volume->reader = given->reader;
    volume->is_loaded = true;
    if (job->info.is_resumed) {
        vxs_job_input_close(volume);
        return VXS_OK;
    }
    if (vxs_job_wipes(vxs_job_kernel_param(job->kernels[JOB_INIT], name)))
        return vxs_fail(VXS_ERR_INVALID,
                        "`input` %s: init would wipe what is loaded, since it declares '%s' as "
                        "out; leave out `input`, or declare it inout",
                        name, name);
    if (volume->is_derived)
        vxs_job_warn(job, "`input` %s: an output stencil overwrites it unread", name);
    else if (job->desc.steps > 0 && vxs_job_wipes(volume->param))
        vxs_job_warn(job, "`input` %s: the first step overwrites it unread", name);
    const vxs_file_info *file;
    VXS_TRY(vxs_job_input_open(job, volume, &file));
    const vxs_status status = take_file_facts(job, volume, file);
    if (status != VXS_OK && !given->reader)
        vxs_job_input_close(volume);
    return status;
}

// Replaces those of `options` that are given.
static vxs_status take_options(vxs_job *job, const char *name, const vxs_job_volume_desc *given,
                               job_options *options)
{
    if (given->store) {
        VXS_TRY(vxs_type_parse("`store`", options->store = given->store, &(uint32_t){0}));
        VXS_TRY(vxs_arena_keep_string(&job->arena, &options->store));
    }
    if (given->boundary) {
        VXS_TRY(vxs_faces_parse("`boundary`", options->boundary = given->boundary, VXS_FLOAT64,
                                (vxs_face[6]){0}));
        VXS_TRY(vxs_arena_keep_string(&job->arena, &options->boundary));
    }
    if (!given->own_size)
        return VXS_OK;
    VXS_TRY(vxs_job_parse_size("`own_size`", given->own_size, &options->size));
    options->size.source = vxs_job_format(job, "`own_size` %s=%s", name, given->own_size);
    return options->size.source ? VXS_OK : vxs_fail_memory();
}

vxs_status vxs_job_set_volume(vxs_job *job, const char *name, const vxs_job_volume_desc *desc)
{
    vxs_job_volume_desc given;
    VXS_TRY(vxs_job_require_phase(job, 0));
    VXS_TRY(vxs_desc_copy(desc, "vxs_job_volume_desc", &given, sizeof given));
    if (given.unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_job_volume_desc.unused must be zero");
    if (!given.input && (given.reader || given.frame))
        return vxs_fail(VXS_ERR_INVALID, "`reader` and `frame` need `input`");
    if (!name && !given.input && !given.volume && !given.own_size) {
        job_options changed = job->given;
        VXS_TRY(take_options(job, "", &given, &changed));
        job->given = changed;
        return VXS_OK;
    }
    job_volume *volume;
    VXS_TRY(vxs_job_volume_named(job, name, &volume));
    job_volume changed = *volume;
    VXS_TRY(take_options(job, volume->desc.label, &given, &changed.given));
    if (given.volume)
        VXS_TRY(take_callers_volume(job, &changed, given.volume));
    if (given.is_filled && !job->info.is_resumed &&
        vxs_job_wipes(vxs_job_kernel_param(job->kernels[JOB_INIT], name)))
        return vxs_fail(VXS_ERR_INVALID,
                        "init would wipe the values of '%s', since it declares that as out; give "
                        "`skip_init` to keep them, or else leave out `is_filled`",
                        name);
    if (given.input)
        VXS_TRY(take_input(job, &changed, &given));
    *volume = changed;
    return VXS_OK;
}

vxs_status vxs_job_apply_options(const job_volume *volume, const job_options *own,
                                 const job_options *all, uint32_t *type, vxs_face faces[6])
{
    // The caller's volume already has a type. Only a `store` for that very volume is checked
    // against it.
    const char *store = volume->is_callers ? volume->given.store
                        : own->store       ? own->store
                                           : all->store;
    const char *boundary = own->boundary ? own->boundary : all->boundary;
    if (store)
        VXS_TRY(vxs_type_parse("`store`", store, type));
    const bool is_float = vxs_type_fits_float(volume->param->element_type);
    return boundary ? vxs_faces_parse("`boundary`", boundary, is_float ? VXS_FLOAT32 : VXS_FLOAT64,
                                      faces)
                    : VXS_OK;
}

vxs_status vxs_job_complete_volume(const vxs_job *job, job_volume *volume)
{
    const vxs_param_info *param = volume->param;
    const uint32_t channels = job->desc.channels ? job->desc.channels : 1;
    vxs_job_note_boundary(volume);
    if (!volume->is_callers && !volume->input.path)
        volume->desc.channels = param->components ? param->components : channels;
    uint32_t type = volume->is_callers ? volume->desc.type : param->element_type;
    VXS_TRY(vxs_job_apply_options(volume, &volume->defaults, &job->defaults, &type, volume->faces));
    VXS_TRY(vxs_job_apply_options(volume, &volume->given, &job->given, &type, volume->faces));
    if (volume->is_callers && type != volume->desc.type)
        return vxs_fail(VXS_ERR_INVALID, "`store` makes '%s' %s, and its `volume` is %s",
                        param->name, volume->given.store, vxs_type_name(volume->desc.type));
    volume->desc.type = type;
    return VXS_OK;
}

static bool is_only_read(const vxs_job *job, const char *name)
{
    bool is_read = false;
    for (size_t which = 0; which < job->kernel_count; which++) {
        const vxs_param_info *param = vxs_job_kernel_param(job->kernels[which], name);
        if (!param || which == JOB_WHOLE)
            continue;
        if (param->is_written)
            return false;
        is_read |= which < JOB_OUTPUTS || job->output_stencils[which].is_wanted;
    }
    return is_read;
}

void vxs_job_warn_of_unset_volumes(const vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job)
        if (!volume->input.path && !volume->is_shared && !volume->is_stepped &&
            is_only_read(job, volume->desc.label))
            vxs_job_warn(job,
                         "'%s' is only read and was given no values, so it is zero everywhere; "
                         "load it with `input`",
                         volume->desc.label);
}
