// What file.c and atomic_file.c need of the system. Errors that C has a name for, such as ENOENT,
// have that value on every system.
#pragma once

#include "support/file.h"

// These open a file, and do not set its `name`. Close it also after a failure.
vxs_os_error vxs_os_open_stream(vxs_file *file, const char *path); // It may be a pipe.
vxs_os_error vxs_os_open_regular(vxs_file *file, const char *path, uint64_t *bytes);
vxs_os_error vxs_os_open_private(vxs_file *file, const char *path, uint64_t *bytes);
vxs_os_error vxs_os_open_scratch(vxs_file *file, const char *prefix); // Its path's start.

// Appends the folder for scratch files. Returns its name for messages, such as "$TMPDIR".
const char *vxs_os_scratch_folder(vxs_text *folder);

// These may transfer fewer bytes than `size`. A read of 0 bytes means the end of the file.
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

// A *draft* is a new file that will replace another. If the process is killed before
// vxs_os_draft_keep(), the draft is deleted, on systems that can do that.

typedef struct vxs_draft_access {
    bool is_private;
    const char *model; // The file whose permissions it takes, or NULL.
} vxs_draft_access;

// Appends two numbers that make a file name unlikely to be taken. If it is taken, call this again.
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

// The first checks that an existing file may be replaced. The second renames `draft` over it.
vxs_os_error vxs_os_replace_check(const char *path);
vxs_os_error vxs_os_replace(const char *draft, const char *path);
