// A *unit* is a .cl file after analysis: its stencils and kernels, their parameters, and what they
// read.
#pragma once

#include <stdbool.h>

#include "lang/preprocess/environment.h"
#include "plan/access.h"

enum {
    VXS_MAX_PARAMS = 64,
    VXS_VALUE_WORDS = 2 * VXS_MAX_COMPONENTS, // Enough 32-bit words for any scalar parameter.
    VXS_MAX_OFFSET = 1 << 20,                 // The limit for a constant offset, and for reach().
    // Taps for a volume's computed offsets. With more, it is read from memory.
    VXS_MAX_LOOP_TAPS = 343,
    VXS_MAX_REPEAT = 1 << 30,
    VXS_MAX_ARRAY_LENGTH = 64,
    VXS_MAX_PLANES = 192, // Of all the array volumes of a stencil.
};

typedef enum vxs_param_form {
    VXS_FORM_FIELD,   // A stencil's `in`, `out` or `inout` volume.
    VXS_FORM_POINTER, // A plain kernel's `global T *`.
    VXS_FORM_IMAGE,   // A plain kernel's `image2d_t`.
    VXS_FORM_SCALAR,  // float, double, int or uint, or a vector of them.
    VXS_FORM_TABLE,   // `constant T *`, for those, long or ulong.
} vxs_param_form;

// How the voxels' contributions to a scalar are combined.
typedef enum vxs_reducer {
    VXS_REDUCE_NONE,
    VXS_REDUCE_SUM,
    VXS_REDUCE_MIN,
    VXS_REDUCE_MAX,
} vxs_reducer;

// How a stencil's text is rewritten: not at all, with checks of its tables, or one channel at a
// time.
typedef enum vxs_rewriting { VXS_AS_WRITTEN, VXS_IF_CHECKED, VXS_IF_SPLIT } vxs_rewriting;

// A neighbour whose value the schedule hands to the body.
typedef struct vxs_tap {
    int offset[3];
} vxs_tap;

typedef struct vxs_param {
    const char *name;
    vxs_param_form form;
    int components; // 1 for a table, 4 for an image.
    uint32_t type;  // The declared type of a component. For a pointer, that is the stored type.

    // Scalars.
    uint32_t default_bits[VXS_VALUE_WORDS]; // An array of `type`, and then zeros.
    bool has_default;
    vxs_reducer reducer;

    // A pointer is always read, and written unless it is const. A scalar is written if it is a
    // reduction or is `out` or `inout`, and is read unless it is a reduction or `out`.
    bool is_read, is_written;

    bool needs_length; // A table that vxs_length() names.

    // Fields.
    const vxs_tap *taps; // May hold an offset twice, and (0,0,0).
    size_t tap_count;
    int tap_reach[3]; // The largest magnitude among the taps.
    bool gathers;     // Some read goes to memory: vxs_at, vxs_sample, or an offset without a tap.
    bool any_size;    // An `in` volume that the body reads through vxs_at and vxs_sample alone.
    // In a compound: how each member uses it. `taps` is then NULL, and `tap_count` and `tap_reach`
    // are the largest among the members.
    const vxs_access *accesses;

    // An array volume has no taps of its own. Its `tap_reach` and `gathers` cover all its planes.
    const struct vxs_param *planes; // A field for each component.
    int array_length;               // 0 for anything else.
    // The suffix of its names in generated code: a parameter's index, or for a plane VXS_MAX_PARAMS
    // plus its index among all the stencil's planes.
    int number;
} vxs_param;

// The type in which vxs_sample() gives a volume's values.
static inline uint32_t vxs_param_real_type(const vxs_param *param)
{
    return param->type == VXS_FLOAT64 ? VXS_FLOAT64 : VXS_FLOAT32;
}

// One of the stencils of a compound; see compound.h.
typedef struct vxs_member {
    const struct vxs_function *function;
    uint8_t places[VXS_MAX_PARAMS]; // Each parameter's index in the compound.
} vxs_member;

typedef struct vxs_function {
    const char *name;
    const char *file; // Where it is defined, which may be an included file.
    int line;
    bool is_stencil;
    bool uses_step;  // vxs_step.
    bool has_tables; // Among its parameters.
    const vxs_param *params;
    size_t param_count;
    const vxs_member *members; // If it is a compound, which has no body of its own.
    size_t member_count;

    // Stencils.
    bool is_once; // A `once` function, which has no volumes.
    bool is_output;
    bool reduces;     // Some parameter is a reduction.
    bool uses_run;    // vxs_run.
    bool uses_random; // vxs_random or vxs_normal.
    bool has_promise; // It declares reach(). Otherwise `reach` is the largest tap_reach.
    bool reach_known; // It declares reach(), or no read goes to memory.
    uint32_t repeat;  // 1 unless repeat() says otherwise.
    int reach[3];
    // An estimate of the arithmetic that the count of taps misses: helpers, divisions and costly
    // built-in functions.
    uint32_t extra_operations;
    // It, or a helper that it calls, uses printf, `while`, `do`, `goto` or a `for` that does more
    // than count. Running it on the invalid values at a fused block's rim could print, or never
    // end.
    bool may_not_repeat;
    bool splits_channels; // It has vectors, and can compute them one channel at a time.
    bool prints;          // It calls printf, so no voxel may be computed twice.
    // It, or a helper that it calls, may index memory by a voxel's value. A fused pass then skips
    // the body for the voxels whose inputs are invalid.
    bool indexes;
    bool branches; // It has an `if` or a `switch`, or `indexes` is set.

    // Plain kernels.
    bool takes_geometry;  // Has the hidden parameters that emit.h describes.
    const char *unusable; // Why its arguments cannot be bound by name, or NULL.

    const struct vxs_function_body *body; // Private to lib/lang.
} vxs_function;

typedef struct vxs_unit vxs_unit;

// Reads `source`, which came from `path`. Includes are looked up beside the file that names them.
// An error in the source gives VXS_ERR_COMPILE, and a type that the device lacks
// VXS_ERR_UNSUPPORTED. Both messages are "path:line: cause". Keeps no pointer to any argument.
vxs_status vxs_unit_read(const vxs_lang_environment *environment, const char *path,
                         const char *source, size_t length, vxs_unit **out);
void vxs_unit_destroy(vxs_unit *unit);

// In the file's order; NULL past the last. Lives as long as the unit.
const vxs_function *vxs_unit_function(const vxs_unit *unit, size_t index);

// A likely mistake. It may also explain why the driver's compiler refuses the line.
typedef struct vxs_warning {
    struct vxs_warning *next;
    const char *file, *text;
    int line;
    const char *kind; // The same pointer for all warnings of one kind.
} vxs_warning;

// The first of them, or NULL. They live as long as the unit.
const vxs_warning *vxs_unit_warnings(const vxs_unit *unit);

// The `#pragma voxslab` lines in order; NULL past the last. They live as long as the unit.
const vxs_pragma_info *vxs_unit_pragma(const vxs_unit *unit, size_t index);

// Turns the `place` of a checked run's report into a file and line. An invalid one changes nothing.
void vxs_unit_find_place(const vxs_unit *unit, uint32_t place, const char **file, int *line);
