#define _GNU_SOURCE // NOLINT(*-reserved-identifier,cert-*): for O_TMPFILE and fallocate().
#include "support/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 1000, LARGE_WRITE = 64 << 10, LARGE_FILE = 8 << 20 };

bool vxs_atomic_file_is_temporary(const char *name)
{
    return fnmatch(".voxslab-*.part", name, 0) == 0;
}

// Renaming would replace a link, a device or a read-only file, none of which writing would do.
static vxs_os_error find_target(vxs_atomic_file *atomic, const char *path, struct stat *old)
{
    if (stat(path, old) != 0) {
        const vxs_os_error error = errno;
        vxs_text_add(&atomic->target, path);
        return error == ENOENT ? 0 : error;
    }
    if (!S_ISREG(old->st_mode))
        return S_ISDIR(old->st_mode) ? VXS_OS_IS_FOLDER : VXS_OS_IS_SPECIAL;
    vxs_path_resolve(path, &atomic->target);
    return access(path, W_OK) == 0 ? 0 : errno;
}

typedef struct proc_path {
    char text[32];
} proc_path;

static proc_path path_of(const vxs_file *file)
{
    proc_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", (int)file->handle);
    return path;
}

static bool open_with(vxs_atomic_file *atomic, const char *path, int flags)
{
    atomic->file.handle = open(path, O_RDWR | O_CLOEXEC | flags, atomic->is_private ? 0600 : 0666);
    return atomic->file.is_open = atomic->file.handle >= 0;
}

static bool has_name(const vxs_atomic_file *atomic)
{
    return atomic->temporary.length > atomic->folder_length;
}

// Creates the file under a new name, or gives that to the nameless one. mkstemp() would ignore the
// umask, and reading the umask changes it for other threads.
static vxs_os_error take_temporary_name(vxs_atomic_file *atomic)
{
    static atomic_uint serial;
    vxs_text *name = &atomic->temporary;
    vxs_os_error error = EEXIST;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && error == EEXIST; attempt++) {
        if (atomic->is_private)
            vxs_text_format(name, "%s" VXS_PRIVATE_SUFFIX, vxs_path_name(atomic->target.data));
        else
            vxs_text_add(name, ".voxslab-");
        vxs_text_format(name, "%ld-%u.part", (long)getpid(), atomic_fetch_add(&serial, 1));
        if (!name->failed &&
            (atomic->file.is_open ? linkat(AT_FDCWD, path_of(&atomic->file).text, AT_FDCWD,
                                           name->data, AT_SYMLINK_FOLLOW) == 0
                                  : open_with(atomic, name->data, O_CREAT | O_EXCL)))
            return 0;
        error = name->failed ? ENOMEM : errno;
        name->length = atomic->folder_length;
    }
    return error;
}

// The file's temporary name, or while it has none, its folder.
static const char *place_of(const vxs_atomic_file *atomic)
{
    return atomic->temporary.length ? atomic->temporary.data : ".";
}

static vxs_os_error create(vxs_atomic_file *atomic)
{
    vxs_path_beside(vxs_text_string(&atomic->target), "", &atomic->temporary);
    atomic->folder_length = atomic->temporary.length;
    if (atomic->target.failed || atomic->temporary.failed)
        return ENOMEM;
#ifdef O_TMPFILE
    // A kill leaves nothing of a nameless file, but naming it later needs /proc.
    if (open_with(atomic, place_of(atomic), O_TMPFILE) &&
        access(path_of(&atomic->file).text, F_OK) == 0)
        return 0;
    vxs_file_close(&atomic->file);
#endif
    return take_temporary_name(atomic);
}

vxs_status vxs_atomic_file_open(vxs_atomic_file *atomic, const char *path, uint64_t bytes)
{
    *atomic = (vxs_atomic_file){.file.name = path, .unreserved_bytes = bytes};
    struct stat old = {0};
    VXS_TRY(vxs_os_check(find_target(atomic, path, &old), path, "write"));
    VXS_TRY(vxs_os_check(create(atomic), path, "create a file in its folder"));
    // Waiting for the disk is slow, and worth it only where a power cut could cost an older file.
    atomic->syncs = S_ISREG(old.st_mode);
    if (S_ISREG(old.st_mode)) // It fails where there are no permissions.
        (void)fchmod((int)atomic->file.handle, old.st_mode & 0777);
    const uint64_t free_bytes = vxs_path_free_bytes(place_of(atomic));
    if (bytes > free_bytes)
        return vxs_fail_in(VXS_ERR_IO, path,
                           "needs %" PRIu64 " bytes, and its disk has %" PRIu64 " free", bytes,
                           free_bytes);
    return VXS_OK;
}

// A file system fills blocks that it has reserved all at once a quarter faster. That waits for the
// first large write, so a file that is only tried out costs nothing. Writing reports any failure.
static void reserve(vxs_atomic_file *atomic)
{
#ifdef FALLOC_FL_KEEP_SIZE
    if (atomic->unreserved_bytes >= LARGE_FILE)
        (void)fallocate((int)atomic->file.handle, FALLOC_FL_KEEP_SIZE, 0,
                        (off_t)atomic->unreserved_bytes);
#endif
    atomic->unreserved_bytes = 0;
}

// Has the disk work while the rest is written, so that sealing waits for less. It leaves any
// failure for fsync() to report.
static void start_writeback(vxs_atomic_file *atomic)
{
#ifdef SYNC_FILE_RANGE_WRITE
    (void)sync_file_range((int)atomic->file.handle, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
    atomic->unsent_bytes = 0;
}

vxs_status vxs_atomic_file_write_at(vxs_atomic_file *atomic, uint64_t offset, const void *bytes,
                                    size_t size)
{
    if (size >= LARGE_WRITE)
        reserve(atomic);
    VXS_TRY(vxs_file_write_at(&atomic->file, offset, bytes, size));
    atomic->unsent_bytes += size;
    if (atomic->syncs && atomic->unsent_bytes >= LARGE_FILE)
        start_writeback(atomic);
    return VXS_OK;
}

static vxs_os_error seal(vxs_atomic_file *atomic)
{
    if (!atomic->file.is_open)
        return 0;
    vxs_os_error error = atomic->syncs ? vxs_file_sync(&atomic->file) : 0;
    if (!error && !has_name(atomic))
        error = take_temporary_name(atomic);
    return error ? error : vxs_file_close(&atomic->file);
}

static vxs_os_error take_name(vxs_atomic_file *atomic)
{
    if (rename(atomic->temporary.data, atomic->target.data) != 0)
        return errno;
    atomic->temporary.data[atomic->temporary.length = atomic->folder_length] = '\0';
    return 0;
}

vxs_status vxs_atomic_file_seal(vxs_atomic_file *atomic)
{
    return vxs_os_check(seal(atomic), atomic->file.name, "write");
}

vxs_status vxs_atomic_file_commit(vxs_atomic_file *atomic)
{
    VXS_TRY(vxs_atomic_file_seal(atomic));
    return vxs_os_check(take_name(atomic), atomic->file.name, "give the file its name");
}

void vxs_atomic_file_discard(vxs_atomic_file *atomic)
{
    vxs_file_close(&atomic->file);
    if (has_name(atomic))
        unlink(atomic->temporary.data);
    vxs_text_free(&atomic->temporary);
    vxs_text_free(&atomic->target);
    *atomic = (vxs_atomic_file){0};
}

static vxs_os_error replace(vxs_atomic_file atomic, const char *path, const vxs_text *content)
{
    vxs_text_add(&atomic.target, path);
    vxs_os_error error = create(&atomic);
    if (!error)
        error = vxs_file_put(&atomic.file, 0, content->data, content->length);
    if (!error)
        error = seal(&atomic);
    if (!error)
        error = take_name(&atomic);
    if (!error && atomic.syncs)
        error = vxs_path_sync(place_of(&atomic));
    vxs_atomic_file_discard(&atomic);
    return error;
}

vxs_status vxs_file_replace(const char *path, const vxs_text *content, bool is_durable)
{
    VXS_TRY(vxs_text_status(content));
    return vxs_os_check(replace((vxs_atomic_file){.syncs = is_durable}, path, content), path,
                        "write");
}

vxs_os_error vxs_private_file_replace(const char *path, const vxs_text *content)
{
    return replace((vxs_atomic_file){.is_private = true}, path, content);
}
