#include "scene.h"

#include <math.h>

// One triangle that covers the viewport, across which `place` runs from 0 to 1.
static const char cover_shader[] =
    "out vec2 place;\n"
    "void main() {\n"
    "    place = vec2(gl_VertexID == 1 ? 2 : 0, gl_VertexID == 2 ? 2 : 0);\n"
    "    gl_Position = vec4(2 * place - 1, 0, 1);\n"
    "}\n";

// A rod with round ends, which spins about its middle. Its pixels are floats, and not clamped.
static const char rod_shader[] =
    "uniform vec2 a, b;\n"
    "uniform float radius, spin;\n"
    "out vec4 obstacle;\n"
    "void main() {\n"
    "    vec2 p = gl_FragCoord.xy, arm = p - (a + b) / 2;\n"
    "    float along = clamp(dot(p - a, b - a) / max(dot(b - a, b - a), 1e-6), 0, 1);\n"
    "    if (distance(p, mix(a, b, along)) > radius)\n"
    "        discard;\n"
    "    obstacle = vec4(spin * vec2(-arm.y, arm.x), 1, 1);\n"
    "}\n";

// Eddies are orange if they turn anticlockwise, and else blue.
static const char flow_shader[] =
    "uniform sampler2D velocity, obstacles;\n"
    "in vec2 place;\n"
    "out vec4 colour;\n"
    "#define AT(dx, dy) textureOffset(velocity, place, ivec2(dx, dy))\n"
    "void main() {\n"
    "    float curl = (AT(1, 0).y - AT(-1, 0).y - AT(0, 1).x + AT(0, -1).x) / 2;\n"
    "    vec3 hue = curl > 0 ? vec3(1, 0.4, 0.1) : vec3(0.1, 0.45, 1);\n"
    "    vec3 fluid = 1 - 0.93 * exp(-150 * abs(curl) * hue);\n"
    "    vec4 obstacle = texture(obstacles, place);\n"
    "    colour = vec4(mix(fluid, vec3(0.6), max(obstacle.z, obstacle.w)), 1);\n"
    "}\n";

scene create_scene(void)
{
    scene sc = {.rod_program = link_shaders(cover_shader, rod_shader),
                .flow_program = link_shaders(cover_shader, flow_shader)};
    glGenVertexArrays(1, &sc.vertices);
    glBindVertexArray(sc.vertices);
    // A target's own filters are GL_NEAREST. With one slice, there is no next tile to blend with.
    glGenSamplers(1, &sc.smooth_sampler);
    glSamplerParameteri(sc.smooth_sampler, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glSamplerParameteri(sc.smooth_sampler, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glSamplerParameteri(sc.smooth_sampler, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return sc;
}

// Lengths are in voxels, and `spin` is in radians a step.
static void draw_rod(const scene *sc, float ax, float ay, float bx, float by, float radius,
                     float spin)
{
    glUseProgram(sc->rod_program);
    glUniform2f(glGetUniformLocation(sc->rod_program, "a"), ax, ay);
    glUniform2f(glGetUniformLocation(sc->rod_program, "b"), bx, by);
    glUniform1f(glGetUniformLocation(sc->rod_program, "radius"), radius);
    glUniform1f(glGetUniformLocation(sc->rod_program, "spin"), spin);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void draw_obstacles(scene *sc, const screen *s, uint32_t step)
{
    // Red, green and blue are drawn afresh: a post, and a paddle that turns.
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_FALSE);
    glClear(GL_COLOR_BUFFER_BIT);
    draw_rod(sc, 60, 72, 60, 72, 11, 0);
    const double spin = 0.0015;
    const float dx = (float)(20 * cos(spin * step)), dy = (float)(20 * sin(spin * step));
    draw_rod(sc, 250 - dx, 70 - dy, 250 + dx, 70 + dy, 4, (float)spin);

    // Alpha keeps the user's paint from frame to frame.
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_TRUE);
    if (s->right_button)
        glClear(GL_COLOR_BUFFER_BIT);
    if (s->left_button) {
        const screen *from = sc->before.left_button ? &sc->before : s;
        draw_rod(sc, from->mouse_x * NX, from->mouse_y * NY, s->mouse_x * NX, s->mouse_y * NY, 4,
                 0);
    }
    sc->before = *s;
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
}

static void bind_texture(const scene *sc, GLuint unit, const char *name, GLuint texture)
{
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_2D, texture);
    glBindSampler(unit, sc->smooth_sampler);
    glUniform1i(glGetUniformLocation(sc->flow_program, name), (GLint)unit);
}

void draw_flow(const scene *sc, GLuint velocity, GLuint obstacles)
{
    glUseProgram(sc->flow_program);
    bind_texture(sc, 0, "velocity", velocity);
    bind_texture(sc, 1, "obstacles", obstacles);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}
