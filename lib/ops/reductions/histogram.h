// Otsu's level of one channel of a volume, which may come in pieces.
#pragma once

#include "ops/core/pass.h"

enum { VXS_OTSU_BINS = 256, VXS_OTSU_ROUNDS = 2 }; // The range, and then the counts.

typedef struct vxs_otsu {
    double low, high;
    uint64_t counts[VXS_OTSU_BINS];
} vxs_otsu;

// Each round takes all pieces. `is_first` marks the first piece of a round.
vxs_status vxs_otsu_add(vxs_otsu *otsu, uint32_t round, vxs_volume *piece, uint32_t channel,
                        bool is_first);
double vxs_otsu_level(const vxs_otsu *otsu);
