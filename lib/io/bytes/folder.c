#include "io/bytes/folder.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

bool vxs_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static int in_numeric_order(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    while (*a && *b) {
        if (!strchr(DIGITS, *a) || !strchr(DIGITS, *b)) {
            if (*a != *b)
                break;
            a++, b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        const size_t length = strspn(a, DIGITS), other = strspn(b, DIGITS);
        const int order = length == other ? memcmp(a, b, length) : length < other ? -1 : 1;
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    if (*a != *b)
        return (unsigned char)*a - (unsigned char)*b;
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool is_wanted(const char *name, const char *const *extensions)
{
    while (*extensions && !vxs_io_has_extension(name, *extensions))
        extensions++;
    return *extensions && name[0] != '.';
}

static char *join(const char *folder, const char *name)
{
    const size_t size = strlen(folder) + strlen(name) + 2;
    char *path = malloc(size);
    if (path)
        (void)snprintf(path, size, "%s%s%s", folder, vxs_io_has_extension(folder, "/") ? "" : "/",
                       name);
    return path;
}

vxs_status vxs_io_folder_list(const char *path, const char *const *extensions, vxs_folder *folder)
{
    *folder = (vxs_folder){0};
    struct dirent **entries;
    const int count = scandir(path, &entries, NULL, NULL);
    if (count < 0)
        return vxs_io_fail_errno(path, "list");
    folder->paths = (char **)calloc((size_t)count + 1, sizeof(char *));
    bool has_memory = folder->paths != NULL;
    for (int i = 0; i < count; i++) {
        if (has_memory && is_wanted(entries[i]->d_name, extensions))
            has_memory = (folder->paths[folder->count++] = join(path, entries[i]->d_name)) != NULL;
        free(entries[i]);
    }
    free((void *)entries);
    if (!has_memory)
        return vxs_io_no_memory(path);
    qsort((void *)folder->paths, folder->count, sizeof(char *), in_numeric_order);
    return VXS_OK;
}

void vxs_io_folder_free(vxs_folder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        free(folder->paths[i]);
    free((void *)folder->paths);
    *folder = (vxs_folder){0};
}
