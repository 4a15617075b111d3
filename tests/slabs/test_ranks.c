// What ranks may do differently, and how they fail together.
#include <string.h>

#include <voxslab/ranks.h>

#include "rungs.h"

enum { SIDE = 4, NZ = 10, SLICE_VOXELS = SIDE * SIDE };

static bool begin(vxs_context *ctx, vxs_volume **vol, vxs_kernel **kernel)
{
    return passes(vxs_context_load_source(ctx, "test",
                                          "stencil shift(inout float u) { u = u(0,0,1); }")) &&
           passes(vxs_volume_create(ctx,
                                    VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = NZ,
                                                    .boundary = {0, 0, VXS_BOUNDARY_WRAP}),
                                    vol)) &&
           passes(vxs_kernel_create(ctx, "shift", kernel)) &&
           passes(vxs_kernel_set_volume(*kernel, "u", *vol));
}

static bool writes_its_share_and_reads_its_own_box(vxs_context *ctx, const void *user)
{
    (void)user;
    vxs_volume *vol;
    vxs_kernel *kernel;
    if (!begin(ctx, &vol, &kernel))
        return false;
    bool ok = true;
    const vxs_volume_info *info = vxs_volume_describe(vol);
    float slice[SLICE_VOXELS];
    for (uint32_t i = 0; ok && i < info->slice_count; i++) {
        for (int v = 0; v < SLICE_VOXELS; v++)
            slice[v] = (float)(info->first_slice + i);
        ok =
            passes(vxs_volume_write(vol, VXS_BOX_DESC(.z = info->first_slice + i, .nz = 1), slice));
    }
    const uint32_t rank = vxs_context_rank(ctx, NULL), z = NZ - 1 - 3 * rank;
    return ok && passes(vxs_kernel_run(kernel, 1)) &&
           passes(vxs_volume_read(vol, VXS_BOX_DESC(.z = z, .nz = 1), rank == 1 ? NULL : slice)) &&
           (rank == 1 || slice[5] == (float)((z + 1) % NZ)) && info->slice_count <= 4 &&
           info->slabs == 3;
}

static void each_rank_has_its_own_share_and_box(void **state)
{
    (void)state;
    assert_true(holds_on(&(rung){.ranks = 3}, writes_its_share_and_reads_its_own_box, NULL));
}

static bool hears_of_the_failure(vxs_context *ctx, const void *user)
{
    const bool agrees = *(const bool *)user;
    vxs_volume *vol;
    vxs_kernel *kernel;
    if (!begin(ctx, &vol, &kernel))
        return false;
    if (vxs_context_rank(ctx, NULL) == 1) {
        const vxs_status status = vxs_set_last_error(VXS_ERR_IO, "the disk is full");
        return !agrees || vxs_context_agree(ctx, status) == VXS_ERR_IO;
    }
    const vxs_status status = vxs_kernel_run(kernel, 5);
    return status == (agrees ? VXS_ERR_IO : VXS_ERR_CANCELLED) &&
           vxs_context_agree(ctx, VXS_OK) == status && strstr(vxs_last_error(), "rank 1: ") &&
           strstr(vxs_last_error(), "the disk is full");
}

static void one_failure_ends_all_ranks(void **state)
{
    (void)state;
    assert_true(holds_on(&(rung){.ranks = 3}, hears_of_the_failure, &(bool){true}));
    assert_true(holds_on(&(rung){.ranks = 3}, hears_of_the_failure, &(bool){false}));
}

static int cancel_on_rank_1(void *user, uint64_t steps_done, uint64_t steps)
{
    (void)steps;
    return *(const uint32_t *)user == 1 && steps_done > 0;
}

static bool stops_at_the_first_step(vxs_context *ctx, const void *user)
{
    (void)user;
    vxs_volume *vol;
    vxs_kernel *kernel;
    uint32_t rank = vxs_context_rank(ctx, NULL);
    return begin(ctx, &vol, &kernel) &&
           passes(
               vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 1, .progress = cancel_on_rank_1,
                                                            .progress_user = &rank))) &&
           vxs_kernel_run(kernel, 1000) == VXS_ERR_CANCELLED && vxs_kernel_step(kernel) == 1 &&
           passes(vxs_context_agree(ctx, VXS_OK));
}

static void one_rank_cancels_for_all(void **state)
{
    (void)state;
    assert_true(holds_on(&(rung){.ranks = 2}, stops_at_the_first_step, NULL));
}

static void joining_is_checked(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    uint32_t count;
    assert_refused(vxs_context_join(ctx, VXS_RANKS_DESC(.rank = 2, .count = 2)), VXS_ERR_INVALID,
                   "a rank below count");
    assert_int_equal(vxs_context_rank(ctx, &count), 0);
    assert_int_equal(count, 1);
    assert_int_equal(vxs_context_agree(ctx, VXS_ERR_IO), VXS_ERR_IO);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_rank_has_its_own_share_and_box),
        TEST(one_failure_ends_all_ranks),
        TEST(one_rank_cancels_for_all),
        TEST(joining_is_checked),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
