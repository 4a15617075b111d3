// Size arithmetic that saturates: an overflow gives UINT64_MAX, which exceeds every limit.
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t vxs_mul(uint64_t a, uint64_t b)
{
    return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static inline uint64_t vxs_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t vxs_div_up(uint64_t a, uint64_t b)
{
    return b == 0 ? UINT64_MAX : a / b + (a % b != 0);
}

static inline uint64_t vxs_round_up(uint64_t a, uint64_t multiple)
{
    return vxs_mul(vxs_div_up(a, multiple), multiple);
}

static inline uint64_t vxs_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t vxs_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t vxs_product(const uint32_t size[3])
{
    return vxs_mul(vxs_mul(size[0], size[1]), size[2]);
}

// Like calloc(), but a count of 0 succeeds. NULL also if the size exceeds this host's addresses.
static inline void *vxs_allocate(uint64_t count, size_t size)
{
    const uint64_t bytes = vxs_mul(count, size);
    return bytes > PTRDIFF_MAX ? NULL : calloc(bytes ? (size_t)bytes : 1, 1);
}
