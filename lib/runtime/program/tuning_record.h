// Which schedule a stencil uses on volumes of one kind and size. The record lasts as long as the
// module, and in the cache once tuning has begun.
#pragma once

#include "plan/candidates.h"
#include "runtime/program/module.h"

typedef struct vxs_tuning_key {
    vxs_schedule_request request;
    uint32_t size[3], split_nz;
    uint32_t may_tune;
    uint32_t may_fuse_less; // Tuning may also try depths that divide the one that is requested.
    vxs_variant variant;    // Of the unfused schedule. Last, as only its start is in use.
} vxs_tuning_key;

// What building the candidates has shown.
typedef struct vxs_kernel_bounds {
    uint64_t max_group;       // The device's, or a kernel's own lower limit.
    uint32_t max_registers;   // As in vxs_limits.
    uint32_t spills;          // The defaults that were given up for spilling,
    vxs_schedule first_spilt; // and the first of them.
    bool may_fuse;            // Until a fused program fails to build, or too many spill.
} vxs_kernel_bounds;

typedef struct vxs_tuning_record {
    struct vxs_tuning_record *next;
    const vxs_device *device;
    const vxs_module *module;
    const vxs_function *function;
    vxs_candidates candidates;
    size_t best;
    size_t tried; // The first so many have been timed.
    vxs_kernel_bounds bounds;
    bool keeps_spills;   // Its default spills, and nothing else may run.
    double run_seconds;  // Of the best; 0 until it is timed.
    double budget;       // Seconds that the work so far allows for tuning.
    double saved_budget; // As the cache has it.
    vxs_tuning_key key;
} vxs_tuning_record;

// Makes the record if there is none yet. The module owns it.
vxs_status vxs_tuning_record_find(vxs_device *device, vxs_module *module,
                                  const vxs_function *function, const vxs_work *work,
                                  const vxs_tuning_key *key, vxs_tuning_record **out);

// The candidates that it would have within those bounds.
void vxs_tuning_record_list(const vxs_tuning_record *record, const vxs_work *work,
                            const vxs_kernel_bounds *bounds, vxs_candidates *out);

// Lists the candidates again after its bounds have changed, and recalls their timings.
void vxs_tuning_record_narrow(vxs_device *device, const vxs_work *work, vxs_tuning_record *record);

void vxs_tuning_record_save(vxs_device *device, vxs_tuning_record *record);
