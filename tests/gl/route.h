// Runs a test on one of a target's two routes.
#pragma once

#include <voxslab/gl.h>

#include "host.h"

// Call one before making a context. The second uses the drivers' own sharing where they have it,
// else importer.h, and else skips the test. Both leave a core context of OpenGL current.
void take_host_route(void);
void take_shared_route(void);

// Asserts that it takes the route that was chosen.
vxs_gl_target *make_target(vxs_volume *vol);

uint64_t bytes_on_the_bus(vxs_context *ctx);

// Copies the volume to the target and back, with other values in between. Asserts the values, and
// that the counters have grown only on the host's route.
void make_round_trip(vxs_volume *vol, vxs_gl_target *target);
