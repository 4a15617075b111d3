#include "plan/grid.h"

#include <inttypes.h>

#include "plan/layout.h"
#include "support/checked.h"

vxs_grid vxs_grid_cover(const uint32_t items[3], const uint32_t group[3])
{
    vxs_grid grid;
    for (int axis = 0; axis < 3; axis++) {
        grid.group[axis] = group[axis];
        grid.groups[axis] = (uint32_t)vxs_div_up(items[axis], group[axis]);
    }
    return grid;
}

// Doubles one side of the group while the work and the limits leave room. Powers of two keep the
// number of distinct sizes small, which matters because some drivers compile a kernel for each.
static void grow(const vxs_limits *limits, uint64_t budget, uint64_t longest, int axis,
                 uint32_t group[3])
{
    while (group[axis] < longest && 2 * vxs_product(group) <= budget &&
           2 * (uint64_t)group[axis] <= limits->max_group_axis[axis])
        group[axis] *= 2;
}

void vxs_group_choose(const vxs_limits *limits, const uint32_t items[3], uint32_t wanted,
                      uint32_t widest, uint32_t group[3])
{
    const uint64_t budget = vxs_min(wanted, limits->max_group);
    group[0] = group[1] = group[2] = 1;
    // A CPU gains nothing from a smaller group on a small volume, and PoCL would compile again.
    grow(limits, budget, limits->is_cpu ? widest : vxs_min(items[0], widest), 0, group);
    if (limits->is_cpu)
        return;
    grow(limits, budget, items[1], 1, group);
    grow(limits, budget, items[2], 2, group);
    grow(limits, budget, items[0], 0, group);
}

vxs_status vxs_group_check(const vxs_limits *limits, const uint32_t group[3])
{
    if (vxs_product(group) > limits->max_group)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "a group of %s is %" PRIu64 " work-items, and the limit is %" PRIu64
                        "; use a smaller group",
                        vxs_size_name(group).text, vxs_product(group), limits->max_group);
    for (int axis = 0; axis < 3; axis++)
        if (group[axis] > limits->max_group_axis[axis])
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "a group of %s has %" PRIu32 " work-items along %c, and the limit is "
                            "%" PRIu64 "; use a smaller group",
                            vxs_size_name(group).text, group[axis], 'x' + axis,
                            limits->max_group_axis[axis]);
    return VXS_OK;
}
