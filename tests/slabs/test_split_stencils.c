// Stencils on each rung, against the reference, which the unsplit runs match too.
#include <stdio.h>

#include "fused.h"
#include "rungs.h"
#include "slabs.h"

typedef struct job {
    const ref_case *test;
    ref_config config;
    uint32_t reach;
} job;

static bool matches(vxs_context *ctx, const void *user)
{
    const job *j = user;
    ref_outcome outcome;
    if ((ref_needs_images(j->test, &j->config) && !has_images(ctx)) ||
        ref_run(ctx, j->test, &j->config, &outcome))
        return true;
    fprintf(stderr, "%s\n", outcome.message);
    return false;
}

static bool get_job(unsigned index, uint32_t placement, job *j)
{
    j->test = ref_slabs_get(index, VXS_SCHEDULE_AUTO, &j->config, &j->reach);
    j->config.placement = placement;
    return j->test != NULL;
}

static bool matches_in_slabs(const job *j, rung where, uint32_t slices)
{
    ref_slabs_limit(j->test, &j->config, slices, &where.limits);
    return holds_on(&where, matches, j);
}

// Slabs of two slices, which are thinner than their halos.
static uint32_t thin(const job *j)
{
    return 2 + 2 * j->reach * (j->config.fuse ? j->config.fuse : 1);
}

static void slabs_on_one_device(void **state)
{
    (void)state;
    skip_unless_full();
    job j;
    for (unsigned i = 0; get_job(i, VXS_PLACEMENT_SPLIT, &j); i++) {
        assert_true(matches_in_slabs(&j, (rung){0}, thin(&j)));
        assert_true(matches_in_slabs(&j, (rung){0}, 41));
    }
}

static void streamed_slabs(void **state)
{
    (void)state;
    job j;
    for (unsigned i = 0; get_job(i, VXS_PLACEMENT_STREAMED, &j); i++)
        assert_true(matches_in_slabs(&j, (rung){.has_own_memory = i % 2}, thin(&j)));
}

static void a_visit_takes_several_passes(void **state)
{
    (void)state;
    job j;
    for (unsigned i = 0; i < 5 && get_job(i, VXS_PLACEMENT_STREAMED, &j); i++) {
        j.config.size[2] = 401;
        assert_true(matches_in_slabs(&j, (rung){0}, 80));
    }
}

static void uneven_shares_on_three_devices(void **state)
{
    (void)state;
    job j;
    for (unsigned i = 0; get_job(i, VXS_PLACEMENT_SPLIT, &j); i++) {
        j.config.size[2] = i % 2 ? 67 : 13;
        assert_true(matches_in_slabs(&j, (rung){.weights = "912", .has_own_memory = i % 3}, 29));
    }
}

static void ranks_with_slabs_and_devices(void **state)
{
    (void)state;
    skip_unless_full();
    job j;
    for (unsigned i = 0; get_job(i, VXS_PLACEMENT_SPLIT, &j); i++) {
        const rung where = {
            .ranks = 2 + i % 2, .weights = i % 3 ? NULL : "21", .has_own_memory = i % 4 < 2};
        assert_true(matches_in_slabs(&j, where, 23));
    }
}

static void more_ranks_than_slices(void **state)
{
    (void)state;
    skip_unless_full();
    job j;
    for (unsigned i = 0; i < 5 && get_job(i, VXS_PLACEMENT_SPLIT, &j); i++) {
        j.config.size[2] = 3;
        j.config.fuse = 1;
        assert_true(holds_on(&(rung){.ranks = 4}, matches, &j));
    }
}

static void one_rank_streams_while_another_holds_its_share(void **state)
{
    (void)state;
    skip_unless_full();
    job j;
    for (unsigned i = 0; i < 5 && get_job(i, VXS_PLACEMENT_STREAMED, &j); i++) {
        vxs_context_desc small = {0};
        ref_slabs_limit(j.test, &j.config, thin(&j), &small);
        j.config.placement = 0;
        j.config.size[2] = 131;
        assert_true(holds_on(&(rung){.ranks = 2, .last_rank_limits = &small}, matches, &j));
    }
}

static void the_other_schedules_run_on_slabs(void **state)
{
    (void)state;
    skip_unless_full();
    job j;
    get_job(0, VXS_PLACEMENT_SPLIT, &j);
    j.config.steps = 4;
    for (unsigned n = 0; n < 3; n++) {
        j.config.schedule = n ? VXS_SCHEDULE_VECTOR : VXS_SCHEDULE_DIRECT;
        j.config.fuse = n < 2 ? 1 : 2;
        j.config.must_fuse = n == 2;
        j.config.volumes[0].boundary[2] = VXS_BOUNDARY_WRAP;
        assert_true(matches_in_slabs(&j, (rung){.limits.max_group = 16}, 19));
    }
}

static void reads_from_anywhere_get_a_copy_or_fall_back(void **state)
{
    (void)state;
    skip_unless_full();
    static const ref_case *const cases[] = {&ref_resample, &ref_unknown, NULL};
    for (unsigned i = 0; cases[i]; i++) {
        const job j = {cases[i], .config = ref_vary(VXS_SCHEDULE_AUTO, VXS_STORAGE_BUFFER, i)};
        assert_true(holds_on(&(rung){.weights = "11"}, matches, &j));
        assert_true(holds_on(&(rung){.ranks = 2}, matches, &j));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(slabs_on_one_device),
        TEST(streamed_slabs),
        TEST(a_visit_takes_several_passes),
        TEST(uneven_shares_on_three_devices),
        TEST(ranks_with_slabs_and_devices),
        TEST(more_ranks_than_slices),
        TEST(one_rank_streams_while_another_holds_its_share),
        TEST(the_other_schedules_run_on_slabs),
        TEST(reads_from_anywhere_get_a_copy_or_fall_back),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
