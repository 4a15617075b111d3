#include "support/hash.h"

#include <stdbool.h>
#include <string.h>

#include "support/checked.h"

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

// The order in which each round takes the block's words: one hex digit for each, from the left.
static const uint64_t orders[10] = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
};

static inline uint64_t rotate(uint64_t word, int bits)
{
    return word >> bits | word << (64 - bits);
}

// Takes the next two words of `order`.
static inline void mix(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, const uint64_t *words,
                       uint64_t *order)
{
    *a += *b + words[*order >> 60];
    *c += *d = rotate(*d ^ *a, 32);
    *b = rotate(*b ^ *c, 24);
    *a += *b + words[*order >> 56 & 15];
    *c += *d = rotate(*d ^ *a, 16);
    *b = rotate(*b ^ *c, 63);
    *order <<= 8;
}

static uint64_t little_endian(const uint8_t *b)
{
    return (uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
           (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
           (uint64_t)b[7] << 56;
}

static void compress(vxs_hash *hash, bool is_last)
{
    uint64_t words[16], v[16];
    for (size_t i = 0; i < 16; i++)
        words[i] = little_endian(hash->block + 8 * i);
    memcpy(v, hash->state, sizeof hash->state);
    memcpy(v + 8, initial, sizeof initial);
    v[12] ^= hash->total += hash->filled;
    v[14] ^= is_last ? UINT64_MAX : 0;
    for (int round = 0; round < 12; round++) {
        uint64_t order = orders[round % 10];
        mix(v + 0, v + 4, v + 8, v + 12, words, &order);
        mix(v + 1, v + 5, v + 9, v + 13, words, &order);
        mix(v + 2, v + 6, v + 10, v + 14, words, &order);
        mix(v + 3, v + 7, v + 11, v + 15, words, &order);
        mix(v + 0, v + 5, v + 10, v + 15, words, &order);
        mix(v + 1, v + 6, v + 11, v + 12, words, &order);
        mix(v + 2, v + 7, v + 8, v + 13, words, &order);
        mix(v + 3, v + 4, v + 9, v + 14, words, &order);
    }
    for (int i = 0; i < 8; i++)
        hash->state[i] ^= v[i] ^ v[i + 8];
    hash->filled = 0;
}

vxs_hash vxs_hash_begin(void)
{
    vxs_hash hash = {0};
    memcpy(hash.state, initial, sizeof initial);
    hash.state[0] ^= 0x01010000 | sizeof(vxs_digest); // No key and no tree.
    return hash;
}

void vxs_hash_add(vxs_hash *hash, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (hash->filled == sizeof hash->block) // More follows, so this is not the last block.
            compress(hash, false);
        const size_t count = vxs_min(bytes - done, sizeof hash->block - hash->filled);
        memcpy(hash->block + hash->filled, (const uint8_t *)data + done, count);
        hash->filled += count;
        done += count;
    }
}

void vxs_hash_add_string(vxs_hash *hash, const char *string)
{
    vxs_hash_add(hash, string, strlen(string) + 1);
}

vxs_digest vxs_hash_end(vxs_hash *hash)
{
    memset(hash->block + hash->filled, 0, sizeof hash->block - hash->filled);
    compress(hash, true);
    vxs_digest digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(hash->state[i / 8] >> 8 * (i % 8));
    return digest;
}

vxs_digest vxs_digest_of(const void *data, size_t bytes)
{
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add(&hash, data, bytes);
    return vxs_hash_end(&hash);
}
