// A file that gets its name only when it is complete, so readers see the old file or the new one.
#pragma once

#include "support/file.h"

// A zeroed one is not open. Before it is committed the file has no name, or on disks that need one,
// a name that vxs_atomic_file_is_temporary() recognises.
typedef struct vxs_atomic_file {
    vxs_file file;   // For writing and reading.
    vxs_text target; // The path, or the file that it links to.
    // The folder, in the first `folder_length` bytes, and then the temporary name if there is one.
    vxs_text temporary;
    size_t folder_length;
    uint64_t unreserved_bytes, unsent_bytes; // For vxs_atomic_file_write_at().
    bool syncs, is_private;
} vxs_atomic_file;

// Keeps the pointer `path`. Fails if the disk has fewer than `bytes` free, or if `path` is
// something that a plain write would not replace: a folder, a device, a read-only file, or on
// Windows a file that another program holds. Call vxs_atomic_file_discard() afterwards, also on
// failure.
vxs_status vxs_atomic_file_open(vxs_atomic_file *atomic, const char *path, uint64_t bytes);

// Like vxs_file_write_at(), but faster for a large file if `bytes` above was about right.
vxs_status vxs_atomic_file_write_at(vxs_atomic_file *atomic, uint64_t offset, const void *bytes,
                                    size_t size);

// Sealing closes the file, after syncing it to the disk if it will replace another. Committing
// seals it and renames it.
vxs_status vxs_atomic_file_seal(vxs_atomic_file *atomic);
vxs_status vxs_atomic_file_commit(vxs_atomic_file *atomic);

// Removes the file unless it was committed.
void vxs_atomic_file_discard(vxs_atomic_file *atomic);

// Writes `content` atomically to `path`, and replaces even a link or a read-only file. With
// `is_durable`, the bytes and the name are on the disk when this returns. After a failure, `path`
// holds the old content or the new.
vxs_status vxs_file_replace(const char *path, const vxs_text *content, bool is_durable);

// The same for a cache entry, which only this user may read. Its temporary name starts with `path`
// and this suffix.
#define VXS_PRIVATE_SUFFIX ".draft-"
vxs_os_error vxs_private_file_replace(const char *path, const vxs_text *content);

// Whether a writer that was killed may have left a file of this name.
bool vxs_atomic_file_is_temporary(const char *name);
