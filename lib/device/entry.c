#include "device/entry.h"

#include <string.h>

#include <CL/cl_ext.h>

#include "device/launch_lock.h"
#include "plan/vendors.h"
#include "support/checked.h"

enum { BRIEF_LAUNCHES_AN_EVENT = 32 };

static vxs_status ask(const vxs_device *device, const vxs_entry *entry,
                      cl_kernel_work_group_info param, size_t size, void *value)
{
    return vxs_cl_check(vxs_cl.clGetKernelWorkGroupInfo(entry->handle, device->facts.device, param,
                                                        size, value, NULL),
                        "asking for a kernel's limits");
}

// Spill sizes only guide the planner, so a driver that does not know the query is not an error.
// clvk lists Intel's extension without answering it.
static vxs_status add_spills(const vxs_device *device, cl_kernel_work_group_info param,
                             vxs_entry *entry)
{
    cl_ulong bytes = 0;
    const cl_int error = vxs_cl.clGetKernelWorkGroupInfo(entry->handle, device->facts.device, param,
                                                         sizeof bytes, &bytes, NULL);
    if (error == CL_SUCCESS)
        entry->spill_bytes = vxs_add(entry->spill_bytes, bytes);
    return error == CL_INVALID_VALUE ? VXS_OK : vxs_cl_check(error, "asking for a kernel's spills");
}

// AMD and NVIDIA report spills as private memory. Unknown drivers may count registers there too, or
// give a constant, so they are not asked. Intel reports spills separately, but may also leave
// arrays in private memory when registers run out, so both figures are added.
static vxs_status read_spills(const vxs_device *device, vxs_entry *entry)
{
    if (device->limits.is_cpu || device->limits.vendor == VXS_VENDOR_OTHER)
        return VXS_OK;
    VXS_TRY(add_spills(device, CL_KERNEL_PRIVATE_MEM_SIZE, entry));
    return strstr(device->facts.info.extensions, "cl_intel_required_subgroup_size")
               ? add_spills(device, CL_KERNEL_SPILL_MEM_SIZE_INTEL, entry)
               : VXS_OK;
}

static vxs_status read_limits(const vxs_device *device, vxs_entry *entry)
{
    size_t max_group, required[3];
    cl_ulong local_bytes;
    VXS_TRY(ask(device, entry, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_group, &max_group));
    VXS_TRY(ask(device, entry, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required));
    VXS_TRY(ask(device, entry, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes));
    if (device->facts.quirks.doubled_local)
        local_bytes /= 2;
    if (device->facts.quirks.small_groups)
        max_group = vxs_max(max_group, required[0] * required[1] * required[2]);
    entry->max_group = vxs_max(vxs_min(max_group, device->limits.max_group), 1);
    for (int axis = 0; axis < 3; axis++)
        entry->required_group[axis] = (uint32_t)vxs_min(required[axis], UINT32_MAX);
    if (local_bytes > device->limits.local_memory)
        return vxs_fail(VXS_ERR_TOO_LARGE, "it needs %s of local memory, and this device has %s",
                        vxs_bytes_text(local_bytes).text,
                        vxs_bytes_text(device->limits.local_memory).text);
    return read_spills(device, entry);
}

vxs_status vxs_entry_create(vxs_device *device, cl_program program, const char *name,
                            vxs_entry *entry)
{
    cl_int error;
    *entry = (vxs_entry){.handle = vxs_cl.clCreateKernel(program, name, &error)};
    VXS_TRY(vxs_cl_check(error, "creating a kernel"));
    const vxs_status status = read_limits(device, entry);
    if (status != VXS_OK)
        vxs_entry_release(entry);
    return status;
}

void vxs_entry_release(vxs_entry *entry)
{
    if (entry->handle)
        vxs_cl.clReleaseKernel(entry->handle);
    entry->handle = NULL;
}

void vxs_pass_bytes(vxs_arguments *arguments, const void *value, size_t bytes)
{
    if (arguments->error == CL_SUCCESS)
        arguments->error =
            vxs_cl.clSetKernelArg(arguments->entry->handle, arguments->next++, bytes, value);
}

void vxs_pass_memory(vxs_arguments *arguments, cl_mem memory)
{
    vxs_pass_bytes(arguments, &memory, sizeof(cl_mem));
}

void vxs_pass_int4(vxs_arguments *arguments, uint32_t x, uint32_t y, uint32_t z, uint32_t w)
{
    const cl_uint4 value = {{x, y, z, w}};
    vxs_pass_bytes(arguments, &value, sizeof value);
}

// Grows `largest` to cover the grid. Returns whether it had another group size, or had to grow.
static bool enlarge(vxs_grid *largest, const vxs_grid *grid)
{
    bool is_new = memcmp(largest->group, grid->group, sizeof grid->group) != 0;
    if (is_new)
        *largest = *grid;
    for (int axis = 0; axis < 3; axis++) {
        is_new |= grid->groups[axis] > largest->groups[axis];
        largest->groups[axis] = vxs_max(largest->groups[axis], grid->groups[axis]);
    }
    return is_new;
}

vxs_status vxs_entry_launch(vxs_device *device, const vxs_arguments *arguments,
                            const vxs_grid *grid, bool is_brief, double *meter)
{
    VXS_TRY(vxs_cl_check(arguments->error, "setting a kernel's arguments"));
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = grid->group[axis];
        global[axis] = local[axis] * grid->groups[axis];
    }
    vxs_queue *queue = &device->queue;
    vxs_entry *entry = arguments->entry;
    meter = queue->is_timed ? meter : NULL;
    const bool is_first = !entry->has_run || entry->waits != queue->waits;
    const bool watched =
        meter || !is_brief || is_first || queue->launches % BRIEF_LAUNCHES_AN_EVENT == 0;
    vxs_grid largest = entry->largest;
    const size_t offset[3] = {local[0] * arguments->first_group};
    const bool is_new_grid = enlarge(&largest, grid) || offset[0];
    cl_event event = NULL;
    vxs_launch_lock(device, is_new_grid);
    const cl_int error = vxs_cl.clEnqueueNDRangeKernel(
        queue->handle, entry->handle, 3, offset, global, local, 0, NULL, watched ? &event : NULL);
    vxs_launch_unlock(device, is_new_grid);
    VXS_TRY(vxs_queue_track(queue, error, NULL, "launching a kernel"));
    if (event)
        vxs_queue_watch(queue, event, meter);
    entry->has_run = true;
    entry->largest = largest;
    entry->waits = queue->waits;
    queue->launches++;
    return VXS_OK;
}
