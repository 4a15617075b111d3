#include "device/device.h"

#include "device/foreign.h"
#include "device/free_memory.h"
#include "device/launch_lock.h"
#include "device/list.h"
#include "support/checked.h"
#include "support/os.h"

enum { DEFAULT_LAUNCH_US = 200000 }; // A tenth of Windows's watchdog limit.
enum { OVERHEAD_BYTES = 256 << 20, OVERHEAD_SHARE = 2 };

static void lower(uint64_t *limit, uint64_t wanted)
{
    if (wanted)
        *limit = vxs_min(*limit, wanted);
}

static void lower_limits(const vxs_context_desc *desc, vxs_device_info *info)
{
    lower(&info->max_image_width, desc->max_image);
    lower(&info->max_image_height, desc->max_image);
    lower(&info->max_alloc, desc->max_alloc);
    lower(&info->max_memory, desc->max_memory);
    lower(&info->max_group, desc->max_group);
    for (int axis = 0; axis < 3; axis++)
        lower(&info->max_group_axis[axis], desc->max_group);
}

// Drivers report the machine's memory, even in a container. Part of a container's limit is set
// aside for the program and the driver's compiler.
static void find_host_memory(vxs_device *device)
{
    const uint64_t limit = vxs_memory_limit("");
    device->has_host_limit = limit != UINT64_MAX;
    device->host_memory = device->has_host_limit
                              ? limit - vxs_min(OVERHEAD_BYTES, limit / OVERHEAD_SHARE)
                              : vxs_physical_bytes();
    vxs_device_info *info = &device->facts.info;
    if (device->has_host_limit && device->facts.shares_host_memory)
        info->max_memory = vxs_min(info->max_memory, device->host_memory);
}

static double launch_limit(uint32_t microseconds, bool is_cpu)
{
    if (microseconds == UINT32_MAX || (microseconds == 0 && is_cpu))
        return 0;
    return 1e-6 * (microseconds ? microseconds : DEFAULT_LAUNCH_US);
}

static vxs_status create_objects(const vxs_context_desc *desc, vxs_device *device)
{
    VXS_TRY(vxs_device_choose(desc->device, &device->logger, &device->facts, &device->context));
    VXS_TRY(vxs_queue_open(device->context, device->facts.device, desc->profile, &device->queue));
    vxs_launch_lock_add(device);
    return VXS_OK;
}

static vxs_status adopt_objects(const vxs_context_desc *desc, cl_command_queue queue,
                                vxs_device *device)
{
    if (desc->device)
        return vxs_fail(VXS_ERR_INVALID, "the queue decides the device; leave `device` NULL");
    VXS_TRY(vxs_loader_open());
    vxs_foreign_queue foreign;
    VXS_TRY(vxs_foreign_queue_read(queue, &foreign));
    if (desc->profile && !foreign.has_profiling)
        return vxs_fail(VXS_ERR_INVALID, "a profile needs a queue with CL_QUEUE_PROFILING_ENABLE");
    VXS_TRY(vxs_facts_read(foreign.platform, foreign.device, &device->facts));
    VXS_TRY(vxs_cl_check(vxs_cl.clRetainDevice(foreign.device), "retaining the device"));
    device->holds_device = true;
    VXS_TRY(vxs_cl_check(vxs_cl.clRetainContext(foreign.context), "retaining the context"));
    device->context = foreign.context;
    return vxs_queue_adopt(queue, desc->profile, &device->queue);
}

vxs_status vxs_device_open(const vxs_context_desc *desc, cl_command_queue queue, vxs_device *device)
{
    *device = (vxs_device){.logger = {desc->log, desc->log_user, NULL},
                           .compiling = desc->compiling,
                           .fast_math = desc->fast_math};
    VXS_TRY(queue ? adopt_objects(desc, queue, device) : create_objects(desc, device));
    const uint64_t total_memory = device->facts.info.max_memory;
    find_host_memory(device);
    lower_limits(desc, &device->facts.info);
    device->limits = vxs_facts_limits(&device->facts);
    lower(&device->limits.max_memory, vxs_less_reserve(device, total_memory));
    device->max_launch_seconds = launch_limit(desc->max_launch_us, device->limits.is_cpu);
    VXS_TRY(vxs_cache_open(desc, &device->facts.info, &device->cache));
    VXS_TRY(vxs_facts_read_formats(&device->facts, device->context));
    vxs_log(&device->logger, VXS_LOG_INFO, "using %s (%s)", device->facts.info.name,
            device->facts.info.platform);
    return VXS_OK;
}

void vxs_device_close(vxs_device *device)
{
    vxs_host_memory_free(device, &device->staging);
    vxs_host_memory_free(device, &device->host_results);
    vxs_queue_close(&device->transfer_queues[VXS_TO_DEVICE]);
    vxs_queue_close(&device->transfer_queues[VXS_TO_HOST]);
    vxs_launch_lock_remove(device);
    vxs_queue_close(&device->queue);
    if (device->idle_queue)
        vxs_cl.clReleaseCommandQueue(device->idle_queue);
    if (device->result_buffer)
        vxs_cl.clReleaseMemObject(device->result_buffer);
    if (device->context)
        vxs_cl.clReleaseContext(device->context);
    if (device->holds_device)
        vxs_cl.clReleaseDevice(device->facts.device);
    vxs_cache_close(&device->cache);
    vxs_facts_free(&device->facts);
}

vxs_status vxs_device_transfer_queue(vxs_device *device, vxs_direction direction, vxs_queue **out)
{
    *out = &device->transfer_queues[direction];
    return (*out)->handle ? VXS_OK
                          : vxs_queue_open(device->context, device->facts.device, false, *out);
}
