// The smallest program: one hot voxel spreads for two steps, and 156.25 of its 1000 remain.

#include <stdio.h>
#include <voxslab/voxslab.h>

static const char source[] =
    "stencil heat(inout float u) {"
    "    u += (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6 * u) / 8;"
    "}";

int main(void)
{
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *heat;
    float centre;

    // VXS_OK is 0, so this stops at the first failure.
    // clang-format off
    const int failed =
        vxs_context_create(NULL, &ctx) ||
        vxs_context_load_source(ctx, "smallest", source) ||
        vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 64, .ny = 64, .nz = 64), &u) ||
        vxs_volume_set(u, 32, 32, 32, 0, 1000.0f) || // x, y, z, channel, value
        vxs_kernel_create(ctx, "heat", &heat) ||
        vxs_kernel_set_volume(heat, "u", u) ||
        vxs_kernel_run(heat, 2) ||
        vxs_volume_get(u, 32, 32, 32, 0, &centre);
    // clang-format on

    if (failed)
        fprintf(stderr, "%s\n", vxs_last_error());
    else
        printf("%g\n", centre);
    vxs_context_destroy(ctx); // With its volumes and kernels.
    return failed;
}
