#include "host.h"

#include <epoxy/egl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static EGLDisplay display;
static EGLContext context;

static EGLContext create_context(profile kind)
{
    if (!epoxy_has_egl() || !epoxy_has_egl_extension(NULL, "EGL_MESA_platform_surfaceless"))
        return NULL;
    display = eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) ||
        !eglBindAPI(kind == ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API))
        return NULL;
    const EGLint attributes[] = {
        EGL_CONTEXT_MAJOR_VERSION,
        3,
        EGL_CONTEXT_MINOR_VERSION,
        kind == ES ? 1 : 3,
        kind == ES ? EGL_NONE : EGL_CONTEXT_OPENGL_PROFILE_MASK,
        kind == CORE ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT
                     : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
        EGL_NONE,
    };
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
}

void open_gl(profile kind)
{
    const char *renderer = getenv("VOXSLAB_TEST_GL");
    close_gl();
    context = create_context(kind);
    if (!context && !renderer)
        skip_because("there is no OpenGL context");
    assert_non_null(context);
    assert_true(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    if (renderer)
        assert_non_null(strstr((const char *)glGetString(GL_RENDERER), renderer));
}

// The display stays open. Closing it unloads Mesa, whose global tables then count as leaks.
void close_gl(void)
{
    if (!context)
        return;
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
    context = NULL;
}

static void attach_shader(GLuint program, GLenum stage, const char *body)
{
    const char *version = epoxy_is_desktop_gl() ? "#version 330\n" : "#version 300 es\n";
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 3, (const char *[]){version, "precision highp float;", body}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

// Binds a program that covers the viewport with one triangle, coloured by a GLSL expression.
static GLuint use_program(const char *colour)
{
    char fragment[256];
    (void)snprintf(fragment, sizeof fragment,
                   "uniform vec3 given; uniform highp sampler2D image; out vec4 colour;"
                   "void main() { colour = %s; }",
                   colour);
    const GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER,
                  "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1,"
                  "gl_VertexID == 2 ? 3 : -1, 0, 1); }");
    attach_shader(program, GL_FRAGMENT_SHADER, fragment);
    glLinkProgram(program);
    glUseProgram(program);
    return program;
}

static void draw(const char *colour, float x, float y, float z)
{
    const GLuint program = use_program(colour);
    glUniform3f(glGetUniformLocation(program, "given"), x, y, z);
    GLuint vertices;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDeleteVertexArrays(1, &vertices);
    glUseProgram(0);
    glDeleteProgram(program);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

void draw_coordinates(const int32_t viewport[4], uint32_t z)
{
    glViewport(viewport[0], viewport[1], viewport[2], viewport[3]);
    draw("vec4(floor(gl_FragCoord.xy) - given.xy, given.z, -0.5)", (float)viewport[0],
         (float)viewport[1], (float)z);
}

void draw_texture(GLuint texture)
{
    glBindTexture(GL_TEXTURE_2D, texture);
    draw("texelFetch(image, ivec2(gl_FragCoord.xy), 0)", 0, 0, 0);
}

static const GLenum store_modes[] = {
    GL_PACK_ALIGNMENT,   GL_PACK_ROW_LENGTH,   GL_PACK_SKIP_ROWS,   GL_PACK_SKIP_PIXELS,
    GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS,
};
static const GLenum desktop_modes[] = {GL_PACK_SWAP_BYTES, GL_UNPACK_SWAP_BYTES};
static const GLenum legacy_modes[] = {
    GL_RED_SCALE,  GL_GREEN_SCALE, GL_BLUE_SCALE, GL_ALPHA_SCALE, GL_RED_BIAS,
    GL_GREEN_BIAS, GL_BLUE_BIAS,   GL_ALPHA_BIAS, GL_MAP_COLOR,
};
static const GLenum other_state[] = {
    GL_ACTIVE_TEXTURE,
    GL_TEXTURE_BINDING_2D,
    GL_READ_FRAMEBUFFER_BINDING,
    GL_DRAW_FRAMEBUFFER_BINDING,
    GL_PIXEL_PACK_BUFFER_BINDING,
    GL_PIXEL_UNPACK_BUFFER_BINDING,
    GL_READ_BUFFER,
    GL_VIEWPORT,
    GL_SCISSOR_TEST,
    GL_COLOR_WRITEMASK,
    GL_CURRENT_PROGRAM,
};

static bool can_invert(profile kind)
{
    return kind != ES && epoxy_has_gl_extension("GL_MESA_pack_invert");
}

static const GLenum storage_state[] = {
    GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
    GL_SHADER_STORAGE_BUFFER_SIZE,    GL_IMAGE_BINDING_NAME,
    GL_IMAGE_BINDING_LEVEL,           GL_IMAGE_BINDING_LAYER,
    GL_IMAGE_BINDING_ACCESS,          GL_IMAGE_BINDING_FORMAT,
};

static bool can_compute(profile kind)
{
    return kind == ES || epoxy_has_gl_extension("GL_ARB_compute_shader");
}

static void set_compute_state(void)
{
    GLuint texture, buffers[3];
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RGBA8, 2, 2, 3);
    glBindImageTexture(0, texture, 1, GL_FALSE, 2, GL_READ_WRITE, GL_R32UI);
    glGenBuffers(3, buffers);
    for (int i = 0; i < 3; i++) {
        glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffers[i]);
        glBufferData(GL_SHADER_STORAGE_BUFFER, 1024, NULL, GL_STATIC_DRAW);
    }
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffers[0], 256, 16);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, buffers[1]);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffers[2]);
}

void set_awkward_state(profile kind)
{
    use_program("vec4(0)");
    if (can_compute(kind))
        set_compute_state();
    GLuint texture, buffers[2], framebuffers[2];
    glGenTextures(1, &texture);
    glGenBuffers(2, buffers);
    glGenFramebuffers(2, framebuffers);
    glActiveTexture(GL_TEXTURE3);
    glBindTexture(GL_TEXTURE_2D, texture);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffers[0]);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffers[1]);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffers[0]);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffers[1]);
    glViewport(1, 2, 3, 4);
    glEnable(GL_SCISSOR_TEST);
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_TRUE);
    for (size_t i = 0; i < REF_COUNT(store_modes); i++)
        glPixelStorei(store_modes[i], 8);
    for (size_t i = 0; kind != ES && i < REF_COUNT(desktop_modes); i++)
        glPixelStorei(desktop_modes[i], GL_TRUE);
    for (size_t i = 0; kind == COMPATIBILITY && i < REF_COUNT(legacy_modes); i++)
        glPixelTransferf(legacy_modes[i], 3);
    if (kind != ES)
        glClampColor(GL_CLAMP_READ_COLOR, GL_TRUE);
    if (can_invert(kind))
        glPixelStorei(GL_PACK_INVERT_MESA, GL_TRUE);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static size_t note(snapshot *shot, size_t used, const GLenum *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        glGetFloatv(names[i], shot->values[used++]);
    return used;
}

snapshot take_snapshot(profile kind)
{
    snapshot shot = {0};
    size_t used = note(&shot, 0, store_modes, REF_COUNT(store_modes));
    used = note(&shot, used, other_state, REF_COUNT(other_state));
    used = note(&shot, used, desktop_modes, kind != ES ? REF_COUNT(desktop_modes) : 0);
    used = note(&shot, used, legacy_modes, kind == COMPATIBILITY ? REF_COUNT(legacy_modes) : 0);
    used = note(&shot, used, (const GLenum[]){GL_CLAMP_READ_COLOR}, kind != ES);
    used = note(&shot, used, (const GLenum[]){GL_PACK_INVERT_MESA}, can_invert(kind));
    used = note(&shot, used, storage_state, can_compute(kind));
    for (size_t i = 0; can_compute(kind) && i < REF_COUNT(storage_state); i++, used++)
        for (GLuint unit = 0; unit < 2; unit++) {
            GLint64 value = 0;
            glGetInteger64i_v(storage_state[i], unit, &value);
            shot.values[used][unit] = (GLfloat)value;
        }
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return shot;
}
