/** `voxslab filter`, which connects two files to a chain of operations. */
#pragma once

#include "commands/file_commands.h"
#include "commands/job_options.h"

#include <voxslab/chain.h>

#define STORE_NOT_CHOSEN UINT32_MAX

typedef struct filter_options {
    file_options files;
    const char *const *operations;
    size_t operation_count;
    setting *inputs;
    const char *boundary;
    bool profile;
} filter_options;

/** A file that a chain reads: IN, or one of --in. */
typedef struct filter_input {
    input_file file;
    uint32_t type;        /**< The type in which slices are read. */
    const uint32_t *done; /**< The number of frames filtered so far. */
} filter_input;

/** The type in which a file's slices are read, for that --store. */
uint32_t filter_type_to_read(const vxs_file_info *file, uint32_t store);

/** The read callback of a chain; `user` is the input. */
vxs_status filter_input_read(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values);

/** Opens the file of one --in, checks it against IN and OUT, and adds it to the chain. Returns an
 *  exit status. Its reader needs destroying also after a failure. */
int filter_input_add(filter_input *input, const setting *flag, const filter_input *first,
                     const file_options *files, vxs_chain *chain);

/** Does the command's work on the open input. */
int filter_file(const input_file *input, const filter_options *options);

void filter_report(const filter_options *options, const input_file *input, uint32_t frames,
                   const vxs_chain *chain);
