#include "runtime/volume/placement.h"

#include "runtime/volume/scratch.h"
#include "runtime/volume/shortage.h"

enum { MOST_SPARE_BYTES = 256 << 20, SPARE_SHARE = 4 };

uint64_t vxs_placement_others_bytes(const vxs_context *ctx, size_t device)
{
    uint64_t bytes = ctx->devices[device]->reserved_bytes;
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next)
        bytes -= vol->is_needed ? vxs_slabs_bytes(vol, ctx->devices[device]) : 0;
    return bytes;
}

static uint64_t room_left(const vxs_context *ctx, size_t device, bool moves_others)
{
    uint64_t taken = vxs_placement_others_bytes(ctx, device);
    for (const vxs_volume *vol = ctx->volumes; vol && moves_others; vol = vol->next)
        if (!vol->is_needed && vxs_volume_may_move(vol))
            taken -= vxs_slabs_bytes(vol, ctx->devices[device]);
    const uint64_t limit = ctx->devices[device]->limits.max_memory;
    return limit - vxs_min(taken, limit);
}

vxs_partition_request vxs_placement_request(const vxs_context *ctx, uint32_t nz)
{
    vxs_partition_request request = {
        .nz = nz, .slices = vxs_own_share(&ctx->ranks, nz), .device_count = ctx->device_count};
    for (size_t i = 0; i < ctx->device_count; i++) {
        const vxs_device *device = ctx->devices[i];
        request.budgets[i] = (vxs_budget){&device->limits, room_left(ctx, i, true), device->speed,
                                          vxs_has_halo_buffers(ctx, device)};
    }
    return request;
}

bool vxs_placement_resident(const vxs_context *ctx, const vxs_partition_request *request,
                            vxs_partition *out)
{
    *out = vxs_partition_whole(request->nz);
    const bool is_one_piece =
        vxs_context_is_alone(ctx) || (request->nz == 1 && !vxs_has_ranks(&ctx->ranks));
    return (is_one_piece && vxs_partition_fits(out, request)) || vxs_partition_split(request, out);
}

// Adds to `bytes` what the other volumes already take on the host.
static uint64_t bytes_on_host(const vxs_context *ctx, uint64_t bytes)
{
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next)
        if (!vol->is_needed && vol->partition.placement == VXS_PLACEMENT_STREAMED)
            bytes = vxs_add(bytes, vxs_volume_host_bytes(vol));
    return bytes;
}

static vxs_status refuse_host(const vxs_device *device, uint64_t bytes)
{
    return vxs_fail(VXS_ERR_TOO_LARGE,
                    "it exceeds the device's memory of %s, and streaming needs %s%s on the host, "
                    "which has %s%s; use a smaller size or stored type, or more machines",
                    vxs_bytes_text(device->limits.max_memory).text,
                    bytes == UINT64_MAX ? "over " : "", vxs_bytes_text(bytes).text,
                    vxs_bytes_text(device->host_memory).text,
                    device->has_host_limit ? " within this process's memory limit" : "");
}

static vxs_status check_host(const vxs_context *ctx, uint64_t bytes)
{
    bytes = bytes_on_host(ctx, bytes);
    return bytes <= ctx->device.host_memory ? VXS_OK : refuse_host(&ctx->device, bytes);
}

vxs_status vxs_placement_fit_host(const vxs_context *ctx, uint64_t bytes,
                                  const vxs_partition_request *request, vxs_partition *streamed)
{
    const vxs_device *device = &ctx->device;
    VXS_TRY(check_host(ctx, bytes));
    if (!device->facts.shares_host_memory)
        return VXS_OK;
    bytes = vxs_add(bytes_on_host(ctx, bytes), vxs_placement_others_bytes(ctx, 0));
    const uint64_t with_slots = vxs_add(bytes, vxs_partition_bytes(streamed, 0, request));
    if (with_slots <= device->host_memory)
        return VXS_OK;
    vxs_partition_request thinner = *request;
    thinner.budgets[0].bytes = device->host_memory - vxs_min(bytes, device->host_memory);
    return vxs_partition_stream(&thinner, streamed) ? VXS_OK : refuse_host(device, with_slots);
}

vxs_status vxs_placement_make_room(vxs_context *ctx, size_t device, uint64_t bytes)
{
    if (room_left(ctx, device, false) < bytes)
        vxs_scratch_make_room(ctx, UINT64_MAX);
    // Free what is cheapest to lose first: second copies, then volumes that hold only zeros, and
    // last those whose values must be downloaded.
    enum { SECOND_COPIES, ZEROS, VALUES, STAGES };
    for (int stage = 0; stage < STAGES; stage++)
        for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
            if (room_left(ctx, device, false) >= bytes)
                return VXS_OK;
            if (vol->is_needed || !vxs_volume_may_move(vol) ||
                !vxs_slabs_bytes(vol, ctx->devices[device]))
                continue;
            if (stage == SECOND_COPIES)
                vxs_slabs_free_spares(vol);
            else if (stage == VALUES || !vxs_slabs_have_values(vol))
                VXS_TRY(vxs_slabs_move_out(vol));
        }
    return VXS_OK;
}

static vxs_status make_room_for_whole(vxs_volume *vol)
{
    vxs_context *ctx = vol->ctx;
    const vxs_layout *layout = &vol->layout;
    if (vxs_has_ranks(&ctx->ranks))
        return vxs_fail(
            VXS_ERR_UNSUPPORTED,
            "this call needs the whole volume on one device, but ranks split every volume");
    if (!vxs_layout_fits(&ctx->device.limits, layout))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "this call needs the whole volume in one allocation, and %s is larger than "
                        "the device allows; use a smaller size or "
                        "stored type, or read and write boxes",
                        vxs_layout_name(layout).text);
    if (layout->bytes <= room_left(ctx, 0, true))
        return vxs_placement_make_room(ctx, 0, layout->bytes);
    vxs_scratch_make_room(ctx, layout->bytes);
    return vxs_budget_check(&ctx->device, layout->bytes, vxs_layout_name(layout).text,
                            ctx->info.keep_whole);
}

static vxs_status plan_new(vxs_volume *vol, vxs_partition *partition)
{
    vxs_context *ctx = vol->ctx;
    const vxs_memory_need need = {&vol->layout, 1};
    vxs_scratch_make_room(ctx, need.layout->bytes);
    vxs_partition_request request = vxs_placement_request(ctx, vol->info.nz);
    request.needs = &need;
    request.need_count = 1;

    vxs_partition_request beside_others = request;
    beside_others.wanted_halo = vxs_placement_first_halo(vxs_range_length(request.slices));
    for (size_t device = 0; device < ctx->device_count; device++)
        beside_others.budgets[device].bytes = room_left(ctx, device, false);
    if (vxs_placement_resident(ctx, &beside_others, partition))
        return VXS_OK;
    const uint64_t bytes = vxs_volume_host_bytes(vol);
    vxs_status status = check_host(ctx, bytes);
    if (status == VXS_OK)
        status = vxs_partition_stream(&request, partition)
                     ? vxs_placement_fit_host(ctx, bytes, &request, partition)
                     : vxs_partition_refuse(&request);
    return status == VXS_OK
               ? status
               : vxs_fail(status, "%s: %s", vxs_layout_name(need.layout).text, vxs_last_error());
}

static vxs_status place_new(void *volume)
{
    vxs_volume *vol = volume;
    vxs_partition partition = vxs_partition_whole(vol->info.nz);
    VXS_TRY(vxs_volume_may_move(vol) ? plan_new(vol, &partition) : make_room_for_whole(vol));
    return vxs_slabs_place(vol, &partition);
}

vxs_status vxs_placement_new(vxs_volume *vol)
{
    return vxs_within_memory(vol->ctx, place_new, vol);
}

// Whether the slab is reserved but not allocated, and no longer fits. That happens only after the
// budget has been lowered; see shortage.h.
static bool is_overdrawn(const vxs_slab *slab)
{
    return slab->device && !slab->front && !vxs_budget_has_room(slab->device, 0);
}

static vxs_status move_others_out(vxs_volume *vol)
{
    vxs_context *ctx = vol->ctx;
    vol->is_needed = true;
    const vxs_status status = vxs_placement_make_room(ctx, 0, vxs_slabs_bytes(vol, &ctx->device));
    vol->is_needed = false;
    VXS_TRY(status);
    vxs_slab_release(vol->slabs); // So that the message does not count it twice.
    const vxs_status room =
        vxs_budget_check(&ctx->device, vol->layout.bytes, "it", ctx->info.keep_whole);
    vxs_slab_reserve(vol->slabs);
    return vxs_volume_prefix_error(vol->label, room);
}

static vxs_status place_whole(void *volume)
{
    vxs_volume *vol = volume;
    if (!vxs_volume_is_whole(vol)) {
        const vxs_partition whole = vxs_partition_whole(vol->info.nz);
        vol->is_needed = true;
        const vxs_status status = make_room_for_whole(vol);
        vol->is_needed = false;
        VXS_TRY(vxs_volume_prefix_error(vol->label, status));
        VXS_TRY(vxs_slabs_move_out(vol));
        VXS_TRY(vxs_slabs_place(vol, &whole));
    }
    if (is_overdrawn(vol->slabs))
        VXS_TRY(move_others_out(vol));
    return vxs_slabs_allocate(vol, 1);
}

vxs_status vxs_placement_whole(vxs_volume *vol)
{
    return vxs_within_memory(vol->ctx, place_whole, vol);
}

typedef struct allocation {
    vxs_volume *vol;
    vxs_range slices;
    bool will_fill;
} allocation;

static vxs_status move_to_host(vxs_volume *vol)
{
    const uint64_t bytes = vxs_volume_host_bytes(vol);
    VXS_TRY(vxs_volume_prefix_error(vol->label, check_host(vol->ctx, bytes)));
    return vxs_slabs_move_out(vol);
}

static vxs_status allocate(void *wanted)
{
    const allocation *a = wanted;
    vxs_volume *vol = a->vol;
    for (uint32_t z = a->slices.begin; z < a->slices.end;) {
        if (is_overdrawn(vxs_slabs_find(vol, z))) {
            const bool stays = vxs_volume_is_whole(vol) && !vxs_volume_may_move(vol);
            VXS_TRY(stays ? move_others_out(vol) : move_to_host(vol));
            z = a->slices.begin;
        }
        vxs_slab *slab = vxs_slabs_find(vol, z);
        VXS_TRY(a->will_fill && vxs_volume_is_whole(vol) ? vxs_slabs_allocate_to_fill(vol)
                                                         : vxs_slabs_allocate_one(vol, slab, 1));
        z = slab->slices.end;
    }
    return VXS_OK;
}

vxs_status vxs_placement_allocate(vxs_volume *vol, vxs_range slices, bool will_fill)
{
    slices = vxs_range_common(slices, vxs_own_share(&vol->ctx->ranks, vol->info.nz));
    return vxs_within_memory(vol->ctx, allocate, &(allocation){vol, slices, will_fill});
}

uint32_t vxs_placement_spare_slices(const vxs_layout *layout, const vxs_partition_request *request)
{
    uint64_t slices = layout->size[2];
    for (size_t d = 0; d < request->device_count; d++) {
        vxs_limits limits = *request->budgets[d].limits;
        limits.max_alloc = vxs_min(
            limits.max_alloc, vxs_min(request->budgets[d].bytes / SPARE_SHARE, MOST_SPARE_BYTES));
        slices = vxs_min(slices, vxs_layout_most_slices(&limits, layout));
    }
    return (uint32_t)slices;
}

vxs_status vxs_placement_common_spare_slices(vxs_context *ctx, const vxs_layout *layout,
                                             uint32_t *slices)
{
    const vxs_partition_request request = vxs_placement_request(ctx, layout->size[2]);
    *slices = vxs_placement_spare_slices(layout, &request);
    return vxs_ranks_least(&ctx->ranks, slices);
}
