// An open device: its OpenCL context and queues, its memory budget and its counters.
#pragma once

#include "device/cache.h"
#include "device/facts.h"
#include "device/host_memory.h"
#include "device/queue.h"
#include "support/log.h"

typedef enum vxs_direction { VXS_TO_DEVICE, VXS_TO_HOST } vxs_direction;

// Records that the driver refused memory although the budget had room.
typedef struct vxs_shortage {
    cl_int error;    // CL_SUCCESS if nothing was refused.
    uint64_t wanted; // The total that was reserved at that moment.
} vxs_shortage;

struct vxs_device {
    vxs_facts facts;
    vxs_limits limits;    // Its max_memory is the budget; see runtime/volume/shortage.h.
    uint64_t host_memory; // The host memory that volumes may take.
    bool has_host_limit;  // A limit on the process, not the machine, set `host_memory`.
    vxs_logger logger;
    void (*compiling)(void *user, uint32_t is_compiling); // May be NULL. Gets the logger's user.
    vxs_cache cache;
    size_t index; // Among its context's devices.
    double speed; // Relative to the context's other devices.
    bool fast_math;
    bool holds_device;           // The caller's cl_device_id is retained. It may be a sub-device.
    bool refuses_own_pages;      // The driver has no callback for when it is done with our memory.
    double max_launch_seconds;   // 0 if launches are never cut.
    vxs_device *next_in_process; // See launch_lock.h.

    cl_context context;
    vxs_queue queue;
    vxs_queue transfer_queues[2]; // For each vxs_direction, opened at first use.
    cl_command_queue idle_queue;  // Opened at first use, for first writes to new memory.
    vxs_host_memory staging;      // For blocking transfers.
    cl_mem result_buffer;         // See vxs_result_buffer_fill().
    size_t result_bytes;
    vxs_host_memory host_results; // For transfers from and to `result_buffer`.

    uint64_t reserved_bytes, snapshot_bytes; // See runtime/memory/budget.h.
    uint64_t imported_bytes; // The part of `reserved_bytes` that another API allocated.
    struct vxs_snapshot *snapshots;
    vxs_shortage shortage;
    uint64_t uploaded_bytes, downloaded_bytes, compilations;
    double compile_seconds;
};

// `queue` is the caller's, or NULL. Call vxs_device_close() whether or not it succeeds.
vxs_status vxs_device_open(const vxs_context_desc *desc, cl_command_queue queue,
                           vxs_device *device);
void vxs_device_close(vxs_device *device);

vxs_status vxs_device_transfer_queue(vxs_device *device, vxs_direction direction, vxs_queue **out);
