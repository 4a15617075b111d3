#include "fused.h"

static const uint32_t spanning_sizes[][3] = {{301, 35, 9}, {70, 141, 11}, {36, 20, 150}};
const ref_shapes ref_spanning_shapes = {spanning_sizes, REF_COUNT(spanning_sizes), 0};

ref_config ref_vary_fused(uint32_t schedule, uint32_t storage, unsigned variant, uint32_t fuse)
{
    ref_config config = ref_vary(schedule, storage, variant);
    config.fuse = fuse;
    config.must_fuse = true;
    config.steps = 2 * fuse + 1;
    const uint32_t *first = config.volumes[0].boundary;
    for (unsigned f = 1; f < REF_MAX_FIELDS; f++)
        for (unsigned axis = 0; axis < 3; axis++) {
            uint32_t *rule = &config.volumes[f].boundary[axis];
            if (*rule == VXS_BOUNDARY_WRAP || first[axis] == VXS_BOUNDARY_WRAP)
                *rule = first[axis];
        }
    return config;
}

const ref_case *ref_fused_get(unsigned index, uint32_t schedule, ref_config *config)
{
    static const struct {
        const ref_case *test;
        uint32_t fuse;
    } runs[] = {
        {&ref_upwind, 4},   {&ref_position, 3}, {&ref_corners, 2}, {&ref_conduct, 2},
        {&ref_drift4, 2},   {&ref_box1, 2},     {&ref_react, 2},   {&ref_star2, 2},
        {&ref_drift2, 3},   {&ref_drift3, 2},   {&ref_early, 3},   {&ref_repeated, 3},
        {&ref_sequence, 2}, {&ref_ripple, 3},   {&ref_forced, 2},  {&ref_upwind, 3},
        {&ref_decay, 8},    {&ref_indexed, 2},  {&ref_heat, 5},    {&ref_corners, 2},
    };
    if (index >= REF_COUNT(runs))
        return NULL;
    // This variant gives the first volume type `index`, and on x rule `index + index / 10`.
    const unsigned variant = index % REF_TYPES + index / 10 * REF_TYPES;
    *config = ref_vary_fused(schedule, index % 2 ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER, variant,
                             runs[index].fuse);
    return runs[index].test;
}
