// Times a case, after verifying the results of the same method that is timed.
#include <stdlib.h>
#include <string.h>

#include "bench/case.h"
#include "support/os.h"

enum {
    TIMINGS = 5,
    MAX_SINGLE_STEPS = 100,
    GPU_FUSED_STEPS = 120,
    CPU_FUSED_STEPS = 24,
    SMALL_STEPS = 2400,
    MAX_VERIFIED_STEPS = 48 // The host's work to check grows with the steps' fourth power.
};

vxs_status bench_time(bench_case *c, uint32_t steps, double *seconds)
{
    const double start = vxs_seconds();
    const vxs_status status = c->row->runner->run(c, steps);
    *seconds = vxs_seconds() - start;
    return status;
}

static vxs_status choose_steps(bench_case *c)
{
    const bool on_cpu = vxs_context_device(c->ctx)->type == VXS_DEVICE_CPU;
    if (c->row->fuse == 0 || c->row->kind == BENCH_SMALL) {
        const uint32_t fused_steps = on_cpu ? CPU_FUSED_STEPS : GPU_FUSED_STEPS;
        c->steps = c->row->kind == BENCH_SMALL ? SMALL_STEPS : fused_steps;
        return VXS_OK;
    }
    // Slow rows take fewer steps, so that a timing lasts about this long. A CPU is noisier.
    const double wanted = on_cpu ? 0.3 : 0.04;
    double seconds = 0;
    VXS_TRY(c->row->runner->run(c, 1)); // Compiles and allocates.
    VXS_TRY(bench_time(c, 1, &seconds));
    const bool fast = seconds * MAX_SINGLE_STEPS <= wanted;
    c->steps = fast ? MAX_SINGLE_STEPS : 1 + (uint32_t)(wanted / seconds);
    return VXS_OK;
}

// Two whole passes, so that both copies of a volume are written, plus the partial pass that a timed
// run ends with.
static uint32_t steps_to_verify(const bench_case *c)
{
    if (bench_is_transfer(c->row) || bench_is_operation(c->row))
        return 1;
    const uint32_t remainder = c->steps % c->depth;
    return 2 * c->depth + (remainder ? remainder : 1);
}

// Each row has its own seed, because a driver may give it memory that still holds the previous
// row's results.
static uint32_t seed_of(const bench_row *row)
{
    uint32_t seed = 0;
    for (const char *letter = row->name; *letter; letter++)
        seed = bench_hash(seed + (unsigned char)*letter);
    return seed;
}

// The library may choose another method for the short verified run than for the timed one, so
// longer runs are tried until the methods match.
static vxs_status verify(bench_case *c)
{
    const bench_case timed = *c;
    const uint32_t seed = seed_of(c->row);
    for (uint32_t steps = steps_to_verify(c);; steps += timed.depth) {
        if (steps > MAX_VERIFIED_STEPS && timed.steps > MAX_VERIFIED_STEPS)
            return vxs_fail(VXS_ERR_UNSUPPORTED, "cannot verify '%s': short runs take '%s'",
                            timed.method, c->method);
        const bool last_try = steps > MAX_VERIFIED_STEPS;
        if (last_try)
            steps = timed.steps;
        VXS_TRY(c->row->runner->fill(c, seed));
        VXS_TRY(c->row->runner->run(c, steps));
        c->verified_steps = steps;
        if (last_try || strcmp(c->method, timed.method) == 0)
            return c->row->runner->check ? c->row->runner->check(c, seed)
                                         : bench_check(c, seed, steps, NULL);
    }
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static uint64_t bus_bytes(const bench_case *c)
{
    return vxs_context_count(c->ctx, VXS_COUNT_UPLOADED_BYTES) +
           vxs_context_count(c->ctx, VXS_COUNT_DOWNLOADED_BYTES);
}

static vxs_status time_repeatedly(bench_case *c)
{
    const bench_case verified = *c;
    const uint64_t moved = bus_bytes(c);
    double seconds[TIMINGS];
    for (int i = 0; i < TIMINGS; i++) {
        VXS_TRY(bench_time(c, c->steps, &seconds[i]));
        if (strcmp(c->method, verified.method) != 0)
            return vxs_fail(VXS_ERR_UNSUPPORTED, "verified '%s', but timed '%s'", verified.method,
                            c->method);
    }
    qsort(seconds, TIMINGS, sizeof *seconds, compare_doubles);
    const double median = seconds[TIMINGS / 2];
    c->seconds_per_step = median / c->steps;
    c->bus_bytes_per_step = (double)(bus_bytes(c) - moved) / TIMINGS / c->steps;
    c->spread = (seconds[TIMINGS - 1] - seconds[0]) / median;
    return VXS_OK;
}

vxs_status bench_measure(bench_case *c)
{
    c->depth = 1;
    vxs_status status = c->row->runner->open(c);
    if (status == VXS_OK && c->steps == 0)
        status = choose_steps(c);
    if (status == VXS_OK) // Compiles, tunes, and records the method of a timed run.
        status = c->row->runner->run(c, c->steps);
    if (status == VXS_OK)
        status = verify(c);
    if (status == VXS_OK)
        status = time_repeatedly(c);
    c->row->runner->close(c);
    return status;
}
