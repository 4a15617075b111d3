// Creating volumes, and moving boxes of them.
#include "../common/device.h"
#include "model.h"

static void new_volumes_hold_zeros_and_defaults(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    for (unsigned n = 0; n < (has_images(ctx) ? 4u : 2u); n++) {
        // Each storage comes twice, since the second volume may reuse memory that the first has
        // filled.
        vxs_volume *vol = make_volume(ctx, VXS_VOLUME_DESC(.nx = 77, .storage = storages[n / 2]));
        const vxs_volume_info *info = vxs_volume_describe(vol);
        assert_true(info->nx == 77 && info->ny == 1 && info->nz == 1 && info->channels == 1);
        assert_int_equal(info->type, VXS_FLOAT32);
        assert_int_equal(info->boundary[2], VXS_BOUNDARY_REFLECT);
        assert_string_equal(info->label, "unnamed");
        assert_ok(vxs_volume_write(vol, VXS_BOX_DESC(.nx = 1), (float[]){0}));
        assert_ramp(vol, 0, 0);
        fill_with_ramp(vol);
        vxs_volume_destroy(vol);
    }
}

static void transfers_round_as_stores_do(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    const ref_case extremes = {.fields = {{"u", 3, REF_EXTREMES}}};
    for (uint32_t type = 0; type < REF_TYPES; type++) {
        vxs_volume *vol = make_volume(
            ctx, VXS_VOLUME_DESC(.nx = 17, .ny = 13, .nz = 5, .channels = 3, .type = type));
        const ref_config config = ref_uniform_config(0, 0, type, 0);
        ref_model model;
        assert_true(ref_model_create(&extremes, &config, &model));
        const float *values = model.volumes[0].values;
        assert_ok(vxs_volume_write(vol, NULL, values));
        const float *stored = read_all(vol);
        for (size_t i = 0; i < value_count(vol); i++) {
            assert_same(stored[i], ref_round(type, values[i]));
            assert_ok(vxs_volume_set(vol, 1, 2, 3, 0, values[i]));
            assert_same(voxel(vol, 1, 2, 3), stored[i]);
        }
        ref_model_free(&model);
    }
}

enum { NX = 9, NY = 4, NZ = 7, ARENA = 8192, GAP = -7 };

// The box lies in an arena with its axes in any order, any of them reversed, and gaps between.
// Returns where its first voxel is.
static int64_t random_box(uint64_t *random, uint32_t channels, vxs_box_desc *box)
{
    *box = VXS_BOX_DESC_INIT;
    box->x = ref_random(random) % NX;
    box->y = ref_random(random) % NY;
    box->z = ref_random(random) % NZ;
    box->nx = 1 + ref_random(random) % (NX - box->x);
    box->ny = 1 + ref_random(random) % (NY - box->y);
    box->nz = 1 + ref_random(random) % (NZ - box->z);

    int64_t *strides[4] = {&box->channel_stride, &box->x_stride, &box->y_stride, &box->z_stride};
    const uint32_t counts[4] = {channels, box->nx, box->ny, box->nz};
    const uint32_t fastest = ref_random(random) % 4, turn = ref_random(random) % 2 ? 1 : 3;
    int64_t stride = 1, first = 0;
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t axis = (fastest + i * turn) % 4;
        const bool reversed = ref_random(random) % 4 == 0;
        stride += ref_random(random) % 3 == 0;
        *strides[axis] = reversed ? -stride : stride;
        first += reversed ? stride * (counts[axis] - 1) : 0;
        stride *= counts[axis];
    }
    return first;
}

// The model's side of a transfer: to the arena, or from it.
static void copy_box(ref_volume *model, const vxs_box_desc *box, float *first, bool to_arena)
{
    for (int64_t i = 0; i < (int64_t)box->nx * box->ny * box->nz; i++) {
        const int64_t x = i % box->nx, y = i / box->nx % box->ny, z = i / box->nx / box->ny;
        float *inside = model->values + ref_index(model, box->x + x, box->y + y, box->z + z);
        float *outside = first + x * box->x_stride + y * box->y_stride + z * box->z_stride;
        for (int64_t c = 0; c < model->channels; c++)
            if (to_arena)
                outside[c * box->channel_stride] = inside[c];
            else
                inside[c] = ref_round(model->type, outside[c * box->channel_stride]);
    }
}

static void move_random_boxes(vxs_context *ctx, uint32_t storage, uint32_t channels, uint32_t type)
{
    static float got[ARENA], want[ARENA];
    float values[NX * NY * NZ * 4] = {0};
    ref_volume model = {.size = {NX, NY, NZ}, .channels = channels, .type = type, .values = values};
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = channels,
                                         .type = type, .storage = storage));
    uint64_t random = channels * REF_TYPES + type;
    for (int round = 0; round < 20; round++) {
        vxs_box_desc box;
        int64_t first = random_box(&random, channels, &box);
        for (size_t i = 0; i < ARENA; i++)
            got[i] = ref_uniform(&random, REF_LOW, REF_HIGH);
        assert_ok(vxs_volume_write(vol, &box, got + first));
        copy_box(&model, &box, got + first, false);

        first = random_box(&random, channels, &box);
        for (size_t i = 0; i < ARENA; i++)
            got[i] = want[i] = GAP;
        assert_ok(vxs_volume_read(vol, &box, got + first));
        copy_box(&model, &box, want + first, true);
        assert_memory_equal(got, want, sizeof got);
    }
    assert_memory_equal(read_all(vol), values, ref_length(&model) * sizeof *values);
    vxs_volume_destroy(vol);
}

static void boxes_take_any_strides(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 20));
    for (unsigned s = 0; s < (has_images(ctx) ? 2u : 1u); s++)
        for (uint32_t channels = 1; channels <= 4; channels++)
            for (uint32_t type = 0; type < REF_TYPES; type++)
                move_random_boxes(ctx, storages[s], channels, type);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_HOST_BYTES), 0);
}

static void places_outside_the_volume_are_refused(void **state)
{
    (void)state;
    vxs_volume *vol = make_buffer(open_context(NULL), 7, 5, 3);
    fill_with_ramp(vol);
    float values[7 * 5 * 3] = {0};
    const vxs_box_desc boxes[] = {
        *VXS_BOX_DESC(.x = 8),          *VXS_BOX_DESC(.y = 1, .ny = 5),
        *VXS_BOX_DESC(.nz = 4),         *VXS_BOX_DESC(.x = 2, .nx = UINT32_MAX),
        *VXS_BOX_DESC(.z = UINT32_MAX), *VXS_BOX_DESC(.unused = 1),
    };
    for (size_t i = 0; i < REF_COUNT(boxes); i++) {
        assert_int_equal(vxs_volume_write(vol, &boxes[i], values), VXS_ERR_INVALID);
        assert_int_equal(vxs_volume_read(vol, &boxes[i], values), VXS_ERR_INVALID);
    }
    static const uint32_t places[][4] = {{7, 0, 0, 0}, {0, 5, 0, 0}, {0, 0, 3, 0}, {0, 0, 0, 1}};
    for (size_t i = 0; i < REF_COUNT(places); i++) {
        const uint32_t *p = places[i];
        assert_int_equal(vxs_volume_set(vol, p[0], p[1], p[2], p[3], -1), VXS_ERR_INVALID);
        assert_int_equal(vxs_volume_get(vol, p[0], p[1], p[2], p[3], values), VXS_ERR_INVALID);
    }
    assert_ramp(vol, 1, 0);
}

static void bad_descriptors_name_the_field(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    const struct {
        const vxs_volume_desc *desc;
        const char *field;
    } faults[] = {
        {VXS_VOLUME_DESC(.ny = 4), "nx"},
        {VXS_VOLUME_DESC(.nx = 4, .channels = 5), "channels"},
        {VXS_VOLUME_DESC(.nx = 4, .type = 99), "type"},
        {VXS_VOLUME_DESC(.nx = 4, .storage = 99), "storage"},
        {VXS_VOLUME_DESC(.nx = 4, .host_order = 99), "order"},
        {VXS_VOLUME_DESC(.nx = 4, .boundary = {0, 0, 99}), "boundary"},
    };
    vxs_volume *good = make_buffer(ctx, 4, 1, 1);
    const uint64_t bytes = vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
    for (size_t i = 0; i < REF_COUNT(faults); i++) {
        vxs_volume *vol = good;
        assert_refused(vxs_volume_create(ctx, faults[i].desc, &vol), VXS_ERR_INVALID,
                       faults[i].field);
        assert_null(vol);
    }
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), bytes);

    assert_refused(vxs_volume_set_boundary(good, VXS_BOUNDARY_WRAP, 99, 0, 0), VXS_ERR_INVALID,
                   "boundary");
    assert_int_equal(vxs_volume_describe(good)->boundary[0], VXS_BOUNDARY_REFLECT);
}

static void older_descriptors_get_defaults(void **state)
{
    (void)state;
    // What lies past the stated size is not the caller's, and must not be read.
    vxs_context_desc context_desc = {.struct_size = offsetof(vxs_context_desc, max_group),
                                     .max_group = 1};
    vxs_context *ctx = open_context(&context_desc);
    assert_int_equal(vxs_context_device(ctx)->max_group,
                     vxs_context_device(open_context(NULL))->max_group);

    vxs_volume_desc desc = {
        .struct_size = offsetof(vxs_volume_desc, label), .nx = 3, .label = "not mine"};
    vxs_volume *vol = make_volume(ctx, &desc);
    assert_string_equal(vxs_volume_describe(vol)->label, "unnamed");

    fill_with_ramp(vol);
    float values[2];
    const vxs_box_desc box = {
        .struct_size = offsetof(vxs_box_desc, channel_stride), .x = 1, .x_stride = 1000};
    assert_ok(vxs_volume_read(vol, &box, values));
    assert_same(values[1], 2);

    desc.struct_size = 0;
    assert_refused(vxs_volume_create(ctx, &desc, &vol), VXS_ERR_INVALID, "struct_size");
}

static void newer_descriptors_work_unless_they_ask_for_more(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    struct {
        vxs_volume_desc known;
        uint64_t future;
    } newer = {.known = {.struct_size = sizeof newer, .nx = 3}};
    vxs_volume *vol = make_volume(ctx, &newer.known);
    assert_int_equal(vxs_volume_describe(vol)->nx, 3);

    newer.future = 1;
    assert_int_not_equal(vxs_volume_create(ctx, &newer.known, &vol), VXS_OK);
    assert_null(vol);
}

static void null_arguments_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol = make_buffer(ctx, 2, 2, 2), *made;
    vxs_kernel *kernel;
    float value = 0;
    const vxs_status statuses[] = {
        vxs_context_create(NULL, NULL),
        vxs_context_load(ctx, NULL),
        vxs_context_load_source(ctx, "name", NULL),
        vxs_context_load_source(NULL, "name", ""),
        vxs_context_finish(NULL),
        vxs_volume_create(NULL, VXS_VOLUME_DESC(.nx = 1), &made),
        vxs_volume_create(ctx, NULL, &made),
        vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 1), NULL),
        vxs_volume_get(vol, 0, 0, 0, 0, NULL),
        vxs_volume_get(NULL, 0, 0, 0, 0, &value),
        vxs_volume_set(NULL, 0, 0, 0, 0, value),
        vxs_volume_data(vol, NULL),
        vxs_volume_upload(NULL),
        vxs_volume_download(NULL),
        vxs_volume_read(vol, NULL, NULL),
        vxs_volume_write(vol, NULL, NULL),
        vxs_kernel_create(ctx, NULL, &kernel),
        vxs_kernel_set_float(NULL, "rate", 1),
        vxs_kernel_configure(NULL, NULL),
        vxs_kernel_run(NULL, 1),
    };
    for (size_t i = 0; i < REF_COUNT(statuses); i++)
        assert_int_equal(statuses[i], VXS_ERR_INVALID);
    vxs_kernel_destroy(NULL);
    vxs_volume_destroy(NULL);
    vxs_context_destroy(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(new_volumes_hold_zeros_and_defaults),
        TEST(transfers_round_as_stores_do),
        TEST(boxes_take_any_strides),
        TEST(places_outside_the_volume_are_refused),
        TEST(bad_descriptors_name_the_field),
        TEST(older_descriptors_get_defaults),
        TEST(newer_descriptors_work_unless_they_ask_for_more),
        TEST(null_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
