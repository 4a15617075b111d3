// Checks boxes of a result. The host steps only each box's cone of dependence: the box with a
// margin that shrinks by the stencil's reach at every step.
#include <math.h>
#include <stdlib.h>

#include "bench/window.h"

enum { CORNERS = 8, LINES = 6, BLOCKS = 8, BLOCK_SIDE = 4, LINE_WIDTH = 2 };

#define BEYOND_CONSTANT (PTRDIFF_MIN / 4)

// Cone coordinates start at the outer edge of the margin. With a periodic boundary, the margin
// holds the volume's periodic continuation.
typedef struct dependency_cone {
    const bench_case *c;
    bench_box box;
    int margin, first[3], length[3]; // `first` is the volume's coordinate of the cone's 0.
    ptrdiff_t *shares[3];            // As in bench_window.
    double *now, *next;
} dependency_cone;

static bool is_periodic(const dependency_cone *cone)
{
    return cone->c->row->boundary == VXS_BOUNDARY_WRAP;
}

// The part of an index that coordinate `i` contributes, after the boundary rule. It may lie outside
// the cone, but is then never read, because every reach is shorter than an axis.
static ptrdiff_t share_of(const dependency_cone *cone, int axis, int i, ptrdiff_t stride)
{
    if (is_periodic(cone))
        return i * stride;
    const int first = cone->first[axis];
    const int64_t voxel = ref_resolve(cone->c->row->boundary, first + i, cone->c->size[axis]);
    return voxel == REF_OUTSIDE ? BEYOND_CONSTANT : (voxel - first) * stride;
}

static bool open_cone(dependency_cone *cone)
{
    ptrdiff_t stride = bench_components(cone->c->row);
    for (int axis = 0; axis < 3; axis++) {
        cone->first[axis] = (int)cone->box.origin[axis] - cone->margin;
        cone->length[axis] = (int)cone->box.size[axis] + 2 * cone->margin;
        cone->shares[axis] = calloc((size_t)cone->length[axis], sizeof(ptrdiff_t));
        if (!cone->shares[axis])
            return false;
        for (int i = 0; i < cone->length[axis]; i++)
            cone->shares[axis][i] = share_of(cone, axis, i, stride);
        stride *= cone->length[axis];
    }
    cone->now = calloc((size_t)stride, sizeof(double));
    cone->next = calloc((size_t)stride, sizeof(double));
    return cone->now && cone->next;
}

static void close_cone(dependency_cone *cone)
{
    for (int axis = 0; axis < 3; axis++)
        free(cone->shares[axis]);
    free(cone->now);
    free(cone->next);
}

typedef struct span {
    int begin, end;
} span;

// The voxels of an axis that matter after `step` steps.
static span live_span(const dependency_cone *cone, int axis, int step)
{
    const int inset = step * cone->c->row->stencil->reach;
    const span live = {inset, cone->length[axis] - inset};
    if (is_periodic(cone))
        return live;
    const span volume = {-cone->first[axis], (int)cone->c->size[axis] - cone->first[axis]};
    return (span){live.begin > volume.begin ? live.begin : volume.begin,
                  live.end < volume.end ? live.end : volume.end};
}

static ptrdiff_t index_of(const dependency_cone *cone, int x, int y, int z)
{
    return cone->shares[0][x] + cone->shares[1][y] + cone->shares[2][z];
}

static uint32_t in_volume(const dependency_cone *cone, int axis, int i)
{
    return (uint32_t)ref_resolve(VXS_BOUNDARY_WRAP, cone->first[axis] + i, cone->c->size[axis]);
}

static void fill_cone(const dependency_cone *cone, uint32_t seed)
{
    const span xs = live_span(cone, 0, 0), ys = live_span(cone, 1, 0), zs = live_span(cone, 2, 0);
    for (int z = zs.begin; z < zs.end; z++) {
        for (int y = ys.begin; y < ys.end; y++) {
            uint32_t position[3] = {0, in_volume(cone, 1, y), in_volume(cone, 2, z)};
            for (int x = xs.begin; x < xs.end; x++) {
                position[0] = in_volume(cone, 0, x);
                for (uint32_t i = 0; i < bench_components(cone->c->row); i++)
                    cone->now[index_of(cone, x, y, z) + i] = bench_random(seed, position, i);
            }
        }
    }
}

static void step_cone(dependency_cone *cone, int step)
{
    const span xs = live_span(cone, 0, step), ys = live_span(cone, 1, step);
    const span zs = live_span(cone, 2, step);
    double *before = cone->now, *after = cone->next;
    for (int z = zs.begin; z < zs.end; z++) {
        for (int y = ys.begin; y < ys.end; y++) {
            for (int x = xs.begin; x < xs.end; x++) {
                const bench_window window = {
                    before, {cone->shares[0] + x, cone->shares[1] + y, cone->shares[2] + z}};
                cone->c->row->stencil->reference(&window, after + index_of(cone, x, y, z));
            }
        }
    }
    cone->now = after;
    cone->next = before;
}

// An operation's model needs no margin, so its cone is the box.
static void fill_from_model(const dependency_cone *cone, uint32_t seed, const ref_op *op)
{
    const uint32_t *size = cone->c->size, rule = cone->c->row->boundary;
    const ref_volume in = {.size = {size[0], size[1], size[2]},
                           .channels = 1,
                           .boundary = {rule, rule, rule},
                           .boundary_value = BENCH_BOUNDARY_VALUE,
                           .formula = bench_random,
                           .seed = seed};
    const bench_box *box = &cone->box;
    for (uint32_t i = 0; i < vxs_product(box->size); i++) {
        const int64_t at[3] = {box->origin[0] + i % box->size[0],
                               box->origin[1] + i / box->size[0] % box->size[1],
                               box->origin[2] + i / box->size[0] / box->size[1]};
        cone->now[i] = ref_op_value(op, &in, size, at, 0);
    }
}

static vxs_status compare(const dependency_cone *cone, uint32_t field, const float *values)
{
    const bench_stencil *stencil = cone->c->row->stencil;
    const uint32_t *size = cone->box.size;
    for (size_t i = 0; i < vxs_product(size) * stencil->channels; i++) {
        const size_t voxel = i / stencil->channels;
        const uint32_t component = field * stencil->channels + (uint32_t)(i % stencil->channels);
        const int x = cone->margin + (int)(voxel % size[0]);
        const int y = cone->margin + (int)(voxel / size[0] % size[1]);
        const int z = cone->margin + (int)(voxel / size[0] / size[1]);
        const double want = cone->now[index_of(cone, x, y, z) + component];
        if (isnan(values[i]) || fabs(values[i] - want) > stencil->tolerance)
            return vxs_fail(VXS_ERR_DEVICE,
                            "wrong result: after %u steps (%s), component %u of (%d, %d, %d) "
                            "is %.7g, not %.7g",
                            cone->c->verified_steps, cone->c->method, component, cone->first[0] + x,
                            cone->first[1] + y, cone->first[2] + z, values[i], want);
    }
    return VXS_OK;
}

static vxs_status check_box(bench_case *c, bench_box box, uint32_t seed, int steps,
                            const ref_op *op)
{
    const bench_stencil *stencil = c->row->stencil;
    dependency_cone cone = {.c = c, .box = box, .margin = steps * stencil->reach};
    float *values = vxs_allocate(vxs_product(box.size), stencil->channels * sizeof *values);
    vxs_status status = values && open_cone(&cone) ? VXS_OK : vxs_fail_memory();
    if (status == VXS_OK && !stencil->reference) {
        fill_from_model(&cone, seed, op);
    } else if (status == VXS_OK) {
        fill_cone(&cone, seed);
        for (int step = 1; step <= steps; step++)
            step_cone(&cone, step);
    }
    for (uint32_t field = 0; field < stencil->fields && status == VXS_OK; field++) {
        status = c->row->runner->read(c, field, &box, values);
        if (status == VXS_OK)
            status = compare(&cone, field, values);
    }
    close_cone(&cone);
    free(values);
    return status;
}

// The boxes that are checked. First come the eight corners. Then come two lines from face to face
// along each axis, one on an edge and one at random, which cross every seam between tiles. The rest
// are blocks at random.
static bench_box sampled_box(const bench_case *c, uint32_t number)
{
    const bool is_corner = number < CORNERS, is_line = !is_corner && number < CORNERS + LINES;
    const bool on_edge = is_line && number < CORNERS + LINES / 2;
    bench_box box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t line_size = axis == number % 3 ? c->size[axis] : LINE_WIDTH;
        box.size[axis] = is_line ? line_size : BLOCK_SIDE;
        const uint32_t last = c->size[axis] - box.size[axis];
        box.origin[axis] = is_corner || on_edge ? (number >> axis & 1) * last
                                                : bench_hash(3 * number + axis) % (last + 1);
    }
    return box;
}

vxs_status bench_check(bench_case *c, uint32_t seed, uint32_t steps, const ref_op *op)
{
    for (uint32_t i = 0; i < CORNERS + LINES + BLOCKS; i++)
        VXS_TRY(check_box(c, sampled_box(c, i), seed, (int)steps, op));
    return VXS_OK;
}
