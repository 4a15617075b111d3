// A case's volumes on the host, stepped by its twins.
#pragma once

#include "config.h"

typedef struct ref_model {
    size_t count;
    ref_volume volumes[REF_MAX_FIELDS];
    float *spare[REF_MAX_FIELDS]; // As long as each volume; free for any use between calls.
} ref_model;

// Fills the volumes from the seed. The values are not yet rounded to the stored types, so that a
// transfer's rounding is tested too. False if memory runs out; free the model either way.
bool ref_model_create(const ref_case *test, const ref_config *config, ref_model *model);
void ref_model_free(ref_model *model);

// Rounds the volumes to their stored types, and runs the configuration's steps.
void ref_model_run(ref_model *model, const ref_case *test, const ref_config *config);
