// The distance to the nearest zero, and that zero's place. What does not fit the device takes two
// sweeps: x and y by slabs, and then z by blocks of rows.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ops/core/launch.h"
#include "ops/core/parser.h"

enum {
    CPU_LANES = 16,
    LINK_BYTES = 16,    // What link_words() writes for a word of the mask.
    TURNS_A_VOXEL = 6,  // Of the loops along a line, at most.
    MOST_EXPONENT = 40, // Spacings may differ by 2^40, so that their squares fit floats.
};

enum { AS_FLOAT, AS_DOUBLE, AS_PLACE }; // As in the kernels.

// How the kernels of cl/ops/distance.cl hold sites and costs.
typedef struct encoding {
    uint32_t x_shift, y_shift;
    bool is_wide;      // 64 bits, and not 32.
    bool has_weights;  // The spacings differ, so costs are reals.
    double weights[4]; // For x, y and z, and then the length of a cost of 1.
} encoding;

typedef struct job {
    vxs_op *op;
    const encoding *encoding;
    uint32_t form, lanes, group;
    uint32_t pitch;        // Of the sites.
    uint32_t slices, rows; // At once, in the first sweep and in the second.
    vxs_block in, sites, out;
    vxs_operand between;
    cl_mem zeros, linked, lists;
    char macros[320];
    float float_weights[4];
    vxs_launch_argument weights;
} job;

// Plans -------------------------------------------------------------------------------------------

static void parse(vxs_parser *p, vxs_op_desc *options)
{
    if (vxs_parser_accept(p, "taxicab"))
        options->method = VXS_METRIC_TAXICAB;
    else if (vxs_parser_accept(p, "chessboard"))
        options->method = VXS_METRIC_CHESSBOARD;
    else {
        vxs_parser_require(p, vxs_parser_accept(p, "euclidean"));
        options->method = VXS_METRIC_EUCLIDEAN;
    }
}

static vxs_status find_spacing(const vxs_op *op, double spacing[3])
{
    const bool counts_steps = op->options.method != VXS_METRIC_EUCLIDEAN;
    for (int axis = 0; axis < 3; axis++) {
        const double given = op->options.spacing[axis], known = op->in.geometry.spacing[axis];
        if (counts_steps && given != 0 && given != 1)
            return vxs_fail(VXS_ERR_INVALID,
                            "the taxicab and chessboard metrics count steps, and take no spacing");
        spacing[axis] = given != 0 ? given : known > 0 && !counts_steps ? known : 1;
        if (!(spacing[axis] >= 1e-25 && spacing[axis] <= 1e25))
            return vxs_fail(VXS_ERR_INVALID,
                            "the spacing along %c is %g, and must be from 1e-25 to 1e25",
                            'x' + axis, spacing[axis]);
    }
    return VXS_OK;
}

static vxs_status plan_weights(const vxs_op *op, encoding *e)
{
    double spacing[3], least = INFINITY, most = 0;
    VXS_TRY(find_spacing(op, spacing));
    for (int axis = 0; axis < 3; axis++)
        if (op->in.size[axis] > 1) {
            least = fmin(least, spacing[axis]);
            most = fmax(most, spacing[axis]);
        }
    if (most > ldexp(least, MOST_EXPONENT))
        return vxs_fail(VXS_ERR_INVALID, "the spacings %g and %g differ by more than 2^%d times",
                        least, most, MOST_EXPONENT);
    e->has_weights = least < most;
    // Dividing by a power of two keeps the ties of a spacing such as 1, 1, 3.
    const double unit = e->weights[3] = e->has_weights ? ldexp(1, ilogb(most)) : most;
    for (int axis = 0; axis < 3; axis++)
        if (op->in.size[axis] > 1)
            e->weights[axis] = (spacing[axis] / unit) * (spacing[axis] / unit);
    return VXS_OK;
}

static uint32_t index_bits(uint32_t count)
{
    uint32_t bits = 0;
    while ((count - 1) >> bits)
        bits++;
    return bits;
}

static vxs_status plan_sites(vxs_op *op)
{
    VXS_TRY(vxs_op_check_one_channel(op));
    if (op->options.method > VXS_METRIC_CHESSBOARD)
        return vxs_fail(VXS_ERR_INVALID, "method %u is no VXS_METRIC_* value", op->options.method);
    encoding *e = op->state = vxs_arena_take(&op->memory, 1, sizeof *e);
    if (!e)
        return vxs_fail_memory();
    const uint32_t *size = op->in.size;
    *e = (encoding){index_bits(size[1]) + index_bits(size[2]), .y_shift = index_bits(size[2])};
    const uint32_t bits = e->x_shift + index_bits(size[0]);
    if (bits > 63)
        return vxs_fail(VXS_ERR_TOO_LARGE, "a place in %s takes %u bits, and the limit is 63",
                        vxs_size_name(size).text, bits);
    uint64_t diagonal = 0;
    for (int axis = 0; axis < 3; axis++)
        diagonal += (uint64_t)size[axis] * size[axis];
    e->is_wide = bits > 31 || diagonal > 1 << 30;
    op->passes = 2;
    return plan_weights(op, e);
}

static vxs_status plan_distance(vxs_op *op)
{
    const bool is_double = op->result ? op->result->info.type == VXS_FLOAT64
                                      : op->in.is_type_fixed && op->in.type == VXS_FLOAT64;
    op->out.type = is_double ? VXS_FLOAT64 : VXS_FLOAT32;
    return plan_sites(op);
}

static vxs_status plan_nearest(vxs_op *op)
{
    op->out.type = VXS_INT32;
    op->out.channels = 3;
    if (op->result && op->result->info.channels != 3)
        return vxs_fail(VXS_ERR_INVALID, "the result has 3 channels, but volume '%s' has %u",
                        op->result->label, op->result->info.channels);
    return plan_sites(op);
}

// Room --------------------------------------------------------------------------------------------

static vxs_status check_device(const job *j)
{
    const vxs_limits *limits = &j->op->ctx->device.limits;
    const uint32_t *size = j->op->in.size;
    if (j->encoding->is_wide && limits->lacks_int64)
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

static uint32_t site_type(const job *j)
{
    return j->encoding->is_wide ? VXS_INT64 : VXS_INT32;
}

// Both sweeps share one count of rows: a slice has ny, and a row in every slice makes nz.
static vxs_status fit(job *j)
{
    vxs_op *op = j->op;
    const uint32_t *size = op->in.size;
    const uint64_t words = vxs_mask_words(size[0]),
                   in = vxs_block_row_bytes(size[0], 1, op->in.type),
                   sites = (uint64_t)j->pitch * vxs_type_bytes(site_type(j)),
                   out = vxs_block_row_bytes(size[0], op->out.channels, op->working_type);
    const vxs_op_need need = {
        .count = (uint32_t)vxs_min((uint64_t)size[1] * size[2], UINT32_MAX),
        .least = (uint32_t)vxs_max(size[1], size[2]),
        .most = (uint32_t)(INT32_MAX / words),
        .each = in + words * (sizeof(uint32_t) + LINK_BYTES) + 2 * sites + out,
        .largest_each = vxs_max(vxs_max(in, words * LINK_BYTES), vxs_max(sites, out))};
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

static void choose_program(job *j)
{
    const vxs_limits *limits = &j->op->ctx->device.limits;
    const encoding *e = j->encoding;
    // Places get doubles because a float may take a zero that is 1e-7 further for the nearest.
    const bool has_doubles =
        j->form == AS_DOUBLE || (j->form == AS_PLACE && e->has_weights && !limits->lacks_fp64);
    const char *real = has_doubles ? "double" : "float";
    const char *integer = e->is_wide ? "long" : "int";
    // A condition selects only from vectors of its own width.
    const bool has_vectors = limits->is_cpu && !limits->loop_limit && !limits->lacks_int64 &&
                             !e->is_wide && !(e->has_weights && has_doubles);
    j->lanes = has_vectors ? CPU_LANES : 1;
    j->group = has_vectors ? 1 : 0;
    j->pitch = (uint32_t)vxs_round_up(vxs_layout_padded_pitch(j->op->in.size[0]), j->lanes);
    if (getenv("D_PAD")) j->pitch += atoi(getenv("D_PAD")); //TMP
    if (getenv("D_GROUP")) j->group = atoi(getenv("D_GROUP")); //TMP
    snprintf(j->macros, sizeof j->macros,
             "#define SITE %s\n#define COST %s\n#define REAL %s\n#define HAS_WEIGHTS %d\n"
             "#define HAS_DOUBLES %d\n#define HAS_LONGER_PRODUCTS %d\n#define COUNTS_STEPS %d\n"
             "#define LANES %u\n%s",
             integer, e->has_weights ? real : integer, real, e->has_weights, has_doubles,
             !e->is_wide && !limits->lacks_int64, j->op->options.method != VXS_METRIC_EUCLIDEAN,
             j->lanes, getenv("D_MACROS") ? getenv("D_MACROS") : "");
    for (int i = 0; i < 4; i++)
        j->float_weights[i] = (float)e->weights[i];
    j->weights = has_doubles ? (vxs_launch_argument)VXS_ARG(e->weights)
                             : (vxs_launch_argument)VXS_ARG(j->float_weights);
}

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
        op, &(vxs_op_launch){
                vxs_cl_distance, "nearest_along_y", j->macros,
                .items = {(uint32_t)vxs_div_up(size[0], j->lanes) * size[2]}, .group = j->group,
                .arguments = {
                    VXS_BUFFER(j->linked), VXS_BUFFER(j->lists), VXS_BUFFER(j->sites.memory),
                    VXS_UINT4(size[0], size[1], size[2], j->pitch),
                    VXS_UINT4(j->encoding->x_shift, j->encoding->y_shift, op->options.method),
                    j->weights}}));
    const vxs_region padded = with_padding(j, slab);
    return is_whole(j) ? VXS_OK : vxs_block_store(op, &j->sites, &padded);
}

// Leaves in the first word of `zeros` whether the volume has any.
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
                .arguments = {
                    VXS_BUFFER(j->sites.memory), VXS_BUFFER(j->out.memory), VXS_BUFFER(j->zeros),
                    VXS_UINT4(size[0], size[1], size[2], j->pitch),
                    VXS_UINT4(j->encoding->x_shift, j->encoding->y_shift, op->options.method),
                    j->weights, VXS_UINT4(j->out.pitch, j->form, rows->origin[1])}}));
    return vxs_block_store(op, &j->out, rows);
}

static vxs_status warn_of_no_zero(const job *j)
{
    uint32_t has_zero = 1;
    if (j->op->log.callback)
        VXS_TRY(vxs_buffer_read(j->op, j->zeros, 0, sizeof has_zero, &has_zero));
    if (!has_zero)
        vxs_log(&j->op->log, VXS_LOG_WARNING, "no voxel is zero, so every distance is infinite");
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    const uint32_t *size = op->in.size, type = op->working_type;
    job j = {op, op->state,
             .form = type == VXS_INT32     ? AS_PLACE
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

VXS_OPERATION(distance, "[:METRIC]", "the distance to the nearest zero, in the file's spacing",
              .rule = "METRIC is euclidean, taxicab or chessboard", .traits = VXS_OP_IS_GLOBAL,
              .parse = parse, .plan = plan_distance, .run = run);

VXS_NAMED_OPERATION(nearest_zero, "nearest-zero", NULL, "the x, y and z of the nearest zero",
                    .traits = VXS_OP_IS_GLOBAL | VXS_OP_CHANGES_CHANNELS, .plan = plan_nearest,
                    .run = run);
