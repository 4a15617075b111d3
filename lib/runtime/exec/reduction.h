// Runs an operation's reduction as a plan of one node, which reads the volumes wherever they are
// and leaves a small result.
#pragma once

#include "runtime/launch/node.h"

typedef struct vxs_reduction {
    vxs_volume *volumes[2]; // Of one size. The second may be NULL.
    uint32_t channel;       // The only one that it reads.
    // Adds the launch's slices of the node's slabs into its device's result buffer.
    vxs_status (*launch)(vxs_node *node, vxs_launch launch);
    // Adds the result of a device or another rank into `words`.
    void (*merge)(const void *user, const void *result);
    const void *user;
    // The initial contents of each device's buffer. The first `result_bytes` get the result.
    void *words;
    size_t bytes, result_bytes;
} vxs_reduction;

// Waits for the result, which every rank gets.
vxs_status vxs_reduce(const vxs_reduction *reduction);
