// A stencil that reads a small volume at computed places keeps its schedule.
#include "../slabs/rungs.h"

enum {
    STEPS = 2,
    COARSE_NX = 5,
    COARSE_NY = 4,
    COARSE_NZ = 9,
    COARSE = COARSE_NX * COARSE_NY * COARSE_NZ
};

static const char source[] = "stencil graded(inout float u, in float coarse)\n"
                             "{\n"
                             "    u = u(1,0,0) - u(0,0,-1) + vxs_at(coarse, vxs_pos / 2) +\n"
                             "        vxs_sample(coarse, (float3)(0.5f, 1.0f, vxs_pos.z));\n"
                             "}\n";

typedef struct trial {
    uint32_t nx, ny, nz;
    uint32_t schedule, fuse, gets, placement;
    const float *start, *want;
} trial;

// The small volume wraps, and each of its voxels holds its own index.
static float coarse_at(uint32_t x, uint32_t y, uint32_t z)
{
    return (float)((z % COARSE_NZ * COARSE_NY + y % COARSE_NY) * COARSE_NX + x % COARSE_NX);
}

static trial solved(trial t)
{
    const size_t slice = (size_t)t.nx * t.ny, count = slice * t.nz;
    float *u = test_memory(count * sizeof *u);
    for (size_t i = 0; i < count; i++)
        u[i] = (float)(i % 1013);
    t.start = u;
    for (int step = 0; step < STEPS; step++) {
        float *next = test_memory(count * sizeof *next);
        for (size_t i = 0; i < count; i++) {
            const uint32_t x = i % t.nx, y = i / t.nx % t.ny, z = (uint32_t)(i / slice);
            next[i] = u[x + 1 < t.nx ? i + 1 : i] - u[z ? i - slice : i] +
                      coarse_at(x / 2, y / 2, z / 2) + coarse_at(0, 1, z) + 0.5F;
        }
        u = next;
    }
    t.want = u;
    return t;
}

static bool matches(vxs_context *ctx, const void *user)
{
    const trial *t = user;
    const uint32_t wrap = VXS_BOUNDARY_WRAP;
    vxs_kernel *kernel;
    vxs_volume *u, *coarse;
    float numbers[COARSE], *got;
    for (int i = 0; i < COARSE; i++)
        numbers[i] = (float)i;
    bool is_right =
        passes(vxs_context_load_source(ctx, "test", source)) &&
        passes(vxs_kernel_create(ctx, "graded", &kernel)) &&
        passes(vxs_kernel_configure(kernel,
                                    VXS_KERNEL_DESC(.schedule = t->schedule, .fuse = t->fuse))) &&
        passes(vxs_volume_create(
            ctx,
            VXS_VOLUME_DESC(.nx = t->nx, .ny = t->ny, .nz = t->nz, .storage = VXS_STORAGE_BUFFER),
            &u)) &&
        passes(vxs_volume_create(ctx,
                                 VXS_VOLUME_DESC(.nx = COARSE_NX, .ny = COARSE_NY, .nz = COARSE_NZ,
                                                 .boundary = {wrap, wrap, wrap}),
                                 &coarse)) &&
        passes(vxs_volume_write(u, NULL, t->start)) &&
        passes(vxs_volume_write(coarse, NULL, numbers)) &&
        passes(vxs_kernel_set_volume(kernel, "u", u)) &&
        passes(vxs_kernel_set_volume(kernel, "coarse", coarse)) &&
        passes(vxs_kernel_run(kernel, STEPS)) && vxs_kernel_stage(kernel, 0)->schedule == t->gets &&
        vxs_volume_describe(u)->placement == t->placement && passes(vxs_volume_data(u, &got));
    for (size_t i = 0; is_right && i < (size_t)t->nx * t->ny * t->nz; i++)
        is_right = got[i] == t->want[i];
    return is_right;
}

static void check(const rung *where, trial t)
{
    t = solved(t);
    assert_true(holds_on(where, matches, &t));
}

static void a_small_volume_leaves_the_schedule(void **state)
{
    (void)state;
    skip_unless_full();
    check(&(rung){0}, (trial){13, 7, 19, VXS_SCHEDULE_VECTOR, 1, .gets = VXS_SCHEDULE_VECTOR});
    check(&(rung){0}, (trial){13, 7, 19, VXS_SCHEDULE_VECTOR, 2, .gets = VXS_SCHEDULE_FUSED});
}

// Beside a large volume, the small volume's size is compiled in.
static void so_it_does_beside_a_large_one(void **state)
{
    (void)state;
    skip_unless_full();
    skip_on_an_interpreter(open_context(NULL));
    check(&(rung){0}, (trial){128, 128, 128, VXS_SCHEDULE_ROWS, 1, .gets = VXS_SCHEDULE_ROWS});
}

static void so_it_does_in_slabs_and_on_ranks(void **state)
{
    (void)state;
    skip_unless_full();
    const trial t = {16,
                     7,
                     41,
                     VXS_SCHEDULE_ROWS,
                     2,
                     .gets = VXS_SCHEDULE_FUSED,
                     .placement = VXS_PLACEMENT_SPLIT};
    check(&(rung){.limits.max_alloc = sizeof(float) * 16 * 7 * 15}, t);
    check(&(rung){.ranks = 2}, t);
}

static void one_of_over_half_the_voxels_is_not_small(void **state)
{
    (void)state;
    check(&(rung){0}, (trial){7, 7, 7, VXS_SCHEDULE_ROWS, 1, .gets = VXS_SCHEDULE_DIRECT});
}

static void each_plane_of_an_array_is_looked_up_and_checked(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(
        "stencil pick(out float u, in float f[3]) { u = vxs_at(f[2], vxs_pos / 4) - "
        "vxs_sample(f[1], (float3)0.5f); }\n"
        "reach(1,0,0) stencil stray(out float u, in float f[3], int d = 2) { u = f[2](d,0,0); }\n");
    vxs_volume *f =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 2, .ny = 2, .channels = 3, .is_array = 1));
    vxs_volume *u = make_buffer(ctx, 8, 8, 1);
    fill_with_ramp(f);
    vxs_kernel *kernel = make_kernel(ctx, "pick", u);
    assert_ok(vxs_kernel_set_volume(kernel, "f", f));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_same(voxel(u, 3, 7, 0), 8 - 5.5F);

    kernel = make_kernel(ctx, "stray", make_buffer(ctx, 2, 2, 1));
    assert_ok(vxs_kernel_set_volume(kernel, "f", f));
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID, "read 'f' at offset (2,0,0)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_small_volume_leaves_the_schedule),
        TEST(so_it_does_beside_a_large_one),
        TEST(so_it_does_in_slabs_and_on_ranks),
        TEST(one_of_over_half_the_voxels_is_not_small),
        TEST(each_plane_of_an_array_is_looked_up_and_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
