// Volumes that lie in the caller's own array, on a device that shares the host's memory.
#include "runtime/transfer/transfer.h"
#include "runtime/volume/create.h"
#include "support/desc.h"

static bool overlaps(const vxs_volume *vol, const char *first, uint64_t bytes)
{
    const uintptr_t start = (uintptr_t)first, own = (uintptr_t)vol->wrapped_array;
    return own && start < own + vol->layout.bytes && own < start + bytes;
}

// Whether the array's values lie as those of the dense layout do.
static bool matches(const vxs_layout *layout, vxs_array array)
{
    return array.type == layout->type && vxs_array_has_dense_rows(array, layout->channels) &&
           array.stride[1] == (ptrdiff_t)vxs_layout_row_bytes(layout) &&
           array.stride[2] == (ptrdiff_t)vxs_layout_slice_bytes(layout);
}

static vxs_status check_shareable(const vxs_context *ctx, const vxs_layout *layout, vxs_array array)
{
    // Kernels load a voxel of two or four channels as one aligned vector.
    const uint32_t alignment =
        vxs_type_bytes(layout->type) * (layout->channels == 3 ? 1 : layout->channels);
    if (!ctx->device.facts.shares_host_memory)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "the device does not share the host's memory");
    if (vxs_layout_is_image(layout))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "an array cannot be shared as an image");
    if (array.type != layout->type)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "an array of %s cannot be shared as %s",
                        vxs_type_name(array.type), vxs_type_name(layout->type));
    if (!matches(layout, array))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "an array can be shared only if it is dense: channels, then x, y and z");
    if ((uintptr_t)array.first % alignment != 0)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "this array can be shared only if it is aligned to %u bytes", alignment);
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next)
        if (overlaps(vol, array.first, layout->bytes))
            return vxs_fail(VXS_ERR_UNSUPPORTED, "volume '%s' already uses this memory",
                            vol->label);
    return VXS_OK;
}

static vxs_status wrap(vxs_context *ctx, const vxs_array_desc *array_desc,
                       const vxs_volume_desc *desc, vxs_volume **out)
{
    if (desc->is_array)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "an array volume keeps its channels apart, so it cannot share an array; "
                        "create it, and copy the values in");
    vxs_layout_request request = vxs_volume_request(desc);
    request.dense = true;
    vxs_layout layout;
    vxs_array array;
    VXS_TRY(vxs_layout_plan(&ctx->device.limits, &request, &layout));
    VXS_TRY(vxs_array_resolve(array_desc, layout.size, layout.channels, false, &array));
    VXS_TRY(check_shareable(ctx, &layout, array));
    layout.misalignment = (uintptr_t)array.first % VXS_WIDEST_VECTOR_BYTES;

    cl_mem memory;
    VXS_TRY(vxs_memory_share(&ctx->device, array.first, layout.bytes, array_desc->is_read_only,
                             &memory));
    VXS_TRY(vxs_volume_add_wrapped(ctx, desc, &layout, memory, array_desc->is_read_only, out));
    (*out)->wrapped_array = array.first;
    return VXS_OK;
}

vxs_status vxs_volume_wrap(vxs_context *ctx, const vxs_array_desc *array,
                           const vxs_volume_desc *desc, vxs_volume **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !array || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "wrapping an array needs ctx, array, desc and out");
    vxs_array_desc a;
    vxs_volume_desc d;
    VXS_TRY(vxs_desc_copy(array, "vxs_array_desc", &a, sizeof a));
    VXS_TRY(vxs_desc_copy(desc, "vxs_volume_desc", &d, sizeof d));
    a.struct_size = sizeof a;
    return vxs_volume_prefix_error(d.label, VXS_LOCKED(ctx, wrap(ctx, &a, &d, out)));
}

vxs_status vxs_wrapped_array_check(const vxs_volume *vol, const vxs_region *box, vxs_array array)
{
    const bool is_itself = array.first == vol->wrapped_array && matches(&vol->layout, array) &&
                           vxs_product(box->size) == vxs_product(vxs_volume_size(vol));
    if (is_itself || !overlaps(vol, array.first, 1))
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "the array lies in the memory that volume '%s' wraps; pass the wrapped "
                    "array itself with the whole volume, or other memory",
                    vol->label);
}
