#include "ops/filters/footprint.h"

#include <math.h>
#include <stdlib.h>

#include "support/checked.h"

enum { FIELD_BITS = 10, MOST_SIDE = (1 << FIELD_BITS) - 1, MOST_PLACES = 1 << 22 };
enum { MOST_WORDS = 16384 }; // The constant memory that every device has.

static vxs_status check_size(const uint32_t size[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > MOST_SIDE)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "the footprint's size in %c is %u, and the limit is %d", 'x' + axis,
                            size[axis], MOST_SIDE);
    return vxs_window_check(size, MOST_PLACES, "voxels");
}

static int compare_words(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

// Writes at most `room` words, and returns the length of the whole table.
static size_t list_runs(const uint8_t *places, const uint32_t size[3], int32_t *table, size_t room)
{
    const uint32_t planes = size[1] > 1 ? size[2] : 1, rows = size[1] * size[2] / planes;
    size_t end = 2 + (size_t)planes;
    for (uint32_t plane = 0; plane < planes; plane++) {
        const size_t begin = end;
        for (uint32_t row = 0; row < rows; row++, places += size[0])
            for (uint32_t x = 0, length; x < size[0]; x += length + 1) {
                for (length = 0; x + length < size[0] && places[x + length];)
                    length++;
                if (length && end++ < room) {
                    table[end - 1] = (int32_t)(x | row << FIELD_BITS | length << 2 * FIELD_BITS);
                    table[0] += (int32_t)length;
                }
            }
        if (end > room)
            continue;
        qsort(table + begin, end - begin, sizeof *table, compare_words);
        table[1 + plane] = (int32_t)begin;
        table[2 + plane] = (int32_t)end;
    }
    return end;
}

vxs_status vxs_footprint_window(vxs_arena *memory, const vxs_op_desc *options, bool mirrors,
                                bool needs_runs, vxs_window *out)
{
    const uint32_t *size = options->size;
    const uint8_t *given = options->footprint;
    VXS_TRY(vxs_window_check(size, given ? MOST_PLACES : UINT64_MAX, "voxels"));
    VXS_TRY(vxs_window_place(size, options->origin, mirrors, out));
    const size_t count = vxs_product(size);
    for (size_t i = 0; given && i < count; i++)
        needs_runs |= !given[i];
    if (!needs_runs)
        return VXS_OK;

    VXS_TRY(check_size(size));
    uint8_t *places = vxs_arena_take(memory, count, 1);
    if (!places)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++)
        places[i] = !given || given[mirrors ? count - 1 - i : i];
    const size_t words = list_runs(places, size, NULL, 0);
    if (words > MOST_WORDS)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "the footprint has %zu runs along x, and the limit is %d; for a ball, use "
                        "a radius of at most 71",
                        words - 2, MOST_WORDS - 2);
    int32_t *table = vxs_arena_take(memory, words, sizeof *table);
    if (!table)
        return vxs_fail_memory();
    out->run_words = list_runs(places, size, table, words);
    out->runs = table;
    out->footprint = places;
    return VXS_OK;
}

vxs_status vxs_footprint_of_ball(vxs_arena *memory, const double radii[3], vxs_op_desc *options)
{
    // Files hold spacings as floats, so 0.3 mm may come to a little under 3 voxels of 0.1 mm.
    const double slack = 1 + 5e-7;
    uint32_t *size = options->size;
    for (int axis = 0; axis < 3; axis++) {
        if (!(radii[axis] >= 0 && radii[axis] <= MOST_SIDE >> 1))
            return vxs_fail(radii[axis] > 0 ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "the radius in %c is %s voxels, and must be 0 to %d", 'x' + axis,
                            vxs_double_text(radii[axis]).text, MOST_SIDE >> 1);
        size[axis] = 2 * (uint32_t)(radii[axis] * slack) + 1;
    }
    VXS_TRY(check_size(size));
    uint8_t *places = vxs_arena_take(memory, vxs_product(size), 1);
    if (!places)
        return vxs_fail_memory();
    for (uint32_t i = 0; i < vxs_product(size); i++) {
        double square = 0;
        for (uint32_t axis = 0, rest = i; axis < 3; rest /= size[axis++]) {
            const int32_t offset = (int32_t)(rest % size[axis]) - (int32_t)(size[axis] / 2);
            const double share = offset ? offset / radii[axis] : 0;
            square += share * share;
        }
        places[i] = square <= slack * slack;
    }
    options->footprint = places;
    return VXS_OK;
}
