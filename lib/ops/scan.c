#include "ops/scan.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"

enum { MOST_ITEMS = 256, GROUP_RUNS = 8192, MOST_ITEM_RUNS = 2048, RUN = 4, MOST_GROUPS = 1 << 22 };

static size_t list_layouts(const vxs_scan *scan, const vxs_layout *layouts[2])
{
    size_t count = 0;
    for (; count < 2 && scan->volumes[count]; count++)
        layouts[count] = &scan->volumes[count]->slab.layout;
    return count;
}

static void write_program(const void *user, const char *key, vxs_text *source)
{
    const vxs_scan *scan = user;
    const vxs_layout *layouts[2];
    const size_t count = list_layouts(scan, layouts);
    vxs_text_add(source, key);
    vxs_reader_program_write(layouts, count, RUN,
                             (const char *const[]){vxs_cl_scan, scan->file, NULL}, source);
}

static vxs_status find_entry(const vxs_scan *scan, vxs_entry **entry)
{
    const vxs_layout *layouts[2];
    const size_t count = list_layouts(scan, layouts);
    vxs_text key = {0};
    vxs_text_add(&key, scan->preamble);
    vxs_reader_program_name(layouts, count, &key);
    vxs_status status = vxs_text_status(&key);
    if (status == VXS_OK)
        status = vxs_builtin_entry(scan->volumes[0]->ctx, scan->file, key.data, write_program, scan,
                                   entry);
    vxs_text_free(&key);
    return status;
}

static uint32_t group_items(const vxs_limits *limits, const vxs_entry *entry)
{
    const uint64_t most =
        vxs_min(vxs_min(limits->max_group, limits->max_group_axis[0]), entry->max_group);
    uint32_t items = limits->is_cpu && !limits->loop_limit ? 1 : MOST_ITEMS;
    while (items > 1 && items > most)
        items /= 2;
    return items;
}

static vxs_status launch(const vxs_scan *scan, vxs_entry *entry)
{
    vxs_context *ctx = scan->volumes[0]->ctx;
    const uint32_t *size = vxs_volume_size(scan->volumes[0]);
    const uint32_t items = group_items(&ctx->device.limits, entry);
    const uint32_t item_runs = (uint32_t)vxs_min(scan->weight * GROUP_RUNS / items, MOST_ITEM_RUNS);
    const uint32_t parts =
        (uint32_t)vxs_div_up(vxs_div_up(size[0], RUN) * size[1], (uint64_t)items * item_runs);
    const uint32_t at_once = (uint32_t)vxs_div_up(MOST_GROUPS, parts);
    for (uint32_t z = 0; z < size[2]; z += at_once) {
        vxs_arguments arguments = {.entry = entry};
        for (size_t i = 0; i < 2 && scan->volumes[i]; i++) {
            const vxs_slab *slab = &scan->volumes[i]->slab;
            vxs_pass_memory(&arguments, slab->front);
            vxs_pass_int4(&arguments, slab->layout.pitch, slab->layout.columns, 0, 0);
        }
        vxs_pass_int4(&arguments, size[0], size[1], size[2], scan->count);
        vxs_pass_int4(&arguments, z, parts, item_runs, scan->channel);
        vxs_pass_bytes(&arguments, scan->numbers, sizeof scan->numbers);
        vxs_pass_memory(&arguments, ctx->device.mailbox);
        const vxs_grid grid = {{items, 1, 1},
                               {parts * (uint32_t)vxs_min(at_once, size[2] - z), 1, 1}};
        VXS_TRY(vxs_entry_launch(&ctx->device, &arguments, &grid, false, NULL));
        ctx->launches++;
    }
    return VXS_OK;
}

static vxs_status exchange(const vxs_scan *scan, vxs_entry *entry)
{
    vxs_context *ctx = scan->volumes[0]->ctx;
    vxs_device *device = &ctx->device;
    if (!vxs_host_memory_reserve(device, scan->bytes, &ctx->staging)) // Pinned, for less delay.
        return vxs_fail_memory();
    memcpy(ctx->staging.data, scan->words, scan->bytes);
    VXS_TRY(vxs_mailbox_send(device, ctx->staging.data, scan->bytes));
    VXS_TRY(launch(scan, entry));
    VXS_TRY(vxs_memory_read_back(device, device->mailbox, scan->result_bytes, ctx->staging.data));
    memcpy(scan->words, ctx->staging.data, scan->result_bytes);
    return VXS_OK;
}

vxs_status vxs_scan_run(const vxs_scan *scan)
{
    VXS_TRY(vxs_op_check_channel(scan->volumes[0], scan->channel));
    for (size_t i = 0; i < (scan->volumes[1] ? 2 : 1); i++) {
        vxs_volume *vol = scan->volumes[i];
        VXS_TRY(vxs_volume_check_defined(vol));
        VXS_TRY(vxs_host_copy_flush(vol));
        VXS_TRY(vxs_volume_allocate(vol));
        vxs_overlap_order(vol, false);
    }
    vxs_entry *entry;
    VXS_TRY(find_entry(scan, &entry));
    const vxs_status status = exchange(scan, entry);
    if (status == VXS_OK)
        return vxs_context_settle(scan->volumes[0]->ctx);
    vxs_context_abandon(scan->volumes[0]->ctx);
    return status;
}

float vxs_unit_scale(double low, double high)
{
    const int exponent = ilogb(fmax(fabs(low), fabs(high)));
    return ldexpf(1, exponent > 126 ? -126 : exponent < -126 ? 126 : -exponent);
}
