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

struct output_set {
    pthread_t writer; /**< While it runs, it alone uses the snapshots and the failure. */
    bool is_writing, has_failed;
    char *failure;        /**< NULL if memory ran out. */
    uint32_t every, step; /**< The steps between snapshots, and the step of the latest. */
    size_t count;
    output items[];
};

const char *base_name(const char *path);

/** Sets what the flags ask for. `input`, which may be NULL, lends its version of NIfTI. */
int output_apply_options(const sample_options *options, const vxs_file_info *input,
                         const char *path, vxs_writer_desc *desc);

/** Reports why `out` could not be written at `path`, and returns an exit status. */
int output_check_path(output *out, const char *path);

/** Writes the source as it is now. */
vxs_status output_write(output *out);

/** STEM_000120.EXT, or NULL if memory runs out. */
char *output_series_path(const output *out, uint32_t step);

vxs_status output_take_picture(output *out, vxs_picture **picture);

/** What the first picture of a series chose, and the later ones keep. */
typedef struct picture_scale {
    const char *volume, *name; /**< The name is without folders. */
    uint32_t kind;
    float window[2], opacity[2];
} picture_scale;

/** `scales` has room for every output, and points into them. Returns the number of pictures. */
size_t outputs_picture_scales(const output_set *outputs, picture_scale *scales);

/** Goes on with series that have reached `step`. Flags come before `scales`. */
void outputs_resume(output_set *outputs, uint32_t step, const picture_scale *scales, size_t count);

/** A series of STEM.vti is listed in STEM.pvd; for other outputs these do nothing. The first
 *  reports why the list could not be written. The second replaces it, with the steps to `last`. */
int collection_check(const output *out);
vxs_status collection_write(const output *out, uint32_t every, uint32_t last);

/** Both wait for the snapshots that are being written. The first reports their failure. */
int series_wait(output_set *outputs);
void series_close(output_set *outputs);

#endif
