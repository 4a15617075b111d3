// Stencils on an array volume give the bits of the same program on separate volumes.
#include <string.h>

#include "rungs.h"

enum { NX = 21, NY = 6, NZ = 41, VOXELS = NX * NY * NZ, FEW = 5, MANY = 64, STEPS = 4 };

static const char source[] =
    "constant int CX[5] = {0, 1, -1, 0, 1}, CY[5] = {0, 0, 1, -1, 0}, CZ[5] = {0, 0, 0, 1, -1};\n"
    "stencil few(inout float f[5], in float w)\n"
    "{\n"
    "    float moved[5], sum = 0.0f;\n"
    "    for (int i = 0; i < 5; i++) sum += moved[i] = f[i](-CX[i], -CY[i], -CZ[i]);\n"
    "    for (int i = 0; i < 5; i++) f[i] = 0.3f * moved[i] + 0.1f * w * sum;\n"
    "}\n"
    "stencil apart(inout float f0, inout float f1, inout float f2, inout float f3,\n"
    "              inout float f4, in float w)\n"
    "{\n"
    "    const float a = f0(0,0,0), b = f1(-1,0,0), c = f2(1,-1,0), d = f3(0,1,-1), e = "
    "f4(-1,0,1);\n"
    "    const float shared = 0.1f * w * (0.0f + a + b + c + d + e);\n"
    "    f0 = 0.3f * a + shared; f1 = 0.3f * b + shared; f2 = 0.3f * c + shared;\n"
    "    f3 = 0.3f * d + shared; f4 = 0.3f * e + shared;\n"
    "}\n"
    "stencil many(inout float f[64], in float w)\n"
    "{\n"
    "    for (int i = 0; i < 64; i++) f[i] = 0.3f * f[i] + w * f[i](1, -1, 1);\n"
    "}\n"
    "stencil single(inout float f0, in float w) { f0 = 0.3f * f0 + w * f0(1, -1, 1); }\n";

typedef struct trial {
    uint32_t components;
    uint32_t storage, schedule, fuse, placement;
    const float *start, *want; // With interleaved components.
} trial;

static bool bind_new(vxs_context *ctx, vxs_kernel *kernel, const char *name, vxs_volume_desc desc,
                     const float *values, int64_t x_stride, vxs_volume **vol)
{
    desc.struct_size = sizeof desc;
    desc.nx = NX;
    desc.ny = NY;
    desc.nz = NZ;
    return passes(vxs_volume_create(ctx, &desc, vol)) &&
           passes(vxs_volume_set_boundary(*vol, VXS_BOUNDARY_WRAP, VXS_BOUNDARY_CONSTANT,
                                          VXS_BOUNDARY_MIRROR, 0.25F)) &&
           passes(vxs_volume_write(*vol, VXS_BOX_DESC(.x_stride = x_stride), values)) &&
           passes(vxs_kernel_set_volume(kernel, name, *vol));
}

// Computes the wanted result on separate volumes. `stencil` takes `width` components at a time.
static trial run_apart(const char *stencil, uint32_t components, uint32_t width)
{
    float *start = test_memory(sizeof(float) * VOXELS * components);
    float *want = test_memory(sizeof(float) * VOXELS * components);
    for (uint32_t i = 0; i < VOXELS * components; i++)
        start[i] = (float)(i * 2654435761U >> 8) * 0x1p-24F;
    vxs_context *ctx = open_with_source(source);
    vxs_kernel *kernel = make_kernel(ctx, stencil, NULL);
    vxs_volume *vols[FEW], *w;
    assert_true(bind_new(ctx, kernel, "w", (vxs_volume_desc){0}, start, 1, &w));
    for (uint32_t first = 0; first < components; first += width) {
        for (uint32_t i = 0; i < width; i++)
            assert_true(bind_new(ctx, kernel, (char[]){'f', (char)('0' + i), 0},
                                 (vxs_volume_desc){0}, start + first + i, components, &vols[i]));
        assert_ok(vxs_kernel_run(kernel, STEPS));
        for (uint32_t i = 0; i < width; i++)
            assert_ok(
                vxs_volume_read(vols[i], VXS_BOX_DESC(.x_stride = components), want + first + i));
    }
    return (trial){.components = components, .fuse = 1, .start = start, .want = want};
}

static bool is_as_asked(const trial *t, const vxs_stage_info *stage, const vxs_volume_info *info)
{
    const uint32_t schedule = t->fuse > 1 ? VXS_SCHEDULE_FUSED : t->schedule;
    if ((!schedule || stage->schedule == schedule) && info->placement == t->placement)
        return true;
    fprintf(stderr, "it ran with schedule %u and placement %u\n", stage->schedule, info->placement);
    return false;
}

static bool matches(vxs_context *ctx, const void *user)
{
    const trial *t = user;
    if (t->storage == VXS_STORAGE_IMAGE && !has_images(ctx))
        return true;
    const vxs_volume_desc array = {.channels = t->components, .storage = t->storage, .is_array = 1};
    vxs_kernel *kernel;
    vxs_volume *f, *w;
    float *got;
    return passes(vxs_context_load_source(ctx, "test", source)) &&
           passes(vxs_kernel_create(ctx, t->components == FEW ? "few" : "many", &kernel)) &&
           passes(vxs_kernel_configure(
               kernel, VXS_KERNEL_DESC(.schedule = t->schedule, .fuse = t->fuse))) &&
           bind_new(ctx, kernel, "f", array, t->start, 0, &f) &&
           bind_new(ctx, kernel, "w", (vxs_volume_desc){0}, t->start, 1, &w) &&
           passes(vxs_kernel_run(kernel, STEPS)) &&
           is_as_asked(t, vxs_kernel_stage(kernel, 0), vxs_volume_describe(f)) &&
           passes(vxs_volume_data(f, &got)) &&
           memcmp((const void *)got, (const void *)t->want,
                  sizeof(float) * VOXELS * t->components) == 0;
}

static void every_schedule_and_storage_agrees(void **state)
{
    (void)state;
    skip_unless_full();
    trial t = run_apart("apart", FEW, FEW);
    for (int i = 0; i < SCHEDULES * STORAGES; i++) {
        t.schedule = schedules[i / STORAGES];
        t.storage = storages[i % STORAGES];
        assert_true(holds_on(&(rung){0}, matches, &t));
    }
}

static void fused_steps_agree(void **state)
{
    (void)state;
    skip_unless_full();
    if (vxs_context_device(open_context(NULL))->local_memory <= 32 << 10)
        skip_because("the device has too little local memory to fuse so many components");
    trial t = run_apart("apart", FEW, FEW);
    t.fuse = 2;
    t.schedule = VXS_SCHEDULE_ROWS;
    assert_true(holds_on(&(rung){0}, matches, &t));
    t.schedule = VXS_SCHEDULE_VECTOR;
    assert_true(holds_on(&(rung){.limits.max_group = 64}, matches, &t));
}

static void slabs_devices_and_ranks_agree(void **state)
{
    (void)state;
    trial t = run_apart("apart", FEW, FEW);
    const uint64_t slice = sizeof(float) * 24 * NY * FEW;
    for (int s = 0; s < STORAGES; s++) {
        t.storage = storages[s];
        t.placement = VXS_PLACEMENT_SPLIT;
        assert_true(holds_on(&(rung){.limits.max_alloc = 11 * slice}, matches, &t));
        assert_true(holds_on(&(rung){.weights = "21"}, matches, &t));
        assert_true(holds_on(&(rung){.ranks = 3}, matches, &t));
        t.placement = VXS_PLACEMENT_STREAMED;
        assert_true(holds_on(&(rung){.limits.max_memory = 36 * slice}, matches, &t));
    }
}

// Only the direct schedule, since the others take long to compile for so many components.
static void sixty_four_components_agree(void **state)
{
    (void)state;
    skip_unless_full();
    if (strstr(vxs_context_device(open_context(NULL))->name, "llvmpipe"))
        skip_because("llvmpipe takes many minutes over a stencil of 64 components");
    trial t = run_apart("single", MANY, 1);
    t.schedule = VXS_SCHEDULE_DIRECT;
    t.placement = VXS_PLACEMENT_SPLIT;
    assert_true(holds_on(&(rung){.weights = "21"}, matches, &t));
}

static void an_array_parameter_takes_only_its_own_length(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    vxs_kernel *kernel = make_kernel(ctx, "few", NULL);
    vxs_volume *shorter = make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .channels = 4, .is_array = 1));
    assert_refused(vxs_kernel_set_volume(kernel, "f", shorter), VXS_ERR_INVALID, "has 5 channels");
    assert_refused(vxs_kernel_set_volume(kernel, "f", make_buffer(ctx, NX, 1, 1)), VXS_ERR_INVALID,
                   "is_array");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_schedule_and_storage_agrees),
        TEST(fused_steps_agree),
        TEST(slabs_devices_and_ranks_agree),
        TEST(sixty_four_components_agree),
        TEST(an_array_parameter_takes_only_its_own_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
