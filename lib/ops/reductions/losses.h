// Counts, on the device, the values that another type would not keep.
#pragma once

#include "ops/core/pass.h"
#include "support/convert.h"

// As vxs_count_losses(), for those slices of a volume. With `counts_fractions`, the reals that an
// integer type rounds are counted too.
vxs_status vxs_scan_losses(vxs_volume *vol, vxs_range slices, uint32_t type, bool counts_fractions,
                           vxs_losses *lost);

// Runs an operation whose stencil ends with PROBE(), and adds the values that its result would not
// keep in those slices. It leaves marks in the result, so run the operation afterwards.
vxs_status vxs_probe_losses(vxs_op *op, vxs_range slices, vxs_losses *lost);
