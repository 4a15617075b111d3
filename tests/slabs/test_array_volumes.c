// Array volumes from the host: transfers and reductions on each rung, and what refuses them.
#include <string.h>

#include <voxslab/opencl.h>
#include <voxslab/ops.h>

#include "rungs.h"
#include "support/types.h"

enum { NX = 7, NY = 3, NZ = 13, VOXELS = NX * NY * NZ, MOST_VALUES = 64 * VOXELS };
#define ARRAY(...) VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .is_array = 1, __VA_ARGS__)
#define REQUIRE(condition)                                                                         \
    if (!(condition))                                                                              \
    return fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, vxs_last_error()), false

typedef struct trial {
    vxs_volume_desc desc;
    uint32_t placement;
} trial;

// What the volume should hold, in x, y, z order with interleaved channels.
typedef struct model {
    vxs_volume *vol;
    uint32_t channels, levels;
    float values[MOST_VALUES];
} model;

static float *at(model *m, uint32_t x, uint32_t y, uint32_t z, uint32_t c)
{
    return &m->values[((z * NY + y) * NX + x) * m->channels + c];
}

static uint8_t level(const model *m, size_t i)
{
    return (uint8_t)((i * 2654435761U >> 11) % m->levels);
}

static bool agrees(model *m)
{
    float got[MOST_VALUES];
    memset(got, 0xff, sizeof got);
    REQUIRE(vxs_volume_read(m->vol, NULL, got) == VXS_OK);
    for (size_t i = 0; i < (size_t)VOXELS * m->channels; i++)
        REQUIRE(got[i] == m->values[i]);
    return true;
}

// Creates the volume and its model, and fills both from planar bytes: one component after another.
static bool fill(vxs_context *ctx, const trial *t, model *m)
{
    *m = (model){.channels = t->desc.channels, .levels = t->desc.type == VXS_BOOL ? 2 : 101};
    REQUIRE(vxs_volume_create(ctx, &t->desc, &m->vol) == VXS_OK && agrees(m));
    uint8_t bytes[MOST_VALUES];
    for (size_t i = 0; i < (size_t)VOXELS * m->channels; i++)
        m->values[i % VOXELS * m->channels + i / VOXELS] = bytes[i] = level(m, i);
    const int64_t strides[] = {VOXELS, 1, NX, (int64_t)NX * NY};
    REQUIRE(vxs_volume_write_array(m->vol, NULL,
                                   VXS_ARRAY_DESC(.type = VXS_UINT8, .data = bytes,
                                                  .bytes = sizeof bytes, .strides = strides)) ==
            VXS_OK);
    const vxs_volume_info *info = vxs_volume_describe(m->vol);
    REQUIRE(info->is_array && info->ny == NY && info->channels == m->channels);
    REQUIRE(info->placement == t->placement);
    return agrees(m);
}

// The box shares texels with its neighbours, and has its channels in reverse.
static bool boxes_travel(model *m)
{
    enum { BX = 4, BY = 2, BZ = 9 };
    const uint32_t last = m->channels - 1;
    float box[64 * BX * BY * BZ], back[64 * BX * BY * BZ];
    size_t count = 0;
    for (uint32_t v = 0; v < BX * BY * BZ; v++)
        for (uint32_t c = 0; c <= last; c++, count++)
            *at(m, 1 + v % BX, 1 + v / BX % BY, 2 + v / (BX * BY), last - c) = box[count] =
                level(m, count + 5);
    const vxs_box_desc *place =
        VXS_BOX_DESC(.x = 1, .y = 1, .z = 2, .nx = BX, .ny = BY, .nz = BZ, .channel_stride = -1);
    REQUIRE(vxs_volume_write(m->vol, place, box + last) == VXS_OK);
    REQUIRE(vxs_volume_read(m->vol, place, back + last) == VXS_OK);
    REQUIRE(memcmp(box, back, count * sizeof *box) == 0);
    return agrees(m);
}

static bool the_host_copy_follows(model *m)
{
    const uint32_t last = m->channels - 1;
    float value, *data, *set = at(m, 6, 2, 11, last), *written = at(m, 3, 1, 4, last / 2);
    REQUIRE(vxs_volume_get(m->vol, 6, 2, 11, last, &value) == VXS_OK && value == *set);
    REQUIRE(vxs_volume_set(m->vol, 6, 2, 11, last, *set = (float)(*set == 0)) == VXS_OK &&
            agrees(m));
    REQUIRE(vxs_volume_begin_download(m->vol) == VXS_OK);
    REQUIRE(vxs_volume_wait(m->vol, &data) == VXS_OK);
    for (uint32_t v = 0; v < VOXELS; v++) {
        const uint32_t x = v % NX, y = v / NX % NY, z = v / (NX * NY);
        for (uint32_t c = 0; c <= last; c++)
            REQUIRE(data[vxs_volume_index(m->vol, x, y, z) + c] == *at(m, x, y, z, c));
    }
    data[vxs_volume_index(m->vol, 3, 1, 4) + last / 2] = *written = (float)(*written == 0);
    REQUIRE(vxs_volume_begin_upload(m->vol) == VXS_OK);
    return agrees(m);
}

static bool lacks_support(vxs_context *ctx, const trial *t)
{
    vxs_volume *probe;
    const vxs_status status = vxs_volume_create(
        ctx, VXS_VOLUME_DESC(.nx = 1, .type = t->desc.type, .storage = t->desc.storage), &probe);
    vxs_volume_destroy(probe);
    return status == VXS_ERR_UNSUPPORTED;
}

static bool values_travel(vxs_context *ctx, const void *user)
{
    model m;
    return lacks_support(ctx, user) ||
           (fill(ctx, user, &m) && boxes_travel(&m) && the_host_copy_follows(&m));
}

static bool components_are_summarised(vxs_context *ctx, const void *user)
{
    const trial *t = user;
    model m;
    if (lacks_support(ctx, t))
        return true;
    REQUIRE(fill(ctx, t, &m));
    const uint64_t before = uploaded_bytes(ctx);
    for (uint32_t c = 0; c < m.channels; c++) {
        double sum = 0;
        for (size_t v = 0; v < VOXELS; v++)
            sum += m.values[v * m.channels + c];
        vxs_summary summary;
        REQUIRE(vxs_op_summarise(m.vol, c, &summary) == VXS_OK);
        REQUIRE(summary.sum == sum && summary.number_count == VOXELS && summary.nan_count == 0);
    }
    // All the passes together send a streamed volume once.
    REQUIRE(uploaded_bytes(ctx) - before <= 2 * vxs_volume_describe(m.vol)->bytes);
    return true;
}

static void holds_on_each_rung(rung_check *check, const vxs_volume_desc *desc)
{
    const uint64_t slice = (uint64_t)8 * NY * desc->channels * vxs_type_bytes(desc->type);
    const trial whole = {*desc, VXS_PLACEMENT_WHOLE}, split = {*desc, VXS_PLACEMENT_SPLIT},
                streamed = {*desc, VXS_PLACEMENT_STREAMED};
    assert_true(holds_on(&(rung){.has_own_memory = desc->channels % 2}, check, &whole));
    assert_true(holds_on(&(rung){.limits.max_alloc = 5 * slice}, check, &split));
    assert_true(holds_on(&(rung){.limits.max_memory = 9 * slice}, check, &streamed));
    assert_true(holds_on(&(rung){.ranks = 3}, check, &split));
}

static void values_travel_in_each_type_and_storage(void **state)
{
    (void)state;
    static const uint32_t lengths[] = {19, 1, 64, 2, 3, 4, 5};
    for (uint32_t type = 0, n = 0; type <= VXS_BOOL; type++)
        for (int s = 0; vxs_type_find(type) && s < STORAGES; s++, n++)
            holds_on_each_rung(values_travel,
                               ARRAY(.channels = lengths[n % 7], .type = type,
                                     .storage = storages[s], .host_order = n % 3 == 0));
}

static void a_summary_reads_one_component(void **state)
{
    (void)state;
    skip_unless_full();
    for (int s = 0; s < STORAGES; s++)
        holds_on_each_rung(components_are_summarised,
                           ARRAY(.channels = 19, .storage = storages[s]));
}

static void a_component_meets_a_channel_in_a_product(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *array = make_volume(ctx, ARRAY(.channels = 3));
    vxs_volume *colours =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = 3));
    fill_with_ramp(array);
    assert_ok(vxs_volume_set(colours, 2, 1, 0, 2, 10));
    double dot;
    assert_ok(vxs_op_dot(array, colours, 2, &dot));
    assert_true(dot == 10 * ((NX + 2) * 3 + 2));
    uint64_t counts[2];
    assert_ok(vxs_op_histogram(array, 1, 0.5F, 2.5F, 2, counts));
    assert_true(counts[0] == 1 && counts[1] == 0);
}

static void rows_of_components_take_turns_in_opencl_memory(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    float stored[5 * VOXELS], value;
    for (int i = 0; i < 5 * VOXELS; i++)
        stored[i] = (float)i;
    cl_mem memory =
        clCreateBuffer(vxs_opencl_context(ctx), CL_MEM_COPY_HOST_PTR, sizeof stored, stored, NULL);
    vxs_volume *vol;
    const vxs_status status = vxs_opencl_wrap(ctx, memory, ARRAY(.channels = 5), &vol);
    clReleaseMemObject(memory);
    assert_ok(status);
    assert_ok(vxs_volume_get(vol, 6, 1, 9, 3, &value));
    assert_same(value, ((9 * NY + 1) * 5 + 3) * NX + 6);
}

static void limits_are_named(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 128));
    vxs_volume *vol;
    assert_refused(vxs_volume_create(ctx, ARRAY(.channels = 65), &vol), VXS_ERR_INVALID,
                   "channels is 65, and must be 1 to 4, or to 64 in an array volume");
    assert_refused(
        vxs_volume_create(
            ctx, VXS_VOLUME_DESC(.nx = 1, .ny = 1 << 26, .channels = 64, .is_array = 1), &vol),
        VXS_ERR_TOO_LARGE, "the limit with 64 components is 8388608");
    vol = make_volume(ctx, ARRAY(.channels = 64));
    assert_refused(vxs_volume_set(vol, 0, NY, 0, 0, 1), VXS_ERR_INVALID, "7x3x13 with 64 channels");
    assert_refused(vxs_volume_read(vol, VXS_BOX_DESC(.y = NY), &(float){0}), VXS_ERR_INVALID,
                   "which is 7x3x13");
    skip_without_images(ctx);
    assert_refused(
        vxs_volume_create(ctx, ARRAY(.channels = 64, .storage = VXS_STORAGE_IMAGE), &vol),
        VXS_ERR_TOO_LARGE, "7x3x1 [64] is 2x192 texels, with ny rows for each component");
}

static void what_has_no_meaning_is_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("stencil twice(inout float u) { u *= 2.0f; }\n"
                                        "kernel void plain(global float *u) { u[0] = 1.0f; }\n");
    vxs_volume *many = make_volume(ctx, ARRAY(.channels = 64, .label = "f"));
    vxs_volume *one = make_volume(ctx, ARRAY(.label = "f")), *usual = make_buffer(ctx, NX, NY, NZ);
    vxs_volume *made = NULL;
    static float values[MOST_VALUES];
    const char *reason = "'f' is an array volume";
    assert_refused(vxs_op_fill(many, values), VXS_ERR_UNSUPPORTED, reason);
    assert_refused(vxs_op_apply(many, &made, VXS_OP_DESC(.text = "laplace")), VXS_ERR_UNSUPPORTED,
                   reason);
    assert_refused(vxs_op_convert(usual, one), VXS_ERR_UNSUPPORTED, reason);
    assert_refused(vxs_op_expr(&one, (const char *[]){"a"}, 1, usual, "a"), VXS_ERR_UNSUPPORTED,
                   reason);
    assert_refused(vxs_op_summarise(many, 64, &(vxs_summary){0}), VXS_ERR_INVALID, "no channel 64");
    assert_refused(vxs_volume_wrap(ctx, VXS_ARRAY_DESC(.data = values, .bytes = sizeof values),
                                   ARRAY(.channels = 64), &made),
                   VXS_ERR_UNSUPPORTED, "copy the values in");
    assert_refused(vxs_kernel_set_volume(make_kernel(ctx, "twice", NULL), "u", one),
                   VXS_ERR_INVALID, reason);
    assert_refused(vxs_kernel_set_volume(make_kernel(ctx, "plain", NULL), "u", many),
                   VXS_ERR_INVALID, reason);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_travel_in_each_type_and_storage),
        TEST(a_summary_reads_one_component),
        TEST(a_component_meets_a_channel_in_a_product),
        TEST(rows_of_components_take_turns_in_opencl_memory),
        TEST(limits_are_named),
        TEST(what_has_no_meaning_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
