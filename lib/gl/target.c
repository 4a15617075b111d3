#include "gl/target.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/desc.h"
#include "support/types.h"

static const struct {
    GLenum internal_format, format;
    uint32_t components;
} formats[] = {
    [1] = {GL_R32F, GL_RED, 1},
    [2] = {GL_RG32F, GL_RG, 2},
    [3] = {GL_RGBA32F, GL_RGBA, 4}, // GL_RGB32F need not be renderable.
    [4] = {GL_RGBA32F, GL_RGBA, 4},
};

static bool context_will_do(void)
{
    const int version = epoxy_gl_version(); // 0 without a context.
    if (version < 30 || epoxy_is_desktop_gl())
        return version >= 30;
    return version >= 32 || (version == 31 && epoxy_has_gl_extension("GL_EXT_color_buffer_float"));
}

static vxs_status check_context(void)
{
    if (context_will_do())
        return VXS_OK;
    const char *version = (const char *)glGetString(GL_VERSION);
    if (!version)
        return vxs_fail(VXS_ERR_INVALID, "no OpenGL context is current on this thread");
    return vxs_fail(VXS_ERR_UNSUPPORTED,
                    "a target needs OpenGL 3.0, or OpenGL ES 3.1 with float colour buffers; "
                    "this context is '%.200s'",
                    version);
}

static uint32_t largest_side(void)
{
    GLint side = vxs_gl_integer(GL_MAX_TEXTURE_SIZE), viewport[2] = {0};
    glGetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport);
    for (int axis = 0; axis < 2; axis++)
        side = viewport[axis] < side ? viewport[axis] : side;
    return (uint32_t)side;
}

// Keeps the columns of the volume's own image if OpenGL allows that size. Otherwise uses the fewest
// rows of tiles, evenly filled.
static vxs_status lay_out(vxs_gl_target *target, const vxs_volume_info *vol)
{
    const uint32_t side = largest_side(), max_columns = side / vol->nx, max_rows = side / vol->ny;
    if ((uint64_t)max_columns * max_rows < vol->nz)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "volume '%.200s' is %ux%ux%u, and this OpenGL's largest target, %ux%u, "
                        "holds %llu such slices; use a smaller volume",
                        vol->label, vol->nx, vol->ny, vol->nz, side, side,
                        (unsigned long long)max_columns * max_rows);
    uint32_t columns = vol->layout == VXS_LAYOUT_BUFFER ? 0 : vol->tile_columns;
    if (columns == 0 || columns > max_columns || vxs_div_up(vol->nz, columns) > max_rows)
        columns = vxs_div_up(vol->nz, vxs_div_up(vol->nz, max_columns));
    target->info.tile_columns = columns;
    target->info.width = columns * vol->nx;
    target->info.height = vxs_div_up(vol->nz, columns) * vol->ny;
    return VXS_OK;
}

static GLuint level_property(GLenum name)
{
    GLint value = 0;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
    return (GLuint)value;
}

static bool bound_texture_matches(const vxs_gl_target_info *info)
{
    return level_property(GL_TEXTURE_WIDTH) == info->width &&
           level_property(GL_TEXTURE_HEIGHT) == info->height &&
           level_property(GL_TEXTURE_INTERNAL_FORMAT) == info->internal_format;
}

static bool bound_framebuffer_is_complete(void)
{
    return glCheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

// Binds it for drawing too, though nothing is drawn. While the draw framebuffer is incomplete, as
// in a context without a window, NVIDIA's glReadPixels() takes over a hundred times as long.
static void bind_framebuffer(GLuint framebuffer)
{
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
}

static GLuint make_framebuffer(GLuint texture)
{
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    bind_framebuffer(framebuffer);
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return framebuffer;
}

// Every OpenGL context numbers its objects alike, so the numbers alone cannot show that a target
// belongs to the current one. A shader with a unique text can.
static void make_tag(vxs_gl_target *target)
{
    static atomic_uint made;
    snprintf(target->tag_text, sizeof target->tag_text, "// voxslab target %u", made++);
    target->tag = glCreateShader(GL_VERTEX_SHADER);
    glShaderSource(target->tag, 1, (const char *[]){target->tag_text}, NULL);
}

static bool tag_is_here(const vxs_gl_target *target)
{
    char text[sizeof target->tag_text] = "";
    if (glIsShader(target->tag))
        glGetShaderSource(target->tag, sizeof text, NULL, text);
    return strcmp(text, target->tag_text) == 0;
}

static vxs_status make_objects(vxs_gl_target *target)
{
    vxs_gl_target_info *info = &target->info;
    make_tag(target);
    glGenTextures(1, &info->texture);
    glBindTexture(GL_TEXTURE_2D, info->texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    const GLsizei width = (GLsizei)info->width, height = (GLsizei)info->height;
    if (epoxy_is_desktop_gl())
        glTexImage2D(GL_TEXTURE_2D, 0, (GLint)info->internal_format, width, height, 0,
                     target->format, GL_FLOAT, NULL);
    else // OpenGL ES lets compute shaders use only an immutable texture.
        glTexStorage2D(GL_TEXTURE_2D, 1, info->internal_format, width, height);
    info->framebuffer = make_framebuffer(info->texture);
    target->reader = make_framebuffer(info->texture);
    if (!bound_texture_matches(info) || !bound_framebuffer_is_complete())
        return vxs_fail(VXS_ERR_NO_MEMORY,
                        "OpenGL could not make a %ux%u float texture to render to", info->width,
                        info->height);
    // OpenGL ES reads floats as RGBA, and in one other format of the driver's choice.
    const bool reads_own_format =
        epoxy_is_desktop_gl() ||
        ((GLenum)vxs_gl_integer(GL_IMPLEMENTATION_COLOR_READ_FORMAT) == target->format &&
         vxs_gl_integer(GL_IMPLEMENTATION_COLOR_READ_TYPE) == GL_FLOAT);
    target->read_format = reads_own_format ? target->format : GL_RGBA;
    target->read_components = reads_own_format ? target->components : 4;
    return vxs_gl_clear_empty_tiles(target);
}

// Records the route. If the shared route has failed, the reason is taken from vxs_last_error().
static void note_route(vxs_gl_target *target, vxs_status shared)
{
    target->info.route = shared == VXS_OK ? VXS_GL_ROUTE_SHARED : VXS_GL_ROUTE_HOST;
    target->info.host_reason = target->host_reason;
    snprintf(target->host_reason, sizeof target->host_reason, "%s",
             shared == VXS_OK ? "" : vxs_last_error());
}

static vxs_status start_sharing(vxs_gl_target *target, const vxs_gl_target_desc *desc)
{
    const char *forced = getenv("VOXSLAB_GL_FORCE_HOST");
    if (desc->force_host)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "force_host is set");
    if (forced && *forced && strcmp(forced, "0") != 0)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "VOXSLAB_GL_FORCE_HOST is set");
    VXS_TRY(vxs_gl_shared_open(target));
    return vxs_gl_shared_copy(target, false);
}

static vxs_status set_up(vxs_gl_target *target, const vxs_gl_target_desc *desc)
{
    VXS_TRY(make_objects(target));
    note_route(target, start_sharing(target, desc));
    if (target->info.route == VXS_GL_ROUTE_SHARED)
        return VXS_OK;
    vxs_gl_shared_close(&target->shared, true);
    return vxs_gl_host_copy(target, false);
}

// Whether the target belongs to the current OpenGL context. Contexts that share objects have the
// tag in common, but not framebuffers. Binds the reader if it exists.
static bool objects_are_here(const vxs_gl_target *target)
{
    if (!tag_is_here(target) || !glIsFramebuffer(target->reader))
        return false;
    bind_framebuffer(target->reader);
    GLint type = GL_NONE, name = 0;
    glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                          GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &type);
    if (type == GL_TEXTURE)
        glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                              GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME, &name);
    return (GLuint)name == target->info.texture;
}

static vxs_status bind_objects(const vxs_gl_target *target)
{
    if (!objects_are_here(target) || !glIsTexture(target->info.texture))
        return vxs_fail(VXS_ERR_INVALID, "the target's texture is not in the current OpenGL "
                                         "context: it was deleted, or made in another");
    glBindTexture(GL_TEXTURE_2D, target->info.texture);
    if (!bound_texture_matches(&target->info) || !bound_framebuffer_is_complete())
        return vxs_fail(VXS_ERR_INVALID, "the target's texture was given another size or format");
    return VXS_OK;
}

vxs_status vxs_gl_target_create(vxs_volume *vol, vxs_gl_target **out)
{
    return vxs_gl_target_create_with(vol, NULL, out);
}

vxs_status vxs_gl_target_create_with(vxs_volume *vol, const vxs_gl_target_desc *desc,
                                     vxs_gl_target **out)
{
    if (out)
        *out = NULL;
    if (!vol || !out)
        return vxs_fail(VXS_ERR_INVALID, "creating a target needs vol and out");
    vxs_gl_target_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_gl_target_desc", &d, sizeof d));
    const vxs_volume_info *v = vxs_volume_describe(vol);
    if (v->is_array)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "volume '%s' is an array volume, which has no target; use a stencil to "
                        "copy the values to show into an ordinary volume",
                        v->label);
    vxs_gl_target plan = {
        .info.internal_format = formats[v->channels].internal_format,
        .vol = vol,
        .nx = v->nx,
        .ny = v->ny,
        .nz = v->nz,
        .channels = v->channels,
        .components = formats[v->channels].components,
        .format = formats[v->channels].format,
    };
    VXS_TRY(check_context());
    VXS_TRY(lay_out(&plan, v));
    vxs_gl_target *target = malloc(sizeof *target);
    if (!target)
        return vxs_fail_memory();
    *target = plan;

    const vxs_gl_state saved = vxs_gl_state_borrow();
    const vxs_status status = set_up(target, &d);
    vxs_gl_state_restore(&saved);
    if (status == VXS_OK)
        *out = target;
    else
        vxs_gl_target_destroy(target);
    return status;
}

void vxs_gl_target_destroy(vxs_gl_target *target)
{
    if (!target)
        return;
    bool here = false;
    if (context_will_do()) {
        const vxs_gl_state saved = vxs_gl_state_borrow();
        here = objects_are_here(target);
        vxs_gl_state_restore(&saved); // First, as the application may have our objects bound.
    }
    if (here) {
        glDeleteFramebuffers(2, (const GLuint[]){target->info.framebuffer, target->reader});
        glDeleteTextures(1, &target->info.texture);
        glDeleteShader(target->tag);
    }
    vxs_gl_shared_close(&target->shared, here);
    free(target);
}

const vxs_gl_target_info *vxs_gl_target_describe(const vxs_gl_target *target)
{
    return target ? &target->info : NULL;
}

vxs_status vxs_gl_target_viewport(const vxs_gl_target *target, uint32_t z, int32_t viewport[4])
{
    if (!target || !viewport)
        return vxs_fail(VXS_ERR_INVALID, "a slice's viewport needs target and viewport");
    if (z >= target->nz)
        return vxs_fail(VXS_ERR_INVALID, "there is no slice %u in a volume of %u", z, target->nz);
    viewport[0] = (int32_t)(z % target->info.tile_columns * target->nx);
    viewport[1] = (int32_t)(z / target->info.tile_columns * target->ny);
    viewport[2] = (int32_t)target->nx;
    viewport[3] = (int32_t)target->ny;
    return VXS_OK;
}

// A run may split or stream the volume, and a later one make it whole again.
static vxs_status copy_by_best_route(vxs_gl_target *target, bool to_volume)
{
    if (target->shared.external) {
        const vxs_status status = vxs_gl_shared_copy(target, to_volume);
        if (status != VXS_OK && status != VXS_ERR_UNSUPPORTED)
            return status;
        note_route(target, status);
    }
    return target->info.route == VXS_GL_ROUTE_HOST ? vxs_gl_host_copy(target, to_volume) : VXS_OK;
}

static vxs_status copy(vxs_gl_target *target, bool to_volume)
{
    if (!target)
        return vxs_fail(VXS_ERR_INVALID, "copying needs a target");
    const vxs_volume_info *vol = vxs_volume_describe(target->vol);
    if (to_volume && !vxs_type_fits_float(vol->type))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "a target holds float32, so storing it would round every value of %s "
                        "volume '%.200s'; draw into a float32 volume",
                        vxs_type_name(vol->type), vol->label);
    VXS_TRY(check_context());
    const vxs_gl_state saved = vxs_gl_state_borrow();
    vxs_status status = bind_objects(target);
    if (status == VXS_OK)
        status = copy_by_best_route(target, to_volume);
    vxs_gl_state_restore(&saved);
    return status;
}

vxs_status vxs_gl_target_to_volume(vxs_gl_target *target)
{
    return copy(target, true);
}

vxs_status vxs_gl_target_from_volume(vxs_gl_target *target)
{
    return copy(target, false);
}
