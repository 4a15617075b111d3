#include "cases.h"

#define NEAR(field, dx, dy, dz) ref_near(cell, field, 0, dx, dy, dz)

#define LAPLACE_SOURCE                                                                             \
    "#define LAPLACE(f) (f(-1,0,0) + f(1,0,0) + f(0,-1,0) + f(0,1,0) + f(0,0,-1) + f(0,0,1) \\\n"  \
    "                    - 6.0f * f(0,0,0))\n"

static float laplace(const ref_cell *cell, int f)
{
    return NEAR(f, -1, 0, 0) + NEAR(f, 1, 0, 0) + NEAR(f, 0, -1, 0) + NEAR(f, 0, 1, 0) +
           NEAR(f, 0, 0, -1) + NEAR(f, 0, 0, 1) - 6.0f * NEAR(f, 0, 0, 0);
}

static void react(ref_cell *cell)
{
    const float u = cell->value[0][0], v = cell->value[1][0], rate = 1e-6f * u * v * v;
    cell->value[0][0] += 0.12f * laplace(cell, 0) - rate + 0.04f * (255.0f - u);
    cell->value[1][0] += 0.06f * laplace(cell, 1) + rate - 0.1f * v;
}

// Gray-Scott, scaled to the range of the test data.
const ref_case ref_react = {
    .name = "react",
    .source = LAPLACE_SOURCE "float reaction(float u, float v) { return 1e-6f * u * v * v; }\n"
                             "stencil react(inout float u, inout float v)\n"
                             "{\n"
                             "    float rate = reaction(u, v);\n"
                             "    u += 0.12f * LAPLACE(u) - rate + 0.04f * (255.0f - u);\n"
                             "    v += 0.06f * LAPLACE(v) + rate - 0.1f * v;\n"
                             "}\n",
    .fields = {{"u", 1, 0}, {"v", 1, 0}},
    .stages = {{react, 1}},
};

static void channels(ref_cell *cell)
{
    // Field f has f + 1 channels, and takes in the last channel of the next field.
    for (int f = 0; f < 4; f++) {
        const int next = (f + 1) % 4;
        for (int c = 0; c <= f; c++)
            cell->value[f][c] = 0.5f * ref_near(cell, f, c, -1, 1, -1) +
                                0.25f * ref_near(cell, f, f - c, 1, -1, 1) +
                                0.25f * ref_near(cell, next, next, 0, 0, 0);
    }
}

// Two opposite corners reach across all six faces.
const ref_case ref_channels = {
    .name = "channels",
    .source = "stencil channels(inout float a, inout float2 b, inout float3 c, inout float4 d)\n"
              "{\n"
              "    a = 0.5f * a(-1,1,-1) + 0.25f * a(1,-1,1) + 0.25f * b.y;\n"
              "    b = 0.5f * b(-1,1,-1) + 0.25f * b(1,-1,1).yx + 0.25f * c.z;\n"
              "    c = 0.5f * c(-1,1,-1) + 0.25f * c(1,-1,1).zyx + 0.25f * d.w;\n"
              "    d = 0.5f * d(-1,1,-1) + 0.25f * d(1,-1,1).wzyx + 0.25f * a(0,0,0);\n"
              "}\n",
    .fields = {{"a", 1, 0}, {"b", 2, 0}, {"c", 3, 0}, {"d", 4, 0}},
    .stages = {{channels, 1}},
};

static void roles(ref_cell *cell)
{
    const float slope = NEAR(0, 1, 0, 0) - NEAR(0, 0, -1, 1);
    const float *local = cell->value[1];
    cell->value[2][0] = 0;
    cell->value[2][1] = slope;
    cell->value[2][2] = local[0];
    cell->value[3][0] = 0.5f * cell->value[3][0] + 0.25f * local[1];
    cell->value[4][0] += 0.125f * slope;
    cell->value[5][0] = 0;
}

// An `out` starts at zero whatever it held, and so does one that the body never names.
const ref_case ref_roles = {
    .name = "roles",
    .source = "stencil roles(in float around, in float2 here, out float3 result,\n"
              "              inout float kept, inout float total, out float wiped)\n"
              "{\n"
              "    float slope = around(1,0,0) - around(0,-1,1);\n"
              "    result.y = slope;\n"
              "    result.z = here.x;\n"
              "    kept = 0.5f * kept + 0.25f * here.y;\n"
              "    total += 0.125f * slope;\n"
              "}\n",
    .fields = {{"around", 1, 0},
               {"here", 2, 0},
               {"result", 3, 0},
               {"kept", 1, 0},
               {"total", 1, REF_UNTOUCHED},
               {"wiped", 1, 0}},
    .stages = {{roles, 1}},
};

static float flux(const ref_cell *cell, int dx, int dy, int dz)
{
    return (NEAR(1, dx, dy, dz) + NEAR(1, 0, 0, 0)) * (NEAR(0, dx, dy, dz) - NEAR(0, 0, 0, 0));
}

static void conduct(ref_cell *cell)
{
    cell->value[0][0] +=
        2e-4f * (flux(cell, -1, 0, 0) + flux(cell, 1, 0, 0) + flux(cell, 0, -1, 0) +
                 flux(cell, 0, 1, 0) + flux(cell, 0, 0, -1) + flux(cell, 0, 0, 1));
}

const ref_case ref_conduct = {
    .name = "conduct",
    .source = "#define FLUX(x, y, z) ((k(x,y,z) + k) * (u(x,y,z) - u))\n"
              "stencil conduct(inout float u, in float k)\n"
              "{\n"
              "    u += 2e-4f * (FLUX(-1,0,0) + FLUX(1,0,0) + FLUX(0,-1,0) + FLUX(0,1,0)\n"
              "                  + FLUX(0,0,-1) + FLUX(0,0,1));\n"
              "}\n",
    .fields = {{"u", 1, 0}, {"k", 1, 0}},
    .stages = {{conduct, 1}},
};

static const int32_t position_mix[3] = {3, -5, 7};
static const uint32_t position_salt = 4000000007u;

static void position(ref_cell *cell)
{
    const uint32_t *size = cell->old[0].size;
    const int place =
        cell->x * position_mix[0] + cell->y * position_mix[1] + cell->z * position_mix[2];
    const uint32_t hash =
        (uint32_t)place + size[0] + 11 * size[1] + 17 * size[2] + cell->step * position_salt;
    cell->value[0][0] = 0.5f * NEAR(0, 1, -1, 1) + (float)(hash % 127u);
}

const ref_case ref_position = {
    .name = "position",
    .source = "stencil position(inout float u, int3 factor, uint salt)\n"
              "{\n"
              "    int3 place = vxs_pos * factor;\n"
              "    uint hash = (uint)(place.x + place.y + place.z + vxs_size.x + 11 * vxs_size.y\n"
              "                       + 17 * vxs_size.z) + vxs_step * salt;\n"
              "    u = 0.5f * u(1,-1,1) + (float)(hash % 127u);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .arguments = {{"factor", VXS_PARAM_INT, 3, position_mix},
                  {"salt", VXS_PARAM_UINT, 1, &position_salt}},
    .stages = {{position, 1}},
};

static void early(ref_cell *cell)
{
    float *u = cell->value[0], *mark = cell->value[1];
    *mark = 0;
    if (*u < 40.0f)
        return;
    *mark = 1;
    *u = 0.75f * NEAR(0, -1, 0, 0);
    if (NEAR(0, 0, 1, -1) > 150.0f)
        return;
    *mark = 2;
    *u += 0.25f * NEAR(0, 1, 0, 1);
}

const ref_case ref_early = {
    .name = "early",
    .source = "stencil early(inout float u, out float mark)\n"
              "{\n"
              "    if (u < 40.0f)\n"
              "        return;\n"
              "    mark = 1.0f;\n"
              "    u = 0.75f * u(-1,0,0);\n"
              "    for (int i = 0; i < 2; i++)\n"
              "        if (u(0,1,-1) > 150.0f) { return; }\n"
              "    mark = 2.0f;\n"
              "    u += 0.25f * u(1,0,1);\n"
              "}\n",
    .fields = {{"u", 1, 0}, {"mark", 1, 0}},
    .stages = {{early, 1}},
};

static void relax(ref_cell *cell)
{
    cell->value[0][0] = 0.4f * NEAR(0, -1, 0, 0) + 0.3f * NEAR(0, 0, 1, 0) +
                        0.2f * NEAR(0, 0, 0, 1) + 0.1f * NEAR(1, 0, 0, 0) +
                        (float)(cell->step % 8u);
}

// `vxs_step` counts whole passes, so it stays the same over the repeats.
#define RELAX_SOURCE                                                                               \
    "repeat(5) stencil relax(inout float p, in float source)\n"                                    \
    "{\n"                                                                                          \
    "    p = 0.4f * p(-1,0,0) + 0.3f * p(0,1,0) + 0.2f * p(0,0,1) + 0.1f * source\n"               \
    "      + (float)(vxs_step % 8u);\n"                                                            \
    "}\n"

const ref_case ref_repeated = {
    .name = "repeated",
    .source = RELAX_SOURCE,
    .sequence = "repeated:relax",
    .fields = {{"p", 1, 0}, {"source", 1, 0}},
    .stages = {{relax, 5}},
};

static const float sequence_scale = 0.375f;

static void diverge(ref_cell *cell)
{
    cell->value[1][0] =
        sequence_scale * (ref_near(cell, 2, 0, 1, 0, 0) + ref_near(cell, 2, 1, 0, 1, 0));
}

static void project(ref_cell *cell)
{
    cell->value[2][0] -= sequence_scale * (NEAR(0, 0, 0, 0) - NEAR(0, -1, 0, 0));
    cell->value[2][1] -= sequence_scale * (NEAR(0, 0, 0, 0) - NEAR(0, 0, -1, 0));
}

const ref_case ref_sequence = {
    .name = "sequence",
    .source = RELAX_SOURCE "stencil diverge(in float2 v, out float source, float scale)\n"
                           "{\n"
                           "    source = scale * (v(1,0,0).x + v(0,1,0).y);\n"
                           "}\n"
                           "stencil project(float scale, in float p, inout float2 v)\n"
                           "{\n"
                           "    v -= scale * (p - (float2)(p(-1,0,0), p(0,-1,0)));\n"
                           "}\n",
    .sequence = "sequence:diverge,sequence:relax*3,sequence:project",
    .fields = {{"p", 1, 0}, {"source", 1, 0}, {"v", 2, 0}},
    .arguments = {{"scale", VXS_PARAM_FLOAT, 1, &sequence_scale}},
    .stages = {{diverge, 1}, {relax, 3}, {project, 1}},
};

static void store(ref_cell *cell)
{
    for (int f = 1; f <= 5; f++)
        cell->value[f][0] = cell->value[0][0];
}

// Five outputs, since ref_vary() gives five fields in a row the five stored types.
const ref_case ref_store = {
    .name = "store",
    .source = "stencil store(in float value, out float a, out float b, out float c, out float d,\n"
              "              out float e)\n"
              "{\n"
              "    a = b = c = d = e = value;\n"
              "}\n",
    .fields = {{"value", 1, REF_FLOAT32 | REF_EXTREMES},
               {"a", 1, 0},
               {"b", 1, 0},
               {"c", 1, 0},
               {"d", 1, 0},
               {"e", 1, 0}},
    .stages = {{store, 1}},
};
