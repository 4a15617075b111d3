#define _GNU_SOURCE      // NOLINT(*-reserved-identifier,cert-*): for F_OFD_SETLK.
#define _DARWIN_C_SOURCE // NOLINT(*-reserved-identifier,cert-*)
#include "support/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "support/checked.h"

enum { MAX_TRANSFER = 1 << 30 };

// Opening a pipe would otherwise wait for its writer.
enum { READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK };

static vxs_os_error error_of(int result)
{
    return result < 0 ? errno : 0;
}

bool vxs_os_error_is_missing(vxs_os_error error)
{
    return error == ENOENT || error == ENOTDIR;
}

bool vxs_os_error_is_present(vxs_os_error error)
{
    return error == EEXIST;
}

// Paths -------------------------------------------------------------------------------------------

const char *vxs_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void vxs_path_beside(const char *file, const char *name, vxs_text *path)
{
    vxs_text_append(path, file, name[0] == '/' ? 0 : (size_t)(vxs_path_name(file) - file));
    vxs_text_add(path, name);
}

void vxs_path_absolute(const char *path, vxs_text *absolute)
{
    char *current = path[0] == '/' ? NULL : realpath(".", NULL);
    vxs_text_format(absolute, "%s%s%s", current ? current : "", current ? "/" : "", path);
    free(current);
}

void vxs_path_resolve(const char *path, vxs_text *resolved)
{
    char *real = realpath(path, NULL);
    vxs_text_add(resolved, real ? real : path);
    free(real);
}

void vxs_path_user_cache(const char *name, vxs_text *path)
{
#ifdef __APPLE__
    const char *const below_home = "Library/Caches";
#else
    const char *const below_home = ".cache";
#endif
    // The XDG specification says to ignore a relative path.
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && caches[0] == '/')
        vxs_text_format(path, "%s/%s", caches, name);
    else if (home && home[0] == '/')
        vxs_text_format(path, "%s/%s/%s", home, below_home, name);
}

vxs_path_facts vxs_path_describe(const char *path, bool follows_link)
{
    struct stat facts;
    if ((follows_link ? stat : lstat)(path, &facts) != 0)
        return (vxs_path_facts){.error = errno};
#ifdef __APPLE__
    const struct timespec time = facts.st_mtimespec;
#else
    const struct timespec time = facts.st_mtim;
#endif
    return (vxs_path_facts){.kind = S_ISREG(facts.st_mode)   ? VXS_PATH_FILE
                                    : S_ISDIR(facts.st_mode) ? VXS_PATH_FOLDER
                                                             : VXS_PATH_SPECIAL,
                            .bytes = (uint64_t)facts.st_size,
                            .identity = {facts.st_dev, facts.st_ino},
                            .changed = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec};
}

uint64_t vxs_path_free_bytes(const char *path)
{
    struct statvfs disk;
    const bool is_known = statvfs(path, &disk) == 0 && disk.f_blocks > 0;
    return is_known ? vxs_mul(disk.f_bfree, disk.f_frsize) : UINT64_MAX;
}

// Open files --------------------------------------------------------------------------------------

static vxs_os_error adopt(vxs_file *file, const char *name, int descriptor)
{
    *file = (vxs_file){name, descriptor >= 0, descriptor};
    return error_of(descriptor);
}

vxs_status vxs_file_open(vxs_file *file, const char *name, const char *path, uint64_t *bytes)
{
    struct stat facts;
    if (adopt(file, name, open(path, READ_FLAGS)) || fstat((int)file->handle, &facts) != 0)
        return vxs_os_check(errno, name, "open");
    *bytes = (uint64_t)facts.st_size;
    const vxs_os_error refusal = S_ISDIR(facts.st_mode) ? VXS_OS_IS_FOLDER : VXS_OS_IS_SPECIAL;
    return vxs_os_check(S_ISREG(facts.st_mode) ? 0 : refusal, name, "open");
}

// tmpfile() would ignore $TMPDIR, and /tmp may be small or in memory.
vxs_status vxs_file_open_scratch(vxs_file *file, const char *name, bool is_beside)
{
    vxs_text path = {0};
    const char *folder = getenv("TMPDIR");
    if (is_beside)
        vxs_path_beside(name, ".voxslab-XXXXXX", &path);
    else
        vxs_path_join(folder && *folder ? folder : "/tmp", "voxslab-XXXXXX", &path);
    *file = (vxs_file){0};
    const vxs_os_error error = path.failed ? ENOMEM : adopt(file, name, mkstemp(path.data));
    if (!error) {
        unlink(path.data);
        (void)fcntl((int)file->handle, F_SETFD, FD_CLOEXEC);
    }
    vxs_text_free(&path);
    return vxs_os_check(error, name,
                        is_beside ? "create a scratch file in its folder"
                                  : "create a scratch file in $TMPDIR");
}

vxs_os_error vxs_file_open_locked(vxs_file *file, const char *path)
{
#ifdef F_OFD_SETLK
    const int command = F_OFD_SETLK; // Unlike F_SETLK, it also keeps out this process's threads.
#else
    const int command = F_SETLK;
#endif
    if (adopt(file, path, open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)))
        return errno;
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const vxs_os_error error = error_of(fcntl((int)file->handle, command, &whole));
    // The last holder may have removed the file after we opened it.
    struct stat held, named;
    if (error != EACCES && error != EAGAIN && fstat((int)file->handle, &held) == 0 &&
        stat(path, &named) == 0 && held.st_ino == named.st_ino)
        return error;
    vxs_file_close(file);
    return VXS_OS_IS_LOCKED;
}

vxs_status vxs_file_read_at(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                            size_t *got)
{
    for (*got = 0; *got < size;) {
        const ssize_t count = pread((int)file->handle, (char *)bytes + *got,
                                    vxs_min(size - *got, MAX_TRANSFER), (off_t)(offset + *got));
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return vxs_os_check(errno, file->name, "read");
    }
    return VXS_OK;
}

static vxs_os_error read_rest(const vxs_file *file, uint64_t limit, vxs_text *content)
{
    char block[16384];
    for (uint64_t total = 0; total <= limit;) {
        const ssize_t count = read((int)file->handle, block, sizeof block);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return errno;
        total += (size_t)count;
        vxs_text_append(content, block, (size_t)count);
        if (count == 0 || content->failed)
            return content->failed ? ENOMEM : 0;
    }
    return EFBIG;
}

vxs_status vxs_file_read_all(const vxs_file *file, uint64_t limit, vxs_text *content)
{
    const vxs_os_error error =
        lseek((int)file->handle, 0, SEEK_SET) < 0 ? errno : read_rest(file, limit, content);
    return vxs_os_check(error, file->name, "read");
}

vxs_os_error vxs_file_put(const vxs_file *file, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = pwrite((int)file->handle, (const char *)bytes + done,
                                     vxs_min(size - done, MAX_TRANSFER), (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return count == 0 ? ENOSPC : errno;
    }
    return 0;
}

vxs_os_error vxs_file_clear(const vxs_file *file)
{
    return error_of(ftruncate((int)file->handle, 0));
}

// Some file systems have nothing to wait for, and say so with EINVAL.
vxs_os_error vxs_file_sync(const vxs_file *file)
{
#ifdef F_FULLFSYNC // On macOS, fsync() leaves the bytes in the drive's own cache.
    if (fcntl((int)file->handle, F_FULLFSYNC) == 0)
        return 0;
#endif
    return fsync((int)file->handle) == 0 || errno == EINVAL ? 0 : errno;
}

vxs_os_error vxs_file_close(vxs_file *file)
{
    const bool was_open = file->is_open;
    file->is_open = false;
    return was_open ? error_of(close((int)file->handle)) : 0;
}

// Whole files -------------------------------------------------------------------------------------

vxs_os_error vxs_path_sync(const char *path)
{
    vxs_file file;
    const vxs_os_error error =
        adopt(&file, path, open(path, READ_FLAGS)) ? errno : vxs_file_sync(&file);
    vxs_file_close(&file);
    return error;
}

vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content)
{
    vxs_file file;
    const bool opens = !adopt(&file, path, open(path, O_RDONLY | O_CLOEXEC));
    const vxs_os_error error = opens ? read_rest(&file, limit, content) : errno;
    vxs_file_close(&file);
    VXS_TRY(vxs_text_status(content));
    if (error == EFBIG)
        return vxs_fail(VXS_ERR_TOO_LARGE, "'%s' is larger than the limit of %s", path,
                        vxs_bytes_text(limit).text);
    if (error)
        return vxs_fail(error == ENOENT ? VXS_ERR_NOT_FOUND : VXS_ERR_IO, "cannot %s '%s': %s",
                        opens ? "read" : "open", path, vxs_os_error_text(error).text);
    return VXS_OK;
}

vxs_os_error vxs_private_file_read(const char *path, uint64_t limit, vxs_text *content)
{
    vxs_file file;
    if (adopt(&file, path, open(path, READ_FLAGS | O_NOFOLLOW)))
        return errno;
    struct stat facts;
    const bool is_private = fstat((int)file.handle, &facts) == 0 && S_ISREG(facts.st_mode) &&
                            (facts.st_uid == geteuid() || facts.st_uid == 0) &&
                            !(facts.st_mode & (S_IWGRP | S_IWOTH));
    const vxs_os_error error = !is_private                       ? EPERM
                               : (uint64_t)facts.st_size > limit ? EFBIG
                                                                 : read_rest(&file, limit, content);
    vxs_file_close(&file);
    return error;
}

vxs_os_error vxs_file_link(const char *existing, const char *path)
{
    return error_of(link(existing, path));
}

vxs_os_error vxs_file_touch(const char *path)
{
    return error_of(utimensat(AT_FDCWD, path, NULL, 0));
}

vxs_os_error vxs_file_remove(const char *path)
{
    return error_of(unlink(path));
}

// Folders -----------------------------------------------------------------------------------------

vxs_os_error vxs_folder_create(const char *path)
{
    return error_of(mkdir(path, 0777));
}

vxs_os_error vxs_folder_remove(const char *path)
{
    return error_of(rmdir(path));
}

vxs_os_error vxs_private_folder_create(const char *path)
{
    if (vxs_path_kind_of(path) != VXS_PATH_FOLDER) {
        char *parent = vxs_string_copy(path);
        for (char *slash = parent; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(parent, S_IRWXU); // A failure shows at the last folder.
        }
        free(parent);
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return errno;
        if (vxs_path_kind_of(path) != VXS_PATH_FOLDER)
            return ENOTDIR;
    }
    return error_of(faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS));
}

// alphasort() would follow the locale.
static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

vxs_os_error vxs_folder_list(const char *folder, bool (*is_wanted)(const char *name),
                             vxs_path_list *list)
{
    *list = (vxs_path_list){0};
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, in_byte_order);
    if (count < 0)
        return errno;
    list->paths = (char **)calloc((size_t)count + 1, sizeof(char *));
    bool has_memory = list->paths != NULL;
    for (int i = 0; i < count; i++) {
        if (has_memory && is_wanted(entries[i]->d_name)) {
            vxs_text path = {0};
            vxs_path_join(folder, entries[i]->d_name, &path);
            list->paths[list->count++] = path.data;
            has_memory = !path.failed;
        }
        free(entries[i]);
    }
    free((void *)entries);
    return has_memory ? 0 : ENOMEM;
}
