// D3Q19 lattice Boltzmann (BGK, pull) as 19 volumes: the yardstick for ../solvers/lbm_array.cl.
#include "common.cl"

#define EQ(w, cu) (w * rho * (base + cu * (3.0f + 4.5f * cu)))
stencil init(out float f0, out float f1, out float f2, out float f3, out float f4, out float f5, out float f6, out float f7, out float f8, out float f9, out float f10, out float f11, out float f12, out float f13, out float f14, out float f15, out float f16, out float f17, out float f18)
{
    const float rho = 1, ux = 0.1f * NOISE(0) - 0.05f, uy = 0.1f * NOISE(1) - 0.05f, uz = 0;
    const float base = 1 - 1.5f * (ux * ux + uy * uy);
    f0 = EQ(1.0f/3, (0.0f));
    f1 = EQ(1.0f/36, (-ux-uy));
    f2 = EQ(1.0f/36, (-ux-uz));
    f3 = EQ(1.0f/18, (-ux));
    f4 = EQ(1.0f/36, (-ux+uz));
    f5 = EQ(1.0f/36, (-ux+uy));
    f6 = EQ(1.0f/36, (-uy-uz));
    f7 = EQ(1.0f/18, (-uy));
    f8 = EQ(1.0f/36, (-uy+uz));
    f9 = EQ(1.0f/18, (-uz));
    f10 = EQ(1.0f/18, (+uz));
    f11 = EQ(1.0f/36, (+uy-uz));
    f12 = EQ(1.0f/18, (+uy));
    f13 = EQ(1.0f/36, (+uy+uz));
    f14 = EQ(1.0f/36, (+ux-uy));
    f15 = EQ(1.0f/36, (+ux-uz));
    f16 = EQ(1.0f/18, (+ux));
    f17 = EQ(1.0f/36, (+ux+uz));
    f18 = EQ(1.0f/36, (+ux+uy));
}
stencil collide(inout float f0, inout float f1, inout float f2, inout float f3, inout float f4, inout float f5, inout float f6, inout float f7, inout float f8, inout float f9, inout float f10, inout float f11, inout float f12, inout float f13, inout float f14, inout float f15, inout float f16, inout float f17, inout float f18, float omega = 1.6f)
{
    f1 = f1(1,1,0);
    f2 = f2(1,0,1);
    f3 = f3(1,0,0);
    f4 = f4(1,0,-1);
    f5 = f5(1,-1,0);
    f6 = f6(0,1,1);
    f7 = f7(0,1,0);
    f8 = f8(0,1,-1);
    f9 = f9(0,0,1);
    f10 = f10(0,0,-1);
    f11 = f11(0,-1,1);
    f12 = f12(0,-1,0);
    f13 = f13(0,-1,-1);
    f14 = f14(-1,1,0);
    f15 = f15(-1,0,1);
    f16 = f16(-1,0,0);
    f17 = f17(-1,0,-1);
    f18 = f18(-1,-1,0);
    const float rho = f0 + f1 + f2 + f3 + f4 + f5 + f6 + f7 + f8 + f9 + f10 + f11 + f12 + f13 + f14 + f15 + f16 + f17 + f18, inv = 1.0f / rho;
    const float ux = inv * ( - f1 - f2 - f3 - f4 - f5 + f14 + f15 + f16 + f17 + f18);
    const float uy = inv * ( - f1 + f5 - f6 - f7 - f8 + f11 + f12 + f13 - f14 + f18);
    const float uz = inv * ( - f2 + f4 - f6 + f8 - f9 + f10 - f11 + f13 - f15 + f17);
    const float base = 1 - 1.5f * (ux * ux + uy * uy + uz * uz);
    f0 += omega * (EQ(1.0f/3, (0.0f)) - f0);
    f1 += omega * (EQ(1.0f/36, (-ux-uy)) - f1);
    f2 += omega * (EQ(1.0f/36, (-ux-uz)) - f2);
    f3 += omega * (EQ(1.0f/18, (-ux)) - f3);
    f4 += omega * (EQ(1.0f/36, (-ux+uz)) - f4);
    f5 += omega * (EQ(1.0f/36, (-ux+uy)) - f5);
    f6 += omega * (EQ(1.0f/36, (-uy-uz)) - f6);
    f7 += omega * (EQ(1.0f/18, (-uy)) - f7);
    f8 += omega * (EQ(1.0f/36, (-uy+uz)) - f8);
    f9 += omega * (EQ(1.0f/18, (-uz)) - f9);
    f10 += omega * (EQ(1.0f/18, (+uz)) - f10);
    f11 += omega * (EQ(1.0f/36, (+uy-uz)) - f11);
    f12 += omega * (EQ(1.0f/18, (+uy)) - f12);
    f13 += omega * (EQ(1.0f/36, (+uy+uz)) - f13);
    f14 += omega * (EQ(1.0f/36, (+ux-uy)) - f14);
    f15 += omega * (EQ(1.0f/36, (+ux-uz)) - f15);
    f16 += omega * (EQ(1.0f/18, (+ux)) - f16);
    f17 += omega * (EQ(1.0f/36, (+ux+uz)) - f17);
    f18 += omega * (EQ(1.0f/36, (+ux+uy)) - f18);
}
