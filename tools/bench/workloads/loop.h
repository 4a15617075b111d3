// The plain C loop around a workload's arithmetic. workload_code.py defines NX, NY and NZ, includes
// this file, and writes a function for each stencil.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned uint;
typedef unsigned long ulong;
typedef union bits {
    float single;
    uint word;
    double real;
    ulong words;
} bits;
#define as_uint(v) ((bits){.single = (v)}.word)
#define as_ulong(v) ((bits){.real = (v)}.words)

static const struct point {
    int x, y, z;
} vxs_size = {NX, NY, NZ};

#define WRAP(i, n) ((uint)((i) + (n)) % (n))
#define ROW(dy, dz) (((long)WRAP(vxs_z + (dz), NZ) * NY + WRAP(vxs_y + (dy), NY)) * NX)
#define AT(array, dx, dy, dz)                                                                      \
    ((array) + ROW(dy, dz))[is_face ? WRAP(vxs_x + (dx), NX) : vxs_x + (dx)]

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define ALONG_X(first, end, face, ...)                                                             \
    for (long vxs_x = first; vxs_x < end; vxs_x++) {                                               \
        const struct point vxs_pos = {vxs_x, vxs_y, vxs_z};                                        \
        const int is_face = face;                                                                  \
        __VA_ARGS__                                                                                \
    }

// The x faces are peeled, so that the loop between them wraps nothing and vectorises.
#define EACH_VOXEL(reach, clause, ...)                                                             \
    PRAGMA(omp parallel for collapse(2) clause)                                                    \
    for (int vxs_z = 0; vxs_z < NZ; vxs_z++)                                                       \
        for (int vxs_y = 0; vxs_y < NY; vxs_y++) {                                                 \
            ALONG_X(0, reach, 1, __VA_ARGS__)                                                      \
            PRAGMA(GCC ivdep)                                                                      \
            ALONG_X(reach, NX - reach, 0, __VA_ARGS__)                                             \
            ALONG_X(NX - reach, NX, 1, __VA_ARGS__)                                                \
        }

// Each array starts five cache lines later in its page than the last, or their rows would compete
// for the same cache sets.
static void *allocate(size_t voxel_bytes)
{
    static size_t offset;
    offset += 5 * 64;
    const size_t bytes = voxel_bytes * NX * NY * NZ;
    char *memory = aligned_alloc(4096, (bytes + offset + 4095) / 4096 * 4096);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory + offset;
}

// The threads that will use the pages touch them first.
static void *zeros(size_t voxel_bytes)
{
    char *memory = allocate(voxel_bytes);
#pragma omp parallel for
    for (size_t i = 0; i < voxel_bytes * NX * NY * NZ; i++)
        memory[i] = 0;
    return memory;
}

static uint vxs_digest;
static void start(void), step(void), run_digest(void);

int main(int argc, char **argv)
{
    const int steps = argc > 1 ? atoi(argv[1]) : 1;
    start();
    const double begin = omp_get_wtime();
    for (int i = 0; i < steps; i++)
        step();
    const double seconds = omp_get_wtime() - begin;
    run_digest();
    printf("{\"gvoxels_per_second\": %g, \"scalars\": {\"digest\": %u}}\n",
           1e-9 * NX * NY * NZ * steps / seconds, vxs_digest);
    return 0;
}
