/** `voxslab filter`. A step is parsed from a word, planned for a file, and run on a device.
 *  Functions that return int report their failures and give an exit status. */
#ifndef VOXSLAB_TOOL_FILTER_H
#define VOXSLAB_TOOL_FILTER_H

#include "cli/file_options.h"
#include "cli/report.h"
#include "commands/view.h"

#include <voxslab/io.h>

#include <stdio.h>

typedef enum filter_kind {
    FILTER_GAUSSIAN,
    FILTER_UNIFORM,
    FILTER_MEDIAN,
    FILTER_MINIMUM,
    FILTER_MAXIMUM,
    FILTER_LAPLACE,
    FILTER_GRADIENT,
    FILTER_CORRELATE,
    FILTER_CONVOLVE,
    FILTER_EXPR,
    FILTER_THRESHOLD,
    FILTER_TYPE,
    FILTER_CHANNEL,
    FILTER_CROP,
    FILTER_ZOOM,
    FILTER_AFFINE,
    FILTER_FILL,
    FILTER_BOX,
    FILTER_SPHERE,
    FILTER_LINE,
    FILTER_KINDS
} filter_kind;

/* Parsing: what the words say, whatever the file ---------------------------------------------- */

enum { FILTER_MOST_NUMBERS = 12 };
#define FILTER_TO_THE_END UINT32_MAX

typedef struct number_list {
    double at[FILTER_MOST_NUMBERS];
    size_t count;
} number_list;

typedef struct filter_op {
    filter_kind kind;
    const char *word;    /**< As it was typed. */
    const char *text;    /**< What follows the name: an expression, or the path of weights. */
    number_list numbers; /**< Lengths, factors, a matrix or a point. */
    number_list far_end; /**< Of a line. */
    number_list values;  /**< Levels, or what is drawn. Otsu's threshold has none. */
    double metres[3];    /**< The unit of each length; 0 for voxels. */
    double radius;
    uint32_t choice;            /**< A stored type, a channel or a VXS_INTERPOLATE_*. */
    uint32_t start[3], stop[3]; /**< Of a crop or a box. */
    uint32_t size[3];           /**< Of the weights, or of an affine's result; zeros if none. */
    float *weights;             /**< The caller reads and frees them. */
} filter_op;

int filter_parse(const char *word, filter_op *op);
const char *filter_name(filter_kind kind);
void filter_print_operations(FILE *stream);

/** For a message that lists the choices. */
int filter_refuse_no_operation(void);

/** The length of a unit such as "mm"; 0 for an unknown one. */
double filter_unit_metres(const char *unit, size_t length);

#define filter_refuse(op, format, ...) fail_usage("%s: " format, (op)->word, __VA_ARGS__)

/* Planning: arithmetic alone ------------------------------------------------------------------ */

/** A frame between two steps. */
typedef struct filter_shape {
    uint32_t size[3], channels, type;
    uint32_t dimensions; /**< The axes from here on are absent, and nothing acts along them. */
    vxs_geometry geometry;
} filter_shape;

enum { FILTER_UNBOUNDED = -1 };

/** The part of a frame that a volume holds. Under the wrap rule it may overhang an end. */
typedef struct filter_slices {
    int32_t first;
    uint32_t count;
} filter_slices;

typedef struct filter_step {
    filter_op op;
    filter_shape out;
    /** A slice of the result needs its own slice of the input and this many on either side; for a
     *  crop, "its own" is `op.start[2]` further on. FILTER_UNBOUNDED where that does not hold. */
    int32_t z_reach;
    filter_slices held;   /**< Of the result, in the chunk at hand. */
    uint32_t boundary[3]; /**< For reading the input. */
    uint32_t passes;      /**< Of a filter that takes one for each axis; else 0. */

    /* The parameters, in voxels. */
    double sigma[3];
    uint32_t window[3];
    double matrix[3][4];   /**< From a voxel of the result to its place in the input. */
    float points[2][3];    /**< A line's ends; both are a sphere's centre. */
    int32_t corners[2][3]; /**< A box's first and last voxel. */
    float values[4];       /**< For each channel. Running leaves Otsu's levels here. */
} filter_step;

typedef struct filter_plan {
    filter_shape in;
    uint32_t boundary[3];
    float boundary_value;
    filter_step *steps;
    size_t count; /**< At least 1. */
} filter_plan;

/** Completes the steps from their `op` and the rest of the plan. */
int filter_plan_steps(filter_plan *plan);

static inline const filter_shape *filter_result(const filter_plan *plan)
{
    return &plan->steps[plan->count - 1].out;
}

static inline bool filter_is_otsu(const filter_step *step)
{
    return step->op.kind == FILTER_THRESHOLD && step->op.values.count == 0;
}

/** The slices of its input that one slice of an affine's result may read. */
uint32_t filter_affine_depth(const filter_step *step);

/* Legs: the steps between two files ----------------------------------------------------------- */

/** A frame goes through a leg whole, or in chunks. Between legs it is in a scratch file. */
typedef struct filter_leg {
    const filter_shape *in;
    filter_step *steps;
    size_t count;       /**< 0 in one that only loads a frame. */
    uint32_t thickness; /**< The slices of the result that a chunk yields; 0 for the whole. */
    filter_slices held; /**< Of the input, in the chunk at hand. */
} filter_leg;

static inline const filter_shape *filter_leg_result(const filter_leg *leg)
{
    return leg->count ? &leg->steps[leg->count - 1].out : leg->in;
}

static inline uint32_t filter_leg_chunks(const filter_leg *leg)
{
    return leg->thickness ? (filter_leg_result(leg)->size[2] - 1) / leg->thickness + 1 : 1;
}

static inline uint64_t filter_slice_values(const filter_shape *shape)
{
    return (uint64_t)shape->size[0] * shape->size[1] * shape->channels;
}

/** Sets each `held` for the chunk that yields slice `z` and those after it. Their counts are the
 *  same for all chunks, which so share programs, and no `first` falls as `z` rises. */
void filter_leg_aim(filter_leg *leg, uint32_t z);

/* Running ------------------------------------------------------------------------------------- */

/** Holds at most two volumes, which the steps hand back and forth. */
typedef struct filter_chain {
    filter_plan *plan;
    vxs_context *ctx; /**< The caller destroys it, and with it the volumes. */
    uint32_t storage;
    vxs_volume *current, *spare;
    filter_leg *legs; /**< The caller frees them. */
    size_t leg_count;
    uint64_t peak_bytes;
    double seconds;
} filter_chain;

/** Opens the device, and checks the expressions without touching a frame. */
int filter_chain_open(filter_chain *chain, filter_plan *plan, const common_options *common,
                      bool profile);

/** Cuts the plan into legs that fit the device, or refuses it. A picture needs the whole result. */
int filter_chain_divide(filter_chain *chain, bool needs_whole_result);

/** Whether an aimed leg's volumes all stay on the devices. Allocates nothing. */
bool filter_chain_holds(filter_chain *chain, const filter_leg *leg);

/** Refuses an aimed leg that the library can neither split nor stream. */
int filter_chain_check(filter_chain *chain, const filter_leg *leg);

/** Makes `current` a volume for an aimed leg's input. */
vxs_status filter_chain_begin(filter_chain *chain, const filter_leg *leg);

/** Takes `current` from the leg's input to its result. */
vxs_status filter_chain_run(filter_chain *chain, const filter_leg *leg);

/* The command --------------------------------------------------------------------------------- */

typedef struct filter_options {
    common_options common;
    const char *in, *out;
    input_options input;
    sample_options samples;
    uint32_t store;
    picture_options picture;
    bool profile;
} filter_options;

/** Plans the parsed steps for the input, filters it and reports. Needs the file add-on. */
int filter_file(const filter_options *options, filter_plan *plan);

void filter_report(const filter_options *options, const filter_chain *chain, uint32_t frames);

#endif
