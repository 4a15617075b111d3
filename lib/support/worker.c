#include "support/worker.h"

#include <stdio.h>

// The last error is thread-local, so the message is copied for the caller's thread.
static vxs_status run_job(vxs_worker *worker, const vxs_worker_job *job)
{
    const vxs_status status = job->run(job->user);
    if (status != VXS_OK)
        (void)snprintf(worker->message, sizeof worker->message, "%s", vxs_last_error());
    return status;
}

// A job without a function ends the thread.
static void serve(void *user)
{
    vxs_worker *worker = user;
    vxs_status status = VXS_OK;
    for (uint32_t i = 0;; i = (i + 1) % VXS_WORKER_JOBS) {
        vxs_semaphore_wait(worker->added);
        vxs_worker_job *job = &worker->jobs[i];
        if (!job->run)
            return;
        job->status = status = status == VXS_OK ? run_job(worker, job) : status;
        vxs_semaphore_post(worker->done);
    }
}

void vxs_worker_start(vxs_worker *worker)
{
    worker->added = vxs_semaphore_create();
    worker->done = vxs_semaphore_create();
    if (worker->added && worker->done)
        worker->thread = vxs_thread_create(serve, worker);
}

void vxs_worker_add(vxs_worker *worker, vxs_status (*run)(void *user), void *user)
{
    vxs_worker_job *job = &worker->jobs[worker->next];
    *job = (vxs_worker_job){run, user, VXS_OK};
    if (worker->thread) {
        worker->next = (worker->next + 1) % VXS_WORKER_JOBS;
        worker->pending++;
        vxs_semaphore_post(worker->added);
    } else if (worker->status == VXS_OK) {
        worker->status = run_job(worker, job);
    }
}

static void await_jobs(vxs_worker *worker, uint32_t pending)
{
    for (; worker->pending > pending; worker->pending--) {
        vxs_semaphore_wait(worker->done);
        const uint32_t oldest =
            (worker->next + VXS_WORKER_JOBS - worker->pending) % VXS_WORKER_JOBS;
        worker->status = worker->jobs[oldest].status;
    }
}

vxs_status vxs_worker_wait(vxs_worker *worker, uint32_t pending)
{
    await_jobs(worker, pending);
    return worker->status == VXS_OK ? VXS_OK : vxs_fail(worker->status, "%s", worker->message);
}

vxs_status vxs_worker_end(vxs_worker *worker, vxs_status status)
{
    await_jobs(worker, 0);
    if (status == VXS_OK)
        status = vxs_worker_wait(worker, 0);
    if (worker->thread)
        vxs_worker_add(worker, NULL, NULL);
    vxs_thread_join(&worker->thread);
    vxs_semaphore_destroy(worker->added);
    vxs_semaphore_destroy(worker->done);
    *worker = (vxs_worker){0};
    return status;
}
