// Tests that run under the layer, on the device that VOXSLAB_DEVICE selects.
#pragma once

#include "../common/device.h"
#include "layer.h"

// Asks the loader for the layer, which must come before any other OpenCL call. False if the loader
// reads no layers, like CUDA's.
bool load_layer(void);
void skip_without_layer(void **state);

// The teardown: resets the layer. Fails the test if it broke a limit or leaked a reference.
int audit(void **state);

// Where the loader reads no layers, an AUDITED_TEST still runs, unaudited. A LAYER_TEST is skipped.
#define AUDITED_TEST(function)                                                                     \
    {                                                                                              \
#function, function, enter_folder, audit, NULL                                             \
    }
#define LAYER_TEST(function)                                                                       \
    {                                                                                              \
#function, load_layer() ? (function) : skip_without_layer, enter_folder, audit, NULL       \
    }

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const vxs_status tried = (call);                                                           \
        if (tried != VXS_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

// Adds 1 to each voxel, and reads a neighbour, so that it needs a second copy.
extern const char count_source[];
