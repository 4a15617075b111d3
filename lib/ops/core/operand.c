#include "ops/core/operand.h"

#include <stdlib.h>

#include "support/convert.h"

enum { CONVERTED_VALUES = 1 << 18 }; // The batch size for converting to or from a file's type.

vxs_operand vxs_operand_of_volume(vxs_volume *vol)
{
    const vxs_volume_info *info = &vol->info;
    return (vxs_operand){{info->nx, info->ny, info->nz}, info->channels, info->type, .volume = vol};
}

vxs_status vxs_scratch_file_open(vxs_file *file, const char *beside)
{
    return vxs_file_open_scratch(file, beside ? beside : "a scratch file", beside != NULL);
}

vxs_status vxs_scratch_file_read(const vxs_file *file, uint64_t offset, void *to, size_t bytes)
{
    size_t got;
    VXS_TRY(vxs_file_read_at(file, offset, to, bytes, &got));
    return got == bytes
               ? VXS_OK
               : vxs_fail(VXS_ERR_IO,
                          "a scratch file is shorter than what was written to it; check the disk");
}

typedef struct transfer {
    const vxs_operand *operand;
    uint32_t type;
    bool writes;
    char *converted; // If a file has another type.
} transfer;

static vxs_status move_file_values(const transfer *t, uint64_t first, size_t count, void *values)
{
    const size_t each = vxs_type_bytes(t->operand->type);
    if (t->writes)
        return vxs_file_write_at(t->operand->file, first * each, values, count * each);
    return vxs_scratch_file_read(t->operand->file, first * each, values, count * each);
}

// Moves values that are contiguous in the operand.
static vxs_status move_values(const transfer *t, uint64_t first, size_t count, char *values)
{
    const vxs_operand *operand = t->operand;
    if (operand->file && !t->converted)
        return move_file_values(t, first, count, values);
    for (size_t done = 0, part; done < count; done += part) {
        part = (size_t)vxs_min(count - done, CONVERTED_VALUES);
        char *given = values + done * vxs_type_bytes(t->type);
        char *held = operand->file
                         ? t->converted
                         : operand->memory + (first + done) * vxs_type_bytes(operand->type);
        if (t->writes)
            vxs_convert_values(held, operand->type, given, t->type, part);
        if (operand->file)
            VXS_TRY(move_file_values(t, first + done, part, held));
        if (!t->writes)
            vxs_convert_values(given, t->type, held, operand->type, part);
    }
    return VXS_OK;
}

static vxs_status move_rows(const transfer *t, const vxs_region *region, char *values)
{
    const uint32_t *size = t->operand->size, *origin = region->origin, *part = region->size;
    const uint32_t rows_at_once = part[0] == size[0] ? part[1] : 1;
    const size_t count = (size_t)part[0] * rows_at_once * t->operand->channels;
    for (uint64_t z = origin[2]; z < origin[2] + part[2]; z++)
        for (uint32_t y = origin[1]; y < origin[1] + part[1]; y += rows_at_once) {
            const uint64_t voxel = origin[0] + size[0] * (y + size[1] * z);
            VXS_TRY(move_values(t, voxel * t->operand->channels, count, values));
            values += count * vxs_type_bytes(t->type);
        }
    return VXS_OK;
}

static vxs_status move(transfer t, const vxs_region *region, void *values)
{
    const vxs_operand *operand = t.operand;
    const uint32_t *origin = region->origin, *size = region->size;
    if (operand->volume)
        return (t.writes ? vxs_volume_write_array : vxs_volume_read_array)(
            operand->volume,
            VXS_BOX_DESC(.x = origin[0], .y = origin[1], .z = origin[2], .nx = size[0],
                         .ny = size[1], .nz = size[2]),
            VXS_ARRAY_DESC(.type = t.type, .data = values,
                           .bytes =
                               vxs_product(size) * operand->channels * vxs_type_bytes(t.type)));
    if (operand->file && t.type != operand->type &&
        !(t.converted = vxs_allocate(CONVERTED_VALUES, vxs_type_bytes(operand->type))))
        return vxs_fail_memory();
    const vxs_status status = move_rows(&t, region, values);
    free(t.converted);
    return status;
}

vxs_status vxs_operand_read(const vxs_operand *operand, const vxs_region *region, uint32_t type,
                            void *values)
{
    return move((transfer){operand, type, .writes = false}, region, values);
}

vxs_status vxs_operand_write(const vxs_operand *operand, const vxs_region *region, uint32_t type,
                             const void *values)
{
    return move((transfer){operand, type, .writes = true}, region, (void *)values);
}
