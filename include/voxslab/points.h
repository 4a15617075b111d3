/** Point sources and probes. After each step, a source adds a signal to a volume at given points,
 *  and a probe samples a volume at given points and appends the values to its trace. Both work on
 *  the device, so the host does not wait at each step.
 *
 *      vxs_kernel_set_volume(wave, "u", u);
 *      vxs_kernel_add_source(wave, "u", VXS_SOURCE_DESC(.count = 1, .points = shot, .steps = 200,
 *                                                       .signal = wavelet));
 *      vxs_kernel_add_probe(wave, "u", VXS_PROBE_DESC(.count = 64, .points = line), &probe);
 *      vxs_kernel_run(wave, 1000);
 *      vxs_probe_read(probe, 0, 1000, VXS_FLOAT32, trace);
 *
 *  A point is x, y and z in voxels, each from 0 to the volume's size minus 1. It is spread over the
 *  up to eight voxels around it, with trilinear weights. After a step, the sources run in the order
 *  in which they were added, and then the probes.
 *
 *  The rules in voxslab.h apply. A probe is part of its kernel, so only one thread at a time may
 *  use the two. With ranks, every rank makes the same calls with all the points, and every rank
 *  gets the whole trace. */
#ifndef VOXSLAB_POINTS_H
#define VOXSLAB_POINTS_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_probe vxs_probe;

enum { VXS_MAX_POINTS = 1 << 24 }; /**< The most points in one source or probe. */

typedef struct vxs_source_desc {
    uint32_t struct_size; /**< Set by VXS_SOURCE_DESC(). */
    uint32_t count;       /**< The number of points. Required. */
    const double *points; /**< x, y and z of each point. Required. */
    const void *signal;   /**< An array of shape (steps, count, channels). Required. */
    uint32_t steps;       /**< The signal's length. Nothing is added after its end. Required. */
    uint32_t channels;    /**< Must equal the volume's. Default: 1. */
    uint32_t type;        /**< The signal's type: any stored type. Default: VXS_FLOAT32. */
    uint32_t first_step;  /**< The `vxs_step` after which the signal's first row is added. */
} vxs_source_desc;
#define VXS_SOURCE_DESC(...)                                                                       \
    (&(vxs_source_desc){.struct_size = sizeof(vxs_source_desc), __VA_ARGS__})

/** Adds a source to the volume parameter `name`, which must be bound. Each later step adds its row
 *  of the signal to that volume. The kernel keeps copies of the points and the signal. You may bind
 *  another volume later, if it contains the points and has the same channels and precision.
 *  @retval VXS_ERR_INVALID      A point is outside the volume, or the channels differ.
 *  @retval VXS_ERR_UNSUPPORTED  The volume's type needs doubles, and the device has none. */
VXS_API vxs_status vxs_kernel_add_source(vxs_kernel *kernel, const char *name,
                                         const vxs_source_desc *desc);

typedef struct vxs_probe_desc {
    uint32_t struct_size; /**< Set by VXS_PROBE_DESC(). */
    uint32_t count;       /**< The number of points. Required. */
    const double *points; /**< x, y and z of each point. Required. */
} vxs_probe_desc;
#define VXS_PROBE_DESC(...) (&(vxs_probe_desc){.struct_size = sizeof(vxs_probe_desc), __VA_ARGS__})

/** Adds a probe to the volume parameter `name`. Each later step appends a row to the probe's trace,
 *  which grows in host memory. The kernel owns the probe, which lives as long as the kernel. The
 *  rules and failures are those of vxs_kernel_add_source(). On failure `*out` is NULL. */
VXS_API vxs_status vxs_kernel_add_probe(vxs_kernel *kernel, const char *name,
                                        const vxs_probe_desc *desc, vxs_probe **out);

typedef struct vxs_probe_info {
    uint64_t steps;           /**< The rows in the trace: one for each step that has run. */
    uint32_t count, channels; /**< A row has `count` points, each with `channels` values. */
    uint32_t type; /**< VXS_FLOAT32, or VXS_FLOAT64 if a float cannot hold the volume's type. */
} vxs_probe_info;

/** Describes the trace. The result lives as long as `probe`, and stays up to date. */
VXS_API const vxs_probe_info *vxs_probe_describe(const vxs_probe *probe);

/** Waits for the device, and copies `steps` rows of the trace, from row `first` on, into `values`
 *  as any stored `type`. A rank that needs no values passes NULL. If a run has failed and left its
 *  volumes undefined, the rows since the last read are undefined too.
 *  @retval VXS_ERR_INVALID  The trace does not have those rows. */
VXS_API vxs_status vxs_probe_read(vxs_probe *probe, uint64_t first, uint64_t steps, uint32_t type,
                                  void *values);

/** Empties the trace, so that a long run can read it in pieces. Accepts NULL. */
VXS_API void vxs_probe_clear(vxs_probe *probe);

#define VXS_SOURCE_DESC_INIT VXS_DESC_INIT(vxs_source_desc)
#define VXS_PROBE_DESC_INIT VXS_DESC_INIT(vxs_probe_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
