// Runs a test on one of a target's two routes.
#pragma once

#include <voxslab/gl.h>

#include "host.h"

// Choose the route; call one before creating a context. take_shared_route() uses the drivers' own
// sharing, or failing that importer.h, or skips the test. Both make an OpenGL core context current.
void take_host_route(void);
void take_shared_route(void);

// Creates a target, and asserts that it takes the chosen route.
vxs_gl_target *make_target(vxs_volume *vol);

uint64_t bytes_on_the_bus(vxs_context *ctx);

// Copies the volume to the target and back, with other values in between. Asserts the values, and
// that the counters have grown only on the host's route.
void make_round_trip(vxs_volume *vol, vxs_gl_target *target);
