// Filters over a box of neighbours. A line is a box too.
//
// The box is from `first` to `last`. So that similar boxes share a program, it is compiled for a
// REACH_ that may be larger, and taps outside FIRST_ to LAST_ are tested. With IS_UNROLLED 0 the
// box is too large for that, and the loops stay.

#define PROMISE reach(REACH_X, REACH_Y, REACH_Z)
#if IS_UNROLLED
#define ALONG(i, AXIS, axis) for (int i = -REACH_##AXIS; i <= REACH_##AXIS; i++)
#define HOLDS(i, AXIS, axis)                                                                       \
    ((i >= FIRST_##AXIS && i <= LAST_##AXIS) ||                                                    \
     (IS_LOOSE_##AXIS && i >= first.axis && i <= last.axis))
#else
#define ALONG(i, AXIS, axis) _Pragma("unroll 1") for (int i = first.axis; i <= last.axis; i++)
#define HOLDS(i, AXIS, axis) true
#endif
#define IS_IN_BOX(i, j, k) (HOLDS(i, X, x) && HOLDS(j, Y, y) && HOLDS(k, Z, z))

// `weights` covers the whole reach if the loops are unrolled, and else the box. x is fastest.
PROMISE stencil weigh(in VOXEL source, out VOXEL result, int3 first, int3 last,
                      constant ELEMENT *weights)
{
    VOXEL rest = 0.0f; // What rounding takes from a long sum.
    ALONG(k, Z, z) ALONG(j, Y, y) ALONG(i, X, x) {
#if IS_UNROLLED
        const int n = ((k + REACH_Z) * (2 * REACH_Y + 1) + j + REACH_Y) * (2 * REACH_X + 1) + i + REACH_X;
#else
        const int3 size = last - first + 1;
        const int n = ((k - first.z) * size.y + j - first.y) * size.x + i - first.x;
#endif
        const VOXEL sum = fma((VOXEL)weights[n], source(i, j, k), result);
#if !IS_UNROLLED
        rest += fma((VOXEL)weights[n], source(i, j, k), result - sum);
#endif
        result = IS_IN_BOX(i, j, k) ? sum : result;
    }
#if !IS_UNROLLED
    result = select(result, result + rest, (MASK)isfinite(rest));
#endif
    PROBE(result);
}

// Row by row, so that voxels which share a row can share its result.
#define EXTREME(name, better)                                                                      \
    PROMISE stencil name(in VOXEL source, out VOXEL result, int3 first, int3 last)                 \
    {                                                                                              \
        result = NOT_##better;                                                                     \
        ALONG(k, Z, z) ALONG(j, Y, y) {                                                            \
            VOXEL row = NOT_##better;                                                              \
            ALONG(i, X, x) row = IS_IN_BOX(i, j, k) ? better(row, source(i, j, k)) : row;          \
            result = better(result, row);                                                          \
        }                                                                                          \
    }

EXTREME(minimum, LESSER)
EXTREME(maximum, GREATER)
