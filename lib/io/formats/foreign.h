// Formats that people bring and we do not read, each with a way to convert it.
#pragma once

#include "io/formats/common/format.h"

// Rows of one table. Of two that a folder holds, the one with the lower address counts.
typedef struct vxs_foreign_format vxs_foreign_format;

// By the name, since several formats are HDF5 inside; else by the `head`, which may be NULL.
const vxs_foreign_format *vxs_foreign_find(const char *path, const unsigned char *head);

// The same, with the head that it reads from the file.
const vxs_foreign_format *vxs_foreign_find_in_file(const char *path);

vxs_status vxs_foreign_refuse(const char *path, const char *verb, const vxs_foreign_format *f);
