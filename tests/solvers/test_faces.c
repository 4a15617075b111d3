// A rule for each face, against a reference that applies one face after another.
#include <string.h>

#include <voxslab/ops.h>

#include "../slabs/rungs.h"

#define REFLECT                                                                                    \
    {                                                                                              \
        VXS_BOUNDARY_REFLECT, 0, 0                                                                 \
    }
#define NEAREST                                                                                    \
    {                                                                                              \
        VXS_BOUNDARY_NEAREST, 0, 0                                                                 \
    }
#define MIRROR                                                                                     \
    {                                                                                              \
        VXS_BOUNDARY_MIRROR, 0, 0                                                                  \
    }
#define WRAP                                                                                       \
    {                                                                                              \
        VXS_BOUNDARY_WRAP, 0, 0                                                                    \
    }
#define CONSTANT(value)                                                                            \
    {                                                                                              \
        VXS_BOUNDARY_CONSTANT, 0, value                                                            \
    }
#define ODD                                                                                        \
    {                                                                                              \
        VXS_BOUNDARY_ODD, 0, 0                                                                     \
    }
#define ODD_MIRROR                                                                                 \
    {                                                                                              \
        VXS_BOUNDARY_ODD_MIRROR, 0, 0                                                              \
    }

enum { STEPS = 3, MODULUS = 1009 };

static const vxs_face walls[6] = {CONSTANT(7),  CONSTANT(-300), ODD_MIRROR,
                                  CONSTANT(55), REFLECT,        ODD};
static const vxs_face lids[6] = {ODD, NEAREST, WRAP, WRAP, ODD_MIRROR, CONSTANT(9)};
static const vxs_face folds[6] = {MIRROR, ODD, ODD, ODD_MIRROR, NEAREST, MIRROR};

// Lopsided, and with edges and corners, where the order of the axes shows. Tiles take long to
// compile, so they get only the first few.
enum { NARROW_TAPS = 6, TAPS = 10 };
static const int taps[TAPS][3] = {{0, 0, -2}, {0, 0, 2},  {1, 1, 1}, {-1, 0, 1}, {1, -1, -1},
                                  {0, -1, 1}, {-2, 0, 0}, {2, 0, 0}, {0, -2, 0}, {0, 2, 0}};
static const char source[] =
    "#define NARROW u + 2 * u(0,0,-2) + 3 * u(0,0,2) + 4 * u(1,1,1) + 5 * u(-1,0,1) + \\\n"
    "               6 * u(1,-1,-1) + 7 * u(0,-1,1)\n"
    "stencil narrow(inout int u) { u = (NARROW) % 1009; }\n"
    "stencil mix(inout int u)\n"
    "{\n"
    "    u = (NARROW + 8 * u(-2,0,0) + 9 * u(2,0,0) + 10 * u(0,-2,0) + 11 * u(0,2,0)) % 1009;\n"
    "}\n";
static const char gather_source[] =
    "stencil gather(in double u, out double2 v, int3 first)\n"
    "{\n"
    "    const int3 at = first + vxs_pos;\n"
    "    v = (double2)(vxs_at(u, at), vxs_sample(u, convert_double3(at) + 0.5));\n"
    "}\n";

typedef struct grid {
    const vxs_face *faces;
    int size[3];
    float *values;
} grid;

static int voxels_of(const int size[3])
{
    return size[0] * size[1] * size[2];
}

// The last axis is the outermost: it is padded after the others.
static double padded(const grid *g, const int place[3])
{
    int at[3] = {place[0], place[1], place[2]};
    double sign = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const int n = g->size[axis];
        for (int *i = &at[axis]; *i < 0 || *i >= n;) {
            const vxs_face *face = &g->faces[2 * axis + (*i >= n)];
            const uint32_t rule = face->rule;
            const int skipped =
                (rule == VXS_BOUNDARY_MIRROR || rule == VXS_BOUNDARY_ODD_MIRROR) && n > 1;
            if (rule == VXS_BOUNDARY_CONSTANT)
                return sign * face->value;
            if (rule == VXS_BOUNDARY_ODD || rule == VXS_BOUNDARY_ODD_MIRROR)
                sign = -sign;
            if (rule == VXS_BOUNDARY_WRAP)
                *i += *i < 0 ? n : -n;
            else if (rule == VXS_BOUNDARY_NEAREST)
                *i = *i < 0 ? 0 : n - 1;
            else
                *i = *i < 0 ? -1 - *i + skipped : 2 * n - 1 - *i - skipped;
        }
    }
    return sign * g->values[(at[2] * g->size[1] + at[1]) * g->size[0] + at[0]];
}

// The padded value at an offset from voxel number `i` of a volume of that size.
static double beside(const grid *g, const int size[3], int i, const int offset[3])
{
    return padded(g, (const int[]){i % size[0] + offset[0], i / size[0] % size[1] + offset[1],
                                   i / size[0] / size[1] + offset[2]});
}

static grid *start_grid(const vxs_face *faces, const int size[3])
{
    grid *g = test_memory(sizeof *g);
    g->faces = faces;
    memcpy(g->size, size, sizeof g->size);
    g->values = test_memory(voxels_of(size) * sizeof *g->values);
    for (int i = 0; i < voxels_of(size); i++)
        g->values[i] = (float)(1 + (i % MODULUS * 7919 + i / 977) % MODULUS);
    return g;
}

static grid *mixed(const grid *start, int tap_count)
{
    grid *g = test_memory(sizeof *g);
    *g = *start;
    for (int step = 0; step < STEPS; step++) {
        const grid old = *g;
        g->values = test_memory(voxels_of(g->size) * sizeof *g->values);
        for (int i = 0; i < voxels_of(g->size); i++) {
            double sum = old.values[i];
            for (int t = 0; t < tap_count; t++)
                sum += (t + 2) * beside(&old, g->size, i, taps[t]);
            g->values[i] = (float)((int)sum % MODULUS);
        }
    }
    return g;
}

static bool upload(vxs_context *ctx, const grid *g, uint32_t type, uint32_t storage,
                   vxs_volume **vol)
{
    return passes(vxs_volume_create(ctx,
                                    VXS_VOLUME_DESC(.nx = g->size[0], .ny = g->size[1],
                                                    .nz = g->size[2], .type = type,
                                                    .storage = storage),
                                    vol)) &&
           passes(vxs_volume_set_faces(*vol, g->faces)) &&
           passes(vxs_volume_write(*vol, NULL, g->values));
}

static bool holds(vxs_volume *vol, const grid *want)
{
    const int *size = want->size;
    float *got;
    if (!passes(vxs_volume_data(vol, &got)))
        return false;
    for (int i = 0; i < voxels_of(size); i++) {
        if (got[i] != want->values[i]) {
            fprintf(stderr, "voxel %d of %dx%dx%d is %g, and not %g\n", i, size[0], size[1],
                    size[2], got[i], want->values[i]);
            return false;
        }
    }
    return true;
}

typedef struct trial {
    uint32_t schedule, fuse, storage, placement;
    bool is_narrow;
    const grid *start, *want;
} trial;

static bool mixes_right(vxs_context *ctx, const void *user)
{
    const trial *t = user;
    vxs_kernel *kernel;
    vxs_volume *u;
    const uint32_t schedule = t->fuse > 1 ? VXS_SCHEDULE_FUSED : t->schedule;
    return passes(vxs_context_load_source(ctx, "test", source)) &&
           passes(vxs_kernel_create(ctx, t->is_narrow ? "narrow" : "mix", &kernel)) &&
           passes(vxs_kernel_configure(
               kernel, VXS_KERNEL_DESC(.schedule = t->schedule, .fuse = t->fuse))) &&
           upload(ctx, t->start, VXS_INT32, has_images(ctx) ? t->storage : VXS_STORAGE_BUFFER,
                  &u) &&
           passes(vxs_kernel_set_volume(kernel, "u", u)) && passes(vxs_kernel_run(kernel, STEPS)) &&
           vxs_kernel_stage(kernel, 0)->schedule == schedule &&
           vxs_volume_describe(u)->placement == t->placement && holds(u, t->want);
}

static void check_on(const rung *where, trial t, const vxs_face *faces, int nx, int ny, int nz)
{
    t.start = start_grid(faces, (const int[]){nx, ny, nz});
    t.want = mixed(t.start, t.is_narrow ? NARROW_TAPS : TAPS);
    assert_true(holds_on(where, mixes_right, &t));
}

static void check(trial t, const vxs_face *faces, int nx, int ny, int nz)
{
    check_on(&(rung){0}, t, faces, nx, ny, nz);
}

static void each_schedule_applies_each_face(void **state)
{
    (void)state;
    skip_unless_full();
    for (int s = 0; s < SCHEDULES; s++)
        check((trial){.schedule = schedules[s], .fuse = 1, .storage = storages[s % STORAGES]},
              s % 2 ? lids : walls, 13, 6, 7);
}

static void taps_beyond_the_far_side_meet_the_faces_in_turn(void **state)
{
    (void)state;
    skip_unless_full();
    check((trial){.schedule = VXS_SCHEDULE_DIRECT, .fuse = 1}, walls, 1, 2, 1);
    check((trial){.schedule = VXS_SCHEDULE_ROWS, .fuse = 2}, folds, 2, 1, 2);
}

static void fused_steps_apply_them_at_each_level(void **state)
{
    (void)state;
    skip_unless_full();
    check((trial){.schedule = VXS_SCHEDULE_ROWS, .fuse = 3}, walls, 259, 5, 6);
    check((trial){.schedule = VXS_SCHEDULE_VECTOR, .fuse = 2, .is_narrow = true}, walls, 13, 6, 7);
}

// A large volume's size is compiled in, and then whole vectors are loaded from beyond the x faces.
static void a_large_volume_applies_them(void **state)
{
    (void)state;
    skip_unless_full();
    skip_on_an_interpreter(open_context(NULL));
    check((trial){.schedule = VXS_SCHEDULE_VECTOR, .fuse = 1}, lids, 128, 128, 128);
}

static void slabs_apply_the_faces_of_z_at_the_ends_only(void **state)
{
    (void)state;
    skip_unless_full();
    const trial t = {.schedule = VXS_SCHEDULE_ROWS,
                     .fuse = 1,
                     .storage = VXS_STORAGE_BUFFER,
                     .placement = VXS_PLACEMENT_SPLIT};
    check_on(&(rung){.limits.max_alloc = sizeof(int) * 16 * 6 * 15}, t, lids, 16, 6, 41);
    check_on(&(rung){.ranks = 3}, t, lids, 16, 6, 41);
}

static void check_gathers(vxs_context *ctx, vxs_kernel *kernel, const grid *g, const int first[3])
{
    static const int size[3] = {15, 14, 13};
    vxs_volume *u, *v = make_volume(ctx, VXS_VOLUME_DESC(.nx = size[0], .ny = size[1],
                                                         .nz = size[2], .channels = 2));
    assert_true(upload(ctx, g, VXS_FLOAT32, VXS_STORAGE_BUFFER, &u));
    assert_ok(vxs_kernel_set_volume(kernel, "u", u));
    assert_ok(vxs_kernel_set_volume(kernel, "v", v));
    assert_ok(vxs_kernel_set_ints(kernel, "first", first, 3));
    assert_ok(vxs_kernel_run(kernel, 1));
    const float *got = read_all(v);
    for (int i = 0; i < voxels_of(size); i++, got += 2) {
        double sum = 0;
        for (int n = 0; n < 8; n++)
            sum += beside(g, size, i,
                          (const int[]){first[0] + n % 2, first[1] + n / 2 % 2, first[2] + n / 4});
        assert_true(got[0] == beside(g, size, i, first) && got[1] == sum / 8);
    }
}

static void gathers_apply_them_at_any_distance(void **state)
{
    (void)state;
    static const int sizes[][3] = {{3, 2, 4}, {1, 3, 2}, {2, 1, 1}};
    vxs_context *ctx = open_context(NULL);
    skip_without_float64(ctx);
    assert_ok(vxs_context_load_source(ctx, "test", gather_source));
    vxs_kernel *kernel = make_kernel(ctx, "gather", NULL);
    for (int i = 0; i < 6; i++) {
        const grid *g = start_grid(i % 2 ? folds : walls, sizes[i / 2]);
        check_gathers(ctx, kernel, g, (const int[]){-7, -6, -5});
        check_gathers(ctx, kernel, g, (const int[]){-1001, 500, -333});
    }
}

static void count_builds(void *user, uint32_t level, const char *message)
{
    (void)level;
    *(int *)user += strstr(message, " schedule in ") != NULL;
}

static void other_values_compile_nothing(void **state)
{
    (void)state;
    static const vxs_face other[6] = {CONSTANT(1), CONSTANT(2), ODD_MIRROR,
                                      CONSTANT(3), REFLECT,     ODD};
    int *builds = test_memory(sizeof *builds);
    *builds = 0;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.log = count_builds, .log_user = builds));
    assert_ok(vxs_context_load_source(ctx, "test", source));
    const grid *start = start_grid(other, (const int[]){13, 6, 7});
    vxs_volume *u;
    assert_true(upload(ctx, start, VXS_INT32, VXS_STORAGE_BUFFER, &u));
    vxs_kernel *kernel = make_kernel(ctx, "mix", u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_DIRECT)));
    assert_ok(vxs_volume_set_faces(u, walls));
    assert_ok(vxs_kernel_run(kernel, STEPS));
    const int before = *builds;
    assert_ok(vxs_volume_set_faces(u, other));
    assert_ok(vxs_volume_write(u, NULL, start->values));
    assert_ok(vxs_kernel_run(kernel, STEPS));
    assert_true(holds(u, mixed(start, TAPS)));
    assert_true(before > 0 && *builds == before);
}

static void a_volume_describes_its_faces_and_refuses_wrong_ones(void **state)
{
    (void)state;
    vxs_volume *u = make_buffer(open_context(NULL), 4, 4, 4);
    assert_ok(vxs_volume_set_faces(u, lids));
    assert_refused(vxs_volume_set_faces(u, (vxs_face[6]){[3] = WRAP}), VXS_ERR_INVALID,
                   "one face of y");
    assert_refused(vxs_volume_set_faces(u, (vxs_face[6]){[5].rule = 7}), VXS_ERR_INVALID,
                   "z boundary, 7");
    assert_refused(vxs_volume_set_faces(u, (vxs_face[6]){[0].unused = 1}), VXS_ERR_INVALID,
                   "unused");
    const vxs_volume_info *info = vxs_volume_describe(u);
    assert_memory_equal(info->faces, lids, sizeof lids);
    assert_true(info->boundary[0] == VXS_BOUNDARY_ODD && info->boundary_value == 9);
}

// Three passes, each of which meets the faces of one axis.
static void a_separable_filter_sees_the_padded_volume(void **state)
{
    (void)state;
    static const vxs_face faces[6] = {CONSTANT(-8), CONSTANT(800), ODD,
                                      CONSTANT(64), ODD_MIRROR,    REFLECT};
    const grid *g = start_grid(faces, (const int[]){5, 4, 3});
    vxs_volume *u, *mean = NULL;
    assert_true(upload(open_context(NULL), g, VXS_FLOAT32, VXS_STORAGE_BUFFER, &u));
    assert_ok(vxs_op_apply(u, &mean, VXS_OP_DESC(.name = "uniform", .size = {2, 2, 2})));
    const float *got = read_all(mean);
    for (int i = 0; i < voxels_of(g->size); i++) {
        double sum = 0;
        for (int n = 0; n < 8; n++)
            sum += beside(g, g->size, i, (const int[]){-(n % 2), -(n / 2 % 2), -(n / 4)});
        assert_true(got[i] == sum / 8);
    }
}

static void operations_refuse_odd_faces_that_they_would_get_wrong(void **state)
{
    (void)state;
    const grid *g = start_grid(lids, (const int[]){5, 4, 3});
    vxs_volume *u, *out = NULL;
    assert_true(upload(open_context(NULL), g, VXS_UINT16, VXS_STORAGE_BUFFER, &u));
    assert_refused(vxs_op_apply(u, &out, VXS_OP_DESC(.text = "maximum:3")), VXS_ERR_UNSUPPORTED,
                   "axis by axis");
    assert_refused(vxs_op_apply(u, &out, VXS_OP_DESC(.text = "median:3")), VXS_ERR_UNSUPPORTED,
                   "keeps the type uint16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_schedule_applies_each_face),
        TEST(taps_beyond_the_far_side_meet_the_faces_in_turn),
        TEST(fused_steps_apply_them_at_each_level),
        TEST(a_large_volume_applies_them),
        TEST(slabs_apply_the_faces_of_z_at_the_ends_only),
        TEST(gathers_apply_them_at_any_distance),
        TEST(other_values_compile_nothing),
        TEST(a_volume_describes_its_faces_and_refuses_wrong_ones),
        TEST(a_separable_filter_sees_the_padded_volume),
        TEST(operations_refuse_odd_faces_that_they_would_get_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
