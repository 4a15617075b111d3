// Merges partial totals, continuing the pairwise tree of reduce.cl. Each line of `terms` is
// `shape.z` rows of `shape.x` terms, and a row counts as padded to 2^shape.y. Each work-item merges
// `shape.w` terms, and the group then merges those.
//
// A group's result goes to `merged`, from index `first` on. If `first` is negative, `merged` is the
// buffer of scalars, and the result is final.

#define VXS_AT_ONCE 8

VXS_INLINE vxs_totals vxs_merge_own(global const vxs_totals *line, uint4 shape)
{
    // The finished subtrees, one for each bit that is set in n.
    vxs_totals subtrees[16];
    size_t place = get_global_id(0) * shape.w;
    uint n = 0;
    for (; n < shape.w / VXS_AT_ONCE && place >> shape.y < shape.z; n++) {
        vxs_totals terms[VXS_AT_ONCE];
#pragma unroll
        for (uint i = 0; i < VXS_AT_ONCE; i++, place++) {
            const size_t row = place >> shape.y, column = place - (row << shape.y);
            terms[i] = vxs_identity();
            if (row < shape.z && column < shape.x)
                terms[i] = line[row * shape.x + column];
        }
        vxs_totals subtree = VXS_TREE(VXS_AT_ONCE, terms);
        uint level = 0;
        for (; n >> level & 1; level++)
            subtree = vxs_merge(subtrees[level], subtree);
        subtrees[level] = subtree;
    }
    vxs_totals total = vxs_identity();
    for (uint level = 0; n >> level; level++)
        if (n >> level & 1)
            total = vxs_merge(subtrees[level], total);
    return total;
}

kernel void vxs_main(global const vxs_totals *terms, uint4 shape, global vxs_totals *merged, int first
#pragma vxs each reduction
                     , int offset_$
#pragma vxs end
)
{
    local vxs_totals totals[VXS_MOST_ITEMS];
    const uint id = get_local_id(0);
    totals[id] = vxs_merge_own(terms + get_group_id(1) * shape.z * shape.x, shape);
    // Unrolled, since PoCL 3.1 loses the test inside a loop with a barrier.
#pragma unroll
    for (uint apart = 1; apart < VXS_MOST_ITEMS; apart *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((id & (2 * apart - 1)) == 0 && id + apart < get_local_size(0))
            totals[id] = vxs_merge(totals[id], totals[id + apart]);
    }
    if (id == 0 && first >= 0) {
        merged[first + get_group_id(1) * get_num_groups(0) + get_group_id(0)] = totals[0];
    } else if (id == 0 && !*(global const uint *)merged) {
        // Merging the identity turns a sum of -0 into +0, as padding would have.
        const vxs_totals total = vxs_merge(totals[0], vxs_identity());
#pragma vxs each reduction
        *(global VXS_SCALAR_$ *)((global uchar *)merged + offset_$) = total.of_$;
#pragma vxs end
    }
}
