// Opens the files of --in. The files may have different formats, and each flag applies only to the
// files that it suits.
#include "cli/files.h"
#include "cli/report.h"
#include "commands/job_options.h"
#include "support/size.h"

#include <string.h>

typedef struct picks {
    bool channel, frame; // Whether an input had several to pick from.
} picks;

static bool has_header(const char *path)
{
    const char *format = vxs_path_format(path);
    return format && strcmp(format, "raw") != 0;
}

static input_options options_for(const job_options *all, const setting *item)
{
    const char *path = item->value;
    bool all_have_headers = true;
    for (const setting *s = all->inputs; s; s = s->next)
        all_have_headers &= has_header(s->value);
    const char *format = vxs_path_format(path);
    input_options options = INPUT_DEFAULTS;
    if (all->input.raw_type && (!has_header(path) || all_have_headers)) {
        options = all->input;
        memcpy(options.raw_size, all->desc.size, sizeof options.raw_size);
        for (const setting *size = all->sizes; size; size = size->next)
            if (strcmp(size->name, item->name) == 0 && *size->value != '/') // The job checked it.
                vxs_size_parse("--size", size->value, options.raw_size);
    } else if (!all->inputs->next || !format || strcmp(format, "tiff") == 0) {
        options.series = all->input.series;
        options.pages = all->input.pages;
    }
    options.frame = FRAME_NOT_CHOSEN;
    options.channel = CHANNEL_NOT_CHOSEN;
    return options;
}

// Applies --channel and --frame. --channel applies to an input with several channels, unless its
// parameter takes several. An input with one frame is used whatever --frame says.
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

static int open_input(vxs_job *job, const setting *item, const job_options *all,
                      const common_options *common, picks *picked)
{
    const vxs_param_info *param = job_param(job, item->name);
    input_file in = {0};
    int status = EXIT_DONE;
    if (param && param->kind == VXS_PARAM_VOLUME) { // Else the job refuses the name.
        input_options options = options_for(all, item);
        options.channels = job_claimed_channels(&all->input, param);
        const char *format = vxs_path_format(item->value);
        const bool leaves_channels_open =
            options.raw_type || (format && strcmp(format, "npy") == 0);
        if (param->is_array && param->components > 1 && leaves_channels_open)
            options.channels = param->components;
        status = input_file_open(&in, item->value, &options, common);
        if (status == EXIT_DONE)
            status = pick_part(&in, param, &all->input, picked);
        if (status == EXIT_DONE)
            input_file_warn(&in);
    }
    const vxs_job_volume_desc *desc =
        VXS_JOB_VOLUME_DESC(.input = item->value, .reader = in.reader, .frame = in.frame);
    if (status == EXIT_DONE)
        status = job_setup_result(vxs_job_set_volume(job, item->name, desc), "--in");
    if (status != EXIT_DONE)
        vxs_reader_destroy(in.reader);
    return status;
}

int job_open_inputs(vxs_job *job, const job_options *options, const common_options *common)
{
    const input_options *given = &options->input;
    picks picked = {0};
    for (const setting *item = options->inputs; item; item = item->next)
        EXIT_TRY(open_input(job, item, options, common, &picked));
    if (!picked.channel && given->channel != CHANNEL_NOT_CHOSEN && given->channel != 0)
        return fail(
            "--channel %u: every input that is loaded into a one-channel volume has only channel 0",
            given->channel);
    if (!picked.frame && given->frame != FRAME_NOT_CHOSEN && given->frame != 0)
        return fail("--frame %u: every input has only frame 0", given->frame);
    return EXIT_DONE;
}
