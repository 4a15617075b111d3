// A wind tunnel. In each frame the host draws obstacles with OpenGL, voxslab steps the flow around
// them, and a shader shows it. The left mouse button paints walls, and the right one clears them.
//
//     build/examples/wind_tunnel examples/wind_tunnel/flow.cl
//     build/examples/wind_tunnel_headless examples/wind_tunnel/flow.cl 500 wind_tunnel.png

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <voxslab/gl.h>
#include <voxslab/io.h>

#include "scene.h"

enum { STEPS_PER_FRAME = 20 };

typedef struct tunnel {
    vxs_context *ctx;
    vxs_volume *velocity;
    vxs_kernel *flow, *measure;
    vxs_gl_target *drawn, *shown; // The obstacles, and the velocity.
} tunnel;

static void check(vxs_status status)
{
    require(status == VXS_OK, vxs_last_error());
}

// Needs the OpenGL context.
static tunnel create_tunnel(const char *kernels)
{
    tunnel t;
    vxs_volume *f, *obstacles;
    check(vxs_context_create(VXS_CONTEXT_DESC(.kernel_path = kernels), &t.ctx));
    check(vxs_volume_create(t.ctx,
                            VXS_VOLUME_DESC(.nx = NX, .ny = NY, .channels = 9, .is_array = 1), &f));
    check(vxs_volume_create(t.ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .channels = 4), &obstacles));
    check(
        vxs_volume_create(t.ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .channels = 2), &t.velocity));
    // Both ends are open to the wind, and the top joins the bottom.
    const uint32_t open = VXS_BOUNDARY_CONSTANT, joined = VXS_BOUNDARY_WRAP;
    check(vxs_volume_set_boundary(f, open, joined, joined, 0));
    check(vxs_volume_set_boundary(obstacles, open, joined, joined, 0));

    check(vxs_kernel_create(t.ctx, "flow", &t.flow));
    check(vxs_kernel_set_volume(t.flow, "f", f));
    check(vxs_kernel_set_volume(t.flow, "obstacles", obstacles));
    check(vxs_kernel_create(t.ctx, "measure", &t.measure));
    check(vxs_kernel_set_volume(t.measure, "f", f));
    check(vxs_kernel_set_volume(t.measure, "velocity", t.velocity));

    check(vxs_gl_target_create(obstacles, &t.drawn));
    check(vxs_gl_target_create(t.velocity, &t.shown));
    return t;
}

static void run_frame(const tunnel *t, scene *sc, const screen *s)
{
    const vxs_gl_target_info *drawn = vxs_gl_target_describe(t->drawn);
    const vxs_gl_target_info *shown = vxs_gl_target_describe(t->shown);

    // These volumes have one slice, so its tile is the whole target.
    glBindFramebuffer(GL_FRAMEBUFFER, drawn->framebuffer);
    glViewport(0, 0, NX, NY);
    draw_obstacles(sc, s, vxs_kernel_step(t->flow));

    check(vxs_gl_target_to_volume(t->drawn));
    check(vxs_kernel_run(t->flow, STEPS_PER_FRAME));
    check(vxs_kernel_run(t->measure, 1));
    check(vxs_gl_target_from_volume(t->shown));

    glBindFramebuffer(GL_FRAMEBUFFER, s->framebuffer);
    glViewport(0, 0, s->width, s->height);
    draw_flow(sc, shown->texture, drawn->texture);
    require(glGetError() == GL_NO_ERROR, "drawing failed");
}

static uint64_t bus_bytes(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_UPLOADED_BYTES) +
           vxs_context_count(ctx, VXS_COUNT_DOWNLOADED_BYTES);
}

static void print_route(const char *name, const vxs_gl_target *target)
{
    const vxs_gl_target_info *info = vxs_gl_target_describe(target);
    if (info->route == VXS_GL_ROUTE_SHARED)
        printf("%s: copied on the card\n", name);
    else
        printf("%s: copied through the host: %s\n", name, info->host_reason);
}

static long parse_frames(const char *text)
{
    char *end;
    const long frames = strtol(text, &end, 10);
    require(frames > 0 && !*end, "FRAMES must be a whole number, and at least 1");
    return frames;
}

int main(int argc, char **argv)
{
    require(argc >= 2 && argc <= 5, "give: FLOW.cl [FRAMES [PICTURE.png [VELOCITY.npy]]]");
    const long limit = argc > 2 ? parse_frames(argv[2]) : LONG_MAX;
    if (argc > 3)
        check(vxs_picture_check(argv[3]));
    if (argc > 4)
        check(vxs_writer_check(argv[4], VXS_WRITER_DESC(.nx = NX, .ny = NY, .channels = 2)));

    screen s = open_screen("voxslab wind tunnel", 2 * NX, 2 * NY);
    require(s.is_window || argc > 2, "without a window, give the number of frames");
    scene sc = create_scene();
    const tunnel t = create_tunnel(argv[1]);

    const uint64_t bytes_before = bus_bytes(t.ctx);
    long frames = 0;
    for (; frames < limit && next_frame(&s); frames++)
        run_frame(&t, &sc, &s);

    printf("OpenGL: %s\n", (const char *)glGetString(GL_RENDERER));
    printf("OpenCL: %s\n", vxs_context_device(t.ctx)->name);
    print_route("Obstacles", t.drawn);
    print_route("Velocity", t.shown);
    printf("%" PRIu64 " bytes crossed the bus in %ld frames\n", bus_bytes(t.ctx) - bytes_before,
           frames);
    if (argc > 3)
        save_screen(&s, argv[3]);
    if (argc > 4)
        check(vxs_volume_save(t.velocity, argv[4], NULL));

    vxs_gl_target_destroy(t.drawn);
    vxs_gl_target_destroy(t.shown);
    vxs_context_destroy(t.ctx);
    close_screen();
    return 0;
}
