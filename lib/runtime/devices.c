#include "runtime/devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "embedded_cl.h"
#include "runtime/kernel/builtin.h"
#include "support/number.h"

enum { PROBE_SIDE = 192, PROBE_TIMINGS = 3 };

static const char cache_kind[] = "speed";

static vxs_status time_stencil(vxs_context *ctx, uint32_t side, double *speed)
{
    vxs_kernel *kernel;
    VXS_TRY(vxs_builtin_kernel(ctx, vxs_cl_derivatives, VXS_FLOAT32, 1, "", "laplace", &kernel));
    kernel->options.tune = VXS_TUNE_OFF;
    VXS_TRY(vxs_kernel_set_values(kernel, "range", VXS_FLOAT32, (float[3]){0}, 3)); // Unused.
    for (int i = 0; i < 2; i++) {
        vxs_volume *vol;
        VXS_TRY(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = side, .ny = side, .nz = side), &vol));
        VXS_TRY(vxs_kernel_set_volume(kernel, i ? "result" : "source", vol));
    }
    *speed = 0;
    for (int i = 0; i < PROBE_TIMINGS; i++) {
        const double start = vxs_seconds();
        VXS_TRY(vxs_kernel_run(kernel, 2));
        VXS_TRY(vxs_context_finish(ctx));
        *speed = fmax(*speed, pow(side, 3) / fmax(vxs_seconds() - start, 1e-6));
    }
    return VXS_OK;
}

// Measures in a temporary context, so that the counters are not affected. The result is cached, so
// that the devices' shares of a volume stay the same from run to run.
static vxs_status measure_speed(vxs_context_desc desc, vxs_device *device)
{
    const uint64_t room = vxs_min(device->limits.max_alloc, device->limits.max_memory / 2);
    uint32_t side = PROBE_SIDE;
    while (side > 4 && sizeof(float) * side * side * side > room)
        side -= 4;
    const uint32_t key[] = {side, device->limits.compute_units};
    vxs_text kept = {0};
    if (vxs_cache_get(&device->cache, cache_kind, key, sizeof key, &kept) &&
        kept.length == sizeof device->speed)
        memcpy(&device->speed, kept.data, sizeof device->speed);
    vxs_text_free(&kept);
    if (device->speed > 0)
        return VXS_OK;

    desc.log = NULL;
    vxs_context *probe;
    VXS_TRY(vxs_context_create(&desc, &probe));
    const vxs_status status = time_stencil(probe, side, &device->speed);
    vxs_context_destroy(probe);
    if (status == VXS_OK)
        vxs_cache_put(&device->cache, cache_kind, key, sizeof key, &device->speed,
                      sizeof device->speed);
    return status;
}

// `item` is "CHOICE" or "CHOICE=WEIGHT". Its "=" is overwritten with a terminator.
static vxs_status open_item(vxs_context_desc desc, char *item, bool has_weights, vxs_context *ctx)
{
    char *sign = strrchr(item, '=');
    const char *end = "";
    const double weight = sign ? vxs_parse_double(sign + 1, &end) : 0;
    if (has_weights && (*end || !(weight >= 1e-9 && weight <= 1e9)))
        return vxs_fail(VXS_ERR_INVALID, "'%s' needs a positive weight, as in 0=3,1=1", item);
    if (sign)
        *sign = '\0';
    if (!*item)
        return vxs_fail(VXS_ERR_INVALID, "the list of devices has an empty place");

    desc.device = item;
    desc.kernel_path = NULL;
    vxs_device *device = &ctx->device;
    if (device->context) {
        if (ctx->device_count == VXS_MAX_DEVICES)
            return vxs_fail(VXS_ERR_TOO_LARGE, "a context takes at most %d devices",
                            VXS_MAX_DEVICES);
        if (!(device = calloc(1, sizeof *device)))
            return vxs_fail_memory();
        ctx->devices[ctx->device_count++] = device;
    }
    VXS_TRY(vxs_device_open(&desc, NULL, device));
    device->index = ctx->device_count - 1;
    ctx->device.limits.lacks_fp64 |= device->limits.lacks_fp64; // Every device runs every stencil.
    ctx->device.limits.lacks_int64 |= device->limits.lacks_int64;
    device->speed = weight;
    return has_weights ? VXS_OK : measure_speed(desc, device);
}

static vxs_status open_list(const vxs_context_desc *desc, const char *choice, vxs_context *ctx)
{
    if (desc->keep_whole)
        return vxs_fail(VXS_ERR_INVALID, "several devices split every volume, which keep_whole "
                                         "forbids");
    char *items = vxs_string_copy(choice);
    vxs_status status = items ? VXS_OK : vxs_fail_memory();
    for (char *item = items, *comma; item && status == VXS_OK; item = comma ? comma + 1 : NULL) {
        if ((comma = strchr(item, ',')))
            *comma = '\0';
        status = open_item(*desc, item + strspn(item, " "), strchr(choice, '=') != NULL, ctx);
    }
    free(items);
    return status;
}

// Some devices have a comma in their name.
static bool is_list(const char *choice)
{
    if (!choice || !strchr(choice, ','))
        return false;
    vxs_device_list *list;
    const vxs_device_info *named = NULL;
    if (vxs_device_list_create(&list) == VXS_OK)
        vxs_device_list_find(list, choice, &named);
    vxs_device_list_destroy(list);
    return !named;
}

vxs_status vxs_devices_open(const vxs_context_desc *desc, cl_command_queue queue, vxs_context *ctx)
{
    vxs_text variable = {0};
    const char *choice =
        desc->device && *desc->device ? desc->device : vxs_environment("VOXSLAB_DEVICE", &variable);
    const bool has_several = !queue && is_list(choice);
    const vxs_status status =
        has_several ? open_list(desc, choice, ctx) : vxs_device_open(desc, queue, &ctx->device);
    vxs_text_free(&variable);
    if (status == VXS_OK && !has_several)
        ctx->device.speed = 1;
    return status;
}

void vxs_devices_close(vxs_context *ctx)
{
    while (ctx->device_count > 0) {
        vxs_device *device = ctx->devices[--ctx->device_count];
        vxs_device_close(device);
        if (device != &ctx->device)
            free(device);
    }
}
