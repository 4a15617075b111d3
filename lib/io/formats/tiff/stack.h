// The pages that make one volume, in one file or several: the state of a TIFF reader.
#pragma once

#include "io/formats/tiff/file.h"
#include "io/formats/tiff/layout.h"

enum { VXS_TIFF_MAX_PAGES = 1 << 24 };

typedef struct vxs_tiff_place {
    uint64_t offset;   // Of the directory.
    uint32_t file;     // 0 for the reader's own; else its name is names[file - 1].
    uint32_t pages_on; // Where pages share a directory: how many come before this one.
} vxs_tiff_place;

// Buffers for pages that cannot be decoded straight into a slice.
typedef struct vxs_tiff_store vxs_tiff_store;
void vxs_tiff_store_free(vxs_tiff_store *store);

typedef struct vxs_tiff_stack {
    vxs_tiff_file own;
    vxs_tiff_file other; // The one other file that is open.
    size_t other_number;
    char **names;
    size_t name_count;

    vxs_tiff_kind kind;
    uint64_t pages;
    vxs_tiff_place *places; // One for each page.
    vxs_tiff_layout layout;
    vxs_tiff_store *store;
} vxs_tiff_stack;

// Creates an empty stack as the reader's state.
vxs_status vxs_tiff_stack_create(vxs_reader *reader, vxs_tiff_stack **out);

// Allocates `places`, filled with zeros.
vxs_status vxs_tiff_stack_reserve(vxs_reader *reader, uint64_t places);

// Opens and scans one more file. It stays open until another file is opened.
vxs_status vxs_tiff_stack_add_file(vxs_reader *reader, const char *name, vxs_tiff_file **file);

// Refuses a directory whose size or type differs from the stack's. The first call sets those.
vxs_status vxs_tiff_stack_admit(vxs_reader *reader, const vxs_tiff_file *file, size_t directory);

// Once the places are known: sets the reader's shape, type and geometry.
vxs_status vxs_tiff_stack_complete(vxs_reader *reader, const vxs_tiff_description *description);

bool vxs_tiff_kinds_match(const vxs_tiff_kind *a, const vxs_tiff_kind *b);

// Selects the directory of a page.
vxs_status vxs_tiff_stack_select(vxs_reader *reader, uint64_t page, vxs_tiff_file **file);

// After a failure, makes sure that the message starts with the reader's path. A message about
// another file of the stack starts with that file's name.
vxs_status vxs_tiff_prefix_error(const vxs_reader *reader, vxs_status status);

// Whether the caller chose a series.
bool vxs_tiff_has_series(const vxs_reader *reader);

// Refuses a series that is not among the file's `count`.
vxs_status vxs_tiff_check_series(const vxs_reader *reader, uint64_t count);

// Warns a caller who chose no series if there are several.
void vxs_tiff_tell_of_series(vxs_reader *reader, uint64_t count, bool can_join);

// Parses what a directory says of its stack, unless that is OME-XML.
vxs_status vxs_tiff_describe(const vxs_reader *reader, vxs_tiff_file *file, size_t directory,
                             vxs_tiff_description *description);

uint64_t vxs_tiff_pages_claimed(const vxs_tiff_description *description);

// On entry, `*pages` is the number of directories in a series, and the first of them is selected.
// On return it is the number of pages to read. The description's axes are adjusted to multiply to
// that number, unless the reader's descriptor says what the pages are.
vxs_status vxs_tiff_count_pages(vxs_reader *reader, vxs_tiff_file *file,
                                vxs_tiff_description *description, uint64_t *pages);

void vxs_tiff_warn_of_lone_slice(vxs_reader *reader, const char *author, uint64_t claimed);
void vxs_tiff_warn_of_stop(vxs_reader *reader, uint64_t complete, uint64_t frames);

// Adds an item for each kind of metadata in the description and in the selected directory's
// `extras`.
vxs_status vxs_tiff_read_metadata(vxs_reader *reader, vxs_tiff_file *file,
                                  const vxs_tiff_description *description,
                                  const vxs_tiff_extras *extras);

// Opens the reader's scanned file as OME-TIFF, if it is one.
vxs_status vxs_tiff_open_ome(vxs_reader *reader, bool *is_ome);
