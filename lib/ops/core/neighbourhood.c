#include "ops/core/neighbourhood.h"

#include "support/error.h"

vxs_status vxs_neighbourhood(uint32_t connectivity, uint8_t places[VXS_NEIGHBOURHOOD])
{
    const uint32_t n = connectivity ? connectivity : 6;
    const int most_axes = n == 6 ? 1 : n == 18 ? 2 : n == 26 ? 3 : 0;
    for (int i = 0; i < VXS_NEIGHBOURHOOD; i++)
        places[i] = (i % 3 != 1) + (i / 3 % 3 != 1) + (i / 9 != 1) <= most_axes;
    if (most_axes)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID, "the connectivity is %u, and must be 6, 18 or 26%s", n,
                    n == 4 || n == 8 ? "; in a 2D image 6 joins 4 neighbours, and 26 joins 8" : "");
}
