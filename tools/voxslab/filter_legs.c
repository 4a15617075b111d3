// Cuts a plan whose volumes do not fit the device into legs, and their frames into chunks.
//
// A step computes all of a chunk, and spoils a reach at each end that is no face of the frame. So a
// chunk starts with a halo as deep as the reaches ahead of it, up to the next change of nz.
#include "filter.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// Larger chunks gain nothing, unless they spare halos.
enum { AMPLE_BYTES = 32 << 20, AMPLE_HALOS = 16, HOST_SHARE = 4 };

static const filter_shape *input_of(const filter_leg *leg, size_t i)
{
    return i ? &leg->steps[i - 1].out : leg->in;
}

static bool changes_nz(const filter_leg *leg, size_t i)
{
    return leg->steps[i].out.size[2] != input_of(leg, i)->size[2];
}

static bool wraps(const filter_step *step)
{
    return step->boundary[2] == VXS_BOUNDARY_WRAP;
}

// How far along z the map moves any voxel.
static uint32_t affine_reach(const filter_step *step)
{
    const double *row = step->matrix[2];
    double low = row[3], high = row[3];
    for (int axis = 0; axis < 3; axis++) {
        const double move = (row[axis] - (axis == 2)) * (step->out.size[axis] - 1);
        *(move < 0 ? &low : &high) += move;
    }
    const double farthest = fmax(-low, high);
    return farthest > 0 ? (uint32_t)ceil(farthest) + 1 : 0;
}

static uint32_t reach_of(const filter_step *step)
{
    return step->op.kind == FILTER_AFFINE ? affine_reach(step)
           : step->z_reach > 0            ? (uint32_t)step->z_reach
                                          : 0;
}

static bool needs_whole(const filter_leg *leg, size_t i)
{
    const filter_step *step = &leg->steps[i];
    const bool follows_z =
        step->matrix[0][2] == 0 && step->matrix[1][2] == 0 && step->matrix[2][2] == 1;
    return step->op.kind == FILTER_AFFINE && (changes_nz(leg, i) || (wraps(step) && !follows_z));
}

// Chunks ------------------------------------------------------------------------------------------

static filter_slices inside(int64_t first, uint64_t count, uint32_t nz)
{
    if (count >= nz)
        return (filter_slices){0, nz};
    const int64_t last_start = nz - (int64_t)count;
    return (filter_slices){(int32_t)(first < 0            ? 0
                                     : first < last_start ? first
                                                          : last_start),
                           (uint32_t)count};
}

// Where a chunk ends at a face, the library applies the boundary rule. Wrapping needs the far end.
static filter_slices with_halo(filter_slices own, uint64_t halo, uint32_t nz, bool may_overhang)
{
    const int64_t first = own.first - (int64_t)halo;
    const uint64_t count = own.count + 2 * halo;
    return may_overhang && count < nz ? (filter_slices){(int32_t)first, (uint32_t)count}
                                      : inside(first, count, nz);
}

// What a crop or zoom reads. The library's places are within a quarter of a slice of these.
static filter_slices source_of(const filter_step *step, uint32_t nz)
{
    const filter_slices held = step->held;
    if (step->op.kind == FILTER_CROP)
        return (filter_slices){held.first + (int32_t)step->op.start[2], held.count};
    const double stride = step->matrix[2][2];
    return inside((int64_t)floor(held.first * stride - 0.25),
                  (uint64_t)((held.count - 1) * stride + 0.5) + 3, nz);
}

static void aim_whole(filter_leg *leg)
{
    leg->held = (filter_slices){0, leg->in->size[2]};
    for (size_t i = 0; i < leg->count; i++)
        leg->steps[i].held = (filter_slices){0, leg->steps[i].out.size[2]};
}

void filter_leg_aim(filter_leg *leg, uint32_t z)
{
    if (!leg->thickness) {
        aim_whole(leg);
        return;
    }
    filter_slices slices = inside(z, leg->thickness, filter_leg_result(leg)->size[2]);
    for (size_t end = leg->count;;) {
        size_t begin = end;
        uint64_t halo = 0;
        bool may_overhang = false;
        for (; begin > 0 && !changes_nz(leg, begin - 1); begin--) {
            halo += reach_of(&leg->steps[begin - 1]);
            may_overhang |= wraps(&leg->steps[begin - 1]);
        }
        slices = with_halo(slices, halo, input_of(leg, begin)->size[2], may_overhang);
        for (size_t i = begin ? begin - 1 : 0; i < end; i++)
            leg->steps[i].held = slices;
        if (begin == 0)
            break;
        end = begin - 1;
        slices = source_of(&leg->steps[end], input_of(leg, end)->size[2]);
    }
    leg->held = slices;
}

// Legs --------------------------------------------------------------------------------------------

// In slices of the result.
static uint32_t halo_of(const filter_leg *leg)
{
    double halo = 0;
    for (size_t i = 0; i < leg->count; i++)
        halo = (halo + reach_of(&leg->steps[i])) /
               (leg->steps[i].op.kind == FILTER_ZOOM ? leg->steps[i].matrix[2][2] : 1);
    return (uint32_t)fmin(ceil(halo), filter_leg_result(leg)->size[2]);
}

static void set_thickness(filter_leg *leg, uint64_t thickness)
{
    leg->thickness = inside(0, thickness ? thickness : 1, filter_leg_result(leg)->size[2]).count;
    filter_leg_aim(leg, 0);
}

static bool holds(filter_chain *chain, filter_leg *leg, uint64_t thickness)
{
    set_thickness(leg, thickness);
    return filter_chain_holds(chain, leg);
}

// Whether chunks of that thickness are not too large for the device, the host or their own good.
static bool suits(filter_chain *chain, filter_leg *leg, uint32_t thickness)
{
    set_thickness(leg, thickness);
    const vxs_device_info *device = vxs_context_device(chain->ctx);
    const double read = sizeof(float) * (double)filter_slice_values(leg->in) * leg->held.count;
    const double written =
        sizeof(float) * (double)filter_slice_values(filter_leg_result(leg)) * thickness;
    const double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const bool is_ample = fmax(read, written) > fmin(AMPLE_BYTES, (double)device->max_alloc) &&
                          thickness > (uint64_t)AMPLE_HALOS * halo_of(leg);
    return !is_ample && read + written <= fmin((double)device->max_memory, host / HOST_SHARE) &&
           filter_chain_holds(chain, leg);
}

static void choose_thickness(filter_chain *chain, filter_leg *leg)
{
    const uint32_t nz = filter_leg_result(leg)->size[2];
    uint32_t good = 1, too_many = nz + 1;
    while (good + 1 < too_many) {
        const uint32_t middle = good + (too_many - good) / 2;
        *(suits(chain, leg, middle) ? &good : &too_many) = middle;
    }
    leg->thickness = good;
    set_thickness(leg, (nz - 1) / filter_leg_chunks(leg) + 1);
}

// Of the leg's last step. A scratch file is cheaper than chunks that are mostly halo.
static bool may_join(filter_chain *chain, filter_leg *leg)
{
    const size_t last = leg->count - 1;
    const filter_step *step = &leg->steps[last];
    if (needs_whole(leg, last) || (last && filter_is_otsu(step)))
        return false;
    bool adds_halo = step->op.kind == FILTER_AFFINE;
    for (size_t i = 0; i < last && reach_of(step); i++) {
        if (wraps(step) && changes_nz(leg, i)) // Only a file can give the far end.
            return false;
        adds_halo |= reach_of(&leg->steps[i]) > 0;
    }
    return holds(chain, leg, adds_halo ? halo_of(leg) : 1);
}

// Takes at least one of `most` steps.
static void plan_leg(filter_chain *chain, filter_leg *leg, size_t most)
{
    for (leg->count = 1; leg->count <= most && may_join(chain, leg);)
        leg->count++;
    if (--leg->count) {
        choose_thickness(chain, leg);
        return;
    }
    // No chunk stays on the device, so the library streams thicker ones from host memory.
    leg->count = 1;
    set_thickness(leg, 2 * (uint64_t)halo_of(leg));
    if (needs_whole(leg, 0) || leg->held.count == leg->in->size[2])
        leg->thickness = 0;
}

static void plan_legs(filter_chain *chain, bool needs_whole_result)
{
    filter_plan *plan = chain->plan;
    filter_leg *leg = chain->legs;
    for (size_t done = 0; done < plan->count; done += leg++->count) {
        *leg = (filter_leg){.in = done ? &plan->steps[done - 1].out : &plan->in,
                            .steps = plan->steps + done};
        plan_leg(chain, leg, plan->count - done);
    }
    if (needs_whole_result && leg[-1].thickness)
        *leg++ = (filter_leg){.in = filter_result(plan)};
    chain->leg_count = (size_t)(leg - chain->legs);
}

int filter_chain_divide(filter_chain *chain, bool needs_whole_result)
{
    filter_plan *plan = chain->plan;
    filter_leg *legs = chain->legs = calloc(plan->count + 1, sizeof *legs);
    if (!legs)
        return fail_memory();
    *legs = (filter_leg){.in = &plan->in, .steps = plan->steps, .count = plan->count};
    chain->leg_count = 1;
    filter_leg_aim(legs, 0);
    if (chain->storage != VXS_STORAGE_STRIP && !filter_chain_holds(chain, legs))
        plan_legs(chain, needs_whole_result);
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < chain->leg_count; i++) {
        filter_leg_aim(&legs[i], 0);
        status = filter_chain_check(chain, &legs[i]);
    }
    return status;
}
