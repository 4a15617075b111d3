// The files and folders of file.h, as far as they are the same on every system.
#include "support/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/os_file.h"

bool vxs_os_error_is_missing(vxs_os_error error)
{
    return error == ENOENT || error == ENOTDIR;
}

bool vxs_os_error_is_present(vxs_os_error error)
{
    return error == EEXIST;
}

vxs_status vxs_os_check(vxs_os_error error, const char *path, const char *action)
{
    if (error == VXS_OS_IS_FOLDER || error == VXS_OS_IS_SPECIAL)
        return vxs_fail_in(VXS_ERR_IO, path, "is %s, not a file",
                           error == VXS_OS_IS_FOLDER ? "a folder" : "a pipe or a device");
    if (error)
        return vxs_fail_in(VXS_ERR_IO, path, "cannot %s: %s", action,
                           vxs_os_error_text(error).text);
    return VXS_OK;
}

// Open files --------------------------------------------------------------------------------------

vxs_status vxs_file_open(vxs_file *file, const char *name, const char *path, uint64_t *bytes)
{
    *file = (vxs_file){.name = name};
    return vxs_os_check(vxs_os_open_regular(file, path, bytes), name, "open");
}

vxs_status vxs_file_open_scratch(vxs_file *file, const char *name, bool is_beside)
{
    vxs_text folder = {0}, prefix = {0};
    const char *place = is_beside ? "its folder" : vxs_os_scratch_folder(&folder);
    if (is_beside)
        vxs_path_beside(name, ".voxslab-", &prefix);
    else
        vxs_path_join(vxs_text_string(&folder), "voxslab-", &prefix);
    *file = (vxs_file){.name = name};
    const vxs_os_error error =
        folder.failed || prefix.failed ? ENOMEM : vxs_os_open_scratch(file, prefix.data);
    vxs_text_free(&folder);
    vxs_text_free(&prefix);
    if (error)
        return vxs_fail_in(VXS_ERR_IO, name, "cannot create a scratch file in %s: %s", place,
                           vxs_os_error_text(error).text);
    return VXS_OK;
}

vxs_status vxs_folder_create_scratch(vxs_text *path)
{
    const char *place = vxs_os_scratch_folder(path);
    const size_t folder_length = path->length;
    vxs_os_error error = EEXIST; // An earlier process with our id may have left one.
    for (int attempt = 0; attempt < VXS_NAME_ATTEMPTS && error == EEXIST; attempt++) {
        path->length = folder_length;
        vxs_text_add(path, "/voxslab-");
        vxs_os_draft_numbers(path);
        vxs_text_add(path, "/");
        error = path->failed ? ENOMEM : vxs_os_private_folder_create(path->data);
    }
    if (error)
        vxs_text_free(path);
    return vxs_os_check(error, place, "create a folder");
}

vxs_status vxs_file_read_at(const vxs_file *file, uint64_t offset, void *bytes, size_t size,
                            size_t *got)
{
    *got = 0;
    for (size_t count = 1; *got < size && count > 0; *got += count) {
        const vxs_os_error error =
            offset == VXS_OS_NEXT_BYTES // A damaged header may give any offset.
                ? EINVAL
                : vxs_os_read(file, offset + *got, (char *)bytes + *got, size - *got, &count);
        VXS_TRY(vxs_os_check(error, file->name, "read"));
    }
    return VXS_OK;
}

static vxs_os_error read_whole(const vxs_file *file, bool can_seek, uint64_t limit,
                               vxs_text *content)
{
    char block[16384];
    for (uint64_t total = 0; total <= limit;) {
        size_t count;
        const vxs_os_error error =
            vxs_os_read(file, can_seek ? total : VXS_OS_NEXT_BYTES, block, sizeof block, &count);
        if (error)
            return error;
        total += count;
        vxs_text_append(content, block, count);
        if (count == 0 || content->failed)
            return content->failed ? ENOMEM : 0;
    }
    return EFBIG;
}

vxs_status vxs_file_read_all(const vxs_file *file, uint64_t limit, vxs_text *content)
{
    return vxs_os_check(read_whole(file, true, limit, content), file->name, "read");
}

vxs_os_error vxs_file_put(const vxs_file *file, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        const vxs_os_error error =
            vxs_os_write(file, offset + done, (const char *)bytes + done, size - done, &count);
        if (error || count == 0)
            return error ? error : ENOSPC;
    }
    return 0;
}

vxs_status vxs_file_write_at(const vxs_file *file, uint64_t offset, const void *bytes, size_t size)
{
    return vxs_os_check(vxs_file_put(file, offset, bytes, size), file->name, "write");
}

// Whole files -------------------------------------------------------------------------------------

vxs_status vxs_file_read(const char *path, size_t limit, vxs_text *content)
{
    vxs_file file = {0};
    vxs_os_error error = vxs_os_open_stream(&file, path);
    const bool opens = !error;
    if (opens)
        error = read_whole(&file, false, limit, content);
    vxs_file_close(&file);
    VXS_TRY(vxs_text_status(content));
    if (error == EFBIG)
        return vxs_fail(VXS_ERR_TOO_LARGE, "'%s' is larger than the limit of %s", path,
                        vxs_bytes_text(limit).text);
    if (error)
        return vxs_fail(error == ENOENT ? VXS_ERR_NOT_FOUND : VXS_ERR_IO, "cannot %s '%s': %s",
                        opens ? "read" : "open", path, vxs_os_error_text(error).text);
    return VXS_OK;
}

vxs_os_error vxs_private_file_read(const char *path, uint64_t limit, vxs_text *content)
{
    vxs_file file = {0};
    uint64_t bytes = 0;
    vxs_os_error error = vxs_os_open_private(&file, path, &bytes);
    if (!error)
        error = bytes > limit ? EFBIG : read_whole(&file, true, limit, content);
    vxs_file_close(&file);
    return error;
}

// Folders -----------------------------------------------------------------------------------------

// Ignores errors, which show when the caller creates the last folder.
static void create_parents(const char *path)
{
    char *parent = vxs_string_copy(path);
    if (!parent)
        return;
    for (char *end = parent + vxs_path_root_length(path); (end = strpbrk(end, VXS_PATH_SEPARATORS));
         *end++ = '/') {
        *end = '\0';
        vxs_os_private_folder_create(parent);
    }
    free(parent);
}

vxs_os_error vxs_private_folder_create(const char *path)
{
    if (vxs_path_kind_of(path) != VXS_PATH_FOLDER) {
        create_parents(path);
        const vxs_os_error error = vxs_os_private_folder_create(path);
        if (error && error != EEXIST)
            return error;
        if (vxs_path_kind_of(path) != VXS_PATH_FOLDER)
            return ENOTDIR;
    }
    return vxs_os_folder_check(path);
}

static int in_byte_order(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static vxs_os_error list_names(const char *folder, const vxs_text *names,
                               bool (*is_wanted)(const char *name), vxs_path_list *list)
{
    size_t count = 0;
    for (size_t at = 0; at < names->length; at++)
        count += !names->data[at];
    if (names->failed || !(list->paths = (char **)calloc(count + 1, sizeof(char *))))
        return ENOMEM;
    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1) {
        if (!is_wanted(names->data + at))
            continue;
        vxs_text path = {0};
        vxs_path_join(folder, names->data + at, &path);
        if (path.failed)
            return ENOMEM;
        list->paths[list->count++] = path.data;
    }
    qsort((void *)list->paths, list->count, sizeof(char *), in_byte_order);
    return 0;
}

vxs_os_error vxs_folder_list(const char *folder, bool (*is_wanted)(const char *name),
                             vxs_path_list *list)
{
    *list = (vxs_path_list){0};
    vxs_text names = {0};
    vxs_os_error error = vxs_os_folder_names(folder, &names);
    if (!error)
        error = list_names(folder, &names, is_wanted, list);
    vxs_text_free(&names);
    return error;
}

void vxs_path_list_free(vxs_path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free((void *)list->paths);
    *list = (vxs_path_list){0};
}

static bool is_visible(const char *name)
{
    return name[0] != '.';
}

vxs_status vxs_folder_visit(const char *folder, vxs_status (*visit)(void *user, const char *path),
                            void *user)
{
    vxs_path_list list;
    vxs_status status = vxs_os_check(vxs_folder_list(folder, is_visible, &list), folder, "list");
    for (size_t i = 0; status == VXS_OK && i < list.count; i++)
        status = visit(user, list.paths[i]);
    vxs_path_list_free(&list);
    return status;
}
