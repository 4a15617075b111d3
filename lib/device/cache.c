#include "device/cache.h"

#include <stdlib.h>
#include <string.h>

#include "support/atomic_file.h"
#include "support/checked.h"
#include "support/os.h"

enum {
    DEFAULT_MAX_BYTES = 256 << 20,
    BLOCK_BYTES = 4096, // A file takes whole blocks of the disk.
    NAME_DIGITS = 2 * sizeof(vxs_digest),
};

static const char extension[] = ".vxs";
static const char format[8] = {'v', 'x', 's', 'c', 'a', 'c', 'h', 1}; // Ends in its version.

// A file is this header, then the value.
typedef struct entry_header {
    char format[sizeof format];
    uint64_t value_bytes;
    vxs_digest key, checksum;
} entry_header;

static vxs_digest identify(const vxs_device_info *device)
{
    const char *const parts[] = {
        vxs_version(),      device->platform,       device->platform_version,
        device->vendor,     device->name,           device->version,
        device->extensions, device->driver_version, device->language_version,
    };
    const uint8_t pointer_bytes = sizeof(void *);
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add(&hash, format, sizeof format);
    vxs_hash_add(&hash, &pointer_bytes, sizeof pointer_bytes);
    for (size_t i = 0; i < VXS_LENGTH(parts); i++)
        vxs_hash_add_string(&hash, parts[i]);
    return vxs_hash_end(&hash);
}

vxs_status vxs_cache_open(const vxs_context_desc *desc, const vxs_device_info *device,
                          vxs_cache *cache)
{
    *cache = (vxs_cache){.identity = identify(device),
                         .logger = {desc->log, desc->log_user, NULL},
                         .max_bytes = desc->max_cache ? desc->max_cache : DEFAULT_MAX_BYTES};
    vxs_text variable = {0};
    const char *folder = desc->cache_dir;
    if (!folder || !*folder)
        folder = vxs_environment("VOXSLAB_CACHE_DIR", &variable);
    cache->folder.failed = variable.failed;
    if (!*folder)
        vxs_path_user_cache("voxslab", &cache->folder);
    else if (strcmp(folder, "off") != 0)
        vxs_path_absolute(folder, &cache->folder);
    vxs_text_free(&variable);
    return vxs_text_status(&cache->folder);
}

void vxs_cache_close(vxs_cache *cache)
{
    vxs_text_free(&cache->folder);
}

static vxs_digest full_key(const vxs_cache *cache, const char *kind, const void *key, size_t bytes)
{
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add(&hash, &cache->identity, sizeof cache->identity);
    vxs_hash_add_string(&hash, kind);
    vxs_hash_add(&hash, key, bytes);
    return vxs_hash_end(&hash);
}

static vxs_text entry_path(const vxs_cache *cache, const vxs_digest *key)
{
    vxs_text path = {0};
    vxs_text_format(&path, "%s/", cache->folder.data);
    for (size_t i = 0; i < sizeof key->bytes; i++)
        vxs_text_format(&path, "%02x", key->bytes[i]);
    vxs_text_add(&path, extension);
    return path;
}

static entry_header header_for(const vxs_digest *key, const void *value, size_t bytes)
{
    entry_header header = {
        .value_bytes = bytes, .key = *key, .checksum = vxs_digest_of(value, bytes)};
    memcpy(header.format, format, sizeof format);
    return header;
}

static bool is_intact(const vxs_text *file, const vxs_digest *key)
{
    if (file->length < sizeof(entry_header))
        return false;
    const entry_header right =
        header_for(key, file->data + sizeof right, file->length - sizeof right);
    return memcmp(file->data, &right, sizeof right) == 0;
}

static bool read_entry(const vxs_cache *cache, const char *path, const vxs_digest *key,
                       vxs_text *value)
{
    vxs_text file = {0};
    const vxs_os_error error = vxs_private_file_read(path, cache->max_bytes, &file);
    const bool is_usable = !error && is_intact(&file, key);
    if (is_usable) {
        vxs_text_append(value, file.data + sizeof(entry_header),
                        file.length - sizeof(entry_header));
        vxs_file_touch(path);
    } else if (!vxs_os_error_is_missing(error)) {
        vxs_log(&cache->logger, VXS_LOG_INFO, "ignoring cache entry '%s': %s", path,
                error ? vxs_os_error_text(error).text : "it is damaged");
    }
    vxs_text_free(&file);
    return is_usable && !value->failed;
}

bool vxs_cache_get(vxs_cache *cache, const char *kind, const void *key, size_t key_bytes,
                   vxs_text *value)
{
    if (!cache->folder.length)
        return false;
    const vxs_digest digest = full_key(cache, kind, key, key_bytes);
    vxs_text path = entry_path(cache, &digest);
    const bool found = !path.failed && read_entry(cache, path.data, &digest, value);
    vxs_text_free(&path);
    return found;
}

// Whether the name is an entry's, or an unfinished one's. Other files are never deleted.
static bool is_ours(const char *name)
{
    if (strspn(name, "0123456789abcdef") != NAME_DIGITS ||
        !vxs_starts_with(name + NAME_DIGITS, extension))
        return false;
    const char *rest = name + NAME_DIGITS + strlen(extension);
    return !*rest || vxs_starts_with(rest, VXS_PRIVATE_SUFFIX);
}

typedef struct entry_facts {
    const char *path;
    uint64_t bytes;
    double changed;
} entry_facts;

static int oldest_first(const void *a, const void *b)
{
    const double x = ((const entry_facts *)a)->changed, y = ((const entry_facts *)b)->changed;
    return (x > y) - (x < y);
}

// Deletes the least recently used entries until `bytes` more fit, with some headroom. The headroom
// is small because other processes write to the folder too.
static void make_room(vxs_cache *cache, uint64_t bytes)
{
    vxs_path_list list;
    const vxs_os_error error = vxs_folder_list(cache->folder.data, is_ours, &list);
    entry_facts *entries = error ? NULL : calloc(list.count + 1, sizeof *entries);
    size_t count = 0;
    uint64_t total = cache->headroom = vxs_max(bytes, cache->max_bytes / 16);
    for (size_t i = 0; entries && i < list.count; i++) {
        const vxs_path_facts facts = vxs_path_describe(list.paths[i], false);
        if (facts.kind != VXS_PATH_FILE)
            continue;
        entries[count] =
            (entry_facts){list.paths[i], vxs_round_up(facts.bytes, BLOCK_BYTES), facts.changed};
        total = vxs_add(total, entries[count++].bytes);
    }
    if (count && total > cache->max_bytes)
        qsort(entries, count, sizeof *entries, oldest_first);
    for (size_t i = 0; i < count && total > cache->max_bytes; i++) {
        vxs_file_remove(entries[i].path);
        total -= entries[i].bytes;
    }
    free(entries);
    vxs_path_list_free(&list);
}

static void stop_writing(vxs_cache *cache, vxs_os_error error)
{
    cache->is_read_only = true;
    vxs_log(&cache->logger, VXS_LOG_WARNING,
            "cannot write to the cache folder '%s': %s; set VOXSLAB_CACHE_DIR to another, or to "
            "\"off\"",
            cache->folder.data, vxs_os_error_text(error).text);
}

bool vxs_cache_prepare(vxs_cache *cache)
{
    if (!cache->folder.length || cache->is_read_only)
        return false;
    const vxs_os_error error = vxs_private_folder_create(cache->folder.data);
    if (error)
        stop_writing(cache, error);
    return !error;
}

void vxs_cache_put(vxs_cache *cache, const char *kind, const void *key, size_t key_bytes,
                   const void *value, size_t bytes)
{
    if (!vxs_cache_prepare(cache))
        return;
    const uint64_t size = vxs_round_up(vxs_add(sizeof(entry_header), bytes), BLOCK_BYTES);
    if (size > cache->max_bytes) {
        vxs_log(&cache->logger, VXS_LOG_INFO, "an entry of %s does not fit in a cache of %s",
                vxs_bytes_text(size).text, vxs_bytes_text(cache->max_bytes).text);
        return;
    }
    if (size > cache->headroom)
        make_room(cache, size);
    cache->headroom -= size;

    const vxs_digest digest = full_key(cache, kind, key, key_bytes);
    const entry_header header = header_for(&digest, value, bytes);
    vxs_text path = entry_path(cache, &digest), file = {0};
    vxs_text_append(&file, (const char *)&header, sizeof header);
    vxs_text_append(&file, value, bytes);
    const vxs_os_error error =
        path.failed || file.failed ? 0 : vxs_private_file_replace(path.data, &file);
    if (error && !vxs_os_error_is_missing(error)) // If missing, another process evicted it.
        stop_writing(cache, error);
    vxs_text_free(&file);
    vxs_text_free(&path);
}
