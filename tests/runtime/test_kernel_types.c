// Stencils and kernels of double and integer types, on volumes of every stored type.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../common/device.h"

static vxs_context *open_with_doubles(const vxs_context_desc *desc, const char *source)
{
    vxs_context *ctx = open_context(desc);
    skip_without_float64(ctx);
    return with_source(ctx, source);
}

#define ARRAY(of, values)                                                                          \
    VXS_ARRAY_DESC(.type = (of), .data = (void *)(values), .bytes = sizeof(values))
#define put(vol, type, values) assert_ok(vxs_volume_write_array(vol, NULL, ARRAY(type, values)))
#define get(vol, type, values) assert_ok(vxs_volume_read_array(vol, NULL, ARRAY(type, values)))

static vxs_volume *bind_new(vxs_context *ctx, vxs_kernel *kernel, const char *name,
                            const vxs_volume_desc *desc)
{
    vxs_volume *vol = make_volume(ctx, desc);
    assert_ok(vxs_kernel_set_volume(kernel, name, vol));
    return vol;
}

// Ties, the ends of each range, and numbers that two roundings would get wrong.
static const double reals[] = {0,
                               0.5,
                               1.5,
                               -2.5,
                               0.1,
                               127.5,
                               -128.5,
                               255.5,
                               65535.5,
                               16777217,
                               2147483520,
                               2147483646.5,
                               0x1p31,
                               -0x1p31 - 1,
                               4294967294.5,
                               0x1p32,
                               0x1p63 - 1024,
                               0x1p63,
                               -0x1p63,
                               0x1p64,
                               1 + 0x1p-11 + 0x1p-40,
                               65519.9999999,
                               0x1p-25 + 0x1p-70,
                               -1e300,
                               INFINITY,
                               NAN};
static const int64_t wholes[] = {-1,
                                 576073733,
                                 INT64_MAX,
                                 INT64_MIN + 1,
                                 (INT64_C(1) << 53) + 1,
                                 (INT64_C(1) << 50) + (INT64_C(1) << 26) + 1};
enum { SAMPLES = 37 }; // The rows schedule takes some 16 at a time, and the rest one by one.

static void put_samples(vxs_volume *vol)
{
    assert_ok(vxs_volume_write_array(vol, VXS_BOX_DESC(.nx = REF_COUNT(wholes)),
                                     ARRAY(VXS_INT64, wholes)));
    assert_ok(vxs_volume_write_array(
        vol, VXS_BOX_DESC(.x = SAMPLES - REF_COUNT(reals), .nx = REF_COUNT(reals)),
        ARRAY(VXS_FLOAT64, reals)));
}

// Whether `vol` holds what the host makes of the samples by way of `via`.
static void assert_converted(vxs_volume *vol, uint32_t via)
{
    const uint32_t type = vxs_volume_describe(vol)->type;
    vxs_volume *model =
        make_volume(vxs_volume_context(vol), VXS_VOLUME_DESC(.nx = SAMPLES, .type = via));
    put_samples(model);
    const uint32_t wide = type == VXS_INT64 || type == VXS_UINT64 ? type : VXS_FLOAT64;
    union {
        uint64_t bits;
        double real;
    } got[SAMPLES], want[SAMPLES];
    get(model, type, want);
    vxs_volume_destroy(model);
    model = make_volume(vxs_volume_context(vol), VXS_VOLUME_DESC(.nx = SAMPLES, .type = type));
    put(model, type, want);
    get(model, wide, want);
    get(vol, wide, got);
    for (int i = 0; i < SAMPLES; i++)
        if (got[i].bits != want[i].bits &&
            !(wide == VXS_FLOAT64 && isnan(got[i].real) && isnan(want[i].real)))
            fail_msg("sample %d from type %u to %u is %a, not %a", i, via, type, got[i].real,
                     want[i].real);
}

static void every_conversion_is_the_hosts(void **state)
{
    (void)state;
    skip_unless_full();
    static const uint32_t stored[] = {VXS_FLOAT32, VXS_FLOAT16, VXS_UINT8,   VXS_UINT16,
                                      VXS_INT16,   VXS_INT8,    VXS_UINT32,  VXS_INT32,
                                      VXS_UINT64,  VXS_INT64,   VXS_FLOAT64, VXS_BOOL};
    static const char *const names[] = {"float", "double", "int", "uint", "long", "ulong"};
    static const uint32_t elements[] = {VXS_FLOAT32, VXS_FLOAT64, VXS_INT32,
                                        VXS_UINT32,  VXS_INT64,   VXS_UINT64};
    for (size_t e = 0; e < REF_COUNT(elements); e++) {
        char text[512];
        snprintf(text, sizeof text,
                 "#define ALL(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)\n"
                 "#define TAKE(i) , inout T stored##i, out T loaded##i\n"
                 "#define MOVE(i) loaded##i = stored##i, stored##i = u;\n"
                 "typedef %s T; stencil move(in T u ALL(TAKE)) { ALL(MOVE) }",
                 names[e]);
        vxs_context *ctx = open_with_doubles(NULL, text);
        vxs_kernel *kernel = make_kernel(ctx, "move", NULL);
        const vxs_volume_desc *of_elements = VXS_VOLUME_DESC(.nx = SAMPLES, .type = elements[e]);
        assert_int_equal(vxs_kernel_param(kernel, 0)->element_type, elements[e]);
        put_samples(bind_new(ctx, kernel, "u", of_elements));
        vxs_volume *volumes[REF_COUNT(stored)][2];
        for (size_t i = 0; i < REF_COUNT(stored); i++) {
            snprintf(text, sizeof text, "stored%zu", i);
            volumes[i][0] =
                bind_new(ctx, kernel, text, VXS_VOLUME_DESC(.nx = SAMPLES, .type = stored[i]));
            put_samples(volumes[i][0]);
            snprintf(text, sizeof text, "loaded%zu", i);
            volumes[i][1] = bind_new(ctx, kernel, text, of_elements);
        }
        if (e >=
            3) // It compiles fastest, and the wide forms differ from those of int only in name.
            assert_ok(
                vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_DIRECT)));
        assert_ok(vxs_kernel_run(kernel, 1));
        for (size_t i = 0; i < REF_COUNT(stored); i++) {
            assert_converted(volumes[i][0], elements[e]);
            assert_converted(volumes[i][1], stored[i]);
        }
    }
}

enum { NX = 21, NY = 6, NZ = 40, VOXELS = NX * NY * NZ, STEPS = 4 };
static const char mixed_source[] =
    "stencil mixed(inout double u, inout int n, inout long3 l, in uint2 k, double rate = 0.1) {\n"
    "    u += rate * (u(-1,0,0) + u(0,1,0) + u(0,0,1) - n);\n"
    "    n += n(1,0,0) - n(0,0,-1);\n"
    "    l += (l(0,-1,0).yzx >> 3) + k(1,0,0).x - k.y;\n"
    "}";

typedef struct mixed {
    double u[VOXELS];
    int8_t n[VOXELS];
    int64_t l[VOXELS][3];
    uint32_t k[VOXELS][2];
} mixed;

// Beyond every face `u` is 0.1, `n` is 3, `l` is -5 and `k` is 576073733.
static void step_mixed(mixed *m)
{
    static mixed old;
    old = *m;
    for (int i = 0; i < VOXELS; i++) {
        const int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        m->u[i] += 0.1 * ((x ? old.u[i - 1] : 0.1) + (y < NY - 1 ? old.u[i + NX] : 0.1) +
                          (z < NZ - 1 ? old.u[i + NX * NY] : 0.1) - old.n[i]);
        const int n = old.n[i] + (x < NX - 1 ? old.n[i + 1] : 3) - (z ? old.n[i - NX * NY] : 3);
        m->n[i] = (int8_t)(n < INT8_MIN ? INT8_MIN : n > INT8_MAX ? INT8_MAX : n);
        for (int c = 0; c < 3; c++)
            m->l[i][c] += ((y ? old.l[i - NX][(c + 1) % 3] : -5) >> 3) +
                          (x < NX - 1 ? old.k[i + 1][0] : 576073733) - old.k[i][1];
    }
}

static void check_mixed(vxs_context *ctx, uint32_t storage, uint32_t schedule, uint32_t fuse,
                        bool is_split)
{
    static mixed want, got;
    for (int i = 0; i < VOXELS; i++) {
        const uint32_t noise = (uint32_t)i * 2654435761U;
        want.u[i] = noise / 7.0;
        want.n[i] = (int8_t)(noise % 199 - 99);
        want.k[i][0] = noise, want.k[i][1] = noise >> 1;
        for (int c = 0; c < 3; c++)
            want.l[i][c] = (int64_t)noise * (123456789 - 100000000 * c);
    }
    vxs_kernel *kernel = make_kernel(ctx, "mixed", NULL);
#define MIXED(...)                                                                                 \
    VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = storage,                              \
                    .boundary = {VXS_BOUNDARY_CONSTANT, VXS_BOUNDARY_CONSTANT,                     \
                                 VXS_BOUNDARY_CONSTANT},                                           \
                    __VA_ARGS__)
    vxs_volume *u = bind_new(ctx, kernel, "u", MIXED(.type = VXS_FLOAT64));
    const vxs_face tenth = {VXS_BOUNDARY_CONSTANT, .value = 0.1};
    assert_ok(vxs_volume_set_faces(u, (vxs_face[]){tenth, tenth, tenth, tenth, tenth, tenth}));
    vxs_volume *n = bind_new(ctx, kernel, "n", MIXED(.type = VXS_INT8, .boundary_value = 3));
    vxs_volume *l =
        bind_new(ctx, kernel, "l", MIXED(.type = VXS_INT64, .channels = 3, .boundary_value = -5));
    vxs_volume *k = bind_new(ctx, kernel, "k", MIXED(.type = VXS_UINT32, .channels = 2));
    const vxs_face large = {VXS_BOUNDARY_CONSTANT, .value = 576073733};
    assert_ok(vxs_volume_set_faces(k, (vxs_face[6]){large, large}));
    put(u, VXS_FLOAT64, want.u);
    put(n, VXS_INT8, want.n);
    put(l, VXS_INT64, want.l);
    put(k, VXS_UINT32, want.k);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = schedule, .fuse = fuse)));
    assert_ok(vxs_kernel_run(kernel, STEPS));
    assert_int_equal(vxs_kernel_stage(kernel, 0)->schedule,
                     fuse > 1 ? VXS_SCHEDULE_FUSED : schedule);
    assert_int_equal(vxs_volume_describe(l)->slabs > 1, is_split);
    for (int step = 0; step < STEPS; step++)
        step_mixed(&want);
    get(u, VXS_FLOAT64, got.u);
    get(n, VXS_INT8, got.n);
    get(l, VXS_INT64, got.l);
    get(k, VXS_UINT32, got.k);
    assert_memory_equal(&got, &want, sizeof got);
}

static void mixed_types_agree_in_every_schedule(void **state)
{
    (void)state;
    skip_unless_full();
    // Small groups, so that fused tiles fit in any device's local memory.
    vxs_context *ctx = open_with_doubles(VXS_CONTEXT_DESC(.max_group = 32), mixed_source);
    check_mixed(ctx, VXS_STORAGE_BUFFER, VXS_SCHEDULE_VECTOR, 1, false);
    check_mixed(ctx, VXS_STORAGE_BUFFER, VXS_SCHEDULE_VECTOR, 2, false);
    if (vxs_context_device(ctx)->local_memory >= 128 << 10) // Else the time levels do not fit.
        check_mixed(ctx, VXS_STORAGE_BUFFER, VXS_SCHEDULE_ROWS, 2, false);
    skip_without_images(ctx);
    check_mixed(ctx, VXS_STORAGE_IMAGE, VXS_SCHEDULE_ROWS, 1, false);
    ctx = open_with_doubles(VXS_CONTEXT_DESC(.max_image = 128, .max_alloc = 80000), mixed_source);
    check_mixed(ctx, VXS_STORAGE_IMAGE, VXS_SCHEDULE_DIRECT, 1, true);
}

static void gathers_tables_and_scalars_keep_their_types(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_doubles(
        NULL,
        "reach(1) stencil look(in double u, in int n, out double4 seen, constant double *weights,\n"
        "                      constant int *steps, constant uint *labels, double3 place, double "
        "gain) {\n"
        "    seen = (double4)(vxs_sample(u, place), vxs_sample(u, (int3)0, (float3)(0.5f, 0, 0)) * "
        "gain,\n"
        "                     vxs_sample(n, (float3)(0.25f, 0, 0)) + weights[1],\n"
        "                     vxs_at(n, (int3)(steps[1], 0, 0)) - (double)labels[0]);\n"
        "}");
    vxs_kernel *kernel = make_kernel(ctx, "look", NULL);
    const double ends[] = {1.0 / 3, 7.1}, weights[] = {0, 0.1};
    const int32_t labels[] = {2, 3, 16777217};
    put(bind_new(ctx, kernel, "u", VXS_VOLUME_DESC(.nx = 2, .type = VXS_FLOAT64)), VXS_FLOAT64,
        ends);
    put(bind_new(ctx, kernel, "n", VXS_VOLUME_DESC(.nx = 3, .type = VXS_INT32)), VXS_INT32, labels);
    vxs_volume *seen =
        bind_new(ctx, kernel, "seen", VXS_VOLUME_DESC(.nx = 1, .channels = 4, .type = VXS_FLOAT64));
    assert_int_equal(vxs_kernel_param(kernel, 4)->element_type, VXS_INT32);
    assert_int_equal(vxs_kernel_param(kernel, 7)->kind, VXS_PARAM_DOUBLE);
    assert_refused(vxs_kernel_set_float(kernel, "gain", 1), VXS_ERR_INVALID,
                   "is a double, and was given a float");
    assert_refused(vxs_kernel_set_int(kernel, "labels", 1), VXS_ERR_INVALID,
                   "is a table of uint, and was given an int");
    assert_refused(vxs_kernel_set_values(kernel, "gain", 9, ends, 1), VXS_ERR_INVALID, "type 9");
    assert_ok(vxs_kernel_set_values(kernel, "weights", VXS_FLOAT64, weights, 2));
    assert_ok(vxs_kernel_set_ints(kernel, "steps", (const int32_t[]){0, 2}, 2));
    assert_ok(vxs_kernel_set_uint(kernel, "labels", 4000000001U));
    assert_ok(vxs_kernel_set_values(kernel, "place", VXS_FLOAT64, (const double[3]){0.1}, 3));
    assert_ok(vxs_kernel_set_double(kernel, "gain", 1.1));
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_ok(vxs_kernel_run(kernel, 1));
    const double want[] = {(1 - 0.1) * ends[0] + 0.1 * ends[1],
                           (0.5 * ends[0] + 0.5 * ends[1]) * 1.1, 2.25 + 0.1,
                           16777217 - 4000000001.0};
    double got[4];
    get(seen, VXS_FLOAT64, got);
    assert_memory_equal(got, want, sizeof got);
}

static void plain_kernels_point_to_any_stored_type(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_doubles(
        NULL,
        "kernel void odd(global const ulong *u, global bool *is_odd, global double *sum, double "
        "add = 0.1) {\n"
        "    if (all(vxs_pos < vxs_size))\n"
        "        is_odd[vxs_pos.x] = u[vxs_pos.x] & 1, sum[vxs_pos.x] = is_odd[vxs_pos.x] + add;\n"
        "}\n"
        "stencil as_float(inout float u) {} stencil as_int(inout int u) {}");
    vxs_kernel *kernel = make_kernel(ctx, "odd", NULL);
    const uint64_t numbers[] = {UINT64_MAX, UINT64_MAX - 1};
    put(bind_new(ctx, kernel, "u", VXS_VOLUME_DESC(.nx = 2, .type = VXS_UINT64)), VXS_UINT64,
        numbers);
    vxs_volume *is_odd =
        bind_new(ctx, kernel, "is_odd", VXS_VOLUME_DESC(.nx = 2, .type = VXS_BOOL));
    vxs_volume *sum = bind_new(ctx, kernel, "sum", VXS_VOLUME_DESC(.nx = 2, .type = VXS_FLOAT64));
    assert_ok(vxs_kernel_run(kernel, 1));
    double got[2];
    get(sum, VXS_FLOAT64, got);
    assert_true(got[0] == 1 + 0.1 && got[1] == 0.1 && voxel(is_odd, 0, 0, 0) == 1 &&
                voxel(is_odd, 1, 0, 0) == 0);

    assert_int_equal(vxs_kernel_param(make_kernel(ctx, "as_float, odd", NULL), 0)->element_type,
                     VXS_UINT64);
    assert_refused(vxs_kernel_create(ctx, "as_float, as_int", &kernel), VXS_ERR_INVALID,
                   "a volume of float in 'as_float' but a volume of int in 'as_int'");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_conversion_is_the_hosts),
        TEST(mixed_types_agree_in_every_schedule),
        TEST(gathers_tables_and_scalars_keep_their_types),
        TEST(plain_kernels_point_to_any_stored_type),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
