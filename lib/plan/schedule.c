#include "plan/schedule.h"

#include <stdio.h>

#include "plan/staged.h"
#include "support/checked.h"

const char *vxs_schedule_name(uint32_t kind)
{
    static const char *const names[] = {"auto",  "direct", "vector", "rows",
                                        "plain", "fused",  "once",   "staged"};
    return names[kind];
}

vxs_shape_text vxs_schedule_text(const vxs_schedule *schedule)
{
    const uint32_t *block = schedule->block,
                   *group = schedule->tile[0] ? schedule->tile : schedule->group;
    vxs_shape_text name;
    snprintf(name.text, sizeof name.text, "%s, depth %u, block %ux%ux%u, group %ux%u",
             vxs_schedule_name(schedule->kind), schedule->depth, block[0], block[1],
             schedule->share[2], group[0], group[1]);
    return name;
}

bool vxs_work_is_large(const vxs_work *work)
{
    return vxs_mul((uint64_t)work->size[0] * work->size[1], vxs_work_volume_size(work, 2)) >=
           VXS_LARGE_VOXELS;
}

bool vxs_work_fits_cache(const vxs_limits *limits, const vxs_work *work)
{
    return vxs_mul(vxs_product(work->size), vxs_work_voxel_traffic(work)) <= limits->cache_size;
}

bool vxs_needs_second_copy(const vxs_field *field, bool has_halo)
{
    const bool has_neighbours =
        field->gathers || field->reach[0] || field->reach[1] || field->reach[2] || has_halo;
    return field->is_read && field->is_written &&
           (has_neighbours || vxs_layout_is_image(field->layout));
}

uint32_t vxs_run_length(const vxs_work *work, bool written_images_only)
{
    uint32_t run = 1;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        const bool written_image = field->is_written && vxs_layout_is_image(field->layout);
        if (written_images_only ? written_image : !field->any_size)
            while (run * field->layout->stride % VXS_TEXEL_VALUES != 0)
                run *= 2;
    }
    return run;
}

void vxs_schedule_items(const vxs_schedule *schedule, const vxs_work *work, uint32_t slices,
                        uint32_t items[3])
{
    for (int axis = 0; axis < 3; axis++)
        items[axis] =
            (uint32_t)vxs_div_up(axis == 2 ? slices : work->size[axis], schedule->share[axis]);
}

vxs_grid vxs_schedule_grid(const vxs_schedule *schedule, const vxs_work *work, uint32_t slices)
{
    uint32_t items[3];
    vxs_schedule_items(schedule, work, slices, items);
    if (schedule->tile[0] || schedule->kind == VXS_SCHEDULE_STAGED)
        return (vxs_grid){{schedule->group[0], 1, 1}, {items[0], items[1], items[2]}};
    if (schedule->bands) {
        items[1] = (uint32_t)vxs_div_up(items[1], schedule->bands);
        items[2] *= schedule->bands;
    }
    return vxs_grid_cover(items, schedule->group);
}
