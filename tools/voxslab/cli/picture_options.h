/** The flags for pictures, which `view`, `run` and `filter` share. */
#pragma once

#include "cli/file_options.h"

#include <voxslab/io.h>

/** Zero is the default. */
typedef struct picture_options {
    vxs_picture_desc desc; /**< Without its pointers. */
    uint32_t position[3];
    size_t position_count;
    double angles[2];
    bool has_angles;
} picture_options;

/** Each is indexed by the constant and ends with NULL. */
extern const char *const picture_kinds[], *const picture_axes[], *const picture_colours[];

int read_position(const option *opt, const char *text); /**< These four into a picture_options. */
int read_camera(const option *opt, const char *text);
int read_zoom(const option *opt, const char *text);
int read_pixels(const option *opt, const char *text);
int read_colours(const option *opt, const char *text); /**< As read_choice(). */
int read_windows(const option *opt, const char *text); /**< Into a vxs_picture_desc. */

// clang-format off
/** Rows for a table of options, which fill the picture_options `p`. */
#define PICTURE_OPTIONS(p)                                                                         \
    {"picture", "KIND", read_choice, &(p).desc.kind,                                               \
     .help = "what pictures show; default: slices", .choices = picture_kinds},                     \
    {"axis", "AXIS", read_choice, &(p).desc.axis,                                                  \
     .help = "one panel across this axis, or a cut ray-cast", .choices = picture_axes},            \
    {"position", "N|X,Y,Z", read_position, &(p),                                                   \
     .help = "the slice on --axis, or a voxel; default: the middle"},                              \
    {"window", "LOW,HIGH[/...]", read_windows, &(p).desc,                                          \
     .help = "the ends of the colour map, or of each channel's"},                                  \
    {"colours", "MAP", read_colours, &(p).desc.colours,                                             \
     .help = "default: grey, and clay for a ray-cast", .choices = picture_colours},                \
    {"opacity", "LOW,HIGH", read_window, (p).desc.opacity,                                         \
     .help = "a ray-cast is clear up to LOW, opaque from HIGH"},                                   \
    {"camera", "AZIMUTH,ELEVATION", read_camera, &(p),                                             \
     .help = "in degrees from the front; default: 30,5"},                                          \
    {"zoom", "FACTOR", read_zoom, &(p), .help = "of a ray-cast; default: 1"},                      \
    {"pixels", "WIDTHxHEIGHT", read_pixels, &(p), .help = "the size of pictures"}
// clang-format on

#define PICTURE_EXTENSION ".png"
bool is_picture_path(const char *path);

/** Reports options that contradict each other, or that have no picture to act on. */
int picture_options_check(const picture_options *options, bool has_picture);

/** Reports a position outside the volume that `path` shows, and warns of an idle colour map. */
int picture_options_fit(const picture_options *options, const vxs_volume_desc *volume,
                        const char *path);

/** Points into `options`. `geometry` may be NULL. */
vxs_picture_desc picture_options_desc(const picture_options *options, const vxs_geometry *geometry);
