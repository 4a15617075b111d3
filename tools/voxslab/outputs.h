/** One output file. Shared by outputs.c, series.c, collection.c and filter_files.c. */
#ifndef VOXSLAB_TOOL_OUTPUTS_H
#define VOXSLAB_TOOL_OUTPUTS_H

#include "files.h"

#include <pthread.h>

typedef struct output {
    const char *path;
    const job_volume *source;
    vxs_geometry geometry;
    vxs_writer_desc desc;
    picture_options picture; /**< Keeps its first window and ramp, so a series can be compared. */
    bool is_picture;
    uint32_t first_step; /**< Members of its series up to this one are an earlier run's. */

    char *snapshot_path;           /**< Of the member of its series that is being written. */
    vxs_picture *snapshot_picture; /**< NULL for a volume file, which the host copy holds. */
} output;

/** Sets what the flags ask for. `input`, which may be NULL, lends its version of NIfTI. */
int output_apply_options(const sample_options *options, const vxs_file_info *input,
                         const char *path, vxs_writer_desc *desc);

/** Reports why `out` could not be written at `path`, and returns an exit status. */
int output_check_path(output *out, const char *path);

/** Writes the source as it is now. */
vxs_status output_write(output *out);

vxs_status output_take_picture(output *out, vxs_picture **picture);

#endif
