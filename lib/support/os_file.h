// What file.c and atomic_file.c need of the system. Errors that C has a name for, such as ENOENT,
// have that value on every system.
#pragma once

#include "support/file.h"

// These open a file, and leave its name alone. It needs closing also on failure.
vxs_os_error vxs_os_open_stream(vxs_file *file, const char *path); // A pipe will do.
vxs_os_error vxs_os_open_regular(vxs_file *file, const char *path, uint64_t *bytes);
vxs_os_error vxs_os_open_private(vxs_file *file, const char *path, uint64_t *bytes);
vxs_os_error vxs_os_open_scratch(vxs_file *file, const char *prefix); // Of its path.

// Appends the folder for scratch files, and returns what a message calls it.
const char *vxs_os_scratch_folder(vxs_text *folder);

// These may move fewer bytes than `size`. Reading gives none only at the end.
#define VXS_OS_NEXT_BYTES UINT64_MAX // As an offset: where the last read ended.
vxs_os_error vxs_os_read(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                         size_t *moved);
vxs_os_error vxs_os_write(const vxs_file *file, uint64_t offset, const void *bytes, size_t size,
                          size_t *moved);

// Appends the name of each entry, with its NUL.
vxs_os_error vxs_os_folder_names(const char *folder, vxs_text *names);

vxs_os_error vxs_os_private_folder_create(const char *path); // Its parent must exist.
vxs_os_error vxs_os_folder_check(const char *path);          // Whether files can be made in it.

// Drafts ------------------------------------------------------------------------------------------

// A draft is a new file that will replace another. Where the system can, it goes away with a
// process that is killed before vxs_os_draft_keep().

typedef struct vxs_draft_access {
    bool is_private;
    const char *model; // The file whose permissions it takes, or NULL.
} vxs_draft_access;

// Appends two numbers, which another draft is unlikely to have. If one has, try again.
enum { VXS_NAME_ATTEMPTS = 1000 };
void vxs_os_draft_numbers(vxs_text *name);

// Creates a draft without a name, if the disk can do that.
bool vxs_os_draft_create_nameless(vxs_file *file, const char *folder, vxs_draft_access draft);

// Gives a nameless draft this name, or creates one if `file` is closed. EEXIST if it is taken.
vxs_os_error vxs_os_draft_name(vxs_file *file, const char *path, vxs_draft_access draft);
vxs_os_error vxs_os_draft_keep(const vxs_file *file, const char *path);

// Hints, which leave any failure for writing or syncing to report.
void vxs_os_draft_reserve(const vxs_file *file, uint64_t bytes);
void vxs_os_draft_start_writeback(const vxs_file *file);

// Whether an existing file may be written, and the replacing itself.
vxs_os_error vxs_os_replace_check(const char *path);
vxs_os_error vxs_os_replace(const char *draft, const char *path);
