#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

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

vxs_status vxs_arena_keep_string(vxs_arena *arena, const char **string)
{
    if (!*string)
        return VXS_OK;
    const size_t bytes = strlen(*string) + 1;
    char *copy = vxs_arena_take(arena, bytes, 1);
    *string = copy ? memcpy(copy, *string, bytes) : NULL;
    return copy ? VXS_OK : vxs_fail_memory();
}
