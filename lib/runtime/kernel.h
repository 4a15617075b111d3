// A kernel: a sequence of stages, and the arguments that they share by name.
#pragma once

#include "runtime/choice.h"
#include "runtime/context.h"
#include "runtime/module.h"
#include "runtime/volume.h"

typedef struct vxs_argument {
    vxs_param_info info;
    const char *first_in; // The function that first names it.
    bool is_pointer;      // Some plain kernel takes it as a dense buffer.

    bool is_set;
    uint32_t bits[VXS_VALUE_WORDS];
    vxs_volume *volume;
    bool has_boundary; // Then `boundary` replaces the volume's own.
    vxs_boundary boundary;
    cl_mem table;
    vxs_text table_values; // As bytes.

    vxs_volume *working; // In a run: `volume`, its dense twin, or one of its slabs.
} vxs_argument;

static inline const vxs_boundary *vxs_argument_boundary(const vxs_argument *argument)
{
    return argument->has_boundary ? &argument->boundary : &argument->volume->boundary;
}

// One way to launch a stencil.
typedef struct vxs_pass {
    vxs_choice *choice;
    vxs_schedule schedule;
    vxs_grid grid;
    vxs_built *built;
} vxs_pass;

typedef struct vxs_stage {
    vxs_stage_info info;
    vxs_module *module;
    const vxs_function *function;
    vxs_argument *arguments[VXS_MAX_PARAMS]; // For each parameter.

    // Chosen for each run.
    uint32_t split_slices;   // The most that a launch covers if the run is split; else 0.
    uint64_t runs_in_a_row;  // With no other stage between them, so that they may be fused.
    uint64_t unweighed_runs; // Those of this run, until tuning has weighed them.
    vxs_pass pass, rest;     // `rest` does the runs that the depth of `pass` leaves over.
    vxs_grid grid;           // Of the launch that is being made,
    vxs_built *built;        // and its program.
    uint64_t holder;         // See vxs_built.
    cl_mem report;           // In checked mode.
    bool is_trial;           // Its launches only rehearse or time it.
    bool is_continued;       // The launch is a later part of a pass that is cut.
    const char *logged_obstacle;
} vxs_stage;

// What a sequence's text stands for in the loaded files.
typedef struct vxs_pipeline {
    vxs_stage *stages;
    vxs_argument *arguments;
    size_t stage_count, argument_count;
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

// Call vxs_pipeline_free() whether or not it succeeds.
vxs_status vxs_pipeline_resolve(vxs_context *ctx, const char *text, vxs_pipeline *pipeline);
vxs_status vxs_pipeline_of(vxs_module *module, const vxs_function *function,
                           vxs_pipeline *pipeline);
// The same stages and arguments, for `device`.
vxs_status vxs_pipeline_copy(const vxs_pipeline *from, vxs_device *device, vxs_pipeline *pipeline);
void vxs_pipeline_free(vxs_pipeline *pipeline);
vxs_argument *vxs_pipeline_find(const vxs_pipeline *pipeline, const char *name);

// The working volume of an argument, unless it has none or an earlier argument has the same.
vxs_volume *vxs_pipeline_distinct_volume(const vxs_pipeline *pipeline, size_t index);

// "a float3", "a volume of float", "a table of int".
vxs_shape_text vxs_param_description(const vxs_param_info *info);

// vxs_kernel_set_volume(), with rules that replace the volume's own unless they are NULL.
vxs_status vxs_kernel_bind_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol,
                                  const vxs_boundary *boundary);

void vxs_kernels_unbind(vxs_context *ctx, const vxs_volume *vol);
