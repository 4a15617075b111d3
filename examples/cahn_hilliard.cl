// Cahn-Hilliard: a noisy mixture separates into two phases, c = -1 and c = 1. Time advances by
// Bogacki and Shampine's Runge-Kutta method, whose error estimate chooses the length of each step.
//
//     voxslab run examples/cahn_hilliard.cl --size 64 --out c=cahn_hilliard.png \
//         --picture raycast --opacity -0.1,0.1

#pragma voxslab boundary wrap
#pragma voxslab until t >= end

// k is the rate of change at the state u.
#define RATE(state, rate) potential(u=state), slope(k=rate)
#pragma voxslab kernel plan, RATE(c, k1), predict(k=k1), RATE(next, k2), predict(k=k2), RATE(next, k3), \
    combine, RATE(next, k4), estimate, judge, accept

#define LAPLACE(a) (a(-1,0,0) + a(1,0,0) + a(0,-1,0) + a(0,1,0) + a(0,0,-1) + a(0,0,1) - 6.0f * a)

stencil init(out float c, float mean = 0.0f) { c = mean + 0.1f * vxs_normal(0); }

stencil potential(in float u, out float mu) { mu = u * u * u - u - LAPLACE(u); }
stencil slope(in float mu, out float k) { k = LAPLACE(mu); }

once plan(float t, float wanted, out float dt, float end = 100) { dt = fmin(wanted, end - t); }

stencil predict(in float c, in float k, out float next, float dt)
{
    next = c + (vxs_run == 0 ? 0.5f : 0.75f) * dt * k;
}

stencil combine(in float c, in float k1, in float k2, in float k3, out float next, float dt)
{
    next = c + dt / 9 * (2 * k1 + 3 * k2 + 4 * k3);
}

// The difference between that step of third order and one of second order.
stencil estimate(in float k1, in float k2, in float k3, in float k4, float dt, max float error)
{
    error = fabs(dt / 72 * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * k4));
}

// A step whose error is too large is thrown away, and tried again shorter.
once judge(float error, float dt, out int is_good, inout float t, inout uint rejected,
           inout float wanted = 0.01f, float tolerance = 1e-3f)
{
    is_good = error <= tolerance;
    t += is_good ? dt : 0;
    rejected += !is_good;
    wanted = dt * clamp(0.9f * cbrt(tolerance / error), 0.2f, 2.0f);
}

stencil accept(inout float c, in float next, int is_good) { c = is_good ? next : c; }
