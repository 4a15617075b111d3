// The public API of jobs. The tool's tests cover the rest of the library through `voxslab run`.
#include "../common/common.h"

#include <voxslab/io.h>
#include <voxslab/job.h>

#include <stdlib.h>
#include <string.h>

static const char count_source[] =
    "stencil init(out float u) { u = vxs_pos.x; }\n"
    "stencil count(inout float u, float by) { u += by * vxs_step; }\n";

static vxs_context *ctx;

static void destroy_job(void *job)
{
    vxs_job_destroy(*(vxs_job **)job);
}

// The job lasts until the test ends or replaces it.
static vxs_job **job_slot(void)
{
    vxs_job **job = test_memory(sizeof(vxs_job *));
    at_test_end(destroy_job, job);
    return job;
}

static vxs_status create(vxs_job **job, vxs_job_desc *desc)
{
    vxs_job_destroy(*job);
    desc->kernel = VXS_KERNEL_DESC(.fuse = 1, .tune = VXS_TUNE_OFF);
    if (!desc->program) {
        desc->program = "count.cl";
        desc->source = count_source;
    }
    return vxs_job_create(ctx, desc, job);
}

static void assert_values(vxs_job *job, float first, float second)
{
    float values[2];
    assert_ok(vxs_volume_read(vxs_job_volume(job, "u"), NULL, values));
    assert_memory_equal(values, ((float[]){first, second}), sizeof values);
}

static void init_runs_once_in_the_callers_volume(void **state)
{
    (void)state;
    assert_ok(
        vxs_context_load_source(ctx, "other.cl", count_source)); // Its names do not get in the way.
    vxs_volume *own;
    assert_ok(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 2), &own));
    vxs_job **job = job_slot();
    assert_ok(create(job, VXS_JOB_DESC(.steps = 3, .sequence = "init, count*2")));
    assert_ok(vxs_job_set_volume(*job, "u", VXS_JOB_VOLUME_DESC(.volume = own)));
    assert_ok(vxs_job_set_scalar(*job, "by", VXS_FLOAT64, (double[]){0.5}, 1));
    assert_ok(vxs_volume_set_boundary(own, VXS_BOUNDARY_WRAP, 0, 0, 0));
    assert_ok(vxs_job_prepare(*job, VXS_JOB_STARTED));
    assert_int_equal(vxs_volume_describe(own)->boundary[0], VXS_BOUNDARY_WRAP);
    assert_values(*job, 0, 1);
    assert_ok(vxs_job_run(*job));
    assert_ptr_equal(vxs_job_volume(*job, "u"), own);
    assert_int_equal(vxs_job_describe(*job)->step, 3);

    vxs_job_destroy(*job);
    *job = NULL;
    float value;
    assert_ok(vxs_volume_get(own, 1, 0, 0, 0, &value));
    assert_true(value == 1 + 2 * 0.5f * (0 + 1 + 2));
    vxs_volume_destroy(own);
}

static float scalar(vxs_job *job, const char *name)
{
    float value;
    assert_ok(vxs_job_get_scalar(job, name, VXS_FLOAT32, &value, 1));
    return value;
}

static void a_solver_means_the_same_as_in_the_tool(void **state)
{
    (void)state;
    static const char source[] =
        "#pragma voxslab size 2x1\n"
        "#pragma voxslab boundary w=constant:8\n"
        "#pragma voxslab kernel (halve(x=w), tick)*2\n"
        "#pragma voxslab until total < limit\n"
        "once init(float scale, out float limit) { limit = scale / 2; }\n"
        "stencil halve(inout float x, sum float total) { total = x = 0.5f * x; }\n"
        "once tick(inout float ticks) { ticks += 1; }\n"
        "output stencil show(in float w, out float u, float ticks) { u = w(1,0,0) + ticks; }\n";
    assert_ok(vxs_context_load_source(ctx, "twin.cl", source)); // So names must be qualified.
    vxs_volume *own;
    assert_ok(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 2), &own));
    assert_ok(vxs_volume_write(own, NULL, (float[]){64, 64}));
    vxs_job **job = job_slot();
    assert_ok(create(job, VXS_JOB_DESC(.program = "solver.cl", .source = source)));
    const vxs_job_info *info = vxs_job_describe(*job);
    assert_int_equal(info->steps, 1000000);
    assert_ok(vxs_job_set_volume(*job, "w", VXS_JOB_VOLUME_DESC(.volume = own)));
    assert_ok(vxs_job_parse_scalar(*job, "scale", "6"));
    assert_refused(vxs_job_get_scalar(*job, "total", VXS_FLOAT32, &(float){0}, 1),
                   VXS_ERR_NOT_FOUND, "no value yet");
    for (int run = 0; run < 2; run++) {
        assert_ok(vxs_job_run(*job));
        assert_true(info->has_converged && info->step == 3);
        assert_true(scalar(*job, "total") == 2 && scalar(*job, "limit") == 3);
        assert_values(*job, 1 + 6, 8 + 6);
    }
    assert_ok(vxs_job_parse_scalar(*job, "limit", "0.25"));
    assert_ok(vxs_job_run(*job));
    assert_int_equal(info->step, 5);
    assert_values(*job, 0.0625f + 10, 8 + 10);

    assert_ok(create(job, VXS_JOB_DESC(.program = "solver.cl", .source = source, .steps = 2,
                                       .until = "ticks > 9")));
    assert_ok(vxs_job_parse_scalar(*job, "scale", "6"));
    assert_refused(vxs_job_run(*job), VXS_ERR_DIVERGED, "after step 2");
    assert_values(*job, 4, 8 + 4);
    vxs_volume_destroy(own);
}

typedef struct observer {
    uint64_t cancel_from;
    char samples[128];
} observer;

static int cancel(void *user, uint64_t step, uint64_t steps)
{
    assert_int_equal(steps, 5);
    return step >= ((observer *)user)->cancel_from ? 7 : 0;
}

static void note_sample(void *user, const vxs_watch_info *sample)
{
    char *text = ((observer *)user)->samples;
    snprintf(text + strlen(text), 32, "%s@%u=%g ", sample->name, sample->step,
             sample->summary->sum);
}

static void a_loaded_program_serves_until_it_is_unloaded(void **state)
{
    (void)state;
    vxs_job **job = job_slot();
    assert_ok(vxs_context_load_source(ctx, "count.cl", count_source));
    assert_ok(create(job, VXS_JOB_DESC(.program = "count.cl", .size = {2}, .is_loaded = 1)));
    assert_refused(vxs_context_unload(ctx, "count.cl"), VXS_ERR_INVALID, "destroy it first");
    vxs_job_destroy(*job);
    *job = NULL;
    assert_ok(vxs_context_unload(ctx, "count.cl"));
    assert_refused(vxs_context_unload(ctx, "count.cl"), VXS_ERR_NOT_FOUND, "not loaded");
    assert_refused(create(job, VXS_JOB_DESC(.program = "count.cl", .is_loaded = 1)),
                   VXS_ERR_INVALID, "does not hold");
}

static void a_cancelled_job_goes_on(void **state)
{
    (void)state;
    observer seen = {.cancel_from = 2};
    vxs_job **job = job_slot();
    assert_ok(create(job, VXS_JOB_DESC(.size = {2}, .steps = 5, .progress = cancel,
                                       .watch = note_sample, .watch_every = 2, .user = &seen)));
    assert_ok(vxs_job_watch(*job, "u"));
    assert_ok(vxs_job_set_scalar(*job, "by", VXS_FLOAT64, (double[]){1}, 1));
    assert_refused(vxs_job_run(*job), VXS_ERR_CANCELLED, "after step 2 of 5");
    assert_int_equal(vxs_job_describe(*job)->cancel_code, 7);
    assert_values(*job, 1, 2);

    seen.cancel_from = 5; // At the last step it is too late to cancel.
    assert_ok(vxs_job_set_scalar(*job, "by", VXS_FLOAT64, (double[]){10}, 1));
    assert_ok(vxs_job_run(*job));
    assert_values(*job, 91, 92);
    assert_string_equal(seen.samples, "u@0=1 u@2=3 u@4=103 u@5=183 ");
}

static void a_refused_job_can_be_mended(void **state)
{
    (void)state;
    vxs_job **job = job_slot();
    assert_refused(create(job, VXS_JOB_DESC(.sequence = "nonesuch")), VXS_ERR_INVALID,
                   "`sequence`");
    assert_null(*job);
    assert_refused(create(job, VXS_JOB_DESC(.resume = 1)), VXS_ERR_INVALID, "needs `checkpoint`");
    assert_ok(create(job, VXS_JOB_DESC(.size = {2}, .steps = 2)));
    assert_refused(vxs_job_watch(*job, "v"), VXS_ERR_INVALID, "no volume 'v'; it has u");
    assert_refused(vxs_job_set_scalar(*job, "by", VXS_FLOAT64, (double[]){1e39}, 1),
                   VXS_ERR_INVALID, "float32");
    assert_refused(vxs_job_set_scalar(*job, "by", VXS_FLOAT64, (double[]){1, 2}, 2),
                   VXS_ERR_INVALID, "by");
    assert_refused(
        vxs_job_set_volume(*job, "u", VXS_JOB_VOLUME_DESC(.store = "uint8", .boundary = "edge")),
        VXS_ERR_INVALID, "not 'edge'");
    assert_refused(
        vxs_job_set_volume(*job, "u", VXS_JOB_VOLUME_DESC(.store = "uint8", .input = "u.npy")),
        VXS_ERR_INVALID, "init would wipe");
    assert_refused(vxs_job_run(*job), VXS_ERR_INVALID, "no value and no default for by");
    assert_null(vxs_job_volume(*job, "u"));

    assert_refused(vxs_job_parse_scalar(*job, "by", "1,2"), VXS_ERR_INVALID, "takes 1 value");
    assert_ok(vxs_job_parse_scalar(*job, "by", "-0.25"));
    assert_refused(vxs_job_parse_scalar(*job, "by", "1x"), VXS_ERR_INVALID, "'1x' is not a float");
    assert_ok(vxs_job_run(*job));
    assert_values(*job, -0.25f, 0.75f);
    assert_refused(vxs_job_watch(*job, "u"), VXS_ERR_INVALID, "only scalars can change");
}

#if HAS_FILES
// Neither the values, nor the scalar, the table or the boundary value would survive float32.
static const char wide_source[] =
    "stencil wide(inout double u, inout uint n, double by, constant ulong *add)\n"
    "{ u = u(1,0,0) + by; n += (uint)add[vxs_pos.x]; }\n";

static void assert_file(const char *path, uint32_t type, const void *values, size_t bytes)
{
    vxs_reader *reader;
    double got[2];
    assert_ok(vxs_reader_open(path, NULL, &reader));
    const uint32_t found = vxs_reader_describe(reader)->type;
    assert_ok(vxs_reader_read_as(reader, 1, VXS_AS_STORED, got));
    vxs_reader_destroy(reader);
    assert_int_equal(found, type);
    assert_memory_equal(got, values, bytes);
}

static void assert_format(const char *first_line)
{
    char *text = read_file("saved/voxslab-checkpoint.txt", NULL);
    assert_memory_equal(text, first_line, strlen(first_line));
    free(text);
}

static void a_cancelled_job_resumes_with_its_series(void **state)
{
    (void)state;
    vxs_job **job = job_slot(), **second = job_slot();
    assert_ok(create(job, VXS_JOB_DESC(.size = {2}, .steps = 5, .every = 2, .checkpoint = "saved",
                                       .progress = cancel, .user = &(observer){.cancel_from = 2})));
    assert_refused(create(second, VXS_JOB_DESC(.checkpoint = "saved")), VXS_ERR_IO, "in use");
    assert_ok(vxs_job_set_scalar(*job, "by", VXS_FLOAT64, (double[]){1}, 1));
    assert_ok(vxs_job_add_output(*job, "u", "u.npy", NULL));
    assert_refused(vxs_job_run(*job), VXS_ERR_CANCELLED, "step 2");
    assert_file("u_000002.npy", VXS_FLOAT32, (float[]){1, 2}, 8);
    assert_int_equal(count_files(), 2);
    assert_format("voxslab-checkpoint 1\n");

    vxs_checkpoint_header header = VXS_CHECKPOINT_HEADER_INIT;
    assert_refused(vxs_checkpoint_read_header(".", &header), VXS_ERR_NOT_FOUND, "no checkpoint");
    assert_ok(vxs_checkpoint_read_header("saved", &header));
    assert_int_equal(header.step, 2);
    assert_ok(create(job, VXS_JOB_DESC(.steps = header.steps, .checkpoint = "saved", .resume = 1)));
    assert_ok(vxs_job_add_output(*job, "u", "u.npy", VXS_JOB_OUTPUT_DESC(.type = "int16")));
    assert_ok(vxs_job_run(*job));
    assert_int_equal(vxs_job_describe(*job)->first_step, 2);
    assert_file("u_000004.npy", VXS_INT16, (int16_t[]){6, 7}, 4);
    assert_file("u.npy", VXS_INT16, (int16_t[]){10, 11}, 4);
}

static void a_checkpoint_has_what_the_caller_changed(void **state)
{
    (void)state;
    vxs_job **job = job_slot();
    vxs_job_desc *desc =
        VXS_JOB_DESC(.program = "shift", .source = "stencil shift(inout float u) { u = u(1,0,0); }",
                     .size = {2}, .steps = 1, .checkpoint = "saved", .resume = 1);
    assert_ok(create(job, desc));
    assert_ok(vxs_job_prepare(*job, VXS_JOB_PLANNED));
    assert_ok(
        vxs_volume_set_boundary(vxs_job_volume(*job, "u"), VXS_BOUNDARY_CONSTANT, 0, 0, 0.1f));
    assert_ok(vxs_job_run(*job));
    assert_format("voxslab-checkpoint 1\n");
    assert_ok(vxs_volume_set(vxs_job_volume(*job, "u"), 1, 0, 0, 0, 5));
    assert_ok(vxs_job_run(*job)); // No step is left, and yet there is something new to save.

    desc->steps = 2;
    assert_ok(create(job, desc));
    assert_ok(vxs_job_run(*job));
    assert_values(*job, 5, 0.1f);
}

static void a_wrong_picture_is_refused_before_the_steps(void **state)
{
    (void)state;
    vxs_job **job = job_slot();
    assert_ok(create(job, VXS_JOB_DESC(.size = {2}, .steps = 1)));
    assert_ok(vxs_job_parse_scalar(*job, "by", "1"));
    assert_ok(vxs_job_add_output(*job, "u", "u.png",
                                 VXS_JOB_OUTPUT_DESC(.picture = VXS_PICTURE_DESC(.width = 100))));
    assert_refused(vxs_job_prepare(*job, VXS_JOB_CHECKED), VXS_ERR_INVALID,
                   "u.png: a picture's sides");
}

static vxs_job *wide_job(vxs_job **job, uint32_t steps)
{
    assert_ok(
        create(job, VXS_JOB_DESC(.program = write_file("wide.cl", wide_source), .steps = steps,
                                 .every = 1, .checkpoint = "saved", .resume = 1)));
    assert_ok(vxs_job_add_output(*job, "u", "u.npy", NULL));
    assert_ok(vxs_job_add_output(*job, "u", "u.nrrd", NULL));
    assert_ok(vxs_job_add_output(*job, "n", "n.npy", NULL));
    return *job;
}

static void wide_types_never_pass_through_float(void **state)
{
    (void)state;
    vxs_job **slot = job_slot();
    if (vxs_context_load(ctx, write_file("wide.cl", wide_source)) == VXS_ERR_UNSUPPORTED)
        skip_because("the device has no fp64");
    vxs_writer *writer;
    assert_ok(vxs_writer_open("in.npy", VXS_WRITER_DESC(.nx = 2, .type = VXS_FLOAT64), &writer));
    assert_ok(vxs_writer_write_as(writer, 1, VXS_FLOAT64, (double[]){0, 1.0 / 3}));
    assert_ok(vxs_writer_finish(writer));
    vxs_writer_destroy(writer);

    vxs_job *job = wide_job(slot, 1);
    assert_ok(vxs_job_set_volume(
        job, "u", VXS_JOB_VOLUME_DESC(.input = "in.npy", .boundary = "constant:0.7")));
    assert_ok(vxs_job_set_scalar(job, "by", VXS_FLOAT64, (double[]){0.1}, 1));
    assert_refused(vxs_job_set_scalar(job, "add", VXS_FLOAT64, (double[]){1, -1}, 2),
                   VXS_ERR_INVALID, "value 1");
    assert_refused(vxs_job_set_scalar(job, "add", VXS_FLOAT64, (double[]){0.5}, 1), VXS_ERR_INVALID,
                   "value 0");
    assert_ok(vxs_job_set_scalar(job, "add", VXS_INT64, (int64_t[]){INT64_MAX}, 1));
    assert_ok(vxs_job_set_scalar(job, "add", VXS_UINT64,
                                 (uint64_t[]){16777217, (1ULL << 63) + 576073733}, 2));
    assert_ok(vxs_job_run(job));
    assert_format("voxslab-checkpoint 2\n");

    job = wide_job(slot, 2);
    assert_ok(
        vxs_job_set_volume(job, "u", VXS_JOB_VOLUME_DESC(.boundary = "constant:0.700000001")));
    assert_refused(vxs_job_run(job), VXS_ERR_INVALID, "for 'u' differs");
    assert_ok(vxs_job_run(wide_job(slot, 2)));
    assert_file("u_000001.nrrd", VXS_FLOAT64, (double[]){1.0 / 3 + 0.1, 0.7 + 0.1}, 16);
    assert_file("u_000002.npy", VXS_FLOAT64, (double[]){0.7 + 0.1 + 0.1, 0.7 + 0.1}, 16);
    assert_file("n_000001.npy", VXS_UINT32, (uint32_t[]){16777217, 576073733}, 8);
    assert_file("n.npy", VXS_UINT32, (uint32_t[]){2 * 16777217, 2 * 576073733}, 8);
}
#else
static void files_are_refused(void **state)
{
    (void)state;
    vxs_job **job = job_slot();
    assert_refused(create(job, VXS_JOB_DESC(.checkpoint = "saved")), VXS_ERR_UNSUPPORTED,
                   "without files");
    assert_ok(create(job, VXS_JOB_DESC(.size = {2})));
    assert_refused(vxs_job_add_output(*job, "u", "u.npy", NULL), VXS_ERR_UNSUPPORTED,
                   "without files");
}
#endif

static int open_context(void **state)
{
    (void)state;
    return vxs_context_create(NULL, &ctx) != VXS_OK;
}

static int close_context(void **state)
{
    (void)state;
    vxs_context_destroy(ctx);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_refused_job_can_be_mended),
        TEST(init_runs_once_in_the_callers_volume),
        TEST(a_cancelled_job_goes_on),
        TEST(a_solver_means_the_same_as_in_the_tool),
        TEST(a_loaded_program_serves_until_it_is_unloaded),
#if HAS_FILES
        TEST(a_cancelled_job_resumes_with_its_series),
        TEST(a_checkpoint_has_what_the_caller_changed),
        TEST(a_wrong_picture_is_refused_before_the_steps),
        TEST(wide_types_never_pass_through_float),
#else
        TEST(files_are_refused),
#endif
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
