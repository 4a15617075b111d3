// The POSIX version of os.h.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for anonymous and huge pages.
#define _DARWIN_C_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "support/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct vxs_mutex {
    pthread_mutex_t handle;
};

vxs_mutex *vxs_mutex_create(void)
{
    pthread_mutexattr_t attributes;
    if (pthread_mutexattr_init(&attributes) != 0)
        return NULL;
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    vxs_mutex *mutex = malloc(sizeof *mutex);
    if (mutex && pthread_mutex_init(&mutex->handle, &attributes) != 0) {
        free(mutex);
        mutex = NULL;
    }
    pthread_mutexattr_destroy(&attributes);
    return mutex;
}

void vxs_mutex_destroy(vxs_mutex *mutex)
{
    if (mutex)
        pthread_mutex_destroy(&mutex->handle);
    free(mutex);
}

void vxs_mutex_lock(vxs_mutex *mutex)
{
    pthread_mutex_lock(&mutex->handle);
}

void vxs_mutex_unlock(vxs_mutex *mutex)
{
    pthread_mutex_unlock(&mutex->handle);
}

static pthread_mutex_t process_mutex = PTHREAD_MUTEX_INITIALIZER;

void vxs_process_lock(void)
{
    pthread_mutex_lock(&process_mutex);
}

void vxs_process_unlock(void)
{
    pthread_mutex_unlock(&process_mutex);
}

static pthread_once_t string_once = PTHREAD_ONCE_INIT;
static pthread_key_t string_key;
static bool have_string_key;

static void create_string_key(void)
{
    have_string_key = pthread_key_create(&string_key, free) == 0;
}

const char *vxs_thread_string(void)
{
    pthread_once(&string_once, create_string_key);
    return have_string_key ? pthread_getspecific(string_key) : NULL;
}

bool vxs_thread_string_replace(char *string)
{
    char *old = (char *)vxs_thread_string();
    if (!have_string_key || pthread_setspecific(string_key, string) != 0)
        return false;
    free(old);
    return true;
}

uint64_t vxs_physical_bytes(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES), page_bytes = sysconf(_SC_PAGESIZE);
    return pages > 0 && page_bytes > 0 ? (uint64_t)pages * (uint64_t)page_bytes : UINT64_MAX;
}

double vxs_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The first page remembers the mapping's length.
enum { PAGES_HEADER = 1 << 16 };

void *vxs_pages_allocate(size_t bytes)
{
    const size_t length = bytes + PAGES_HEADER;
    char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (length < bytes || start == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(start, length, MADV_HUGEPAGE);
#endif
    memcpy(start, &length, sizeof length);
    return start + PAGES_HEADER;
}

void vxs_pages_free(void *pages)
{
    if (!pages)
        return;
    char *start = (char *)pages - PAGES_HEADER;
    size_t length;
    memcpy(&length, start, sizeof length);
    munmap(start, length);
}

// uselocale() changes this thread alone, and only until the number is read.
static double parse_number(const char *text, const char **end, bool single)
{
    char *stop = (char *)text;
    double value = 0;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain) {
        const locale_t before = uselocale(plain);
        value = single ? strtof(text, &stop) : strtod(text, &stop);
        uselocale(before);
        freelocale(plain);
    }
    *end = stop;
    return value;
}

double vxs_parse_double(const char *text, const char **end)
{
    return parse_number(text, end, false);
}

float vxs_parse_float(const char *text, const char **end)
{
    return (float)parse_number(text, end, true);
}

vxs_path_kind vxs_path_kind_of(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return VXS_PATH_MISSING;
    return S_ISDIR(facts.st_mode) ? VXS_PATH_FOLDER : VXS_PATH_FILE;
}

bool vxs_path_is_regular(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

const char *vxs_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void vxs_path_resolve(const char *path, vxs_text *resolved)
{
    char *real = realpath(path, NULL);
    vxs_text_add(resolved, real ? real : path);
    free(real);
}

void vxs_path_absolute(const char *path, vxs_text *absolute)
{
    char *current = path[0] == '/' ? NULL : realpath(".", NULL);
    vxs_text_format(absolute, "%s%s%s", current ? current : "", current ? "/" : "", path);
    free(current);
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

vxs_os_reason vxs_os_error_text(vxs_os_error error)
{
    vxs_os_reason reason = {"unknown error"};
    strerror_r(error, reason.text, sizeof reason.text);
    return reason;
}

bool vxs_os_error_is_missing(vxs_os_error error)
{
    return error == ENOENT || error == ENOTDIR;
}

static vxs_status fail_with(vxs_os_error error, const char *verb, const char *path)
{
    return vxs_fail(error == ENOENT ? VXS_ERR_NOT_FOUND : VXS_ERR_IO, "cannot %s '%s': %s", verb,
                    path, vxs_os_error_text(error).text);
}

static vxs_os_error read_all(int file, uint64_t limit, vxs_text *content)
{
    char block[16384];
    for (uint64_t total = 0; total <= limit;) {
        const ssize_t count = read(file, block, sizeof block);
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

vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_with(errno, "open", path);
    const vxs_os_error error = read_all(file, limit, content);
    close(file);
    if (error == EFBIG)
        return vxs_fail(VXS_ERR_TOO_LARGE, "'%s' is larger than the limit of %s", path,
                        vxs_bytes_text(limit).text);
    VXS_TRY(vxs_text_status(content));
    return error ? fail_with(error, "read", path) : VXS_OK;
}

vxs_os_error vxs_private_file_read(const char *path, uint64_t limit, vxs_text *content)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return errno;
    struct stat facts;
    const bool is_private = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) &&
                            (facts.st_uid == geteuid() || facts.st_uid == 0) &&
                            !(facts.st_mode & (S_IWGRP | S_IWOTH));
    const vxs_os_error error = !is_private                       ? EPERM
                               : (uint64_t)facts.st_size > limit ? EFBIG
                                                                 : read_all(file, limit, content);
    close(file);
    return error;
}

static vxs_os_error write_and_close(int file, const vxs_text *content)
{
    vxs_os_error error = 0;
    for (size_t done = 0; done < content->length && !error;) {
        const ssize_t count = write(file, content->data + done, content->length - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            error = count == 0 ? ENOSPC : errno;
    }
    return close(file) != 0 && !error ? errno : error;
}

vxs_os_error vxs_private_file_replace(const char *path, const vxs_text *content)
{
    vxs_text draft = {0};
    vxs_text_format(&draft, "%s" VXS_DRAFT_SUFFIX "XXXXXX", path);
    if (draft.failed)
        return ENOMEM;
    const int file = mkstemp(draft.data);
    vxs_os_error error = errno;
    if (file >= 0) {
        fcntl(file, F_SETFD, FD_CLOEXEC);
        error = write_and_close(file, content);
        if (!error && rename(draft.data, path) != 0)
            error = errno;
        if (error)
            unlink(draft.data);
    }
    vxs_text_free(&draft);
    return error;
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
    return faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

void vxs_file_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

void vxs_file_remove(const char *path)
{
    unlink(path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

// alphasort() would follow the locale.
static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

vxs_status vxs_folder_visit(const char *folder, vxs_status (*visit)(void *user, const char *path),
                            void *user)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, in_byte_order);
    if (count < 0)
        return fail_with(errno, "list", folder);
    const char *separator = *vxs_path_name(folder) ? "/" : "";
    vxs_status status = VXS_OK;
    for (int i = 0; i < count; i++) {
        vxs_text path = {0};
        vxs_text_format(&path, "%s%s%s", folder, separator, entries[i]->d_name);
        if (status == VXS_OK)
            status = path.failed ? vxs_fail_memory() : visit(user, path.data);
        vxs_text_free(&path);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static double changed_at(const struct stat *facts)
{
#ifdef __APPLE__
    const struct timespec time = facts->st_mtimespec;
#else
    const struct timespec time = facts->st_mtim;
#endif
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

vxs_file_list vxs_folder_list(const char *folder, bool (*is_wanted)(const char *name))
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0)
        return (vxs_file_list){0};
    vxs_file_list list = {.files = calloc((size_t)count + 1, sizeof *list.files)};
    for (int i = 0; i < count; i++) {
        vxs_text path = {0};
        struct stat facts;
        vxs_text_format(&path, "%s/%s", folder, entries[i]->d_name);
        if (list.files && !path.failed && is_wanted(entries[i]->d_name) &&
            lstat(path.data, &facts) == 0 && S_ISREG(facts.st_mode))
            list.files[list.count++] =
                (vxs_file_facts){path.data, (uint64_t)facts.st_size, changed_at(&facts)};
        else
            vxs_text_free(&path);
        free(entries[i]);
    }
    free(entries);
    return list;
}

void vxs_file_list_free(vxs_file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list->files);
    *list = (vxs_file_list){0};
}
