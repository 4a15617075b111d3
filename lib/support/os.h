// Everything that is particular to an operating system.
#pragma once

#include <stdbool.h>

#include "support/text.h"

// A mutex that its holder may lock again.
typedef struct vxs_mutex vxs_mutex;
vxs_mutex *vxs_mutex_create(void);
void vxs_mutex_destroy(vxs_mutex *mutex);
void vxs_mutex_lock(vxs_mutex *mutex);
void vxs_mutex_unlock(vxs_mutex *mutex);

// One mutex for the whole process, for drivers whose start-up is not thread-safe.
void vxs_process_lock(void);
void vxs_process_unlock(void);

// One malloc'd string a thread, freed when it is replaced or the thread ends.
const char *vxs_thread_string(void);
bool vxs_thread_string_replace(char *string);

// A monotonic clock.
double vxs_seconds(void);

// The machine's main memory, or UINT64_MAX if that is not known.
uint64_t vxs_physical_bytes(void);

// Zeroed memory straight from the system, in huge pages where it has them; or NULL.
void *vxs_pages_allocate(size_t bytes);
void vxs_pages_free(void *pages);

// strtod and strtof with a decimal point in every locale.
double vxs_parse_double(const char *text, const char **end);
float vxs_parse_float(const char *text, const char **end);

#define VXS_PATH_LIST_SEPARATOR ':'

typedef enum vxs_path_kind { VXS_PATH_MISSING, VXS_PATH_FILE, VXS_PATH_FOLDER } vxs_path_kind;
vxs_path_kind vxs_path_kind_of(const char *path);

// False for a pipe or a terminal, which cannot be read twice.
bool vxs_path_is_regular(const char *path);

// The part of `path` after its last folder.
const char *vxs_path_name(const char *path);

// Appends an absolute path without links; for a file that is missing, `path` as it is.
void vxs_path_resolve(const char *path, vxs_text *resolved);

// Appends a whole file. VXS_ERR_NOT_FOUND if it is missing, VXS_ERR_TOO_LARGE past `limit` bytes.
vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content);

// Calls `visit` with the path of each entry, in byte order, until it fails. Skips dot files.
vxs_status vxs_folder_visit(const char *folder, vxs_status (*visit)(void *user, const char *path),
                            void *user);

// Appends `path`, after the current folder if it is relative. Links stay as they are.
void vxs_path_absolute(const char *path, vxs_text *absolute);

// Appends the path of `name` in the user's cache folder, or nothing if there is no such folder.
void vxs_path_user_cache(const char *name, vxs_text *path);

// The calls below leave vxs_last_error() alone. An error of 0 is success.
typedef int vxs_os_error;
typedef struct vxs_os_reason {
    char text[128];
} vxs_os_reason;
vxs_os_reason vxs_os_error_text(vxs_os_error error);
bool vxs_os_error_is_missing(vxs_os_error error);

// Creates what is missing of `path`, for this user alone. Fails if it cannot be written to.
vxs_os_error vxs_private_folder_create(const char *path);

// Appends a file, unless another user than root could have written it.
vxs_os_error vxs_private_file_read(const char *path, uint64_t limit, vxs_text *content);

// Readers see the old file or the new one. It is first written as `path`, this suffix and more.
#define VXS_DRAFT_SUFFIX ".draft-"
vxs_os_error vxs_private_file_replace(const char *path, const vxs_text *content);

// Both do nothing if they cannot.
void vxs_file_touch(const char *path);
void vxs_file_remove(const char *path);

typedef struct vxs_file_facts {
    char *path;
    uint64_t bytes;
    double changed; // When it was last written or touched.
} vxs_file_facts;

typedef struct vxs_file_list {
    vxs_file_facts *files;
    size_t count;
} vxs_file_list;

// The regular files whose names are wanted, as far as they can be listed.
vxs_file_list vxs_folder_list(const char *folder, bool (*is_wanted)(const char *name));
void vxs_file_list_free(vxs_file_list *list);
