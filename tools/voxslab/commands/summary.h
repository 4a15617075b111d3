/** How planned volumes and stages are shown, as text and as JSON. */
#pragma once

#include "cli/json.h"
#include "cli/names.h"
#include "cli/phrase.h"
#include "cli/report.h"

#include <voxslab/job.h>

/** "128x256x64, 4 channels of float32" */
phrase shape_text(const vxs_volume_info *volume);

/** "a strip of 8192x256 texels" */
phrase layout_text(const vxs_volume_info *volume);

/** The keys layout, placement, image_width, image_height, slabs and halo; null for NULL. */
void summary_layout_json(json_writer *json, const vxs_volume_info *volume);

/** This process's devices with their shares of a volume: the key devices, which is empty for NULL,
 *  or a line for each. */
void summary_devices_json(json_writer *json, const vxs_volume *volume);
void summary_print_devices(const vxs_volume *volume);
size_t summary_device_count(const vxs_volume *volume);

/** The line for `bytes` on the volume's devices. */
void summary_print_memory(const vxs_volume *volume, uint64_t bytes);

/** For a planned job: lines for its volumes and schedules, or the keys schedule, fuse, volumes and
 * stages. */
void summary_print_job(const vxs_job_info *job);
void summary_job_json(json_writer *json, const vxs_job_info *job);

/** The time that went into compiling: a line if it is a second or more, or the key
 *  compile_seconds. */
void summary_print_compiling(vxs_context *ctx);
void summary_compiling_json(json_writer *json, vxs_context *ctx);

/** What each stencil and kernel has cost: a table, or the key profile. */
void summary_print_profile(vxs_context *ctx);
void summary_profile_json(json_writer *json, vxs_context *ctx);

/** Prints "label    text" and a newline. */
void summary_line(const char *label, const char *format, ...) VXS_PRINTF(2, 3);
