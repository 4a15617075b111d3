// Gives an OpenCL driver cl_khr_external_memory for the memory of Mesa's CPU drivers, so that the
// shared route runs without a GPU. Vulkan and OpenGL are the real ones. An imported buffer is a
// copy that only acquiring and releasing bring in line, so a missing hand-over shows in the values.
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

// A descriptor of zeros that it can import, and the same memory for the test.
int make_importable(size_t bytes, void **data);
