// The planner does not see that this body needs most of the registers itself, so its first plan does not fit.
#ifdef cl_intel_subgroups
#define HELD 5
#else
#define HELD 12
#endif

stencil crowded(inout float u)
{
    float16 held[HELD];
#pragma unroll
    for (int i = 0; i < HELD; i++)
        held[i] = u(0,0,1) + u(0,0,-1) * i + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#pragma nounroll
    for (int turn = 0; turn < 2; turn++)
#pragma unroll
        for (int i = 0; i < HELD; i++)
            held[i] *= held[(i + 1) % HELD].s123456789abcdef0;
    u = held[0].s0 + u(1,0,0);
}
