// One way of running a case, and the families of them that cover the choices in few programs.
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
    bool must_fuse;                            // In each stage that has runs in a row.
    uint32_t first_step, steps;
    uint32_t transfer;
    uint32_t layout;    // If not 0, the VXS_LAYOUT_* that the first volume must get.
    uint32_t placement; // If not 0, the VXS_PLACEMENT_* in which it must end.
    uint64_t seed;
} ref_config;

// For ref_vary(): images and buffers by turns.
enum { REF_STORAGE_MIXED = 100 };

// Gives each volume another stored type, and each of its axes another boundary rule. Five variants
// in a row give each volume every type, and each axis every rule; 25 give every pair of the two.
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

// Tiled at any number of channels when max_image is REF_TILED_LIMIT, most with a part-filled last
// row of tiles.
enum { REF_TILED_LIMIT = 64 };
extern const ref_shapes ref_tiled_shapes;

const char *ref_schedule_name(uint32_t schedule);

// All that it takes to repeat a run, on one line.
void ref_describe(const ref_case *test, const ref_config *config, char *text, size_t capacity);
