// Threads, time, memory and the environment. For each system, the files os_SYSTEM*.c implement this
// header, library.h, process.h, os_file.h, and what the shared files leave of file.h and number.h.
#pragma once

#include <stdbool.h>

#include "support/text.h"

// A recursive mutex.
typedef struct vxs_mutex vxs_mutex;
vxs_mutex *vxs_mutex_create(void);
void vxs_mutex_destroy(vxs_mutex *mutex);
void vxs_mutex_lock(vxs_mutex *mutex);
void vxs_mutex_unlock(vxs_mutex *mutex);

// One mutex for the whole core, for those parts of drivers that are not thread-safe.
void vxs_process_lock(void);
void vxs_process_unlock(void);

// Its count starts at zero.
typedef struct vxs_semaphore vxs_semaphore;
vxs_semaphore *vxs_semaphore_create(void);
void vxs_semaphore_destroy(vxs_semaphore *semaphore);
void vxs_semaphore_post(vxs_semaphore *semaphore);
void vxs_semaphore_wait(vxs_semaphore *semaphore);

// Both call `run` on a new thread, and return NULL if none can be created. vxs_thread_start() then
// calls `run` on this thread before it returns.
typedef struct vxs_thread vxs_thread;
vxs_thread *vxs_thread_create(void (*run)(void *user), void *user);

static inline vxs_thread *vxs_thread_start(void (*run)(void *user), void *user)
{
    vxs_thread *thread = vxs_thread_create(run, user);
    if (!thread)
        run(user);
    return thread;
}

// Waits for `*thread`, and sets it to NULL. Accepts NULL.
void vxs_thread_join(vxs_thread **thread);

void vxs_thread_yield(void);
void vxs_thread_sleep(uint32_t microseconds);

// One malloc'd string for each thread. It is freed when it is replaced or the thread ends.
const char *vxs_thread_string(void);
bool vxs_thread_string_replace(char *string);

// A monotonic clock.
double vxs_seconds(void);

// Appends an environment variable's value, in UTF-8 on Windows, and returns the whole text. A
// variable that is not set counts as "".
const char *vxs_environment(const char *name, vxs_text *value);

// At least 1.
uint32_t vxs_core_count(void);

// The machine's main memory, or UINT64_MAX if that is not known.
uint64_t vxs_physical_bytes(void);

// The memory that a container, a batch job or an address-space limit allows this process, or
// UINT64_MAX if that is not less than the machine's. `root` is "", except in tests, which put their
// own /proc and /sys there.
uint64_t vxs_memory_limit(const char *root);

// Zeroed memory straight from the system, in huge pages if possible. NULL on failure.
void *vxs_pages_allocate(size_t bytes);
void vxs_pages_free(void *pages);
