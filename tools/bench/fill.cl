// Makes the benchmark's data on the device: for raw OpenCL if RAW_BUFFER or RAW_IMAGE is defined,
// else for voxslab. The host has the same hash, in tools/voxslab/bench/data.c.

uint hash(uint bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    return bits ^ bits >> 16;
}

float random_value(uint seed, int3 at, uint component)
{
    const uint row = hash(hash(seed + at.z) + at.y);
    return (float)(int)(hash(row + 4 * at.x + component) >> 8) * 0x1p-24f;
}

float4 random_values(uint seed, int3 at, uint first)
{
    return (float4)(random_value(seed, at, first), random_value(seed, at, first + 1),
                    random_value(seed, at, first + 2), random_value(seed, at, first + 3));
}

#if defined(RAW_BUFFER)
kernel void fill(global float *u, uint seed)
{
    const int3 at = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    u[(at.z * get_global_size(1) + at.y) * get_global_size(0) + at.x] = random_value(seed, at, 0);
}

#elif defined(RAW_IMAGE)
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

kernel void fill(write_only image3d_t u, uint seed)
{
    const int3 at = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    write_imagef(u, (int4)(at, 0), random_values(seed, at, 0));
}

#else
stencil fill_grey(out float u, uint seed, uint first) { u = random_value(seed, vxs_pos, first); }

stencil fill_rgba(out float4 u, uint seed, uint first) { u = random_values(seed, vxs_pos, first); }
#endif
