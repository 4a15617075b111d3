#include "plan/watchdog.h"

#include <math.h>

#include "support/checked.h"

enum { GROUPS_A_GPU_UNIT = 4 };

// For a voxel. A cautious first guess: thousands of times what a simple stencil takes.
static const double untimed_run_seconds = 1e-7;
static const double untimed_tap_seconds = 1e-10;
static const double share_aimed_at = 0.5; // Of the limit. Slices differ in cost.
static const double share_ignored = 1.0 / 16;
// The most by which one measurement lengthens the launches, since the first slices may be cheap.
static const double most_growth = 4;
static const double seconds_between_timings = 1;
static const double taps_of_overhead = 32; // Loading and storing a voxel costs this many taps.

static double voxel_seconds(const vxs_watchdog_timing *timing, const vxs_schedule *schedule)
{
    return timing->voxel_seconds > 0 ? timing->voxel_seconds
                                     : fmax(untimed_run_seconds * schedule->depth,
                                            untimed_tap_seconds * (double)timing->taps);
}

// The fewest slices in a launch. Only the unfused vector schedule has a block's slices compiled in.
static uint32_t thinnest_cut(const vxs_schedule *schedule)
{
    return schedule->kind == VXS_SCHEDULE_VECTOR && !schedule->tile[0] ? schedule->block[2] : 1;
}

vxs_cut vxs_watchdog_split(const vxs_watchdog_timing *timing, const vxs_schedule *schedule,
                           const uint32_t size[3], uint32_t z, double limit, double now)
{
    const double slice_seconds = voxel_seconds(timing, schedule) * size[0] * size[1];
    const double fitting = share_aimed_at * limit / slice_seconds;
    const uint64_t busy = vxs_div_up(timing->least_voxels, (uint64_t)size[0] * size[1]);
    const uint32_t unit = (uint32_t)vxs_max(thinnest_cut(schedule), vxs_min(busy, size[2]));
    const uint32_t left = size[2] - z;
    if (fitting < left && unit < left)
        return (vxs_cut){(uint32_t)vxs_max((uint32_t)fitting / unit, 1) * unit, true};
    if (z > 0)
        return (vxs_cut){left, true};

    // Timing a launch means waiting for it, which idles the device. So an uncut pass is timed
    // rarely, and a very short one never.
    const bool is_due = timing->voxel_seconds > 0 ? now - timing->timed_at > seconds_between_timings
                                                  : slice_seconds * left > share_ignored * limit;
    return (vxs_cut){left, is_due && unit < left};
}

void vxs_watchdog_record(vxs_watchdog_timing *timing, const vxs_schedule *schedule, uint64_t voxels,
                         double seconds, double now)
{
    timing->voxel_seconds =
        fmax(seconds / (double)voxels, voxel_seconds(timing, schedule) / most_growth);
    timing->timed_at = now;
}

uint32_t vxs_watchdog_least_groups(const vxs_limits *limits)
{
    return (uint32_t)vxs_max(limits->compute_units, 1) * (limits->is_cpu ? 1 : GROUPS_A_GPU_UNIT);
}

void vxs_watchdog_set_taps(vxs_watchdog_timing *timing, uint64_t taps)
{
    if (timing->taps)
        timing->voxel_seconds *=
            (taps_of_overhead + (double)taps) / (taps_of_overhead + (double)timing->taps);
    timing->taps = taps;
}
