// A seeded series of calls must read the same on every rung as on whole volumes. Between runs it
// changes whatever a kept plan, a halo or work that is still pending could depend on.
#include <stdlib.h>

#include <voxslab/opencl.h>
#include <voxslab/ops.h>
#include <voxslab/ranks.h>

#include "rungs.h"

enum { NX = 6, NY = 3, NZ = 40, VOXELS = NX * NY * NZ, SLICE = 8 * NY * 4, BYTES = SLICE * NZ };
enum { VOLUMES = 4, KERNELS = 4, CALLS = 120 };

static const char source[] =
    "stencil wave(inout float u, inout float v) {\n"
    "    const float next = 0.25f * (u(0,0,-1) + u(1,0,1)) - 0.5f * v; v = u; u = next + 1; }\n"
    "stencil slope(in float u, out float v, constant float *table) {\n"
    "    v = table[0] * u(0,0,2) - 0.25f * u(0,0,-1); }\n"
    "stencil mix(inout float u, in float v) { u = 0.5f * u + 0.25f * v + vxs_step % 3; }\n"
    "stencil turn(in float u, out float v) { v = vxs_at(u, (int3)(1, 1, 39 - vxs_pos.z)); }\n"
    "kernel void plain(global float *u) { if (all(vxs_pos == 0)) u[0] *= 1.0f; }\n";
static const char *const sequences[KERNELS] = {"wave", "slope,mix,wave*3", "turn", "mix"};

typedef struct series {
    uint32_t seed;
    bool is_recording;
    uint64_t *digests; // Of all that has been read, after each call.
} series;

typedef struct caller {
    vxs_context *ctx;
    vxs_volume *volumes[VOLUMES];
    vxs_kernel *kernels[KERNELS], *plain;
    uint32_t bound[KERNELS]; // The volume that is each kernel's `u`. The next one is its `v`.
    uint64_t random, digest;
} caller;

static uint32_t below(caller *c, uint32_t limit)
{
    c->random = c->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(c->random >> 33) % limit;
}

static vxs_status note(caller *c, vxs_status status, const void *values, size_t bytes)
{
    for (size_t i = 0; i < bytes && status == VXS_OK; i++)
        c->digest = (c->digest ^ ((const uint8_t *)values)[i]) * 1099511628211U;
    return status;
}

static vxs_status renew(caller *c, uint32_t i)
{
    vxs_volume_destroy(c->volumes[i]);
    return vxs_volume_create(c->ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ), &c->volumes[i]);
}

static vxs_status run(caller *c, uint32_t k)
{
    static const uint32_t steps[] = {1, 1, 1, 2, 5, 70};
    vxs_kernel *kernel = c->kernels[k];
    vxs_kernel_set_volume(kernel, "u", c->volumes[c->bound[k]]);
    vxs_kernel_set_volume(kernel, "v", c->volumes[(c->bound[k] + 1) % VOLUMES]);
    if (k == 1)
        vxs_kernel_set_floats(kernel, "table", &(float){0.125f * (float)below(c, 4)}, 1);
    return vxs_kernel_run(kernel, steps[below(c, REF_COUNT(steps))]);
}

// These change no value, and are refused where the volume cannot be whole.
static vxs_status make_whole(caller *c, vxs_volume *vol, bool by_a_kernel)
{
    uint32_t ranks;
    vxs_context_rank(c->ctx, &ranks);
    if (ranks > 1)
        return VXS_OK;
    vxs_kernel_set_volume(c->plain, "u", vol);
    vxs_status status =
        by_a_kernel ? vxs_kernel_run(c->plain, 1) : vxs_opencl_begin_access(vol, NULL, NULL);
    if (status == VXS_OK && !by_a_kernel)
        status = vxs_opencl_end_access(vol, VXS_ACCESS_READ, NULL);
    return status == VXS_ERR_TOO_LARGE || status == VXS_ERR_UNSUPPORTED ? VXS_OK : status;
}

static vxs_status call(caller *c)
{
    const uint32_t i = below(c, VOLUMES), k = below(c, KERNELS), z = below(c, NZ);
    vxs_volume *vol = c->volumes[i], *other = c->volumes[(i + 1 + z % 2) % VOLUMES];
    float values[VOXELS];
    double dot;
    for (int n = 0; n < VOXELS; n++)
        values[n] = (float)below(c, 100);
    switch (below(c, 20)) {
    case 0:
        return renew(c, i);
    case 1:
        c->bound[k] = i;
        return VXS_OK;
    case 2:
        return vxs_volume_set_boundary(vol, 0, 0, z % 2 ? VXS_BOUNDARY_WRAP : VXS_BOUNDARY_REFLECT,
                                       0);
    case 3:
        return vxs_volume_set(vol, 1, 1, z, 0, values[0]);
    case 4:
        return vxs_volume_write(vol, VXS_BOX_DESC(.z = z), values);
    case 5:
    case 6:
        return note(c, vxs_volume_read(vol, NULL, values), values, sizeof values);
    case 7:
        return note(c, vxs_op_dot(vol, other, 0, &dot), &dot, sizeof dot);
    case 8:
        return vxs_op_maximum(vol, z % 3 ? other : vol, (uint32_t[]){3, 1, 5});
    case 9:
        return make_whole(c, vol, z % 2);
    case 10:
        return vxs_volume_begin_download(vol);
    default:
        return run(c, k);
    }
}

static bool follows(vxs_context *ctx, const void *user)
{
    const series *s = user;
    caller c = {.ctx = ctx, .random = s->seed};
    bool is_right = passes(vxs_context_load_source(ctx, "test", source)) &&
                    passes(vxs_kernel_create(ctx, "plain", &c.plain));
    for (uint32_t k = 0; k < KERNELS && is_right; k++)
        is_right = passes(vxs_kernel_create(ctx, sequences[k], &c.kernels[k])) &&
                   passes(vxs_kernel_configure(
                       c.kernels[k],
                       VXS_KERNEL_DESC(.fuse = s->is_recording ? 1 : 2, .tune = VXS_TUNE_OFF)));
    for (uint32_t i = 0; i < VOLUMES && is_right; i++)
        is_right = passes(renew(&c, i));
    for (int n = 0; n < CALLS && is_right; n++) {
        is_right = passes(call(&c));
        if (s->is_recording)
            s->digests[n] = c.digest;
        if (!(is_right &= s->digests[n] == c.digest))
            fprintf(stderr, "seed %u differs at call %d\n", s->seed, n);
    }
    return is_right;
}

static void random_calls_read_the_same_on_every_rung(void **state)
{
    (void)state;
    skip_unless_full();
    const rung rungs[] = {
        {.limits.max_memory = 3 * BYTES + BYTES / 2},
        {.limits.max_memory = BYTES + BYTES / 2, .has_own_memory = true},
        {.weights = "21", .limits.max_memory = 4 * BYTES, .has_own_memory = true},
        {.weights = "112"},
        {.ranks = 3, .last_rank_limits = &(vxs_context_desc){.max_memory = 2 * BYTES}},
    };
    const char *more = getenv("VOXSLAB_TEST_PROGRAMS");
    for (uint32_t seed = 0; seed < (more ? strtoul(more, NULL, 10) : 2); seed++) {
        uint64_t digests[CALLS];
        assert_true(holds_on(&(rung){0}, follows, &(series){seed, true, digests}));
        const series again = {seed, false, digests};
        for (size_t r = 0; r < REF_COUNT(rungs); r++)
            if (!holds_on(&rungs[r], follows, &again))
                fail_msg("on rung %zu", r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(random_calls_read_the_same_on_every_rung)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
