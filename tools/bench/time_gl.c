// Times an OpenGL target's copies on both routes, beside a copy between two OpenCL buffers.
// Usage: time-gl [NZ]. With the default of 256 slices, every texture has 256 MiB.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/gl.h>
#include <voxslab/opencl.h>

#include "host/host.h"
#include "support/error.h"
#include "support/os.h"

enum { RUNS = 9, SLICE_BYTES = 1 << 20 };

static const struct shape {
    const char *name;
    uint32_t nx, ny, channels, type, storage;
} shapes[] = {
    {"4 x float32, image", 256, 256, 4, VXS_FLOAT32, VXS_STORAGE_IMAGE},
    {"4 x float32, buffer", 256, 256, 4, VXS_FLOAT32, VXS_STORAGE_BUFFER},
    {"3 x float32, buffer", 256, 256, 3, VXS_FLOAT32, VXS_STORAGE_BUFFER},
    {"2 x float16, image", 512, 256, 2, VXS_FLOAT16, VXS_STORAGE_IMAGE},
    {"1 x float32, image", 512, 512, 1, VXS_FLOAT32, VXS_STORAGE_IMAGE},
    {"1 x float32, buffer", 512, 512, 1, VXS_FLOAT32, VXS_STORAGE_BUFFER},
    {"1 x uint8, buffer", 512, 512, 1, VXS_UINT8, VXS_STORAGE_BUFFER},
};

typedef struct timing {
    double create, to_volume, from_volume; // In milliseconds.
} timing;

static void check(vxs_status status)
{
    require(status == VXS_OK, vxs_last_error());
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ms(double seconds[RUNS])
{
    qsort(seconds, RUNS, sizeof *seconds, compare);
    return 1e3 * seconds[RUNS / 2];
}

static double time_device_copy(vxs_context *ctx, size_t bytes)
{
    cl_command_queue queue = vxs_opencl_queue(ctx);
    cl_mem from = clCreateBuffer(vxs_opencl_context(ctx), CL_MEM_READ_WRITE, bytes, NULL, NULL);
    cl_mem to = clCreateBuffer(vxs_opencl_context(ctx), CL_MEM_READ_WRITE, bytes, NULL, NULL);
    double seconds[RUNS];
    for (int run = 0; run < RUNS; run++) {
        const double start = vxs_seconds();
        require(clEnqueueCopyBuffer(queue, from, to, 0, 0, bytes, 0, NULL, NULL) == CL_SUCCESS &&
                    clFinish(queue) == CL_SUCCESS,
                "the device cannot copy a buffer");
        seconds[run] = vxs_seconds() - start;
    }
    clReleaseMemObject(from);
    clReleaseMemObject(to);
    return median_ms(seconds);
}

// The median time in ms until both OpenGL and OpenCL are idle.
static double time_copy(vxs_context *ctx, vxs_gl_target *target,
                        vxs_status (*copy)(vxs_gl_target *))
{
    double seconds[RUNS];
    for (int run = 0; run < RUNS; run++) {
        const double start = vxs_seconds();
        check(copy(target));
        glFinish();
        check(vxs_context_finish(ctx));
        seconds[run] = vxs_seconds() - start;
    }
    return median_ms(seconds);
}

// Sends random bits there and back. `pixels` gets the texture's, and `values` the volume's.
static timing time_route(vxs_volume *vol, bool force_host, size_t bytes, uint32_t *pixels,
                         uint32_t *values)
{
    vxs_context *ctx = vxs_volume_context(vol);
    vxs_gl_target *target;
    const double start = vxs_seconds();
    check(vxs_gl_target_create_with(vol, VXS_GL_TARGET_DESC(.force_host = force_host), &target));
    timing result = {.create = 1e3 * (vxs_seconds() - start)};
    const vxs_gl_target_info *info = vxs_gl_target_describe(target);
    require(force_host || info->route == VXS_GL_ROUTE_SHARED, info->host_reason);

    uint64_t random = 1;
    for (size_t i = 0; i < bytes / sizeof *values; i++)
        values[i] = (uint32_t)((random = random * 6364136223846793005U + 1) >> 32);
    check(vxs_volume_write(vol, NULL, (float *)values));
    result.from_volume = time_copy(ctx, target, vxs_gl_target_from_volume);
    memset(values, 0, bytes);
    check(vxs_volume_write(vol, NULL, (float *)values));
    result.to_volume = time_copy(ctx, target, vxs_gl_target_to_volume);
    check(vxs_volume_read(vol, NULL, (float *)values));

    const GLenum formats[] = {GL_RED, GL_RG, GL_RGBA, GL_RGBA};
    require((uint64_t)info->width * info->height == vxs_volume_describe(vol)->nx *
                                                        (uint64_t)vxs_volume_describe(vol)->ny *
                                                        vxs_volume_describe(vol)->nz,
            "the texture has empty tiles; give a power of two as NZ");
    glBindTexture(GL_TEXTURE_2D, info->texture);
    glGetTexImage(GL_TEXTURE_2D, 0, formats[vxs_volume_describe(vol)->channels - 1], GL_FLOAT,
                  pixels);
    vxs_gl_target_destroy(target);
    return result;
}

int main(int argc, char **argv)
{
    const unsigned long nz = argc > 1 ? strtoul(argv[1], NULL, 10) : 256;
    if (argc > 2 || nz < 1 || nz > 4096) {
        fputs("usage: time-gl [NZ], with 1 to 4096 slices\n", stderr);
        return 2;
    }
    const size_t bytes = nz * SLICE_BYTES, count = bytes / sizeof(uint32_t);
    uint32_t *host = malloc(4 * bytes);
    if (!host) {
        fputs("out of memory\n", stderr);
        return 1;
    }
    uint32_t *shared = host + 2 * count;
    open_screen("time-gl", 1, 1);
    vxs_context *ctx;
    check(vxs_context_create(NULL, &ctx));
    printf("OpenCL: %s\nOpenGL: %s, %s\n", vxs_context_device(ctx)->name,
           (const char *)glGetString(GL_RENDERER), (const char *)glGetString(GL_VERSION));
    printf("Milliseconds for %lu MiB, the median of %d. A copy between two buffers takes %.2f.\n\n",
           nz, RUNS, time_device_copy(ctx, bytes));
    printf("%-20s %23s %23s %16s\n%-20s %8s %7s %6s %8s %7s %6s %8s %7s\n", "", "to the volume",
           "from the volume", "creating", "volume", "host", "shared", "times", "host", "shared",
           "times", "host", "shared");

    for (const struct shape *s = shapes; s < shapes + VXS_LENGTH(shapes); s++) {
        vxs_volume *vol;
        check(vxs_volume_create(ctx,
                                VXS_VOLUME_DESC(.nx = s->nx, .ny = s->ny, .nz = (uint32_t)nz,
                                                .channels = s->channels, .type = s->type,
                                                .storage = s->storage),
                                &vol));
        const timing slow = time_route(vol, true, bytes, host, host + count);
        const timing fast = time_route(vol, false, bytes, shared, shared + count);
        require(memcmp(host, shared, 2 * bytes) == 0, "the two routes give different bits");
        printf("%-20s %8.1f %7.2f %6.0f %8.1f %7.2f %6.0f %8.0f %7.0f\n", s->name, slow.to_volume,
               fast.to_volume, slow.to_volume / fast.to_volume, slow.from_volume, fast.from_volume,
               slow.from_volume / fast.from_volume, slow.create, fast.create);
        fflush(stdout); // The host's route takes seconds for each row.
        vxs_volume_destroy(vol);
    }
    printf("\nBoth routes gave the same bits.\n");
    vxs_context_destroy(ctx);
    close_screen();
    free(host);
    return 0;
}
