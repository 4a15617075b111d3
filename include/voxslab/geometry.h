/** A volume's place in space and time, and a record of how operations have changed it. Files (io.h)
 *  and operations (ops.h, chain.h) use both. */
#ifndef VOXSLAB_GEOMETRY_H
#define VOXSLAB_GEOMETRY_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The coordinate system that a transform maps to. The numbers are NIfTI's codes. */
enum {
    VXS_SPACE_NONE = 0, /**< The geometry lacks this transform. */
    VXS_SPACE_SCANNER = 1,
    VXS_SPACE_ALIGNED = 2,
    VXS_SPACE_TALAIRACH = 3,
    VXS_SPACE_MNI = 4,
    VXS_SPACE_TEMPLATE = 5
};

/** Where the voxels lie. Zero and NULL mean unknown. A transform maps the voxel index (x, y, z, 1)
 *  to the right, anterior and superior (RAS) coordinates of the voxel's centre. If a geometry has
 *  both transforms, `affine` takes precedence. */
typedef struct vxs_geometry {
    uint32_t struct_size;  /**< Set by VXS_GEOMETRY(). */
    uint32_t affine_space; /**< A VXS_SPACE_*. */
    uint32_t rigid_space;  /**< A VXS_SPACE_*. */
    uint32_t unused;       /**< Must be zero. */
    double spacing[3];     /**< The voxel size along x, y and z, in `unit`. */
    double affine[3][4];   /**< Any affine transform: NIfTI's sform. */
    double rigid[3][4];    /**< NIfTI's qform, whose axes are orthogonal and `spacing` long. */
    double time_step, time_origin; /**< The timing of the frames, in `time_unit`. */
    const char *unit;              /**< Such as "m", "mm" or "um". */
    const char *time_unit;         /**< Such as "s", "ms" or "us". */
} vxs_geometry;
#define VXS_GEOMETRY(...) (&(vxs_geometry){.struct_size = sizeof(vxs_geometry), __VA_ARGS__})
#define VXS_GEOMETRY_INIT VXS_DESC_INIT(vxs_geometry)

/** Checks that two volumes lie on the same grid: their sizes are equal, and voxels with the same
 *  index are at most 0.02 voxels apart. The check uses the transforms if both volumes have one, and
 *  otherwise the spacings that both know. Either geometry may be NULL. Thread-safe.
 *  @retval VXS_ERR_INVALID  The grids differ. The message says how, and describes `a` first. */
VXS_API vxs_status vxs_geometry_check_same(const uint32_t a_size[3], const vxs_geometry *a,
                                           const uint32_t b_size[3], const vxs_geometry *b);

/** Flags for how a volume differs from the file that it came from. A writer uses them to decide
 *  which of that file's metadata still holds. Each of the first three includes those before it. */
enum {
    /** Voxels have changed, but no new value occurs, as after a median. Labels stay labels. */
    VXS_CHANGED_VALUES = 1,
    VXS_CHANGED_LEVELS = 3,   /**< New values occur, as after smoothing, but in the same unit. */
    VXS_CHANGED_QUANTITY = 7, /**< The values may measure something else, as a gradient does. */
    VXS_CHANGED_GRID = 8      /**< Voxels have moved to other indices, as after cropping. */
};

#ifdef __cplusplus
} // extern "C"
#endif

#endif
