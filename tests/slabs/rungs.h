// Runs a check on a rung: one way to place volumes, such as split under a memory limit, shared
// among several devices, or shared among ranks that are threads of this process.
#pragma once

#include "../common/device.h"

// A check runs on a thread of its own, where cmocka cannot assert, so it returns its verdict.
typedef bool rung_check(vxs_context *ctx, const void *user);

typedef struct rung {
    vxs_context_desc limits;
    const vxs_context_desc *last_rank_limits; // Default: the same.
    const char *weights;                      // A digit for each device. Default: one device.
    uint32_t ranks;                           // Default: none.
    bool has_own_memory;                      // The device is treated as a GPU's memory would be.
} rung;

// True if the check passes on every rank of the rung.
bool holds_on(const rung *where, rung_check *check, const void *user);

// The tests' device, once for each digit of `weights`.
typedef struct device_choice {
    char text[512];
} device_choice;
device_choice weighted_devices(const char *weights);

// For checks: prints why a call has failed.
bool passes(vxs_status status);
