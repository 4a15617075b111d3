#define _GNU_SOURCE // NOLINT(*-reserved-identifier,cert-*): for O_TMPFILE and fallocate().
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/os_file.h"

void vxs_os_draft_numbers(vxs_text *name)
{
    static atomic_uint serial;
    vxs_text_format(name, "%ld-%u", (long)getpid(), atomic_fetch_add(&serial, 1));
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

// mkstemp() would ignore the umask, and reading the umask changes it for other threads.
static bool create(vxs_file *file, const char *path, int flags, vxs_draft_access draft)
{
    file->handle = open(path, O_RDWR | O_CLOEXEC | flags, draft.is_private ? 0600 : 0666);
    file->is_open = file->handle >= 0;
    struct stat model;
    if (file->is_open && draft.model && stat(draft.model, &model) == 0)
        (void)fchmod((int)file->handle, model.st_mode & 0777); // Some disks have no permissions.
    return file->is_open;
}

bool vxs_os_draft_create_nameless(vxs_file *file, const char *folder, vxs_draft_access draft)
{
#ifdef O_TMPFILE
    // Naming it later needs /proc.
    if (create(file, folder, O_TMPFILE, draft) && access(path_of(file).text, F_OK) == 0)
        return true;
#else
    (void)folder, (void)draft;
#endif
    vxs_file_close(file);
    return false;
}

vxs_os_error vxs_os_draft_name(vxs_file *file, const char *path, vxs_draft_access draft)
{
    const bool is_named =
        file->is_open ? linkat(AT_FDCWD, path_of(file).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0
                      : create(file, path, O_CREAT | O_EXCL, draft);
    return is_named ? 0 : errno;
}

// A named file stays without further action.
vxs_os_error vxs_os_draft_keep(const vxs_file *file, const char *path)
{
    (void)file, (void)path;
    return 0;
}

void vxs_os_draft_reserve(const vxs_file *file, uint64_t bytes)
{
#ifdef FALLOC_FL_KEEP_SIZE
    (void)fallocate((int)file->handle, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
#else
    (void)file, (void)bytes;
#endif
}

void vxs_os_draft_start_writeback(const vxs_file *file)
{
#ifdef SYNC_FILE_RANGE_WRITE
    (void)sync_file_range((int)file->handle, 0, 0, SYNC_FILE_RANGE_WRITE);
#else
    (void)file;
#endif
}

vxs_os_error vxs_os_replace_check(const char *path)
{
    return access(path, W_OK) == 0 ? 0 : errno;
}

vxs_os_error vxs_os_replace(const char *draft, const char *path)
{
    return rename(draft, path) == 0 ? 0 : errno;
}
