// Counts the values of one channel in equal bins.
#pragma once

#include "ops/core/pass.h"

// As vxs_op_histogram(), in up to 2^20 bins. With `adds`, the counts go on from what they hold.
vxs_status vxs_count_bins(vxs_volume *vol, uint32_t channel, double low, double high, uint32_t bins,
                          bool adds, uint64_t *counts);
