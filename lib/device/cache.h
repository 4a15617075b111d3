// Values that outlive the process, one file each in a folder of bounded size. A key is private to
// the device, its driver's version and the library's. Failures only log, and leave
// vxs_last_error() alone.
#pragma once

#include "support/hash.h"
#include "support/log.h"
#include "support/text.h"

typedef struct vxs_cache {
    vxs_text folder; // Absolute; empty if nothing is kept.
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

// Appends the value, if an intact one is there. `kind` keeps the keys of different users apart.
bool vxs_cache_get(vxs_cache *cache, const char *kind, const void *key, size_t key_bytes,
                   vxs_text *value);
void vxs_cache_put(vxs_cache *cache, const char *kind, const void *key, size_t key_bytes,
                   const void *value, size_t bytes);

// Creates the folder. False if values would be thrown away, and so are not worth making.
bool vxs_cache_prepare(vxs_cache *cache);
