// A kernel: a sequence of stages, and the arguments that they share by name.
#pragma once

#include "lang/analyse/sequence.h"
#include "plan/staged.h"
#include "runtime/program/module.h"
#include "runtime/volume/volume.h"
#include "support/arena.h"

typedef struct vxs_argument {
    vxs_param_info info;
    const char *first_in; // The function that first names it.
    bool is_pointer;      // Some plain kernel takes it as a dense buffer.

    bool is_set;
    bool is_undefined;       // A computed scalar that a failure has spoilt.
    bool has_stated_default; // Else a `once` function may have given it 0.
    uint32_t offset;         // Of a computed scalar; see scalars.h.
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

static inline bool vxs_argument_is_computed(const vxs_argument *argument)
{
    return argument->info.is_written && argument->info.kind != VXS_PARAM_VOLUME;
}

// On a device, where a vector of three takes the room of four.
static inline size_t vxs_value_bytes(uint32_t type, uint32_t components)
{
    return (size_t)vxs_type_bytes(type) * (components == 3 ? 4 : components);
}

static inline size_t vxs_argument_bytes(const vxs_argument *argument)
{
    return vxs_value_bytes(argument->info.element_type, argument->info.components);
}

typedef struct vxs_stage {
    vxs_stage_info info;
    vxs_module *module;
    const vxs_function *function;
    vxs_argument *arguments[VXS_MAX_PARAMS]; // For each parameter.
    uint32_t repeat;                         // Its runs in a row. `info` has those of a whole step.
    struct vxs_points *points;               // If it is a source or a probe, which has no module.
    struct vxs_stage *members; // If its function is a compound: the stages that it stands for.
    const char *logged_obstacle;
    vxs_text reduction_facts; // Made at first use.
    vxs_param_info *params;   // Its own, before they are merged.
} vxs_stage;

typedef struct vxs_scalars {
    size_t bytes;
    cl_mem buffers[VXS_MAX_DEVICES];
    vxs_device *writer; // Has newer values than the host, or is NULL.
    uint64_t failures;  // The context's, when they were last known to be sound.
} vxs_scalars;

typedef struct vxs_scratch_buffer {
    cl_mem memory;
    uint64_t bytes;
} vxs_scratch_buffer;

// Where a device folds reductions. It is kept, as allocating takes longer than many a step.
typedef struct vxs_totals_memory {
    vxs_scratch_buffer partials[2], slices;
} vxs_totals_memory;

// What a sequence's text stands for in the loaded files.
typedef struct vxs_pipeline {
    vxs_context *ctx;
    vxs_sequence sequence;
    vxs_stage *stages;
    vxs_argument *arguments;
    size_t stage_count, argument_count;
    vxs_stage condition; // Has no module if there is none. See condition.h.
    vxs_argument *stop;  // What the condition writes. It follows the last argument.
    vxs_scalars scalars;
    vxs_totals_memory totals[VXS_MAX_DEVICES];
    struct vxs_plan *plan; // Made at first use, in `plan_memory`.
    vxs_arena plan_memory;
} vxs_pipeline;

#define VXS_EACH_ARGUMENT(argument, pipeline)                                                      \
    for (vxs_argument * (argument) = (pipeline)->arguments;                                        \
         (argument) < (pipeline)->arguments + (pipeline)->argument_count; (argument)++)

static inline bool vxs_pipeline_has_scalars(const vxs_pipeline *pipeline)
{
    return pipeline->condition.module ||
           pipeline->scalars.bytes > vxs_argument_bytes(pipeline->stop);
}

// Which slices of its one volume of any size a stencil reads for slice z: those from
// `slope * z + low` to `slope * z + high`, before the boundary rule.
typedef struct vxs_footprint {
    bool is_known;
    double slope, low, high;
} vxs_footprint;

struct vxs_kernel {
    vxs_context *ctx;
    vxs_kernel *next;
    char *text;           // The sequence as it was given,
    const char *sequence; // and as messages name it.
    char abbreviation[80];
    vxs_pipeline pipeline;
    vxs_kernel_desc options;
    uint32_t step;
    char *condition; // Or NULL.
    bool has_converged;
    struct vxs_points *points; // Its sources and probes, which a higher layer makes and frees.
    void (*free_points)(struct vxs_points *first);
    vxs_footprint footprint; // Only built-in stencils have these.
    vxs_staging staging;
    // Told between the launches of a pass that is cut. A failure abandons the run. May be NULL.
    vxs_status (*between_launches)(vxs_context *ctx, double share_done);
    bool is_general; // See vxs_builtin_choose_variant().
};

// Call vxs_pipeline_free() whether or not these succeed. A name stays with the file that it had in
// `before`, unless that is NULL, for as long as it can.
vxs_status vxs_pipeline_resolve(vxs_context *ctx, const char *text, const vxs_pipeline *before,
                                vxs_pipeline *pipeline);
vxs_status vxs_pipeline_of(vxs_context *ctx, vxs_module *module, const vxs_function *function,
                           vxs_pipeline *pipeline);
void vxs_pipeline_free(vxs_pipeline *pipeline);
void vxs_pipeline_drop_plan(vxs_pipeline *pipeline);

// Gives a stage its function and its description.
void vxs_stage_begin(vxs_stage *stage, const vxs_function *function, uint32_t repeat);

// Makes one argument of the stages' parameters of each name.
vxs_status vxs_pipeline_share_arguments(vxs_pipeline *pipeline);

// The second refuses another name with the choices.
vxs_argument *vxs_pipeline_find(const vxs_pipeline *pipeline, const char *name);
vxs_status vxs_kernel_find_argument(const vxs_kernel *kernel, const char *name, vxs_argument **out);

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
