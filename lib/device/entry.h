// An *entry* is a cl_kernel of a built program, with its limits. This also sets arguments and
// launches.
#pragma once

#include "device/device.h"
#include "plan/grid.h"

typedef struct vxs_entry {
    cl_kernel handle;
    uint64_t max_group;
    uint64_t spill_bytes;       // 0 if unknown. It includes the arrays that are not in registers.
    uint32_t required_group[3]; // Zeros unless the source demands one.
    bool has_run;
    vxs_grid largest; // The latest launch's group, and the most such groups along each axis.
    uint64_t waits;   // The queue's `waits` at the latest launch.
} vxs_entry;

// Refuses a kernel that needs more local memory than the device has.
vxs_status vxs_entry_create(vxs_device *device, cl_program program, const char *name,
                            vxs_entry *entry);
void vxs_entry_release(vxs_entry *entry);

// Sets arguments one after another. The first failure is kept for the launch to report.
typedef struct vxs_arguments {
    vxs_entry *entry;
    cl_uint next;
    cl_int error;
    uint32_t first_group; // Along x. It offsets get_global_id().
} vxs_arguments;

void vxs_pass_bytes(vxs_arguments *arguments, const void *value, size_t bytes);
void vxs_pass_memory(vxs_arguments *arguments, cl_mem memory);
void vxs_pass_int4(vxs_arguments *arguments, uint32_t x, uint32_t y, uint32_t z, uint32_t w);

// An event costs about as much as a brief launch. So with `is_brief`, only a kernel's first launch
// after each wait gets one, and a sample of the others. On a timed queue, the launch's seconds are
// added to `meter` unless that is NULL.
vxs_status vxs_entry_launch(vxs_device *device, const vxs_arguments *arguments,
                            const vxs_grid *grid, bool is_brief, double *meter);
