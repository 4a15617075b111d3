// The stencils of tools/bench/stencils.cl in double precision.
#include "bench/window.h"

static double centre(const bench_window *w, int component)
{
    return bench_neighbour(w, component, 0, 0, 0);
}

static double six_at(const bench_window *w, int component, int distance)
{
    double sum = 0;
    for (int d = -distance; d <= distance; d += 2 * distance)
        sum += bench_neighbour(w, component, d, 0, 0) + bench_neighbour(w, component, 0, d, 0) +
               bench_neighbour(w, component, 0, 0, d);
    return sum;
}

static double laplace(const bench_window *w, int component)
{
    return six_at(w, component, 1) - 6 * centre(w, component);
}

static void identity(const bench_window *w, double *next)
{
    next[0] = centre(w, 0);
}

static void heat(const bench_window *w, double *next)
{
    next[0] = centre(w, 0) + 0.1 * laplace(w, 0);
}

static void heat_rgba(const bench_window *w, double *next)
{
    for (int channel = 0; channel < 4; channel++)
        next[channel] = centre(w, channel) + 0.1 * laplace(w, channel);
}

static void gray_scott(const bench_window *w, double *next)
{
    const double u = centre(w, 0), v = centre(w, 1), feed = 0.04, kill = 0.06;
    next[0] = u + 0.1 * laplace(w, 0) - u * v * v + feed * (1 - u);
    next[1] = v + 0.05 * laplace(w, 1) + u * v * v - (feed + kill) * v;
}

static void dense27(const bench_window *w, double *next)
{
    next[0] = 0;
    for (int i = 0; i < 27; i++)
        next[0] += (i + 1) / 378.0 * bench_neighbour(w, 0, i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1);
}

static void wave25(const bench_window *w, double *next)
{
    static const double weights[] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
    double curvature = 3 * weights[0] * centre(w, 0);
    for (int distance = 1; distance <= 4; distance++)
        curvature += weights[distance] * six_at(w, 0, distance);
    next[0] = 2 * centre(w, 0) - centre(w, 1) + 0.1 * curvature;
    next[1] = centre(w, 0);
}

// Name, fields, channels, reach, tolerance. A wave does not damp its rounding errors.
const bench_stencil bench_identity = {NULL, 1, 1, 0, 0, .reference = identity};
const bench_stencil bench_heat = {"heat", 1, 1, 1, 1e-5, .reference = heat};
const bench_stencil bench_heat_rgba = {"heat_rgba", 1, 4, 1, 1e-5, .reference = heat_rgba};
const bench_stencil bench_gray_scott = {"gray_scott", 2, 1, 1, 1e-5, .reference = gray_scott};
const bench_stencil bench_dense27 = {"dense27", 1, 1, 1, 1e-5, .reference = dense27};
const bench_stencil bench_dense27_fma = {"dense27_fma", 1, 1, 1, 1e-5, .reference = dense27};
const bench_stencil bench_wave25 = {"wave25", 2, 1, 4, 1e-4, .reference = wave25};
