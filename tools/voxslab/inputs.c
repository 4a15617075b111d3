#include "cli/report.h"
#include "files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool input_has_header(const char *path)
{
    const char *format = vxs_path_format(path);
    return format && strcmp(format, "raw") != 0;
}

bool input_may_have_pages(const char *path)
{
    const char *format = vxs_path_format(path);
    return !format || strcmp(format, "tiff") == 0;
}

static bool may_be_headerless(const char *path)
{
    struct stat facts;
    return !input_has_header(path) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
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

int input_open(job_volume *volume, const input_options *options, const common_options *common)
{
    // A command either holds no whole frame, or finds out what fits when it plans its volumes.
    vxs_reader_desc desc = *VXS_READER_DESC(.channels = options->channels, .max_bytes = UINT64_MAX,
                                            .log = common ? options_context_desc(common).log : NULL,
                                            .series = options->series, .pages = options->pages);
    const int status = describe_raw(volume->path, options, &desc);
    if (status != EXIT_DONE)
        return status;
    const vxs_status opened = vxs_reader_open(volume->path, &desc, &volume->reader);
    if (opened == VXS_ERR_UNSUPPORTED && may_be_headerless(volume->path))
        return fail("%s; --size and --raw-type describe a headerless file", vxs_last_error());
    if (opened != VXS_OK)
        return fail_library();
    volume->file = vxs_reader_describe(volume->reader);
    return options->channel == CHANNEL_NOT_CHOSEN ? EXIT_DONE
                                                  : input_pick_channel(volume, options->channel);
}

int input_pick_channel(job_volume *volume, uint32_t channel)
{
    if (channel >= volume->file->channels)
        return fail("--channel %u: %s has channels 0 to %u", channel, volume->path,
                    volume->file->channels - 1);
    return vxs_reader_pick_channel(volume->reader, channel) == VXS_OK ? EXIT_DONE : fail_library();
}

int input_pick_frame(job_volume *volume, uint32_t frame)
{
    volume->frame = frame == FRAME_NOT_CHOSEN ? 0 : frame;
    if (volume->frame >= volume->file->frames)
        return fail("--frame %u: %s has frames 0 to %u", frame, volume->path,
                    volume->file->frames - 1);
    return EXIT_DONE;
}

int input_fit_volume(const job_volume *volume)
{
    if (volume->file->channels > 4)
        return fail("%s has %u channels, and a volume has at most 4; --channel picks one",
                    volume->path, volume->file->channels);
    return EXIT_DONE;
}

int input_load(const job_volume *volume)
{
    if (vxs_reader_seek(volume->reader, volume->frame, 0) != VXS_OK ||
        vxs_reader_load(volume->reader, volume->volume) != VXS_OK ||
        vxs_reader_verify(volume->reader) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

int input_stream(const job_volume *volume, input_range range, uint32_t type, input_visitor visit,
                 void *user)
{
    enum { BATCH_VALUES = 1 << 16 };
    const vxs_file_info *file = volume->file;
    const uint64_t slice = (uint64_t)file->nx * file->ny * file->channels;
    const uint64_t batch = slice < BATCH_VALUES ? BATCH_VALUES / slice : 1;
    void *values = slice <= SIZE_MAX ? calloc(batch * slice, sizeof(double)) : NULL;
    if (!values)
        return fail_memory();
    vxs_status status = vxs_reader_seek(volume->reader, range.frame, range.z);
    for (uint64_t left = range.slices; status == VXS_OK && left > 0;) {
        const uint32_t slices = (uint32_t)(left < batch ? left : batch);
        status = vxs_reader_read_as(volume->reader, slices, type, values);
        if (status == VXS_OK)
            status = visit(user, slices, values);
        left -= slices;
    }
    free(values);
    return status == VXS_OK ? EXIT_DONE : fail_library();
}

void input_close(job_volume *volume)
{
    vxs_reader_destroy(volume->reader);
}
