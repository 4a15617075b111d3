// The lags and delays of fused levels, against an example and against a replay of random passes.

#include "../common/common.h"
#include "plan/levels.h"

enum { TRIALS = 2000, FIELDS = 3, STEPS = 3, Z = 2 };

typedef struct compound {
    vxs_work work;
    vxs_access accesses[FIELDS][VXS_MAX_MEMBERS];
} compound;

static uint32_t below(uint32_t count)
{
    static uint64_t seed = 0x100070002;
    return random_below(&seed, count);
}

static void begin(compound *c, uint32_t members, uint32_t rule)
{
    *c = (compound){.work = {.member_count = members, .field_count = FIELDS}};
    for (size_t i = 0; i < FIELDS; i++)
        c->work.fields[i] = (vxs_field){.boundary = {rule, rule, rule}, .accesses = c->accesses[i]};
}

// E reads H behind it, and then H reads E ahead of it.
static void a_leapfrog_reaches_one_voxel_each_way_a_step(void **state)
{
    (void)state;
    compound c;
    begin(&c, 2, VXS_BOUNDARY_WRAP);
    c.accesses[0][0] = c.accesses[1][1] = (vxs_access){.is_read = true, .is_written = true};
    c.accesses[1][0] = (vxs_access){.reach[Z] = {1, 0}, .is_read = true};
    c.accesses[0][1] = (vxs_access){.reach[Z] = {0, 1}, .is_read = true};
    const vxs_field *e = &c.work.fields[0], *h = e + 1;
    const vxs_levels levels = vxs_levels_of(&c.work);
    assert_true(levels.step_reach[Z][0] == 1 && levels.step_reach[Z][1] == 1);
    static const int lags[] = {-1, 0, 0, 1, 1, 2};
    static const int delays_of_e[] = {0, 0, 1, 0}, delays_of_h[] = {0, 1, 0, 1};
    for (int level = -2; level < 4; level++)
        assert_int_equal(vxs_level_lag(&c.work, &levels, level, Z), lags[level + 2]);
    for (int level = 0; level < 4; level++) {
        assert_int_equal(vxs_input_delay(&c.work, &levels, e, level, Z), delays_of_e[level]);
        assert_int_equal(vxs_input_delay(&c.work, &levels, h, level, Z), delays_of_h[level]);
    }
}

static void a_reach_includes_what_a_face_reflects_and_the_lead(void **state)
{
    (void)state;
    static const uint32_t cases[][2] = {
        {VXS_BOUNDARY_NEAREST, 0},    {VXS_BOUNDARY_CONSTANT, 0}, {VXS_BOUNDARY_WRAP, 0},
        {VXS_BOUNDARY_REFLECT, 1},    {VXS_BOUNDARY_MIRROR, 2},   {VXS_BOUNDARY_ODD, 1},
        {VXS_BOUNDARY_ODD_MIRROR, 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        compound c;
        begin(&c, 1, cases[i][0]);
        c.accesses[0][0] = (vxs_access){.reach = {{2, 0}, {0, 2}, {1, 0}}, .lead = 1};
        const vxs_access access = vxs_input_of(&c.work, c.work.fields, 0).access;
        const uint32_t want[3][2] = {{2, cases[i][1]}, {cases[i][1], 2}, {1, 1}};
        assert_memory_equal(access.reach, want, sizeof want);
    }
}

static void make_random(compound *c)
{
    begin(c, 2 + below(VXS_MAX_MEMBERS - 1), VXS_BOUNDARY_NEAREST);
    for (size_t i = 0; i < FIELDS; i++)
        for (uint32_t m = 0; m < c->work.member_count; m++) {
            vxs_access *access = &c->accesses[i][m];
            *access = (vxs_access){.is_read = below(2), .is_written = !below(3)};
            for (int side = 0; access->is_read && side < 2; side++)
                access->reach[Z][side] = below(3);
        }
}

// Goes through the levels, and remembers which one last wrote the field.
static void replay(const vxs_work *work, const vxs_levels *levels, const vxs_field *field)
{
    const int members = (int)work->member_count;
    int writer = -1, lag = 0, newest = vxs_load_lag(work, levels, field, Z);
    bool is_touched = false;
    for (int level = 0, m = 0; level < STEPS * members; level++, m = m + 1 < members ? m + 1 : 0) {
        const vxs_access *access = &field->accesses[m];
        const vxs_input input = vxs_input_of(work, field, (uint32_t)m);
        assert_true(levels->reach[m][Z][0] >= access->reach[Z][0]);
        assert_true(levels->reach[m][Z][1] >= access->reach[Z][1]);
        lag += (int)levels->reach[m][Z][1];
        assert_int_equal(vxs_level_lag(work, levels, level, Z), lag);
        assert_true(level >= members || input.is_first == !is_touched);
        assert_true(writer < 0 ? level - m + input.writer < 0 : level - m + input.writer == writer);
        if (access->is_read) {
            const int delay = lag - (int)access->reach[Z][1] - newest;
            assert_true(is_touched ? delay >= 0 : delay == 0);
            assert_int_equal(vxs_input_delay(work, levels, field, level, Z), delay);
        }
        is_touched |= access->is_read || access->is_written;
        writer = access->is_written ? level : writer;
        newest = access->is_written ? lag : newest;
    }
    for (int m = 0; m < members; m++)
        if (field->accesses[m].is_written)
            assert_int_equal(vxs_is_last_writer(work, field, (uint32_t)m),
                             (STEPS - 1) * members + m == writer);
}

static void no_level_reads_a_slice_before_it_is_made(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        compound c;
        make_random(&c);
        const vxs_levels levels = vxs_levels_of(&c.work);
        for (size_t i = 0; i < FIELDS; i++)
            replay(&c.work, &levels, &c.work.fields[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leapfrog_reaches_one_voxel_each_way_a_step),
        cmocka_unit_test(a_reach_includes_what_a_face_reflects_and_the_lead),
        cmocka_unit_test(no_level_reads_a_slice_before_it_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
