/** `voxslab stat` and `convert`, which stream files through the host and need no device. */
#ifndef VOXSLAB_TOOL_HOST_COMMANDS_H
#define VOXSLAB_TOOL_HOST_COMMANDS_H

#include "cli/file_options.h"

#define SLICE_NOT_CHOSEN UINT32_MAX

typedef struct host_options {
    common_options common;
    const char *in, *out;
    input_options input;
    sample_options samples;
    uint32_t slice;
} host_options;

/** These do the commands' work. A build without the file add-on refuses. */
int stat_file(const host_options *options);
int convert_file(const host_options *options);

#endif
