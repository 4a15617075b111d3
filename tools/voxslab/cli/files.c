#include "cli/files.h"

#include "cli/report.h"
#include "support/file.h"
#include "support/log.h"

#include <string.h>

static bool may_be_headerless(const char *path)
{
    const char *format = vxs_path_format(path);
    return (!format || strcmp(format, "raw") == 0) && vxs_path_kind_of(path) == VXS_PATH_FILE;
}

static int describe_raw(const char *path, const input_options *options, vxs_reader_desc *desc)
{
    const bool is_asked = options->raw_type || options->raw_size[0] || options->raw_frames ||
                          options->raw_endian || options->raw_offset;
    if (!is_asked)
        return EXIT_DONE;
    if (!options->raw_type || !options->raw_size[0])
        return fail_usage("%s: reading it as a headerless file needs both --size and --raw-type",
                          path);
    if (vxs_sample_type_parse(options->raw_type, &desc->raw_type) != VXS_OK)
        return fail_usage("--raw-type: %s", vxs_last_error());
    memcpy(desc->raw_size, options->raw_size, sizeof options->raw_size);
    desc->raw_size[3] = options->raw_frames;
    desc->raw_big_endian = options->raw_endian;
    desc->raw_offset = options->raw_offset;
    return EXIT_DONE;
}

int input_file_pick(input_file *input, uint32_t channel)
{
    const vxs_file_info *file = input->file;
    if (channel != CHANNEL_NOT_CHOSEN && channel >= file->channels)
        return fail("--channel %u: %s has channels 0 to %u", channel, input->path,
                    file->channels - 1);
    if (input->frame >= file->frames)
        return fail("--frame %u: %s has frames 0 to %u", input->frame, input->path,
                    file->frames - 1);
    if ((channel != CHANNEL_NOT_CHOSEN &&
         vxs_reader_pick_channel(input->reader, channel) != VXS_OK) ||
        vxs_reader_seek(input->reader, input->frame, 0) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

static int check_opened(input_file *input, vxs_status opened)
{
    const bool has_advice = opened != VXS_OK && strstr(vxs_last_error(), "convert it ");
    if (opened == VXS_ERR_UNSUPPORTED && !has_advice && may_be_headerless(input->path))
        return fail("%s; --size and --raw-type describe a headerless file", vxs_last_error());
    input->file = vxs_reader_describe(input->reader);
    return opened == VXS_OK ? EXIT_DONE : fail_library();
}

int input_file_open(input_file *input, const char *path, const input_options *options,
                    const common_options *common)
{
    *input = (input_file){path, .frame = options->frame == FRAME_NOT_CHOSEN ? 0 : options->frame};
    const bool has_series = options->series != SERIES_NOT_CHOSEN;
    // A command either holds no whole frame, or finds out what fits when it plans its volumes.
    vxs_reader_desc desc = *VXS_READER_DESC(.channels = options->channels, .max_bytes = UINT64_MAX,
                                            .log = common ? options_context_desc(common).log : NULL,
                                            .series = has_series ? options->series : 0,
                                            .has_series = has_series, .pages = options->pages);
    EXIT_TRY(describe_raw(path, options, &desc));
    EXIT_TRY(check_opened(input, vxs_reader_open(path, &desc, &input->reader)));
    return input_file_pick(input, options->channel);
}

int input_file_open_like(input_file *input, const char *path, const input_file *first)
{
    *input = (input_file){.path = path};
    return check_opened(input, vxs_reader_open_like(path, first->reader, &input->reader));
}

void input_file_warn(const input_file *input)
{
    const char *warning = vxs_reader_warning(input->reader);
    const vxs_logger log = {options_context_desc(&(common_options){0}).log, NULL, input->path};
    if (warning)
        vxs_log(&log, VXS_LOG_WARNING, "%s", warning);
}

int input_file_check_channels(const input_file *input)
{
    if (input->file->channels <= 4) {
        input_file_warn(input);
        return EXIT_DONE;
    }
    const char *warning = vxs_reader_warning(input->reader);
    vxs_error_format_in(
        NULL, "%s has %u channels, and a volume has at most 4; --channel picks one%s%s",
        input->path, input->file->channels, warning ? "; " : "", warning ? warning : "");
    return fail_library();
}

int output_options_apply(const sample_options *options, const vxs_file_info *input,
                         const char *path, vxs_writer_desc *desc)
{
    if (options->type && vxs_sample_type_parse(options->type, &desc->type) != VXS_OK)
        return fail_usage("--type: %s", vxs_last_error());
    const char *format = vxs_path_format(path);
    const bool stays_nifti =
        format && strcmp(input->format, "nifti") == 0 && strcmp(format, "nifti") == 0;
    desc->encoding = options->encoding;
    desc->is_wide = options->wide || (stays_nifti && input->is_wide);
    return EXIT_DONE;
}
