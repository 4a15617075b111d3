#include "support/os_windows.h"

#include <errno.h>
#include <stdlib.h>

#include "support/checked.h"
#include "support/os.h"
#include "support/os_file.h"

enum { MAX_TRANSFER = 16 << 20 }; // Network shares refuse much larger ones.

// Open files --------------------------------------------------------------------------------------

bool vxs_windows_tries_again(vxs_os_error error, DWORD *milliseconds)
{
    if (error != vxs_windows_error_of(ERROR_SHARING_VIOLATION) || *milliseconds > 512)
        return false;
    Sleep(*milliseconds);
    *milliseconds *= 2;
    return true;
}

vxs_os_error vxs_windows_open(vxs_file *file, const char *path, vxs_windows_opening how)
{
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, how.security, FALSE};
    wchar_t *wide = vxs_windows_path(path);
    vxs_os_error error;
    DWORD pause = 1;
    do {
        HANDLE handle =
            wide ? CreateFileW(wide, how.access, VXS_SHARE_ALL & ~how.unshared, &attributes,
                               how.creation ? how.creation : OPEN_EXISTING, how.flags, NULL)
                 : INVALID_HANDLE_VALUE;
        file->is_open = handle != INVALID_HANDLE_VALUE;
        file->handle = (intptr_t)handle;
        error = vxs_windows_check(file->is_open);
    } while (vxs_windows_tries_again(error, &pause));
    free(wide);
    return error;
}

// The error for a folder is "access denied", or another if its name ends in a backslash.
vxs_os_error vxs_os_open_stream(vxs_file *file, const char *path)
{
    const vxs_os_error error =
        vxs_windows_open(file, path, (vxs_windows_opening){.access = GENERIC_READ});
    return error && vxs_path_kind_of(path) == VXS_PATH_FOLDER ? EISDIR : error;
}

vxs_os_error vxs_os_open_regular(vxs_file *file, const char *path, uint64_t *bytes)
{
    const vxs_os_error error = vxs_os_open_stream(file, path);
    if (error == EISDIR)
        return VXS_OS_IS_FOLDER;
    if (error) // Windows 10 takes aux.npy or con.npy for a device, which may not open.
        return vxs_path_kind_of(path) == VXS_PATH_SPECIAL ? VXS_OS_IS_SPECIAL : error;
    if (GetFileType(vxs_windows_handle(file)) != FILE_TYPE_DISK)
        return VXS_OS_IS_SPECIAL;
    LARGE_INTEGER size;
    if (!GetFileSizeEx(vxs_windows_handle(file), &size))
        return vxs_windows_error();
    *bytes = (uint64_t)size.QuadPart;
    return 0;
}

vxs_os_error vxs_os_open_private(vxs_file *file, const char *path, uint64_t *bytes)
{
    if (vxs_path_describe(path, false).kind == VXS_PATH_SPECIAL)
        return EPERM;
    const vxs_os_error error = vxs_os_open_regular(file, path, bytes);
    if (error)
        return error < 0 ? EPERM : error;
    return vxs_windows_is_private(vxs_windows_handle(file)) ? 0 : EPERM;
}

// $TMPDIR is tried first on Windows too, as Python does.
const char *vxs_os_scratch_folder(vxs_text *folder)
{
    if (*vxs_environment("TMPDIR", folder))
        return "%TMPDIR%";
    wchar_t path[MAX_PATH + 2];
    const DWORD length = GetTempPathW((DWORD)VXS_LENGTH(path), path);
    vxs_windows_narrow(length > 0 && length < VXS_LENGTH(path) ? path : L".", folder);
    return "%TMP%";
}

vxs_os_error vxs_os_open_scratch(vxs_file *file, const char *prefix)
{
    vxs_text path = {0};
    vxs_text_add(&path, prefix);
    vxs_os_draft_numbers(&path);
    const vxs_windows_opening how = {.access = GENERIC_READ | GENERIC_WRITE,
                                     .flags = FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE,
                                     .creation = CREATE_NEW,
                                     .unshared = FILE_SHARE_READ | FILE_SHARE_WRITE};
    const vxs_os_error error = path.failed ? ENOMEM : vxs_windows_open(file, path.data, how);
    vxs_text_free(&path);
    return error;
}

// Denying write sharing serves as the lock.
vxs_os_error vxs_file_open_locked(vxs_file *file, const char *path)
{
    file->name = path;
    const vxs_os_error error =
        vxs_windows_open(file, path,
                         (vxs_windows_opening){.access = GENERIC_READ | GENERIC_WRITE,
                                               .flags = FILE_FLAG_OPEN_REPARSE_POINT,
                                               .creation = OPEN_ALWAYS,
                                               .unshared = FILE_SHARE_WRITE});
    return error == vxs_windows_error_of(ERROR_SHARING_VIOLATION) ? VXS_OS_IS_LOCKED : error;
}

static OVERLAPPED position(uint64_t offset)
{
    OVERLAPPED at = {0};
    at.Offset = (DWORD)offset;
    at.OffsetHigh = (DWORD)(offset >> 32);
    return at;
}

// An offset past INT64_MAX is refused, since Windows reads -1 and -2 as commands.
vxs_os_error vxs_os_read(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                         size_t *moved)
{
    const bool is_next = offset == VXS_OS_NEXT_BYTES;
    if (!is_next && offset > INT64_MAX)
        return EINVAL;
    OVERLAPPED at = position(offset);
    DWORD count = 0;
    const BOOL is_read = ReadFile(vxs_windows_handle(file), bytes,
                                  (DWORD)vxs_min(size, MAX_TRANSFER), &count, is_next ? NULL : &at);
    *moved = count;
    return vxs_windows_check(is_read || GetLastError() == ERROR_HANDLE_EOF ||
                             GetLastError() == ERROR_BROKEN_PIPE);
}

vxs_os_error vxs_os_write(const vxs_file *file, uint64_t offset, const void *bytes, size_t size,
                          size_t *moved)
{
    if (offset > INT64_MAX)
        return EINVAL;
    OVERLAPPED at = position(offset);
    DWORD count = 0;
    const BOOL is_written =
        WriteFile(vxs_windows_handle(file), bytes, (DWORD)vxs_min(size, MAX_TRANSFER), &count, &at);
    *moved = count;
    return vxs_windows_check(is_written);
}

vxs_os_error vxs_file_clear(const vxs_file *file)
{
    FILE_END_OF_FILE_INFO end = {0};
    return vxs_windows_check(
        SetFileInformationByHandle(vxs_windows_handle(file), FileEndOfFileInfo, &end, sizeof end));
}

// Some file systems have nothing to wait for.
vxs_os_error vxs_file_sync(const vxs_file *file)
{
    return vxs_windows_check(FlushFileBuffers(vxs_windows_handle(file)) ||
                             GetLastError() == ERROR_INVALID_FUNCTION ||
                             GetLastError() == ERROR_NOT_SUPPORTED);
}

vxs_os_error vxs_file_close(vxs_file *file)
{
    const bool was_open = file->is_open;
    file->is_open = false;
    return was_open ? vxs_windows_check(CloseHandle(vxs_windows_handle(file))) : 0;
}

// Whole files -------------------------------------------------------------------------------------

// Flushing needs the right to write. Not every file system can flush a folder.
vxs_os_error vxs_path_sync(const char *path)
{
    vxs_file file = {0};
    vxs_os_error error = vxs_windows_open(
        &file, path,
        (vxs_windows_opening){.access = FILE_WRITE_DATA, .flags = FILE_FLAG_BACKUP_SEMANTICS});
    if (!error)
        error = vxs_file_sync(&file);
    vxs_file_close(&file);
    return error && vxs_path_kind_of(path) == VXS_PATH_FOLDER ? 0 : error;
}

vxs_os_error vxs_file_link(const char *existing, const char *path)
{
    wchar_t *from = vxs_windows_path(existing), *to = from ? vxs_windows_path(path) : NULL;
    const vxs_os_error error = vxs_windows_check(to && CreateHardLinkW(to, from, NULL));
    free(from);
    free(to);
    return error;
}

vxs_os_error vxs_file_touch(const char *path)
{
    vxs_file file = {0};
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    vxs_os_error error =
        vxs_windows_open(&file, path, (vxs_windows_opening){.access = FILE_WRITE_ATTRIBUTES});
    if (!error)
        error = vxs_windows_check(SetFileTime(vxs_windows_handle(&file), NULL, NULL, &now));
    vxs_file_close(&file);
    return error;
}

bool vxs_windows_make_writable(const wchar_t *path)
{
    const DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_READONLY &&
           !(attributes & FILE_ATTRIBUTE_DIRECTORY) &&
           SetFileAttributesW(path, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
}

vxs_os_error vxs_file_remove(const char *path)
{
    wchar_t *wide = vxs_windows_path(path);
    vxs_os_error error;
    DWORD pause = 1;
    do
        error = vxs_windows_check(wide && DeleteFileW(wide));
    while (vxs_windows_tries_again(error, &pause));
    if (error == EACCES && wide && vxs_windows_make_writable(wide))
        error = vxs_windows_check(DeleteFileW(wide));
    free(wide);
    return error;
}

// Folders -----------------------------------------------------------------------------------------

// For the root of a drive, Windows reports "access denied" in place of "already exists".
static vxs_os_error create_folder(const char *path, SECURITY_DESCRIPTOR *security)
{
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, security, FALSE};
    wchar_t *wide = vxs_windows_path(path);
    const vxs_os_error error = vxs_windows_check(wide && CreateDirectoryW(wide, &attributes));
    free(wide);
    return error && vxs_path_kind_of(path) == VXS_PATH_FOLDER ? EEXIST : error;
}

vxs_os_error vxs_folder_create(const char *path)
{
    return create_folder(path, NULL);
}

vxs_os_error vxs_os_private_folder_create(const char *path)
{
    SECURITY_DESCRIPTOR *security = vxs_windows_private_security();
    const vxs_os_error error = security ? create_folder(path, security) : vxs_windows_error();
    free(security);
    return error;
}

vxs_os_error vxs_folder_remove(const char *path)
{
    wchar_t *wide = vxs_windows_path(path);
    const vxs_os_error error = vxs_windows_check(wide && RemoveDirectoryW(wide));
    free(wide);
    return error;
}

vxs_os_error vxs_os_folder_check(const char *path)
{
    vxs_file folder = {0};
    const vxs_os_error error = vxs_windows_open(
        &folder, path,
        (vxs_windows_opening){.access = FILE_ADD_FILE, .flags = FILE_FLAG_BACKUP_SEMANTICS});
    vxs_file_close(&folder);
    return error;
}

static vxs_os_error add_matches(const wchar_t *pattern, vxs_text *names)
{
    WIN32_FIND_DATAW entry;
    HANDLE search =
        FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    if (search == INVALID_HANDLE_VALUE) // An empty drive has not even ".".
        return vxs_windows_check(GetLastError() == ERROR_FILE_NOT_FOUND);
    do {
        vxs_windows_narrow(entry.cFileName, names);
        vxs_text_append(names, "", 1);
    } while (FindNextFileW(search, &entry));
    const vxs_os_error error = vxs_windows_check(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(search);
    return error;
}

vxs_os_error vxs_os_folder_names(const char *folder, vxs_text *names)
{
    const vxs_path_facts facts = vxs_path_describe(folder, true);
    if (facts.kind != VXS_PATH_FOLDER)
        return facts.error ? facts.error : ENOTDIR;
    // vxs_windows_path() refuses a '*', so a letter stands in for it until then.
    vxs_text path = {0};
    vxs_path_join(folder, "x", &path);
    wchar_t *pattern = path.failed ? NULL : vxs_windows_path(path.data);
    if (pattern)
        pattern[wcslen(pattern) - 1] = L'*';
    const vxs_os_error error = pattern ? add_matches(pattern, names) : ENOMEM;
    free(pattern);
    vxs_text_free(&path);
    return error;
}
