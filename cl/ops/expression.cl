// A user's expression, which the preamble has made the macro EXPRESSION. It also defines
//
//     VOLUMES       the stencil's parameters
//     VALUES        the parameters that the expression names, each with a comma after it
//     CHANNEL_0...  the arguments for them, for each channel
//
// The expression's constants are the components of `numbers`.

// OpenCL's abs, min and max are not the functions on reals that users mean.
#define abs fabs
#define min fmin
#define max fmax
#if ELEMENT_BYTES == 8
#define pi M_PI
#else
#define pi M_PI_F
#endif

#define NUMBERS PASTE(ELEMENT, 16)

__attribute__((always_inline))
ELEMENT evaluate(VALUES ELEMENT x, ELEMENT y, ELEMENT z, ELEMENT c, NUMBERS numbers)
{
    return EXPRESSION;
}

#define CHANNEL(c) evaluate(CHANNEL_##c vxs_pos.x, vxs_pos.y, z, c, numbers)

stencil expr(VOLUMES, int2 chunk, NUMBERS numbers, RANGE range)
{
    const int z = vxs_pos.z + chunk.s0 - (vxs_pos.z + chunk.s0 < chunk.s1 ? 0 : chunk.s1);
#if CHANNELS == 1
    result = CHANNEL(0);
#elif CHANNELS == 2
    result = (VOXEL)(CHANNEL(0), CHANNEL(1));
#elif CHANNELS == 3
    result = (VOXEL)(CHANNEL(0), CHANNEL(1), CHANNEL(2));
#else
    result = (VOXEL)(CHANNEL(0), CHANNEL(1), CHANNEL(2), CHANNEL(3));
#endif
    PROBE(result);
}
