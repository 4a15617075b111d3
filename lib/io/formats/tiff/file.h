// One TIFF file through libtiff: its directories, and the samples of each.
#pragma once

#include <tiffio.h>

#include "io/formats/common/format.h"
#include "io/formats/tiff/description.h"

enum { VXS_TIFF_TAG_LSM = 34412 };

// An entry of the file's chain of directories.
typedef struct vxs_tiff_directory {
    uint64_t offset;
    vxs_tiff_kind kind;
    bool is_preview; // Marked as a thumbnail, a level of a pyramid or a mask.
    bool has_description;
} vxs_tiff_directory;

// How the selected directory stores its samples, in blocks: strips or tiles.
typedef struct vxs_tiff_page {
    vxs_tiff_kind kind;
    uint16_t compression, photometric, orientation;
    uint32_t planes; // 1 if a pixel's samples lie together.
    uint32_t block_width, block_height;
    uint64_t row_bytes; // Of a block.
    // Where the samples start, if they are plain numbers in one piece; else 0.
    uint64_t run_offset, run_bytes;
    uint64_t data_end;      // Of the block that lies last.
    bool lacks_byte_counts; // Zeiss gives compressed strips the sizes that they unpack to.
} vxs_tiff_page;

typedef struct vxs_tiff_file {
    char *label; // As messages name it.
    vxs_byte_source *source;
    bool owns_source;
    uint64_t size, position;
    TIFF *tiff;
    bool is_lsm; // A directory so far has had that tag.

    vxs_tiff_directory *directories; // Filled by vxs_tiff_file_scan().
    size_t count;

    uint64_t selected;
    vxs_tiff_page page;
    unsigned char *block;
    size_t block_size;

    vxs_status read_status; // Of the source, which has then left its message.
    uint64_t wanted_size;   // Set by a read past the end.
    bool is_decoding;
    char complaint[200]; // libtiff's first since the last call.
} vxs_tiff_file;

// Opens the reader's own file, or else `name` in its folder. Needs closing also on failure.
vxs_status vxs_tiff_file_open(vxs_tiff_file *file, const vxs_reader *reader, const char *name);
void vxs_tiff_file_close(vxs_tiff_file *file);

// Lists the directories, and checks that the file holds all that they point to.
vxs_status vxs_tiff_file_scan(vxs_tiff_file *file);

vxs_status vxs_tiff_file_select(vxs_tiff_file *file, uint64_t offset);

// For a page that lacks byte counts: the most bytes that a strip can have, if it holds `unpacked`.
uint64_t vxs_tiff_file_strip_bound(const vxs_tiff_file *file, uint64_t offset, uint64_t unpacked);

// Of the selected directory. The text lasts until another is selected, and is "" if there is none.
const char *vxs_tiff_file_description(const vxs_tiff_file *file);

// Reads the tags that libtiff rounds, rejects or does not know.
vxs_status vxs_tiff_file_extras(vxs_tiff_file *file, vxs_tiff_extras *extras);

// What follows the samples of the selected directory.
typedef struct vxs_tiff_run {
    uint64_t pages; // There is room for the plain samples of so many, its own included.
    bool is_alone;  // Nothing is left of another page.
} vxs_tiff_run;
vxs_status vxs_tiff_file_run(vxs_tiff_file *file, vxs_tiff_run *run);

// Reads the selected directory's record of a microscope. Leaves `out->author` NULL without one.
vxs_status vxs_tiff_parse_vendor(vxs_tiff_file *file, vxs_tiff_description *out);

// An unsigned number of up to 8 bytes in the file's order.
uint64_t vxs_tiff_unpack(const vxs_tiff_file *file, const unsigned char *bytes, size_t size);

// Turns what went wrong in the last libtiff call into a message.
vxs_status vxs_tiff_file_failure(vxs_tiff_file *file, const char *part);

// The type that holds such samples; NULL if there is none.
const vxs_type_info *vxs_tiff_sample_type(const vxs_tiff_kind *kind);

typedef struct vxs_tiff_target {
    void *samples;
    size_t stride;                // From pixel to pixel, in samples.
    uint32_t first_plane, planes; // Which of the page's.
    uint64_t pages_on;            // Reads the samples that follow the page's own so many times.
} vxs_tiff_target;

// Decodes the selected directory, whose kind has a sample type.
vxs_status vxs_tiff_decode(vxs_tiff_file *file, vxs_tiff_target target);
