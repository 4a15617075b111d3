// Opens the files of --in. They may be of several kinds, and each flag is for those that it fits.
#include "cli/files.h"
#include "cli/report.h"
#include "commands/job_options.h"

#include <string.h>

// --channels is for the volumes that can have that many, so a mask may go with a colour image.
static uint32_t claimed_channels(const input_options *given, const vxs_param_info *param)
{
    const uint32_t wanted = param->components;
    const bool picks = wanted == 1 && given->channel != CHANNEL_NOT_CHOSEN;
    return wanted == 0 || wanted == given->channels || picks ? given->channels : 0;
}

static int check_flags(const vxs_job *job, const input_options *given)
{
    if (!given->raw_type && (given->raw_endian || given->raw_offset || given->raw_frames))
        return fail_usage("--raw-endian, --raw-offset and --raw-frames need --raw-type");
    const vxs_param_info *param, *first = NULL;
    for (size_t i = 0; (param = vxs_job_param(job, i)); i++) {
        if (param->kind == VXS_PARAM_VOLUME && claimed_channels(given, param) == given->channels)
            return EXIT_DONE;
        first = first || param->kind != VXS_PARAM_VOLUME ? first : param;
    }
    return first ? fail_usage("--channels %u: no volume of the run has that many; '%s' has %u",
                              given->channels, first->name, first->components)
                 : EXIT_DONE;
}

typedef struct picks {
    bool channel, frame; // Whether an input had several to pick from.
} picks;

#if HAS_FILES
static bool has_header(const char *path)
{
    const char *format = vxs_path_format(path);
    return format && strcmp(format, "raw") != 0;
}

static input_options options_for(const job_options *all, const char *path)
{
    bool all_have_headers = true;
    for (size_t i = 0; i < all->inputs.count; i++)
        all_have_headers &= has_header(all->inputs.items[i].value);
    const char *format = vxs_path_format(path);
    input_options options = {0};
    if (all->input.raw_type && (!has_header(path) || all_have_headers)) {
        options = all->input;
        memcpy(options.raw_size, all->desc.size, sizeof options.raw_size);
    } else if (all->inputs.count == 1 || !format || strcmp(format, "tiff") == 0) {
        options.series = all->input.series;
        options.pages = all->input.pages;
    }
    options.frame = FRAME_NOT_CHOSEN;
    options.channel = CHANNEL_NOT_CHOSEN;
    return options;
}

// --channel is for the inputs that have several, unless the kernels take them all. An input of one
// frame serves for every frame of the others.
static int pick_part(input_file *in, const vxs_param_info *param, const input_options *given,
                     picks *picked)
{
    const vxs_file_info *file = in->file;
    picked->frame |= file->frames > 1;
    if (file->frames > 1 && given->frame == FRAME_NOT_CHOSEN)
        report_warning("%s has %u frames; using frame 0 (--frame picks another)", in->path,
                       file->frames);
    else if (file->frames > 1)
        in->frame = given->frame;
    if (given->channel == CHANNEL_NOT_CHOSEN || param->components > 1 || file->channels == 1)
        return EXIT_DONE;
    picked->channel = true;
    return input_file_pick(in, given->channel);
}
#endif

static int open_input(vxs_job *job, const setting *item, const job_options *all,
                      const common_options *common, picks *picked)
{
    vxs_job_volume_desc desc = *VXS_JOB_VOLUME_DESC(.input = item->value);
#if HAS_FILES
    const vxs_param_info *param = job_param(job, item->name);
    if (param && param->kind == VXS_PARAM_VOLUME) {
        input_file in;
        input_options options = options_for(all, item->value);
        options.channels = claimed_channels(&all->input, param);
        int status = input_file_open(&in, item->value, &options, common);
        if (status == EXIT_DONE)
            status = pick_part(&in, param, &all->input, picked);
        desc.reader = in.reader;
        desc.frame = in.frame;
        if (status == EXIT_DONE)
            status = job_setup_result(vxs_job_set_volume(job, item->name, &desc), "--in");
        if (status != EXIT_DONE)
            vxs_reader_destroy(in.reader);
        return status;
    }
#else
    (void)all, (void)common, (void)picked;
#endif
    return job_setup_result(vxs_job_set_volume(job, item->name, &desc), "--in"); // It refuses.
}

int job_open_inputs(vxs_job *job, const job_options *options, const common_options *common)
{
    const input_options *given = &options->input;
    picks picked = {0};
    int status = check_flags(job, given);
    for (size_t i = 0; status == EXIT_DONE && i < options->inputs.count; i++)
        status = open_input(job, &options->inputs.items[i], options, common, &picked);
    if (status != EXIT_DONE)
        return status;
    if (!picked.channel && given->channel != CHANNEL_NOT_CHOSEN && given->channel != 0)
        return fail("--channel %u: no input of a one-channel volume has more than channel 0",
                    given->channel);
    if (!picked.frame && given->frame != FRAME_NOT_CHOSEN && given->frame != 0)
        return fail("--frame %u: no input has more than frame 0", given->frame);
    return EXIT_DONE;
}
