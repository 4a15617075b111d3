// Listing, copying, comparing and removing whole folders.
#include "common.h"

#include <stdlib.h>
#include <string.h>

typedef struct entry {
    struct entry *next;
    const char *name;
} entry;

static void insert_in_order(void *list, const char *name)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return;
    entry **place = list, *added = test_memory(sizeof *added);
    while (*place && strcmp((*place)->name, name) < 0)
        place = &(*place)->next;
    *added = (entry){*place, test_text("%s", name)};
    *place = added;
}

static const entry *entries_of(const char *folder)
{
    entry *list = NULL;
    visit_folder(folder, insert_in_order, &list);
    return list;
}

static char *join(const char *folder, const entry *inside)
{
    return test_text("%s/%s", folder, inside->name);
}

size_t count_files(void)
{
    size_t count = 0;
    for (const entry *e = entries_of(temp_path(".")); e; e = e->next)
        count++;
    return count;
}

// Whether `name` fits the pattern's first part, which ends at a slash.
static bool fits(const char *pattern, const char *name)
{
    if (*pattern == '*')
        return fits(pattern + 1, name) || (*name && fits(pattern, name + 1));
    if (!*pattern || *pattern == '/')
        return !*name;
    return *pattern == *name && fits(pattern + 1, name + 1);
}

static void add_matches(const char *folder, const char *pattern, path_list *found)
{
    const char *slash = strchr(pattern, '/');
    for (const entry *e = entries_of(folder); e; e = e->next) {
        if ((e->name[0] == '.' && pattern[0] != '.') || !fits(pattern, e->name))
            continue;
        if (slash) {
            add_matches(join(folder, e), slash + 1, found);
        } else {
            assert_true(found->count < sizeof found->paths / sizeof *found->paths);
            found->paths[found->count++] = join(folder, e);
        }
    }
}

const path_list *find_paths(const char *pattern)
{
    path_list *found = test_memory(sizeof *found);
    add_matches(temp_path("."), pattern, found);
    return found;
}

void copy_tree(const char *from, const char *name)
{
    if (!facts_of(from).is_folder) {
        size_t size;
        char *bytes = read_file(from, &size);
        write_bytes(name, bytes, size);
        free(bytes);
        return;
    }
    if (!facts_of(temp_path(name)).exists)
        make_folder(temp_path(name));
    for (const entry *e = entries_of(from); e; e = e->next)
        copy_tree(join(from, e), join(name, e));
}

void remove_tree(const char *path)
{
    const path_facts facts = facts_of(path);
    for (const entry *e = facts.is_folder ? entries_of(path) : NULL; e; e = e->next)
        remove_tree(join(path, e));
    if (facts.exists)
        remove_path(path);
}

void assert_same_tree(const char *path, const char *model)
{
    assert_int_equal(facts_of(path).is_folder, facts_of(model).is_folder);
    if (!facts_of(model).is_folder) {
        assert_same_file(path, model);
        return;
    }
    const entry *got = entries_of(path), *want = entries_of(model);
    for (; got && want; got = got->next, want = want->next) {
        assert_string_equal(got->name, want->name);
        assert_same_tree(join(path, got), join(model, want));
    }
    if (got || want)
        fail_msg("%s has no counterpart", got ? join(path, got) : join(model, want));
}
