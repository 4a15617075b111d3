#include "gl/state.h"

// The features that a context may have. Querying state that it lacks would leave an OpenGL error
// for the application to find.
enum { ALWAYS = 1, DESKTOP = 2, LEGACY = 4, MESA_INVERT = 8, ANGLE_REVERSE = 16 };

static const struct {
    GLenum name;
    GLint plain;
    unsigned feature;
} store_modes[VXS_GL_STORE_MODES] = {
    {GL_PACK_ALIGNMENT, 4, ALWAYS},        {GL_UNPACK_ALIGNMENT, 4, ALWAYS},
    {GL_PACK_ROW_LENGTH, 0, ALWAYS},       {GL_UNPACK_ROW_LENGTH, 0, ALWAYS},
    {GL_PACK_SKIP_ROWS, 0, ALWAYS},        {GL_UNPACK_SKIP_ROWS, 0, ALWAYS},
    {GL_PACK_SKIP_PIXELS, 0, ALWAYS},      {GL_UNPACK_SKIP_PIXELS, 0, ALWAYS},
    {GL_PACK_SWAP_BYTES, 0, DESKTOP},      {GL_UNPACK_SWAP_BYTES, 0, DESKTOP},
    {GL_PACK_INVERT_MESA, 0, MESA_INVERT}, {GL_PACK_REVERSE_ROW_ORDER_ANGLE, 0, ANGLE_REVERSE},
};

// The compatibility profile applies these to every pixel that is read or uploaded.
static const struct {
    GLenum name;
    GLfloat plain;
} transfer_modes[VXS_GL_TRANSFER_MODES] = {
    {GL_RED_SCALE, 1},   {GL_GREEN_SCALE, 1}, {GL_BLUE_SCALE, 1},
    {GL_ALPHA_SCALE, 1}, {GL_RED_BIAS, 0},    {GL_GREEN_BIAS, 0},
    {GL_BLUE_BIAS, 0},   {GL_ALPHA_BIAS, 0},  {GL_MAP_COLOR, 0},
};

GLint vxs_gl_integer(GLenum name)
{
    GLint value = 0;
    glGetIntegerv(name, &value);
    return value;
}

static bool has_legacy_features(void)
{
    if (vxs_gl_integer(GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT)
        return false;
    const int version = epoxy_gl_version();
    if (version >= 32)
        return vxs_gl_integer(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT;
    return version == 30 || epoxy_has_gl_extension("GL_ARB_compatibility");
}

static unsigned find_features(void)
{
    unsigned features = ALWAYS;
    if (epoxy_is_desktop_gl())
        features |= DESKTOP | (has_legacy_features() ? LEGACY : 0);
    if (epoxy_has_gl_extension("GL_MESA_pack_invert"))
        features |= MESA_INVERT;
    if (epoxy_has_gl_extension("GL_ANGLE_pack_reverse_row_order"))
        features |= ANGLE_REVERSE;
    return features;
}

static void set_modes(const vxs_gl_state *state)
{
    glBindBuffer(GL_PIXEL_PACK_BUFFER, (GLuint)state->pack_buffer);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, (GLuint)state->unpack_buffer);
    if (state->features & DESKTOP)
        glClampColor(GL_CLAMP_READ_COLOR, (GLenum)state->clamp_read);
    for (int i = 0; i < VXS_GL_STORE_MODES; i++)
        if (state->features & store_modes[i].feature)
            glPixelStorei(store_modes[i].name, state->store[i]);
    for (int i = 0; i < VXS_GL_TRANSFER_MODES; i++)
        if (state->features & LEGACY)
            glPixelTransferf(transfer_modes[i].name, state->transfer[i]);
}

vxs_gl_state vxs_gl_state_borrow(void)
{
    vxs_gl_state saved = {
        .features = find_features(),
        .texture = vxs_gl_integer(GL_TEXTURE_BINDING_2D),
        .read_framebuffer = vxs_gl_integer(GL_READ_FRAMEBUFFER_BINDING),
        .draw_framebuffer = vxs_gl_integer(GL_DRAW_FRAMEBUFFER_BINDING),
        .pack_buffer = vxs_gl_integer(GL_PIXEL_PACK_BUFFER_BINDING),
        .unpack_buffer = vxs_gl_integer(GL_PIXEL_UNPACK_BUFFER_BINDING),
    };
    vxs_gl_state plain = {.features = saved.features, .clamp_read = GL_FALSE};
    if (saved.features & DESKTOP)
        saved.clamp_read = vxs_gl_integer(GL_CLAMP_READ_COLOR);
    for (int i = 0; i < VXS_GL_STORE_MODES; i++) {
        plain.store[i] = store_modes[i].plain;
        if (saved.features & store_modes[i].feature)
            saved.store[i] = vxs_gl_integer(store_modes[i].name);
    }
    for (int i = 0; i < VXS_GL_TRANSFER_MODES; i++) {
        plain.transfer[i] = transfer_modes[i].plain;
        if (saved.features & LEGACY)
            glGetFloatv(transfer_modes[i].name, &saved.transfer[i]);
    }
    set_modes(&plain);
    return saved;
}

void vxs_gl_state_restore(const vxs_gl_state *saved)
{
    set_modes(saved);
    glBindTexture(GL_TEXTURE_2D, (GLuint)saved->texture);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)saved->read_framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, (GLuint)saved->draw_framebuffer);
}
