// Expands the templates under cl/. The lines between
//
//     #pragma vxs each GROUP
//     #pragma vxs end
//
// are written once for each number in the group, with every $ replaced by that number. The group
// `member` replaces @ instead, and may have other groups inside it.
#pragma once

#include "lang/analyse/unit.h"
#include "support/text.h"

enum { VXS_TEMPLATE_NUMBERS = VXS_MAX_PARAMS + VXS_MAX_PLANES };

typedef struct vxs_template_group {
    const char *name;
    // Bit m of has[n] says that number n is in the group within member m. Outside `each member`,
    // any set bit counts.
    uint8_t has[VXS_TEMPLATE_NUMBERS];
} vxs_template_group;

enum { VXS_IN_ALL_MEMBERS = (1 << VXS_MAX_MEMBERS) - 1 };

typedef struct vxs_template_groups {
    const vxs_template_group *groups;
    size_t count, member_count;
} vxs_template_groups;

void vxs_template_expand(const char *template, const vxs_template_groups *groups, vxs_text *out);
