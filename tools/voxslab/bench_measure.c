// Times a case, once its result has proved right.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench_case.h"

enum { TIMINGS = 5, MAX_STEPS = 100 };

// Slow devices take fewer steps, so that a timing lasts about this long.
static const double timing_seconds = 0.3;

void bench_set_error(const char *format, ...)
{
    char message[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    vxs_set_last_error(VXS_ERR_DEVICE, message);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

vxs_status bench_time(bench_case *c, uint32_t steps, double *seconds)
{
    const double start = now();
    const vxs_status status = c->row->runner->run(c, steps);
    *seconds = now() - start;
    return status;
}

static vxs_status choose_steps(bench_case *c)
{
    double seconds;
    const vxs_status status = bench_time(c, 1, &seconds);
    const bool fast = seconds * MAX_STEPS <= timing_seconds;
    c->steps = fast ? MAX_STEPS : 1 + (uint32_t)(timing_seconds / seconds);
    return status;
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static vxs_status time_repeatedly(bench_case *c)
{
    double seconds[TIMINGS];
    vxs_status status = c->row->runner->run(c, c->steps); // Warms the caches and the clocks.
    for (int i = 0; i < TIMINGS && status == VXS_OK; i++)
        status = bench_time(c, c->steps, &seconds[i]);
    if (status != VXS_OK)
        return status;

    qsort(seconds, TIMINGS, sizeof *seconds, compare_doubles);
    const double median = seconds[TIMINGS / 2];
    c->voxels_per_second = (double)c->size[0] * c->size[1] * c->size[2] * c->steps / median;
    c->spread = (seconds[TIMINGS - 1] - seconds[0]) / median;
    return VXS_OK;
}

vxs_status bench_measure(bench_case *c)
{
    vxs_status status = c->row->runner->open(c);
    if (status == VXS_OK)
        status = bench_verify(c);
    if (status == VXS_OK && c->steps == 0)
        status = choose_steps(c);
    if (status == VXS_OK)
        status = time_repeatedly(c);
    c->row->runner->close(c);
    return status;
}
