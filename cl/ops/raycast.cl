// Ray casting. The picture is the mean of the shaded isosurfaces at all levels of the opacity ramp.
// A ray shades wherever its value rises above all earlier ones, weighted by the rise. Each such
// place is interpolated between two samples, so the step size leaves no bands.
//
// Positions are in voxels. Normals are in the camera's frame: x right, y down, z away.

#define BLOCK 8 // The side of the blocks that rays skip, as in raycast.c.

// Together these stay below the 65535 iterations after which some drivers end a work-item's loops.
#define MOST_STEPS 4096
#define MOST_NORMALS 64
#define EDGE_RAYS 8
#define PROBES 48

// Two channels are shown as green and magenta. A fourth channel is not shown.
#if CHANNELS == 1
#define RGB(v) ((float3)(v))
#elif CHANNELS == 2
#define RGB(v) ((v).yxy)
#else
#define RGB(v) ((v).xyz)
#endif

// Puts each of several channels on the scale of the common window.
#if CHANNELS == 1
#define SCALED(v) (v)
#elif CHANNELS == 2
#define SCALED(v) ((v) * gains.xy + offsets.xy)
#elif CHANNELS == 3
#define SCALED(v) ((v) * gains + offsets)
#else
#define SCALED(v) ((v) * gains.xyzz + offsets.xyzz)
#endif

// Is 0 and 1 at the ends of the ramp, and always finite. NaN counts as empty space.
INLINE float density_of(VOXEL voxel, float2 ramp)
{
    const float3 rgb = RGB(voxel);
    const float density = (fmax(fmax(rgb.x, rgb.y), rgb.z) - ramp.x) / (ramp.y - ramp.x);
    return isnan(density) ? -1.0f : clamp(density, -1e9f, 1e9f);
}

// The colour in linear light. `colours` is a colour map with `count` entries.
INLINE float3 colour_of(VOXEL voxel, float2 window, constant float *colours, int count)
{
    const float3 share = fmin(fmax((RGB(voxel) - window.x) / (window.y - window.x), 0.0f), 1.0f);
#if CHANNELS == 1
    const float place = share.x * (count - 1);
    const int below = (int)place, above = min(below + 1, count - 1);
    return mix(vload3(below, colours), vload3(above, colours), place - below);
#else
    return share * share * (0.75f + 0.25f * share); // Near to sRGB's curve.
#endif
}

INLINE float3 unit_or(float3 v, float3 fallback)
{
    const float square = dot(v, v);
    return square > 1e-30f && square < INFINITY ? v * rsqrt(square) : fallback;
}

// A key light at the upper left, a weak one at the right, and light from all around.
INLINE float3 lit(float3 colour, float3 normal)
{
    const float3 key = (float3)(-0.48f, -0.6f, -0.64f), fill = (float3)(0.8f, 0.0f, -0.6f);
    const float3 halfway = (float3)(-0.265f, -0.331f, -0.906f);
    // Each light fades all the way round the object, since a sharp terminator would show every
    // bump.
    const float2 facing = 0.5f + 0.5f * (float2)(dot(normal, key), dot(normal, fill));
    const float diffuse = 0.03f + dot(facing * facing * facing, (float2)(0.95f, 0.15f));
    float gloss = fmax(dot(normal, halfway), 0.0f);
    gloss *= gloss, gloss *= gloss, gloss *= gloss, gloss *= gloss, gloss *= gloss;
    return colour * diffuse + 0.07f * gloss;
}

// Sample i for ambient occlusion, from a spiral that fills the half ball above a surface.
INLINE float3 probe(int i, float3 normal)
{
    const float height = 1.0f - (2 * i + 1.0f) / PROBES, angle = 2.3999632f * i;
    const float across = sqrt(1.0f - height * height), turn = 0.7548777f * i;
    const float3 way = (float3)(across * native_cos(angle), across * native_sin(angle), height);
    return (0.15f + 0.85f * (turn - floor(turn))) * unit_or(1.2f * normal + way, normal);
}

// The greatest values that a sample in each block can have.
stencil find_peaks(in VOXEL source, out VOXEL result, int3 last_voxel)
{
    const int3 first = BLOCK * vxs_pos, last = min(first + BLOCK, last_voxel);
    result = (VOXEL)(NAN);
    for (int z = first.z; z <= last.z; z++)
        for (int y = first.y; y <= last.y; y++)
            for (int x = first.x; x <= last.x; x++)
                result = fmax(result, vxs_at(source, (int3)(x, y, z)));
}

// Clamped, so that the boundary rules play no part.
#define INSIDE(p) fmin(fmax(p, 0.0f), last_centre)
#define VALUE(p) SCALED(vxs_sample(source, INSIDE(p)))
#define DENSITY(p) density_of(VALUE(p), ramp)
#define COLOUR(voxel) colour_of(voxel, window, colours, colour_count)
#define TO_CAMERA(gradient) (float3)(dot(gradient, right), dot(gradient, down), dot(gradient, away))
#define TO_VOXELS(v) ((v).x * right + (v).y * down + (v).z * away)

// `right`, `down` and `away` are one pixel long, and `centre` is in the middle of the picture. Only
// the box from `low` to `high` is drawn. A second launch, with `refines`, anti-aliases the edges.
stencil cast_rays(in VOXEL source, in VOXEL peaks, inout float4 result, float3 centre, float3 right,
                  float3 down, float3 away, float3 low, float3 high, float3 last_centre, float2 ramp,
                  float2 window, float3 gains, float3 offsets, constant float *colours,
                  int colour_count, float probe_reach, int refines)
{
    if (refines) {
        float4 contrast = (float4)(0.0f);
        for (int i = 0; i < 9; i++) {
            const int3 beside = clamp(vxs_pos + (int3)(i % 3 - 1, i / 3 - 1, 0), (int3)(0), vxs_size - 1);
            contrast = fmax(contrast, fabs(sqrt(vxs_at(result, beside)) - sqrt(result)));
        }
        if (all(contrast < 0.09f))
            return;
    }

    const int rays = refines ? EDGE_RAYS : 1;
    const float3 facing = (float3)(0.0f, 0.0f, -1.0f);
    const float3 inverse = 1.0f / (fabs(away) < 1e-20f ? (float3)(1e-20f) : away);
    float4 sum = (float4)(0.0f);
    for (int ray = 0; ray < rays; ray++) {
        // No two rays of a pixel share a row or a column.
        const float2 pixel = convert_float2(vxs_pos.xy) - 0.5f * convert_float2(vxs_size.xy) +
                             ((float2)(ray, (3 * ray + 1) % rays) + 0.5f) / rays;
        const float3 origin = centre + pixel.x * right + pixel.y * down;
        const float3 to_low = (low - origin) * inverse, to_high = (high - origin) * inverse;
        const float3 enters = fmin(to_low, to_high), leaves = fmax(to_low, to_high);
        const float enter = fmax(fmax(enters.x, enters.y), enters.z);
        const float span = fmin(fmin(leaves.x, leaves.y), leaves.z) - enter;
        if (!(span > 0.0f))
            continue;
        const int steps = (int)clamp(ceil(2.0f * span * length(away)), 1.0f, (float)MOST_STEPS);
        const float3 start = origin + enter * away, stride = span / steps * away;

        // Where the box cuts the object, its face is the surface.
        float before = DENSITY(start), cover = clamp(before, 0.0f, 1.0f);
        const float3 face = enters == enter ? -sign(away) : (float3)(0.0f);
        float3 normal = unit_or(TO_CAMERA(face), facing);
        float3 light = cover * lit(COLOUR(VALUE(start)), normal);
        float3 places = cover * start, normals = cover * normal;
        float next_shading = 0.0f;

        for (int i = 1; i <= steps && cover < 1.0f; i++) {
            const float3 p = start + i * stride;
            const int3 block = convert_int3(INSIDE(p)) / BLOCK;
            if (density_of(SCALED(vxs_at(peaks, block)), ramp) <= cover) {
                const float3 walls = BLOCK * (convert_float3(block) + step(0.0f, inverse));
                const float3 ahead = (walls - p) * inverse * (steps / span);
                i += (int)clamp(fmin(fmin(ahead.x, ahead.y), ahead.z) - 0.01f, 0.0f, (float)steps);
                before = NAN;
                continue;
            }
            const float density = DENSITY(p), weight = fmin(density, 1.0f) - cover;
            if (weight > 0.0f) {
                if (isnan(before))
                    before = fmin(DENSITY(p - stride), cover);
                const float3 hit = p - (density - cover - 0.5f * weight) / (density - before) * stride;
                if (cover + weight > next_shading) {
                    // Wide enough to smooth the steps of a mask.
                    float3 gradient = (float3)(0.0f);
                    for (int n = 0; n < 27; n++) {
                        const float3 way = convert_float3((int3)(n % 3, n / 3 % 3, n / 9) - 1);
                        gradient += DENSITY(hit + 1.5f * way) / (1.0f + dot(way, way)) * way;
                    }
                    normal = unit_or(-TO_CAMERA(gradient), facing);
                    next_shading = cover + weight + 1.0f / MOST_NORMALS;
                }
                // The surface blends with what is outside, so take the colour from just below it.
                const float3 outward = unit_or(TO_VOXELS(normal), (float3)(0.0f));
                const VOXEL below = fmax(VALUE(hit - outward), VALUE(hit - 2.25f * outward));
                light += weight * lit(COLOUR(below), normal);
                places += weight * hit, normals += weight * normal;
                cover = fmin(density, 1.0f);
            }
            before = density;
        }
        if (cover == 0.0f)
            continue;

        // Ambient occlusion: a hollow is darkened by the filled share of its surroundings.
        const float3 place = places / cover;
        normal = unit_or(normals, facing);
        float filled = 0.0f;
        for (int i = 0; i < PROBES; i++) {
            const float3 offset = probe_reach * probe(i, normal), p = place + TO_VOXELS(offset);
            if (all(p >= low) && all(p <= high))
                filled += clamp(0.5f * (DENSITY(p) - cover), 0.0f, 1.0f);
        }
        const float open = 1.0f - filled / PROBES;
        sum += (float4)(fmin(open * open * light, cover), cover);
    }
    result = sum / rays;
}
