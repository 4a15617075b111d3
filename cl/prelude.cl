// Begins every program.

// Contracting a * b + c into an fma would make results depend on the compiler and on the schedule.
#ifndef __FAST_RELAXED_MATH__
#pragma OPENCL FP_CONTRACT OFF
#endif

// Oclgrind ignores -w, and would print on the host's terminal about the templates.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// Intel's GPU compiler forgets to unroll a loop if it meets the definition of a function in or after
// it. Clang puts static functions after their first caller, unless they are marked as used. Intel's
// CPU compiler runs out of memory on that mark.
#ifdef VXS_LOSES_UNROLLING
#define VXS_STATIC static __attribute__((used))
#define __vxs_inlined used, always_inline // For cl/ops/, whose files may not use VXS_ names.
#else
#define VXS_STATIC static
#define __vxs_inlined always_inline
#endif
#define VXS_INLINE static inline __attribute__((__vxs_inlined))

// `tiles` holds a tile's width and height in texels, and the tiles in a row.
VXS_INLINE int2 vxs_tile_texel(int4 tiles, int3 pos)
{
    const uint slice = pos.z, columns = tiles.z;
    return (int2)(pos.x + tiles.x * (int)(slice % columns),
                  pos.y + tiles.y * (int)(slice / columns));
}
