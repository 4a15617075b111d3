// The yardsticks of `voxslab bench`, in plain OpenCL C. The host defines one of COPY, NAIVE and
// NATIVE, the cube's side N, and RUN: how many elements a work-item takes.

#define BEFORE(i) ((i) == 0 ? N - 1 : (i) - 1)
#define AFTER(i) ((i) == N - 1 ? 0 : (i) + 1)
#define HEAT(u, neighbours) ((u) + 0.1f * ((neighbours) - 6.0f * (u)))

#ifdef COPY
// The ceiling for one step a pass: each voxel is read once and written once.
kernel void baseline(global const float4 *restrict from, global float4 *restrict to)
{
    const size_t count = ((size_t)N * N * N + 3) / 4, group = get_local_size(0);
    const size_t first = get_group_id(0) * group * RUN + get_local_id(0);
    if (first + (RUN - 1) * group < count) {
        for (size_t i = 0; i < RUN; i++)
            to[first + i * group] = from[first + i * group];
    } else {
        for (size_t i = first; i < count; i += group)
            to[i] = from[i];
    }
}
#endif

#ifdef NAIVE
#define AT(x, y, z) (((size_t)(z) * N + (y)) * N + (x))

// What most people write first: one voxel a work-item.
kernel void baseline(global const float *restrict from, global float *restrict to)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= N || y >= N)
        return;
    const float neighbours = from[AT(BEFORE(x), y, z)] + from[AT(AFTER(x), y, z)] +
                             from[AT(x, BEFORE(y), z)] + from[AT(x, AFTER(y), z)] +
                             from[AT(x, y, BEFORE(z))] + from[AT(x, y, AFTER(z))];
    to[AT(x, y, z)] = HEAT(from[AT(x, y, z)], neighbours);
}
#endif

#ifdef NATIVE
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
#define READ(x, y, z) read_imagef(from, exact, (int4)(x, y, z, 0))

// The device's own 3D images. A work-item walks along z and keeps the voxels that it has read.
kernel void baseline(read_only image3d_t from, write_only image3d_t to)
{
    const int x = get_global_id(0), y = get_global_id(1), first = RUN * get_global_id(2);
    if (x >= N || y >= N)
        return;
    float4 behind = READ(x, y, BEFORE(first)), here = READ(x, y, first);
#pragma unroll 4
    for (int z = first; z < first + RUN; z++) {
        if (N % RUN != 0 && z >= N)
            break;
        const float4 ahead = READ(x, y, AFTER(z));
        const float4 neighbours = READ(BEFORE(x), y, z) + READ(AFTER(x), y, z) +
                                  READ(x, BEFORE(y), z) + READ(x, AFTER(y), z) + behind + ahead;
        write_imagef(to, (int4)(x, y, z, 0), HEAT(here, neighbours));
        behind = here;
        here = ahead;
    }
}
#endif
