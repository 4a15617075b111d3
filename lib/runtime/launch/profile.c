#include "runtime/launch/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/volume/volume.h"
#include "support/checked.h"

static bool is_named(const vxs_profile_entry *entry, const char *file, const char *function)
{
    return strcmp(entry->name + entry->file_length + 1, function) == 0 &&
           strncmp(entry->name, file, entry->file_length) == 0 && !file[entry->file_length];
}

static vxs_profile_entry *create_entry(const char *file, const char *function)
{
    const size_t size = strlen(file) + strlen(function) + sizeof ":";
    vxs_profile_entry *entry = calloc(1, sizeof *entry + size);
    if (!entry)
        return NULL;
    snprintf(entry->name, size, "%s:%s", file, function);
    entry->info.name = entry->name;
    entry->file_length = strlen(file);
    return entry;
}

vxs_profile_info *vxs_profile_find(vxs_context *ctx, const vxs_stage *stage)
{
    const char *file = stage->module->name, *function = stage->function->name;
    vxs_profile_entry **place = &ctx->profile;
    while (*place && !is_named(*place, file, function))
        place = &(*place)->next;
    if (!*place)
        *place = create_entry(file, function);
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
