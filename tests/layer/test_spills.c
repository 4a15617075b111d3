// GPUs whose compilers run out of registers where the planner expected none to.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pretend.h"
#include "runtime/planner/plan.h"

enum { NX = 16, NY = 8, NZ = 64, SLICE = NX * NY, VOXELS = SLICE * NZ, STEPS = 8, SPILL = 64 };
enum { ANY = 100 }; // More levels than a pass has.

// The deep window of `lift` makes each level a large share of its compound's registers.
static const char source[] =
    "stencil climb(inout float u) { u = u(0,0,1) + 1; }\n"
    "stencil lift(in float u, out float v) { v = max(u(0,0,1), -u(0,0,-2) - u(0,0,2)); }\n"
    "stencil raise(inout float u, in float v) { u = v + 1; }\n";

// A pass spills if it has more than `most_levels` levels. The direct schedule counts as 0 levels.
static long most_levels;
static cl_ulong array_bytes;
static int logged_spills, warnings;

static long defined_as(const char *program, const char *definition)
{
    const char *found = strstr(program, definition);
    return found ? strtol(found + strlen(definition), NULL, 10) : 1;
}

static cl_ulong spills(const char *program)
{
    const long levels =
        defined_as(program, "#define VXS_DEPTH ") * defined_as(program, "#define VXS_MEMBERS ");
    return !strstr(program, "// The direct schedule") && levels > most_levels ? SPILL : 0;
}

static cl_ulong arrays(const char *program)
{
    (void)program;
    return array_bytes;
}

static cl_ulong arrays_and_spills(const char *program)
{
    return arrays(program) + spills(program);
}

static void note(void *user, uint32_t level, const char *message)
{
    (void)user;
    logged_spills += strstr(message, " spills ") != NULL;
    warnings += level == VXS_LOG_WARNING;
}

static void pretend(const char *vendor, long levels, cl_ulong own_bytes)
{
    const bool is_intel = strcmp(vendor, "Intel") == 0;
    layer.limits = (layer_limits){.is_gpu = true, .max_group = 64};
    layer.habits = (layer_habits){.vendor = vendor,
                                  .private_bytes = is_intel ? arrays : arrays_and_spills,
                                  .spill_bytes = is_intel ? spills : NULL};
    most_levels = levels;
    array_bytes = own_bytes;
}

typedef struct job {
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel;
    uint32_t planned_depth;
} job;

static job plan(const char *sequence, vxs_context_desc context, const vxs_kernel_desc *options)
{
    context.struct_size = sizeof context;
    context.cache_dir = context.cache_dir ? context.cache_dir : "off";
    context.log = note;
    job j = {.ctx = open_context(&context)};
    for (size_t d = 0; d < j.ctx->device_count; d++) {
        vxs_limits *limits = &j.ctx->devices[d]->limits;
        limits->compute_units = 64; // So launches cost most, and fusing always pays.
        limits->loop_limit = 0;     // rusticl's would stop fusing, and these loops stay below it.
    }
    assert_ok(vxs_context_load_source(j.ctx, "test", source));
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = VXS_STORAGE_BUFFER,
                        .boundary = {0, 0, VXS_BOUNDARY_WRAP});
    j.kernel = make_kernel(j.ctx, sequence, j.u = make_volume(j.ctx, desc));
    if (strstr(sequence, "lift"))
        assert_ok(vxs_kernel_set_volume(j.kernel, "v", make_volume(j.ctx, desc)));
    assert_ok(
        vxs_kernel_configure(j.kernel, options ? options : VXS_KERNEL_DESC(.tune = VXS_TUNE_OFF)));
    assert_ok(vxs_kernel_plan(j.kernel, STEPS, NULL));
    j.planned_depth = vxs_kernel_stage(j.kernel, 0)->fuse;
    logged_spills = warnings = 0;
    return j;
}

// Each step moves the ramp down by a slice, and adds 1.
static const vxs_stage_info *run(job j)
{
    fill_with_ramp(j.u);
    assert_ok(vxs_kernel_run(j.kernel, STEPS));
    const float *got = read_all(j.u);
    for (int i = 0; i < VOXELS; i++)
        assert_same(got[i], (float)((i + STEPS * SLICE) % VOXELS + STEPS));
    assert_int_equal(warnings, 0);
    return vxs_kernel_stage(j.kernel, 0);
}

static uint64_t compilations(job j)
{
    return vxs_context_count(j.ctx, VXS_COUNT_COMPILATIONS);
}

static void a_schedule_that_spills_gives_way_to_a_smaller_one(void **state)
{
    (void)state;
    static const char *const vendors[] = {"AMD", "Intel"};
    for (size_t i = 0; i < REF_COUNT(vendors); i++) {
        pretend(vendors[i], ANY, 400);
        const job j = plan("climb", (vxs_context_desc){0}, NULL);
        most_levels = j.planned_depth - 1;
        assert_in_range(run(j)->fuse, 2, most_levels);
        assert_int_equal(logged_spills, 1);

        const uint64_t before = compilations(j);
        assert_ok(vxs_kernel_plan(j.kernel, STEPS, NULL));
        run(j);
        assert_int_equal(compilations(j), before);
        assert_int_equal(logged_spills, 1);
    }
}

static void the_search_ends_at_the_direct_schedule(void **state)
{
    (void)state;
    pretend("AMD", 0, 0);
    const job j = plan("climb", (vxs_context_desc){0}, NULL);
    const uint64_t before = compilations(j);
    assert_int_equal(run(j)->schedule, VXS_SCHEDULE_DIRECT);
    assert_in_range(logged_spills, 3, 4);
    if (strstr(vxs_context_device(j.ctx)->platform, "rusticl"))
        skip_because("on rusticl a candidate is also dropped without a spill, after it is built");
    assert_int_equal(compilations(j) - before, logged_spills + 1);
}

static void other_private_memory_changes_nothing(void **state)
{
    (void)state;
    skip_unless_full();
    // Private memory that is the stencil's own array (AMD), a cheap spill (NVIDIA), or of unknown
    // meaning (Apple).
    static const struct {
        const char *vendor;
        long levels;
        cl_ulong own_bytes;
    } devices[] = {{"AMD", ANY, 400}, {"NVIDIA", 0, 0}, {"Apple", 0, 0}};
    for (size_t i = 0; i < REF_COUNT(devices); i++) {
        pretend(devices[i].vendor, devices[i].levels, devices[i].own_bytes);
        const job j = plan("climb", (vxs_context_desc){0}, NULL);
        assert_true(j.planned_depth > 1);
        assert_int_equal(run(j)->fuse, j.planned_depth);
        assert_int_equal(logged_spills, 0);
    }
}

static cl_ulong unknown(const char *program)
{
    (void)program;
    return UNKNOWN_QUERY;
}

static void a_driver_need_not_tell_of_spills(void **state)
{
    (void)state;
    pretend("Intel", 0, 0);
    layer.habits.private_bytes = layer.habits.spill_bytes = unknown;
    const job j = plan("climb", (vxs_context_desc){0}, NULL);
    assert_int_equal(run(j)->fuse, j.planned_depth);
}

static void what_was_asked_for_is_kept(void **state)
{
    (void)state;
    skip_unless_full();
    pretend("AMD", 0, 0);
    job j = plan("climb", (vxs_context_desc){0}, VXS_KERNEL_DESC(.fuse = 8, .tune = VXS_TUNE_OFF));
    assert_int_equal(run(j)->fuse, 8);
    assert_in_range(logged_spills, 1, 2);

    j = plan("climb", (vxs_context_desc){0},
             VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_VECTOR, .tune = VXS_TUNE_OFF));
    assert_int_equal(run(j)->schedule, VXS_SCHEDULE_VECTOR);
    assert_in_range(logged_spills, 1, 4);
}

static void a_compound_shrinks_or_comes_apart(void **state)
{
    (void)state;
    skip_unless_full();
    pretend("AMD", ANY, 400);
    job j = plan("lift, raise", (vxs_context_desc){0}, NULL);
    most_levels = 2L * j.planned_depth - 1;
    assert_int_equal(run(j)->schedule, VXS_SCHEDULE_FUSED);
    assert_in_range(vxs_kernel_stage(j.kernel, 0)->fuse, 1, j.planned_depth - 1);

    pretend("AMD", 1, 0);
    j = plan("lift, raise", (vxs_context_desc){0}, NULL);
    assert_int_equal(run(j)->schedule, VXS_SCHEDULE_VECTOR);
    assert_in_range(logged_spills, 1, 4);
}

// The slabs' halos were sized for the depth that spills, which the new depth need not divide.
static void slabs_take_a_smaller_depth(void **state)
{
    (void)state;
    skip_unless_full();
    static const vxs_context_desc contexts[] = {{.max_alloc = sizeof(float[50 * SLICE])},
                                                {.max_memory = sizeof(float[100 * SLICE])}};
    for (size_t i = 0; i < REF_COUNT(contexts); i++) {
        pretend("AMD", ANY, 0);
        const job j = plan("climb", contexts[i], NULL);
        assert_true(j.planned_depth > 1 && j.kernel->pipeline.plan->is_split);
        most_levels = j.planned_depth - 1;
        assert_in_range(run(j)->fuse, 1, most_levels);
    }
}

static cl_ulong spills_until_logged(const char *program)
{
    return logged_spills ? 0 : spills(program);
}

// Ranks can differ in this way, since they agree on their halos before they build anything.
static void only_one_of_two_devices_falls_back(void **state)
{
    (void)state;
    pretend("AMD", 0, 0);
    layer.habits.private_bytes = spills_until_logged;
    char both[32];
    const uint32_t index = open_context(NULL)->device.facts.info.index;
    snprintf(both, sizeof both, "%u=1,%u=1", index, index);
    const job j = plan("climb", (vxs_context_desc){.device = both}, NULL);
    run(j);
    const vxs_plan *made = j.kernel->pipeline.plan;
    assert_in_range(vxs_plan_node(made, 0, 0)->pass.schedule.depth, 1, j.planned_depth - 1);
    assert_int_equal(vxs_plan_node(made, 1, 0)->pass.schedule.depth, j.planned_depth);
}

// A second start also builds the programs that never ran, to see again whether they spill, so those
// must be cached too.
static void a_second_start_compiles_nothing(void **state)
{
    (void)state;
    pretend("AMD", ANY, 0);
    for (int start = 0; start < 2; start++) {
        const job j = plan("climb", (vxs_context_desc){.cache_dir = temp_path("cache")}, NULL);
        most_levels = j.planned_depth - 1;
        // The layer recognises a spilling program by its source, which a cached binary lacks.
        const bool is_binary = start > 0 && !j.ctx->device.facts.quirks.late_binaries;
        assert_in_range(run(j)->fuse, 2, is_binary ? j.planned_depth : most_levels);
        assert_int_equal(compilations(j) == 0, start);
        vxs_kernel_destroy(j.kernel);
        assert_ok(vxs_context_unload(j.ctx, "test")); // This saves its programs.
    }
}

static void a_timing_overrules_a_spill(void **state)
{
    (void)state;
    pretend("AMD", ANY, 0);
    const vxs_context_desc cached = {.cache_dir = temp_path("cache")};
    const job first = plan("climb", cached, VXS_KERNEL_DESC());
    most_levels = first.planned_depth - 1;
    assert_in_range(run(first)->fuse, 2, most_levels);

    vxs_tuning_record *record = first.kernel->pipeline.plan->nodes->pass.record;
    while (record->best < record->candidates.count &&
           record->candidates.schedules[record->best].depth != first.planned_depth)
        record->best++;
    assert_in_range(record->best, 1, 3);
    record->tried = record->best + 1;
    record->run_seconds = 0.25; // Just enough run time for the next run to save the record.
    run(first);

    assert_int_equal(run(plan("climb", cached, VXS_KERNEL_DESC()))->fuse, first.planned_depth);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_schedule_that_spills_gives_way_to_a_smaller_one),
        LAYER_TEST(the_search_ends_at_the_direct_schedule),
        LAYER_TEST(other_private_memory_changes_nothing),
        LAYER_TEST(a_driver_need_not_tell_of_spills),
        LAYER_TEST(what_was_asked_for_is_kept),
        LAYER_TEST(a_compound_shrinks_or_comes_apart),
        LAYER_TEST(slabs_take_a_smaller_depth),
        LAYER_TEST(only_one_of_two_devices_falls_back),
        LAYER_TEST(a_second_start_compiles_nothing),
        LAYER_TEST(a_timing_overrules_a_spill),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
