// Expands the templates under cl/. The lines between
//
//     #pragma vxs each GROUP
//     #pragma vxs end
//
// are written once for each member of the group, with every $ replaced by its number.
#pragma once

#include "lang/analyse/unit.h"
#include "support/text.h"

enum { VXS_TEMPLATE_NUMBERS = VXS_MAX_PARAMS + VXS_MAX_PLANES };

typedef struct vxs_template_group {
    const char *name;
    bool has[VXS_TEMPLATE_NUMBERS];
} vxs_template_group;

void vxs_template_expand(const char *template, const vxs_template_group *groups, size_t group_count,
                         vxs_text *out);
