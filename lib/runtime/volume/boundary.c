#include "runtime/volume/boundary.h"

#include <string.h>

#include "runtime/volume/volume.h"

size_t vxs_boundary_constants(const vxs_boundary *boundary, double values[6])
{
    size_t count = 0;
    for (int face = 0; face < 6; face++)
        if (vxs_face_rule(boundary->rules[face / 2], face % 2) == VXS_BOUNDARY_CONSTANT)
            values[count++] = boundary->values[face];
    return count;
}

bool vxs_boundary_is_odd(const vxs_boundary *boundary)
{
    bool is_odd = false;
    for (int face = 0; face < 6; face++)
        is_odd |= vxs_face_is_odd(boundary->rules[face / 2], face % 2);
    return is_odd;
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static vxs_status boundary_of_faces(const vxs_face faces[6], vxs_boundary *out)
{
    for (int face = 0; face < 6; face++) {
        const char axis = (char)('x' + face / 2);
        const uint32_t rule = faces[face].rule, opposite = faces[face ^ 1].rule;
        if (rule > VXS_BOUNDARY_ODD_MIRROR)
            return vxs_fail(VXS_ERR_INVALID, "the %c boundary, %u, is not a VXS_BOUNDARY_* value",
                            axis, rule);
        if (faces[face].unused)
            return vxs_fail(VXS_ERR_INVALID, "`unused` must be zero in the faces of %c", axis);
        if (rule == VXS_BOUNDARY_WRAP && opposite != rule)
            return vxs_fail(VXS_ERR_INVALID, "only one face of %c wraps; wrap takes both", axis);
        if (face % 2)
            out->rules[face / 2] = vxs_axis_rule(opposite, rule);
        out->values[face] = faces[face].value;
    }
    double constants[6] = {faces[0].value};
    vxs_boundary_constants(out, constants);
    out->value = constants[0];
    for (int face = 0; face < 6; face++)
        if (faces[face].rule == VXS_BOUNDARY_CONSTANT &&
            bits_of(faces[face].value) != bits_of(out->value))
            out->rules[face / 2] |= VXS_RULE_HAS_OWN_VALUES;
    return VXS_OK;
}

static void spread(const uint32_t rules[3], double value, vxs_face faces[6])
{
    for (int face = 0; face < 6; face++)
        faces[face] = (vxs_face){.rule = rules[face / 2], .value = value};
}

vxs_status vxs_boundary_of_axes(const uint32_t rules[3], double value, vxs_boundary *out)
{
    vxs_face faces[6];
    spread(rules, value, faces);
    return boundary_of_faces(faces, out);
}

vxs_status vxs_volume_set_faces(vxs_volume *vol, const vxs_face faces[6])
{
    if (!vol || !faces)
        return vxs_fail(VXS_ERR_INVALID, "setting a boundary needs %s", vol ? "faces" : "a volume");
    vxs_boundary boundary;
    VXS_TRY(boundary_of_faces(faces, &boundary));
    vol->boundary = boundary;

    vxs_volume_info *info = &vol->info;
    for (int face = 0; face < 6; face++) {
        info->faces[face] = faces[face];
        info->boundary[face / 2] = vxs_face_rule(boundary.rules[face / 2], 0);
    }
    info->boundary_value = (float)boundary.value;
    return VXS_OK;
}

vxs_status vxs_volume_set_boundary(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, float value)
{
    vxs_face faces[6];
    spread((uint32_t[]){x, y, z}, value, faces);
    return vxs_volume_set_faces(vol, faces);
}

vxs_status vxs_boundary_init(vxs_volume *vol, const vxs_volume_desc *desc)
{
    const uint32_t *rules = desc->boundary;
    return vxs_volume_set_boundary(vol, rules[0], rules[1], rules[2], desc->boundary_value);
}
