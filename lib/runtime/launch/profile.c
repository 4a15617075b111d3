#include "runtime/launch/profile.h"

#include <stdlib.h>
#include <string.h>

typedef struct vxs_profile_entry {
    vxs_profile_info info; // First, so that a pointer to it can be cast to the entry.
    struct vxs_profile_entry *next;
    vxs_text name;
    size_t file_length; // The length of the file name in `name`, which may itself have colons.
    // A compound's entry is not listed. It only collects counts to divide among these members.
    vxs_profile_info *members[VXS_MAX_MEMBERS];
    size_t member_count;
} vxs_profile_entry;

vxs_profile_info *vxs_profile_find(vxs_context *ctx, const char *file, const char *function)
{
    vxs_text name = {0};
    vxs_text_format(&name, "%s:%s", file, function);
    vxs_profile_entry **place = &ctx->profile;
    while (*place && (name.failed || strcmp((*place)->info.name, name.data) != 0))
        place = &(*place)->next;
    if (!*place && !name.failed && (*place = malloc(sizeof **place)))
        **place =
            (vxs_profile_entry){.info.name = name.data, .name = name, .file_length = strlen(file)};
    else
        vxs_text_free(&name);
    return *place ? &(*place)->info : NULL;
}

vxs_profile_info *vxs_profile_of_stage(vxs_context *ctx, const vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    vxs_profile_info *info = vxs_profile_find(ctx, stage->module->name, function->name);
    vxs_profile_entry *entry = (vxs_profile_entry *)info;
    for (size_t m = 0; entry && m < function->member_count; m++)
        if (!(entry->members[m] = vxs_profile_of_stage(ctx, &stage->members[m])))
            return NULL;
    if (entry)
        entry->member_count = function->member_count;
    return info;
}

// A launch cannot tell its members' times apart, so they get equal shares.
static void share_among_members(vxs_profile_entry *compound)
{
    vxs_profile_info *all = &compound->info;
    for (size_t m = 0; m < compound->member_count; m++) {
        vxs_profile_info *member = compound->members[m];
        member->launches += all->launches;
        member->runs += all->runs;
        member->voxels += all->voxels;
        member->bytes += all->bytes / compound->member_count;
        member->seconds += all->seconds / (double)compound->member_count;
    }
    *all = (vxs_profile_info){.name = all->name};
}

void vxs_profile_count(vxs_profile_info *info, const vxs_stage *stage, uint64_t runs,
                       uint64_t skipped)
{
    info->launches++;
    if (!runs)
        return;
    info->runs += runs;
    info->voxels += runs * vxs_product(stage->info.size);
    for (size_t p = 0; p < stage->function->param_count; p++) {
        const vxs_param *param = &stage->function->params[p];
        const vxs_volume *vol = stage->arguments[p]->volume;
        if (vol && !(skipped >> p & 1))
            info->bytes +=
                vxs_layout_value_bytes(&vol->layout) * (param->is_read + param->is_written);
    }
}

static void remove_at(vxs_profile_entry **place)
{
    vxs_profile_entry *entry = *place;
    *place = entry->next;
    vxs_text_free(&entry->name);
    free(entry);
}

void vxs_profile_free(vxs_context *ctx)
{
    while (ctx->profile)
        remove_at(&ctx->profile);
}

// Waits for the devices, because launches add their times to the entries when they complete.
static void settle(vxs_context *ctx)
{
    for (size_t d = 0; d < ctx->device_count; d++)
        vxs_queue_wait(&ctx->devices[d]->queue);
    for (vxs_profile_entry *entry = ctx->profile; entry; entry = entry->next)
        if (entry->member_count)
            share_among_members(entry);
}

static bool is_from(const vxs_profile_entry *entry, const char *file)
{
    return entry->file_length == strlen(file) &&
           memcmp(entry->info.name, file, entry->file_length) == 0;
}

void vxs_profile_forget(vxs_context *ctx, const char *file)
{
    settle(ctx);
    // The library's own kernels have their entries under this name.
    if (strcmp(file, "voxslab") == 0)
        return;
    for (vxs_profile_entry **place = &ctx->profile; *place;)
        if (is_from(*place, file))
            remove_at(place);
        else
            place = &(*place)->next;
}

const vxs_profile_info *vxs_context_profile(vxs_context *ctx, size_t index)
{
    if (!ctx)
        return NULL;
    vxs_mutex_lock(ctx->mutex);
    settle(ctx);
    const vxs_profile_entry *entry = ctx->profile;
    while (entry && (entry->member_count || index-- > 0))
        entry = entry->next;
    vxs_mutex_unlock(ctx->mutex);
    return entry ? &entry->info : NULL;
}
