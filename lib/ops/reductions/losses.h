// Counts, on the device, the values that another type would not keep.
#pragma once

#include "ops/core/pass.h"
#include "support/convert.h"

// Like vxs_count_losses(), for those slices of a volume. With `counts_fractions`, reals that an
// integer type would round are counted too.
vxs_status vxs_scan_losses(vxs_volume *vol, vxs_range slices, uint32_t type, bool counts_fractions,
                           vxs_losses *lost);

// Counts the results in those slices that the result's type cannot hold, for an operation whose
// stencil ends with PROBE(). This runs the operation in a mode that writes marks in place of
// results, so run it again afterwards.
vxs_status vxs_probe_losses(vxs_op *op, vxs_range slices, vxs_losses *lost);
