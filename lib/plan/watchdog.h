// Cuts a pass into launches that are short enough for a display's watchdog, and for cancelling.
#pragma once

#include "plan/schedule.h"

// What is known of one program's speed. Zeros at first.
typedef struct vxs_watchdog_timing {
    double voxel_seconds; // For one voxel of a pass; 0 until it is timed.
    double timed_at;
    uint64_t taps;         // If its window is an argument: of the one that the time is for.
    uint64_t least_voxels; // In a cut. Fewer would leave cores idle, and take no less time.
} vxs_watchdog_timing;

typedef struct vxs_cut {
    uint32_t slices;
    bool is_timed; // The launch is to be waited for, and given to vxs_watchdog_record().
} vxs_cut;

// The next launch of a pass over `size` that has reached slice `z`. Times are in seconds.
vxs_cut vxs_watchdog_split(const vxs_watchdog_timing *timing, const vxs_schedule *schedule,
                           const uint32_t size[3], uint32_t z, double limit, double now);

void vxs_watchdog_record(vxs_watchdog_timing *timing, const vxs_schedule *schedule, uint64_t voxels,
                         double seconds, double now);

// The groups that keep a device busy.
uint32_t vxs_watchdog_least_groups(const vxs_limits *limits);

// Scales the time to another window, or informs the first guess.
void vxs_watchdog_set_taps(vxs_watchdog_timing *timing, uint64_t taps);
