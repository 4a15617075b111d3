// Writes one gzip member, deflating its blocks on several threads. The output does not depend on
// the number of threads. Several members would be simpler, but some readers stop after the first.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_gzip_writer vxs_gzip_writer;

// The member starts at `offset` in `file`, which must outlive the writer. Close the writer even if
// this call fails.
vxs_status vxs_gzip_writer_open(const vxs_file *file, uint64_t offset, vxs_gzip_writer **out);
vxs_status vxs_gzip_writer_add(vxs_gzip_writer *gzip, const void *bytes, size_t size);
vxs_status vxs_gzip_writer_finish(vxs_gzip_writer *gzip);

// Accepts NULL.
void vxs_gzip_writer_close(vxs_gzip_writer *gzip);
