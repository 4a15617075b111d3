// The functions of file.h that treat a path as text.
#include <string.h>

#include "support/file.h"

static size_t drive_length(const char *path)
{
    if (!VXS_PATH_HAS_DRIVES || !*path || path[1] != ':')
        return 0;
    return (*path >= 'a' && *path <= 'z') || (*path >= 'A' && *path <= 'Z') ? 2 : 0;
}

size_t vxs_path_root_length(const char *path)
{
    return drive_length(path) + strspn(path + drive_length(path), VXS_PATH_SEPARATORS);
}

// Moves `*path` to its next component, and returns that component's length.
static size_t next_step(const char **path)
{
    *path += strspn(*path, VXS_PATH_SEPARATORS);
    return strcspn(*path, VXS_PATH_SEPARATORS);
}

static bool goes_up(const char *step, size_t length)
{
    return length == 2 && step[0] == '.' && step[1] == '.';
}

bool vxs_path_stays_below(const char *path)
{
    if (vxs_path_root_length(path) > 0)
        return false;
    for (size_t length; (length = next_step(&path)); path += length)
        if (goes_up(path, length))
            return false;
    return true;
}

const char *vxs_path_name(const char *path)
{
    const char *name = path + drive_length(path);
    for (const char *separator; (separator = strpbrk(name, VXS_PATH_SEPARATORS));)
        name = separator + 1;
    return name;
}

bool vxs_path_has_extension(const char *path, const char *extension)
{
    const size_t path_length = strlen(path), length = strlen(extension);
    return path_length >= length &&
           vxs_equals_ignoring_case(path + path_length - length, extension);
}

const char *vxs_path_program_name(const char *path)
{
    const bool is_path = strpbrk(path, VXS_PATH_SEPARATORS) || vxs_path_has_extension(path, ".cl");
    return is_path ? vxs_path_name(path) : path;
}

void vxs_path_join(const char *folder, const char *name, vxs_text *path)
{
    vxs_text_format(path, "%s%s%s", folder, *vxs_path_name(folder) ? "/" : "", name);
}

void vxs_path_beside(const char *file, const char *name, vxs_text *path)
{
    const bool is_relative = vxs_path_root_length(name) == 0;
    vxs_text_append(path, file, is_relative ? (size_t)(vxs_path_name(file) - file) : 0);
    vxs_text_add(path, name);
}

void vxs_path_normalise(const char *path, vxs_text *normal)
{
    vxs_text steps = {0};
    const size_t drive = drive_length(path), root = vxs_path_root_length(path);
    vxs_text_format(&steps, "%.*s%s", (int)drive, path, root > drive ? "/" : "");
    path += root;
    for (size_t length, removable = 0; (length = next_step(&path)) && !steps.failed;
         path += length) {
        if (goes_up(path, length) && removable > 0) {
            while (steps.data[--steps.length] != '/')
                continue;
            steps.data[steps.length] = '\0';
            removable--;
        } else if (length != 1 || path[0] != '.') {
            vxs_text_add(&steps, "/");
            vxs_text_append(&steps, path, length);
            removable += !goes_up(path, length);
        }
    }
    vxs_path_fold_case(vxs_text_string(&steps), normal);
    normal->failed |= steps.failed;
    vxs_text_free(&steps);
}
