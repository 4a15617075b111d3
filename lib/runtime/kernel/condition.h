// The condition that ends a run. It is a `once` function after each step, which writes the
// pipeline's `stop`. Launches that the host has enqueued ahead see that, and do nothing.
#pragma once

#include "runtime/kernel/kernel.h"

// The first word of `stop`. The second is the step after which it was set.
enum { VXS_GOES_ON, VXS_STOPS_CONVERGED, VXS_STOPS_AT_NAN };

// One of those, as of the latest vxs_scalars_fetch().
static inline uint32_t vxs_stop_reason(const vxs_pipeline *pipeline)
{
    return pipeline->stop->bits[0];
}

// Replaces the pipeline's condition, or on failure leaves it. `text` may be NULL.
vxs_status vxs_condition_set(vxs_pipeline *pipeline, const char *text);

// The failure for VXS_STOPS_AT_NAN, which names the scalars.
vxs_status vxs_condition_fail_nan(const vxs_pipeline *pipeline);
