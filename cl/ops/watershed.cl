// The watershed, by flooding from seeds in three stages. The host defines Level, LEVEL_WORDS and
// RUN.
//
// 1. A minimum spanning forest raises each voxel to the level at which the water reaches it.
// 2. A breadth-first search counts the steps from each plateau's edge, or *shore*, to its voxels.
// 3. Each voxel links to its neighbour of the least level and steps. The links end at the seeds.
//
// Voxels lie in one array with a margin of OUTSIDE voxels, so a neighbour is at a fixed offset.

// A link is the index of another voxel, or for a root its own. OPEN marks a tree with no seed yet.
#define OPEN 0x80000000u
#define OUTSIDE 0x7fffffffu
#define NONE 0xffffffffu

enum { JUMPS = 32 }; // Links that a voxel follows in one launch.
enum { IS_UNFINISHED, HAS_OPEN_TREES, QUEUED, BAD_SEED }; // The counters, as on the host.

// The arguments of every kernel. `grid` is the number of neighbours, the index of the first voxel,
// the number of indices from there to the last one, and a parameter. For the root of an open tree,
// `exits` has the level of its lowest outgoing edge, and `targets` the link at that edge's far end.
// The search reuses `exits` for its steps, and `targets` for its queue.
#define STATE                                                                                      \
    global Level *levels, global uint *links, global uint *exits, global uint *targets,            \
        global uint *counters, constant int *offsets, uint4 grid

// A work-item takes RUN indices. On a CPU it tests the links of a part of them at once.
#if RUN == 1
enum { PART = 1 };

VXS_INLINE uint find_voxels(global const uint *links, bool only_open)
{
    return only_open ? *links >= OPEN : *links != OUTSIDE;
}
#else
enum { PART = 16 };

VXS_INLINE uint find_voxels(global const uint *links, bool only_open)
{
    const uint16 link = vload16(0, links);
    return gather_bits(convert_short16(only_open ? link >= OPEN : link != OUTSIDE));
}
#endif

// Visits each voxel `v`, whose link is `link`.
#define FOR_SOME_VOXELS(only_open)                                                                 \
    const uint first = grid.y + get_global_id(0) * RUN, end = min(first + RUN, grid.y + grid.z);   \
    for (uint part = first; part < end; part += PART)                                              \
        for (uint bits = find_voxels(links + part, only_open), v, link;                            \
             bits && (v = part + lowest_bit(bits), link = links[v], true); bits &= bits - 1)
#define FOR_VOXELS FOR_SOME_VOXELS(false)
#define FOR_OPEN_VOXELS FOR_SOME_VOXELS(true)
#define FOR_NEIGHBOURS(u) for (uint n = 0, u; n < grid.x && (u = v + offsets[n], true); n++)

// Testing first keeps the cores of a CPU from taking the cache line from each other.
VXS_INLINE void set_flag(global uint *flag)
{
    if (!*flag)
        *flag = 1;
}

// Input and output --------------------------------------------------------------------------------

// Returns a value's bits, left-aligned in two words. `block` is the pitch, the bytes of a value,
// and its kind as in NumPy. The device is little-endian.
VXS_INLINE uint2 load_bits(global const uchar *values, uint4 block, uint x, uint row)
{
    const size_t i = x + (size_t)row * block.x;
    if (block.y == 8)
        return ((global const uint2 *)values)[i].yx;
    return (uint2)(block.y == 4   ? ((global const uint *)values)[i]
                   : block.y == 2 ? (uint)((global const ushort *)values)[i] << 16
                                  : (uint)values[i] << 24,
                   0);
}

VXS_INLINE uint exponent_bits(uint4 block)
{
    return block.y == 8 ? 11 : block.y == 4 ? 8 : 5;
}

// Levels are in the order of the values, with -0 as 0 and all NaNs last.
VXS_INLINE Level level_of(uint2 bits, uint4 block)
{
#if LEVEL_WORDS == 2
    const Level value = upsample(bits.x, bits.y);
#else
    const Level value = bits.x;
#endif
    const Level sign = ~(~(Level)0 >> 1), size = value & ~sign;
    if (block.z != 'f')
        return block.z == 'i' ? value ^ sign : value;
    const Level infinity = sign - (sign >> exponent_bits(block));
    return size > infinity ? ~(Level)0 : value & sign ? sign - size : sign + size;
}

// Returns whether the value is a whole number that a uint holds.
VXS_INLINE bool find_label(uint2 bits, uint4 block, uint *label)
{
    *label = 0;
    if (block.z != 'f') {
        *label = block.y == 8 ? bits.y : bits.x >> (32 - 8 * block.y);
        return block.y == 8 ? !bits.x : block.z != 'i' || (int)bits.x >= 0;
    }
    if (!(bits.x << 1 | bits.y))
        return true;
    const uint width = exponent_bits(block), bias = (1 << (width - 1)) - 1;
    const uint exponent = (bits.x >> (31 - width)) - bias; // Huge for a value that is negative or below 1.
    const uint digits = 1u << 31 | bits.x << width | bits.y >> (32 - width);
    if (exponent > min(bias, 31u))
        return false;
    *label = digits >> (31 - exponent);
    return *label << (31 - exponent) == digits && !(bits.y << width);
}

// The arguments of the kernels between the array and a block. `size` is nx, ny and nz, `strides` are
// those of y and z in the array and then the greatest label, and `grid.w` is whether there is a mask.
#define BLOCKS                                                                                     \
    uint4 size, uint4 strides, global uchar *values, uint4 block, global const uchar *seeds,       \
        uint4 seeds_block, global const uint *mask

VXS_INLINE uint index_of(uint4 grid, uint4 size, uint4 strides, uint x, uint row)
{
    return grid.y + x + row % size.y * strides.x + row / size.y * strides.y;
}

// A work-item takes RUN voxels of a row.
#define FOR_ROW_VOXELS                                                                             \
    const uint runs = (size.x + RUN - 1) / RUN, row = get_global_id(0) / runs;                     \
    const uint first = get_global_id(0) % runs * RUN, end = min(first + RUN, size.x);              \
    if (row < size.y * size.z)                                                                     \
        for (uint x = first, v = index_of(grid, size, strides, x, row); x < end; x++, v++)

kernel void clear_links(STATE)
{
    for (uint v = get_global_id(0) * RUN, end = min(v + RUN, grid.w); v < end; v++)
        links[v] = OUTSIDE;
}

kernel void load_landscape(STATE, BLOCKS)
{
    FOR_ROW_VOXELS {
        uint label;
        if (!find_label(load_bits(seeds, seeds_block, x, row), seeds_block, &label) || label > strides.z)
            atomic_min(&counters[BAD_SEED], x + row * size.x);
        if (grid.w && !(mask[row * mask_words(size.x) + x / 32] >> x % 32 & 1))
            continue;
        levels[v] = level_of(load_bits(values, block, x, row), block);
        links[v] = label ? v : OPEN | v;
    }
}

// The result may be the seeds' own memory, so their labels move to `targets` first.
kernel void copy_labels(STATE, BLOCKS)
{
    FOR_ROW_VOXELS {
        uint label;
        if (links[v] == v && find_label(load_bits(values, block, x, row), block, &label))
            targets[v] = label;
    }
}

kernel void store_labels(STATE, BLOCKS)
{
    FOR_ROW_VOXELS
        ((global uint *)values)[x + (size_t)row * block.x] = links[v] == OUTSIDE ? 0 : targets[links[v]];
}

// The forest --------------------------------------------------------------------------------------
//
// In each round of Boruvka's algorithm, every open tree joins the tree across its lowest outgoing
// edge. A voxel's water level is the highest such edge that its trees have crossed.

// Finds each open tree's lowest outgoing edge. Atomics have 32 bits, so each launch settles one
// word, number `grid.w`: the level's words from the highest down, and then the target. Taking the
// least target prefers a seed, and ensures that no cycle has more than two trees.
kernel void find_exits(STATE)
{
    FOR_OPEN_VOXELS {
        const uint root = link - OPEN;
        const Level own = levels[v], known = ((global const Level *)exits)[root];
        if (own > known)
            continue;
        Level level = ~(Level)0;
        uint target = NONE;
        FOR_NEIGHBOURS(u) {
            const uint other = links[u];
            const Level pass = max(own, levels[u]);
            const bool is_lower = (other != link) & (other != OUTSIDE) &
                                  ((pass < level) | ((pass == level) & (other < target)));
            level = is_lower ? pass : level;
            target = is_lower ? other : target;
        }
        if (grid.w < LEVEL_WORDS) {
            const uint word = LEVEL_WORDS - 1 - grid.w;
            if (level < known)
                atomic_min(&exits[(size_t)root * LEVEL_WORDS + word], (uint)(level >> 32 * word));
        } else if (level == known && target < targets[root])
            atomic_min(&targets[root], target);
    }
}

kernel void join_trees(STATE)
{
    FOR_OPEN_VOXELS {
        const uint root = link - OPEN, target = targets[root];
        if (target == NONE) { // No seed can reach it.
            links[v] = OUTSIDE;
            continue;
        }
        levels[v] = max(levels[v], ((global const Level *)exits)[root]);
        if (v == root && !(target > link && targets[target - OPEN] == link))
            links[v] = target;
    }
}

// Links the voxels of open trees to their roots, and resets the roots for the next round. Races are
// harmless: another voxel's old and new link lead to the same root.
kernel void flatten_trees(STATE)
{
    FOR_OPEN_VOXELS {
        if (link - OPEN == v) {
            ((global Level *)exits)[v] = ~(Level)0;
            targets[v] = NONE;
            set_flag(&counters[HAS_OPEN_TREES]);
            continue;
        }
        uint at = link, jumps = 0;
        for (uint next; jumps < JUMPS && at >= OPEN && (next = links[at - OPEN]) != at; jumps++)
            at = next;
        if (at != link)
            links[v] = at;
        if (jumps == JUMPS)
            set_flag(&counters[IS_UNFINISHED]);
    }
}

// Plateaus ----------------------------------------------------------------------------------------

#define STEPS(v) exits[(size_t)(v) * LEVEL_WORDS]

// A seed has 0 steps, and a voxel beside a lower one has 1.
kernel void mark_shores(STATE)
{
    FOR_VOXELS {
        const Level own = levels[v];
        bool is_shore = false;
        FOR_NEIGHBOURS(u) {
            const uint other = links[u];
            is_shore |= (other != OUTSIDE) & ((levels[u] < own) | ((levels[u] == own) & (other == u)));
        }
        STEPS(v) = link == v ? 0 : is_shore ? 1 : NONE;
    }
}

// Most voxels are shores, so the queue starts with the voxels one step further in.
kernel void leave_shores(STATE)
{
    FOR_VOXELS {
        if (STEPS(v) != NONE)
            continue;
        bool is_next = false;
        FOR_NEIGHBOURS(u)
            is_next |= (links[u] != OUTSIDE) & (levels[u] == levels[v]) & (STEPS(u) == 1);
        if (is_next) {
            STEPS(v) = 2;
            targets[atomic_inc(&counters[QUEUED])] = v;
        }
    }
}

// Advances the search by one step from the queue's entries `first` to `end`.
kernel void cross_plateaus(STATE, uint first, uint end)
{
    first += get_global_id(0) * RUN;
    for (uint i = first; i < min(first + RUN, end); i++) {
        const uint v = targets[i], steps = STEPS(v) + 1;
        FOR_NEIGHBOURS(u)
            if (links[u] != OUTSIDE && STEPS(u) == NONE && levels[u] == levels[v] &&
                atomic_cmpxchg(&STEPS(u), NONE, steps) == NONE)
                targets[atomic_inc(&counters[QUEUED])] = u;
    }
}

// Links -------------------------------------------------------------------------------------------

typedef struct {
    Level level;
    uint steps, neighbours;
} Earliest;

// Keeps the neighbours of the least level and steps, as bits. A `bit` of 0 is no neighbour.
VXS_INLINE Earliest take_earlier(Earliest best, Level level, uint steps, uint bit)
{
    const bool is_level = level == best.level;
    const bool is_earlier = (bit != 0) & ((level < best.level) | (is_level & (steps < best.steps)));
    const uint same = (is_level & (steps == best.steps)) ? bit : 0;
    return (Earliest){is_earlier ? level : best.level, is_earlier ? steps : best.steps,
                      is_earlier ? bit : best.neighbours | same};
}

// Links each voxel to its first neighbour of the least level and steps, and keeps a bit for each such
// neighbour in `targets`. A voxel that the search has not reached becomes an open tree again.
kernel void link_downhill(STATE)
{
    FOR_VOXELS {
        Earliest best = {levels[v], STEPS(v)};
        FOR_NEIGHBOURS(u)
            best = take_earlier(best, levels[u], STEPS(u), links[u] != OUTSIDE ? 1u << n : 0);
        const bool is_open = best.steps == NONE && best.level == levels[v];
        targets[v] = link == v || is_open ? 0 : best.neighbours;
        if (link != v)
            links[v] = is_open ? OPEN | v : v + offsets[lowest_bit(best.neighbours)];
    }
}

// Breaks ties between neighbours by the voxels `grid.w` links upstream of them, as a flood with a
// first-in, first-out queue would. A link that changes meanwhile leads through the same levels and
// steps.
kernel void break_ties(STATE)
{
    FOR_VOXELS {
        uint tied = targets[v];
        if (popcount(tied) < 2)
            continue;
        Earliest best = {~(Level)0, NONE};
        for (; tied; tied &= tied - 1) {
            uint u = v + offsets[lowest_bit(tied)];
            for (uint i = 0; i < grid.w; i++)
                u = links[u] & ~OPEN; // An open voxel is still its own root.
            best = take_earlier(best, levels[u], STEPS(u), tied & -tied);
        }
        targets[v] = best.neighbours;
        links[v] = v + offsets[lowest_bit(best.neighbours)];
    }
}

kernel void follow_links(STATE)
{
    FOR_VOXELS {
        uint at = link, jumps = 0;
        for (uint next; jumps < JUMPS && (next = links[at]) != at; jumps++)
            at = next;
        links[v] = at;
        if (jumps == JUMPS)
            set_flag(&counters[IS_UNFINISHED]);
    }
}
