/** `voxslab measure`, which prints a table of the labels in a file. */
#pragma once

#include "cli/json.h"
#include "commands/file_commands.h"

#include <voxslab/measure.h>

typedef struct measure_options {
    file_options files;                 /**< Its `out` is the figure, or NULL. */
    const char *labels, *image, *names; /**< Paths. The last two may be NULL. */
    const char *unit;
} measure_options;

int measure_files(const measure_options *options);

/** Writes rows to stdout, as CSV or as one JSON object. The caller sets the fields up to `names`.
 */
typedef struct measure_printer {
    bool is_json, has_image, has_frames, is_one_slice;
    const vxs_geometry *geometry;
    const char *volume_unit;
    const vxs_label_names *names;
    bool has_begun, is_header, is_first_cell;
    json_writer json;
} measure_printer;

vxs_status measure_print(measure_printer *printer, const vxs_label_table *table, uint32_t frame);
