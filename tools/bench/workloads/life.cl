// A 27-point cellular automaton, which may be stored as uint8.
#include "common.cl"

stencil init(out float u) { u = NOISE(0) > 0.7f; }

reach(1) stencil life(inout float u)
{
    float n = -u;
    for (int k = -1; k <= 1; k++)
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++)
                n += u(i,j,k);
    u = n == 5 || (u > 0 && n == 4) || n == 8;
}
