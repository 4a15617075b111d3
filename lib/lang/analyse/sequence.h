// Reads "advect, fluid:jacobi*40, project".
#pragma once

#include "support/error.h"

enum { VXS_MAX_STAGES = 256 };

typedef struct vxs_sequence_item {
    const char *file; // NULL for a bare name.
    const char *name;
    uint32_t repeat; // 0 where none is given.
} vxs_sequence_item;

typedef struct vxs_sequence {
    vxs_sequence_item *items;
    size_t count;
    char *strings; // What the items point into.
} vxs_sequence;

vxs_status vxs_sequence_parse(const char *text, vxs_sequence *out);
void vxs_sequence_free(vxs_sequence *sequence);
