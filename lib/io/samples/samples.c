#include "io/samples/samples.h"

#include "support/arguments.h"
#include "support/convert.h"

const char *vxs_sample_type_name(uint32_t type)
{
    const vxs_type_info *found = vxs_type_find(type);
    return found ? found->name : NULL;
}

vxs_status vxs_sample_type_parse(const char *name, uint32_t *type)
{
    if (!name || !type)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "parsing a sample type needs name and type");
    if (vxs_type_parse("", name, type) == VXS_OK)
        return VXS_OK;
    return vxs_fail_in(VXS_ERR_INVALID, NULL,
                       "'%.64s' is not a sample type; use float16, float32, float64, uint8, "
                       "uint16, uint32, uint64, int8, int16, int32, int64 or bool",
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

// Constant sizes let the compiler make single moves.
void vxs_samples_swap(void *samples, size_t size, size_t count)
{
    if (size == 2)
        swap_each(samples, 2, count);
    else if (size == 4)
        swap_each(samples, 4, count);
    else if (size == 8)
        swap_each(samples, 8, count);
}

void vxs_samples_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                      size_t count)
{
    const uint32_t type = vxs_type_match('u', size)->number;
    vxs_convert_via((vxs_strided){to, type, (ptrdiff_t)(to_stride * size)},
                    (vxs_strided){(char *)from, type, (ptrdiff_t)(from_stride * size)}, count,
                    type);
}
