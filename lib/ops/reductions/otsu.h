// Otsu's threshold for one channel of a volume, which may arrive in pieces.
#pragma once

#include "ops/core/pass.h"

// The rounds over the data: the range, the histogram, and for some real volumes a finer histogram.
enum { VXS_OTSU_RANGE, VXS_OTSU_COUNTS, VXS_OTSU_FINE_COUNTS };

// Initialise it to zero. It can be reused for another volume.
typedef struct vxs_otsu {
    double low, high; // Of the values, and then of the bins.
    uint32_t bins, capacity;
    uint64_t *counts;
    uint32_t type, round;
    bool is_checked; // vxs_otsu_check() has already looked at these counts.
} vxs_otsu;

// Adds a piece to a round. Every round must see all pieces, and `is_first` marks its first. The
// histogram is allocated in `memory`.
vxs_status vxs_otsu_add(vxs_otsu *otsu, vxs_arena *memory, uint32_t round, vxs_volume *piece,
                        uint32_t channel, bool is_first);

// The number of rounds that are needed, as far as the finished rounds show.
uint32_t vxs_otsu_rounds(const vxs_otsu *otsu);

double vxs_otsu_level(const vxs_otsu *otsu);

// Warns, once per volume, if the threshold only separates a few outliers from the rest.
void vxs_otsu_check(vxs_otsu *otsu, const vxs_logger *log);
