/** Volume files and pictures: the add-on library voxslab-io.
 *
 *  Readers and writers stream a file slice by slice and need no device. A slice is nx*ny voxels,
 *  x fastest, of `channels` interleaved values. Slices run through z, then through the frames.
 *
 *      vxs_reader_open("head.nii.gz", NULL, &reader);
 *      const vxs_file_info *in = vxs_reader_describe(reader);
 *      ... create a volume of in->nx, in->ny, in->nz and in->channels ...
 *      vxs_reader_load(reader, vol);
 *      vxs_volume_save(vol, "out.nii.gz", VXS_WRITER_DESC(.geometry = in->geometry));
 *      vxs_reader_destroy(reader);
 *
 *  Failures and structs follow voxslab.h. A message is one line that starts with the file's name.
 *  A reader or writer has one user at a time.
 *
 *  With ranks (voxslab/ranks.h), all of them make each call that takes a volume. Those that load,
 *  store or save end with vxs_context_agree(), so that all get the same status. */
#ifndef VOXSLAB_IO_H
#define VOXSLAB_IO_H

#include <voxslab/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_reader vxs_reader;
typedef struct vxs_writer vxs_writer;
typedef struct vxs_picture vxs_picture;

/* What a file holds --------------------------------------------------------------------------- */

/** A sample type's name as in NumPy, such as "int16"; NULL for an unknown type. */
VXS_API const char *vxs_sample_type_name(uint32_t type);

/** The sample type of that name. The message of a refusal lists the names. */
VXS_API vxs_status vxs_sample_type_parse(const char *name, uint32_t *type);

/* Reading ------------------------------------------------------------------------------------- */

/** What the pages of a TIFF file are. */
enum { VXS_PAGES_AUTO = 0, VXS_PAGES_SLICES = 1, VXS_PAGES_FRAMES = 2, VXS_PAGES_CHANNELS = 3 };

typedef struct vxs_reader_desc {
    uint32_t struct_size; /**< Set by VXS_READER_DESC(). */
    /** Claims the last of up to three .npy axes, or an axis that a TIFF or NRRD file leaves open,
     *  as this many channels. With 1, a .npy file of four axes is (frames, nz, ny, nx), unless the
     *  last has length 1. Any other file must have that many. Default: as the file says. */
    uint32_t channels;
    uint64_t max_bytes; /**< The most that one frame may take as floats. Default: 64 GiB. */
    vxs_log_fn log;     /**< Warned of values that are rounded; informed of what was assumed. */
    void *log_user;
    uint32_t series; /**< Which image of a file that holds several, from 0. */
    uint32_t pages;  /**< A VXS_PAGES_*. Default: as the file says, else slices. */
    /** nx, ny, nz and frames. With an nx, the file has no header: it is `raw_offset` bytes, then
     *  exactly these voxels, with `channels` interleaved. The other three default to 1. */
    uint32_t raw_size[4];
    uint32_t raw_type;       /**< A sample type. Default: VXS_FLOAT32. */
    uint32_t raw_big_endian; /**< Default: little-endian. */
    uint64_t raw_offset;
    /** `series` is the caller's choice also if it is 0. Without a choice, a file of several images
     *  gets a warning, and `pages` joins the stacks that were appended to one another. */
    uint32_t has_series;
    uint32_t unused; /**< Must be zero. */
    /** Told how many slices vxs_reader_load() has read. Nonzero cancels. It gets `log_user`. */
    vxs_progress_fn progress;
} vxs_reader_desc;
#define VXS_READER_DESC(...)                                                                       \
    (&(vxs_reader_desc){.struct_size = sizeof(vxs_reader_desc), __VA_ARGS__})

/** A choice that a file left open. */
typedef struct vxs_assumption {
    const char *text;
    const char *flag; /**< What changes it in the tool, such as "--series N"; NULL if nothing. */
} vxs_assumption;

typedef struct vxs_file_info {
    uint32_t nx, ny, nz, channels, frames;
    uint32_t type;                /**< The sample type in the file. */
    uint32_t is_scaled;           /**< Values are samples times a slope plus an intercept. */
    const char *format;           /**< As from vxs_path_format(). */
    const vxs_geometry *geometry; /**< Never NULL. */
    /** How many of x, y and z the file has, 1 to 3: a 2D array has 2, and one of 1 slice has 3. */
    uint32_t dimensions;
    uint32_t assumption_count;
    const vxs_assumption *assumptions;
    uint32_t is_wide;        /**< NIfTI-2 or BigTIFF. */
    double slope, intercept; /**< 1 and 0 unless `is_scaled`. */
    /** All else that the file says of its values, such as NIfTI's intent and NRRD's keys, for
     *  vxs_writer_desc; or NULL. The string is opaque, but may be copied and stored. */
    const char *metadata;
    /** The type that holds the values: `type`, or if it is scaled float32, or float64 for that. */
    uint32_t value_type;
} vxs_file_info;

/** Opens a file, or a folder of TIFF slices, tells its format by content, and checks its header.
 *  `desc` may be NULL; only its callbacks are kept. The caller destroys the reader.
 *  @retval VXS_ERR_IO           It cannot be read, or is cut off or inconsistent.
 *  @retval VXS_ERR_UNSUPPORTED  Its format or sample type is not one of ours.
 *  @retval VXS_ERR_TOO_LARGE    A frame is past `max_bytes`, or an axis past 2^29. */
VXS_API vxs_status vxs_reader_open(const char *path, const vxs_reader_desc *desc, vxs_reader **out);

/** Accepts NULL. */
VXS_API void vxs_reader_destroy(vxs_reader *reader);

/** Lives, with all that it points to, as long as `reader`. */
VXS_API const vxs_file_info *vxs_reader_describe(const vxs_reader *reader);

/** The assumptions that may surprise, with the flags that change them, as one line; or NULL. It
 *  belongs to the reader, and holds until the next such call. */
VXS_API const char *vxs_reader_warning(vxs_reader *reader);

/** Reads the next `slices` slices. Reading the file's last slice also verifies its checksum.
 *  @retval VXS_ERR_IO  The file is damaged. `values` may then be partly written. */
VXS_API vxs_status vxs_reader_read(vxs_reader *reader, uint32_t slices, float *values);

/** For vxs_reader_read_as(): the file's own sample type, without its slope and intercept.
 *  For vxs_volume_save(): the volume's stored type. */
enum { VXS_AS_STORED = 255 };

/** The same in any sample type, without passing through float32. Rounds as writers do. */
VXS_API vxs_status vxs_reader_read_as(vxs_reader *reader, uint32_t slices, uint32_t type,
                                      void *values);

/** Moves to slice `z` of a frame. Going back in a gzip stream inflates it again from its start. */
VXS_API vxs_status vxs_reader_seek(vxs_reader *reader, uint32_t frame, uint32_t z);

/** From now on reads only that channel of the file, and describes itself as having one. */
VXS_API vxs_status vxs_reader_pick_channel(vxs_reader *reader, uint32_t channel);

/** Verifies the length and checksum of a file that was not read to its last slice. */
VXS_API vxs_status vxs_reader_verify(vxs_reader *reader);

/** Reads the next frame into a volume of the same size and channels, a few slices at a time.
 *  Every value that the volume's type can hold arrives exactly. A damaged file leaves the volume
 *  partly filled. Each rank has a reader of its own, and reads only its share. */
VXS_API vxs_status vxs_reader_load(vxs_reader *reader, vxs_volume *vol);

/** The values of one frame, in all its channels. The first three are NaN if it has no number. */
typedef struct vxs_frame_info {
    double minimum, maximum, mean;    /**< NaNs are left out. */
    uint64_t number_count, nan_count; /**< Values that are not NaN, and those that are. */
    /** A double rounds 64-bit integers. If the file holds those and is not scaled, `is_exact` is
     *  set, and these are the extremes. Cast them to int64_t for VXS_INT64. */
    uint64_t exact_minimum, exact_maximum;
    uint32_t is_exact;
} vxs_frame_info;

/** Reads the next frame on the host, a few slices at a time, and sums it up. `*out` belongs to the
 *  reader, and holds until the next such call. On failure it is NULL.
 *  @retval VXS_ERR_INVALID  The next slice is not the first of a frame. */
VXS_API vxs_status vxs_reader_summarise(vxs_reader *reader, const vxs_frame_info **out);

/* Files in chains (chain.h) ------------------------------------------------------------------- */

/** For a chain's read callback: seeks and reads. Each `cursor` above 0 opens the file again when it
 *  first occurs, so that a gzip stream is inflated once for each. */
VXS_API vxs_status vxs_reader_read_at(vxs_reader *reader, uint32_t cursor, uint32_t frame,
                                      uint32_t z, uint32_t slices, uint32_t type, void *values);

/** Opens a further input, with the callbacks of `first`. A file of the same format also gets its
 *  other options, but its `channels` only if the sizes would differ without: a mask may have none.
 *  The caller destroys the reader, which does not depend on `first`. */
VXS_API vxs_status vxs_reader_open_like(const char *path, const vxs_reader *first,
                                        vxs_reader **out);

/** For `read_weights` and `read_grid` in vxs_op_desc, where names are paths. They ignore `user`. */
VXS_API vxs_status vxs_read_weights(void *user, const char *path, uint32_t size[3], double *weights,
                                    size_t capacity);
VXS_API vxs_status vxs_read_grid(void *user, const char *path, uint32_t size[3],
                                 vxs_geometry *geometry);

/* Names of labels ----------------------------------------------------------------------------- */

typedef struct vxs_label_names vxs_label_names;

/** Reads a text file in UTF-8, of at most 64 MiB, with a label and its name on each line.
 *  docs/reference/operations/measure.md lists the forms that it may have. The caller destroys the
 * names.
 *  @retval VXS_ERR_INVALID  It is no such table; the message gives the line. */
VXS_API vxs_status vxs_label_names_load(const char *path, vxs_label_names **out);

/** Lives as long as `names`; NULL if the label has no name. */
VXS_API const char *vxs_label_names_find(const vxs_label_names *names, uint32_t label);

/** Accepts NULL. */
VXS_API void vxs_label_names_destroy(vxs_label_names *names);

/* Writing ------------------------------------------------------------------------------------- */

/** How NRRD, TIFF and VTK files hold their samples. Elsewhere the extension says it. */
enum {
    VXS_ENCODING_AUTO = 0,
    VXS_ENCODING_RAW = 1,
    VXS_ENCODING_COMPRESSED = 2,
    VXS_ENCODING_TEXT = 3
};

typedef struct vxs_writer_desc {
    uint32_t struct_size; /**< Set by VXS_WRITER_DESC(). */
    uint32_t nx, ny, nz;  /**< Default: 1. */
    uint32_t channels;    /**< Default: 1. */
    uint32_t frames;      /**< Default: 1. */
    /** A sample type. Values round to nearest even; integer types saturate, and store NaN as 0.
     *  Default: VXS_FLOAT32. */
    uint32_t type;
    uint32_t unused;              /**< Must be zero. */
    const vxs_geometry *geometry; /**< Default: none. */
    vxs_log_fn log;               /**< Warned of values, geometry and metadata that are lost. */
    void *log_user;
    uint32_t encoding; /**< A VXS_ENCODING_*. One that the format lacks is refused. */
    uint32_t is_wide;  /**< NIfTI-2 or BigTIFF. Default: only where the size needs it. */
    /** With a slope, what is written stands for itself times the slope plus the intercept. NIfTI
     *  records the two. Other formats apply them, and hold floats. */
    double slope, intercept;
    /** Of the file that the values come from. What is still true is kept if the format has a place
     *  for it, and `log` is warned of the rest. Default: none. */
    const char *metadata;
    /** The VXS_CHANGED_* since that file. Another size, type, or number of channels or frames is
     *  noticed without it. */
    uint64_t changes;
    /** How many of x, y and z a .npy file has: 2 gives the shape (ny, nx) if nz is 1. Axes that are
     *  longer than 1 are never left out. Default: 3. */
    uint64_t dimensions;
    /** Told how many slices vxs_writer_store() has written. Nonzero cancels. It gets `log_user`. */
    vxs_progress_fn progress;
} vxs_writer_desc;
#define VXS_WRITER_DESC(...)                                                                       \
    (&(vxs_writer_desc){.struct_size = sizeof(vxs_writer_desc), __VA_ARGS__})

/** Says whether vxs_writer_open() would succeed, and leaves nothing behind. Logs nothing. */
VXS_API vxs_status vxs_writer_check(const char *path, const vxs_writer_desc *desc);

/** Starts a file under a temporary name beside `path`, whose extension, in any letter case, gives
 *  the format. `desc` may be NULL; only its callbacks are kept. The caller destroys the writer.
 *  @retval VXS_ERR_IO           The folder cannot be written, or its disk is too full.
 *  @retval VXS_ERR_UNSUPPORTED  The extension is not ours, or the format cannot hold it. */
VXS_API vxs_status vxs_writer_open(const char *path, const vxs_writer_desc *desc, vxs_writer **out);

/** The type in the file: the one asked for, or a wider one where the format lacks that. */
VXS_API uint32_t vxs_writer_sample_type(const vxs_writer *writer);

/** Writes the next `slices` slices. After a failure the file can no longer be finished. */
VXS_API vxs_status vxs_writer_write(vxs_writer *writer, uint32_t slices, const float *values);

/** The same from any sample type, without passing through float32. */
VXS_API vxs_status vxs_writer_write_as(vxs_writer *writer, uint32_t slices, uint32_t type,
                                       const void *values);

/** Writes the next `slices` slices of `reader`, which must have the same nx, ny and channels.
 *  Samples are copied as they are, unless the reader has a slope and intercept that the writer was
 *  not given; those are then applied in float64. A failure may leave some slices copied. */
VXS_API vxs_status vxs_writer_copy(vxs_writer *writer, vxs_reader *reader, uint32_t slices);

/** Writes a volume of the same size and channels as the next frame, a few slices at a time.
 *  A rank that writes no file passes NULL for `writer`, and only hands over its slices. */
VXS_API vxs_status vxs_writer_store(vxs_writer *writer, vxs_volume *vol);

/** After the last slice: completes the file and gives it its name, replacing any older one. If
 *  that fails, the older one is still whole. */
VXS_API vxs_status vxs_writer_finish(vxs_writer *writer);

/** Removes the file unless it was finished. Accepts NULL. */
VXS_API void vxs_writer_destroy(vxs_writer *writer);

/** Opens, stores and finishes. The size and channels are the volume's. With a NULL `desc` the file
 *  holds float32, or the volume's type if that has more digits. Only rank 0 touches the file. */
VXS_API vxs_status vxs_volume_save(vxs_volume *vol, const char *path, const vxs_writer_desc *desc);

/** The length of the extension that ends `path`, such as 7 for ".nii.gz"; 0 if it is not ours. */
VXS_API size_t vxs_path_extension_length(const char *path);

/** The format that the extension names, such as "npy" or "nifti", as a static string; or NULL. */
VXS_API const char *vxs_path_format(const char *path);

/* Pictures ------------------------------------------------------------------------------------ */

enum {
    VXS_PICTURE_SLICES = 0,
    VXS_PICTURE_MAXIMUM = 1, /**< These two are projections, as by vxs_op_project(). */
    VXS_PICTURE_MEAN = 2,
    VXS_PICTURE_RAYCAST = 3 /**< Shaded surfaces, as by vxs_op_raycast(). */
};

enum { VXS_ACROSS_ALL = 0, VXS_ACROSS_X = 1, VXS_ACROSS_Y = 2, VXS_ACROSS_Z = 3 };

/** Colour maps, from low to high. They serve one channel; several are their own colours. */
enum {
    VXS_COLOURS_AUTO = 0, /**< Grey, and clay for a ray-cast. */
    VXS_COLOURS_GREY = 1,
    VXS_COLOURS_EMBER = 2, /**< Through purple and orange to yellow. */
    VXS_COLOURS_OCEAN = 3, /**< Through blue and green to yellow. */
    VXS_COLOURS_CLAY = 4,  /**< From brown to ivory. */
    /** From blue through white to red. Slices and projections get a window centred on zero. */
    VXS_COLOURS_SIGNED = 5,
    /** Values are labels: 0 is black, and any other whole number has a colour that depends on it
     *  alone. For slices and maximum projections, which then have no window. */
    VXS_COLOURS_LABELS = 6
};

/** The usual windows for CT, with their level and width in Hounsfield units. */
enum {
    VXS_WINDOW_AUTO = 0,
    VXS_WINDOW_LUNG = 1,        /**< -600, 1500 */
    VXS_WINDOW_MEDIASTINUM = 2, /**< 50, 350 */
    VXS_WINDOW_SOFT_TISSUE = 3, /**< 50, 400 */
    VXS_WINDOW_LIVER = 4,       /**< 30, 150 */
    VXS_WINDOW_BONE = 5,        /**< 400, 1800 */
    VXS_WINDOW_BRAIN = 6,       /**< 40, 80 */
    VXS_WINDOW_STROKE = 7       /**< 40, 40 */
};

/** What is drawn beside the panels of slices and projections. */
enum {
    /** Needs the spacing and its unit. A geometry with a transform but no unit is taken as mm. */
    VXS_ANNOTATE_SCALE_BAR = 1,
    VXS_ANNOTATE_ORIENTATION = 2 /**< R, L, A, P, S and I at the edges. Needs a transform. */
};

enum { VXS_PICTURE_LEAST_SIDE = 64, VXS_PICTURE_MOST_SIDE = 4096 };

typedef struct vxs_picture_desc {
    uint32_t struct_size; /**< Set by VXS_PICTURE_DESC(). */
    uint32_t kind;        /**< Slices, a projection or a ray-cast. */
    /** The values at the ends of the colour map. Default, when equal: what suits the picture. */
    float window[2];
    const vxs_geometry *geometry; /**< Gives proportions and orientation. Default: cubic voxels. */
    /** A VXS_ACROSS_*: one panel across that axis, not all three. A ray-cast is cut open there. */
    uint32_t axis;
    uint32_t colours;       /**< A VXS_COLOURS_*. */
    uint32_t width, height; /**< In pixels: both, or neither for a size that suits the volume. */
    /** A ray-cast's values are clear up to the first and opaque from the second. Default, when
     *  equal: around Otsu's level. */
    float opacity[2];
    double zoom; /**< Of a ray-cast, 0.01 to 100. Default: 1. */
    /** x, y and z of the slices or the cut; with `axis`, only that one. Default: the middle. */
    const uint32_t *position;
    /** The camera's azimuth, from the subject's front towards the right, and its elevation, in
     *  degrees. Default: 30 and 5. */
    const double *angles;
    /** A window for each of several channels, which comes before `window`. A ray-cast scales each
     *  onto `window` before `opacity` applies. Default: `window` if that is given; else each
     *  channel's own, if they differ much. */
    float channel_windows[3][2];
    uint32_t window_preset; /**< A VXS_WINDOW_*, which gives the default of `window`. */
    uint32_t annotations;   /**< Any of the VXS_ANNOTATE_*. */
    double label_fill;      /**< The opacity inside the outlines of `labels`, from 0 to 1. */
    /** Whole numbers in one channel, on the grid of the volume; see vxs_geometry_check_same(). They
     *  are outlined over slices, in the colours of VXS_COLOURS_LABELS. A projection shows the
     *  greatest label of each line. A job's output keeps this pointer. */
    vxs_volume *labels;
} vxs_picture_desc;
#define VXS_PICTURE_DESC(...)                                                                      \
    (&(vxs_picture_desc){.struct_size = sizeof(vxs_picture_desc), __VA_ARGS__})

/** Says whether a picture can be written at `path`, and leaves nothing behind. */
VXS_API vxs_status vxs_picture_check(const char *path);

/** Says whether `desc`, which may be NULL, suits a volume whose nx, ny and nz are `size`. A
 *  ray-cast's opacity and angles are checked only when it is made. */
VXS_API vxs_status vxs_picture_check_desc(const vxs_picture_desc *desc, const uint32_t size[3]);

/** Writes a PNG, by default of the three slices through the middle. Only what it shows leaves the
 *  device. `desc` may be NULL. Only rank 0 touches the file. An array volume is refused. */
VXS_API vxs_status vxs_picture_save(vxs_volume *vol, const char *path,
                                    const vxs_picture_desc *desc);

/** The same in two halves. Creating uses the device, and keeps no pointer into `vol` or `desc`.
 *  Writing needs no device and no other rank, so another thread can do it while kernels run. */
VXS_API vxs_status vxs_picture_create(vxs_volume *vol, const vxs_picture_desc *desc,
                                      vxs_picture **out);
VXS_API vxs_status vxs_picture_write(const vxs_picture *picture, const char *path);

/** What was given or chosen. Pictures with the same window and opacity can be compared. */
typedef struct vxs_picture_info {
    uint32_t width, height;
    float window[2];
    float opacity[2];            /**< Zeros, except for a ray-cast. */
    float channel_windows[3][2]; /**< Zeros if the channels share `window`. */
    double scale_bar;            /**< Its length in `scale_unit`; 0 without one. */
    const char *scale_unit;      /**< Such as "mm" or "um", as a static string; or NULL. */
} vxs_picture_info;

/** Lives as long as `picture`. */
VXS_API const vxs_picture_info *vxs_picture_describe(const vxs_picture *picture);

/** Accepts NULL. */
VXS_API void vxs_picture_destroy(vxs_picture *picture);

#define VXS_READER_DESC_INIT VXS_DESC_INIT(vxs_reader_desc)
#define VXS_WRITER_DESC_INIT VXS_DESC_INIT(vxs_writer_desc)
#define VXS_PICTURE_DESC_INIT VXS_DESC_INIT(vxs_picture_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
