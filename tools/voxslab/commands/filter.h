/** `voxslab filter`, which connects two files to a chain of operations. */
#pragma once

#include "commands/file_commands.h"

#include <voxslab/chain.h>

#define STORE_NOT_CHOSEN UINT32_MAX

typedef struct filter_options {
    file_options files;
    const char *const *operations;
    size_t operation_count;
    const char *boundary;
    bool profile;
} filter_options;

/** Does the command's work on the open input. */
int filter_file(const input_file *input, const filter_options *options);

void filter_report(const filter_options *options, const input_file *input, uint32_t frames,
                   const vxs_chain *chain);
