// The two functions that the loader looks for.
#include <stdlib.h>
#include <string.h>

#include "parts.h"

layer_state layer;
const cl_icd_dispatch *next;

cl_int answer(const void *given, size_t given_size, size_t size, void *value, size_t *size_ret)
{
    if (value && size < given_size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, given, given_size);
    if (size_ret)
        *size_ret = given_size;
    return CL_SUCCESS;
}

// For programs that are not linked with the layer.
static void read_environment(void)
{
    const char *call = getenv("VOXSLAB_FAULTY_DRIVER");
    if (call)
        layer.faults.faulty_driver = call;
    if (getenv("VOXSLAB_FAULTY_DRIVER_ABORTS"))
        layer.faults.faulty_driver_aborts = true;
    if (getenv("VOXSLAB_FAILING_KERNELS"))
        layer.faults.failing_kernels = true;
    const char *free_bytes = getenv("VOXSLAB_FREE_MEMORY");
    if (free_bytes) {
        layer.limits = (layer_limits){.is_gpu = true, .max_memory = 1 << 30};
        layer.habits.taken_memory = layer.limits.max_memory - strtoull(free_bytes, NULL, 10);
    }
    if (getenv("VOXSLAB_NO_FP64"))
        layer.limits.no_fp64 = true;
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static cl_icd_dispatch table; // The loader skips this layer for entries that stay NULL.
    const cl_uint entries = sizeof table / sizeof(void (*)(void));
    next = target_dispatch;
    hook_devices(&table);
    hook_objects(&table);
    hook_commands(&table);
    read_environment();
    *num_entries_ret = num_entries < entries ? num_entries : entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
