// Counts the values of one channel in equal bins.
#pragma once

#include "ops/core/pass.h"

// Like vxs_op_histogram(), but for up to 2^20 bins. With `adds`, it adds to the existing counts.
vxs_status vxs_count_bins(vxs_volume *vol, uint32_t channel, double low, double high, uint32_t bins,
                          bool adds, uint64_t *counts);
