// A checked run reports a read outside a table, by whichever way it gets there.
#include <stdio.h>

#include "../common/device.h"

// Way N is in line N, and reads w[i]. The table `other` is longer.
#define HELPERS                                                                                    \
    "typedef constant float *table; constant float fixed[9] = {0}; float later(table, int);"       \
    "float first(constant float row[]) { return *row; }"                                           \
    "float pick(table a, table b, int i) { return a[0] * 0 + first(b + i); }"                      \
    "float unrelated(void) { return first(fixed + 8); }"
#define WAYS                                                                                       \
    "if (way == 1) RESULT = later(w, i) + unrelated();\n"                                          \
    "if (way == 2) RESULT = w[i];\n"                                                               \
    "if (way == 3) RESULT = *(w + i);\n"                                                           \
    "if (way == 4) RESULT = i[w];\n"                                                               \
    "if (way == 5) { constant float *p = &w[i + 20], *none = 0; p -= 20; RESULT = *p++; }\n"       \
    "if (way == 6) { table p = other; p = w + (int)p[8]; RESULT = p[i]; }\n"                       \
    "if (way == 7) RESULT = as_float(((constant int *)w)[i]);\n"                                   \
    "if (way == 8) { const float w[9] = {0}; RESULT = w[8]; } if (way == 8) RESULT += w[i];\n"     \
    "if (way == 9) RESULT = w[(int)other[8] + i];\n"                                               \
    "if (way == 10) RESULT = pick(other, w, i);\n"                                                 \
    "if (way == 11) RESULT = vload2(i, w).y;\n"
#define PARAMS "constant float *other, constant float *w, int way, int i"
enum { THROUGH_HELPERS = 10, VECTOR = 11 };

static const char stencil_source[] =
    HELPERS "stencil k(inout float u, " PARAMS ") { _Pragma(\"OPENCL FP_CONTRACT OFF\") " WAYS
            "u += 0 * vxs_at(u, (int3)0); } float later(table t, int i) { return t[i]; }";
static const char kernel_source[] =
    HELPERS "kernel void k(global float *u, " PARAMS ") { if (any(vxs_pos != 0)) return; " WAYS
            "} float later(table t, int i) { return t[i]; }";

typedef struct fixture {
    vxs_volume *u;
    vxs_kernel *kernel;
} fixture;

static fixture set_up(const char *source, const char *result)
{
    char text[4096];
    snprintf(text, sizeof text, "#define RESULT %s\n#line 1\n%s", result, source);
    vxs_context *ctx = open_with_source(text);
    fixture f = {.u = make_buffer(ctx, 3, 2, 2)};
    f.kernel = make_kernel(ctx, "k", f.u);
    assert_ok(vxs_kernel_configure(f.kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_ok(vxs_kernel_set_floats(f.kernel, "w", (float[]){10, 11, 12}, 3));
    assert_ok(vxs_kernel_set_floats(f.kernel, "other", (float[9]){0}, 9));
    return f;
}

static vxs_status read_at(const fixture *f, int way, int32_t index)
{
    assert_ok(vxs_kernel_set_int(f->kernel, "way", way));
    assert_ok(vxs_kernel_set_int(f->kernel, "i", index));
    return vxs_kernel_run(f->kernel, 1);
}

static void check_every_way(const fixture *f)
{
    static const int32_t outside[] = {3, -1, 1000000000, -1000000000};
    for (int way = 1; way <= THROUGH_HELPERS; way++) {
        for (int32_t index = 0; index < 3; index++) {
            assert_ok(read_at(f, way, index));
            assert_same(voxel(f->u, 0, 0, 0), 10.0f + (float)index);
        }
        const int line = way == 1 ? VECTOR + 1 : way == THROUGH_HELPERS ? 1 : way;
        for (size_t n = 0; n < REF_COUNT(outside); n++) {
            char message[128];
            snprintf(message, sizeof message,
                     "test:%d: 'k' read table 'w' at index %d, and its length is 3", line,
                     outside[n]);
            assert_refused(read_at(f, way, outside[n]), VXS_ERR_INVALID, message);
        }
    }
    assert_ok(read_at(f, VECTOR, 0));
    assert_same(voxel(f->u, 0, 0, 0), 11);
    assert_refused(read_at(f, VECTOR, 1), VXS_ERR_INVALID, "at index 3, and its length is 3");

    assert_ok(vxs_kernel_set_floats(f->kernel, "w", (float[]){10, 11, 12, 13}, 4));
    assert_ok(read_at(f, VECTOR, 1));
    assert_same(voxel(f->u, 0, 0, 0), 13);

    assert_ok(vxs_kernel_configure(f->kernel, NULL));
    assert_ok(read_at(f, THROUGH_HELPERS, 2));
    assert_same(voxel(f->u, 0, 0, 0), 12);
}

static void a_stencil_is_checked(void **state)
{
    (void)state;
    const fixture f = set_up(stencil_source, "u");
    check_every_way(&f);
}

static void a_plain_kernel_is_checked(void **state)
{
    (void)state;
    const fixture f = set_up(kernel_source, "u[0]");
    check_every_way(&f);
}

// Each of these reads would be out of bounds if it were mistaken for a read of `a`.
static void a_pointer_that_cannot_be_followed_is_no_fault(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(
        "void set(constant int **p, constant int *to) { *p = to; }\n"
        "__attribute__((overloadable)) int get(constant int *t) { return t[2]; }\n"
        "__attribute__((overloadable)) int get(int a) { return a; }\n"
        "int (third)(constant int *t) { return t[2]; }\n"
        "stencil k(out float u, constant int *a, constant int *b) {\n"
        "    constant int *p = a, *q = a, *end = &a[1];\n"
        "    set(&p, b);\n"
        "    q = vxs_pos.x < 0 ? a : b;\n"
        "    u = p[2] + q[2] + get(b) + get(0) + third(b) + (end - a) + sizeof a[5];\n"
        "}");
    vxs_volume *u = make_buffer(ctx, 3, 2, 2);
    vxs_kernel *kernel = make_kernel(ctx, "k", u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_ok(vxs_kernel_set_ints(kernel, "a", (int32_t[]){0}, 1));
    assert_ok(vxs_kernel_set_ints(kernel, "b", (int32_t[]){0, 0, 100}, 3));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(u, 0, 405);
}

static void a_file_that_nests_too_deeply_runs_unchecked(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(
        "#define FOUR(x) x x x x\n"
        "kernel void k(global float *u, constant int *w) {\n"
        "    if (all(vxs_pos == 0)) *u = FOUR(FOUR(FOUR(FOUR(FOUR(0 ? 0 :))))) w[1];\n"
        "}");
    vxs_volume *u = make_buffer(ctx, 3, 2, 2);
    vxs_kernel *kernel = make_kernel(ctx, "k", u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_ok(vxs_kernel_set_ints(kernel, "w", (int32_t[]){0, 7}, 2));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_same(voxel(u, 0, 0, 0), 7);
}

enum { WALK_NX = 12 };

static const char walk_source[] = "constant int DX[5] = {0, 1, -1, 2, -2};\n"
                                  "stencil ramp(out float u) { u = vxs_pos.x; }\n"
                                  "stencil walk(inout float u, constant float *w) {\n"
                                  "    for (int i = 0; i < 5; i++) {\n"
                                  "        if (i == 0 || u(DX[i], 0, 0) == 3) continue;\n"
                                  "        if (u(DX[i - 1], 0, 0) == 7) break;\n"
                                  "        if (u(DX[i], 0, 0) == 10) return;\n"
                                  "        u = 2 * u + w[i];\n"
                                  "    }\n"
                                  "    u = -u;\n"
                                  "}\n";

static const float walk_weights[5] = {1, 2, 3, 5, 8};

static int reflected(int x)
{
    return x < 0 ? -1 - x : x >= WALK_NX ? 2 * WALK_NX - 1 - x : x;
}

static float walk(int x)
{
    static const int dx[5] = {0, 1, -1, 2, -2};
    float u = (float)x;
    for (int i = 1; i < 5; i++) {
        if (reflected(x + dx[i]) == 3)
            continue;
        if (reflected(x + dx[i - 1]) == 7)
            break;
        if (reflected(x + dx[i]) == 10)
            return u;
        u = 2 * u + walk_weights[i];
    }
    return -u;
}

static void jumps_and_checks_survive_unrolling(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(walk_source);
    vxs_volume *u = make_buffer(ctx, WALK_NX, 2, 2);
    vxs_kernel *kernel = make_kernel(ctx, "ramp, walk", u);
    assert_ok(vxs_kernel_set_floats(kernel, "w", walk_weights, 5));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_int_not_equal(vxs_kernel_stage(kernel, 1)->schedule, VXS_SCHEDULE_DIRECT);
    for (int x = 0; x < WALK_NX; x++)
        assert_same(voxel(u, x, 1, 1), walk(x));

    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_ok(vxs_kernel_set_floats(kernel, "w", walk_weights, 4));
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID,
                   "test:8: 'walk' read table 'w' at index 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stencil_is_checked),
        TEST(a_plain_kernel_is_checked),
        TEST(a_pointer_that_cannot_be_followed_is_no_fault),
        TEST(a_file_that_nests_too_deeply_runs_unchecked),
        TEST(jumps_and_checks_survive_unrolling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
