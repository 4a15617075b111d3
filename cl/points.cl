// Sources and probes. It comes after storage.cl, which sees the volume's rows as lists of single
// values, so that one program serves any number of channels.
//
// A *corner* is a voxel beside a point: its x, y and z, and the point's index in a step's row. A
// work-item goes through one group of corners in order, so no sum depends on how the work is split.
// lib/runtime/points/corners.h says what the groups are.

#if VXS_IN_DOUBLE
#define vxs_real double
#else
#define vxs_real float
#endif

// `layout` is the rows in a slice, the pitch, the columns, and the first slice that is held.
// `extent` is nx, the slices that are held, nz, and the channels. `share` is the first group, the
// end, the stride and the planes. The step's row starts at `rows[row]`.
#define VXS_POINTS_PARAMS                                                                          \
    int4 layout, int4 extent, int4 share, uint row, global const uint *starts,                     \
        global const int4 *corners, global const vxs_real *weights, global vxs_real *rows,         \
        global const uint *stop

VXS_INLINE vxs_view vxs_view_of(int4 layout, int4 extent)
{
    vxs_view view = {extent.x, layout.x, extent.z, layout.y, layout.z};
    view.first = layout.w;
    view.held = extent.y;
    return view;
}

#if VXS_POINTS == VXS_SAMPLE_POINTS

// A work-item takes one channel of one slice of a point.
kernel void vxs_main(VXS_SOURCE_0 volume, VXS_POINTS_PARAMS)
{
    const int group = share.x + get_global_id(0), channel = get_global_id(1);
    if (group >= share.y || *stop)
        return;
    const vxs_view view = vxs_view_of(layout, extent);
    const int stride = share.z, planes = share.w;
    vxs_real sum = 0;
    int4 at = 0;
    for (uint i = starts[group]; i < starts[group + 1]; i++) {
        at = corners[i];
        sum += weights[i] * (vxs_real)vxs_load_0(volume, view, at.x * stride + channel % stride,
                                                 at.y * planes + channel / stride,
                                                 vxs_held_slice(true, view, at.z));
    }
    rows[row + (size_t)at.w * extent.w + channel] = sum;
}

#else

#if VXS_IS_INTEGER
VXS_CONVERSIONS(vxs_to_element, VXS_ROUND, vxs_real, VXS_ELEMENT_0)
#else
#define vxs_to_element(value) (value)
#endif

// A kernel cannot both read and write an image. So the kernel that adds leaves its results in
// `texels`, and a second kernel stores them.
#if VXS_IS_IMAGE_0 && VXS_POINTS == VXS_ADD_POINTS
#define VXS_VOLUME VXS_SOURCE_0
#else
#define VXS_VOLUME VXS_TARGET_0
#endif

// A group's four voxels take as many texels as there are stored values to a voxel. A work-item owns
// one of those texels.
kernel void vxs_main(VXS_VOLUME volume, VXS_POINTS_PARAMS
#if VXS_IS_IMAGE_0
                     , global VXS_ELEMENTS_0(4) *texels
#endif
)
{
    const int group = share.x + get_global_id(0), part = get_global_id(1);
    if (group >= share.y || *stop)
        return;
    const vxs_view view = vxs_view_of(layout, extent);
    const int stride = share.z, planes = share.w, length = extent.x * stride;
    const int4 at = corners[starts[group]];
    const int texel = at.x / 4 * stride + part % stride, y = at.y * planes + part / stride;
    const int z = vxs_held_slice(true, view, at.z);
    if (4 * (uint)texel >= (uint)length)
        return;
#if VXS_IS_IMAGE_0
    texels += (size_t)group * stride * planes + part;
#endif

#if VXS_POINTS == VXS_STORE_POINTS
    vxs_store_texel_0(volume, view, texel, y, z, *texels);
#else
    VXS_ELEMENT_0 values[4];
    vxs_load_values(volume, view, texel, y, z, length, values);
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const int x = (4 * texel + k) / stride, channel = (4 * texel + k) % stride + part / stride;
        vxs_real sum = values[k];
        for (uint i = starts[group]; channel < extent.w && i < starts[group + 1]; i++)
            if (corners[i].x == x) {
                sum += weights[i] * rows[row + (size_t)corners[i].w * extent.w + channel];
                values[k] = vxs_to_element(sum);
            }
    }
#if VXS_IS_IMAGE_0
    *texels = VXS_PACK4(VXS_ELEMENTS_0(4), values);
#else
#pragma unroll
    for (int k = 0; k < 4; k++)
        if (4 * texel + k < length)
            vxs_store_0(volume, view, 4 * texel + k, y, z, values[k]);
#endif
#endif
}

#endif
