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
bool vxs_os_error_is_present(vxs_os_error error); // The thing to be created already exists.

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

// Whether `path` is relative and has no ".." component, so that it stays inside its folder.
bool vxs_path_stays_below(const char *path);

// The part of `path` after its last folder.
const char *vxs_path_name(const char *path);

// The same for the name of a program, which may be a string's and not a path. Windows would read
// "a:b" as the file b on drive A, so a drive without a folder counts only in a name such as C:b.cl.
const char *vxs_path_program_name(const char *path);

// Whether `path` ends in `extension`, in any letter case.
bool vxs_path_has_extension(const char *path, const char *extension);

// These append a path to their last argument.
void vxs_path_join(const char *folder, const char *name, vxs_text *path);
void vxs_path_beside(const char *file, const char *name, vxs_text *path); // `name` may be absolute.
void vxs_path_absolute(const char *path, vxs_text *absolute);             // Links stay as they are.
void vxs_path_resolve(const char *path, vxs_text *resolved); // Follows links, if it exists.
void vxs_path_user_cache(const char *name, vxs_text *path);  // Empty if there is no cache.

// These append a key for comparing paths, which need not be a valid path. The first folds letter
// case on systems that ignore it. The second also removes "." and ".." components.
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

// The free space on the disk that holds `path`, or UINT64_MAX if that is unknown.
uint64_t vxs_path_free_bytes(const char *path);

// Waits until a file's bytes, or a folder's names, are on the disk.
vxs_os_error vxs_path_sync(const char *path);

// Whole files -------------------------------------------------------------------------------------

// Appends the content of a file or a pipe. Fails with VXS_ERR_NOT_FOUND if it is missing, and with
// VXS_ERR_TOO_LARGE if it has more than `limit` bytes.
vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content);

// Appends a file's content. Refuses one that anybody but this user and root could have written.
vxs_os_error vxs_private_file_read(const char *path, uint64_t limit, vxs_text *content);

vxs_os_error vxs_file_link(const char *existing, const char *path); // Makes a hard link.
vxs_os_error vxs_file_touch(const char *path);
vxs_os_error vxs_file_remove(const char *path);

// Open files --------------------------------------------------------------------------------------

// A zeroed one is closed.
typedef struct vxs_file {
    const char *name; // For messages. The string is not copied.
    bool is_open;
    intptr_t handle;
} vxs_file;

// Opens a regular file for reading. Here and in the next two, close `file` also after a failure.
vxs_status vxs_file_open(vxs_file *file, const char *name, const char *path, uint64_t *bytes);

// Opens a file that is deleted when it is closed. It is in the folder of `name` if `is_beside`, and
// else in the temporary folder.
vxs_status vxs_file_open_scratch(vxs_file *file, const char *name, bool is_beside);

// Opens or creates `path` for reading and writing, and locks it until it is closed. The holder may
// remove the file. VXS_OS_IS_LOCKED means that somebody else holds the lock. On a disk without
// locks this returns another error, and the file is open nevertheless.
vxs_os_error vxs_file_open_locked(vxs_file *file, const char *path);

// `*got` is less than `size` only at the end of the file.
vxs_status vxs_file_read_at(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                            size_t *got);
vxs_status vxs_file_read_all(const vxs_file *file, uint64_t limit, vxs_text *content);
vxs_status vxs_file_write_at(const vxs_file *file, uint64_t offset, const void *bytes, size_t size);

// These set no message. The first is otherwise like vxs_file_write_at().
vxs_os_error vxs_file_put(const vxs_file *file, uint64_t offset, const void *bytes, size_t size);
vxs_os_error vxs_file_clear(const vxs_file *file);
vxs_os_error vxs_file_sync(const vxs_file *file);
vxs_os_error vxs_file_close(vxs_file *file);

// Folders -----------------------------------------------------------------------------------------

vxs_os_error vxs_folder_create(const char *path); // Fails if it exists, or its parent does not.
vxs_os_error vxs_folder_remove(const char *path); // Only if it is empty.

// Creates a new folder in the temporary folder, for this user alone. `path` must be empty, and gets
// the folder's path with a separator at the end.
vxs_status vxs_folder_create_scratch(vxs_text *path);

// Creates `path` and its missing parents, for this user alone. Fails if it is not writable.
vxs_os_error vxs_private_folder_create(const char *path);

typedef struct vxs_path_list {
    char **paths; // Each starts with the folder's path.
    size_t count;
} vxs_path_list;

// Lists the entries for which `is_wanted` holds, in byte order. Free `list` also after a failure.
vxs_os_error vxs_folder_list(const char *folder, bool (*is_wanted)(const char *name),
                             vxs_path_list *list);
void vxs_path_list_free(vxs_path_list *list);

// Calls `visit` with the path of each entry, in byte order, until it fails. Skips dot files.
vxs_status vxs_folder_visit(const char *folder, vxs_status (*visit)(void *user, const char *path),
                            void *user);
