#include "npy.h"

#include "../common/command.h"

#include <stdio.h>
#include <stdlib.h>

enum { PREFIX_SIZE = 10, HEADER_SIZE = 118 };

void write_npy(const char *path, const char *shape, const float *values, size_t count)
{
    char header[HEADER_SIZE];
    snprintf(header, sizeof header, "{'descr': '<f4', 'fortran_order': False, 'shape': %s, }",
             shape);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_SIZE, 0, HEADER_SIZE - 1, header);
    fwrite(values, sizeof *values, count, file);
    assert_int_equal(fclose(file), 0);
}

void assert_npy_bytes(const char *path, const char *type, const char *shape, const void *data,
                      size_t size)
{
    size_t file_size;
    char *bytes = read_file(path, &file_size);
    assert_true(file_size > PREFIX_SIZE);
    const size_t start = PREFIX_SIZE + (unsigned char)bytes[8] + 256u * (unsigned char)bytes[9];
    assert_int_equal(file_size, start + size);
    bytes[start - 1] = '\0';
    assert_contains(bytes + PREFIX_SIZE, type);
    assert_contains(bytes + PREFIX_SIZE, shape);
    assert_memory_equal(bytes + start, data, size);
    free(bytes);
}

void assert_npy(const char *path, const char *shape, const float *values, size_t count)
{
    assert_npy_bytes(path, "<f4", shape, values, count * sizeof *values);
}
