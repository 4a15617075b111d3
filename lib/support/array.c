#include "support/array.h"

#include <inttypes.h>

#include "support/checked.h"
#include "support/convert.h"
#include "support/desc.h"
#include "support/types.h"

vxs_array vxs_array_dense(void *first, uint32_t type, const uint32_t size[3], uint32_t channels)
{
    const size_t value = vxs_type_bytes(type), voxel = value * channels, row = voxel * size[0];
    return (vxs_array){first,
                       type,
                       (ptrdiff_t)value,
                       {(ptrdiff_t)voxel, (ptrdiff_t)row, (ptrdiff_t)(row * size[1])}};
}

vxs_status vxs_array_resolve(const vxs_array_desc *desc, const uint32_t size[3], uint32_t channels,
                             bool is_filled, vxs_array *out)
{
    static const char *const axes[] = {"channel", "x", "y", "z"};
    vxs_array_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_array_desc", &d, sizeof d));
    if (!vxs_type_find(d.type))
        return vxs_fail(VXS_ERR_INVALID, "the array's type, %" PRIu32 ", is not a stored type",
                        d.type);
    if (!d.data || d.bytes == 0 || d.bytes > PTRDIFF_MAX)
        return vxs_fail(VXS_ERR_INVALID, "an array needs data, and its length in bytes");
    if (d.unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_array_desc.unused must be zero");
    if (d.is_read_only && is_filled)
        return vxs_fail(VXS_ERR_INVALID, "the array is read-only, so it cannot be filled");

    const uint32_t counts[4] = {channels, size[0], size[1], size[2]};
    ptrdiff_t strides[4];
    uint64_t dense = vxs_type_bytes(d.type);
    uint64_t before = 0, after = dense; // The bytes that are used on each side of the offset.
    for (int i = 0; i < 4; i++) {
        // An axis of one value never takes a step, and NumPy gives it any stride.
        const int64_t stride =
            d.strides && counts[i] > 1 ? d.strides[i] : (int64_t)vxs_min(dense, PTRDIFF_MAX);
        if (stride == 0 && is_filled)
            return vxs_fail(VXS_ERR_INVALID,
                            "the array's %s stride is 0, so %" PRIu32
                            " values would be read into one place",
                            axes[i], counts[i]);
        if (stride < 0)
            before = vxs_add(before, vxs_mul(0 - (uint64_t)stride, counts[i] - 1));
        else
            after = vxs_add(after, vxs_mul((uint64_t)stride, counts[i] - 1));
        strides[i] = (ptrdiff_t)stride;
        dense = vxs_mul(dense, counts[i]);
    }
    if (before > d.offset)
        return vxs_fail(VXS_ERR_INVALID,
                        "the array's strides reach %" PRIu64
                        " bytes back from its first value, whose offset is only %" PRIu64,
                        before, d.offset);
    if (vxs_add(d.offset, after) > d.bytes)
        return vxs_fail(VXS_ERR_INVALID,
                        "the array has %" PRIu64 " bytes, and with its offset and strides %" PRIu32
                        "x%" PRIu32 "x%" PRIu32 " voxels of %" PRIu32 " %s need %" PRIu64,
                        d.bytes, size[0], size[1], size[2], channels, vxs_type_name(d.type),
                        vxs_add(d.offset, after));
    *out = (vxs_array){
        (char *)d.data + d.offset, d.type, strides[0], {strides[1], strides[2], strides[3]}};
    return VXS_OK;
}

// Whether all values of a row are evenly spaced, within a voxel and between voxels.
static bool has_even_rows(vxs_array array, uint32_t channels)
{
    return array.stride[0] == array.channel_stride * (ptrdiff_t)channels;
}

bool vxs_array_has_dense_rows(vxs_array array, uint32_t channels)
{
    const ptrdiff_t bytes = vxs_type_bytes(array.type);
    return array.stride[0] == bytes * channels && (channels == 1 || array.channel_stride == bytes);
}

static void copy_row(vxs_array to, vxs_array from, size_t voxels, uint32_t channels, uint32_t via)
{
    if (has_even_rows(to, channels) && has_even_rows(from, channels)) {
        vxs_convert_via((vxs_strided){to.first, to.type, to.channel_stride},
                        (vxs_strided){from.first, from.type, from.channel_stride},
                        voxels * channels, via);
        return;
    }
    for (ptrdiff_t c = 0; c < (ptrdiff_t)channels; c++)
        vxs_convert_via(
            (vxs_strided){to.first + c * to.channel_stride, to.type, to.stride[0]},
            (vxs_strided){from.first + c * from.channel_stride, from.type, from.stride[0]}, voxels,
            via);
}

void vxs_array_copy_via(vxs_array to, vxs_array from, const uint32_t size[3], uint32_t channels,
                        uint32_t via)
{
    const ptrdiff_t nx = size[0];
    const bool rows_join =
        to.stride[1] == to.stride[0] * nx && from.stride[1] == from.stride[0] * nx;
    const size_t rows = rows_join ? size[1] : 1;
    for (size_t z = 0; z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y += rows)
            copy_row(vxs_array_at(to, 0, y, z), vxs_array_at(from, 0, y, z), size[0] * rows,
                     channels, via);
}

void vxs_array_copy(vxs_array to, vxs_array from, const uint32_t size[3], uint32_t channels)
{
    vxs_array_copy_via(to, from, size, channels, to.type);
}

void vxs_array_clear(vxs_array array, const uint32_t size[3], uint32_t channels)
{
    uint64_t zero = 0;
    vxs_array_copy(array, (vxs_array){.first = (char *)&zero, .type = array.type}, size, channels);
}
