// Moves samples about.
#pragma once

#include "io/bytes/messages.h"
#include "support/types.h"

bool vxs_host_is_big_endian(void);
void vxs_samples_swap(void *samples, size_t size, size_t count);

// Copies `count` samples of `size` bytes. The strides are in samples.
void vxs_samples_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                      size_t count);
