#include "slabs.h"

#include "fused.h"

const ref_case *ref_slabs_get(unsigned index, uint32_t schedule, ref_config *config,
                              uint32_t *reach)
{
    static const struct {
        const ref_case *test;
        uint32_t reach, fuse;
    } runs[] = {
        {&ref_upwind, 1, 3},   {&ref_position, 1, 2}, {&ref_star2, 2, 2},    {&ref_conduct, 1, 2},
        {&ref_sequence, 1, 2}, {&ref_wave, 4, 1},     {&ref_promised, 1, 1}, {&ref_ripple, 1, 2},
        {&ref_roles, 1, 1},    {&ref_box2, 2, 1},
    };
    if (index >= REF_COUNT(runs))
        return NULL;
    const uint32_t fuse = runs[index].fuse;
    const uint32_t storage = index % 2 ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER;
    *config = fuse > 1 ? ref_vary_fused(schedule, storage, index, fuse)
                       : ref_vary(schedule, storage, index);
    config->size[0] = 11, config->size[1] = 6, config->size[2] = 67;
    config->steps = 4 * fuse + (index == 0);
    config->must_fuse = false; // Thin slabs cannot be fused.
    config->transfer = index % REF_TRANSFERS;
    *reach = runs[index].reach;
    return runs[index].test;
}

void ref_slabs_limit(const ref_case *test, const ref_config *config, uint32_t slices,
                     vxs_context_desc *desc)
{
    enum { COPIES = 2, SLOTS = 2 };
    static const uint64_t type_bytes[REF_TYPES] = {4, 2, 1, 2, 2};
    uint64_t largest = 0, all = 0;
    for (size_t f = 0; f < ref_field_count(test); f++) {
        const ref_field *field = &test->fields[f];
        const uint64_t row =
            (uint64_t)(config->size[0] + 3) / 4 * 4 * (field->channels == 3 ? 4 : field->channels);
        const uint64_t slice =
            row * config->size[1] *
            type_bytes[field->flags & REF_FLOAT32 ? VXS_FLOAT32 : config->volumes[f].type];
        largest = slice > largest ? slice : largest;
        all += slice;
    }
    if (config->placement == VXS_PLACEMENT_STREAMED)
        desc->max_memory = all * slices * COPIES * SLOTS;
    else
        desc->max_alloc = largest * slices;
}
