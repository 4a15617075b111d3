// A thread that runs jobs in order beside its caller, for double buffering. It can hold the next
// job while it runs one, so it need not sleep between them: waking takes as long as copying a
// megabyte.
#pragma once

#include "support/error.h"
#include "support/os.h"

enum { VXS_WORKER_JOBS = 2 };

typedef struct vxs_worker_job {
    vxs_status (*run)(void *user);
    void *user;
    vxs_status status;
} vxs_worker_job;

// A zeroed worker has no thread, and runs each job when it is added.
typedef struct vxs_worker {
    vxs_thread *thread;
    vxs_semaphore *added, *done;
    vxs_worker_job jobs[VXS_WORKER_JOBS];
    uint32_t next, pending;
    vxs_status status; // Of the jobs that have been waited for.
    char message[2048];
} vxs_worker;

// Gives the worker a thread. If none can be created, the worker still works without one.
void vxs_worker_start(vxs_worker *worker);

// Fewer than VXS_WORKER_JOBS must be pending. After a job has failed, no other is run.
void vxs_worker_add(vxs_worker *worker, vxs_status (*run)(void *user), void *user);

// Waits until at most `pending` jobs are left. Returns the status and message of a job that failed.
vxs_status vxs_worker_wait(vxs_worker *worker, uint32_t pending);

// Waits for all jobs and ends the thread. Returns `status` if that is a failure, and else the
// jobs'.
vxs_status vxs_worker_end(vxs_worker *worker, vxs_status status);
