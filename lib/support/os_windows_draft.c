#include "support/os_windows.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/os_file.h"

// Uses the clock, since each DLL would have its own copy of a counter. A collision must not happen:
// Windows reports one with an open draft as "access denied", and the caller would not try again.
void vxs_os_draft_numbers(vxs_text *name)
{
    LARGE_INTEGER ticks;
    QueryPerformanceCounter(&ticks);
    vxs_text_format(name, "%lu-%" PRIu64, GetCurrentThreadId(), (uint64_t)ticks.QuadPart);
}

bool vxs_os_draft_create_nameless(vxs_file *file, const char *folder, vxs_draft_access draft)
{
    (void)file, (void)folder, (void)draft;
    return false;
}

// Sets whether the file is deleted when it is closed. FILE_FLAG_DELETE_ON_CLOSE could not be taken
// back. Some servers delete the file whichever way this is set, so files on a share are skipped.
static bool set_removal(const vxs_file *file, const char *path, bool is_removed)
{
    FILE_DISPOSITION_INFO disposition = {is_removed};
    return vxs_windows_is_on_share(path) ||
           SetFileInformationByHandle(vxs_windows_handle(file), FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

vxs_os_error vxs_os_draft_name(vxs_file *file, const char *path, vxs_draft_access draft)
{
    SECURITY_DESCRIPTOR *security = draft.is_private ? vxs_windows_private_security()
                                    : draft.model    ? vxs_windows_security_of(draft.model)
                                                     : NULL;
    if (draft.is_private && !security)
        return vxs_windows_error();
    const vxs_os_error error =
        vxs_windows_open(file, path,
                         (vxs_windows_opening){.access = GENERIC_READ | GENERIC_WRITE | DELETE,
                                               .creation = CREATE_NEW,
                                               .security = security});
    free(security);
    if (!error)
        set_removal(file, path, true);
    return error;
}

// A disk that does not support the request never marked the file for deletion.
vxs_os_error vxs_os_draft_keep(const vxs_file *file, const char *path)
{
    return vxs_windows_check(set_removal(file, path, false) ||
                             GetLastError() == ERROR_NOT_SUPPORTED ||
                             GetLastError() == ERROR_INVALID_FUNCTION);
}

// The hints are left out, since their gain has been measured only on Linux.
void vxs_os_draft_reserve(const vxs_file *file, uint64_t bytes)
{
    (void)file, (void)bytes;
}

void vxs_os_draft_start_writeback(const vxs_file *file)
{
    (void)file;
}

// Replacing ---------------------------------------------------------------------------------------

// Most programs let nobody rename a file that they have open. The user should hear of that before
// the work, not after it.
vxs_os_error vxs_os_replace_check(const char *path)
{
    vxs_file file = {0};
    const vxs_os_error error =
        vxs_windows_open(&file, path, (vxs_windows_opening){.access = FILE_WRITE_DATA | DELETE});
    vxs_file_close(&file);
    return error;
}

// Replaces a file even while it is open, as POSIX does. NTFS can since Windows 10, version 1607.
static bool rename_as_posix(const wchar_t *from, const wchar_t *to)
{
    enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 }; // MinGW lacks them.
    const DWORD flags = REPLACE_IF_EXISTS | POSIX_SEMANTICS;
    const size_t name_bytes = wcslen(to) * sizeof *to, size = sizeof(FILE_RENAME_INFO) + name_bytes;
    FILE_RENAME_INFO *request = calloc(1, size);
    if (!request)
        return false;
    memcpy(request, &flags, sizeof flags);
    request->FileNameLength = (DWORD)name_bytes;
    memcpy((char *)request + offsetof(FILE_RENAME_INFO, FileName), to, name_bytes + sizeof *to);
    HANDLE file = CreateFileW(from, DELETE, VXS_SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    const bool is_done = file != INVALID_HANDLE_VALUE &&
                         SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                                    request, (DWORD)size);
    if (file != INVALID_HANDLE_VALUE)
        CloseHandle(file);
    free(request);
    return is_done;
}

static bool rename_over(const wchar_t *from, const wchar_t *to)
{
    return rename_as_posix(from, to) ||
           MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}

// File systems other than NTFS cannot replace an open file, such as an input that is also the
// output, but they can rename it. A process that dies between the two moves leaves the old file as
// `aside`.
static vxs_os_error move_aside(const wchar_t *from, const wchar_t *to, const wchar_t *aside)
{
    if (!MoveFileExW(to, aside, 0))
        return vxs_windows_error();
    const vxs_os_error error = vxs_windows_check(MoveFileExW(from, to, MOVEFILE_WRITE_THROUGH));
    if (error && error != EEXIST) // Else another process has put a newer file there.
        MoveFileExW(aside, to, 0);
    else
        DeleteFileW(aside);
    return error;
}

static vxs_os_error replace(const wchar_t *from, const wchar_t *to, const wchar_t *aside)
{
    if (rename_over(from, to))
        return 0;
    const vxs_os_error error = vxs_windows_error();
    if (error != EACCES || GetFileAttributesW(to) == INVALID_FILE_ATTRIBUTES)
        return error;
    return vxs_windows_make_writable(to) && rename_over(from, to) ? 0 : move_aside(from, to, aside);
}

// Another process that replaces the same file can cause these errors between our two moves.
static bool may_be_a_race(vxs_os_error error)
{
    return error == EEXIST || error == ENOENT || error == EACCES;
}

vxs_os_error vxs_os_replace(const char *draft, const char *path)
{
    if (vxs_path_describe(path, false).kind == VXS_PATH_FOLDER)
        return EISDIR;
    vxs_text old = {0};
    vxs_text_format(&old, "%s.old", draft);
    wchar_t *from = vxs_windows_path(draft), *to = from ? vxs_windows_path(path) : NULL,
            *aside = to ? vxs_windows_path(vxs_text_string(&old)) : NULL;
    vxs_os_error error;
    DWORD pause = 1;
    int races = 0;
    do
        error = aside ? replace(from, to, aside) : vxs_windows_error();
    while (may_be_a_race(error) ? ++races < 20 : vxs_windows_tries_again(error, &pause));
    free(from);
    free(to);
    free(aside);
    vxs_text_free(&old);
    return error;
}
