// Projections along an axis. A volume is read as a list of chunks along z, usually just itself.
#include <string.h>

#include "base/checked.h"
#include "ops/pictures.h"

// A work-item takes up to four lines, and some drivers end its loops after 65535 turns in all.
enum { LONGEST_STRETCH = 4096, CHUNK_VOXELS = 1 << 24 };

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

static vxs_status create_planes(projection *p, const vxs_volume *chunk)
{
    const uint32_t *size = vxs_volume_size(chunk);
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = p->axis == 0 ? 1 : size[0], .ny = p->axis == 1 ? 1 : size[1],
                        .nz = p->axis == 2 ? 1 : size[2], .channels = chunk->info.channels,
                        .label = "projection");
    for (int i = 0; i < (p->kind == VXS_PROJECT_MEAN ? PLANES : 1); i++)
        VXS_TRY(vxs_volume_create(chunk->ctx, desc, &p->planes[i]));
    return VXS_OK;
}

static void destroy_planes(projection *p)
{
    for (int i = 0; i < PLANES; i++) {
        vxs_volume_destroy(p->planes[i]);
        p->planes[i] = NULL;
    }
}

static vxs_status add_chunk(const projection *p, vxs_volume *chunk, bool begins, bool ends)
{
    const bool is_mean = p->kind == VXS_PROJECT_MEAN;
    const int32_t along[3] = {p->axis == 0, p->axis == 1, p->axis == 2};
    const uint32_t length = vxs_volume_size(chunk)[p->axis];
    for (uint32_t first = 0; first < length; first += LONGEST_STRETCH) {
        const int32_t stretch[2] = {(int32_t)first,
                                    (int32_t)vxs_min(length - first, LONGEST_STRETCH)};
        const int32_t flag =
            is_mean ? ends && length - first <= LONGEST_STRETCH : begins && first == 0;
        VXS_TRY(vxs_op_run(&(vxs_op_pass){
            .file = vxs_cl_project,
            .stencil = is_mean ? "project_mean" : "project_maximum",
            .in = chunk,
            .out = p->planes[RESULT],
            .bindings = {{"along", .ints = along, .count = 3},
                         {"stretch", .ints = stretch, .count = 2},
                         {is_mean ? "is_last" : "is_first", .ints = &flag, .count = 1},
                         {is_mean ? "excess" : NULL, .volume = p->planes[EXCESS]},
                         {"count", .volume = p->planes[COUNT]}}}));
    }
    return VXS_OK;
}

// Copies up to `depth` slices from `z` on: as many as fit in one slab.
static vxs_status copy_chunk(vxs_volume *in, uint32_t z, uint32_t depth, vxs_volume **chunk)
{
    uint32_t size[3] = {in->info.nx, in->info.ny, (uint32_t)vxs_min(depth, in->info.nz - z)};
    for (;; size[2] /= 2) {
        const vxs_status status = vxs_scratch_take(in, size, VXS_PICTURE_SCRATCH, chunk);
        if (status == VXS_OK && (size[2] == 1 || (*chunk)->info.slabs == 1))
            break;
        if (status != VXS_OK && (size[2] == 1 || status != VXS_ERR_TOO_LARGE))
            return status;
    }
    VXS_TRY(vxs_op_copy(in, *chunk, (const uint32_t[]){0, 0, z}, NULL, NULL));
    return vxs_scratch_take(in, size, VXS_PICTURE_SCRATCH, chunk); // The copy gave it back.
}

// Lines along z run through all chunks. The others lie in one, which gives a band of `out`.
static vxs_status project(projection *p, uint32_t depth)
{
    VXS_TRY(check(p));
    for (uint32_t z = 0, next; z < p->in->info.nz; z = next) {
        vxs_volume *chunk = p->in;
        if (depth)
            VXS_TRY(copy_chunk(p->in, z, depth, &chunk));
        next = z + chunk->info.nz;
        const bool begins = p->axis != 2 || z == 0, ends = p->axis != 2 || next == p->in->info.nz;
        if (begins)
            VXS_TRY(create_planes(p, chunk));
        VXS_TRY(add_chunk(p, chunk, begins, ends));
        if (ends) {
            const uint32_t to[3] = {0, 0, p->axis == 2 ? 0 : z};
            VXS_TRY(vxs_op_copy(p->planes[RESULT], p->out, NULL, to,
                                vxs_volume_size(p->planes[RESULT])));
            destroy_planes(p);
        }
    }
    return VXS_OK;
}

static vxs_status project_and_free(projection p, uint32_t depth)
{
    const vxs_status status = project(&p, depth);
    destroy_planes(&p);
    return status;
}

vxs_status vxs_project_in_chunks(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind,
                                 uint32_t depth)
{
    return VXS_OP("project", in, project_and_free((projection){in, out, axis, kind, {0}}, depth));
}

vxs_status vxs_op_project(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind)
{
    uint32_t depth = 0;
    if (in && in->info.slabs > 1) { // A quarter of a slab leaves room for the planes.
        const uint64_t slice = (uint64_t)in->info.nx * in->info.ny;
        depth = 1 + (uint32_t)vxs_min(CHUNK_VOXELS / slice, in->info.nz / in->info.slabs / 4);
    }
    return vxs_project_in_chunks(in, out, axis, kind, depth);
}
