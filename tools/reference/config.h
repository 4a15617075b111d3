// The configuration of one run of a case, and families of configurations that cover all choices
// with few compilations.
#pragma once

#include "cases.h"

typedef struct ref_volume_config {
    uint32_t storage, type;
    uint32_t boundary[3];
    float boundary_value;
} ref_volume_config;

// How voxels get to the device and back.
enum { REF_WHOLE, REF_BOXES, REF_HOST_COPY, REF_TRANSFERS };

typedef struct ref_config {
    uint32_t size[3];
    ref_volume_config volumes[REF_MAX_FIELDS]; // In the order of the case's fields.
    uint32_t schedule, fuse, checked, tune;    // As in vxs_kernel_desc.
    bool must_fuse; // Each stage that runs several times in a row must be fused.
    uint32_t first_step, steps;
    uint32_t transfer;
    uint32_t layout;    // If not 0, the VXS_LAYOUT_* that the first volume must get.
    uint32_t placement; // If not 0, the VXS_PLACEMENT_* in which it must end.
    uint64_t seed;
} ref_config;

// For ref_vary(): the volumes alternate between images and buffers.
enum { REF_STORAGE_MIXED = 100 };

// Gives the volumes different stored types, and their axes different boundary rules. Five
// consecutive variants give each volume every type, and each axis every rule. 25 give every
// combination of the two.
ref_config ref_vary(uint32_t schedule, uint32_t storage, unsigned variant);

// The same type and rule for every volume and axis.
ref_config ref_uniform_config(uint32_t schedule, uint32_t storage, uint32_t type, uint32_t rule);

bool ref_needs_images(const ref_case *test, const ref_config *config);

typedef struct ref_shapes {
    const uint32_t (*sizes)[3];
    size_t count;
    uint32_t layout; // As in ref_config.
} ref_shapes;

// Tiny, flat, odd, just past a block's size, and wide. Small enough for a CPU's images.
extern const ref_shapes ref_awkward_shapes;

// Shapes that get a tiled layout for any number of channels if max_image is REF_TILED_LIMIT. Most
// leave the last row of tiles partly empty.
enum { REF_TILED_LIMIT = 64 };
extern const ref_shapes ref_tiled_shapes;

const char *ref_schedule_name(uint32_t schedule);

// All that it takes to repeat a run, on one line.
void ref_describe(const ref_case *test, const ref_config *config, char *text, size_t capacity);
