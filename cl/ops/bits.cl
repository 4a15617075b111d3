// Bit masks, for the global operations. A mask has a bit for each voxel: voxel x of a row is bit x
// % 32 of the row's word x / 32. The spare bits of a row's last word are 0.

VXS_INLINE uint mask_words(uint nx)
{
    return (nx + 31) / 32;
}

// The bits of a row's word that are voxels.
VXS_INLINE uint mask_voxels(uint nx, uint word)
{
    const uint left = nx - 32 * word;
    return left >= 32 ? ~0u : (1u << left) - 1;
}

// The index of the lowest set bit. `word` must not be 0.
VXS_INLINE uint lowest_bit(uint word)
{
    return 31 - clz(word & -word);
}

// Packs the results of 16 comparisons into 16 bits.
VXS_INLINE uint gather_bits(short16 is_set)
{
    const ushort16 bits = as_ushort16(is_set) & (ushort16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024,
                                                           2048, 4096, 8192, 16384, 32768);
    const ushort8 eight = bits.lo | bits.hi;
    const ushort4 four = eight.lo | eight.hi;
    return four.x | four.y | four.z | four.w;
}
