// The header of release 0.1.0, without its comments. Never change it.
#ifndef VOXSLAB_OPS_H
#define VOXSLAB_OPS_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif
VXS_API void vxs_op_free_scratch(vxs_context *ctx);
VXS_API vxs_status vxs_op_set_chunk(vxs_volume *vol, int32_t first, uint32_t nz);
VXS_API vxs_status vxs_op_gaussian(vxs_volume *in, vxs_volume *out, const double sigma[3]);
VXS_API vxs_status vxs_op_uniform(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_minimum(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_maximum(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_median(vxs_volume *in, vxs_volume *out, const uint32_t size[3]);
VXS_API vxs_status vxs_op_laplace(vxs_volume *in, vxs_volume *out);
VXS_API vxs_status vxs_op_gradient(vxs_volume *in, vxs_volume *out);
VXS_API vxs_status vxs_op_correlate(vxs_volume *in, vxs_volume *out, const float *weights,
                                    const uint32_t size[3]);
VXS_API vxs_status vxs_op_convolve(vxs_volume *in, vxs_volume *out, const float *weights,
                                   const uint32_t size[3]);
VXS_API vxs_status vxs_op_expr(vxs_volume *const *inputs, const char *const *names, size_t count,
                               vxs_volume *out, const char *expression);
VXS_API vxs_status vxs_op_threshold(vxs_volume *in, vxs_volume *out, const float *levels);
VXS_API vxs_status vxs_op_convert(vxs_volume *in, vxs_volume *out);
VXS_API vxs_status vxs_op_channel(vxs_volume *in, vxs_volume *out, uint32_t channel);

enum { VXS_INTERPOLATE_LINEAR = 0, VXS_INTERPOLATE_NEAREST = 1 };
VXS_API vxs_status vxs_op_copy(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                               const uint32_t to[3], const uint32_t size[3]);
VXS_API vxs_status vxs_op_zoom(vxs_volume *in, vxs_volume *out, uint32_t interpolation);
VXS_API vxs_status vxs_op_affine(vxs_volume *in, vxs_volume *out, const double matrix[12],
                                 uint32_t interpolation);

typedef struct vxs_summary {
    double sum, minimum, maximum, mean;
    uint64_t number_count, nan_count;
} vxs_summary;
VXS_API vxs_status vxs_op_summarise(vxs_volume *vol, uint32_t channel, vxs_summary *summary);
VXS_API vxs_status vxs_op_deviation(vxs_volume *vol, uint32_t channel, double *deviation);
VXS_API vxs_status vxs_op_dot(vxs_volume *a, vxs_volume *b, uint32_t channel, double *dot);
VXS_API vxs_status vxs_op_histogram(vxs_volume *vol, uint32_t channel, float low, float high,
                                    uint32_t bins, uint64_t *counts);
VXS_API vxs_status vxs_op_otsu(vxs_volume *vol, uint32_t channel, float *level);
VXS_API vxs_status vxs_op_otsu_of_histogram(float low, float high, uint32_t bins,
                                            const uint64_t *counts, float *level);
VXS_API vxs_status vxs_op_fill(vxs_volume *vol, const float *values);
VXS_API vxs_status vxs_op_draw_box(vxs_volume *vol, const int32_t first[3], const int32_t last[3],
                                   const float *values);
VXS_API vxs_status vxs_op_draw_sphere(vxs_volume *vol, const float centre[3], float radius,
                                      const float *values);
VXS_API vxs_status vxs_op_draw_line(vxs_volume *vol, const float from[3], const float to[3],
                                    float radius, const float *values);

enum { VXS_PROJECT_MAXIMUM = 0, VXS_PROJECT_MEAN = 1 };
VXS_API vxs_status vxs_op_project(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind);

typedef struct vxs_raycast_desc {
    uint32_t struct_size;
    uint32_t colour_count;
    float opacity[2];
    float window[2];
    uint32_t from[3], size[3];
    double axes[3][3];
    double azimuth, elevation;
    double zoom;
    const float *colours;
} vxs_raycast_desc;
#define VXS_RAYCAST_DESC(...)                                                                      \
    (&(vxs_raycast_desc){.struct_size = sizeof(vxs_raycast_desc), __VA_ARGS__})
#define VXS_RAYCAST_DESC_INIT VXS_DESC_INIT(vxs_raycast_desc)
VXS_API vxs_status vxs_op_raycast(vxs_volume *in, vxs_volume *out, const vxs_raycast_desc *desc);

#ifdef __cplusplus
} // extern "C"
#endif

#endif
