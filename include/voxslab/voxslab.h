/** voxslab runs OpenCL kernels over 3D volumes. This header needs no OpenCL header.
 *
 *  1. vxs_context_create() picks a device and loads .cl files.
 *  2. vxs_volume_create() or vxs_texture_create() makes a volume of zeros.
 *  3. vxs_kernel_create() names what to run, and vxs_kernel_set_*() bind its arguments.
 *  4. vxs_kernel_run() steps it. The data stays on the device until it is read.
 *
 *  These hold for every function, unless its comment says otherwise.
 *  Ownership: what a `create` returns is the caller's to destroy. No pointer to an argument is
 *  kept. A pointer that a function returns belongs to the library.
 *  Failure: a call returns a status, leaves its text in vxs_last_error(), and sets a handle it
 *  was to create to NULL. A refused call changes nothing.
 *  Threads: calls on one context take turns, so threads may share it. A volume or kernel has one
 *  user at a time.
 *  Paths: on Windows they are UTF-8, whatever the code page, and may have any length.
 *  Structs: descriptors are filled by the caller, start with their size, and take zero as the
 *  default. `_info` structs belong to the library. Both only grow at the end. */
#ifndef VOXSLAB_VOXSLAB_H
#define VOXSLAB_VOXSLAB_H

#include <stddef.h>
#include <stdint.h>

/* On Windows the same declarations serve the DLLs and the static libraries. */
#if defined(__GNUC__) && !defined(_WIN32)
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

/* Status and messages ------------------------------------------------------------------------- */

typedef enum vxs_status {
    VXS_OK = 0,
    VXS_ERR_INVALID = 1,     /**< An argument, or the order of the calls, is wrong. */
    VXS_ERR_NOT_FOUND = 2,   /**< No such driver, device, kernel or parameter. */
    VXS_ERR_TOO_LARGE = 3,   /**< Past a limit, which the message gives. */
    VXS_ERR_NO_MEMORY = 4,   /**< The host or the driver ran out of memory. */
    VXS_ERR_COMPILE = 5,     /**< Kernel source is faulty; the message has file and line. */
    VXS_ERR_UNSUPPORTED = 6, /**< Valid, but beyond this device or this build. */
    VXS_ERR_IO = 7,          /**< A file cannot be read or written, or is damaged. */
    VXS_ERR_DEVICE = 8,      /**< The driver failed. */
    VXS_ERR_DEVICE_LOST = 9, /**< The context is beyond use. A new one may work. */
    VXS_ERR_CANCELLED = 10,  /**< A progress callback asked to stop. */
    VXS_ERR_DIVERGED = 11 /**< A run with a condition met a NaN, or did not meet the condition. */
} vxs_status;

/** The library's version, as "major.minor.patch". */
VXS_API const char *vxs_version(void);

/** The text of this thread's latest failure; never NULL. Valid until its next failure. */
VXS_API const char *vxs_last_error(void);

/** Copies `message` into vxs_last_error() and returns `status`. For libraries built on this one. */
VXS_API vxs_status vxs_set_last_error(vxs_status status, const char *message);

enum { VXS_LOG_WARNING = 1, VXS_LOG_INFO = 2, VXS_LOG_DEBUG = 3 };

/** Receives one message, on the thread that called the library. Must not use the context. */
typedef void (*vxs_log_fn)(void *user, uint32_t level, const char *message);

/** Told when the driver starts to compile a program, and with 0 when it has ended. Called as a
 *  vxs_log_fn is. */
typedef void (*vxs_compile_fn)(void *user, uint32_t is_compiling);

/* Devices ------------------------------------------------------------------------------------- */

enum { VXS_DEVICE_GPU = 1, VXS_DEVICE_CPU = 2, VXS_DEVICE_OTHER = 3 };

/** Strings are never NULL; lists are separated by spaces. */
typedef struct vxs_device_info {
    const char *name, *vendor, *version, *driver_version, *language_version;
    const char *platform, *platform_version;
    const char *extensions;
    const char *image_formats; /**< Readable and writable 2D formats, such as "RGBA/FLOAT". */
    const char *quirks;        /**< Known faults of this driver, one sentence a line. */
    uint64_t max_memory, max_alloc, local_memory, constant_memory, cache_size; /**< In bytes. */
    uint64_t max_image_width, max_image_height; /**< In texels; 0 without images. */
    uint64_t max_group, max_group_axis[3];      /**< In work-items. */
    uint32_t index;                             /**< In the device list. */
    uint32_t type;                              /**< A VXS_DEVICE_*. */
    uint32_t compute_units, clock_mhz;
    uint32_t has_float64;    /**< Kernels may use `double`. */
    uint32_t has_sub_groups; /**< Plain kernels may use sub-groups. */
    /** The handles by which it can import another API's memory, such as "opaque_fd dma_buf". */
    const char *external_memory;
    uint8_t uuid[16]; /**< As Vulkan and OpenGL give it too; zeros if the driver does not say. */
} vxs_device_info;

/** Lists the devices of every driver. A driver that fails is left out, with a note. A list never
 *  changes, so any number of threads may read it.
 *  @retval VXS_ERR_NOT_FOUND  There is no ICD loader or no driver, or none has a device. */
VXS_API vxs_status vxs_device_list_create(vxs_device_list **out);

/** Accepts NULL. Contexts do not depend on the list. */
VXS_API void vxs_device_list_destroy(vxs_device_list *list);

/** NULL past the last device. Lives as long as `list`. */
VXS_API const vxs_device_info *vxs_device_list_get(const vxs_device_list *list, size_t index);

/** Why platforms or devices were left out, one a line; empty if none was. */
VXS_API const char *vxs_device_list_notes(const vxs_device_list *list);

/** The path of the ICD loader that found them, or of a library that was preloaded in its place. */
VXS_API const char *vxs_device_list_loader(const vxs_device_list *list);

/** The device that `choice` selects, as in vxs_context_desc.device, but never a list. Lives as
 *  long as `list`.
 *  @retval VXS_ERR_NOT_FOUND  None matches; the message names those that there are. */
VXS_API vxs_status vxs_device_list_find(const vxs_device_list *list, const char *choice,
                                        const vxs_device_info **out);

/* Contexts ------------------------------------------------------------------------------------ */

typedef struct vxs_context_desc {
    uint32_t struct_size; /**< Set by VXS_CONTEXT_DESC(). */
    uint32_t fast_math;   /**< Nonzero trades reproducible bits for speed. */
    /** An index, "gpu", "cpu", or part of a device's or platform's name in any letter case.
     *  Default: $VOXSLAB_DEVICE, else the best GPU, else a CPU. A list such as "0,1" shares every
     *  volume among up to 16 devices by their measured speed, and "0=3,1=1" by those weights. */
    const char *device;
    /** Folders or .cl files, separated by ':', or by ';' on Windows. Every .cl file in them is
     *  loaded and checked. */
    const char *kernel_path;
    vxs_log_fn log; /**< Default: no messages. */
    void *log_user;
    uint64_t max_image;  /**< These four lower the device's limits: an image's side in texels, */
    uint64_t max_alloc;  /**< one allocation in bytes, */
    uint64_t max_memory; /**< all allocations together, */
    uint64_t max_group;  /**< and the work-items of a group. */
    /** Where compiled programs and tuning results are kept; "off" keeps nothing. Default:
     *  $VOXSLAB_CACHE_DIR, else "voxslab" in the user's cache folder. */
    const char *cache_dir;
    uint64_t max_cache; /**< That folder's size in bytes. Default: 256 MiB. */
    uint32_t profile;   /**< Nonzero times every launch, for vxs_context_profile(). */
    /** Work is cut into launches of at most about this many microseconds, for a display's watchdog
     *  and for cancelling. UINT32_MAX never cuts. Default: 200000, and on a CPU never. */
    uint32_t max_launch_us;
    /** Nonzero refuses a volume that one allocation or the device's memory cannot hold, instead of
     *  splitting or streaming it. */
    uint32_t keep_whole;
    uint32_t unused;          /**< Must be zero. */
    vxs_compile_fn compiling; /**< Gets `log_user`. Default: none. */
} vxs_context_desc;
#define VXS_CONTEXT_DESC(...)                                                                      \
    (&(vxs_context_desc){.struct_size = sizeof(vxs_context_desc), __VA_ARGS__})

/** Opens a device and loads the kernel path. `desc` may be NULL; no string of it is kept.
 *  @retval VXS_ERR_COMPILE  A file is faulty; the message has its name, the line and the log. */
VXS_API vxs_status vxs_context_create(const vxs_context_desc *desc, vxs_context **out);

/** Waits for the device, then frees the context and its volumes and kernels. No other thread may
 *  be using any of them. Accepts NULL. */
VXS_API void vxs_context_destroy(vxs_context *ctx);

/** The context's device, or the first of several, with the limits that are in force. Lives as long
 *  as `ctx`. */
VXS_API const vxs_device_info *vxs_context_device(const vxs_context *ctx);

/** The options of vxs_context_desc that a library built on this one follows too. */
typedef struct vxs_context_info {
    uint32_t fast_math, keep_whole;
    vxs_log_fn log; /**< May be NULL. */
    void *log_user;
} vxs_context_info;

/** Lives as long as `ctx`. */
VXS_API const vxs_context_info *vxs_context_describe(const vxs_context *ctx);

/** Loads one more file, whatever its extension, or every .cl file of a folder.
 *  @retval VXS_ERR_COMPILE  A file is faulty. None of the folder is then loaded. */
VXS_API vxs_status vxs_context_load(vxs_context *ctx, const char *path);

/** Loads source from a string. `name` stands for the file in messages and qualified names.
 *  Fails as vxs_context_load() does. */
VXS_API vxs_status vxs_context_load_source(vxs_context *ctx, const char *name, const char *source);

/** Reads every loaded file again. Kernels of the files that changed, in themselves or in what they
 *  include, take the new code and keep their step and the arguments that still fit. `changed`, if
 *  not NULL, gets the number of such files. Loading a file or name again does the same for it.
 *  @retval VXS_ERR_COMPILE  A file is now faulty. Its old code stays in use. */
VXS_API vxs_status vxs_context_reload(vxs_context *ctx, size_t *changed);

/** Waits for the devices, and frees a loaded file's programs, descriptions and entries in the
 *  profile. `file` is its path or name.
 *  @retval VXS_ERR_NOT_FOUND  It is not loaded.
 *  @retval VXS_ERR_INVALID    A kernel still uses it. */
VXS_API vxs_status vxs_context_unload(vxs_context *ctx, const char *file);

typedef struct vxs_function_info {
    const char *name;
    const char *file;    /**< Without folder or ".cl": "file:name" is the qualified name. */
    uint32_t is_stencil; /**< Else a plain kernel. */
    uint32_t repeat;     /**< Its runs in a step, unless a sequence says otherwise. */
    uint32_t is_once;    /**< A `once` function, which counts as a stencil. */
    uint32_t is_output;  /**< An `output stencil`. Jobs leave it out of the step. */
} vxs_function_info;

/** The loaded stencils and kernels in order; NULL past the last. Valid until the next load. */
VXS_API const vxs_function_info *vxs_context_function(vxs_context *ctx, size_t index);

/** A line such as `#pragma voxslab boundary u=wrap`. Jobs take these as defaults. */
typedef struct vxs_pragma_info {
    const char *key;  /**< "boundary", "kernel", "until", "store" or "size". */
    const char *text; /**< The rest of the line, with macros expanded. */
    const char *path; /**< Of the file that has the line. */
    uint32_t line;
} vxs_pragma_info;

/** A loaded file's pragmas in order; NULL past the last. `file` is its path or name. Valid until
 *  the next load. */
VXS_API const vxs_pragma_info *vxs_context_pragma(vxs_context *ctx, const char *file, size_t index);

typedef struct vxs_source_file_info {
    const char *path; /**< As it was opened. */
    const char *text; /**< As it was read. */
} vxs_source_file_info;

/** What the preprocessor read for a loaded file: the file, then those that it included, in order
 *  and each once; NULL past the last. `file` is its path or name. Valid until the next load. */
VXS_API const vxs_source_file_info *vxs_context_source_file(vxs_context *ctx, const char *file,
                                                            size_t index);

/** Waits for all work, and reports any failure of the device since the last such report.
 *  @retval VXS_ERR_DEVICE  The volumes that were being written are undefined until refilled. */
VXS_API vxs_status vxs_context_finish(vxs_context *ctx);

enum {
    VXS_COUNT_UPLOADED_BYTES = 0,   /**< Voxels and tables sent to the device. */
    VXS_COUNT_DOWNLOADED_BYTES = 1, /**< Bytes fetched from it. */
    VXS_COUNT_DEVICE_BYTES = 2,     /**< Device memory that is taken or promised now. */
    VXS_COUNT_HOST_BYTES = 3, /**< Host copies, streamed volumes, and slices for get and set. */
    VXS_COUNT_LAUNCHES = 4,
    VXS_COUNT_COMPILATIONS = 5,        /**< Programs built from source. */
    VXS_COUNT_TUNING_MICROSECONDS = 6, /**< The part of runs that went into tuning. */
    VXS_COUNT_COMPILE_MICROSECONDS = 7 /**< The time of compiling, also during tuning. */
};

/** One of the VXS_COUNT_* totals; 0 for an unknown one. */
VXS_API uint64_t vxs_context_count(vxs_context *ctx, uint32_t counter);

/** What one stencil or kernel has cost so far. Stencils that share a pass each count its launch,
 *  and get equal shares of its bytes and seconds. */
typedef struct vxs_profile_info {
    const char *name; /**< Qualified: "file:name". */
    uint64_t launches;
    uint64_t runs;   /**< More than the launches where steps are fused. */
    uint64_t voxels; /**< Updated, over all runs. */
    uint64_t bytes;  /**< Device memory read and written, counting each volume once a launch. */
    double seconds;  /**< On the device; 0 unless vxs_context_desc.profile is set. */
} vxs_profile_info;

/** Waits for the device. In order of first launch; NULL past the last. Valid until the next run. */
VXS_API const vxs_profile_info *vxs_context_profile(vxs_context *ctx, size_t index);

/* Volumes ------------------------------------------------------------------------------------- */

/** Stored types. Values are converted, never normalised. A conversion rounds to nearest even;
 *  integer types saturate and take NaN as 0, and bool is the integer type of 0 and 1. */
enum {
    VXS_FLOAT32 = 0,
    VXS_FLOAT16 = 1,
    VXS_UINT8 = 2,
    VXS_UINT16 = 3,
    VXS_INT16 = 4,
    VXS_INT8 = 16,
    VXS_UINT32 = 17,
    VXS_INT32 = 18,
    VXS_UINT64 = 19,
    VXS_INT64 = 20,
    VXS_FLOAT64 = 21,
    VXS_BOOL = 22
};

enum {
    VXS_STORAGE_AUTO = 0,  /**< The fastest on this device. */
    VXS_STORAGE_IMAGE = 1, /**< A strip if that fits, else tiled. */
    VXS_STORAGE_STRIP = 2, /**< A strip, or a refusal. */
    VXS_STORAGE_BUFFER = 3
};

enum { VXS_LAYOUT_STRIP = 1, VXS_LAYOUT_TILED = 2, VXS_LAYOUT_BUFFER = 3 };

/** Where a volume's slices are. A run may change that, and never changes a result by it. */
enum {
    VXS_PLACEMENT_WHOLE = 0,   /**< In one allocation, on the first device. */
    VXS_PLACEMENT_SPLIT = 1,   /**< In slabs that stay on the devices. */
    VXS_PLACEMENT_STREAMED = 2 /**< In host memory, from where slabs visit the first device. */
};

/** What lies outside a volume. The first five have scipy.ndimage's names and meanings. */
enum {
    VXS_BOUNDARY_REFLECT = 0,   /**< b a | a b c */
    VXS_BOUNDARY_NEAREST = 1,   /**< a a | a b c */
    VXS_BOUNDARY_MIRROR = 2,    /**< c b | a b c */
    VXS_BOUNDARY_WRAP = 3,      /**< b c | a b c */
    VXS_BOUNDARY_CONSTANT = 4,  /**< v v | a b c */
    VXS_BOUNDARY_ODD = 5,       /**< -b -a | a b c */
    VXS_BOUNDARY_ODD_MIRROR = 6 /**< -c -b | a b c */
};

/** What lies beyond one face of a volume. */
typedef struct vxs_face {
    uint32_t rule;   /**< A VXS_BOUNDARY_*. */
    uint32_t unused; /**< Must be zero. */
    double value;    /**< Every channel's value, if the rule is VXS_BOUNDARY_CONSTANT. */
} vxs_face;

/** The host copy's axes, fastest first. Channels are always interleaved. */
enum { VXS_ORDER_XYZ = 0, VXS_ORDER_XZY = 1 };

typedef struct vxs_volume_desc {
    uint32_t struct_size; /**< Set by VXS_VOLUME_DESC(). */
    uint32_t nx, ny, nz;  /**< In voxels, at most 2^29 each. nx is required; default: 1. */
    uint32_t channels;    /**< 1 to 4, or to 64 in an array volume. Default: 1. */
    uint32_t type;        /**< A stored type. Default: VXS_FLOAT32. */
    uint32_t storage;     /**< A VXS_STORAGE_*. */
    uint32_t host_order;  /**< A VXS_ORDER_*. */
    uint32_t boundary[3]; /**< A VXS_BOUNDARY_* for x, y and z. */
    float boundary_value; /**< Every channel's value beyond a constant boundary. */
    const char *label;    /**< Shown in messages. Default: "unnamed". */
    /** Nonzero makes an array volume, for a parameter such as `inout float f[19]`. Each channel is
     *  then a plane of its own on the device, and is still a channel in files and host memory. */
    uint32_t is_array;
    uint32_t unused; /**< Must be zero. */
} vxs_volume_desc;
#define VXS_VOLUME_DESC(...)                                                                       \
    (&(vxs_volume_desc){.struct_size = sizeof(vxs_volume_desc), __VA_ARGS__})

/** Creates a volume of zeros. It lives until vxs_volume_destroy(), or as long as `ctx`.
 *
 *      vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 64, .ny = 64, .nz = 40), &vol);
 *
 *  Limits are checked and the memory is reserved now; the driver is asked for it at first use. A
 *  volume past one allocation is split into slabs, and one past the device's memory is streamed.
 *  @retval VXS_ERR_TOO_LARGE    Nothing fits; the message gives the need and the limit.
 *  @retval VXS_ERR_UNSUPPORTED  The device has no images, or lacks the type's fp64 or int64. */
VXS_API vxs_status vxs_volume_create(vxs_context *ctx, const vxs_volume_desc *desc,
                                     vxs_volume **out);

/** A volume of four float32 channels in an image, with host order x, z, y. Lives and fails as
 *  one from vxs_volume_create() does. */
VXS_API vxs_status vxs_texture_create(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz,
                                      vxs_volume **out);

/** Frees the volume and its host copy, and unbinds it from kernels. Accepts NULL. */
VXS_API void vxs_volume_destroy(vxs_volume *vol);

typedef struct vxs_volume_info {
    uint32_t nx, ny, nz, channels, type, host_order;
    uint32_t layout;                    /**< A VXS_LAYOUT_*. */
    uint32_t slabs;                     /**< Another rank's share counts as one. */
    uint32_t image_width, image_height; /**< Of the first slab, in texels; 0 for a buffer. */
    uint32_t tile_columns;              /**< Slices side by side in the image. */
    uint32_t boundary[3];
    float boundary_value;
    uint64_t bytes; /**< Of one copy in this process, with padding and halos. */
    const char *label;
    uint64_t row_bytes; /**< Of one row of a slice on the device, with padding. */
    uint32_t placement; /**< A VXS_PLACEMENT_*. */
    uint32_t halo;      /**< The slices that a slab holds beyond each end of its own. */
    uint32_t first_slice, slice_count; /**< This rank's share; without ranks, all. */
    /** The low and the high face of x, of y and of z. `boundary` has the low faces' rules, and
     *  `boundary_value` the value of the first face that is constant. */
    vxs_face faces[6];
    uint32_t is_array;
} vxs_volume_info;

/** Lives as long as `vol`. If another thread's call moves the volume to make room, the description
 *  changes only when this is called again. */
VXS_API const vxs_volume_info *vxs_volume_describe(const vxs_volume *vol);

typedef struct vxs_slab_info {
    const vxs_device_info *device;
    uint32_t first_slice, slice_count; /**< Its own. */
    uint64_t bytes;                    /**< Of one copy, with its halos. */
} vxs_slab_info;

/** The slabs that stay on this process's devices, in order; NULL past the last. Valid until the
 *  next call that creates a volume, or that plans or does work. */
VXS_API const vxs_slab_info *vxs_volume_slab(const vxs_volume *vol, size_t index);

/** The context that it belongs to; NULL for NULL. */
VXS_API vxs_context *vxs_volume_context(const vxs_volume *vol);

/** Changes the boundary rules for later runs. A stencil sees `value` in the type that it declares.
 *  @retval VXS_ERR_INVALID  A rule is no VXS_BOUNDARY_* value. */
VXS_API vxs_status vxs_volume_set_boundary(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                           float value);

/** The same with a rule and a value for each face: the low and the high one of x, of y and of z.
 *  Where faces meet, x is applied first, then y, then z, as by numpy.pad one axis at a time.
 *  @retval VXS_ERR_INVALID  A rule is unknown, or only one face of an axis wraps. */
VXS_API vxs_status vxs_volume_set_faces(vxs_volume *vol, const vxs_face faces[6]);

/** Reads or writes one value. Always current: the slice is fetched if need be, and the next
 *  launch uploads the slices that were set.
 *  @retval VXS_ERR_INVALID  The place is outside the volume. */
VXS_API vxs_status vxs_volume_get(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t channel, float *value);
VXS_API vxs_status vxs_volume_set(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t channel, float value);

/** The host copy: dense floats, made current first. The volume owns it and never moves it.
 *  Writes through it need vxs_volume_upload(); after a kernel, reads need vxs_volume_download(). */
VXS_API vxs_status vxs_volume_data(vxs_volume *vol, float **data);

/** Where channel 0 of a voxel is in the host copy. The coordinates are not checked. */
VXS_API size_t vxs_volume_index(const vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z);

/** Sends the host copy to the device, and rounds it to the stored type. If that type has more
 *  digits than a float, a voxel whose float has not changed keeps its exact value.
 *  @retval VXS_ERR_INVALID  A kernel has written the volume since the last data or download. */
VXS_API vxs_status vxs_volume_upload(vxs_volume *vol);

/** Refills the host copy from the device. Values that were set are kept. */
VXS_API vxs_status vxs_volume_download(vxs_volume *vol);

/** Upload and download that return at once, so that kernels run meanwhile. Later kernels see what
 *  is uploaded, and do not change what is downloaded: a snapshot of the volume as it is now.
 *  Leave the host copy alone until vxs_volume_wait(), which other calls that use it imply.
 *  For a volume that is not whole they return when they are done, and so does an upload to a type
 *  that has more digits than a float. */
VXS_API vxs_status vxs_volume_begin_upload(vxs_volume *vol);
VXS_API vxs_status vxs_volume_begin_download(vxs_volume *vol);

/** Waits for the volume's transfer, not for later kernels. `data`, if not NULL, gets the host copy
 *  as it then is, or NULL if there is none. */
VXS_API vxs_status vxs_volume_wait(vxs_volume *vol, float **data);

/** A box of voxels, and how it lies in the caller's memory. */
typedef struct vxs_box_desc {
    uint32_t struct_size; /**< Set by VXS_BOX_DESC(). */
    uint32_t x, y, z;     /**< The first voxel. */
    uint32_t nx, ny, nz;  /**< Default: up to the volume's end. */
    uint32_t unused;      /**< Must be zero. */
    /** In floats, and possibly negative. Default: 1, `channels`, one row and one slice. */
    int64_t channel_stride, x_stride, y_stride, z_stride;
} vxs_box_desc;
#define VXS_BOX_DESC(...) (&(vxs_box_desc){.struct_size = sizeof(vxs_box_desc), __VA_ARGS__})

/** Copies a box to or from `values`, which points at its first voxel, without making a host copy.
 *  A NULL box is the whole volume in x, y, z order. Both return when `values` is free again.
 *  @retval VXS_ERR_INVALID  The box is not inside the volume. */
VXS_API vxs_status vxs_volume_read(vxs_volume *vol, const vxs_box_desc *box, float *values);
VXS_API vxs_status vxs_volume_write(vxs_volume *vol, const vxs_box_desc *box, const float *values);

/** An array in the caller's memory. Its size and channels are those of the box it is used for. */
typedef struct vxs_array_desc {
    uint32_t struct_size; /**< Set by VXS_ARRAY_DESC(). */
    uint32_t type;        /**< A stored type, in the host's byte order. Default: VXS_FLOAT32. */
    void *data;           /**< The start of its memory, which need not be aligned. Required. */
    uint64_t bytes;       /**< The length of that memory. Required. */
    uint64_t offset;      /**< In bytes from `data` to channel 0 of the first voxel. */
    /** Four distances in bytes: to the next channel, x, y and z. They may be negative. In an array
     *  that is only read they may be zero, which repeats a value. Default: dense, in that order. */
    const int64_t *strides;
    uint32_t is_read_only; /**< Nonzero refuses every call that would write it. */
    uint32_t unused;       /**< Must be zero. */
} vxs_array_desc;
#define VXS_ARRAY_DESC(...) (&(vxs_array_desc){.struct_size = sizeof(vxs_array_desc), __VA_ARGS__})

/** Copies a box to or from an array of any stored type, and converts each value once, never by way
 *  of float32. A NULL box is the whole volume. Both return when the array is free again.
 *
 *      vxs_volume_write_array(vol, NULL,
 *                             VXS_ARRAY_DESC(.type = VXS_UINT16, .data = scan, .bytes = size));
 *
 *  @retval VXS_ERR_INVALID  The box is not inside the volume, or has strides of its own; or the
 *                           array's strides lead outside its memory. */
VXS_API vxs_status vxs_volume_read_array(vxs_volume *vol, const vxs_box_desc *box,
                                         const vxs_array_desc *array);
VXS_API vxs_status vxs_volume_write_array(vxs_volume *vol, const vxs_box_desc *box,
                                          const vxs_array_desc *array);

/** Like vxs_volume_create(), but in the caller's array, without a copy. The array is the volume's
 *  until that is destroyed. To see results in it, call vxs_volume_read_array() with this same array
 *  and a NULL box. The caller may then use it until its next call with the volume, which must be
 *  vxs_volume_write_array(), in the same way, if it has changed values. Neither call copies.
 *  @retval VXS_ERR_UNSUPPORTED  It cannot be shared: the device has its own memory, or the array is
 *                               not dense, aligned and of `desc`'s type. Copy it instead.
 *  @retval VXS_ERR_TOO_LARGE    It is past one allocation or the device's memory. Copy it instead.
 */
VXS_API vxs_status vxs_volume_wrap(vxs_context *ctx, const vxs_array_desc *array,
                                   const vxs_volume_desc *desc, vxs_volume **out);

/* Kernels ------------------------------------------------------------------------------------- */

/** Makes a kernel from one name ("heat", "file:heat") or a sequence ("advect,jacobi*40,project")
 *  whose members share arguments by name. A sequence may have groups, as in "(red,black)*50" and
 *  "file:(red,black)", and members with other names for their parameters, as in "slope(u=u1,k=k2)".
 *  The kernel lives until destroyed, or as long as `ctx`.
 *  @retval VXS_ERR_NOT_FOUND  No loaded file has a name; the message lists those that there are. */
VXS_API vxs_status vxs_kernel_create(vxs_context *ctx, const char *sequence, vxs_kernel **out);

/** Accepts NULL. Work that it started still finishes. */
VXS_API void vxs_kernel_destroy(vxs_kernel *kernel);

enum {
    VXS_PARAM_VOLUME = 1,
    VXS_PARAM_FLOAT = 2,
    VXS_PARAM_INT = 3,
    VXS_PARAM_UINT = 4,
    VXS_PARAM_TABLE = 5,
    VXS_PARAM_DOUBLE = 6
};

typedef struct vxs_param_info {
    const char *name;
    uint32_t kind;       /**< A VXS_PARAM_*. */
    uint32_t components; /**< A vector's length or a volume's channels; 0 where any will do. */
    uint32_t has_default;
    uint32_t is_read;    /**< A volume or a computed scalar whose values before a step matter. */
    uint32_t is_written; /**< A volume that a step may change, or a scalar that it computes. */
    uint32_t any_size;   /**< A volume that need not have the others' size. */
    uint32_t is_texture; /**< A volume that a plain kernel takes as an image2d_t. */
    uint32_t type;       /**< The stored type that a plain kernel needs, else VXS_FLOAT32. */
    /** The declared type of each value, such as VXS_FLOAT64 for `double3`. A stencil's volume may
     *  be stored as any other. For a volume that a plain kernel takes, this is `type`. */
    uint32_t element_type;
    uint32_t is_array; /**< A volume declared like `float f[19]`. `components` is its length. */
    uint32_t line;     /**< With `path`: the function that first names it. */
    const char *path;
} vxs_param_info;

/** The parameters in order of first appearance; NULL past the last. Valid until the next load. */
VXS_API const vxs_param_info *vxs_kernel_param(const vxs_kernel *kernel, size_t index);

/** Bind an argument by name, until it is bound again. Type and length must match the parameter.
 *  Values are copied, and changing them compiles nothing. Those that take a count also fill a
 *  table. A volume stays the caller's, and destroying it unbinds it.
 *  @retval VXS_ERR_NOT_FOUND  There is no such parameter; the message lists those that there are.
 *  @retval VXS_ERR_INVALID    The kind, type, length or channels differ. */
VXS_API vxs_status vxs_kernel_set_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol);
VXS_API vxs_status vxs_kernel_set_float(vxs_kernel *kernel, const char *name, float value);
VXS_API vxs_status vxs_kernel_set_double(vxs_kernel *kernel, const char *name, double value);
VXS_API vxs_status vxs_kernel_set_int(vxs_kernel *kernel, const char *name, int32_t value);
VXS_API vxs_status vxs_kernel_set_uint(vxs_kernel *kernel, const char *name, uint32_t value);
VXS_API vxs_status vxs_kernel_set_floats(vxs_kernel *kernel, const char *name, const float *values,
                                         size_t count);
VXS_API vxs_status vxs_kernel_set_ints(vxs_kernel *kernel, const char *name, const int32_t *values,
                                       size_t count);
VXS_API vxs_status vxs_kernel_set_uints(vxs_kernel *kernel, const char *name,
                                        const uint32_t *values, size_t count);

/** The same for `count` values of any `type`, which must be the parameter's `element_type`.
 *
 *      vxs_kernel_set_values(kernel, "weights", VXS_FLOAT64, (const double[]){1, -2, 1}, 3); */
VXS_API vxs_status vxs_kernel_set_values(vxs_kernel *kernel, const char *name, uint32_t type,
                                         const void *values, size_t count);

/** Reads a scalar or a vector as `count` values of any stored `type`. For one that the kernel
 *  computes it waits for the device, and gives the value after the latest step.
 *  @retval VXS_ERR_INVALID  It is a volume or a table, has another length, or has no value yet. */
VXS_API vxs_status vxs_kernel_get_values(vxs_kernel *kernel, const char *name, uint32_t type,
                                         void *values, size_t count);

/** Has every later run stop after the first step at which `condition` holds. That is an expression
 *  of the kernel's scalars and `vxs_step`, such as "rr < 1e-16". NULL removes it.
 *  @retval VXS_ERR_COMPILE  It is no such expression; the message lists the scalars. */
VXS_API vxs_status vxs_kernel_set_until(vxs_kernel *kernel, const char *condition);

/** Nonzero if the latest run ended because the condition held, even if at its last step. */
VXS_API uint32_t vxs_kernel_has_converged(const vxs_kernel *kernel);

/** `vxs_step` of the next step. It starts at 0 and lasts from run to run. */
VXS_API uint32_t vxs_kernel_step(const vxs_kernel *kernel);
VXS_API vxs_status vxs_kernel_set_step(vxs_kernel *kernel, uint32_t step);

/** How a stencil's body is laid over the device. All give the same bits. */
enum {
    VXS_SCHEDULE_AUTO = 0,
    VXS_SCHEDULE_DIRECT = 1, /**< Every read goes to memory. Always works. */
    VXS_SCHEDULE_VECTOR = 2, /**< For GPUs: a small block of voxels a work-item. */
    VXS_SCHEDULE_ROWS = 3,   /**< For CPUs: whole rows a work-item. */
    VXS_SCHEDULE_PLAIN = 4,  /**< Only reported: a plain kernel has no schedule. */
    VXS_SCHEDULE_FUSED = 5,  /**< Only reported: vector or rows, with several runs a pass. */
    VXS_SCHEDULE_ONCE = 6    /**< Only reported: a `once` function, which covers no voxels. */
};

/** Told now and then how many steps of a run have finished. Nonzero cancels the run after a
 *  whole step. Called on the thread that runs; must not use the context. */
typedef int (*vxs_progress_fn)(void *user, uint64_t steps_done, uint64_t steps);

/** Tuning times several ways to run a stencil, on its own data without changing it, and keeps the
 *  fastest in the cache for that device, stencil and shape. */
enum {
    VXS_TUNE_AUTO = 0,    /**< A few ways, when a run is long enough to repay it. */
    VXS_TUNE_OFF = 1,     /**< Neither tunes nor uses what was kept. */
    VXS_TUNE_THOROUGH = 2 /**< Many ways, however short the run. */
};

typedef struct vxs_kernel_desc {
    uint32_t struct_size; /**< Set by VXS_KERNEL_DESC(). */
    uint32_t schedule;    /**< A VXS_SCHEDULE_*. Direct runs where the one asked for cannot. */
    /** Nonzero: a run fails if a read breaks a reach() promise or is outside a table. Slow. */
    uint32_t checked;
    uint32_t fuse;     /**< Steps in one pass over memory, 1 to 8. Default: the fastest. */
    uint32_t grid[3];  /**< Plain kernels: `vxs_size`. Default: the volumes' common size. */
    uint32_t group[3]; /**< Plain kernels: the work-group. Default: one that suits the device. */
    vxs_progress_fn progress;
    void *progress_user;
    uint32_t tune;   /**< A VXS_TUNE_*. */
    uint32_t unused; /**< Must be zero. */
    uint64_t seed;   /**< Of `vxs_random` and `vxs_normal`. */
} vxs_kernel_desc;
#define VXS_KERNEL_DESC(...)                                                                       \
    (&(vxs_kernel_desc){.struct_size = sizeof(vxs_kernel_desc), __VA_ARGS__})

/** Replaces all of the kernel's options, the progress callback too. NULL restores the defaults.
 *  Later runs call that callback, so `progress_user` must stay valid. */
VXS_API vxs_status vxs_kernel_configure(vxs_kernel *kernel, const vxs_kernel_desc *desc);

/** How one member of a sequence runs. */
typedef struct vxs_stage_info {
    const char *name;
    uint32_t repeat;   /**< Its runs in a step. */
    uint32_t schedule; /**< A VXS_SCHEDULE_*, other than auto. */
    uint32_t fuse;     /**< Its runs in one pass over memory. */
    int32_t reach[3];  /**< -1 where unknown. */
    uint32_t size[3];  /**< The voxels that it covers. */
    uint32_t group[3]; /**< Work-items in a group. */
    uint32_t groups[3];
} vxs_stage_info;

/** Checks the arguments and plans a run of `steps`, without allocating or compiling. `bytes`,
 *  if not NULL, gets the device memory that the context would then hold, also when it is too much.
 *  Volumes that have held only zeros take the placement of that run, so plan before filling them.
 *  @retval VXS_ERR_TOO_LARGE  It does not fit, and cannot be split or streamed. */
VXS_API vxs_status vxs_kernel_plan(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes);

/** Also allocates and compiles, so that a run of `steps` starts at once. Changes no voxel.
 *  Fails as vxs_kernel_plan() does, or with VXS_ERR_COMPILE. */
VXS_API vxs_status vxs_kernel_prepare(vxs_kernel *kernel, uint64_t steps);

/** The stages as last planned, prepared or run; NULL past the last. Valid until the next load. */
VXS_API const vxs_stage_info *vxs_kernel_stage(const vxs_kernel *kernel, size_t index);

/** What one stage alone says of its parameters, under the names that the sequence gives them; NULL
 *  past the last. Valid until the next load. */
VXS_API const vxs_param_info *vxs_kernel_stage_param(const vxs_kernel *kernel, size_t stage,
                                                     size_t index);

/** Runs the sequence `steps` times. May return before the device is done: a failure then shows at
 *  vxs_context_finish() or the next read, and the volumes written are undefined until refilled.
 *  Other threads' calls on the context wait meanwhile. Fails as vxs_kernel_prepare() does, or:
 *  @retval VXS_ERR_CANCELLED  By the progress callback; vxs_kernel_step() says how far it got.
 *  @retval VXS_ERR_DIVERGED   It has a condition, and stopped after a step that made a scalar NaN.
 *                             Running out of steps is no failure: see vxs_kernel_has_converged().
 */
VXS_API vxs_status vxs_kernel_run(vxs_kernel *kernel, uint64_t steps);

/* C++ has no compound literals: `vxs_volume_desc desc = VXS_VOLUME_DESC_INIT;` and then assign. */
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
#define VXS_ARRAY_DESC_INIT VXS_DESC_INIT(vxs_array_desc)
#define VXS_KERNEL_DESC_INIT VXS_DESC_INIT(vxs_kernel_desc)

#endif
