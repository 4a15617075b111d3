#include "plan/levels.h"

#include "support/checked.h"

static vxs_access access_of(const vxs_field *field, uint32_t member)
{
    if (field->accesses)
        return field->accesses[member];
    const uint32_t *r = field->reach;
    return (vxs_access){.reach = {{r[0], r[0]}, {r[1], r[1]}, {r[2], r[2]}},
                        .tap_count = field->tap_count,
                        .lead = field->lead,
                        .rows = field->rows,
                        .is_read = vxs_field_is_handed(field),
                        .is_written = field->is_written};
}

// For a voxel `n` beyond a face: how far inside the face the voxel lies that supplies its value.
static uint32_t inside(uint32_t rule, int side, uint32_t n)
{
    const uint32_t fold = vxs_face_fold(rule, side);
    return fold == VXS_BOUNDARY_MIRROR ? n : fold == VXS_BOUNDARY_REFLECT && n ? n - 1 : 0;
}

vxs_input vxs_input_of(const vxs_work *work, const vxs_field *field, uint32_t member)
{
    vxs_input input = {access_of(field, member), .is_first = true, .writer = VXS_NEVER_WRITTEN};
    input.access.reach[2][1] = (uint32_t)vxs_max(input.access.reach[2][1], input.access.lead);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t *reach = input.access.reach[axis];
        const uint32_t low = reach[0], high = reach[1];
        reach[0] = (uint32_t)vxs_max(low, inside(field->boundary[axis], 1, high));
        reach[1] = (uint32_t)vxs_max(high, inside(field->boundary[axis], 0, low));
    }
    const int count = (int)vxs_work_members(work);
    for (int m = (int)member - count; m < (int)member; m++) {
        const vxs_access other = access_of(field, (uint32_t)(m < 0 ? m + count : m));
        input.writer = other.is_written ? m : input.writer;
        input.is_first &= m < 0 || !(other.is_read || other.is_written);
    }
    return input;
}

bool vxs_is_last_writer(const vxs_work *work, const vxs_field *field, uint32_t member)
{
    for (uint32_t m = member + 1; m < vxs_work_members(work); m++)
        if (access_of(field, m).is_written)
            return false;
    return true;
}

vxs_levels vxs_levels_of(const vxs_work *work)
{
    vxs_levels levels = {0};
    for (uint32_t m = 0; m < vxs_work_members(work); m++) {
        for (size_t i = 0; i < work->field_count; i++) {
            const vxs_input input = vxs_input_of(work, &work->fields[i], m);
            for (int n = 0; n < 6; n++) {
                uint32_t *most = &levels.reach[m][n / 2][n % 2];
                *most = (uint32_t)vxs_max(*most, input.access.reach[n / 2][n % 2]);
            }
        }
        for (int n = 0; n < 6; n++)
            levels.step_reach[n / 2][n % 2] += levels.reach[m][n / 2][n % 2];
    }
    return levels;
}

uint32_t vxs_later_reach(const vxs_work *work, const vxs_levels *levels, uint32_t member, int axis,
                         int side)
{
    uint32_t reach = 0;
    for (uint32_t m = member + 1; m < vxs_work_members(work); m++)
        reach += levels->reach[m][axis][side];
    return reach;
}

int vxs_level_lag(const vxs_work *work, const vxs_levels *levels, int level, int axis)
{
    const int count = (int)vxs_work_members(work), member = (level % count + count) % count;
    int lag = (level - member) / count * (int)levels->step_reach[axis][1];
    for (int m = 0; m <= member; m++)
        lag += (int)levels->reach[m][axis][1];
    return lag;
}

int vxs_load_lag(const vxs_work *work, const vxs_levels *levels, const vxs_field *field, int axis)
{
    uint32_t member = 0;
    while (member + 1 < vxs_work_members(work) && !access_of(field, member).is_read)
        member++;
    return vxs_level_lag(work, levels, (int)member, axis) -
           (int)vxs_input_of(work, field, member).access.reach[axis][1];
}

int vxs_input_delay(const vxs_work *work, const vxs_levels *levels, const vxs_field *field,
                    int level, int axis)
{
    const int member = level % (int)vxs_work_members(work);
    const vxs_input input = vxs_input_of(work, field, (uint32_t)member);
    const int writer = level - member + input.writer;
    return vxs_level_lag(work, levels, level, axis) - (int)input.access.reach[axis][1] -
           (writer < 0 ? vxs_load_lag(work, levels, field, axis)
                       : vxs_level_lag(work, levels, writer, axis));
}
