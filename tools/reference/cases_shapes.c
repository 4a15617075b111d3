// Except in heat, each neighbour has a different weight, so that reading a wrong neighbour changes
// the result.
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "cases.h"

#define U(dx, dy, dz) ref_near(cell, 0, 0, dx, dy, dz)

static void heat(ref_cell *cell)
{
    cell->value[0][0] += 0.1f * (U(-1, 0, 0) + U(1, 0, 0) + U(0, -1, 0) + U(0, 1, 0) + U(0, 0, -1) +
                                 U(0, 0, 1) - 6.0f * U(0, 0, 0));
}

const ref_case ref_heat = {
    .name = "heat",
    .source = "stencil heat(inout float u, float rate = 0.1f)\n"
              "{\n"
              "    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0)\n"
              "                 + u(0,0,-1) + u(0,0,1) - 6.0f * u);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{heat, 1}},
};

static const float wind[3] = {0.31f, 0.23f, 0.17f};

static void upwind(ref_cell *cell)
{
    const float u = U(0, 0, 0);
    cell->value[0][0] =
        u - wind[0] * (u - U(-1, 0, 0)) - wind[1] * (u - U(0, 1, 0)) - wind[2] * (u - U(0, 0, -1));
}

const ref_case ref_upwind = {
    .name = "upwind",
    .source = "stencil upwind(inout float u, float3 wind)\n"
              "{\n"
              "    u = u - wind.x * (u - u(-1,0,0)) - wind.y * (u - u(0,1,0))\n"
              "          - wind.z * (u - u(0,0,-1));\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .arguments = {{"wind", VXS_PARAM_FLOAT, 3, wind}},
    .stages = {{upwind, 1}},
};

// MinGW's fmaf() rounds twice. In double the product is exact, and a sum that is rounded to odd
// then rounds to the right float.
static float fused_multiply_add(float a, float b, float c)
{
    const double product = (double)a * b, sum = product + c, part = sum - product;
    const double error = (product - (sum - part)) + (c - part);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    const bool is_final = !isfinite(sum) || error == 0 || bits % 2 == 1;
    return (float)(is_final ? sum : nextafter(sum, error > 0 ? INFINITY : -INFINITY));
}

static void lopsided(ref_cell *cell)
{
    float u = 0.4f * U(3, 0, 0);
    u = fused_multiply_add(0.3f, U(-1, 1, -2), u);
    cell->value[0][0] = u + (0.2f * U(2, -1, 1) + 0.1f * U(0, 0, 0));
}

// Also checks that u(0,0,0) keeps the old value after `u` has been assigned.
const ref_case ref_lopsided = {
    .name = "lopsided",
    .source = "#define FAR 3\n"
              "stencil lopsided(inout float u)\n"
              "{\n"
              "    u = 0.4f * u(FAR,0,0);\n"
              "    u = fma(0.3f, u(-1, FAR - 2, -(1 + 1)), u);\n"
              "    u += 0.2f * u(2,-1,1) + 0.1f * u(0,0,0);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{lopsided, 1}},
};

static float arms(const ref_cell *cell, int r)
{
    return 0.11f * U(-r, 0, 0) + 0.13f * U(r, 0, 0) + 0.15f * U(0, -r, 0) + 0.17f * U(0, r, 0) +
           0.21f * U(0, 0, -r) + 0.23f * U(0, 0, r);
}

#define ARMS_SOURCE                                                                                \
    "#define ARMS(v, r) (0.11f * v(-r,0,0) + 0.13f * v(r,0,0) + 0.15f * v(0,-r,0) \\\n"            \
    "                  + 0.17f * v(0,r,0) + 0.21f * v(0,0,-r) + 0.23f * v(0,0,r))\n"

static void star2(ref_cell *cell)
{
    cell->value[0][0] = 0.5f * U(0, 0, 0) + 0.3f * arms(cell, 1) + 0.2f * arms(cell, 2);
}

const ref_case ref_star2 = {
    .name = "star2",
    .source = ARMS_SOURCE "stencil star2(inout float u)\n"
                          "{\n"
                          "    u = 0.5f * u + 0.3f * ARMS(u, 1) + 0.2f * ARMS(u, 2);\n"
                          "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{star2, 1}},
};

static float row(const ref_cell *cell, int y, int z)
{
    return 0.2f * U(-1, y, z) + 0.5f * U(0, y, z) + 0.3f * U(1, y, z);
}

static float plane(const ref_cell *cell, int z)
{
    return 0.35f * row(cell, -1, z) + 0.4f * row(cell, 0, z) + 0.25f * row(cell, 1, z);
}

static void box1(ref_cell *cell)
{
    cell->value[0][0] = 0.15f * plane(cell, -1) + 0.45f * plane(cell, 0) + 0.4f * plane(cell, 1);
}

const ref_case ref_box1 = {
    .name = "box1",
    .source = "#define ROW(y, z) (0.2f * u(-1,y,z) + 0.5f * u(0,y,z) + 0.3f * u(1,y,z))\n"
              "#define PLANE(z) (0.35f * ROW(-1, z) + 0.4f * ROW(0, z) + 0.25f * ROW(1, z))\n"
              "stencil box1(inout float u)\n"
              "{\n"
              "    u = 0.15f * PLANE(-1) + 0.45f * PLANE(0) + 0.4f * PLANE(1);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{box1, 1}},
};

// Five weights for each of x, y and z.
static const float weights[15] = {0.05f, 0.25f, 0.4f,  0.2f,  0.1f,  0.12f, 0.18f, 0.33f,
                                  0.28f, 0.09f, 0.07f, 0.22f, 0.37f, 0.19f, 0.15f};

static void box2(ref_cell *cell)
{
    float sum = 0;
    for (int z = -2; z <= 2; z++)
        for (int y = -2; y <= 2; y++)
            for (int x = -2; x <= 2; x++)
                sum += weights[2 + x] * weights[7 + y] * weights[12 + z] * U(x, y, z);
    cell->value[0][0] = sum;
}

const ref_case ref_box2 = {
    .name = "box2",
    .source = "reach(2) stencil box2(inout float u, constant float *w)\n"
              "{\n"
              "    float sum = 0.0f;\n"
              "    for (int z = -2; z <= 2; z++)\n"
              "        for (int y = -2; y <= 2; y++)\n"
              "            for (int x = -2; x <= 2; x++)\n"
              "                sum += w[2 + x] * w[7 + y] * w[12 + z] * u(x,y,z);\n"
              "    u = sum;\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .arguments = {{"w", VXS_PARAM_FLOAT, REF_COUNT(weights), weights}},
    .stages = {{box2, 1}},
};

static const int32_t planar_radius = 2;

static void planar(ref_cell *cell)
{
    for (int channel = 0; channel < 2; channel++) {
        float sum = 0;
        for (int y = -1; y <= 1; y++)
            for (int x = -planar_radius; x <= planar_radius; x++)
                sum += weights[2 + x] * weights[7 + y] * ref_near(cell, 0, channel, x, y, 0);
        cell->value[1][channel] = sum;
    }
}

// The compiler cannot unroll this loop.
const ref_case ref_planar = {
    .name = "planar",
    .source = "reach(2,1,0) stencil planar(in float2 u, out float2 sum, constant float *w, int r)\n"
              "{\n"
              "    for (int y = -1; y <= 1; y++)\n"
              "        for (int x = -r; x <= r; x++)\n"
              "            sum += w[2 + x] * w[7 + y] * u(x,y,0);\n"
              "}\n",
    .fields = {{"u", 2, 0}, {"sum", 2, 0}},
    .arguments = {{"w", VXS_PARAM_FLOAT, REF_COUNT(weights), weights},
                  {"r", VXS_PARAM_INT, 1, &planar_radius}},
    .stages = {{planar, 1}},
};

static void wave(ref_cell *cell)
{
    const float u = U(0, 0, 0), previous = cell->value[1][0], speed = cell->value[2][0];
    const float curvature = 1.6f * arms(cell, 1) - 0.2f * arms(cell, 2) + 0.025f * arms(cell, 3) -
                            0.002f * arms(cell, 4) - 1.423f * u;
    cell->value[0][0] = 1.5f * u - 0.5f * previous + 0.001f * speed * curvature;
    cell->value[1][0] = u;
}

const ref_case ref_wave = {
    .name = "wave",
    .source = ARMS_SOURCE
    "stencil wave(inout float u, inout float previous, in float speed)\n"
    "{\n"
    "    float curvature = 1.6f * ARMS(u, 1) - 0.2f * ARMS(u, 2) + 0.025f * ARMS(u, 3)\n"
    "                    - 0.002f * ARMS(u, 4) - 1.423f * u;\n"
    "    float next = 1.5f * u - 0.5f * previous + 0.001f * speed * curvature;\n"
    "    previous = u;\n"
    "    u = next;\n"
    "}\n",
    .fields = {{"u", 1, 0}, {"previous", 1, 0}, {"speed", 1, 0}},
    .stages = {{wave, 1}},
};

static void distant(ref_cell *cell)
{
    cell->value[0][0] =
        0.4f * U(19, 0, 0) + 0.3f * U(-6, -15, 0) + 0.2f * U(0, 11, 12) + 0.1f * U(-37, 0, -9);
}

// The reach is longer than most axes, so the boundary rule applies repeatedly.
const ref_case ref_distant = {
    .name = "distant",
    .source = "stencil distant(inout float u)\n"
              "{\n"
              "    u = 0.4f * u(19,0,0) + 0.3f * u(-6,-15,0) + 0.2f * u(0,11,12)\n"
              "      + 0.1f * u(-37,0,-9);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{distant, 1}},
    .may_run_direct = true,
};

static void indexed(ref_cell *cell)
{
    const float around[4] = {U(-1, 0, 0), U(1, 0, 0), U(0, 1, 0), U(0, 0, -1)};
    cell->value[0][0] = around[(int)U(0, 0, 0) & 3];
}

// A private array under a computed index must not be shared between the lanes of a vector loop.
const ref_case ref_indexed = {
    .name = "indexed",
    .source = "stencil indexed(inout float u)\n"
              "{\n"
              "    float around[4] = {u(-1,0,0), u(1,0,0), u(0,1,0), u(0,0,-1)};\n"
              "    u = around[(int)u & 3];\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{indexed, 1}},
};
