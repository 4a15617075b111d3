// Each schedule on a volume small enough for Oclgrind, which sees the races that leave the voxels
// right: test_schedules [--small]
#include <string.h>

#include "../common/device.h"
#include "fused.h"

// `awkward_size` is not a multiple of a block, so groups have spare work-items. `small_size` has
// rows without padding, so one write covers its buffer, which Oclgrind needs to track what is
// initialised.
static const uint32_t awkward_size[3] = {37, 13, 5}, small_size[3] = {12, 7, 3};
static const uint32_t *size = awkward_size;

static void assert_matches(const ref_case *test, uint32_t schedule, uint32_t storage, uint32_t rule,
                           uint32_t fuse)
{
    // Small groups make small tiles, so that the volume has several.
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_group = 16));
    if (storage == VXS_STORAGE_IMAGE)
        skip_without_images(ctx);
    if (schedule == VXS_SCHEDULE_ROWS && vxs_context_device(ctx)->type != VXS_DEVICE_CPU)
        skip_because("a GPU's local memory may not hold the rows");
    ref_config config = ref_uniform_config(schedule, storage, VXS_FLOAT32, rule);
    memcpy(config.size, size, sizeof config.size);
    config.steps = config.fuse = fuse;
    config.must_fuse = fuse > 1;
    config.transfer = REF_WHOLE;
    ref_outcome outcome;
    if (!ref_run(ctx, test, &config, &outcome))
        fail_msg("%s", outcome.message);
}

static void direct_steps_mirror_an_image(void **state)
{
    (void)state;
    assert_matches(&ref_upwind, VXS_SCHEDULE_DIRECT, VXS_STORAGE_IMAGE, VXS_BOUNDARY_MIRROR, 1);
}

static void vector_steps_mirror(void **state)
{
    (void)state;
    assert_matches(&ref_upwind, VXS_SCHEDULE_VECTOR, VXS_STORAGE_BUFFER, VXS_BOUNDARY_MIRROR, 1);
}

static void fused_rows_mirror(void **state)
{
    (void)state;
    assert_matches(&ref_upwind, VXS_SCHEDULE_ROWS, VXS_STORAGE_BUFFER, VXS_BOUNDARY_MIRROR, 2);
}

static void fused_tiles_mirror(void **state)
{
    (void)state;
    skip_unless_full();
    assert_matches(&ref_upwind, VXS_SCHEDULE_VECTOR, VXS_STORAGE_BUFFER, VXS_BOUNDARY_MIRROR, 2);
}

// A spare work-item must not fall back on the nearest voxels, since another one is storing those.
static void fused_rows_step_in_place(void **state)
{
    (void)state;
    assert_matches(&ref_decay, VXS_SCHEDULE_ROWS, VXS_STORAGE_BUFFER, VXS_BOUNDARY_WRAP, 2);
}

static void fused_tiles_step_in_place(void **state)
{
    (void)state;
    assert_matches(&ref_decay, VXS_SCHEDULE_VECTOR, VXS_STORAGE_BUFFER, VXS_BOUNDARY_WRAP, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(direct_steps_mirror_an_image),
        TEST(vector_steps_mirror),
        TEST(fused_rows_mirror),
        TEST(fused_tiles_mirror),
        TEST(fused_rows_step_in_place),
        TEST(fused_tiles_step_in_place),
    };
    if (argc > 1 && strcmp(argv[1], "--small") == 0)
        size = small_size;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
