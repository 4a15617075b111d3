#include "plan/slabs.h"

#include <inttypes.h>

#include "support/text.h"

// A streamed slab's slot holds this many halos. A deeper halo allows more steps for each
// upload, but its slices are sent and computed twice.
enum { GPU_HALOS_A_VISIT = 4, CPU_HALOS_A_VISIT = 8 };

uint32_t vxs_partition_thickness(const vxs_partition *partition, size_t device)
{
    const vxs_share *share = &partition->shares[device];
    return share->slabs ? (uint32_t)vxs_div_up(vxs_range_length(share->slices), share->slabs) : 0;
}

uint32_t vxs_partition_capacity(const vxs_partition *partition, size_t device, uint32_t nz)
{
    const uint64_t thickness = vxs_partition_thickness(partition, device);
    return thickness ? (uint32_t)vxs_min(thickness + 2ULL * partition->halo, nz) : 0;
}

static uint32_t most_slices(const vxs_partition_request *request, const vxs_limits *limits)
{
    uint32_t most = request->nz;
    for (size_t i = 0; i < request->need_count; i++)
        most = (uint32_t)vxs_min(most, vxs_layout_most_slices(limits, request->needs[i].layout));
    return most;
}

static uint64_t slab_bytes(const vxs_partition_request *request, const vxs_limits *limits,
                           uint32_t slices, bool with_copies)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < request->need_count && slices; i++) {
        const vxs_memory_need *need = &request->needs[i];
        const uint64_t one = vxs_layout_of_slices(limits, need->layout, slices).bytes;
        bytes = vxs_add(bytes, vxs_mul(one, with_copies ? need->copies : 1));
    }
    return bytes;
}

uint64_t vxs_partition_bytes(const vxs_partition *partition, size_t device,
                             const vxs_partition_request *request)
{
    const vxs_budget *budget = &request->budgets[device];
    const uint32_t capacity = vxs_partition_capacity(partition, device, request->nz);
    const uint64_t slabs = partition->slots ? partition->slots : partition->shares[device].slabs;
    const uint64_t bytes = vxs_mul(slabs, slab_bytes(request, budget->limits, capacity, true));
    if (!budget->has_halo_buffers || partition->placement != VXS_PLACEMENT_SPLIT)
        return bytes;
    const uint32_t buffered = (uint32_t)vxs_min(partition->halo, capacity);
    return vxs_add(bytes, vxs_mul(2, slab_bytes(request, budget->limits, buffered, false)));
}

static bool share_fits(const vxs_partition *partition, size_t device,
                       const vxs_partition_request *request)
{
    const vxs_budget *budget = &request->budgets[device];
    const uint32_t capacity = vxs_partition_capacity(partition, device, request->nz);
    if (partition->shares[device].slabs > VXS_MAX_SLABS)
        return false;
    for (size_t i = 0; i < request->need_count && capacity; i++) {
        const vxs_layout slab =
            vxs_layout_of_slices(budget->limits, request->needs[i].layout, capacity);
        if (!vxs_layout_fits(budget->limits, &slab))
            return false;
    }
    return vxs_partition_bytes(partition, device, request) <= budget->bytes;
}

bool vxs_partition_fits(const vxs_partition *partition, const vxs_partition_request *request)
{
    for (size_t device = 0; device < request->device_count; device++)
        if (!share_fits(partition, device, request))
            return false;
    return partition->placement == VXS_PLACEMENT_WHOLE || partition->halo >= request->least_halo;
}

vxs_partition vxs_partition_whole(uint32_t nz)
{
    return (vxs_partition){.placement = VXS_PLACEMENT_WHOLE, .shares = {{{0, nz}, 1}}};
}

// Cuts `slices` into the fewest slabs that hold at most `capacity` slices each, halos included.
static vxs_share cut(vxs_range slices, uint32_t capacity, uint32_t halo, uint32_t nz)
{
    const uint64_t thickness = capacity >= nz ? nz : capacity - vxs_min(2ULL * halo, capacity);
    return (vxs_share){slices,
                       (uint32_t)vxs_div_up(vxs_range_length(slices), vxs_max(thickness, 1))};
}

static bool assign(const vxs_partition_request *request, size_t device, vxs_range slices,
                   vxs_partition *out)
{
    const uint32_t capacity = most_slices(request, request->budgets[device].limits);
    out->shares[device] = cut(slices, capacity, out->halo, request->nz);
    return share_fits(out, device, request);
}

static uint32_t largest_share(const vxs_partition_request *request, size_t device,
                              vxs_partition *trial)
{
    uint32_t fits = 0, too_many = vxs_range_length(request->slices);
    if (assign(request, device, (vxs_range){0, too_many}, trial))
        return too_many;
    while (fits + 1 < too_many) {
        const uint32_t middle = fits + (too_many - fits) / 2;
        *(assign(request, device, (vxs_range){0, middle}, trial) ? &fits : &too_many) = middle;
    }
    return fits;
}

// Gives each device one slice, and shares the rest by speed, up to each device's `most`.
static bool share_out(const vxs_partition_request *request, const uint32_t most[],
                      uint32_t counts[])
{
    uint32_t left = vxs_range_length(request->slices);
    for (size_t i = 0; i < request->device_count; i++)
        left -= counts[i] = left && most[i];
    while (left) {
        double speed = 0;
        for (size_t i = 0; i < request->device_count; i++)
            speed += counts[i] < most[i] ? request->budgets[i].speed : 0;
        if (speed <= 0)
            return false;
        const double offered = left;
        for (size_t i = 0; i < request->device_count; i++) {
            const uint64_t due =
                vxs_max((uint64_t)(offered * request->budgets[i].speed / speed), 1);
            const uint32_t taken = (uint32_t)vxs_min(vxs_min(due, left), most[i] - counts[i]);
            counts[i] += taken;
            left -= taken;
        }
    }
    return true;
}

static bool split_with_halo(const vxs_partition_request *request, uint32_t halo, vxs_partition *out)
{
    *out = (vxs_partition){.placement = VXS_PLACEMENT_SPLIT, .halo = halo};
    uint32_t most[VXS_MAX_DEVICES], counts[VXS_MAX_DEVICES];
    for (size_t i = 0; i < request->device_count; i++)
        most[i] = largest_share(request, i, out);
    if (!share_out(request, most, counts))
        return false;
    for (uint32_t i = 0, z = request->slices.begin; i < request->device_count; z += counts[i++])
        if (!assign(request, i, (vxs_range){z, z + counts[i]}, out))
            return false;
    return true;
}

static bool is_mostly_halo(const vxs_partition *partition)
{
    uint64_t thickest = 0;
    for (size_t i = 0; i < VXS_MAX_DEVICES; i++)
        thickest = vxs_max(thickest, vxs_partition_thickness(partition, i));
    return thickest && thickest < 2ULL * partition->halo;
}

bool vxs_partition_split(const vxs_partition_request *request, vxs_partition *out)
{
    const uint32_t least = request->least_halo, step = (uint32_t)vxs_max(least, 1);
    for (uint32_t halo = request->wanted_halo; halo > least; halo -= (uint32_t)vxs_min(step, halo))
        if (split_with_halo(request, halo, out) && (request->insists || !is_mostly_halo(out)))
            return true;
    return split_with_halo(request, least, out);
}

static uint32_t largest_slot(const vxs_partition_request *request, uint32_t slots)
{
    const vxs_budget *budget = &request->budgets[0];
    uint32_t fits = 0, too_many = most_slices(request, budget->limits) + 1;
    while (fits + 1 < too_many) {
        const uint32_t middle = fits + (too_many - fits) / 2;
        const bool has_room =
            slab_bytes(request, budget->limits, middle, true) <= budget->bytes / slots;
        *(has_room ? &fits : &too_many) = middle;
    }
    return fits;
}

static uint32_t halo_of_visit(const vxs_partition_request *request, uint32_t capacity)
{
    const uint32_t wanted = request->wanted_halo;
    uint64_t halo =
        capacity / (request->budgets[0].limits->is_cpu ? CPU_HALOS_A_VISIT : GPU_HALOS_A_VISIT);
    if (request->insists || halo < wanted)
        halo = vxs_max(halo, vxs_min(wanted, (capacity - 1) / (request->insists ? 2 : 4)));
    if (wanted && halo > wanted)
        halo -= halo % wanted;
    return (uint32_t)vxs_max(vxs_min(halo, request->most_halo), request->least_halo);
}

bool vxs_partition_stream(const vxs_partition_request *request, vxs_partition *out)
{
    for (uint32_t slots = VXS_MAX_SLOTS; slots > 0; slots--) {
        // An image with fewer slices can be larger, because of empty tiles. So try each capacity.
        for (uint32_t capacity = largest_slot(request, slots); capacity > 0; capacity--) {
            *out = (vxs_partition){.placement = VXS_PLACEMENT_STREAMED,
                                   .halo = halo_of_visit(request, capacity),
                                   .slots = slots};
            if (capacity < request->nz && capacity <= 2ULL * out->halo)
                break;
            out->shares[0] = cut(request->slices, capacity, out->halo, request->nz);
            if (vxs_partition_fits(out, request))
                return true;
        }
    }
    return false;
}

vxs_status vxs_partition_refuse(const vxs_partition_request *request)
{
    const vxs_budget *budget = &request->budgets[0];
    const uint32_t slices = (uint32_t)vxs_min(2ULL * request->least_halo + 1, request->nz);
    const uint32_t most = most_slices(request, budget->limits);
    if (slices > most)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "a slab needs %" PRIu32 " slices for a reach of %" PRIu32 ", and one "
                        "allocation on this device holds %" PRIu32 "; use a smaller reach, slice "
                        "or stored type",
                        slices, request->least_halo, most);
    const uint64_t bytes = slab_bytes(request, budget->limits, slices, true);
    if (bytes <= budget->bytes && vxs_range_length(request->slices) > VXS_MAX_SLABS)
        return vxs_fail(
            VXS_ERR_TOO_LARGE,
            "its %" PRIu32 " slices need more slabs than the limit of %d; allow more "
            "memory or larger allocations, or transpose the volume so that z is a shorter axis",
            vxs_range_length(request->slices), VXS_MAX_SLABS);
    return vxs_fail(VXS_ERR_TOO_LARGE,
                    "streaming needs %s for a slab of %" PRIu32 " slice%s, and this device has %s "
                    "left; allow more memory, or use a smaller slice or stored type",
                    vxs_bytes_text(bytes).text, slices, slices == 1 ? "" : "s",
                    vxs_bytes_text(budget->bytes).text);
}
