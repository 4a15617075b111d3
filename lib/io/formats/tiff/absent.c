// Stands in for the TIFF reader where libtiff or expat is missing.
#include "io/formats/tiff/tiff.h"

vxs_status vxs_tiff_open(vxs_reader *reader)
{
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                       "this voxslab cannot read TIFF %s: it was built without libtiff and expat; "
                       "install their development packages, and build it again",
                       reader->source ? "files" : "folders");
}

vxs_status vxs_tiff_open_folder(vxs_reader *reader)
{
    return vxs_tiff_open(reader);
}

vxs_status vxs_tiff_read_slice(vxs_reader *reader, uint64_t index, void *samples)
{
    (void)index, (void)samples;
    return vxs_tiff_open(reader);
}

void vxs_tiff_close_reader(vxs_reader *reader)
{
    (void)reader;
}
