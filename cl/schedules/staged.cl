// The staged schedule, for the built-in filters whose window is an argument. A group takes a tile of
// rows. It copies what they need into local memory, through the boundary rules, and folds the taps
// into each voxel's state. A window that does not fit is staged in chunks, so the cost of a tap
// hardly depends on the window's size. Taps are folded in the order z, y, x, with x fastest.
//
// The stencil's parameters are the source, the result, `int3 first`, `int3 last`, `int2 how`, a table
// of weights, a range and a table of runs. Its body is not run. Instead its file defines these, for
// LANES() elements:
//
//     fold                              the state of a voxel
//     FOLD_WAYS, FOLD_PASSES            bounds for how.x, and for the times that the window is gone through
//     FOLD_HAS_RUNS                     whether only the runs of a footprint are folded, in their order
//     FOLD_IS_LINE                      whether the window is a line, in the order of vxs_sweep_line()
//     fold_is_least(how)                whether the state is just the least key
//     fold_way(how, pass)               how.x for one pass. The inner loops have it as a constant.
//     fold_is_keyed(how)                whether values need fold_key(), and no weights
//     fold_key(value, how)              a value as fold_take() wants it, in an integer's bits
//     fold_begin(how, taps)             the first state
//     fold_take(&state, how, key, weight)
//     fold_end_pass(&state, how, pass, taps)  whether another pass is needed
//     fold_result(state, how, range)
//
// A block is the VXS_STATES states that a work-item keeps in registers. On a CPU they are vectors
// along x, and one work-item takes all the blocks of a tile. On a GPU they are single elements along
// the window's innermost axis, so that a value is loaded once for the whole block.

#define VXS_IS_ALONE (VXS_BLOCK_X > 1)
#define VXS_STATES VXS_BLOCK_Y
#define VXS_CAPACITY VXS_BLOCK_Z // In voxels.
#define VXS_HALF (VXS_CAPACITY / 32 * 16)
#define VXS_BLOCKS VXS_TILE_Y    // For each work-item.
#define VXS_SLOTS (VXS_CHANNELS_0 == 3 ? 4 : VXS_CHANNELS_0)

// lib/plan/staged.c has the same units.
#if VXS_IS_ALONE
#define VXS_WIDTH_UNIT (16 * VXS_STATES)
#define VXS_ALIGNMENT 16
#define VXS_ITEM 0
#define VXS_ITEMS 1
#define VXS_BARRIER()
#define VXS_AS_ELEMENTS VXS_PASTE(as_, VXS_ELEMENTS_0(16))
#ifdef VXS_UNALIGNED // row_copy.cl says why this avoids vload16().
#define VXS_GET(at) (((local const struct __attribute__((packed)) { VXS_ELEMENTS_0(16) all; } *)(at))->all)
#else
#define VXS_GET(at) vload16(0, at)
#endif
#define VXS_PUT(at, value) (*(local VXS_ELEMENTS_0(16) *)(at) = (value))
#else
#define VXS_WIDTH_UNIT (VXS_STATES > 8 ? VXS_STATES : 8)
#define VXS_ALIGNMENT 4
#define VXS_ITEM ((int)get_local_id(0))
#define VXS_ITEMS ((int)get_local_size(0))
#define VXS_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define VXS_AS_ELEMENTS VXS_PASTE(as_, VXS_ELEMENT_0)
#define VXS_GET(at) (*(at))
#define VXS_PUT(at, value) (*(at) = (value))
#endif
#if VXS_ELEMENT_BYTES_0 == 8
#define VXS_KEY LANES(long)
#define VXS_AS_KEY LANES(as_long)
#else
#define VXS_KEY LANES(int)
#define VXS_AS_KEY LANES(as_int)
#endif
#define VXS_EACH_STATE(m) _Pragma("unroll") for (int m = 0; m < VXS_STATES; m++)
#define VXS_EACH_BLOCK(b) for (int b = 0; b < (VXS_IS_ALONE ? blocks : 1); b++)
#define VXS_LOOP _Pragma("unroll 1") for

typedef struct vxs_tile {
    int x, y, z, width, rows;
    int row_y, row_z; // From one row to the next.
    int pitch;        // Voxels of local memory for a row.
    int along_rows;   // The window is one voxel wide.
} vxs_tile;

VXS_INLINE int vxs_round_up(int n, int unit)
{
    return (n + unit - 1) / unit * unit;
}

// The pitch is an odd number of banks or cache lines, which avoids conflicts between rows.
VXS_INLINE int vxs_pitch_for(int voxels)
{
    return vxs_round_up(voxels + VXS_ALIGNMENT - 1, VXS_ALIGNMENT) | (VXS_IS_ALONE ? 16 : 1);
}

// The group's tile, without its pitch. Its rows are stacked along z if the window is flat in y, and
// else along y.
VXS_INLINE vxs_tile vxs_own_tile(int nx, int ny, int4 range, int first_band, int3 window)
{
    const int across = get_num_groups(0), width = vxs_round_up((nx + across - 1) / across, VXS_WIDTH_UNIT);
    vxs_tile tile = {.row_z = window.y == 1 && window.z > 1, .along_rows = window.x == 1 && !FOLD_HAS_RUNS};
    tile.row_y = !tile.row_z;
    tile.x = get_group_id(0) * width;
    tile.y = (first_band + get_group_id(1)) * range.z;
    tile.z = range.x + get_group_id(2) * range.w;
    tile.width = VXS_MIN(width, nx - tile.x);
    tile.rows = tile.row_z ? VXS_MIN(range.w, range.y - tile.z) : VXS_MIN(range.z, ny - tile.y);
    return tile;
}

// The taps that can be staged at once: whole rows of the window, or else a part of one row.
VXS_INLINE int2 vxs_largest_chunk(vxs_tile tile, int window_width, int capacity)
{
    const int rows = capacity / vxs_pitch_for(tile.width + window_width - 1) - tile.rows + 1;
    return rows > 0 ? (int2)(window_width, rows)
                    : (int2)(capacity / tile.rows - tile.width - 3 * VXS_ALIGNMENT, 1);
}

// The element at which block n starts.
VXS_INLINE int vxs_block_start(vxs_tile tile, uint n)
{
    const bool lies_along_rows = !VXS_IS_ALONE && tile.along_rows;
    const uint count = lies_along_rows ? tile.width * VXS_SLOTS : tile.rows;
    const uint high = n / count, low = n - high * count;
    if (lies_along_rows)
        return high * VXS_STATES * tile.pitch * VXS_SLOTS + low;
    return low * tile.pitch * VXS_SLOTS +
           (VXS_IS_ALONE ? high * VXS_STATES * 16 : high / VXS_SLOTS * VXS_STATES * VXS_SLOTS + high % VXS_SLOTS);
}

#if VXS_IS_ALONE

// Copies a part of the volume into local memory. Each row starts with `lead` spare voxels, which
// align the loads. From x = `needed` on, taps serve only voxels outside the volume, so zeros will
// do.
VXS_INLINE void vxs_stage(VXS_SOURCE_0 source, vxs_view view, vxs_tile part, int lead, int needed, int2 how,
                          local VXS_VOXEL_0 *staged)
{
    const int start = part.x - lead, end = part.x + part.width;
    const int inside = VXS_MAX(start, 0), beyond = VXS_MIN(end, view.nx), last = VXS_MIN(end, needed);
    // Zeroes the unused fourth slot, where a search might never end.
    const int spare = VXS_CHANNELS_0 == 3 ? 0 : -1;
    const VXS_KEY used = (VXS_KEY)(-1, -1, -1, spare, -1, -1, -1, spare, -1, -1, -1, spare, -1, -1, -1, spare);
    VXS_LOOP (int r = 0; r < part.rows; r++, staged += part.pitch) {
        const int y = part.y + r * part.row_y, z = part.z + r * part.row_z;
        const int j = vxs_fold_any(VXS_RULE_Y_0, y, view.ny), k = vxs_fold_any(VXS_RULE_Z_0, z, view.nz);
        if (inside < beyond)
            vxs_load_row_0(source, view, inside, beyond - inside, j, k, staged + (inside - start));
        const bool pads = VXS_PADS_ROWS_0 && ((uint)y >= (uint)view.ny || (uint)z >= (uint)view.nz);
        for (int x = inside; pads && x < beyond; x++)
            staged[x - start] = vxs_pad_0(view, true, 0, y, z, staged[x - start]);
        VXS_LOOP (int x = part.x < 0 ? part.x : VXS_MAX(part.x, view.nx); x < last; x = x == -1 ? view.nx : x + 1) {
            const VXS_VOXEL_0 voxel = vxs_load_0(source, view, vxs_fold_any(VXS_RULE_X_0, x, view.nx), j, k);
            staged[x - start] = vxs_pad_0(view, true, x, y, z, voxel);
        }
        for (int x = VXS_MAX(last, part.x); x < end; x++)
            staged[x - start] = 0;
        local VXS_ELEMENT_0 *at = (local VXS_ELEMENT_0 *)staged;
        VXS_LOOP (int i = 0; fold_is_keyed(how) && i < (end - start) * VXS_SLOTS; i += 16)
            VXS_PUT(at + i, VXS_AS_ELEMENTS(fold_key(VXS_GET(at + i), how) & used));
    }
}

VXS_INLINE void vxs_fold_line(private fold *states, int2 how, local const VXS_ELEMENT_0 *at, int step, int count,
                              constant VXS_ELEMENT_0 *weights)
{
    VXS_LOOP (int i = 0; i < count; i++, at += step)
        VXS_EACH_STATE (m)
            fold_take(&states[m], how, VXS_AS_KEY(VXS_GET(at + 16 * m)), weights + i);
}

VXS_INLINE void vxs_store_tile(VXS_TARGET_1 target, vxs_view view, vxs_tile tile, local const VXS_VOXEL_0 *staged)
{
    VXS_LOOP (int r = 0; r < tile.rows; r++, staged += tile.pitch)
        vxs_store_row_1(target, view, tile.x, tile.width, tile.y + r * tile.row_y, tile.z + r * tile.row_z, staged);
}

#else

// Divides the runs of some rows among the group's work-items, with no division in the loop.
#define VXS_EACH_RUN(i, r, width, rows)                                                            \
    const uint runs = (uint)(width + VXS_RUN - 1) / VXS_RUN, down = VXS_ITEMS / runs, across = VXS_ITEMS - down * runs; \
    VXS_LOOP (uint r = VXS_ITEM / runs, i = VXS_ITEM - r * runs; r < rows;                         \
              i += across, r += down + (i >= runs), i -= i >= runs ? runs : 0)

VXS_INLINE void vxs_stage(VXS_SOURCE_0 source, vxs_view view, vxs_tile part, int lead, int needed, int2 how,
                          local VXS_VOXEL_0 *staged)
{
    VXS_EACH_RUN (i, r, lead + part.width, part.rows) {
        const int x = part.x - lead + i * VXS_RUN, y = part.y + r * part.row_y, z = part.z + r * part.row_z;
        const int j = vxs_fold_any(VXS_RULE_Y_0, y, view.ny), k = vxs_fold_any(VXS_RULE_Z_0, z, view.nz);
        VXS_VOXEL_0 run[VXS_RUN];
        if (x >= 0 && x + VXS_RUN <= view.nx) {
            vxs_load_run_0(source, view, x, j, k, run);
        } else {
#pragma unroll
            for (int n = 0; n < VXS_RUN; n++)
                run[n] = vxs_load_0(source, view, vxs_fold_any(VXS_RULE_X_0, x + n, view.nx), j, k);
        }
#pragma unroll
        for (int n = 0; n < VXS_RUN; n++) {
            const VXS_VOXEL_0 voxel = vxs_pad_0(view, true, x + n, y, z, run[n]);
            local VXS_ELEMENT_0 *at = (local VXS_ELEMENT_0 *)(staged + r * part.pitch + i * VXS_RUN + n);
            VXS_ELEMENT_0 slots[VXS_SLOTS] = {0};
            VXS_UNPACK_0(slots, voxel);
#pragma unroll
            for (int c = 0; c < VXS_SLOTS; c++)
                at[c] = VXS_AS_ELEMENTS(fold_key(slots[c], how));
        }
    }
}

// `held` is a circular buffer of the values under the block. It comes round after VXS_STATES taps.
VXS_INLINE void vxs_fold_line(private fold *states, int2 how, local const VXS_ELEMENT_0 *at, int step, int count,
                              constant VXS_ELEMENT_0 *weights)
{
    VXS_KEY held[VXS_STATES];
#pragma unroll
    for (int m = 0; m < VXS_STATES - 1; m++, at += step)
        held[m] = VXS_AS_KEY(*at);
#define VXS_SLIDE(i)                                                                               \
    held[(i + VXS_STATES - 1) % VXS_STATES] = VXS_AS_KEY(*at), at += step;                       \
    VXS_EACH_STATE (m)                                                                            \
        fold_take(&states[m], how, held[(i + m) % VXS_STATES], weights + i);
    VXS_LOOP (; count >= VXS_STATES; count -= VXS_STATES, weights += VXS_STATES)
        VXS_EACH_STATE (i) {
            VXS_SLIDE(i)
        }
#pragma unroll
    for (int i = 0; i < VXS_STATES - 1; i++)
        if (i < count) {
            VXS_SLIDE(i)
        }
}

VXS_INLINE void vxs_store_tile(VXS_TARGET_1 target, vxs_view view, vxs_tile tile, local const VXS_VOXEL_0 *staged)
{
    VXS_EACH_RUN (i, r, tile.width, tile.rows) {
        VXS_VOXEL_0 run[VXS_RUN];
#pragma unroll
        for (int n = 0; n < VXS_RUN; n++)
            run[n] = staged[r * tile.pitch + i * VXS_RUN + n];
        vxs_store_run_1(target, view, tile.x + i * VXS_RUN, tile.y + r * tile.row_y, tile.z + r * tile.row_z, run);
    }
}

#endif

// Folds `chunk.y` rows of `chunk.x` taps into a block.
VXS_INLINE void vxs_fold_chunk(private fold *kept, int2 how, vxs_tile tile, int2 chunk,
                               local const VXS_ELEMENT_0 *at, constant VXS_ELEMENT_0 *weights)
{
    const int pitch = tile.pitch * VXS_SLOTS, step = tile.along_rows ? pitch : VXS_SLOTS;
    const int lines = tile.along_rows ? 1 : chunk.y, count = tile.along_rows ? chunk.y : chunk.x;
    fold states[VXS_STATES];
    VXS_EACH_STATE (m)
        states[m] = kept[m];
#define VXS_FOLD_IF(way)                                                                           \
    if (way < FOLD_WAYS && (how.x == way || FOLD_WAYS == 1))                                       \
        VXS_LOOP (int j = 0; j < lines; j++)                                                       \
            vxs_fold_line(states, (int2)(way, how.y), at + j * pitch, step, count, weights + j * count);
    VXS_FOLD_IF(0) else VXS_FOLD_IF(1) else VXS_FOLD_IF(2)
    VXS_EACH_STATE (m)
        kept[m] = states[m];
}

// A footprint is a list of runs of taps along x; see lib/ops/filters/footprint.h. For a minimum,
// each staged key is first replaced by the least of `span` keys along x. A long run then needs only
// two taps.

#define VXS_RUN_X(run) ((run) & 1023)
#define VXS_RUN_ROW(run) ((run) >> 10 & 1023)
#define VXS_RUN_LENGTH(run) ((run) >> 20)
#define VXS_SHORT_RUN (VXS_IS_ALONE ? 7 : 4) // Up to this length, taking every tap costs less.

// Doubles the span in place. Keys whose span leaves their row become meaningless, and are not used.
VXS_INLINE void vxs_widen(local VXS_ELEMENT_0 *elements, int count, int shift)
{
    enum { AT_ONCE = VXS_IS_ALONE ? 1 : 4 };
    const int stride = VXS_ITEMS * VXS_BLOCK_X;
    VXS_LOOP (int start = 0; start < count - shift; start += AT_ONCE * stride) {
        VXS_KEY least[AT_ONCE];
#define VXS_EACH_PLACE(m, i)                                                                       \
    _Pragma("unroll") for (int m = 0, i = start + VXS_ITEM; m < AT_ONCE; m++, i += stride) if (i < count - shift)
        VXS_EACH_PLACE (m, i) {
            const VXS_KEY here = VXS_AS_KEY(VXS_GET(elements + i)), there = VXS_AS_KEY(VXS_GET(elements + i + shift));
            least[m] = here < there ? here : there;
        }
        VXS_BARRIER();
        VXS_EACH_PLACE (m, i)
            VXS_PUT(elements + i, VXS_AS_ELEMENTS(least[m]));
    }
}

// Folds into a block the parts of `count` runs that lie in a chunk. The chunk starts at tap
// `start`.
VXS_INLINE void vxs_fold_runs(private fold *kept, int2 how, int pitch, int2 start, int2 chunk, int span,
                              local const VXS_ELEMENT_0 *at, constant int *runs, int count,
                              constant VXS_ELEMENT_0 *weights, int window_width)
{
    fold states[VXS_STATES];
    VXS_EACH_STATE (m)
        states[m] = kept[m];
    VXS_LOOP (int n = 0; n < count; n++) {
        const int run = runs[n], row = VXS_RUN_ROW(run) - start.y, x = VXS_MAX(VXS_RUN_X(run) - start.x, 0);
        const int length = VXS_MIN(VXS_RUN_X(run) + VXS_RUN_LENGTH(run) - start.x, chunk.x) - x;
        if ((uint)row >= (uint)chunk.y || length <= 0)
            continue;
        local const VXS_ELEMENT_0 *line = at + (row * pitch + x) * VXS_SLOTS;
#define VXS_FOLD_RUN(way, at, count)                                                               \
    vxs_fold_line(states, (int2)(way, how.y), at, VXS_SLOTS, count, weights + row * window_width + x)
        if (span > 1) {
            VXS_FOLD_RUN(0, line, 1);
            VXS_FOLD_RUN(0, line + (length - span) * VXS_SLOTS, 1);
        } else if (how.x == 0) {
            VXS_FOLD_RUN(0, line, length);
        } else {
            VXS_FOLD_RUN(1, line, length);
        }
    }
    VXS_EACH_STATE (m)
        kept[m] = states[m];
}

// Folds `count` pairs of taps, going forwards from `left` and backwards from `right`: their sums if
// `sign` is 1, their differences if it is -1, and the left tap alone if it is 0. A GPU takes
// several pairs at once, which share most of their loads.
VXS_INLINE void vxs_fold_pairs(private fold *states, int2 how, int sign, local const VXS_ELEMENT_0 *left,
                               local const VXS_ELEMENT_0 *right, int step, int count, constant VXS_ELEMENT_0 *weights)
{
    enum { AT_ONCE = VXS_IS_ALONE || VXS_STATES == 1 ? 1 : 4 };
#define VXS_TAP(at, i) VXS_GET(at + (VXS_IS_ALONE ? 16 * m : ((i) + m) * step))
#define VXS_PAIR(i) (sign > 0 ? VXS_TAP(left, i) + VXS_TAP(right, -i) : VXS_TAP(left, i) - VXS_TAP(right, -i))
#define VXS_FOLD_PAIRS(n)                                                                          \
    VXS_LOOP (; count >= n; count -= n, weights += n, left += n * step, right -= n * step)         \
        _Pragma("unroll") for (int i = 0; i < n; i++)                                              \
            VXS_EACH_STATE (m)                                                                     \
                fold_take(&states[m], how, VXS_AS_KEY(sign ? VXS_PAIR(i) : VXS_TAP(left, i)), weights + i);
    if (AT_ONCE > 1)
        VXS_FOLD_PAIRS(AT_ONCE)
    VXS_FOLD_PAIRS(1)
}

// Folds a line in SciPy's order. If how.y is 1 or -1, the middle tap comes first, and then the sums
// or differences of opposite taps, from the ends inwards. If it is 0, the last tap comes first. A
// line that does not fit is staged `most` taps at a time, with their opposites in the second half
// of `staged`.
VXS_INLINE void vxs_sweep_line(VXS_SOURCE_0 source, vxs_view view, vxs_tile tile, int3 first, int taps, int most,
                               int2 how, constant VXS_ELEMENT_0 *weights, local VXS_VOXEL_0 *staged,
                               private fold (*kept)[VXS_STATES], private const int *starts, int blocks)
{
    const int leader = how.y ? taps / 2 : taps - 1, step = (tile.along_rows ? tile.pitch : 1) * VXS_SLOTS;
    int start = 0, end = most ? 0 : leader;
    VXS_LOOP (bool leads = true; leads || start < leader; leads = false, start = end, end = VXS_MIN(end + most, leader)) {
        const int length = !most ? taps : leads ? 1 : end - start;
        int left = 0, right = 0;
        VXS_LOOP (int side = 0; side <= (!leads && how.y); side++) {
            const int tap = side ? taps - end : leads && most ? leader : start, x = tile.along_rows ? 0 : tap;
            const int wider = tile.along_rows ? 0 : length - 1;
            vxs_tile part = tile;
            part.x += first.x + x, part.y += first.y + (tap - x) * tile.row_y, part.z += first.z + (tap - x) * tile.row_z;
            part.width += wider, part.rows += length - 1 - wider;
            const int lead = part.x & (VXS_ALIGNMENT - 1);
            vxs_stage(source, view, part, lead, view.nx + first.x + x + wider, how, staged + side * VXS_HALF);
            left = side ? left : lead * VXS_SLOTS;
            right = (side * VXS_HALF + lead) * VXS_SLOTS + (length - 1) * step;
        }
        VXS_BARRIER();
        VXS_EACH_BLOCK (b) {
            if (VXS_ITEM + b >= blocks)
                continue;
            local const VXS_ELEMENT_0 *at = (local const VXS_ELEMENT_0 *)staged + starts[b];
            fold states[VXS_STATES];
            VXS_EACH_STATE (m)
                states[m] = kept[b][m];
            if (leads)
                vxs_fold_pairs(states, how, 0, at + left + (most ? 0 : leader * step), at, step, 1, weights + leader);
#define VXS_FOLD_WITH(sign)                                                                        \
    if (how.y == sign)                                                                             \
        vxs_fold_pairs(states, how, sign, at + left, at + right, step, end - start, weights + start);
            VXS_FOLD_WITH(1) else VXS_FOLD_WITH(-1) else VXS_FOLD_WITH(0)
            VXS_EACH_STATE (m)
                kept[b][m] = states[m];
        }
        VXS_BARRIER();
    }
}

kernel void vxs_main(VXS_PARAMS)
{
    // The last vector that vxs_widen() loads may end past the tile.
    local VXS_VOXEL_0 staged[VXS_CAPACITY + (FOLD_HAS_RUNS ? VXS_BLOCK_X / VXS_SLOTS : 0)] __attribute__((aligned(128)));
    local int passes_wanted;
    local VXS_ELEMENT_0 *elements = (local VXS_ELEMENT_0 *)staged;
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    const int3 first = vxs_value_2, size = vxs_value_3 - first + 1;
    const int2 how = vxs_value_4;
    constant int *runs = vxs_value_7;
    const int taps = FOLD_HAS_RUNS ? runs[0] : size.x * size.y * size.z;

    vxs_tile own = vxs_own_tile(cell.nx, cell.ny, vxs_range, vxs_time.y, size);
    if (own.z >= vxs_range.y) // The whole group returns.
        return;

    vxs_tile tile = own; // Rounded up to whole blocks.
    tile.width = vxs_round_up(own.width, VXS_WIDTH_UNIT);
    tile.rows = !VXS_IS_ALONE && own.along_rows ? vxs_round_up(own.rows, VXS_STATES) : own.rows;
    const int blocks = tile.width * VXS_SLOTS * tile.rows / (VXS_STATES * VXS_BLOCK_X);

    const int window_rows = own.row_z ? size.z : size.y, planes = own.row_z ? 1 : size.z;
    int2 most = vxs_largest_chunk(tile, size.x, VXS_CAPACITY);
    const bool is_halved = FOLD_IS_LINE && most.x * most.y < taps;
    if (is_halved)
        most = vxs_largest_chunk(tile, size.x, VXS_HALF);
    own.pitch = tile.pitch = vxs_pitch_for(tile.width + most.x - 1);

    fold states[VXS_BLOCKS][VXS_STATES];
    bool is_open[VXS_BLOCKS];
    int starts[VXS_BLOCKS];
    VXS_EACH_BLOCK (b) {
        starts[b] = vxs_block_start(tile, VXS_ITEM + b);
        is_open[b] = VXS_ITEM + b < blocks;
        VXS_EACH_STATE (m)
            states[b][m] = fold_begin(how, taps);
    }
    if (FOLD_PASSES > 1 && VXS_ITEM == 0)
        passes_wanted = 1;

    if (FOLD_IS_LINE)
        vxs_sweep_line(vxs_source_0, cell.view_0, tile, first, taps, is_halved ? most.x * most.y : 0, how,
                       (constant VXS_ELEMENT_0 *)vxs_value_5, staged, states, starts, blocks);

    // A search goes through the window many times. On a CPU its planes stay staged, if they all fit.
    const int plane_voxels = (tile.rows + window_rows - 1) * tile.pitch;
    const bool keeps_planes = VXS_IS_ALONE && FOLD_PASSES > 1 && most.x == size.x && plane_voxels <= VXS_CAPACITY / planes;

    // Unless the window is a line, one loop takes all chunks of all passes. The chunk starts at tap
    // (i, j) of plane k.
    VXS_LOOP (int pass = 0, i = 0, j = 0, k = 0; !FOLD_IS_LINE && pass < FOLD_PASSES;) {
        const int2 chunk = (int2)(VXS_MIN(most.x, size.x - i), VXS_MIN(most.y, window_rows - j));
        vxs_tile part = tile;
        part.x += first.x + i, part.y += first.y + j * tile.row_y, part.z += first.z + j * tile.row_z + k;
        part.width += chunk.x - 1, part.rows += chunk.y - 1;
        const int lead = part.x & (VXS_ALIGNMENT - 1), place = keeps_planes ? k * plane_voxels : 0;
        if (!keeps_planes || pass == 0)
            vxs_stage(vxs_source_0, cell.view_0, part, lead, cell.nx + first.x + i + chunk.x - 1, how, staged + place);
        VXS_BARRIER();
        const int2 way = (int2)(fold_way(how, pass), how.y);
        constant VXS_ELEMENT_0 *weights =
            (constant VXS_ELEMENT_0 *)vxs_value_5 + (fold_is_keyed(how) ? 0 : (k * window_rows + j) * size.x + i);
        if (!FOLD_HAS_RUNS) {
            VXS_EACH_BLOCK (b)
                if (is_open[b])
                    vxs_fold_chunk(states[b], way, tile, chunk, elements + (place + lead) * VXS_SLOTS + starts[b], weights);
        } else {
            // Widening needs whole runs, and more iterations than a driver that caps loops allows.
            const bool widens = fold_is_least(how) && chunk.x == size.x && VXS_STATES > 1;
            VXS_LOOP (int span = 1, n = runs[1 + k], end = runs[2 + k];; span *= 2) {
                const int longest = VXS_MAX(2 * span, VXS_SHORT_RUN);
                int stop = widens && VXS_RUN_LENGTH(runs[end - 1]) > longest ? n : end;
                while (stop < end && VXS_RUN_LENGTH(runs[stop]) <= longest)
                    stop++;
                VXS_EACH_BLOCK (b)
                    if (is_open[b])
                        vxs_fold_runs(states[b], way, tile.pitch, (int2)(i, j), chunk, fold_is_least(how) ? span : 1,
                                      elements + (place + lead) * VXS_SLOTS + starts[b], runs + n, stop - n, weights,
                                      size.x);
                if ((n = stop) == end)
                    break;
                VXS_BARRIER();
                vxs_widen(elements, part.rows * tile.pitch * VXS_SLOTS, span * VXS_SLOTS);
                VXS_BARRIER();
            }
        }

        i = i + chunk.x < size.x ? i + chunk.x : 0;
        j = i ? j : j + chunk.y < window_rows ? j + chunk.y : 0;
        k = i || j ? k : k + 1 < planes ? k + 1 : 0;
        const bool ends_pass = !(i || j || k);
        if (FOLD_PASSES > 1 && ends_pass)
            VXS_EACH_BLOCK (b) {
                if (!is_open[b])
                    continue;
                is_open[b] = false;
                VXS_EACH_STATE (m)
                    is_open[b] |= fold_end_pass(&states[b][m], how, pass, taps);
                if (is_open[b])
                    passes_wanted = pass + 2;
            }
        VXS_BARRIER();
        pass += ends_pass;
        if (FOLD_PASSES > 1 && ends_pass && pass == passes_wanted)
            break;
    }

    const int state_step = VXS_IS_ALONE ? 16 : tile.along_rows ? tile.pitch * VXS_SLOTS : VXS_SLOTS;
    VXS_EACH_BLOCK (b)
        if (VXS_ITEM + b < blocks)
            VXS_EACH_STATE (m)
                VXS_PUT(elements + starts[b] + m * state_step, fold_result(states[b][m], how, vxs_value_6));
    VXS_BARRIER();
    vxs_store_tile(vxs_target_1, cell.view_1, own, staged);
}
