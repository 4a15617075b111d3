// Fused passes for GPUs. A group takes a tile of x and y and streams along z. Each work-item keeps
// its patches of the latest slices of every level in registers (tile_patches.cl), and exchanges
// only their edges (tile_edges.cl). A slice that one level finishes enters the windows of the
// levels that read it. lib/plan/levels.h explains members, levels and lags.
//
// Each level makes the tile's rim invalid by one more reach, so tiles overlap and store only their
// middle.

#define VXS_LEVELS (VXS_DEPTH * VXS_MEMBERS)

// Most of these are copies of one another or are never read, and the compiler drops them.
typedef struct vxs_registers {
#pragma vxs each volume
    VXS_VOXEL_$ loaded_$[VXS_VOXELS];                                 // The next slice.
    VXS_VOXEL_$ history_$[1 + VXS_LEVELS][VXS_HISTORY_$ * VXS_VOXELS]; // From memory, and from each level.
#pragma vxs end
#pragma vxs each member
#pragma vxs each input
    VXS_VOXEL_$ window_@_$[VXS_DEPTH][VXS_WINDOW_@_$];
#pragma vxs end
#pragma vxs end
} vxs_registers;

// A group's range along z.
typedef struct vxs_sweep {
    int z0, z1; // The slices that it stores.
    int end;    // Where the front of the sweep stops. The levels lag behind the front.
} vxs_sweep;

#pragma vxs each member
// Often a level's window already holds the slice whose edges it needs next. Those edges are written
// one level early, so that the writes overlap with arithmetic.
#pragma vxs each input
#define VXS_IS_EARLY_@_$ (VXS_LEAD_@_$ == 0 && VXS_HIGH_Z_@_$ > 0)
#pragma vxs end

VXS_INLINE void vxs_offer_early_@(private const vxs_item *item, private const vxs_registers *held, int step,
                                  local vxs_edges *set)
{
#pragma vxs each input
    if (VXS_IS_EARLY_@_$)
        vxs_offer_@_$(item, held->window_@_$[step], 1, VXS_EDGES_OF_@_$(set));
#pragma vxs end
}

// Moves a level's windows on to slice z, and fills their halos.
VXS_INLINE void vxs_gather_@(private const vxs_cell_state *cell, private const vxs_item *item,
                             private vxs_registers *held, int step, int z, local vxs_edges *set)
{
#pragma vxs each input
    const int writer_$ = VXS_MAX(step * VXS_MEMBERS + VXS_WRITER_@_$, -1);
    const int delay_$ = VXS_LAG_Z_@ - VXS_HIGH_Z_@_$ -
                        (writer_$ < 0 ? VXS_LOAD_LAG_Z_$ - step * VXS_HIGH_Z : VXS_WRITER_LAG_Z_@_$);
    if (VXS_IS_FIRST_@_$ && step == 0)
        vxs_record_$(held->loaded_$, held->history_$[0]);
    vxs_push_@_$(held->history_$[1 + writer_$] + delay_$ * VXS_VOXELS, held->window_@_$[step]);
    if (!VXS_IS_EARLY_@_$)
        vxs_offer_@_$(item, held->window_@_$[step], VXS_LEAD_@_$, VXS_EDGES_OF_@_$(set));
#pragma vxs end
    if (VXS_REACH_X || VXS_REACH_Y)
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma vxs each input
    vxs_accept_@_$(item, held->window_@_$[step], VXS_EDGES_OF_@_$(set));
    vxs_mend_@_$(item, cell->view_$, z, held->window_@_$[step]);
#pragma vxs end
}

// Starts to load the slices that the member will need when the front is at `front`.
VXS_INLINE void vxs_look_ahead_@(private const vxs_cell_state *cell, private const vxs_item *item,
                                 private vxs_registers *held, int front, VXS_PARAMS)
{
#pragma vxs each input
#if VXS_IS_FIRST_@_$
    vxs_load_patch_$(vxs_source_$, cell->view_$, item, front - VXS_LOAD_LAG_Z_$, held->loaded_$);
#endif
#pragma vxs end
}

// Whether a voxel's result affects what the group stores. Other voxels may have invalid inputs,
// which is harmless unless the body uses them as an index.
VXS_INLINE bool vxs_is_needed_@(private const vxs_cell_state *cell, private const vxs_item *item,
                                vxs_sweep sweep, int step, int i, int j, int z)
{
    const int x0 = get_group_id(0) * VXS_MIDDLE_X, y0 = get_group_id(1) * VXS_MIDDLE_Y;
    return vxs_is_held(VXS_WRAPS_X, item->x + i, x0 - VXS_BELOW_@(X, step), x0 + VXS_MIDDLE_X + VXS_ABOVE_@(X, step), cell->nx) &&
           vxs_is_held(VXS_WRAPS_Y, item->y + j, y0 - VXS_BELOW_@(Y, step), y0 + VXS_MIDDLE_Y + VXS_ABOVE_@(Y, step), cell->ny) &&
           vxs_is_held(VXS_WRAPS_Z, z, sweep.z0 - VXS_BELOW_@(Z, step), sweep.z1 + VXS_ABOVE_@(Z, step), cell->nz);
}

// Runs the body on the patch of slice z, and stores what no later level changes.
VXS_INLINE void vxs_compute_@(private vxs_cell_state *cell, private const vxs_item *item,
                              private vxs_registers *held, vxs_sweep sweep, int step, int z, VXS_PARAMS)
{
#pragma vxs each output
    VXS_VOXEL_$ results_$[VXS_VOXELS], rounded_$[VXS_VOXELS];
#pragma vxs end
    cell->z = vxs_slice(z, cell->nz);
    vxs_cell_set_level(cell, vxs_time, step);
    VXS_UNROLLED (int v = 0; v < VXS_VOXELS; v++) {
        const int i = v % VXS_RUN, j = v / VXS_RUN;
        cell->x = item->xs[i], cell->y = item->ys[j];
#pragma vxs each output
        cell->value_$ = 0;
#pragma vxs end
#pragma vxs each input
#define VXS_TAKE(n, dx, dy, dz) cell->taps_$[n] = VXS_AT_@_$(i + dx, j + dy, dz);
        {
            private const VXS_VOXEL_$ *window = held->window_@_$[step];
            cell->value_$ = VXS_AT_@_$(i, j, 0);
            VXS_TAPS_@_$(VXS_TAKE)
        }
#undef VXS_TAKE
#pragma vxs end
        if (!VXS_INDEXES_@ || vxs_is_needed_@(cell, item, sweep, step, i, j, z))
            VXS_CALL_BODY_@(cell);
#pragma vxs each output
        results_$[v] = cell->value_$;
        rounded_$[v] = vxs_round_$(cell->value_$);
#pragma vxs end
    }
#pragma vxs each output
    vxs_record_$(rounded_$, held->history_$[1 + step * VXS_MEMBERS + @]);
#pragma vxs end

    VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++) {
        if (step < VXS_DEPTH - 1 || z < sweep.z0 || z >= sweep.z1 || !vxs_stores_row(cell, item, j))
            continue;
#pragma vxs each output
        if (VXS_IS_LAST_@_$ && (VXS_IS_READ_$ || !VXS_IS_SKIPPED(VXS_PARAMETER_$)))
            vxs_store_run_$(vxs_target_$, cell->view_$, item->x, item->y + j, z, results_$ + j * VXS_RUN);
#pragma vxs end
    }
}
#pragma vxs end

// Until the windows have filled, the bodies run on dummy values. Those are ones, since a compiler
// may treat a division by a constant zero as unreachable.
VXS_INLINE void vxs_fill_registers(private vxs_registers *held)
{
#pragma vxs each volume
    VXS_UNROLLED (int level = 0; level <= VXS_LEVELS; level++)
        VXS_UNROLLED (int n = 0; n < VXS_HISTORY_$ * VXS_VOXELS; n++)
            held->history_$[level][n] = 1;
#pragma vxs end
    VXS_UNROLLED (int step = 0; step < VXS_DEPTH; step++) {
#pragma vxs each member
#pragma vxs each input
        VXS_UNROLLED (int n = 0; n < VXS_WINDOW_@_$; n++)
            held->window_@_$[step][n] = 1;
#pragma vxs end
#pragma vxs end
    }
}

// Advances the levels of one step by one slice. A *turn* is one iteration of the main loop, and `n`
// counts these advances within it.
#define VXS_TAKE_STEP(n, which_slice, which_step)                                                                      \
    {                                                                                                                  \
        const int front = turn + (which_slice), step = (which_step);                                                   \
        const int next = VXS_MIN(front + 1, sweep.end - 1);                                                            \
#pragma vxs each member
        {                                                                                                              \
            const int z = front - step * VXS_HIGH_Z - VXS_LAG_Z_@;                                                     \
            const int set = ((turn - first) * VXS_LEVELS + (n) * VXS_MEMBERS + @) & 1;                                 \
            vxs_gather_@(&cell, &item, &held, step, z, sets + set);                                                    \
            VXS_PASTE(vxs_offer_early_, VXS_NEXT_@)(&item, &held, (step + (VXS_NEXT_@ == 0)) % VXS_DEPTH, sets + !set);\
            if (step == 0 && VXS_LOADS_EARLY)                                                                          \
                vxs_look_ahead_@(&cell, &item, &held, next, VXS_ARGS);                                                 \
            vxs_compute_@(&cell, &item, &held, sweep, step, z, VXS_ARGS);                                              \
            if (step == 0 && !VXS_LOADS_EARLY)                                                                         \
                vxs_look_ahead_@(&cell, &item, &held, next, VXS_ARGS);                                                 \
        }                                                                                                              \
#pragma vxs end
    }

__attribute__((reqd_work_group_size(VXS_ITEMS, 1, 1))) kernel void vxs_main(VXS_PARAMS)
{
    local vxs_edges sets[2]; // Used alternately, so that one barrier for each level is enough.
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_item item;
    vxs_find_patch(&cell, &item);
    // Without taps a volume is updated in place, so a surplus work-item would load what another
    // stores.
    if (!VXS_REACH_X && !VXS_REACH_Y && (item.x >= cell.nx || item.y >= cell.ny))
        return;
    vxs_sweep sweep;
    sweep.z0 = vxs_range.x + vxs_range.w * get_group_id(2);
    sweep.z1 = VXS_MIN(sweep.z0 + vxs_range.w, vxs_end_slice(VXS_ARGS));
    const int first = sweep.z0 - VXS_DEPTH * VXS_LOW_Z;
    sweep.end = sweep.z0 < sweep.z1 ? sweep.z1 + VXS_DEPTH * VXS_HIGH_Z : first;

    vxs_registers held;
#pragma vxs each member
    vxs_look_ahead_@(&cell, &item, &held, first, VXS_ARGS);
#pragma vxs end
    vxs_fill_registers(&held);
    vxs_offer_early_0(&item, &held, 0, sets);

    // Unrolled over several slices, so that shifting a window is mostly a renaming of registers.
    for (int turn = first; turn < sweep.end; turn += VXS_BLOCK_Z) {
#ifndef VXS_LOSES_UNROLLING
        VXS_UNROLLED (int n = 0; n < VXS_BLOCK_Z * VXS_DEPTH; n++)
            VXS_TAKE_STEP(n, n / VXS_DEPTH, n % VXS_DEPTH)
#else // Intel's compiler does not unroll so long a loop, and would keep the windows in memory.
#define VXS_STEP(k) if (k < VXS_DEPTH) VXS_TAKE_STEP(slice * VXS_DEPTH + k, slice, k)
        VXS_UNROLLED (int slice = 0; slice < VXS_BLOCK_Z; slice++) {
            VXS_STEP(0) VXS_STEP(1) VXS_STEP(2) VXS_STEP(3) VXS_STEP(4) VXS_STEP(5) VXS_STEP(6) VXS_STEP(7)
        }
#endif
    }
}
