#include "config.h"

#include <stdio.h>
#include <string.h>

static const uint32_t awkward_sizes[][3] = {
    {1, 1, 1},  {7, 5, 3},  {17, 13, 5}, {2, 2, 2},   {3, 1, 2},    {4, 4, 4},    {5, 2, 9},
    {37, 1, 1}, {1, 23, 1}, {1, 1, 19},  {22, 19, 1}, {9, 1, 10},   {16, 8, 8},   {6, 35, 3},
    {33, 9, 7}, {64, 3, 5}, {3, 4, 37},  {131, 5, 6}, {1031, 3, 2}, {1024, 2, 3},
};
const ref_shapes ref_awkward_shapes = {awkward_sizes, REF_COUNT(awkward_sizes), 0};

static const uint32_t tiled_sizes[][3] = {
    {37, 5, 11}, {30, 6, 9}, {61, 4, 6}, {17, 3, 14}, {1, 2, 67}, {32, 4, 16},
};
const ref_shapes ref_tiled_shapes = {tiled_sizes, REF_COUNT(tiled_sizes), VXS_LAYOUT_TILED};

ref_config ref_uniform_config(uint32_t schedule, uint32_t storage, uint32_t type, uint32_t rule)
{
    // Three steps use both copies of a volume, and end in the second.
    ref_config config = {
        .size = {17, 13, 5}, .schedule = schedule, .tune = VXS_TUNE_OFF, .steps = 3, .seed = 1};
    for (unsigned f = 0; f < REF_MAX_FIELDS; f++)
        config.volumes[f] = (ref_volume_config){
            .storage = storage,
            .type = type,
            .boundary = {rule, rule, rule},
            .boundary_value = 2.3f + 10.0f * (float)f, // No stored type but float32 holds it.
        };
    return config;
}

ref_config ref_vary(uint32_t schedule, uint32_t storage, unsigned variant)
{
    ref_config config = ref_uniform_config(schedule, storage, VXS_FLOAT32, VXS_BOUNDARY_REFLECT);
    config.first_step = variant;
    config.seed = variant + 1u;
    for (unsigned f = 0; f < REF_MAX_FIELDS; f++) {
        ref_volume_config *volume = &config.volumes[f];
        if (storage == REF_STORAGE_MIXED)
            volume->storage = (variant + f) % 2 ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER;
        volume->type = (variant + f) % REF_TYPES;
        for (unsigned axis = 0; axis < 3; axis++)
            volume->boundary[axis] = (variant + variant / REF_TYPES + 2 * f + axis) % REF_RULES;
    }
    return config;
}

bool ref_needs_images(const ref_case *test, const ref_config *config)
{
    for (size_t f = 0; f < ref_field_count(test); f++) {
        const uint32_t storage = config->volumes[f].storage;
        if (test->fields[f].flags & REF_IMAGE || storage == VXS_STORAGE_IMAGE ||
            storage == VXS_STORAGE_STRIP)
            return true;
    }
    return false;
}

#define NAME(names, value) ((value) < REF_COUNT(names) ? (names)[value] : "other")

const char *ref_schedule_name(uint32_t schedule)
{
    static const char *const names[] = {"auto", "direct", "vector", "rows", "plain", "fused"};
    return NAME(names, schedule);
}

void ref_describe(const ref_case *test, const ref_config *config, char *text, size_t capacity)
{
    static const char *const storages[] = {"auto", "image", "strip", "buffer"};
    static const char *const types[] = {"float32", "float16", "uint8", "uint16", "int16"};
    static const char *const rules[] = {"reflect", "nearest", "mirror", "wrap", "constant"};
    static const char *const transfers[] = {"whole", "boxes", "host copy"};

    snprintf(text, capacity,
             "%s %ux%ux%u, schedule %s, fuse %u, %u steps from %u, seed %llu, transfer: %s%s",
             test->name, config->size[0], config->size[1], config->size[2],
             ref_schedule_name(config->schedule), config->fuse, config->steps, config->first_step,
             (unsigned long long)config->seed, NAME(transfers, config->transfer),
             config->checked ? ", checked" : "");
    for (size_t f = 0; f < ref_field_count(test); f++) {
        const ref_field *field = &test->fields[f];
        const ref_volume_config *volume = &config->volumes[f];
        const size_t used = strlen(text);
        snprintf(text + used, capacity - used, "; %s: %s %s %s,%s,%s", field->name,
                 field->flags & REF_IMAGE ? "image" : NAME(storages, volume->storage),
                 field->flags & REF_FLOAT32 ? "float32" : NAME(types, volume->type),
                 NAME(rules, volume->boundary[0]), NAME(rules, volume->boundary[1]),
                 NAME(rules, volume->boundary[2]));
    }
}
