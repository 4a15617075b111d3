// The benchmark's random data and its host reference. A value is a hash of its position, so any
// voxel can be checked without holding a volume on the host.
#include <math.h>
#include <stdlib.h>

#include "bench_case.h"

enum { VERIFY_SEED = 1, SAMPLED_SLICES = 16, SAMPLES_PER_AXIS = 12 };

// Values lie in [0, 1), so float rounding stays far below this and a wrong neighbour far above.
static const double tolerance = 1e-5;

// The values that one sampled voxel depends on, at every time level. NaN means not yet known.
typedef struct dependency_cone {
    const bench_case *c;
    int apex[3], radius;
    uint32_t channel;
    double *values;
} dependency_cone;

struct bench_window {
    const dependency_cone *cone;
    int level, at[3];
};

static double identity(const bench_window *w)
{
    return bench_neighbour(w, 0, 0, 0);
}

static double heat(const bench_window *w)
{
    const double u = bench_neighbour(w, 0, 0, 0);
    const double around = bench_neighbour(w, -1, 0, 0) + bench_neighbour(w, 1, 0, 0) +
                          bench_neighbour(w, 0, -1, 0) + bench_neighbour(w, 0, 1, 0) +
                          bench_neighbour(w, 0, 0, -1) + bench_neighbour(w, 0, 0, 1);
    return u + 0.1 * (around - 6 * u);
}

const bench_stencil bench_identity = {"copy", 0, identity};
const bench_stencil bench_heat = {"heat", 1, heat};
const bench_stencil bench_heat_rgba = {"heat_rgba", 1, heat};

static uint32_t hash(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

static float random_value(uint32_t seed, uint32_t z, size_t index_in_slice)
{
    const uint32_t bits = hash(hash(hash(seed) + z) + (uint32_t)index_in_slice);
    return (float)(int32_t)(bits >> 8) * 0x1p-24f;
}

static size_t slice_index(const bench_case *c, int x, int y, uint32_t channel)
{
    return ((size_t)y * c->size[0] + (size_t)x) * c->row->channels + channel;
}

static size_t slice_length(const bench_case *c)
{
    return (size_t)c->size[0] * c->size[1] * c->row->channels;
}

vxs_status bench_fill(bench_case *c, uint32_t seed)
{
    const size_t length = slice_length(c);
    float *slice = malloc(length * sizeof *slice);
    vxs_status status = slice ? VXS_OK : bench_fail(VXS_ERR_NO_MEMORY, "out of host memory");
    for (uint32_t z = 0; z < c->size[2] && status == VXS_OK; z++) {
        for (size_t i = 0; i < length; i++)
            slice[i] = random_value(seed, z, i);
        status = c->row->runner->write(c, z, slice);
    }
    free(slice);
    return status;
}

// The voxel that stands in for `i`, or -1 for the constant. No reach is as long as an axis.
static int apply_boundary(uint32_t rule, int i, int length)
{
    if (i >= 0 && i < length)
        return i;
    switch (rule) {
    case VXS_BOUNDARY_REFLECT:
        return i < 0 ? -1 - i : 2 * length - 1 - i;
    case VXS_BOUNDARY_NEAREST:
        return i < 0 ? 0 : length - 1;
    case VXS_BOUNDARY_MIRROR:
        return i < 0 ? -i : 2 * length - 2 - i;
    case VXS_BOUNDARY_WRAP:
        return i < 0 ? i + length : i - length;
    default:
        return -1;
    }
}

static size_t cone_length(const dependency_cone *cone, int levels)
{
    const size_t side = 2 * (size_t)cone->radius + 1;
    return side * side * side * (size_t)levels;
}

static double *cone_entry(const bench_window *w)
{
    const int radius = w->cone->radius;
    size_t index = (size_t)w->level - 1;
    for (int axis = 0; axis < 3; axis++) {
        const int length = (int)w->cone->c->size[axis];
        int offset = w->at[axis] - w->cone->apex[axis];
        if (abs(offset) > radius) // It lies across a periodic face.
            offset += offset < 0 ? length : -length;
        index = index * (2 * (size_t)radius + 1) + (size_t)(offset + radius);
    }
    return &w->cone->values[index];
}

static double value_at(const bench_window *w)
{
    const bench_case *c = w->cone->c;
    if (w->level == 0)
        return random_value(VERIFY_SEED, (uint32_t)w->at[2],
                            slice_index(c, w->at[0], w->at[1], w->cone->channel));
    double *entry = cone_entry(w);
    if (isnan(*entry)) {
        bench_window before = *w;
        before.level--;
        *entry = c->row->stencil->reference(&before);
    }
    return *entry;
}

double bench_neighbour(const bench_window *window, int dx, int dy, int dz)
{
    const bench_case *c = window->cone->c;
    const int offset[3] = {dx, dy, dz};
    bench_window moved = *window;
    for (int axis = 0; axis < 3; axis++) {
        moved.at[axis] =
            apply_boundary(c->row->boundary, window->at[axis] + offset[axis], (int)c->size[axis]);
        if (moved.at[axis] < 0)
            return BENCH_BOUNDARY_VALUE;
    }
    return value_at(&moved);
}

static vxs_status check_apex(const dependency_cone *cone, int steps, const float *slice)
{
    for (size_t i = 0; i < cone_length(cone, steps); i++)
        cone->values[i] = NAN;
    const int x = cone->apex[0], y = cone->apex[1], z = cone->apex[2];
    const double want = value_at(&(bench_window){cone, steps, {x, y, z}});
    const double got = slice[slice_index(cone->c, x, y, cone->channel)];
    if (fabs(got - want) <= tolerance)
        return VXS_OK;
    return bench_fail(VXS_ERR_DEVICE,
                      "wrong result: after %d steps, channel %u of (%d, %d, %d) is %.7g, not %.7g",
                      steps, cone->channel, x, y, z, got, want);
}

// The first four samples of an axis are its ends and their neighbours; the others are random.
static int sample(uint32_t number, uint32_t salt, uint32_t length)
{
    if (number < 4)
        return (int)(number < 2 ? number : length - (number - 1));
    return (int)(hash(hash(salt) + number) % length);
}

static vxs_status check_slice(dependency_cone *cone, int steps, const float *slice)
{
    const bench_case *c = cone->c;
    vxs_status status = VXS_OK;
    for (uint32_t i = 0; i < SAMPLES_PER_AXIS * SAMPLES_PER_AXIS && status == VXS_OK; i++) {
        const uint32_t salt = hash(hash((uint32_t)cone->apex[2]) + i);
        cone->apex[0] = sample(i % SAMPLES_PER_AXIS, salt, c->size[0]);
        cone->apex[1] = sample(i / SAMPLES_PER_AXIS, salt + 1, c->size[1]);
        cone->channel = salt % c->row->channels;
        status = check_apex(cone, steps, slice);
    }
    return status;
}

static vxs_status check_samples(bench_case *c, int steps)
{
    dependency_cone cone = {.c = c, .radius = steps * c->row->stencil->reach};
    cone.values = malloc(cone_length(&cone, steps) * sizeof *cone.values);
    float *slice = malloc(slice_length(c) * sizeof *slice);
    vxs_status status =
        cone.values && slice ? VXS_OK : bench_fail(VXS_ERR_NO_MEMORY, "out of host memory");
    for (uint32_t i = 0; i < SAMPLED_SLICES && status == VXS_OK; i++) {
        cone.apex[2] = sample(i, 0, c->size[2]);
        status = c->row->runner->read(c, (uint32_t)cone.apex[2], slice);
        if (status == VXS_OK)
            status = check_slice(&cone, steps, slice);
    }
    free(slice);
    free(cone.values);
    return status;
}

vxs_status bench_verify(bench_case *c)
{
    // Enough steps to write both copies of the volume, or to outlast the deepest fused pass.
    const int steps = c->row->fuse == 1 ? 3 : 9;
    vxs_status status = bench_fill(c, VERIFY_SEED);
    if (status == VXS_OK)
        status = c->row->runner->run(c, (uint32_t)steps);
    return status == VXS_OK ? check_samples(c, steps) : status;
}
