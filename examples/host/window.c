// The screen as a GLFW window.

#include "host.h" // Epoxy has to come before any other OpenGL header.

#include <GLFW/glfw3.h>
#include <stdio.h>

static GLFWwindow *window;

static void print_error(int code, const char *message)
{
    (void)code;
    fprintf(stderr, "GLFW: %s\n", message);
}

screen open_screen(const char *title, int width, int height)
{
    glfwSetErrorCallback(print_error);
    require(glfwInit(), "no window: there is no display");
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE); // For macOS.
    window = glfwCreateWindow(width, height, title, NULL, NULL);
    require(window != NULL, "no window: OpenGL 3.3 is needed");
    glfwSetWindowAspectRatio(window, width, height);
    // A press that is over within one frame still counts.
    glfwSetInputMode(window, GLFW_STICKY_KEYS, GLFW_TRUE);
    glfwSetInputMode(window, GLFW_STICKY_MOUSE_BUTTONS, GLFW_TRUE);
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    glClear(GL_COLOR_BUFFER_BIT);

    screen s = {.is_window = true};
    glfwGetFramebufferSize(window, &s.width, &s.height);
    return s;
}

bool next_frame(screen *s)
{
    if (glfwWindowShouldClose(window) || glfwGetKey(window, GLFW_KEY_ESCAPE) == GLFW_PRESS)
        return false;
    glfwSwapBuffers(window);
    glfwPollEvents();
    glfwGetFramebufferSize(window, &s->width, &s->height);

    int width, height; // In the mouse's units, which need not be pixels. 0 while minimised.
    double x, y;
    glfwGetWindowSize(window, &width, &height);
    glfwGetCursorPos(window, &x, &y);
    if (width > 0 && height > 0) {
        s->mouse_x = (float)(x / width);
        s->mouse_y = (float)(1 - y / height);
    }
    s->left_button = glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS;
    s->right_button = glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_RIGHT) == GLFW_PRESS;
    return true;
}

void close_screen(void)
{
    glfwTerminate();
}
