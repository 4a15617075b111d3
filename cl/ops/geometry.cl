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

// A row of a matrix is four numbers of 64 bits, 32 of them after the point: a float would place a
// voxel of a large volume only to within 1/10000 voxel. Sums may wrap on the way.
__attribute__((always_inline)) ulong apply(int8 row, int3 p)
{
    return upsample((uint)row.s1, (uint)row.s0) * (uint)p.x +
           upsample((uint)row.s3, (uint)row.s2) * (uint)p.y +
           upsample((uint)row.s5, (uint)row.s4) * (uint)p.z + upsample((uint)row.s7, (uint)row.s6);
}

#define PLACE const ulong x = apply(row_x, vxs_pos), y = apply(row_y, vxs_pos), z = apply(row_z, vxs_pos)
#define WHOLE as_int3((uint3)((uint)(x >> 32), (uint)(y >> 32), (uint)(z >> 32)))

stencil resample_nearest(in VOXEL source, out VOXEL result, int8 row_x, int8 row_y, int8 row_z)
{
    PLACE;
    result = vxs_at(source, WHOLE);
}

#if IS_REAL && ELEMENT_BYTES == 8

// Doubles deserve more of the fraction. `firsts` are the slices at which the result and the source
// begin in their whole volumes.
#define APPLY(row) (row.x * vxs_pos.x + row.y * vxs_pos.y + row.z * (vxs_pos.z + firsts.x) + row.w)

stencil resample_linear(in VOXEL source, out VOXEL result, double4 row_x, double4 row_y, double4 row_z,
                        int2 firsts)
{
    result = vxs_sample(source, (int3)(0, 0, -firsts.y), (double3)(APPLY(row_x), APPLY(row_y), APPLY(row_z)));
}

#else

// Twenty bits of the fraction are kept, so that the matrix's rounding leaves whole places whole.
#define FRACTION(place) (as_float(((uint)place >> 12 << 3) | as_uint(1.0f)) - 1.0f)

stencil resample_linear(in VOXEL source, out VOXEL result, int8 row_x, int8 row_y, int8 row_z)
{
    PLACE;
    result = vxs_sample(source, WHOLE, (float3)(FRACTION(x), FRACTION(y), FRACTION(z)));
}

#endif
