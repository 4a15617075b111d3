// What a TIFF page's description says about its stack. The parsers read text and no file.
#pragma once

#include "io/formats/common/format.h"

// What the pages of a stack have in common.
typedef struct vxs_tiff_kind {
    uint32_t width, height;
    uint16_t samples, bits, format;
    bool is_planar; // With several samples. The pages of a stack may differ in this.
} vxs_tiff_kind;

// Where a tag's value lies in the file, and its number of elements.
typedef struct vxs_tiff_record {
    uint64_t offset, count;
} vxs_tiff_record;

// The tags that are read without libtiff; see tags.c.
typedef struct vxs_tiff_extras {
    double pixel_size[2]; // One over the resolution; 0 without one.
    uint16_t resolution_unit;
    vxs_tiff_record imagej, lsm, fluoview, metamorph_settings, metamorph_planes;
    uint64_t next_metadata; // The first directory or tag after the samples; else the file's end.
} vxs_tiff_extras;

enum { VXS_TIFF_MAX_AXES = 32 };
enum { VXS_TIFF_HEIGHT, VXS_TIFF_WIDTH, VXS_TIFF_SAMPLES, VXS_TIFF_PAGE_AXES };

// Names are 'X', 'Y', 'Z', 'C' and 'T', and '?' where the file gives no meaning.
typedef struct vxs_tiff_axis {
    char name;
    uint64_t length;
} vxs_tiff_axis;

// Kinds of metadata that a user would miss.
enum {
    VXS_TIFF_CHANNEL_NAMES,
    VXS_TIFF_SLICE_LABELS,
    VXS_TIFF_VALUE_UNIT,
    VXS_TIFF_PLANES,
    VXS_TIFF_REGIONS,
    VXS_TIFF_ANNOTATIONS,
    VXS_TIFF_INFO,
    VXS_TIFF_SETTINGS,
    VXS_TIFF_NOTES
};

// Zeros and empty texts mean that the description does not say.
typedef struct vxs_tiff_description {
    const char *author;                    // For messages; NULL if no parser knows the text.
    vxs_tiff_axis axes[VXS_TIFF_MAX_AXES]; // The axes across the pages, slowest first.
    size_t rank;
    // The names of the axes within a page. Default: 'Y', 'X' and 'C'.
    char page_axes[VXS_TIFF_PAGE_AXES];
    uint64_t repeats;     // The number of consecutive series that it describes.
    bool yields_to_pages; // If the axes and the page count disagree, ignore the axes.
    bool is_stale;        // The shape that it gives does not match the page.
    uint64_t images; // A page count that is stated apart from the axes, and may contradict them.
    // All pages' samples follow those of the first directory. Later directories belong to other
    // images.
    bool has_one_directory;

    bool uses_resolution; // The resolution tags are pixels per `units[0]`.
    bool implies_spacing; // A missing z spacing means 1, as in ImageJ.
    double spacing[3];
    double origin[3]; // The position in voxels of the coordinates' zero.
    bool is_y_inverted;
    char units[3][VXS_UNIT_SIZE];
    double time_step;
    char time_unit[VXS_UNIT_SIZE];

    double slope, intercept;
    bool has_curve; // A calibration of the values that is not a straight line.
    bool clips_at_zero;
    unsigned notes; // A bit for each kind of metadata in the enum above.
} vxs_tiff_description;

// The number of pages that the axes span.
uint64_t vxs_tiff_description_pages(const vxs_tiff_description *description);

// The index of the first axis that has this name; `rank` if there is none.
size_t vxs_tiff_find_axis(const vxs_tiff_axis *axes, size_t rank, char name);

// Replaces all axes by one that the pages run along.
void vxs_tiff_description_flatten(vxs_tiff_description *description, char name, uint64_t pages);

// Adds a faster axis, unless its length is 1.
void vxs_tiff_description_add(vxs_tiff_description *description, char name, uint64_t length);

// Sets the axes from the shape of a whole array, whose last axes must be the page's own; if they
// are not, sets `is_stale`. `channels` is the number that the caller asked for, or 0.
void vxs_tiff_description_fit(vxs_tiff_description *description, const vxs_tiff_axis *array,
                              size_t rank, const vxs_tiff_kind *kind, uint32_t channels);

// Sets the reader's geometry and scaling. Its shape is set already.
void vxs_tiff_description_apply(const vxs_tiff_description *description,
                                const vxs_tiff_extras *extras, vxs_reader *reader);

// Reads decimal digits, and saturates. `*end` is `text` if there are none.
uint64_t vxs_tiff_parse_count(const char *text, const char **end);

// A finite number, or else 0.
double vxs_tiff_parse_real(const char *text);

// Copies text up to one of the `stops`, and decodes the escapes of Java and JSON into UTF-8.
// What does not fit is left out. Returns where it stopped.
const char *vxs_tiff_parse_text(const char *text, const char *stops, char out[VXS_UNIT_SIZE]);

// As vxs_tiff_parse_text(), for a unit. "pixel" and the like give an empty unit.
void vxs_tiff_parse_unit(const char *value, const char *stops, char unit[VXS_UNIT_SIZE]);

// Each leaves `out->author` NULL if the text is not in its form.
void vxs_tiff_parse_imagej(const char *text, const vxs_tiff_kind *kind, vxs_tiff_description *out);
void vxs_tiff_parse_shaped(const char *text, const vxs_tiff_kind *kind, uint32_t channels,
                           vxs_tiff_description *out);
