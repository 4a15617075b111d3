// What the files os_windows*.c share. Include it before any header of the system.
#pragma once

#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00 // Windows 10.
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "support/file.h"

enum { VXS_MOST_WIDE_CHARACTERS = 32768 }; // Of a path or a variable, with its NUL.

// Convert GetLastError() or such a code. A function below that returns NULL has set GetLastError().
vxs_os_error vxs_windows_error(void);
vxs_os_error vxs_windows_error_of(DWORD code);

static inline vxs_os_error vxs_windows_check(BOOL is_done)
{
    return is_done ? 0 : vxs_windows_error();
}

// free() that keeps GetLastError().
void vxs_windows_free(void *memory);

// Convert between UTF-8 and UTF-16. The caller frees the first's result; the second appends.
wchar_t *vxs_windows_wide(const char *text);
void vxs_windows_narrow(const wchar_t *wide, vxs_text *text);

// The path as \\?\C:\..., which may exceed 260 characters, or as \\.\NAME for a device. The caller
// frees it.
wchar_t *vxs_windows_path(const char *path);

// Whether it is a UNC path, or on a drive that is mapped to one.
bool vxs_windows_is_on_share(const char *path);

// Virus scanners and indexers hold a new file for a moment. After a sharing violation this sleeps
// and returns true, until it has slept for 1 s in all. Start `*milliseconds` at 1.
bool vxs_windows_tries_again(vxs_os_error error, DWORD *milliseconds);

// As POSIX does, we let others read, write, rename and remove what we have open.
enum { VXS_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

typedef struct vxs_windows_opening {
    DWORD access, flags;
    DWORD creation; // Default: OPEN_EXISTING.
    DWORD unshared; // What others may not do meanwhile.
    SECURITY_DESCRIPTOR *security;
} vxs_windows_opening;

// Does not set the `name` of `file`.
vxs_os_error vxs_windows_open(vxs_file *file, const char *path, vxs_windows_opening how);

static inline HANDLE vxs_windows_handle(const vxs_file *file)
{
    return (HANDLE)file->handle; // NOLINT(performance-no-int-to-ptr)
}

// Windows neither removes nor replaces a read-only file. Returns whether it cleared that attribute.
bool vxs_windows_make_writable(const wchar_t *path);

// Security descriptors: one that admits only this user, and that of an existing file. The caller
// frees them. NULL on failure.
SECURITY_DESCRIPTOR *vxs_windows_private_security(void);
SECURITY_DESCRIPTOR *vxs_windows_security_of(const char *path);

// Whether only this user, the administrators and the system can have written it.
bool vxs_windows_is_private(HANDLE file);
