// The reference itself, against values from SciPy and IEEE 754.
#include <math.h>
#include <string.h>

#include "../common/device.h"

static void boundary_rules_are_scipys(void **state)
{
    (void)state;
    // [1 2 3 4] from position -7 to 10.
    static const float want[REF_RULES][18] = {
        [VXS_BOUNDARY_REFLECT] = {2, 3, 4, 4, 3, 2, 1, 1, 2, 3, 4, 4, 3, 2, 1, 1, 2, 3},
        [VXS_BOUNDARY_NEAREST] = {1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 4},
        [VXS_BOUNDARY_MIRROR] = {2, 1, 2, 3, 4, 3, 2, 1, 2, 3, 4, 3, 2, 1, 2, 3, 4, 3},
        [VXS_BOUNDARY_WRAP] = {2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3},
        [VXS_BOUNDARY_CONSTANT] = {9, 9, 9, 9, 9, 9, 9, 1, 2, 3, 4, 9, 9, 9, 9, 9, 9, 9},
    };
    for (uint32_t rule = 0; rule < REF_RULES; rule++) {
        const ref_volume line = {{4, 1, 1}, 1, VXS_FLOAT32,
                                 {rule},    9, .values = (float[]){1, 2, 3, 4}};
        for (int i = 0; i < 18; i++)
            assert_same(ref_at(&line, i - 7, 0, 0, 0), want[rule][i]);
    }
    assert_int_equal(ref_resolve(VXS_BOUNDARY_MIRROR, -5, 1), 0);
}

static void stores_round_to_even_and_saturate(void **state)
{
    (void)state;
    static const struct {
        uint32_t type;
        float value, stored;
    } stores[] = {
        {VXS_FLOAT16, 0.1f, 0x1.998p-4f},
        {VXS_FLOAT16, 2049, 2048},
        {VXS_FLOAT16, 2051, 2052},
        {VXS_FLOAT16, 65519, 65504},
        {VXS_FLOAT16, -65520, -INFINITY},
        {VXS_FLOAT16, -0x1p-25f, -0.0f},
        {VXS_FLOAT16, 0x1.8p-24f, 0x1p-23f},
        {VXS_FLOAT16, 0x1.02p-25f, 0x1p-24f},
        {VXS_FLOAT16, NAN, NAN},
        {VXS_UINT8, 2.5f, 2},
        {VXS_UINT8, 3.5f, 4},
        {VXS_UINT8, 255.5f, 255},
        {VXS_UINT8, NAN, 0},
        {VXS_UINT16, -1, 0},
        {VXS_UINT16, INFINITY, 65535},
        {VXS_INT16, -0.25f, 0},
        {VXS_INT16, -4e4f, -32768},
        {VXS_FLOAT32, 0.1f, 0.1f},
    };
    for (size_t i = 0; i < REF_COUNT(stores); i++)
        assert_same(ref_round(stores[i].type, stores[i].value), stores[i].stored);
}

static void samples_blend_voxel_centres(void **state)
{
    (void)state;
    const ref_volume cube = {.size = {2, 2, 2},
                             .channels = 1,
                             .boundary = {VXS_BOUNDARY_CONSTANT},
                             .boundary_value = 8,
                             .values = (float[]){0, 1, 10, 11, 100, 101, 110, 111}};
    assert_same(ref_sample(&cube, (float[]){0.25f, 0.5f, 0.75f}, 0), 80.25f);
    assert_same(ref_sample(&cube, (float[]){-0.25f, 0, 0}, 0), 2);
}

// A model that differs from its stencil in one voxel. The comparison must notice that, and also a
// schedule that did not run.
static void zero_but_one(ref_cell *cell)
{
    cell->value[0][0] = cell->x == 16 && cell->y == 2 && cell->z == 4 ? 0x1p-100f : 0;
}

static void runner_reports_the_first_wrong_voxel(void **state)
{
    (void)state;
    const ref_case wrong = {.name = "clear",
                            .source = "stencil clear(out float u) { u = 0.0f; }",
                            .fields = {{"u", 1, 0}},
                            .stages = {{zero_but_one, 1}}};
    ref_config config = ref_vary(VXS_SCHEDULE_DIRECT, VXS_STORAGE_BUFFER, 0);
    vxs_context *ctx = open_context(NULL);
    ref_outcome outcome;
    assert_false(ref_run(ctx, &wrong, &config, &outcome));
    assert_ok(outcome.status);
    assert_non_null(strstr(outcome.message, "u(16,2,4) channel 0 is 0, not"));

    ref_case misscheduled = wrong;
    misscheduled.only_schedule = VXS_SCHEDULE_ROWS;
    config.size[2] = 4;
    assert_false(ref_run(ctx, &misscheduled, &config, &outcome));
    assert_non_null(strstr(outcome.message, "ran as direct, not rows"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(boundary_rules_are_scipys),
        TEST(stores_round_to_even_and_saturate),
        TEST(samples_blend_voxel_centres),
        TEST(runner_reports_the_first_wrong_voxel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
