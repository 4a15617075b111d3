// A user's expression, which the preamble has made the macro EXPRESSION. It also defines
//
//     VOLUMES       the stencil's parameters
//     VALUES        the float parameters that the expression names, each with a comma after it
//     CHANNEL_0...  the arguments for them, for each channel

// Users mean the functions on floats.
#define abs fabs
#define min fmin
#define max fmax
#define pi M_PI_F

float evaluate(VALUES float x, float y, float z, float c)
{
    return EXPRESSION;
}

#define CHANNEL(c) evaluate(CHANNEL_##c vxs_pos.x, vxs_pos.y, z, c)

stencil expr(VOLUMES, int2 chunk)
{
    const int z = vxs_pos.z + chunk.s0 - (vxs_pos.z + chunk.s0 < chunk.s1 ? 0 : chunk.s1);
#if CHANNELS == 1
    result = CHANNEL(0);
#elif CHANNELS == 2
    result = (float2)(CHANNEL(0), CHANNEL(1));
#elif CHANNELS == 3
    result = (float3)(CHANNEL(0), CHANNEL(1), CHANNEL(2));
#else
    result = (float4)(CHANNEL(0), CHANNEL(1), CHANNEL(2), CHANNEL(3));
#endif
}
