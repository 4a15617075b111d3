#include "runtime/place.h"

#include "runtime/scratch.h"

// A new volume's halo suits most runs, which then need not move it.
enum { DEEPEST_FIRST_HALO = 8, SLICES_A_FIRST_HALO = 32 };

enum { MOST_SPARE_BYTES = 256 << 20, SPARE_SHARE = 4 };

uint64_t vxs_place_others_bytes(const vxs_context *ctx, size_t lane)
{
    uint64_t bytes = ctx->lanes[lane]->device.booked_bytes;
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next)
        bytes -= vol->is_claimed ? vxs_parts_bytes(vol, ctx->lanes[lane]) : 0;
    return bytes;
}

static uint64_t room_left(const vxs_context *ctx, size_t lane, bool moves_others)
{
    uint64_t taken = vxs_place_others_bytes(ctx, lane);
    for (const vxs_volume *vol = ctx->volumes; vol && moves_others; vol = vol->next)
        if (!vol->is_claimed && vxs_volume_may_move(vol))
            taken -= vxs_parts_bytes(vol, ctx->lanes[lane]);
    const uint64_t limit = ctx->lanes[lane]->device.limits.max_memory;
    return limit - vxs_min(taken, limit);
}

vxs_demand vxs_place_demand(const vxs_context *ctx, uint32_t nz)
{
    vxs_demand demand = {.nz = nz,
                         .slices = vxs_rank_share(&ctx->ranks, ctx->ranks.link.rank, nz),
                         .room_count = ctx->lane_count};
    for (size_t i = 0; i < ctx->lane_count; i++) {
        const vxs_context *lane = ctx->lanes[i];
        demand.rooms[i] = (vxs_room){&lane->device.limits, room_left(ctx, i, true), lane->speed,
                                     vxs_lane_has_inbox(lane)};
    }
    return demand;
}

bool vxs_place_resident(const vxs_context *ctx, const vxs_demand *demand, vxs_partition *out)
{
    *out = vxs_partition_whole(demand->nz);
    const bool is_one_piece =
        vxs_context_is_alone(ctx) || (demand->nz == 1 && !vxs_has_ranks(&ctx->ranks));
    return (is_one_piece && vxs_partition_fits(out, demand)) || vxs_partition_split(demand, out);
}

vxs_status vxs_place_check_host(const vxs_context *ctx, uint64_t bytes)
{
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next)
        if (!vol->is_claimed && vol->info.placement == VXS_PLACEMENT_STREAMED)
            bytes = vxs_add(bytes, vol->info.bytes);
    if (bytes <= vxs_physical_bytes())
        return VXS_OK;
    return vxs_fail(VXS_ERR_TOO_LARGE,
                    "it is past the device's memory of %s, and streaming needs %s%s on the host, "
                    "which has %s; use a smaller size or stored type, or more machines",
                    vxs_bytes_text(ctx->device.limits.max_memory).text,
                    bytes == UINT64_MAX ? "over " : "", vxs_bytes_text(bytes).text,
                    vxs_bytes_text(vxs_physical_bytes()).text);
}

vxs_status vxs_place_make_room(vxs_context *ctx, size_t lane, uint64_t bytes)
{
    if (room_left(ctx, lane, false) < bytes)
        vxs_scratch_make_room(ctx, UINT64_MAX);
    enum { SECOND_COPIES, ZEROS, VALUES, STAGES };
    for (int stage = 0; stage < STAGES; stage++)
        for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
            if (room_left(ctx, lane, false) >= bytes)
                return VXS_OK;
            if (vol->is_claimed || !vxs_volume_may_move(vol) ||
                !vxs_parts_bytes(vol, ctx->lanes[lane]))
                continue;
            if (stage == SECOND_COPIES)
                vxs_parts_free_second_copy(vol);
            else if (stage == VALUES || !vxs_parts_have_values(vol))
                VXS_TRY(vxs_parts_move_out(vol));
        }
    return VXS_OK;
}

static vxs_status make_room_for_whole(vxs_volume *vol)
{
    vxs_context *ctx = vol->ctx;
    const vxs_layout *layout = &vol->slab.layout;
    if (vxs_has_ranks(&ctx->ranks))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "it must be whole, and ranks split every volume");
    if (!vxs_layout_fits(&ctx->device.limits, layout))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "it must be whole, and %s is past one allocation; use a smaller size or "
                        "stored type, or read and write boxes",
                        vxs_layout_name(layout).text);
    if (layout->bytes <= room_left(ctx, 0, true))
        return vxs_place_make_room(ctx, 0, layout->bytes);
    vxs_scratch_make_room(ctx, layout->bytes);
    return vxs_device_check_room(&ctx->device, layout->bytes, vxs_layout_name(layout).text);
}

static vxs_status plan_new(vxs_volume *vol, vxs_partition *partition)
{
    vxs_context *ctx = vol->ctx;
    const vxs_claim claim = {&vol->slab.layout, 1};
    vxs_scratch_make_room(ctx, claim.layout->bytes);
    vxs_demand demand = vxs_place_demand(ctx, vol->info.nz);
    demand.claims = &claim;
    demand.claim_count = 1;

    vxs_demand beside_others = demand;
    beside_others.wanted_halo = (uint32_t)vxs_min(
        DEEPEST_FIRST_HALO, vxs_div_up(vxs_range_length(demand.slices), SLICES_A_FIRST_HALO));
    for (size_t lane = 0; lane < ctx->lane_count; lane++)
        beside_others.rooms[lane].bytes = room_left(ctx, lane, false);
    if (vxs_place_resident(ctx, &beside_others, partition))
        return VXS_OK;
    const vxs_status status =
        !vxs_partition_stream(&demand, partition)
            ? vxs_partition_refuse(&demand)
            : vxs_place_check_host(ctx, vxs_mul(vxs_range_length(demand.slices),
                                                vxs_layout_slice_bytes(claim.layout)));
    return status == VXS_OK
               ? status
               : vxs_fail(status, "%s: %s", vxs_layout_name(claim.layout).text, vxs_last_error());
}

vxs_status vxs_place_new(vxs_volume *vol)
{
    vxs_partition partition = vxs_partition_whole(vol->info.nz);
    VXS_TRY(vxs_volume_may_move(vol) ? plan_new(vol, &partition) : make_room_for_whole(vol));
    return vxs_parts_create(vol, &partition);
}

vxs_status vxs_place_whole(vxs_volume *vol)
{
    if (vxs_volume_is_whole(vol))
        return VXS_OK;
    const vxs_partition whole = vxs_partition_whole(vol->info.nz);
    vol->is_claimed = true;
    const vxs_status status = make_room_for_whole(vol);
    vol->is_claimed = false;
    VXS_TRY(vxs_volume_blame(vol->label, status));
    VXS_TRY(vxs_parts_move_out(vol));
    return vxs_parts_move_in(vol, &whole);
}

uint32_t vxs_place_spare_slices(const vxs_layout *layout, const vxs_room *room)
{
    vxs_limits limits = *room->limits;
    limits.max_alloc =
        vxs_min(limits.max_alloc, vxs_min(room->bytes / SPARE_SHARE, MOST_SPARE_BYTES));
    return (uint32_t)vxs_min(vxs_layout_most_slices(&limits, layout), layout->size[2]);
}

vxs_status vxs_place_common_spare_slices(vxs_context *ctx, const vxs_layout *layout,
                                         uint32_t *slices)
{
    const vxs_demand demand = vxs_place_demand(ctx, layout->size[2]);
    *slices = demand.nz;
    for (size_t lane = 0; lane < demand.room_count; lane++)
        *slices = (uint32_t)vxs_min(*slices, vxs_place_spare_slices(layout, &demand.rooms[lane]));
    return vxs_ranks_least(&ctx->ranks, slices);
}
