#include "runtime/launch/pixels.h"

#include "embedded_cl.h"
#include "runtime/kernel/builtin.h"
#include "runtime/launch/profile.h"

enum { GROUP_ITEMS = 128, WIDEST_GROUP = 64 };

static void write_program(const void *layout, const char *key, vxs_text *source)
{
    vxs_text_add(source, key);
    vxs_reader_program_write((const vxs_layout *const[]){layout}, 1, VXS_TEXEL_VALUES, false,
                             (const char *const[]){vxs_cl_values, vxs_cl_pixels, NULL}, source);
}

vxs_status vxs_pixels_prepare(vxs_volume *vol, bool writes_volume, vxs_entry **entry)
{
    const vxs_layout *own = &vol->slabs->layout;
    const vxs_layout values = {.channels = 1,
                               .stride = 1,
                               .type = own->type == VXS_FLOAT16 ? VXS_UINT16 : own->type,
                               .kind = own->kind,
                               .bytes = own->bytes};
    vxs_text key = {0};
    vxs_text_format(&key,
                    "#define VXS_HOLDS_HALVES %d\n#define VXS_HOLDS_DOUBLES %d\n"
                    "#define VXS_HOLDS_WIDE_INTEGERS %d\n",
                    own->type == VXS_FLOAT16, own->type == VXS_FLOAT64,
                    vxs_type_find(vxs_type_element(own->type))->kind != 'f');
    vxs_reader_program_name((const vxs_layout *const[]){&values}, 1, false, &key);
    vxs_status status = vxs_text_status(&key);
    if (status == VXS_OK)
        status = vxs_builtin_named_entry(
            vol->ctx, &vol->ctx->device, vxs_cl_pixels, key.data, write_program, &values,
            writes_volume ? "vxs_from_pixels" : "vxs_to_pixels", entry);
    vxs_text_free(&key);
    return status;
}

vxs_status vxs_pixels_launch(vxs_volume *vol, vxs_entry *entry, const vxs_pixels_desc *pixels,
                             cl_mem buffer)
{
    vxs_device *device = &vol->ctx->device;
    vxs_profile_info *profile = vxs_profile_find(vol->ctx, "voxslab", "copy_external");
    if (!profile)
        return vxs_fail_memory();
    const vxs_layout *layout = &vol->slabs->layout;
    const uint32_t *size = layout->size;
    vxs_arguments arguments = {.entry = entry};
    vxs_pass_memory(&arguments, vol->slabs->front);
    vxs_pass_memory(&arguments, buffer);
    vxs_pass_int4(&arguments, size[0], size[1], size[2], layout->channels);
    vxs_pass_int4(&arguments, layout->pitch * (vxs_layout_is_image(layout) ? 1 : layout->stride),
                  layout->columns, layout->stride, 0);
    vxs_pass_int4(&arguments, pixels->tile_columns, pixels->components, 0, 0);

    const uint64_t texels = vxs_div_up((uint64_t)size[0] * layout->stride, VXS_TEXEL_VALUES);
    const uint32_t items[3] = {(uint32_t)texels, size[1], size[2]};
    uint32_t group[3];
    vxs_group_choose(&device->limits, items, (uint32_t)vxs_min(GROUP_ITEMS, entry->max_group),
                     WIDEST_GROUP, group);
    const vxs_grid grid = vxs_grid_cover(items, group);
    VXS_TRY(vxs_context_launch(vol->ctx, device, &arguments, &grid, false, profile));
    profile->runs++;
    return VXS_OK;
}
