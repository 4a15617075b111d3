// Everything that is particular to an operating system.
#pragma once

#include <stdbool.h>

#include "base/text.h"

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

// Zeroed memory straight from the system, in huge pages where it has them; or NULL.
void *vxs_pages_allocate(size_t bytes);
void vxs_pages_free(void *pages);

// strtod and strtof with a decimal point in every locale.
double vxs_parse_double(const char *text, const char **end);
float vxs_parse_float(const char *text, const char **end);

#define VXS_PATH_LIST_SEPARATOR ':'

typedef enum vxs_path_kind { VXS_PATH_MISSING, VXS_PATH_FILE, VXS_PATH_FOLDER } vxs_path_kind;
vxs_path_kind vxs_path_kind_of(const char *path);

// The part of `path` after its last folder.
const char *vxs_path_name(const char *path);

// Appends an absolute path without links; for a file that is missing, `path` as it is.
void vxs_path_resolve(const char *path, vxs_text *resolved);

// Appends a whole file. VXS_ERR_NOT_FOUND if it is missing, VXS_ERR_TOO_LARGE past `limit` bytes.
vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content);

// Calls `visit` with the path of each entry, in byte order, until it fails. Skips dot files.
vxs_status vxs_folder_visit(const char *folder, vxs_status (*visit)(void *user, const char *path),
                            void *user);
