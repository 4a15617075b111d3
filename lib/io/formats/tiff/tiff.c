#include "io/formats/tiff/tiff.h"

#include <string.h>

bool vxs_tiff_recognises(const unsigned char *head)
{
    return memcmp(head, "II*\0", 4) == 0 || memcmp(head, "MM\0*", 4) == 0 ||
           memcmp(head, "II+\0", 4) == 0 || memcmp(head, "MM\0+", 4) == 0;
}

const vxs_format vxs_format_tiff = {
    .name = "tiff",
    .extensions = {".ome.tif", ".ome.tiff", ".tif", ".tiff", ".btf", ".tf8"},
    .encodings = 1 << VXS_ENCODING_RAW | 1 << VXS_ENCODING_COMPRESSED,
    .has_pages = true,
    .recognises = vxs_tiff_recognises,
    .open = vxs_tiff_open,
    .open_folder = vxs_tiff_open_folder,
    .read_slice = vxs_tiff_read_slice,
    .close_reader = vxs_tiff_close_reader,
    .create = vxs_tiff_create,
    .write_slice = vxs_tiff_write_slice,
    .finish = vxs_tiff_finish,
    .close_writer = vxs_tiff_close_writer,
};
