// Where each sample of each page belongs in the volume, for any order of the axes.
#pragma once

#include "io/formats/tiff/description.h"

// A position, or a step, in the file's order and in the volume's.
typedef struct vxs_tiff_offsets {
    uint64_t from, to;
} vxs_tiff_offsets;

// A subset of the axes, slowest first, that is iterated over as one index. It has at least one
// axis.
typedef struct vxs_tiff_walk {
    size_t rank;
    uint64_t count; // The product of the lengths.
    uint64_t lengths[VXS_TIFF_MAX_AXES + VXS_TIFF_PAGE_AXES];
    vxs_tiff_offsets steps[VXS_TIFF_MAX_AXES + VXS_TIFF_PAGE_AXES];
} vxs_tiff_walk;

// A slice is assembled from one *group* of pages, such as a page for each channel. Each page gives
// one *piece* of the slice. If z or time runs within the pages, a page holds pieces of several
// slices, and these are its *layers*. Each walk maps an offset in the file's order to one in the
// volume's.
typedef struct vxs_tiff_layout {
    vxs_shape shape;
    vxs_tiff_walk groups; // Each group's first page, and its first slice.
    vxs_tiff_walk pages;  // Each page of a group, and its piece's start in a slice.
    vxs_tiff_walk layers; // Each layer's start in a page, and its slice in the group.
    vxs_tiff_walk piece;  // Each sample of a piece, in the page and in the slice.
    uint32_t planes;      // If more than 1, each directory counts as this many pages, one a plane.
    bool is_upright;      // A page's rows are the slice's rows.
} vxs_tiff_layout;

// Works out the layout, and sets the reader's shape. The description's axes must multiply to
// `pages`, unless the reader's descriptor says what the pages are.
vxs_status vxs_tiff_lay_out(vxs_reader *reader, const vxs_tiff_description *description,
                            const vxs_tiff_kind *kind, uint64_t pages, vxs_tiff_layout *layout);

// The position of the walk's element `number`.
vxs_tiff_offsets vxs_tiff_walk_to(const vxs_tiff_walk *walk, uint64_t number);

// The number of the group that holds a slice.
uint64_t vxs_tiff_group_of(const vxs_tiff_layout *layout, uint64_t slice);
