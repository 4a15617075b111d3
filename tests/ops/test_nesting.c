// An operation that is made of others, on the internal interface.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ops/core/pass.h"

extern const vxs_operation vxs_minimum_operation, vxs_maximum_operation, vxs_opening_operation;

// An opening. It holds a scratch volume while each part takes another of the same shape and type.
static vxs_status run(vxs_op *op)
{
    const vxs_op_desc *box = VXS_OP_DESC(.size = {3, 3, 1});
    vxs_volume *eroded;
    VXS_TRY(vxs_scratch_take(op->source->ctx, op->in.size, 1, op->in.type, &eroded));
    VXS_TRY(vxs_op_call(&vxs_minimum_operation, op->source, &eroded, box));
    VXS_TRY(vxs_op_call(&vxs_maximum_operation, eroded, &op->result, box));
    return vxs_op_assign(op, eroded, op->source); // Shows that the second part has left it alone.
}

VXS_OPERATION(opening, NULL, "erode, then dilate", .run = run);

static void an_inner_operation_leaves_the_outer_scratch_alone(void **state)
{
    (void)state;
    enum { N = 8 };
    vxs_context *ctx;
    vxs_volume *in, *out;
    const vxs_volume_desc *desc = VXS_VOLUME_DESC(.nx = N, .ny = N, .type = VXS_UINT8);
    assert_int_equal(vxs_context_create(NULL, &ctx), VXS_OK);
    assert_int_equal(vxs_volume_create(ctx, desc, &in), VXS_OK);
    assert_int_equal(vxs_volume_create(ctx, desc, &out), VXS_OK);
    float square[N * N] = {0}, centre[N * N] = {[3 * N + 3] = 9}, got[N * N];
    for (int i = 0; i < 9; i++)
        square[(2 + i / 3) * N + 2 + i % 3] = 9;
    for (int round = 0; round < 2; round++) {
        assert_int_equal(vxs_volume_write(in, NULL, square), VXS_OK);
        assert_int_equal(vxs_volume_set(in, 6, 6, 0, 0, 200), VXS_OK);
        assert_int_equal(vxs_op_call(&vxs_opening_operation, in, &out, VXS_OP_DESC()), VXS_OK);
        assert_int_equal(vxs_volume_read(out, NULL, got), VXS_OK);
        assert_memory_equal(got, square, sizeof got);
        assert_int_equal(vxs_volume_read(in, NULL, got), VXS_OK);
        assert_memory_equal(got, centre, sizeof got);
        // The scratch volumes are uint8 too, and are reused. A GPU needs none for so small a box.
        assert_in_range(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 3 * N * N, 4 * N * N);
    }
    vxs_op_free_scratch(ctx);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 2 * N * N);
    vxs_context_destroy(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inner_operation_leaves_the_outer_scratch_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
