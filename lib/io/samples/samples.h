// Sample types, and moving samples about.
#pragma once

#include "io/bytes/messages.h"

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
