// What the parts that write a variant's program share.
#pragma once

#include "lang/emit/variant.h"

typedef struct vxs_variant_writer {
    const vxs_function *stencil;
    const vxs_variant *variant;
    const vxs_variant_field *fields[VXS_MAX_PARAMS]; // By parameter; NULL for a scalar or table.
    vxs_text *out;
} vxs_variant_writer;

// Defines the facts about the schedule and about each volume, as the templates' macros.
void vxs_variant_write_facts(const vxs_variant_writer *w);

// Defines the facts about the members of a pass, for the schedules that fuse.
void vxs_variant_write_levels(const vxs_variant_writer *w);

// Ends a macro's definition with "DO(n, dx, dy, dz)" for each tap.
void vxs_taps_write(const vxs_param *param, vxs_text *out);

// Defines the lists of parameters and arguments: VXS_PARAMS, VXS_READER and the like.
void vxs_variant_write_lists(const vxs_variant_writer *w);
