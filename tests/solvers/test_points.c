// Sources and probes, bit for bit against a plain reference, on each rung.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/points.h>

#include "../slabs/rungs.h"

enum { NX = 7, NY = 3, NZ = 23, VOXELS = NX * NY * NZ, SLICE_BYTES = 8 * NY * 4 };
enum { POINTS = 30, MOST_CHANNELS = 5, STEPS = 14, SIGNAL_STEPS = 9, LATE_START = 3 };

// The shift stencils move the values by one slice, which is exact in every type and needs halos.
static const char program[] =
    "stencil shift(inout float u) { u = u(0, 0, 1); }\n"
    "stencil shift3(inout float3 u) { u = u(0, 0, 1); }\n"
    "stencil shift5(inout float u[5]) { for (int c = 0; c < 5; c++) u[c] = u[c](0, 0, 1); }\n"
    "stencil shift_int(inout int u) { u = u(0, 0, 1); }\n"
    "stencil add_up(in float u, sum float total) { total = u; }\n";

static const char wide_program[] = "stencil shift_double(inout double u) { u = u(0, 0, 1); }";

typedef struct shot {
    const char *stencil;
    uint32_t type, channels, storage;
    double points[POINTS][3];
    double start[VOXELS * MOST_CHANNELS], signal[SIGNAL_STEPS * POINTS * MOST_CHANNELS];
    double end[VOXELS * MOST_CHANNELS], trace[STEPS * POINTS * MOST_CHANNELS];
} shot;

// The reference ----------------------------------------------------------------------------------

// A sum or product of floats, taken as a double and rounded, is the float's.
static double real(const shot *s, double value)
{
    return s->type == VXS_FLOAT64 || s->type == VXS_INT32 ? value : (float)value;
}

static double stored(const shot *s, double value)
{
    return s->type == VXS_UINT8   ? fmin(fmax(rint(value), 0), 255)
           : s->type == VXS_INT32 ? rint(value)
                                  : real(s, value);
}

static double weight(const shot *s, size_t n, size_t voxel)
{
    const size_t at[3] = {voxel % NX, voxel / NX % NY, voxel / NX / NY};
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double lower = floor(s->points[n][axis]), fraction = s->points[n][axis] - lower;
        const double place = (double)at[axis];
        product *= place == lower ? 1 - fraction : place == lower + 1 ? fraction : 0;
    }
    return real(s, product);
}

static void add_row(shot *s, size_t row)
{
    for (size_t i = 0; i < VOXELS * s->channels; i++) {
        double sum = s->end[i];
        for (size_t n = 0; n < POINTS; n++) {
            const double value = s->signal[(row * POINTS + n) * s->channels + i % s->channels];
            sum = real(s, sum + real(s, weight(s, n, i / s->channels) * real(s, value)));
        }
        s->end[i] = stored(s, sum);
    }
}

static double sample(const shot *s, size_t n, size_t channel)
{
    double total = 0;
    for (size_t z = 0; z < NZ; z++) {
        double sum = 0;
        for (size_t v = z * NX * NY; v < (z + 1) * NX * NY; v++)
            sum = real(s, sum + real(s, weight(s, n, v) * s->end[v * s->channels + channel]));
        total = real(s, total + sum);
    }
    return total;
}

static void step(shot *s, size_t number)
{
    double first[NX * NY * MOST_CHANNELS];
    const size_t slice = NX * NY * s->channels;
    memcpy(first, s->end, slice * sizeof *first);
    memmove(s->end, s->end + slice, (NZ - 1) * slice * sizeof *first);
    memcpy(s->end + (NZ - 1) * slice, first, slice * sizeof *first);
    if (number < SIGNAL_STEPS)
        add_row(s, number);
    if (number >= LATE_START && number < LATE_START + SIGNAL_STEPS)
        add_row(s, number - LATE_START);
    for (size_t i = 0; i < POINTS * s->channels; i++)
        s->trace[number * POINTS * s->channels + i] = sample(s, i / s->channels, i % s->channels);
}

static double noise(size_t i)
{
    return (double)(uint32_t)((i + 1) * (i + 7) * 2654435761U) / 0x1p32;
}

// Points lie between every two slices, on the first and last voxels, and on top of one another.
static const shot *make_shot(const char *stencil, uint32_t type, uint32_t channels,
                             uint32_t storage)
{
    static const double special[][3] = {
        {0, 0, 0},    {NX - 1, NY - 1, NZ - 1}, {3.5, 1, 11},   {3.25, 1.1, 10.7},
        {3.5, 1, 11}, {NX - 1, 0.5, 0.25},      {4, 1.9, 11.3}, {2, NY - 1, NZ - 1.5}};
    shot *s = test_memory(sizeof *s);
    s->stencil = stencil, s->type = type, s->channels = channels, s->storage = storage;
    for (size_t n = 0; n < NZ - 1; n++) {
        s->points[n][0] = noise(3 * n) * (NX - 1);
        s->points[n][1] = noise(3 * n + 1) * (NY - 1);
        s->points[n][2] = noise(3 * n + 2) + (double)(n * 7 % (NZ - 1));
    }
    memcpy(s->points + NZ - 1, special, sizeof special);
    const double offset = type == VXS_INT32 ? 1 << 30 : 0;
    for (size_t i = 0; i < VOXELS * channels; i++)
        s->end[i] = s->start[i] = stored(s, offset + 255 * noise(i + 100));
    for (size_t i = 0; i < SIGNAL_STEPS * POINTS * channels; i++)
        s->signal[i] = 200 * noise(i + 5000) - 100;
    for (size_t number = 0; number < STEPS; number++)
        step(s, number);
    return s;
}

// The comparison ---------------------------------------------------------------------------------

static bool are_same(const char *what, const double *got, const double *want, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (got[i] != want[i]) {
            fprintf(stderr, "value %zu of the %s is %.17g, not %.17g\n", i, what, got[i], want[i]);
            return false;
        }
    return true;
}

static vxs_status set_up(vxs_context *ctx, const shot *s, vxs_volume **u, vxs_kernel **kernel,
                         vxs_probe **probe)
{
    const uint32_t wrap = VXS_BOUNDARY_WRAP;
    vxs_source_desc source =
        *VXS_SOURCE_DESC(.count = POINTS, .points = *s->points, .signal = s->signal,
                         .steps = SIGNAL_STEPS, .channels = s->channels, .type = VXS_FLOAT64);
    vxs_source_desc late = source;
    late.first_step = LATE_START;
    return vxs_context_load_source(ctx, "test", s->type == VXS_FLOAT64 ? wide_program : program) ||
           vxs_volume_create(ctx,
                             VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .type = s->type,
                                             .channels = s->channels, .is_array = s->channels > 4,
                                             .storage = s->storage, .boundary = {wrap, wrap, wrap}),
                             u) ||
           vxs_volume_write_array(*u, NULL,
                                  VXS_ARRAY_DESC(.data = (void *)s->start, .type = VXS_FLOAT64,
                                                 .bytes = sizeof s->start)) ||
           vxs_kernel_create(ctx, s->stencil, kernel) || vxs_kernel_set_volume(*kernel, "u", *u) ||
           // The probe is added first, and must still sample after the sources.
           vxs_kernel_add_probe(*kernel, "u", VXS_PROBE_DESC(.count = POINTS, .points = *s->points),
                                probe) ||
           vxs_kernel_add_source(*kernel, "u", &source) ||
           vxs_kernel_add_source(*kernel, "u", &late);
}

static bool matches(vxs_context *ctx, const void *user)
{
    const shot *s = user;
    shot *got = calloc(1, sizeof *got);
    const size_t row = POINTS * s->channels;
    vxs_volume *u = NULL;
    vxs_kernel *kernel = NULL;
    vxs_probe *probe = NULL;
    const bool ok =
        got && passes(set_up(ctx, s, &u, &kernel, &probe)) && passes(vxs_kernel_run(kernel, 1)) &&
        passes(vxs_kernel_run(kernel, 1)) &&
        passes(vxs_probe_read(probe, 0, 1, VXS_FLOAT64, got->trace)) &&
        passes(vxs_kernel_run(kernel, STEPS - 2)) && vxs_probe_describe(probe)->steps == STEPS &&
        passes(vxs_probe_read(probe, 1, STEPS - 1, VXS_FLOAT64, got->trace + row)) &&
        passes(vxs_volume_read_array(
            u, NULL,
            VXS_ARRAY_DESC(.data = got->end, .type = VXS_FLOAT64, .bytes = sizeof got->end))) &&
        are_same("volume", got->end, s->end, VOXELS * s->channels) &&
        are_same("trace", got->trace, s->trace, STEPS * row);
    free(got);
    return ok;
}

static void check_rungs(uint32_t storage)
{
    const shot *s = make_shot("shift", VXS_FLOAT32, 1, storage);
    const vxs_context_desc streamed = {.max_memory = 30 * SLICE_BYTES}; // A batch is one step.
    assert_true(holds_on(&(rung){0}, matches, s));
    assert_true(holds_on(&(rung){.limits.max_alloc = 7 * SLICE_BYTES}, matches, s));
    assert_true(holds_on(&(rung){.limits = streamed}, matches, s));
    assert_true(holds_on(&(rung){.weights = "12", .limits.max_memory = 64 << 10}, matches, s));
    assert_true(holds_on(&(rung){.ranks = 3, .last_rank_limits = &streamed}, matches, s));
}

static void buffers_on_every_rung(void **state)
{
    (void)state;
    check_rungs(VXS_STORAGE_BUFFER);
}

static void images_on_every_rung(void **state)
{
    (void)state;
    skip_unless_full();
    skip_without_images(open_context(NULL));
    check_rungs(VXS_STORAGE_IMAGE);
}

static void check_whole(const char *stencil, uint32_t type, uint32_t channels, uint32_t storage)
{
    vxs_context *ctx = open_context(NULL);
    if (storage == VXS_STORAGE_IMAGE && !has_images(ctx))
        storage = VXS_STORAGE_BUFFER;
    assert_true(matches(ctx, make_shot(stencil, type, channels, storage)));
}

static void channels_and_planes(void **state)
{
    (void)state;
    skip_unless_full();
    check_whole("shift3", VXS_FLOAT32, 3, VXS_STORAGE_BUFFER);
    check_whole("shift3", VXS_FLOAT32, 3, VXS_STORAGE_IMAGE);
    check_whole("shift5", VXS_FLOAT32, 5, VXS_STORAGE_IMAGE);
}

static void other_types(void **state)
{
    (void)state;
    skip_unless_full();
    check_whole("shift", VXS_UINT8, 1, VXS_STORAGE_BUFFER);
    vxs_context *ctx = open_with_source(program);
    if (!vxs_context_device(ctx)->has_float64) {
        vxs_volume *u = make_volume(ctx, VXS_VOLUME_DESC(.nx = 1, .type = VXS_INT32));
        assert_refused(vxs_kernel_add_probe(make_kernel(ctx, "shift_int", u), "u",
                                            VXS_PROBE_DESC(.count = 1, .points = (double[3]){0}),
                                            &(vxs_probe *){NULL}),
                       VXS_ERR_UNSUPPORTED, "has no fp64");
        return;
    }
    check_whole("shift_double", VXS_FLOAT64, 1, VXS_STORAGE_IMAGE);
    check_whole("shift_int", VXS_INT32, 1, VXS_STORAGE_BUFFER);
}

// Single cases -----------------------------------------------------------------------------------

static const double centre[3] = {3, 1, 11};

static vxs_kernel *make_simple(const char *stencil, vxs_context **ctx, vxs_volume **u)
{
    *ctx = open_with_source(program);
    *u = make_buffer(*ctx, NX, NY, NZ);
    assert_ok(
        vxs_volume_set_boundary(*u, VXS_BOUNDARY_WRAP, VXS_BOUNDARY_WRAP, VXS_BOUNDARY_WRAP, 0));
    return make_kernel(*ctx, stencil, *u);
}

static vxs_probe *add_pair(vxs_kernel *kernel, const float *signal, uint32_t steps)
{
    vxs_probe *probe;
    assert_ok(vxs_kernel_add_source(
        kernel, "u",
        VXS_SOURCE_DESC(.count = 1, .points = centre, .signal = signal, .steps = steps)));
    assert_ok(
        vxs_kernel_add_probe(kernel, "u", VXS_PROBE_DESC(.count = 1, .points = centre), &probe));
    return probe;
}

static void a_weight_of_zero_touches_nothing(void **state)
{
    (void)state;
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel = make_simple("shift", &ctx, &u);
    vxs_probe *probe = add_pair(kernel, (float[]){2, INFINITY}, 2);
    assert_ok(vxs_volume_set(u, 4, 1, 12, 0, NAN));
    assert_ok(vxs_kernel_run(kernel, 2));
    float trace[2];
    assert_ok(vxs_probe_read(probe, 0, 2, VXS_FLOAT32, trace));
    assert_same(trace[0], 2);
    assert_same(trace[1], INFINITY);
    assert_same(voxel(u, 4, 1, 11), 0);
}

static void single_steps_share_a_batch(void **state)
{
    (void)state;
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel = make_simple("shift", &ctx, &u);
    vxs_probe *probe = add_pair(kernel, (float[]){1, 2, 3, 4, 5}, 5);
    assert_ok(vxs_kernel_run(kernel, 1));
    const uint64_t uploaded = uploaded_bytes(ctx),
                   launches = vxs_context_count(ctx, VXS_COUNT_LAUNCHES);
    for (int i = 0; i < 3; i++)
        assert_ok(vxs_kernel_run(kernel, 1));
    assert_int_equal(uploaded_bytes(ctx), uploaded);
    assert_int_equal(downloaded_bytes(ctx), 0);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), launches + 3 * 3);

    // The signal is indexed by vxs_step, but the trace is in the order in which the steps ran.
    assert_ok(vxs_kernel_set_step(kernel, 1));
    assert_ok(vxs_kernel_run(kernel, 1));
    float trace[5];
    assert_ok(vxs_probe_read(probe, 0, 5, VXS_FLOAT32, trace));
    assert_memory_equal(trace, ((float[]){1, 2, 3, 4, 2}), sizeof trace);
    assert_ok(vxs_kernel_run(kernel, 1));
    vxs_probe_clear(probe);
    assert_ok(vxs_kernel_run(kernel, 3));
    assert_refused(vxs_probe_read(probe, 1, 3, VXS_FLOAT32, trace), VXS_ERR_INVALID, "has 3 steps");
    assert_ok(vxs_probe_read(probe, 0, 3, VXS_FLOAT32, trace));
    assert_memory_equal(trace, ((float[]){4, 5, 0}), 3 * sizeof *trace);
}

static void a_condition_stops_them_too(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel = make_simple("add_up", &ctx, &u);
    vxs_probe *probe = add_pair(kernel, (float[]){1, 1, 1, 1, 1, 1, 1, 1, 1}, 9);
    assert_ok(vxs_kernel_set_until(kernel, "total == 3"));
    assert_ok(vxs_kernel_run(kernel, 100));
    assert_int_equal(vxs_probe_describe(probe)->steps, 4);
    assert_same(voxel(u, 3, 1, 11), 4);
    assert_ok(vxs_kernel_run(kernel, 2));
    float trace[6];
    assert_ok(vxs_probe_read(probe, 0, 6, VXS_FLOAT32, trace));
    assert_memory_equal(trace, ((float[]){1, 2, 3, 4, 5, 6}), sizeof trace);
}

static void mistakes_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel = make_simple("shift", &ctx, &u);
    vxs_probe *probe;
    const double outside[] = {-1e-9, NZ - 1 + 1e-9, NAN, INFINITY};
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
        const double points[] = {0, 0, 0, 1, 1, outside[i]};
        assert_refused(
            vxs_kernel_add_probe(kernel, "u", VXS_PROBE_DESC(.count = 2, .points = points), &probe),
            VXS_ERR_INVALID, "point 1 of a probe is outside 'u': its z is");
        assert_null(probe);
    }
    vxs_source_desc source = *VXS_SOURCE_DESC(.count = 1, .points = centre, .steps = 1);
    assert_refused(vxs_kernel_add_source(kernel, "u", &source), VXS_ERR_INVALID, "needs a signal");
    source.signal = (float[]){1, 2};
    assert_refused(vxs_kernel_add_source(kernel, "v", &source), VXS_ERR_NOT_FOUND, "no volume 'v'");
    assert_refused(vxs_kernel_add_source(make_kernel(ctx, "shift", NULL), "u", &source),
                   VXS_ERR_INVALID, "bind a volume to 'u'");
    source.channels = 2;
    assert_refused(vxs_kernel_add_source(kernel, "u", &source), VXS_ERR_INVALID, "has 1 channel,");
    source.count = VXS_MAX_POINTS + 1;
    assert_refused(vxs_kernel_add_source(kernel, "u", &source), VXS_ERR_TOO_LARGE, "the limit");

    add_pair(kernel, (float[]){1}, 1);
    assert_ok(vxs_kernel_set_volume(kernel, "u", make_buffer(ctx, NX, NY, 11)));
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID, "need a size of 4x2x12");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(buffers_on_every_rung),
        TEST(images_on_every_rung),
        TEST(channels_and_planes),
        TEST(other_types),
        TEST(a_weight_of_zero_touches_nothing),
        TEST(single_steps_share_a_batch),
        TEST(a_condition_stops_them_too),
        TEST(mistakes_are_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
