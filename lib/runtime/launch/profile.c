#include "runtime/launch/profile.h"

#include <stdlib.h>
#include <string.h>

typedef struct vxs_profile_entry {
    struct vxs_profile_entry *next;
    vxs_profile_info info;
    vxs_text name;
} vxs_profile_entry;

vxs_profile_info *vxs_profile_find(vxs_context *ctx, const char *file, const char *function)
{
    vxs_text name = {0};
    vxs_text_format(&name, "%s:%s", file, function);
    vxs_profile_entry **place = &ctx->profile;
    while (*place && (name.failed || strcmp((*place)->info.name, name.data) != 0))
        place = &(*place)->next;
    if (!*place && !name.failed && (*place = malloc(sizeof **place)))
        **place = (vxs_profile_entry){.info.name = name.data, .name = name};
    else
        vxs_text_free(&name);
    return *place ? &(*place)->info : NULL;
}

void vxs_profile_count(vxs_profile_info *info, const vxs_stage *stage, uint64_t runs)
{
    info->launches++;
    if (!runs)
        return;
    info->runs += runs;
    info->voxels += runs * vxs_product(stage->info.size);
    for (size_t p = 0; p < stage->function->param_count; p++) {
        const vxs_param *param = &stage->function->params[p];
        const vxs_volume *vol = stage->arguments[p]->volume;
        if (vol)
            info->bytes +=
                vxs_layout_value_bytes(&vol->layout) * (param->is_read + param->is_written);
    }
}

void vxs_profile_free(vxs_context *ctx)
{
    while (ctx->profile) {
        vxs_profile_entry *entry = ctx->profile;
        ctx->profile = entry->next;
        vxs_text_free(&entry->name);
        free(entry);
    }
}

const vxs_profile_info *vxs_context_profile(vxs_context *ctx, size_t index)
{
    if (!ctx)
        return NULL;
    vxs_mutex_lock(ctx->mutex);
    for (size_t d = 0; d < ctx->device_count; d++)
        vxs_queue_wait(&ctx->devices[d]->queue);
    const vxs_profile_entry *entry = ctx->profile;
    for (; entry && index > 0; index--)
        entry = entry->next;
    vxs_mutex_unlock(ctx->mutex);
    return entry ? &entry->info : NULL;
}
