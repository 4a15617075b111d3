/** A job's input and output files. Only these functions call the file add-on; a build without it
 *  has files_missing.c instead. Those that return int report failures and give an exit status. */
#ifndef VOXSLAB_TOOL_FILES_H
#define VOXSLAB_TOOL_FILES_H

#include "job.h"
#include "view.h"

/** Reads the header of `volume->path`. `channels` is as in vxs_reader_desc. */
int input_open(job_volume *volume, uint32_t channels, const common_options *common);
int input_load(const job_volume *volume);
void input_close(job_volume *volume);

typedef struct output_options {
    setting_list paths;
    const char *type; /**< NULL: float32. */
    uint32_t every;   /**< 0: no series. */
    picture_options picture;
} output_options;

typedef struct output_set output_set;

/** Checks that every output can be written, and leaves no file. `*out` is NULL if there is none. */
int outputs_create(const job *work, const output_options *options, output_set **out);
void outputs_destroy(output_set *outputs);

/** Takes every output as it is now, and writes it as the member of a series for `step` in the
 *  background. Kernels may run meanwhile. The next of these two calls reports a failed write. */
int outputs_begin_step(output_set *outputs, uint32_t step);

/** Writes every output under its own name, once the series is written. */
int outputs_write(output_set *outputs);

#endif
