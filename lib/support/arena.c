#include "support/arena.h"

#include <stdlib.h>

#include "support/checked.h"

enum { BLOCK_BYTES = 16 << 10, ALIGNMENT = _Alignof(long double) }; // MSVC has no max_align_t.

struct vxs_arena_block {
    struct vxs_arena_block *older;
    size_t used, capacity;
    _Alignas(long double) char bytes[];
};

void *vxs_arena_take(vxs_arena *arena, size_t count, size_t size)
{
    const uint64_t bytes = vxs_round_up(vxs_mul(count, size), ALIGNMENT);
    if (bytes > SIZE_MAX / 2)
        return NULL;
    struct vxs_arena_block *block = arena->newest;
    if (!block || bytes > block->capacity - block->used) {
        const size_t capacity = (size_t)vxs_max(bytes, BLOCK_BYTES);
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    void *taken = block->bytes + block->used;
    block->used += (size_t)bytes;
    return taken;
}

void vxs_arena_free(vxs_arena *arena)
{
    while (arena->newest) {
        struct vxs_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
