// The rows that voxslab runs, through its public API.
#include <stdio.h>
#include <stdlib.h>

#include "bench_case.h"
#include "bench_cl.h"
#include "names.h"

typedef struct library_state {
    vxs_volume *volume;
    vxs_kernel *kernel;
} library_state;

static vxs_status open_case(bench_case *c)
{
    library_state *s = c->state = calloc(1, sizeof *s);
    if (!s)
        return bench_fail(VXS_ERR_NO_MEMORY, "out of host memory");

    const bench_row *row = c->row;
    const vxs_volume_desc *volume =
        VXS_VOLUME_DESC(.nx = c->size[0], .ny = c->size[1], .nz = c->size[2],
                        .channels = row->channels, .storage = row->storage,
                        .boundary = {row->boundary, row->boundary, row->boundary},
                        .boundary_value = BENCH_BOUNDARY_VALUE, .label = row->name);
    char name[64];
    snprintf(name, sizeof name, "bench:%s", row->stencil->name);

    vxs_status status = VXS_OK;
    if (!vxs_context_function(c->ctx, 0))
        status = vxs_context_load_source(c->ctx, "bench", bench_cl_stencils);
    if (status == VXS_OK)
        status = vxs_volume_create(c->ctx, volume, &s->volume);
    if (status == VXS_OK)
        status = vxs_kernel_create(c->ctx, name, &s->kernel);
    if (status == VXS_OK)
        status = vxs_kernel_configure(s->kernel, VXS_KERNEL_DESC(.fuse = row->fuse));
    if (status == VXS_OK)
        status = vxs_kernel_set_volume(s->kernel, "u", s->volume);
    return status;
}

static vxs_status write_slice(bench_case *c, uint32_t z, const float *slice)
{
    const library_state *s = c->state;
    return vxs_volume_write(s->volume, VXS_BOX_DESC(.z = z, .nz = 1), slice);
}

static vxs_status read_slice(bench_case *c, uint32_t z, float *slice)
{
    const library_state *s = c->state;
    return vxs_volume_read(s->volume, VXS_BOX_DESC(.z = z, .nz = 1), slice);
}

static vxs_status run_steps(bench_case *c, uint32_t steps)
{
    const library_state *s = c->state;
    const vxs_status status = vxs_kernel_run(s->kernel, steps);
    if (status != VXS_OK)
        return status;
    const vxs_stage_info *stage = vxs_kernel_stage(s->kernel, 0);
    snprintf(c->method, sizeof c->method, "%s, %s, group %ux%ux%u",
             layout_name(vxs_volume_describe(s->volume)->layout), schedule_name(stage->schedule),
             stage->group[0], stage->group[1], stage->group[2]);
    return vxs_context_finish(c->ctx);
}

static void close_case(bench_case *c)
{
    library_state *s = c->state;
    if (!s)
        return;
    vxs_kernel_destroy(s->kernel);
    vxs_volume_destroy(s->volume);
    free(s);
}

const bench_runner bench_voxslab = {NULL,       open_case, write_slice,
                                    read_slice, run_steps, close_case};
