#include "support/os_windows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "support/hash.h"
#include "support/os.h"

// Windows does not parse or shorten a path with one of these prefixes.
static const wchar_t drive_prefix[] = L"\\\\?\\", share_prefix[] = L"\\\\?\\UNC\\",
                     device_prefix[] = L"\\\\.\\";

static bool starts_with(const wchar_t *path, const wchar_t *prefix)
{
    return wcsncmp(path, prefix, wcslen(prefix)) == 0;
}

static wchar_t *allocate(size_t characters)
{
    wchar_t *wide = calloc(characters + 1, sizeof *wide);
    if (!wide)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

// Absolute, with backslashes, and without "." and "..".
static wchar_t *full_path(const char *path)
{
    if (!*path) {
        SetLastError(ERROR_PATH_NOT_FOUND);
        return NULL;
    }
    wchar_t *given = vxs_windows_wide(path), *full = NULL;
    // A loop, since the current folder may change between the two calls.
    for (DWORD size = 0, needed = MAX_PATH; given && needed > size;) {
        free(full);
        full = allocate(size = needed);
        needed = full ? GetFullPathNameW(given, size, full, NULL) : 0;
        if (needed == 0) {
            vxs_windows_free(full);
            full = NULL;
        }
    }
    vxs_windows_free(given);
    return full;
}

static wchar_t *with_prefix(const wchar_t *full)
{
    const bool has_prefix = starts_with(full, drive_prefix) || starts_with(full, device_prefix);
    const bool is_share = !has_prefix && starts_with(full, L"\\\\");
    const wchar_t *rest = full + (has_prefix ? wcslen(drive_prefix) : is_share ? 2 : 0);
    const bool has_drive = !is_share && rest[0] && rest[1] == L':' && rest[2] == L'\\';
    const bool is_device = starts_with(full, device_prefix) && !has_drive;
    // A colon would name a hidden stream of another file.
    if (!is_device && wcspbrk(rest + (has_drive ? 2 : 0), L"<>:\"|?*")) {
        SetLastError(ERROR_INVALID_NAME);
        return NULL;
    }
    const wchar_t *prefix = is_device ? device_prefix : is_share ? share_prefix : drive_prefix;
    wchar_t *path = allocate(wcslen(prefix) + wcslen(rest));
    if (path)
        wmemcpy(wmemcpy(path, prefix, wcslen(prefix)) + wcslen(prefix), rest, wcslen(rest));
    return path;
}

wchar_t *vxs_windows_path(const char *path)
{
    wchar_t *full = full_path(path), *result = full ? with_prefix(full) : NULL;
    vxs_windows_free(full);
    return result;
}

bool vxs_windows_is_on_share(const char *path)
{
    wchar_t *wide = vxs_windows_path(path);
    const bool is_on_share =
        wide &&
        (starts_with(wide, share_prefix) ||
         GetDriveTypeW((wchar_t[]){wide[wcslen(drive_prefix)], L':', L'\\', 0}) == DRIVE_REMOTE);
    free(wide);
    return is_on_share;
}

// Appends the path as a user would write it.
static void add_without_prefix(const wchar_t *wide, vxs_text *path)
{
    if (starts_with(wide, share_prefix)) {
        vxs_text_add(path, "\\\\");
        wide += wcslen(share_prefix);
    } else if (starts_with(wide, drive_prefix)) {
        const wchar_t *rest = wide + wcslen(drive_prefix);
        wide = rest[0] && rest[1] == L':' ? rest : wide;
    }
    vxs_windows_narrow(wide, path);
}

void vxs_path_absolute(const char *path, vxs_text *absolute)
{
    wchar_t *full = full_path(path);
    if (full)
        vxs_windows_narrow(full, absolute);
    else
        vxs_text_add(absolute, path);
    free(full);
}

// Opening a pipe, even to ask about it, would use up the connection that its writer offers.
static bool is_device(const char *path)
{
    wchar_t *wide = vxs_windows_path(path);
    const bool result = wide && starts_with(wide, device_prefix);
    free(wide);
    return result;
}

static vxs_os_error open_to_ask(vxs_file *file, const char *path, bool follows_link)
{
    const DWORD flags =
        FILE_FLAG_BACKUP_SEMANTICS | (follows_link ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    return vxs_windows_open(file, path,
                            (vxs_windows_opening){.access = FILE_READ_ATTRIBUTES, .flags = flags});
}

void vxs_path_resolve(const char *path, vxs_text *resolved)
{
    vxs_file file = {0};
    const DWORD size = is_device(path) || open_to_ask(&file, path, true)
                           ? 0
                           : GetFinalPathNameByHandleW(vxs_windows_handle(&file), NULL, 0, 0) + 1;
    wchar_t *real = size ? allocate(size) : NULL;
    const DWORD length =
        real ? GetFinalPathNameByHandleW(vxs_windows_handle(&file), real, size, 0) : 0;
    if (length > 0 && length < size)
        add_without_prefix(real, resolved);
    else if (file.is_open) // Some disks cannot report the final path.
        vxs_path_absolute(path, resolved);
    else
        vxs_text_add(resolved, path);
    free(real);
    vxs_file_close(&file);
}

// Without LCMAP_LINGUISTIC_CASING this follows the file systems' rules.
void vxs_path_fold_case(const char *path, vxs_text *folded)
{
    wchar_t *wide = vxs_windows_wide(path);
    const int length = wide ? (int)wcslen(wide) : 0;
    if (length && LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, wide, length, wide, length))
        vxs_windows_narrow(wide, folded);
    else
        vxs_text_add(folded, path);
    free(wide);
}

void vxs_path_user_cache(const char *name, vxs_text *path)
{
    vxs_text caches = {0};
    if (vxs_path_root_length(vxs_environment("LOCALAPPDATA", &caches)) > 0)
        vxs_text_format(path, "%s\\%s", caches.data, name);
    vxs_text_free(&caches);
}

// Other reparse points, such as cloud placeholders, are ordinary files.
static bool is_link(HANDLE file)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
           tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

static vxs_path_facts describe(HANDLE file, bool follows_link)
{
    const double ticks_a_second = 1e7, seconds_until_1970 = 11644473600;
    BY_HANDLE_FILE_INFORMATION facts;
    if (GetFileType(file) != FILE_TYPE_DISK || (!follows_link && is_link(file)))
        return (vxs_path_facts){.kind = VXS_PATH_SPECIAL};
    if (!GetFileInformationByHandle(file, &facts))
        return (vxs_path_facts){.error = vxs_windows_error()};
    const FILETIME time = facts.ftLastWriteTime;
    return (vxs_path_facts){
        .kind = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? VXS_PATH_FOLDER : VXS_PATH_FILE,
        .bytes = joined(facts.nFileSizeHigh, facts.nFileSizeLow),
        .identity = {facts.dwVolumeSerialNumber, joined(facts.nFileIndexHigh, facts.nFileIndexLow)},
        .changed = (double)joined(time.dwHighDateTime, time.dwLowDateTime) / ticks_a_second -
                   seconds_until_1970};
}

static void identify_by_name(const char *path, uint64_t identity[2])
{
    vxs_text real = {0}, folded = {0};
    vxs_path_resolve(path, &real);
    vxs_path_fold_case(vxs_text_string(&real), &folded);
    const vxs_digest digest = vxs_digest_of(folded.data, folded.length);
    memcpy(identity, digest.bytes, 2 * sizeof *identity);
    vxs_text_free(&real);
    vxs_text_free(&folded);
}

vxs_path_facts vxs_path_describe(const char *path, bool follows_link)
{
    if (is_device(path))
        return (vxs_path_facts){.kind = VXS_PATH_SPECIAL};
    vxs_file file = {0};
    const vxs_os_error error = open_to_ask(&file, path, follows_link);
    vxs_path_facts facts = error ? (vxs_path_facts){.error = error}
                                 : describe(vxs_windows_handle(&file), follows_link);
    vxs_file_close(&file);
    // A disk without file ids, such as a WebDAV share, reports 0 or -1 for every file.
    if ((facts.kind == VXS_PATH_FILE || facts.kind == VXS_PATH_FOLDER) &&
        (facts.identity[1] == 0 || facts.identity[1] == UINT64_MAX))
        identify_by_name(path, facts.identity);
    return facts;
}

// Windows answers only for a folder, and for a share only with a backslash at its end.
uint64_t vxs_path_free_bytes(const char *path)
{
    vxs_text folder = {0};
    if (vxs_path_kind_of(path) == VXS_PATH_FOLDER)
        vxs_path_join(path, "./", &folder);
    else
        vxs_path_beside(path, "./", &folder);
    wchar_t *wide = vxs_windows_path(vxs_text_string(&folder));
    ULARGE_INTEGER bytes;
    const bool is_known = wide && GetDiskFreeSpaceExW(wide, &bytes, NULL, NULL);
    free(wide);
    vxs_text_free(&folder);
    return is_known ? bytes.QuadPart : UINT64_MAX;
}
