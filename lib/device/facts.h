// What a driver reports about one device.
#pragma once

#include "device/cl.h"
#include "device/quirks.h"
#include "plan/limits.h"
#include "support/text.h"

enum { VXS_FACT_STRINGS = 12 };

typedef struct vxs_facts {
    cl_platform_id platform;
    cl_device_id device;
    vxs_device_info info;
    vxs_quirks quirks;
    uint64_t driver_max_alloc; // The one in `info` may have been lowered.
    uint64_t max_argument_bytes, max_tables, max_read_images, max_written_images;
    bool little_endian, embedded_profile, shares_host_memory, lacks_int64, takes_load_hints;
    bool fails_to_open;                 // Known only once a context was tried.
    vxs_text strings[VXS_FACT_STRINGS]; // What `info` points into.
} vxs_facts;

// Fails for a device that cannot build and run kernels. Call vxs_facts_free() either way.
vxs_status vxs_facts_read(cl_platform_id platform, cl_device_id device, vxs_facts *facts);
void vxs_facts_free(vxs_facts *facts);

// Fills in info.image_formats. That query needs a context.
vxs_status vxs_facts_read_formats(vxs_facts *facts, cl_context context);

vxs_limits vxs_facts_limits(const vxs_facts *facts);
vxs_status vxs_platform_name(cl_platform_id platform, vxs_text *name);
