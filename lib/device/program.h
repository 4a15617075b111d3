// Builds programs, and keeps their binaries in the cache.
#pragma once

#include "device/device.h"

typedef struct vxs_program {
    cl_program handle;
    vxs_digest key; // Of its source and options.
    bool fast_math, is_unsaved;
    uint8_t earlier_starts; // Earlier processes that ran it without saving a binary.
} vxs_program;

// Put these around any call that makes the driver compile. They call the `compiling` callback, and
// add up the time.
double vxs_compile_begin(const vxs_device *device);
void vxs_compile_end(vxs_device *device, double start);

// Takes the binary from the cache if it is there. An error in the source gives VXS_ERR_COMPILE, and
// the driver's whole log in `log`.
vxs_status vxs_program_build(vxs_device *device, const char *source, bool fast_math,
                             vxs_program *out, vxs_text *log);

// The same, but if this source has compiled before, builds nothing and leaves the handle NULL.
vxs_status vxs_program_check(vxs_device *device, const char *source, bool fast_math,
                             vxs_program *out, vxs_text *log);

// Puts the binary in the cache, unless it is there. With the quirk `late_binaries`, wait for the
// program's launches first. The first few processes then only count their use; see program.c.
void vxs_program_save(vxs_device *device, vxs_program *program);

// Releases the handle unless it is NULL, and sets it to NULL.
void vxs_program_release(vxs_program *program);
