// Poisson's equation, -laplace(u) = f, in a unit cube whose walls are at u = 0. Each step is a
// multigrid V-cycle, which cuts the residual about tenfold at any size.
//
//     voxslab run examples/multigrid.cl --size 128 --watch rr --out u=multigrid.png \
//         --axis z --colours signed

#pragma voxslab boundary odd
#pragma voxslab until rr <= 1e-18 * ff

// u2, f2 and r2 are the grid of half the size, and so on. The finest grid has no number.
#pragma voxslab size u2=/2
#pragma voxslab size u4=/4
#pragma voxslab size u8=/8
#pragma voxslab size u16=/16
#pragma voxslab size u32=/32
#pragma voxslab size u64=/64

#define SMOOTH(n) relax(u=u##n, f=f##n)*4
#define DOWN(n, m) SMOOTH(n), residual(u=u##n, f=f##n, r=r##n), coarsen(fine=r##n, u=u##m, f=f##m)
#define UP(m, n) correct(coarse=u##m, u=u##n), SMOOTH(n)
#pragma voxslab kernel DOWN(, 2), DOWN(2, 4), DOWN(4, 8), DOWN(8, 16), DOWN(16, 32), DOWN(32, 64), \
    (SMOOTH(64))*8, UP(64, 32), UP(32, 16), UP(16, 8), UP(8, 4), UP(4, 2), UP(2, ), measure

// One over the square of this grid's spacing.
#define W(axis) ((double)vxs_size.axis * vxs_size.axis)
#define RESIDUAL (f + W(x) * (u(-1,0,0) - 2 * u + u(1,0,0)) + W(y) * (u(0,-1,0) - 2 * u + u(0,1,0)) + \
                  W(z) * (u(0,0,-1) - 2 * u + u(0,0,1)))

// A place in the cube, from one in this voxel, and a grid's value there.
#define PLACE(within) ((convert_double3(vxs_pos) + (within)) / convert_double3(vxs_size))
#define SAMPLE(v, place) vxs_sample(v, (place) * convert_double3(vxs_size_of(v)) - 0.5)

// Adds two balls of opposite charge. For your own f alone, use --in f=FILE --set charge=0.
stencil init(inout double f, sum double ff, double charge = 100)
{
    f += distance(PLACE(0.5), (double3)(0.35, 0.4, 0.5)) < 0.12 ? charge : 0;
    f -= distance(PLACE(0.5), (double3)(0.65, 0.6, 0.5)) < 0.12 ? charge : 0;
    ff = f * f;
}

// Gauss-Seidel, on the red and the black voxels of a chequerboard in turn.
stencil relax(inout double u, in double f)
{
    if ((vxs_pos.x + vxs_pos.y + vxs_pos.z + vxs_run) % 2 == 0)
        u += RESIDUAL * (0.5 / (W(x) + W(y) + W(z)));
}

stencil residual(in double u, in double f, out double r) { r = RESIDUAL; }

// The coarser grid solves for a correction, from 0. Its f is the mean over each voxel's octants.
stencil coarsen(in double fine, out double u, out double f)
{
    u = 0;
    for (int i = 0; i < 8; i++)
        f += SAMPLE(fine, PLACE(0.25 + 0.5 * (double3)(i % 2, i / 2 % 2, i / 4))) / 8;
}

stencil correct(in double coarse, inout double u) { u += SAMPLE(coarse, PLACE(0.5)); }
stencil measure(in double u, in double f, sum double rr) { rr = RESIDUAL * RESIDUAL; }
