// Where a volume's voxels lie in a buffer or an image.
#pragma once

#include "plan/limits.h"
#include "support/checked.h"
#include "support/types.h"

enum {
    VXS_MAX_AXIS = 1 << 29, // Twice an axis, or the values of a row, then fit a kernel's int.
    VXS_TEXEL_VALUES = 4,
    VXS_WIDEST_VECTOR_BYTES = 128,
};

// An image has at most 32 bits a channel, so four 64-bit values span two texels.
static inline uint32_t vxs_texel_span(uint32_t type)
{
    return vxs_type_bytes(type) == 8 ? 2 : 1;
}

typedef struct vxs_layout_request {
    uint32_t size[3];
    uint32_t channels, type, storage;
    bool dense;      // A buffer without padding.
    uint32_t planes; // An array volume's components, and then `channels` is 1. Else 0.
} vxs_layout_request;

// An array volume is stored like a volume of one channel that is `planes` times as high: row y of
// component c is row y * planes + c of its slice. So size[1] counts rows, not voxels.
//
// In an image, each slice is one tile of the texture.
typedef struct vxs_layout {
    uint32_t size[3];
    uint32_t channels, type;
    uint32_t planes;  // An array volume's components; 0 for any other volume.
    uint32_t kind;    // A VXS_LAYOUT_*.
    uint32_t stride;  // Stored values for each voxel. In an image, three channels take four.
    uint32_t pitch;   // Voxels in a buffer's row, or texels in a tile's.
    uint32_t columns; // Tiles side by side; 0 for a buffer.
    uint32_t image_width, image_height;
    uint32_t misalignment; // The address of the caller's memory modulo VXS_WIDEST_VECTOR_BYTES.
    uint64_t bytes;
} vxs_layout;

// Plans the volume as one allocation. If the device cannot hold that, the message gives the need,
// the limit and what to change.
vxs_status vxs_layout_plan(const vxs_limits *limits, const vxs_layout_request *request,
                           vxs_layout *out);

// Like vxs_layout_plan(), but fails only if even one slice is too large. The result may be too
// large for one allocation, and then serves as the input of vxs_layout_of_slices().
vxs_status vxs_layout_plan_in_slabs(const vxs_limits *limits, const vxs_layout_request *request,
                                    vxs_layout *out);

// Whether one allocation on the device can hold the layout.
bool vxs_layout_fits(const vxs_limits *limits, const vxs_layout *layout);

// The layout of a slab of `slices` slices, whose rows are laid out as in `layout`. It fits one
// allocation for any number up to vxs_layout_most_slices().
vxs_layout vxs_layout_of_slices(const vxs_limits *limits, const vxs_layout *layout,
                                uint32_t slices);
uint64_t vxs_layout_most_slices(const vxs_limits *limits, const vxs_layout *layout);

// The voxels in a buffer's row, with padding. Rows start on a cache line where that wastes little,
// and always on a multiple of four voxels.
uint32_t vxs_layout_padded_pitch(uint32_t nx);

// The layout of the same voxels in an unpadded buffer of `type`.
vxs_layout vxs_layout_dense(const vxs_layout *layout, uint32_t type);

// The layout of a buffer whose rows have the same padding as those of `layout`.
vxs_layout vxs_layout_as_buffer(const vxs_layout *layout);

// Rearranges an image so that `columns` tiles lie side by side.
void vxs_layout_set_columns(vxs_layout *layout, uint32_t columns);

// The rows that a slice has for each y.
static inline uint32_t vxs_layout_planes(const vxs_layout *layout)
{
    return layout->planes ? layout->planes : 1;
}

static inline uint32_t vxs_layout_ny(const vxs_layout *layout)
{
    return layout->size[1] / vxs_layout_planes(layout);
}

static inline bool vxs_layout_is_image(const vxs_layout *layout)
{
    return layout->kind != VXS_LAYOUT_BUFFER;
}

// Whether it is a buffer that holds the voxels and nothing between them.
static inline bool vxs_layout_is_dense(const vxs_layout *layout)
{
    return !vxs_layout_is_image(layout) && layout->pitch == layout->size[0] &&
           layout->stride == layout->channels;
}

// The size of one copy of the values, without padding.
static inline uint64_t vxs_layout_value_bytes(const vxs_layout *layout)
{
    return vxs_product(layout->size) * layout->channels * vxs_type_bytes(layout->type);
}

// The sizes of one row and of one slice, with their padding.
uint64_t vxs_layout_row_bytes(const vxs_layout *layout);
uint32_t vxs_layout_row_voxels(const vxs_layout *layout);
uint64_t vxs_layout_slice_bytes(const vxs_layout *layout);

// "129x256x64", "129x256x64 RGBA", "129x256x64 [19]" and the like, returned by value for messages.
typedef struct vxs_shape_text {
    char text[80];
} vxs_shape_text;
vxs_shape_text vxs_size_name(const uint32_t size[3]);
vxs_shape_text vxs_layout_name(const vxs_layout *layout);
