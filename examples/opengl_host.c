// A host with its own OpenCL context, queue and buffer, and its own OpenGL context. It draws a hot
// triangle into one slice, lets voxslab spread the heat, and reads the result through both APIs.
//
//     build/examples/opengl_host examples/heat.cl

#include <stdio.h>
#include <voxslab/gl.h>
#include <voxslab/opencl.h>

#include "host/host.h"

enum { NX = 64, NY = 48, NZ = 16, HOT_SLICE = 8, STEPS = 20 };

static void check(vxs_status status)
{
    require(status == VXS_OK, vxs_last_error());
}

static cl_device_id first_opencl_device(void)
{
    cl_platform_id platforms[16];
    cl_device_id device = NULL;
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    require(device != NULL, "no OpenCL device");
    return device;
}

// A right triangle whose short sides are half the viewport's. Pixels are floats, and not clamped.
static void draw_hot_triangle(void)
{
    const GLuint program =
        link_shaders("const vec2 corners[3] = vec2[](vec2(-.5, -.5), vec2(.5, -.5), vec2(-.5, .5));"
                     "void main() { gl_Position = vec4(corners[gl_VertexID], 0, 1); }",
                     "out float heat; void main() { heat = 100; }");
    glUseProgram(program);
    GLuint vertices;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDeleteVertexArrays(1, &vertices);
    glDeleteProgram(program);
    require(glGetError() == GL_NO_ERROR, "drawing failed");
}

int main(int argc, char **argv)
{
    require(argc == 2, "give the path of examples/heat.cl");

    // What the host has anyway.
    static float voxels[NZ][NY][NX];
    open_screen("opengl_host", NX, NY);
    cl_device_id device = first_opencl_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof voxels, voxels, NULL);
    require(queue && buffer, "the OpenCL device cannot be opened");

    // voxslab works on that queue and in that buffer.
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *heat;
    vxs_gl_target *target;
    check(vxs_opencl_adopt(queue, VXS_CONTEXT_DESC(.kernel_path = argv[1]), &ctx));
    check(vxs_opencl_wrap(ctx, buffer, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ), &u));
    check(vxs_kernel_create(ctx, "heat", &heat));
    check(vxs_kernel_set_volume(heat, "u", u));
    check(vxs_gl_target_create(u, &target));

    // Each slice is a tile of the target's texture.
    int32_t tile[4];
    check(vxs_gl_target_viewport(target, HOT_SLICE, tile));
    glBindFramebuffer(GL_FRAMEBUFFER, vxs_gl_target_describe(target)->framebuffer);
    glViewport(tile[0], tile[1], tile[2], tile[3]);
    draw_hot_triangle();

    check(vxs_gl_target_to_volume(target));
    check(vxs_kernel_run(heat, STEPS));
    check(vxs_gl_target_from_volume(target));

    // The result is now in the texture, for the host's shaders...
    float pixel;
    glReadPixels(tile[0] + 24, tile[1] + 18, 1, 1, GL_RED, GL_FLOAT, &pixel);
    printf("OpenGL: %.4f at (24, 18, %d)\n", pixel, HOT_SLICE);

    // ...and in the buffer, for the host's own OpenCL commands.
    check(vxs_opencl_begin_access(u, NULL, NULL));
    require(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof voxels, voxels, 0, NULL, NULL),
            "reading the buffer failed");
    check(vxs_opencl_end_access(u, VXS_ACCESS_READ, NULL));
    printf("OpenCL: %.4f at (40, 14, 5)\n", voxels[5][14][40]);

    vxs_gl_target_destroy(target);
    vxs_context_destroy(ctx);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    close_screen();
    return 0;
}
