// The public calls for sources and probes.
#include <inttypes.h>

#include "runtime/launch/points_node.h"
#include "runtime/launch/profile.h"
#include "runtime/points/points.h"
#include "support/convert.h"
#include "support/desc.h"

static vxs_status add_points(vxs_kernel *kernel, const char *name, bool is_source,
                             const vxs_source_desc *desc, vxs_probe **out)
{
    const char *kind = is_source ? "source" : "probe";
    const vxs_argument *argument = vxs_pipeline_find(&kernel->pipeline, name);
    if (!argument || argument->info.kind != VXS_PARAM_VOLUME)
        return vxs_fail(VXS_ERR_NOT_FOUND, "'%s' has no volume '%s' for a %s", kernel->sequence,
                        name, kind);
    if (!argument->volume)
        return vxs_fail(VXS_ERR_INVALID, "bind a volume to '%s' before it gets a %s", name, kind);
    vxs_points *p;
    VXS_TRY(vxs_points_create(name, argument->volume, is_source, desc, &p));
    p->profile = vxs_profile_find(kernel->ctx, "voxslab", kind);
    const vxs_status status = p->profile ? vxs_kernel_attach(kernel, p) : vxs_fail_memory();
    if (status != VXS_OK)
        vxs_points_destroy(p);
    else if (out)
        *out = &p->probe;
    return status;
}

vxs_status vxs_kernel_add_source(vxs_kernel *kernel, const char *name, const vxs_source_desc *desc)
{
    if (!kernel || !name || !desc)
        return vxs_fail(VXS_ERR_INVALID, "adding a source needs kernel, name and desc");
    vxs_source_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_source_desc", &d, sizeof d));
    return VXS_LOCKED(kernel->ctx, add_points(kernel, name, true, &d, NULL));
}

vxs_status vxs_kernel_add_probe(vxs_kernel *kernel, const char *name, const vxs_probe_desc *desc,
                                vxs_probe **out)
{
    if (out)
        *out = NULL;
    if (!kernel || !name || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "adding a probe needs kernel, name, desc and out");
    vxs_probe_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_probe_desc", &d, sizeof d));
    const vxs_source_desc points = {.count = d.count, .points = d.points};
    return VXS_LOCKED(kernel->ctx, add_points(kernel, name, false, &points, out));
}

const vxs_probe_info *vxs_probe_describe(const vxs_probe *probe)
{
    return probe ? &probe->info : NULL;
}

static vxs_points *points_of(vxs_probe *probe)
{
    return (vxs_points *)((char *)probe - offsetof(vxs_points, probe));
}

static vxs_status read_trace(vxs_probe *probe, uint64_t first, uint64_t steps, uint32_t type,
                             void *values)
{
    const vxs_probe_info *info = &probe->info;
    if (vxs_add(first, steps) > info->steps)
        return vxs_fail(VXS_ERR_INVALID,
                        "the trace has %" PRIu64 " steps, and %" PRIu64 " from step %" PRIu64
                        " were asked for",
                        info->steps, steps, first);
    VXS_TRY(vxs_points_end_batch(points_of(probe)));
    if (values && steps)
        vxs_convert_values(values, type, probe->rows + first * vxs_trace_row_bytes(info),
                           info->type, steps * info->count * info->channels);
    return VXS_OK;
}

vxs_status vxs_probe_read(vxs_probe *probe, uint64_t first, uint64_t steps, uint32_t type,
                          void *values)
{
    if (!probe || !vxs_type_find(type))
        return vxs_fail(VXS_ERR_INVALID, "reading a trace needs a probe and a known type");
    return VXS_LOCKED(probe->ctx, read_trace(probe, first, steps, type, values));
}

void vxs_probe_clear(vxs_probe *probe)
{
    if (!probe)
        return;
    vxs_mutex_lock(probe->ctx->mutex);
    probe->info.steps = probe->collected = 0;
    points_of(probe)->batch.steps = 0;
    vxs_mutex_unlock(probe->ctx->mutex);
}
