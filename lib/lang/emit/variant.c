#include "lang/emit/variant.h"

#include <string.h>

#include "lang/analyse/tap_rows.h"
#include "plan/partials.h"
#include "plan/rows.h"
#include "support/checked.h"

static bool has_plain_rules(const vxs_work *work, int axis)
{
    for (size_t i = 0; i < work->field_count; i++)
        if (work->fields[i].reach[axis] && !vxs_rule_is_plain(work->fields[i].boundary[axis]))
            return false;
    return true;
}

static bool reaches_far(const vxs_work *work, uint32_t depth)
{
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t size = vxs_work_volume_size(work, axis);
        // On an axis of one voxel with a plain rule, all indices give the same value beyond it.
        if (size > 1 ? size <= (uint64_t)depth * work->reach[axis]
                     : work->reach[axis] > 1 && !has_plain_rules(work, axis))
            return true;
    }
    return false;
}

static bool starts_on_vector(const vxs_layout *layout, uint32_t values)
{
    return layout->misalignment % (values * vxs_type_bytes(layout->type)) == 0;
}

vxs_variant_field vxs_variant_field_of(const vxs_layout *layout, bool is_general)
{
    if (is_general) // Such a volume is a small buffer, which the kernel takes as bytes.
        return (vxs_variant_field){.type = VXS_UINT8, .stride = layout->stride};
    const bool is_image = vxs_layout_is_image(layout);
    return (vxs_variant_field){.type = layout->type,
                               .stride = layout->stride,
                               .is_image = is_image,
                               .is_aligned =
                                   is_image || (layout->pitch % VXS_TEXEL_VALUES == 0 &&
                                                starts_on_vector(layout, VXS_TEXEL_VALUES)),
                               .is_wide = layout->bytes / vxs_type_bytes(layout->type) > INT32_MAX};
}

static vxs_variant_field describe_field(const vxs_field *field, const vxs_variant *variant,
                                        bool has_halo, bool may_stream)
{
    const bool is_fixed = variant->size[0] != 0;
    const vxs_layout *layout = field->layout;
    vxs_variant_field out = vxs_variant_field_of(layout, variant->is_general);
    out.in_place = field->is_read && field->is_written && !vxs_needs_second_copy(field, has_halo);
    out.is_slab = field->is_slab;
    out.streams = is_fixed && !out.is_image && field->is_written && !out.in_place &&
                  layout->pitch * layout->stride % 16 == 0 && starts_on_vector(layout, 16) &&
                  may_stream;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t rule = variant->is_general ? VXS_RULE_HAS_OWN_VALUES : field->boundary[axis];
        out.boundary[axis] =
            field->gathers || field->reach[axis] ? rule : vxs_unmet_rule(variant, axis);
    }
    if (is_fixed && field->small_size)
        memcpy(out.size, field->small_size, sizeof out.size);
    if (is_fixed && (!field->any_size || field->small_size)) {
        out.pitch = layout->pitch;
        out.columns = layout->columns;
    }
    return out;
}

void vxs_variant_describe(const vxs_limits *limits, const vxs_work *work,
                          const vxs_schedule *schedule, bool checked, vxs_variant *out)
{
    const bool is_fixed = vxs_work_is_large(work);
    out->schedule = schedule->kind;
    out->depth = schedule->depth;
    out->run = schedule->run;
    for (int axis = 0; axis < 3; axis++) {
        out->block[axis] = schedule->block[axis];
        out->wraps[axis] = vxs_work_is_fused(work, schedule->depth) && vxs_work_wraps(work, axis);
        out->size[axis] = is_fixed ? vxs_work_volume_size(work, axis) : 0;
    }
    out->is_general = work->is_general;
    out->reaches_far = work->is_general || reaches_far(work, schedule->depth);
    out->loads_early = schedule->loads_early;
    out->hints_loads =
        schedule->tile[0] && limits->takes_load_hints && vxs_work_has_halo(work, schedule->depth);
    out->has_bands = schedule->bands != 0;
    out->is_split = work->split_nz != 0;
    out->checked = checked;
    out->has_scalars = work->has_scalars;
    out->computed[0] = (uint32_t)work->computed;
    out->computed[1] = (uint32_t)(work->computed >> 32);
    out->segment = work->total_bytes ? vxs_segment_length(limits, schedule, work->total_bytes) : 0;
    out->group_items = work->total_bytes ? (uint32_t)vxs_product(schedule->group) : 0;
    memcpy(out->tile, schedule->tile, sizeof out->tile);
    for (int axis = 0; axis < 2; axis++) {
        out->rim[axis] = schedule->rim[axis];
        out->middle[axis] = schedule->tile[0] ? schedule->share[axis] : 0;
    }
    const bool has_halo = vxs_work_has_halo(work, schedule->depth);
    out->field_count = 0;
    for (size_t next = 0; next < work->field_count;) {
        const vxs_field *planes = &work->fields[next], volume = vxs_work_take_volume(work, &next);
        vxs_variant_field *field = &out->fields[out->field_count++];
        *field = describe_field(&volume, out, has_halo, !vxs_work_fits_cache(limits, work));
        if (schedule->kind == VXS_SCHEDULE_ROWS)
            field->row_source = vxs_rows_source(work, schedule, planes);
    }
}

vxs_field vxs_field_of(const vxs_param *param, const uint32_t rules[3])
{
    vxs_field field = {.element = param->type,
                       .tap_count = (uint32_t)param->tap_count,
                       .rows = vxs_count_rows(param),
                       .lead = (uint32_t)vxs_param_lead(param),
                       .is_read = param->is_read,
                       .is_written = param->is_written,
                       .gathers = param->gathers,
                       .any_size = param->any_size,
                       .accesses = param->accesses};
    for (int axis = 0; axis < 3; axis++) {
        field.boundary[axis] = rules[axis];
        field.reach[axis] = (uint32_t)param->tap_reach[axis];
    }
    return field;
}

size_t vxs_variant_bytes(const vxs_variant *variant)
{
    return offsetof(vxs_variant, fields) + variant->field_count * sizeof *variant->fields;
}
