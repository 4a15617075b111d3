// An operation as data: its row in the table, and one use of it with its options and its plan.
#pragma once

#include <voxslab/chain.h>

#include "ops/core/operand.h"
#include "runtime/volume/scratch.h"
#include "support/arena.h"
#include "support/log.h"
#include "support/text.h"

// A volume as planning sees it.
typedef struct vxs_op_shape {
    uint32_t size[3], channels, type;
    uint32_t dimensions; // The axes from here on are absent, and text does not act along them.
    bool is_type_fixed;  // In a chain: later results are rounded to this type too.
    vxs_geometry geometry;
} vxs_op_shape;

// A further input, which the operation may name: one of the caller's, or a chain's named volume.
typedef struct vxs_op_input {
    const char *name;
    vxs_op_shape shape;
    vxs_operand operand; // In a run. Unless the operation is global, a volume like its source.
    bool is_used;        // Set by the plan.
    const char *label;   // Of a chain's further input, such as its path. Its geometry must agree.
} vxs_op_input;

typedef struct vxs_op_progress {
    uint64_t done, total;
    double share; // Of the next unit.
} vxs_op_progress;

typedef struct vxs_op {
    const struct vxs_operation *row;
    vxs_op_desc options;
    vxs_boundary boundary;
    vxs_op_shape in;
    vxs_volume *source, *result; // In a chain: NULL in the plan, and perhaps chunks in a run.
    vxs_operand from, to;        // The same for a global operation. In a chain, perhaps files.
    vxs_op_input *inputs;
    size_t input_count;
    vxs_logger log;   // In a chain: for warnings, which start with its text.
    vxs_arena memory; // For its owner to free, also after a plan that failed.

    // The plan. Its defaults describe arithmetic on each voxel alone.
    vxs_op_shape out;
    uint32_t working_type; // Of the scratch volumes. Unless it makes a mask, the type of `out`.
    uint32_t element;      // Of its stencils; see cl/ops/element.cl. By default it holds that type.
    uint32_t changes;      // The VXS_CHANGED_* from the input to the result.
    uint32_t passes;
    uint32_t scratch;  // Volumes between its passes. The last pass may overwrite the input.
    bool keeps_input;  // Or it may not: its input and result are then volumes besides those.
    bool is_in_place;  // In a chain, it draws into its input.
    bool reads_result; // So an image needs its second copy.
    bool copies_faces; // A constant boundary value is picked or averaged into the result.
    double map[3][4];  // From a voxel of the result to its place in the input.
    uint32_t reach;    // A slice of the result needs its own of the input, and this many on
    bool is_unbounded; // either side; or else the slices depend on `map`, or on a prescan.
    bool needs_whole;  // No halo lets it run on chunks.
    bool is_global;    // By default, whether the row has VXS_OP_IS_GLOBAL.
    uint32_t prescans; // How often it must see all of the input first. `prescan` may make it 3.
    void *state;       // The row's own.
    vxs_chain_op_info info; // For reports.

    bool assumes_mm; // The text has a unit, and the geometry none.
    enum { VXS_OP_RUN, VXS_OP_COMPILE, VXS_OP_REHEARSE } mode; // The last only plans each pass.
    uint32_t passes_done;
    vxs_op_progress reported;   // See progress.h.
    vxs_text preamble;          // Macros for the stencil of its next pass.
    double range[3];            // For PROBE() in that stencil.
    vxs_context *ctx;           // In a run.
    const char *scratch_beside; // See vxs_stream_desc.
    uint64_t allowance;         // From file to file: the bytes that it should stay within, or 0.
    struct vxs_workspace *workspace; // See workspace.h.
    // With `scratch`, a chain sets this to give each pass one of its own volumes to write.
    vxs_status (*next_volume)(struct vxs_op *op, bool is_last, vxs_volume **out);
} vxs_op;

// What may differ between input and result, and other traits.
enum {
    VXS_OP_RESIZES = 1,
    VXS_OP_CHANGES_CHANNELS = 2,
    VXS_OP_REDUCES = 4,       // It writes `options.result`, and no volume.
    VXS_OP_COMPILES_TEXT = 8, // Only the device's compiler can judge its options.
    VXS_OP_SETS_TYPE = 16,    // In a chain, it fixes the type.
    VXS_OP_LEAVES_RANGE = 32, // Its results may lie outside its input's range. It takes one pass,
                              // which ends with PROBE().
    VXS_OP_MAKES_MASK = 64,   // Its results are 0 and 1, which every type holds.
    VXS_OP_IS_GLOBAL = 128,   // It runs from `from` to `to`; see workspace.h. Unless `mode` is
                              // VXS_OP_RUN, it returns after vxs_op_fit().
    VXS_OP_GIVES_LABELS = 256,
};

struct vxs_parser;

typedef struct vxs_operation {
    vxs_op_info info;
    const char *rule; // Explains the parameters to one who wrote them wrongly.
    unsigned traits;
    // All but `run` may be NULL. `parse` turns text into options. `plan` checks the options and
    // completes the plan, without the device. `prescan` sees the input in pieces, from slice 0 on.
    void (*parse)(struct vxs_parser *p, vxs_op_desc *options);
    vxs_status (*plan)(vxs_op *op);
    vxs_status (*prescan)(vxs_op *op, uint32_t round, vxs_volume *piece, bool is_first);
    vxs_status (*run)(vxs_op *op);
} vxs_operation;

// Defines what a row of table.def names. The arguments after `summary` are the fields after `info`.
// If `parameters` start with "[", they may be left out, and `parse` is then not called.
#define VXS_NAMED_OPERATION(identifier, name, parameters, summary, ...)                            \
    const vxs_operation vxs_##identifier##_operation = {{name, parameters, summary}, __VA_ARGS__}
#define VXS_OPERATION(name, ...) VXS_NAMED_OPERATION(name, #name, __VA_ARGS__)

// vxs_op_apply() with a known row. One operation may so call another, whose scratch is apart.
vxs_status vxs_op_call(const vxs_operation *row, vxs_volume *in, vxs_volume **out,
                       const vxs_op_desc *options);

// The caller has set `in`, and the `boundary` that holds unless the options have one.
vxs_status vxs_op_plan(vxs_op *op);

// Runs a planned operation from `source` to `result`, in a scratch scope of its own. `prescans` is
// false if the caller has done that.
vxs_status vxs_op_execute(vxs_op *op, bool prescans);

// For plans. The result holds only values of the input, and those given or beyond a face.
void vxs_op_keep_type(vxs_op *op, const double *values, size_t count);
vxs_status vxs_op_keep_type_at_faces(vxs_op *op);
// The result has the size in the options, or else that of the caller's volume.
void vxs_op_take_size(vxs_op *op);
// Puts each voxel of the result where the place that `map` takes it from lay.
void vxs_op_move_geometry(vxs_op *op);
void vxs_op_note(vxs_op *op, const char *name, const double *numbers, uint32_t count);
vxs_status vxs_op_check_places(const double places[3], double least, double most);

// Refuses a `b` that is NULL or another context's, or that differs in more than `traits` allow.
vxs_status vxs_op_check_pair(const vxs_volume *a, const vxs_volume *b, unsigned traits);
vxs_status vxs_op_check_channel(const vxs_op *op);
vxs_status vxs_op_check_one_channel(const vxs_op *op);

// For plans: leaves in the option `axes` those of the chosen ones that the input has.
vxs_status vxs_op_take_axes(vxs_op *op);
// Warns if a single slice counts as 3D, so that each of its voxels lies on a face.
void vxs_op_warn_of_one_slice(const vxs_op *op);

// For plans: marks the input of that name as used, or for a NULL name the one at `index`. Refuses
// one that is missing, or whose size is not that of `in`.
vxs_status vxs_op_use_input(vxs_op *op, const char *name, size_t index, const vxs_op_input **out);

// Replaces a string that is not NULL with a copy in `memory`.
vxs_status vxs_op_keep_string(vxs_arena *memory, const char **string);

// Where a volume lies in the one that it is a chunk of, which by default is itself.
typedef struct vxs_chunk {
    uint32_t whole_size[3];
    int32_t first;
} vxs_chunk;
vxs_chunk vxs_op_chunk(const vxs_volume *vol);

// Puts "WHAT: " before the message of a failure.
static inline vxs_status vxs_op_prefix_error(const char *what, vxs_status status)
{
    return status == VXS_OK ? status : vxs_fail(status, "%s: %s", what, vxs_last_error());
}

// Fails with "NAME is NULL".
#define VXS_NEED(pointer, name)                                                                    \
    VXS_TRY((pointer) ? VXS_OK : vxs_fail(VXS_ERR_INVALID, "%s is NULL", name))
