#include "plan/layout.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/array.h"
#include "support/checked.h"
#include "support/text.h"

vxs_shape_text vxs_size_name(const uint32_t size[3])
{
    vxs_shape_text name;
    snprintf(name.text, sizeof name.text, "%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1],
             size[2]);
    return name;
}

vxs_shape_text vxs_layout_name(const vxs_layout *layout)
{
    static const char *const channels[] = {"", " RG", " RGB", " RGBA"};
    const bool is_float = layout->type == VXS_FLOAT32;
    const uint32_t size[3] = {layout->size[0], vxs_layout_ny(layout), layout->size[2]};
    char planes[16];
    snprintf(planes, sizeof planes, " [%" PRIu32 "]", layout->planes);
    vxs_shape_text name;
    snprintf(name.text, sizeof name.text, "%.40s%s%s%s", vxs_size_name(size).text,
             layout->planes ? planes : channels[layout->channels - 1], is_float ? "" : " ",
             is_float ? "" : vxs_type_name(layout->type));
    return name;
}

uint32_t vxs_layout_row_voxels(const vxs_layout *layout)
{
    if (!vxs_layout_is_image(layout))
        return layout->pitch;
    return layout->pitch / vxs_texel_span(layout->type) * (VXS_TEXEL_VALUES / layout->stride);
}

uint64_t vxs_layout_row_bytes(const vxs_layout *layout)
{
    return (uint64_t)vxs_layout_row_voxels(layout) * layout->stride * vxs_type_bytes(layout->type);
}

uint64_t vxs_layout_slice_bytes(const vxs_layout *layout)
{
    return vxs_mul(vxs_layout_row_bytes(layout), layout->size[1]);
}

static uint64_t alloc_limit(const vxs_limits *limits)
{
    return vxs_min(limits->max_alloc, SIZE_MAX / 2);
}

static vxs_status check_request(const vxs_limits *limits, const vxs_layout_request *request)
{
    for (int axis = 0; axis < 3; axis++) {
        if (request->size[axis] == 0)
            return vxs_fail(VXS_ERR_INVALID, "n%c is 0, and must be at least 1", 'x' + axis);
        if (request->size[axis] > VXS_MAX_AXIS)
            return vxs_fail(VXS_ERR_TOO_LARGE, "n%c is %" PRIu32 ", and the limit is %d",
                            'x' + axis, request->size[axis], VXS_MAX_AXIS);
    }
    if (request->channels < 1 || request->channels > VXS_MAX_CHANNELS ||
        request->planes > VXS_MAX_ARRAY_CHANNELS)
        return vxs_fail(VXS_ERR_INVALID,
                        "channels is %" PRIu32 ", and must be 1 to %d, or to %d in an array volume",
                        request->planes ? request->planes : request->channels, VXS_MAX_CHANNELS,
                        VXS_MAX_ARRAY_CHANNELS);
    if ((uint64_t)request->size[1] * request->planes > VXS_MAX_AXIS)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "ny is %" PRIu32 ", and the limit with %" PRIu32 " components is %" PRIu32,
                        request->size[1], request->planes, VXS_MAX_AXIS / request->planes);
    if (!vxs_type_find(request->type))
        return vxs_fail(VXS_ERR_INVALID, "type %" PRIu32 " is not a stored type", request->type);
    if (request->type == VXS_FLOAT64 && limits->lacks_fp64)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "float64 needs fp64 (cl_khr_fp64), and this device "
                                             "has none; use float32, or choose another device");
    if ((request->type == VXS_INT64 || request->type == VXS_UINT64) && limits->lacks_int64)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "%s needs 64-bit integers (cles_khr_int64), and this device has none; use "
                        "a 32-bit type, or choose another device",
                        vxs_type_name(request->type));
    if (request->storage > VXS_STORAGE_BUFFER)
        return vxs_fail(VXS_ERR_INVALID, "storage %" PRIu32 " is not a VXS_STORAGE_* value",
                        request->storage);
    return VXS_OK;
}

uint32_t vxs_layout_padded_pitch(uint32_t nx)
{
    uint64_t multiple = 32;
    while (multiple > 4 && vxs_round_up(nx, multiple) - nx > nx / 8)
        multiple /= 2;
    return (uint32_t)vxs_round_up(nx, multiple);
}

static void plan_buffer(bool dense, vxs_layout *layout)
{
    layout->kind = VXS_LAYOUT_BUFFER;
    layout->stride = layout->channels;
    layout->pitch = dense ? layout->size[0] : vxs_layout_padded_pitch(layout->size[0]);
    layout->bytes = vxs_mul(vxs_layout_slice_bytes(layout), layout->size[2]);
}

void vxs_layout_set_columns(vxs_layout *layout, uint32_t columns)
{
    const uint64_t rows = vxs_div_up(layout->size[2], columns);
    layout->kind = rows == 1 ? VXS_LAYOUT_STRIP : VXS_LAYOUT_TILED;
    layout->columns = columns;
    layout->image_width = columns * layout->pitch;
    layout->image_height = (uint32_t)vxs_min(rows * layout->size[1], UINT32_MAX);
    layout->bytes = vxs_mul(vxs_layout_row_bytes(layout) * columns, layout->image_height);
}

static uint64_t most_columns(const vxs_limits *limits, const vxs_layout *layout)
{
    return vxs_min(limits->image_width, INT32_MAX) / layout->pitch;
}

// Spreads the slices evenly over the fewest rows of tiles, which leaves the fewest tiles empty.
static void tile(const vxs_limits *limits, vxs_layout *layout)
{
    const uint64_t rows = vxs_div_up(layout->size[2], most_columns(limits, layout));
    vxs_layout_set_columns(layout, (uint32_t)vxs_div_up(layout->size[2], rows));
}

static vxs_status plan_image(const vxs_limits *limits, bool strip_only, vxs_layout *layout)
{
    const vxs_shape_text name = vxs_layout_name(layout);
    const uint64_t max_width = vxs_min(limits->image_width, INT32_MAX);
    const uint64_t max_height = vxs_min(limits->image_height, INT32_MAX);
    if (max_width == 0 || max_height == 0)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "%s needs an image, and this device has none; use storage \"buffer\"",
                        name.text);

    layout->stride = layout->channels == 3 ? 4 : layout->channels;
    const uint32_t span = vxs_texel_span(layout->type);
    layout->pitch = span * (uint32_t)vxs_div_up(layout->size[0], VXS_TEXEL_VALUES / layout->stride);
    const uint64_t ny = layout->size[1], nz = layout->size[2];
    if (layout->pitch > max_width || ny > max_height)
        return vxs_fail(
            VXS_ERR_TOO_LARGE,
            "one slice of %s is %" PRIu32 "x%" PRIu64 " texels%s, and this device allows "
            "%" PRIu64 "x%" PRIu64 "; use storage \"buffer\"",
            name.text, layout->pitch, ny,
            layout->planes > 1 ? ", with ny rows for each component" : "", max_width, max_height);

    const uint64_t rows = vxs_div_up(nz, most_columns(limits, layout));
    if (rows > 1 && strip_only)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "%s as a strip is %" PRIu64 " texels wide (%s%s), and this device allows "
                        "%" PRIu64 "; use storage \"image\" to tile the slices",
                        name.text, layout->pitch * nz, span == 2 ? "2*" : "",
                        layout->stride == 4   ? "nx*nz"
                        : layout->stride == 2 ? "nx/2*nz"
                                              : "nx/4*nz",
                        max_width);
    if (rows * ny > max_height)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "%s in %" PRIu64 " rows of tiles is %" PRIu64 " texels high, and this "
                        "device allows %" PRIu64 "; use storage \"buffer\"",
                        name.text, rows, rows * ny, max_height);

    tile(limits, layout);
    return VXS_OK;
}

vxs_status vxs_layout_plan(const vxs_limits *limits, const vxs_layout_request *request,
                           vxs_layout *out)
{
    VXS_TRY(check_request(limits, request));
    vxs_layout layout = {.size = {request->size[0], request->size[1], request->size[2]},
                         .channels = request->channels,
                         .type = request->type,
                         .planes = request->planes};
    layout.size[1] *= vxs_layout_planes(&layout);
    const uint64_t max_alloc = alloc_limit(limits);

    // Buffers were faster than images on every device measured, so "auto" means a buffer.
    if (request->storage == VXS_STORAGE_IMAGE || request->storage == VXS_STORAGE_STRIP) {
        VXS_TRY(plan_image(limits, request->storage == VXS_STORAGE_STRIP, &layout));
    } else {
        plan_buffer(request->dense, &layout);
        if (layout.bytes > max_alloc) // Slower without padding, but it may fit.
            plan_buffer(true, &layout);
    }

    if (layout.bytes > max_alloc)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "%s needs %s%s in one allocation, and this device allows %s; use a smaller "
                        "size or stored type",
                        vxs_layout_name(&layout).text, layout.bytes == UINT64_MAX ? "over " : "",
                        vxs_bytes_text(layout.bytes).text, vxs_bytes_text(max_alloc).text);
    *out = layout;
    return VXS_OK;
}

vxs_status vxs_layout_plan_in_slabs(const vxs_limits *limits, const vxs_layout_request *request,
                                    vxs_layout *out)
{
    VXS_TRY(check_request(limits, request));
    const vxs_status status = vxs_layout_plan(limits, request, out);
    if (status != VXS_ERR_TOO_LARGE || request->storage == VXS_STORAGE_STRIP)
        return status;
    vxs_layout_request slice = *request;
    slice.size[2] = 1;
    if (vxs_layout_plan(limits, &slice, out) != VXS_OK)
        return request->size[2] == 1
                   ? status
                   : vxs_fail(status, "%s cannot be split finely enough: %s",
                              vxs_size_name(request->size).text, vxs_last_error());
    *out = vxs_layout_of_slices(limits, out, request->size[2]);
    return VXS_OK;
}

bool vxs_layout_fits(const vxs_limits *limits, const vxs_layout *layout)
{
    return layout->bytes <= alloc_limit(limits) &&
           layout->image_width <= vxs_min(limits->image_width, INT32_MAX) &&
           layout->image_height <= vxs_min(limits->image_height, INT32_MAX);
}

vxs_layout vxs_layout_of_slices(const vxs_limits *limits, const vxs_layout *layout, uint32_t slices)
{
    vxs_layout slab = *layout;
    slab.size[2] = slices;
    if (!vxs_layout_is_image(layout))
        slab.bytes = vxs_mul(vxs_layout_slice_bytes(layout), slices);
    else if (slices != layout->size[2] || !vxs_layout_fits(limits, layout))
        tile(limits, &slab);
    return slab;
}

uint64_t vxs_layout_most_slices(const vxs_limits *limits, const vxs_layout *layout)
{
    const uint64_t slices = alloc_limit(limits) / vxs_max(vxs_layout_slice_bytes(layout), 1);
    if (!vxs_layout_is_image(layout))
        return slices;
    const uint64_t columns = vxs_min(most_columns(limits, layout), slices);
    const uint64_t rows = vxs_min(limits->image_height, INT32_MAX) / layout->size[1];
    return columns ? columns * vxs_min(rows, slices / columns) : 0;
}

vxs_layout vxs_layout_dense(const vxs_layout *layout, uint32_t type)
{
    vxs_layout dense = {.size = {layout->size[0], layout->size[1], layout->size[2]},
                        .channels = layout->channels,
                        .type = type,
                        .planes = layout->planes};
    plan_buffer(true, &dense);
    return dense;
}

vxs_layout vxs_layout_as_buffer(const vxs_layout *layout)
{
    vxs_layout buffer = vxs_layout_dense(layout, layout->type);
    buffer.stride = layout->stride;
    buffer.pitch = vxs_layout_row_voxels(layout);
    buffer.bytes = vxs_mul(vxs_layout_slice_bytes(layout), layout->size[2]);
    return buffer;
}
