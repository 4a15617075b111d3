// Builds programs, and keeps their binaries in the cache.
#pragma once

#include "device/device.h"

typedef struct vxs_program {
    cl_program handle;
    vxs_digest key; // Of its source and options.
    bool fast_math, is_unsaved;
    uint8_t earlier_starts; // That ran it, and left it to the driver's own cache.
} vxs_program;

// Put these around whatever makes the driver compile. They tell the caller, and count the time.
double vxs_compile_begin(const vxs_device *device);
void vxs_compile_end(vxs_device *device, double start);

// From the cache if it can. A fault in the source is VXS_ERR_COMPILE, and leaves the vendor's whole
// log in `log`.
vxs_status vxs_program_build(vxs_device *device, const char *source, bool fast_math,
                             vxs_program *out, vxs_text *log);

// The same, but builds nothing and leaves a NULL handle if this source has compiled before.
vxs_status vxs_program_check(vxs_device *device, const char *source, bool fast_math,
                             vxs_program *out, vxs_text *log);

// Puts the binary in the cache, once. With the quirk `late_binaries`, let its launches end first;
// the first few starts are then only counted.
void vxs_program_save(vxs_device *device, vxs_program *program);

// Accepts a NULL handle, and leaves one.
void vxs_program_release(vxs_program *program);
