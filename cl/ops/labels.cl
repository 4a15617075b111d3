// What measure.cl and select.cl share: labels of any type, and the lines that work-items follow.

#define NO_LABEL ULONG_MAX
#define IS_ALONE (VXS_IS_CPU && !VXS_LOOPS_ARE_CAPPED) // A group is one work-item.

enum { STATE_WORDS = 3 }; // The status words that kernels leave for the host.

// Voxels ------------------------------------------------------------------------------------------

// A block's `format` is the bytes of a value, its kind as in NumPy ('f', 'i', 'u'), the pitch and
// the channels.
VXS_INLINE ulong load_bits(global const uchar *block, uint4 format, size_t i)
{
    if (format.x == 4)
        return ((global const uint *)block)[i];
    if (format.x == 8)
        return ((global const ulong *)block)[i];
    return format.x == 2 ? ((global const ushort *)block)[i] : block[i];
}

VXS_INLINE void store_bits(global uchar *block, uint4 format, size_t i, ulong bits)
{
    if (format.x == 4)
        ((global uint *)block)[i] = bits;
    else if (format.x == 8)
        ((global ulong *)block)[i] = bits;
    else if (format.x == 2)
        ((global ushort *)block)[i] = bits;
    else
        block[i] = bits;
}

VXS_INLINE ulong extend_sign(ulong bits, uint4 format)
{
    const ulong sign = 1ul << (8 * format.x - 1);
    return (bits ^ sign) - sign;
}

// Reals are taken apart as integers, so that float64 needs no fp64 and no denormal is flushed.
typedef struct {
    ulong digits;
    ulong exponent; // As stored, but at least 1.
    ulong is_negative, is_finite, has_fraction;
} real_parts;

VXS_INLINE real_parts split_bits(ulong bits, uint fraction_bits, uint exponent_bits)
{
    const uint highest = (1u << exponent_bits) - 1, exponent = (bits >> fraction_bits) & highest;
    const ulong one = 1ul << fraction_bits;
    const real_parts parts = {(bits & (one - 1)) | (exponent ? one : 0), exponent ? exponent : 1,
                              bits >> (fraction_bits + exponent_bits), exponent != highest,
                              (bits & (one - 1)) != 0};
    return parts;
}

VXS_INLINE real_parts split_float(ulong bits, uint4 format)
{
    const ushort narrow = bits;
    if (format.x == 2)
        bits = as_uint(vload_half(0, (private const half *)&narrow));
    return split_bits(bits, 23, 8);
}

// The label that a stored value stands for. It exceeds UINT_MAX if the value is not a valid label.
VXS_INLINE ulong label_of(ulong bits, uint4 format)
{
    if (format.y != 'f')
        return format.y == 'i' ? extend_sign(bits, format) : bits;
    const bool is_double = format.x == 8;
    const real_parts parts = is_double ? split_bits(bits, 52, 11) : split_float(bits, format);
    const uint power = parts.exponent - (is_double ? 1023 : 127);
    const ulong digits = parts.digits << (is_double ? 11 : 40);
    if (!digits)
        return 0;
    return parts.is_negative || power > 31 || digits << (power + 1) ? NO_LABEL
                                                                    : digits >> (63 - power);
}

// Lines -------------------------------------------------------------------------------------------

// Work-items follow lines through the box `from`, `size` of a block with from.w rows in a slice.
// `walk` is a line's size in x and y (one of them 1), the lines for each work-item, and the lines
// in the box.
typedef struct {
    uint x, y, z, length;
} line;

VXS_INLINE line line_at(uint number, uint4 from, uint4 size, uint4 walk)
{
    const uint across = (size.x + walk.x - 1) / walk.x, down = (size.y + walk.y - 1) / walk.y;
    const uint x = number % across * walk.x, y = number / across % down * walk.y;
    const line l = {from.x + x, from.y + y, from.z + number / across / down,
                    min(walk.x, size.x - x) * min(walk.y, size.y - y)};
    return l;
}

VXS_INLINE uint index_of(line l, uint4 from, uint4 format)
{
    return l.x + format.z * (l.y + from.w * l.z);
}

VXS_INLINE uint step_of(uint4 format)
{
    return IS_ALONE ? 1 : format.z;
}

// Skips 32 bytes at a time from voxel `i` of a line on, while all voxels have these bits.
VXS_INLINE uint skip_equal(global const uchar *block, uint4 format, uint start, line l, uint i,
                           ulong bits)
{
    const uint shift = lowest_bit(format.x);
    const ulong pattern = bits * (shift == 3   ? 1
                                  : shift == 2 ? 0x100000001ul
                                  : shift == 1 ? 0x1000100010001ul
                                               : 0x101010101010101ul);
    for (; IS_ALONE && i + (32 >> shift) <= l.length; i += 32 >> shift) {
        global const uchar *bytes = block + ((size_t)(start + i) << shift);
        const ulong2 a = as_ulong2(vload16(0, bytes)), b = as_ulong2(vload16(1, bytes));
        const ulong2 differ = (a ^ pattern) | (b ^ pattern);
        if (differ.x | differ.y)
            break;
    }
    return i;
}

// The end of the stretch of voxels with these bits. A GPU takes one voxel at a time, so that its
// work-items do not diverge.
VXS_INLINE uint end_of_span(global const uchar *block, uint4 format, uint start, line l, uint i,
                            ulong bits)
{
    if (!IS_ALONE)
        return i + 1;
    i = skip_equal(block, format, start, l, i, bits);
    while (i < l.length && load_bits(block, format, start + i) == bits)
        i++;
    return i;
}

// Tables ------------------------------------------------------------------------------------------

#if IS_ALONE
VXS_INLINE uint exchange_local(local uint *word, uint expected, uint wanted)
{
    const uint old = *word;
    *word = old == expected ? wanted : old;
    return old;
}
#define add_local(word, term) ((*(word) += (term)) - (term))
#define raise_local(word, number) (*(word) = max(*(word), number))
#else
#define exchange_local atomic_cmpxchg
#define add_local atomic_add
#define raise_local atomic_max
#endif

kernel void clear_words(global uint4 *words, global uint *state, uint vectors)
{
    const uint i = get_global_id(0);
    if (i < vectors)
        words[i] = 0;
    if (i < STATE_WORDS)
        state[i] = 0;
}
