// Where each sample of each page belongs in the volume, for any order of the axes.
#pragma once

#include "io/formats/tiff/description.h"

// A position, or a step, in the file's order and in the volume's.
typedef struct vxs_tiff_offsets {
    uint64_t from, to;
} vxs_tiff_offsets;

// Some of the axes, slowest first. There is at least one.
typedef struct vxs_tiff_walk {
    size_t rank;
    uint64_t count; // The product of the lengths.
    uint64_t lengths[VXS_TIFF_MAX_AXES + VXS_TIFF_PAGE_AXES];
    vxs_tiff_offsets steps[VXS_TIFF_MAX_AXES + VXS_TIFF_PAGE_AXES];
} vxs_tiff_walk;

// A slice is made of one *group* of pages, each of which gives one *piece* of it. If z or time
// runs within the pages, each page holds a piece of several slices, which are its *layers*.
typedef struct vxs_tiff_layout {
    vxs_shape shape;
    vxs_tiff_walk groups; // From pages to slices.
    vxs_tiff_walk pages;  // Of a group: from pages to a slice's samples.
    vxs_tiff_walk layers; // From a page's samples to slices.
    vxs_tiff_walk piece;  // From a page's samples to a slice's.
    uint32_t planes;      // Past 1, so many planes of each directory count as pages.
    bool is_upright;      // A page's rows are the slice's rows.
} vxs_tiff_layout;

// The axes of the description span the `pages`, unless the caller chose what those are.
vxs_status vxs_tiff_lay_out(vxs_reader *reader, const vxs_tiff_description *description,
                            const vxs_tiff_kind *kind, uint64_t pages, vxs_tiff_layout *layout);

// The position of the walk's element `number`.
vxs_tiff_offsets vxs_tiff_walk_to(const vxs_tiff_walk *walk, uint64_t number);

// The number of the group that holds a slice.
uint64_t vxs_tiff_group_of(const vxs_tiff_layout *layout, uint64_t slice);
