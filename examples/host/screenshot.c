#include <png.h>
#include <stdlib.h>

#include "host.h"

void save_screen(const screen *s, const char *path)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)s->width,
                     .height = (png_uint_32)s->height,
                     .format = PNG_FORMAT_RGB};
    void *pixels = malloc(PNG_IMAGE_SIZE(png));
    require(pixels != NULL, "no memory for the picture");
    glBindFramebuffer(GL_READ_FRAMEBUFFER, s->framebuffer);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, s->width, s->height, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    // The stride is negative because OpenGL's rows run upwards.
    require(png_image_write_to_file(&png, path, 0, pixels, -3 * s->width, NULL), png.message);
    free(pixels);
}
