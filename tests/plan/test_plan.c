// The planner is pure arithmetic, so it is tested on made-up devices.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "plan/slabs.h"
#include "plan/unfused.h"
#include "support/checked.h"

enum { TRIALS = 20000 };

static uint64_t random_state = 20260101;

static uint32_t between(uint32_t lowest, uint32_t highest)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return lowest + (uint32_t)((random_state >> 33) % (highest - lowest + 1));
}

// A random number up to 2^bits. Every order of magnitude is about as likely.
static uint32_t up_to_bits(uint32_t bits)
{
    return between(1, 1U << between(0, bits));
}

static vxs_limits card(uint64_t image_side)
{
    return (vxs_limits){.max_memory = UINT64_C(8) << 30,
                        .max_alloc = UINT64_C(4) << 30,
                        .image_width = image_side,
                        .image_height = image_side,
                        .max_group = 1024,
                        .max_group_axis = {1024, 1024, 64},
                        .local_memory = 32 << 10,
                        .compute_units = 10};
}

static vxs_status plan_texture(uint64_t side, uint32_t nx, uint32_t storage, vxs_layout *layout)
{
    const vxs_limits limits = card(side);
    const vxs_layout_request request = {{nx, 256, 64}, 4, VXS_FLOAT32, .storage = storage};
    return vxs_layout_plan(&limits, &request, layout);
}

static void the_width_limit_is_inclusive(void **state)
{
    (void)state;
    for (uint32_t side = 8192; side <= 16384; side *= 2) {
        const uint32_t nx = side / 64;
        vxs_layout layout;
        assert_int_equal(plan_texture(side, nx, VXS_STORAGE_STRIP, &layout), VXS_OK);
        assert_int_equal(plan_texture(side, nx, VXS_STORAGE_IMAGE, &layout), VXS_OK);
        assert_int_equal(layout.kind, VXS_LAYOUT_STRIP);
        assert_int_equal(layout.image_width, side);
        assert_int_equal(layout.image_height, 256);

        assert_int_equal(plan_texture(side, nx + 1, VXS_STORAGE_IMAGE, &layout), VXS_OK);
        assert_int_equal(layout.kind, VXS_LAYOUT_TILED);
        assert_int_equal(layout.image_width, (nx + 1) * 32);
        assert_int_equal(layout.image_height, 512);
        assert_int_equal(plan_texture(side, nx + 1, VXS_STORAGE_STRIP, &layout), VXS_ERR_TOO_LARGE);
    }
}

static void a_refusal_gives_need_limit_and_way_out(void **state)
{
    (void)state;
    vxs_layout layout;
    assert_int_equal(plan_texture(8192, 129, VXS_STORAGE_STRIP, &layout), VXS_ERR_TOO_LARGE);
    assert_string_equal(vxs_last_error(),
                        "129x256x64 RGBA as a strip is 8256 texels wide (nx*nz), and this device "
                        "allows 8192; use storage \"image\" to tile the slices");
    assert_int_equal(plan_texture(0, 8, VXS_STORAGE_IMAGE, &layout), VXS_ERR_UNSUPPORTED);
    assert_non_null(strstr(vxs_last_error(), "this device has none"));
}

static void sizes_that_overflow_are_refused(void **state)
{
    (void)state;
    vxs_limits limits = card(UINT64_MAX);
    limits.max_alloc = UINT64_MAX;
    for (uint32_t storage = 0; storage <= VXS_STORAGE_BUFFER; storage++) {
        // The product is a multiple of 2^64.
        const vxs_layout_request request = {{1 << 22, 1 << 22, 1 << 22}, 4, .storage = storage};
        vxs_layout layout;
        assert_int_equal(vxs_layout_plan(&limits, &request, &layout), VXS_ERR_TOO_LARGE);
    }
}

static void a_grid_is_rounded_up(void **state)
{
    (void)state;
    const vxs_grid grid = vxs_grid_cover((uint32_t[]){400, 900, 1}, (uint32_t[]){32, 32, 1});
    assert_memory_equal(grid.groups, ((uint32_t[]){13, 29, 1}), sizeof grid.groups);
}

static vxs_limits random_device(void)
{
    vxs_limits limits = card(up_to_bits(15));
    limits.image_height = up_to_bits(15);
    limits.max_alloc = (uint64_t)up_to_bits(24) << 10;
    limits.max_group = up_to_bits(11);
    for (int axis = 0; axis < 3; axis++)
        limits.max_group_axis[axis] = up_to_bits(11);
    limits.local_memory = (uint64_t)up_to_bits(11) << 10;
    limits.compute_units = up_to_bits(8);
    limits.is_cpu = between(0, 1);
    return limits;
}

static vxs_layout_request random_request(void)
{
    vxs_layout_request request = {0};
    for (int axis = 0; axis < 3; axis++)
        request.size[axis] = up_to_bits(11);
    request.channels = between(1, 4);
    request.type = between(0, VXS_INT16);
    request.storage = between(0, VXS_STORAGE_BUFFER);
    return request;
}

static void images_hold_every_tile_or_cannot(void **state)
{
    (void)state;
    size_t accepted = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        vxs_limits limits = random_device();
        limits.max_alloc = UINT64_MAX;
        vxs_layout_request request = random_request();
        request.storage = VXS_STORAGE_IMAGE;
        const uint64_t ny = request.size[1], nz = request.size[2];
        const uint64_t packed = request.channels == 1 ? 4 : request.channels == 2 ? 2 : 1;
        const uint64_t tile = (request.size[0] + packed - 1) / packed;
        const bool fits = (limits.image_width / tile) * (limits.image_height / ny) >= nz;

        vxs_layout layout;
        assert_int_equal(vxs_layout_plan(&limits, &request, &layout),
                         fits ? VXS_OK : VXS_ERR_TOO_LARGE);
        if (!fits)
            continue;
        accepted++;
        assert_int_equal(layout.kind == VXS_LAYOUT_STRIP, tile * nz <= limits.image_width);
        assert_in_range(layout.image_width, tile, limits.image_width);
        assert_in_range(layout.image_height, ny, limits.image_height);
        assert_int_equal(layout.image_width, layout.columns * tile);
        const uint64_t rows = layout.image_height / ny;
        assert_in_range(layout.columns * rows, nz, nz + rows - 1);
        assert_int_equal(layout.bytes, (uint64_t)layout.image_width * layout.image_height * 4 *
                                           vxs_type_bytes(request.type));
    }
    assert_in_range(accepted, TRIALS / 10, TRIALS - TRIALS / 10);
}

static void buffers_waste_little_and_fit_when_the_voxels_do(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const vxs_limits limits = random_device();
        vxs_layout_request request = random_request();
        request.storage = VXS_STORAGE_BUFFER;
        const uint64_t nx = request.size[0];
        const uint64_t dense =
            vxs_product(request.size) * request.channels * vxs_type_bytes(request.type);
        vxs_layout layout;
        const vxs_status status = vxs_layout_plan(&limits, &request, &layout);
        assert_int_equal(status, dense <= limits.max_alloc ? VXS_OK : VXS_ERR_TOO_LARGE);
        if (status != VXS_OK)
            continue;
        assert_in_range(layout.pitch, nx, nx + vxs_max(3, nx / 8));
        assert_int_equal(layout.bytes, dense / nx * layout.pitch);
        assert_true(layout.bytes <= limits.max_alloc);
    }
}

static void random_work(vxs_work *work, vxs_layout layouts[3])
{
    vxs_limits roomy = card(INT32_MAX);
    roomy.max_alloc = UINT64_MAX;
    const vxs_layout_request first = random_request();
    *work = (vxs_work){.field_count = between(1, 3), .reach_known = between(0, 7) != 0};
    memcpy(work->size, first.size, sizeof work->size);
    for (size_t i = 0; i < work->field_count; i++) {
        vxs_layout_request request = random_request();
        memcpy(request.size, first.size, sizeof request.size);
        assert_int_equal(vxs_layout_plan(&roomy, &request, &layouts[i]), VXS_OK);
        vxs_field *field = &work->fields[i];
        *field = (vxs_field){.layout = &layouts[i], .is_read = true, .tap_count = up_to_bits(7)};
        field->is_written = i == 0 || between(0, 1);
        for (int axis = 0; axis < 3; axis++) {
            field->reach[axis] = up_to_bits(4) - 1;
            field->boundary[axis] = between(0, VXS_BOUNDARY_CONSTANT);
            work->reach[axis] = (uint32_t)vxs_max(work->reach[axis], field->reach[axis]);
        }
    }
}

static void every_schedule_covers_the_work_within_the_limits(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const vxs_limits limits = random_device();
        vxs_work work;
        vxs_layout layouts[3];
        random_work(&work, layouts);
        const uint32_t wanted = between(VXS_SCHEDULE_DIRECT, VXS_SCHEDULE_ROWS);
        const char *obstacle;
        const vxs_schedule schedule = vxs_schedule_choose(&limits, &work, wanted, &obstacle);
        assert_int_equal(schedule.kind, obstacle ? VXS_SCHEDULE_DIRECT : wanted);
        assert_true(work.reach_known || schedule.kind == VXS_SCHEDULE_DIRECT);

        const vxs_grid grid = vxs_schedule_grid(&schedule, &work, work.size[2]);
        assert_int_equal(vxs_group_check(&limits, grid.group), VXS_OK);
        for (int axis = 0; axis < 3; axis++) {
            // Bands divide the rows, and each band has its own layers of the grid.
            const uint64_t bands = schedule.bands ? schedule.bands : 1;
            const uint64_t span = (uint64_t)grid.group[axis] * schedule.share[axis];
            const uint64_t covered = span * grid.groups[axis] * (axis == 1 ? bands : 1);
            const uint64_t needed =
                axis == 2 && schedule.bands
                    ? vxs_round_up(work.size[axis], schedule.share[axis]) * bands
                    : work.size[axis];
            assert_in_range(covered, needed, needed + span * (axis == 1 ? bands : 1) - 1);
            assert_in_range(schedule.share[axis], 1, schedule.block[axis]);
        }
        for (size_t i = 0; i < work.field_count; i++)
            if (work.fields[i].is_written && vxs_layout_is_image(&layouts[i]))
                assert_int_equal(schedule.run * layouts[i].stride % 4, 0);
    }
}

static void assert_partition_is_sound(const vxs_partition *p, const vxs_partition_request *request)
{
    uint32_t z = 0;
    for (size_t d = 0; d < (p->slots ? 1 : request->device_count); d++) {
        const vxs_budget *room = &request->budgets[d];
        const uint32_t capacity = vxs_partition_capacity(p, d, request->nz);
        for (uint32_t i = 0; i < p->shares[d].slabs; i++) {
            const vxs_range own = vxs_range_part(p->shares[d].slices, i, p->shares[d].slabs);
            assert_true(own.begin == z && own.end > z);
            assert_true(vxs_span_length(vxs_span_around(own, p->halo, request->nz, true)) <=
                        capacity);
            z = own.end;
        }
        if (!capacity)
            continue;
        const vxs_layout slab =
            vxs_layout_of_slices(room->limits, request->needs->layout, capacity);
        assert_true(slab.bytes <= room->limits->max_alloc);
        assert_true(slab.image_width <= room->limits->image_width &&
                    slab.image_height <= room->limits->image_height);
        assert_true(slab.bytes * request->needs->copies *
                        (p->slots ? p->slots : p->shares[d].slabs) <=
                    room->bytes);
    }
    assert_int_equal(z, request->nz);
    assert_true(p->halo >= request->least_halo);
}

static void slabs_cover_every_slice_once_within_the_limits(void **state)
{
    (void)state;
    int split = 0, streamed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        vxs_limits limits[3];
        const uint32_t nz = up_to_bits(9), reach = (uint32_t)vxs_min(between(0, 3), nz);
        vxs_layout layout;
        const vxs_memory_need need = {&layout, between(1, 2)};
        vxs_partition_request request = {nz, {0, nz},       &need,
                                         1,  reach,         reach * between(1, 4),
                                         nz, between(0, 1), .device_count = between(1, 3)};
        for (size_t d = 0; d < request.device_count; d++) {
            limits[d] = card(between(8, 200));
            limits[d].max_alloc = up_to_bits(20);
            request.budgets[d] =
                (vxs_budget){&limits[d], up_to_bits(22), between(1, 9), between(0, 1)};
        }
        const vxs_layout_request shape = {{between(1, 20), between(1, 9), nz},
                                          between(1, 4),
                                          between(0, 4),
                                          .storage = between(0, 1)};
        if (vxs_layout_plan_in_slabs(limits, &shape, &layout) != VXS_OK)
            continue;
        vxs_partition partition;
        if (vxs_partition_split(&request, &partition) && ++split)
            assert_partition_is_sound(&partition, &request);
        if (vxs_partition_stream(&request, &partition) && ++streamed)
            assert_partition_is_sound(&partition, &request);
    }
    assert_true(split > TRIALS / 20 && streamed > TRIALS / 20);
}

static void a_span_follows_the_boundary_rule(void **state)
{
    (void)state;
    const uint32_t floored = vxs_axis_rule(VXS_BOUNDARY_CONSTANT, VXS_BOUNDARY_ODD_MIRROR);
    const uint32_t uneven = vxs_axis_rule(VXS_BOUNDARY_ODD, VXS_BOUNDARY_MIRROR);
    const struct {
        int first, last;
        uint32_t boundary;
        vxs_span want;
    } cases[] = {
        {-2, 1, VXS_BOUNDARY_WRAP, {{{8, 10}, {0, 2}}}},
        {-4, 1, VXS_BOUNDARY_REFLECT, {{{0, 4}}}},
        {-4, 1, VXS_BOUNDARY_MIRROR, {{{0, 5}}}},
        {11, 13, VXS_BOUNDARY_MIRROR, {{{5, 8}}}},
        {12, 40, VXS_BOUNDARY_NEAREST, {{{9, 10}}}},
        {-30, -21, VXS_BOUNDARY_WRAP, {{{0, 10}}}},
        {-4, 1, floored, {{{0, 2}}}},
        {16, 22, floored, {{{0, 3}}}},
        {18, 21, uneven, {{{0, 3}}}},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        const vxs_span got = vxs_span_between(cases[i].first, cases[i].last, 10, cases[i].boundary);
        assert_memory_equal(&got, &cases[i].want, sizeof got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_width_limit_is_inclusive),
        cmocka_unit_test(a_refusal_gives_need_limit_and_way_out),
        cmocka_unit_test(sizes_that_overflow_are_refused),
        cmocka_unit_test(a_grid_is_rounded_up),
        cmocka_unit_test(images_hold_every_tile_or_cannot),
        cmocka_unit_test(buffers_waste_little_and_fit_when_the_voxels_do),
        cmocka_unit_test(every_schedule_covers_the_work_within_the_limits),
        cmocka_unit_test(slabs_cover_every_slice_once_within_the_limits),
        cmocka_unit_test(a_span_follows_the_boundary_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
