/** Built-in operations on volumes. They are part of the core library.
 *
 *      vxs_volume *smooth = NULL;
 *      vxs_op_apply(scan, &smooth, VXS_OP_DESC(.name = "gaussian", .sigma = {2, 2, 1}));
 *      vxs_op_apply(smooth, &smooth, VXS_OP_DESC(.text = "median:3"));
 *
 *  vxs_op_apply() runs any operation. The functions after it are short forms, whose comments also
 *  say what the operation of the same name does.
 *  Values are those of scipy.ndimage. Axes are in the order x, y, z. Arithmetic is in float, or in
 *  double if a volume is float64. Operations that only pick values are exact in every type.
 *  Volumes may have any storage, stored type and channels, and belong to one context. Unless a
 *  function says otherwise, `in` and `out` agree in size and channels and may be the same volume,
 *  channels are treated apart, and reads beyond a face follow the boundary rules of `in`.
 *  Only the reductions take an array volume; the others refuse it with VXS_ERR_UNSUPPORTED.
 *  Like vxs_kernel_run(), those that write a volume may return before the device is done.
 *  A parameter out of range is VXS_ERR_INVALID or VXS_ERR_TOO_LARGE, and leaves `out` as it was.
 *  No pointer to an argument is kept. Failures and threads follow voxslab.h. */
#ifndef VOXSLAB_OPS_H
#define VOXSLAB_OPS_H

#include <voxslab/geometry.h>
#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Reads the array that a text such as "correlate:NAME" names. Sets its `size` in x, y and z, and
 *  then its values, x fastest, unless there are more than `capacity`. */
typedef vxs_status (*vxs_weights_fn)(void *user, const char *name, uint32_t size[3],
                                     double *weights, size_t capacity);

enum { VXS_THRESHOLD_GIVEN = 0, VXS_THRESHOLD_OTSU = 1 };
enum { VXS_METRIC_EUCLIDEAN = 0, VXS_METRIC_TAXICAB = 1, VXS_METRIC_CHESSBOARD = 2 };
/** In grey morphology: what a sum or difference gives if it leaves an integer type. */
enum { VXS_OVERFLOW_SATURATE = 0, VXS_OVERFLOW_WRAP = 1 };

/** SciPy's correlate(), correlate1d() and uniform_filter1d(), each with its own order of sums. */
enum { VXS_SUM_BOX = 0, VXS_SUM_LINE = 1, VXS_SUM_MEAN = 2 };
/** "weighted-sum" adds its terms, or takes the root of the sum of their squares. */
enum { VXS_TERMS_SUM = 0, VXS_TERMS_MAGNITUDE = 1 };

/** A pass of "weighted-sum", whose weighted sums have SciPy's bits: each is taken in double, and
 *  cast to the result's type as C casts. See docs/reference/c/numpy-and-scipy.md. This struct will
 *  not grow. */
typedef struct vxs_sum_pass {
    const double *weights; /**< A box of `size`, x fastest. A mean has none. */
    uint32_t kind;         /**< A VXS_SUM_*. A line or a mean is longer than 1 along one axis. */
    uint32_t size[3];
    int32_t origin[3];
    uint32_t boundary;   /**< A VXS_BOUNDARY_* for all faces, with the `boundary_value`. */
    uint32_t convolve;   /**< Nonzero mirrors the weights, as "convolve" does. */
    uint32_t begin_term; /**< Nonzero reads the input, and not the result of the pass before. */
} vxs_sum_pass;

/** An operation and its options. Each operation ignores the options that are not its own;
 *  docs/reference/c/operations.md lists which those are. Lengths and places are in voxels. */
typedef struct vxs_op_desc {
    uint32_t struct_size; /**< Set by VXS_OP_DESC(). */
    uint32_t method;      /**< A VXS_INTERPOLATE_*, _METRIC_*, _OVERFLOW_* or the like. */
    const char *name;     /**< Such as "gaussian". Give either this, */
    const char *text;     /**< or name and options as `voxslab filter` takes them: "gaussian:2". */
    /** A VXS_BOUNDARY_* for x, y and z, for this call alone. Default: the rules and the value of
     *  the input. */
    const uint32_t *boundary;
    double boundary_value;
    /** Told before each pass over the volume, and at the end, how many passes have finished; and
     *  between the launches of a pass that `max_launch_us` cuts, the same in thousandths of a pass.
     *  Nonzero cancels. Called on the thread that runs; must not use the context. */
    vxs_progress_fn progress;
    vxs_weights_fn read_weights; /**< For a `text` that names weights. */
    void *user;                  /**< For both. */
    double sigma[3];
    uint32_t size[3]; /**< Of a box, the weights, or the result. */
    uint32_t channel, axis, type, bins;
    uint32_t input_count;
    vxs_volume *const *inputs; /**< Further inputs, with a name for each in an expression. */
    const char *const *input_names;
    const char *expression;
    const double *weights;
    double values[4]; /**< Levels, or what is drawn: one for each channel. */
    /** A shape's ends, or a box's start in the input and the result. "affine" adds `from` to a
     *  voxel's place before the matrix. */
    double from[3], to[3];
    double radius, low, high;
    double matrix[12];
    const struct vxs_raycast_desc *raycast;
    void *result; /**< Of a reduction, in its short form's type. Of "label": a uint32_t count. */
    /** A box of `size`, x fastest. Only the places that are not zero take part. */
    const uint8_t *footprint;
    double spacing[3];     /**< From voxel to voxel. Default: a chain's geometry, or else 1. */
    int32_t origin[3];     /**< Shifts a box, as in SciPy. */
    uint32_t connectivity; /**< 6, 18 or 26 neighbours, unless there is a footprint. Default: 6. */
    uint64_t count; /**< The labels that "largest" keeps, or the voxels that "min-size" asks for. */
    /** How far a ball or a Gaussian's weights reach along each axis. Default: `radius` for a ball,
     *  and `truncate` sigmas for a Gaussian. */
    double radii[3];
    double truncate;    /**< Default: 4. */
    double percentile;  /**< 0 to 100. A negative one counts down from 100. */
    uint32_t orders[3]; /**< Of a Gaussian's derivative along each axis. */
    int32_t rank;       /**< 0 is the least value, and -1 the greatest. */
    int64_t iterations; /**< Default: 1. A negative number repeats until nothing changes. */
    uint32_t sampling;  /**< Any of VXS_SAMPLE_*. */
    uint32_t axes;      /**< A sum of 1 for x, 2 for y and 4 for z. Default: all. */
    const vxs_geometry *geometry; /**< Of the input, outside a chain. Default: none. */
    const vxs_geometry *grid;     /**< For "like": that of the result, which has `size`. */
    /** For a `text` that names a grid. The geometry's strings must outlast the operation's call. */
    vxs_status (*read_grid)(void *user, const char *name, uint32_t size[3], vxs_geometry *geometry);
    const char *orientation; /**< For "reorient": where x, y and z shall point, such as "RAS". */
    /** Outside a chain, these receive where the result lies, and the VXS_CHANGED_* from the input
     *  to it. Set the first's `struct_size`; its strings are static, or those of `geometry` or
     *  `grid`. A "copy" into a part of the result leaves both alone. */
    vxs_geometry *result_geometry;
    uint64_t *changes;
    /** "compute" applies NumPy's function `expression` in `type`. An operand that is not NULL here
     *  is one value of that type. The input and the further inputs fill the other places. */
    const void *scalars[3];
    const vxs_sum_pass
        *sums; /**< For "weighted-sum": its `count` passes. `method` is a VXS_TERMS_*. */
} vxs_op_desc;
#define VXS_OP_DESC(...) (&(vxs_op_desc){.struct_size = sizeof(vxs_op_desc), __VA_ARGS__})
#define VXS_OP_DESC_INIT VXS_DESC_INIT(vxs_op_desc)

/** Applies an operation to `in`, and writes `*out`. If `*out` is NULL, it creates the result, which
 *  is then the caller's to destroy: in the type of `in` for an operation that is exact, and else in
 *  float32, or float64 for float64. Labels are uint32, and the masks of binary operations uint8.
 *  A reduction takes NULL for `out`.
 *  @retval VXS_ERR_NOT_FOUND  There is no such operation; the message lists those that there are.
 *  @retval VXS_ERR_CANCELLED  By the progress callback. Within a pass, that may leave `*out`
 *                             undefined until all of it is written again, unless it is also an
 *                             input. "raycast", and resampling that goes through a large volume
 *                             in boxes, may have written part of it. */
VXS_API vxs_status vxs_op_apply(vxs_volume *in, vxs_volume **out, const vxs_op_desc *desc);

typedef struct vxs_op_info {
    const char *name;
    /** What follows the name in text, such as ":SIGMA"; NULL if it has no text form. */
    const char *parameters;
    const char *summary;
} vxs_op_info;

/** The operations; NULL past the last. They are static. */
VXS_API const vxs_op_info *vxs_op_describe(size_t index);

/** Says whether `text` has the form of an operation, whatever the volume. */
VXS_API vxs_status vxs_op_check_text(const char *text);

/** Operations take scratch volumes, which the context keeps for the next one.
 *  This frees them now. They are also freed whenever their room is needed. */
VXS_API void vxs_op_free_scratch(vxs_context *ctx);

/** Declares `vol` a chunk of a volume of `nz` slices, from its slice `first` on. Expressions,
 *  drawing, and linear or nearest zoom and affine then take positions and sizes from that volume,
 *  and give its bits. Other resampling refuses chunks. All else, boundary rules included, sees just
 *  the chunk, so the caller provides halos. A chunk may overhang one end; expressions and drawing
 *  wrap there. An `nz` of 0 ends the declaration. */
VXS_API vxs_status vxs_op_set_chunk(vxs_volume *vol, int32_t first, uint32_t nz);

/* Filters ------------------------------------------------------------------------------------- */

/** `sigma` is in voxels, 0 to 1000; 0 leaves an axis alone. The weights end at 4 sigma. */
VXS_API vxs_status vxs_op_gaussian(vxs_volume *in, vxs_volume *out, const double sigma[3]);

/** The mean, least and greatest value in a box of 1 to 8001 voxels a side, which starts size / 2
 *  before the voxel. The last two pass over NaNs. */
VXS_API vxs_status vxs_op_uniform(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_minimum(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_maximum(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);

/** The middle value in such a box of at most 32768 voxels; of two, the upper. NaNs sort last. */
VXS_API vxs_status vxs_op_median(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);

/** The sum of the six neighbours minus six times the voxel. */
VXS_API vxs_status vxs_op_laplace(vxs_volume *in, vxs_volume *out);

/** The length of the gradient from central differences, in values a voxel. */
VXS_API vxs_status vxs_op_gradient(vxs_volume *in, vxs_volume *out);

/** `weights` is a box of `size`, x fastest, with at most 16384 values. Along each axis, correlating
 *  sums w[j] * in[i + j - size / 2], and convolving w[j] * in[i - j + size / 2]. */
VXS_API vxs_status vxs_op_correlate(vxs_volume *in, vxs_volume *out, const float *weights,
                                    const uint32_t size[3]);
VXS_API vxs_status vxs_op_convolve(vxs_volume *in, vxs_volume *out, const float *weights,
                                   const uint32_t size[3]);

/* Voxel by voxel ------------------------------------------------------------------------------ */

/** Sets each value of `out` to an expression of OpenCL C, such as "a > 0 ? sqrt(a) * b : 0", in
 *  which every number is a float. It may name the `count` inputs, at most 16, and x, y, z, c (the
 *  channel) and pi. An input has the channels of `out`, or one that serves for all.
 *  @retval VXS_ERR_COMPILE  The expression is faulty. */
VXS_API vxs_status vxs_op_expr(vxs_volume *const *inputs, const char *const *names, size_t count,
                               vxs_volume *out, const char *expression);

/** 1 where a value is above its channel's level, else 0. `levels` has one for each channel. */
VXS_API vxs_status vxs_op_threshold(vxs_volume *in, vxs_volume *out, const float *levels);

/** Copies all values, rounding them to the stored type of `out`. */
VXS_API vxs_status vxs_op_convert(vxs_volume *in, vxs_volume *out);

/** Copies one channel into a volume of one channel. */
VXS_API vxs_status vxs_op_channel(vxs_volume *in, vxs_volume *out, uint32_t channel);

/* Geometry: `out` has a size of its own ------------------------------------------------------- */

/** From 2 on, the number is the order of a B-spline. docs/reference/operations/resampling.md has
 * the details. */
enum {
    VXS_INTERPOLATE_LINEAR = 0,
    VXS_INTERPOLATE_NEAREST = 1,
    VXS_INTERPOLATE_QUADRATIC = 2,
    VXS_INTERPOLATE_CUBIC = 3,
    VXS_INTERPOLATE_QUARTIC = 4,
    VXS_INTERPOLATE_QUINTIC = 5
};

enum {
    /** The rules `constant` and `wrap` begin at the outermost voxels' centres, as SciPy's modes of
     *  those names do. Without this they are its grid-constant and grid-wrap. */
    VXS_SAMPLE_BETWEEN_CENTRES = 1,
    VXS_SAMPLE_NO_PREFILTER = 2, /**< The input holds the spline's coefficients already. */
    VXS_SAMPLE_ROUND_AWAY = 4,   /**< An integer result rounds halves away from 0, not to even. */
    /** Computes places and values in double whatever the types, and in SciPy's order, so that an
     *  integer result rounds as it does there. A device without fp64 computes as if the flag were
     *  not set, and warns if that may change an integer. */
    VXS_SAMPLE_IN_DOUBLE = 8
};

/** Copies the box of `size` that starts at `from` in `in` to `to` in `out`, and leaves the rest of
 *  `out` alone. It must lie inside both, and may overlap itself. NULL stands for a start of zeros,
 *  and for the size of `out`, which crops. */
VXS_API vxs_status vxs_op_copy(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                               const uint32_t to[3], const uint32_t size[3]);

/** Resamples so that the first voxels' centres coincide, and the last ones'. Does not smooth. */
VXS_API vxs_status vxs_op_zoom(vxs_volume *in, vxs_volume *out, uint32_t interpolation);

/** Voxel (x, y, z) of `out` gets the value of `in` at matrix * (x, y, z, 1), for a `matrix` of
 *  three rows of four. Each tap goes through the boundary rule. Places must stay within 2^30. */
VXS_API vxs_status vxs_op_affine(vxs_volume *in, vxs_volume *out, const double matrix[12],
                                 uint32_t interpolation);

/* Reductions of one channel: they leave out NaNs, wait for the device, and are repeatable ------ */

/** This struct will not grow. Without any number, the minimum, maximum and mean are NaN. */
typedef struct vxs_summary {
    double sum, minimum, maximum, mean;
    uint64_t number_count, nan_count;
} vxs_summary;

/** @retval VXS_ERR_INVALID  The volume has no such channel. So it is for the others here. */
VXS_API vxs_status vxs_op_summarise(vxs_volume *vol, uint32_t channel, vxs_summary *summary);

/** The root of the mean squared distance from the mean. NaN with an infinity, or no number. */
VXS_API vxs_status vxs_op_deviation(vxs_volume *vol, uint32_t channel, double *deviation);

/** The sum of the products. */
VXS_API vxs_status vxs_op_dot(vxs_volume *a, vxs_volume *b, uint32_t channel, double *dot);

/** Counts the values in 1 to 65536 equal bins from `low` to `high`. As in NumPy, a bin includes its
 *  lower edge, the last also `high`, and other values are not counted. */
VXS_API vxs_status vxs_op_histogram(vxs_volume *vol, uint32_t channel, float low, float high,
                                    uint32_t bins, uint64_t *counts);

/** Otsu's level for vxs_op_threshold(). Integer types get a bin for each value, up to 2^20 bins.
 *  For reals it is the centre of one of 256 bins over their range, unless those are too coarse.
 *  @retval VXS_ERR_INVALID  There is an infinity, or no number. */
VXS_API vxs_status vxs_op_otsu(vxs_volume *vol, uint32_t channel, float *level);

/** The centre of Otsu's bin in a histogram, such as the sum of several volumes'. `low` may equal
 *  `high`. */
VXS_API vxs_status vxs_op_otsu_of_histogram(float low, float high, uint32_t bins,
                                            const uint64_t *counts, float *level);

/* Drawing: `values` has one for each channel, and a shape may lie partly outside --------------- */

/** Sets every voxel. */
VXS_API vxs_status vxs_op_fill(vxs_volume *vol, const float *values);

/** Sets the voxels from `first` to `last`, both included. */
VXS_API vxs_status vxs_op_draw_box(vxs_volume *vol, const int32_t first[3], const int32_t last[3],
                                   const float *values);

/** Set the voxels whose centres are at most `radius` from a point, or from a line between two. */
VXS_API vxs_status vxs_op_draw_sphere(vxs_volume *vol, const float centre[3], float radius,
                                      const float *values);
VXS_API vxs_status vxs_op_draw_line(vxs_volume *vol, const float from[3], const float to[3],
                                    float radius, const float *values);

/* Pictures: io.h makes PNG files of these ----------------------------------------------------- */

enum { VXS_PROJECT_MAXIMUM = 0, VXS_PROJECT_MEAN = 1 };

/** Reduces each line along `axis`, 0 to 2, leaving out NaNs; a line without a number gives NaN.
 *  `out` has the size of `in`, but 1 along that axis. */
VXS_API vxs_status vxs_op_project(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind);

typedef struct vxs_raycast_desc {
    uint32_t struct_size;  /**< Set by VXS_RAYCAST_DESC(). */
    uint32_t colour_count; /**< At most 1024. */
    /** Values are clear up to the first and opaque from the second. Required. Of several channels,
     *  the greatest of the first three counts. */
    float opacity[2];
    float window[2]; /**< The values of the first and the last colour. Default: `opacity`. */
    uint32_t from[3], size[3]; /**< The box that is seen. Default: up to the volume's end. */
    /** Column j is a voxel's step along axis j, in a space whose z is up. Default: the identity. */
    double axes[3][3];
    /** In degrees. At zero the camera is on the side of +y; it turns towards +x, and rises. */
    double azimuth, elevation;
    double zoom; /**< 0.01 to 100. Default: 1, at which the volume fits from every azimuth. */
    /** Red, green and blue of each colour, in linear light. Default: white. Several channels are
     *  their own colours: green and magenta, or red, green and blue. */
    const float *colours;
    /** A window for each of several channels. A channel that has one is first scaled so that this
     *  window falls on `window`, and `opacity` applies to the scaled values. Both must rise. */
    float channel_windows[3][2];
} vxs_raycast_desc;
#define VXS_RAYCAST_DESC(...)                                                                      \
    (&(vxs_raycast_desc){.struct_size = sizeof(vxs_raycast_desc), __VA_ARGS__})
#define VXS_RAYCAST_DESC_INIT VXS_DESC_INIT(vxs_raycast_desc)

/** Draws the shaded surfaces of `in` in parallel projection. Boundary rules play no part, and NaN
 *  is clear. `out` is one slice of four float32 or float16 channels, top row first. It gets red,
 *  green and blue in linear light, multiplied by the opacity, and the opacity, all from 0 to 1.
 *  Rays go anywhere, so a volume that is not whole is brought together on the first device. Past
 *  one allocation or half the memory there, a reduced copy of at most 2^26 voxels is cast. */
VXS_API vxs_status vxs_op_raycast(vxs_volume *in, vxs_volume *out, const vxs_raycast_desc *desc);

#ifdef __cplusplus
} // extern "C"
#endif

#endif
