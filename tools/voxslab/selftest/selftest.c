#include "selftest/selftest.h"

#include <stdio.h>
#include <string.h>

#include "cli/progress.h"
#include "digest.h"
#include "fused.h"
#include "ops_runner.h"
#include "runner.h"
#include "slabs.h"

// The list of comparisons is run through twice: first only to count them, for the progress bar.
typedef struct trial {
    vxs_context *native, *narrow; // `narrow` has a low image limit, so small volumes are tiled.
    vxs_context_desc desc;
    bool has_images;
    bool is_cpu; // On a CPU compiling dominates, so fewer combinations are tried.
    bool counting;
    uint64_t done, total;
    progress bar;
    selftest_result *result;
} trial;

static const uint32_t schedules[] = {VXS_SCHEDULE_DIRECT, VXS_SCHEDULE_VECTOR, VXS_SCHEDULE_ROWS};
static const uint32_t storages[] = {VXS_STORAGE_BUFFER, VXS_STORAGE_IMAGE};

static uint32_t own_schedule(const trial *s)
{
    return s->is_cpu ? VXS_SCHEDULE_ROWS : VXS_SCHEDULE_VECTOR;
}

static void record_failure(selftest_result *result, const char *message)
{
    result->failed++;
    if (result->failure_count < SELFTEST_MAX_FAILURES)
        snprintf(result->failures[result->failure_count++], SELFTEST_FAILURE_LENGTH, "%s", message);
}

// True if the next comparison is to be run now.
static bool begin_comparison(trial *s)
{
    s->total += s->counting;
    return !s->counting;
}

static void end_comparison(trial *s, bool is_right, bool may_skip, const ref_outcome *outcome)
{
    if (is_right)
        s->result->passed++;
    else if (may_skip && outcome->status == VXS_ERR_TOO_LARGE)
        s->result->skipped++;
    else
        record_failure(s->result, outcome->message);
    progress_show(&s->bar, ++s->done, s->total);
}

static void compare(trial *s, vxs_context *ctx, const ref_case *test, const ref_config *config,
                    const ref_shapes *shapes)
{
    const bool possible = s->has_images || !ref_needs_images(test, config);
    ref_outcome outcome = {.status = possible ? VXS_OK : VXS_ERR_TOO_LARGE};
    if (begin_comparison(s))
        end_comparison(s, possible && ref_sweep(ctx, test, config, shapes, &outcome), true,
                       &outcome);
}

static void compare_for_digest(trial *s)
{
    ref_outcome outcome;
    for (unsigned i = 0; i < REF_DIGEST_RUNS; i++)
        if (begin_comparison(s))
            end_comparison(s, ref_digest_run(s->native, i, &s->result->digest, &outcome), false,
                           &outcome);
}

static void compare_one(trial *s, vxs_context *ctx, const ref_case *test, const ref_config *config,
                        const ref_shapes *shapes, unsigned turn)
{
    compare(s, ctx, test, config,
            &(ref_shapes){&shapes->sizes[turn % shapes->count], 1, shapes->layout});
}

static void compare_small(trial *s, const ref_case *test, uint32_t schedule, uint32_t storage,
                          unsigned variant)
{
    const ref_config config = ref_vary(schedule, storage, variant);
    compare(s, s->native, test, &config, &ref_awkward_shapes);
    if (storage == VXS_STORAGE_IMAGE)
        compare(s, s->narrow, test, &config, &ref_tiled_shapes);
}

// Each case runs once, and the cases cycle through the schedules and storages. On a device other
// than a CPU, two cases in three use the vector schedule, which is its default.
static void compare_cases(trial *s)
{
    const ref_case *test;
    for (unsigned i = 0; (test = ref_case_get(i)); i++) {
        const unsigned n = i % (test->only_schedule ? 2 : 6);
        const uint32_t schedule = s->is_cpu || i % 3 == 0 ? schedules[n / 2] : VXS_SCHEDULE_VECTOR;
        compare_small(s, test, schedule, storages[n % 2], i + n);
    }
}

// Every channel count with every type, and every rule on every axis.
static void compare_formats(trial *s)
{
    for (unsigned n = 0; n < 6; n++)
        for (unsigned variant = 0; variant < REF_TYPES; variant++)
            if (s->is_cpu ? variant == n % REF_TYPES
                          : schedules[n / 2] == VXS_SCHEDULE_VECTOR && variant % 2 == n % 2)
                compare_small(s, &ref_channels, schedules[n / 2], storages[n % 2], variant);
    compare_small(s, &ref_roles, own_schedule(s), REF_STORAGE_MIXED, s->is_cpu ? 2 : 1);
}

// Volumes of more than 2^21 voxels get programs of their own, and fill a device.
static void compare_large(trial *s, const ref_case *test, ref_config config, unsigned shape)
{
    // The second is too wide for a strip on most devices, and the last for a CPU's block.
    static const uint32_t sizes[][3] = {
        {131, 127, 129}, {515, 9, 461}, {256, 128, 72}, {1100, 45, 43}};
    config.steps = config.fuse ? config.fuse : 2;
    compare_one(s, s->native, test, &config, &(ref_shapes){sizes, REF_COUNT(sizes), 0}, shape);
}

static void compare_large_volumes(trial *s)
{
    for (unsigned n = 0; n < 6; n++) {
        const uint32_t schedule = schedules[n / 2], storage = storages[n % 2];
        compare_large(s, &ref_lopsided, ref_vary(schedule, storage, 5 * n), n % 2);
        if (!s->is_cpu && schedule == VXS_SCHEDULE_VECTOR)
            compare_large(s, &ref_channels, ref_vary(schedule, storage, n), 1 - n % 2);
    }
    // What most users run: the schedule left to the library, and one rule all round.
    for (uint32_t rule = 0; rule < REF_RULES; rule++)
        for (unsigned n = 0; n < REF_COUNT(storages); n++) {
            const ref_config config =
                ref_uniform_config(VXS_SCHEDULE_AUTO, storages[n], VXS_FLOAT32, rule);
            if (!s->is_cpu && n == rule % 2)
                compare_large(s, &ref_heat, config, 0);
            if (rule == VXS_BOUNDARY_WRAP && (!s->is_cpu || storages[n] == VXS_STORAGE_BUFFER))
                compare_large(s, &ref_heat, config, 2);
        }
}

// On a GPU each shape needs its own tile size, and so its own compilation. So each run uses only
// one shape, and the runs cycle through them.
static void compare_fused(trial *s)
{
    const ref_case *test;
    ref_config config;
    for (unsigned i = 0; (test = ref_fused_get(i, own_schedule(s), &config)); i++) {
        if (s->is_cpu && i % 5 != 1)
            continue;
        compare_one(s, s->native, test, &config, &ref_spanning_shapes, i);
        if (i % 4 == 1)
            compare_one(s, s->narrow, test, &config, &ref_tiled_shapes, i / 4);
        else if (s->is_cpu)
            compare(s, s->native, test, &config, &ref_awkward_shapes);
        else if (i % 2 == 0)
            compare_one(s, s->native, test, &config, &ref_awkward_shapes, 1 + 3 * i / 2);
    }
}

static void compare_large_fused(trial *s)
{
    static const ref_case *const cases[] = {&ref_upwind,  &ref_position, &ref_react, &ref_corners,
                                            &ref_conduct, &ref_upwind,   &ref_heat,  NULL};
    for (unsigned n = 0; cases[n] && (n == 0 || !s->is_cpu); n++) {
        const uint32_t storage = n % 3 == 1 ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER;
        compare_large(s, cases[n], ref_vary_fused(own_schedule(s), storage, 5 * n, 4), 3 + 3 * n);
    }
}

static void compare_in_slabs(trial *s, const ref_case *test, const ref_config *config,
                             uint32_t slices)
{
    vxs_context_desc desc = s->desc;
    vxs_context *ctx = NULL;
    ref_slabs_limit(test, config, slices, &desc);
    if (!s->counting && vxs_context_create(&desc, &ctx) != VXS_OK)
        record_failure(s->result, vxs_last_error());
    else
        compare(s, ctx, test, config, &(ref_shapes){&config->size, 1, 0});
    vxs_context_destroy(ctx);
}

static void compare_slabs(trial *s)
{
    const ref_case *test;
    ref_config config;
    uint32_t reach;
    for (unsigned i = 0;
         i < (s->is_cpu ? 2 : 6) && (test = ref_slabs_get(i, own_schedule(s), &config, &reach));
         i++) {
        config.placement = i % 4 == 0 || i % 4 == 3 ? VXS_PLACEMENT_SPLIT : VXS_PLACEMENT_STREAMED;
        compare_in_slabs(s, test, &config, 11 + reach);
    }
}

static void compare_operation(trial *s, const ref_op_case *test, const ref_shapes *shapes)
{
    ref_outcome outcome;
    if (begin_comparison(s))
        end_comparison(s, ref_op_sweep(s->native, test, shapes, &outcome), true, &outcome);
}

static void compare_operations(trial *s)
{
    static const uint32_t large[][3] = {{131, 127, 129}};
    const ref_op_case *test;
    for (size_t i = 0; (test = ref_op_case_get(i)); i++) {
        compare_operation(s, test, &ref_awkward_shapes);
        if (!s->is_cpu || test->op.kind >= REF_SUMMARY) // A reduction needs no new program.
            compare_operation(s, test, &(ref_shapes){large, 1, 0});
    }
}

static void compare_all(trial *s)
{
    compare_for_digest(s);
    compare_cases(s);
    compare_formats(s);
    compare_large_volumes(s);
    compare_fused(s);
    compare_large_fused(s);
    compare_slabs(s);
    compare_operations(s);
}

vxs_status selftest_run(vxs_context_desc desc, selftest_result *result)
{
    memset(result, 0, sizeof *result);
    trial s = {.bar = progress_start("check"), .result = result};

    // The comparisons choose their own image limits, and some need slabs.
    desc.max_image = 0;
    desc.keep_whole = 0;
    s.desc = desc;
    vxs_status status = vxs_context_create(&desc, &s.native);
    desc.max_image = REF_TILED_LIMIT;
    if (status == VXS_OK)
        status = vxs_context_create(&desc, &s.narrow);

    if (status == VXS_OK) {
        const vxs_device_info *info = vxs_context_device(s.native);
        s.has_images = info->max_image_width > 0;
        s.is_cpu = info->type == VXS_DEVICE_CPU;
        s.counting = true;
        compare_all(&s);
        s.counting = false;
        compare_all(&s);
    }
    vxs_context_destroy(s.narrow);
    vxs_context_destroy(s.native);
    progress_clear();
    return status;
}
