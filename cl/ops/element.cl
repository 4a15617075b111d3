// Begins every operation's stencils, so that they can be written once for all element types.
// ELEMENT is float, double, int, uint, long or ulong, and VOXEL has CHANNELS of them.

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#if CHANNELS == 1
#define VECTOR(type) type
#else
#define VECTOR(type) PASTE(type, CHANNELS)
#endif
#define VOXEL VECTOR(ELEMENT)

#define INLINE static inline __attribute__((__vxs_inlined)) // As VXS_INLINE in cl/prelude.cl.

// The signed integers of a voxel's size, as select() takes them.
#if ELEMENT_BYTES == 8
#define MASK VECTOR(long)
#define MASK_MAX LONG_MAX
#else
#define MASK VECTOR(int)
#define MASK_MAX INT_MAX
#endif
#define MASK_MIN (~MASK_MAX)

// The greater of two voxels, and the identity of that operation.
#if IS_REAL
#define GREATER fmax
#define NOT_GREATER ((VOXEL)(NAN))
#else
#define GREATER max
#define NOT_GREATER ((VOXEL)((ELEMENT)(IS_SIGNED ? MASK_MIN : 0)))
#endif

// PROBE() ends a stencil whose result may leave its input's range. With IS_PROBED it replaces each
// value by 1 if it is outside the parameter `RANGE range`, and else by 0, so that the host can
// count them. lib/ops/reductions/losses.c describes the range.
#if IS_REAL
#define RANGE PASTE(ELEMENT, 3)
#else
#define RANGE float3
#endif
#ifdef IS_PROBED
#define ONE_UNLESS(condition, value) select((VOXEL)1, value, (MASK)(condition))
#define PROBE(v)                                                                                   \
    v = range.z != 0 ? rint(v) : isfinite(v) ? fabs(v) : 0.0f,                                     \
    v = ONE_UNLESS(v >= range.x, ONE_UNLESS(v < range.y, (VOXEL)0))
#else
#define PROBE(v)
#endif

// GIVEN declares a parameter with a value for each channel, and VOXEL_OF() reads it. 64-bit
// integers come as a table, since scalars cannot have that type.
#if IS_REAL || ELEMENT_BYTES == 4
#define GIVEN VOXEL
#define VOXEL_OF(given) given
#else
#define GIVEN constant ELEMENT *
#if CHANNELS == 1
#define VOXEL_OF(given) given[0]
#else
#define VOXEL_OF(given) VECTOR(vload)(0, given)
#endif
#endif
