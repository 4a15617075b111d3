/** `voxslab measure`, which prints a table of the labels in a file. */
#pragma once

#include "cli/files.h"
#include "cli/json.h"

#include <voxslab/measure.h>

typedef struct measure_options {
    common_options common;
    input_options input;
    const char *labels, *image, *names; /**< Paths. The last two may be NULL. */
} measure_options;

int measure_files(const measure_options *options);

/** Writes rows to stdout, as CSV or as one JSON object. The caller sets the fields up to `names`.
 */
typedef struct measure_printer {
    bool is_json, has_image, has_frames;
    const vxs_geometry *geometry;
    const vxs_names *names;
    bool has_begun, is_header, is_first_cell;
    json_writer json;
} measure_printer;

vxs_status measure_print(measure_printer *printer, const vxs_table *table, uint32_t frame);
