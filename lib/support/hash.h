// BLAKE2b with a 256-bit result (RFC 7693). Equal digests are taken to mean equal bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct vxs_digest {
    uint8_t bytes[32];
} vxs_digest;

typedef struct vxs_hash {
    uint64_t state[8], total;
    uint8_t block[128];
    size_t filled;
} vxs_hash;

vxs_hash vxs_hash_begin(void);
void vxs_hash_add(vxs_hash *hash, const void *data, size_t bytes);
vxs_digest vxs_hash_end(vxs_hash *hash);

// Hashes the NUL too, so that "ab", "c" differs from "a", "bc".
void vxs_hash_add_string(vxs_hash *hash, const char *string);

vxs_digest vxs_digest_of(const void *data, size_t bytes);
