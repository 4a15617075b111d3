// Chooses between a built-in kernel's general variant and a specialised one; see builtin.h.
#include <string.h>

#include "runtime/kernel/builtin.h"

// A general variant takes about as long for this many voxels as a compilation does.
enum { REPAYING_VOXELS = 1 << 26 };

// How many voxels have been processed that could have used a specialised variant.
typedef struct use {
    vxs_digest variant;
    uint64_t voxels;
} use;

static bool is_small_buffer(const vxs_volume *vol)
{
    const vxs_volume_info *info = &vol->info;
    const uint32_t whole[3] = {info->nx, info->ny, (uint32_t)vxs_max(info->nz, vol->chunk_of_nz)};
    return !vxs_layout_is_image(&vol->layout) && vxs_product(whole) < VXS_LARGE_VOXELS;
}

// Returns the sum so far.
static uint64_t add_use(vxs_text *uses, vxs_digest variant, uint64_t voxels)
{
    for (size_t i = 0; i < uses->length / sizeof(use); i++) {
        use *found = (use *)(void *)uses->data + i;
        if (memcmp(&found->variant, &variant, sizeof variant) == 0)
            return found->voxels += voxels;
    }
    vxs_text_append(uses, (const char *)&(use){variant, voxels}, sizeof(use));
    return voxels;
}

bool vxs_builtin_is_general(vxs_hash hash, vxs_volume *const *volumes, size_t count,
                            uint64_t voxels)
{
    vxs_context *ctx = volumes[0]->ctx;
    if (ctx->device.limits.loop_limit) // llvmpipe inlines every call, and would compile for longer.
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!is_small_buffer(volumes[i]))
            return false;
        vxs_hash_add(&hash, &volumes[i]->info.type, sizeof volumes[i]->info.type);
    }
    return add_use(&ctx->builtin_use, vxs_hash_end(&hash), voxels) < REPAYING_VOXELS;
}

void vxs_builtin_choose_variant(vxs_kernel *kernel, uint32_t schedule, uint64_t voxels)
{
    vxs_volume *volumes[VXS_MAX_PARAMS];
    size_t count = 0;
    const vxs_stage *stage = kernel->pipeline.stages;
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add(&hash, &stage->module->digest, sizeof stage->module->digest);
    vxs_hash_add_string(&hash, stage->function->name);
    VXS_EACH_ARGUMENT (argument, &kernel->pipeline)
        if (argument->volume) {
            volumes[count++] = argument->volume;
            const vxs_boundary *boundary = vxs_argument_boundary(argument);
            vxs_hash_add(&hash, boundary->rules, sizeof boundary->rules);
        }
    const bool is_general = count && vxs_builtin_is_general(hash, volumes, count, voxels);
    if (is_general != kernel->is_general)
        vxs_pipeline_drop_plan(&kernel->pipeline);
    kernel->is_general = is_general;
    kernel->options.schedule = is_general ? VXS_SCHEDULE_DIRECT : schedule;
}
