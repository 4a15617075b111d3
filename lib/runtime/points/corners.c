#include "runtime/points/corners.h"

#include <string.h>

#include "plan/layout.h"
#include "support/convert.h"

typedef struct sorted_corner {
    uint32_t key[5]; // The sort key. Corners of one group agree in the first three.
    vxs_corner corner;
    double weight;
} sorted_corner;

static int compare(const void *a, const void *b)
{
    const uint32_t *left = ((const sorted_corner *)a)->key,
                   *right = ((const sorted_corner *)b)->key;
    for (int i = 0; i < 5; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

// Bit `axis` of `which` picks the upper voxel along that axis. Returns false if the corner's weight
// is zero, in which case it may lie outside the volume.
static bool find_corner(const double point[3], unsigned which, sorted_corner *out)
{
    out->weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t lower = (uint32_t)point[axis], is_upper = which >> axis & 1;
        const double fraction = point[axis] - lower;
        if (is_upper && fraction == 0)
            return false;
        out->corner.at[axis] = lower + is_upper;
        out->weight *= is_upper ? fraction : 1 - fraction;
    }
    return true;
}

// Only counts them if `list` is NULL.
static uint32_t list_corners(const double *points, uint32_t count, bool is_source,
                             sorted_corner *list)
{
    uint32_t length = 0;
    for (uint32_t n = 0; n < count; n++)
        for (unsigned which = 0; which < 8; which++) {
            sorted_corner c;
            if (!find_corner(points + 3 * (size_t)n, which, &c))
                continue;
            const uint32_t x = c.corner.at[0], y = c.corner.at[1], z = c.corner.at[2];
            const uint32_t keys[2][5] = {{z, n, 0, y, x}, {z, y, x / VXS_TEXEL_VALUES, n, x}};
            memcpy(c.key, keys[is_source], sizeof c.key);
            c.corner.place = is_source ? n : 2 * n + which / 4;
            if (list)
                list[length] = c;
            length++;
        }
    return length;
}

static void form_groups(const sorted_corner *list, uint32_t real, vxs_corners *out)
{
    for (uint32_t i = 0, start = 0; i < out->count; i++) {
        if (i == 0 || memcmp(list[i].key, list[start].key, 3 * sizeof *list->key) != 0)
            out->starts[out->group_count++] = start = i;
        out->longest_group = (uint32_t)vxs_max(out->longest_group, i - start + 1);
        out->corners[i] = list[i].corner;
        vxs_convert_values((char *)out->weights + (size_t)i * vxs_type_bytes(real), real,
                           &list[i].weight, VXS_FLOAT64, 1);
    }
    out->starts[out->group_count] = out->count;
}

vxs_status vxs_corners_create(const double *points, uint32_t count, bool is_source, uint32_t real,
                              vxs_corners *out)
{
    const uint32_t length = list_corners(points, count, is_source, NULL);
    *out = (vxs_corners){.corners = vxs_allocate(length, sizeof *out->corners),
                         .weights = vxs_allocate(length, vxs_type_bytes(real)),
                         .starts = vxs_allocate(length + 1, sizeof *out->starts),
                         .count = length};
    sorted_corner *list = vxs_allocate(length, sizeof *list);
    const bool has_memory = list && out->corners && out->weights && out->starts;
    if (has_memory) {
        list_corners(points, count, is_source, list);
        qsort(list, length, sizeof *list, compare);
        form_groups(list, real, out);
    }
    free(list);
    return has_memory ? VXS_OK : vxs_fail_memory();
}

void vxs_corners_free(vxs_corners *corners)
{
    free(corners->corners);
    free(corners->weights);
    free(corners->starts);
}

static uint32_t groups_before(const vxs_corners *corners, uint32_t z)
{
    uint32_t low = 0, high = corners->group_count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (corners->corners[corners->starts[middle]].at[2] < z)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

vxs_range vxs_corners_groups_in(const vxs_corners *corners, vxs_range slices)
{
    return (vxs_range){groups_before(corners, slices.begin), groups_before(corners, slices.end)};
}
