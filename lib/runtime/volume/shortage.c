#include "runtime/volume/shortage.h"

#include "device/free_memory.h"
#include "runtime/volume/slab_list.h"

enum { MOST_ATTEMPTS = 12 };

// What the attempts have shown of one device.
typedef struct finding {
    uint64_t first_budget;
    uint64_t available; // Includes what the context already holds, and the safety reserve.
    cl_int error;       // Of the latest shortage.
} finding;

static uint64_t allocated_bytes(const vxs_slab *slab, const vxs_device *device)
{
    return slab->device == device ? vxs_slab_allocated_bytes(slab) : 0;
}

static uint64_t held_bytes(const vxs_context *ctx, const vxs_device *device)
{
    uint64_t bytes = device->imported_bytes;
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        bytes += allocated_bytes(&vol->dense_copy, device);
        VXS_EACH_SLAB (slab, vol)
            bytes += allocated_bytes(slab, device);
    }
    return bytes;
}

static void lower_budget(const vxs_context *ctx, vxs_device *device, finding *found)
{
    while (device->snapshots)
        vxs_snapshot_free(device, device->snapshots);
    const uint64_t held = held_bytes(ctx, device);
    const uint64_t missing = device->shortage.wanted - vxs_min(held, device->shortage.wanted);
    uint64_t given = vxs_free_memory_probe(device, missing);
    const bool is_first = found->error == CL_SUCCESS;
    found->error = device->shortage.error;
    if (given == missing && is_first) // The memory is free now, so try again with the same budget.
        return;
    if (given == missing) // It failed again, so the free memory is probably fragmented.
        given /= 2;
    found->available = vxs_min(found->available, held + given);
    device->limits.max_memory = vxs_less_reserve(device, found->available);
}

static bool is_short(const vxs_context *ctx)
{
    for (size_t d = 0; d < ctx->device_count; d++)
        if (ctx->devices[d]->shortage.error != CL_SUCCESS)
            return true;
    return false;
}

static vxs_status lower_budgets(vxs_context *ctx, finding *findings)
{
    VXS_TRY(vxs_context_wait_all(ctx)); // Released memory is free once its commands have ended.
    for (size_t d = 0; d < ctx->device_count; d++)
        if (ctx->devices[d]->shortage.error != CL_SUCCESS)
            lower_budget(ctx, ctx->devices[d], &findings[d]);
    ctx->revision++;
    return VXS_OK;
}

// Lets the budgets use the safety reserve. Returns false if they already do.
static bool raise_budgets(vxs_context *ctx, const finding *findings)
{
    bool has_raised = false;
    for (size_t d = 0; d < ctx->device_count; d++) {
        uint64_t *budget = &ctx->devices[d]->limits.max_memory;
        has_raised |= *budget < findings[d].available;
        *budget = findings[d].available;
    }
    return has_raised;
}

static vxs_status conclude(vxs_device *device, const finding *found, vxs_status status)
{
    const vxs_device_info *info = &device->facts.info;
    if (status != VXS_OK)
        device->limits.max_memory = found->first_budget;
    if (found->available == info->max_memory)
        return status;
    if (status == VXS_OK)
        vxs_log(&device->logger, VXS_LOG_WARNING,
                "only %s of the memory of %s is free, so the work is planned for that",
                vxs_bytes_text(found->available).text, info->name);
    if (status != VXS_ERR_TOO_LARGE)
        return status;
    return vxs_fail(
        VXS_ERR_NO_MEMORY,
        "%s. Only %s of the memory of %s is free (%s); other programs may hold the rest",
        vxs_last_error(), vxs_bytes_text(found->available).text, info->name,
        vxs_cl_error_name(found->error));
}

static vxs_status try_once(vxs_context *ctx, vxs_attempt *attempt, void *user)
{
    for (size_t d = 0; d < ctx->device_count; d++)
        ctx->devices[d]->shortage = (vxs_shortage){0};
    return attempt(user);
}

vxs_status vxs_within_memory(vxs_context *ctx, vxs_attempt *attempt, void *user)
{
    vxs_status status = try_once(ctx, attempt, user);
    if (status == VXS_OK)
        return VXS_OK;
    finding findings[VXS_MAX_DEVICES] = {{0}};
    for (size_t d = 0; d < ctx->device_count; d++)
        findings[d] = (finding){.first_budget = ctx->devices[d]->limits.max_memory,
                                .available = ctx->devices[d]->facts.info.max_memory};
    for (int i = 1; i < MOST_ATTEMPTS && status != VXS_OK; i++) {
        if (is_short(ctx) ? (status = lower_budgets(ctx, findings)) != VXS_OK
                          : status != VXS_ERR_TOO_LARGE || !raise_budgets(ctx, findings))
            break;
        status = try_once(ctx, attempt, user);
    }
    for (size_t d = 0; d < ctx->device_count; d++)
        status = conclude(ctx->devices[d], &findings[d], status);
    return status;
}

vxs_status vxs_shortage_check(vxs_context *ctx, uint64_t bytes)
{
    vxs_device *device = &ctx->device;
    // With several devices, it is not yet known how much each will need.
    if (device->limits.is_cpu || ctx->device_count > 1)
        return VXS_OK;
    const uint64_t wanted = vxs_add(device->reserved_bytes, bytes);
    const uint64_t missing = wanted - held_bytes(ctx, device);
    if (vxs_free_memory_probe(device, missing) == missing)
        return VXS_OK;
    device->shortage = (vxs_shortage){CL_MEM_OBJECT_ALLOCATION_FAILURE, wanted};
    return vxs_cl_check(device->shortage.error, "allocating a volume");
}
