// Sample types, and their conversion to and from floats. Samples are in the host's byte order.
#pragma once

#include "support.h"

typedef struct vxs_sample_type {
    const char *name;
    uint32_t id;
    char kind; // As in NumPy: 'f', 'i', 'u' or 'b'.
    uint8_t size;
} vxs_sample_type;

// NULL if there is none.
const vxs_sample_type *vxs_sample_type_find(uint32_t id);
const vxs_sample_type *vxs_sample_type_match(char kind, uint64_t size);

bool vxs_host_is_big_endian(void);
void vxs_samples_swap(void *samples, size_t size, size_t count);

// Copies `count` samples of `size` bytes. The strides are in samples.
void vxs_samples_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                      size_t count);

// Both return whether floats hold the samples exactly. Scaling itself may round, but not overflow.
bool vxs_samples_decode(uint32_t type, const void *samples, size_t count, float *values);
bool vxs_samples_decode_scaled(uint32_t type, const void *samples, size_t count, double slope,
                               double intercept, float *values);

typedef struct vxs_sample_losses {
    uint64_t rounded;
    uint64_t out_of_range; // With NaNs that became 0.
} vxs_sample_losses;

// Adds to `losses`.
void vxs_samples_encode(uint32_t type, const float *values, size_t count, void *samples,
                        vxs_sample_losses *losses);
