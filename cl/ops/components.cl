// Connected components of a mask, by union-find on its runs. A run is a stretch of set voxels along
// x, or one voxel if the structuring element has no neighbour along x. Runs are numbered from 1 in
// memory order.
//
// A run's parent is never a later run, so a component's root is its first run, and counting the
// roots gives SciPy's label numbers. Run 0 stands for the seeds.
//
// `shape` is nx, ny, the slices and the structuring element. Its bit 3 * row + dx + 1 joins a voxel
// to the one at x + dx in one of four earlier rows: rows 0 to 2 are y - 1, y and y + 1 of the slice
// before, and row 3 is y - 1 of the same slice.

#define JOINS_Y(structure) ((structure) >> 10 & 1)
#define JOINS_X(structure) ((structure) >> 12 & 1)
#define FACES (1 << 4 | 1 << 10 | 1 << 12)
#define RESOLVED 0x80000000u // Marks a component's number in place of a parent.
#define FAN 32               // The children of a node in the tree of the prefix sum.

VXS_INLINE uint all_words(uint4 shape)
{
    return mask_words(shape.x) * shape.y * shape.z;
}

kernel void add_seeds(global const uint *seeds, global uint *mask, uint4 shape)
{
    const uint id = get_global_id(0);
    if (id < all_words(shape))
        mask[id] |= seeds[id];
}

kernel void count_runs(global const uint *mask, global uint *starts, global uint *counts, uint4 shape)
{
    const uint id = get_global_id(0);
    if (id >= all_words(shape))
        return;
    const uint before = id % mask_words(shape.x) ? mask[id - 1] >> 31 : 0;
    starts[id] = JOINS_X(shape.w) ? mask[id] & ~(mask[id] << 1 | before) : mask[id];
    counts[id] = popcount(starts[id]);
}

// One level of a prefix sum. `level` is: where its counts begin in the tree, how many there are,
// where their sums go, and whether this is the downward sweep, which replaces each count by the sum
// of all before it.
kernel void sum_counts(global uint *tree, uint4 level)
{
    const uint id = get_global_id(0);
    if (id * FAN >= level.y)
        return;
    global uint4 *counts = (global uint4 *)(tree + level.x + id * FAN);
    uint4 own[FAN / 4];
#pragma unroll
    for (uint i = 0; i < FAN / 4; i++)
        own[i] = (uint4)(0, 1, 2, 3) + id * FAN + 4 * i < level.y ? counts[i] : 0;
    uint sum = level.w && level.y > FAN ? tree[level.z + id] : 0;
#pragma unroll
    for (uint i = 0; i < FAN / 4; i++) {
        if (level.w)
            counts[i] = sum + (uint4)(0, own[i].x, own[i].x + own[i].y, own[i].x + own[i].y + own[i].z);
        sum += own[i].x + own[i].y + own[i].z + own[i].w;
    }
    if (!level.w)
        tree[level.z + id] = sum;
}

kernel void part_runs(global uint4 *parents, uint runs)
{
    const uint id = get_global_id(0);
    if (4 * id <= runs)
        parents[id] = 4 * id + (uint4)(0, 1, 2, 3);
}

// Halves the path without atomics: whichever store wins leaves an ancestor. A stale value from the
// cache is an ancestor too, and cached reads of a large component's root are four times as fast.
VXS_INLINE uint find_root(global uint *parents, uint run)
{
    for (uint parent = parents[run], above; parent != run; run = parent, parent = above)
        if ((above = parents[parent]) != parent)
            parents[run] = above;
    return run;
}

VXS_INLINE void unite(global uint *parents, uint a, uint b)
{
    a = parents[a];
    b = parents[b];
    while (a != b && (a = find_root(parents, a)) != (b = find_root(parents, b))) {
        const uint later = max(a, b);
        b = min(a, b);
        if ((a = atomic_cmpxchg(parents + later, later, b)) == later)
            return;
    }
}

// The number of the run that holds `bit` of a word. `before` counts the runs that start in earlier
// words.
VXS_INLINE uint run_at(uint before, uint starts, uint bit)
{
    return before + popcount(starts << (31 - bit));
}

// A word of the mask and its two neighbours in the row.
VXS_INLINE uint3 load_words(global const uint *mask, uint id, uint word, uint words)
{
    return (uint3)(word ? mask[id - 1] : 0, mask[id], word + 1 < words ? mask[id + 1] : 0);
}

// Bit x is the voxel at x + dx. Two shifts would be optimised into one that Oclgrind cannot run.
VXS_INLINE uint shifted(uint3 row, int dx)
{
    const uint beside = dx < 0 ? ~(~0u >> -dx) : (1u << dx) - 1;
    return dx ? rotate((row.y & ~beside) | ((dx < 0 ? row.x : row.z) & beside), (uint)-dx % 32) : row.y;
}

// Unites the runs of word `id` with those of one earlier row. `at` is the word's index in its row,
// y, z, and the words in a row.
VXS_INLINE void unite_with_row(global const uint *mask, global const uint *starts, global const uint *before,
                               global uint *parents, uint id, uint4 at, uint ny, uint structure, uint row)
{
    const uint taps = structure >> 3 * row & 7, words = at.w, other_y = at.y + row % 3 - 1;
    if (!taps || other_y >= ny || (row < 3 && !at.z))
        return;
    const uint other_id = id + (other_y - at.y) * words - (row < 3 ? words * ny : 0);
    const uint3 own = load_words(mask, id, at.x, words), other = load_words(mask, other_id, at.x, words);
    if (!(own.y & (other.y | (taps & 5 ? shifted(other, -1) | shifted(other, 1) : 0))))
        return;
    // Two voxels are joined already if the two before them, along x or along y, are set too.
    const uint own_lower = JOINS_Y(structure) && row < 3 && at.y && other_y ? mask[id - words] : 0;
    const uint3 other_lower = own_lower ? load_words(mask, other_id - words, at.x, words) : 0;
#pragma unroll
    for (int dx = -1; dx <= 1; dx++) {
        uint pairs = taps >> (dx + 1) & 1 ? own.y & shifted(other, dx) : 0;
        pairs &= ~(own_lower & shifted(other_lower, dx));
        if (JOINS_X(structure))
            pairs &= ~(shifted(own, -1) & shifted(other, dx - 1));
        if (JOINS_X(structure) && dx && taps & 2) // They are also joined if their runs overlap in x.
            pairs &= ~(other.y | shifted(own, dx));
        for (; pairs; pairs &= pairs - 1) {
            const uint bit = lowest_bit(pairs), word = other_id + (bit + dx + 32) / 32 - 1;
            unite(parents, run_at(before[id], starts[id], bit), run_at(before[word], starts[word], (bit + dx) % 32));
        }
    }
}

kernel void unite_runs(global const uint *mask, global const uint *starts, global const uint *before,
                       global uint *parents, uint4 shape)
{
    const uint id = get_global_id(0), words = mask_words(shape.x);
    if (id >= all_words(shape) || !mask[id])
        return;
    const uint4 at = (uint4)(id % words, id / words % shape.y, id / words / shape.y, words);
    if (shape.w == FACES) { // As a constant, the default structure takes far fewer instructions.
        unite_with_row(mask, starts, before, parents, id, at, shape.y, FACES, 3);
        unite_with_row(mask, starts, before, parents, id, at, shape.y, FACES, 1);
    } else {
        for (uint row = 4; row--;)
            unite_with_row(mask, starts, before, parents, id, at, shape.y, shape.w, row);
    }
}

// Unites each run that has a seed with run 0. `faces` has a bit for each face of the slab that
// counts as all seeds: low x, high x, low y and so on.
kernel void seed_runs(global const uint *mask, global const uint *starts, global const uint *before,
                      global uint *parents, uint4 shape, global const uint *seeds, uint has_seeds,
                      uint faces)
{
    const uint id = get_global_id(0), words = mask_words(shape.x);
    if (id >= all_words(shape))
        return;
    const uint word = id % words, y = id / words % shape.y, z = id / words / shape.y;
    const uint met = faces & ((word == 0) | (word + 1 == words) << 1 | (y == 0) << 2 | (y + 1 == shape.y) << 3 |
                              (z == 0) << 4 | (z + 1 == shape.z) << 5);
    uint seeded = (has_seeds ? seeds[id] : 0) | (met & 1) | (met >> 1 & 1) << (shape.x - 1) % 32;
    seeded = mask[id] & (met >> 2 ? ~0u : seeded);
    for (seeded &= ~(seeded << 1) | starts[id]; seeded; seeded &= seeded - 1)
        unite(parents, run_at(before[id], starts[id], lowest_bit(seeded)), 0);
}

// Marks and counts the roots. runs.x is the last run. Runs up to runs.y keep their own numbers, and
// are not counted.
kernel void count_roots(global const uint4 *parents, global uint *roots, global uint *counts, uint4 runs)
{
    const uint id = get_global_id(0);
    if (32 * id > runs.x)
        return;
    uint4 bits = 0;
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        const uint4 run = 32 * id + 4 * i + (uint4)(0, 1, 2, 3);
        if (run.x <= runs.x)
            bits |= as_uint4((parents[8 * id + i] == run) & (run <= runs.x) & (run > runs.y)) &
                    (uint4)(1, 2, 4, 8) << 4 * i;
    }
    roots[id] = bits.x | bits.y | bits.z | bits.w;
    counts[id] = popcount(roots[id]);
}

// Replaces each run's parent by its component's number. A run writes only its own entry, and stores
// its progress there to shorten the paths of others.
kernel void resolve_runs(volatile global uint *parents, global const uint *roots, global const uint *before,
                         uint4 runs)
{
    const uint id = get_global_id(0);
    if (id > runs.x)
        return;
    uint run = id, parent = parents[id];
    for (uint steps = 0; parent < run; parent = parents[run = parent])
        if (++steps > 2)
            parents[id] = parent;
    if (parent == run && run > runs.y)
        parent = runs.y + run_at(before[run / 32], roots[run / 32], run % 32);
    parents[id] = parent | RESOLVED;
}

#define WRITTEN (VXS_IS_CPU ? 32 : 4) // The voxels that a work-item writes.

// The first numbers.x components have labels from an earlier slab, in `given`. The others get their
// number plus numbers.y.
VXS_INLINE uint label_of(uint resolved, global const uint *given, uint4 numbers)
{
    const uint number = resolved & ~RESOLVED;
    return number - 1 < numbers.x ? given[number - 1] : number + numbers.y;
}

kernel void write_labels(global const uint *mask, global const uint *starts, global const uint *before,
                         global const uint *resolved, uint4 shape, global const uint *given, uint4 numbers,
                         global uint *labels, uint pitch)
{
    const uint id = get_global_id(0) / (32 / WRITTEN), bit = get_global_id(0) % (32 / WRITTEN) * WRITTEN;
    const uint words = mask_words(shape.x), x = id % words * 32 + bit;
    if (id >= all_words(shape) || x >= shape.x)
        return;
    const uint bits = mask[id] >> bit & ~0u >> (32 - WRITTEN);
    global uint *to = labels + (size_t)(id / words) * pitch + x;
#if VXS_IS_CPU
    if (x + 32 <= shape.x) {
        const uint16 lanes = (uint16)1 << (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        uint16 low = 0, high = 0;
        uint run = before[id] + (starts[id] & (bits & -bits) ? 1 : 0);
        for (uint left = bits, later = starts[id] & (bits - 1); left; later &= later - 1) {
            const uint own = left & ((later & -later) - 1), label = label_of(resolved[run++], given, numbers);
            low = (own & lanes) != 0 ? label : low;
            high = (own >> 16 & lanes) != 0 ? label : high;
            left ^= own;
        }
        vstore16(low, 0, to);
        vstore16(high, 1, to);
        return;
    }
#endif
    uint values[WRITTEN];
#pragma unroll 4
    for (uint i = 0; i < WRITTEN; i++)
        values[i] = bits >> i & 1 ? label_of(resolved[run_at(before[id], starts[id], bit + i)], given, numbers) : 0;
    if (WRITTEN == 4 && x + 4 <= shape.x && (size_t)to % 16 == 0)
        *(global uint4 *)to = (uint4)(values[0], values[1], values[2], values[3]);
    else
#pragma unroll 4
        for (uint i = 0; i < WRITTEN; i++)
            if (x + i < shape.x)
                to[i] = values[i];
}

// Leaves in the mask only the runs that reach a seed.
kernel void keep_seeded(global uint *mask, global const uint *starts, global const uint *before,
                        global const uint *resolved, uint4 shape)
{
    const uint id = get_global_id(0);
    if (id >= all_words(shape))
        return;
    const uint bits = mask[id];
    uint kept = 0, run = before[id] + (starts[id] & (bits & -bits) ? 1 : 0);
    for (uint left = bits, later = starts[id] & (bits - 1); left; later &= later - 1) {
        const uint own = left & ((later & -later) - 1);
        kept |= resolved[run++] == RESOLVED ? own : 0;
        left ^= own;
    }
    mask[id] = kept;
}
