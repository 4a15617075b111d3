#include "plan/staged.h"

#include <inttypes.h>
#include <math.h>

#include "plan/vendors.h"
#include "support/checked.h"

enum { SPARE_BYTES = 256 };     // Of local memory, for a flag and for alignment.
enum { WIDE_BLOCK_BYTES = 64 }; // A block this large spills registers on GPUs that have a budget.

// How the work-items of one kind of device divide a tile.
typedef struct form {
    uint32_t lanes, states;
    uint32_t tile_bytes, most_bytes; // Upper limits for a tile's results, and for local memory.
    uint32_t alignment; // Of a staged row, in voxels. A row may need three times this as padding.
    uint32_t row_cost;  // Starting a row takes as long as staging this many voxels.
} form;

static const form for_cpu = {16, 2, 32 << 10, 128 << 10, 16, 128};
static const form for_gpu = {1, 8, 8 << 10, 24 << 10, 4, 8};
// For footprints on a GPU. Starting a run has a cost, which a longer block spreads over more
// voxels, and a ball's wide halo needs more local memory.
static const form for_gpu_runs = {1, 16, 16 << 10, 48 << 10, 4, 8};
// llvmpipe does not unroll the loops over a block, so their iterations would count toward its cap.
static const form for_capped_loops = {1, 1, 8 << 10, 24 << 10, 4, 8};

static uint32_t power_of_two_within(uint64_t limit)
{
    uint32_t power = 1;
    while (2 * (uint64_t)power <= limit)
        power *= 2;
    return power;
}

// Chooses the shape, for a tile of `voxels`, that copies least into local memory. False if none
// fits.
static bool shape_tile(const form *f, const vxs_work *work, const vxs_staging *staging,
                       uint32_t voxels, vxs_schedule *out)
{
    const uint32_t *window = staging->size;
    const uint32_t room = staging->is_line ? out->block[2] / 32 * 16 : out->block[2];
    const int axis = window[1] == 1 && window[2] > 1 ? 2 : 1;
    const bool is_one_item = f->lanes > 1;
    const uint32_t states = out->block[1],
                   least_rows = !is_one_item && window[0] == 1 && f != &for_gpu_runs ? states : 1;
    const double folding = voxels * (1 + (double)window[0] * window[axis] / states);
    double least = INFINITY;
    for (uint32_t width = is_one_item ? f->lanes * states : (uint32_t)vxs_max(states, 8);
         width * least_rows <= voxels; width *= 2) {
        const uint32_t rows = voxels / width;
        const double staged = (double)(vxs_min(width, work->size[0]) + window[0] + f->row_cost) *
                              (double)(vxs_min(rows, work->size[axis]) + window[axis] - 1);
        // A GPU's work-items that lie outside the volume are idle, and a CPU skips those blocks.
        const double cost = (staged + (is_one_item ? 0 : folding)) *
                            (double)vxs_div_up(work->size[0], width) *
                            (double)vxs_div_up(work->size[axis], rows);
        if (cost < least && (width + 4 * f->alignment) * rows <= room) {
            least = cost;
            out->share[0] = width;
            out->share[axis] = rows;
        }
    }
    return least < INFINITY;
}

static bool plan_form(const form *f, const vxs_limits *limits, const vxs_work *work,
                      const vxs_staging *staging, vxs_schedule *out)
{
    const uint32_t voxel_bytes = vxs_field_voxel_bytes(&work->fields[0]);
    const uint32_t element_bytes = vxs_type_bytes(work->fields[0].element);
    const uint64_t bytes =
        vxs_min(f->most_bytes, vxs_max(limits->local_memory, SPARE_BYTES) - SPARE_BYTES);
    const uint64_t without_halo = f == &for_gpu_runs ? bytes * 2 / 5 : bytes / 2;
    const bool is_halved = f->lanes == 1 && f->states * element_bytes >= WIDE_BLOCK_BYTES &&
                           vxs_vendor_of(limits)->budget;
    const uint32_t states = is_halved ? (f->states + 1) / 2 : f->states;
    uint64_t elements = vxs_min(f->tile_bytes, without_halo) / element_bytes;
    if (f->lanes == 1)
        elements =
            vxs_min(elements, states * vxs_min(limits->max_group, limits->max_group_axis[0]));
    elements = power_of_two_within(elements);
    const uint32_t blocks = (uint32_t)elements / (f->lanes * states);
    *out = (vxs_schedule){.kind = VXS_SCHEDULE_STAGED,
                          .depth = 1,
                          .run = vxs_run_length(work, false),
                          .block = {f->lanes, states, (uint32_t)(bytes / voxel_bytes)},
                          .share = {1, 1, 1},
                          .group = {f->lanes == 1 ? blocks : 1, 1, 1},
                          .tile = {0, f->lanes == 1 ? 1 : blocks}};
    return shape_tile(f, work, staging, (uint32_t)elements * element_bytes / voxel_bytes, out);
}

vxs_status vxs_staged_plan(const vxs_limits *limits, const vxs_work *work,
                           const vxs_staging *staging, vxs_schedule *out)
{
    const form *gpu = staging->is_run_extreme ? &for_gpu_runs : &for_gpu;
    if (limits->loop_limit ? plan_form(&for_capped_loops, limits, work, staging, out)
                           : (!limits->is_cpu && plan_form(gpu, limits, work, staging, out)) ||
                                 plan_form(&for_cpu, limits, work, staging, out))
        return VXS_OK;
    return vxs_fail(VXS_ERR_TOO_LARGE,
                    "the device's %" PRIu64 " bytes of local memory and groups of %" PRIu64
                    " work-items are too small for a filter; choose another device",
                    limits->local_memory, limits->max_group);
}
