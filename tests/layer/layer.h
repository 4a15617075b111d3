// An OpenCL layer that makes a sound driver act as a smaller or a failing one. The loader takes it
// from $OPENCL_LAYERS. A test also links with it, and sets `layer` while no call is under way.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <CL/cl.h>

// Reported and enforced. Zero, or more than the real device has, leaves the real limit.
typedef struct layer_limits {
    uint64_t image_side, max_alloc, max_memory, local_memory;
    uint64_t max_group, max_group_axis[3];
    uint64_t kernel_group; // Told only by a built kernel.
    bool no_images;
    bool no_fp64;  // Only reported. Or set $VOXSLAB_NO_FP64.
    bool no_int64; // The embedded profile without cles_khr_int64. Set `no_fp64` too.
    bool is_gpu;   // With memory of its own.
} layer_limits;

#define INTEL_HOST_MEMORY "cl_intel_mem_force_host_memory"
#define NVIDIA_HOST_MEMORY "cl_nv_create_buffer"
#define UNKNOWN_QUERY CL_ULONG_MAX // From `private_bytes` or `spill_bytes`, it refuses the query.

// How some GPUs' drivers behave.
typedef struct layer_habits {
    // Of `max_memory`, by another program. Asking for it is no violation. Or set
    // $VOXSLAB_FREE_MEMORY to the bytes that are left of a GPU's 1 GiB.
    uint64_t taken_memory;
    bool is_lazy;      // NVIDIA: memory is allocated, or refused, by the first command on it.
    bool cuts_pitches; // ROCm: the host's row pitch for an image is cut to whole texels.
    // NVIDIA's and Intel's discrete GPUs: CL_MEM_ALLOC_HOST_PTR takes the device's memory, unless
    // it is asked for through this extension, which is then listed.
    const char *host_memory_extension;
    // An event's writes show only after a wait, though it is said to be complete. So a command
    // between the two is a violation.
    bool needs_waits;
    const char *vendor; // If not NULL, the device's.
    // If not NULL, they give a kernel's private memory and, through Intel's extension, its spills.
    // A program that was loaded as a binary has an empty source.
    cl_ulong (*private_bytes)(const char *source), (*spill_bytes)(const char *source);
    uint32_t collisions; // PoCL: so many builds fail, as if another process were in its cache.
} layer_habits;

typedef struct layer_faults {
    uint64_t countdown;   // The call that brings it to zero fails. Releases are not counted.
    const char *matching; // If not NULL, only calls with this in their name are counted.
    cl_int error;         // Default: CL_OUT_OF_RESOURCES.
    bool hollow_memory;   // Memory can be created, but no command runs for want of it.
    bool failing_kernels; // A launch does nothing, and only its event tells. Or set
                          // $VOXSLAB_FAILING_KERNELS.
    bool is_lost;         // No command runs, and every wait fails.
    bool hides_drivers;   // The real ones.
    // If not NULL, a GPU driver is listed first that fails at this call: clGetPlatformInfo,
    // clGetDeviceIDs, clGetDeviceInfo or clCreateContext. Or set $VOXSLAB_FAULTY_DRIVER.
    const char *faulty_driver;
    bool faulty_driver_aborts; // Instead of failing. Or set $VOXSLAB_FAULTY_DRIVER_ABORTS.
} layer_faults;

typedef struct layer_record {
    uint64_t calls;
    const char *failed_call; // By the countdown.
    const char *violation;   // The latest limit that was broken, or release too many.
    uint64_t peak_references, peak_bytes;
    uint64_t peak_depth; // Commands that were enqueued and not yet waited for.
    uint64_t widest_image;
    uint64_t shortages; // Allocations that `taken_memory` has failed.
} layer_record;

typedef struct layer_state {
    layer_limits limits;
    layer_habits habits;
    layer_faults faults;
    layer_record record;
    uint64_t references, bytes; // Held now: to objects of all kinds, and device memory.
} layer_state;

extern layer_state layer;
