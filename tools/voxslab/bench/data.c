// The benchmark's data. A value is a hash of its position, so the device can make it and the host
// can check any voxel without holding a volume.
#include <string.h>

#include "bench/case.h"

uint32_t bench_hash(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

static uint32_t row_hash(uint32_t seed, uint32_t y, uint32_t z)
{
    return bench_hash(bench_hash(seed + z) + y);
}

static float value_in_row(uint32_t row, uint32_t x, uint32_t component)
{
    return (float)(int32_t)(bench_hash(row + 4 * x + component) >> 8) * 0x1p-24f;
}

float bench_random(uint32_t seed, const uint32_t position[3], uint32_t component)
{
    return value_in_row(row_hash(seed, position[1], position[2]), position[0], component);
}

void bench_fill_host(const bench_case *c, uint32_t seed, float *data)
{
    for (uint32_t z = 0; z < c->size[2]; z++) {
        for (uint32_t y = 0; y < c->size[1]; y++) {
            const uint32_t row = row_hash(seed, y, z);
            for (uint32_t x = 0; x < c->size[0]; x++)
                *data++ = value_in_row(row, x, 0);
        }
    }
}

double bench_total(const bench_case *c, uint32_t seed, uint64_t counts[BENCH_BINS])
{
    double sum = 0;
    for (uint32_t z = 0; z < c->size[2]; z++) {
        for (uint32_t y = 0; y < c->size[1]; y++) {
            const uint32_t row = row_hash(seed, y, z);
            double row_sum = 0;
            for (uint32_t x = 0; x < c->size[0]; x++) {
                const float value = value_in_row(row, x, 0);
                row_sum += value;
                counts[(int)(value * BENCH_BINS)]++;
            }
            sum += row_sum;
        }
    }
    return sum;
}

void bench_read_host(const bench_case *c, const float *data, const bench_box *box, float *values)
{
    for (size_t z = box->origin[2]; z < box->origin[2] + box->size[2]; z++) {
        for (size_t y = box->origin[1]; y < box->origin[1] + box->size[1]; y++) {
            const float *row = data + (z * c->size[1] + y) * c->size[0];
            memcpy(values, row + box->origin[0], box->size[0] * sizeof *values);
            values += box->size[0];
        }
    }
}
