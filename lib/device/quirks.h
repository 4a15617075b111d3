// Known faults of drivers, which the library works around.
#pragma once

#include <stdbool.h>

#include "support/text.h"
#include "voxslab/voxslab.h"

typedef struct vxs_quirks {
    bool short_loops;     // A work-item's loops stop silently after 65535 iterations.
    bool doubled_local;   // A kernel's local memory is reported as twice its size.
    bool untracked_fill;  // Filled memory is reported as uninitialised.
    bool lacks_llvm_abs;  // Programs are built with VXS_LACKS_LLVM_ABS; see cl/boundary.cl.
    bool late_binaries;   // The binary has machine code only after the first launch.
    bool shared_kernels;  // Queues that run one kernel can collide; see launch_lock.h.
    bool small_groups;    // A kernel's maximum group size is reported too low.
    bool loses_unrolling; // Programs are built with VXS_LOSES_UNROLLING; see cl/prelude.cl.
} vxs_quirks;

// Sets the flags that apply to the device, and appends a line about each to `descriptions`.
vxs_status vxs_quirks_find(const vxs_device_info *info, vxs_quirks *quirks, vxs_text *descriptions);
