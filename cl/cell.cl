// The *cell* is what a stencil's body sees of one voxel. A schedule fills the cell, calls the body,
// and stores the new values. After inlining, the cell is only registers. This file also has the
// functions that the body's reads are translated into.

typedef struct vxs_cell_state {
    int x, y, z, nx, ny, nz;
    uint step, run, first_run, seed_low, seed_high, name_hash;
#pragma vxs each computed
    VXS_SCALAR_$ scalar_$;
#pragma vxs end
#pragma vxs each measured
    int length_$;
#pragma vxs end
#pragma vxs each volume
    vxs_view view_$;
    VXS_VOXEL_$ value_$;
    VXS_VOXEL_$ taps_$[VXS_MAX(VXS_TAP_COUNT_$, 1)];
#pragma vxs end
} vxs_cell_state;

// A large volume's geometry is compiled in. Small ones share a program, and get it as arguments.
VXS_INLINE void vxs_cell_begin(private vxs_cell_state *cell, VXS_PARAMS)
{
    const int4 size = VXS_IS_FIXED ? VXS_FIXED_SIZE : vxs_extent;
    cell->nx = size.x, cell->ny = size.y, cell->nz = size.z;
    cell->step = vxs_time.x;
#if VXS_COUNTS_RUNS
    cell->first_run = vxs_counter.x;
    cell->run = cell->first_run + vxs_time.y;
    cell->seed_low = vxs_counter.y, cell->seed_high = vxs_counter.z;
#endif
#pragma vxs each computed
    cell->scalar_$ = VXS_START_$;
#pragma vxs end
#pragma vxs each measured
    cell->length_$ = vxs_length_$;
#pragma vxs end
#pragma vxs each volume
    cell->view_$.nx = size.x, cell->view_$.ny = size.y, cell->view_$.nz = size.z;
    cell->view_$.pitch = vxs_layout_$.x, cell->view_$.columns = vxs_layout_$.y;
    cell->view_$.outside = (int2)(vxs_layout_$.z, vxs_layout_$.w);
#if VXS_HAS_OWN_AXES
    cell->view_$.own_x = vxs_own_x_$, cell->view_$.own_y = vxs_own_y_$, cell->view_$.own_z = vxs_own_z_$;
#endif
#if VXS_IS_SLAB_$
    cell->view_$.first = vxs_window_$.x, cell->view_$.held = vxs_window_$.y;
#else
    cell->view_$.first = cell->view_$.held = 0;
#endif
#if VXS_HAS_OWN_SIZE_$
    const int4 size_$ = VXS_FIXED_PITCH_$ ? VXS_FIXED_SIZE_$ : vxs_extent_$;
    cell->view_$.nx = size_$.x, cell->view_$.ny = size_$.y, cell->view_$.nz = size_$.z;
#endif
#if VXS_FIXED_PITCH_$
    cell->view_$.pitch = VXS_FIXED_PITCH_$, cell->view_$.columns = VXS_FIXED_COLUMNS_$;
#endif
#pragma vxs end
}

// The end of the launch's slices, or 0 once the stopping condition has held. The host enqueues
// steps ahead, and those must then do nothing.
VXS_INLINE int vxs_end_slice(VXS_PARAMS)
{
#if VXS_HAS_SCALARS
    if (*(global const uint *)vxs_scalars)
        return 0;
#endif
    return vxs_range.y;
}

// Sets the step and run counters for run number `level` of a fused pass.
VXS_INLINE void vxs_cell_set_level(private vxs_cell_state *cell, int4 time, int level)
{
#if VXS_DEPTH > 1
    cell->step = (uint)time.x + (uint)(time.y + level) / (uint)time.z;
#if VXS_COUNTS_RUNS
    cell->run = cell->first_run + (uint)(time.y + level) % (uint)time.z;
#endif
#endif
}

// Whether first <= i < end, and i is inside the axis or the axis wraps.
VXS_INLINE bool vxs_is_held(bool wraps, int i, int first, int end, int n)
{
    return i >= first && i < end && (wraps || (uint)i < (uint)n);
}

#pragma vxs each member
// The halo that a level of a fused pass computes: the summed reach of all later levels.
#define VXS_BELOW_@(axis, step) ((VXS_DEPTH - 1 - (step)) * VXS_LOW_##axis + VXS_LATER_LOW_##axis##_@)
#define VXS_ABOVE_@(axis, step) ((VXS_DEPTH - 1 - (step)) * VXS_HIGH_##axis + VXS_LATER_HIGH_##axis##_@)
#pragma vxs end

// Whether a compound need not store a volume, because nothing will read it afterwards.
#if VXS_MEMBERS > 1
#define VXS_IS_SKIPPED(parameter) (((parameter) < 32 ? vxs_skipped.x : vxs_skipped.y) >> (parameter) % 32 & 1)
#else
#define VXS_IS_SKIPPED(parameter) 0
#endif

// In a checked run, records the first read beyond the declared reach: its volume, offset and voxel.
VXS_INLINE void vxs_check(VXS_READER_PARAMS, int volume, int dx, int dy, int dz)
{
#if VXS_IS_CHECKED
    const int3 offset = (int3)(dx, dy, dz);
    if (any(offset > VXS_PROMISE) || any(offset < -VXS_PROMISE)) {
        if (atomic_cmpxchg(vxs_report, 0, volume + 1) == 0) {
            vstore3(offset, 0, vxs_report + 1);
            vstore3((int3)(vxs_cell->x, vxs_cell->y, vxs_cell->z), 0, vxs_report + 4);
        }
    }
#endif
}

// Sums and differences of a user's coordinates, which may overflow.
#define VXS_PLUS(a, b) as_int((uint)(a) + (uint)(b))
#define VXS_MINUS(a, b) as_int((uint)(a) - (uint)(b))

#pragma vxs each volume
VXS_INLINE VXS_VOXEL_$ vxs_tap_$(private const vxs_cell_state *cell, int n)
{
    return cell->taps_$[n];
}

VXS_INLINE VXS_VOXEL_$ vxs_box_$(VXS_READER_PARAMS, int first, int dx, int dy, int dz, int cx,
                                 int cy, int cz, int rx, int ry, int rz)
{
    vxs_check(VXS_READER, VXS_PARAMETER_$, dx, dy, dz);
    // Clamped, so that a read beyond the declared reach stays inside the array.
    const int i = VXS_MIN(VXS_MAX(dx, cx - rx), cx + rx) - (cx - rx);
    const int j = VXS_MIN(VXS_MAX(dy, cy - ry), cy + ry) - (cy - ry);
    const int k = VXS_MIN(VXS_MAX(dz, cz - rz), cz + rz) - (cz - rz);
    return vxs_cell->taps_$[first + (k * (2 * ry + 1) + j) * (2 * rx + 1) + i];
}

#if VXS_GATHERS_$
VXS_INLINE void vxs_check_at_$(VXS_READER_PARAMS, int3 at)
{
    const vxs_view view = vxs_cell->view_$;
    if (view.nx == vxs_cell->nx && view.ny == vxs_cell->ny && view.nz == vxs_cell->nz)
        vxs_check(VXS_READER, VXS_PARAMETER_$, VXS_MINUS(at.x, vxs_cell->x),
                  VXS_MINUS(at.y, vxs_cell->y), VXS_MINUS(at.z, vxs_cell->z));
}

VXS_INLINE int3 vxs_fold_at_$(vxs_view view, int3 at)
{
    return (int3)(vxs_fold_any(VXS_RULE_X_$, at.x, view.nx), vxs_fold_any(VXS_RULE_Y_$, at.y, view.ny),
                  vxs_fold_any(VXS_RULE_Z_$, at.z, view.nz));
}

VXS_INLINE VXS_VOXEL_$ vxs_at_$(VXS_READER_PARAMS, int3 at)
{
    const vxs_view view = vxs_cell->view_$;
    vxs_check_at_$(VXS_READER, at);
    const int3 p = vxs_fold_at_$(view, at);
    const VXS_VOXEL_$ voxel = vxs_load_$(vxs_source_$, view, p.x, p.y, p.z);
    return vxs_pad_$(view, true, at.x, at.y, at.z, voxel);
}

VXS_INLINE VXS_VOXEL_$ vxs_near_$(VXS_READER_PARAMS, int dx, int dy, int dz)
{
    return vxs_at_$(VXS_READER, (int3)(VXS_PLUS(vxs_cell->x, dx), VXS_PLUS(vxs_cell->y, dy),
                                       VXS_PLUS(vxs_cell->z, dz)));
}

// Positions and samples are in VXS_REAL_$: double for a volume of doubles, and else float.
#define VXS_PLACE_$ VXS_PASTE(VXS_REAL_$, 3)

// Linear interpolation. It is exact for t = 0 and for a = b, and one infinity gives no NaN.
VXS_INLINE VXS_SAMPLE_$ vxs_blend_$(VXS_SAMPLE_$ a, VXS_SAMPLE_$ b, VXS_REAL_$ t)
{
    return t == 0.0f ? a : a == b ? a : (1.0f - t) * a + t * b;
}

// Finds the voxels on either side of a position on one axis, and returns its fraction. It takes one
// axis at a time, since a CPU's compiler does not vectorise a loop that computes with vectors.
VXS_INLINE VXS_REAL_$ vxs_bracket_$(int from, VXS_REAL_$ offset, private int *a, private int *b)
{
    // This also turns NaN into a coordinate that an int can hold.
    offset = VXS_MAX(offset, (VXS_REAL_$)-0x1p30f);
    offset = VXS_MIN(offset, (VXS_REAL_$)0x1p30f);
    const int below = (int)offset - (offset < (VXS_REAL_$)(int)offset); // PoCL's floor() is slow.
    const VXS_REAL_$ t = offset - (VXS_REAL_$)below;
    *a = (int)((uint)from + (uint)below);
    *b = (int)((uint)*a + (t > 0));
    return t;
}

VXS_INLINE VXS_SAMPLE_$ vxs_sample_from_$(VXS_READER_PARAMS, int3 from, VXS_PLACE_$ offset)
{
    int ax, ay, az, bx, by, bz;
    const VXS_PLACE_$ t = (VXS_PLACE_$)(vxs_bracket_$(from.x, offset.x, &ax, &bx),
                                        vxs_bracket_$(from.y, offset.y, &ay, &by),
                                        vxs_bracket_$(from.z, offset.z, &az, &bz));
    const int3 a = (int3)(ax, ay, az), b = (int3)(bx, by, bz);
    vxs_check_at_$(VXS_READER, a);
    vxs_check_at_$(VXS_READER, b);

    const vxs_view view = vxs_cell->view_$;
    const bool is_inside = VXS_MAX((uint)a.x, (uint)b.x) < (uint)view.nx &&
                           VXS_MAX((uint)a.y, (uint)b.y) < (uint)view.ny &&
                           VXS_MAX((uint)a.z, (uint)b.z) < (uint)view.nz;
    int3 p = a, q = b;
    if (VXS_FIXED_SIZE_$.x || !is_inside) // A branch would stop a loop from being vectorised.
        p = vxs_fold_at_$(view, a), q = vxs_fold_at_$(view, b);
    VXS_VOXEL_$ corners[8];
#pragma unroll
    for (int n = 0; n < 8; n++)
        corners[n] = vxs_load_$(vxs_source_$, view, n & 1 ? q.x : p.x, n & 2 ? q.y : p.y, n & 4 ? q.z : p.z);
    if (!is_inside) {
#pragma unroll
        for (int n = 0; n < 8; n++)
            corners[n] = vxs_pad_$(view, true, n & 1 ? b.x : a.x, n & 2 ? b.y : a.y, n & 4 ? b.z : a.z, corners[n]);
    }
#define VXS_CORNER(n) VXS_PASTE(convert_, VXS_SAMPLE_$)(corners[n])
#define VXS_ALONG_X(n) vxs_blend_$(VXS_CORNER(n), VXS_CORNER(n + 1), t.x)
    return vxs_blend_$(vxs_blend_$(VXS_ALONG_X(0), VXS_ALONG_X(2), t.y),
                       vxs_blend_$(VXS_ALONG_X(4), VXS_ALONG_X(6), t.y), t.z);
#undef VXS_ALONG_X
#undef VXS_CORNER
}

VXS_INLINE VXS_SAMPLE_$ vxs_sample_$(VXS_READER_PARAMS, VXS_PLACE_$ at)
{
    return vxs_sample_from_$(VXS_READER, (int3)0, at);
}
#endif
#pragma vxs end
