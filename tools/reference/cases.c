#include "cases.h"

const ref_case *ref_case_get(size_t index)
{
    static const ref_case *const cases[] = {
        &ref_heat,    &ref_upwind,   &ref_lopsided, &ref_star2,    &ref_box1,     &ref_box2,
        &ref_wave,    &ref_distant,  &ref_planar,   &ref_react,    &ref_channels, &ref_roles,
        &ref_conduct, &ref_position, &ref_early,    &ref_repeated, &ref_sequence, &ref_store,
        &ref_unknown, &ref_gather,   &ref_promised, &ref_resample, &ref_wild,     &ref_plain,
        &ref_texture, &ref_indexed,  NULL,
    };
    for (size_t i = 0; cases[i]; i++)
        if (i == index)
            return cases[i];
    return NULL;
}

size_t ref_field_count(const ref_case *test)
{
    size_t count = 0;
    while (count < REF_MAX_FIELDS && test->fields[count].name)
        count++;
    return count;
}
