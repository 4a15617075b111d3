// Emulates cl_khr_external_memory for the memory of Mesa's CPU drivers, so that the shared route
// runs without a GPU. Vulkan and OpenGL are the real ones. An imported buffer is a copy that is
// updated only when it is acquired or released, so a missing call of either gives wrong values.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct importer_state {
    bool is_on; // For contexts that are made from now on.
    bool refuses;
    uint8_t uuid[16];
} importer_state;

extern importer_state importer;

// Returns a file descriptor of zeroed memory that can be imported, and maps it for the test.
int make_importable(size_t bytes, void **data);
