// A user's program, built as C and as C++. WITH_ADDONS makes it link those too.
#include <stdio.h>
#include <stdlib.h>

#include <voxslab/voxslab.h>
#ifdef WITH_ADDONS
#include <voxslab/gl.h>
#include <voxslab/io.h>
#include <voxslab/job.h>
#endif

static void expect(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "wrong: %s (latest error: %s)\n", what, vxs_last_error());
        exit(EXIT_FAILURE);
    }
}
#define CHECK(call) expect((call) == VXS_OK, #call)

// A message from an add-on shows that it shares one copy of the core with this program.
static void use_addons(vxs_volume *vol)
{
#ifdef WITH_ADDONS
    vxs_gl_target *target;
    expect(vxs_gl_target_create(NULL, &target) == VXS_ERR_INVALID && *vxs_last_error(), "gl");
    CHECK(vxs_volume_save(vol, "spread.nii.gz", NULL));
    CHECK(vxs_volume_save(vol, "spread.npy", NULL));

    vxs_job_desc desc = VXS_JOB_DESC_INIT;
    desc.program = "spread.cl";
    desc.steps = 1;
    vxs_job_volume_desc input = VXS_JOB_VOLUME_DESC_INIT;
    input.input = "spread.npy";
    vxs_job *job;
    float centre;
    CHECK(vxs_job_create(vxs_volume_context(vol), &desc, &job));
    CHECK(vxs_job_set_volume(job, "u", &input));
    CHECK(vxs_job_run(job));
    CHECK(vxs_volume_get(vxs_job_volume(job, "u"), 2, 2, 2, 0, &centre));
    expect(centre == 0.125f, "the job's result");
    vxs_job_destroy(job);
#else
    (void)vol;
#endif
}

int main(void)
{
    vxs_context *ctx;
    CHECK(vxs_context_create(NULL, &ctx));
    CHECK(vxs_context_load(ctx, "spread.cl"));

    vxs_volume_desc desc = VXS_VOLUME_DESC_INIT;
    desc.nx = desc.ny = desc.nz = 5;
    vxs_volume *vol;
    CHECK(vxs_volume_create(ctx, &desc, &vol));
    CHECK(vxs_volume_set(vol, 2, 2, 2, 0, 8));

    vxs_kernel *kernel;
    CHECK(vxs_kernel_create(ctx, "spread", &kernel));
    CHECK(vxs_kernel_set_volume(kernel, "u", vol));
    CHECK(vxs_kernel_run(kernel, 1));

    float values[5][5][5];
    CHECK(vxs_volume_read(vol, NULL, &values[0][0][0]));
    expect(values[2][2][3] == 4 && values[1][2][2] == 2 && values[2][2][2] == 1, "the result");
    use_addons(vol);
    vxs_context_destroy(ctx);
    return EXIT_SUCCESS;
}
