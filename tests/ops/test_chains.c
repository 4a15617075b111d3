// vxs_op_apply(), and chains through callbacks. tests/tool/test_chunks.c tries every way to cut
// one.
#include "compare.h"

#include <voxslab/chain.h>

#include <string.h>

enum { NX = 8, NY = 8, NZ = 61, SLICE = NX * NY, NEVER = 1000 };

// Callbacks run on other threads, so they record what is wrong and assert nothing.
typedef struct stream {
    uint16_t in[NZ][SLICE];
    float out[NZ][SLICE];
    uint32_t next_read[VXS_CHAIN_CURSORS], most_read, written;
    uint32_t bad_read, bad_write, cancel_at; // Slices, or NEVER.
    uint64_t done, total;
    bool read_backward, wrote_out_of_order, progress_fell;
} stream;

static stream s;

static void reset(void)
{
    s = (stream){.bad_read = NEVER, .bad_write = NEVER, .cancel_at = NEVER};
    for (uint32_t i = 0; i < NZ * SLICE; i++)
        s.in[i / SLICE][i % SLICE] = (uint16_t)(i * 2654435761U >> 17);
}

static vxs_status read_slices(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    stream *from = user;
    if (z + count > from->bad_read)
        return vxs_set_last_error(VXS_ERR_IO, "the tape snapped");
    from->read_backward |= z < from->next_read[cursor];
    from->next_read[cursor] = z + count;
    from->most_read = count > from->most_read ? count : from->most_read;
    memcpy(values, from->in[z], count * sizeof *from->in);
    return VXS_OK;
}

static vxs_status write_slices(void *user, uint32_t z, uint32_t count, const void *values)
{
    stream *to = user;
    if (z + count > to->bad_write)
        return vxs_set_last_error(VXS_ERR_NO_MEMORY, "the disk is full");
    to->wrote_out_of_order |= z != to->written;
    to->written += count;
    memcpy(to->out[z], values, count * sizeof *to->out);
    return VXS_OK;
}

static int follow(void *user, uint64_t done, uint64_t total)
{
    stream *of = user;
    of->progress_fell |= done < of->done || done > total;
    of->done = done;
    of->total = total;
    return done >= of->cancel_at;
}

static const vxs_stream_desc callbacks = {sizeof callbacks, .read = read_slices,
                                          .write = write_slices, .progress = follow, .user = &s};

static vxs_chain *make_chain(const char *first, const char *second)
{
    vxs_chain *chain;
    assert_ok(vxs_chain_create(VXS_CHAIN_DESC(.nx = NX, .ny = NY, .nz = NZ, .type = VXS_UINT16,
                                              .boundary = {WRAP, WRAP, WRAP}),
                               &chain));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = first)));
    if (second)
        assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = second)));
    return chain;
}

static void the_boundary_is_the_calls_own(void **state)
{
    (void)state;
    vxs_volume *in = make_row(open_context(NULL), (float[]){1, 2, 3}, 3), *out = NULL;
    assert_ok(vxs_op_apply(in, &out,
                           VXS_OP_DESC(.name = "maximum", .size = {3, 1, 1},
                                       .boundary = XYZ(CONSTANT), .boundary_value = 7)));
    assert_memory_equal(read_all(out), ((float[]){7, 3, 7}), 3 * sizeof(float));
    assert_int_equal(vxs_volume_describe(in)->boundary[0], REFLECT);
    assert_ok(vxs_op_apply(in, &out, VXS_OP_DESC(.text = "maximum:3,1,1")));
    assert_memory_equal(read_all(out), ((float[]){2, 3, 3}), 3 * sizeof(float));
}

static void applying_refuses_with_the_reason(void **state)
{
    (void)state;
    vxs_volume *in = make_buffer(open_context(NULL), 4, 3, 2), *out = NULL;
    const struct {
        const vxs_op_desc *desc;
        vxs_status status;
        const char *message;
    } cases[] = {
        {NULL, VXS_ERR_INVALID, "either a name or a text"},
        {VXS_OP_DESC(.name = "gauss"), VXS_ERR_NOT_FOUND, "there are: gaussian, uniform"},
        {VXS_OP_DESC(.text = "median"), VXS_ERR_INVALID, "write median:N"},
        {VXS_OP_DESC(.text = "gaussian:1mm"), VXS_ERR_INVALID, "no spacing"},
        {VXS_OP_DESC(.text = "convolve:w"), VXS_ERR_INVALID, "no read_weights"},
        {VXS_OP_DESC(.name = "laplace", .boundary = XYZ(0, 9)), VXS_ERR_INVALID, "y boundary"},
        {VXS_OP_DESC(.name = "crop", .from = {0.5}), VXS_ERR_INVALID, "whole number"},
        {VXS_OP_DESC(.text = "expr:u"), VXS_ERR_COMPILE, "'u' is unknown"},
    };
    const uint64_t bytes = vxs_context_count(vxs_volume_context(in), VXS_COUNT_DEVICE_BYTES);
    for (size_t i = 0; i < REF_COUNT(cases); i++) {
        assert_refused(vxs_op_apply(in, &out, cases[i].desc), cases[i].status, cases[i].message);
        assert_null(out);
    }
    assert_int_equal(vxs_context_count(vxs_volume_context(in), VXS_COUNT_DEVICE_BYTES), bytes);
    assert_refused(vxs_op_apply(in, &in, VXS_OP_DESC(.text = "zoom:2")), VXS_ERR_INVALID,
                   "the result is 8x6x4");
}

static void a_cancelled_operation_changes_nothing(void **state)
{
    (void)state;
    vxs_volume *vol = make_buffer(open_context(NULL), 4, 3, 2);
    fill_with_ramp(vol);
    const vxs_op_desc *desc = VXS_OP_DESC(.text = "uniform:3,3,1", .progress = follow, .user = &s);
    reset();
    s.cancel_at = 1;
    assert_refused(vxs_op_apply(vol, &vol, desc), VXS_ERR_CANCELLED, "after 1 of 2 passes");
    assert_ramp(vol, 1, 0);
    reset();
    assert_ok(vxs_op_apply(vol, &vol, desc));
    assert_true(s.done == 2 && s.total == 2 && !s.progress_fell);
}

static void results_have_their_shape_and_type_before_any_device(void **state)
{
    (void)state;
    vxs_chain *chain = make_chain("crop:2:,:,:11", "median:3");
    const vxs_chain_info *info = vxs_chain_describe(chain);
    assert_true(info->nx == 6 && info->nz == 11 && info->type == VXS_UINT16);
    assert_refused(vxs_chain_add(chain, VXS_OP_DESC(.text = "crop:0:7")), VXS_ERR_INVALID,
                   "crop:0:7: the range in x is outside 0:6");
    assert_refused(vxs_chain_add(chain, VXS_OP_DESC(.name = "otsu")), VXS_ERR_UNSUPPORTED, "otsu");
    assert_null(vxs_chain_op(chain, 2));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = "sphere:1,1,1:2=300")));
    assert_int_equal(info->type, VXS_UINT16);
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.name = "minimum", .size = {1, 1, 5},
                                               .boundary = XYZ(CONSTANT), .boundary_value = -1)));
    assert_int_equal(info->type, VXS_FLOAT32);
    assert_int_equal(vxs_chain_op(chain, 3)->z_reach, 2);
    assert_refused(vxs_chain_run(chain), VXS_ERR_INVALID, "prepared");
    vxs_chain_destroy(chain);
    assert_refused(vxs_chain_create(VXS_CHAIN_DESC(.nx = 2, .ny = 2, .dimensions = 1), &chain),
                   VXS_ERR_INVALID, "cannot have 1 dimensions");
    assert_null(chain);
}

static float greater_of_two(int z, int i)
{
    const float below = s.in[(z + NZ - 1) % NZ][i], own = s.in[z][i];
    return below > own ? below : own;
}

static void chunks_give_the_same_in_bounded_memory(void **state)
{
    (void)state;
    for (uint64_t budget = 0; budget <= 4096; budget += 4096) {
        vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_memory = budget));
        vxs_chain *chain = make_chain("maximum:1,1,2", "expr:v/2+z");
        reset();
        assert_ok(vxs_chain_prepare(chain, ctx, &callbacks));
        assert_ok(vxs_chain_run(chain));
        for (int i = 0; i < NZ * SLICE; i++) {
            const int z = i / SLICE;
            assert_same(s.out[z][i % SLICE], greater_of_two(z, i % SLICE) / 2 + (float)z);
        }
        assert_false(s.read_backward || s.wrote_out_of_order || s.progress_fell);
        assert_true(s.written == NZ && s.done == s.total);
        const vxs_chain_info *info = vxs_chain_describe(chain);
        if (budget)
            assert_true(info->chunks > 1 && info->peak_bytes <= budget &&
                        s.most_read * sizeof *s.in <= budget);
        else
            assert_int_equal(uploaded_bytes(ctx), sizeof s.in);
        vxs_chain_destroy(chain);
        assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 0);
    }
}

static void a_run_that_fails_or_is_cancelled_can_be_repeated(void **state)
{
    (void)state;
    for (uint64_t budget = 0; budget <= 4096; budget += 4096) {
        vxs_chain *chain = make_chain("maximum:1,1,2", NULL);
        assert_ok(vxs_chain_prepare(chain, open_context(VXS_CONTEXT_DESC(.max_memory = budget)),
                                    &callbacks));
        reset();
        s.bad_read = NZ / 2;
        assert_refused(vxs_chain_run(chain), VXS_ERR_IO, "the tape snapped");
        reset();
        s.bad_write = NZ - 1;
        assert_refused(vxs_chain_run(chain), VXS_ERR_NO_MEMORY, "the disk is full");
        reset();
        s.cancel_at = NZ / 2;
        assert_refused(vxs_chain_run(chain), VXS_ERR_CANCELLED, "cancelled");
        assert_true(s.written < NZ / 2);
        reset();
        assert_ok(vxs_chain_run(chain));
        for (int z = 0; z < NZ; z++)
            assert_same(s.out[z][5], greater_of_two(z, 5));
        vxs_chain_destroy(chain);
    }
}

// A volume of several batches, of which the last is short.
enum { WIDE_SLICE = 1024 * 1024, WIDE_NZ = 7 };

typedef struct wide_stream {
    uint32_t bad_read, bad_write, cancel_at, written;
    bool has_wrong_value, read_elsewhere, wrote_elsewhere;
} wide_stream;

static _Thread_local bool is_main_thread;

static vxs_status read_wide(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    (void)cursor;
    wide_stream *from = user;
    if (z + count > from->bad_read)
        return vxs_set_last_error(VXS_ERR_IO, "the tape snapped");
    from->read_elsewhere |= !is_main_thread;
    for (uint32_t i = 0; i < count; i++)
        memset((uint16_t *)values + (size_t)i * WIDE_SLICE, (int)(z + i + 1),
               sizeof(uint16_t[WIDE_SLICE]));
    return VXS_OK;
}

static vxs_status write_wide(void *user, uint32_t z, uint32_t count, const void *values)
{
    wide_stream *to = user;
    if (z + count > to->bad_write)
        return vxs_set_last_error(VXS_ERR_NO_MEMORY, "the disk is full");
    to->wrote_elsewhere |= !is_main_thread;
    for (size_t i = 0; i < (size_t)count * WIDE_SLICE; i += 1023)
        to->has_wrong_value |=
            ((const uint16_t *)values)[i] != (to->written + i / WIDE_SLICE + 1) * 0x101 + 1;
    to->written += count;
    return VXS_OK;
}

static int cancel_wide(void *user, uint64_t done, uint64_t total)
{
    (void)total;
    return done >= ((const wide_stream *)user)->cancel_at;
}

static void a_whole_volume_uses_threads_only_if_asked(void **state)
{
    (void)state;
    is_main_thread = true;
    vxs_context *ctx = open_context(NULL);
    for (uint32_t async_io = 0; async_io < 2; async_io++) {
        wide_stream w;
        vxs_chain *chain;
        assert_ok(vxs_chain_create(
            VXS_CHAIN_DESC(.nx = 1024, .ny = 1024, .nz = WIDE_NZ, .type = VXS_UINT16), &chain));
        assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = "expr:v+1")));
        assert_ok(vxs_chain_prepare(chain, ctx,
                                    VXS_STREAM_DESC(.type = VXS_UINT16, .read = read_wide,
                                                    .write = write_wide, .progress = cancel_wide,
                                                    .user = &w, .async_io = async_io)));
        w = (wide_stream){.bad_read = 3, .bad_write = NEVER, .cancel_at = NEVER};
        assert_refused(vxs_chain_run(chain), VXS_ERR_IO, "the tape snapped");
        w = (wide_stream){.bad_read = NEVER, .bad_write = WIDE_NZ - 1, .cancel_at = NEVER};
        assert_refused(vxs_chain_run(chain), VXS_ERR_NO_MEMORY, "the disk is full");
        w = (wide_stream){.bad_read = NEVER, .bad_write = NEVER, .cancel_at = WIDE_NZ + 1};
        assert_refused(vxs_chain_run(chain), VXS_ERR_CANCELLED, "cancelled");
        assert_true(w.written < WIDE_NZ);
        w = (wide_stream){.bad_read = NEVER, .bad_write = NEVER, .cancel_at = NEVER};
        assert_ok(vxs_chain_run(chain));
        assert_true(w.written == WIDE_NZ && !w.has_wrong_value &&
                    !vxs_chain_describe(chain)->chunks);
        assert_true(w.read_elsewhere == async_io && w.wrote_elsewhere == async_io);
        vxs_chain_destroy(chain);
    }
}

static void what_cannot_run_is_refused_before_any_slice_is_read(void **state)
{
    (void)state;
    vxs_chain *chain = make_chain("gaussian:0,0,1.5", NULL);
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = sizeof(uint16_t[12][SLICE])));
    assert_refused(vxs_chain_prepare(chain, ctx, &callbacks), VXS_ERR_TOO_LARGE,
                   "gaussian:0,0,1.5: 'gaussian' does not fit");
    assert_message("a slab needs 13 slices");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 0);
    assert_refused(vxs_chain_prepare(chain, ctx, NULL), VXS_ERR_INVALID, "read callback");
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = "expr:w")));
    assert_refused(vxs_chain_prepare(chain, ctx, &callbacks), VXS_ERR_COMPILE, "'w' is unknown");
    vxs_chain_destroy(chain);
}

// Raises the memory limit until preparing succeeds. The run must then succeed too.
static void a_prepared_chain_fits_under_any_limit(void **state)
{
    (void)state;
    skip_unless_full();
    static const char *const texts[] = {"gaussian:0.3,0,0.5", "affine:1,0,0,0,0,1,0,0,0,0,1,0.5"};
    for (size_t i = 0; i < 2 * REF_COUNT(texts); i++) {
        vxs_status status = VXS_ERR_TOO_LARGE;
        uint64_t limit = sizeof(float[SLICE]);
        for (; status != VXS_OK; limit += sizeof(uint16_t[SLICE])) {
            vxs_context *ctx;
            assert_ok(vxs_context_create(
                VXS_CONTEXT_DESC(.max_alloc = i % 2 * limit, .max_memory = (1 - i % 2) * limit),
                &ctx));
            vxs_chain *chain = make_chain("type:uint16", texts[i / 2]);
            reset();
            if ((status = vxs_chain_prepare(chain, ctx, &callbacks)) == VXS_OK)
                assert_ok(vxs_chain_run(chain));
            else
                assert_int_equal(status, VXS_ERR_TOO_LARGE);
            vxs_chain_destroy(chain);
            vxs_context_destroy(ctx);
        }
        assert_true(limit > sizeof(float[SLICE]) + sizeof(uint16_t[SLICE]));
    }
}

static void keep_message(void *user, uint32_t level, const char *message)
{
    (void)level;
    snprintf(user, 128, "%s", message);
}

static vxs_status discard_slices(void *user, uint32_t z, uint32_t count, const void *values)
{
    (void)user, (void)z, (void)count, (void)values;
    return VXS_OK;
}

static void a_narrower_output_is_counted_over_its_frames(void **state)
{
    (void)state;
    char got[128] = "", want[128];
    vxs_chain *chain;
    assert_ok(vxs_chain_create(VXS_CHAIN_DESC(.nx = NX, .ny = NY, .nz = NZ, .type = VXS_UINT16,
                                              .log = keep_message, .log_user = got),
                               &chain));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = "crop::,:,3:")));
    assert_ok(vxs_chain_prepare(chain, open_context(VXS_CONTEXT_DESC(.max_memory = 4096)),
                                VXS_STREAM_DESC(.type = VXS_UINT8, .read = read_slices,
                                                .write = discard_slices, .user = &s, .frames = 2)));
    for (int frame = 0; frame < 2; frame++) {
        assert_string_equal(got, "");
        reset();
        assert_ok(vxs_chain_run(chain));
    }
    int count = 0;
    for (int i = 3 * SLICE; i < NZ * SLICE; i++)
        count += 2 * (s.in[i / SLICE][i % SLICE] > UINT8_MAX);
    snprintf(want, sizeof want, "the result: %d values do not fit uint8", count);
    assert_contains(got, want);
    vxs_chain_destroy(chain);
}

static vxs_status read_odd(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    (void)cursor;
    if (z + count > *(const uint32_t *)user)
        return vxs_set_last_error(VXS_ERR_IO, "the second tape snapped");
    for (uint32_t i = 0; i < count * SLICE; i++)
        ((uint8_t *)values)[i] = (uint8_t)((z + i / SLICE) % 2);
    return VXS_OK;
}

// Each odd slice is one object, whose label is subtracted from the input.
static vxs_chain *make_labelling_chain(uint32_t *bad_read)
{
    vxs_chain *chain = make_chain("as:first", NULL);
    assert_ok(vxs_chain_add_input(chain, VXS_INPUT_DESC(.name = "odd", .nx = NX, .ny = NY, .nz = NZ,
                                                        .type = VXS_UINT8, .read = read_odd,
                                                        .user = bad_read)));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = "expr:odd")));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.name = "label")));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.name = "expr", .expression = "first-v",
                                               .input_names = (const char *[]){"first"},
                                               .input_count = 1)));
    return chain;
}

static void names_and_global_steps_can_fail_be_cancelled_and_be_repeated(void **state)
{
    (void)state;
    skip_unless_full();
    for (uint64_t budget = 0; budget <= 12288; budget += 12288) {
        uint32_t bad_read = NZ / 2;
        vxs_chain *chain = make_labelling_chain(&bad_read);
        vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_memory = budget));
        assert_ok(vxs_chain_prepare(chain, ctx, &callbacks));
        assert_int_equal(vxs_chain_describe(chain)->legs, budget ? 4 : 1);
        reset();
        assert_refused(vxs_chain_run(chain), VXS_ERR_IO, "the second tape snapped");
        bad_read = NEVER;
        reset();
        s.cancel_at = budget ? 4 * NZ + 1 : NZ; // In the third pass, which labels.
        assert_refused(vxs_chain_run(chain), VXS_ERR_CANCELLED, "the chain was cancelled");
        assert_true(!s.written && s.done < 6 * (uint64_t)NZ);
        reset();
        assert_ok(vxs_chain_run(chain));
        for (int i = 0; i < NZ * SLICE; i++) {
            const int z = i / SLICE, label = z % 2 * (z + 1) / 2;
            assert_same(s.out[z][i % SLICE], (float)(s.in[z][i % SLICE] - label));
        }
        assert_false(s.read_backward || s.wrote_out_of_order || s.progress_fell);
        assert_true(!budget || vxs_chain_describe(chain)->peak_bytes <= budget);
        vxs_chain_destroy(chain);
        vxs_op_free_scratch(ctx);
        assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 0);
    }
}

static void bad_names_and_inputs_are_refused(void **state)
{
    (void)state;
    vxs_chain *chain = make_chain("as:a", NULL);
    assert_refused(vxs_chain_add_input(chain, VXS_INPUT_DESC(.nx = 1)), VXS_ERR_INVALID, "name");
    assert_refused(vxs_chain_add_input(chain, VXS_INPUT_DESC(.name = "b", .nx = 1)),
                   VXS_ERR_INVALID, "b: its read callback");
    assert_refused(
        vxs_chain_add(chain, VXS_OP_DESC(.name = "expr", .expression = "b",
                                         .input_names = (const char *[]){"b"}, .input_count = 1)),
        VXS_ERR_INVALID, "no volume is called 'b'");
    assert_refused(vxs_chain_add(chain, VXS_OP_DESC(.name = "as")), VXS_ERR_UNSUPPORTED, "as:NAME");
    assert_null(vxs_chain_op(chain, 1));
    vxs_chain_destroy(chain);
    vxs_volume *vol = make_buffer(open_context(NULL), 4, 3, 2);
    assert_refused(vxs_op_apply(vol, &vol, VXS_OP_DESC(.text = "as:a")), VXS_ERR_UNSUPPORTED,
                   "only a chain");
}

static void grids_are_compared_in_what_both_know(void **state)
{
    (void)state;
    const uint32_t size[3] = {100, 100, 1}, other[3] = {100, 100, 2};
    const vxs_geometry *mm = VXS_GEOMETRY(.spacing = {1, 2, 3}, .unit = "mm");
    assert_ok(vxs_geometry_check_same(size, mm, size, NULL));
    assert_ok(vxs_geometry_check_same(size, mm, size,
                                      VXS_GEOMETRY(.spacing = {1000, 2000.1}, .unit = "um")));
    assert_refused(vxs_geometry_check_same(size, mm, other, mm), VXS_ERR_INVALID,
                   "the sizes differ: 100x100x1 and 100x100x2");
    assert_refused(vxs_geometry_check_same(size, mm, size, VXS_GEOMETRY(.spacing = {1, 2.5, 3})),
                   VXS_ERR_INVALID, "the spacings differ: 1x2x3 mm and 1x2.5x3");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_boundary_is_the_calls_own),
        TEST(applying_refuses_with_the_reason),
        TEST(a_cancelled_operation_changes_nothing),
        TEST(results_have_their_shape_and_type_before_any_device),
        TEST(chunks_give_the_same_in_bounded_memory),
        TEST(a_run_that_fails_or_is_cancelled_can_be_repeated),
        TEST(a_whole_volume_uses_threads_only_if_asked),
        TEST(what_cannot_run_is_refused_before_any_slice_is_read),
        TEST(a_prepared_chain_fits_under_any_limit),
        TEST(a_narrower_output_is_counted_over_its_frames),
        TEST(names_and_global_steps_can_fail_be_cancelled_and_be_repeated),
        TEST(bad_names_and_inputs_are_refused),
        TEST(grids_are_compared_in_what_both_know),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
