// Many small allocations that are freed together. Start from {0}.
#pragma once

#include <stddef.h>

typedef struct vxs_arena {
    struct vxs_arena_block *newest;
} vxs_arena;

// Zeroed and aligned for any type; NULL when memory runs out.
void *vxs_arena_take(vxs_arena *arena, size_t count, size_t size);
void vxs_arena_free(vxs_arena *arena);
