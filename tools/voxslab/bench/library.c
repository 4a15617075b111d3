// The rows that voxslab runs, through its public API.
#include "bench/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_cl.h"
#include "cli/names.h"

vxs_status library_create_volume(const bench_case *c, vxs_volume **volume)
{
    const bench_row *row = c->row;
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = c->size[0], .ny = c->size[1], .nz = c->size[2],
                        .channels = row->stencil->channels, .storage = row->storage,
                        .label = row->name);
    return vxs_volume_create(c->ctx, desc, volume);
}

vxs_status library_create_fields(bench_case *c)
{
    library_state *s = c->state = calloc(1, sizeof *s);
    if (!s)
        return vxs_fail_memory();
    if (!vxs_context_function(c->ctx, 0)) {
        VXS_TRY(vxs_context_load_source(c->ctx, "stencils", bench_cl_stencils));
        VXS_TRY(vxs_context_load_source(c->ctx, "fill", bench_cl_fill));
    }
    const bench_stencil *stencil = c->row->stencil;
    for (uint32_t i = 0; i < stencil->fields; i++)
        VXS_TRY(library_create_volume(c, &s->fields[i]));
    VXS_TRY(
        vxs_kernel_create(c->ctx, stencil->channels == 4 ? "fill_rgba" : "fill_grey", &s->fill));
    return vxs_kernel_configure(s->fill, VXS_KERNEL_DESC(.tune = VXS_TUNE_OFF));
}

static vxs_status set_boundary(vxs_volume *volume, uint32_t rule)
{
    return vxs_volume_set_boundary(volume, rule, rule, rule, BENCH_BOUNDARY_VALUE);
}

// Every row uses the same boundary rule while it fills, because each rule needs its own
// compilation.
vxs_status library_fill(bench_case *c, uint32_t seed)
{
    const library_state *s = c->state;
    VXS_TRY(vxs_kernel_set_uint(s->fill, "seed", seed));
    for (uint32_t i = 0; i < c->row->stencil->fields; i++) {
        VXS_TRY(set_boundary(s->fields[i], VXS_BOUNDARY_WRAP));
        VXS_TRY(vxs_kernel_set_volume(s->fill, "u", s->fields[i]));
        VXS_TRY(vxs_kernel_set_uint(s->fill, "first", i * c->row->stencil->channels));
        VXS_TRY(vxs_kernel_run(s->fill, 1));
        VXS_TRY(set_boundary(s->fields[i], c->row->boundary));
    }
    return VXS_OK;
}

vxs_status library_read(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    const library_state *s = c->state;
    const vxs_box_desc *desc =
        VXS_BOX_DESC(.x = box->origin[0], .y = box->origin[1], .z = box->origin[2],
                     .nx = box->size[0], .ny = box->size[1], .nz = box->size[2]);
    return vxs_volume_read(s->fields[field], desc, values);
}

void library_close(bench_case *c)
{
    library_state *s = c->state;
    if (!s)
        return;
    vxs_kernel_destroy(s->kernel);
    vxs_kernel_destroy(s->fill);
    for (int i = 0; i < BENCH_MAX_FIELDS; i++)
        vxs_volume_destroy(s->fields[i]);
    free(s);
}

const char *library_layout(const library_state *s)
{
    return layout_name(vxs_volume_describe(s->fields[0])->layout);
}

vxs_status library_open_stencil(bench_case *c)
{
    VXS_TRY(library_create_fields(c));
    library_state *s = c->state;
    VXS_TRY(vxs_kernel_create(c->ctx, c->row->stencil->name, &s->kernel));
    VXS_TRY(
        vxs_kernel_configure(s->kernel, VXS_KERNEL_DESC(.fuse = c->row->fuse, .tune = c->tune)));
    for (uint32_t i = 0; i < c->row->stencil->fields; i++)
        VXS_TRY(vxs_kernel_set_volume(s->kernel, i == 0 ? "u" : "v", s->fields[i]));
    return library_fill(c, BENCH_TRIAL_SEED);
}

static vxs_status finish_steps(bench_case *c)
{
    const library_state *s = c->state;
    const vxs_stage_info *stage = vxs_kernel_stage(s->kernel, 0);
    c->depth = stage->fuse;
    snprintf(c->method, sizeof c->method, "%s, %s, depth %u, group %ux%ux%u", library_layout(s),
             schedule_name(stage->schedule), stage->fuse, stage->group[0], stage->group[1],
             stage->group[2]);
    const vxs_volume_info *info = vxs_volume_describe(s->fields[0]);
    const size_t used = strlen(c->method);
    if (info->placement == VXS_PLACEMENT_SPLIT)
        snprintf(c->method + used, sizeof c->method - used, ", %u slabs", info->slabs);
    return vxs_context_finish(c->ctx);
}

vxs_status library_run(bench_case *c, uint32_t steps)
{
    const library_state *s = c->state;
    const vxs_status status = vxs_kernel_run(s->kernel, steps);
    return status == VXS_OK ? finish_steps(c) : status;
}

static vxs_status run_step_by_step(bench_case *c, uint32_t steps)
{
    const library_state *s = c->state;
    for (uint32_t i = 0; i < steps; i++)
        VXS_TRY(vxs_kernel_run(s->kernel, 1));
    return finish_steps(c);
}

static vxs_status open_transfer(bench_case *c)
{
    VXS_TRY(library_create_fields(c));
    library_state *s = c->state;
    snprintf(c->method, sizeof c->method, "%s, host copy", library_layout(s));
    VXS_TRY(vxs_volume_data(s->fields[0], &s->host));
    return c->row->kind == BENCH_DOWNLOAD ? library_fill(c, BENCH_TRIAL_SEED) : VXS_OK;
}

static vxs_status fill_source(bench_case *c, uint32_t seed)
{
    const library_state *s = c->state;
    if (c->row->kind == BENCH_DOWNLOAD)
        return library_fill(c, seed);
    bench_fill_host(c, seed, s->host);
    return VXS_OK;
}

static vxs_status read_target(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    const library_state *s = c->state;
    if (c->row->kind == BENCH_UPLOAD)
        return library_read(c, field, box, values);
    bench_read_host(c, s->host, box, values);
    return VXS_OK;
}

static vxs_status transfer(bench_case *c, uint32_t times)
{
    const library_state *s = c->state;
    const bool up = c->row->kind == BENCH_UPLOAD;
    const uint32_t counter = up ? VXS_COUNT_UPLOADED_BYTES : VXS_COUNT_DOWNLOADED_BYTES;
    const uint64_t expected =
        vxs_context_count(c->ctx, counter) + times * vxs_product(c->size) * sizeof(float);
    for (uint32_t i = 0; i < times; i++)
        VXS_TRY(up ? vxs_volume_upload(s->fields[0]) : vxs_volume_download(s->fields[0]));
    VXS_TRY(vxs_context_finish(c->ctx));
    if (vxs_context_count(c->ctx, counter) < expected)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "a repeated transfer was skipped, so it has no rate");
    return VXS_OK;
}

const bench_runner bench_voxslab = {library_open_stencil, library_fill, library_read, library_run,
                                    .close = library_close};
const bench_runner bench_voxslab_calls = {library_open_stencil, library_fill, library_read,
                                          run_step_by_step, .close = library_close};
const bench_runner bench_voxslab_transfer = {open_transfer, fill_source, read_target, transfer,
                                             .close = library_close};
