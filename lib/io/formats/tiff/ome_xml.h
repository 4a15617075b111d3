// The part of an OME-XML document that describes one image.
#pragma once

#include "io/formats/tiff/description.h"

// A TiffData element: consecutive planes in consecutive directories.
typedef struct vxs_ome_run {
    uint64_t first_z, first_c, first_t;
    uint64_t directory, count; // A count of UINT64_MAX means all of the file's.
    char *file_name;           // NULL or the UUID's FileName.
    char uuid[VXS_UNIT_SIZE];
} vxs_ome_run;

typedef struct vxs_ome {
    bool is_ome;
    char uuid[VXS_UNIT_SIZE]; // Of the document.
    char *metadata_file;      // Set if the images are described there instead.
    uint64_t images;
    bool names_several_files; // In any image.

    // Of the chosen image.
    vxs_shape shape;
    char order[VXS_UNIT_SIZE], type[VXS_UNIT_SIZE];
    vxs_tiff_description description; // Without axes.
    vxs_ome_run *runs;
    size_t run_count;
    bool lacks_pages; // Set by ome.c if a file has fewer pages than a run lists.
} vxs_ome;

// Leaves `is_ome` false for other text. Needs vxs_ome_free() also on failure.
vxs_status vxs_ome_parse(const char *path, const char *text, uint32_t image, vxs_ome *ome);
void vxs_ome_free(vxs_ome *ome);
