// B-splines of orders 0 to 5: the filter that gives their coefficients, and their value at a place.
// lib/ops/geometry/sampler.c launches the kernels.

#ifdef IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define AS_REAL(words) as_double((uint2)(words[0], words[1]))
#define THIRD 0x1.5555555555555p-2
#define FIFTH 0.2
typedef double4 real4;
typedef double8 real8;
#else
#define REAL float
#define AS_REAL(words) as_float(words[0])
#define THIRD 0x1.555556p-2f
#define FIFTH 0.2f
typedef float4 real4;
typedef float8 real8;
#endif

// The prefilter ---------------------------------------------------------------------------------------

enum { MOST_TAPS = 93 }; // For VXS_MOST_PREFILTER_RADIUS.

VXS_INLINE REAL tap_value(global const REAL *line, int offset, REAL outside)
{
    return offset < 0 ? outside : line[offset];
}

// Filters along `axis`, into a box of `size`, where size.w is the channels. Tap k of result i lies
// at offsets[i + k] in its line, so that table applies the boundary rule. A work-item computes
// eight results along the line, so one load serves eight taps.
kernel void spline_filter(global const REAL *source, global REAL *result, global const int *offsets,
                          constant REAL *weights, uint4 size, uint4 strides, uint pitch, uint axis,
                          uint taps, uint first_offset, REAL outside)
{
    const uint4 along = (uint4)(axis == 0, axis == 1, axis == 2, 0);
    const uint4 items = (size + 7 * along) >> 3 * along;
    const uint voxel = (uint)get_global_id(0) / size.w, row = voxel / items.x;
    const uint4 at = (uint4)(voxel % items.x, row % items.y, row / items.y, (uint)get_global_id(0) % size.w)
                     << 3 * along;
    if (at.z >= size.z)
        return;
    const uint4 across = at * strides * (1 - along);
    const uint first = axis == 0 ? at.x : axis == 1 ? at.y : at.z;
    source += across.x + across.y + across.z + at.w;
    offsets += first_offset + first;

    real8 sum = 0;
#if VXS_IS_CPU // Shifting a vector is slower there than loading it again.
    REAL line[MOST_TAPS + 7];
#pragma unroll 4
    for (uint k = 0; k < taps + 7; k++)
        line[k] = tap_value(source, offsets[k], outside);
#pragma unroll 4
    for (uint k = 0; k < taps; k++)
        sum = fma((real8)weights[k], vload8(0, line + k), sum);
#else
    real8 window = 0;
#pragma unroll
    for (int k = 0; k < 7; k++)
        window = (real8)(window.s1234, window.s567, tap_value(source, offsets[k], outside));
#pragma unroll 8
    for (uint k = 0; k < taps; k++) {
        window = (real8)(window.s1234, window.s567, tap_value(source, offsets[k + 7], outside));
        sum = fma((real8)weights[k], window, sum);
    }
#endif

    const uint step = size.w * (axis > 0 ? pitch : 1) * (axis > 1 ? size.y : 1);
    const uint left = (axis == 0 ? size.x : axis == 1 ? size.y : size.z) - first;
    result += at.w + size.w * (at.x + pitch * (at.y + size.y * at.z));
#pragma unroll
    for (uint i = 0; i < 8; i++, sum = sum.s12345670)
        if (i < left)
            result[i * step] = sum.s0;
}

// Places ----------------------------------------------------------------------------------------------

enum { REFLECT, NEAREST, MIRROR, WRAP, CONSTANT }; // As in voxslab.h.
enum { ENDS_OPEN, ENDS_CLOSED, ENDS_JOINED };      // As in lib/ops/geometry/spline.h.
enum { OUTSIDE = -1, NOT_HELD = -2 };              // In place of a tap's offset.

// A *cell* is a spline coefficient, or a voxel if there is no prefilter. The host has the same two
// structs.
typedef struct sampled_axis {
    // The axis's row of the matrix, as four `fixed`; or with `in_double` as four doubles, then the axis's
    // `from` and the box's origin. rusticl gets the size of an array of arrays wrong.
    uint map[12];
    int rule, ends, order, cells, pad;
    int first, count, stride;  // The cells on the device. They may wrap from the last to the first.
    uint extent, tiles, shift; // Of the result's box, which is cut into tiles of 2^shift.
    uint pitch;                // Of the axis's coordinates, or 0 if the matrix gives the place.
    uint is_steady;            // The place is the same all along a row of the result.
} sampled_axis;

typedef struct sampling {
    sampled_axis x, y, z;
    uint channels, pitch, run;
    uint copied_bytes; // The bytes of a value, for nearest-neighbour copies.
    uint rounds_away, in_double;
    uint outside[2]; // The bits of the constant beyond the faces.
} sampling;

#define IN_DOUBLE(s) (sizeof(REAL) == 8 && (s)->in_double)

typedef struct place {
    int whole;
    REAL part;
} place;

// A fixed-point number with 64 bits after the point. Partial sums may wrap.
typedef struct fixed {
    uint low, high, whole;
} fixed;

VXS_INLINE void add_product(private fixed *sum, private const uint *number, uint factor)
{
#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64)
    sum->low += number[0] * factor;
    const uint carry = mul_hi(number[0], factor) + (sum->low < number[0] * factor), partial = sum->high + carry;
    sum->high = partial + number[1] * factor;
    sum->whole += number[2] * factor + mul_hi(number[1], factor) + (partial < carry) + (sum->high < partial);
#else
    const ulong low = (ulong)number[0] * factor + sum->low, high = (ulong)number[1] * factor + sum->high + (low >> 32);
    sum->low = (uint)low;
    sum->high = (uint)high;
    sum->whole += number[2] * factor + (uint)(high >> 32);
#endif
}

// The sum is exact, and so the same in every box.
VXS_INLINE fixed apply_map(private const sampled_axis *a, uint3 at)
{
    fixed sum = {a->map[9], a->map[10], a->map[11]};
    add_product(&sum, a->map, at.x);
    add_product(&sum, a->map + 3, at.y);
    add_product(&sum, a->map + 6, at.z);
    return sum;
}

// Keeps 40 bits of the fraction. The host has added half of the last bit, so a position that misses
// a voxel or a tie only through the matrix's rounding lands on it exactly.
VXS_INLINE place place_of(fixed sum)
{
    const int high = sum.high >> 8, low = (sum.high & 255) << 8 | sum.low >> 24;
    // A float is rounded to odd, which creates no new ties.
    const REAL part = sizeof(REAL) == 8 ? (REAL)high + (REAL)low * 0x1p-16f : (REAL)(high | (low != 0));
    const place p = {as_int(sum.whole), part * 0x1p-24f};
    return p;
}

#ifdef IS_DOUBLE
VXS_INLINE double term(private const sampled_axis *a, int i)
{
    return as_double((uint2)(a->map[2 * i], a->map[2 * i + 1]));
}
#endif

// Each step rounds as it does in SciPy. That decides which way a tie goes.
VXS_INLINE REAL apply_doubles(private const sampled_axis *a, private const sampling *s, uint x, uint3 at)
{
#ifdef IS_DOUBLE
    return term(a, 3) + (at.z + term(&s->z, 5) + term(&s->z, 4)) * term(a, 2) +
           (at.y + term(&s->y, 5) + term(&s->y, 4)) * term(a, 1) + (x + term(&s->x, 5) + term(&s->x, 4)) * term(a, 0);
#else
    return 0;
#endif
}

// Reduces a coordinate to one within 2^30 at which the spline has the same value.
static __attribute__((noinline)) REAL bring_near(REAL far, int rule, int ends, int n)
{
    if (rule == NEAREST || rule == CONSTANT || ends == ENDS_CLOSED || isinf(far))
        return clamp(far, (REAL)-0x1p30f, (REAL)0x1p30f);
    const int period = ends == ENDS_JOINED ? n - 1 : rule == WRAP ? n : rule == REFLECT ? 2 * n : 2 * n - 2;
    const REAL length = max(period, 1), rest = fmod(far, length);
    return rest == 0 && far < 0 ? -length : rest;
}

// Sets `*p`. Returns false if the result there is the constant beyond the faces.
VXS_INLINE bool find_place(private const sampled_axis *a, private const sampling *s, fixed mapped,
                           global const REAL *coordinates, uint x, uint3 at, private place *p)
{
    if (a->pitch || IN_DOUBLE(s)) {
        REAL given = a->pitch ? coordinates[x + a->pitch * (at.y + s->y.extent * at.z)] : apply_doubles(a, s, x, at);
        if (isnan(given))
            return false;
        if (fabs(given) > 0x1p30f)
            given = bring_near(given, a->rule, a->ends, a->cells);
        p->whole = (int)given - (given < (int)given); // PoCL's floor() and round() are slow.
        p->part = given - p->whole;
    } else {
        *p = place_of(mapped);
    }
    const int last = a->cells - 1;
    if (a->rule == CONSTANT) // Beyond these limits, no tap of any order is inside.
        return p->whole + a->pad >= -3 && p->whole + a->pad <= last + 2;
    if (a->ends == ENDS_OPEN || (uint)p->whole < (uint)last || (p->whole == last && p->part == 0))
        return true;
    if (a->ends == ENDS_CLOSED)
        return false;
    const int rest = p->whole % max(last, 1);
    p->whole = rest < 0 || (rest == 0 && p->whole < 0 && p->part == 0) ? rest + last : rest;
    return true;
}

// Taps ------------------------------------------------------------------------------------------------

static __attribute__((noinline)) int fold_far(int rule, int i, int n)
{
    const int period = max(rule == WRAP ? n : rule == REFLECT ? 2 * n : 2 * n - 2, 1);
    if (i < -period || i >= period)
        i %= period;
    i += i < 0 ? period : 0;
    return i < n ? i : period - (rule == REFLECT) - i;
}

VXS_INLINE int fold(private const sampled_axis *a, int i)
{
    if ((uint)i < (uint)a->cells)
        return i;
    if (a->rule == CONSTANT)
        return OUTSIDE;
    return a->rule == NEAREST ? (i < 0 ? 0 : a->cells - 1) : fold_far(a->rule, i, a->cells);
}

VXS_INLINE int offset_of(private const sampled_axis *a, int cell)
{
    const int held = cell - a->first + (cell < a->first ? a->cells : 0);
    return cell < 0 ? OUTSIDE : held < a->count ? held * a->stride : NOT_HELD;
}

// SciPy reflects a place before it rounds halves up, except next to the last voxel under `mirror`.
VXS_INLINE int nearest_offset(private const sampled_axis *a, place p)
{
    const int cell = fold(a, p.whole + (sizeof(REAL) == 8 ? p.part + 0.5f >= 1 : p.part >= 0.5f));
    if (p.part != 0.5f || (a->rule != REFLECT && a->rule != MIRROR))
        return offset_of(a, cell);
    const int below = fold(a, p.whole);
    return offset_of(a, a->rule == MIRROR && p.whole >= 0 && below == a->cells - 1 ? cell : max(cell, below));
}

// With the pragma, AMD's compiler unrolls before it knows the order, which leaves the taps in
// memory.
#ifdef __AMDGPU__
#define UP_TO_ORDER for
#else
#define UP_TO_ORDER _Pragma("unroll") for
#endif

// Sets the weights and offsets of order + 1 taps, and returns the least offset.
VXS_INLINE int find_taps(private const sampled_axis *a, place p, int order, private REAL *weights,
                         private int *offsets)
{
    const bool is_even = order % 2 == 0, moves_on = is_even && p.part >= 0.5f;
    const REAL t = !is_even ? p.part : moves_on ? p.part - 0.5f : p.part + 0.5f;
    // The recurrence of Cox and de Boor for even knots.
    weights[0] = 1;
    UP_TO_ORDER (int degree = 1; degree <= order; degree++) {
        const REAL scale = degree == 1 ? 1 : degree == 2 ? 0.5f : degree == 3 ? THIRD : degree == 4 ? 0.25f : FIFTH;
        REAL passed_on = 0;
        UP_TO_ORDER (int k = 0; k < degree; k++) {
            const REAL share = weights[k] * scale;
            weights[k] = fma((k + 1) - t, share, passed_on);
            passed_on = (t + (degree - 1 - k)) * share;
        }
        weights[degree] = passed_on;
    }
    const int start = p.whole + moves_on + a->pad - order / 2;
    const bool is_inside = start >= a->first && start + order < min(a->first + a->count, a->cells);
    int least = 0;
    UP_TO_ORDER (int k = 0; k <= order; k++)
        offsets[k] = (start - a->first + k) * (uint)a->stride;
    if (!is_inside) {
        UP_TO_ORDER (int k = 0; k <= order; k++)
            least = min(least, offsets[k] = offset_of(a, fold(a, start + k)));
    }
    return least;
}

enum { ANY_ORDER = -1 };

// The taps along one axis. For order 0, `least` is the offset of the only tap.
typedef struct taps {
    REAL weights[6];
    int offsets[6], least;
    bool is_kept; // The work-item's later voxels reuse these taps.
} taps;

VXS_INLINE void update_taps(int order, private const sampled_axis *a, private const sampling *s, place p,
                            private taps *t)
{
    if (t->is_kept)
        return;
    t->is_kept = VXS_IS_CPU && a->is_steady; // A GPU has no registers to spare.
    if (order == 0) {
        t->least = nearest_offset(a, p);
        return;
    }
    order = order == ANY_ORDER ? a->order : order;
    t->least = find_taps(a, p, order, t->weights, t->offsets);
    if (order == 1 && IN_DOUBLE(s))
        t->weights[1] = 1 - t->weights[0]; // As SciPy rounds it.
}

// Values ----------------------------------------------------------------------------------------------

VXS_INLINE void copy_value(global const void *from, int offset, global void *to, uint index,
                           private const sampling *s)
{
    if (s->rounds_away && s->copied_bytes == 4)
        ((global float *)to)[index] = round(offset < 0 ? as_float(s->outside[0]) : ((global const float *)from)[offset]);
    else if (s->rounds_away)
        ((global REAL *)to)[index] = round(offset < 0 ? AS_REAL(s->outside) : ((global const REAL *)from)[offset]);
    else if (s->copied_bytes == 1)
        ((global uchar *)to)[index] = offset < 0 ? (uchar)s->outside[0] : ((global const uchar *)from)[offset];
    else if (s->copied_bytes == 2)
        ((global ushort *)to)[index] = offset < 0 ? (ushort)s->outside[0] : ((global const ushort *)from)[offset];
    else if (s->copied_bytes == 4)
        ((global uint *)to)[index] = offset < 0 ? s->outside[0] : ((global const uint *)from)[offset];
    else
        ((global uint2 *)to)[index] =
            offset < 0 ? (uint2)(s->outside[0], s->outside[1]) : ((global const uint2 *)from)[offset];
}

VXS_INLINE REAL rounded(REAL value, private const sampling *s)
{
    if (!s->rounds_away)
        return value;
    return fabs(value) < 0x1p30f ? (int)value + (int)(2 * (value - (int)value)) : round(value);
}

// interpolate() for order 3, unrolled. Every tap must be a cell on the device.
VXS_INLINE void interpolate_cubic(global const REAL *cells, global REAL *result, private const sampling *s,
                                  private const taps *x, private const taps *y, private const taps *z)
{
    private const REAL *wx = x->weights, *wy = y->weights, *wz = z->weights;
    private const int *ox = x->offsets, *oy = y->offsets, *oz = z->offsets;
    const bool is_dense = ox[1] == ox[0] + 1 && ox[2] == ox[0] + 2 && ox[3] == ox[0] + 3;
    real4 sum = 0;
#define ADD_ROWS(row)                                                                              \
    _Pragma("unroll") for (int k = 0; k < 4; k++) {                                                \
        real4 plane = 0;                                                                           \
        _Pragma("unroll") for (int j = 0; j < 4; j++) {                                            \
            const uint at = oz[k] + oy[j];                                                         \
            plane = fma((real4)wy[j], row, plane);                                                 \
        }                                                                                          \
        sum = fma((real4)wz[k], plane, sum);                                                       \
    }
    if (is_dense) {
        ADD_ROWS(vload4(0, cells + (at + ox[0])))
    } else {
        ADD_ROWS((real4)(cells[at + ox[0]], cells[at + ox[1]], cells[at + ox[2]], cells[at + ox[3]]))
    }
    *result = rounded(fma(wx[3], sum.w, fma(wx[2], sum.z, fma(wx[1], sum.y, fma(wx[0], sum.x, (REAL)0)))), s);
}

VXS_INLINE REAL cell_at(global const REAL *cells, private const sampling *s, int x, int y, int z)
{
    return (x | y | z) < 0 ? AS_REAL(s->outside) : cells[x + y + z];
}

VXS_INLINE void interpolate(global const REAL *cells, global REAL *result, private const sampling *s, int3 order,
                            private const taps *x, private const taps *y, private const taps *z)
{
    private const REAL *wx = x->weights, *wy = y->weights, *wz = z->weights;
    private const int *ox = x->offsets, *oy = y->offsets, *oz = z->offsets;
    REAL value = 0;
    if (IN_DOUBLE(s) && max(max(order.x, order.y), order.z) == 1) {
        // Linear blends of integers often end in .5. Only SciPy's order of operations rounds those
        // as it does.
#pragma unroll
        for (int tap = 0; tap < 8; tap++) {
            const int i = tap & 1, j = tap >> 1 & 1, k = tap >> 2;
            if (i <= order.x && j <= order.y && k <= order.z)
                value += cell_at(cells, s, ox[i], oy[j], oz[k]) * wz[k] * wy[j] * wx[i];
        }
        *result = rounded(value, s);
        return;
    }
    for (int i = 0; i <= order.x; i++) {
        REAL sum = 0;
        for (int k = 0; k <= order.z; k++) {
            REAL plane = 0;
            for (int j = 0; j <= order.y; j++)
                plane = fma(wy[j], cell_at(cells, s, ox[i], oy[j], oz[k]), plane);
            sum = fma(wz[k], plane, sum);
        }
        value = fma(wx[i], sum, value);
    }
    *result = rounded(value, s);
}

// Skips a voxel that needs cells which are not on the device. The host launches again with those.
VXS_INLINE void sample_value(int order, global const REAL *cells, uint channel, global REAL *result, uint index,
                             private const sampling *s, bool has_value, private const taps *x,
                             private const taps *y, private const taps *z)
{
    const int least = has_value ? min(min(x->least, y->least), z->least) : OUTSIDE;
    if (least == NOT_HELD)
        return;
    if (order == 0) {
        copy_value(cells, least < 0 ? least : x->least + y->least + z->least + (int)channel, result, index, s);
    } else if (!has_value) {
        result[index] = rounded(AS_REAL(s->outside), s);
    } else if (order != 3) {
        const int3 orders = order == 1 ? (int3)1 : (int3)(s->x.order, s->y.order, s->z.order);
        interpolate(cells + channel, result + index, s, orders, x, y, z);
    } else if (least >= 0) {
        interpolate_cubic(cells + channel, result + index, s, x, y, z);
    } else {
        // Indexing the originals in a loop, or copying them whole, would take them out of registers.
        taps copies[3];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            copies[0].weights[i] = x->weights[i], copies[0].offsets[i] = x->offsets[i];
            copies[1].weights[i] = y->weights[i], copies[1].offsets[i] = y->offsets[i];
            copies[2].weights[i] = z->weights[i], copies[2].offsets[i] = z->offsets[i];
        }
        const int3 orders = (int3)(s->x.order, s->y.order, s->z.order);
        interpolate(cells + channel, result + index, s, orders, copies, copies + 1, copies + 2);
    }
}

// Work-items go tile by tile, so that neighbours find their cells in the cache. Each takes `run` voxels
// along x, a tile's width apart.
VXS_INLINE void sample(int order, global const REAL *cells, global REAL *result, global const REAL *xs,
                       global const REAL *ys, global const REAL *zs, private const sampling *s)
{
    const uint channel = get_global_id(1);
    const uint3 shift = (uint3)(s->x.shift, s->y.shift, s->z.shift);
    const uint id = get_global_id(0), tile = id >> (shift.x + shift.y + shift.z), rest = tile / s->x.tiles;
    const uint3 at = (uint3)(tile % s->x.tiles * s->run, rest % s->y.tiles, rest / s->y.tiles) << shift |
                     ((uint3)(id, id >> shift.x, id >> (shift.x + shift.y)) & (((uint3)1 << shift) - 1));
    if (at.y >= s->y.extent || at.z >= s->z.extent)
        return;
    const uint row = at.y + s->y.extent * at.z, step = 1 << shift.x, end = min(at.x + s->run * step, s->x.extent);
    fixed mapped_x = apply_map(&s->x, at), mapped_y = apply_map(&s->y, at), mapped_z = apply_map(&s->z, at);
    taps tx = {0}, ty = {0}, tz = {0};
#pragma unroll 1
    for (uint i = at.x; i < end; i += step) {
        place x = {0}, y = {0}, z = {0};
        const bool has_value = (tx.is_kept || find_place(&s->x, s, mapped_x, xs, i, at, &x)) &&
                               (ty.is_kept || find_place(&s->y, s, mapped_y, ys, i, at, &y)) &&
                               (tz.is_kept || find_place(&s->z, s, mapped_z, zs, i, at, &z));
        if (has_value) {
            update_taps(order, &s->x, s, x, &tx);
            update_taps(order, &s->y, s, y, &ty);
            update_taps(order, &s->z, s, z, &tz);
        }
        sample_value(order, cells, channel, result, s->channels * (i + s->pitch * row) + channel, s,
                     has_value, &tx, &ty, &tz);
        if (IN_DOUBLE(s))
            continue;
        add_product(&mapped_x, s->x.map, step);
        add_product(&mapped_y, s->y.map, step);
        add_product(&mapped_z, s->z.map, step);
    }
}

// The usual orders of three axes have kernels of their own, in which the loops unroll.
#define SAMPLER(name, order)                                                                       \
    kernel void name(global const REAL *cells, global REAL *result, global const REAL *xs,         \
                     global const REAL *ys, global const REAL *zs, const sampling given)           \
    {                                                                                              \
        const sampling copy = given;                                                               \
        sample(order, cells, result, xs, ys, zs, &copy);                                           \
    }

SAMPLER(spline_nearest, 0)
SAMPLER(spline_linear, 1)
SAMPLER(spline_cubic, 3)
SAMPLER(spline_any, ANY_ORDER)
