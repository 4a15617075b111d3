#include "checkpoint_folder.h"

#include "cli/report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_TEXT_BYTES = 64 << 20, BLOCK_BYTES = 256 << 10, SUBFOLDER_SIZE = 32 };

static const char manifest_name[] = "voxslab-checkpoint.txt",
                  lock_name[] = "voxslab-checkpoint.lock";

static int fail_to(const char *action, const char *path)
{
    return fail("%s: cannot %s: %s", path, action, strerror(errno));
}

int folder_open(checkpoint_folder *folder, const char *path)
{
    *folder = (checkpoint_folder){.path = path, .lock = -1};
    if (strlen(path) + 1 + STORED_PATH_SIZE > FULL_PATH_SIZE)
        return fail_usage("--checkpoint: the path is too long");
    return EXIT_DONE;
}

full_path folder_path(const checkpoint_folder *folder, const char *name)
{
    full_path path;
    const bool has_slash = folder->path[strlen(folder->path) - 1] == '/';
    snprintf(path.text, sizeof path.text, "%s%s%s", folder->path, has_slash ? "" : "/", name);
    return path;
}

static full_path subfolder_path(const checkpoint_folder *folder, const char *stored_path)
{
    full_path path = folder_path(folder, stored_path);
    *strrchr(path.text, '/') = '\0';
    return path;
}

// Reading -----------------------------------------------------------------------------------------

static int open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // A pipe would wait for its writer.
}

static void close_keeping_errno(int fd)
{
    const int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
}

// The whole file and a zero byte, or NULL with errno.
static char *read_text_file(int fd, size_t *length)
{
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) != 0)
        return NULL;
    errno = EFBIG;
    const size_t size = (size_t)facts.st_size;
    char *text = facts.st_size <= MOST_TEXT_BYTES ? calloc(size + 1, 1) : NULL;
    ssize_t got = 1;
    for (*length = 0; text && *length < size && got > 0; *length += got > 0 ? (size_t)got : 0)
        got = pread(fd, text + *length, size - *length, (off_t)*length);
    if (got >= 0)
        return text;
    free(text);
    return NULL;
}

bool folder_has_manifest(const checkpoint_folder *folder)
{
    struct stat facts;
    return lstat(folder_path(folder, manifest_name).text, &facts) == 0 ||
           (errno != ENOENT && errno != ENOTDIR);
}

int folder_read_manifest(const checkpoint_folder *folder, manifest *out)
{
    const full_path path = folder_path(folder, manifest_name);
    const int fd = open_to_read(path.text);
    size_t length = 0;
    char *text = read_text_file(fd, &length);
    close_keeping_errno(fd);
    if (!text)
        return fail_to("read", path.text);
    const phrase refusal = manifest_parse(text, length, out);
    return *refusal.text ? fail("%s: %s", path.text, refusal.text) : EXIT_DONE;
}

// False with errno.
static bool measure(int fd, stored_file *file)
{
    char *block = fd >= 0 ? malloc(BLOCK_BYTES) : NULL;
    ssize_t got = -1;
    file->bytes = 0;
    file->checksum = 0;
    while (block && (got = read(fd, block, BLOCK_BYTES)) > 0) {
        file->checksum = checksum_add(file->checksum, block, (size_t)got);
        file->bytes += (uint64_t)got;
    }
    free(block);
    return got == 0;
}

int folder_verify(const checkpoint_folder *folder, const stored_file *file)
{
    const full_path path = folder_path(folder, file->path);
    struct stat facts;
    if (stat(path.text, &facts) != 0)
        return fail("%s: the checkpoint is damaged: %s", path.text, strerror(errno));
    if ((uint64_t)facts.st_size != file->bytes || !S_ISREG(facts.st_mode))
        return fail("%s: the checkpoint is damaged: the file has %" PRIu64
                    " bytes, and was saved with %" PRIu64,
                    path.text, (uint64_t)facts.st_size, file->bytes);
    stored_file found;
    const int fd = open_to_read(path.text);
    const bool is_read = measure(fd, &found);
    close_keeping_errno(fd);
    if (!is_read)
        return fail_to("read", path.text);
    if (found.checksum != file->checksum)
        return fail("%s: the checkpoint is damaged: the file fails its checksum", path.text);
    return EXIT_DONE;
}

// The lock ----------------------------------------------------------------------------------------

// Some file systems have nothing to wait for, and say so with EINVAL.
static bool reaches_disk(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL;
}

static bool sync_folder(const char *path)
{
    const int fd = open_to_read(path);
    const bool is_synced = fd >= 0 && reaches_disk(fd);
    close_keeping_errno(fd);
    return is_synced;
}

// A run that ends removes the lock file, so ours may have lost its name before we held it.
static bool has_name(int fd, const char *path)
{
    struct stat held, named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

int folder_lock(checkpoint_folder *folder)
{
    folder->is_new = mkdir(folder->path, 0777) == 0;
    if (!folder->is_new && errno != EEXIST)
        return fail_to("create the checkpoint's folder", folder->path);
    if (folder->is_new)
        (void)sync_folder(folder_path(folder, "..").text); // It may not be readable.

    const full_path path = folder_path(folder, lock_name);
    const int fd = open(path.text, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd < 0)
        return fail_to("write a checkpoint there", folder->path);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const int cause = fcntl(fd, F_SETLK, &whole) == 0 ? 0 : errno;
    if (cause == EACCES || cause == EAGAIN || !has_name(fd, path.text)) {
        close(fd);
        return fail("%s is in use by another run; wait for it, or name another folder",
                    folder->path);
    }
    if (cause)
        report_warning("%s cannot be locked (%s), so make sure that no other run uses it",
                       folder->path, strerror(cause));
    folder->lock = fd;
    return EXIT_DONE;
}

void folder_unlock(checkpoint_folder *folder)
{
    if (folder->lock < 0)
        return;
    if (lseek(folder->lock, 0, SEEK_END) == 0)
        unlink(folder_path(folder, lock_name).text);
    close(folder->lock);
    folder->lock = -1;
    if (folder->is_new)
        rmdir(folder->path);
}

int folder_check_room(const checkpoint_folder *folder, uint64_t bytes)
{
    struct statvfs disk;
    if (statvfs(folder->path, &disk) != 0 || disk.f_blocks == 0) // Some file systems do not say.
        return EXIT_DONE;
    const uint64_t room = (uint64_t)disk.f_bfree * disk.f_frsize;
    if (bytes > room)
        return fail("%s: a checkpoint needs %s, and its disk has %s free", folder->path,
                    bytes_text(bytes).text, bytes_text(room).text);
    return EXIT_DONE;
}

// Removing ----------------------------------------------------------------------------------------

// A writer that was killed may have left its temporary file there.
static void remove_subfolder_if_empty(const char *path)
{
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(".voxslab-*.part", entry->d_name, 0) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(path);
}

static bool names_file(const manifest *m, const char *path)
{
    for (size_t i = 0; i < m->volume_count; i++)
        if (strcmp(m->files[i].path, path) == 0)
            return true;
    return false;
}

void folder_sweep(const checkpoint_folder *folder, const manifest *kept)
{
    size_t length;
    char *list = read_text_file(folder->lock, &length);
    if (!list)
        return;
    for (char *line = list, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!is_stored_path(line) || names_file(kept, line))
            continue;
        unlink(folder_path(folder, line).text);
        remove_subfolder_if_empty(subfolder_path(folder, line).text);
    }
    free(list);
    if (ftruncate(folder->lock, 0) != 0)
        report_warning("%s: cannot write: %s", folder_path(folder, lock_name).text,
                       strerror(errno));
}

// Saving ------------------------------------------------------------------------------------------

// One that exists is somebody else's.
static bool make_subfolder(const checkpoint_folder *folder, uint32_t step,
                           char name[SUBFOLDER_SIZE])
{
    snprintf(name, SUBFOLDER_SIZE, "step-%06" PRIu32, step);
    for (unsigned serial = 1; mkdir(folder_path(folder, name).text, 0777) != 0; serial++) {
        if (errno != EEXIST)
            return false;
        snprintf(name, SUBFOLDER_SIZE, "step-%06" PRIu32 ".%u", step, serial);
    }
    return true;
}

// Some disks ignore case or take only whole UTF-8, so it is the number that tells files apart.
static void name_file(const char *subfolder, size_t index, const char *label, stored_file *file)
{
    enum { MOST_LETTERS = 64 };
    int letters = 0;
    while (letters < MOST_LETTERS && label[letters] && (unsigned char)label[letters] <= '~')
        letters++;
    snprintf(file->path, sizeof file->path, "%.31s/%zu-%.*s.npy", subfolder, index, letters, label);
}

static bool list_files(const checkpoint_folder *folder, const manifest *m)
{
    for (size_t i = 0; i < m->volume_count; i++)
        if (*m->files[i].path && dprintf(folder->lock, "%s\n", m->files[i].path) < 0)
            return false;
    return true;
}

int folder_begin(checkpoint_folder *folder, const manifest *current, manifest *next)
{
    char subfolder[SUBFOLDER_SIZE];
    if (!make_subfolder(folder, next->step, subfolder))
        return fail_to("create", folder_path(folder, subfolder).text);
    snprintf(folder->draft, sizeof folder->draft, "%s/manifest.part", subfolder);
    for (size_t i = 0; i < next->volume_count; i++)
        name_file(subfolder, i, next->volumes[i].desc.label, &next->files[i]);
    if (list_files(folder, current) && list_files(folder, next) &&
        dprintf(folder->lock, "%s\n", folder->draft) >= 0 && reaches_disk(folder->lock))
        return EXIT_DONE;
    const int status = fail_to("write", folder_path(folder, lock_name).text);
    rmdir(folder_path(folder, subfolder).text);
    return status;
}

bool folder_link(const checkpoint_folder *folder, const stored_file *current, stored_file *next)
{
    next->bytes = current->bytes;
    next->checksum = current->checksum;
    return *current->path &&
           link(folder_path(folder, current->path).text, folder_path(folder, next->path).text) == 0;
}

int folder_seal(const checkpoint_folder *folder, stored_file *file)
{
    const full_path path = folder_path(folder, file->path);
    const int fd = open_to_read(path.text);
    const bool is_sealed = measure(fd, file) && reaches_disk(fd);
    close_keeping_errno(fd);
    return is_sealed ? EXIT_DONE : fail_to("write", path.text);
}

static bool write_draft(const char *path, const manifest *next)
{
    size_t length;
    char *text = manifest_format(next, &length);
    FILE *file = text ? fopen(path, "wx") : NULL;
    const bool is_written = file && fwrite(text, 1, length, file) == length && fflush(file) == 0 &&
                            reaches_disk(fileno(file));
    free(text);
    return file && fclose(file) == 0 && is_written;
}

int folder_commit(const checkpoint_folder *folder, const manifest *current, const manifest *next)
{
    const full_path draft = folder_path(folder, folder->draft);
    const full_path target = folder_path(folder, manifest_name);
    if (!write_draft(draft.text, next) ||
        !sync_folder(subfolder_path(folder, folder->draft).text) || !sync_folder(folder->path)) {
        const int status = fail_to("write", target.text);
        folder_sweep(folder, current);
        return status;
    }
    // After a failure here either manifest may be on the disk, so the next run sweeps.
    if (rename(draft.text, target.text) != 0 || !sync_folder(folder->path))
        return fail_to("write", target.text);
    folder_sweep(folder, next);
    return EXIT_DONE;
}
