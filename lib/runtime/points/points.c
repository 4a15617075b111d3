// Makes sources and probes, and moves their rows to and from the devices in batches of steps.
#include "runtime/points/points.h"

#include <string.h>

#include "support/convert.h"
#include "support/number.h"
#include "support/text.h"

enum {
    MOST_BATCH_BYTES = 4 << 20,
    BATCHES_IN_MEMORY = 64,  // A batch takes at most 1/64 of a device's memory.
    LEAST_BATCH_STEPS = 1024 // If they fit. Short runs then share a batch.
};

static const char *kind_of(const vxs_points *p)
{
    return p->is_source ? "source" : "probe";
}

static uint32_t real_type(const vxs_volume *vol)
{
    return vxs_type_fits_float(vol->info.type) ? VXS_FLOAT32 : VXS_FLOAT64;
}

static uint64_t device_row_bytes(const vxs_points *p)
{
    return vxs_trace_row_bytes(&p->probe.info) * (p->is_source ? 1 : 2);
}

// Making ------------------------------------------------------------------------------------------

static vxs_status measure_points(vxs_points *p, const double *points, const vxs_volume *vol)
{
    const uint32_t *size = vxs_volume_size(vol);
    for (size_t i = 0; i < 3 * (size_t)p->probe.info.count; i++) {
        const size_t axis = i % 3;
        if (!(points[i] >= 0 && points[i] <= size[axis] - 1))
            return vxs_fail(VXS_ERR_INVALID,
                            "point %zu of a %s is outside '%s': its %c is %s, and must be from 0 "
                            "to %u",
                            i / 3, kind_of(p), p->name, "xyz"[axis],
                            vxs_double_text(points[i]).text, size[axis] - 1);
        const uint32_t lower = (uint32_t)points[i];
        p->least_size[axis] =
            (uint32_t)vxs_max(p->least_size[axis], lower + 1 + (points[i] > lower));
    }
    return VXS_OK;
}

static vxs_status check_devices(const vxs_points *p)
{
    const vxs_context *ctx = p->probe.ctx;
    const uint64_t bytes = vxs_max(p->corners.count * sizeof(vxs_corner), device_row_bytes(p));
    for (size_t d = 0; d < ctx->device_count; d++) {
        const vxs_limits *limits = &ctx->devices[d]->limits;
        const uint64_t max_alloc = ctx->devices[d]->facts.driver_max_alloc; // As for tables.
        if (p->probe.info.type == VXS_FLOAT64 && limits->lacks_fp64)
            return vxs_fail(VXS_ERR_UNSUPPORTED,
                            "a %s of '%s' needs doubles for its stored type, and this device has "
                            "no fp64; store it as float32",
                            kind_of(p), p->name);
        if (bytes > max_alloc)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "a %s of %u points needs %s in one allocation, and this device allows "
                            "%s; share the points among several",
                            kind_of(p), p->probe.info.count, vxs_bytes_text(bytes).text,
                            vxs_bytes_text(max_alloc).text);
        if (limits->loop_limit && p->corners.longest_group > limits->loop_limit / 8)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "a source of '%s' has too many points at one place for this driver, "
                            "which cuts long loops short; share them among several",
                            p->name);
    }
    return VXS_OK;
}

static vxs_status copy_signal(vxs_points *p, const vxs_source_desc *desc)
{
    if (!desc->signal || !desc->steps || !vxs_type_find(desc->type))
        return vxs_fail(VXS_ERR_INVALID, "a source needs a signal, its steps and a known type");
    const uint32_t channels = p->probe.info.channels;
    if (vxs_max(desc->channels, 1) != channels)
        return vxs_fail(VXS_ERR_INVALID, "'%s' has %u channel%s, and a source's signal has %u",
                        p->name, channels, channels == 1 ? "" : "s",
                        (uint32_t)vxs_max(desc->channels, 1));
    const uint64_t values = (uint64_t)desc->steps * desc->count * channels;
    void *signal = vxs_allocate(values, vxs_type_bytes(desc->type));
    if (!signal)
        return vxs_fail_memory();
    p->source = *desc;
    p->source.points = NULL;
    p->source.signal = memcpy(signal, desc->signal, values * vxs_type_bytes(desc->type));
    return VXS_OK;
}

static vxs_status fill(vxs_points *p, const vxs_volume *vol, const vxs_source_desc *desc)
{
    if (!desc->count || !desc->points)
        return vxs_fail(VXS_ERR_INVALID, "a %s needs points and their count", kind_of(p));
    if (desc->count > VXS_MAX_POINTS)
        return vxs_fail(VXS_ERR_TOO_LARGE, "a %s has %u points, and the limit is %d", kind_of(p),
                        desc->count, VXS_MAX_POINTS);
    VXS_TRY(measure_points(p, desc->points, vol));
    if (p->is_source)
        VXS_TRY(copy_signal(p, desc));
    VXS_TRY(
        vxs_corners_create(desc->points, desc->count, p->is_source, real_type(vol), &p->corners));
    VXS_TRY(check_devices(p));
    return vxs_points_check(p, vol);
}

vxs_status vxs_points_create(const char *name, const vxs_volume *vol, bool is_source,
                             const vxs_source_desc *desc, vxs_points **out)
{
    vxs_points *p = malloc(sizeof *p);
    if (!p)
        return vxs_fail_memory();
    const vxs_probe_info info = {0, desc->count, vol->info.channels, real_type(vol)};
    *p = (vxs_points){.name = vxs_string_copy(name),
                      .is_source = is_source,
                      .probe = {.ctx = vol->ctx, .info = info}};
    const vxs_status status = p->name ? fill(p, vol, desc) : vxs_fail_memory();
    if (status == VXS_OK)
        *out = p;
    else
        vxs_points_destroy(p);
    return status;
}

void vxs_points_destroy(vxs_points *p)
{
    for (size_t d = 0; d < VXS_MAX_DEVICES; d++) {
        vxs_memory_release(&p->devices[d].starts);
        vxs_memory_release(&p->devices[d].corners);
        vxs_memory_release(&p->devices[d].weights);
        vxs_memory_release(&p->devices[d].texels);
        vxs_memory_release(&p->batch.rows[d]);
    }
    vxs_corners_free(&p->corners);
    free((void *)p->source.signal);
    free(p->probe.rows);
    free((void *)p->name);
    free(p);
}

vxs_status vxs_points_check(vxs_points *p, const vxs_volume *vol)
{
    const uint32_t *size = vxs_volume_size(vol), *least = p->least_size;
    if (size[0] < least[0] || size[1] < least[1] || size[2] < least[2])
        return vxs_fail(VXS_ERR_INVALID,
                        "a point of a %s is outside '%s': the points need a size of %s, and volume "
                        "'%s' is %s",
                        kind_of(p), p->name, vxs_size_name(least).text, vol->label,
                        vxs_size_name(size).text);
    if (vol->info.channels != p->probe.info.channels || real_type(vol) != p->probe.info.type)
        return vxs_fail(VXS_ERR_INVALID,
                        "volume '%s' has other channels or another precision than '%s' had when "
                        "it got a %s; make a new kernel for it",
                        vol->label, p->name, kind_of(p));
    if (p->is_source && vol->is_read_only)
        return vxs_fail(VXS_ERR_INVALID, "'%s' has a source, and volume '%s' is read-only", p->name,
                        vol->label);
    return VXS_OK;
}

// Batches -----------------------------------------------------------------------------------------

static vxs_status upload_once(vxs_device *device, const void *values, size_t bytes, cl_mem *memory)
{
    return *memory ? VXS_OK : vxs_memory_create_from(device, values, bytes, memory);
}

static vxs_status upload_corners(vxs_points *p, vxs_device *device)
{
    const vxs_corners *c = &p->corners;
    const size_t d = device->index, real_bytes = vxs_type_bytes(p->probe.info.type);
    VXS_TRY(upload_once(device, c->starts, (c->group_count + 1) * sizeof *c->starts,
                        &p->devices[d].starts));
    VXS_TRY(upload_once(device, c->corners, c->count * sizeof *c->corners, &p->devices[d].corners));
    return upload_once(device, c->weights, c->count * real_bytes, &p->devices[d].weights);
}

// Every rank gathers a probe's batches from all ranks, so the batches shrink as ranks are added.
static vxs_status choose_most_steps(vxs_points *p)
{
    vxs_context *ctx = p->probe.ctx;
    uint64_t bytes = MOST_BATCH_BYTES / (p->is_source ? 1 : ctx->ranks.link.count);
    for (size_t d = 0; d < ctx->device_count; d++) {
        const vxs_limits *limits = &ctx->devices[d]->limits;
        bytes = vxs_min(bytes, vxs_min(limits->max_memory / BATCHES_IN_MEMORY, limits->max_alloc));
    }
    uint32_t steps = (uint32_t)vxs_max(bytes / device_row_bytes(p), 1);
    VXS_TRY(vxs_ranks_least(&ctx->ranks, &steps));
    p->batch.most_steps = steps;
    return VXS_OK;
}

// The rows are zeros if `values` is NULL.
static vxs_status fill_devices(vxs_points *p, const void *values, size_t bytes)
{
    const vxs_context *ctx = p->probe.ctx;
    const vxs_layout layout = {.kind = VXS_LAYOUT_BUFFER, .bytes = bytes};
    for (size_t d = 0; d < ctx->device_count; d++) {
        vxs_device *device = ctx->devices[d];
        VXS_TRY(upload_corners(p, device));
        VXS_TRY(values ? vxs_memory_create_from(device, values, bytes, &p->batch.rows[d])
                       : vxs_memory_create(device, &layout, &p->batch.rows[d]));
    }
    return VXS_OK;
}

static vxs_status upload_signal(vxs_points *p, uint32_t row, uint32_t steps)
{
    const vxs_probe_info *info = &p->probe.info;
    const size_t row_values = (size_t)info->count * info->channels;
    void *values = vxs_allocate(steps, device_row_bytes(p));
    if (!values)
        return vxs_fail_memory();
    const char *signal = p->source.signal;
    vxs_convert_values(values, info->type,
                       signal + row * row_values * vxs_type_bytes(p->source.type), p->source.type,
                       steps * row_values);
    const vxs_status status = fill_devices(p, values, steps * device_row_bytes(p));
    free(values);
    return status;
}

vxs_status vxs_points_end_batch(vxs_points *p)
{
    VXS_TRY(vxs_trace_collect(&p->probe, p->batch.rows));
    for (size_t d = 0; d < VXS_MAX_DEVICES; d++)
        vxs_memory_release(&p->batch.rows[d]);
    p->batch.steps = 0;
    return VXS_OK;
}

static vxs_status begin_batch(vxs_points *p, uint32_t first, uint64_t wanted)
{
    VXS_TRY(vxs_points_end_batch(p));
    if (!p->batch.most_steps)
        VXS_TRY(choose_most_steps(p));
    const uint32_t row = first - p->source.first_step;
    uint32_t steps = (uint32_t)vxs_min(vxs_max(wanted, LEAST_BATCH_STEPS), p->batch.most_steps);
    if (p->is_source)
        steps = (uint32_t)vxs_min(steps, p->source.steps - row);
    VXS_TRY(p->is_source ? upload_signal(p, row, steps)
                         : fill_devices(p, NULL, steps * device_row_bytes(p)));
    p->batch.first = first;
    p->batch.steps = steps;
    return VXS_OK;
}

vxs_status vxs_points_begin(vxs_points *p, uint32_t first, uint64_t *count)
{
    const vxs_source_desc *source = &p->source;
    vxs_points_batch *batch = &p->batch;
    if (p->is_source && first < source->first_step)
        *count = vxs_min(*count, source->first_step - first);
    if (p->is_source && (first < source->first_step || first - source->first_step >= source->steps))
        return VXS_OK;
    if (!p->is_source) // A probe's next row is for step `first`, even after vxs_kernel_set_step().
        batch->first = first - (uint32_t)(p->probe.info.steps - p->probe.collected);
    if (first - batch->first >= batch->steps)
        VXS_TRY(begin_batch(p, first, *count));
    const uint32_t left = batch->steps - (first - batch->first);
    if (!p->is_source || left < source->steps - (first - source->first_step))
        *count = vxs_min(*count, left);
    return VXS_OK;
}

void vxs_points_end(vxs_points *p, uint64_t done)
{
    p->profile->runs += done;
    if (p->is_source)
        return;
    p->probe.info.steps += done;
    if (!done) // The failed steps may have written later rows, so start a new batch.
        p->batch.steps = 0;
}
