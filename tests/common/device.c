#include "device.h"

#include <string.h>

const uint32_t schedules[SCHEDULES] = {VXS_SCHEDULE_DIRECT, VXS_SCHEDULE_VECTOR, VXS_SCHEDULE_ROWS};
const uint32_t storages[STORAGES] = {VXS_STORAGE_BUFFER, VXS_STORAGE_IMAGE};

static void destroy_context(void *ctx)
{
    vxs_context_destroy(ctx);
}

vxs_context *open_context(const vxs_context_desc *desc)
{
    vxs_context *ctx;
    assert_ok(vxs_context_create(desc, &ctx));
    at_test_end(destroy_context, ctx);
    return ctx;
}

vxs_context *with_source(vxs_context *ctx, const char *source)
{
    assert_ok(vxs_context_load_source(ctx, "test", source));
    return ctx;
}

vxs_context *open_with_source(const char *source)
{
    return with_source(open_context(NULL), source);
}

uint64_t uploaded_bytes(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_UPLOADED_BYTES);
}

uint64_t downloaded_bytes(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_DOWNLOADED_BYTES);
}

bool has_images(const vxs_context *ctx)
{
    return vxs_context_device(ctx)->max_image_width > 0;
}

void skip_without_images(const vxs_context *ctx)
{
    if (!has_images(ctx))
        skip_because("the device has no images");
}

void skip_without_float64(const vxs_context *ctx)
{
    if (!vxs_context_device(ctx)->has_float64)
        skip_because("the device has no fp64");
}

void skip_on_an_interpreter(const vxs_context *ctx)
{
    if (strstr(vxs_context_device(ctx)->platform, "Oclgrind"))
        skip_because("Oclgrind is too slow for it");
}

vxs_volume *make_volume(vxs_context *ctx, const vxs_volume_desc *desc)
{
    vxs_volume *vol;
    assert_ok(vxs_volume_create(ctx, desc, &vol));
    return vol;
}

vxs_volume *make_buffer(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz)
{
    return make_volume(
        ctx, VXS_VOLUME_DESC(.nx = nx, .ny = ny, .nz = nz, .storage = VXS_STORAGE_BUFFER));
}

vxs_kernel *make_kernel(vxs_context *ctx, const char *sequence, vxs_volume *u)
{
    vxs_kernel *kernel;
    assert_ok(vxs_kernel_create(ctx, sequence, &kernel));
    if (u)
        assert_ok(vxs_kernel_set_volume(kernel, "u", u));
    return kernel;
}

float voxel(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z)
{
    float value;
    assert_ok(vxs_volume_get(vol, x, y, z, 0, &value));
    return value;
}

size_t value_count(const vxs_volume *vol)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    return (size_t)info->nx * info->ny * info->nz * info->channels;
}

void fill_with_ramp(vxs_volume *vol)
{
    const size_t count = value_count(vol);
    float *values = test_memory(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)i;
    assert_ok(vxs_volume_write(vol, NULL, values));
}

float *read_all(vxs_volume *vol)
{
    float *values = test_memory(value_count(vol) * sizeof *values);
    assert_ok(vxs_volume_read(vol, NULL, values));
    return values;
}

// Goes to stderr, because cmocka's own output must stay valid TAP.
static void explain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
}

void check_same(float got, float want, const char *file, int line)
{
    if (!ref_same(got, want))
        explain("%s:%d: %.9g, not %.9g\n", file, line, got, want);
    _assert_true(ref_same(got, want), "the floats have the same bits", file, line);
}

void check_ramp(vxs_volume *vol, float scale, float offset, const char *file, int line)
{
    const float *values = read_all(vol);
    const size_t count = value_count(vol);
    for (size_t i = 0; i < count; i++)
        check_same(values[i], scale * (float)i + offset, file, line);
}

int count_sweep(vxs_context *ctx, const ref_case *test, const ref_config *config,
                const ref_shapes *shapes)
{
    ref_outcome outcome;
    if (ref_needs_images(test, config) && !has_images(ctx))
        return 0;
    if (ref_sweep(ctx, test, config, shapes, &outcome))
        return 0;
    explain("%s\n", outcome.message);
    return 1;
}

int count_mismatches(vxs_context *native, vxs_context *narrow, const ref_case *test,
                     ref_config config)
{
    int mismatches = count_sweep(native, test, &config, &ref_awkward_shapes);
    if (narrow && config.volumes[0].storage == VXS_STORAGE_IMAGE)
        mismatches += count_sweep(narrow, test, &config, &ref_tiled_shapes);
    return mismatches;
}

int count_mismatch(vxs_context *ctx, const ref_case *test, ref_config config)
{
    const uint32_t sizes[1][3] = {{config.size[0], config.size[1], config.size[2]}};
    return count_sweep(ctx, test, &config, &(ref_shapes){sizes, 1, config.layout});
}
