#include "plan/ranking.h"

#include <string.h>

#include "support/checked.h"

void vxs_candidates_offer(vxs_candidates *candidates, const vxs_schedule *schedule, double cost)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (memcmp(&candidates->schedules[i], schedule, sizeof *schedule) == 0)
            return;
    size_t place = candidates->count;
    for (; place > 0 && candidates->costs[place - 1] > cost; place--)
        if (place < VXS_MAX_CANDIDATES) {
            candidates->schedules[place] = candidates->schedules[place - 1];
            candidates->costs[place] = candidates->costs[place - 1];
        }
    if (place == VXS_MAX_CANDIDATES)
        return;
    candidates->schedules[place] = *schedule;
    candidates->costs[place] = cost;
    candidates->count = vxs_min(candidates->count + 1, VXS_MAX_CANDIDATES);
}
