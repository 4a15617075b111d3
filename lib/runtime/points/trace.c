#include "runtime/points/trace.h"

#include <string.h>

#include "runtime/volume/volume.h"

// Replaces zeros with the values of `other`. If both sampled a slice, one of them as a halo, their
// values are the same.
static void merge(char *samples, const char *other, size_t bytes, size_t value_bytes)
{
    static const char zeros[sizeof(double)];
    for (size_t i = 0; i < bytes; i += value_bytes)
        if (memcmp(samples + i, zeros, value_bytes) == 0)
            memcpy(samples + i, other + i, value_bytes);
}

static vxs_status make_room(vxs_probe *probe)
{
    if (probe->info.steps <= probe->capacity)
        return VXS_OK;
    const uint64_t capacity = vxs_max(probe->info.steps, probe->capacity + probe->capacity / 2);
    const uint64_t bytes = vxs_mul(capacity, vxs_trace_row_bytes(&probe->info));
    char *rows = bytes > 0 && bytes <= PTRDIFF_MAX ? realloc(probe->rows, (size_t)bytes) : NULL;
    if (!rows)
        return vxs_fail(VXS_ERR_NO_MEMORY, "no room in host memory for a trace of %s",
                        vxs_bytes_text(bytes).text);
    probe->rows = rows;
    probe->capacity = capacity;
    return VXS_OK;
}

static vxs_status read_devices(vxs_probe *probe, const cl_mem *buffers, size_t bytes, char *samples,
                               char *others)
{
    vxs_context *ctx = probe->ctx;
    VXS_TRY(make_room(probe));
    for (size_t d = 0; d < ctx->device_count; d++) {
        VXS_TRY(vxs_memory_read_back(ctx->devices[d], buffers[d], bytes, d ? others : samples));
        if (d)
            merge(samples, others, bytes, vxs_type_bytes(probe->info.type));
    }
    return vxs_context_wait_all(ctx);
}

static void add_slices(vxs_probe *probe, const void *samples)
{
    const vxs_probe_info *info = &probe->info;
    void *sums = probe->rows + probe->collected * vxs_trace_row_bytes(info);
    const size_t channels = info->channels, points = (info->steps - probe->collected) * info->count;
    for (size_t n = 0, i = 0; n < points; n++)
        for (size_t lower = 2 * i, end = i + channels; i < end; i++, lower++) {
            const float *floats = samples;
            const double *doubles = samples;
            if (info->type == VXS_FLOAT32)
                ((float *)sums)[i] = floats[lower] + floats[lower + channels];
            else
                ((double *)sums)[i] = doubles[lower] + doubles[lower + channels];
        }
    probe->collected = info->steps;
}

static vxs_status gather(vxs_probe *probe, const cl_mem *buffers, size_t bytes, char *samples,
                         char *others)
{
    vxs_ranks *ranks = &probe->ctx->ranks;
    if (!samples || !others)
        return vxs_ranks_agree(ranks, vxs_fail_memory());
    VXS_TRY(vxs_ranks_agree(ranks, read_devices(probe, buffers, bytes, samples, others)));
    if (vxs_has_ranks(ranks)) {
        VXS_TRY(ranks->link.gather(ranks->link.user, samples, others, bytes));
        memcpy(samples, others, bytes);
        for (size_t rank = 1; rank < ranks->link.count; rank++)
            merge(samples, others + rank * bytes, bytes, vxs_type_bytes(probe->info.type));
    }
    add_slices(probe, samples);
    return VXS_OK;
}

vxs_status vxs_trace_collect(vxs_probe *probe, const cl_mem buffers[VXS_MAX_DEVICES])
{
    const size_t bytes =
        2 * (probe->info.steps - probe->collected) * vxs_trace_row_bytes(&probe->info);
    if (!bytes)
        return VXS_OK;
    char *samples = vxs_allocate(1, bytes),
         *others = vxs_allocate(probe->ctx->ranks.link.count, bytes);
    const vxs_status status = gather(probe, buffers, bytes, samples, others);
    free(samples);
    free(others);
    return status;
}
