// Conjugate gradients for Poisson's equation. An iteration reads or writes a volume 11 times.
#pragma voxslab boundary constant
#pragma voxslab until rr < 1e-12f

#ifndef REAL
#define REAL float
#endif

stencil init(out REAL r, out REAL p, sum REAL rr)
{
    r = p = vxs_normal(0);
    rr = r * r;
}

stencil apply(in REAL p, out REAL q, sum REAL pq)
{
    q = 6 * p - (p(-1,0,0) + p(1,0,0) + p(0,-1,0) + p(0,1,0) + p(0,0,-1) + p(0,0,1));
    pq = p * q;
}

once stride(REAL rr, REAL pq, out REAL alpha, out REAL before)
{
    alpha = rr / pq;
    before = rr;
}

stencil advance(inout REAL x, inout REAL r, in REAL p, in REAL q, REAL alpha, sum REAL rr)
{
    x += alpha * p;
    r -= alpha * q;
    rr = r * r;
}

once ratio(REAL rr, REAL before, out REAL beta) { beta = rr / before; }

stencil turn(inout REAL p, in REAL r, REAL beta) { p = r + beta * p; }
