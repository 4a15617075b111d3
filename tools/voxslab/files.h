/** A job's input and output files. Only these functions call the file add-on; a build without it
 *  has files_missing.c instead. Those that return int report failures and give an exit status. */
#ifndef VOXSLAB_TOOL_FILES_H
#define VOXSLAB_TOOL_FILES_H

#include "commands/view.h"

typedef struct job_volume {
    vxs_volume_desc desc;
    vxs_volume *volume;
    const char *path;
    vxs_reader *reader;
    const vxs_file_info *file;
    uint32_t frame;
} job_volume;

/** Whether the extension is that of a format with a header. */
bool input_has_header(const char *path);
bool input_may_have_pages(const char *path);

/** Reads the header of `volume->path`, and picks the channel but not the frame. Without
 *  `common` it gives no warnings. */
int input_open(job_volume *volume, const input_options *options, const common_options *common);
int input_pick_channel(job_volume *volume, uint32_t channel);
int input_pick_frame(job_volume *volume, uint32_t frame); /**< By default the first. */
int input_fit_volume(const job_volume *volume);           /**< Refuses too many channels. */
int input_load(const job_volume *volume);
void input_close(job_volume *volume);

typedef struct input_range {
    uint32_t frame, z;
    uint64_t slices;
} input_range;

/** Hands slices to `visit`, a few at a time, in a type as for vxs_reader_read_as(). */
typedef vxs_status (*input_visitor)(void *user, uint32_t slices, const void *values);
int input_stream(const job_volume *volume, input_range range, uint32_t type, input_visitor visit,
                 void *user);

#endif
