#include "plan/partials.h"

#include "support/checked.h"

enum {
    ROW_PART = 64, // The widest tree in cl/reduce.cl.
    LARGEST_TEAM = 32,
    LEAST_SPAN = 8, // VXS_AT_ONCE in cl/fold.cl.
    GPU_SPAN = 32,
    GPU_ITEMS = 256,
    CPU_SPAN = 4096,
    CPU_ITEMS = 4,
};

// The largest power of two that divides `number` and is at most `limit`, itself a power of two.
static uint32_t power_dividing(uint32_t number, uint32_t limit)
{
    while (number % limit != 0)
        limit /= 2;
    return limit;
}

uint32_t vxs_segment_length(const vxs_limits *limits, const vxs_schedule *schedule,
                            uint32_t total_bytes)
{
    if (schedule->kind == VXS_SCHEDULE_ROWS)
        return power_dividing(schedule->block[0], ROW_PART);
    const uint32_t team = power_dividing(schedule->group[0], LARGEST_TEAM);
    const uint64_t traded =
        vxs_product(schedule->group) / team * (team + 1) * schedule->block[1] * schedule->block[2];
    return schedule->run * (traded * total_bytes <= limits->local_memory / 2 ? team : 1);
}

uint32_t vxs_fold_most_items(const vxs_limits *limits, uint32_t total_bytes)
{
    uint32_t items = limits->is_cpu ? CPU_ITEMS : GPU_ITEMS;
    while (items > 1 && ((uint64_t)items * total_bytes > limits->local_memory / 2 ||
                         items > limits->max_group_axis[0]))
        items /= 2;
    return items;
}

vxs_fold vxs_fold_plan(const vxs_limits *limits, uint64_t most_items, uint32_t width, uint32_t rows)
{
    vxs_fold fold = {.width = width, .rows = rows, .span = LEAST_SPAN, .items = 1};
    while (UINT64_C(1) << fold.width_bits < width)
        fold.width_bits++;
    const uint64_t terms = (uint64_t)rows << fold.width_bits;

    // PoCL compiles the kernel again for each group size, so a CPU always gets the largest.
    while (2 * (uint64_t)fold.items <= most_items &&
           (limits->is_cpu || (uint64_t)fold.items * fold.span < terms))
        fold.items *= 2;
    while (fold.span < (limits->is_cpu ? CPU_SPAN : GPU_SPAN) &&
           (uint64_t)fold.items * fold.span < terms)
        fold.span *= 2;
    fold.groups = (uint32_t)vxs_div_up(terms, (uint64_t)fold.items * fold.span);
    return fold;
}
