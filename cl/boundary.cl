// The boundary rules, numbered as in voxslab.h. `rule` is a constant, so one branch remains.

#define VXS_REFLECT 0
#define VXS_NEAREST 1
#define VXS_MIRROR 2
#define VXS_WRAP 3
#define VXS_CONSTANT 4

// Not min() and max(): some drivers link those too late for constants to fold through them.
#define VXS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VXS_MAX(a, b) ((a) > (b) ? (a) : (b))

VXS_INLINE bool vxs_is_constant(int rule, int i, int n)
{
    return rule == VXS_CONSTANT && (uint)i >= (uint)n;
}

// The voxel that stands for index i on an axis of n. Always inside the axis, but right only
// for an index less than n beyond a face.
VXS_INLINE int vxs_fold_once(int rule, int i, int n)
{
    if (rule == VXS_WRAP)
        i = i < 0 ? i + n : i >= n ? i - n : i;
    else if (rule == VXS_REFLECT)
        i = i < 0 ? -1 - i : i >= n ? 2 * n - 1 - i : i;
    else if (rule == VXS_MIRROR) // `i < 0 ? -i : i` would become llvm.abs, which Oclgrind lacks.
        i = (uint)i < (uint)n ? i : (i < 0 ? 0 : 2 * n - 2) - i;
    else
        i = VXS_MAX(i, 0);
    return VXS_MIN((uint)i, (uint)n - 1);
}

// The same for any index.
VXS_INLINE int vxs_fold_any(int rule, int i, int n)
{
    if ((uint)i >= (uint)n && rule != VXS_NEAREST && rule != VXS_CONSTANT) {
        const int period = rule == VXS_WRAP ? n : rule == VXS_REFLECT ? 2 * n : 2 * n - 2;
        i %= VXS_MAX(period, 1);
        i += i < 0 ? period : 0;
    }
    return vxs_fold_once(rule, i, n);
}

// For the indices that a schedule's taps and halos can reach.
VXS_INLINE int vxs_fold(int rule, int i, int n)
{
    return VXS_REACHES_FAR ? vxs_fold_any(rule, i, n) : vxs_fold_once(rule, i, n);
}
