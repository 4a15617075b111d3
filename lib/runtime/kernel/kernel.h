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
    bool is_undefined;       // A computed scalar whose value was lost in a failed run.
    bool has_stated_default; // The default was written out, and is not the implicit 0 of `once`.
    uint32_t offset;         // Of a computed scalar, in the buffer of scalars.h.
    uint32_t bits[VXS_VALUE_WORDS];
    vxs_volume *volume;
    bool has_boundary; // Then `boundary` replaces the volume's own.
    vxs_boundary boundary;
    vxs_text table_values;          // As bytes.
    cl_mem tables[VXS_MAX_DEVICES]; // Its buffer on each device, uploaded at first use.
} vxs_argument;

static inline const vxs_boundary *vxs_argument_boundary(const vxs_argument *argument)
{
    return argument->has_boundary ? &argument->boundary : &argument->volume->boundary;
}

static inline bool vxs_argument_is_computed(const vxs_argument *argument)
{
    return argument->info.is_written && argument->info.kind != VXS_PARAM_VOLUME;
}

// The size on a device, where a vector of three is padded to four.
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
    uint32_t repeat;           // Consecutive runs. `info.repeat` counts all its runs in a step.
    struct vxs_points *points; // If it is a source or a probe, which has no module.
    struct vxs_stage *members; // For a compound, the stages that it replaces.
    vxs_text reduction_facts;  // Made at first use.
    vxs_param_info *params;    // Its own parameters, before those of all stages are merged.
} vxs_stage;

typedef struct vxs_scalars {
    size_t bytes;
    cl_mem buffers[VXS_MAX_DEVICES];
    vxs_device *writer; // The device with newer values than the host's, or NULL.
    uint64_t failures;  // vxs_context.failures when the scalars were last known to be valid.
} vxs_scalars;

typedef struct vxs_scratch_buffer {
    cl_mem memory;
    uint64_t bytes;
} vxs_scratch_buffer;

// A device's buffers for reductions. They are kept between runs, because allocating them often
// takes longer than a step.
typedef struct vxs_totals_memory {
    vxs_scratch_buffer partials[2], slices;
} vxs_totals_memory;

// A sequence's text, resolved against the loaded files.
typedef struct vxs_pipeline {
    vxs_context *ctx;
    vxs_sequence sequence;
    vxs_stage *stages;
    vxs_argument *arguments;
    size_t stage_count, argument_count;
    vxs_stage condition; // Has no module if there is none. See condition.h.
    vxs_argument *stop; // The scalar that the condition sets. It is stored after the last argument.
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

// The slices that a built-in stencil reads from its one volume of another size. For slice z of the
// result, they run from `slope * z + low` to `slope * z + high`, before the boundary rule is
// applied.
typedef struct vxs_footprint {
    bool is_known;
    double slope, low, high;
} vxs_footprint;

struct vxs_kernel {
    vxs_context *ctx;
    vxs_kernel *next;
    char *text;           // The sequence as it was given.
    const char *sequence; // The sequence for messages: `text` or `abbreviation`.
    char abbreviation[80];
    vxs_pipeline pipeline;
    vxs_kernel_desc options;
    uint32_t step;
    char *condition; // Or NULL.
    bool has_converged;
    struct vxs_points *points; // Its sources and probes, which a higher layer makes and frees.
    void (*free_points)(struct vxs_points *first);
    vxs_footprint footprint; // This and `staging` are only for built-in stencils.
    vxs_staging staging;
    // Called between the launches of a long pass that has been cut into several. If it fails, the
    // run is abandoned. May be NULL.
    vxs_status (*between_launches)(vxs_context *ctx, double share_done);
    bool is_general; // See vxs_builtin_choose_variant().
};

// Call vxs_pipeline_free() whether or not these succeed. When reloading, `before` is the old
// pipeline: each function is looked for first in the file that it came from. Otherwise it is NULL.
vxs_status vxs_pipeline_resolve(vxs_context *ctx, const char *text, const vxs_pipeline *before,
                                vxs_pipeline *pipeline);
vxs_status vxs_pipeline_of(vxs_context *ctx, vxs_module *module, const vxs_function *function,
                           vxs_pipeline *pipeline);
void vxs_pipeline_free(vxs_pipeline *pipeline);
void vxs_pipeline_drop_plan(vxs_pipeline *pipeline);

// Gives a stage its function and its description.
void vxs_stage_begin(vxs_stage *stage, const vxs_function *function, uint32_t repeat);

// Merges the stages' parameters of the same name into one argument each.
vxs_status vxs_pipeline_share_arguments(vxs_pipeline *pipeline);

// The first returns NULL for an unknown name. The second fails with a message that lists the names.
vxs_argument *vxs_pipeline_find(const vxs_pipeline *pipeline, const char *name);
vxs_status vxs_kernel_find_argument(const vxs_kernel *kernel, const char *name, vxs_argument **out);

// "a float3", "a volume of float", "a table of int".
vxs_shape_text vxs_param_description(const vxs_param_info *info);

// vxs_kernel_set_volume(), with rules that replace the volume's own unless they are NULL.
vxs_status vxs_kernel_bind_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol,
                                  const vxs_boundary *boundary);

// Refuses if an argument is missing, or cannot be written.
vxs_status vxs_kernel_check_bound(const vxs_kernel *kernel);

// Does nothing if the device already has the table.
vxs_status vxs_argument_upload_table(vxs_argument *argument, vxs_device *device);
void vxs_argument_free_table(vxs_argument *argument);

void vxs_kernels_unbind(vxs_context *ctx, const vxs_volume *vol);
