#include "support/atomic_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "support/os_file.h"

enum { LARGE_WRITE = 64 << 10, LARGE_FILE = 8 << 20 };

static const char temporary_prefix[] = ".voxslab-", temporary_suffix[] = ".part";

bool vxs_atomic_file_is_temporary(const char *name)
{
    const char *dot = strrchr(name, '.');
    return vxs_starts_with(name, temporary_prefix) && strcmp(dot, temporary_suffix) == 0;
}

// Follows a link, and refuses a device or a read-only file. Renaming would replace each of these,
// which a plain write would not.
static vxs_os_error find_target(vxs_atomic_file *atomic, const char *path, bool *exists)
{
    const vxs_path_facts old = vxs_path_describe(path, true);
    *exists = old.kind != VXS_PATH_MISSING;
    if (!*exists) {
        vxs_text_add(&atomic->target, path);
        return old.error == ENOENT ? 0 : old.error;
    }
    if (old.kind != VXS_PATH_FILE)
        return old.kind == VXS_PATH_FOLDER ? VXS_OS_IS_FOLDER : VXS_OS_IS_SPECIAL;
    vxs_path_resolve(path, &atomic->target);
    return vxs_os_replace_check(path);
}

static bool has_name(const vxs_atomic_file *atomic)
{
    return atomic->temporary.length > atomic->folder_length;
}

// Creates the file under a new temporary name, or gives such a name to the open nameless file.
static vxs_os_error take_temporary_name(vxs_atomic_file *atomic, vxs_draft_access access)
{
    vxs_text *name = &atomic->temporary;
    vxs_os_error error = EEXIST;
    for (int attempt = 0; attempt < VXS_NAME_ATTEMPTS && error == EEXIST; attempt++) {
        if (atomic->is_private)
            vxs_text_format(name, "%s" VXS_PRIVATE_SUFFIX, vxs_path_name(atomic->target.data));
        else
            vxs_text_add(name, temporary_prefix);
        vxs_os_draft_numbers(name);
        vxs_text_add(name, temporary_suffix);
        error = name->failed ? ENOMEM : vxs_os_draft_name(&atomic->file, name->data, access);
        if (error)
            name->length = atomic->folder_length;
    }
    return error;
}

// The file's temporary name, or while it has none, its folder.
static const char *place_of(const vxs_atomic_file *atomic)
{
    return atomic->temporary.length ? atomic->temporary.data : ".";
}

static vxs_os_error create(vxs_atomic_file *atomic, bool keeps_permissions)
{
    vxs_path_beside(vxs_text_string(&atomic->target), "", &atomic->temporary);
    atomic->folder_length = atomic->temporary.length;
    if (atomic->target.failed || atomic->temporary.failed)
        return ENOMEM;
    const vxs_draft_access access = {atomic->is_private,
                                     keeps_permissions ? atomic->target.data : NULL};
    if (vxs_os_draft_create_nameless(&atomic->file, place_of(atomic), access))
        return 0;
    return take_temporary_name(atomic, access);
}

vxs_status vxs_atomic_file_open(vxs_atomic_file *atomic, const char *path, uint64_t bytes)
{
    *atomic = (vxs_atomic_file){.file.name = path, .unreserved_bytes = bytes};
    bool replaces;
    VXS_TRY(vxs_os_check(find_target(atomic, path, &replaces), path, "write"));
    VXS_TRY(vxs_os_check(create(atomic, replaces), path, "create a file in its folder"));
    // Syncing is slow, so it is done only where a power cut could otherwise destroy an older file.
    atomic->syncs = replaces;
    const uint64_t free_bytes = vxs_path_free_bytes(place_of(atomic));
    if (bytes > free_bytes)
        return vxs_fail_in(VXS_ERR_IO, path,
                           "needs %" PRIu64 " bytes, and its disk has %" PRIu64 " free", bytes,
                           free_bytes);
    return VXS_OK;
}

vxs_status vxs_atomic_file_write_at(vxs_atomic_file *atomic, uint64_t offset, const void *bytes,
                                    size_t size)
{
    // Writing is about 25% faster into blocks that were reserved at once. They are reserved at the
    // first large write, so that opening a file only to test its path costs nothing.
    if (size >= LARGE_WRITE && atomic->unreserved_bytes >= LARGE_FILE) {
        vxs_os_draft_reserve(&atomic->file, atomic->unreserved_bytes);
        atomic->unreserved_bytes = 0;
    }
    VXS_TRY(vxs_file_write_at(&atomic->file, offset, bytes, size));
    atomic->unsent_bytes += size;
    // Starting writeback now shortens the wait when the file is sealed.
    if (atomic->syncs && atomic->unsent_bytes >= LARGE_FILE) {
        vxs_os_draft_start_writeback(&atomic->file);
        atomic->unsent_bytes = 0;
    }
    return VXS_OK;
}

static vxs_os_error seal(vxs_atomic_file *atomic)
{
    if (!atomic->file.is_open)
        return 0;
    vxs_os_error error = atomic->syncs ? vxs_file_sync(&atomic->file) : 0;
    if (!error && !has_name(atomic))
        error = take_temporary_name(atomic, (vxs_draft_access){0});
    if (!error)
        error = vxs_os_draft_keep(&atomic->file, atomic->temporary.data);
    return error ? error : vxs_file_close(&atomic->file);
}

static vxs_os_error take_name(vxs_atomic_file *atomic)
{
    const vxs_os_error error = vxs_os_replace(atomic->temporary.data, atomic->target.data);
    if (!error)
        atomic->temporary.data[atomic->temporary.length = atomic->folder_length] = '\0';
    return error;
}

vxs_status vxs_atomic_file_seal(vxs_atomic_file *atomic)
{
    return vxs_os_check(seal(atomic), atomic->file.name, "write");
}

vxs_status vxs_atomic_file_commit(vxs_atomic_file *atomic)
{
    VXS_TRY(vxs_atomic_file_seal(atomic));
    return vxs_os_check(take_name(atomic), atomic->file.name, "give the file its name");
}

void vxs_atomic_file_discard(vxs_atomic_file *atomic)
{
    vxs_file_close(&atomic->file);
    if (has_name(atomic))
        vxs_file_remove(atomic->temporary.data);
    vxs_text_free(&atomic->temporary);
    vxs_text_free(&atomic->target);
    *atomic = (vxs_atomic_file){0};
}

static vxs_os_error replace(vxs_atomic_file atomic, const char *path, const vxs_text *content)
{
    vxs_text_add(&atomic.target, path);
    vxs_os_error error = create(&atomic, false);
    if (!error)
        error = vxs_file_put(&atomic.file, 0, content->data, content->length);
    if (!error)
        error = seal(&atomic);
    if (!error)
        error = take_name(&atomic);
    if (!error && atomic.syncs)
        error = vxs_path_sync(place_of(&atomic));
    vxs_atomic_file_discard(&atomic);
    return error;
}

vxs_status vxs_file_replace(const char *path, const vxs_text *content, bool is_durable)
{
    VXS_TRY(vxs_text_status(content));
    return vxs_os_check(replace((vxs_atomic_file){.syncs = is_durable}, path, content), path,
                        "write");
}

vxs_os_error vxs_private_file_replace(const char *path, const vxs_text *content)
{
    return replace((vxs_atomic_file){.is_private = true}, path, content);
}
