#include "ops/reductions/scan.h"

#include <math.h>

#include "runtime/exec/reduction.h"
#include "runtime/launch/profile.h"
#include "support/convert.h"

enum { MOST_ITEMS = 256, GROUP_RUNS = 8192, MOST_ITEM_RUNS = 2048, RUN = 4, MOST_GROUPS = 1 << 22 };

// What a program depends on.
typedef struct program {
    const vxs_scan *scan;
    size_t count; // Of volumes.
    const vxs_layout *layouts[2];
} program;

static void write_program(const void *user, const char *key, vxs_text *source)
{
    const program *p = user;
    vxs_text_add(source, key);
    vxs_reader_program_write(p->layouts, p->count, RUN, p->scan->is_general,
                             (const char *const[]){vxs_cl_scan, p->scan->file, NULL}, source);
}

// Whether a group is one work-item, which then reads its part from start to end.
static bool walks_alone(const vxs_limits *limits)
{
    return vxs_prefers_long_loops(limits);
}

static vxs_status find_entry(const program *p, vxs_device *device, vxs_entry **entry)
{
    vxs_text key = {0};
    bool has_planes = false;
    for (size_t i = 0; i < p->count; i++)
        has_planes |= p->scan->volumes[i]->info.is_array;
    vxs_text_format(&key, "#define VXS_IN_DOUBLE %d\n#define VXS_HAS_PLANES %d\n%s",
                    p->scan->real == VXS_FLOAT64, has_planes, p->scan->preamble);
    vxs_text_format(&key, "#define VXS_WALKS_ALONE %d\n",
                    walks_alone(&device->limits) && !p->scan->is_general);
    vxs_reader_program_name(p->layouts, p->count, p->scan->is_general, &key);
    vxs_status status = vxs_text_status(&key);
    if (status == VXS_OK)
        status = vxs_builtin_entry(p->scan->volumes[0]->ctx, device, p->scan->file, key.data,
                                   write_program, p, entry);
    vxs_text_free(&key);
    return status;
}

static uint32_t group_items(const vxs_limits *limits, const vxs_entry *entry)
{
    const uint64_t most =
        vxs_min(vxs_min(limits->max_group, limits->max_group_axis[0]), entry->max_group);
    uint32_t items = walks_alone(limits) ? 1 : MOST_ITEMS;
    while (items > 1 && items > most)
        items /= 2;
    return items;
}

static vxs_profile_info *profile_of(const vxs_scan *scan)
{
    return vxs_profile_find(scan->volumes[0]->ctx, "voxslab", scan->name);
}

static vxs_status launch_scan(vxs_node *node, vxs_launch launch)
{
    const vxs_scan *scan = node->reduction->user;
    const vxs_range slices = vxs_range_length(scan->slices)
                                 ? vxs_range_common(launch.slices, scan->slices)
                                 : launch.slices;
    vxs_device *device = node->device;
    program p = {.scan = scan, .count = scan->volumes[1] ? 2 : 1};
    vxs_layout rows[2]; // Hide the planes from the program, which is told which rows to read.
    for (size_t i = 0; i < p.count; i++) {
        rows[i] = node->slabs[i]->layout;
        rows[i].planes = 0;
        p.layouts[i] = &rows[i];
    }
    vxs_entry *entry;
    VXS_TRY(find_entry(&p, device, &entry));
    vxs_profile_info *profile = profile_of(scan);
    if (!profile)
        return vxs_fail_memory();
    const uint32_t *size = vxs_volume_size(scan->volumes[0]);
    const uint32_t items = group_items(&device->limits, entry);
    const uint32_t item_runs = (uint32_t)vxs_min(scan->weight * GROUP_RUNS / items, MOST_ITEM_RUNS);
    const uint32_t parts =
        (uint32_t)vxs_div_up(vxs_div_up(size[0], RUN) * size[1], (uint64_t)items * item_runs);
    const uint32_t at_once = (uint32_t)vxs_div_up(MOST_GROUPS, parts);
    for (uint32_t z = slices.begin; z < slices.end; z += at_once) {
        vxs_arguments arguments = {.entry = entry};
        for (size_t i = 0; i < p.count; i++) {
            vxs_pass_memory(&arguments, node->slabs[i]->front);
            const uint32_t format = vxs_general_format(rows[i].type, (uint32_t[3]){0});
            vxs_pass_int4(&arguments, rows[i].pitch, scan->is_general ? format : rows[i].columns,
                          z - vxs_slab_index(node->slabs[i], z),
                          vxs_layout_planes(&node->slabs[i]->layout));
        }
        vxs_pass_int4(&arguments, size[0], size[1], size[2], scan->count);
        vxs_pass_int4(&arguments, z, parts, item_runs, scan->channel);
        double numbers[4];
        vxs_convert_values(numbers, scan->real, scan->numbers, VXS_FLOAT64, 4);
        vxs_pass_bytes(&arguments, numbers, 4 * (size_t)vxs_type_bytes(scan->real));
        vxs_pass_memory(&arguments, device->result_buffer);
        const vxs_grid grid = {{items, 1, 1},
                               {parts * (uint32_t)vxs_min(at_once, slices.end - z), 1, 1}};
        VXS_TRY(
            vxs_context_launch(scan->volumes[0]->ctx, device, &arguments, &grid, false, profile));
    }
    return VXS_OK;
}

static bool is_general(const vxs_scan *scan)
{
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add_string(&hash, scan->name);
    vxs_hash_add_string(&hash, scan->preamble);
    return vxs_builtin_is_general(hash, scan->volumes, scan->volumes[1] ? 2 : 1,
                                  vxs_product(vxs_volume_size(scan->volumes[0])));
}

vxs_status vxs_scan_run(vxs_scan *scan)
{
    scan->is_general = is_general(scan);
    VXS_TRY(vxs_reduce(&(vxs_reduction){.volumes = {scan->volumes[0], scan->volumes[1]},
                                        .channel = scan->channel,
                                        .launch = launch_scan,
                                        .merge = scan->merge,
                                        .user = scan,
                                        .words = scan->words,
                                        .bytes = scan->bytes,
                                        .result_bytes = scan->result_bytes}));
    vxs_profile_info *profile = profile_of(scan);
    if (!profile)
        return vxs_fail_memory();
    profile->runs++;
    profile->voxels += vxs_product(vxs_volume_size(scan->volumes[0]));
    for (size_t i = 0; i < 2 && scan->volumes[i]; i++) {
        const vxs_layout *layout = &scan->volumes[i]->layout;
        profile->bytes += vxs_layout_value_bytes(layout) / vxs_layout_planes(layout);
    }
    return VXS_OK;
}

uint32_t vxs_scan_real(const vxs_volume *a, const vxs_volume *b)
{
    const vxs_volume *wide = b && vxs_type_fits_float(a->info.type) ? b : a;
    if (vxs_type_fits_float(wide->info.type))
        return VXS_FLOAT32;
    if (!a->ctx->device.limits.lacks_fp64)
        return VXS_FLOAT64;
    if (wide->chunk_first == 0) // Warn for the first chunk only.
        vxs_log(&a->ctx->device.logger, VXS_LOG_WARNING,
                "this device has no fp64, so a reduction rounds the %s values of volume '%s' to "
                "float32",
                vxs_type_name(wide->info.type), wide->label);
    return VXS_FLOAT32;
}

double vxs_unit_scale(uint32_t real, double low, double high)
{
    const int exponent = ilogb(fmax(fabs(low), fabs(high))),
              most = real == VXS_FLOAT64 ? 1022 : 126;
    return ldexp(1, exponent > most ? -most : exponent < -most ? most : -exponent);
}
