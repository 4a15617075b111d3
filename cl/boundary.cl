// The boundary rules, numbered as in voxslab.h. `rule` encodes both faces of an axis, as in
// lib/plan/rule.h. Except in a general variant it is a constant, so only one branch is compiled.
// `side` is 0 for the low face and 1 for the high.

#define VXS_REFLECT 0
#define VXS_NEAREST 1
#define VXS_MIRROR 2
#define VXS_WRAP 3
#define VXS_CONSTANT 4
#define VXS_ODD 5
#define VXS_ODD_MIRROR 6

#define VXS_FACE(rule, side) (((side) ? (rule) ^ (rule) >> 4 : (rule)) & 15)
#define VXS_HAS_OWN_VALUES(rule) ((rule) >> 8)
#define VXS_IS_ODD(rule, side) (VXS_FACE(rule, side) >= VXS_ODD)
// Two comparisons would become a switch on four bits, which Oclgrind gets wrong.
#define VXS_IS_EITHER(face, a, b) ((1 << (a) | 1 << (b)) >> (face) & 1)
#define VXS_REFLECTS(rule, side) VXS_IS_EITHER(VXS_FACE(rule, side), VXS_REFLECT, VXS_ODD)
#define VXS_MIRRORS(rule, side) VXS_IS_EITHER(VXS_FACE(rule, side), VXS_MIRROR, VXS_ODD_MIRROR)

// Both faces have the same rule, which is not odd and needs no constant of its own.
#define VXS_IS_PLAIN(rule) ((rule) <= VXS_CONSTANT)

// A face is constant or odd, so the value must be changed after the index is folded.
#define VXS_PADS(rule) (VXS_FACE(rule, 0) >= VXS_CONSTANT || VXS_FACE(rule, 1) >= VXS_CONSTANT)

// For a voxel `n` beyond a face: how far inside the voxel lies that supplies it. Not for wrap.
#define VXS_INSIDE(rule, side, n) (VXS_REFLECTS(rule, side) ? (n) - 1 : VXS_MIRRORS(rule, side) ? (n) : 0)

// Not min() and max(): some drivers link those too late for constants to fold through them.
#define VXS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VXS_MAX(a, b) ((a) > (b) ? (a) : (b))

// Inlines a function only if its rules are constants, which then remove most of its code.
#if VXS_IS_GENERAL
#define VXS_BY_RULE VXS_STATIC __attribute__((noinline))
#else
#define VXS_BY_RULE VXS_INLINE
#endif

VXS_INLINE bool vxs_is_constant(int rule, int i, int n)
{
    return rule == VXS_CONSTANT && (uint)i >= (uint)n;
}

// *Folds* index i on an axis of n: gives the index of the voxel that supplies its value. The result
// is always inside the axis, but is right only for a *near* index, less than n beyond a face.
//
// Macros choose between functions here, since some drivers take long to inline code that a constant
// argument then removes.
#define vxs_fold_once(rule, i, n)                                                                  \
    (VXS_IS_PLAIN(rule) ? vxs_fold_plain(rule, i, n)                                               \
                        : vxs_fold_faces(VXS_FOLDING(rule, 0), VXS_FOLDING(rule, 1), i, n))
#define VXS_FOLDING(rule, side)                                                                    \
    (VXS_REFLECTS(rule, side) ? VXS_REFLECT : VXS_MIRRORS(rule, side) ? VXS_MIRROR : VXS_NEAREST)

VXS_INLINE int vxs_fold_plain(int rule, int i, int n)
{
    if (rule == VXS_WRAP)
#ifdef VXS_LACKS_LLVM_ABS // Where i is n itself, the usual form becomes n - llvm.abs(n).
        i += (i < 0 ? n : 0) - (i >= n ? n : 0);
#else
        i = i < 0 ? i + n : i >= n ? i - n : i;
#endif
    else if (rule == VXS_REFLECT)
        i = i < 0 ? -1 - i : i >= n ? 2 * n - 1 - i : i;
    else if (rule == VXS_MIRROR) // `i < 0 ? -i : i` would become llvm.abs, which Oclgrind lacks.
        i = (uint)i < (uint)n ? i : (i < 0 ? 0 : 2 * n - 2) - i;
    else
        i = VXS_MAX(i, 0);
    return VXS_MIN((uint)i, (uint)n - 1);
}

VXS_INLINE int vxs_fold_faces(int low, int high, int i, int n)
{
    const int below = low == VXS_NEAREST ? 0 : (low == VXS_MIRROR) - 1 - i;
    const int above = high == VXS_NEAREST ? n - 1 : 2 * n - 1 - (high == VXS_MIRROR) - i;
    i = (uint)i < (uint)n ? i : i < 0 ? below : above;
    return VXS_MIN((uint)i, (uint)n - 1);
}

// How many voxels beyond a face are reflections of voxels inside: none for nearest and constant. On
// an axis of one voxel, mirror acts as reflect.
VXS_INLINE uint vxs_image_length(int rule, int side, int n)
{
    return VXS_REFLECTS(rule, side) ? n : VXS_MIRRORS(rule, side) ? VXS_MAX(n - 1, 1) : 0;
}

// Reduces any index to a near one with the same value. A far index is reflected in the two faces in
// turn, and `negates` says whether those reflections change the sign. Not for wrap.
VXS_INLINE int vxs_bring_near(int rule, int i, int n, private bool *negates)
{
    const bool side = i >= 0;
    const uint low = vxs_image_length(rule, 0, n), high = vxs_image_length(rule, 1, n);
    const uint first = side ? high : low;
    uint past = side ? (uint)i - n : ~(uint)i;
    *negates = false;
    if ((uint)i < (uint)n || !first || past < first)
        return i;

    if (low && high) {
        *negates = VXS_IS_ODD(rule, 0) != VXS_IS_ODD(rule, 1) && past / (low + high) % 2;
        past %= low + high;
    } else {
        past = first;
    }
    const bool turns = past >= first;
    *negates ^= turns && VXS_IS_ODD(rule, side);
    past -= turns ? first : 0;
    return side != turns ? n + past : ~past;
}

// vxs_fold_once() for any index.
#define vxs_fold_any(rule, i, n)                                                                   \
    (VXS_IS_PLAIN(rule) ? vxs_fold_any_plain(rule, i, n) : vxs_fold_any_faces(rule, i, n))

VXS_INLINE int vxs_fold_any_plain(int rule, int i, int n)
{
    if ((uint)i >= (uint)n && rule != VXS_NEAREST && rule != VXS_CONSTANT) {
        const int period = rule == VXS_WRAP ? n : rule == VXS_REFLECT ? 2 * n : 2 * n - 2;
        i %= VXS_MAX(period, 1);
        i += i < 0 ? period : 0;
    }
    return vxs_fold_plain(rule, i, n);
}

VXS_INLINE int vxs_fold_any_faces(int rule, int i, int n)
{
    bool negates;
    return vxs_fold_faces(VXS_FOLDING(rule, 0), VXS_FOLDING(rule, 1), vxs_bring_near(rule, i, n, &negates), n);
}

// For the indices that a schedule's taps and halos can reach.
#define vxs_fold(rule, i, n) (VXS_REACHES_FAR ? vxs_fold_any(rule, i, n) : vxs_fold_once(rule, i, n))
