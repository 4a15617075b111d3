/** The flags for pictures, which `view`, `run` and `filter` share. */
#pragma once

#include "cli/file_options.h"

#include <voxslab/io.h>

/** Zero is the default. */
typedef struct picture_options {
    vxs_picture_desc desc; /**< picture_options_desc() adds the pointers. */
    uint32_t position[3];
    size_t position_count;
    double angles[2];
    bool has_angles, has_scale_bar, has_orientation;
    const char *labels; /**< A path. */
    uint32_t labels_frame;
    bool has_labels_frame; /**< Without it, the labels must not be a series. */
} picture_options;

/** Each is indexed by the constant and ends with NULL. */
extern const char *const picture_kinds[], *const picture_axes[], *const picture_colours[];
extern const char *const picture_windows[]; /**< Its first entry is VXS_WINDOW_LUNG. */

int read_position(const option *opt, const char *text); /**< These five into a picture_options. */
int read_camera(const option *opt, const char *text);
int read_zoom(const option *opt, const char *text);
int read_pixels(const option *opt, const char *text);
int read_label_fill(const option *opt, const char *text);
int read_colours(const option *opt, const char *text); /**< As read_choice(). */
int read_windows(const option *opt, const char *text); /**< Into a vxs_picture_desc. */

// clang-format off
/** Rows for a table of options, which fill the picture_options `p`. */
#define PICTURE_OPTIONS(p)                                                                         \
    {"picture", "KIND", read_choice, &(p).desc.kind,                                               \
     .help = "what pictures show; default: slices", .choices = picture_kinds},                     \
    {"axis", "AXIS", read_choice, &(p).desc.axis,                                                  \
     .help = "draw only the panel across this axis, or cut a ray-cast", .choices = picture_axes},  \
    {"position", "N|X,Y,Z", read_position, &(p),                                                   \
     .help = "the slice along --axis, or a voxel; default: the middle"},                           \
    {"window", "LOW,HIGH[/...]|NAME", read_windows, &(p).desc,                                     \
     .help = "the value range shown, one for each channel, or a CT preset",                        \
     .choices = picture_windows},                                                                  \
    {"colours", "MAP", read_colours, &(p).desc.colours,                                            \
     .help = "the colour map; default: grey, or clay for a ray-cast", .choices = picture_colours}, \
    {"opacity", "LOW,HIGH", read_window, (p).desc.opacity,                                         \
     .help = "a ray-cast is transparent up to LOW, opaque from HIGH"},                             \
    {"camera", "AZIMUTH,ELEVATION", read_camera, &(p),                                             \
     .help = "a ray-cast's view, in degrees from the front; default: 30,5"},                       \
    {"zoom", "FACTOR", read_zoom, &(p), .help = "magnify a ray-cast; default: 1"},                 \
    {"pixels", "WIDTHxHEIGHT", read_pixels, &(p), .help = "the size of pictures"},                 \
    {"scale-bar", .target = &(p).has_scale_bar, .help = "draw a scale bar"},                       \
    {"orientation", .target = &(p).has_orientation,                                                \
     .help = "mark the panels' edges with R, L, A, P, S and I"}

/** Further rows, for the commands that draw with picture_options_draw(). */
#define LABEL_OPTIONS(p)                                                                           \
    {"labels", "FILE", read_text, &(p).labels, .help = "outline this file's labels in pictures"},  \
        LABEL_FILL_OPTION(p)
#define LABEL_FILL_OPTION(p)                                                                       \
    {"label-fill", "OPACITY", read_label_fill, &(p),                                               \
     .help = "fill the outlines with this opacity, 0 to 1; default: 0"}
// clang-format on

#define PICTURE_EXTENSION ".png"
bool is_picture_path(const char *path);

/** Reports options that contradict each other, or that have no picture to act on. */
int picture_options_check(const picture_options *options, bool has_picture);

/** Points into `options`. `geometry` may be NULL. */
vxs_picture_desc picture_options_desc(const picture_options *options, const vxs_geometry *geometry);

/* These need the file add-on. */

/** Reports what does not suit the volume that `path` shows, such as a position outside it or labels
 *  on another grid. Warns if --colours would have no effect. */
int picture_options_fit(const picture_options *options, const vxs_volume_desc *volume,
                        const vxs_geometry *geometry, const char *path);

/** Loads the labels, if any, and writes the picture. `info` may be NULL. */
vxs_status picture_options_draw(const picture_options *options, vxs_volume *volume,
                                const vxs_geometry *geometry, const char *path,
                                vxs_picture_info *info);

/** A stored type that holds each of a file's labels exactly. */
uint32_t label_type(const vxs_file_info *file);
