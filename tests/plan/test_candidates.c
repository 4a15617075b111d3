// What holds for every list of candidates, whatever the cost model prefers.
#include <math.h>
#include <string.h>

#include "../common/common.h"
#include "plan/candidates.h"
#include "plan/vendors.h"
#include "support/checked.h"

enum { TRIALS = 3000, FIELDS = 3 };

typedef struct problem {
    vxs_limits limits;
    vxs_layout layouts[FIELDS];
    vxs_work work;
    vxs_schedule_request request;
    vxs_candidates list;
} problem;

static uint32_t below(uint32_t count)
{
    static uint64_t seed = 0x400010003;
    return random_below(&seed, count);
}

static void add_field(problem *p, uint32_t channels, uint32_t storage, uint32_t rule,
                      const uint32_t reach[3])
{
    static const vxs_limits roomy = {
        .max_alloc = UINT64_MAX, .image_width = INT32_MAX, .image_height = INT32_MAX};
    vxs_work *work = &p->work;
    const size_t i = work->field_count++;
    const vxs_layout_request request = {
        {work->size[0], work->size[1], work->size[2]}, channels, VXS_FLOAT32, .storage = storage};
    assert_int_equal(vxs_layout_plan(&roomy, &request, &p->layouts[i]), VXS_OK);
    work->fields[i] = (vxs_field){.layout = &p->layouts[i],
                                  .boundary = {rule, rule, rule},
                                  .reach = {reach[0], reach[1], reach[2]},
                                  .tap_count = 2 * (reach[0] + reach[1] + reach[2]),
                                  .is_read = true,
                                  .is_written = i == 0};
    for (int axis = 0; axis < 3; axis++)
        work->reach[axis] = (uint32_t)vxs_max(work->reach[axis], reach[axis]);
}

static void list(problem *p)
{
    vxs_candidates_list(&p->limits, &p->work, &p->request, &p->list);
    assert_in_range(p->list.count, 1, VXS_MAX_CANDIDATES);
}

static void list_random(problem *p)
{
    const uint64_t group = UINT64_C(1) << below(11);
    *p = (problem){.limits = {.max_group = group,
                              .max_group_axis = {group, group, vxs_min(group, 64)},
                              .local_memory = UINT64_C(1024) << below(12),
                              .cache_size = UINT64_C(1) << below(28),
                              .loop_limit = below(8) ? 0 : 65535,
                              .compute_units = 1 + below(140),
                              .vendor = below(VXS_VENDORS),
                              .is_cpu = below(2)},
                   .work.reach_known = below(16) != 0,
                   .request = {.kind = below(2) ? VXS_SCHEDULE_AUTO : below(VXS_SCHEDULE_ROWS + 1),
                               .depth = below(2) ? 0 : 1 + below(VXS_MAX_DEPTH),
                               .max_depth = 1 + below(VXS_MAX_DEPTH)}};
    for (int axis = 0; axis < 3; axis++)
        p->work.size[axis] = 1 + below(below(4) ? 1100 : 8);
    const uint32_t rule = below(VXS_BOUNDARY_CONSTANT + 1);
    for (uint32_t left = 1 + below(FIELDS); left > 0; left--) {
        const uint32_t bound = 2 + below(3);
        uint32_t reach[3];
        for (int axis = 0; axis < 3; axis++)
            reach[axis] = below(bound);
        const uint32_t channels = below(2) ? 1 : 1 + below(4);
        add_field(p, channels, below(2) ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER, rule, reach);
    }
    list(p);
}

static void check_cover(const problem *p, const vxs_schedule *schedule)
{
    const vxs_grid grid = vxs_schedule_grid(schedule, &p->work, p->work.size[2]);
    assert_int_equal(vxs_group_check(&p->limits, grid.group), VXS_OK);
    const uint64_t bands = vxs_max(schedule->bands, 1);
    const uint64_t groups[3] = {grid.groups[0], grid.groups[1] * bands, grid.groups[2]};
    for (int axis = 0; axis < 3; axis++) {
        const uint64_t span = schedule->share[axis] * (schedule->tile[0] ? 1ULL : grid.group[axis]);
        const uint64_t needed = p->work.size[axis] * (axis == 2 ? bands : 1);
        assert_true(span * groups[axis] >= needed);
        assert_true(bands > 1 || span * (groups[axis] - 1) < needed);
        assert_true(schedule->tile[0] || schedule->share[axis] <= schedule->block[axis]);
    }
}

// Each fused step invalidates one more reach of a tile's rim, which must then not be stored. A tile
// that spans an axis has no rim along it.
static void check_tile(const vxs_work *work, const vxs_schedule *schedule)
{
    assert_int_equal(schedule->group[0], schedule->tile[0] * schedule->tile[1]);
    assert_int_equal(schedule->share[0] % schedule->run, 0);
    assert_int_equal(schedule->rim[0] % schedule->run, 0);
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t side = schedule->tile[axis] * schedule->block[axis], size = work->size[axis];
        const bool spans = vxs_work_wraps(work, axis) ? side == size : side >= size;
        const uint32_t spoiled = spans ? 0 : schedule->depth * work->reach[axis];
        assert_true(schedule->rim[axis] >= spoiled);
        assert_true(schedule->rim[axis] + schedule->share[axis] + spoiled <= side);
        assert_true(!spans || schedule->share[axis] == side);
    }
}

static void every_candidate_covers_the_volume_within_the_limits(void **state)
{
    (void)state;
    int tiles = 0, fused_rows = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        problem p;
        list_random(&p);
        for (size_t i = 0; i < p.list.count; i++) {
            const vxs_schedule *schedule = &p.list.schedules[i];
            check_cover(&p, schedule);
            fused_rows += schedule->depth > 1 && schedule->kind == VXS_SCHEDULE_ROWS;
            if (schedule->depth > 1 && schedule->kind != VXS_SCHEDULE_ROWS) {
                check_tile(&p.work, schedule);
                tiles++;
            }
        }
    }
    assert_true(tiles > 100 && fused_rows > 100);
}

static void lists_are_sorted_distinct_and_as_requested(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        problem p;
        list_random(&p);
        const vxs_schedule *all = p.list.schedules;
        bool has_unfused = false;
        for (size_t i = 0; i < p.list.count; i++) {
            assert_true(isfinite(p.list.costs[i]));
            assert_in_range(all[i].depth, 1, p.request.max_depth);
            assert_true(!p.request.depth ||
                        (all[i].depth <= p.request.depth && all[i].depth == all[0].depth));
            assert_true(!p.request.kind || all[i].kind == p.request.kind ||
                        all[i].kind == VXS_SCHEDULE_DIRECT);
            has_unfused |= all[i].depth == 1;
            for (size_t j = 0; j < i; j++) {
                assert_true(p.list.costs[j] <= p.list.costs[i]);
                assert_memory_not_equal(&all[j], &all[i], sizeof *all);
            }
        }
        assert_true(has_unfused || p.request.depth);
        const bool might_fuse = p.request.max_depth > 1 && p.request.depth != 1;
        assert_int_equal(p.list.why_unfused != NULL, might_fuse && all[0].depth == 1);
    }
}

// Only an explicit request, or tuning, may exceed the budget.
static void the_default_keeps_within_the_register_budget(void **state)
{
    (void)state;
    int fused = 0, blocks = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        problem p;
        list_random(&p);
        p.limits.is_cpu = false;
        p.limits.max_registers = below(2) ? 0 : 1 + below(200);
        p.request = (vxs_schedule_request){.max_depth = VXS_MAX_DEPTH};
        list(&p);
        const vxs_schedule *first = p.list.schedules;
        if (first->kind != VXS_SCHEDULE_VECTOR)
            continue;
        assert_in_range(vxs_schedule_registers(&p.limits, &p.work, first), 1,
                        vxs_register_budget(&p.limits, vxs_product(first->group)));
        *(first->depth > 1 ? &fused : &blocks) += 1;
    }
    assert_true(fused > 50 && blocks > 100);
}

// Sets up two fields that fuse. The caller then changes one thing about them.
static vxs_work *start_fusable(problem *p, uint32_t kind)
{
    *p = (problem){.limits = {.max_group = 256,
                              .max_group_axis = {256, 256, 64},
                              .local_memory = 64 << 10,
                              .compute_units = 8,
                              .vendor = VXS_VENDOR_NVIDIA},
                   .work = {.size = {256, 256, 256}, .reach_known = true},
                   .request = {kind, 2, VXS_MAX_DEPTH}};
    for (int i = 0; i < 2; i++)
        add_field(p, 1, VXS_STORAGE_BUFFER, VXS_BOUNDARY_REFLECT, (uint32_t[]){1, 1, 1});
    list(p);
    assert_int_equal(p->list.schedules[0].depth, 2);
    return &p->work;
}

static void expect_obstacle(problem *p, const char *part)
{
    list(p);
    for (size_t i = 0; i < p->list.count; i++)
        assert_int_equal(p->list.schedules[i].depth, 1);
    assert_true(p->list.why_unfused && strstr(p->list.why_unfused, part));
}

static void an_obstacle_is_named_and_leaves_single_steps(void **state)
{
    (void)state;
    problem p;
    for (uint32_t kind = VXS_SCHEDULE_VECTOR; kind <= VXS_SCHEDULE_ROWS; kind++) {
        start_fusable(&p, kind)->fields[0].gathers = true;
        expect_obstacle(&p, "computed places");
        start_fusable(&p, kind)->fields[0].is_read = false;
        expect_obstacle(&p, "no inout");
        start_fusable(&p, kind)->fields[1].boundary[2] = VXS_BOUNDARY_WRAP;
        expect_obstacle(&p, "only some of its volumes wrap");
        start_fusable(&p, kind)->may_not_repeat = true;
        expect_obstacle(&p, "printf");
        start_fusable(&p, kind)->reach_known = false;
        expect_obstacle(&p, "direct");
    }
    start_fusable(&p, VXS_SCHEDULE_VECTOR)->size[2] = 1;
    expect_obstacle(&p, "no longer than its reach");
    start_fusable(&p, VXS_SCHEDULE_VECTOR);
    p.limits.local_memory = 64;
    expect_obstacle(&p, "local memory");
}

static void a_costly_body_is_not_fused_unasked(void **state)
{
    (void)state;
    problem p;
    start_fusable(&p, VXS_SCHEDULE_VECTOR);
    p.request.depth = 0;
    list(&p);
    assert_true(p.list.schedules[0].depth > 1);
    p.work.extra_operations = 100;
    list(&p);
    assert_int_equal(p.list.schedules[0].depth, 1);
}

static void every_vendor_fuses_a_simple_stencil(void **state)
{
    (void)state;
    uint64_t registers[VXS_VENDORS];
    for (uint32_t vendor = 0; vendor < VXS_VENDORS; vendor++) {
        problem p;
        start_fusable(&p, VXS_SCHEDULE_AUTO)->field_count = 1;
        p.limits.vendor = vendor;
        p.limits.compute_units = 32 * vxs_vendor_of(&p.limits)->unit_parts;
        p.request.depth = 0;
        list(&p);
        assert_true(p.list.schedules[0].depth > 1);
        registers[vendor] = vxs_schedule_registers(&p.limits, &p.work, p.list.schedules);
    }
    assert_true(registers[VXS_VENDOR_INTEL] < 128 && registers[VXS_VENDOR_AMD_RDNA] > 128);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_candidate_covers_the_volume_within_the_limits),
        cmocka_unit_test(lists_are_sorted_distinct_and_as_requested),
        cmocka_unit_test(the_default_keeps_within_the_register_budget),
        cmocka_unit_test(every_vendor_fuses_a_simple_stencil),
        cmocka_unit_test(a_costly_body_is_not_fused_unasked),
        cmocka_unit_test(an_obstacle_is_named_and_leaves_single_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
