#include "gl/shaders.h"

#include <stdio.h>

#include "support/checked.h"
#include "support/error.h"

enum { GROUP_WIDTH = 32, GROUP_HEIGHT = 4 }; // OpenGL ES promises 128 invocations.
enum { PIXELS_BINDING, WITNESS_BINDING, BINDINGS };

// NVIDIA gives a program that asks for 3.3 that version, and the rest of 4.3 as extensions.
static bool has_compute_shaders(void)
{
    static const char *const parts[] = {
        "GL_ARB_compute_shader",          "GL_ARB_separate_shader_objects",
        "GL_ARB_shader_image_load_store", "GL_ARB_shader_storage_buffer_object",
        "GL_ARB_shader_subroutine",       "GL_ARB_tessellation_shader",
        "GL_ARB_transform_feedback2",
    };
    if (!epoxy_is_desktop_gl() || epoxy_gl_version() >= 43)
        return true;
    for (size_t i = 0; i < VXS_LENGTH(parts); i++)
        if (!epoxy_has_gl_extension(parts[i]))
            return false;
    return epoxy_gl_version() >= 33;
}

static GLint program_property(GLuint program, GLenum name)
{
    GLint value = 0;
    glGetProgramiv(program, name, &value);
    return value;
}

static GLuint make_program(const vxs_gl_target_info *info, vxs_gl_area area, uint32_t components,
                           bool from_texture)
{
    GLint64 largest_buffer = 0;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &largest_buffer);
    const uint64_t bytes = (uint64_t)info->width * info->height * components * sizeof(float);
    const GLenum format = info->internal_format;
    if (bytes > (uint64_t)largest_buffer || (format == GL_RG32F && !epoxy_is_desktop_gl()))
        return 0;
    char text[1024];
    snprintf(text, sizeof text,
             "#version %s\n"
             "#define PIXEL %s\n"
             "layout(local_size_x = %d, local_size_y = %d) in;\n"
             "layout(binding = 0, %s) %s uniform highp image2D image;\n"
             "layout(std430, binding = %d) buffer Pixels { PIXEL pixels[]; };\n"
             "layout(std430, binding = %d) buffer Witness { uint runs; };\n"
             "void main() {\n"
             "    const int width = %u, height = %u, full_rows = %u, last_width = %u;\n"
             "    ivec2 at = ivec2(gl_GlobalInvocationID.xy);\n"
             "    if (at == ivec2(0)) runs++;\n"
             "    if (at.y >= height || at.x >= (at.y < full_rows ? width : last_width)) return;\n"
             "    int i = at.y * width + at.x;\n"
             "    %s;\n"
             "}\n",
             epoxy_is_desktop_gl() ? "430" : "310 es",
             (const char *[]){"", "float", "vec2", "", "vec4"}[components], GROUP_WIDTH,
             GROUP_HEIGHT,
             format == GL_R32F    ? "r32f"
             : format == GL_RG32F ? "rg32f"
                                  : "rgba32f",
             from_texture ? "readonly" : "writeonly", PIXELS_BINDING, WITNESS_BINDING, info->width,
             info->height, area.full_rows, area.last_width,
             from_texture      ? "pixels[i] = PIXEL(imageLoad(image, at))"
             : components == 2 ? "imageStore(image, at, pixels[i].xyxy)"
                               : "imageStore(image, at, vec4(pixels[i]))");
    const GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, (const char *[]){text});
    if (!program || program_property(program, GL_LINK_STATUS))
        return program;
    glDeleteProgram(program);
    return 0;
}

vxs_gl_shaders vxs_gl_shaders_create(const vxs_gl_target_info *info, vxs_gl_area area,
                                     const uint32_t components[2])
{
    vxs_gl_shaders shaders = {0};
    if (!has_compute_shaders())
        return shaders;
    for (int i = 0; i < 2; i++)
        shaders.programs[i] = make_program(info, area, components[i], i);
    const GLint bound = vxs_gl_integer(GL_SHADER_STORAGE_BUFFER_BINDING);
    glGenBuffers(1, &shaders.witness);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, shaders.witness);
    // In host memory from the start, or NVIDIA sends a debug message as it moves the buffer there.
    if (epoxy_has_gl_extension("GL_ARB_buffer_storage"))
        glBufferStorage(GL_SHADER_STORAGE_BUFFER, sizeof shaders.runs, &shaders.runs,
                        GL_MAP_READ_BIT | GL_CLIENT_STORAGE_BIT);
    else
        glBufferData(GL_SHADER_STORAGE_BUFFER, sizeof shaders.runs, &shaders.runs, GL_DYNAMIC_READ);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, (GLuint)bound);
    return shaders;
}

void vxs_gl_shaders_destroy(const vxs_gl_shaders *shaders)
{
    for (int i = 0; i < 2; i++)
        glDeleteProgram(shaders->programs[i]);
    glDeleteBuffers(1, &shaders->witness);
}

// Changing the program would reset the subroutines that the application has selected.
static bool uses_subroutines(GLuint current)
{
    static const GLenum stages[] = {GL_VERTEX_SHADER,       GL_FRAGMENT_SHADER,
                                    GL_GEOMETRY_SHADER,     GL_COMPUTE_SHADER,
                                    GL_TESS_CONTROL_SHADER, GL_TESS_EVALUATION_SHADER};
    const GLuint pipeline = current ? 0 : (GLuint)vxs_gl_integer(GL_PROGRAM_PIPELINE_BINDING);
    GLint count = 0;
    for (size_t i = 0; i < VXS_LENGTH(stages) && !count; i++) {
        GLint program = (GLint)current;
        if (pipeline)
            glGetProgramPipelineiv(pipeline, stages[i], &program);
        if (program)
            glGetProgramStageiv((GLuint)program, stages[i], GL_ACTIVE_SUBROUTINE_UNIFORMS, &count);
    }
    return count > 0;
}

// Whether the application's program can be unbound and restored. One that was deleted, or whose
// relinking failed, works only while it stays bound.
static bool may_put_aside(GLuint program)
{
    if (vxs_gl_integer(GL_TRANSFORM_FEEDBACK_ACTIVE))
        return false;
    if (program &&
        (program_property(program, GL_DELETE_STATUS) || !program_property(program, GL_LINK_STATUS)))
        return false;
    return !epoxy_is_desktop_gl() || !uses_subroutines(program);
}

// The application may have changed these parameters, and a shader reads an incomplete texture as
// zeros.
static bool bound_texture_is_complete(void)
{
    GLint minify = 0, magnify = 0, base = 0;
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, &minify);
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, &magnify);
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, &base);
    if (!epoxy_is_desktop_gl() && !epoxy_has_gl_extension("GL_OES_texture_float_linear"))
        return base == 0 && minify == GL_NEAREST && magnify == GL_NEAREST;
    return base == 0 && (minify == GL_NEAREST || minify == GL_LINEAR);
}

typedef struct bindings {
    GLint storage, buffers[BINDINGS];
    GLint64 starts[BINDINGS], sizes[BINDINGS];
    GLint image, level, is_layered, layer, access, format;
} bindings;

static bindings save_bindings(void)
{
    bindings b = {.storage = vxs_gl_integer(GL_SHADER_STORAGE_BUFFER_BINDING)};
    for (GLuint i = 0; i < BINDINGS; i++) {
        glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, i, &b.buffers[i]);
        glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, i, &b.starts[i]);
        glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, i, &b.sizes[i]);
    }
    glGetIntegeri_v(GL_IMAGE_BINDING_NAME, 0, &b.image);
    glGetIntegeri_v(GL_IMAGE_BINDING_LEVEL, 0, &b.level);
    glGetIntegeri_v(GL_IMAGE_BINDING_LAYERED, 0, &b.is_layered);
    glGetIntegeri_v(GL_IMAGE_BINDING_LAYER, 0, &b.layer);
    glGetIntegeri_v(GL_IMAGE_BINDING_ACCESS, 0, &b.access);
    glGetIntegeri_v(GL_IMAGE_BINDING_FORMAT, 0, &b.format);
    return b;
}

static void restore_bindings(const bindings *b)
{
    for (GLuint i = 0; i < BINDINGS; i++)
        if (b->buffers[i] && b->sizes[i])
            glBindBufferRange(GL_SHADER_STORAGE_BUFFER, i, (GLuint)b->buffers[i],
                              (GLintptr)b->starts[i], (GLsizeiptr)b->sizes[i]);
        else
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i, (GLuint)b->buffers[i]);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, (GLuint)b->storage);
    glBindImageTexture(0, (GLuint)b->image, b->level, (GLboolean)b->is_layered, b->layer,
                       (GLenum)b->access, (GLenum)b->format);
}

// Conditional rendering discards a dispatch, and there is no query for whether the application has
// it on. So check the shaders' own counter.
static bool has_run(vxs_gl_shaders *shaders)
{
    const GLuint before = shaders->runs;
    const GLuint *runs =
        glMapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, sizeof *runs, GL_MAP_READ_BIT);
    if (runs) {
        shaders->runs = *runs;
        glUnmapBuffer(GL_SHADER_STORAGE_BUFFER);
    }
    return shaders->runs != before;
}

bool vxs_gl_shaders_run(vxs_gl_shaders *shaders, const vxs_gl_target_info *info, GLuint buffer,
                        bool from_texture)
{
    const GLuint hosts_program = (GLuint)vxs_gl_integer(GL_CURRENT_PROGRAM);
    if (!shaders->programs[from_texture] || !may_put_aside(hosts_program) ||
        !bound_texture_is_complete())
        return false;
    const bindings saved = save_bindings();
    glUseProgram(shaders->programs[from_texture]);
    glBindImageTexture(0, info->texture, 0, GL_FALSE, 0,
                       from_texture ? GL_READ_ONLY : GL_WRITE_ONLY, info->internal_format);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, PIXELS_BINDING, buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, WITNESS_BINDING, shaders->witness);
    // The application's shaders may have written it.
    glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
    glDispatchCompute((GLuint)vxs_div_up(info->width, GROUP_WIDTH),
                      (GLuint)vxs_div_up(info->height, GROUP_HEIGHT), 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    const bool has_copied = has_run(shaders);
    restore_bindings(&saved);
    glUseProgram(hosts_program);
    return has_copied;
}
