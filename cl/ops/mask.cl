// Converts between voxels and a bit mask. A work-item takes one word. `shape` is nx, the rows, the
// pitch of the voxels, and whether the mask is inverted.

// A GPU would load the bytes of a vload16() one by one.
VXS_INLINE uint4 load_sixteen_bytes(global const uchar *at, uint i)
{
    return VXS_IS_CPU ? as_uint4(vload16(i, at)) : ((global const uint4 *)at)[i];
}

#define LOAD_32_BYTES(i) (uint8)(load_sixteen_bytes(at, 2 * (i)), load_sixteen_bytes(at, 2 * (i) + 1))

// Shifting a real's sign out makes -0 a zero.
VXS_INLINE uint pack_sixteen(global const uchar *at, uint bytes, uint is_real)
{
    if (bytes == 1)
        return gather_bits(convert_short16(as_uchar16(load_sixteen_bytes(at, 0)) != (uchar)0));
    if (bytes == 2)
        return gather_bits(as_ushort16(LOAD_32_BYTES(0)) << (ushort)is_real != (ushort)0);
    const uint16 a = (uint16)(LOAD_32_BYTES(0), LOAD_32_BYTES(1));
    if (bytes == 4)
        return gather_bits(convert_short16(a << is_real != 0));
    const uint16 b = (uint16)(LOAD_32_BYTES(2), LOAD_32_BYTES(3));
    return gather_bits(convert_short16(((uint16)(a.even, b.even) | (uint16)(a.odd, b.odd) << is_real) != 0));
}

// The device is little-endian.
VXS_INLINE uint pack_one(global const uchar *at, uint bytes, uint is_real)
{
    uint any = (uchar)(at[bytes - 1] << is_real);
    for (uint i = 0; i + 1 < bytes; i++)
        any |= at[i];
    return any != 0;
}

kernel void pack_mask(global const uchar *voxels, global uint *mask, uint4 shape, uint bytes, uint is_real)
{
    const uint id = get_global_id(0), words = mask_words(shape.x), row = id / words, word = id % words;
    if (row >= shape.y)
        return;
    global const uchar *at = voxels + ((size_t)row * shape.z + 32 * word) * bytes;
    const uint count = min(shape.x - 32 * word, 32u);
    uint bits = 0, x = 0;
    for (; x + 16 <= count && (VXS_IS_CPU || (size_t)at % 16 == 0); x += 16)
        bits |= pack_sixteen(at + x * bytes, bytes, is_real) << x;
    for (; x < count; x++)
        bits |= pack_one(at + x * bytes, bytes, is_real) << x;
    mask[id] = (shape.w ? ~bits : bits) & mask_voxels(shape.x, word);
}

kernel void unpack_mask(global const uint *mask, global uchar *voxels, uint4 shape)
{
    const uint id = get_global_id(0), words = mask_words(shape.x), row = id / words, word = id % words;
    if (row >= shape.y)
        return;
    global uchar *at = voxels + (size_t)row * shape.z + 32 * word;
    const uint count = min(shape.x - 32 * word, 32u), bits = shape.w ? ~mask[id] : mask[id];
    uint x = 0;
    for (; x + 16 <= count && (size_t)at % 16 == 0; x += 16) {
        // The product spreads four bits to the ends of four bytes.
        const uint4 nibbles = (uint4)bits >> (x + (uint4)(0, 4, 8, 12)) & 15;
        *(global uint4 *)(at + x) = nibbles * 0x204081 & 0x1010101;
    }
    for (; x < count; x++)
        at[x] = bits >> x & 1;
}
