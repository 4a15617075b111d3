// The header of release 0.1.0, without its comments. Never change it.
#ifndef VOXSLAB_VOXSLAB_H
#define VOXSLAB_VOXSLAB_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define VXS_API __attribute__((visibility("default")))
#else
#define VXS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_device_list vxs_device_list;
typedef struct vxs_context vxs_context;
typedef struct vxs_volume vxs_volume;
typedef struct vxs_kernel vxs_kernel;

typedef enum vxs_status {
    VXS_OK = 0,
    VXS_ERR_INVALID = 1,
    VXS_ERR_NOT_FOUND = 2,
    VXS_ERR_TOO_LARGE = 3,
    VXS_ERR_NO_MEMORY = 4,
    VXS_ERR_COMPILE = 5,
    VXS_ERR_UNSUPPORTED = 6,
    VXS_ERR_IO = 7,
    VXS_ERR_DEVICE = 8,
    VXS_ERR_DEVICE_LOST = 9,
    VXS_ERR_CANCELLED = 10
} vxs_status;
VXS_API const char *vxs_version(void);
VXS_API const char *vxs_last_error(void);
VXS_API vxs_status vxs_set_last_error(vxs_status status, const char *message);

enum { VXS_LOG_WARNING = 1, VXS_LOG_INFO = 2, VXS_LOG_DEBUG = 3 };

typedef void (*vxs_log_fn)(void *user, uint32_t level, const char *message);

enum { VXS_DEVICE_GPU = 1, VXS_DEVICE_CPU = 2, VXS_DEVICE_OTHER = 3 };

typedef struct vxs_device_info {
    const char *name, *vendor, *version, *driver_version, *language_version;
    const char *platform, *platform_version;
    const char *extensions;
    const char *image_formats;
    const char *quirks;
    uint64_t max_memory, max_alloc, local_memory, constant_memory, cache_size;
    uint64_t max_image_width, max_image_height;
    uint64_t max_group, max_group_axis[3];
    uint32_t index;
    uint32_t type;
    uint32_t compute_units, clock_mhz;
} vxs_device_info;
VXS_API vxs_status vxs_device_list_create(vxs_device_list **out);
VXS_API void vxs_device_list_destroy(vxs_device_list *list);
VXS_API const vxs_device_info *vxs_device_list_get(const vxs_device_list *list, size_t index);
VXS_API const char *vxs_device_list_notes(const vxs_device_list *list);
VXS_API vxs_status vxs_device_list_find(const vxs_device_list *list, const char *choice,
                                        const vxs_device_info **out);

typedef struct vxs_context_desc {
    uint32_t struct_size;
    uint32_t fast_math;
    const char *device;
    const char *kernel_path;
    vxs_log_fn log;
    void *log_user;
    uint64_t max_image;
    uint64_t max_alloc;
    uint64_t max_memory;
    uint64_t max_group;
    const char *cache_dir;
    uint64_t max_cache;
    uint32_t profile;
    uint32_t max_launch_us;
    uint32_t keep_whole;
    uint32_t unused;
} vxs_context_desc;
#define VXS_CONTEXT_DESC(...)                                                                      \
    (&(vxs_context_desc){.struct_size = sizeof(vxs_context_desc), __VA_ARGS__})
VXS_API vxs_status vxs_context_create(const vxs_context_desc *desc, vxs_context **out);
VXS_API void vxs_context_destroy(vxs_context *ctx);
VXS_API const vxs_device_info *vxs_context_device(const vxs_context *ctx);
VXS_API vxs_status vxs_context_load(vxs_context *ctx, const char *path);
VXS_API vxs_status vxs_context_load_source(vxs_context *ctx, const char *name, const char *source);
VXS_API vxs_status vxs_context_reload(vxs_context *ctx, size_t *changed);

typedef struct vxs_function_info {
    const char *name;
    const char *file;
    uint32_t is_stencil;
    uint32_t repeat;
} vxs_function_info;
VXS_API const vxs_function_info *vxs_context_function(vxs_context *ctx, size_t index);
VXS_API vxs_status vxs_context_finish(vxs_context *ctx);

enum {
    VXS_COUNT_UPLOADED_BYTES = 0,
    VXS_COUNT_DOWNLOADED_BYTES = 1,
    VXS_COUNT_DEVICE_BYTES = 2,
    VXS_COUNT_HOST_BYTES = 3,
    VXS_COUNT_LAUNCHES = 4,
    VXS_COUNT_COMPILATIONS = 5,
    VXS_COUNT_TUNING_MICROSECONDS = 6
};
VXS_API uint64_t vxs_context_count(vxs_context *ctx, uint32_t counter);

typedef struct vxs_profile_info {
    const char *name;
    uint64_t launches;
    uint64_t runs;
    uint64_t voxels;
    uint64_t bytes;
    double seconds;
} vxs_profile_info;
VXS_API const vxs_profile_info *vxs_context_profile(vxs_context *ctx, size_t index);

enum { VXS_FLOAT32 = 0, VXS_FLOAT16 = 1, VXS_UINT8 = 2, VXS_UINT16 = 3, VXS_INT16 = 4 };

enum { VXS_STORAGE_AUTO = 0, VXS_STORAGE_IMAGE = 1, VXS_STORAGE_STRIP = 2, VXS_STORAGE_BUFFER = 3 };

enum { VXS_LAYOUT_STRIP = 1, VXS_LAYOUT_TILED = 2, VXS_LAYOUT_BUFFER = 3 };

enum { VXS_PLACEMENT_WHOLE = 0, VXS_PLACEMENT_SPLIT = 1, VXS_PLACEMENT_STREAMED = 2 };

enum {
    VXS_BOUNDARY_REFLECT = 0,
    VXS_BOUNDARY_NEAREST = 1,
    VXS_BOUNDARY_MIRROR = 2,
    VXS_BOUNDARY_WRAP = 3,
    VXS_BOUNDARY_CONSTANT = 4
};

enum { VXS_ORDER_XYZ = 0, VXS_ORDER_XZY = 1 };

typedef struct vxs_volume_desc {
    uint32_t struct_size;
    uint32_t nx, ny, nz;
    uint32_t channels;
    uint32_t type;
    uint32_t storage;
    uint32_t host_order;
    uint32_t boundary[3];
    float boundary_value;
    const char *label;
} vxs_volume_desc;
#define VXS_VOLUME_DESC(...)                                                                       \
    (&(vxs_volume_desc){.struct_size = sizeof(vxs_volume_desc), __VA_ARGS__})
VXS_API vxs_status vxs_volume_create(vxs_context *ctx, const vxs_volume_desc *desc,
                                     vxs_volume **out);
VXS_API vxs_status vxs_texture_create(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz,
                                      vxs_volume **out);
VXS_API void vxs_volume_destroy(vxs_volume *vol);

typedef struct vxs_volume_info {
    uint32_t nx, ny, nz, channels, type, host_order;
    uint32_t layout;
    uint32_t slabs;
    uint32_t image_width, image_height;
    uint32_t tile_columns;
    uint32_t boundary[3];
    float boundary_value;
    uint64_t bytes;
    const char *label;
    uint64_t row_bytes;
    uint32_t placement;
    uint32_t halo;
    uint32_t first_slice, slice_count;
} vxs_volume_info;
VXS_API const vxs_volume_info *vxs_volume_describe(const vxs_volume *vol);

typedef struct vxs_slab_info {
    const vxs_device_info *device;
    uint32_t first_slice, slice_count;
    uint64_t bytes;
} vxs_slab_info;
VXS_API const vxs_slab_info *vxs_volume_slab(const vxs_volume *vol, size_t index);
VXS_API vxs_context *vxs_volume_context(const vxs_volume *vol);
VXS_API vxs_status vxs_volume_set_boundary(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                           float value);
VXS_API vxs_status vxs_volume_get(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t channel, float *value);
VXS_API vxs_status vxs_volume_set(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t channel, float value);
VXS_API vxs_status vxs_volume_data(vxs_volume *vol, float **data);
VXS_API size_t vxs_volume_index(const vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z);
VXS_API vxs_status vxs_volume_upload(vxs_volume *vol);
VXS_API vxs_status vxs_volume_download(vxs_volume *vol);
VXS_API vxs_status vxs_volume_begin_upload(vxs_volume *vol);
VXS_API vxs_status vxs_volume_begin_download(vxs_volume *vol);
VXS_API vxs_status vxs_volume_wait(vxs_volume *vol, float **data);

typedef struct vxs_box_desc {
    uint32_t struct_size;
    uint32_t x, y, z;
    uint32_t nx, ny, nz;
    uint32_t unused;
    int64_t channel_stride, x_stride, y_stride, z_stride;
} vxs_box_desc;
#define VXS_BOX_DESC(...) (&(vxs_box_desc){.struct_size = sizeof(vxs_box_desc), __VA_ARGS__})
VXS_API vxs_status vxs_volume_read(vxs_volume *vol, const vxs_box_desc *box, float *values);
VXS_API vxs_status vxs_volume_write(vxs_volume *vol, const vxs_box_desc *box, const float *values);
VXS_API vxs_status vxs_kernel_create(vxs_context *ctx, const char *sequence, vxs_kernel **out);
VXS_API void vxs_kernel_destroy(vxs_kernel *kernel);

enum {
    VXS_PARAM_VOLUME = 1,
    VXS_PARAM_FLOAT = 2,
    VXS_PARAM_INT = 3,
    VXS_PARAM_UINT = 4,
    VXS_PARAM_TABLE = 5
};

typedef struct vxs_param_info {
    const char *name;
    uint32_t kind;
    uint32_t components;
    uint32_t has_default;
    uint32_t is_read;
    uint32_t is_written;
    uint32_t any_size;
    uint32_t is_texture;
    uint32_t type;
} vxs_param_info;
VXS_API const vxs_param_info *vxs_kernel_param(const vxs_kernel *kernel, size_t index);
VXS_API vxs_status vxs_kernel_set_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol);
VXS_API vxs_status vxs_kernel_set_float(vxs_kernel *kernel, const char *name, float value);
VXS_API vxs_status vxs_kernel_set_int(vxs_kernel *kernel, const char *name, int32_t value);
VXS_API vxs_status vxs_kernel_set_uint(vxs_kernel *kernel, const char *name, uint32_t value);
VXS_API vxs_status vxs_kernel_set_floats(vxs_kernel *kernel, const char *name, const float *values,
                                         size_t count);
VXS_API vxs_status vxs_kernel_set_ints(vxs_kernel *kernel, const char *name, const int32_t *values,
                                       size_t count);
VXS_API vxs_status vxs_kernel_set_uints(vxs_kernel *kernel, const char *name,
                                        const uint32_t *values, size_t count);
VXS_API uint32_t vxs_kernel_step(const vxs_kernel *kernel);
VXS_API vxs_status vxs_kernel_set_step(vxs_kernel *kernel, uint32_t step);

enum {
    VXS_SCHEDULE_AUTO = 0,
    VXS_SCHEDULE_DIRECT = 1,
    VXS_SCHEDULE_VECTOR = 2,
    VXS_SCHEDULE_ROWS = 3,
    VXS_SCHEDULE_PLAIN = 4,
    VXS_SCHEDULE_FUSED = 5
};

typedef int (*vxs_progress_fn)(void *user, uint64_t steps_done, uint64_t steps);

enum { VXS_TUNE_AUTO = 0, VXS_TUNE_OFF = 1, VXS_TUNE_THOROUGH = 2 };

typedef struct vxs_kernel_desc {
    uint32_t struct_size;
    uint32_t schedule;
    uint32_t checked;
    uint32_t fuse;
    uint32_t grid[3];
    uint32_t group[3];
    vxs_progress_fn progress;
    void *progress_user;
    uint32_t tune;
    uint32_t unused;
} vxs_kernel_desc;
#define VXS_KERNEL_DESC(...)                                                                       \
    (&(vxs_kernel_desc){.struct_size = sizeof(vxs_kernel_desc), __VA_ARGS__})
VXS_API vxs_status vxs_kernel_configure(vxs_kernel *kernel, const vxs_kernel_desc *desc);

typedef struct vxs_stage_info {
    const char *name;
    uint32_t repeat;
    uint32_t schedule;
    uint32_t fuse;
    int32_t reach[3];
    uint32_t size[3];
    uint32_t group[3];
    uint32_t groups[3];
} vxs_stage_info;
VXS_API vxs_status vxs_kernel_plan(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes);
VXS_API vxs_status vxs_kernel_prepare(vxs_kernel *kernel, uint64_t steps);
VXS_API const vxs_stage_info *vxs_kernel_stage(const vxs_kernel *kernel, size_t index);
VXS_API vxs_status vxs_kernel_run(vxs_kernel *kernel, uint64_t steps);

#ifdef __cplusplus
} // extern "C"

template <typename Desc> inline Desc vxs_default_desc()
{
    Desc desc = Desc();
    desc.struct_size = sizeof(Desc);
    return desc;
}
#define VXS_DESC_INIT(type) vxs_default_desc<type>()
#else
#define VXS_DESC_INIT(type) ((type){.struct_size = sizeof(type)})
#endif
#define VXS_CONTEXT_DESC_INIT VXS_DESC_INIT(vxs_context_desc)
#define VXS_VOLUME_DESC_INIT VXS_DESC_INIT(vxs_volume_desc)
#define VXS_BOX_DESC_INIT VXS_DESC_INIT(vxs_box_desc)
#define VXS_KERNEL_DESC_INIT VXS_DESC_INIT(vxs_kernel_desc)

#endif
