// The POSIX version of os.h.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for anonymous and huge pages.
#define _DARWIN_C_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "base/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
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

static vxs_status fail_errno(const char *verb, const char *path)
{
    const int cause = errno;
    char reason[128] = "unknown error";
    strerror_r(cause, reason, sizeof reason);
    return vxs_fail(cause == ENOENT ? VXS_ERR_NOT_FOUND : VXS_ERR_IO, "cannot %s '%s': %s", verb,
                    path, reason);
}

vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno("open", path);
    vxs_status status = VXS_OK;
    char block[16384];
    size_t total = 0;
    for (ssize_t count = 1; count != 0 && status == VXS_OK;) {
        count = read(file, block, sizeof block);
        if (count < 0) {
            status = errno == EINTR ? VXS_OK : fail_errno("read", path);
            continue;
        }
        total += (size_t)count;
        vxs_text_append(content, block, (size_t)count);
        status = total > limit ? vxs_fail(VXS_ERR_TOO_LARGE, "'%s' is larger than the limit of %s",
                                          path, vxs_bytes_text(limit).text)
                               : vxs_text_status(content);
    }
    close(file);
    return status;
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
        return fail_errno("list", folder);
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
