/** Measures by label: a table with a row for each label that occurs, in the order of the labels.
 *  This header is part of the core library.
 *
 *      vxs_measure(labels, image, NULL, &table);
 *      vxs_label_row row;
 *      for (uint64_t i = 0; i < vxs_label_table_length(table); i++)
 *          if (vxs_label_table_read(table, i, 1, &row, sizeof row) == VXS_OK)
 *              printf("%u: %g\n", row.label, row.mean);
 *      vxs_label_table_destroy(table);
 *
 *  Labels and images may have any stored type. Every label must be a whole number from 0 to
 *  4294967295. All sums are gathered exactly, so a table has the same bits on every device, however
 *  the volumes are stored or cut. Failures and structs follow voxslab.h. */
#ifndef VOXSLAB_MEASURE_H
#define VOXSLAB_MEASURE_H

#include <voxslab/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_label_table vxs_label_table;

typedef struct vxs_measure_desc {
    uint32_t struct_size;           /**< Set by VXS_MEASURE_DESC(). */
    uint32_t channel;               /**< Of the image. */
    uint32_t include_zero;          /**< If nonzero, label 0 has a row too. */
    uint32_t wants_centres_of_mass; /**< If nonzero, rows get `centre_of_mass`. */
    /** Gives the volume of a voxel. A spacing that is unknown counts as 1. Default: none. */
    const vxs_geometry *geometry;
    /** Told now and then how many slices are done. Nonzero cancels. Called on the thread that
     *  measures; must not use the context. */
    vxs_progress_fn progress;
    void *user;
    /** For the rows' `volume`, such as "l", "ml" or "um3", or for one slice an area such as "mm2".
     *  It needs a spacing, which is taken as mm if it has no unit. Default: the geometry's. */
    const char *volume_unit;
    uint32_t wants_last_maxima; /**< If nonzero, `maximum_at` is the last of several voxels. */
    uint32_t unused;            /**< Must be zero. */
} vxs_measure_desc;
#define VXS_MEASURE_DESC(...)                                                                      \
    (&(vxs_measure_desc){.struct_size = sizeof(vxs_measure_desc), __VA_ARGS__})
#define VXS_MEASURE_DESC_INIT VXS_DESC_INIT(vxs_measure_desc)

/** Measures `labels`, which has one channel, and the values of `image` under each label. `image`
 *  has the same size, or is NULL. `desc` may be NULL. Waits for the device. The caller destroys the
 *  table, which does not depend on the context.
 *  @retval VXS_ERR_INVALID      A voxel is no label; the message gives its value and its place.
 *  @retval VXS_ERR_UNSUPPORTED  The context has ranks, or its device lacks 64-bit integers.
 *  @retval VXS_ERR_CANCELLED    By the progress callback. */
VXS_API vxs_status vxs_measure(vxs_volume *labels, vxs_volume *image, const vxs_measure_desc *desc,
                               vxs_label_table **out);

/** A volume of one channel that is read a few slices at a time. */
typedef struct vxs_slices_desc {
    uint32_t struct_size; /**< Set by VXS_SLICES_DESC(). */
    uint32_t nx, ny, nz;  /**< nx is required; default: 1. */
    uint32_t type;        /**< Default: VXS_FLOAT32. */
    uint32_t unused;      /**< Must be zero. */
    /** Fills `values` with `count` slices, x fastest, from slice `z` on. Each slice is read once,
     *  in order, on the thread that measures. A failure returns vxs_set_last_error(). Required. */
    vxs_status (*read)(void *user, uint32_t z, uint32_t count, void *values);
    void *user;
} vxs_slices_desc;
#define VXS_SLICES_DESC(...)                                                                       \
    (&(vxs_slices_desc){.struct_size = sizeof(vxs_slices_desc), __VA_ARGS__})
#define VXS_SLICES_DESC_INIT VXS_DESC_INIT(vxs_slices_desc)

/** The same for volumes of any size. Beside the table, the host holds 2^22 voxels of each, or one
 *  slice if that is more. */
VXS_API vxs_status vxs_measure_slices(vxs_context *ctx, const vxs_slices_desc *labels,
                                      const vxs_slices_desc *image, const vxs_measure_desc *desc,
                                      vxs_label_table **out);

/** Places are in voxels, in the order x, y, z. What was not measured is NaN, or 0 in an integer.
 *
 *  As in scipy.ndimage, a NaN among a label's values makes their sum, mean, deviation and maximum
 *  NaN, and the minimum is that of the others. An infinity is an extreme like any other value. It
 *  makes the sum and the mean infinite, or NaN if both signs occur, and the deviation NaN. With
 *  either, the centre of mass is NaN. */
typedef struct vxs_label_row {
    uint32_t label;
    uint32_t is_exact; /**< The image holds integers, so the last four fields are set. */
    uint64_t count;    /**< Of voxels. */
    double volume;     /**< In `volume_unit`, or the geometry's unit cubed. */
    double centroid[3];
    uint32_t first[3], last[3]; /**< The bounding box, with both ends. */
    double sum, mean;
    double variance;  /**< The mean squared distance from the mean. */
    double deviation; /**< Its root. Both are NaN in the same cases. */
    double minimum, maximum;
    /** Of several voxels with that value, the first in the order of the slices and rows. */
    uint32_t minimum_at[3], maximum_at[3];
    double centre_of_mass[3]; /**< The centroid with the values as weights. */
    /** A double rounds large integers. Cast these two to int64_t for a signed type. */
    uint64_t exact_minimum, exact_maximum;
    int64_t exact_sum_high; /**< The sum is this times 2^64, plus the next. */
    uint64_t exact_sum_low;
} vxs_label_row;

/** The number of rows; 0 for NULL. */
VXS_API uint64_t vxs_label_table_length(const vxs_label_table *table);

/** Fills `rows` with `count` rows from row `first` on. `row_size` is sizeof(vxs_label_row), which
 *  may grow in later releases. Several threads may read one table. */
VXS_API vxs_status vxs_label_table_read(const vxs_label_table *table, uint64_t first, size_t count,
                                        vxs_label_row *rows, size_t row_size);

/** Accepts NULL. */
VXS_API void vxs_label_table_destroy(vxs_label_table *table);

typedef struct vxs_label_groups_desc {
    uint32_t struct_size;     /**< Set by VXS_LABEL_GROUPS_DESC(). */
    uint32_t unused;          /**< Must be zero. */
    const void *ignored;      /**< A label, in the labels' type, that gets no group. */
    vxs_progress_fn progress; /**< As in vxs_measure_desc, but it counts stages. */
    void *user;
} vxs_label_groups_desc;
#define VXS_LABEL_GROUPS_DESC(...)                                                                 \
    (&(vxs_label_groups_desc){.struct_size = sizeof(vxs_label_groups_desc), __VA_ARGS__})
#define VXS_LABEL_GROUPS_DESC_INIT VXS_DESC_INIT(vxs_label_groups_desc)

/** A group for each label that occurs. All NaNs count as one value, which is the greatest, and -0
 *  counts as 0. The library allocates this struct, and may append fields. */
typedef struct vxs_label_groups {
    uint64_t count;
    const void *labels;     /**< Of the groups, in rising order and in the labels' type. */
    const uint64_t *starts; /**< Group i has the members from starts[i] up to starts[i + 1]. */
    /** With an image, its values in its type. Without, the uint64_t x + nx * (y + ny * z) of each
     *  voxel. Both rise within a group. */
    const void *members;
    const uint32_t *numbers; /**< For each voxel, its group's i, or `count` if it is ignored. */
} vxs_label_groups;

/** Sorts the voxels by label, for what no sum gives, such as medians, histograms and lists of
 *  places. Here any value is a label, negative and fractional ones too. Both volumes have one
 *  channel. `image` and `desc` may be NULL. The host does the work, with up to 20 bytes for each
 *  voxel beside a copy of one volume. The caller destroys the groups.
 *  @retval VXS_ERR_UNSUPPORTED  The context has ranks.
 *  @retval VXS_ERR_CANCELLED    By the progress callback. */
VXS_API vxs_status vxs_label_groups_create(vxs_volume *labels, vxs_volume *image,
                                           const vxs_label_groups_desc *desc,
                                           vxs_label_groups **out);

/** Accepts NULL. */
VXS_API void vxs_label_groups_destroy(vxs_label_groups *groups);

#ifdef __cplusplus
} // extern "C"
#endif

#endif
