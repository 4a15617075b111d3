// An OpenCL layer that makes a working driver act as a smaller or a failing one. The loader finds
// it through $OPENCL_LAYERS. A test also links with it, and sets `layer` between OpenCL calls.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <CL/cl.h>

// Reported and enforced. Zero, or more than the real device has, leaves the real limit.
typedef struct layer_limits {
    uint64_t image_side, max_alloc, max_memory, local_memory;
    uint64_t max_group, max_group_axis[3];
    uint64_t kernel_group; // The largest work-group that a built kernel reports.
    bool no_images;
    bool no_fp64;  // Only reported. Or set $VOXSLAB_NO_FP64.
    bool no_int64; // The embedded profile without cles_khr_int64. Set `no_fp64` too.
    bool is_gpu;   // With memory of its own.
} layer_limits;

#define INTEL_HOST_MEMORY "cl_intel_mem_force_host_memory"
#define NVIDIA_HOST_MEMORY "cl_nv_create_buffer"
#define UNKNOWN_QUERY CL_ULONG_MAX // Return it from a habit's callback to fail that query.

// How some GPUs' drivers behave.
typedef struct layer_habits {
    // The part of `max_memory` that another program holds. Allocating it fails, but is no
    // violation. Or set $VOXSLAB_FREE_MEMORY to the bytes that are left of a GPU's 1 GiB.
    uint64_t taken_memory;
    bool is_lazy;      // NVIDIA: memory is allocated, or refused, by the first command on it.
    bool cuts_pitches; // ROCm: the host's row pitch for an image is cut to whole texels.
    // NVIDIA's and Intel's discrete GPUs: CL_MEM_ALLOC_HOST_PTR takes the device's memory, unless
    // it is asked for through this extension, which is then listed.
    const char *host_memory_extension;
    // A command's writes are visible only after a wait for its event, even if the event's status is
    // complete. Enqueueing a command after such a poll and before the wait is a violation.
    bool needs_waits;
    const char *vendor; // If not NULL, the device's.
    // If not NULL, they give a kernel's private memory and, through Intel's extension, its spills.
    // A program that was loaded as a binary has an empty source.
    cl_ulong (*private_bytes)(const char *source), (*spill_bytes)(const char *source);
    uint32_t collisions; // PoCL: this many builds fail, as when processes race in its cache.
} layer_habits;

typedef struct layer_faults {
    uint64_t countdown;   // Counts calls, but not releases. The call that reaches zero fails.
    const char *matching; // If not NULL, only calls with this in their name are counted.
    cl_int error;         // Default: CL_OUT_OF_RESOURCES.
    bool hollow_memory;   // Creating memory succeeds, but every command fails for lack of it.
    bool failing_kernels; // A launch does nothing, and only its event tells. Or set
                          // $VOXSLAB_FAILING_KERNELS.
    bool is_lost;         // No command runs, and every wait fails.
    bool hides_drivers;   // The real drivers are not listed.
    // If not NULL, a GPU driver is listed first that fails at this call: clGetPlatformInfo,
    // clGetDeviceIDs, clGetDeviceInfo or clCreateContext. Or set $VOXSLAB_FAULTY_DRIVER.
    const char *faulty_driver;
    bool faulty_driver_aborts; // Instead of failing. Or set $VOXSLAB_FAULTY_DRIVER_ABORTS.
} layer_faults;

typedef struct layer_record {
    uint64_t calls;
    const char *failed_call; // The call that the countdown made fail.
    const char *violation;   // The latest broken rule, such as a limit or a double release.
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
