#include <math.h>

#include "cases.h"

// About 30 units in the last place of the largest voxel. Hardware interpolation, whose weights come
// in steps of 1/256, would be 500 times worse.
#define SAMPLE_TOLERANCE 1e-3f

static const int32_t unknown_shift = -7;

static void unknown(ref_cell *cell)
{
    cell->value[0][0] = 0.75f * ref_near(cell, 0, 0, unknown_shift, cell->x % 5, -cell->y) +
                        0.25f * ref_near(cell, 0, 0, 1, 0, 0);
}

const ref_case ref_unknown = {
    .name = "unknown",
    .source = "stencil unknown(inout float u, int shift)\n"
              "{\n"
              "    u = 0.75f * u(shift, vxs_pos.x % 5, -vxs_pos.y) + 0.25f * u(1,0,0);\n"
              "}\n",
    .fields = {{"u", 1, 0}},
    .arguments = {{"shift", VXS_PARAM_INT, 1, &unknown_shift}},
    .stages = {{unknown, 1}},
    .only_schedule = VXS_SCHEDULE_DIRECT,
};

static const int32_t gather_ends[2] = {INT32_MIN, INT32_MAX};

static void gather(ref_cell *cell)
{
    const ref_volume *u = &cell->old[0], *table = &cell->old[1];
    const int x = cell->x, y = cell->y, z = cell->z;
    const int distant[3] = {x % 2 ? INT32_MIN + x : x, y % 2 ? INT32_MAX - (y - 1) : y,
                            z % 3 == 1 ? INT32_MIN + (z - 1) : z};
    for (int c = 0; c < 2; c++)
        cell->value[0][c] = 0.5f * ref_at(u, z, x, y, c) +
                            0.3f * ref_at(table, 3 * x - 9, 3 * y - 9, 3 * z - 9, c) +
                            0.2f * ref_at(table, distant[0], distant[1], distant[2], c + 1);
}

const ref_case ref_gather = {
    .name = "gather",
    .source = "stencil gather(inout float2 u, in float3 table, int2 ends)\n"
              "{\n"
              "    int3 p = vxs_pos;\n"
              "    int3 distant = (int3)(p.x % 2 ? ends.x + p.x : p.x,\n"
              "                          p.y % 2 ? ends.y - (p.y - 1) : p.y,\n"
              "                          p.z % 3 == 1 ? ends.x + (p.z - 1) : p.z);\n"
              "    u = 0.5f * vxs_at(u, p.zxy) + 0.3f * vxs_at(table, 3 * p - 9).xy\n"
              "      + 0.2f * vxs_at(table, distant).yz;\n"
              "}\n",
    .fields = {{"u", 2, 0}, {"table", 3, REF_OTHER_SIZE}},
    .arguments = {{"ends", VXS_PARAM_INT, 2, gather_ends}},
    .stages = {{gather, 1}},
    .only_schedule = VXS_SCHEDULE_DIRECT,
};

static void promised(ref_cell *cell)
{
    const int turn = (cell->x + cell->y + cell->z) % 3 - 1;
    cell->value[0][0] =
        0.75f * ref_near(cell, 0, 0, turn, -turn, 1) + 0.25f * ref_near(cell, 0, 0, -1, 0, turn);
}

const ref_case ref_promised = {
    .name = "promised",
    .source =
        "reach(1) stencil promised(inout float u)\n"
        "{\n"
        "    int turn = (vxs_pos.x + vxs_pos.y + vxs_pos.z) % 3 - 1;\n"
        "    u = 0.75f * vxs_at(u, vxs_pos + (int3)(turn, -turn, 1)) + 0.25f * u(-1,0,turn);\n"
        "}\n",
    .fields = {{"u", 1, 0}},
    .stages = {{promised, 1}},
};

static void resample(ref_cell *cell)
{
    const float x = (float)cell->x, y = (float)cell->y, z = (float)cell->z;
    const float place[3] = {0.7f * x - 2.3f, 1.3f * y - 1.6f, 0.9f * z + 0.1f * x - 1.1f};
    cell->value[0][0] = ref_sample(&cell->old[1], place, 0);
    for (int c = 0; c < 3; c++)
        cell->value[0][c + 1] = ref_sample(&cell->old[2], place, c + 1);
}

const ref_case ref_resample = {
    .name = "resample",
    .source = "stencil resample(out float4 result, in float grey, in float4 colour)\n"
              "{\n"
              "    float3 p = convert_float3(vxs_pos);\n"
              "    p = (float3)(0.7f * p.x - 2.3f, 1.3f * p.y - 1.6f,\n"
              "                 0.9f * p.z + 0.1f * p.x - 1.1f);\n"
              "    result = (float4)(vxs_sample(grey, p), vxs_sample(colour, p).yzw);\n"
              "}\n",
    .fields = {{"result", 4, REF_FLOAT32}, {"grey", 1, REF_OTHER_SIZE}, {"colour", 4, 0}},
    .stages = {{resample, 1}},
    .only_schedule = VXS_SCHEDULE_DIRECT,
    .tolerance = SAMPLE_TOLERANCE,
};

static void wild(ref_cell *cell)
{
    const float *p = cell->value[1];
    const bool tame = fabsf(p[0]) < 1e6f && fabsf(p[1]) < 1e6f && fabsf(p[2]) < 1e6f;
    cell->value[0][0] = tame ? ref_sample(&cell->old[2], p, 0) : -1000.0f;
}

// Sampling at NaN or at a huge coordinate promises no value, but must give NaN or a blend of the
// volume's own values.
const ref_case ref_wild = {
    .name = "wild",
    .source = "stencil wild(out float result, in float3 p, in float source)\n"
              "{\n"
              "    result = vxs_sample(source, p);\n"
              "    bool tame = fabs(p.x) < 1e6f && fabs(p.y) < 1e6f && fabs(p.z) < 1e6f;\n"
              "    if (!tame && !(result < -41.0f || result > 301.0f))\n"
              "        result = -1000.0f;\n"
              "}\n",
    .fields = {{"result", 1, REF_FLOAT32},
               {"p", 3, REF_FLOAT32 | REF_EXTREMES},
               {"source", 1, REF_OTHER_SIZE}},
    .stages = {{wild, 1}},
    .only_schedule = VXS_SCHEDULE_DIRECT,
    .looks_up = true,
    .tolerance = SAMPLE_TOLERANCE,
};

static float flipped(const ref_cell *cell, int field, int channel)
{
    const ref_volume *vol = &cell->old[field];
    return ref_at(vol, (int64_t)vol->size[0] - 1 - cell->x, cell->y,
                  (int64_t)vol->size[2] - 1 - cell->z, channel);
}

static void plain(ref_cell *cell)
{
    cell->value[0][0] = 0.5f * cell->value[0][0] + flipped(cell, 1, 0);
}

const ref_case ref_plain = {
    .name = "plain",
    .source = "kernel void plain(global float *u, global const float *source)\n"
              "{\n"
              "    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
              "    int3 n = vxs_size;\n"
              "    if (x >= n.x || y >= n.y || z >= n.z)\n"
              "        return;\n"
              "    int i = (z * n.y + y) * n.x + x;\n"
              "    u[i] = 0.5f * u[i] + source[((n.z - 1 - z) * n.y + y) * n.x + n.x - 1 - x];\n"
              "}\n",
    .fields = {{"u", 1, REF_FLOAT32}, {"source", 1, REF_FLOAT32}},
    .stages = {{plain, 1}},
    .only_schedule = VXS_SCHEDULE_PLAIN,
};

static void texture(ref_cell *cell)
{
    for (int c = 0; c < 4; c++)
        cell->value[0][c] = flipped(cell, 1, 3 - c);
}

const ref_case ref_texture = {
    .name = "texture",
    .source = "constant sampler_t raw = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE\n"
              "                       | CLK_FILTER_NEAREST;\n"
              "kernel void texture(write_only image2d_t u, read_only image2d_t source)\n"
              "{\n"
              "    int3 p = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));\n"
              "    if (any(p >= vxs_size))\n"
              "        return;\n"
              "    int3 from = (int3)(vxs_size.x - 1 - p.x, p.y, vxs_size.z - 1 - p.z);\n"
              "    float4 value = read_imagef(source, raw, vxs_texel(source, from));\n"
              "    write_imagef(u, vxs_texel(u, p), value.wzyx);\n"
              "}\n",
    .fields = {{"u", 4, REF_FLOAT32 | REF_IMAGE}, {"source", 4, REF_FLOAT32 | REF_IMAGE}},
    .stages = {{texture, 1}},
    .only_schedule = VXS_SCHEDULE_PLAIN,
};
