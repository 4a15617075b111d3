// The files that `voxslab filter` reads: IN, and those of --in.
#include "commands/filter.h"

#include "cli/report.h"
#include "support/file.h"
#include "support/types.h"

#include <string.h>

// Scaled samples are read as floats. For a stored type up to VXS_INT16, real values are rounded to
// float32 first, as in release 0.1.
uint32_t filter_type_to_read(const vxs_file_info *file, uint32_t store)
{
    const bool is_real = file->is_scaled || file->type == VXS_FLOAT64;
    if (store <= VXS_INT16 && !vxs_type_fits_float(file->type) && (is_real || store == VXS_FLOAT32))
        return VXS_FLOAT32;
    return file->is_scaled && store == VXS_FLOAT64 ? VXS_FLOAT64 : file->value_type;
}

vxs_status filter_input_read(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    const filter_input *input = user;
    const input_file *in = &input->file;
    const uint32_t frame = in->file->frames > 1 ? in->frame + *input->done : 0;
    return vxs_reader_read_at(in->reader, cursor, frame, z, count, input->type, values);
}

static bool is_same_file(const char *a, const char *b)
{
    const vxs_path_facts first = vxs_path_describe(a, true), second = vxs_path_describe(b, true);
    return first.kind == VXS_PATH_FILE && second.kind == VXS_PATH_FILE &&
           memcmp(first.identity, second.identity, sizeof first.identity) == 0;
}

static int pick_like(input_file *own, const input_file *in, uint32_t channel)
{
    if (own->file->frames > 1 && own->file->frames != in->file->frames)
        return fail(
            "%s has %s and %s has %u; a further input needs the same number of frames, or one",
            in->path, count_text(in->file->frames, "frame").text, own->path, own->file->frames);
    own->frame = own->file->frames > 1 ? in->frame : 0;
    EXIT_TRY(input_file_pick(own, own->file->channels > 1 ? channel : CHANNEL_NOT_CHOSEN));
    return input_file_check_channels(own);
}

int filter_input_add(filter_input *input, const setting *flag, const filter_input *first,
                     const file_options *files, vxs_chain *chain)
{
    const char *path = flag->value;
    if (is_same_file(files->out, path) && !is_same_file(files->out, first->file.path))
        return fail_usage("--in %s=%s: the output would replace this input; write to another file",
                          flag->name, path);
    input->done = first->done;
    EXIT_TRY(input_file_open_like(&input->file, path, &first->file));
    EXIT_TRY(pick_like(&input->file, &first->file, files->input.channel));
    const vxs_file_info *file = input->file.file;
    // Labels and masks keep their type. Only a device without fp64 needs them rounded.
    const bool is_narrowed = files->store == VXS_FLOAT32 && file->type == VXS_FLOAT64;
    input->type = is_narrowed ? VXS_FLOAT32 : file->value_type;
    const vxs_status status = vxs_chain_add_input(
        chain,
        VXS_INPUT_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz, .channels = file->channels,
                       .type = input->type, .name = flag->name, .label = path,
                       .geometry = file->geometry, .read = filter_input_read, .user = input));
    return status == VXS_OK            ? EXIT_DONE
           : status == VXS_ERR_INVALID ? fail_usage("--in %s=%s", flag->name, vxs_last_error())
                                       : fail_library();
}
