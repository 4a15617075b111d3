// The part of file.h that is the same on every system.
#include "support/file.h"

#include <stdlib.h>
#include <string.h>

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

bool vxs_path_has_extension(const char *path, const char *extension)
{
    const size_t path_length = strlen(path), length = strlen(extension);
    return path_length >= length &&
           vxs_equals_ignoring_case(path + path_length - length, extension);
}

void vxs_path_join(const char *folder, const char *name, vxs_text *path)
{
    vxs_text_format(path, "%s%s%s", folder, *vxs_path_name(folder) ? "/" : "", name);
}

vxs_status vxs_file_write_at(const vxs_file *file, uint64_t offset, const void *bytes, size_t size)
{
    return vxs_os_check(vxs_file_put(file, offset, bytes, size), file->name, "write");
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
