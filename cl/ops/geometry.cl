// Operations that move voxels.

stencil crop(in VOXEL source, out VOXEL result, int3 shift)
{
    result = vxs_at(source, vxs_pos + shift);
}

stencil paste(in VOXEL source, inout VOXEL result, int3 shift, int3 first, int3 last)
{
    if (all(vxs_pos >= first) && all(vxs_pos <= last))
        result = vxs_at(source, vxs_pos + shift);
}

// A row of the matrix is four fixed-point numbers, with 32 bits before the point and 32 after. A
// float would place a voxel of a large volume only to within 1/10000 voxel. Partial sums may wrap.
#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64)

__attribute__((always_inline)) uint2 add_product(uint2 sum, int2 number, uint factor)
{
    const uint low = sum.x + (uint)number.x * factor;
    return (uint2)(low, sum.y + (low < sum.x) + mul_hi((uint)number.x, factor) + (uint)number.y * factor);
}

__attribute__((always_inline)) uint2 apply(int8 row, int3 p)
{
    return add_product(add_product(add_product(as_uint2(row.s67), row.s01, p.x), row.s23, p.y), row.s45, p.z);
}

#define FIXED uint2
#define LOW(place) place.s0
#define HIGH(place) place.s1

#else

__attribute__((always_inline)) ulong apply(int8 row, int3 p)
{
    return upsample((uint)row.s1, (uint)row.s0) * (uint)p.x +
           upsample((uint)row.s3, (uint)row.s2) * (uint)p.y +
           upsample((uint)row.s5, (uint)row.s4) * (uint)p.z + upsample((uint)row.s7, (uint)row.s6);
}

#define FIXED ulong
#define LOW(place) (uint)place
#define HIGH(place) (uint)(place >> 32)

#endif

#define PLACE const FIXED x = apply(row_x, vxs_pos), y = apply(row_y, vxs_pos), z = apply(row_z, vxs_pos)
#define WHOLE as_int3((uint3)(HIGH(x), HIGH(y), HIGH(z)))

stencil resample_nearest(in VOXEL source, out VOXEL result, int8 row_x, int8 row_y, int8 row_z)
{
    PLACE;
    result = vxs_at(source, WHOLE);
}

#if IS_REAL && ELEMENT_BYTES == 8

// Volumes of doubles need a more precise fraction. `firsts` are the slices at which the result and
// the source begin in their whole volumes.
#define APPLY(row) (row.x * vxs_pos.x + row.y * vxs_pos.y + row.z * (vxs_pos.z + firsts.x) + row.w)

stencil resample_linear(in VOXEL source, out VOXEL result, double4 row_x, double4 row_y, double4 row_z,
                        int2 firsts)
{
    result = vxs_sample(source, (int3)(0, 0, -firsts.y), (double3)(APPLY(row_x), APPLY(row_y), APPLY(row_z)));
}

#else

// Keeps 20 bits of the fraction, so that the matrix's rounding error cannot move a whole
// coordinate.
#define FRACTION(place) (as_float((LOW(place) >> 12 << 3) | as_uint(1.0f)) - 1.0f)

stencil resample_linear(in VOXEL source, out VOXEL result, int8 row_x, int8 row_y, int8 row_z)
{
    PLACE;
    result = vxs_sample(source, WHOLE, (float3)(FRACTION(x), FRACTION(y), FRACTION(z)));
}

#endif
