// Recognises formats that voxslab cannot read, so that the error can say how to convert them.
#pragma once

#include "io/formats/common/format.h"

// A row of the table in foreign.c. The row with the lower address takes precedence.
typedef struct vxs_foreign_format vxs_foreign_format;

// Matches the name first, because several formats are HDF5 inside, and then the file's first bytes.
// `head` may be NULL. Returns NULL if nothing matches.
const vxs_foreign_format *vxs_foreign_find(const char *path, const unsigned char *head);

// As vxs_foreign_find(), but reads the first bytes itself.
const vxs_foreign_format *vxs_foreign_find_in_file(const char *path);

vxs_status vxs_foreign_refuse(const char *path, const char *verb, const vxs_foreign_format *f);
