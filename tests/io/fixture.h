// What the file tests share.
#pragma once

#include "../common/common.h"

#include <voxslab/io.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

void append_gzip_member(const char *path, const void *bytes, size_t size);

// Stores the low `size` bytes of `bits`.
void put_bits(unsigned char *to, uint64_t bits, size_t size, bool big_endian);
uint32_t float_bits(float value);

// The warnings that note_warning() has heard in this test, one a line.
extern char warnings[4096];
void note_warning(void *user, uint32_t level, const char *message);

typedef struct loaded {
    vxs_file_info info;
    vxs_geometry geometry;
    float *values; // All frames.
    size_t count;
} loaded;

// The result lasts until the next load, or the end of the test.
const loaded *load(const char *path, uint32_t channels);
void save(const char *path, const vxs_writer_desc *desc, const float *values);

void expect_failure(vxs_status status, vxs_status expected, const char *path, const char *cause);
void expect_unreadable(const char *path, vxs_status expected, const char *cause);
void expect_shape(const loaded *file, uint32_t nx, uint32_t ny, uint32_t nz, uint32_t channels,
                  uint32_t frames);
void expect_near(double got, double want, double tolerance);
