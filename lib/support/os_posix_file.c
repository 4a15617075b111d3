#define _GNU_SOURCE      // NOLINT(*-reserved-identifier,cert-*): for F_OFD_SETLK.
#define _DARWIN_C_SOURCE // NOLINT(*-reserved-identifier,cert-*)
#include "support/os_file.h"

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

// Paths -------------------------------------------------------------------------------------------

void vxs_path_fold_case(const char *path, vxs_text *folded)
{
    vxs_text_add(folded, path);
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

static vxs_os_error adopt(vxs_file *file, int descriptor)
{
    file->is_open = descriptor >= 0;
    file->handle = descriptor;
    return error_of(descriptor);
}

vxs_os_error vxs_os_open_stream(vxs_file *file, const char *path)
{
    return adopt(file, open(path, O_RDONLY | O_CLOEXEC));
}

vxs_os_error vxs_os_open_regular(vxs_file *file, const char *path, uint64_t *bytes)
{
    struct stat facts;
    if (adopt(file, open(path, READ_FLAGS)) || fstat((int)file->handle, &facts) != 0)
        return errno;
    *bytes = (uint64_t)facts.st_size;
    const vxs_os_error refusal = S_ISDIR(facts.st_mode) ? VXS_OS_IS_FOLDER : VXS_OS_IS_SPECIAL;
    return S_ISREG(facts.st_mode) ? 0 : refusal;
}

vxs_os_error vxs_os_open_private(vxs_file *file, const char *path, uint64_t *bytes)
{
    struct stat facts;
    if (adopt(file, open(path, READ_FLAGS | O_NOFOLLOW)) || fstat((int)file->handle, &facts) != 0)
        return errno;
    *bytes = (uint64_t)facts.st_size;
    const bool is_private = S_ISREG(facts.st_mode) &&
                            (facts.st_uid == geteuid() || facts.st_uid == 0) &&
                            !(facts.st_mode & (S_IWGRP | S_IWOTH));
    return is_private ? 0 : EPERM;
}

// tmpfile() would ignore $TMPDIR, and /tmp may be small or in memory.
const char *vxs_os_scratch_folder(vxs_text *folder)
{
    const char *chosen = getenv("TMPDIR");
    vxs_text_add(folder, chosen && *chosen ? chosen : "/tmp");
    return "$TMPDIR";
}

vxs_os_error vxs_os_open_scratch(vxs_file *file, const char *prefix)
{
    vxs_text path = {0};
    vxs_text_format(&path, "%sXXXXXX", prefix);
    const vxs_os_error error = path.failed ? ENOMEM : adopt(file, mkstemp(path.data));
    if (!error) {
        unlink(path.data);
        (void)fcntl((int)file->handle, F_SETFD, FD_CLOEXEC);
    }
    vxs_text_free(&path);
    return error;
}

vxs_os_error vxs_file_open_locked(vxs_file *file, const char *path)
{
#ifdef F_OFD_SETLK
    const int command = F_OFD_SETLK; // Unlike F_SETLK, it also keeps out this process's threads.
#else
    const int command = F_SETLK;
#endif
    file->name = path;
    if (adopt(file, open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)))
        return errno;
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const vxs_os_error error = error_of(fcntl((int)file->handle, command, &whole));
    // The previous holder may have removed the file after we opened it. Our lock is then void.
    struct stat held, named;
    if (error != EACCES && error != EAGAIN && fstat((int)file->handle, &held) == 0 &&
        stat(path, &named) == 0 && held.st_ino == named.st_ino)
        return error;
    vxs_file_close(file);
    return VXS_OS_IS_LOCKED;
}

vxs_os_error vxs_os_read(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                         size_t *moved)
{
    size = vxs_min(size, MAX_TRANSFER);
    ssize_t count;
    do
        count = offset == VXS_OS_NEXT_BYTES ? read((int)file->handle, bytes, size)
                                            : pread((int)file->handle, bytes, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    *moved = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

vxs_os_error vxs_os_write(const vxs_file *file, uint64_t offset, const void *bytes, size_t size,
                          size_t *moved)
{
    ssize_t count;
    do
        count = pwrite((int)file->handle, bytes, vxs_min(size, MAX_TRANSFER), (off_t)offset);
    while (count < 0 && errno == EINTR);
    *moved = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

vxs_os_error vxs_file_clear(const vxs_file *file)
{
    return error_of(ftruncate((int)file->handle, 0));
}

// EINVAL means that the file system has nothing to sync.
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
    const vxs_os_error error = adopt(&file, open(path, READ_FLAGS)) ? errno : vxs_file_sync(&file);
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

vxs_os_error vxs_os_private_folder_create(const char *path)
{
    return error_of(mkdir(path, S_IRWXU));
}

vxs_os_error vxs_os_folder_check(const char *path)
{
    return error_of(faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS));
}

vxs_os_error vxs_os_folder_names(const char *folder, vxs_text *names)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno;
    for (const struct dirent *entry; errno = 0, (entry = readdir(entries));)
        vxs_text_append(names, entry->d_name, strlen(entry->d_name) + 1);
    const vxs_os_error error = errno;
    closedir(entries);
    return error;
}
