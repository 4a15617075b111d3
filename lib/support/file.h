// Paths, files and folders.
//
// A call that returns vxs_os_error leaves vxs_last_error() alone; vxs_os_check() turns its error
// into a failure. A call that returns vxs_status has written the message.
#pragma once

#include "support/text.h"

typedef int vxs_os_error; // 0 is success.
enum { VXS_OS_IS_FOLDER = -1, VXS_OS_IS_SPECIAL = -2, VXS_OS_IS_LOCKED = -3 };

typedef struct vxs_os_reason {
    char text[128];
} vxs_os_reason;
vxs_os_reason vxs_os_error_text(vxs_os_error error);
bool vxs_os_error_is_missing(vxs_os_error error);
bool vxs_os_error_is_present(vxs_os_error error); // What was to be created exists.

// VXS_OK for 0. Else VXS_ERR_IO, with "PATH: cannot ACTION: REASON".
vxs_status vxs_os_check(vxs_os_error error, const char *path, const char *action);

// Paths -------------------------------------------------------------------------------------------

// A path is UTF-8 on Windows. Every system takes '/' between folders, so that is what we write.
#ifdef _WIN32
#define VXS_PATH_SEPARATORS "/\\"
#define VXS_PATH_LIST_SEPARATOR ';'
#define VXS_PATH_HAS_DRIVES true
#else
#define VXS_PATH_SEPARATORS "/"
#define VXS_PATH_LIST_SEPARATOR ':'
#define VXS_PATH_HAS_DRIVES false
#endif

// The length of the drive and the separators that `path` starts with; 0 if it is relative.
size_t vxs_path_root_length(const char *path);

// Whether `path` is relative and has no step "..", so that it stays below its folder.
bool vxs_path_stays_below(const char *path);

// The part of `path` after its last folder.
const char *vxs_path_name(const char *path);

// Whether `path` ends in `extension`, in any letter case.
bool vxs_path_has_extension(const char *path, const char *extension);

// These append to their last argument.
void vxs_path_join(const char *folder, const char *name, vxs_text *path);
void vxs_path_beside(const char *file, const char *name, vxs_text *path); // `name` may be absolute.
void vxs_path_absolute(const char *path, vxs_text *absolute);             // Links stay as they are.
void vxs_path_resolve(const char *path, vxs_text *resolved); // Without links, unless it is missing.
void vxs_path_user_cache(const char *name, vxs_text *path);  // Nothing if the user has no cache.

// These append text to compare, which need not be a path. The first is the same for names that
// differ in letter case, where the system ignores that. The second also drops "." and ".." steps.
void vxs_path_fold_case(const char *path, vxs_text *folded);
void vxs_path_normalise(const char *path, vxs_text *normal);

typedef enum vxs_path_kind {
    VXS_PATH_MISSING,
    VXS_PATH_FILE,
    VXS_PATH_FOLDER,
    VXS_PATH_SPECIAL // A pipe, a device, or a link that is not followed.
} vxs_path_kind;

typedef struct vxs_path_facts {
    vxs_path_kind kind;
    vxs_os_error error; // Why it is missing.
    uint64_t bytes;
    uint64_t identity[2]; // The same for two names of one file.
    double changed;       // When it was last written or touched.
} vxs_path_facts;

vxs_path_facts vxs_path_describe(const char *path, bool follows_link);

static inline vxs_path_kind vxs_path_kind_of(const char *path)
{
    return vxs_path_describe(path, true).kind;
}

// Of the disk that holds `path`; UINT64_MAX if it does not say.
uint64_t vxs_path_free_bytes(const char *path);

// Waits until a file's bytes, or a folder's names, are on the disk.
vxs_os_error vxs_path_sync(const char *path);

// Whole files -------------------------------------------------------------------------------------

// Appends a file or a pipe. VXS_ERR_NOT_FOUND if it is missing, VXS_ERR_TOO_LARGE past `limit`.
vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content);

// Appends a file, unless another user than root could have written it.
vxs_os_error vxs_private_file_read(const char *path, uint64_t limit, vxs_text *content);

vxs_os_error vxs_file_link(const char *existing, const char *path); // A second name.
vxs_os_error vxs_file_touch(const char *path);
vxs_os_error vxs_file_remove(const char *path);

// Open files --------------------------------------------------------------------------------------

// Zeros are a file that is closed.
typedef struct vxs_file {
    const char *name; // As messages give it. Not copied.
    bool is_open;
    intptr_t handle;
} vxs_file;

// Opens a regular file for reading. Like the two below, needs closing also on failure.
vxs_status vxs_file_open(vxs_file *file, const char *name, const char *path, uint64_t *bytes);

// Opens a file that goes away when it is closed: in the folder of `name`, or else in the
// temporary folder.
vxs_status vxs_file_open_scratch(vxs_file *file, const char *name, bool is_beside);

// Opens or creates `path` for reading and writing, and locks it until it is closed. Its holder may
// remove it. With VXS_OS_IS_LOCKED somebody else has it; on a disk that cannot lock, the file is
// open in spite of the error.
vxs_os_error vxs_file_open_locked(vxs_file *file, const char *path);

// `*got` is less than `size` only at the end of the file.
vxs_status vxs_file_read_at(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                            size_t *got);
vxs_status vxs_file_read_all(const vxs_file *file, uint64_t limit, vxs_text *content);
vxs_status vxs_file_write_at(const vxs_file *file, uint64_t offset, const void *bytes, size_t size);

// The same, and more, without a message.
vxs_os_error vxs_file_put(const vxs_file *file, uint64_t offset, const void *bytes, size_t size);
vxs_os_error vxs_file_clear(const vxs_file *file);
vxs_os_error vxs_file_sync(const vxs_file *file);
vxs_os_error vxs_file_close(vxs_file *file);

// Folders -----------------------------------------------------------------------------------------

vxs_os_error vxs_folder_create(const char *path); // Its parent must exist, and it must not.
vxs_os_error vxs_folder_remove(const char *path); // Only if it is empty.

// Creates a new folder for this user alone in the temporary folder. `path` must be empty, and gets
// its path with a separator at the end.
vxs_status vxs_folder_create_scratch(vxs_text *path);

// Creates what is missing of `path`, for this user alone. Fails if it cannot be written to.
vxs_os_error vxs_private_folder_create(const char *path);

typedef struct vxs_path_list {
    char **paths; // Each starts with the folder's own.
    size_t count;
} vxs_path_list;

// The entries whose names are wanted, in byte order. Needs freeing also on failure.
vxs_os_error vxs_folder_list(const char *folder, bool (*is_wanted)(const char *name),
                             vxs_path_list *list);
void vxs_path_list_free(vxs_path_list *list);

// Calls `visit` with the path of each entry, in byte order, until it fails. Skips dot files.
vxs_status vxs_folder_visit(const char *folder, vxs_status (*visit)(void *user, const char *path),
                            void *user);
