#include "plan/rings.h"

uint32_t vxs_version_read(const vxs_work *work, const vxs_field *field, uint32_t member)
{
    uint32_t version = 0;
    for (uint32_t m = 0; m < member; m++)
        version += vxs_input_of(work, field, m).access.is_written;
    return version;
}

static void raise_to(uint32_t *most, uint32_t value)
{
    *most = (uint32_t)vxs_max(*most, value);
}

// The first step has the widest halo. Along x, rows are extended by the field's whole reach.
static void add_halo(const vxs_work *work, const vxs_levels *levels, const vxs_field *field,
                     uint32_t depth, uint32_t member, vxs_rings *rings)
{
    const vxs_access access = vxs_input_of(work, field, member).access;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            raise_to(&rings->halo[axis][side],
                     (depth - 1) * levels->step_reach[axis][side] +
                         vxs_later_reach(work, levels, member, axis, side) +
                         (axis == 0 ? field->reach[0] : access.reach[axis][side]));
}

vxs_rings vxs_rings_of(const vxs_work *work, const vxs_levels *levels, const vxs_field *field,
                       uint32_t depth, vxs_row_source source)
{
    const uint32_t members = vxs_work_members(work);
    vxs_rings rings = {.writers = vxs_version_read(work, field, members), .span = {1, 1, 1}};
    for (uint32_t level = 0; level < depth * members; level++) {
        const uint32_t m = level % members;
        const vxs_access access = vxs_input_of(work, field, m).access;
        if (level == m && (access.is_read || access.is_written))
            add_halo(work, levels, field, depth, m, &rings);
        if (!access.is_read)
            continue;
        const uint32_t version = level / members * rings.writers + vxs_version_read(work, field, m);
        if (version == 0 && source != VXS_ROWS_IN_RING) {
            raise_to(&rings.lines,
                     source == VXS_ROWS_IN_LINES ? access.rows.all : access.rows.shifted);
            continue;
        }
        raise_to(&rings.count, version + (source == VXS_ROWS_IN_RING));
        for (int axis = 1; axis < 3; axis++)
            raise_to(&rings.span[axis],
                     (uint32_t)vxs_input_delay(work, levels, field, (int)level, axis) +
                         access.reach[axis][0] + access.reach[axis][1] + 1);
    }
    return rings;
}
