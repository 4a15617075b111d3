// The two structs behind every operation. vxs_operation is its row in the table, and vxs_op is one
// use of it, with its options and its plan.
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
    uint32_t dimensions; // Later axes are absent, as z is in a 2D file. Text options skip them.
    bool is_type_fixed;  // In a chain: later results are rounded to this type too.
    vxs_geometry geometry;
} vxs_op_shape;

// A further input that the operation may refer to: one of the caller's, or a chain's named volume.
typedef struct vxs_op_input {
    const char *name;
    vxs_op_shape shape;
    vxs_operand operand; // Set for a run. It is a volume, unless the operation is global.
    bool is_used;        // Set by the plan.
    const char *label;   // For a chain's further input, its path or the like. Its grid is checked.
} vxs_op_input;

typedef struct vxs_op_progress {
    uint64_t done, total;
    double share; // The finished fraction of the next unit.
} vxs_op_progress;

typedef struct vxs_op {
    const struct vxs_operation *row;
    vxs_op_desc options;
    vxs_boundary boundary;
    vxs_op_shape in;
    vxs_volume *source, *result; // In a chain, NULL while planning, and maybe chunks in a run.
    vxs_operand from, to;        // The same for a global operation. In a chain, they may be files.
    vxs_op_input *inputs;
    size_t input_count;
    vxs_logger log;   // In a chain, for warnings, which it prefixes with the operation's text.
    vxs_arena memory; // The owner of the vxs_op frees it, even if planning has failed.

    // The plan, which the row's `plan` fills in. The defaults describe arithmetic on single voxels.
    vxs_op_shape out;
    uint32_t working_type; // The type of the scratch volumes. It is `out.type`, except for a mask.
    // The type in which its stencils compute; see cl/ops/element.cl. The default holds `out.type`.
    uint32_t element;
    uint32_t changes; // The VXS_CHANGED_* from the input to the result.
    uint32_t passes;
    uint32_t scratch;  // Intermediate volumes that it needs. Its last pass may overwrite the input.
    bool keeps_input;  // It must not overwrite the input, so the result needs a volume of its own.
    bool is_in_place;  // In a chain, it draws into its input.
    bool reads_result; // It reads its result, so a result that is an image needs a second copy.
    bool copies_faces; // A constant boundary value may be copied or averaged into the result.
    double map[3][4];  // From a voxel of the result to its place in the input.
    uint32_t reach;    // A slice of the result reads this many slices of the input on either side.
    bool is_unbounded; // `reach` does not apply: the slices depend on `map`, or on a prescan.
    bool needs_whole;  // It cannot run on chunks, whatever their halo.
    bool is_global;    // By default, whether the row has VXS_OP_IS_GLOBAL.
    uint32_t prescans; // Passes over all of the input before the run. `prescan` may raise it to 3.
    void *state;       // Private to the row's functions.
    vxs_chain_op_info info; // For reports.

    bool assumes_mm; // The text has a unit, and the geometry none.
    // COMPILE builds each pass without running it, and REHEARSE only plans each pass.
    enum { VXS_OP_RUN, VXS_OP_COMPILE, VXS_OP_REHEARSE } mode;
    uint32_t passes_done;
    vxs_op_progress reported;   // See progress.h.
    vxs_text preamble;          // Macros for the stencil of its next pass.
    double range[3];            // For PROBE() in that stencil.
    vxs_context *ctx;           // In a run.
    const char *scratch_beside; // See vxs_stream_desc.
    uint64_t allowance;         // From file to file, the memory that it should stay within; else 0.
    struct vxs_workspace *workspace; // See workspace.h.
    // If the plan asks for `scratch`, a chain sets this to supply the volume that each pass writes.
    vxs_status (*next_volume)(struct vxs_op *op, bool is_last, vxs_volume **out);
} vxs_op;

// The bits of vxs_operation.traits.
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
    const char *rule; // Explains the parameters, in the error message for a malformed text.
    unsigned traits;
    // All but `run` may be NULL. `parse` turns text into options. `plan` checks the options and
    // completes the plan, without the device. `prescan` sees the input in pieces, from slice 0 on.
    void (*parse)(struct vxs_parser *p, vxs_op_desc *options);
    vxs_status (*plan)(vxs_op *op);
    vxs_status (*prescan)(vxs_op *op, uint32_t round, vxs_volume *piece, bool is_first);
    vxs_status (*run)(vxs_op *op);
} vxs_operation;

// Defines the vxs_operation that a row of table.def names. The arguments after `summary` initialise
// the fields after `info`. If `parameters` starts with "[", they are optional, and `parse` is not
// called when they are left out.
#define VXS_NAMED_OPERATION(identifier, name, parameters, summary, ...)                            \
    const vxs_operation vxs_##identifier##_operation = {{name, parameters, summary}, __VA_ARGS__}
#define VXS_OPERATION(name, ...) VXS_NAMED_OPERATION(name, #name, __VA_ARGS__)

// vxs_op_apply() for a known row. An operation may call another this way, as each has its own
// scratch scope.
vxs_status vxs_op_call(const vxs_operation *row, vxs_volume *in, vxs_volume **out,
                       const vxs_op_desc *options);

// Plans the operation. The caller has set `in`, and `boundary`, which the options may override.
vxs_status vxs_op_plan(vxs_op *op);

// Runs a planned operation from `source` to `result`, in a scratch scope of its own. Pass false for
// `prescans` if the caller has already run them.
vxs_status vxs_op_execute(vxs_op *op, bool prescans);

// For plans whose result holds only values of the input, plus `values` or the boundary's constants.
// The result keeps the input's type if that represents those exactly, and else is real.
void vxs_op_keep_type(vxs_op *op, const double *values, size_t count);
vxs_status vxs_op_keep_type_at_faces(vxs_op *op);
// Sets the result's size from the options. The default is the size of the caller's result, or else
// of the input.
void vxs_op_take_size(vxs_op *op);
// Transforms the result's geometry by `map`, so that each voxel keeps its position in space.
void vxs_op_move_geometry(vxs_op *op);
// Records numbers that the operation chose, such as a threshold, for reports.
void vxs_op_note(vxs_op *op, const char *name, const double *numbers, uint32_t count);
vxs_status vxs_op_check_places(const double places[3], double least, double most);

// Refuses a `b` that is NULL or another context's, or that differs in more than `traits` allow.
vxs_status vxs_op_check_pair(const vxs_volume *a, const vxs_volume *b, unsigned traits);
vxs_status vxs_op_check_channel(const vxs_op *op);
vxs_status vxs_op_check_one_channel(const vxs_op *op);

// For plans. Removes from the option `axes` those that the input lacks. 0 means all axes.
vxs_status vxs_op_take_axes(vxs_op *op);
// Warns if a single slice counts as 3D, so that each of its voxels lies on a face.
void vxs_op_warn_of_one_slice(const vxs_op *op);

// For plans: marks the input of that name as used, or for a NULL name the one at `index`. Refuses
// one that is missing, or whose size is not that of `in`.
vxs_status vxs_op_use_input(vxs_op *op, const char *name, size_t index, const vxs_op_input **out);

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
