// The CPU peer of `voxslab bench`: its periodic heat step as a C loop. Usage: heat-openmp [N]
// Prints one JSON object. The fastest of a few cache blockings is timed.
#define _DEFAULT_SOURCE // NOLINT: the C library's own name, for madvise.

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { TIMINGS = 5, MAX_STEPS = 100, CHECKED_STEPS = 2, SAMPLES_PER_AXIS = 12 };

typedef struct grid {
    float *from, *to;
    int n;
    int block; // Rows that are carried through all slices together, to stay in cache.
} grid;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int count_threads(void)
{
    int count = 0;
#pragma omp parallel reduction(+ : count)
    count++;
    return count;
}

static int wrap(int i, int n)
{
    return i < 0 ? i + n : i >= n ? i - n : i;
}

static size_t row_start(int y, int z, int n)
{
    return ((size_t)wrap(z, n) * n + wrap(y, n)) * n;
}

static void step_row(const float *restrict from, float *restrict to, int y, int z, int n)
{
    const float *u = from + row_start(y, z, n);
    const float *south = from + row_start(y - 1, z, n), *north = from + row_start(y + 1, z, n);
    const float *below = from + row_start(y, z - 1, n), *above = from + row_start(y, z + 1, n);
    float *out = to + row_start(y, z, n);
#define HEAT(x, west, east)                                                                        \
    (u[x] + 0.1f * (u[west] + u[east] + south[x] + north[x] + below[x] + above[x] - 6.0f * u[x]))
    out[0] = HEAT(0, n - 1, 1);
#pragma omp simd
    for (int x = 1; x < n - 1; x++)
        out[x] = HEAT(x, x - 1, x + 1);
    out[n - 1] = HEAT(n - 1, n - 2, 0);
}

static double run(grid *g, int steps)
{
    const int n = g->n, block = g->block;
    const double start = now();
    for (int step = 0; step < steps; step++) {
        float *from = g->from, *to = g->to;
#pragma omp parallel for collapse(2) schedule(static)
        for (int first = 0; first < n; first += block) {
            for (int z = 0; z < n; z++) {
                for (int y = first; y < first + block && y < n; y++)
                    step_row(from, to, y, z, n);
            }
        }
        g->from = to;
        g->to = from;
    }
    return now() - start;
}

static uint32_t hash(uint64_t bits)
{
    bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((bits ^ bits >> 29) * 0xBF58476D1CE4E5B9U >> 40);
}

static float random_value(size_t index)
{
    return (float)hash(index) * 0x1p-24f;
}

// In parallel, so that pages lie near the cores that use them.
static void fill(const grid *g)
{
    const size_t count = (size_t)g->n * g->n * g->n;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < count; i++) {
        g->from[i] = random_value(i);
        g->to[i] = NAN;
    }
}

static double reference(int x, int y, int z, int steps, int n)
{
    if (steps-- == 0)
        return random_value(row_start(y, z, n) + wrap(x, n));
    const double u = reference(x, y, z, steps, n);
    double around = 0;
    for (int d = -1; d <= 1; d += 2)
        around += reference(x + d, y, z, steps, n) + reference(x, y + d, z, steps, n) +
                  reference(x, y, z + d, steps, n);
    return u + 0.1 * (around - 6 * u);
}

// The first two samples of an axis are its ends; the others are random.
static int sample(int number, int salt, int n)
{
    number %= SAMPLES_PER_AXIS;
    return number < 2 ? number * (n - 1) : (int)(hash((uint64_t)salt) % (uint32_t)n);
}

static bool verify(grid *g)
{
    const int n = g->n, per_axis = SAMPLES_PER_AXIS;
    fill(g);
    run(g, CHECKED_STEPS);
    for (int i = 0; i < per_axis * per_axis * per_axis; i++) {
        const int x = sample(i, 3 * i, n), y = sample(i / per_axis, 3 * i + 1, n);
        const int z = sample(i / per_axis / per_axis, 3 * i + 2, n);
        const double error = g->from[row_start(y, z, n) + x] - reference(x, y, z, CHECKED_STEPS, n);
        if (isnan(error) || fabs(error) > 1e-5) {
            fprintf(stderr, "heat-openmp: wrong result at (%d, %d, %d)\n", x, y, z);
            return false;
        }
    }
    return true;
}

static void choose_block(grid *g)
{
    const int blocks[] = {16, 32, 64, 128, g->n};
    int best = g->n;
    double best_seconds = INFINITY;
    fill(g);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        g->block = blocks[i];
        for (int trial = 0; trial < 3; trial++) {
            const double seconds = run(g, 1);
            if (seconds < best_seconds) {
                best_seconds = seconds;
                best = g->block;
            }
        }
    }
    g->block = best;
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure(grid *g)
{
    const int steps = (int)fmin(MAX_STEPS, 1 + 0.3 / run(g, 1));
    double seconds[TIMINGS];
    run(g, steps);
    for (int i = 0; i < TIMINGS; i++)
        seconds[i] = run(g, steps);
    qsort(seconds, TIMINGS, sizeof *seconds, compare_doubles);
    printf("{\"name\": \"OpenMP loop\", \"size\": [%d, %d, %d], "
           "\"method\": \"%d threads, blocks of %d rows\", \"steps\": %d, "
           "\"gcells_per_second\": %.6g}\n",
           g->n, g->n, g->n, count_threads(), g->block, steps,
           pow(g->n, 3) * steps / seconds[TIMINGS / 2] / 1e9);
}

static float *allocate(int n)
{
    const size_t huge_page = (size_t)2 << 20;
    const size_t bytes = (sizeof(float) * n * n * n / huge_page + 1) * huge_page;
    float *memory = aligned_alloc(huge_page, bytes);
#ifdef MADV_HUGEPAGE
    if (memory)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

int main(int argc, char **argv)
{
    char *end = "";
    const long n = argc > 1 ? strtol(argv[1], &end, 10) : 512;
    if (argc > 2 || *end || n < 16 || n > 2048) {
        fprintf(stderr, "usage: heat-openmp [N], with N from 16 to 2048\n");
        return 2;
    }
    grid g = {.from = allocate((int)n), .to = allocate((int)n), .n = (int)n};
    bool ok = g.from && g.to;
    if (ok) {
        choose_block(&g);
        ok = verify(&g);
    } else {
        fprintf(stderr, "heat-openmp: out of memory\n");
    }
    if (ok)
        measure(&g);
    free(g.from);
    free(g.to);
    return ok ? 0 : 1;
}
