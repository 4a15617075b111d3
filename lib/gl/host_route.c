// Moves values between a volume and its texture through host memory, a few tiles at a time.
#include <stdlib.h>
#include <string.h>

#include "gl/target.h"

enum { STAGING_BYTES = 8 << 20 };

// Tiles that lie side by side, and their pixels in host memory.
typedef struct span {
    uint32_t z, tiles;
    GLint x, y;
    GLsizei width, height;
    uint32_t components;
    float *pixels;
} span;

typedef vxs_status (*span_fn)(const vxs_gl_target *target, const span *s);

static vxs_box_desc box_of(const vxs_gl_target *target, const span *s)
{
    return *VXS_BOX_DESC(.z = s->z, .nz = s->tiles, .x_stride = s->components,
                         .y_stride = (int64_t)s->width * s->components,
                         .z_stride = (int64_t)target->nx * s->components);
}

static vxs_status upload_span(const vxs_gl_target *target, const span *s)
{
    const size_t count = (size_t)s->width * (size_t)s->height * s->components;
    if (s->z >= target->nz) {
        memset(s->pixels, 0, count * sizeof *s->pixels);
    } else {
        const vxs_box_desc box = box_of(target, s);
        VXS_TRY(vxs_volume_read(target->vol, &box, s->pixels));
        for (size_t alpha = 3; target->channels == 3 && alpha < count; alpha += 4)
            s->pixels[alpha] = 1;
    }
    glTexSubImage2D(GL_TEXTURE_2D, 0, s->x, s->y, s->width, s->height, target->format, GL_FLOAT,
                    s->pixels);
    return VXS_OK;
}

static vxs_status download_span(const vxs_gl_target *target, const span *s)
{
    glReadPixels(s->x, s->y, s->width, s->height, target->read_format, GL_FLOAT, s->pixels);
    const vxs_box_desc box = box_of(target, s);
    return vxs_volume_write(target->vol, &box, s->pixels);
}

static vxs_status for_each_span(const vxs_gl_target *target, uint32_t first, uint32_t end,
                                uint32_t components, span_fn move)
{
    const uint32_t columns = target->info.tile_columns;
    const uint64_t tile_bytes = (uint64_t)target->nx * target->ny * components * sizeof(float);
    const uint32_t most =
        tile_bytes > STAGING_BYTES ? 1 : vxs_min((uint32_t)(STAGING_BYTES / tile_bytes), columns);
    span s = {.height = (GLsizei)target->ny, .components = components};
    if (tile_bytes > PTRDIFF_MAX || !(s.pixels = calloc(most, (size_t)tile_bytes)))
        return vxs_fail_memory();

    vxs_status status = VXS_OK;
    for (s.z = first; s.z < end && status == VXS_OK; s.z += s.tiles) {
        s.tiles = vxs_min(vxs_min(most, end - s.z), columns - s.z % columns);
        s.x = (GLint)(s.z % columns * target->nx);
        s.y = (GLint)(s.z / columns * target->ny);
        s.width = (GLsizei)(s.tiles * target->nx);
        status = move(target, &s);
    }
    free(s.pixels);
    return status;
}

vxs_status vxs_gl_host_copy(const vxs_gl_target *target, bool to_volume)
{
    return to_volume ? for_each_span(target, 0, target->nz, target->read_components, download_span)
                     : for_each_span(target, 0, target->nz, target->components, upload_span);
}

// glClear() would be subject to the application's scissor, masks and conditional rendering.
vxs_status vxs_gl_clear_empty_tiles(const vxs_gl_target *target)
{
    const uint32_t tiles = target->info.tile_columns * (target->info.height / target->ny);
    return tiles == target->nz
               ? VXS_OK
               : for_each_span(target, target->nz, tiles, target->components, upload_span);
}
