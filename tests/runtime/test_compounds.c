// Stencils of a sequence that share a pass, against the same stencils apart. Compiling takes the
// time, so most tests use the same two programs. The suite `random` has the rest of the language.
#include <string.h>

#include <voxslab/points.h>

#include "../common/notes.h"

enum { NX = 37, NY = 13, NZ = 7, VOXELS = NX * NY * NZ };

static const char source[] =
    "stencil flux(in float u, out float f)\n"
    "{ f = 0.7f * u(1,0,0) - 0.2f * u(0,0,-1) + (float)(vxs_step % 3u); }\n"
    "stencil move(in float f, inout float u)\n"
    "{ u = 0.5f * u + 0.3f * f(0,-1,1) + (float)(vxs_run + vxs_pos.z); }\n"
    "stencil total(in float u, sum float s) { s = u; }\n"
    "stencil gather(in float f, inout float u) { u += vxs_at(f, vxs_pos.yxz); }\n"
    "stencil halve(inout float u) { while (u > 1.0f) u *= 0.5f; }\n"
    "constant float steps[] = {0.25f, 0.5f, 1.0f};\n"
    "stencil mark(out float f, inout float u) { f = 30000 + (u > 50.0f); u += vxs_pos.x; }\n"
    "stencil look(in float f, inout float u)\n"
    "{ u *= steps[(int)(f(1,0,-1) - f(0,-1,1) + 1) + ((int)f - 30000) / 2 * 70000]; }\n"
    "once tick(inout int n = 0) { n++; }\n";

static const uint32_t fusing_schedules[] = {VXS_SCHEDULE_VECTOR, VXS_SCHEDULE_ROWS};

// Under rusticl's cap on loops, `rows` rightly fuses fewer steps than these tests expect.
static size_t count_schedules(void)
{
    static size_t count;
    if (!count)
        count = strstr(vxs_context_device(open_context(NULL))->platform, "rusticl") ? 1 : 2;
    return count;
}

#define EACH_SCHEDULE(schedule)                                                                    \
    for (const uint32_t *(schedule) = fusing_schedules;                                            \
         (schedule) < fusing_schedules + count_schedules(); (schedule)++)

#define FUSED(kind, ...)                                                                           \
    VXS_KERNEL_DESC(.schedule = (kind), .fuse = 2, .tune = VXS_TUNE_OFF, __VA_ARGS__)

typedef struct solver {
    vxs_kernel *kernel;
    vxs_volume *u, *f;
} solver;

// Small groups make small tiles, so that a small volume has several.
static vxs_context *open_limited(uint64_t max_alloc, uint64_t max_memory)
{
    return with_source(open_with_notes(VXS_CONTEXT_DESC(.max_group = 16, .max_alloc = max_alloc,
                                                        .max_memory = max_memory)),
                       source);
}

// The fluxes are rounded as they pass from one stencil to the next.
static solver make_sized(vxs_context *ctx, const char *sequence, uint32_t nx, uint32_t ny,
                         uint32_t nz)
{
    solver s = {
        .u = make_buffer(ctx, nx, ny, nz),
        .f = make_volume(ctx, VXS_VOLUME_DESC(.nx = nx, .ny = ny, .nz = nz, .type = VXS_INT16,
                                              .storage = VXS_STORAGE_BUFFER))};
    s.kernel = make_kernel(ctx, sequence, s.u);
    assert_ok(vxs_kernel_set_volume(s.kernel, "f", s.f));
    return s;
}

static solver make_solver(vxs_context *ctx, const char *sequence, const vxs_kernel_desc *options)
{
    static const vxs_face faces[2][6] = {
        {[0].rule = VXS_BOUNDARY_NEAREST,
         [1].rule = VXS_BOUNDARY_MIRROR,
         [4].rule = VXS_BOUNDARY_ODD},
        {[2].rule = VXS_BOUNDARY_ODD_MIRROR, [5] = {VXS_BOUNDARY_CONSTANT, .value = 0.1}},
    };
    const solver s = make_sized(ctx, sequence, NX, NY, NZ);
    fill_with_ramp(s.u);
    assert_ok(vxs_volume_set_faces(s.u, faces[0]));
    assert_ok(vxs_volume_set_faces(s.f, faces[1]));
    assert_ok(vxs_kernel_configure(s.kernel, options));
    return s;
}

static solver make_apart(vxs_context *ctx, const char *sequence)
{
    return make_solver(ctx, sequence, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_DIRECT));
}

// One character for each stage: its number of fused steps, or a dash if it is not fused.
static const char *depths(const vxs_kernel *kernel)
{
    char *text = test_memory(16);
    const vxs_stage_info *stage;
    for (size_t s = 0; (stage = vxs_kernel_stage(kernel, s)); s++)
        text[s] = "-12345678"[stage->schedule == VXS_SCHEDULE_FUSED ? stage->fuse : 0];
    return text;
}

static void assert_alike(solver got, solver want)
{
    assert_int_equal(vxs_kernel_step(got.kernel), vxs_kernel_step(want.kernel));
    assert_memory_equal(read_all(got.u), read_all(want.u), value_count(got.u) * sizeof(float));
    assert_memory_equal(read_all(got.f), read_all(want.f), value_count(got.f) * sizeof(float));
}

static void run_both(solver fused, solver apart, uint64_t steps, const char *wanted_depths)
{
    assert_ok(vxs_kernel_run(fused.kernel, steps));
    assert_string_equal(depths(fused.kernel), wanted_depths);
    assert_ok(vxs_kernel_run(apart.kernel, steps));
    assert_alike(fused, apart);
}

static void only_the_last_pass_stores_an_intermediate(void **state)
{
    (void)state;
    EACH_SCHEDULE (schedule) {
        vxs_context *ctx = open_limited(0, 0);
        const solver fused = make_solver(ctx, "flux,move", FUSED(*schedule));
        const solver apart = make_apart(open_limited(0, 0), "flux,move");
        assert_ok(vxs_kernel_set_step(fused.kernel, UINT32_MAX - 4));
        assert_ok(vxs_kernel_set_step(apart.kernel, UINT32_MAX - 4));
        run_both(fused, apart, 5, "22");
        assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 3);
        for (size_t i = 0; i < 2; i++) {
            const vxs_profile_info *member = vxs_context_profile(ctx, i);
            assert_string_equal(member->name, i ? "test:move" : "test:flux");
            assert_true(member->launches == 3 && member->runs == 5);
            assert_int_equal(member->voxels, 5 * VOXELS);
            assert_int_equal(member->bytes, (3 * 2 * sizeof(float) + sizeof(int16_t)) * VOXELS / 2);
        }
        assert_null(vxs_context_profile(ctx, 2));
        run_both(fused, apart, 4, "22");
    }
}

// A stale or uninitialised value in a tile's rim would make the index miss the table by gigabytes.
static void a_body_that_indexes_sees_only_true_values(void **state)
{
    (void)state;
    skip_unless_full();
    EACH_SCHEDULE (schedule) {
        vxs_context *ctx = open_limited(0, 0);
        const solver fused = make_sized(ctx, "mark,look", NX, NY, NZ);
        const solver apart = make_sized(ctx, "mark,look", NX, NY, NZ);
        fill_with_ramp(fused.u);
        fill_with_ramp(apart.u);
        assert_ok(vxs_kernel_configure(fused.kernel, FUSED(*schedule)));
        run_both(fused, apart, 2, "22");
    }
}

static int cancel(void *user, uint64_t done, uint64_t steps)
{
    (void)user, (void)steps;
    return done >= 3;
}

static void a_cancelled_run_and_a_probe_see_an_intermediate(void **state)
{
    (void)state;
    skip_unless_full();
    enum { STEPS = 3 };
    EACH_SCHEDULE (schedule) {
        vxs_context *ctx = open_limited(0, 0);
        const solver both[] = {make_solver(ctx, "flux,move", FUSED(*schedule, .progress = cancel)),
                               make_apart(ctx, "flux,move")};
        assert_refused(vxs_kernel_run(both[0].kernel, 100), VXS_ERR_CANCELLED, "before step");
        assert_ok(vxs_kernel_run(both[1].kernel, vxs_kernel_step(both[0].kernel)));
        assert_alike(both[0], both[1]);

        assert_ok(vxs_kernel_configure(both[0].kernel, FUSED(*schedule)));
        vxs_probe *probes[2];
        float traces[2][STEPS];
        const vxs_probe_desc *point = VXS_PROBE_DESC(.count = 1, .points = (double[]){3, 4, 5});
        for (int i = 0; i < 2; i++)
            assert_ok(vxs_kernel_add_probe(both[i].kernel, "f", point, &probes[i]));
        run_both(both[0], both[1], STEPS, "11");
        for (int i = 0; i < 2; i++)
            assert_ok(vxs_probe_read(probes[i], 0, STEPS, VXS_FLOAT32, traces[i]));
        assert_memory_equal(traces[0], traces[1], sizeof traces[0]);
    }
}

// One tile spans x and y. A volume needs no wrap on an axis along which it has no taps.
static solver make_periodic(const char *sequence, uint32_t schedule, uint64_t max_alloc)
{
    const uint32_t wrap = VXS_BOUNDARY_WRAP;
    const solver s = make_sized(open_limited(max_alloc, 0), sequence, 16, 4, 40);
    assert_ok(vxs_volume_set_boundary(s.u, wrap, VXS_BOUNDARY_MIRROR, wrap, 0));
    assert_ok(vxs_volume_set_boundary(s.f, VXS_BOUNDARY_CONSTANT, wrap, wrap, 7));
    assert_ok(vxs_kernel_configure(s.kernel, FUSED(schedule)));
    fill_with_ramp(s.u);
    return s;
}

// `vxs_run` keeps counting in the outer group's second repeat, and `gather` reads the fluxes.
static void nested_groups_stop_at_a_condition(void **state)
{
    (void)state;
    skip_unless_full();
    static const char sequence[] = "(((flux,move)*2)*2, gather)*2, tick";
    EACH_SCHEDULE (schedule) {
        const solver fused = make_periodic(sequence, *schedule, 0);
        const solver apart = make_periodic(sequence, VXS_SCHEDULE_DIRECT, 0);
        assert_ok(vxs_kernel_set_until(fused.kernel, "n == 3"));
        assert_ok(vxs_kernel_set_until(apart.kernel, "n == 3"));
        run_both(fused, apart, 10, "22--");
        assert_int_equal(vxs_kernel_step(fused.kernel), 3);
        assert_int_equal(vxs_kernel_stage(fused.kernel, 1)->repeat, 8);
    }
}

static void slabs_wrap_around(void **state)
{
    (void)state;
    skip_unless_full();
    EACH_SCHEDULE (schedule) {
        const solver fused = make_periodic("flux,move", *schedule, sizeof(float[24][4][16]));
        run_both(fused, make_periodic("flux,move", VXS_SCHEDULE_DIRECT, 0), 6, "22");
        assert_int_equal(vxs_volume_describe(fused.u)->placement, VXS_PLACEMENT_SPLIT);
    }
}

// Only the rows schedule is tuned, since tiles have too many candidates to compile here.
static void tuning_changes_no_value(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_limited(0, 0);
    const solver fused = make_solver(
        ctx, "flux,move",
        VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_ROWS, .fuse = 2, .tune = VXS_TUNE_THOROUGH));
    run_both(fused, make_apart(ctx, "flux,move"), 2, "22");
    assert_non_null(note_after("flux+move: the fastest of"));
}

static void a_kept_plan_follows_options_and_a_reload(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_limited(0, 0);
    const solver fused = make_solver(ctx, "flux,move", FUSED(VXS_SCHEDULE_VECTOR));
    const solver apart = make_apart(ctx, "flux,move");
    run_both(fused, apart, 2, "22");
    assert_ok(vxs_kernel_configure(fused.kernel, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_DIRECT)));
    run_both(fused, apart, 2, "--");
    assert_ok(vxs_kernel_configure(fused.kernel, FUSED(VXS_SCHEDULE_VECTOR)));
    run_both(fused, apart, 2, "22");
    assert_ok(vxs_context_load_source(ctx, "test",
                                      "stencil flux(out float f) { f = vxs_step; }\n"
                                      "stencil move(in float f, inout float u) { u += f; }\n"));
    run_both(fused, apart, 2, "22");
}

static const char *planned_depths(vxs_kernel *kernel, const vxs_kernel_desc *options)
{
    assert_ok(vxs_kernel_configure(kernel, options));
    assert_ok(vxs_kernel_plan(kernel, 8, NULL));
    return depths(kernel);
}

static void a_compound_ends_at_a_group_or_at_an_obstacle(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"flux,move,total", "11-"},     {"flux,halve,move", "---"}, {"flux,(move,flux)*2", "-22"},
        {"(flux,move)*3,flux", "22-"},  {"flux*2,move", "--"},      {"move,flux,gather", "11-"},
        {"move,flux,move", "---"}, // The two `move` stages would count their runs as one.
        {"test:flux,other:move", "--"},
    };
    EACH_SCHEDULE (schedule) {
        vxs_context *ctx = open_limited(0, 0);
        for (size_t i = 0; i < REF_COUNT(cases); i++) {
            if (strstr(cases[i][0], "other:"))
                assert_ok(vxs_context_load_source(ctx, "other", source));
            vxs_kernel *kernel = make_sized(ctx, cases[i][0], NX, NY, NZ).kernel;
            assert_string_equal(planned_depths(kernel, FUSED(*schedule)), cases[i][1]);
        }
    }
}

static void options_and_bindings_keep_stencils_apart(void **state)
{
    (void)state;
    EACH_SCHEDULE (schedule) {
        vxs_context *ctx = open_limited(0, 0);
        const solver s = make_sized(ctx, "flux,move(f=g)", NX, NY, NZ);
        assert_ok(vxs_kernel_set_volume(s.kernel, "g", make_buffer(ctx, NX, NY, NZ)));
        assert_string_equal(planned_depths(s.kernel, FUSED(*schedule)), "22");
        assert_string_equal(planned_depths(s.kernel, FUSED(*schedule, .checked = 1)), "--");
        assert_string_equal(planned_depths(s.kernel, VXS_KERNEL_DESC(.fuse = 1)), "--");
        assert_string_equal(planned_depths(s.kernel, VXS_KERNEL_DESC(.schedule = *schedule)), "--");
        assert_ok(vxs_kernel_set_volume(s.kernel, "g", s.f));
        assert_string_equal(planned_depths(s.kernel, FUSED(*schedule)), "--");
    }
}

// This holds whether or not the device prefers to fuse.
static void a_plan_reports_the_choice_that_runs(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(0, 0);
    vxs_kernel *kernel = make_sized(ctx, "flux,move", 4, 4, 4).kernel;
    assert_ok(vxs_kernel_plan(kernel, 1, NULL));
    const char *planned = depths(kernel);
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_string_equal(planned, vxs_context_count(ctx, VXS_COUNT_LAUNCHES) == 1 ? "11" : "--");
}

static void without_room_for_a_second_copy_stencils_stay_apart(void **state)
{
    (void)state;
    EACH_SCHEDULE (schedule) {
        const solver s =
            make_sized(open_limited(0, sizeof(float[2][16][16][16])), "flux,move", 16, 16, 16);
        assert_string_equal(planned_depths(s.kernel, FUSED(*schedule)), "--");
        assert_non_null(note_after("not fused with each other, as there is no room"));
        assert_int_equal(vxs_volume_describe(s.u)->placement, VXS_PLACEMENT_WHOLE);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_last_pass_stores_an_intermediate),
        TEST(a_body_that_indexes_sees_only_true_values),
        TEST(a_cancelled_run_and_a_probe_see_an_intermediate),
        TEST(nested_groups_stop_at_a_condition),
        TEST(slabs_wrap_around),
        TEST(tuning_changes_no_value),
        TEST(a_kept_plan_follows_options_and_a_reload),
        TEST(a_compound_ends_at_a_group_or_at_an_obstacle),
        TEST(options_and_bindings_keep_stencils_apart),
        TEST(a_plan_reports_the_choice_that_runs),
        TEST(without_room_for_a_second_copy_stencils_stay_apart),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
