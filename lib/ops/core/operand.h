// The input or the result of a global operation, wherever it lies: in a volume of any storage and
// placement, in a chain's scratch file, or in host memory.
#pragma once

#include "runtime/volume/volume.h"
#include "support/file.h"

typedef struct vxs_operand {
    uint32_t size[3], channels, type;
    // Exactly one of these three has the voxels. A file and memory are dense, with x fastest and
    // the channels interleaved.
    vxs_volume *volume;
    const vxs_file *file;
    char *memory;
} vxs_operand;

vxs_operand vxs_operand_of_volume(vxs_volume *vol);

static inline vxs_region vxs_operand_slices(const vxs_operand *operand, uint32_t z, uint32_t count)
{
    return (vxs_region){{0, 0, z}, {operand->size[0], operand->size[1], count}};
}

// Copy between a region and dense `values` of that type. Conversion rounds and saturates as a
// stencil's store does.
vxs_status vxs_operand_read(const vxs_operand *operand, const vxs_region *region, uint32_t type,
                            void *values);
vxs_status vxs_operand_write(const vxs_operand *operand, const vxs_region *region, uint32_t type,
                             const void *values);

// Opens a scratch file next to the file `beside`, or in the temporary folder if that is NULL.
vxs_status vxs_scratch_file_open(vxs_file *file, const char *beside);
// Fails if the file ends before those bytes do.
vxs_status vxs_scratch_file_read(const vxs_file *file, uint64_t offset, void *to, size_t bytes);
