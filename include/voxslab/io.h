/** Volume files and PNG pictures. Link with voxslab-io.
 *
 *  Readers and writers stream a file slice by slice, and need no device. A slice is nx*ny voxels, x
 *  fastest, with `channels` interleaved values in each. All slices of the first frame (time point)
 *  come first, then those of the next.
 *
 *      vxs_reader_open("head.nii.gz", NULL, &reader);
 *      const vxs_file_info *in = vxs_reader_describe(reader);
 *      ... create a volume of in->nx, in->ny, in->nz and in->channels ...
 *      vxs_reader_load(reader, vol);
 *      vxs_volume_save(vol, "out.nii.gz", VXS_WRITER_DESC(.geometry = in->geometry));
 *      vxs_reader_destroy(reader);
 *
 *  A "sample type" is the type of the numbers in a file: any stored type of voxslab.h.
 *
 *  The rules in voxslab.h apply. An error message is one line that starts with the file's name.
 *  Only one thread at a time may use a given reader or writer.
 *
 *  With ranks (ranks.h), every rank makes each call that takes a volume. The calls that load, store
 *  or save end with vxs_context_agree(), so all ranks get the same status. */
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

/** Returns a type's NumPy name, such as "int16", as a static string; NULL for an unknown type. */
VXS_API const char *vxs_sample_type_name(uint32_t type);

/** Finds the type with that name. If there is none, the message lists the names. */
VXS_API vxs_status vxs_sample_type_parse(const char *name, uint32_t *type);

/* Reading ------------------------------------------------------------------------------------- */

/** Which axis the pages of a TIFF file run along. */
enum { VXS_PAGES_AUTO = 0, VXS_PAGES_SLICES = 1, VXS_PAGES_FRAMES = 2, VXS_PAGES_CHANNELS = 3 };

typedef struct vxs_reader_desc {
    uint32_t struct_size; /**< Set by VXS_READER_DESC(). */
    /** The number of channels, for files that do not say which axis holds them. With 3, a .npy
     *  array of shape (64, 64, 3) is one colour image and not 64 slices. An unlabelled axis in a
     *  TIFF or NRRD file is treated alike. With 1, a .npy array of four axes is (frames, nz, ny,
     *  nx), unless its last axis has length 1. Any other file must have this many channels.
     *  Default: as the file says. */
    uint32_t channels;
    uint64_t max_bytes; /**< The size limit for one frame, counted as floats. Default: 64 GiB. */
    vxs_log_fn log;     /**< Is warned of rounded values, and informed of assumptions. */
    void *log_user;
    uint32_t series; /**< Which image to read from a file that holds several, counted from 0. */
    uint32_t pages;  /**< A VXS_PAGES_*. Default: as the file says, else slices. */
    /** nx, ny, nz and frames of a file without a header. If nx is not 0, the file must consist of
     *  `raw_offset` bytes and then exactly these voxels, with `channels` interleaved. The other
     *  three default to 1. */
    uint32_t raw_size[4];
    uint32_t raw_type;       /**< A sample type. Default: VXS_FLOAT32. */
    uint32_t raw_big_endian; /**< Default: little-endian. */
    uint64_t raw_offset;
    /** Nonzero says that `series` was chosen, even if it is 0. If no series is chosen, a file with
     *  several images gets a warning, and `pages` joins stacks that were appended to one
     *  another. */
    uint32_t has_series;
    uint32_t unused; /**< Must be zero. */
    /** Called with `log_user` and the number of slices that vxs_reader_load() has read. Return
     *  nonzero to cancel. */
    vxs_progress_fn progress;
} vxs_reader_desc;
#define VXS_READER_DESC(...)                                                                       \
    (&(vxs_reader_desc){.struct_size = sizeof(vxs_reader_desc), __VA_ARGS__})

/** Something that the file does not say, and that the reader had to assume. */
typedef struct vxs_assumption {
    const char *text;
    const char *flag; /**< The tool's flag that overrides it, such as "--series N"; or NULL. */
} vxs_assumption;

typedef struct vxs_file_info {
    uint32_t nx, ny, nz, channels, frames;
    uint32_t type;      /**< The sample type in the file. */
    uint32_t is_scaled; /**< Nonzero if a value is its sample times `slope` plus `intercept`. */
    const char *format; /**< A name that vxs_path_format() would give. */
    const vxs_geometry *geometry; /**< Never NULL. */
    /** How many of x, y and z the file has, 1 to 3. An array of shape (ny, nx) has 2, and one of
     *  shape (1, ny, nx) has 3. */
    uint32_t dimensions;
    uint32_t assumption_count;
    const vxs_assumption *assumptions;
    uint32_t is_wide;        /**< Nonzero for NIfTI-2 and BigTIFF. */
    double slope, intercept; /**< 1 and 0 unless `is_scaled`. */
    /** The file's other metadata, such as NIfTI's intent and NRRD's key/value pairs, or NULL. Pass
     *  it on in vxs_writer_desc. The string is opaque, but may be copied and stored. */
    const char *metadata;
    /** The type that holds the values after scaling. It is `type` for a file that is not scaled.
     *  For a scaled file it is float32, or float64 if the samples are float64. */
    uint32_t value_type;
} vxs_file_info;

/** Opens a file or a folder of TIFF slices, detects the format from the contents, and checks the
 *  header. `desc` may be NULL. The reader keeps its callbacks and `log_user`. The caller destroys
 *  the reader.
 *  @retval VXS_ERR_IO           The file cannot be read, or is truncated or inconsistent.
 *  @retval VXS_ERR_UNSUPPORTED  Its format or sample type is not supported.
 *  @retval VXS_ERR_TOO_LARGE    A frame exceeds `max_bytes`, or an axis is longer than 2^29. */
VXS_API vxs_status vxs_reader_open(const char *path, const vxs_reader_desc *desc, vxs_reader **out);

/** Closes the file and frees the reader. Accepts NULL. */
VXS_API void vxs_reader_destroy(vxs_reader *reader);

/** Describes the file. The result, and all that it points to, lives as long as `reader`. */
VXS_API const vxs_file_info *vxs_reader_describe(const vxs_reader *reader);

/** Returns one line that lists the assumptions worth a warning, with the tool's flags that override
 *  them, or NULL if there are none. The reader owns the string, which is valid until the next call
 *  of this function. */
VXS_API const char *vxs_reader_warning(vxs_reader *reader);

/** Reads the next `slices` slices. Reading the last slice also verifies the file's checksum.
 *  @retval VXS_ERR_IO  The file is damaged. `values` may then be partly written. */
VXS_API vxs_status vxs_reader_read(vxs_reader *reader, uint32_t slices, float *values);

/** A special type. In vxs_reader_read_as() it means the file's own sample type, without scaling. In
 *  vxs_volume_save() it means the volume's stored type. */
enum { VXS_AS_STORED = 255 };

/** Like vxs_reader_read(), into any sample type. Values never pass through float32, and are rounded
 *  as described at vxs_writer_desc.type. */
VXS_API vxs_status vxs_reader_read_as(vxs_reader *reader, uint32_t slices, uint32_t type,
                                      void *values);

/** Moves to slice `z` of a frame. Moving backwards in a gzip stream decompresses it again from the
 *  start. */
VXS_API vxs_status vxs_reader_seek(vxs_reader *reader, uint32_t frame, uint32_t z);

/** Makes later reads return only that channel. vxs_reader_describe() then reports one channel. */
VXS_API vxs_status vxs_reader_pick_channel(vxs_reader *reader, uint32_t channel);

/** Verifies the length and checksum of a file that was not read to its last slice. */
VXS_API vxs_status vxs_reader_verify(vxs_reader *reader);

/** Reads the next frame into a volume of the same size and channels, a few slices at a time. Every
 *  value that the volume's type can hold arrives exactly. If the file is damaged, the volume may be
 *  partly filled. With ranks, each rank has its own reader and reads only its own slices. */
VXS_API vxs_status vxs_reader_load(vxs_reader *reader, vxs_volume *vol);

/** Statistics of one frame, over all its channels. */
typedef struct vxs_frame_info {
    /** NaNs are ignored. All three are NaN if there are only NaNs. */
    double minimum, maximum, mean;
    uint64_t number_count, nan_count; /**< Values that are not NaN, and those that are. */
    /** The extremes without rounding to double, if `is_exact` is set. That is so for a file of
     *  64-bit integers that is not scaled. For VXS_INT64, cast them to int64_t. */
    uint64_t exact_minimum, exact_maximum;
    uint32_t is_exact;
} vxs_frame_info;

/** Reads the next frame, a few slices at a time, and computes its statistics on the host. The
 *  reader owns `*out`, which is valid until the next call of this function. On failure it is NULL.
 *  @retval VXS_ERR_INVALID  The reader is not at the start of a frame. */
VXS_API vxs_status vxs_reader_summarise(vxs_reader *reader, const vxs_frame_info **out);

/* Files in chains (chain.h) ------------------------------------------------------------------- */

/** Seeks and reads, as a chain's `read` callback must. Each `cursor` above 0 gets its own handle on
 *  the file at first use, so a gzip stream is decompressed only once for each cursor. */
VXS_API vxs_status vxs_reader_read_at(vxs_reader *reader, uint32_t cursor, uint32_t frame,
                                      uint32_t z, uint32_t slices, uint32_t type, void *values);

/** Opens a further input with the callbacks of `first`. A file of the same format also gets the
 *  other options of `first`. It gets `channels` only if the sizes would otherwise differ, because a
 *  mask may have no channel axis. The caller destroys the reader, which does not depend on
 *  `first`. */
VXS_API vxs_status vxs_reader_open_like(const char *path, const vxs_reader *first,
                                        vxs_reader **out);

/** Ready-made `read_weights` and `read_grid` callbacks for vxs_op_desc, which take the names in an
 *  operation's text as file paths. They ignore `user`. */
VXS_API vxs_status vxs_read_weights(void *user, const char *path, uint32_t size[3], double *weights,
                                    size_t capacity);
VXS_API vxs_status vxs_read_grid(void *user, const char *path, uint32_t size[3],
                                 vxs_geometry *geometry);

/* Names of labels ----------------------------------------------------------------------------- */

typedef struct vxs_label_names vxs_label_names;

/** Reads the names of labels from a UTF-8 text file of at most 64 MiB, with a label and its name on
 *  each line. docs/reference/operations/measure.md lists the accepted formats. The caller destroys
 *  the names.
 *  @retval VXS_ERR_INVALID  The file is in none of those formats. The message gives the line. */
VXS_API vxs_status vxs_label_names_load(const char *path, vxs_label_names **out);

/** Returns a label's name, or NULL if it has none. The string lives as long as `names`. Several
 *  threads may search the same names. */
VXS_API const char *vxs_label_names_find(const vxs_label_names *names, uint32_t label);

/** Frees the names. Accepts NULL. */
VXS_API void vxs_label_names_destroy(vxs_label_names *names);

/* Writing ------------------------------------------------------------------------------------- */

/** How NRRD, TIFF and VTK files encode their samples. For other formats the extension decides. */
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
    /** The sample type in the file. Values are rounded to nearest even. Integer types saturate, and
     *  store NaN as 0. Default: VXS_FLOAT32. */
    uint32_t type;
    uint32_t unused;              /**< Must be zero. */
    const vxs_geometry *geometry; /**< Default: none. */
    vxs_log_fn log;               /**< Is warned of values, geometry and metadata that are lost. */
    void *log_user;
    uint32_t encoding; /**< A VXS_ENCODING_*. It is refused if the format lacks it. */
    uint32_t is_wide; /**< Nonzero writes NIfTI-2 or BigTIFF. Default: only if the size needs it. */
    /** If `slope` is not 0, each number that you write stands for number * slope + intercept. NIfTI
     *  records the two in its header. For other formats the writer applies them, and stores
     *  floats. */
    double slope, intercept;
    /** vxs_file_info.metadata of the file that the values come from. The writer keeps what still
     *  holds and fits the format, and warns of the rest. Default: none. */
    const char *metadata;
    /** VXS_CHANGED_* flags for what has changed since that file. The writer itself notices a change
     *  in the size, the type, or the number of channels or frames. */
    uint64_t changes;
    /** How many of x, y and z a .npy file gets. With 2 and an nz of 1, its shape is (ny, nx). An
     *  axis that is longer than 1 is never dropped. Default: 3. */
    uint64_t dimensions;
    /** Called with `log_user` and the number of slices that vxs_writer_store() has written. Return
     *  nonzero to cancel. */
    vxs_progress_fn progress;
} vxs_writer_desc;
#define VXS_WRITER_DESC(...)                                                                       \
    (&(vxs_writer_desc){.struct_size = sizeof(vxs_writer_desc), __VA_ARGS__})

/** Checks whether vxs_writer_open() would succeed. It leaves no file behind, and logs nothing. */
VXS_API vxs_status vxs_writer_check(const char *path, const vxs_writer_desc *desc);

/** Starts a file under a temporary name in the folder of `path`. The extension of `path`, in any
 *  letter case, selects the format. `desc` may be NULL. The writer keeps its callbacks and
 *  `log_user`. The caller destroys the writer.
 *  @retval VXS_ERR_IO           The folder is not writable, or its disk is too full.
 *  @retval VXS_ERR_UNSUPPORTED  The extension is unknown, or the format cannot hold such a
 *                               volume. */
VXS_API vxs_status vxs_writer_open(const char *path, const vxs_writer_desc *desc, vxs_writer **out);

/** Returns the type in the file. That is the requested type, or a wider one if the format lacks
 *  it. */
VXS_API uint32_t vxs_writer_sample_type(const vxs_writer *writer);

/** Writes the next `slices` slices. After a failure the file can no longer be finished. */
VXS_API vxs_status vxs_writer_write(vxs_writer *writer, uint32_t slices, const float *values);

/** Like vxs_writer_write(), from any sample type. Values never pass through float32. */
VXS_API vxs_status vxs_writer_write_as(vxs_writer *writer, uint32_t slices, uint32_t type,
                                       const void *values);

/** Copies the next `slices` slices from `reader`, which must have the same nx, ny and channels.
 *  Samples are copied unchanged, unless the reader has a slope and intercept that the writer was
 *  not given. Those are then applied in float64. After a failure some slices may have been
 *  copied. */
VXS_API vxs_status vxs_writer_copy(vxs_writer *writer, vxs_reader *reader, uint32_t slices);

/** Writes a volume of the same size and channels as the next frame, a few slices at a time. A rank
 *  that does not write the file passes NULL for `writer`, and only sends its slices. */
VXS_API vxs_status vxs_writer_store(vxs_writer *writer, vxs_volume *vol);

/** Call this after the last slice. It completes the file and renames it to its path, which replaces
 *  any older file. If the call fails, the older file is intact. */
VXS_API vxs_status vxs_writer_finish(vxs_writer *writer);

/** Frees the writer, and deletes its file if that was not finished. Accepts NULL. */
VXS_API void vxs_writer_destroy(vxs_writer *writer);

/** Writes a volume to a file in one call. The size and channels are taken from the volume. If
 *  `desc` is NULL, the file holds float32, or the volume's type if that is more precise. With
 *  ranks, only rank 0 touches the file. */
VXS_API vxs_status vxs_volume_save(vxs_volume *vol, const char *path, const vxs_writer_desc *desc);

/** Returns the length of a path's extension, such as 7 for ".nii.gz", or 0 if it is not that of a
 *  supported format. */
VXS_API size_t vxs_path_extension_length(const char *path);

/** Returns the format that a path's extension selects, such as "npy" or "nifti", as a static
 *  string; or NULL. */
VXS_API const char *vxs_path_format(const char *path);

/* Pictures ------------------------------------------------------------------------------------ */

enum {
    VXS_PICTURE_SLICES = 0,
    VXS_PICTURE_MAXIMUM = 1, /**< This and the next are projections, as by vxs_op_project(). */
    VXS_PICTURE_MEAN = 2,
    VXS_PICTURE_RAYCAST = 3 /**< Shaded surfaces, as by vxs_op_raycast(). */
};

/** The axis that a picture's slice or projection is perpendicular to. */
enum { VXS_ACROSS_ALL = 0, VXS_ACROSS_X = 1, VXS_ACROSS_Y = 2, VXS_ACROSS_Z = 3 };

/** Colour maps, described from low to high values. A volume of several channels uses no map. */
enum {
    VXS_COLOURS_AUTO = 0, /**< Grey, and clay for a ray-cast. */
    VXS_COLOURS_GREY = 1,
    VXS_COLOURS_EMBER = 2, /**< Through purple and orange to yellow. */
    VXS_COLOURS_OCEAN = 3, /**< Through blue and green to yellow. */
    VXS_COLOURS_CLAY = 4,  /**< From brown to ivory. */
    /** From blue through white to red. Slices and projections get a window centred on zero. */
    VXS_COLOURS_SIGNED = 5,
    /** For labels. 0 is black, and every other whole number has its own fixed colour. It applies to
     *  slices and maximum projections, which then need no window. */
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

/** Flags for what is drawn beside the panels of slices and projections. */
enum {
    /** Needs a spacing and a unit. A geometry with a transform but no unit is taken as mm. */
    VXS_ANNOTATE_SCALE_BAR = 1,
    VXS_ANNOTATE_ORIENTATION = 2 /**< R, L, A, P, S and I at the edges. Needs a transform. */
};

/** The limits of a picture's width and height, in pixels. */
enum { VXS_PICTURE_LEAST_SIDE = 64, VXS_PICTURE_MOST_SIDE = 4096 };

typedef struct vxs_picture_desc {
    uint32_t struct_size; /**< Set by VXS_PICTURE_DESC(). */
    uint32_t kind;        /**< VXS_PICTURE_SLICES, _MAXIMUM, _MEAN or _RAYCAST. */
    /** The values at the two ends of the colour map. If they are equal, they are chosen from the
     *  data. */
    float window[2];
    const vxs_geometry *geometry; /**< Gives proportions and orientation. Default: cubic voxels. */
    /** A VXS_ACROSS_*, which draws one panel instead of all three. A ray-cast is cut open across
     *  this axis. */
    uint32_t axis;
    uint32_t colours;       /**< A VXS_COLOURS_*. */
    uint32_t width, height; /**< In pixels: both, or neither for a size that suits the volume. */
    /** In a ray-cast, values up to opacity[0] are transparent, and values from opacity[1] on are
     *  opaque. If the two are equal, they are chosen around Otsu's threshold. */
    float opacity[2];
    double zoom; /**< For a ray-cast, 0.01 to 100. Default: 1. */
    /** x, y and z of the slices or the cut. With `axis`, only that coordinate counts. Default: the
     *  middle. */
    const uint32_t *position;
    /** The camera's azimuth, from the subject's front towards the right, and its elevation, in
     *  degrees. Default: 30 and 5. */
    const double *angles;
    /** A window for each of several channels, which takes precedence over `window`. A ray-cast
     *  scales each channel's window onto `window` before it applies `opacity`. Default: `window` if
     *  that is given. Otherwise channels whose ranges differ much each get their own. */
    float channel_windows[3][2];
    uint32_t window_preset; /**< A VXS_WINDOW_*, which gives the default of `window`. */
    uint32_t annotations;   /**< A sum of VXS_ANNOTATE_* flags. */
    double label_fill;      /**< The opacity inside the outlines of `labels`, from 0 to 1. */
    /** Labels to outline over the slices, in the colours of VXS_COLOURS_LABELS. They are whole
     *  numbers in one channel, on the volume's grid; see vxs_geometry_check_same(). A projection
     *  shows the greatest label along each line. vxs_job_add_output() keeps this pointer. */
    vxs_volume *labels;
} vxs_picture_desc;
#define VXS_PICTURE_DESC(...)                                                                      \
    (&(vxs_picture_desc){.struct_size = sizeof(vxs_picture_desc), __VA_ARGS__})

/** Checks that a picture can be written to `path`, and leaves no file behind. */
VXS_API vxs_status vxs_picture_check(const char *path);

/** Checks that `desc`, which may be NULL, suits a volume whose nx, ny and nz are `size`. A
 *  ray-cast's opacity and angles are checked only when the picture is made. */
VXS_API vxs_status vxs_picture_check_desc(const vxs_picture_desc *desc, const uint32_t size[3]);

/** Draws a volume into a PNG file, by default as the three slices through its middle. Only what the
 *  picture shows is downloaded from the device. `desc` may be NULL. An array volume is refused.
 *  With ranks, only rank 0 touches the file. */
VXS_API vxs_status vxs_picture_save(vxs_volume *vol, const char *path,
                                    const vxs_picture_desc *desc);

/** vxs_picture_save() in two steps. Creating the picture uses the device, and keeps no pointer into
 *  `vol` or `desc`. Writing needs no device and no other rank, so another thread can do it while
 *  kernels run. The caller destroys the picture. */
VXS_API vxs_status vxs_picture_create(vxs_volume *vol, const vxs_picture_desc *desc,
                                      vxs_picture **out);
VXS_API vxs_status vxs_picture_write(const vxs_picture *picture, const char *path);

/** The settings that a picture was drawn with. Give the same window and opacity to other pictures
 *  to make them comparable. */
typedef struct vxs_picture_info {
    uint32_t width, height;
    float window[2];
    float opacity[2];            /**< Zeros, except for a ray-cast. */
    float channel_windows[3][2]; /**< Zeros if the channels share `window`. */
    double scale_bar;            /**< The bar's length in `scale_unit`; 0 if there is none. */
    const char *scale_unit;      /**< Such as "mm" or "um", as a static string; or NULL. */
} vxs_picture_info;

/** Describes a picture. The result lives as long as `picture`. */
VXS_API const vxs_picture_info *vxs_picture_describe(const vxs_picture *picture);

/** Frees the picture. Accepts NULL. */
VXS_API void vxs_picture_destroy(vxs_picture *picture);

#define VXS_READER_DESC_INIT VXS_DESC_INIT(vxs_reader_desc)
#define VXS_WRITER_DESC_INIT VXS_DESC_INIT(vxs_writer_desc)
#define VXS_PICTURE_DESC_INIT VXS_DESC_INIT(vxs_picture_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
