// Collects the failures of calls that must all be tried, such as the writes of a run's results.
#pragma once

#include "support/text.h"

// Initialise it to {0}.
typedef struct vxs_failures {
    vxs_status status; // The first.
    vxs_text messages;
} vxs_failures;

// Keeps the last error if `status` is a failure, and returns `status`.
vxs_status vxs_failures_add(vxs_failures *failures, vxs_status status);

// Returns the first failure with the messages of all, or VXS_OK, and empties the list.
vxs_status vxs_failures_end(vxs_failures *failures);
