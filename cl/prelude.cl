// Begins every program.

// Fusing a * b + c would make results depend on the compiler and on the schedule.
#ifndef __FAST_RELAXED_MATH__
#pragma OPENCL FP_CONTRACT OFF
#endif

// Oclgrind ignores -w, and would print on the host's terminal about the templates.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// Intel's compiler forgets to unroll a loop if it meets the definition of a function in or after it.
// Clang puts static functions after their first caller, unless they are marked as used.
#ifdef cl_intel_subgroups
#define VXS_STATIC static __attribute__((used))
#else
#define VXS_STATIC static
#endif
#define VXS_INLINE VXS_STATIC inline __attribute__((always_inline))

// `tiles` holds a tile's width and height in texels, and the tiles in a row.
VXS_INLINE int2 vxs_tile_texel(int4 tiles, int3 pos)
{
    const uint slice = pos.z, columns = tiles.z;
    return (int2)(pos.x + tiles.x * (int)(slice % columns),
                  pos.y + tiles.y * (int)(slice / columns));
}
