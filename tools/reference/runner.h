// Runs a case on a device and in the reference, and compares every voxel of every volume.
#pragma once

#include "config.h"

typedef struct ref_outcome {
    vxs_status status; // Of the call that failed; VXS_OK if the run went through, right or wrong.
    // The stages as they really ran.
    uint32_t schedule[REF_MAX_STAGES], fuse[REF_MAX_STAGES];
    uint64_t digest;    // Of the bits that were read back from the device.
    char message[1024]; // After a failure: the configuration, and the first wrong voxel or error.
} ref_outcome;

// True if the voxels match, and the schedule, fusion and layout are those asked for. Loads the case
// into the context at its first use, and leaves no volume or kernel behind.
bool ref_run(vxs_context *ctx, const ref_case *test, const ref_config *config,
             ref_outcome *outcome);

// ref_run() for each shape, with changing seeds and transfers, up to the first failure. The shapes
// share a program, so this costs little more than one run, except with a GPU's fused steps.
bool ref_sweep(vxs_context *ctx, const ref_case *test, const ref_config *config,
               const ref_shapes *shapes, ref_outcome *outcome);
