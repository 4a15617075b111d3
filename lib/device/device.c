#include "device/device.h"

#include "base/checked.h"
#include "device/list.h"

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

vxs_status vxs_device_open(const vxs_context_desc *desc, vxs_device *device)
{
    *device = (vxs_device){.logger = {desc->log, desc->log_user}, .fast_math = desc->fast_math};
    VXS_TRY(vxs_device_choose(desc->device, &device->facts));
    lower_limits(desc, &device->facts.info);
    device->limits = vxs_facts_limits(&device->facts);
    VXS_TRY(vxs_cache_open(desc, &device->facts.info, &device->cache));
    VXS_TRY(vxs_facts_create_context(&device->facts, &device->context));
    VXS_TRY(vxs_facts_read_formats(&device->facts, device->context));
    VXS_TRY(vxs_queue_open(device->context, device->facts.device, &device->queue));
    vxs_log(&device->logger, VXS_LOG_INFO, "using %s (%s)", device->facts.info.name,
            device->facts.info.platform);
    return VXS_OK;
}

void vxs_device_close(vxs_device *device)
{
    vxs_queue_close(&device->queue);
    if (device->context)
        clReleaseContext(device->context);
    vxs_cache_close(&device->cache);
    vxs_facts_free(&device->facts);
}

vxs_status vxs_device_check_room(const vxs_device *device, uint64_t bytes, const char *what)
{
    const uint64_t total = vxs_add(device->booked_bytes, bytes);
    if (total <= device->limits.max_memory)
        return VXS_OK;
    return vxs_fail(VXS_ERR_TOO_LARGE,
                    "%s needs %s, which makes %s in all, and this device allows %s; destroy other "
                    "volumes, or use a smaller size or stored type",
                    what, vxs_bytes_text(bytes).text, vxs_bytes_text(total).text,
                    vxs_bytes_text(device->limits.max_memory).text);
}
