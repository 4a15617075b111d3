// The general variants, which small buffers get: what they spare, and that they change no bit.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT.
#include <dlfcn.h>
#include <string.h>

#include <voxslab/opencl.h>

#include "compare.h"

enum { MOST_FORMS = 64 };

// PoCL compiles a kernel again for each size of its groups.
static struct form {
    cl_kernel kernel;
    size_t group[3];
} forms[MOST_FORMS];
static size_t form_count;

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    const size_t *group = local_work_size;
    forms[form_count] = (struct form){kernel, {group[0], group[1], group[2]}};
    size_t first = 0;
    while (memcmp(&forms[first], &forms[form_count], sizeof *forms) != 0)
        first++;
    form_count += first == form_count && form_count + 1 < MOST_FORMS;
    __typeof__(clEnqueueNDRangeKernel) *real = dlsym(RTLD_NEXT, __func__);
    return real(command_queue, kernel, work_dim, global_work_offset, global_work_size, group,
                num_events_in_wait_list, event_wait_list, event);
}

static vxs_context *open_general(void)
{
    vxs_context *ctx = open_context(NULL);
    form_count = 0;
    if (strstr(vxs_context_device(ctx)->quirks, "65535 iterations"))
        skip_because("this driver gets no general variants");
    return ctx;
}

static uint64_t compilations(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
}

static void apply(vxs_volume *in, const char *text)
{
    vxs_volume *out = NULL;
    assert_ok(vxs_op_apply(in, &out, VXS_OP_DESC(.text = text)));
    vxs_volume_destroy(out);
}

static void new_sizes_types_rules_and_constants_compile_nothing(void **state)
{
    (void)state;
    skip_unless_full();
    static const char *const texts[][2] = {
        {"gaussian:1", "gaussian:2.7,0.5,9"},
        {"minimum:3", "maximum:21"},
        {"median:3", "median:5,2,1"},
        {"laplace", "laplace"},
        {"zoom:1.5", "zoom:0.7"},
        {"expr:v*2+1", "expr:v*-0.25+1e3"},
        {"threshold:otsu", "threshold:otsu"},
    };
    static const uint32_t types[] = {VXS_FLOAT32, VXS_UINT16, VXS_FLOAT16, VXS_UINT8,
                                     VXS_INT16,   VXS_INT8,   VXS_BOOL};
    vxs_context *ctx = open_general();
    uint64_t programs = 0, launched = 0;
    for (uint32_t i = 0; i < REF_COUNT(types); i++) {
        vxs_volume *in = make_volume(
            ctx, VXS_VOLUME_DESC(.nx = 33 - 5 * i, .ny = 4 + i, .nz = 1 + i % 3, .type = types[i],
                                 .storage = BUFFER, .boundary = {i % 5, (i + 1) % 5, (i + 3) % 5}));
        fill_with_ramp(in);
        for (size_t n = 0; n < REF_COUNT(texts); n++)
            apply(in, texts[n][i % 2]);
        programs = i ? programs : compilations(ctx);
        launched = i ? launched : form_count;
        assert_int_equal(compilations(ctx), programs);
        if (vxs_context_device(ctx)->type == VXS_DEVICE_CPU)
            assert_int_equal(form_count, launched);
    }
    assert_in_range(launched, REF_COUNT(texts), MOST_FORMS - 2);
}

// An image never gets a general variant. The volume is so thin that reads pass the far face too.
static void a_general_variant_gives_an_images_bits(void **state)
{
    (void)state;
    skip_unless_full();
    static const vxs_face faces[][6] = {
        {{.rule = VXS_BOUNDARY_ODD},
         {.rule = CONSTANT, .value = 7},
         {.rule = CONSTANT, .value = -2.5},
         {.rule = MIRROR},
         {.rule = VXS_BOUNDARY_ODD_MIRROR},
         {.rule = REFLECT}},
        {{.rule = WRAP},
         {.rule = WRAP},
         {.rule = NEAREST},
         {.rule = VXS_BOUNDARY_ODD},
         {.rule = MIRROR},
         {.rule = MIRROR}},
    };
    static const double matrix[12] = {3.1, 0, 0, -12, 0, 4.3, 0, -7, 0, 0, 9.7, -8};
    vxs_context *ctx = open_general();
    skip_without_images(ctx);
    for (size_t i = 0; i < REF_COUNT(faces); i++) {
        vxs_volume *out[STORAGES];
        for (size_t s = 0; s < STORAGES; s++) {
            vxs_volume_desc desc = *VXS_VOLUME_DESC(.nx = 9, .ny = 5, .nz = 3, .channels = 2,
                                                    .storage = storages[s], .type = VXS_INT16);
            vxs_volume *in = make_volume(ctx, &desc);
            desc.type = i ? VXS_FLOAT16 : VXS_INT8;
            out[s] = make_volume(ctx, &desc);
            fill_with_ramp(in);
            assert_ok(vxs_volume_set_faces(in, faces[i]));
            assert_ok(vxs_op_affine(in, out[s], matrix, VXS_INTERPOLATE_LINEAR));
        }
        assert_memory_equal(read_all(out[0]), read_all(out[1]),
                            value_count(out[0]) * sizeof(float));
    }
}

static void steady_use_earns_a_variant_of_its_own(void **state)
{
    (void)state;
    skip_unless_full();
    enum { RUNS = 64 }; // Of 2^20 voxels.
    vxs_context *ctx = open_general();
    skip_on_an_interpreter(ctx);
    vxs_volume *in = make_buffer(ctx, 128, 128, 64), *out = make_buffer(ctx, 128, 128, 64);
    fill_with_ramp(in);
    for (int run = 1; run < RUNS; run++)
        assert_ok(vxs_op_laplace(in, out));
    assert_int_equal(compilations(ctx), 1);
    const float *general = read_all(out);
    assert_ok(vxs_volume_set(out, 0, 0, 0, 0, -1));
    assert_ok(vxs_op_laplace(in, out));
    assert_int_equal(compilations(ctx), 2);
    assert_memory_equal(read_all(out), general, value_count(out) * sizeof *general);

    assert_ok(vxs_volume_set_boundary(in, WRAP, WRAP, WRAP, 0));
    assert_ok(vxs_op_laplace(in, out));
    assert_int_equal(compilations(ctx), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(new_sizes_types_rules_and_constants_compile_nothing),
        TEST(a_general_variant_gives_an_images_bits),
        TEST(steady_use_earns_a_variant_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
