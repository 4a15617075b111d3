// NumPy's elementwise functions, with NumPy's rules: integers stay exact, and wrap on overflow.
#include <math.h>
#include <string.h>

#include "ops/core/pass.h"
#include "support/convert.h"

enum { MOST_OPERANDS = 3 };
enum { ANY = 0, REALS = 1, INTEGERS = 2, MASK = 4, COMPARES = 8 | MASK };

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(positive, 1, ANY) F(negative, 1, ANY) F(absolute, 1, ANY) F(sign, 1, ANY) F(square, 1, ANY)  \
    F(add, 2, ANY) F(subtract, 2, ANY) F(multiply, 2, ANY) F(divide, 2, REALS)                     \
    F(floor_divide, 2, ANY) F(remainder, 2, ANY) F(power, 2, ANY) F(where, 3, ANY)                 \
    F(minimum, 2, ANY) F(maximum, 2, ANY) F(fmin, 2, ANY) F(fmax, 2, ANY)                          \
    F(equal, 2, COMPARES) F(not_equal, 2, COMPARES) F(less, 2, COMPARES) F(greater, 2, COMPARES)   \
    F(less_equal, 2, COMPARES) F(greater_equal, 2, COMPARES)                                       \
    F(logical_and, 2, MASK) F(logical_or, 2, MASK) F(logical_xor, 2, MASK) F(logical_not, 1, MASK) \
    F(isnan, 1, MASK) F(isinf, 1, MASK) F(isfinite, 1, MASK)                                       \
    F(bitwise_and, 2, INTEGERS) F(bitwise_or, 2, INTEGERS) F(bitwise_xor, 2, INTEGERS)             \
    F(invert, 1, INTEGERS) F(left_shift, 2, INTEGERS) F(right_shift, 2, INTEGERS)                  \
    F(floor, 1, ANY) F(ceil, 1, ANY) F(trunc, 1, ANY) F(rint, 1, ANY)                              \
    F(sqrt, 1, REALS) F(exp, 1, REALS) F(log, 1, REALS) F(log2, 1, REALS) F(log10, 1, REALS)       \
    F(sin, 1, REALS) F(cos, 1, REALS) F(hypot, 2, REALS)
// clang-format on

#define NUMBER(name, count, traits) DO_##name,
#define NUMBER_TEXT(name, count, traits) "DO_" #name ","
#define ROW(name, count, traits) {#name, count, traits},

enum { FUNCTIONS(NUMBER) FUNCTION_COUNT };
static const struct function {
    const char *name;
    unsigned operand_count, traits;
} functions[] = {FUNCTIONS(ROW)};

typedef struct job {
    int32_t function;
    uint32_t type;
    vxs_volume *volumes[MOST_OPERANDS]; // NULL for a scalar, and past the last operand.
    uint64_t scalars[MOST_OPERANDS];    // The first bytes of each hold a value of `type`.
} job;

static bool is_real(uint32_t type)
{
    return vxs_type_find(type)->kind == 'f';
}

static uint32_t element_of(uint32_t type)
{
    return vxs_type_fits_float(type) && !is_real(type) ? VXS_INT32 : vxs_type_element(type);
}

// Whether NumPy can safely cast the type `operand` to `type`.
static bool holds(uint32_t type, uint32_t operand)
{
    const vxs_type_info *t = vxs_type_find(type), *o = vxs_type_find(operand);
    if (o->kind == 'b' || type == VXS_FLOAT64)
        return true;
    if (o->kind == t->kind)
        return t->bytes >= o->bytes;
    return t->bytes > o->bytes && o->kind != 'f' && t->kind != 'u';
}

static vxs_status find_function(const char *name, uint32_t type, int32_t *out)
{
    VXS_NEED(name, "expression");
    if (!vxs_type_find(type))
        return vxs_fail(VXS_ERR_INVALID, "type %u is not a stored type", type);
    for (*out = 0; *out < FUNCTION_COUNT; ++*out)
        if (strcmp(functions[*out].name, name) == 0)
            return functions[*out].traits & (is_real(type) ? INTEGERS : REALS)
                       ? vxs_fail(VXS_ERR_INVALID, "%s does not take %s", name, vxs_type_name(type))
                       : VXS_OK;
    return vxs_fail(VXS_ERR_NOT_FOUND, "there is no function '%s'", name);
}

static vxs_status take_operands(vxs_op *op, job *j)
{
    size_t taken = 0;
    for (unsigned i = 0; i < functions[j->function].operand_count; i++) {
        const vxs_op_input *input = NULL;
        if (op->options.scalars[i]) {
            memcpy(&j->scalars[i], op->options.scalars[i], vxs_type_bytes(j->type));
            continue;
        }
        if (taken++)
            VXS_TRY(vxs_op_use_input(op, NULL, taken - 2, &input));
        const vxs_volume *vol = j->volumes[i] = input ? input->operand.volume : op->source;
        if (!holds(j->type, vol->info.type))
            return vxs_fail(VXS_ERR_INVALID, "%s does not hold the %s of volume '%s'",
                            vxs_type_name(j->type), vxs_type_name(vol->info.type), vol->label);
        if (op->out.channels == 1 && !op->result)
            op->out.channels = vol->info.channels;
        if (vol->info.channels > 1 && vol->info.channels != op->out.channels)
            return vxs_fail(VXS_ERR_INVALID, "volume '%s' has %u channels, and the result %u",
                            vol->label, vol->info.channels, op->out.channels);
    }
    return VXS_OK;
}

// Replaces a comparison between floats and a double scalar by one with the adjacent float. That
// gives the same mask, and needs no fp64.
static void compare_in_float(job *j)
{
    const int given = j->volumes[0] != NULL;
    const vxs_volume *vol = j->volumes[!given];
    if (j->volumes[given] || !vol || !vxs_type_fits_float(vol->info.type))
        return;
    double level;
    float near;
    memcpy(&level, &j->scalars[given], sizeof level);
    vxs_convert_values(&near, VXS_FLOAT32, &level, VXS_FLOAT64, 1);
    const bool goes_down = (j->function == DO_greater || j->function == DO_less_equal) == given;
    if (near != level && (j->function == DO_equal || j->function == DO_not_equal))
        near = NAN;
    else if (goes_down ? near > level : near < level)
        near = nextafterf(near, goes_down ? -INFINITY : INFINITY);
    memcpy(&j->scalars[given], &near, sizeof near);
    j->type = VXS_FLOAT32;
}

static void simplify(job *j)
{
    double second;
    vxs_convert_values(&second, VXS_FLOAT64, &j->scalars[1], j->type, 1);
    if (j->function == DO_add && j->type == VXS_BOOL)
        j->function = DO_maximum;
    if (j->function == DO_power && !j->volumes[1] && second == 2) // pow() is slow, and less exact.
        j->function = DO_square;
    if (j->function == DO_power && !j->volumes[1] && second == 0.5)
        j->function = DO_sqrt;
    if ((functions[j->function].traits & COMPARES) == COMPARES && j->type == VXS_FLOAT64)
        compare_in_float(j);
}

static vxs_status plan(vxs_op *op)
{
    job *j = op->state = vxs_arena_take(&op->memory, 1, sizeof *j);
    if (!j)
        return vxs_fail_memory();
    *j = (job){.type = op->options.type};
    VXS_TRY(find_function(op->options.expression, j->type, &j->function));
    if (op->result)
        op->out.channels = op->result->info.channels;
    VXS_TRY(take_operands(op, j));
    op->out.type = functions[j->function].traits & MASK ? VXS_BOOL : j->type;
    if (j->function == DO_positive && j->volumes[0] &&
        holds(op->result ? op->result->info.type : j->type, op->in.type))
        op->changes = 0;
    simplify(j);
    if (j->type == VXS_FLOAT64 && op->source->ctx->device.limits.lacks_fp64)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "%s in float64 needs fp64 (cl_khr_fp64), and this device has none",
                        op->options.expression);
    return VXS_OK;
}

// Gives WRAP() in the stencil the mask and the sign bit of a narrow integer type.
static void describe_wrap(uint32_t type, int32_t narrow[2])
{
    const vxs_type_info *t = vxs_type_find(type);
    narrow[0] = t->bytes > 2 ? -1 : t->kind == 'b' ? 1 : (1 << 8 * t->bytes) - 1;
    narrow[1] = t->bytes <= 2 && t->kind == 'i' ? 1 << (8 * t->bytes - 1) : 0;
}

// The shared program always has three volume operands, and the source stands in for any that is
// missing. In a specialised program, an operand that is also the result uses the result's
// parameter.
static void define_operands(vxs_op *op, bool is_shared, vxs_op_pass *pass, vxs_binding *binding)
{
    static const char *const names[MOST_OPERANDS] = {"first", "second", "third"};
    const job *j = op->state;
    bool is_in_place = false;
    vxs_text *out = &op->preamble;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        vxs_volume *vol = j->volumes[i] || !is_shared ? j->volumes[i] : op->source;
        const bool is_vector = vol && vol->info.channels > 1 && op->out.channels > 1;
        const char *name = !vol ? "0" : vol == pass->out ? "result" : names[i];
        is_in_place |= vol == pass->out;
        vxs_text_format(out, "#define OPERAND_%d(c) %s%s\n#define VOLUME_%d", i, name,
                        is_vector ? ".c" : "", i);
        if (name == names[i]) {
            *binding++ = (vxs_binding){name, .volume = vol};
            vxs_text_format(out, " in %s %s,", is_vector ? "VOXEL" : "ELEMENT", name);
        }
        vxs_text_add(out, "\n");
    }
    vxs_text_format(out, "#define VOLUMES VOLUME_0 VOLUME_1 VOLUME_2 %s\n",
                    is_in_place ? "inout" : "out");
}

// One shared program computes every function, which it gets as an argument. A program that is
// specialised for one `how` is vectorised and faster, but takes a compilation. So the shared one is
// used until that `how` has been wanted for enough voxels.
static bool prefers_shared_program(const vxs_op *op, const int32_t how[4])
{
    // vxs_builtin_is_general() keeps no counts for these, so this volume's size alone decides.
    if (op->ctx->device.limits.loop_limit || vxs_layout_is_image(&op->source->layout) ||
        vxs_layout_is_image(&op->result->layout))
        return vxs_product(op->out.size) < VXS_LARGE_VOXELS;
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add_string(&hash, op->row->info.name);
    vxs_hash_add(&hash, how, 4 * sizeof *how);
    return vxs_builtin_is_general(hash, (vxs_volume *[]){op->source, op->result}, 2,
                                  vxs_product(op->out.size));
}

static vxs_status run(vxs_op *op)
{
    const job *j = op->state;
    const vxs_volume_info *result = &op->result->info;
    const bool is_mask = functions[j->function].traits & MASK;
    const bool wraps = !is_mask && !is_real(result->type) && result->type != VXS_BOOL;
    op->element = element_of(j->type);
    const uint32_t target = wraps ? element_of(result->type) : op->element;

    // The function, a bit for each scalar operand, and whether to round to float16 or to bool.
    int32_t how[4] = {j->function, 0, j->type == VXS_FLOAT16 && result->type != VXS_FLOAT16,
                      result->type == VXS_BOOL};
    int32_t scalars[8] = {0}, narrow[4];
    bool reads_result = false;
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        vxs_convert_values(&scalars[2 * i], op->element, &j->scalars[i], j->type, 1);
        how[1] |= !j->volumes[i] << i;
        reads_result |= j->volumes[i] == op->result;
    }
    describe_wrap(j->type, narrow);
    describe_wrap(wraps ? result->type : VXS_INT32, narrow + 2);

    const bool is_shared = target == op->element && op->in.channels <= result->channels &&
                           prefers_shared_program(op, how);
    vxs_op_pass pass = {.file = vxs_cl_compute,
                        .stencil = "compute",
                        .schedule = is_shared ? VXS_SCHEDULE_DIRECT : VXS_SCHEDULE_AUTO,
                        .out = op->result,
                        .bindings = {{"how", .ints = how},
                                     {"scalars", .ints = scalars},
                                     {"narrow", .ints = narrow}}};
    if (is_shared ? reads_result || op->source == op->result
                  : reads_result && target != op->element)
        VXS_TRY(vxs_scratch_take(op->ctx, op->out.size, result->channels, result->type, &pass.out));
    vxs_text_format(&op->preamble, "enum {%s};\n#define TARGET %s\n#define TARGET_BYTES %u\n",
                    FUNCTIONS(NUMBER_TEXT), vxs_type_find(target)->cl_name,
                    is_real(target) ? 0 : vxs_type_bytes(target));
    if (is_shared)
        vxs_text_add(&op->preamble, "#define HOW how\n");
    else
        vxs_text_format(&op->preamble, "#define HOW (int4)(%d, %d, %d, %d)\n", how[0], how[1],
                        how[2], how[3]);
    define_operands(op, is_shared, &pass, pass.bindings + 3);
    VXS_TRY(vxs_op_run(op, &pass));
    return vxs_op_assign(op, pass.out, op->result);
}

VXS_OPERATION(compute, NULL, "a function of NumPy's, voxel by voxel",
              .traits = VXS_OP_CHANGES_CHANNELS, .plan = plan, .run = run);
