// The condition that ends a run, as in `--until`. It is compiled as a `once` function that runs
// after each step and sets the pipeline's `stop` scalar. Launches that were already enqueued for
// later steps see `stop`, and return at once.
#pragma once

#include "runtime/kernel/kernel.h"

// The values of the first word of `stop`. Its second word is the step in which it was set.
enum { VXS_GOES_ON, VXS_STOPS_CONVERGED, VXS_STOPS_AT_NAN };

// One of those, as of the latest vxs_scalars_fetch().
static inline uint32_t vxs_stop_reason(const vxs_pipeline *pipeline)
{
    return pipeline->stop->bits[0];
}

// Replaces the pipeline's condition, or removes it if `text` is NULL. A failure keeps the old one.
vxs_status vxs_condition_set(vxs_pipeline *pipeline, const char *text);

// The failure for VXS_STOPS_AT_NAN, which names the scalars.
vxs_status vxs_condition_fail_nan(const vxs_pipeline *pipeline);
