// From the start of a process to a first result, with voxslab. startup.py times it.
#include <stdio.h>

#include <voxslab/voxslab.h>

#include "startup.h"

static const char source[] =
    "stencil heat(inout float u) {\n"
    "    u += 0.1f * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1)\n"
    "                 - 6.0f * u);\n"
    "}\n";

static bool step(vxs_context *ctx, float *values)
{
    const uint32_t wrap = VXS_BOUNDARY_WRAP;
    const vxs_volume_desc *cube =
        VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = SIDE, .boundary = {wrap, wrap, wrap});
    vxs_volume *u;
    vxs_kernel *heat;
    return vxs_context_load_source(ctx, "heat", source) == VXS_OK &&
           vxs_volume_create(ctx, cube, &u) == VXS_OK &&
           vxs_volume_write(u, NULL, values) == VXS_OK &&
           vxs_kernel_create(ctx, "heat", &heat) == VXS_OK &&
           vxs_kernel_set_volume(heat, "u", u) == VXS_OK && vxs_kernel_run(heat, 1) == VXS_OK &&
           vxs_volume_read(u, NULL, values) == VXS_OK;
}

int main(int argc, char **argv)
{
    if (!startup_arguments_are_valid(argc, argv)) {
        fprintf(stderr, "usage: startup-voxslab gpu|cpu CACHE_FOLDER\n");
        return 2;
    }
    static float values[VOXELS] = {1};
    const vxs_context_desc *desc = VXS_CONTEXT_DESC(.device = argv[1], .cache_dir = argv[2]);
    vxs_context *ctx;
    const bool ran = vxs_context_create(desc, &ctx) == VXS_OK && step(ctx, values);
    const bool right = ran && startup_result_is_right(values);
    if (right)
        puts(vxs_context_device(ctx)->name);
    else
        fprintf(stderr, "startup-voxslab: %s\n", ran ? "wrong result" : vxs_last_error());
    vxs_context_destroy(ctx);
    return right ? 0 : 1;
}
