// What the tests of the operations share.
#pragma once

#include "../common/device.h"
#include "ops_runner.h"

enum {
    BUFFER = VXS_STORAGE_BUFFER,
    IMAGE = VXS_STORAGE_IMAGE,
    REFLECT = VXS_BOUNDARY_REFLECT,
    NEAREST = VXS_BOUNDARY_NEAREST,
    MIRROR = VXS_BOUNDARY_MIRROR,
    WRAP = VXS_BOUNDARY_WRAP,
    CONSTANT = VXS_BOUNDARY_CONSTANT,
};

#define XYZ(...) ((const uint32_t[3]){__VA_ARGS__})

// Its images are so narrow that the larger shapes of assert_cases() are tiled.
vxs_context *open_narrow(void);

// Compares each case with the reference on awkward shapes.
void assert_cases(vxs_context *ctx, const ref_op_case *cases, size_t count);

// IMAGE, or BUFFER on a device without images.
uint32_t image_if_any(const vxs_context *ctx);

// A row of `count` float32 values.
vxs_volume *make_row(vxs_context *ctx, const float *values, size_t count);

// The volume's present values, until the test ends.
ref_volume model_of(vxs_volume *vol);

void fill_at_random(vxs_volume *vol, float low, float high);

// Within `tolerance`, or the same infinity, or both NaN.
void check_near(double got, double want, double tolerance, const char *file, int line);
#define assert_near(got, want, tolerance) check_near(got, want, tolerance, __FILE__, __LINE__)
