// Stencils in the kernel language, each with a *twin*: a C function that does the same arithmetic
// in the same order. Only + - * and fma give the same bits everywhere, so nothing else appears in
// them.
#pragma once

#include "reference.h"

enum { REF_MAX_FIELDS = 6, REF_MAX_ARGUMENTS = 4, REF_MAX_STAGES = 3 };

// Random voxels lie between these values, so that a uint8 saturates at both ends.
#define REF_LOW (-40.0f)
#define REF_HIGH 300.0f

// One voxel as a twin sees it. `value` starts with the voxel's stored values, and what the twin
// leaves there is stored.
typedef struct ref_cell {
    const ref_volume *old; // One for each field.
    int x, y, z;
    uint32_t step;
    float value[REF_MAX_FIELDS][4];
} ref_cell;

static inline float ref_near(const ref_cell *cell, int field, int channel, int dx, int dy, int dz)
{
    return ref_at(&cell->old[field], cell->x + dx, cell->y + dy, cell->z + dz, channel);
}

enum {
    REF_FLOAT32 = 1,    // Stored as float32, whatever the configuration says.
    REF_OTHER_SIZE = 2, // Differs in size from the first field.
    REF_EXTREMES = 4,   // Holds ties, limits of the stored types, infinities and NaN.
    REF_UNTOUCHED = 8,  // Never filled, so it holds a new volume's zeros.
    REF_IMAGE = 16,     // Stored in an image, whatever the configuration says.
};

typedef struct ref_field {
    const char *name;
    uint32_t channels;
    unsigned flags;
} ref_field;

typedef struct ref_argument {
    const char *name;
    uint32_t kind; // VXS_PARAM_FLOAT (also for tables), _INT or _UINT.
    size_t count;
    const void *values;
} ref_argument;

typedef struct ref_stage {
    void (*twin)(ref_cell *cell);
    unsigned repeat;
} ref_stage;

// Lists end at the first empty entry.
typedef struct ref_case {
    const char *name; // Also the name that its source is loaded under.
    const char *source;
    const char *sequence; // Default: the name.
    ref_field fields[REF_MAX_FIELDS];
    ref_argument arguments[REF_MAX_ARGUMENTS];
    ref_stage stages[REF_MAX_STAGES];
    // If not 0, the case runs with this schedule whichever is asked for: direct for an unknown
    // reach, or plain.
    uint32_t only_schedule;
    // The case gathers only from its last volume. If that volume is small, any schedule can run the
    // case, and `only_schedule` does not apply.
    bool looks_up;
    bool may_run_direct; // Reaches too far for a schedule that keeps a window.
    float tolerance;     // Absolute. 0 demands equal bits.
} ref_case;

// Shapes of neighbourhood, in cases_shapes.c.
extern const ref_case ref_heat, ref_upwind, ref_lopsided, ref_star2, ref_box1, ref_box2, ref_wave,
    ref_distant, ref_planar, ref_indexed;
// Several volumes, and the rest of the language, in cases_fields.c.
extern const ref_case ref_react, ref_channels, ref_roles, ref_conduct, ref_position, ref_early,
    ref_repeated, ref_sequence, ref_store;
// Reads at computed places, and plain kernels, in cases_gather.c.
extern const ref_case ref_unknown, ref_gather, ref_promised, ref_resample, ref_wild, ref_plain,
    ref_texture;

// All of the above; NULL past the last.
const ref_case *ref_case_get(size_t index);

// For fused steps only, in cases_fused.c.
extern const ref_case ref_drift2, ref_drift3, ref_drift4, ref_corners, ref_ripple, ref_forced,
    ref_decay;

size_t ref_field_count(const ref_case *test);
