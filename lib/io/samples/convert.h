// Scales and converts a file's samples, and counts what that loses.
#pragma once

#include "io/samples/samples.h"
#include "support/convert.h"

typedef struct vxs_scaling {
    double slope, intercept;
} vxs_scaling;

#define VXS_UNSCALED ((vxs_scaling){1, 0})

static inline bool vxs_scaling_is_set(vxs_scaling scaling)
{
    return scaling.slope != 1 || scaling.intercept != 0;
}

// Converts as support/convert.h does, and adds to `losses`. A scaled value is inexact to begin
// with, so its rounding to float32 is no loss, unless the sample itself has more digits.
void vxs_samples_convert(const vxs_type_info *from, const void *samples, size_t count,
                         vxs_scaling scaling, const vxs_type_info *to, void *converted,
                         vxs_losses *losses);
