/** `voxslab stat`, `convert` and `view`, which each act on one input file. */
#pragma once

#include "cli/files.h"
#include "cli/picture_options.h"

#define SLICE_NOT_CHOSEN UINT32_MAX

typedef struct file_options {
    common_options common;
    input_options input;
    const char *out;
    sample_options samples; /**< For convert, as is `slice`. */
    uint32_t slice;
    picture_options picture; /**< For view, as is `store`. */
    uint32_t store;
} file_options;

/** These do the commands' work on the open input. */
int stat_file(const input_file *input, const file_options *options);
int convert_file(const input_file *input, const file_options *options);
int view_file(const input_file *input, const file_options *options);
int draw_file(const input_file *input, const file_options *options); /**< Prints no report. */
