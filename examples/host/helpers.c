#include <stdio.h>
#include <stdlib.h>

#include "host.h"

void require(bool ok, const char *otherwise)
{
    if (!ok) {
        fprintf(stderr, "%s\n", otherwise);
        exit(1);
    }
}

static void attach_shader(GLuint program, GLenum stage, const char *source)
{
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, (const char *[]){"#version 330\n", source}, NULL);
    glCompileShader(shader);
    GLint ok;
    char log[1024] = "";
    glGetShaderiv(shader, GL_COMPILE_STATUS, &ok);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    require(ok, log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint link_shaders(const char *vertex, const char *fragment)
{
    const GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, vertex);
    attach_shader(program, GL_FRAGMENT_SHADER, fragment);
    glLinkProgram(program);
    GLint ok;
    char log[1024] = "";
    glGetProgramiv(program, GL_LINK_STATUS, &ok);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    require(ok, log);
    return program;
}
