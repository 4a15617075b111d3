#define _GNU_SOURCE // NOLINT(*-reserved-identifier,cert-*): for O_TMPFILE.
#include "io/bytes/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MAX_TRANSFER = 1 << 30,
    TEMPORARY_NAME_SIZE = 64,
    NAME_ATTEMPTS = 1000,
    SCRATCH_NAME_SIZE = 4096
};

static vxs_status require_regular(const char *path, const struct stat *facts)
{
    if (S_ISDIR(facts->st_mode))
        return vxs_io_fail(VXS_ERR_IO, path, "is a folder, not a file");
    if (!S_ISREG(facts->st_mode))
        return vxs_io_fail(VXS_ERR_IO, path, "is a pipe or a device, not a file");
    return VXS_OK;
}

vxs_status vxs_disk_open(const char *path, const char *file, int *fd, uint64_t *size)
{
    struct stat facts;
    *fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // A pipe would wait for its writer.
    if (*fd < 0 || fstat(*fd, &facts) != 0)
        return vxs_io_fail_errno(path, "open");
    *size = (uint64_t)facts.st_size;
    return require_regular(path, &facts);
}

bool vxs_disk_has(const char *file)
{
    return access(file, F_OK) == 0;
}

// tmpfile() would ignore $TMPDIR, and /tmp may be small or in memory.
vxs_status vxs_disk_open_scratch(const char *path, int *fd)
{
    char name[SCRATCH_NAME_SIZE];
    const char *folder = getenv("TMPDIR");
    (void)snprintf(name, sizeof name, "%s/voxslab-XXXXXX", folder && *folder ? folder : "/tmp");
    *fd = mkstemp(name);
    if (*fd < 0)
        return vxs_io_fail_errno(path, "create a scratch file in $TMPDIR");
    unlink(name);
    (void)fcntl(*fd, F_SETFD, FD_CLOEXEC);
    return VXS_OK;
}

void vxs_disk_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

vxs_status vxs_disk_read(const char *path, int fd, uint64_t offset, void *bytes, size_t size,
                         size_t *got)
{
    for (*got = 0; *got < size;) {
        const ssize_t count = pread(fd, (char *)bytes + *got, vxs_io_min(size - *got, MAX_TRANSFER),
                                    (off_t)(offset + *got));
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return vxs_io_fail_errno(path, "read");
    }
    return VXS_OK;
}

vxs_status vxs_disk_write(const char *path, int fd, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = pwrite(fd, (const char *)bytes + done,
                                     vxs_io_min(size - done, MAX_TRANSFER), (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return vxs_io_fail_errno(path, "write");
    }
    return VXS_OK;
}

// Renaming would replace a link, a device or a read-only file, none of which writing would do.
static vxs_status find_target(vxs_draft *draft, struct stat *old)
{
    draft->replaces = stat(draft->path, old) == 0;
    if (!draft->replaces && errno != ENOENT)
        return vxs_io_fail_errno(draft->path, "write");
    if (draft->replaces) {
        const vxs_status status = require_regular(draft->path, old);
        if (status != VXS_OK)
            return status;
        if (access(draft->path, W_OK) != 0)
            return vxs_io_fail_errno(draft->path, "write");
    }
    draft->target = draft->replaces ? realpath(draft->path, NULL) : strdup(draft->path);
    return draft->target ? VXS_OK : vxs_io_fail_errno(draft->path, "write");
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static const char *descriptor_path(int fd, char path[TEMPORARY_NAME_SIZE])
{
    (void)snprintf(path, TEMPORARY_NAME_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

// -1 where the system or the disk has no files that can get a name later.
static int open_nameless(const char *folder)
{
#ifdef O_TMPFILE
    char path[TEMPORARY_NAME_SIZE];
    int fd = open(*folder ? folder : ".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (fd >= 0 && !vxs_disk_has(descriptor_path(fd, path)))
        vxs_disk_close(&fd);
    return fd;
#else
    (void)folder;
    return -1;
#endif
}

// Creates the file under a new name, or gives that to the nameless one. mkstemp() would ignore the
// umask, and reading the umask changes it for other threads.
static vxs_status take_temporary_name(vxs_draft *draft)
{
    static atomic_uint serial;
    char path[TEMPORARY_NAME_SIZE], *name = draft->temporary;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        (void)snprintf(name + folder_length(name), TEMPORARY_NAME_SIZE, ".voxslab-%ld-%u.part",
                       (long)getpid(), atomic_fetch_add(&serial, 1));
        const int result =
            draft->fd >= 0 ? linkat(AT_FDCWD, descriptor_path(draft->fd, path), AT_FDCWD, name,
                                    AT_SYMLINK_FOLLOW)
                           : (draft->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (result >= 0) {
            draft->is_nameless = false;
            return VXS_OK;
        }
        if (errno != EEXIST)
            break;
    }
    return vxs_io_fail_errno(draft->path, "create a file in its folder");
}

static vxs_status create_temporary(vxs_draft *draft)
{
    const size_t length = folder_length(draft->target);
    draft->temporary = calloc(length + TEMPORARY_NAME_SIZE, 1);
    if (!draft->temporary)
        return vxs_io_no_memory(draft->path);
    memcpy(draft->temporary, draft->target, length);
    draft->is_nameless = true;
    draft->fd = open_nameless(draft->temporary);
    return draft->fd >= 0 ? VXS_OK : take_temporary_name(draft);
}

static vxs_status require_room(const vxs_draft *draft, uint64_t bytes)
{
    struct statvfs disk;
    if (fstatvfs(draft->fd, &disk) != 0 || disk.f_blocks == 0) // Some file systems do not say.
        return VXS_OK;
    const uint64_t room = vxs_io_mul(disk.f_bfree, disk.f_frsize);
    if (bytes > room)
        return vxs_io_fail(VXS_ERR_IO, draft->path,
                           "needs %" PRIu64 " bytes, and its disk has %" PRIu64 " free", bytes,
                           room);
    return VXS_OK;
}

vxs_status vxs_draft_open(vxs_draft *draft, const char *path, uint64_t bytes)
{
    *draft = (vxs_draft){.path = path, .fd = -1};
    struct stat old;
    vxs_status status = find_target(draft, &old);
    if (status == VXS_OK)
        status = create_temporary(draft);
    if (status != VXS_OK)
        return status;
    if (draft->replaces)
        (void)fchmod(draft->fd, old.st_mode & 0777); // Fails where there are no permissions.
    return require_room(draft, bytes);
}

vxs_status vxs_draft_seal(vxs_draft *draft)
{
    if (draft->fd < 0)
        return VXS_OK;
    // Waiting for the disk is slow, and worth it only where a power cut could cost an older file.
    if (draft->replaces && fsync(draft->fd) != 0 && errno != EINVAL)
        return vxs_io_fail_errno(draft->path, "write");
    if (draft->is_nameless && take_temporary_name(draft) != VXS_OK)
        return VXS_ERR_IO;
    const int fd = draft->fd;
    draft->fd = -1;
    return close(fd) == 0 ? VXS_OK : vxs_io_fail_errno(draft->path, "write");
}

vxs_status vxs_draft_commit(vxs_draft *draft)
{
    const vxs_status status = vxs_draft_seal(draft);
    if (status != VXS_OK)
        return status;
    if (rename(draft->temporary, draft->target) != 0)
        return vxs_io_fail_errno(draft->path, "give the file its name");
    free(draft->temporary);
    draft->temporary = NULL;
    return VXS_OK;
}

void vxs_draft_discard(vxs_draft *draft)
{
    if (draft->temporary) {
        vxs_disk_close(&draft->fd);
        if (!draft->is_nameless)
            unlink(draft->temporary);
    }
    free(draft->temporary);
    free(draft->target);
    *draft = (vxs_draft){.fd = -1};
}
