#include "runtime/choice.h"

#include <stdlib.h>
#include <string.h>

static const char cache_kind[] = "tuning";

// What the cache keeps. With the time and the credit, a job that is started again and again goes
// on where it left off.
typedef struct record {
    uint32_t best, tried;
    double run_seconds, credit;
} record;

static size_t key_bytes(const vxs_choice_key *key)
{
    return offsetof(vxs_choice_key, variant) + vxs_variant_bytes(&key->variant);
}

// The candidates are part of it, so a result is never applied to another list.
static void write_cache_key(const vxs_choice *choice, vxs_text *out)
{
    const vxs_candidates *candidates = &choice->candidates;
    vxs_text_append(out, (const char *)&choice->module->digest, sizeof choice->module->digest);
    vxs_text_append(out, choice->function->name, strlen(choice->function->name) + 1);
    vxs_text_append(out, (const char *)&choice->key, key_bytes(&choice->key));
    vxs_text_append(out, (const char *)candidates->schedules,
                    candidates->count * sizeof *candidates->schedules);
}

void vxs_choice_remember(vxs_device *device, vxs_choice *choice)
{
    const record kept = {(uint32_t)choice->best, (uint32_t)choice->tried, choice->run_seconds,
                         choice->credit};
    vxs_text key = {0};
    write_cache_key(choice, &key);
    if (!key.failed)
        vxs_cache_put(&device->cache, cache_kind, key.data, key.length, &kept, sizeof kept);
    vxs_text_free(&key);
    choice->kept_credit = choice->credit;
}

static void recall(vxs_device *device, vxs_choice *choice)
{
    record kept = {0};
    vxs_text key = {0}, value = {0};
    write_cache_key(choice, &key);
    if (!key.failed && vxs_cache_get(&device->cache, cache_kind, key.data, key.length, &value) &&
        value.length == sizeof kept)
        memcpy(&kept, value.data, sizeof kept);
    vxs_text_free(&value);
    vxs_text_free(&key);
    if (kept.best >= kept.tried || kept.tried > choice->candidates.count)
        return;

    choice->best = kept.best;
    choice->tried = kept.tried;
    choice->run_seconds = kept.run_seconds;
    choice->credit = choice->kept_credit = kept.credit;
    if (kept.tried > 1)
        vxs_log(&device->logger, VXS_LOG_INFO, "%s: the fastest of %u timed before is %s",
                choice->function->name, kept.tried,
                vxs_schedule_text(&choice->candidates.schedules[kept.best]).text);
}

void vxs_choice_narrow(vxs_device *device, const vxs_work *work, uint64_t max_group,
                       vxs_choice *choice)
{
    vxs_limits limits = device->limits;
    limits.max_group = choice->max_group = max_group;
    vxs_schedule_request wish = choice->key.wish;
    wish.max_depth = choice->may_fuse ? wish.max_depth : 1;
    vxs_candidates_list(&limits, work, &wish, &choice->candidates);
    choice->best = choice->tried = 0;
    choice->run_seconds = choice->credit = choice->kept_credit = 0;
    if (choice->key.may_tune && choice->candidates.count > 1)
        recall(device, choice);
}

vxs_status vxs_choice_find(vxs_device *device, vxs_module *module, const vxs_function *function,
                           const vxs_work *work, const vxs_choice_key *key, vxs_choice **out)
{
    for (struct vxs_choice_link *link = module->choices; link; link = link->next) {
        *out = (vxs_choice *)link;
        if ((*out)->function == function && (*out)->device == device &&
            memcmp(&(*out)->key, key, key_bytes(key)) == 0)
            return VXS_OK;
    }
    vxs_choice *choice = *out = calloc(1, sizeof *choice);
    if (!choice)
        return vxs_fail_memory();
    choice->device = device;
    choice->module = module;
    choice->function = function;
    choice->may_fuse = true;
    memcpy(&choice->key, key, key_bytes(key));
    choice->link.next = module->choices;
    module->choices = &choice->link;

    vxs_choice_narrow(device, work, device->limits.max_group, choice);
    if (choice->candidates.why_unfused && choice->best == 0)
        vxs_log(&device->logger, VXS_LOG_INFO, "%s: steps are not fused, as %s", function->name,
                choice->candidates.why_unfused);
    return VXS_OK;
}
