/** Sources and probes: a signal that a kernel adds at some points after each step, and a trace that
 *  it samples at others. Both stay on the device, and the host does not wait at each step.
 *
 *      vxs_kernel_set_volume(wave, "u", u);
 *      vxs_kernel_add_source(wave, "u", VXS_SOURCE_DESC(.count = 1, .points = shot, .steps = 200,
 *                                                       .signal = wavelet));
 *      vxs_kernel_add_probe(wave, "u", VXS_PROBE_DESC(.count = 64, .points = line), &probe);
 *      vxs_kernel_run(wave, 1000);
 *      vxs_probe_read(probe, 0, 1000, VXS_FLOAT32, trace);
 *
 *  A point is x, y and z in voxels, each from 0 to the volume's size less 1. It stands for the up
 *  to eight voxels around it, with trilinear weights. After a step its sources run in the order in
 *  which they were added, and then its probes.
 *
 *  Failures and structs follow voxslab.h. With ranks, all make the same calls with all the points,
 *  and each gets the whole trace. */
#ifndef VOXSLAB_POINTS_H
#define VOXSLAB_POINTS_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_probe vxs_probe;

enum { VXS_MAX_POINTS = 1 << 24 }; /**< In one source or probe. */

typedef struct vxs_source_desc {
    uint32_t struct_size; /**< Set by VXS_SOURCE_DESC(). */
    uint32_t count;       /**< Of the points. Required. */
    const double *points; /**< x, y and z of each. Required. */
    const void *signal;   /**< `steps` rows of `count` points of `channels` values. Required. */
    uint32_t steps;       /**< Required. Nothing is added after them. */
    uint32_t channels;    /**< Must be the volume's. Default: 1. */
    uint32_t type;        /**< The signal's: any stored type. Default: VXS_FLOAT32. */
    uint32_t first_step;  /**< The `vxs_step` after which the first row is added. */
} vxs_source_desc;
#define VXS_SOURCE_DESC(...)                                                                       \
    (&(vxs_source_desc){.struct_size = sizeof(vxs_source_desc), __VA_ARGS__})

/** Has every later step add its row of the signal to the volume `name`, which must be bound. Keeps
 *  copies of the points and the signal. Another volume may be bound later, if it holds the points
 *  and has the same channels and precision.
 *  @retval VXS_ERR_INVALID      A point is outside the volume, or the channels differ.
 *  @retval VXS_ERR_UNSUPPORTED  The volume's type needs doubles, and the device has none. */
VXS_API vxs_status vxs_kernel_add_source(vxs_kernel *kernel, const char *name,
                                         const vxs_source_desc *desc);

typedef struct vxs_probe_desc {
    uint32_t struct_size; /**< Set by VXS_PROBE_DESC(). */
    uint32_t count;       /**< Of the points. Required. */
    const double *points; /**< x, y and z of each. Required. */
} vxs_probe_desc;
#define VXS_PROBE_DESC(...) (&(vxs_probe_desc){.struct_size = sizeof(vxs_probe_desc), __VA_ARGS__})

/** Has every later step add a row to the probe's trace, which grows in host memory. The probe lives
 *  as long as the kernel. All else is as for a source. On failure `*out` is NULL. */
VXS_API vxs_status vxs_kernel_add_probe(vxs_kernel *kernel, const char *name,
                                        const vxs_probe_desc *desc, vxs_probe **out);

typedef struct vxs_probe_info {
    uint64_t steps;           /**< The trace's rows: one for each step, in the order of running. */
    uint32_t count, channels; /**< A row has so many points, each of so many values. */
    uint32_t type; /**< VXS_FLOAT32, or VXS_FLOAT64 if a float cannot hold the volume's type. */
} vxs_probe_info;

/** Lives as long as `probe`, and stays up to date. */
VXS_API const vxs_probe_info *vxs_probe_describe(const vxs_probe *probe);

/** Waits for the device, and reads `steps` rows from row `first` on, in any stored `type`. A rank
 *  that wants none passes NULL for `values`. Where a failed run leaves its volumes undefined, so
 *  are the rows since the last read.
 *  @retval VXS_ERR_INVALID  The trace is shorter. */
VXS_API vxs_status vxs_probe_read(vxs_probe *probe, uint64_t first, uint64_t steps, uint32_t type,
                                  void *values);

/** Empties the trace, so that a long run can hand it on in pieces. Accepts NULL. */
VXS_API void vxs_probe_clear(vxs_probe *probe);

#define VXS_SOURCE_DESC_INIT VXS_DESC_INIT(vxs_source_desc)
#define VXS_PROBE_DESC_INIT VXS_DESC_INIT(vxs_probe_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
