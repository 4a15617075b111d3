// Shared by pixels.cl and points.cl, which see a volume's rows as lists of single values.

// Loads the four values of a texel, in a row of `length` values. Those past its end have no meaning.
VXS_INLINE void vxs_load_values(VXS_SOURCE_0 volume, vxs_view view, int texel, int y, int z,
                                uint length, private VXS_ELEMENT_0 *values)
{
#if VXS_IS_IMAGE_0
    const VXS_ELEMENTS_0(4) loaded = vxs_load_texel_0(volume, view, texel, y, z);
    VXS_UNPACK4(values, loaded);
#else
#pragma unroll
    for (int k = 0; k < 4; k++)
        values[k] = vxs_load_0(volume, view, VXS_MIN(4 * (uint)texel + k, length - 1), y, z);
#endif
}
