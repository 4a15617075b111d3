// Contexts, volumes and kernels for tests. They run on the device that VOXSLAB_DEVICE selects.
#pragma once

#include "common.h"
#include "runner.h"

// The context is destroyed when the test ends.
vxs_context *open_context(const vxs_context_desc *desc);

// Loads `source` under the name "test", and returns the context.
vxs_context *with_source(vxs_context *ctx, const char *source);

// The same in a new default context.
vxs_context *open_with_source(const char *source);

uint64_t uploaded_bytes(vxs_context *ctx);
uint64_t downloaded_bytes(vxs_context *ctx);

bool has_images(const vxs_context *ctx);
void skip_without_images(const vxs_context *ctx);
void skip_without_float64(const vxs_context *ctx);

// For tests of millions of voxels, which Oclgrind steps too slowly.
void skip_on_an_interpreter(const vxs_context *ctx);

vxs_volume *make_volume(vxs_context *ctx, const vxs_volume_desc *desc);
vxs_volume *make_buffer(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz);

// A kernel with `u`, unless that is NULL, bound to its parameter "u".
vxs_kernel *make_kernel(vxs_context *ctx, const char *sequence, vxs_volume *u);

float voxel(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z);

// Gives the volume's values, counted in x, y, z order, the numbers 0, 1, 2 and so on.
void fill_with_ramp(vxs_volume *vol);

// The whole volume in x, y, z order. Freed when the test ends.
float *read_all(vxs_volume *vol);
size_t value_count(const vxs_volume *vol);

// The assertions report the caller's line.
void check_same(float got, float want, const char *file, int line);
void check_ramp(vxs_volume *vol, float scale, float offset, const char *file, int line);

#define assert_same(got, want) check_same(got, want, __FILE__, __LINE__)

// Value number i is scale * i + offset.
#define assert_ramp(vol, scale, offset) check_ramp(vol, scale, offset, __FILE__, __LINE__)

// Compares a stencil with the reference model on the awkward shapes in `native`. With image storage
// it also tries the tiled shapes in `narrow`, a context with a small image limit, which may be
// NULL. Prints each failure and returns their number. A device without images passes what needs
// them.
int count_mismatches(vxs_context *native, vxs_context *narrow, const ref_case *test,
                     ref_config config);

// The same for the one shape in `config.size`.
int count_mismatch(vxs_context *ctx, const ref_case *test, ref_config config);

// The same for a list of shapes.
int count_sweep(vxs_context *ctx, const ref_case *test, const ref_config *config,
                const ref_shapes *shapes);

enum { SCHEDULES = 3, STORAGES = 2 };
extern const uint32_t schedules[SCHEDULES], storages[STORAGES];
