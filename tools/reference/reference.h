// What a volume means, in plain C. Shares nothing with the library but its public constants.
#pragma once

#include <stdbool.h>

#include <voxslab/voxslab.h>

#define REF_COUNT(array) (sizeof(array) / sizeof *(array))

enum { REF_TYPES = 5, REF_RULES = 5, REF_OUTSIDE = -1 };

typedef struct ref_volume {
    uint32_t size[3];
    uint32_t channels, type;
    uint32_t boundary[3];
    float boundary_value;
    float *values; // Channels fastest, then x, y and z.
    // Without `values`, ref_at() computes each one: for a volume that is too large to hold.
    float (*formula)(uint32_t seed, const uint32_t position[3], uint32_t channel);
    uint32_t seed;
} ref_volume;

// The number of floats in `values`.
size_t ref_length(const ref_volume *vol);
size_t ref_index(const ref_volume *vol, size_t x, size_t y, size_t z);

// `value` after a store to `type` and a load.
float ref_round(uint32_t type, float value);

// The voxel that position `i` stands for on an axis of `n`, or REF_OUTSIDE.
int64_t ref_resolve(uint32_t rule, int64_t i, int64_t n);

float ref_at(const ref_volume *vol, int64_t x, int64_t y, int64_t z, int channel);

// Trilinear, computed in double. The coordinates must fit an int64_t.
float ref_sample(const ref_volume *vol, const float position[3], int channel);

// Equal bits, or both NaN: devices differ in a NaN's payload.
bool ref_same(float a, float b);

// Mixes one more value into a digest. The order of the values matters.
uint64_t ref_mix(uint64_t digest, uint64_t value);

// The same sequence for a seed on every system.
uint32_t ref_random(uint64_t *state);
float ref_uniform(uint64_t *state, float low, float high);
