#include "runtime/program/tuning_record.h"

#include <stdlib.h>
#include <string.h>

static const char cache_kind[] = "tuning";

// What the cache stores. It includes the time and the budget, so that tuning goes on where it left
// off when a short job is started many times.
typedef struct saved_record {
    uint32_t best, tried;
    double run_seconds, budget;
} saved_record;

static size_t key_bytes(const vxs_tuning_key *key)
{
    return offsetof(vxs_tuning_key, variant) + vxs_variant_bytes(&key->variant);
}

// The key includes the candidates, so that a saved index is never applied to another list.
static void write_cache_key(const vxs_tuning_record *record, vxs_text *out)
{
    const vxs_candidates *candidates = &record->candidates;
    vxs_text_append(out, (const char *)&record->module->digest, sizeof record->module->digest);
    vxs_text_append(out, record->function->name, strlen(record->function->name) + 1);
    for (size_t m = 0; m < record->function->member_count; m++)
        vxs_text_append(out, (const char *)record->function->members[m].places, VXS_MAX_PARAMS);
    vxs_text_append(out, (const char *)&record->key, key_bytes(&record->key));
    vxs_text_append(out, (const char *)candidates->schedules,
                    candidates->count * sizeof *candidates->schedules);
}

void vxs_tuning_record_save(vxs_device *device, vxs_tuning_record *record)
{
    const saved_record kept = {(uint32_t)record->best, (uint32_t)record->tried, record->run_seconds,
                               record->budget};
    vxs_text key = {0};
    write_cache_key(record, &key);
    if (!key.failed)
        vxs_cache_put(&device->cache, cache_kind, key.data, key.length, &kept, sizeof kept);
    vxs_text_free(&key);
    record->saved_budget = record->budget;
}

static void recall(vxs_device *device, vxs_tuning_record *record)
{
    saved_record kept = {0};
    vxs_text key = {0}, value = {0};
    write_cache_key(record, &key);
    if (!key.failed && vxs_cache_get(&device->cache, cache_kind, key.data, key.length, &value) &&
        value.length == sizeof kept)
        memcpy(&kept, value.data, sizeof kept);
    vxs_text_free(&value);
    vxs_text_free(&key);
    if (kept.best >= kept.tried || kept.tried > record->candidates.count)
        return;

    record->best = kept.best;
    record->tried = kept.tried;
    record->run_seconds = kept.run_seconds;
    record->budget = record->saved_budget = kept.budget;
    if (kept.tried > 1)
        vxs_log(&device->logger, VXS_LOG_INFO, "%s: the fastest of %u timed before is %s",
                record->function->name, kept.tried,
                vxs_schedule_text(&record->candidates.schedules[kept.best]).text);
}

// Adds candidates whose depth divides the default's. They go right after the default, so that even
// a short search tries them.
static void offer_divisors(const vxs_limits *limits, const vxs_work *work, uint32_t kind,
                           vxs_candidates *candidates)
{
    const uint32_t deepest = candidates->schedules[0].depth;
    for (uint32_t depth = deepest / 2; depth > 0; depth--) {
        if (deepest % depth)
            continue;
        vxs_candidates others;
        vxs_candidates_list(limits, work, &(vxs_schedule_request){kind, depth, depth}, &others);
        if (others.count)
            vxs_candidates_offer(candidates, others.schedules, candidates->costs[0]);
    }
}

void vxs_tuning_record_list(const vxs_tuning_record *record, const vxs_work *work,
                            const vxs_kernel_bounds *bounds, vxs_candidates *out)
{
    vxs_limits limits = record->device->limits;
    limits.max_group = bounds->max_group;
    limits.max_registers = bounds->max_registers;
    vxs_schedule_request request = record->key.request;
    request.max_depth = bounds->may_fuse ? request.max_depth : 1;
    vxs_candidates_list(&limits, work, &request, out);
    if (!out->count || !record->key.may_tune)
        return;
    if (record->key.may_fuse_less)
        offer_divisors(&limits, work, request.kind, out);
    if (bounds->spills) // It is already compiled, and may be the fastest despite its spills.
        vxs_candidates_offer(out, &bounds->first_spilt, out->costs[0]);
}

void vxs_tuning_record_narrow(vxs_device *device, const vxs_work *work, vxs_tuning_record *record)
{
    vxs_tuning_record_list(record, work, &record->bounds, &record->candidates);
    record->best = record->tried = 0;
    record->run_seconds = record->budget = record->saved_budget = 0;
    if (record->key.may_tune && record->candidates.count > 1)
        recall(device, record);
}

vxs_status vxs_tuning_record_find(vxs_device *device, vxs_module *module,
                                  const vxs_function *function, const vxs_work *work,
                                  const vxs_tuning_key *key, vxs_tuning_record **out)
{
    for (*out = module->records; *out; *out = (*out)->next)
        if ((*out)->function == function && (*out)->device == device &&
            memcmp(&(*out)->key, key, key_bytes(key)) == 0)
            return VXS_OK;
    vxs_tuning_record *record = *out = calloc(1, sizeof *record);
    if (!record)
        return vxs_fail_memory();
    record->device = device;
    record->module = module;
    record->function = function;
    record->bounds = (vxs_kernel_bounds){.max_group = device->limits.max_group, .may_fuse = true};
    memcpy(&record->key, key, key_bytes(key));
    record->next = module->records;
    module->records = record;

    vxs_tuning_record_narrow(device, work, record);
    if (record->candidates.why_unfused && record->best == 0)
        vxs_log(&device->logger, VXS_LOG_INFO,
                function->members ? "%s: the stencils are not fused with each other, as %s"
                                  : "%s: steps are not fused, as %s",
                function->name, record->candidates.why_unfused);
    return VXS_OK;
}
