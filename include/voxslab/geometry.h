/** What files (io.h) and chains of operations (chain.h) share: where a volume lies in space and
 *  time, and what has been done to it. */
#ifndef VOXSLAB_GEOMETRY_H
#define VOXSLAB_GEOMETRY_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What a transform's coordinates refer to. The numbers are NIfTI's codes. */
enum {
    VXS_SPACE_NONE = 0, /**< There is no such transform. */
    VXS_SPACE_SCANNER = 1,
    VXS_SPACE_ALIGNED = 2,
    VXS_SPACE_TALAIRACH = 3,
    VXS_SPACE_MNI = 4,
    VXS_SPACE_TEMPLATE = 5
};

/** Where the voxels lie. Zero and NULL mean unknown. A transform takes the voxel (x, y, z, 1) to
 *  the right, anterior and superior coordinates of its centre. `affine` comes before `rigid`. */
typedef struct vxs_geometry {
    uint32_t struct_size;  /**< Set by VXS_GEOMETRY(). */
    uint32_t affine_space; /**< A VXS_SPACE_*. */
    uint32_t rigid_space;  /**< A VXS_SPACE_*. */
    uint32_t unused;       /**< Must be zero. */
    double spacing[3];     /**< From voxel to voxel along x, y and z, in `unit`. */
    double affine[3][4];   /**< Any transform: NIfTI's sform. */
    double rigid[3][4];    /**< One whose axes are at right angles and `spacing` long: the qform. */
    double time_step, time_origin; /**< Of the frames, in `time_unit`. */
    const char *unit;              /**< Such as "m", "mm" or "um". */
    const char *time_unit;         /**< Such as "s", "ms" or "us". */
} vxs_geometry;
#define VXS_GEOMETRY(...) (&(vxs_geometry){.struct_size = sizeof(vxs_geometry), __VA_ARGS__})
#define VXS_GEOMETRY_INIT VXS_DESC_INIT(vxs_geometry)

/** Says whether voxels of the same index lie at the same place in two volumes: the sizes are equal,
 *  and no two such voxels are more than 0.02 voxels apart. It compares the transforms if both have
 *  one, and else the spacings that both know. A geometry may be NULL.
 *  @retval VXS_ERR_INVALID  They differ; the message says how, and names `a` first. */
VXS_API vxs_status vxs_geometry_check_same(const uint32_t a_size[3], const vxs_geometry *a,
                                           const uint32_t b_size[3], const vxs_geometry *b);

/** How a volume differs from the file that it came from, which decides what metadata is still true.
 *  Each of the first three includes those before it. */
enum {
    VXS_CHANGED_VALUES = 1,   /**< Voxels have other values, as after a median. Labels survive. */
    VXS_CHANGED_LEVELS = 3,   /**< New values occur, as after smoothing. The unit survives. */
    VXS_CHANGED_QUANTITY = 7, /**< The values may stand for something else, as a gradient does. */
    VXS_CHANGED_GRID = 8      /**< Voxels have moved to other indices, as by cropping. */
};

#ifdef __cplusplus
} // extern "C"
#endif

#endif
