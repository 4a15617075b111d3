// Many small allocations that are freed together. Start from {0}.
#pragma once

#include <stddef.h>

#include "support/error.h"

typedef struct vxs_arena {
    struct vxs_arena_block *newest;
} vxs_arena;

// Zeroed and aligned for any type; NULL when memory runs out.
void *vxs_arena_take(vxs_arena *arena, size_t count, size_t size);
void vxs_arena_free(vxs_arena *arena);

// Replaces `*string`, unless it is NULL, with a copy in the arena.
vxs_status vxs_arena_keep_string(vxs_arena *arena, const char **string);
