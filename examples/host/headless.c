// The screen as a framebuffer that nobody sees. EGL's device platform needs no display.

#include <epoxy/egl.h>

#include "host.h"

enum { MOST_DEVICES = 16 };

static EGLDisplay display;
static EGLContext context;

static bool open_device(EGLDeviceEXT device)
{
    display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return false;
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

screen open_screen(const char *title, int width, int height)
{
    (void)title;
    EGLDeviceEXT devices[MOST_DEVICES];
    EGLint count = 0;
    require(epoxy_has_egl() && epoxy_has_egl_extension(NULL, "EGL_EXT_platform_device") &&
                eglQueryDevicesEXT(MOST_DEVICES, devices, &count),
            "no OpenGL: EGL cannot run without a display");
    bool is_open = false;
    for (EGLint i = 0; i < count && !is_open; i++)
        is_open = open_device(devices[i]);
    require(is_open, "no OpenGL: no device of EGL has version 3.3");

    screen s = {.width = width, .height = height};
    GLuint colour;
    glGenRenderbuffers(1, &colour);
    glBindRenderbuffer(GL_RENDERBUFFER, colour);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width, height);
    glGenFramebuffers(1, &s.framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, s.framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour);
    return s;
}

bool next_frame(screen *s)
{
    (void)s;
    return true;
}

void close_screen(void)
{
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
}
