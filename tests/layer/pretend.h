// Tests that run under the layer, on the device that VOXSLAB_DEVICE selects.
#pragma once

#include "../runtime/support.h"
#include "layer.h"

// Group setup. Fails if the loader takes no layers, since nothing would then be pretended.
int load_layer(void **state);

// Ends all pretence. Fails the test if it broke a limit or left a reference.
int audit(void **state);
#define LAYER_TEST(function) cmocka_unit_test_teardown(function, audit)

// Adds 1 to each voxel, and reads a neighbour, so that it needs a second copy.
extern const char count_source[];
