// Launches the kernels of cl/points.cl.
#include "runtime/points/points.h"

#include "embedded_cl.h"
#include "runtime/kernel/builtin.h"

enum { MOST_ITEMS = 64 };

typedef enum points_kernel { SAMPLE, ADD, STORE } points_kernel;

// What a program depends on.
typedef struct program {
    points_kernel which;
    vxs_layout layout; // With one channel.
} program;

static void write_program(const void *user, const char *key, vxs_text *source)
{
    const program *p = user;
    vxs_text_format(source,
                    "%s#define VXS_SAMPLE_POINTS %d\n#define VXS_ADD_POINTS %d\n"
                    "#define VXS_STORE_POINTS %d\n",
                    key, SAMPLE, ADD, STORE);
    vxs_reader_program_write((const vxs_layout *const[]){&p->layout}, 1, VXS_TEXEL_VALUES, false,
                             (const char *const[]){vxs_cl_values, vxs_cl_points, NULL}, source);
}

static vxs_status find_entry(const vxs_points *points, const vxs_slab *slab, points_kernel which,
                             vxs_entry **entry)
{
    const vxs_layout *own = &slab->layout;
    const program p = {
        which,
        {.channels = 1, .stride = 1, .type = own->type, .kind = own->kind, .bytes = own->bytes}};
    vxs_text key = {0};
    vxs_text_format(&key,
                    "#define VXS_POINTS %d\n#define VXS_IN_DOUBLE %d\n#define VXS_IS_INTEGER %d\n",
                    which, points->probe.info.type == VXS_FLOAT64,
                    vxs_type_find(vxs_type_element(own->type))->kind != 'f');
    vxs_reader_program_name((const vxs_layout *const[]){&p.layout}, 1, false, &key);
    vxs_status status = vxs_text_status(&key);
    if (status == VXS_OK)
        status = vxs_builtin_entry(points->probe.ctx, slab->device, vxs_cl_points, key.data,
                                   write_program, &p, entry);
    vxs_text_free(&key);
    return status;
}

// Allocates enough for any volume that may be bound later. An image pads three channels to four.
static vxs_status reserve_texels(vxs_points *p, vxs_device *device)
{
    const vxs_probe_info *info = &p->probe.info;
    const uint64_t count =
        (uint64_t)p->corners.group_count * (info->channels + (info->channels == 3));
    const vxs_layout layout = {.kind = VXS_LAYOUT_BUFFER,
                               .bytes = count * VXS_TEXEL_VALUES * vxs_type_bytes(info->type)};
    cl_mem *texels = &p->devices[device->index].texels;
    return *texels ? VXS_OK : vxs_memory_create_uncleared(device, &layout, texels);
}

static vxs_status launch(vxs_points *p, const vxs_slab *slab, points_kernel which, vxs_range groups,
                         uint32_t row, cl_mem stop)
{
    vxs_entry *entry;
    VXS_TRY(find_entry(p, slab, which, &entry));
    if (!vxs_range_length(groups))
        return VXS_OK;
    vxs_device *device = slab->device;
    const size_t d = device->index;
    const vxs_layout *layout = &slab->layout;
    const vxs_probe_info *info = &p->probe.info;
    const bool is_image = vxs_layout_is_image(layout);
    const uint32_t first_value = row * info->count * info->channels * (p->is_source ? 1 : 2);
    vxs_arguments arguments = {.entry = entry};
    vxs_pass_memory(&arguments, slab->front);
    vxs_pass_int4(&arguments, layout->size[1], layout->pitch * (is_image ? 1 : layout->stride),
                  layout->columns, slab->first);
    vxs_pass_int4(&arguments, layout->size[0], layout->size[2], slab->volume_nz, info->channels);
    vxs_pass_int4(&arguments, groups.begin, groups.end, layout->stride, vxs_layout_planes(layout));
    vxs_pass_bytes(&arguments, &first_value, sizeof first_value);
    vxs_pass_memory(&arguments, p->devices[d].starts);
    vxs_pass_memory(&arguments, p->devices[d].corners);
    vxs_pass_memory(&arguments, p->devices[d].weights);
    vxs_pass_memory(&arguments, p->batch.rows[d]);
    // Without a condition, `starts` serves as a `stop` that is never set, as its first word is 0.
    vxs_pass_memory(&arguments, stop ? stop : p->devices[d].starts);
    if (p->is_source && is_image) {
        VXS_TRY(reserve_texels(p, device));
        vxs_pass_memory(&arguments, p->devices[d].texels);
    }
    const uint32_t items =
        (uint32_t)vxs_min(MOST_ITEMS, vxs_min(entry->max_group, device->limits.max_group_axis[0]));
    const uint32_t parts =
        p->is_source ? layout->stride * vxs_layout_planes(layout) : info->channels;
    const vxs_grid grid = vxs_grid_cover((const uint32_t[]){vxs_range_length(groups), parts, 1},
                                         (const uint32_t[]){items, 1, 1});
    return vxs_context_launch(p->probe.ctx, device, &arguments, &grid, true, p->profile);
}

vxs_status vxs_points_launch(vxs_points *p, vxs_slab *slab, vxs_range slices, uint32_t step,
                             cl_mem stop)
{
    const uint32_t row = step - p->batch.first;
    const vxs_range groups = vxs_corners_groups_in(&p->corners, slices);
    // For a source, a step outside the batch is outside the signal, and nothing is added.
    if (vxs_range_length(slices) && (row >= p->batch.steps || !vxs_range_length(groups)))
        return VXS_OK;
    VXS_TRY(launch(p, slab, p->is_source ? ADD : SAMPLE, groups, row, stop));
    if (p->is_source && vxs_layout_is_image(&slab->layout))
        VXS_TRY(launch(p, slab, STORE, groups, row, stop));
    return VXS_OK;
}
