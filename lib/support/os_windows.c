#include "support/os_windows.h"

#include <stdlib.h>

#include "support/checked.h"
#include "support/os.h"

enum { THREAD_STACK_BYTES = 8 << 20 }; // As on Linux. The default is the program's, often 1 MiB.

struct vxs_mutex {
    CRITICAL_SECTION section;
};

vxs_mutex *vxs_mutex_create(void)
{
    vxs_mutex *mutex = malloc(sizeof *mutex);
    if (mutex)
        InitializeCriticalSection(&mutex->section);
    return mutex;
}

void vxs_mutex_destroy(vxs_mutex *mutex)
{
    if (mutex)
        DeleteCriticalSection(&mutex->section);
    free(mutex);
}

void vxs_mutex_lock(vxs_mutex *mutex)
{
    EnterCriticalSection(&mutex->section);
}

void vxs_mutex_unlock(vxs_mutex *mutex)
{
    LeaveCriticalSection(&mutex->section);
}

static SRWLOCK process_mutex = SRWLOCK_INIT;

void vxs_process_lock(void)
{
    AcquireSRWLockExclusive(&process_mutex);
}

void vxs_process_unlock(void)
{
    ReleaseSRWLockExclusive(&process_mutex);
}

// A vxs_semaphore is the system's handle.
vxs_semaphore *vxs_semaphore_create(void)
{
    return CreateSemaphoreW(NULL, 0, MAXLONG, NULL);
}

void vxs_semaphore_destroy(vxs_semaphore *semaphore)
{
    if (semaphore)
        CloseHandle(semaphore);
}

void vxs_semaphore_post(vxs_semaphore *semaphore)
{
    ReleaseSemaphore(semaphore, 1, NULL);
}

void vxs_semaphore_wait(vxs_semaphore *semaphore)
{
    WaitForSingleObject(semaphore, INFINITE);
}

struct vxs_thread {
    HANDLE handle;
    void (*run)(void *user);
    void *user;
};

static DWORD WINAPI enter_thread(void *argument)
{
    const vxs_thread *thread = argument;
    thread->run(thread->user);
    return 0;
}

vxs_thread *vxs_thread_create(void (*run)(void *user), void *user)
{
    vxs_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (vxs_thread){.run = run, .user = user};
    thread->handle = CreateThread(NULL, THREAD_STACK_BYTES, enter_thread, thread,
                                  STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread->handle)
        return thread;
    free(thread);
    return NULL;
}

void vxs_thread_join(vxs_thread **thread)
{
    if (*thread) {
        WaitForSingleObject((*thread)->handle, INFINITE);
        CloseHandle((*thread)->handle);
    }
    free(*thread);
    *thread = NULL;
}

void vxs_thread_yield(void)
{
    SwitchToThread();
}

void vxs_thread_sleep(uint32_t microseconds)
{
    Sleep((DWORD)vxs_div_up(microseconds, 1000));
}

static INIT_ONCE string_once = INIT_ONCE_STATIC_INIT;
static DWORD string_key;

static void WINAPI free_string(void *string)
{
    free(string);
}

// A thread may end after the host has unloaded us, so the module with free_string() is pinned.
static BOOL CALLBACK create_string_key(INIT_ONCE *once, void *parameter, void **context)
{
    (void)once, (void)parameter, (void)context;
    HMODULE own;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const wchar_t *)&string_key, &own);
    string_key = FlsAlloc(free_string);
    return TRUE;
}

const char *vxs_thread_string(void)
{
    InitOnceExecuteOnce(&string_once, create_string_key, NULL, NULL);
    return string_key != FLS_OUT_OF_INDEXES ? FlsGetValue(string_key) : NULL;
}

bool vxs_thread_string_replace(char *string)
{
    char *old = (char *)vxs_thread_string();
    if (string_key == FLS_OUT_OF_INDEXES || !FlsSetValue(string_key, string))
        return false;
    free(old);
    return true;
}

double vxs_seconds(void)
{
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

// getenv() uses the ANSI code page, and misses what a host with another C runtime has set.
const char *vxs_environment(const char *name, vxs_text *value)
{
    wchar_t *wide_name = vxs_windows_wide(name),
            *found = calloc(VXS_MOST_WIDE_CHARACTERS, sizeof *found);
    if (!wide_name || !found)
        value->failed = true;
    else if (GetEnvironmentVariableW(wide_name, found, VXS_MOST_WIDE_CHARACTERS) <
             VXS_MOST_WIDE_CHARACTERS)
        vxs_windows_narrow(found, value);
    free(wide_name);
    free(found);
    return vxs_text_string(value);
}

uint32_t vxs_core_count(void)
{
    return (uint32_t)vxs_max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

uint64_t vxs_physical_bytes(void)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? memory.ullTotalPhys : UINT64_MAX;
}

// Containers and batch systems put a process in a job object.
uint64_t vxs_memory_limit(const char *root)
{
    (void)root;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job;
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return UINT64_MAX;
    const DWORD limits = job.BasicLimitInformation.LimitFlags;
    const uint64_t least =
        vxs_min(limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY ? job.ProcessMemoryLimit : UINT64_MAX,
                limits & JOB_OBJECT_LIMIT_JOB_MEMORY ? job.JobMemoryLimit : UINT64_MAX);
    return least < vxs_physical_bytes() ? least : UINT64_MAX;
}

// Huge pages need a privilege that users lack.
void *vxs_pages_allocate(size_t bytes)
{
    return VirtualAlloc(NULL, bytes ? bytes : 1, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void vxs_pages_free(void *pages)
{
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}
