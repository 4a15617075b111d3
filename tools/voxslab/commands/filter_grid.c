// Reads the grid that `like:FILE` names.
#include "commands/filter.h"

#include "support/units.h"

#include <string.h>

vxs_status filter_read_grid(const char *path, uint32_t size[3], vxs_geometry *geometry)
{
    vxs_reader *reader;
    const vxs_status status =
        vxs_reader_open(path, VXS_READER_DESC(.max_bytes = UINT64_MAX), &reader);
    if (status != VXS_OK)
        return status;
    const vxs_file_info *file = vxs_reader_describe(reader);
    memcpy(size, (uint32_t[]){file->nx, file->ny, file->nz}, 3 * sizeof *size);
    *geometry = *file->geometry;
    geometry->unit = vxs_unit_canonical(geometry->unit); // The reader's strings end with it.
    geometry->time_unit = NULL;
    vxs_reader_destroy(reader);
    return VXS_OK;
}
