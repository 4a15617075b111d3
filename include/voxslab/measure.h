/** Measurements of labelled regions. The result is a table with a row for each label that occurs,
 *  in rising order. This header is part of the core library.
 *
 *      vxs_measure(labels, image, NULL, &table);
 *      vxs_label_row row;
 *      for (uint64_t i = 0; i < vxs_label_table_length(table); i++)
 *          if (vxs_label_table_read(table, i, 1, &row, sizeof row) == VXS_OK)
 *              printf("%u: %g\n", row.label, row.mean);
 *      vxs_label_table_destroy(table);
 *
 *  Labels and images may have any stored type, but every label must be a whole number from 0 to
 *  4294967295. All sums are accumulated exactly, so a table is identical on every device, however
 *  the volumes are stored or split. The rules in voxslab.h apply. */
#ifndef VOXSLAB_MEASURE_H
#define VOXSLAB_MEASURE_H

#include <voxslab/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_label_table vxs_label_table;

typedef struct vxs_measure_desc {
    uint32_t struct_size;           /**< Set by VXS_MEASURE_DESC(). */
    uint32_t channel;               /**< The channel of the image that is measured. */
    uint32_t include_zero;          /**< Nonzero gives label 0 a row too. */
    uint32_t wants_centres_of_mass; /**< Nonzero computes the rows' `centre_of_mass`. */
    /** Gives the voxel size, for the rows' `volume`. An unknown spacing counts as 1. Default:
     *  none. */
    const vxs_geometry *geometry;
    /** Called now and then with the number of finished slices. Return nonzero to cancel. The
     *  callback runs on the calling thread, and must not use the context. */
    vxs_progress_fn progress;
    void *user;
    /** The unit of the rows' `volume`, such as "l", "ml" or "um3", or for a single slice an area
     *  such as "mm2". It needs a spacing, which is taken as mm if it has no unit. Default: the
     *  geometry's unit, cubed. */
    const char *volume_unit;
    /** Nonzero makes `maximum_at` the last of tied voxels, not the first. */
    uint32_t wants_last_maxima;
    uint32_t unused; /**< Must be zero. */
} vxs_measure_desc;
#define VXS_MEASURE_DESC(...)                                                                      \
    (&(vxs_measure_desc){.struct_size = sizeof(vxs_measure_desc), __VA_ARGS__})
#define VXS_MEASURE_DESC_INIT VXS_DESC_INIT(vxs_measure_desc)

/** Measures the regions in `labels`, which has one channel, and the values of `image` in each
 *  region. `image` has the same size, or is NULL. `desc` may be NULL. The call waits for the
 *  device. The caller destroys the table, which may outlive the context.
 *  @retval VXS_ERR_INVALID      A voxel is not a valid label. The message gives its value and
 *                               position.
 *  @retval VXS_ERR_UNSUPPORTED  The context has ranks, or its device lacks 64-bit integers.
 *  @retval VXS_ERR_CANCELLED    The progress callback cancelled the call. */
VXS_API vxs_status vxs_measure(vxs_volume *labels, vxs_volume *image, const vxs_measure_desc *desc,
                               vxs_label_table **out);

/** A volume of one channel that a callback supplies, a few slices at a time. */
typedef struct vxs_slices_desc {
    uint32_t struct_size; /**< Set by VXS_SLICES_DESC(). */
    uint32_t nx, ny, nz;  /**< nx is required; default: 1. */
    uint32_t type;        /**< Default: VXS_FLOAT32. */
    uint32_t unused;      /**< Must be zero. */
    /** Fills `values` with `count` slices, x fastest, from slice `z` on. Each slice is read once,
     *  in order, on the calling thread. To fail, return vxs_set_last_error(). Required. */
    vxs_status (*read)(void *user, uint32_t z, uint32_t count, void *values);
    void *user;
} vxs_slices_desc;
#define VXS_SLICES_DESC(...)                                                                       \
    (&(vxs_slices_desc){.struct_size = sizeof(vxs_slices_desc), __VA_ARGS__})
#define VXS_SLICES_DESC_INIT VXS_DESC_INIT(vxs_slices_desc)

/** Like vxs_measure(), for volumes of any size. Besides the table, the host holds 2^22 voxels of
 *  each volume at a time, or one slice if that is more. */
VXS_API vxs_status vxs_measure_slices(vxs_context *ctx, const vxs_slices_desc *labels,
                                      const vxs_slices_desc *image, const vxs_measure_desc *desc,
                                      vxs_label_table **out);

/** The measurements of one label. Positions are in voxels, in the order x, y, z. A field that was
 *  not measured is NaN, or 0 if it is an integer.
 *
 *  As in scipy.ndimage, a NaN among a label's values makes the sum, mean, deviation and maximum
 *  NaN, and the minimum is that of the other values. An infinity can be the minimum or maximum. It
 *  makes the deviation NaN, and the sum and mean infinite, or NaN if both signs occur. A NaN or an
 *  infinity makes the centre of mass NaN. */
typedef struct vxs_label_row {
    uint32_t label;
    uint32_t is_exact; /**< The image holds integers, so the `exact_` fields are set. */
    uint64_t count;    /**< The number of voxels. */
    double volume;     /**< In `volume_unit`, or the geometry's unit cubed. */
    double centroid[3];
    uint32_t first[3], last[3]; /**< The bounding box. Both ends are included. */
    double sum, mean;
    double variance;  /**< The population variance: the mean squared distance from the mean. */
    double deviation; /**< Its square root, the standard deviation. Both are NaN together. */
    double minimum, maximum;
    /** Where the extremes are. Of tied voxels it is the first, in the order of slices and rows. */
    uint32_t minimum_at[3], maximum_at[3];
    double centre_of_mass[3]; /**< The centroid, weighted by the image's values. */
    /** The extremes without rounding to double. For a signed type, cast them to int64_t. */
    uint64_t exact_minimum, exact_maximum;
    int64_t exact_sum_high; /**< The exact sum is exact_sum_high * 2^64 + exact_sum_low. */
    uint64_t exact_sum_low;
} vxs_label_row;

/** Returns the number of rows, or 0 if `table` is NULL. */
VXS_API uint64_t vxs_label_table_length(const vxs_label_table *table);

/** Copies `count` rows, from row `first` on, into `rows`. Pass sizeof(vxs_label_row) as `row_size`,
 *  because later releases may append fields. Several threads may read one table. */
VXS_API vxs_status vxs_label_table_read(const vxs_label_table *table, uint64_t first, size_t count,
                                        vxs_label_row *rows, size_t row_size);

/** Frees the table. Accepts NULL. */
VXS_API void vxs_label_table_destroy(vxs_label_table *table);

typedef struct vxs_label_groups_desc {
    uint32_t struct_size;     /**< Set by VXS_LABEL_GROUPS_DESC(). */
    uint32_t unused;          /**< Must be zero. */
    const void *ignored;      /**< Points at a label, in the labels' type, that gets no group. */
    vxs_progress_fn progress; /**< As in vxs_measure_desc, but it counts stages of the work. */
    void *user;
} vxs_label_groups_desc;
#define VXS_LABEL_GROUPS_DESC(...)                                                                 \
    (&(vxs_label_groups_desc){.struct_size = sizeof(vxs_label_groups_desc), __VA_ARGS__})
#define VXS_LABEL_GROUPS_DESC_INIT VXS_DESC_INIT(vxs_label_groups_desc)

/** The voxels of a volume, in one group for each label that occurs. All NaNs count as one label,
 *  which sorts last, and -0 counts as 0. The library allocates this struct, and later releases may
 *  append fields. */
typedef struct vxs_label_groups {
    uint64_t count;
    const void *labels; /**< Each group's label, in rising order and in the labels' type. */
    /** Group i is members[starts[i]] up to, but without, members[starts[i + 1]]. */
    const uint64_t *starts;
    /** With an image, these are its values, in its type. Without one, they are the voxels' indices
     *  x + nx * (y + ny * z), as uint64_t. Each group is sorted in rising order. */
    const void *members;
    /** For each voxel, the index of its group, or `count` if it is ignored. */
    const uint32_t *numbers;
} vxs_label_groups;

/** Groups the voxels by label, for statistics that a table lacks, such as medians, histograms and
 *  lists of positions. Any value may be a label here, including negative and fractional ones. Both
 *  volumes have one channel. `image` and `desc` may be NULL.
 *
 *  The work is done on the host, which needs a copy of one volume and up to 20 bytes for each
 *  voxel. The caller destroys the groups.
 *  @retval VXS_ERR_UNSUPPORTED  The context has ranks.
 *  @retval VXS_ERR_CANCELLED    The progress callback cancelled the call. */
VXS_API vxs_status vxs_label_groups_create(vxs_volume *labels, vxs_volume *image,
                                           const vxs_label_groups_desc *desc,
                                           vxs_label_groups **out);

/** Frees the groups and the arrays that they point to. Accepts NULL. */
VXS_API void vxs_label_groups_destroy(vxs_label_groups *groups);

#ifdef __cplusplus
} // extern "C"
#endif

#endif
