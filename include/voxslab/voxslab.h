/** voxslab runs OpenCL kernels over 3D volumes. This header needs no OpenCL header.
 *
 *  1. vxs_context_create() picks a device and loads .cl files.
 *  2. vxs_volume_create() or vxs_texture_create() makes a volume of zeros.
 *  3. vxs_kernel_create() names what to run, and vxs_kernel_set_*() bind its arguments.
 *  4. vxs_kernel_run() runs time steps. The data stays on the device until you read it.
 *
 *  These rules hold for every function of every voxslab header, unless its comment says otherwise.
 *
 *  Ownership. The caller destroys what a `create` function returns. Any other pointer that a
 *  function returns belongs to the library. The library keeps no pointer to an argument.
 *
 *  Failure. A function that fails returns a status other than VXS_OK, and vxs_last_error() says
 *  why. If it was to create a handle, it sets that handle to NULL. A call whose arguments are
 *  refused changes nothing.
 *
 *  Threads. Threads may share a context, because calls on one context run one at a time. Only one
 *  thread at a time may use a given volume or kernel.
 *
 *  Structs. The caller fills a descriptor (`_desc`). It starts with its own size, and a field that
 *  is zero takes its default. The library fills and owns the `_info` structs. Later releases may
 *  append fields to both kinds.
 *
 *  Paths. On Windows, paths are UTF-8 whatever the code page, and may have any length.
 *
 *  docs/reference/c/ is the manual, and docs/glossary.md explains the terms. */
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
    VXS_ERR_NOT_FOUND = 2,   /**< There is no such driver, device, kernel or parameter. */
    VXS_ERR_TOO_LARGE = 3,   /**< A limit is exceeded. The message gives the limit. */
    VXS_ERR_NO_MEMORY = 4,   /**< The host or the driver ran out of memory. */
    VXS_ERR_COMPILE = 5,     /**< Kernel source has an error. The message gives file and line. */
    VXS_ERR_UNSUPPORTED = 6, /**< The request is valid, but this device or build cannot do it. */
    VXS_ERR_IO = 7,          /**< A file cannot be read or written, or is damaged. */
    VXS_ERR_DEVICE = 8,      /**< The driver failed. */
    VXS_ERR_DEVICE_LOST = 9, /**< The context can no longer be used. A new one may work. */
    VXS_ERR_CANCELLED = 10,  /**< A progress callback asked to stop. */
    /** A run with a stop condition produced a NaN, or a job ran out of steps before it held. */
    VXS_ERR_DIVERGED = 11
} vxs_status;

/** Returns the library's version as a static string, "major.minor.patch". */
VXS_API const char *vxs_version(void);

/** Returns the message of the calling thread's latest failure, and never NULL. The string is valid
 *  until that thread's next failure. */
VXS_API const char *vxs_last_error(void);

/** Copies `message` into vxs_last_error() and returns `status`. Use it to report a failure from a
 *  callback, or from a library that is built on this one. */
VXS_API vxs_status vxs_set_last_error(vxs_status status, const char *message);

enum { VXS_LOG_WARNING = 1, VXS_LOG_INFO = 2, VXS_LOG_DEBUG = 3 };

/** Receives one log message. It runs on the thread that called the library, and must not use the
 *  context. */
typedef void (*vxs_log_fn)(void *user, uint32_t level, const char *message);

/** Called with 1 when the driver starts to compile a program, and with 0 when it has finished. It
 *  runs on the thread that called the library, and must not use the context. */
typedef void (*vxs_compile_fn)(void *user, uint32_t is_compiling);

/* Devices ------------------------------------------------------------------------------------- */

enum { VXS_DEVICE_GPU = 1, VXS_DEVICE_CPU = 2, VXS_DEVICE_OTHER = 3 };

/** The strings are never NULL. Those that hold a list separate its items with spaces. */
typedef struct vxs_device_info {
    const char *name, *vendor, *version, *driver_version, *language_version;
    const char *platform, *platform_version;
    const char *extensions;
    const char *image_formats; /**< Readable and writable 2D formats, such as "RGBA/FLOAT". */
    const char *quirks;        /**< Known faults of this driver, one sentence on each line. */
    uint64_t max_memory, max_alloc, local_memory, constant_memory, cache_size; /**< In bytes. */
    uint64_t max_image_width, max_image_height; /**< In texels; 0 if the device has no images. */
    uint64_t max_group, max_group_axis[3];      /**< The largest work-group, in work-items. */
    uint32_t index;                             /**< The device's position in the device list. */
    uint32_t type;                              /**< A VXS_DEVICE_*. */
    uint32_t compute_units, clock_mhz;
    uint32_t has_float64;    /**< Nonzero if kernels may use `double`. */
    uint32_t has_sub_groups; /**< Nonzero if plain kernels may use sub-groups. */
    /** The kinds of handle by which the device can import another API's memory, such as
     *  "opaque_fd dma_buf". See external.h. */
    const char *external_memory;
    /** The device's UUID, which Vulkan and OpenGL report too; zeros if the driver gives none. */
    uint8_t uuid[16];
} vxs_device_info;

/** Lists the devices of all installed drivers. A driver that fails is left out, and
 *  vxs_device_list_notes() says why. A list never changes, so any number of threads may read it.
 *  The caller destroys the list.
 *  @retval VXS_ERR_NOT_FOUND  There is no ICD loader, no driver, or no driver with a device. */
VXS_API vxs_status vxs_device_list_create(vxs_device_list **out);

/** Frees the list. Contexts do not depend on it. Accepts NULL. */
VXS_API void vxs_device_list_destroy(vxs_device_list *list);

/** Returns device `index`, or NULL past the last. The result lives as long as `list`. */
VXS_API const vxs_device_info *vxs_device_list_get(const vxs_device_list *list, size_t index);

/** Returns the reasons why platforms or devices were left out, one on each line, or "" if none was.
 *  The string lives as long as `list`. */
VXS_API const char *vxs_device_list_notes(const vxs_device_list *list);

/** Returns the path of the ICD loader that found the devices, or of a library that was preloaded in
 *  its place. The string lives as long as `list`. */
VXS_API const char *vxs_device_list_loader(const vxs_device_list *list);

/** Finds the device that `choice` selects. The syntax is that of vxs_context_desc.device, without
 *  lists of devices. `*out` lives as long as `list`.
 *  @retval VXS_ERR_NOT_FOUND  No device matches. The message lists the devices. */
VXS_API vxs_status vxs_device_list_find(const vxs_device_list *list, const char *choice,
                                        const vxs_device_info **out);

/* Contexts ------------------------------------------------------------------------------------ */

typedef struct vxs_context_desc {
    uint32_t struct_size; /**< Set by VXS_CONTEXT_DESC(). */
    uint32_t fast_math;   /**< Nonzero allows faster arithmetic that is not bit-reproducible. */
    /** An index, "gpu", "cpu", or part of a device's or platform's name in any letter case.
     *  Default: $VOXSLAB_DEVICE, else the best GPU, else a CPU.
     *
     *  A list such as "0,1" splits every volume among up to 16 devices, in proportion to their
     *  measured speed. "0=3,1=1" gives the proportions. */
    const char *device;
    /** Folders or .cl files, separated by ':', or by ';' on Windows. Every .cl file in them is
     *  loaded and checked. */
    const char *kernel_path;
    vxs_log_fn log; /**< Default: no messages. */
    void *log_user; /**< Passed to `log` and `compiling`. */
    /* The next four lower the device's own limits. */
    uint64_t max_image;  /**< The width and height of an image, in texels. */
    uint64_t max_alloc;  /**< The size of one allocation, in bytes. */
    uint64_t max_memory; /**< The size of all allocations together, in bytes. */
    uint64_t max_group;  /**< The work-items in a work-group. */
    /** The folder for compiled programs and tuning results, or "off" to keep none. Default:
     *  $VOXSLAB_CACHE_DIR, else "voxslab" in the user's cache folder. */
    const char *cache_dir;
    uint64_t max_cache; /**< The size limit of that folder, in bytes. Default: 256 MiB. */
    uint32_t profile;   /**< Nonzero times every launch, for vxs_context_profile(). */
    /** Work is split into launches of at most about this many microseconds, so that it can be
     *  cancelled and does not trigger a display's watchdog. UINT32_MAX never splits it. Default:
     *  200000, and no limit on a CPU. */
    uint32_t max_launch_us;
    /** Nonzero refuses a volume that is too large for one allocation or for the device's memory.
     *  By default such a volume is split into slabs, or streamed from host memory. */
    uint32_t keep_whole;
    uint32_t unused;          /**< Must be zero. */
    vxs_compile_fn compiling; /**< Default: none. */
} vxs_context_desc;
#define VXS_CONTEXT_DESC(...)                                                                      \
    (&(vxs_context_desc){.struct_size = sizeof(vxs_context_desc), __VA_ARGS__})

/** Opens a device and loads the files of `kernel_path`. `desc` may be NULL. The context keeps the
 *  callbacks and `log_user`, but none of the strings. The caller destroys the context.
 *  @retval VXS_ERR_COMPILE  A file has an error. The message gives the file, line and build log. */
VXS_API vxs_status vxs_context_create(const vxs_context_desc *desc, vxs_context **out);

/** Waits for the device, then frees the context with its volumes and kernels. No other thread may
 *  be using any of them. Accepts NULL. */
VXS_API void vxs_context_destroy(vxs_context *ctx);

/** Returns the context's device, or the first of several. Its limits are as the descriptor lowered
 *  them. The result lives as long as `ctx`. */
VXS_API const vxs_device_info *vxs_context_device(const vxs_context *ctx);

/** The options from vxs_context_desc that a library built on voxslab should follow too. */
typedef struct vxs_context_info {
    uint32_t fast_math, keep_whole;
    vxs_log_fn log; /**< May be NULL. */
    void *log_user;
} vxs_context_info;

/** Returns the context's options. The result lives as long as `ctx`. */
VXS_API const vxs_context_info *vxs_context_describe(const vxs_context *ctx);

/** Loads one more file, whatever its extension, or every .cl file in a folder.
 *  @retval VXS_ERR_COMPILE  A file has an error. No file of the folder is then loaded. */
VXS_API vxs_status vxs_context_load(vxs_context *ctx, const char *path);

/** Loads source code from a string. `name` serves as its file name, in messages and in qualified
 *  names such as "name:heat". Fails as vxs_context_load() does. */
VXS_API vxs_status vxs_context_load_source(vxs_context *ctx, const char *name, const char *source);

/** Reads every loaded file again. If a file or something that it includes has changed, its kernels
 *  switch to the new code. They keep their step counter, and the arguments that still fit.
 *  `changed`, if not NULL, receives the number of changed files. To reload only one file, load it
 *  again.
 *  @retval VXS_ERR_COMPILE  A file now has an error. Its old code stays in use. */
VXS_API vxs_status vxs_context_reload(vxs_context *ctx, size_t *changed);

/** Waits for the devices, then frees a loaded file's compiled programs, its `_info` structs and its
 *  entries in the profile. `file` is its path or name.
 *  @retval VXS_ERR_NOT_FOUND  The file is not loaded.
 *  @retval VXS_ERR_INVALID    A kernel still uses the file. */
VXS_API vxs_status vxs_context_unload(vxs_context *ctx, const char *file);

typedef struct vxs_function_info {
    const char *name;
    const char *file;    /**< Without folder or ".cl". The qualified name is "file:name". */
    uint32_t is_stencil; /**< Zero for a plain OpenCL kernel. */
    uint32_t repeat;     /**< How often it runs in a step, unless a sequence says otherwise. */
    uint32_t is_once;    /**< Nonzero for a `once` function. `is_stencil` is then set too. */
    uint32_t is_output;  /**< Nonzero for an `output stencil`, which jobs leave out of the step. */
} vxs_function_info;

/** Returns loaded stencil or kernel number `index`, or NULL past the last. The result is valid
 *  until the context next loads or unloads a file. */
VXS_API const vxs_function_info *vxs_context_function(vxs_context *ctx, size_t index);

/** A line such as `#pragma voxslab boundary u=wrap`. Jobs take these lines as defaults. */
typedef struct vxs_pragma_info {
    const char *key;  /**< "boundary", "kernel", "until", "store" or "size". */
    const char *text; /**< The rest of the line, with macros expanded. */
    const char *path; /**< The file that contains the line. */
    uint32_t line;
} vxs_pragma_info;

/** Returns pragma `index` of a loaded file, or NULL past the last. `file` is its path or name. The
 *  result is valid until the context next loads or unloads a file. */
VXS_API const vxs_pragma_info *vxs_context_pragma(vxs_context *ctx, const char *file, size_t index);

typedef struct vxs_source_file_info {
    const char *path; /**< The path by which the file was opened. */
    const char *text; /**< Its contents at that time. */
} vxs_source_file_info;

/** Lists what the preprocessor read for a loaded file, whose path or name is `file`. Index 0 is the
 *  file itself. The files that it included follow in order, each once, and then NULL. The result is
 *  valid until the context next loads or unloads a file. */
VXS_API const vxs_source_file_info *vxs_context_source_file(vxs_context *ctx, const char *file,
                                                            size_t index);

/** Waits for all queued work, and reports any failure of the device that is not yet reported.
 *  @retval VXS_ERR_DEVICE  The volumes that were being written are undefined until refilled. */
VXS_API vxs_status vxs_context_finish(vxs_context *ctx);

enum {
    VXS_COUNT_UPLOADED_BYTES = 0,   /**< Voxels and tables sent to the device. */
    VXS_COUNT_DOWNLOADED_BYTES = 1, /**< Bytes fetched from the device. */
    VXS_COUNT_DEVICE_BYTES = 2,     /**< Device memory that is allocated or reserved now. */
    /** Host memory now in host copies, streamed volumes, and slices kept for vxs_volume_get() and
     *  vxs_volume_set(). */
    VXS_COUNT_HOST_BYTES = 3,
    VXS_COUNT_LAUNCHES = 4,
    VXS_COUNT_COMPILATIONS = 5,        /**< Programs built from source. */
    VXS_COUNT_TUNING_MICROSECONDS = 6, /**< The time that runs have spent on tuning. */
    VXS_COUNT_COMPILE_MICROSECONDS = 7 /**< The time spent compiling, also during tuning. */
};

/** Returns one of the VXS_COUNT_* counters, or 0 for an unknown one. */
VXS_API uint64_t vxs_context_count(vxs_context *ctx, uint32_t counter);

/** What one stencil or kernel has cost so far. When several stencils are fused into one launch,
 *  each counts the launch, and gets an equal share of its bytes and seconds. */
typedef struct vxs_profile_info {
    const char *name; /**< The qualified name, "file:name". */
    uint64_t launches;
    uint64_t runs;   /**< How often it ran. With fused time steps, one launch is several runs. */
    uint64_t voxels; /**< The voxels updated, over all runs. */
    uint64_t bytes;  /**< Device memory read and written, counting each volume once per launch. */
    double seconds;  /**< Time on the device; 0 unless vxs_context_desc.profile is set. */
} vxs_profile_info;

/** Waits for the device, and returns entry `index` of the profile, or NULL past the last. Entries
 *  are in order of first launch. The result is valid until the next run. */
VXS_API const vxs_profile_info *vxs_context_profile(vxs_context *ctx, size_t index);

/* Volumes ------------------------------------------------------------------------------------- */

/** The types in which voxels can be stored. Values are converted between them, never normalised.
 *  A conversion rounds to nearest even. Integer types saturate and store NaN as 0. Bool is the
 *  integer type whose range is 0 to 1. */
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

/** The kind of device memory that a volume asks for. */
enum {
    VXS_STORAGE_AUTO = 0,  /**< Whichever is fastest on this device. */
    VXS_STORAGE_IMAGE = 1, /**< A 2D image, with the slices in one row if they fit, else tiled. */
    VXS_STORAGE_STRIP = 2, /**< A 2D image with the slices in one row. Fails if they do not fit. */
    VXS_STORAGE_BUFFER = 3
};

/** What the volume got: an image with one row of slices, one with several rows, or a buffer. */
enum { VXS_LAYOUT_STRIP = 1, VXS_LAYOUT_TILED = 2, VXS_LAYOUT_BUFFER = 3 };

/** Where a volume's slices are. A run may change the placement, which never affects a result. */
enum {
    VXS_PLACEMENT_WHOLE = 0,   /**< In one allocation, on the first device. */
    VXS_PLACEMENT_SPLIT = 1,   /**< In slabs (ranges of slices) that stay on the devices. */
    VXS_PLACEMENT_STREAMED = 2 /**< In host memory, and sent to the first device slab by slab. */
};

/** Boundary rules: what a read outside a volume gives. Each comment shows the values just outside
 *  the row a b c. The first five rules have scipy.ndimage's names and meanings. */
enum {
    VXS_BOUNDARY_REFLECT = 0,   /**< b a | a b c */
    VXS_BOUNDARY_NEAREST = 1,   /**< a a | a b c */
    VXS_BOUNDARY_MIRROR = 2,    /**< c b | a b c */
    VXS_BOUNDARY_WRAP = 3,      /**< b c | a b c */
    VXS_BOUNDARY_CONSTANT = 4,  /**< v v | a b c */
    VXS_BOUNDARY_ODD = 5,       /**< -b -a | a b c */
    VXS_BOUNDARY_ODD_MIRROR = 6 /**< -c -b | a b c */
};

/** The boundary rule of one face of a volume. This struct will not grow. */
typedef struct vxs_face {
    uint32_t rule;   /**< A VXS_BOUNDARY_*. */
    uint32_t unused; /**< Must be zero. */
    double value;    /**< For VXS_BOUNDARY_CONSTANT: the value outside, in every channel. */
} vxs_face;

/** The order of the axes in the host copy, fastest first. Channels are always interleaved. */
enum { VXS_ORDER_XYZ = 0, VXS_ORDER_XZY = 1 };

typedef struct vxs_volume_desc {
    uint32_t struct_size; /**< Set by VXS_VOLUME_DESC(). */
    uint32_t nx, ny, nz;  /**< In voxels, at most 2^29 each. nx is required; default: 1. */
    uint32_t channels;    /**< 1 to 4, or up to 64 with `is_array`. Default: 1. */
    uint32_t type;        /**< The stored type. Default: VXS_FLOAT32. */
    uint32_t storage;     /**< A VXS_STORAGE_*. */
    uint32_t host_order;  /**< A VXS_ORDER_*. */
    uint32_t boundary[3]; /**< A VXS_BOUNDARY_* for x, y and z. */
    float boundary_value; /**< For VXS_BOUNDARY_CONSTANT: the value outside, in every channel. */
    const char *label;    /**< The volume's name in messages. Default: "unnamed". */
    /** Nonzero makes an array volume, for a parameter such as `inout float f[19]`. The device then
     *  stores each channel as a separate plane. Files and host memory still interleave them. */
    uint32_t is_array;
    uint32_t unused; /**< Must be zero. */
} vxs_volume_desc;
#define VXS_VOLUME_DESC(...)                                                                       \
    (&(vxs_volume_desc){.struct_size = sizeof(vxs_volume_desc), __VA_ARGS__})

/** Creates a volume of zeros. It lives until vxs_volume_destroy(), or as long as `ctx`.
 *
 *      vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 64, .ny = 64, .nz = 40), &vol);
 *
 *  This call checks the device's limits and reserves the memory, which is allocated at first use.
 *  A volume that is too large for one allocation is split into slabs. One that is too large for the
 *  device's memory is streamed from host memory.
 *  @retval VXS_ERR_TOO_LARGE    No layout fits. The message gives the need and the limit.
 *  @retval VXS_ERR_UNSUPPORTED  The device lacks images, or the fp64 or int64 that the type needs.
 */
VXS_API vxs_status vxs_volume_create(vxs_context *ctx, const vxs_volume_desc *desc,
                                     vxs_volume **out);

/** Creates a texture: a volume of four float32 channels in an image, with the host order x, z, y.
 *  Its lifetime and failures are as for vxs_volume_create(). */
VXS_API vxs_status vxs_texture_create(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz,
                                      vxs_volume **out);

/** Frees the volume and its host copy, and unbinds it from all kernels. Accepts NULL. */
VXS_API void vxs_volume_destroy(vxs_volume *vol);

typedef struct vxs_volume_info {
    uint32_t nx, ny, nz, channels, type, host_order;
    uint32_t layout; /**< A VXS_LAYOUT_*. */
    uint32_t slabs;  /**< The number of slabs. The share of each other rank counts as one. */
    uint32_t image_width, image_height; /**< The first slab's, in texels; 0 for a buffer. */
    uint32_t tile_columns;              /**< The number of slices side by side in the image. */
    uint32_t boundary[3];               /**< The rules of the low faces. See `faces`. */
    float boundary_value;               /**< The value of the first face that is constant. */
    uint64_t bytes; /**< The size of one copy in this process, with padding and halos. */
    const char *label;
    uint64_t row_bytes; /**< The size of one row of a slice on the device, with padding. */
    uint32_t placement; /**< A VXS_PLACEMENT_*. */
    uint32_t halo;      /**< The extra slices that a slab holds at each end. */
    uint32_t first_slice, slice_count; /**< This rank's slices; without ranks, all slices. */
    vxs_face faces[6];                 /**< In the order of vxs_volume_set_faces(). */
    uint32_t is_array;
} vxs_volume_info;

/** Describes a volume. The result lives as long as `vol`. Another thread's call may move the volume
 *  to make room on the device; the description shows that only after you call this again. */
VXS_API const vxs_volume_info *vxs_volume_describe(const vxs_volume *vol);

typedef struct vxs_slab_info {
    const vxs_device_info *device;
    uint32_t first_slice, slice_count; /**< The slab's slices, without its halos. */
    uint64_t bytes;                    /**< The size of one copy, with its halos. */
} vxs_slab_info;

/** Returns slab `index` of those that stay on this process's devices, or NULL past the last. The
 *  result is valid until the next call that creates a volume, or that plans or does work. */
VXS_API const vxs_slab_info *vxs_volume_slab(const vxs_volume *vol, size_t index);

/** Returns the context that owns the volume, or NULL if `vol` is NULL. */
VXS_API vxs_context *vxs_volume_context(const vxs_volume *vol);

/** Sets the boundary rule of each axis, for later runs. `value` is for VXS_BOUNDARY_CONSTANT, and
 *  is converted to the type that a stencil declares.
 *  @retval VXS_ERR_INVALID  A rule is not a VXS_BOUNDARY_*. */
VXS_API vxs_status vxs_volume_set_boundary(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                           float value);

/** Sets a rule and a value for each face, in the order low x, high x, low y, high y, low z, high z.
 *  Use it also for a value that a float cannot hold. At edges and corners the rule of x is applied
 *  first, then y, then z, as by numpy.pad on one axis at a time.
 *  @retval VXS_ERR_INVALID  A rule is unknown, or only one face of an axis wraps. */
VXS_API vxs_status vxs_volume_set_faces(vxs_volume *vol, const vxs_face faces[6]);

/** Read or write one value. No explicit transfer is needed: the voxel's slice is fetched if the
 *  host lacks it, and the next launch uploads the slices that were changed.
 *  @retval VXS_ERR_INVALID  The position is outside the volume. */
VXS_API vxs_status vxs_volume_get(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t channel, float *value);
VXS_API vxs_status vxs_volume_set(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t channel, float value);

/** Brings the host copy, a dense array of floats, up to date and points `*data` at it. The volume
 *  owns the array and never moves it. Call vxs_volume_upload() after you write to the array, and
 *  vxs_volume_download() before you read a kernel's results from it. */
VXS_API vxs_status vxs_volume_data(vxs_volume *vol, float **data);

/** Returns the index of a voxel's channel 0 in the host copy. The coordinates are not checked. */
VXS_API size_t vxs_volume_index(const vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z);

/** Sends the host copy to the device, and rounds it to the stored type. If that type is more
 *  precise than a float, the voxels that you have not changed keep their exact values.
 *  @retval VXS_ERR_INVALID  The host copy is stale: a kernel has written the volume since the last
 *                           vxs_volume_data() or download. */
VXS_API vxs_status vxs_volume_upload(vxs_volume *vol);

/** Refills the host copy from the device. Values from vxs_volume_set() are kept. */
VXS_API vxs_status vxs_volume_download(vxs_volume *vol);

/** Start an upload or a download and return at once, so that kernels can run meanwhile. Later
 *  kernels see the uploaded values. A download is a snapshot, which later kernels do not change.
 *  Do not touch the host copy until vxs_volume_wait(). Calls that use the host copy wait too.
 *
 *  Two cases return only when the transfer is done: a volume that is split or streamed, and an
 *  upload to a type that is more precise than a float. */
VXS_API vxs_status vxs_volume_begin_upload(vxs_volume *vol);
VXS_API vxs_status vxs_volume_begin_download(vxs_volume *vol);

/** Waits for the volume's transfer, but not for later kernels. One thread may call this while
 *  another runs kernels on the volume. `data`, if not NULL, receives the host copy as it then is,
 *  or NULL if the volume has none. */
VXS_API vxs_status vxs_volume_wait(vxs_volume *vol, float **data);

/** A box of voxels, and its layout in the caller's memory. */
typedef struct vxs_box_desc {
    uint32_t struct_size; /**< Set by VXS_BOX_DESC(). */
    uint32_t x, y, z;     /**< The first voxel. */
    uint32_t nx, ny, nz;  /**< The size. Default: up to the volume's end. */
    uint32_t unused;      /**< Must be zero. */
    /** In floats, and possibly negative. Default: dense, so 1, `channels`, a row and a slice. */
    int64_t channel_stride, x_stride, y_stride, z_stride;
} vxs_box_desc;
#define VXS_BOX_DESC(...) (&(vxs_box_desc){.struct_size = sizeof(vxs_box_desc), __VA_ARGS__})

/** Copy a box to or from `values`, which points at the box's first voxel. No host copy is made.
 *  A NULL box is the whole volume, with x fastest. `values` may be reused once the call returns.
 *  @retval VXS_ERR_INVALID  The box is not inside the volume. */
VXS_API vxs_status vxs_volume_read(vxs_volume *vol, const vxs_box_desc *box, float *values);
VXS_API vxs_status vxs_volume_write(vxs_volume *vol, const vxs_box_desc *box, const float *values);

/** An array in the caller's memory. It has the size of the box that it is used with, and the
 *  channels of the volume. */
typedef struct vxs_array_desc {
    uint32_t struct_size; /**< Set by VXS_ARRAY_DESC(). */
    uint32_t type;        /**< A stored type, in the host's byte order. Default: VXS_FLOAT32. */
    void *data;           /**< The start of the memory, which need not be aligned. Required. */
    uint64_t bytes;       /**< The length of the memory. Required. */
    uint64_t offset;      /**< The bytes from `data` to channel 0 of the first voxel. */
    /** Four strides in bytes, for the channels, x, y and z. They may be negative. If the array is
     *  only read they may be zero, which repeats a value. Default: dense, in that order. */
    const int64_t *strides;
    uint32_t is_read_only; /**< Nonzero refuses every call that would write to the array. */
    uint32_t unused;       /**< Must be zero. */
} vxs_array_desc;
#define VXS_ARRAY_DESC(...) (&(vxs_array_desc){.struct_size = sizeof(vxs_array_desc), __VA_ARGS__})

/** Copy a box to or from an array of any stored type. Each value is converted directly, never by
 *  way of float32. A NULL box is the whole volume. The array may be reused once the call returns.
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

/** Like vxs_volume_create(), but the volume uses the caller's array as its memory, without a copy.
 *  The array must outlive the volume.
 *
 *  Before you use the array, call vxs_volume_read_array() with this same array and a NULL box. The
 *  array is then yours until your next call with the volume. If you have changed values, that call
 *  must be vxs_volume_write_array(), with the same arguments. Neither call copies anything.
 *  @retval VXS_ERR_UNSUPPORTED  The device has memory of its own, or the array is not dense,
 *                               aligned and of the volume's type. Copy the array instead.
 *  @retval VXS_ERR_TOO_LARGE    The array is too large for one allocation or for the device's
 *                               memory. Copy it instead. */
VXS_API vxs_status vxs_volume_wrap(vxs_context *ctx, const vxs_array_desc *array,
                                   const vxs_volume_desc *desc, vxs_volume **out);

/* Kernels ------------------------------------------------------------------------------------- */

/** Creates a kernel: the functions that one time step runs, with their arguments. `sequence` is one
 *  name ("heat", "file:heat") or a list ("advect,jacobi*40,project"), whose members share arguments
 *  by name. A list may have groups, as in "(red,black)*50" and "file:(red,black)". A member's
 *  parameters may be renamed, as in "slope(u=u1,k=k2)".
 *
 *  The kernel lives until vxs_kernel_destroy(), or as long as `ctx`.
 *  @retval VXS_ERR_NOT_FOUND  A name is in no loaded file. The message lists the known names. */
VXS_API vxs_status vxs_kernel_create(vxs_context *ctx, const char *sequence, vxs_kernel **out);

/** Frees the kernel. Work that it has started still finishes. Accepts NULL. */
VXS_API void vxs_kernel_destroy(vxs_kernel *kernel);

enum {
    VXS_PARAM_VOLUME = 1,
    VXS_PARAM_FLOAT = 2,
    VXS_PARAM_INT = 3,
    VXS_PARAM_UINT = 4,
    VXS_PARAM_TABLE = 5, /**< A read-only array, such as `constant float *weights`. */
    VXS_PARAM_DOUBLE = 6
};

typedef struct vxs_param_info {
    const char *name;
    uint32_t kind;       /**< A VXS_PARAM_*. */
    uint32_t components; /**< A vector's length or a volume's channels; 0 if any number will do. */
    uint32_t has_default;
    uint32_t is_read;    /**< A step depends on this volume's or computed scalar's old value. */
    uint32_t is_written; /**< A step may change this volume, or computes this scalar. */
    uint32_t any_size;   /**< This volume may differ in size from the others. */
    uint32_t is_texture; /**< A plain kernel takes this volume as an image2d_t. */
    uint32_t type;       /**< The stored type that a plain kernel needs, else VXS_FLOAT32. */
    /** The declared type of each value, such as VXS_FLOAT64 for `double3`. A stencil's volume may
     *  be stored in any type. For a volume that a plain kernel takes, this equals `type`. */
    uint32_t element_type;
    uint32_t is_array; /**< The volume is declared like `float f[19]`, with `components` 19. */
    uint32_t line;     /**< With `path`: where the first function with this parameter is. */
    const char *path;
} vxs_param_info;

/** Returns parameter `index`, in order of first appearance, or NULL past the last. The result is
 *  valid until the context next loads a file. */
VXS_API const vxs_param_info *vxs_kernel_param(const vxs_kernel *kernel, size_t index);

/** Bind an argument by name, for all runs until it is bound again. Its type and length must match
 *  the parameter's. The functions with a `count` set a vector or a table. Values are copied, and a
 *  new value needs no compilation. A volume stays the caller's, and destroying it unbinds it.
 *  @retval VXS_ERR_NOT_FOUND  There is no such parameter. The message lists the parameters.
 *  @retval VXS_ERR_INVALID    The kind, type, length or channels do not match. */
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

/** Like the functions above, for `count` values of `type`, which must be the parameter's
 *  `element_type`.
 *
 *      vxs_kernel_set_values(kernel, "weights", VXS_FLOAT64, (const double[]){1, -2, 1}, 3); */
VXS_API vxs_status vxs_kernel_set_values(vxs_kernel *kernel, const char *name, uint32_t type,
                                         const void *values, size_t count);

/** Reads a scalar or a vector as `count` values of any stored `type`. If the kernel computes the
 *  scalar, the call waits for the device and gives the value after the latest step.
 *  @retval VXS_ERR_INVALID  The parameter is a volume or a table, has another length, or has no
 *                           value yet. */
VXS_API vxs_status vxs_kernel_get_values(vxs_kernel *kernel, const char *name, uint32_t type,
                                         void *values, size_t count);

/** Sets a stop condition: later runs end after the first step at which it holds. The condition is
 *  an expression of the kernel's scalars and `vxs_step`, such as "rr < 1e-16". NULL removes it.
 *  @retval VXS_ERR_COMPILE  The expression is not valid. The message lists the scalars. */
VXS_API vxs_status vxs_kernel_set_until(vxs_kernel *kernel, const char *condition);

/** Returns nonzero if the stop condition held after the last step of the latest run. */
VXS_API uint32_t vxs_kernel_has_converged(const vxs_kernel *kernel);

/** Get and set the step counter, which stencils see as `vxs_step`. It is the number of the next
 *  step. It starts at 0, and keeps counting from one run to the next. */
VXS_API uint32_t vxs_kernel_step(const vxs_kernel *kernel);
VXS_API vxs_status vxs_kernel_set_step(vxs_kernel *kernel, uint32_t step);

/** How a stencil's voxels are divided among work-items. All schedules give identical results.
 *  The last three are only reported, in vxs_stage_info, and cannot be requested. */
enum {
    VXS_SCHEDULE_AUTO = 0,
    VXS_SCHEDULE_DIRECT = 1, /**< Every read goes to memory. Works for any stencil. */
    VXS_SCHEDULE_VECTOR = 2, /**< For GPUs: each work-item computes a small block of voxels. */
    VXS_SCHEDULE_ROWS = 3,   /**< For CPUs: each work-item computes whole rows. */
    VXS_SCHEDULE_PLAIN = 4,  /**< A plain kernel, which has no schedule. */
    VXS_SCHEDULE_FUSED = 5,  /**< Vector or rows, with several runs in one pass over memory. */
    VXS_SCHEDULE_ONCE = 6    /**< A `once` function, which covers no voxels. */
};

/** Called now and then with the number of steps that a run has finished. Return nonzero to cancel
 *  the run, which then ends after a whole step. The callback runs on the thread that called the
 *  library, and must not use the context. */
typedef int (*vxs_progress_fn)(void *user, uint64_t steps_done, uint64_t steps);

/** Tuning times several ways to run a stencil, on the real data but without changing it. The
 *  fastest is remembered in the cache, for that device, stencil and shape. */
enum {
    VXS_TUNE_AUTO = 0,    /**< Tries a few ways, if the run is long enough to repay that. */
    VXS_TUNE_OFF = 1,     /**< Does not tune, and ignores remembered results. */
    VXS_TUNE_THOROUGH = 2 /**< Tries many ways, however short the run is. */
};

typedef struct vxs_kernel_desc {
    uint32_t struct_size; /**< Set by VXS_KERNEL_DESC(). */
    /** A VXS_SCHEDULE_*. A stencil that cannot use it falls back to VXS_SCHEDULE_DIRECT. */
    uint32_t schedule;
    /** Nonzero makes a run fail if a stencil reads beyond its declared reach(), or outside a table.
     *  This is slow, and meant for debugging. */
    uint32_t checked;
    uint32_t fuse;     /**< Time steps in one pass over memory, 1 to 8. Default: the fastest. */
    uint32_t grid[3];  /**< For plain kernels: `vxs_size`. Default: the volumes' common size. */
    uint32_t group[3]; /**< For plain kernels: the work-group size. Default: suits the device. */
    vxs_progress_fn progress;
    void *progress_user;
    uint32_t tune;   /**< A VXS_TUNE_*. */
    uint32_t unused; /**< Must be zero. */
    uint64_t seed;   /**< The seed of `vxs_random` and `vxs_normal`. */
} vxs_kernel_desc;
#define VXS_KERNEL_DESC(...)                                                                       \
    (&(vxs_kernel_desc){.struct_size = sizeof(vxs_kernel_desc), __VA_ARGS__})

/** Replaces all of the kernel's options, including the progress callback. NULL restores the
 *  defaults. The kernel keeps `progress` and `progress_user`, so both must stay valid. */
VXS_API vxs_status vxs_kernel_configure(vxs_kernel *kernel, const vxs_kernel_desc *desc);

/** How a stage, which is one member of a sequence, runs. */
typedef struct vxs_stage_info {
    const char *name;
    uint32_t repeat;    /**< How often it runs in a step. */
    uint32_t schedule;  /**< A VXS_SCHEDULE_*, other than auto. */
    uint32_t fuse;      /**< How many of its runs share one pass over memory. */
    int32_t reach[3];   /**< Its largest neighbour offset along each axis; -1 if unknown. */
    uint32_t size[3];   /**< The voxels that it covers. */
    uint32_t group[3];  /**< The work-items in a work-group. */
    uint32_t groups[3]; /**< The number of work-groups. */
} vxs_stage_info;

/** Checks the arguments and plans a run of `steps`, without allocating or compiling. `bytes`, if
 *  not NULL, receives the device memory that the context would need, even if that is too much.
 *  Volumes that are still all zeros take the placement that the run needs, so plan before you fill
 *  them.
 *  @retval VXS_ERR_TOO_LARGE  The run does not fit, and cannot be split or streamed. */
VXS_API vxs_status vxs_kernel_plan(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes);

/** Plans, allocates and compiles, so that a run of `steps` starts at once. It changes no voxel.
 *  Fails as vxs_kernel_plan() does, or with VXS_ERR_COMPILE. */
VXS_API vxs_status vxs_kernel_prepare(vxs_kernel *kernel, uint64_t steps);

/** Returns stage `index` as it was last planned, prepared or run, or NULL past the last. The result
 *  is valid until the context next loads a file. */
VXS_API const vxs_stage_info *vxs_kernel_stage(const vxs_kernel *kernel, size_t index);

/** Like vxs_kernel_param(), for the parameters of one stage and the way that this stage uses them.
 *  A parameter that the sequence renames has its new name. */
VXS_API const vxs_param_info *vxs_kernel_stage_param(const vxs_kernel *kernel, size_t stage,
                                                     size_t index);

/** Runs the sequence `steps` times. Other threads' calls on the context wait meanwhile.
 *
 *  The call may return before the device has finished. A failure of the device is then reported by
 *  vxs_context_finish() or the next read, and the volumes that the run wrote are undefined until
 *  they are refilled. Fails as vxs_kernel_prepare() does, or:
 *  @retval VXS_ERR_CANCELLED  The progress callback cancelled the run. vxs_kernel_step() says how
 *                             far it got.
 *  @retval VXS_ERR_DIVERGED   The kernel has a stop condition, and a scalar became NaN. Running out
 *                             of steps is not a failure: see vxs_kernel_has_converged(). */
VXS_API vxs_status vxs_kernel_run(vxs_kernel *kernel, uint64_t steps);

/* C++ has no compound literals. There, write `vxs_volume_desc desc = VXS_VOLUME_DESC_INIT;` and
 * then assign the fields. Every descriptor has such a macro. */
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
