/** Built-in operations on volumes: filters, resampling, labelling, reductions and drawing. They are
 *  part of the core library.
 *
 *      vxs_volume *smooth = NULL;
 *      vxs_op_apply(scan, &smooth, VXS_OP_DESC(.name = "gaussian", .sigma = {2, 2, 1}));
 *      vxs_op_apply(smooth, &smooth, VXS_OP_DESC(.text = "median:3"));
 *
 *  vxs_op_apply() runs any operation. The functions after it are short forms for the common ones.
 *  Unless a comment says otherwise:
 *  - Results are those of scipy.ndimage, but axes are in the order x, y, z.
 *  - Arithmetic is in float, or in double if a volume is float64. Operations that only pick values,
 *    such as the median, are exact in every type.
 *  - Volumes may have any storage, stored type and channels, but must belong to one context. Only
 *    the reductions take an array volume; the other operations return VXS_ERR_UNSUPPORTED.
 *  - `in` and `out` have the same size and channels, and may be the same volume. Each channel is
 *    processed on its own. Reads outside the volume follow the boundary rules of `in`.
 *  - Like vxs_kernel_run(), an operation that writes a volume may return before the device has
 *    finished.
 *  - A parameter that is out of range gives VXS_ERR_INVALID or VXS_ERR_TOO_LARGE, and leaves `out`
 *    unchanged.
 *
 *  The rules in voxslab.h for ownership, failure and threads apply. */
#ifndef VOXSLAB_OPS_H
#define VOXSLAB_OPS_H

#include <voxslab/geometry.h>
#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Loads the weights that an operation's text names, as in "correlate:NAME". The callback sets
 *  `size` to their extent in x, y and z. It then fills `weights`, x fastest, unless there are more
 *  than `capacity` values. vxs_read_weights() in io.h does this for files. */
typedef vxs_status (*vxs_weights_fn)(void *user, const char *name, uint32_t size[3],
                                     double *weights, size_t capacity);

/** The `method` of "threshold": use the levels in `values`, or find them by Otsu's method. */
enum { VXS_THRESHOLD_GIVEN = 0, VXS_THRESHOLD_OTSU = 1 };
/** The `method` of the distance transforms. */
enum { VXS_METRIC_EUCLIDEAN = 0, VXS_METRIC_TAXICAB = 1, VXS_METRIC_CHESSBOARD = 2 };
/** The `method` of grey morphology: what happens when a sum or difference overflows an integer
 *  type. */
enum { VXS_OVERFLOW_SATURATE = 0, VXS_OVERFLOW_WRAP = 1 };

/** The kinds of vxs_sum_pass. They add their terms in the same order as SciPy's correlate(),
 *  correlate1d() and uniform_filter1d(). */
enum { VXS_SUM_BOX = 0, VXS_SUM_LINE = 1, VXS_SUM_MEAN = 2 };
/** The `method` of "weighted-sum": add its terms, or take the root of the sum of their squares. */
enum { VXS_TERMS_SUM = 0, VXS_TERMS_MAGNITUDE = 1 };

/** One pass of the operation "weighted-sum", which reproduces SciPy's linear filters bit for bit.
 *  Each sum is computed in double, and then cast to the result's type as in C. See
 *  docs/reference/c/numpy-and-scipy.md. This struct will not grow. */
typedef struct vxs_sum_pass {
    const double *weights; /**< A box of `size`, x fastest. VXS_SUM_MEAN needs none. */
    uint32_t kind;         /**< A VXS_SUM_*. A line or a mean extends along only one axis. */
    uint32_t size[3];
    int32_t origin[3];
    uint32_t boundary; /**< A VXS_BOUNDARY_* for all faces. See vxs_op_desc.boundary_value. */
    uint32_t convolve; /**< Nonzero mirrors the weights, as a convolution does. */
    /** Nonzero starts a new term from the input. Zero filters the result of the previous pass. */
    uint32_t begin_term;
} vxs_sum_pass;

/** An operation and its options. Each operation uses only some of the options, and ignores the
 *  rest. docs/reference/c/operations.md lists which. Lengths and positions are in voxels. */
typedef struct vxs_op_desc {
    uint32_t struct_size; /**< Set by VXS_OP_DESC(). */
    uint32_t method;  /**< A VXS_INTERPOLATE_*, VXS_METRIC_* or similar, as the operation needs. */
    const char *name; /**< The operation, such as "gaussian". Give either `name` or `text`. */
    const char *text; /**< The operation and its options as in `voxslab filter`: "gaussian:2". */
    /** Three VXS_BOUNDARY_* rules for x, y and z, which hold with `boundary_value` for this call
     *  only. Default: the input's rules and value. */
    const uint32_t *boundary;
    double boundary_value;
    /** Called before each pass over the volume and at the end, with the number of finished passes.
     *  If `max_launch_us` splits a pass, it is also called between the launches, and counts in
     *  thousandths of a pass. Return nonzero to cancel. The callback runs on the calling thread,
     *  and must not use the context. */
    vxs_progress_fn progress;
    vxs_weights_fn read_weights; /**< Loads the weights that `text` names. */
    void *user;                  /**< Passed to `progress`, `read_weights` and `read_grid`. */
    double sigma[3];
    uint32_t size[3]; /**< The size of the window, the weights, or the result. */
    uint32_t channel, axis, type, bins;
    uint32_t input_count;
    vxs_volume *const *inputs;      /**< `input_count` further inputs. */
    const char *const *input_names; /**< Their names in an expression. */
    const char *expression;
    const double *weights;
    double values[4]; /**< Threshold levels, or the value to draw: one for each channel. */
    /** The two ends of a shape, or the first voxel of a copied box in the input and in the result.
     *  "affine" adds `from` to a voxel's position before it applies the matrix. */
    double from[3], to[3];
    double radius, low, high;
    double matrix[12];
    const struct vxs_raycast_desc *raycast;
    /** Receives the result of a reduction, in the type that its short form uses. For "label", it
     *  receives the number of labels as a uint32_t. */
    void *result;
    /** The structuring element: a box of `size`, x fastest, whose nonzero entries take part. */
    const uint8_t *footprint;
    double spacing[3];     /**< The voxel size. Default: that of a chain's geometry, or else 1. */
    int32_t origin[3];     /**< Shifts the window, as SciPy's `origin` does. */
    uint32_t connectivity; /**< 6, 18 or 26 neighbours, unless there is a footprint. Default: 6. */
    /** For "largest": how many labels to keep. For "min-size": the fewest voxels that a label may
     *  have. For "weighted-sum": the number of `sums`. */
    uint64_t count;
    /** The radius of a ball, or of a Gaussian's weights, along each axis. Default: `radius` for a
     *  ball, and `truncate` times sigma for a Gaussian. */
    double radii[3];
    double truncate;    /**< In sigmas. Default: 4. */
    double percentile;  /**< 0 to 100. A negative one counts down from 100. */
    uint32_t orders[3]; /**< The order of a Gaussian's derivative along each axis. */
    int32_t rank;       /**< 0 is the least value, and -1 the greatest. */
    int64_t iterations; /**< Default: 1. A negative number repeats until nothing changes. */
    uint32_t sampling;  /**< A sum of VXS_SAMPLE_* flags. */
    uint32_t axes;      /**< A sum of 1 for x, 2 for y and 4 for z. Default: all. */
    const vxs_geometry *geometry; /**< The input's geometry, outside a chain. Default: none. */
    const vxs_geometry *grid; /**< For "like": the geometry of the result, whose size is `size`. */
    /** Loads the grid that `text` names, as in "like:NAME". The strings in `geometry` must stay
     *  valid until the operation returns. vxs_read_grid() in io.h does this for files. */
    vxs_status (*read_grid)(void *user, const char *name, uint32_t size[3], vxs_geometry *geometry);
    const char *orientation; /**< For "reorient": where x, y and z should point, such as "RAS". */
    /** Outside a chain, these two receive the result's geometry, and the VXS_CHANGED_* flags for
     *  what the operation changed. Set `result_geometry->struct_size` first. Its strings will be
     *  static, or point into `geometry` or `grid`. A "copy" into part of the result sets
     *  neither. */
    vxs_geometry *result_geometry;
    uint64_t *changes;
    /** For "compute", which applies the NumPy function named by `expression`, in `type`. An entry
     *  that is not NULL makes that operand one value of `type`. The remaining operands are the
     *  input and then the further inputs. */
    const void *scalars[3];
    const vxs_sum_pass *sums; /**< For "weighted-sum": its passes. */
} vxs_op_desc;
#define VXS_OP_DESC(...) (&(vxs_op_desc){.struct_size = sizeof(vxs_op_desc), __VA_ARGS__})
#define VXS_OP_DESC_INIT VXS_DESC_INIT(vxs_op_desc)

/** Applies an operation to `in`, and writes the result to `*out`. A reduction takes NULL for `out`.
 *
 *  If `*out` is NULL, the call creates the result, and the caller destroys it. An exact operation
 *  keeps the type of `in`. Labels are uint32, and the masks of binary morphology uint8. Other
 *  results are float32, or float64 for a float64 input.
 *  @retval VXS_ERR_NOT_FOUND  There is no such operation. The message lists the operations.
 *  @retval VXS_ERR_CANCELLED  The progress callback cancelled the call. If that happened within a
 *                             pass, `*out` may be undefined until all of it is written again,
 *                             unless it is also an input. "raycast", and resampling that works
 *                             through a large volume in boxes, may have written part of `*out`. */
VXS_API vxs_status vxs_op_apply(vxs_volume *in, vxs_volume **out, const vxs_op_desc *desc);

typedef struct vxs_op_info {
    const char *name;
    /** What follows the name in a `text`, such as ":SIGMA"; NULL if the operation has no text
     *  form. */
    const char *parameters;
    const char *summary;
} vxs_op_info;

/** Returns operation `index` of all that there are, or NULL past the last. The result is static.
 *  Thread-safe. */
VXS_API const vxs_op_info *vxs_op_describe(size_t index);

/** Checks the syntax of an operation's text, such as "gaussian:2", without a volume.
 *  Thread-safe. */
VXS_API vxs_status vxs_op_check_text(const char *text);

/** Frees the scratch volumes that the context keeps from one operation to the next. The context
 *  also frees them by itself whenever it needs the memory. */
VXS_API void vxs_op_free_scratch(vxs_context *ctx);

/** Declares that `vol` is a chunk of a larger volume with `nz` slices, and starts at its slice
 *  `first`. An `nz` of 0 undoes the declaration.
 *
 *  Expressions, drawing, and linear or nearest zoom and affine then use the larger volume's
 *  positions and size, so their results match that volume's bit for bit. Other resampling refuses a
 *  chunk. Everything else, including the boundary rules, sees only the chunk, so the caller must
 *  provide halos. A chunk may extend past one end of the larger volume; positions in expressions
 *  and drawing then wrap around. */
VXS_API vxs_status vxs_op_set_chunk(vxs_volume *vol, int32_t first, uint32_t nz);

/* Filters ------------------------------------------------------------------------------------- */

/** Smooths with a Gaussian. `sigma` is in voxels, from 0 to 1000, and 0 leaves an axis unchanged.
 *  The weights are cut off at 4 sigma. */
VXS_API vxs_status vxs_op_gaussian(vxs_volume *in, vxs_volume *out, const double sigma[3]);

/** The mean, minimum and maximum in a box. Each side is 1 to 8001 voxels, and starts size / 2
 *  before the voxel. The minimum and the maximum ignore NaNs. */
VXS_API vxs_status vxs_op_uniform(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_minimum(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_maximum(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);

/** The median in a box of at most 32768 voxels, placed as above. Of two middle values it takes the
 *  greater. NaNs sort last. */
VXS_API vxs_status vxs_op_median(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);

/** The Laplacian: the sum of the six neighbours minus six times the voxel. */
VXS_API vxs_status vxs_op_laplace(vxs_volume *in, vxs_volume *out);

/** The gradient magnitude from central differences, with a voxel size of 1. */
VXS_API vxs_status vxs_op_gradient(vxs_volume *in, vxs_volume *out);

/** Weighted sums of neighbours. `weights` is a box of `size`, x fastest, with at most 16384 values.
 *  Along each axis, correlation sums w[j] * in[i + j - size / 2], and convolution sums w[j] * in[i
 *  - j + size / 2]. */
VXS_API vxs_status vxs_op_correlate(vxs_volume *in, vxs_volume *out, const float *weights,
                                    const uint32_t size[3]);
VXS_API vxs_status vxs_op_convolve(vxs_volume *in, vxs_volume *out, const float *weights,
                                   const uint32_t size[3]);

/* Voxel by voxel ------------------------------------------------------------------------------ */

/** Sets each value of `out` to an OpenCL C expression, such as "a > 0 ? sqrt(a) * b : 0", in which
 *  every number is a float. The expression may use the `names` of up to 16 inputs, the position x,
 *  y, z, the channel c, and pi. An input has the channels of `out`, or a single channel that is
 *  used for all.
 *  @retval VXS_ERR_COMPILE  The expression has an error. */
VXS_API vxs_status vxs_op_expr(vxs_volume *const *inputs, const char *const *names, size_t count,
                               vxs_volume *out, const char *expression);

/** Writes 1 where a value is above its channel's level, else 0. `levels` has one for each
 *  channel. */
VXS_API vxs_status vxs_op_threshold(vxs_volume *in, vxs_volume *out, const float *levels);

/** Copies all values, rounding them to the stored type of `out`. */
VXS_API vxs_status vxs_op_convert(vxs_volume *in, vxs_volume *out);

/** Copies one channel into a volume of one channel. */
VXS_API vxs_status vxs_op_channel(vxs_volume *in, vxs_volume *out, uint32_t channel);

/* Geometry: `out` has a size of its own ------------------------------------------------------- */

/** The `method` of resampling. From 2 on, the number is the order of a B-spline. */
enum {
    VXS_INTERPOLATE_LINEAR = 0,
    VXS_INTERPOLATE_NEAREST = 1,
    VXS_INTERPOLATE_QUADRATIC = 2,
    VXS_INTERPOLATE_CUBIC = 3,
    VXS_INTERPOLATE_QUARTIC = 4,
    VXS_INTERPOLATE_QUINTIC = 5
};

/** Flags for vxs_op_desc.sampling. */
enum {
    /** The rules `constant` and `wrap` take effect from the centres of the outermost voxels, as
     *  SciPy's modes of those names do. Without this flag they act as its grid-constant and
     *  grid-wrap. */
    VXS_SAMPLE_BETWEEN_CENTRES = 1,
    VXS_SAMPLE_NO_PREFILTER = 2, /**< The input already holds the spline's coefficients. */
    VXS_SAMPLE_ROUND_AWAY = 4,   /**< An integer result rounds halves away from 0, not to even. */
    /** Computes positions and values in double and in SciPy's order, whatever the types, so that an
     *  integer result is rounded as in SciPy. A device without fp64 ignores the flag, and warns if
     *  that may change an integer result. */
    VXS_SAMPLE_IN_DOUBLE = 8
};

/** The box that is drawn. Default: up to the volume's end. */
VXS_API vxs_status vxs_op_copy(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                               const uint32_t to[3], const uint32_t size[3]);

/** Resamples `in` to the size of `out`, so that the centres of the corner voxels coincide. It does
 *  not smooth first. */
VXS_API vxs_status vxs_op_zoom(vxs_volume *in, vxs_volume *out, uint32_t interpolation);

/** Sets voxel (x, y, z) of `out` to the value of `in` at matrix * (x, y, z, 1). `matrix` has three
 *  rows of four. Each voxel that the interpolation reads follows the boundary rule. Positions must
 *  stay within 2^30. */
VXS_API vxs_status vxs_op_affine(vxs_volume *in, vxs_volume *out, const double matrix[12],
                                 uint32_t interpolation);

/* Reductions of one channel. They ignore NaNs, wait for the device, and are deterministic. ----- */

/** If there are no values other than NaN, the minimum, maximum and mean are NaN. This struct will
 *  not grow. */
typedef struct vxs_summary {
    double sum, minimum, maximum, mean;
    uint64_t number_count, nan_count;
} vxs_summary;

/** Computes the sum, minimum, maximum and mean, and counts the numbers and the NaNs.
 *  @retval VXS_ERR_INVALID  The volume has no such channel. The other reductions fail likewise. */
VXS_API vxs_status vxs_op_summarise(vxs_volume *vol, uint32_t channel, vxs_summary *summary);

/** The population standard deviation. It is NaN if there is an infinity, or only NaNs. */
VXS_API vxs_status vxs_op_deviation(vxs_volume *vol, uint32_t channel, double *deviation);

/** The dot product: the sum of a * b over all voxels. */
VXS_API vxs_status vxs_op_dot(vxs_volume *a, vxs_volume *b, uint32_t channel, double *dot);

/** Counts the values in 1 to 65536 equal bins from `low` to `high`. As in NumPy, a bin includes its
 *  lower edge, the last bin also includes `high`, and values outside the range are not counted. */
VXS_API vxs_status vxs_op_histogram(vxs_volume *vol, uint32_t channel, float low, float high,
                                    uint32_t bins, uint64_t *counts);

/** Finds Otsu's threshold, for vxs_op_threshold(). Integer types get one bin for each value, up to
 *  2^20 bins. Floating-point values get 256 bins over their range, or more if those are too coarse,
 *  and the level is the centre of a bin.
 *  @retval VXS_ERR_INVALID  There is an infinity, or only NaNs. */
VXS_API vxs_status vxs_op_otsu(vxs_volume *vol, uint32_t channel, float *level);

/** Finds Otsu's threshold, as the centre of a bin, in a given histogram such as the sum of several
 *  volumes' histograms. `low` may equal `high`. Thread-safe. */
VXS_API vxs_status vxs_op_otsu_of_histogram(float low, float high, uint32_t bins,
                                            const uint64_t *counts, float *level);

/* Drawing. `values` has one value for each channel. A shape may lie partly outside. ------------ */

/** Sets every voxel. */
VXS_API vxs_status vxs_op_fill(vxs_volume *vol, const float *values);

/** Sets the voxels from `first` to `last`, both included. */
VXS_API vxs_status vxs_op_draw_box(vxs_volume *vol, const int32_t first[3], const int32_t last[3],
                                   const float *values);

/** Set the voxels whose centres are at most `radius` from a point, or from a line segment. */
VXS_API vxs_status vxs_op_draw_sphere(vxs_volume *vol, const float centre[3], float radius,
                                      const float *values);
VXS_API vxs_status vxs_op_draw_line(vxs_volume *vol, const float from[3], const float to[3],
                                    float radius, const float *values);

/* Pictures: io.h makes PNG files of these ----------------------------------------------------- */

enum { VXS_PROJECT_MAXIMUM = 0, VXS_PROJECT_MEAN = 1 };

/** Takes the maximum or the mean along `axis`, which is 0, 1 or 2 for x, y or z. NaNs are ignored,
 *  and a line of only NaNs gives NaN. `out` has the size of `in`, except for 1 along that axis. */
VXS_API vxs_status vxs_op_project(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind);

typedef struct vxs_raycast_desc {
    uint32_t struct_size;  /**< Set by VXS_RAYCAST_DESC(). */
    uint32_t colour_count; /**< The number of `colours`, at most 1024. */
    /** Values up to opacity[0] are transparent, and values from opacity[1] on are opaque. With
     *  several channels, the greatest of the first three decides. Required. */
    float opacity[2];
    float window[2]; /**< The values of the first and the last colour. Default: `opacity`. */
    uint32_t from[3], size[3]; /**< The box that is seen. Default: up to the volume's end. */
    /** Column j is the step from one voxel to the next along axis j, in a space whose z is up.
     *  Default: the identity. */
    double axes[3][3];
    /** The camera's angles in degrees. At zero it looks from the +y side. The azimuth moves it
     *  towards +x, and the elevation raises it. */
    double azimuth, elevation;
    double zoom; /**< 0.01 to 100. Default: 1, at which the volume fits from every azimuth. */
    /** The colour map: red, green and blue of each colour, in linear light. Default: white. A
     *  volume with several channels uses no map: two are green and magenta, and three are red,
     *  green and blue. */
    const float *colours;
    /** A window for each of several channels. A channel that has one is first scaled so that its
     *  window maps onto `window`, and `opacity` applies to the scaled values. Both windows must go
     *  from low to high. */
    float channel_windows[3][2];
} vxs_raycast_desc;
#define VXS_RAYCAST_DESC(...)                                                                      \
    (&(vxs_raycast_desc){.struct_size = sizeof(vxs_raycast_desc), __VA_ARGS__})
#define VXS_RAYCAST_DESC_INIT VXS_DESC_INIT(vxs_raycast_desc)

/** Renders the shaded surfaces of `in` in parallel projection. Boundary rules play no part, and NaN
 *  is transparent. `out` is one slice of four float32 or float16 channels, top row first. It
 *  receives premultiplied RGBA in linear light, from 0 to 1.
 *
 *  A ray may pass through any voxel, so a split or streamed volume is first gathered on the first
 *  device. If it exceeds one allocation or half the memory there, a downsampled copy of at most
 *  2^26 voxels is rendered instead. */
VXS_API vxs_status vxs_op_raycast(vxs_volume *in, vxs_volume *out, const vxs_raycast_desc *desc);

#ifdef __cplusplus
} // extern "C"
#endif

#endif
