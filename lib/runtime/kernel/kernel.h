// A kernel: a sequence of stages, and the arguments that they share by name.
#pragma once

#include "runtime/program/module.h"
#include "runtime/volume/volume.h"
#include "support/arena.h"

typedef struct vxs_argument {
    vxs_param_info info;
    const char *first_in; // The function that first names it.
    bool is_pointer;      // Some plain kernel takes it as a dense buffer.

    bool is_set;
    uint32_t bits[VXS_VALUE_WORDS];
    vxs_volume *volume;
    bool has_boundary; // Then `boundary` replaces the volume's own.
    vxs_boundary boundary;
    vxs_text table_values;          // As bytes.
    cl_mem tables[VXS_MAX_DEVICES]; // Those on the devices that have needed them.
} vxs_argument;

static inline const vxs_boundary *vxs_argument_boundary(const vxs_argument *argument)
{
    return argument->has_boundary ? &argument->boundary : &argument->volume->boundary;
}

typedef struct vxs_stage {
    vxs_stage_info info;
    vxs_module *module;
    const vxs_function *function;
    vxs_argument *arguments[VXS_MAX_PARAMS]; // For each parameter.
    const char *logged_obstacle;
} vxs_stage;

// What a sequence's text stands for in the loaded files.
typedef struct vxs_pipeline {
    vxs_stage *stages;
    vxs_argument *arguments;
    size_t stage_count, argument_count;
    struct vxs_plan *plan; // Made at first use, in `plan_memory`.
    vxs_arena plan_memory;
} vxs_pipeline;

// Which slices of its one volume of any size a stencil reads for slice z: those from
// `slope * z + low` to `slope * z + high`, before the boundary rule.
typedef struct vxs_footprint {
    bool is_known;
    double slope, low, high;
} vxs_footprint;

struct vxs_kernel {
    vxs_context *ctx;
    vxs_kernel *next;
    char *sequence;
    vxs_pipeline pipeline;
    vxs_kernel_desc options;
    uint32_t step;
    vxs_footprint footprint; // Only built-in stencils have one.
};

// Call vxs_pipeline_free() whether or not these succeed. A name stays with the file that it had in
// `before`, unless that is NULL, for as long as it can.
vxs_status vxs_pipeline_resolve(vxs_context *ctx, const char *text, const vxs_pipeline *before,
                                vxs_pipeline *pipeline);
vxs_status vxs_pipeline_of(vxs_module *module, const vxs_function *function,
                           vxs_pipeline *pipeline);
void vxs_pipeline_free(vxs_pipeline *pipeline);
vxs_argument *vxs_pipeline_find(const vxs_pipeline *pipeline, const char *name);

// "a float3", "a volume of float", "a table of int".
vxs_shape_text vxs_param_description(const vxs_param_info *info);

// vxs_kernel_set_volume(), with rules that replace the volume's own unless they are NULL.
vxs_status vxs_kernel_bind_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol,
                                  const vxs_boundary *boundary);

// Refuses if an argument is missing, or cannot be written.
vxs_status vxs_kernel_check_bound(const vxs_kernel *kernel);

// Unless the device has it already.
vxs_status vxs_argument_upload_table(vxs_argument *argument, vxs_device *device);
void vxs_argument_free_table(vxs_argument *argument);

void vxs_kernels_unbind(vxs_context *ctx, const vxs_volume *vol);
