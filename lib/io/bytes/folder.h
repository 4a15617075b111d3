// The files of a folder.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_folder {
    char **paths; // Each starts with the folder's own.
    size_t count;
} vxs_folder;

bool vxs_is_folder(const char *path);

// Lists the names that end in one of the lower-case `extensions`, which NULL ends, and do not start
// with a dot. Numbers in them sort by value: "z9" before "z10". Needs vxs_io_folder_free() on
// failure.
vxs_status vxs_io_folder_list(const char *path, const char *const *extensions, vxs_folder *folder);
void vxs_io_folder_free(vxs_folder *folder);
