// The disk cache: one file for each value, in a folder of bounded size. Each key is combined with
// the device, its driver's version and the library's version. Failures are only logged, and leave
// vxs_last_error() unchanged.
#pragma once

#include "support/hash.h"
#include "support/log.h"
#include "support/text.h"

typedef struct vxs_cache {
    vxs_text folder; // Absolute; empty if the cache is off.
    vxs_digest identity;
    vxs_logger logger;
    uint64_t max_bytes;
    uint64_t headroom; // What may still be written before the folder is measured again.
    bool is_read_only; // A write has failed.
} vxs_cache;

// Touches no file.
vxs_status vxs_cache_open(const vxs_context_desc *desc, const vxs_device_info *device,
                          vxs_cache *cache);
void vxs_cache_close(vxs_cache *cache);

// Appends the value and returns true, if an intact entry exists. `kind` is a namespace for keys.
bool vxs_cache_get(vxs_cache *cache, const char *kind, const void *key, size_t key_bytes,
                   vxs_text *value);
void vxs_cache_put(vxs_cache *cache, const char *kind, const void *key, size_t key_bytes,
                   const void *value, size_t bytes);

// Creates the folder. Returns false if nothing can be stored, so that the caller can skip making a
// value.
bool vxs_cache_prepare(vxs_cache *cache);
