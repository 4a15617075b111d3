// A *compound* is several stencils of one file, seen as a single stencil that runs them in turn.
// Its parameters are those of all its members. It reads a volume from memory only if no earlier
// member has written that volume.
#pragma once

#include "lang/analyse/unit.h"

// Whether a function can be a member at all.
bool vxs_may_be_member(const vxs_function *function);

// Finds or makes the compound of these members, which lives as long as the unit. Their `places`
// must count up from 0 in order of first use. `*out` is NULL if they cannot form a compound.
vxs_status vxs_compound_find(vxs_unit *unit, const vxs_member *members, size_t count,
                             const vxs_function **out);

// These three take any stencil. One that is not a compound is its own only member.
static inline size_t vxs_member_count(const vxs_function *stencil)
{
    return stencil->members ? stencil->member_count : 1;
}

static inline const vxs_function *vxs_member_function(const vxs_function *stencil, size_t member)
{
    return stencil->members ? stencil->members[member].function : stencil;
}

// Translates the `number` of a member's parameter or plane into its number in the compound.
int vxs_member_number(const vxs_function *compound, size_t member, int number);
