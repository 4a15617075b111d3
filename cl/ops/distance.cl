// The distance transform: finds the nearest zero of each voxel, one axis at a time.
//
// A *site* is a zero's x, y and z packed into one number, x highest, or -1 for none. The pass along
// an axis replaces each voxel's site by the nearest of the sites on the voxel's line. So no
// distance is rounded before the end, and of two equally near zeros the lesser site wins, as in
// SciPy.
//
// A work-item takes LANES lines side by side: one, or on a CPU a vector. The host defines the
// scalar types SITE, COST and REAL.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if LANES == 1
#define WIDE(name) name
#define ANY(condition) ((condition) != 0)
#define LANE_NUMBERS 0
#define LOAD(at) (*(at))
#define STORE(value, at) (*(at) = (value))
#define GATHER(base, rows, step) (base)[(rows) * (step)]
#else
#define WIDE(name) JOIN(name, 16)
#define ANY(condition) any(condition)
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define LOAD(at) vload16(0, at)
#define STORE(value, at) vstore16(value, 0, at)
#define PICK(base, rows, step, i) (base)[(uint)(rows).s##i * (step) + 0x##i]
#define PICK4(b, r, s, i, j, k, l) PICK(b, r, s, i), PICK(b, r, s, j), PICK(b, r, s, k), PICK(b, r, s, l)
#define GATHER(b, r, s)                                                                            \
    (Site)(PICK4(b, r, s, 0, 1, 2, 3), PICK4(b, r, s, 4, 5, 6, 7), PICK4(b, r, s, 8, 9, A, B),     \
           PICK4(b, r, s, C, D, E, F))
#endif
#define AS(type, value) WIDE(JOIN(convert_, type))(value)

typedef WIDE(int) Int; // Also for conditions.
typedef WIDE(SITE) Site;
typedef WIDE(COST) Cost;
typedef JOIN(REAL, 4) Weights; // The squared voxel sizes up to a factor, then the length of a cost of 1.

enum { EUCLIDEAN, TAXICAB, CHESSBOARD };
enum { AS_FLOAT, AS_DOUBLE, AS_COUNT, AS_PLACE };

// Along x -----------------------------------------------------------------------------------------

enum { FAR_BEFORE = -(1 << 30), FAR_AFTER = 3 << 29 }; // Further than any voxel of a row.

// For each word of the mask of zeros: the word, and the x of the nearest zeros before and after it.
kernel void link_words(global const uint *zeros, global int4 *linked, uint words, uint rows)
{
    const uint row = get_global_id(0);
    if (row >= rows)
        return;
    zeros += row * words;
    linked += row * words;
    for (int i = 0, before = FAR_BEFORE, after = -1; i < words; i++) {
        if (after < 32 * (i + 1)) {
            int next = i + 1;
            while (next < words && !zeros[next])
                next++;
            after = next < words ? 32 * next + lowest_bit(zeros[next]) : FAR_AFTER;
        }
        const uint word = zeros[i];
        linked[i] = (int4)(word, before, after, 0);
        before = word ? 32 * i + 31 - clz(word) : before;
    }
}

// The x of the nearest zero in the row, or a negative number if there is none.
VXS_INLINE Int nearest_in_row(int4 linked, Int x)
{
    const WIDE(uint) word = linked.x, from = word >> AS(uint, x), up_to = word << AS(uint, ~x);
    const Int before = up_to != 0 ? x - AS(int, clz(up_to)) : (Int)linked.y;
    const Int after = from != 0 ? x + 31 - AS(int, clz(from & -from)) : (Int)linked.z;
    return ((x - before <= after - x) | (after == FAR_AFTER)) ? before : after;
}

// Along y and z -----------------------------------------------------------------------------------

typedef struct {
    int axis;
    uint metric, x_shift, y_shift;
    Weights weights;
    Int x;
    int y;             // Only for lines along z.
    global SITE *list; // The line's candidates.
    size_t step;       // The distance between them in `list`.
} Line;

// A site that is the nearest for some part of a line. Candidates form a list that is linked
// backwards.
typedef struct {
    Site site; // Without its coordinate along the line.
    Int at;    // That coordinate; -1 past the end of the list.
    Int next;  // The coordinate of the candidate before it.
    Cost cost; // Its distance from the line, squared for the Euclidean metric.
} Candidate;

// The last two candidates of a line's lower envelope.
typedef struct {
    Candidate last, previous;
} Envelope;

VXS_INLINE Cost weigh(Line line, int axis, Cost square)
{
#if HAS_WEIGHTS
    return square * (axis == 0 ? line.weights.x : axis == 1 ? line.weights.y : line.weights.z);
#else
    return square;
#endif
}

VXS_INLINE Int site_x(Line line, Site site)
{
    return AS(int, site >> line.x_shift);
}

VXS_INLINE Int site_y(Line line, Site site)
{
    return AS(int, (site & (((SITE)1 << line.x_shift) - 1)) >> line.y_shift);
}

VXS_INLINE Site with_place(Line line, Site site, Int at)
{
    return site | AS(SITE, at) << (line.axis == 1 ? line.y_shift : 0);
}

VXS_INLINE Cost add_axis(Line line, Cost cost, int axis, Int offset)
{
    const Cost length = AS(COST, offset);
    if (line.metric == EUCLIDEAN)
        return cost + weigh(line, axis, length * length);
    return line.metric == TAXICAB ? cost + max(length, -length) : max(cost, max(length, -length));
}

VXS_INLINE Cost cost_of(Line line, Site site)
{
    const Cost cost = add_axis(line, 0, 0, site_x(line, site) - line.x);
    return line.axis == 1 ? cost : add_axis(line, cost, 1, site_y(line, site) - line.y);
}

VXS_INLINE void replace(Candidate *c, Int condition, Candidate other)
{
    *c = (Candidate){condition ? other.site : c->site, condition ? other.at : c->at,
                     condition ? other.next : c->next, condition ? other.cost : c->cost};
}

// Whether a * b > c * d, or `tie` if they are equal. Integers do not overflow.
VXS_INLINE Int is_greater_product(Cost a, Cost b, Cost c, Cost d, Int tie)
{
#if HAS_WEIGHTS
    return (a * b > c * d) | ((a * b == c * d) & tie);
#elif HAS_LONGER_PRODUCTS
    const WIDE(long) excess = AS(long, a) * AS(long, b) - AS(long, c) * AS(long, d);
    return AS(int, excess > 0) | (AS(int, excess == 0) & tie);
#else
    const Cost high = mul_hi(a, b), other_high = mul_hi(c, d);
    const JOIN(u, COST) low = (JOIN(u, COST))a * b, other_low = (JOIN(u, COST))c * d;
    return high != other_high ? high > other_high : low != other_low ? low > other_low : tie;
#endif
}

#if COUNTS_STEPS
// The last place at which u is as near as v, which lies after u.
VXS_INLINE Int last_place(Line line, Candidate u, Candidate v)
{
    const Int sum = u.at + v.at, gap = v.at - u.at, rise = AS(int, v.cost - u.cost);
    if (line.metric == CHESSBOARD)
        return rise >= 0 ? max(u.at + AS(int, v.cost), sum >> 1) : min(v.at - AS(int, u.cost), sum >> 1);
    return rise >= gap ? (Int)INT_MAX : rise < -gap ? (Int)-1 : (rise + sum) >> 1;
}

// Whether u or w, on either side of v, beats v all along the line.
VXS_INLINE Int is_hidden(Line line, Candidate u, Candidate v, Candidate w)
{
    return last_place(line, u, v) >= last_place(line, v, w);
}

// Whether u, which lies before v, beats it at that place.
VXS_INLINE Int is_nearer(Line line, Candidate u, Candidate v, int at)
{
    return at <= last_place(line, u, v);
}
#else
// The same two tests for the Euclidean metric. Subtracting costs first keeps reals accurate far
// from every zero.
VXS_INLINE Int is_hidden(Line line, Candidate u, Candidate v, Candidate w)
{
    const Cost a = AS(COST, v.at - u.at), b = AS(COST, w.at - v.at);
    return is_greater_product(b, v.cost - u.cost - weigh(line, line.axis, a * a), a,
                              w.cost - v.cost + weigh(line, line.axis, b * b),
                              (u.site <= v.site) | (w.site < v.site));
}

VXS_INLINE Int is_nearer(Line line, Candidate u, Candidate v, int at)
{
    const Cost rise = v.cost - u.cost;
    const Cost fall = weigh(line, line.axis, AS(COST, v.at - u.at) * AS(COST, 2 * at - u.at - v.at));
    return (rise > fall) | ((rise == fall) & (u.site <= v.site));
}
#endif

// Removes the last candidate in the lanes of `drops`. A candidate is stored at its own coordinate,
// so that part of its site is free to hold `next`; the first of a line points at itself. Unlike
// with a stack for each line, neighbouring lines then use neighbouring memory.
VXS_INLINE void drop_last(Line line, Envelope *e, Int drops)
{
    const Int at = e->previous.next, row = max(at, (Int)0);
    const Site stored = GATHER(line.list, row, line.step);
    const Site place = stored & (((SITE)1 << (line.axis == 1 ? line.x_shift : line.y_shift)) - 1);
    const Site site = at < 0 ? 0 : stored - place;
    const Int next = AS(int, line.axis == 1 ? place >> line.y_shift : place);
    replace(&e->last, drops, e->previous);
    replace(&e->previous, drops, (Candidate){site, at, next >= at ? -1 : next, cost_of(line, site)});
}

VXS_INLINE void append(Line line, Envelope *e, Site site, int at)
{
    const Int is_site = site >= 0;
    if (!ANY(is_site))
        return;
    site = max(site, (Site)0);
    Candidate c = {site, (Int)at, (Int)0, cost_of(line, site)};
    Int drops;
    while (ANY(drops = is_site & (e->previous.at >= 0) & is_hidden(line, e->previous, e->last, c)))
        drop_last(line, e, drops);
    c.next = e->last.at;
    STORE(with_place(line, site, c.next < 0 ? c.at : c.next), line.list + at * line.step);
    replace(&e->previous, is_site, e->last);
    replace(&e->last, is_site, c);
}

// Drops candidates until the last is the nearest to `at`. Call it from the line's end to its start.
VXS_INLINE void retreat(Line line, Envelope *e, int at)
{
    Int drops;
    while (ANY(drops = (e->previous.at >= 0) & is_nearer(line, e->previous, e->last, at)))
        drop_last(line, e, drops);
}

// Results -----------------------------------------------------------------------------------------

// A driver's square root may be 3 ulp off, and a float may not hold an integer square exactly. One
// step of Newton's method, from the exact remainder, corrects both. native_rsqrt() would be too
// coarse a start: on Intel's CPU runtime it has about 12 bits.
VXS_INLINE WIDE(float) rounded_root(Cost square)
{
    const WIDE(float) near = AS(float, square), inverse = rsqrt(fmax(near, (WIDE(float))FLT_MIN));
    const WIDE(float) root = near * inverse, lost = AS(float, square - AS(COST, near));
    return fma(fma(-root, root, near) + lost, 0.5f * inverse, root);
}

// Stores the first `count` lanes, `step` apart.
#define STORE_LANES(type, lanes, to, step)                                                         \
    do {                                                                                           \
        const WIDE(type) all = lanes;                                                              \
        if (step == 1 && count == LANES)                                                           \
            STORE(all, to);                                                                        \
        else                                                                                       \
            for (int lane = 0; lane < count; lane++)                                               \
                (to)[lane * step] = ((const type *)&all)[lane];                                    \
    } while (0)

VXS_INLINE void store_result(Line line, Candidate c, int z, global void *result, size_t index,
                             int count, uint form)
{
    const Cost cost = add_axis(line, c.cost, 2, c.at - z);
    const WIDE(float) far = c.at < 0 ? (WIDE(float))INFINITY : 0.0f;
    const REAL unit = line.weights.w;
    if (form == AS_FLOAT) {
        const WIDE(float) length = COUNTS_STEPS ? AS(float, cost) : (float)unit * rounded_root(cost);
        STORE_LANES(float, far + length, (global float *)result + index, 1);
#if HAS_DOUBLES
    } else if (form == AS_DOUBLE) {
        const WIDE(double) length = COUNTS_STEPS ? AS(double, cost) : unit * sqrt(AS(double, cost));
        STORE_LANES(double, AS(double, far) + length, (global double *)result + index, 1);
#endif
#if COUNTS_STEPS
    } else if (form == AS_COUNT) {
        STORE_LANES(int, c.at < 0 ? c.at : AS(int, cost), (global int *)result + index, 1);
#endif
    } else {
        global int *place = (global int *)result + 3 * index;
        STORE_LANES(int, c.at < 0 ? c.at : site_x(line, c.site), place, 3);
        STORE_LANES(int, c.at < 0 ? c.at : site_y(line, c.site), place + 1, 3);
        STORE_LANES(int, c.at, place + 2, 3);
    }
}

// Passes ------------------------------------------------------------------------------------------
//
// `size` is that of the block, and the pitch of its sites, which has room for whole vectors.
// `packing` is x_shift, y_shift and the metric.

#define METRIC (COUNTS_STEPS ? packing.z : EUCLIDEAN)
#define EMPTY ((Envelope){{(Site)0, (Int)-1, (Int)-1, (Cost)0}, {(Site)0, (Int)-1, (Int)-1, (Cost)0}})

kernel void nearest_along_y(global const int4 *linked, global SITE *lists, global SITE *sites,
                            uint4 size, uint4 packing, Weights weights)
{
    const uint across = (size.x + LANES - 1) / LANES, words = mask_words(size.x);
    const uint z = get_global_id(0) / across, x = get_global_id(0) % across * LANES;
    if (z >= size.z)
        return;
    const size_t start = x + (size_t)size.w * size.y * z;
    const Line line = {1, METRIC, packing.x, packing.y, weights, (int)x + LANE_NUMBERS, 0,
                       lists + start, size.w};
    linked += z * size.y * words + x / 32;
    Envelope e = EMPTY;
    int4 ahead = *linked; // Its load overlaps the work on the voxel before.
    for (int y = 0; y < size.y; y++) {
        const Int nearest = nearest_in_row(ahead, line.x);
        ahead = linked[min(y + 1u, size.y - 1) * words];
        append(line, &e, nearest < 0 ? (Site)-1 : AS(SITE, nearest) << line.x_shift, y);
    }
    for (int y = size.y - 1; y >= 0; y--) {
        retreat(line, &e, y);
        STORE(with_place(line, e.last.site, e.last.at), sites + start + y * line.step);
    }
}

// The lists overwrite the sites. `target` is the result's pitch, its form, and the block's first y.
kernel void nearest_along_z(global SITE *sites, global void *result, global uint *has_zero, uint4 size,
                            uint4 packing, Weights weights, uint4 target)
{
    const uint across = (size.x + LANES - 1) / LANES;
    const uint y = get_global_id(0) / across, x = get_global_id(0) % across * LANES;
    if (y >= size.y)
        return;
    const Line line = {2, METRIC, packing.x, packing.y, weights, (int)x + LANE_NUMBERS, target.z + y,
                       sites + x + (size_t)size.w * y, (size_t)size.w * size.y};
    Envelope e = EMPTY;
    Site ahead = LOAD(line.list);
    for (int z = 0; z < size.z; z++) {
        const Site site = ahead;
        ahead = LOAD(line.list + min(z + 1u, size.z - 1) * line.step);
        append(line, &e, site, z);
    }
    if (get_global_id(0) == 0)
        *has_zero = ANY(e.last.at >= 0);
    for (int z = size.z - 1; z >= 0; z--) {
        retreat(line, &e, z);
        store_result(line, e.last, z, result, x + target.x * (y + (size_t)size.y * z),
                     LANES == 1 ? 1 : min((uint)LANES, size.x - x), target.y);
    }
}
