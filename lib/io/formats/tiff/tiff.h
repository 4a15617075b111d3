// The hooks of the TIFF format. Reading needs libtiff and expat; writing does not.
#pragma once

#include "io/formats/common/format.h"

bool vxs_tiff_recognises(const unsigned char *head);

vxs_status vxs_tiff_open(vxs_reader *reader);
vxs_status vxs_tiff_open_folder(vxs_reader *reader);
vxs_status vxs_tiff_read_slice(vxs_reader *reader, uint64_t index, void *samples);
void vxs_tiff_close_reader(vxs_reader *reader);

vxs_status vxs_tiff_create(vxs_writer *writer, const vxs_geometry *geometry);
vxs_status vxs_tiff_write_slice(vxs_writer *writer, uint64_t index, const void *samples);
vxs_status vxs_tiff_finish(vxs_writer *writer);
void vxs_tiff_close_writer(vxs_writer *writer);
