// The pages that make one volume, in one file or several: the state of a TIFF reader.
#pragma once

#include "io/formats/tiff/file.h"

enum { VXS_TIFF_MAX_PAGES = 1 << 24 };

typedef struct vxs_tiff_place {
    uint64_t offset; // Of the directory.
    size_t file;     // 0 for the reader's own; else its name is names[file - 1].
} vxs_tiff_place;

enum { VXS_TIFF_ROW, VXS_TIFF_CHANNEL, VXS_TIFF_SLICE, VXS_TIFF_FRAME, VXS_TIFF_ROLES };

typedef struct vxs_tiff_stack {
    vxs_tiff_file own;
    vxs_tiff_file other; // The one other file that is open.
    size_t other_number;
    char **names;
    size_t name_count;

    vxs_tiff_kind kind;
    uint64_t pages;
    vxs_tiff_place *places; // One for each page, or only the first's.
    bool has_one_directory;
    bool has_planes_as_pages; // The only page's planes of samples are what the axes count.
    uint64_t lengths[VXS_TIFF_ROLES], strides[VXS_TIFF_ROLES]; // Strides are in pages.
} vxs_tiff_stack;

// Makes an empty one the reader's state.
vxs_status vxs_tiff_stack_create(vxs_reader *reader, vxs_tiff_stack **out);

// Makes room for so many places, all zero.
vxs_status vxs_tiff_stack_reserve(vxs_reader *reader, uint64_t places);

// Opens and scans one more file. It stays open until the next.
vxs_status vxs_tiff_stack_add_file(vxs_reader *reader, const char *name, vxs_tiff_file **file);

// Refuses a directory of another kind than the stack's. The first one gives the kind.
vxs_status vxs_tiff_stack_admit(vxs_reader *reader, const vxs_tiff_file *file, size_t directory);

// Once the places are known: sets the reader's shape, type and geometry.
vxs_status vxs_tiff_stack_complete(vxs_reader *reader, const vxs_tiff_description *description);

bool vxs_tiff_kinds_match(const vxs_tiff_kind *a, const vxs_tiff_kind *b);

// Refuses a series that is not among the file's `count`, and notes that there are several.
vxs_status vxs_tiff_check_series(vxs_reader *reader, uint64_t count);

// Parses the description of a directory as ImageJ's or tifffile's.
vxs_status vxs_tiff_describe(const vxs_reader *reader, vxs_tiff_file *file, size_t directory,
                             vxs_tiff_description *description);

// Whether there is room for `pages` pages from the selected one's samples on.
bool vxs_tiff_holds_run(const vxs_tiff_file *file, uint64_t pages);

// Opens the reader's scanned file as OME-TIFF, if it is one.
vxs_status vxs_tiff_open_ome(vxs_reader *reader, bool *is_ome);
