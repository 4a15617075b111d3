/** How planned volumes and stages are shown, as text and as JSON. */
#ifndef VOXSLAB_TOOL_SUMMARY_H
#define VOXSLAB_TOOL_SUMMARY_H

#include "job.h"
#include "json.h"
#include "names.h"
#include "report.h"

/** "128x256x64, 4 channels of float32" */
phrase shape_text(const vxs_volume_info *volume);

/** "a strip of 8192x256 texels" */
phrase layout_text(const vxs_volume_info *volume);

/** The keys layout, image_width, image_height and slabs, which are null for a NULL volume. */
void summary_layout_json(json_writer *json, const vxs_volume_info *volume);

/** For a planned job: lines for its volumes and schedules, or the keys schedule, fuse, volumes and
 * stages. */
void summary_print_job(const job *work);
void summary_job_json(json_writer *json, const job *work);

/** Prints "label    text" and a newline. */
void summary_line(const char *label, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
