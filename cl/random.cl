// vxs_random and vxs_normal, from the counter-based generator Philox4x32-10 of Salmon, Moraes, Dror
// and Shaw. They use only integers, + and *, so every device gives the same bits.

typedef struct vxs_words {
    uint a, b, c, d; // No vector, which would keep a CPU's compiler from vectorising along x.
} vxs_words;

VXS_INLINE vxs_words vxs_philox(vxs_words counter, uint key_a, uint key_b)
{
#pragma unroll
    for (int n = 0; n < 10; n++) {
        const uint first = 0xD2511F53u, second = 0xCD9E8D57u;
        counter = (vxs_words){mul_hi(second, counter.c) ^ counter.b ^ key_a, second * counter.c,
                              mul_hi(first, counter.a) ^ counter.d ^ key_b, first * counter.a};
        key_a += 0x9E3779B9u;
        key_b += 0xBB67AE85u;
    }
    return counter;
}

// Philox runs twice. The first run turns the seed and what all voxels share into a key. The second
// encrypts the position and the step with that key.
VXS_INLINE vxs_words vxs_draw(private const vxs_cell_state *cell, uint k)
{
    const vxs_words key =
        vxs_philox((vxs_words){cell->run, cell->name_hash, k, 0}, cell->seed_low, cell->seed_high);
    return vxs_philox((vxs_words){cell->x, cell->y, cell->z, cell->step}, key.a, key.b);
}

VXS_INLINE float vxs_draw_uniform(private const vxs_cell_state *cell, uint k)
{
    return (float)(int)(vxs_draw(cell, k).a >> 8) * 0x1p-24f;
}

// -2 log(u), where u is no denormal. The polynomial is a least-squares fit of -2 log(1 + f) / f.
VXS_INLINE float vxs_squared_radius(float u)
{
    const int bits = as_int(u), exponent = (bits - as_int(0.70710677f)) >> 23;
    const float f = as_float(bits - exponent * (1 << 23)) - 1.0f;
    const float high = 0.33166438f + f * (-0.29817563f + f * (0.2839261f + f * -0.17265138f));
    const float middle = -0.66668f + f * (0.5000271f + f * (-0.39925984f + f * high));
    return f * (-2.0f + f * (0.9999999f + f * middle)) + (float)exponent * -1.3862944f;
}

// By Newton's method for 1 / sqrt(t), from a guess that halves the exponent.
VXS_INLINE float vxs_square_root(float t)
{
    float y = as_float(0x5F380000u - ((as_uint(t) & 0x7FFFFFFFu) >> 1));
#pragma unroll
    for (int n = 0; n < 3; n++)
        y = y * (1.5f - 0.5f * t * y * y);
    return t * y;
}

// The Box-Muller transform, with a Taylor series for sin(pi v). It uses other words than the
// uniform number, so the two are independent.
VXS_INLINE float vxs_draw_normal(private const vxs_cell_state *cell, uint k)
{
    const vxs_words words = vxs_draw(cell, k);
    const float u = ((float)(int)(words.b >> 1) + 0.5f) * 0x1p-31f;
    const float v = (float)((as_int(words.c) >> 7) | 1) * 0x1p-25f, s = v * v;
    const float high = -0.5992645f + s * (0.082145885f + s * -0.007370431f);
    const float sine = v * (3.1415927f + s * (-5.1677127f + s * (2.550164f + s * high)));
    return vxs_square_root(vxs_squared_radius(u)) * sine;
}
