// Projections along an axis.
#include <string.h>

#include "ops/pass.h"
#include "runtime/place.h"

// A work-item takes up to four lines, and some drivers end its loops after 65535 turns in all.
enum { LONGEST_STRETCH = 4096 };

enum { RESULT, EXCESS, COUNT, PLANES }; // A maximum needs only the first.

typedef struct projection {
    vxs_volume *in, *out;
    uint32_t axis, kind;
    vxs_volume *planes[PLANES]; // The state of the lines that have been begun.
} projection;

static vxs_status check(const projection *p)
{
    VXS_TRY(vxs_op_check_pair(p->in, p->out, VXS_SAME_CHANNELS));
    if (p->axis > 2)
        return vxs_fail(VXS_ERR_INVALID, "the axes are 0 to 2, and there is no axis %u", p->axis);
    if (p->kind > VXS_PROJECT_MEAN)
        return vxs_fail(VXS_ERR_INVALID, "kind %u is no VXS_PROJECT_* value", p->kind);
    uint32_t size[3];
    memcpy(size, vxs_volume_size(p->in), sizeof size);
    size[p->axis] = 1;
    if (memcmp(size, vxs_volume_size(p->out), sizeof size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "the projection is %s, but volume '%s' is %s",
                        vxs_size_name(size).text, p->out->label,
                        vxs_size_name(vxs_volume_size(p->out)).text);
    return VXS_OK;
}

static vxs_status create_planes(projection *p)
{
    const vxs_volume_info *out = &p->out->info;
    const vxs_volume_desc *desc = VXS_VOLUME_DESC(.nx = out->nx, .ny = out->ny, .nz = out->nz,
                                                  .channels = out->channels, .label = "projection");
    for (int i = 0; i < (p->kind == VXS_PROJECT_MEAN ? PLANES : 1); i++)
        VXS_TRY(vxs_volume_create(p->out->ctx, desc, &p->planes[i]));
    return VXS_OK;
}

static vxs_status add_stretch(const projection *p, uint32_t first, uint32_t count)
{
    const bool is_mean = p->kind == VXS_PROJECT_MEAN;
    const int32_t along[3] = {p->axis == 0, p->axis == 1, p->axis == 2};
    const int32_t stretch[2] = {(int32_t)first, (int32_t)count};
    const int32_t flag = is_mean ? first + count == vxs_volume_size(p->in)[p->axis] : first == 0;
    return vxs_op_run(&(vxs_op_pass){
        .file = vxs_cl_project,
        .stencil = is_mean ? "project_mean" : "project_maximum",
        .in = p->in,
        .out = p->planes[RESULT],
        .footprint = {true, 1, along[2] ? first : 0, along[2] ? first + count - 1 : 0},
        .bindings = {{"along", .ints = along, .count = 3},
                     {"stretch", .ints = stretch, .count = 2},
                     {is_mean ? "is_last" : "is_first", .ints = &flag, .count = 1},
                     {is_mean ? "excess" : NULL, .volume = p->planes[EXCESS]},
                     {"count", .volume = p->planes[COUNT]}}});
}

static vxs_status project(projection *p)
{
    VXS_TRY(check(p));
    VXS_TRY(create_planes(p));
    uint32_t longest = LONGEST_STRETCH;
    if (p->axis == 2) // A stretch's slices may have to be brought together.
        VXS_TRY(vxs_place_common_spare_slices(p->in->ctx, &p->in->slab.layout, &longest));
    longest = (uint32_t)vxs_min(vxs_max(longest, 1), LONGEST_STRETCH);
    const uint32_t length = vxs_volume_size(p->in)[p->axis];
    for (uint32_t first = 0; first < length; first += longest)
        VXS_TRY(add_stretch(p, first, (uint32_t)vxs_min(length - first, longest)));
    return vxs_op_assign(p->planes[RESULT], p->out);
}

static vxs_status project_and_free(projection p)
{
    const vxs_status status = project(&p);
    for (int i = 0; i < PLANES; i++)
        vxs_volume_destroy(p.planes[i]);
    return status;
}

vxs_status vxs_op_project(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind)
{
    return VXS_OP("project", in, project_and_free((projection){in, out, axis, kind, {0}}));
}
