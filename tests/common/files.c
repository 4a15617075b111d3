#include "common.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A test works in the subfolder "work", so that helpers can keep files beside it, uncounted.
static char *parent, *work;

static char *join(const char *folder, const char *name)
{
    const size_t capacity = strlen(folder) + strlen(name) + 2;
    char *path = test_memory(capacity);
    snprintf(path, capacity, "%s/%s", folder, name);
    return path;
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)entry, (void)kind, (void)place;
    return remove(path);
}

static void leave_folder(void *unused)
{
    (void)unused;
    work = NULL;
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(nftw(parent, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int enter_folder(void **state)
{
    (void)state;
    const char *temporary = getenv("TMPDIR");
    parent = join(temporary ? temporary : "/tmp", "voxslab-test-XXXXXX");
    assert_non_null(mkdtemp(parent));
    at_test_end(leave_folder, NULL);
    work = join(parent, "work");
    return mkdir(work, 0700) == 0 ? chdir(work) : -1;
}

const char *temp_path(const char *name)
{
    if (!work)
        assert_int_equal(enter_folder(NULL), 0);
    return join(work, name);
}

const char *write_bytes(const char *name, const void *bytes, size_t size)
{
    char *path = (char *)temp_path(name);
    for (char *slash = path + strlen(work); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700); // A failure shows when the file is opened.
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *write_file(const char *name, const char *text)
{
    return write_bytes(name, text, strlen(text));
}

char *read_stream(FILE *stream, size_t *size)
{
    assert_non_null(stream);
    char *text = NULL, block[4096];
    size_t length = 0;
    FILE *copy = open_memstream(&text, &length);
    assert_non_null(copy);
    while (!feof(stream) && !ferror(stream))
        fwrite(block, 1, fread(block, 1, sizeof block, stream), copy);
    fclose(copy);
    fclose(stream);
    if (size)
        *size = length;
    return text;
}

char *read_file(const char *path, size_t *size)
{
    if (access(path, R_OK) != 0)
        fail_msg("%s is missing", path);
    return read_stream(fopen(path, "rb"), size);
}

size_t read_bytes(const char *path, void *bytes, size_t capacity)
{
    size_t size;
    char *all = read_file(path, &size);
    size = size < capacity ? size : capacity;
    memcpy(bytes, all, size);
    free(all);
    return size;
}

size_t count_files(void)
{
    struct dirent **entries;
    const int count = scandir(temp_path(""), &entries, NULL, NULL);
    assert_true(count >= 2);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return (size_t)count - 2;
}

void assert_same_file(const char *path, const char *model)
{
    size_t size, model_size;
    char *bytes = read_file(path, &size), *model_bytes = read_file(model, &model_size);
    const bool is_same = size == model_size && memcmp(bytes, model_bytes, size) == 0;
    free(bytes);
    free(model_bytes);
    if (!is_same)
        fail_msg("%s differs from %s", path, model);
}
