// Refuses to pair the voxels of two volumes that lie differently in space.
#include <math.h>
#include <string.h>

#include "ops/core/operation.h"
#include "support/alignment.h"
#include "support/desc.h"
#include "support/number.h"

static void add_spacing(vxs_text *text, const vxs_geometry *g)
{
    for (int axis = 0; axis < 3; axis++)
        vxs_text_format(text, "%s%s", axis ? "x" : "",
                        vxs_float_text((float)g->spacing[axis]).text);
    vxs_text_format(text, "%s%s", g->unit ? " " : "", g->unit ? g->unit : "");
}

vxs_status vxs_geometry_check_same(const uint32_t a_size[3], const vxs_geometry *a,
                                   const uint32_t b_size[3], const vxs_geometry *b)
{
    VXS_NEED(a_size && b_size, "comparing grids: a size");
    vxs_geometry first, other;
    VXS_TRY(vxs_desc_copy(a, "vxs_geometry", &first, sizeof first));
    VXS_TRY(vxs_desc_copy(b, "vxs_geometry", &other, sizeof other));
    if (memcmp(a_size, b_size, 3 * sizeof *a_size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "the sizes differ: %s and %s", vxs_size_name(a_size).text,
                        vxs_size_name(b_size).text);
    const vxs_alignment alignment = vxs_alignment_of(&first, &other, a_size);
    if (!(alignment.shift > VXS_ALIGNMENT_TOLERANCE))
        return VXS_OK;
    if (alignment.is_reoriented)
        return vxs_fail(VXS_ERR_INVALID, "the orientations differ: %s and %s",
                        alignment.orientations[0], alignment.orientations[1]);
    if (alignment.are_placed)
        return vxs_fail(VXS_ERR_INVALID, "the transforms differ, by up to %s voxels",
                        vxs_double_text(round(100 * alignment.shift) / 100).text);
    vxs_text spacings = {0};
    add_spacing(&spacings, &first);
    vxs_text_add(&spacings, " and ");
    add_spacing(&spacings, &other);
    vxs_error_format("the spacings differ: %s", vxs_text_string(&spacings));
    vxs_text_free(&spacings);
    return VXS_ERR_INVALID;
}
