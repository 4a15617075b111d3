// Which schedule a stencil uses on volumes of one kind and size. The choice lasts as long as the
// module, and in the cache once tuning has begun.
#pragma once

#include "plan/candidates.h"
#include "runtime/module.h"

typedef struct vxs_choice_key {
    vxs_schedule_request wish;
    uint32_t size[3], split_nz;
    uint32_t may_tune;
    vxs_variant variant; // Of the unfused schedule. Last, as only its start is in use.
} vxs_choice_key;

typedef struct vxs_choice {
    struct vxs_choice_link link;
    const vxs_device *device;
    const vxs_module *module;
    const vxs_function *function;
    vxs_candidates candidates;
    size_t best;
    size_t tried;       // The first so many have been timed.
    uint64_t max_group; // The device's, or a kernel's own lower limit.
    bool may_fuse;      // Until a fused program fails to build.
    double run_seconds; // Of the best; 0 until it is timed.
    double credit;      // Seconds that the work so far would excuse for tuning.
    double kept_credit; // As the cache has it.
    vxs_choice_key key;
} vxs_choice;

// Makes the choice if there is none yet. The module owns it.
vxs_status vxs_choice_find(vxs_device *device, vxs_module *module, const vxs_function *function,
                           const vxs_work *work, const vxs_choice_key *key, vxs_choice **out);

// Lists the candidates again, for at most `max_group` work-items, and recalls their timings.
void vxs_choice_narrow(vxs_device *device, const vxs_work *work, uint64_t max_group,
                       vxs_choice *choice);

void vxs_choice_remember(vxs_device *device, vxs_choice *choice);
