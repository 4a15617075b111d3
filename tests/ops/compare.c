#include "compare.h"

#include <math.h>
#include <stdio.h>

vxs_context *open_narrow(void)
{
    return open_context(VXS_CONTEXT_DESC(.max_image = REF_TILED_LIMIT));
}

void assert_cases(vxs_context *ctx, const ref_op_case *cases, size_t count)
{
    static const uint32_t sizes[][3] = {{1, 1, 1},  {7, 5, 3},  {2, 2, 2},   {37, 1, 1},
                                        {1, 23, 1}, {1, 1, 19}, {17, 13, 5}, {61, 2, 6}};
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        ref_outcome outcome;
        if (ref_op_sweep(ctx, &cases[i], &(ref_shapes){sizes, REF_COUNT(sizes), 0}, &outcome))
            continue;
        fprintf(stderr, "%s\n", outcome.message);
        failures++;
    }
    assert_int_equal(failures, 0);
}

uint32_t image_if_any(const vxs_context *ctx)
{
    return has_images(ctx) ? IMAGE : BUFFER;
}

vxs_volume *make_row(vxs_context *ctx, const float *values, size_t count)
{
    vxs_volume *vol = make_buffer(ctx, (uint32_t)count, 1, 1);
    assert_ok(vxs_volume_write(vol, NULL, values));
    return vol;
}

ref_volume model_of(vxs_volume *vol)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    return (ref_volume){.size = {info->nx, info->ny, info->nz},
                        .channels = info->channels,
                        .type = info->type,
                        .boundary = {info->boundary[0], info->boundary[1], info->boundary[2]},
                        .boundary_value = info->boundary_value,
                        .values = read_all(vol)};
}

void fill_at_random(vxs_volume *vol, float low, float high)
{
    float *values = read_all(vol);
    const size_t count = value_count(vol);
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++)
        values[i] = ref_uniform(&seed, low, high);
    assert_ok(vxs_volume_write(vol, NULL, values));
}

void check_near(double got, double want, double tolerance, const char *file, int line)
{
    const bool is_near = isfinite(want) ? fabs(got - want) <= tolerance
                         : isnan(want)  ? isnan(got)
                                        : got == want;
    if (!is_near)
        fprintf(stderr, "%s:%d: %.17g, not %.17g\n", file, line, got, want);
    _assert_true(is_near, "the numbers are near", file, line);
}
