#include "io/samples/samples.h"

#include <string.h>

static const vxs_sample_type types[] = {
    {"float32", VXS_FLOAT32, 'f', 4}, {"float16", VXS_FLOAT16, 'f', 2},
    {"float64", VXS_FLOAT64, 'f', 8}, {"uint8", VXS_UINT8, 'u', 1},
    {"uint16", VXS_UINT16, 'u', 2},   {"uint32", VXS_UINT32, 'u', 4},
    {"uint64", VXS_UINT64, 'u', 8},   {"int8", VXS_INT8, 'i', 1},
    {"int16", VXS_INT16, 'i', 2},     {"int32", VXS_INT32, 'i', 4},
    {"int64", VXS_INT64, 'i', 8},     {"bool", VXS_BOOL, 'b', 1},
};

const vxs_sample_type *vxs_sample_type_find(uint32_t id)
{
    for (size_t i = 0; i < VXS_IO_COUNT(types); i++) {
        if (types[i].id == id)
            return &types[i];
    }
    return NULL;
}

const vxs_sample_type *vxs_sample_type_match(char kind, uint64_t size)
{
    for (size_t i = 0; i < VXS_IO_COUNT(types); i++) {
        if (types[i].kind == kind && types[i].size == size)
            return &types[i];
    }
    return NULL;
}

const char *vxs_sample_type_name(uint32_t type)
{
    const vxs_sample_type *found = vxs_sample_type_find(type);
    return found ? found->name : NULL;
}

vxs_status vxs_sample_type_parse(const char *name, uint32_t *type)
{
    if (!name || !type)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "parsing a sample type needs name and type");
    for (size_t i = 0; i < VXS_IO_COUNT(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            *type = types[i].id;
            return VXS_OK;
        }
    }
    return vxs_io_fail(VXS_ERR_INVALID, NULL,
                       "'%.64s' is no sample type; use float16, float32, float64, uint8, uint16, "
                       "uint32, uint64, int8, int16, int32, int64 or bool",
                       name);
}

bool vxs_host_is_big_endian(void)
{
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 0;
}

static inline void swap_each(unsigned char *bytes, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++, bytes += size) {
        for (size_t low = 0; low < size / 2; low++) {
            const unsigned char kept = bytes[low];
            bytes[low] = bytes[size - 1 - low];
            bytes[size - 1 - low] = kept;
        }
    }
}

// Here and below, constant sizes let the compiler make single moves.
void vxs_samples_swap(void *samples, size_t size, size_t count)
{
    if (size == 2)
        swap_each(samples, 2, count);
    else if (size == 4)
        swap_each(samples, 4, count);
    else if (size == 8)
        swap_each(samples, 8, count);
}

static inline void copy_each(unsigned char *to, size_t to_stride, const unsigned char *from,
                             size_t from_stride, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
}

void vxs_samples_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                      size_t count)
{
    if (size == 1)
        copy_each(to, to_stride, from, from_stride, 1, count);
    else if (size == 2)
        copy_each(to, to_stride, from, from_stride, 2, count);
    else if (size == 4)
        copy_each(to, to_stride, from, from_stride, 4, count);
    else
        copy_each(to, to_stride, from, from_stride, 8, count);
}
