// Copies a volume to and from an image of floats in a buffer, with a tile for each slice. It comes
// after storage.cl, which sees the volume's rows as lists of single values, so that one program
// serves any number of channels. A work-item takes four stored values.
//
// Drivers differ in how they convert a NaN, so its bits are converted here as in
// lib/support/convert.c. For that, storage.cl sees halves as uint16.

#if VXS_HOLDS_HALVES

VXS_INLINE float vxs_to_pixel(float element)
{
    const uint raw = (uint)element;
    return (raw & 0x7fff) > 0x7c00 ? as_float(raw >> 15 << 31 | 0x7fc00000 | (raw & 0x3ff) << 13)
                                   : vxs_from_half((ushort)raw);
}

VXS_INLINE float vxs_from_pixel(float pixel)
{
    const uint bits = as_uint(pixel);
    return isnan(pixel) ? bits >> 31 << 15 | 0x7e00 | (bits >> 13 & 0x3ff) : vxs_to_half(pixel);
}

#elif VXS_HOLDS_DOUBLES

VXS_INLINE float vxs_to_pixel(double element)
{
    const ulong bits = as_ulong(element);
    return isnan(element) ? as_float((uint)(bits >> 63 << 31 | 0x7fc00000 | (bits >> 29 & 0x7fffff)))
                          : (float)element;
}

VXS_INLINE double vxs_from_pixel(float pixel)
{
    const ulong bits = as_uint(pixel);
    return isnan(pixel) ? as_double(bits >> 31 << 63 | 0x7ff8ul << 48 | (bits & 0x7fffff) << 29)
                        : (double)pixel;
}

#elif VXS_HOLDS_WIDE_INTEGERS

#define vxs_to_pixel convert_float
VXS_CONVERSION(vxs_from_pixel, VXS_ROUND, , float, VXS_ELEMENT_0)

#else

#define vxs_to_pixel(element) (element)
#define vxs_from_pixel(pixel) (pixel)

#endif

// `extent` is the volume's size and channels. `layout` is its pitch, columns and stride. `image` is
// the tiles side by side, and the floats in a pixel.
#define VXS_PIXELS_PARAMS int4 extent, int4 layout, int4 image

#define VXS_FIND_ROW                                                                               \
    const int texel = get_global_id(0), y = get_global_id(1), z = get_global_id(2);                \
    const uint stride = layout.z, length = extent.x * stride, first = 4 * (uint)texel;             \
    if (first >= length || y >= extent.y || z >= extent.z)                                         \
        return;                                                                                    \
    const vxs_view view = {extent.x, extent.y, extent.z, layout.x, layout.y};                      \
    pixels += (((size_t)(z / image.x) * extent.y + y) * image.x + z % image.x) * extent.x * image.y

kernel void vxs_to_pixels(VXS_SOURCE_0 volume, global float *pixels, VXS_PIXELS_PARAMS)
{
    VXS_FIND_ROW;
    VXS_ELEMENT_0 values[4];
    vxs_load_values(volume, view, texel, y, z, length, values);
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const int x = (first + k) / stride, channel = (first + k) % stride;
        global float *pixel = pixels + (size_t)x * image.y;
        if (x < extent.x && channel < extent.w)
            pixel[channel] = vxs_to_pixel(values[k]);
        if (x < extent.x && channel == 0)
            for (int spare = extent.w; spare < image.y; spare++)
                pixel[spare] = spare == 3;
    }
}

kernel void vxs_from_pixels(VXS_TARGET_0 volume, global const float *pixels, VXS_PIXELS_PARAMS)
{
    VXS_FIND_ROW;
    VXS_ELEMENT_0 values[4];
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const int x = (first + k) / stride, channel = (first + k) % stride;
        values[k] = x < extent.x && channel < extent.w
                        ? vxs_from_pixel(pixels[(size_t)x * image.y + channel])
                        : 0;
    }
#if VXS_IS_IMAGE_0
    vxs_store_texel_0(volume, view, texel, y, z, VXS_PACK4(VXS_ELEMENTS_0(4), values));
#else
#pragma unroll
    for (int k = 0; k < 4; k++)
        if (first + k < length)
            vxs_store_0(volume, view, first + k, y, z, values[k]);
#endif
}
