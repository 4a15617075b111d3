/** The files of stat, convert, view and filter, as their flags describe them. Needs the file
 *  add-on. Each function reports its failure, and returns an exit status. */
#pragma once

#include "cli/file_options.h"

#include <voxslab/io.h>

typedef struct input_file {
    const char *path;
    vxs_reader *reader; /**< The caller destroys it, also after a failure. */
    const vxs_file_info *file;
    uint32_t frame; /**< The one that was chosen, else 0. */
} input_file;

/** Reads the header, picks the channel, and moves to the frame. Silent without `common`. */
int input_file_open(input_file *input, const char *path, const input_options *options,
                    const common_options *common);

/** Opens a further input, with those flags of the first input that apply to it. */
int input_file_open_like(input_file *input, const char *path, const input_file *first);

/** Picks a channel, unless that is CHANNEL_NOT_CHOSEN, and moves to `input->frame`. */
int input_file_pick(input_file *input, uint32_t channel);

/** Warns of what the reader had to assume, where that may surprise. */
void input_file_warn(const input_file *input);

/** Refuses a file with more channels than a volume can have. Otherwise calls input_file_warn(). */
int input_file_check_channels(const input_file *input);

/** Sets the type, the encoding and `is_wide` for the file at `path`, which is made from `input`. */
int output_options_apply(const sample_options *options, const vxs_file_info *input,
                         const char *path, vxs_writer_desc *desc);
