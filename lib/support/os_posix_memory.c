// How much memory this process may use.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for _SC_PHYS_PAGES.
#define _DARWIN_C_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/checked.h"
#include "support/os.h"

enum { LINE_BYTES = 4096 };

uint64_t vxs_physical_bytes(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES), page_bytes = sysconf(_SC_PAGESIZE);
    return pages > 0 && page_bytes > 0 ? (uint64_t)pages * (uint64_t)page_bytes : UINT64_MAX;
}

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * LINE_BYTES];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

// Number `place`, from 0, in the file's first line. `otherwise` if it is a word such as "max".
static uint64_t number_in(const char *folder, const char *name, int place, uint64_t otherwise)
{
    char line[256] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return otherwise;
    const bool has_line = fgets(line, sizeof line, file) != NULL;
    (void)fclose(file);
    char *start = line, *end = line;
    uint64_t number = 0;
    for (int i = 0; has_line && i <= place; i++)
        number = strtoull(start = end, &end, 10);
    return end > start ? number : otherwise;
}

// The lowest limit of a cgroup and its ancestors. A container may see only its own part of the
// tree. The folders below the mount are then missing, and the mount itself has the limit.
static uint64_t cgroup_limit(const char *root, const char *mount, char *group, const char *name)
{
    uint64_t least = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[2 * LINE_BYTES];
        if (snprintf(folder, sizeof folder, "%s/%s%s", root, mount, group) < (int)sizeof folder)
            least = vxs_min(least, number_in(folder, name, 0, UINT64_MAX));
    }
    return least;
}

static bool lists_memory(const char *controllers)
{
    for (const char *c = controllers; c; c = strchr(c + 1, ','))
        if (strncmp(c + (*c == ','), "memory", 6) == 0)
            return true;
    return false;
}

// Each line is "ID:CONTROLLERS:GROUP". Version 2 names no controllers.
static uint64_t least_cgroup_limit(const char *root)
{
    uint64_t least = UINT64_MAX;
    FILE *file = open_in(root, "proc/self/cgroup");
    for (char line[LINE_BYTES]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers)
            least = vxs_min(least, cgroup_limit(root, "sys/fs/cgroup", group, "memory.max"));
        else if (lists_memory(controllers))
            least = vxs_min(
                least, cgroup_limit(root, "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
    if (file)
        (void)fclose(file);
    return least;
}

// What a resource limit still lets us map. Drivers map far more than they use, and all of that
// counts. `place` is the matching field of /proc/self/statm.
static uint64_t mappable_bytes(const char *root, int resource, int place)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    const uint64_t mapped =
        vxs_mul(number_in(root, "proc/self/statm", place, 0), (uint64_t)sysconf(_SC_PAGESIZE));
    return limit.rlim_cur - vxs_min(mapped, limit.rlim_cur);
}

uint64_t vxs_memory_limit(const char *root)
{
    enum { ALL_PAGES = 0, DATA_PAGES = 5 };
    const uint64_t least =
        vxs_min(least_cgroup_limit(root), vxs_min(mappable_bytes(root, RLIMIT_AS, ALL_PAGES),
                                                  mappable_bytes(root, RLIMIT_DATA, DATA_PAGES)));
    return least < vxs_physical_bytes() ? least : UINT64_MAX;
}
