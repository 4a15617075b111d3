// A file that gets its name only when it is complete, so readers see the old file or the new one.
#pragma once

#include "support/file.h"

// Zeros are one that is not open. Until it is committed it has no name, or where the disk cannot do
// that, a temporary one for which vxs_atomic_file_is_temporary() holds.
typedef struct vxs_atomic_file {
    vxs_file file;      // For writing and reading.
    vxs_text target;    // The path, or the file that it links to.
    vxs_text temporary; // Its folder, and after `folder_length` bytes its name, once it has one.
    size_t folder_length;
    uint64_t unreserved_bytes, unsent_bytes; // For vxs_atomic_file_write_at().
    bool syncs, is_private;
} vxs_atomic_file;

// Keeps `path`. Refuses a disk with fewer than `bytes` free, and what writing to `path` would not
// replace: a folder, a device, a read-only file, or on Windows one that another program holds.
// Needs discarding also on failure.
vxs_status vxs_atomic_file_open(vxs_atomic_file *atomic, const char *path, uint64_t bytes);

// As vxs_file_write_at(), but faster for a large file whose `bytes` were about right.
vxs_status vxs_atomic_file_write_at(vxs_atomic_file *atomic, uint64_t offset, const void *bytes,
                                    size_t size);

// Closes the file, after getting its bytes onto the disk if it replaces another. Committing does
// that too, and renames it.
vxs_status vxs_atomic_file_seal(vxs_atomic_file *atomic);
vxs_status vxs_atomic_file_commit(vxs_atomic_file *atomic);

// Removes the file unless it was committed.
void vxs_atomic_file_discard(vxs_atomic_file *atomic);

// Gives a text the name `path`, whatever has it now, even a link or a read-only file. If it is to
// be durable, the bytes and the name are on the disk when this returns; after a failure either file
// may be.
vxs_status vxs_file_replace(const char *path, const vxs_text *content, bool is_durable);

// The same for a cache: only this user may read the file.
// Its temporary name is `path`, this suffix and more.
#define VXS_PRIVATE_SUFFIX ".draft-"
vxs_os_error vxs_private_file_replace(const char *path, const vxs_text *content);

// Whether a writer that was killed may have left a file of this name.
bool vxs_atomic_file_is_temporary(const char *name);
