// Heat with one rate, and with a rate from a coarse grid.
#pragma voxslab size coarse=/8

#define LAPLACE(u) (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0f * u)

stencil plain(inout float u, float rate = 0.1f) { u += rate * LAPLACE(u); }

stencil graded(inout float u, in float coarse) { u += vxs_at(coarse, vxs_pos / 8) * LAPLACE(u); }
