// Parses a sequence of stencils, such as "advect, fluid:jacobi*40, (red, black)*10, slope(u=u1)".
#pragma once

#include "support/arena.h"
#include "support/error.h"

enum { VXS_MAX_STAGES = 256, VXS_MAX_GROUPS = 256 };

typedef struct vxs_renaming {
    struct vxs_renaming *next;
    const char *param, *name;
} vxs_renaming;

typedef struct vxs_sequence_item {
    const char *file; // NULL for a bare name.
    const char *name;
    uint32_t repeat; // 0 where none is given.
    vxs_renaming *renamings;
} vxs_sequence_item;

// The members from `first` up to `end`, which run `repeat` times over.
typedef struct vxs_group {
    uint32_t first, end, repeat;
} vxs_group;

typedef struct vxs_sequence {
    vxs_sequence_item *items;
    vxs_group *groups; // Only groups that repeat. Each comes after those inside it.
    size_t count, group_count;
    vxs_arena arena; // Holds the items, the groups and their strings.
} vxs_sequence;

vxs_status vxs_sequence_parse(const char *text, vxs_sequence *out);
void vxs_sequence_free(vxs_sequence *sequence);
