// Iterates over one channel of some volumes, for the reductions. It comes after storage.cl. A *run*
// here is four voxels along x.
//
// A group takes a part of one slice, and adds its result to integer totals. So neither the order of
// the groups nor how a volume is stored and split can change a bit.

#if VXS_IN_DOUBLE
typedef double vxs_real;
typedef double4 vxs_real4;
typedef long4 vxs_mask4;
#else
typedef float vxs_real;
typedef float4 vxs_real4;
typedef int4 vxs_mask4;
#endif

#define VXS_MOST_ITEMS 256
// How many runs are loaded before any is used. A general variant favours short code over speed.
#define VXS_AT_ONCE (VXS_IS_GENERAL ? 1 : 4)

typedef struct vxs_walk {
    int run, y, z;
    int runs, run_step, y_step; // The runs in a row, and the step to this work-item's next run.
} vxs_walk;

// `share` is the first slice, the groups in a slice, the runs for each work-item, and the channel.
VXS_INLINE vxs_walk vxs_walk_begin(int4 extent, int4 share)
{
    const uint group = get_group_id(0), items = get_local_size(0), runs = (extent.x + 3) / 4;
    const size_t first = (size_t)(group % share.y) * items * share.z + get_local_id(0);
    return (vxs_walk){first % runs, first / runs, share.x + group / share.y,
                      runs,         items % runs, items / runs};
}

VXS_INLINE void vxs_walk_on(private vxs_walk *walk)
{
    walk->run += walk->run_step;
    const bool turns = walk->run >= walk->runs;
    walk->run -= turns ? walk->runs : 0;
    walk->y += walk->y_step + turns;
}

// How many voxels the row has from the run's start.
VXS_INLINE int vxs_walk_left(int4 extent, vxs_walk walk)
{
    return walk.y < extent.y ? extent.x - 4 * walk.run : 0;
}

// Replaces the values past the end of a row by NaN. A test during loading would delay the loads.
VXS_INLINE void vxs_blank_spare(private const int *left, private vxs_real4 *runs)
{
    int least = left[0];
#pragma unroll
    for (int n = 1; n < VXS_AT_ONCE; n++)
        least = VXS_MIN(least, left[n]);
    if (least >= 4)
        return;
#pragma unroll
    for (int n = 0; n < VXS_AT_ONCE; n++)
        runs[n] = (vxs_mask4)(0, 1, 2, 3) < left[n] ? runs[n] : (vxs_real4)NAN;
}

#pragma vxs each source
// As vxs_load_run(). With that function's loop over single voxels inside a walk, rusticl 22.3 gives
// all work-items the same values, so the loop is written out. A function here upsets it too.
#if VXS_RUN_IS_TEXELS_$
#define vxs_walk_run_$ vxs_load_run_$
#else
#define vxs_walk_run_$(source, view, x, y, z, run)                                                 \
    (run[0] = vxs_load_$(source, view, VXS_MIN(x, view.nx - 1), y, z),                             \
     run[1] = vxs_load_$(source, view, VXS_MIN(x + 1, view.nx - 1), y, z),                         \
     run[2] = vxs_load_$(source, view, VXS_MIN(x + 2, view.nx - 1), y, z),                         \
     run[3] = vxs_load_$(source, view, VXS_MIN(x + 3, view.nx - 1), y, z))
#endif

// Loads one run. Values past the end of the row or slice have no meaning. `layout` is the pitch,
// the columns, the first slice that `source` holds (minus nz if the slab wraps), and the planes. An
// array volume is read as a taller volume of one channel.
VXS_INLINE vxs_real4 vxs_walk_load_$(VXS_SOURCE_$ source, int4 extent, int4 layout, vxs_walk walk,
                                  int channel)
{
    const int planes = VXS_HAS_PLANES ? layout.w : 1;
    const vxs_view view = {extent.x, extent.y * planes, extent.z, layout.x, layout.y};
    const int row = VXS_MIN(walk.y, extent.y - 1) * planes + (planes > 1 ? channel : 0);
    VXS_VOXEL_$ run[4];
    vxs_walk_run_$(source, view, 4 * walk.run, row, walk.z - layout.z, run);
    vxs_real values[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        VXS_ELEMENT_$ channels[VXS_CHANNELS_$];
        VXS_UNPACK_$(channels, run[i]);
        values[i] = channels[0];
#pragma unroll
        for (int c = 1; c < VXS_CHANNELS_$; c++)
            values[i] = c == channel ? channels[c] : values[i];
    }
    return VXS_PACK4(vxs_real4, values);
}
#pragma vxs end

// Adds to a number of several words, lowest first.
VXS_INLINE void vxs_add_with_carry(global uint *word, uint amount)
{
    for (; amount; word++)
        amount = atomic_add(word, amount) + amount < amount;
}

// The kernel's parameters. Each program gives `numbers` and `words` its own meaning.
#define VXS_SCAN_PARAMS int4 extent, int4 share, vxs_real4 numbers, global uint *words
