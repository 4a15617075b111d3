// Runs the passes of a distance. What does not fit the device takes two sweeps: x and y by slabs,
// and then z by blocks of rows.
#include <inttypes.h>
#include <stdio.h>

#include "ops/core/mask.h"
#include "ops/objects/distance.h"

enum {
    CPU_LANES = 16,
    LINK_BYTES = 16, // What link_words() writes for a word of the mask.
    // A bound on the loop iterations per voxel of a line: 4, plus one for removing a parabola in
    // each of 16 lines that run in lockstep.
    TURNS_A_VOXEL = 20,
};

enum { AS_FLOAT, AS_DOUBLE, AS_COUNT, AS_PLACE }; // As in the kernels.

typedef struct job {
    vxs_op *op;
    const vxs_distance_plan *plan;
    uint32_t form, lanes, group;
    uint32_t pitch;        // Of the sites.
    uint32_t slices, rows; // How many are held at once, in the first and in the second sweep.
    vxs_block in, sites, out;
    vxs_operand between;
    cl_mem zeros, linked, lists;
    char macros[320];
    float float_weights[4];
    vxs_launch_argument weights;
} job;

// Room --------------------------------------------------------------------------------------------

static vxs_status check_device(const job *j)
{
    const vxs_limits *limits = &j->op->ctx->device.limits;
    const uint32_t *size = j->op->in.size;
    if (j->plan->is_wide && limits->lacks_int64)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "a volume of %s needs 64-bit integers, which the device lacks",
                        vxs_size_name(size).text);
    const uint64_t longest = limits->loop_limit / TURNS_A_VOXEL;
    if (longest && vxs_max(vxs_mask_words(size[0]), vxs_max(size[1], size[2])) > longest)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "the volume is %s, but this driver's cap on loops allows %" PRIu64
                        " voxels along x, and %" PRIu64 " along y and z",
                        vxs_size_name(size).text, 32 * longest, longest);
    return VXS_OK;
}

static void choose_program(job *j)
{
    const vxs_limits *limits = &j->op->ctx->device.limits;
    const vxs_distance_plan *e = j->plan;
    // Coordinates use doubles, because floats might pick a zero that is 1e-7 further than the
    // nearest.
    const bool has_doubles =
        j->form == AS_DOUBLE || (j->form == AS_PLACE && e->has_weights && !limits->lacks_fp64);
    const char *real = has_doubles ? "double" : "float";
    const char *integer = e->is_wide ? "long" : "int";
    // Vector selection needs the condition and the values to have the same width.
    const bool has_vectors = vxs_prefers_long_loops(limits) && !limits->lacks_int64 &&
                             !e->is_wide && !(e->has_weights && has_doubles);
    j->lanes = has_vectors ? CPU_LANES : 1;
    j->group = has_vectors ? 1 : 0;
    j->pitch = (uint32_t)vxs_round_up(vxs_layout_padded_pitch(j->op->in.size[0]), j->lanes);
    snprintf(j->macros, sizeof j->macros,
             "#define SITE %s\n#define COST %s\n#define REAL %s\n#define HAS_WEIGHTS %d\n"
             "#define HAS_DOUBLES %d\n#define HAS_LONGER_PRODUCTS %d\n#define COUNTS_STEPS %d\n"
             "#define LANES %u\n",
             integer, e->has_weights ? real : integer, real, e->has_weights, has_doubles,
             !e->is_wide && !limits->lacks_int64, j->op->options.method != VXS_METRIC_EUCLIDEAN,
             j->lanes);
    for (int i = 0; i < 4; i++)
        j->float_weights[i] = (float)e->weights[i];
    j->weights = has_doubles ? (vxs_launch_argument)VXS_ARG(e->weights)
                             : (vxs_launch_argument)VXS_ARG(j->float_weights);
}

static uint32_t site_type(const job *j)
{
    return j->plan->is_wide ? VXS_INT64 : VXS_INT32;
}

// The unit is a row, for both sweeps: the first needs at least ny of them, and the second nz.
static vxs_status fit(job *j)
{
    vxs_op *op = j->op;
    const uint32_t *size = op->in.size;
    const uint64_t words = vxs_mask_words(size[0]),
                   sites = (uint64_t)j->pitch * vxs_type_bytes(site_type(j));
    const uint64_t most_planes = INT32_MAX / size[0]; // Each has a work-item for every x.
    vxs_op_need need = {
        .count = (uint32_t)vxs_min((uint64_t)size[1] * size[2], UINT32_MAX),
        .least = (uint32_t)vxs_max(size[1], size[2]),
        .most = (uint32_t)vxs_min(INT32_MAX / words, most_planes * vxs_min(size[1], size[2])),
        .each = words * (sizeof(uint32_t) + LINK_BYTES) + 2 * sites,
        .largest_each = vxs_max(words * LINK_BYTES, sites)};
    vxs_op_need_block(&need, &op->from, op->in.type, 1);
    vxs_op_need_block(&need, &op->to, op->working_type, 1);
    uint32_t at_once;
    VXS_TRY(vxs_op_fit(op, &need, &at_once));
    j->slices = at_once / size[1];
    j->rows = at_once / size[2];
    return VXS_OK;
}

static bool is_whole(const job *j)
{
    return j->slices == j->op->in.size[2];
}

static vxs_status take_memory(job *j)
{
    vxs_op *op = j->op;
    const uint32_t *size = op->in.size;
    const uint32_t rows = (uint32_t)vxs_max(j->slices * size[1], j->rows * size[2]);
    const uint64_t words = (uint64_t)vxs_mask_words(size[0]) * rows,
                   site_bytes = (uint64_t)j->pitch * rows * vxs_type_bytes(site_type(j));
    VXS_TRY(vxs_block_open(op, &op->from, (uint32_t[]){size[0], size[1], j->slices}, op->in.type,
                           &j->in));
    VXS_TRY(vxs_block_open(op, &op->to, (uint32_t[]){size[0], j->rows, size[2]}, op->working_type,
                           &j->out));
    if (is_whole(j))
        VXS_TRY(vxs_op_buffer(op, site_bytes, &j->sites.memory));
    else {
        VXS_TRY(vxs_op_temporary(op, (uint32_t[]){j->pitch, size[1], size[2]}, 1, site_type(j),
                                 &j->between));
        VXS_TRY(vxs_block_open(op, &j->between, (uint32_t[]){j->pitch, rows, 1}, site_type(j),
                               &j->sites));
    }
    VXS_TRY(vxs_op_buffer(op, site_bytes, &j->lists));
    VXS_TRY(vxs_op_buffer(op, words * LINK_BYTES, &j->linked));
    return vxs_op_buffer(op, words * sizeof(uint32_t), &j->zeros);
}

// Sweeps ------------------------------------------------------------------------------------------

static vxs_region with_padding(const job *j, const vxs_region *region)
{
    vxs_region padded = *region;
    padded.size[0] = j->pitch;
    return padded;
}

static vxs_status search_slab(job *j, const vxs_region *slab)
{
    vxs_op *op = j->op;
    const uint32_t *size = slab->size, rows = size[1] * size[2];
    VXS_TRY(vxs_block_load(op, &j->in, slab));
    VXS_TRY(vxs_mask_pack(op, &j->in, size[0], rows, true, j->zeros));
    VXS_TRY(vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_distance, "link_words", j->macros, .items = {rows},
                             .arguments = {VXS_BUFFER(j->zeros), VXS_BUFFER(j->linked),
                                           VXS_UINT(vxs_mask_words(size[0])), VXS_UINT(rows)}}));
    VXS_TRY(vxs_op_start(
        op,
        &(vxs_op_launch){
            vxs_cl_distance, "nearest_along_y", j->macros,
            .items = {(uint32_t)vxs_div_up(size[0], j->lanes) * size[2]}, .group = j->group,
            .arguments = {VXS_BUFFER(j->linked), VXS_BUFFER(j->lists), VXS_BUFFER(j->sites.memory),
                          VXS_UINT4(size[0], size[1], size[2], j->pitch),
                          VXS_UINT4(j->plan->x_shift, j->plan->y_shift, op->options.method),
                          j->weights}}));
    const vxs_region padded = with_padding(j, slab);
    return is_whole(j) ? VXS_OK : vxs_block_store(op, &j->sites, &padded);
}

// Leaves a flag in the first word of `zeros` that says whether the volume has any zero.
static vxs_status search_rows(job *j, const vxs_region *rows)
{
    vxs_op *op = j->op;
    const uint32_t *size = rows->size;
    const vxs_region padded = with_padding(j, rows);
    if (!is_whole(j))
        VXS_TRY(vxs_block_load(op, &j->sites, &padded));
    VXS_TRY(vxs_op_start(
        op, &(vxs_op_launch){
                vxs_cl_distance, "nearest_along_z", j->macros,
                .items = {(uint32_t)vxs_div_up(size[0], j->lanes) * size[1]}, .group = j->group,
                .arguments = {VXS_BUFFER(j->sites.memory), VXS_BUFFER(j->out.memory),
                              VXS_BUFFER(j->zeros), VXS_UINT4(size[0], size[1], size[2], j->pitch),
                              VXS_UINT4(j->plan->x_shift, j->plan->y_shift, op->options.method),
                              j->weights, VXS_UINT4(j->out.pitch, j->form, rows->origin[1])}}));
    return vxs_block_store(op, &j->out, rows);
}

static vxs_status warn_of_no_zero(const job *j)
{
    const vxs_logger *log = j->op->log.callback ? &j->op->log : &j->op->ctx->device.logger;
    uint32_t has_zero = 1;
    // The other forms mark that case with -1.
    if (log->callback && (j->form == AS_FLOAT || j->form == AS_DOUBLE))
        VXS_TRY(vxs_buffer_read(j->op, j->zeros, 0, sizeof has_zero, &has_zero));
    if (!has_zero)
        vxs_log(log, VXS_LOG_WARNING, "no voxel is zero, so every distance is infinite");
    return VXS_OK;
}

vxs_status vxs_distance_run(vxs_op *op)
{
    const uint32_t *size = op->in.size, type = op->working_type;
    job j = {op, op->state,
             .form = op->out.channels == 3 ? AS_PLACE
                     : type == VXS_INT32   ? AS_COUNT
                     : type == VXS_FLOAT64 ? AS_DOUBLE
                                           : AS_FLOAT};
    VXS_TRY(check_device(&j));
    choose_program(&j);
    VXS_TRY(fit(&j));
    if (op->mode != VXS_OP_RUN)
        return VXS_OK;
    VXS_TRY(take_memory(&j));
    // The second sweep writes the result, and so cannot be cancelled once it has begun.
    const uint32_t slabs = (uint32_t)vxs_div_up(size[2], j.slices);
    op->passes = 2 * slabs;
    for (uint32_t z = 0; z < size[2]; z += j.slices) {
        const vxs_region slab =
            vxs_operand_slices(&op->from, z, (uint32_t)vxs_min(j.slices, size[2] - z));
        VXS_TRY(vxs_op_report(op, z / j.slices, op->passes));
        VXS_TRY(search_slab(&j, &slab));
    }
    VXS_TRY(vxs_op_report(op, slabs, op->passes));
    for (uint32_t y = 0; y < size[1]; y += j.rows) {
        const uint32_t rows = (uint32_t)vxs_min(j.rows, size[1] - y);
        VXS_TRY(search_rows(&j, &(vxs_region){{0, y, 0}, {size[0], rows, size[2]}}));
    }
    return warn_of_no_zero(&j);
}
