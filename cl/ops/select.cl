// Counts the voxels of each label, and copies the labels that are kept. It comes after labels.cl.

// Small labels need no hash table: `counts` has a word for each. A group caches some counts in
// local memory, as pairs of a label and its count.
enum { HELD_COUNTS = IS_ALONE ? 4096 : 256 };

// 32-bit integer labels get loops of their own, without the tests of the format.
#define IS_USUAL(format) (IS_ALONE && (format).x == 4 && (format).y != 'f')
#define USUAL(format) (uint4)(4, 'u', (format).zw)

typedef struct {
    global uint *counts;
    local uint *held;
    uint last, marks; // Labels above `last` are counted as `last`.
    uint greatest, label, count;
} counter;

VXS_INLINE void send_count(const counter *c, uint label, uint count)
{
    if (count && c->marks)
        atomic_or(c->counts + label, 1u << 31);
    else if (count)
        atomic_add(c->counts + label, count);
}

// Adds to the cache. On a CPU the only branch is for a miss, so noise costs few mispredictions.
VXS_INLINE void hold_count(const counter *c, uint label, uint count)
{
    local uint *pair = c->held + 2 * (label % HELD_COUNTS);
    const uint old = IS_ALONE ? pair[0] : exchange_local(pair, 0, label);
    if (IS_ALONE && old != label) {
        send_count(c, old, pair[1]);
        vstore2((uint2)(label, count), 0, pair);
    } else if (old == label || !old) {
        (void)add_local(pair + 1, count);
    } else {
        send_count(c, label, count);
    }
}

VXS_INLINE void count_voxels(counter *c, ulong bits, uint4 format, uint count)
{
    const uint label = min(label_of(bits, format), (ulong)c->last);
    c->greatest = max(c->greatest, label);
    if (IS_ALONE) {
        hold_count(c, label, count);
    } else if (label) {
        if (label != c->label && c->count)
            hold_count(c, c->label, c->count);
        c->count = count + (label == c->label ? c->count : 0);
        c->label = label;
    }
}

VXS_INLINE void count_line(counter *c, global const uchar *labels, uint4 format, uint start, line l)
{
    for (uint i = 0; i < l.length;) {
        const ulong bits = load_bits(labels, format, start + i * step_of(format));
        const uint stop = max(skip_equal(labels, format, start, l, i, bits), i + 1);
        count_voxels(c, bits, format, stop - i);
        for (i = stop; IS_ALONE && i < min(stop + 15, l.length); i++)
            count_voxels(c, load_bits(labels, format, start + i), format, 1);
    }
}

// Adds the voxels of a box to their labels' counts, or with `marks` makes those negative.
kernel void count_labels(global uint *counts, global uint *greatest, uint last, uint marks,
                         global const uchar *labels, uint4 format, uint4 from, uint4 size,
                         uint4 walk)
{
    local uint held[2 * HELD_COUNTS];
    const uint id = get_local_id(0), items = get_local_size(0);
    for (uint i = id; i < 2 * HELD_COUNTS; i += items)
        held[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    counter c = {counts, held, last, marks};
    const uint first_line = get_global_id(0) * walk.z, end = min(first_line + walk.z, walk.w);
    for (uint number = first_line; number < end; number++) {
        const line l = line_at(number, from, size, walk);
        if (IS_USUAL(format))
            count_line(&c, labels, USUAL(format), index_of(l, from, format), l);
        else
            count_line(&c, labels, format, index_of(l, from, format), l);
    }
    if (c.count)
        hold_count(&c, c.label, c.count);
    if (c.greatest > *greatest)
        atomic_max(greatest, c.greatest);

    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < HELD_COUNTS; i += items)
        send_count(&c, held[2 * i], held[2 * i + 1]);
}

// Counts the labels from asked.x up to asked.y that have between asked.z and asked.w voxels.
kernel void count_sizes(global const uint *counts, global uint *total, uint4 asked, uint each)
{
    const uint step = IS_ALONE ? 1 : get_global_size(0);
    const uint first = asked.x + get_global_id(0) * (IS_ALONE ? each : 1);
    uint found = 0;
    for (size_t i = first; i < min(first + each * step, asked.y); i += step)
        found += counts[i] - asked.z <= asked.w - asked.z;
    if (found)
        atomic_add(total, found);
}

VXS_INLINE void keep_line(global const uchar *labels, uint4 format, uint start,
                          global uchar *result, uint to, uint to_step, line l,
                          global const int *counts, int4 limit)
{
    for (uint i = 0; i < l.length; i++) {
        const ulong bits = load_bits(labels, format, start + i * step_of(format));
        const int label = label_of(bits, format);
        const ulong keeps = counts[label] > limit.x - (label < limit.y);
        store_bits(result, format, to + i * to_step, label ? bits & -keeps : 0);
    }
}

// Copies the labels with more than limit.x voxels, and those below limit.y with that many.
kernel void keep_labels(global const uchar *labels, uint4 format, global uchar *result,
                        uint4 result_format, global const int *counts, int4 limit, uint4 from,
                        uint4 size, uint4 walk)
{
    const uint first_line = get_global_id(0) * walk.z, end = min(first_line + walk.z, walk.w);
    for (uint number = first_line; number < end; number++) {
        const line l = line_at(number, from, size, walk);
        const uint start = index_of(l, from, format), to = index_of(l, from, result_format);
        if (IS_USUAL(format))
            keep_line(labels, USUAL(format), start, result, to, 1, l, counts, limit);
        else
            keep_line(labels, format, start, result, to, step_of(result_format), l, counts, limit);
    }
}

// Copies the labels, except those in any of `count` ranges, which are in order and include both
// their ends.
kernel void drop_labels(global const uchar *labels, uint4 format, global uchar *result,
                        uint4 result_format, global const uint2 *ranges, uint count, uint4 from,
                        uint4 size, uint4 walk)
{
    const uint first_line = get_global_id(0) * walk.z, end = min(first_line + walk.z, walk.w);
    ulong seen = 0, kept = 0;
    for (uint number = first_line; number < end; number++) {
        const line l = line_at(number, from, size, walk);
        const uint start = index_of(l, from, format), to = index_of(l, from, result_format);
        for (uint i = 0; i < l.length;) {
            const ulong bits = load_bits(labels, format, start + i * step_of(format));
            if (bits && bits != seen) {
                const uint label = label_of(bits, format);
                uint low = 0;
                for (uint high = count; low < high;) {
                    const uint middle = (low + high) / 2;
                    if (ranges[middle].y < label)
                        low = middle + 1;
                    else
                        high = middle;
                }
                seen = bits;
                kept = low < count && ranges[low].x <= label ? 0 : bits;
            }
            for (const uint stop = end_of_span(labels, format, start, l, i, bits); i < stop; i++)
                store_bits(result, format, to + i * step_of(result_format), bits ? kept : 0);
        }
    }
}
