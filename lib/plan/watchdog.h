// Cuts a pass into launches that are short enough for a display's watchdog, and for cancelling.
#pragma once

#include "plan/schedule.h"

// What is known of one program's speed. Zeros at first.
typedef struct vxs_watchdog_timing {
    double voxel_seconds; // The time for one voxel of a pass; 0 until it is measured.
    double timed_at;
    uint64_t taps; // For a filter whose window is an argument: the taps that the time is for.
    uint64_t least_voxels; // The smallest launch that keeps all cores busy.
} vxs_watchdog_timing;

typedef struct vxs_cut {
    uint32_t slices;
    bool is_timed; // The caller must wait for the launch, and call vxs_watchdog_record().
} vxs_cut;

// The next launch of a pass over `size` that has reached slice `z`. `limit` is the longest that a
// launch may take. Times are in seconds.
vxs_cut vxs_watchdog_split(const vxs_watchdog_timing *timing, const vxs_schedule *schedule,
                           const uint32_t size[3], uint32_t z, double limit, double now);

void vxs_watchdog_record(vxs_watchdog_timing *timing, const vxs_schedule *schedule, uint64_t voxels,
                         double seconds, double now);

// The fewest work-groups that keep the device busy.
uint32_t vxs_watchdog_least_groups(const vxs_limits *limits);

// Scales the measured time to a window of `taps`. Before any measurement, it sets the first guess.
void vxs_watchdog_set_taps(vxs_watchdog_timing *timing, uint64_t taps);
