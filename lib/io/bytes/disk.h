// The add-on's calls on files. `path` is the name that messages give.
#pragma once

#include "io/bytes/messages.h"

// Opens the regular `file` for reading. Messages name `path`.
vxs_status vxs_disk_open(const char *path, const char *file, int *fd, uint64_t *size);

bool vxs_disk_has(const char *file);

// Opens a nameless file that goes away when it is closed.
vxs_status vxs_disk_open_scratch(const char *path, int *fd);

// Sets *fd to -1, which it also accepts.
void vxs_disk_close(int *fd);

// `*got` is less than `size` only at the end of the file.
vxs_status vxs_disk_read(const char *path, int fd, uint64_t offset, void *bytes, size_t size,
                         size_t *got);
vxs_status vxs_disk_write(const char *path, int fd, uint64_t offset, const void *bytes,
                          size_t size);

// A file that has no name, or a temporary one, until it is complete.
typedef struct vxs_draft {
    const char *path;
    char *target;    // `path`, or the file that it links to.
    char *temporary; // NULL while there is no such file.
    int fd;          // For reading too.
    bool replaces;
    bool is_nameless; // `temporary` is not on the disk yet, so a kill leaves nothing behind.
} vxs_draft;

// Refuses a disk with fewer than `bytes` free. Needs vxs_draft_discard() also on failure.
vxs_status vxs_draft_open(vxs_draft *draft, const char *path, uint64_t bytes);

// Gets the bytes onto the disk and closes the file. Committing does that too, and renames it.
vxs_status vxs_draft_seal(vxs_draft *draft);
vxs_status vxs_draft_commit(vxs_draft *draft);

// Removes the file unless it was committed.
void vxs_draft_discard(vxs_draft *draft);
