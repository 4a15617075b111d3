// Holds more values through its loop than any GPU has registers for.
kernel void spills(global float *u, int turns = 9)
{
    float16 held[36];
#pragma unroll
    for (int i = 0; i < 36; i++)
        held[i] = vload16(i, u + vxs_pos.x);
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int i = 0; i < 36; i++)
            held[i] *= held[(i + 1) % 36];
#pragma unroll
    for (int i = 0; i < 36; i++)
        vstore16(held[i], i, u + vxs_pos.x);
}
