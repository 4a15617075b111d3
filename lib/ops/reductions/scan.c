#include "ops/reductions/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/place.h"
#include "runtime/slab.h"
#include "support/convert.h"

enum { MOST_ITEMS = 256, GROUP_RUNS = 8192, MOST_ITEM_RUNS = 2048, RUN = 4, MOST_GROUPS = 1 << 22 };

typedef struct survey {
    const vxs_scan *scan;
    vxs_context *ctx;
    size_t count;                            // Of volumes.
    vxs_volume *windows[VXS_MAX_DEVICES][2]; // For slices that are not on the lane that reads them.
    vxs_volume *slabs[2];                    // Of the launch that is being made.
    const vxs_layout *layouts[2];
} survey;

static void write_program(const void *user, const char *key, vxs_text *source)
{
    const survey *s = user;
    vxs_text_add(source, key);
    vxs_reader_program_write(s->layouts, s->count, RUN,
                             (const char *const[]){vxs_cl_scan, s->scan->file, NULL}, source);
}

static vxs_status find_entry(const survey *s, vxs_context *lane, vxs_entry **entry)
{
    vxs_text key = {0};
    vxs_text_format(&key, "#define VXS_IN_DOUBLE %d\n%s", s->scan->real == VXS_FLOAT64,
                    s->scan->preamble);
    vxs_reader_program_name(s->layouts, s->count, &key);
    vxs_status status = vxs_text_status(&key);
    if (status == VXS_OK)
        status = vxs_builtin_entry(lane, s->scan->file, key.data, write_program, s, entry);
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

static vxs_status launch(const survey *s, vxs_context *lane, vxs_range slices)
{
    const vxs_scan *scan = s->scan;
    vxs_entry *entry;
    VXS_TRY(find_entry(s, lane, &entry));
    const uint32_t *size = vxs_volume_size(scan->volumes[0]);
    const uint32_t items = group_items(&lane->device.limits, entry);
    const uint32_t item_runs = (uint32_t)vxs_min(scan->weight * GROUP_RUNS / items, MOST_ITEM_RUNS);
    const uint32_t parts =
        (uint32_t)vxs_div_up(vxs_div_up(size[0], RUN) * size[1], (uint64_t)items * item_runs);
    const uint32_t at_once = (uint32_t)vxs_div_up(MOST_GROUPS, parts);
    for (uint32_t z = slices.begin; z < slices.end; z += at_once) {
        vxs_arguments arguments = {.entry = entry};
        for (size_t i = 0; i < s->count; i++) {
            vxs_pass_memory(&arguments, s->slabs[i]->slab.front);
            vxs_pass_int4(&arguments, s->layouts[i]->pitch, s->layouts[i]->columns,
                          z - vxs_slab_place(scan->volumes[i], s->slabs[i], z), 0);
        }
        vxs_pass_int4(&arguments, size[0], size[1], size[2], scan->count);
        vxs_pass_int4(&arguments, z, parts, item_runs, scan->channel);
        double numbers[4];
        vxs_convert_values(numbers, scan->real, scan->numbers, VXS_FLOAT64, 4);
        vxs_pass_bytes(&arguments, numbers, 4 * (size_t)vxs_type_bytes(scan->real));
        vxs_pass_memory(&arguments, lane->device.mailbox);
        const vxs_grid grid = {{items, 1, 1},
                               {parts * (uint32_t)vxs_min(at_once, slices.end - z), 1, 1}};
        VXS_TRY(vxs_entry_launch(&lane->device, &arguments, &grid, false, NULL));
        lane->launches++;
    }
    return VXS_OK;
}

// Finds or fills a slab of each volume on the lane, and shortens `slices` to what they all hold.
static vxs_status gather_slabs(survey *s, size_t lane, vxs_range *slices)
{
    for (size_t i = 0; i < s->count; i++) {
        const vxs_part *part = vxs_parts_find(s->scan->volumes[i], slices->begin);
        const bool is_here = part->slab && part->slab->ctx == s->ctx->lanes[lane];
        s->slabs[i] = is_here ? part->slab : s->windows[lane][i];
        if (!s->slabs[i])
            return vxs_fail(VXS_ERR_INVALID, "slice %u is on no device", slices->begin);
        s->layouts[i] = &s->slabs[i]->slab.layout;
        slices->end = (uint32_t)vxs_min(
            slices->end, is_here ? part->slices.end : slices->begin + s->slabs[i]->info.nz);
    }
    for (size_t i = 0; i < s->count; i++)
        if (s->slabs[i] == s->windows[lane][i])
            VXS_TRY(vxs_slab_load(s->scan->volumes[i], s->slabs[i], (vxs_span){{*slices}},
                                  &s->ctx->lanes[lane]->device.queue));
    return VXS_OK;
}

// The lane takes the slices that it has of the first volume. Streamed ones are the first lane's.
static vxs_status begin_lane(survey *s, size_t lane)
{
    const vxs_scan *scan = s->scan;
    vxs_context *ctx = s->ctx->lanes[lane];
    vxs_device *device = &ctx->device;
    if (!vxs_host_memory_reserve(device, scan->bytes, &ctx->results)) // Pinned, for less delay.
        return vxs_fail_memory();
    memcpy(ctx->results.data, scan->words, scan->bytes);
    VXS_TRY(vxs_mailbox_send(device, ctx->results.data, scan->bytes));
    vxs_range left = scan->volumes[0]->parts.partition.shares[lane].slices;
    for (vxs_range some; left.begin < left.end; left.begin = some.end) {
        some = left;
        VXS_TRY(gather_slabs(s, lane, &some));
        VXS_TRY(launch(s, ctx, some));
    }
    if (s->ctx->lane_count > 1)
        vxs_queue_flush(&device->queue);
    return VXS_OK;
}

static bool needs_windows(const vxs_scan *scan)
{
    const vxs_partition *first = &scan->volumes[0]->parts.partition;
    return first->placement == VXS_PLACEMENT_STREAMED ||
           (scan->volumes[1] &&
            memcmp(first, &scan->volumes[1]->parts.partition, sizeof *first) != 0);
}

// Making room may move either volume out, so each gets one.
static vxs_status add_windows(survey *s, size_t lane)
{
    vxs_context *ctx = s->ctx->lanes[lane];
    for (size_t i = 0; i < s->count; i++) {
        const vxs_volume *vol = s->scan->volumes[i];
        const vxs_room room = vxs_place_demand(s->ctx, vol->info.nz).rooms[lane];
        const uint32_t slices =
            (uint32_t)vxs_max(vxs_place_spare_slices(&vol->slab.layout, &room), 1);
        const uint64_t bytes = vxs_layout_of_slices(room.limits, &vol->slab.layout, slices).bytes;
        VXS_TRY(vxs_place_make_room(s->ctx, lane, bytes));
        VXS_TRY(vxs_device_check_room(&ctx->device, bytes, "streaming a volume"));
        VXS_TRY(vxs_slab_create(vol, ctx, slices, &s->windows[lane][i]));
        VXS_TRY(vxs_volume_allocate(s->windows[lane][i]));
    }
    return VXS_OK;
}

static vxs_status run_on_lanes(survey *s)
{
    const vxs_scan *scan = s->scan;
    const bool has_windows = needs_windows(scan);
    for (size_t lane = 0; has_windows && lane < s->ctx->lane_count; lane++)
        VXS_TRY(add_windows(s, lane));
    for (size_t i = 0; i < s->count; i++) {
        VXS_TRY(vxs_parts_allocate(scan->volumes[i], false));
        vxs_overlap_order(scan->volumes[i], false);
    }
    for (size_t lane = 0; lane < s->ctx->lane_count; lane++)
        VXS_TRY(begin_lane(s, lane));
    for (size_t i = 0; i < s->ctx->lane_count; i++) {
        vxs_context *lane = s->ctx->lanes[i];
        VXS_TRY(vxs_memory_read_back(&lane->device, lane->device.mailbox, scan->result_bytes,
                                     lane->results.data));
        scan->merge(scan, lane->results.data);
    }
    return VXS_OK;
}

static vxs_status merge_ranks(const vxs_scan *scan, vxs_ranks *ranks)
{
    const vxs_ranks_desc *link = &ranks->link;
    char *all = calloc(link->count, scan->result_bytes);
    vxs_status status = vxs_ranks_agree(ranks, all ? VXS_OK : vxs_fail_memory());
    if (status == VXS_OK)
        status = link->gather(link->user, scan->words, all, scan->result_bytes);
    for (uint32_t rank = 0; status == VXS_OK && rank < link->count; rank++)
        if (rank != link->rank)
            scan->merge(scan, all + rank * scan->result_bytes);
    free(all);
    return status;
}

vxs_status vxs_scan_run(const vxs_scan *scan)
{
    survey s = {.scan = scan, .ctx = scan->volumes[0]->ctx, .count = scan->volumes[1] ? 2 : 1};
    VXS_TRY(vxs_op_check_channel(scan->volumes[0], scan->channel));
    for (size_t i = 0; i < s.count; i++) {
        VXS_TRY(vxs_volume_check_defined(scan->volumes[i]));
        VXS_TRY(vxs_host_copy_flush(scan->volumes[i]));
    }
    vxs_status status = run_on_lanes(&s);
    if (status == VXS_OK)
        status = vxs_context_settle(s.ctx);
    else
        vxs_context_abandon(s.ctx);
    for (size_t i = 0; i < 2 * s.ctx->lane_count; i++)
        vxs_volume_free(s.windows[i / 2][i % 2]);
    VXS_TRY(status);
    return vxs_has_ranks(&s.ctx->ranks) ? merge_ranks(scan, &s.ctx->ranks) : VXS_OK;
}

void vxs_add_words(uint32_t *sum, const uint32_t *term, size_t count)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < count; i++, carry >>= 32)
        sum[i] = (uint32_t)(carry += (uint64_t)sum[i] + term[i]);
}

uint32_t vxs_scan_real(const vxs_volume *a, const vxs_volume *b)
{
    const vxs_volume *wide = b && vxs_type_fits_float(a->info.type) ? b : a;
    if (vxs_type_fits_float(wide->info.type))
        return VXS_FLOAT32;
    if (!a->ctx->device.limits.lacks_fp64)
        return VXS_FLOAT64;
    vxs_log(
        &a->ctx->device.logger, VXS_LOG_WARNING,
        "this device has no fp64, so a reduction rounds the %s values of volume '%s' to float32",
        vxs_type_name(wide->info.type), wide->label);
    return VXS_FLOAT32;
}

double vxs_unit_scale(uint32_t real, double low, double high)
{
    const int exponent = ilogb(fmax(fabs(low), fabs(high))),
              most = real == VXS_FLOAT64 ? 1022 : 126;
    return ldexp(1, exponent > most ? -most : exponent < -most ? most : -exponent);
}
