#include "runtime/volume/host_copy.h"

#include <stdlib.h>

#include "runtime/volume/volume.h"

uint64_t vxs_host_slice_bytes(const vxs_volume *vol, uint32_t type)
{
    return (uint64_t)vol->info.nx * vol->info.ny * vol->info.channels * vxs_type_bytes(type);
}

void vxs_host_copy_drop_slices(vxs_volume *vol)
{
    vxs_host_copy *host = &vol->host;
    for (size_t z = 0; host->slices && z < vol->info.nz; z++) {
        vol->ctx->host_bytes -=
            host->slices[z].values ? vxs_host_slice_bytes(vol, vol->info.type) : 0;
        free(host->slices[z].values);
    }
    free(host->slices);
    host->slices = NULL;
    host->has_set_slices = false;
}

void vxs_host_copy_outdate(vxs_volume *vol)
{
    vxs_host_copy_drop_slices(vol);
    vol->host.is_outdated = true;
}

void vxs_host_copy_free(vxs_volume *vol)
{
    vxs_host_copy_drop_slices(vol);
    vol->ctx->host_bytes -= vol->host.memory.bytes;
    vxs_host_memory_free(&vol->ctx->device, &vol->host.memory);
}
