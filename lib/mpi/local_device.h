// Which of a machine's devices each of its ranks takes.
#pragma once

#include <voxslab/voxslab.h>

// Narrows `choice`, which may be NULL, for the rank at `place` among the machine's `count`. `out`
// gets a string to free, or NULL if the choice stands.
vxs_status vxs_mpi_local_device(const char *choice, uint32_t place, uint32_t count, char **out);
