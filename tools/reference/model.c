#include "model.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static float extreme_value(uint64_t *random)
{
    static const float edges[] = {
        0,        0.25f,    0.5f,     0.49999997f, 1.5f,     2.5f,     254.5f,     255.5f,
        256,      2049,     2051,     32766.5f,    32767.5f, 32768.5f, 65504,      65519.996f,
        65520,    65534.5f, 65535.5f, 65536,       0x1p-14f, 0x1p-24f, 0x1.8p-24f, 0x1p-25f,
        0x1p-26f, 0x1p31f,  0x1p32f,  3e9f,        1e20f,    FLT_MAX,  INFINITY,   NAN,
    };
    const float sign = ref_random(random) % 2 ? 1.0f : -1.0f;
    switch (ref_random(random) % 4) {
    case 0:
        return sign * edges[ref_random(random) % REF_COUNT(edges)];
    case 1: // A tie for the integer types.
        return sign * ((float)(ref_random(random) % 300) + 0.5f);
    case 2: { // 12 significant bits: every other one is a tie for float16.
        const float significand = (float)(2048 + ref_random(random) % 2048);
        return sign * ldexpf(significand, (int)(ref_random(random) % 44) - 38);
    }
    default:
        return ref_uniform(random, -70000, 70000);
    }
}

static ref_volume shape_field(const ref_field *field, const ref_volume_config *config,
                              const uint32_t size[3])
{
    ref_volume vol = {
        .size = {size[0], size[1], size[2]},
        .channels = field->channels,
        .type = field->flags & REF_FLOAT32 ? VXS_FLOAT32 : config->type,
        .boundary_value = config->boundary_value,
    };
    memcpy(vol.boundary, config->boundary, sizeof vol.boundary);
    if (field->flags & REF_OTHER_SIZE) {
        vol.size[0] = size[0] / 2 + 2;
        vol.size[1] = size[1] + 1;
        vol.size[2] = size[2] * 2 / 3 + 1;
    }
    return vol;
}

bool ref_model_create(const ref_case *test, const ref_config *config, ref_model *model)
{
    *model = (ref_model){.count = ref_field_count(test)};
    uint64_t random = config->seed;
    for (size_t f = 0; f < model->count; f++) {
        const unsigned flags = test->fields[f].flags;
        ref_volume *vol = &model->volumes[f];
        *vol = shape_field(&test->fields[f], &config->volumes[f], config->size);
        const size_t length = ref_length(vol);
        vol->values = calloc(length, sizeof(float));
        model->spare[f] = calloc(length, sizeof(float));
        if (!vol->values || !model->spare[f])
            return false;
        for (size_t i = 0; i < length && !(flags & REF_UNTOUCHED); i++)
            vol->values[i] = flags & REF_EXTREMES ? extreme_value(&random)
                                                  : ref_uniform(&random, REF_LOW, REF_HIGH);
    }
    return true;
}

void ref_model_free(ref_model *model)
{
    for (size_t f = 0; f < model->count; f++) {
        free(model->volumes[f].values);
        free(model->spare[f]);
    }
}

static void update_voxel(ref_model *model, const ref_case *test, const ref_stage *stage,
                         ref_cell *cell)
{
    for (size_t f = 0; f < model->count; f++)
        for (int c = 0; c < (int)model->volumes[f].channels; c++)
            cell->value[f][c] = ref_near(cell, (int)f, c, 0, 0, 0);
    stage->twin(cell);
    for (size_t f = 0; f < model->count; f++) {
        const ref_volume *vol = &model->volumes[f];
        if (test->fields[f].flags & REF_OTHER_SIZE)
            continue;
        float *voxel = model->spare[f] + ref_index(vol, cell->x, cell->y, cell->z);
        for (uint32_t c = 0; c < vol->channels; c++)
            voxel[c] = ref_round(vol->type, cell->value[f][c]);
    }
}

static void run_stage(ref_model *model, const ref_case *test, const ref_stage *stage, uint32_t step)
{
    const uint32_t *size = model->volumes[0].size;
    ref_cell cell = {.old = model->volumes, .step = step};
    for (cell.z = 0; cell.z < (int)size[2]; cell.z++)
        for (cell.y = 0; cell.y < (int)size[1]; cell.y++)
            for (cell.x = 0; cell.x < (int)size[0]; cell.x++)
                update_voxel(model, test, stage, &cell);

    for (size_t f = 0; f < model->count; f++) {
        if (test->fields[f].flags & REF_OTHER_SIZE)
            continue;
        float *old = model->volumes[f].values;
        model->volumes[f].values = model->spare[f];
        model->spare[f] = old;
    }
}

void ref_model_run(ref_model *model, const ref_case *test, const ref_config *config)
{
    for (size_t f = 0; f < model->count; f++) {
        ref_volume *vol = &model->volumes[f];
        const size_t length = ref_length(vol);
        for (size_t i = 0; i < length; i++)
            vol->values[i] = ref_round(vol->type, vol->values[i]);
    }
    for (uint32_t step = 0; step < config->steps; step++)
        for (size_t s = 0; s < REF_MAX_STAGES; s++)
            for (unsigned run = 0; run < test->stages[s].repeat; run++)
                run_stage(model, test, &test->stages[s], config->first_step + step);
}
