// Cases for fused steps. They are light enough for any device to fuse, and cover what the other
// cases do not.
#include "cases.h"

#define NEAR(field, dx, dy, dz) ref_near(cell, field, 0, dx, dy, dz)

static void drift(ref_cell *cell)
{
    const int last = (int)cell->old[0].channels - 1;
    for (int c = 0; c <= last; c++)
        cell->value[0][c] =
            0.7f * ref_near(cell, 0, c, -1, 1, -1) + 0.3f * ref_near(cell, 0, last - c, 1, -1, 1);
}

#define DRIFT_CASE(n, reversed)                                                                    \
    {                                                                                              \
        .name = "drift" #n,                                                                        \
        .source = "stencil drift" #n "(inout float" #n " u)\n"                                     \
                  "{\n"                                                                            \
                  "    u = 0.7f * u(-1,1,-1) + 0.3f * u(1,-1,1)." reversed ";\n"                   \
                  "}\n",                                                                           \
        .fields = {{"u", n, 0}}, .stages = {{drift, 1}},                                           \
    }

const ref_case ref_drift2 = DRIFT_CASE(2, "yx");
const ref_case ref_drift3 = DRIFT_CASE(3, "zyx");
const ref_case ref_drift4 = DRIFT_CASE(4, "wzyx");

static void corners(ref_cell *cell)
{
    cell->value[0][0] = 0.4f * NEAR(0, -2, 2, -2) + 0.3f * NEAR(0, 2, -2, 2) +
                        0.2f * NEAR(0, 1, 2, -1) + 0.1f * NEAR(0, -2, -1, 0);
}

// A box of reach 2 in four taps.
const ref_case ref_corners = {
    .name = "corners",
    .source = "stencil corners(inout float u)\n"
              "{\n"
              "    u = 0.4f * u(-2,2,-2) + 0.3f * u(2,-2,2)\n"
              "      + 0.2f * u(1,2,-1) + 0.1f * u(-2,-1,0);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{corners, 1}},
};

static void ripple(ref_cell *cell)
{
    const float u = NEAR(0, 0, 0, 0);
    cell->value[0][0] =
        0.5f * NEAR(0, -2, 1, 0) + 0.3f * NEAR(0, 1, -1, 0) + 0.2f * cell->value[1][0];
    cell->value[1][0] = u;
}

// `u` has no reach along z. `previous` has none at all, so single steps write it in place.
const ref_case ref_ripple = {
    .name = "ripple",
    .source = "stencil ripple(inout float u, inout float previous)\n"
              "{\n"
              "    float next = 0.5f * u(-2,1,0) + 0.3f * u(1,-1,0) + 0.2f * previous;\n"
              "    previous = u;\n"
              "    u = next;\n"
              "}\n",
    .fields = {{"u", 1, 0}, {"previous", 1, 0}},
    .stages = {{ripple, 1}},
};

static void forced(ref_cell *cell)
{
    cell->value[0][0] = 0.5f * cell->value[0][0] + 0.3f * NEAR(1, 1, 0, -1) +
                        0.2f * NEAR(1, -1, 1, 1) + (float)(cell->step % 4u);
    cell->value[2][0] = cell->value[0][0] - NEAR(0, 0, 0, 0);
}

// Only the volume that is not written has neighbours.
const ref_case ref_forced = {
    .name = "forced",
    .source = "stencil forced(inout float u, in float force, out float change)\n"
              "{\n"
              "    u = 0.5f * u + 0.3f * force(1,0,-1) + 0.2f * force(-1,1,1)\n"
              "      + (float)(vxs_step % 4u);\n"
              "    change = u - u(0,0,0);\n"
              "}\n",
    .fields = {{"u", 1, 0}, {"force", 1, 0}, {"change", 1, 0}},
    .stages = {{forced, 1}},
};

static void decay(ref_cell *cell)
{
    cell->value[0][0] = 0.75f * cell->value[0][0] + (float)((cell->step + (uint32_t)cell->x) % 16u);
}

// Without any reach, even fused steps run in place.
const ref_case ref_decay = {
    .name = "decay",
    .source = "stencil decay(inout float u)\n"
              "{\n"
              "    u = 0.75f * u + (float)((vxs_step + (uint)vxs_pos.x) % 16u);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{decay, 1}},
};
