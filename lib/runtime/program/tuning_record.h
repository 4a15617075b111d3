// Records which schedule a stencil uses for volumes of one kind and size. A record lasts as long as
// its module, and is saved to the disk cache once tuning has begun.
#pragma once

#include "plan/candidates.h"
#include "runtime/program/module.h"

typedef struct vxs_tuning_key {
    vxs_schedule_request request;
    uint32_t size[3], split_nz;
    uint32_t may_tune;
    uint32_t may_fuse_less; // Tuning may also try depths that divide the one that is requested.
    vxs_variant variant;    // Of the unfused schedule. It is last because its length varies.
} vxs_tuning_key;

// Limits that were found by compiling the candidates.
typedef struct vxs_kernel_bounds {
    uint64_t max_group;       // The device's, or a kernel's own lower limit.
    uint32_t max_registers;   // As in vxs_limits.
    uint32_t spills;          // How many default schedules were dropped because they spill.
    vxs_schedule first_spilt; // The first of those.
    bool may_fuse;            // Cleared when a fused program fails to build, or too many spill.
} vxs_kernel_bounds;

typedef struct vxs_tuning_record {
    struct vxs_tuning_record *next;
    const vxs_device *device;
    const vxs_module *module;
    const vxs_function *function;
    vxs_candidates candidates;
    size_t best;
    size_t tried; // The candidates before this index have been timed.
    vxs_kernel_bounds bounds;
    bool keeps_spills;   // The default spills, but the options allow no smaller schedule.
    double run_seconds;  // The time of one run of the best candidate; 0 until it is timed.
    double budget;       // The seconds that tuning may spend, earned by the runs so far.
    double saved_budget; // The budget that was last saved to the cache.
    vxs_tuning_key key;
} vxs_tuning_record;

// Makes the record if there is none yet. The module owns it.
vxs_status vxs_tuning_record_find(vxs_device *device, vxs_module *module,
                                  const vxs_function *function, const vxs_work *work,
                                  const vxs_tuning_key *key, vxs_tuning_record **out);

// Lists the candidates that the record would have within `bounds`, without changing it.
void vxs_tuning_record_list(const vxs_tuning_record *record, const vxs_work *work,
                            const vxs_kernel_bounds *bounds, vxs_candidates *out);

// Lists the record's candidates again after its bounds have changed, and loads their timings from
// the cache.
void vxs_tuning_record_narrow(vxs_device *device, const vxs_work *work, vxs_tuning_record *record);

void vxs_tuning_record_save(vxs_device *device, vxs_tuning_record *record);
