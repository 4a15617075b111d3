// .npy files of little-endian float32, read and written without the library under test.
#ifndef VOXSLAB_TESTS_NPY_H
#define VOXSLAB_TESTS_NPY_H

#include <stddef.h>

// `shape` is as NumPy writes it, such as "(2, 3, 5)".
void write_npy(const char *path, const char *shape, const float *values, size_t count);

// Fail the test unless the file has that shape and exactly those values.
void assert_npy(const char *path, const char *shape, const float *values, size_t count);
void assert_npy_bytes(const char *path, const char *type, const char *shape, const void *data,
                      size_t size);

#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)

#endif
