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
    uint32_t planes; // 1 if a pixel's samples are interleaved; otherwise their number.
    uint32_t block_width, block_height;
    uint64_t row_bytes; // Of a block.
    // The position and size of the samples, if they are contiguous and need no decoding. Otherwise
    // 0.
    uint64_t run_offset, run_bytes;
    uint64_t data_end;      // The end of the last block in the file.
    bool lacks_byte_counts; // Zeiss LSM files give the uncompressed size for compressed strips.
} vxs_tiff_page;

typedef struct vxs_tiff_file {
    char *label; // The name for messages.
    vxs_byte_source *source;
    bool owns_source;
    uint64_t size, position;
    TIFF *tiff;
    bool is_lsm; // Some directory read so far had VXS_TIFF_TAG_LSM.

    vxs_tiff_directory *directories; // Filled by vxs_tiff_file_scan().
    size_t count;

    uint64_t selected;
    vxs_tiff_page page;
    unsigned char *block;
    size_t block_size;

    vxs_status read_status; // A failure of `source`, whose message is already set.
    uint64_t wanted_size;   // Set by a read past the end.
    bool is_decoding;
    char complaint[200]; // libtiff's first error message since this was cleared.
} vxs_tiff_file;

// Opens the reader's own file, or else `name` in its folder. Needs closing also on failure.
vxs_status vxs_tiff_file_open(vxs_tiff_file *file, const vxs_reader *reader, const char *name);
void vxs_tiff_file_close(vxs_tiff_file *file);

// Lists the directories, and checks that the file holds all that they point to.
vxs_status vxs_tiff_file_scan(vxs_tiff_file *file);

vxs_status vxs_tiff_file_select(vxs_tiff_file *file, uint64_t offset);

// For a page without byte counts: an upper bound on the stored size of the strip at `offset`, which
// decodes to `unpacked` bytes.
uint64_t vxs_tiff_file_strip_bound(const vxs_tiff_file *file, uint64_t offset, uint64_t unpacked);

// The selected directory's ImageDescription, or "". The text is valid until another directory is
// selected.
const char *vxs_tiff_file_description(const vxs_tiff_file *file);

// Reads the tags that libtiff rounds, rejects or does not know.
vxs_status vxs_tiff_file_extras(vxs_tiff_file *file, vxs_tiff_extras *extras);

// What the file holds between the selected directory's samples and the next metadata.
typedef struct vxs_tiff_run {
    uint64_t pages; // How many uncompressed pages fit there, counting the directory's own.
    bool is_alone;  // The file is one complete page, and not a stack that was cut off.
} vxs_tiff_run;
vxs_status vxs_tiff_file_run(vxs_tiff_file *file, vxs_tiff_run *run);

// Parses the tag in which a microscope describes its stack. Leaves `out->author` NULL if the
// selected directory has no such tag.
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
    uint32_t first_plane, planes; // The range of the page's planes to decode.
    uint64_t pages_on; // For pages that share a directory: the index of the page among them.
} vxs_tiff_target;

// Decodes the selected directory, whose kind has a sample type.
vxs_status vxs_tiff_decode(vxs_tiff_file *file, vxs_tiff_target target);
