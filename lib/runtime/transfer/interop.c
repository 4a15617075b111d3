// Shares volumes with the caller's own OpenCL code.
#include "device/foreign.h"
#include "device/launch_lock.h"
#include "runtime/transfer/host_access.h"
#include "runtime/volume/create.h"
#include "runtime/volume/placement.h"
#include "support/desc.h"

// Two volumes in the same memory would defeat the checks for aliasing, and a write to one would not
// invalidate the host copy of the other.
static vxs_status check_unused(const vxs_context *ctx, cl_mem memory, uint64_t bytes)
{
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        const cl_mem copies[] = {vol->slabs->front, vol->slabs->back};
        for (size_t i = 0; i < 2 && vxs_volume_is_whole(vol); i++)
            if (copies[i] && vxs_memory_overlaps(memory, bytes, copies[i], vol->layout.bytes))
                return vxs_fail(VXS_ERR_INVALID, "volume '%s' already uses this memory",
                                vol->label);
    }
    return VXS_OK;
}

static vxs_status wrap(vxs_context *ctx, cl_mem memory, const vxs_volume_desc *desc,
                       vxs_volume **out)
{
    vxs_foreign_memory foreign;
    VXS_TRY(vxs_foreign_memory_read(&ctx->device, memory, vxs_volume_request(desc), &foreign));
    VXS_TRY(check_unused(ctx, memory, foreign.layout.bytes));
    VXS_TRY(vxs_memory_retain(memory));
    return vxs_volume_add_wrapped(ctx, desc, &foreign.layout, memory, foreign.is_read_only, out);
}

vxs_status vxs_opencl_wrap(vxs_context *ctx, cl_mem memory, const vxs_volume_desc *desc,
                           vxs_volume **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !memory || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "wrapping memory needs ctx, memory, desc and out");
    vxs_volume_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_volume_desc", &d, sizeof d));
    return vxs_volume_prefix_error(d.label, VXS_LOCKED(ctx, wrap(ctx, memory, &d, out)));
}

static vxs_status begin_access(vxs_volume *vol, cl_mem *memory, cl_event *ready)
{
    VXS_TRY(vxs_volume_check_defined(vol));
    VXS_TRY(vxs_placement_whole(vol));
    VXS_TRY(vxs_host_copy_flush(vol));
    vxs_async_order(vol, true);
    if (ready)
        VXS_TRY(vxs_queue_mark(&vol->ctx->device.queue, ready));
    if (memory)
        *memory = vol->slabs->front;
    vol->is_lent = true;
    return VXS_OK;
}

vxs_status vxs_opencl_begin_access(vxs_volume *vol, cl_mem *memory, cl_event *ready)
{
    if (memory)
        *memory = NULL;
    if (ready)
        *ready = NULL;
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "beginning an access needs a volume");
    return VXS_LOCKED(vol->ctx, begin_access(vol, memory, ready));
}

static vxs_status end_access(vxs_volume *vol, bool has_written, cl_event done)
{
    vxs_device *device = &vol->ctx->device;
    cl_int state = CL_COMPLETE;
    VXS_TRY(vxs_queue_check(&device->queue));
    if (done)
        VXS_TRY(vxs_foreign_event_read(device, done, &state));
    if (has_written && vol->host.has_set_slices)
        return vxs_fail(VXS_ERR_INVALID,
                        "volume '%s' has values that were set and not uploaded, and a write would "
                        "lose them; call vxs_opencl_begin_access() after the last set, then write",
                        vol->label);
    vol->is_lent = false;
    vxs_async_order(vol, true);
    if (has_written) {
        vxs_host_copy_outdate(vol);
        vol->is_being_written = true;
        vol->is_undefined |= state < 0;
    }
    if (state > CL_COMPLETE)
        vxs_launch_lock_remove(device);
    if (done)
        vxs_queue_follow(&device->queue, done);
    if (state > CL_COMPLETE)
        vxs_queue_watch(&device->queue, vxs_event_retain(done), NULL);
    if (state < 0)
        return vxs_fail(VXS_ERR_DEVICE, "the caller's command on volume '%s' failed: %s (%d)",
                        vol->label, vxs_cl_error_name(state), state);
    return VXS_OK;
}

vxs_status vxs_opencl_end_access(vxs_volume *vol, uint32_t access, cl_event done)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "ending an access needs a volume");
    if (access == 0 || access > (VXS_ACCESS_READ | VXS_ACCESS_WRITE))
        return vxs_fail(VXS_ERR_INVALID, "access %u is not a VXS_ACCESS_* value", access);
    return VXS_LOCKED(vol->ctx, end_access(vol, access & VXS_ACCESS_WRITE, done));
}
