// A porous volume for tortuosity.cl: a mask that is 1 where blurred noise is high. Each --seed gives
// another.
//
//     voxslab run examples/rock.cl --size 96 --out solid=rock.npy

#pragma voxslab boundary wrap
#pragma voxslab store solid=uint8

stencil init(out float u) { u = vxs_normal(0); }

repeat(24) stencil blur(inout float u)
{
    u = 0.25f * u + 0.125f * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1));
}

stencil measure(in float u, sum float variance)
{
    variance = u * u / vxs_size.x / vxs_size.y / vxs_size.z;
}

// `level` is in standard deviations. At 0, half of the volume is pores.
stencil harden(in float u, out uint solid, float variance, float level = 0)
{
    solid = u > level * sqrt(variance);
}
