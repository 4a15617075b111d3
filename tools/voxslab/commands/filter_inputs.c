// The files that `voxslab filter` reads: IN, and those of --in.
#include "commands/filter.h"

#include "cli/report.h"
#include "support/file.h"
#include "support/types.h"

#include <string.h>

// Scaled samples are floats. Reals reach the five oldest stored types by way of float32.
uint32_t filter_type_to_read(const vxs_file_info *file, uint32_t store)
{
    const bool is_real = file->is_scaled || file->type == VXS_FLOAT64;
    if (store <= VXS_INT16 && !vxs_type_fits_float(file->type) && (is_real || store == VXS_FLOAT32))
        return VXS_FLOAT32;
    return file->is_scaled && file->type != VXS_FLOAT64 && store != VXS_FLOAT64 ? VXS_FLOAT32
           : file->is_scaled                                                    ? VXS_FLOAT64
                                                                                : file->type;
}

vxs_status filter_input_read(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    filter_input *input = user;
    input_file *at = &input->cursors[cursor];
    if (!at->reader &&
        input_file_open(at, input->cursors->path, &input->options, NULL) != EXIT_DONE) {
        input->has_reported = true;
        return VXS_ERR_IO;
    }
    VXS_TRY(vxs_reader_seek(at->reader, at->file->frames > 1 ? at->frame + *input->done : 0, z));
    return vxs_reader_read_as(at->reader, count, input->type, values);
}

void filter_input_close(filter_input *input, size_t first_cursor)
{
    for (size_t cursor = first_cursor; cursor < VXS_CHAIN_CURSORS; cursor++) {
        vxs_reader_destroy(input->cursors[cursor].reader);
        input->cursors[cursor].reader = NULL;
    }
}

static bool is_same_file(const char *a, const char *b)
{
    const vxs_path_facts first = vxs_path_describe(a, true), second = vxs_path_describe(b, true);
    return first.kind == VXS_PATH_FILE && second.kind == VXS_PATH_FILE &&
           memcmp(first.identity, second.identity, sizeof first.identity) == 0;
}

// The flags that describe IN also describe a file of its format. A mask may lack its channels.
static int open_like(filter_input *input, const char *path, const filter_input *first,
                     const common_options *common)
{
    const vxs_file_info *in = first->cursors->file;
    const char *format = vxs_path_format(path), *in_format = vxs_path_format(first->cursors->path);
    const bool is_alike = strcmp(format ? format : "raw", in_format ? in_format : "raw") == 0;
    input_options *options = &input->options;
    *options = is_alike ? first->options : (input_options)INPUT_DEFAULTS;
    options->frame = FRAME_NOT_CHOSEN;
    options->channel = CHANNEL_NOT_CHOSEN;
    options->channels = options->raw_type ? options->channels : 0;
    EXIT_TRY(input_file_open(input->cursors, path, options, common));
    const vxs_file_info *file = input->cursors->file;
    const bool has_same_size = file->nx == in->nx && file->ny == in->ny && file->nz == in->nz;
    if (!is_alike || !first->options.channels || (has_same_size && file->frames == 1))
        return EXIT_DONE;
    filter_input_close(input, 0);
    options->channels = first->options.channels;
    return input_file_open(input->cursors, path, options, NULL);
}

static int pick_like(filter_input *input, const filter_input *first)
{
    input_file *own = input->cursors;
    const input_file *in = first->cursors;
    if (own->file->frames > 1 && own->file->frames != in->file->frames)
        return fail("%s has %s and %s has %u; a further input needs as many, or one", in->path,
                    count_text(in->file->frames, "frame").text, own->path, own->file->frames);
    if (own->file->frames > 1)
        input->options.frame = own->frame = in->frame;
    if (own->file->channels > 1)
        input->options.channel = first->options.channel;
    EXIT_TRY(input_file_pick(own, input->options.channel));
    return input_file_check_channels(own);
}

int filter_input_add(filter_input *input, const setting *flag, const filter_input *first,
                     const file_options *files, vxs_chain *chain)
{
    const char *path = flag->value;
    if (is_same_file(files->out, path) && !is_same_file(files->out, first->cursors->path))
        return fail_usage("--in %s=%s: the output would replace this input; write to another file",
                          flag->name, path);
    input->done = first->done;
    EXIT_TRY(open_like(input, path, first, &files->common));
    EXIT_TRY(pick_like(input, first));
    const vxs_file_info *file = input->cursors->file;
    // Labels and masks keep their type. Only a device without fp64 needs them rounded.
    const bool is_narrowed = files->store == VXS_FLOAT32 && file->type == VXS_FLOAT64;
    input->type = is_narrowed ? VXS_FLOAT32 : filter_type_to_read(file, STORE_NOT_CHOSEN);
    const vxs_status status = vxs_chain_add_input(
        chain,
        VXS_INPUT_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz, .channels = file->channels,
                       .type = input->type, .name = flag->name, .label = path,
                       .geometry = file->geometry, .read = filter_input_read, .user = input));
    return status == VXS_OK            ? EXIT_DONE
           : status == VXS_ERR_INVALID ? fail_usage("--in %s=%s", flag->name, vxs_last_error())
                                       : fail_library();
}
