#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A test works in the subfolder "work", so that helpers can keep their own files in the parent.
static const char *parent, *work;

static void leave_folder(void *unused)
{
    (void)unused;
    work = NULL;
    change_folder("/");
    remove_tree(parent);
}

int enter_folder(void **state)
{
    (void)state;
    parent = make_temporary_folder();
    at_test_end(leave_folder, NULL);
    work = test_text("%s/work", parent);
    make_folder(work);
    change_folder(work);
    return 0;
}

const char *temp_path(const char *name)
{
    if (!work)
        assert_int_equal(enter_folder(NULL), 0);
    return test_text("%s/%s", work, name);
}

const char *write_bytes(const char *name, const void *bytes, size_t size)
{
    char *path = (char *)temp_path(name);
    for (char *slash = path + strlen(work); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!facts_of(path).exists)
            make_folder(path);
        *slash = '/';
    }
    FILE *file = open_file(path, "wb");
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
    char *text = NULL;
    size_t length = 0;
    for (size_t capacity = 4096; !text || length == capacity / 2; capacity *= 2) {
        char *larger = realloc(text, capacity + 1);
        if (!larger)
            abort();
        text = larger;
        length += fread(text + length, 1, capacity - length, stream);
    }
    text[length] = '\0';
    fclose(stream);
    if (size)
        *size = length;
    return text;
}

char *read_file(const char *path, size_t *size)
{
    if (!facts_of(path).exists)
        fail_msg("%s is missing", path);
    return read_stream(open_file(path, "rb"), size);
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

void overwrite(const char *path, uint64_t at, const void *bytes, size_t size)
{
    FILE *file = open_file(path, "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, (long)at, SEEK_SET), 0);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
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
