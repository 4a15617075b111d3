// Expands the templates under cl/. The lines between
//
//     #pragma vxs each GROUP
//     #pragma vxs end
//
// are written once for each member of the group, with every $ replaced by its number.
#pragma once

#include "support/text.h"

typedef struct vxs_template_group {
    const char *name;
    uint64_t members; // Bit n stands for number n.
} vxs_template_group;

void vxs_template_expand(const char *template, const vxs_template_group *groups, size_t group_count,
                         vxs_text *out);
