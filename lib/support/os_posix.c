#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for anonymous and huge pages.
#define _DARWIN_C_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "support/os.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "support/file.h"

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

// macOS has no unnamed sem_t.
struct vxs_semaphore {
    pthread_mutex_t mutex;
    pthread_cond_t posted;
    uint32_t count;
};

vxs_semaphore *vxs_semaphore_create(void)
{
    vxs_semaphore *semaphore = calloc(1, sizeof *semaphore);
    if (semaphore && pthread_mutex_init(&semaphore->mutex, NULL) == 0) {
        if (pthread_cond_init(&semaphore->posted, NULL) == 0)
            return semaphore;
        pthread_mutex_destroy(&semaphore->mutex);
    }
    free(semaphore);
    return NULL;
}

void vxs_semaphore_destroy(vxs_semaphore *semaphore)
{
    if (!semaphore)
        return;
    pthread_cond_destroy(&semaphore->posted);
    pthread_mutex_destroy(&semaphore->mutex);
    free(semaphore);
}

void vxs_semaphore_post(vxs_semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->mutex);
    semaphore->count++;
    pthread_cond_signal(&semaphore->posted);
    pthread_mutex_unlock(&semaphore->mutex);
}

void vxs_semaphore_wait(vxs_semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->mutex);
    while (semaphore->count == 0)
        pthread_cond_wait(&semaphore->posted, &semaphore->mutex);
    semaphore->count--;
    pthread_mutex_unlock(&semaphore->mutex);
}

struct vxs_thread {
    pthread_t handle;
    void (*run)(void *user);
    void *user;
};

static void *enter_thread(void *argument)
{
    const vxs_thread *thread = argument;
    thread->run(thread->user);
    return NULL;
}

vxs_thread *vxs_thread_create(void (*run)(void *user), void *user)
{
    vxs_thread *thread = malloc(sizeof *thread);
    if (thread)
        *thread = (vxs_thread){.run = run, .user = user};
    if (thread && pthread_create(&thread->handle, NULL, enter_thread, thread) == 0)
        return thread;
    free(thread);
    return NULL;
}

void vxs_thread_join(vxs_thread **thread)
{
    if (*thread)
        pthread_join((*thread)->handle, NULL);
    free(*thread);
    *thread = NULL;
}

void vxs_thread_yield(void)
{
    sched_yield();
}

void vxs_thread_sleep(uint32_t microseconds)
{
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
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

uint32_t vxs_core_count(void)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (uint32_t)cores : 1;
}

const char *vxs_environment(const char *name, vxs_text *value)
{
    const char *found = getenv(name);
    vxs_text_add(value, found ? found : "");
    return vxs_text_string(value);
}

double vxs_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// A header before the caller's memory holds the mapping's length.
enum { PAGES_HEADER = 1 << 16 };

void *vxs_pages_allocate(size_t bytes)
{
    const size_t length = bytes + PAGES_HEADER;
    if (length < bytes)
        return NULL;
    char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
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

// Not in os_posix_file.c, whose _GNU_SOURCE selects another strerror_r().
vxs_os_reason vxs_os_error_text(vxs_os_error error)
{
    vxs_os_reason reason = {"unknown error"};
    strerror_r(error, reason.text, sizeof reason.text);
    return reason;
}
