// Otsu's level of one channel of a volume, which may come in pieces.
#pragma once

#include "ops/core/pass.h"

// The range, the counts, and for some reals the counts in finer bins.
enum { VXS_OTSU_RANGE, VXS_OTSU_COUNTS, VXS_OTSU_FINE_COUNTS };

// Starts as zeros, and may serve for one volume after another.
typedef struct vxs_otsu {
    double low, high; // Of the values, and then of the bins.
    uint32_t bins, capacity;
    uint64_t *counts;
    uint32_t type, round;
    bool is_checked; // By vxs_otsu_check(), since the counts began.
} vxs_otsu;

// Each round takes all pieces. `is_first` marks the first piece of a round. The counts are taken
// from `memory`.
vxs_status vxs_otsu_add(vxs_otsu *otsu, vxs_arena *memory, uint32_t round, vxs_volume *piece,
                        uint32_t channel, bool is_first);

// How many rounds it takes, for all that the finished rounds tell.
uint32_t vxs_otsu_rounds(const vxs_otsu *otsu);

double vxs_otsu_level(const vxs_otsu *otsu);

// Warns, once for a volume, if the level only parts a few outliers from the rest.
void vxs_otsu_check(vxs_otsu *otsu, const vxs_logger *log);
