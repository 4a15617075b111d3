// Reports lower limits, and enforces them, since the driver would not.
#include <stdio.h>
#include <string.h>

#include "parts.h"

static bool exceeds(uint64_t value, uint64_t limit)
{
    return limit && value > limit;
}

static void lower_bytes(cl_ulong *value, uint64_t limit)
{
    if (exceeds(*value, limit))
        *value = limit;
}

static void lower_size(size_t *value, uint64_t limit)
{
    if (exceeds(*value, limit))
        *value = (size_t)limit;
}

static void lower_image_answer(cl_device_info param, void *value)
{
    const bool is_side =
        param == CL_DEVICE_IMAGE2D_MAX_WIDTH || param == CL_DEVICE_IMAGE2D_MAX_HEIGHT;
    if (!layer.limits.no_images) {
        if (is_side)
            lower_size(value, layer.limits.image_side);
    } else if (is_side) {
        *(size_t *)value = 0;
    } else if (param == CL_DEVICE_IMAGE_SUPPORT || param == CL_DEVICE_MAX_READ_IMAGE_ARGS ||
               param == CL_DEVICE_MAX_WRITE_IMAGE_ARGS) {
        *(cl_uint *)value = 0;
    }
}

void lower_device_answer(cl_device_info param, size_t size, void *value)
{
    const layer_limits *limits = &layer.limits;
    lower_image_answer(param, value);
    if (param == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        lower_bytes(value, limits->max_alloc);
    if (param == CL_DEVICE_GLOBAL_MEM_SIZE)
        lower_bytes(value, limits->max_memory);
    if (param == CL_DEVICE_LOCAL_MEM_SIZE)
        lower_bytes(value, limits->local_memory);
    if (param == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        lower_size(value, limits->max_group);
    if (param == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        for (size_t axis = 0; axis < 3 && axis < size / sizeof(size_t); axis++)
            lower_size((size_t *)value + axis, limits->max_group_axis[axis]);
    if (param == CL_DEVICE_TYPE && limits->is_gpu)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (param == CL_DEVICE_HOST_UNIFIED_MEMORY && limits->is_gpu)
        *(cl_bool *)value = CL_FALSE;
}

cl_int answer_extensions(cl_device_id device, size_t size, void *value, size_t *size_ret)
{
    char real[8192], told[sizeof real + 128];
    const cl_int error =
        next->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof real, real, NULL);
    if (error)
        return error;
    char *fp64 = layer.limits.no_fp64 ? strstr(real, "cl_khr_fp64") : NULL;
    if (fp64)
        memset(fp64, ' ', strlen("cl_khr_fp64"));
    const char *extension = layer.habits.host_memory_extension;
    snprintf(told, sizeof told, "%s %s %s", real, extension ? extension : "",
             layer.habits.spill_bytes ? "cl_intel_required_subgroup_size" : "");
    return answer(told, strlen(told) + 1, size, value, size_ret);
}

void lower_kernel_answer(cl_kernel_work_group_info param, void *value)
{
    if (param != CL_KERNEL_WORK_GROUP_SIZE)
        return;
    lower_size(value, layer.limits.max_group);
    lower_size(value, layer.limits.kernel_group);
}

cl_int check_allocation(uint64_t bytes, cl_mem_flags flags)
{
    if (exceeds(bytes, layer.limits.max_alloc))
        return violate("the limit on one allocation", CL_INVALID_BUFFER_SIZE);
    const char *extension = layer.habits.host_memory_extension;
    if (flags & CL_MEM_FORCE_HOST_MEMORY_INTEL &&
        !(extension && strcmp(extension, INTEL_HOST_MEMORY) == 0))
        return violate("a flag of an extension that is not listed", CL_INVALID_VALUE);
    return CL_SUCCESS;
}

cl_int check_image(const cl_image_desc *image)
{
    if (layer.limits.no_images)
        return violate("there are no images", CL_INVALID_OPERATION);
    if (exceeds(image->image_width, layer.limits.image_side) ||
        exceeds(image->image_height, layer.limits.image_side))
        return violate("the limit on an image's side", CL_INVALID_IMAGE_SIZE);
    return CL_SUCCESS;
}

cl_int check_launch(cl_kernel kernel, cl_uint axes, const size_t *group)
{
    const layer_limits *limits = &layer.limits;
    uint64_t items = 1;
    for (cl_uint axis = 0; group && axis < axes && axis < 3; axis++) {
        if (exceeds(group[axis], limits->max_group_axis[axis]))
            return violate("the limit on a group's axis", CL_INVALID_WORK_ITEM_SIZE);
        items *= group[axis];
    }
    if (exceeds(items, limits->max_group) || exceeds(items, limits->kernel_group))
        return violate("the limit on a group", CL_INVALID_WORK_GROUP_SIZE);
    cl_ulong local = 0;
    next->clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local,
                                   NULL);
    if (exceeds(local, limits->local_memory))
        return violate("the limit on local memory", CL_OUT_OF_RESOURCES);
    return CL_SUCCESS;
}
