// Works out each volume's descriptor from the kernels, the inputs and the options.
#include "cli/names.h"
#include "cli/report.h"
#include "files.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>

static int list_volumes(job *work)
{
    const vxs_kernel *whole = work->kernels[JOB_WHOLE];
    size_t params = 0;
    while (vxs_kernel_param(whole, params))
        params++;
    if (params > 0 && !(work->volumes = calloc(params, sizeof *work->volumes)))
        return fail_memory();
    size_t count = 0;
    for (size_t i = 0; i < params; i++) {
        const vxs_param_info *param = vxs_kernel_param(whole, i);
        // A plain kernel knows only vxs_size, so it would run past the end of a smaller volume.
        const bool any_size = param->any_size && !kernel_param(work->plain, param->name);
        if (param->kind == VXS_PARAM_VOLUME)
            work->volumes[count++] = (job_volume){.param = param, .any_size = any_size};
    }
    work->volume_count = count;
    return count > 0 ? EXIT_DONE : fail("nothing to run: no kernel takes a volume");
}

static bool names_are_volumes(const job *work, const char *flag, const setting_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].name && !job_volume_named(work, flag, list->items[i].name))
            return false;
    return true;
}

// --channels is for the volumes that can have that many, so a mask may go with a colour image.
static uint32_t claimed_channels(const job *work, const job_volume *volume)
{
    const uint32_t wanted = volume->param->components, claimed = work->options->input.channels;
    const bool picks = wanted == 1 && work->options->input.channel != CHANNEL_NOT_CHOSEN;
    return wanted == 0 || wanted == claimed || picks ? claimed : 0;
}

static int check_channels_option(const job *work)
{
    for (size_t i = 0; i < work->volume_count; i++)
        if (claimed_channels(work, &work->volumes[i]) == work->options->input.channels)
            return EXIT_DONE;
    return fail_usage("--channels %u: no volume of the run has that many; '%s' has %u",
                      work->options->input.channels, work->volumes[0].param->name,
                      work->volumes[0].param->components);
}

static int check_file_channels(const job_volume *volume)
{
    const vxs_file_info *file = volume->file;
    const uint32_t wanted = volume->param->components;
    if (wanted == 0 || wanted == file->channels)
        return EXIT_DONE;
    const bool claimable =
        strcmp(file->format, "npy") == 0 && file->channels == 1 && file->nx == wanted;
    return fail("%s has %u channel%s, and '%s' takes %u%s", volume->path, file->channels,
                file->channels == 1 ? "" : "s", volume->param->name, wanted,
                claimable     ? "; --channels claims the file's last axis"
                : wanted == 1 ? "; --channel picks one"
                              : "");
}

static bool wipes(const vxs_kernel *kernel, const char *name)
{
    const vxs_param_info *param = kernel_param(kernel, name);
    return param && param->is_written && !param->is_read;
}

static bool has_headerless_input(const job *work)
{
    for (size_t i = 0; i < work->options->inputs.count; i++)
        if (!input_has_header(work->options->inputs.items[i].value))
            return true;
    return false;
}

// Inputs may be of several formats, and each flag is for those that it can describe.
static input_options options_for_input(const job *work, const job_volume *volume)
{
    const input_options *given = &work->options->input;
    input_options options = INPUT_DEFAULTS;
    if (given->raw_type && (!input_has_header(volume->path) || !has_headerless_input(work))) {
        options = *given;
        memcpy(options.raw_size, work->options->size, sizeof options.raw_size);
    } else if (work->options->inputs.count == 1 || input_may_have_pages(volume->path)) {
        options.series = given->series;
        options.pages = given->pages;
    }
    options.channel = CHANNEL_NOT_CHOSEN;
    options.channels = claimed_channels(work, volume);
    return options;
}

// --channel is for the inputs that have several, unless the kernels take them all.
static int choose_channels(const job *work)
{
    const uint32_t chosen = work->options->input.channel;
    bool has_picked = false;
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < work->volume_count; i++) {
        job_volume *volume = &work->volumes[i];
        if (volume->file && chosen != CHANNEL_NOT_CHOSEN && volume->param->components <= 1 &&
            volume->file->channels > 1) {
            status = input_pick_channel(volume, chosen);
            has_picked = true;
        }
        if (status == EXIT_DONE && volume->file)
            status = check_file_channels(volume);
    }
    if (status == EXIT_DONE && !has_picked && chosen != CHANNEL_NOT_CHOSEN && chosen != 0)
        return fail("--channel %u: no input of a one-channel volume has more than channel 0",
                    chosen);
    return status;
}

static int open_input(const job *work, const setting *item)
{
    job_volume *volume = job_volume_named(work, "in", item->name);
    if (!volume)
        return EXIT_USAGE;
    if (volume->path)
        return fail_usage("--in names '%s' twice", item->name);
    if (wipes(work->kernels[JOB_INIT], item->name))
        return fail_usage("--in %s: init would wipe what is loaded, since it declares '%s' as out; "
                          "leave out --in, or declare it inout",
                          item->name, item->name);
    if (work->options->steps > 0 && wipes(work->kernels[JOB_WHOLE], item->name))
        report_warning("--in %s: the first step overwrites it unread", item->name);

    volume->path = item->value;
    const input_options options = options_for_input(work, volume);
    return input_open(volume, &options, work->common);
}

// An input of one frame serves for every frame of the others.
static int choose_frames(const job *work)
{
    const uint32_t chosen = work->options->input.frame;
    bool has_series = false;
    for (size_t i = 0; i < work->volume_count; i++) {
        job_volume *volume = &work->volumes[i];
        if (!volume->file || volume->file->frames == 1)
            continue;
        has_series = true;
        const uint32_t frames = volume->file->frames;
        if (chosen == FRAME_NOT_CHOSEN)
            report_warning("%s has %u frames; using frame 0 (--frame picks another)", volume->path,
                           frames);
        else if (chosen >= frames)
            return fail("--frame %u: %s has frames 0 to %u", chosen, volume->path, frames - 1);
        else
            volume->frame = chosen;
    }
    if (!has_series && chosen != FRAME_NOT_CHOSEN && chosen != 0)
        return fail("--frame %u: no input has more than frame 0", chosen);
    return EXIT_DONE;
}

static void copy_file_size(const vxs_file_info *file, uint32_t size[3])
{
    size[0] = file->nx;
    size[1] = file->ny;
    size[2] = file->nz;
}

static const job_volume *first_input(const job *work, bool any_size)
{
    for (size_t i = 0; i < work->volume_count; i++)
        if (work->volumes[i].file && (any_size || !work->volumes[i].any_size))
            return &work->volumes[i];
    return NULL;
}

static int choose_size(job *work)
{
    const char *source = work->options->plan_only ? "--fit" : "--size";
    memcpy(work->size, work->options->size, sizeof work->size);
    if (work->size[0] == 0) {
        const job_volume *input = first_input(work, false);
        if (!input && !(input = first_input(work, true)))
            return fail_usage("the size is unknown; give --size, or load a volume with --in");
        copy_file_size(input->file, work->size);
        source = input->path;
    }
    for (size_t i = 0; i < work->volume_count; i++) {
        const job_volume *volume = &work->volumes[i];
        if (!volume->file || volume->any_size)
            continue;
        uint32_t size[3];
        copy_file_size(volume->file, size);
        if (memcmp(size, work->size, sizeof size) != 0)
            return fail("sizes disagree: %s is %s, and %s is %s", volume->path,
                        size_text(size).text, source, size_text(work->size).text);
    }
    return EXIT_DONE;
}

int job_list_volumes(job *work)
{
    const job_options *options = work->options;
    const int status = list_volumes(work);
    if (status != EXIT_DONE)
        return status;
    const bool are_known = names_are_volumes(work, "boundary", &options->boundaries) &&
                           names_are_volumes(work, "store", &options->stores) &&
                           names_are_volumes(work, "in", &options->inputs);
    return are_known ? EXIT_DONE : EXIT_USAGE;
}

uint32_t job_storage(const job *work, const job_volume *volume)
{
    const uint32_t chosen = work->common->storage;
    return volume->param->is_texture && chosen == VXS_STORAGE_AUTO ? VXS_STORAGE_IMAGE : chosen;
}

static void fill_desc(const job *work, job_volume *volume)
{
    const vxs_param_info *param = volume->param;
    const vxs_file_info *file = volume->file;
    const setting *store = setting_find(&work->options->stores, param->name);
    const setting *boundary = setting_find(&work->options->boundaries, param->name);
    vxs_volume_desc *desc = &volume->desc;
    *desc = *VXS_VOLUME_DESC(.nx = file ? file->nx : work->size[0],
                             .ny = file ? file->ny : work->size[1],
                             .nz = file ? file->nz : work->size[2],
                             .channels = file ? file->channels : param->components,
                             .type = store ? store->type : param->type,
                             .storage = job_storage(work, volume), .label = param->name);
    if (desc->channels == 0)
        desc->channels = work->options->input.channels ? work->options->input.channels : 1;
    if (boundary) {
        memcpy(desc->boundary, boundary->boundary, sizeof desc->boundary);
        desc->boundary_value = boundary->boundary_value;
    }
}

int job_describe_volumes(job *work)
{
    const job_options *options = work->options;
    int status = job_list_volumes(work);
    if (status != EXIT_DONE)
        return status;

    const input_options *input = &options->input;
    if (!input->raw_type && (input->raw_endian || input->raw_offset || input->raw_frames))
        return fail_usage("--raw-endian, --raw-offset and --raw-frames need --raw-type");
    status = check_channels_option(work);
    for (size_t i = 0; status == EXIT_DONE && i < options->inputs.count; i++)
        status = open_input(work, &options->inputs.items[i]);
    if (status == EXIT_DONE)
        status = choose_channels(work);
    if (status == EXIT_DONE)
        status = choose_size(work);
    if (status == EXIT_DONE)
        status = choose_frames(work);
    for (size_t i = 0; status == EXIT_DONE && i < work->volume_count; i++)
        fill_desc(work, &work->volumes[i]);
    return status;
}
