// The totals of all of a stencil's reductions, and how they are merged.
//
// A total is a pairwise tree over x, then y, then z, each padded with the identity to a power of
// two. A schedule computes the subtrees of VXS_SEGMENT voxels of a row, and fold.cl goes on from
// there. So neither the length of a segment nor the split into slabs can change a bit.

#define VXS_SUM(a, b) ((a) + (b))
#define VXS_LEAST(a, b) ((b) < (a) || (b) != (b) ? (b) : (a)) // A NaN stays.
#define VXS_GREATEST(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))

typedef struct vxs_totals {
#pragma vxs each reduction
    VXS_SCALAR_$ of_$;
#pragma vxs end
} vxs_totals;

VXS_INLINE vxs_totals vxs_identity(void)
{
    vxs_totals totals;
#pragma vxs each reduction
    totals.of_$ = VXS_START_$;
#pragma vxs end
    return totals;
}

VXS_INLINE vxs_totals vxs_merge(vxs_totals a, vxs_totals b)
{
#pragma vxs each reduction
    a.of_$ = VXS_MERGE_$(a.of_$, b.of_$);
#pragma vxs end
    return a;
}

// Merges `count` terms of an array, a power of two. NVIDIA's compiler does not unroll the two
// loops that would do this, and then keeps the terms in memory.
#define VXS_TREE(count, terms) VXS_TREE_OF(count, terms)
#define VXS_TREE_OF(count, terms) VXS_TREE_##count(terms, 0)
#define VXS_TREE_1(terms, i) (terms)[i]
#define VXS_TREE_2(terms, i) vxs_merge(VXS_TREE_1(terms, i), VXS_TREE_1(terms, i + 1))
#define VXS_TREE_4(terms, i) vxs_merge(VXS_TREE_2(terms, i), VXS_TREE_2(terms, i + 2))
#define VXS_TREE_8(terms, i) vxs_merge(VXS_TREE_4(terms, i), VXS_TREE_4(terms, i + 4))
#define VXS_TREE_16(terms, i) vxs_merge(VXS_TREE_8(terms, i), VXS_TREE_8(terms, i + 8))
#define VXS_TREE_32(terms, i) vxs_merge(VXS_TREE_16(terms, i), VXS_TREE_16(terms, i + 16))
#define VXS_TREE_64(terms, i) vxs_merge(VXS_TREE_32(terms, i), VXS_TREE_32(terms, i + 32))
