// Integers of several 32-bit words, least significant first. Kernels count and sum in these,
// because not every device has 64-bit atomics.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t vxs_join_words(const uint32_t words[2])
{
    return words[0] | (uint64_t)words[1] << 32;
}

static inline void vxs_add_words(uint32_t *sum, const uint32_t *term, size_t count)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < count; i++, carry >>= 32)
        sum[i] = (uint32_t)(carry += (uint64_t)sum[i] + term[i]);
}
