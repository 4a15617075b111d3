// Writes one gzip member, deflating its blocks on several threads. The bytes do not depend on how
// many there are. Several members would be simpler, but some readers stop after the first.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_packer vxs_packer;

// The member starts at `offset` in the file. Keeps `path`. Needs closing also on failure.
vxs_status vxs_packer_open(const char *path, int fd, uint64_t offset, vxs_packer **out);
vxs_status vxs_packer_add(vxs_packer *packer, const void *bytes, size_t size);
vxs_status vxs_packer_finish(vxs_packer *packer);

// Accepts NULL.
void vxs_packer_close(vxs_packer *packer);
