// Shares a machine's devices among the ranks that run on it.
#pragma once

#include <voxslab/voxslab.h>

// Narrows the device `choice`, which may be NULL, for the rank with index `place` among the `count`
// on this machine. `*out` gets a string to free, or NULL to keep `choice`.
vxs_status vxs_mpi_local_device(const char *choice, uint32_t place, uint32_t count, char **out);
