// Writes one slice as a PNG whose pixels are the samples themselves. Pictures of volumes are in
// lib/io/picture/.
#include <inttypes.h>
#include <png.h>

#include "io/formats/common/format.h"

typedef struct encoder {
    vxs_writer *writer;
    uint64_t written;
    vxs_status status;
} encoder;

static void on_bytes(png_structp png, png_bytep bytes, size_t size)
{
    encoder *e = png_get_io_ptr(png);
    e->status = vxs_sink_write(e->writer->sink, e->written, bytes, size);
    e->written += size;
    if (e->status != VXS_OK)
        png_longjmp(png, 1);
}

static void on_flush(png_structp png)
{
    (void)png;
}

static void on_error(png_structp png, png_const_charp message)
{
    encoder *e = png_get_error_ptr(png);
    e->status = vxs_fail_in(VXS_ERR_IO, e->writer->path, "cannot make the PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    const encoder *e = png_get_error_ptr(png);
    vxs_log(&e->writer->log, VXS_LOG_WARNING, "%s", message);
}

static void encode(encoder *e, png_structp png, png_infop info, const unsigned char *samples)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return;
    const vxs_shape *shape = &e->writer->shape;
    const size_t size = e->writer->type->bytes;
    png_set_write_fn(png, e, on_bytes, on_flush);
    png_set_user_limits(png, VXS_FILE_MAX_AXIS, VXS_FILE_MAX_AXIS);
    png_set_IHDR(png, info, (png_uint_32)shape->nx, (png_uint_32)shape->ny, 8 * (int)size,
                 colour_types[shape->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (!vxs_host_is_big_endian())
        png_set_swap(png);
    for (size_t y = 0; y < shape->ny; y++)
        png_write_row(png, samples + y * shape->nx * shape->channels * size);
    png_write_end(png, NULL);
}

static vxs_status write_slice(vxs_writer *writer, uint64_t index, const void *samples)
{
    (void)index;
    encoder e = {.writer = writer};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &e, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (info)
        encode(&e, png, info, samples);
    else
        e.status = vxs_io_no_memory(writer->path);
    png_destroy_write_struct(&png, &info);
    return e.status;
}

static vxs_status create_png(vxs_writer *writer, const vxs_geometry *geometry)
{
    const vxs_shape *shape = &writer->shape;
    if (writer->type->number == VXS_BOOL)
        writer->type = vxs_type_find(VXS_UINT8);
    if (vxs_shape_slices(shape) > 1 || shape->channels > 4 || writer->type->kind != 'u' ||
        writer->type->bytes > 2)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, writer->path,
                           "a PNG holds one slice of uint8 or uint16 in up to 4 channels, not "
                           "%" PRIu64 " slice(s) of %s in %" PRIu64 " channel(s)",
                           vxs_shape_slices(shape), writer->type->name, shape->channels);
    vxs_geometry_warn_of_loss(&writer->log, geometry, 1, "PNG", 0);
    return vxs_sink_open(writer->path, (vxs_sink_plan){.size = 1}, &writer->sink);
}

const vxs_format vxs_format_png = {
    .name = "png",
    .extensions = {".png"},
    .create = create_png,
    .write_slice = write_slice,
};
