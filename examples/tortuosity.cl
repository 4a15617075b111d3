// The tortuosity of a porous volume: how much more it slows diffusion along x than straight pores
// would. Conjugate gradients find the steady concentration c. `solid` is any mask that is 0 in pores.
//
//     voxslab run examples/rock.cl --size 96 --out solid=rock.npy
//     voxslab run examples/tortuosity.cl --in solid=rock.npy --out c=tortuosity.png \
//         --axis z --colours ember

// c is 1 one voxel before the volume and 0 one voxel after it, so its correction p is 0 at both.
// Nothing passes through the other faces.
#pragma voxslab boundary reflect
#pragma voxslab boundary c=constant:1/constant:0,reflect,reflect
#pragma voxslab boundary p=constant:0,reflect,reflect
#pragma voxslab store solid=uint8
#pragma voxslab until residual < 1e-10

// The net flow into a pore from those beside it. It is 0 all through a closed pore, which stays empty.
#define FROM(u, x, y, z) (solid(x,y,z) > 0 ? 0 : u(x,y,z) - u)
#define INFLOW(u) (solid > 0 ? 0 : FROM(u, -1,0,0) + FROM(u, 1,0,0) + FROM(u, 0,-1,0) + \
                                   FROM(u, 0,1,0) + FROM(u, 0,0,-1) + FROM(u, 0,0,1))

stencil init(in float solid, in double c, out double r, out double p, sum double rr,
             sum double first_rr, sum double porosity)
{
    p = r = INFLOW(c);
    first_rr = rr = r * r;
    porosity = solid > 0 ? 0 : 1.0 / vxs_size.x / vxs_size.y / vxs_size.z;
}

stencil apply(in float solid, in double p, out double q, sum double pq)
{
    q = -INFLOW(p);
    pq = p * q;
}

once choose_length(double rr, double pq, out double alpha, out double last_rr)
{
    alpha = rr > 0 ? rr / pq : 0;
    last_rr = rr;
}

// `diffusivity` is the flow out of the last slice, over what it would be with no solid.
stencil advance(inout double c, inout double r, in double p, in double q, double alpha,
                sum double rr, sum double diffusivity)
{
    c += alpha * p;
    r -= alpha * q;
    rr = r * r;
    if (vxs_pos.x == vxs_size.x - 1)
        diffusivity = c * ((vxs_size.x + 1.0) / vxs_size.y / vxs_size.z);
}

// The tortuosity is infinite if no path leads through.
once assess(double rr, double last_rr, double first_rr, double porosity, double diffusivity,
            out double beta, out double residual, out double tortuosity)
{
    beta = rr > 0 ? rr / last_rr : 0;
    residual = rr > 0 ? sqrt(rr / first_rr) : 0;
    tortuosity = diffusivity > 0 ? porosity / diffusivity : INFINITY;
}

stencil turn(inout double p, in double r, double beta) { p = r + beta * p; }
