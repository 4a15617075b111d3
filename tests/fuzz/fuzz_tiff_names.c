// Opens a folder of valid TIFF slices. Each line of the input is one file's name.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <voxslab/io.h>

#include "require.h"
#include "target.h"

enum { MOST_FILES = 8, LONGEST_NAME = 200, PATH_SIZE = 4096 };

static char folder[PATH_SIZE - 256], slice[PATH_SIZE];

static void remove_folder(void)
{
    unlink(slice);
    rmdir(folder);
}

// All names are links to one file, which is hidden.
static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/voxslab-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(folder) != NULL && atexit(remove_folder) == 0, "a scratch folder");
    snprintf(slice, sizeof slice, "%s/.slice.tif", folder);
    vxs_writer *writer;
    require(vxs_writer_open(slice, VXS_WRITER_DESC(.nx = 1, .ny = 1, .nz = 1), &writer) == VXS_OK &&
                vxs_writer_write(writer, 1, &(float){0}) == VXS_OK &&
                vxs_writer_finish(writer) == VXS_OK,
            "writing the slice");
    vxs_writer_destroy(writer);
}

static void note_omission(void *user, uint32_t level, const char *message)
{
    // The names that a message quotes may hold any words, so only its start counts.
    static const char one[] = "file is not named like", many[] = "files are not named like";
    const char *text = message + strlen(folder);
    text += strspn(text, ": 0123456789");
    *(int *)user |= level == VXS_LOG_WARNING && (strncmp(text, one, strlen(one)) == 0 ||
                                                 strncmp(text, many, strlen(many)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char paths[MOST_FILES][PATH_SIZE];
    if (!*folder)
        make_folder();
    uint32_t count = 0;
    for (size_t start = 0, end = 0; start < size && count < MOST_FILES; start = ++end) {
        while (end < size && !strchr("\n/", data[end]))
            end++;
        if (end == start || end - start > LONGEST_NAME || data[start] == '.')
            continue;
        snprintf(paths[count], PATH_SIZE, "%s/%.*s.tif", folder, (int)(end - start),
                 (const char *)data + start);
        count += link(slice, paths[count]) == 0;
    }

    int is_told = 0;
    vxs_reader *reader;
    const vxs_reader_desc *desc = VXS_READER_DESC(.log = note_omission, .log_user = &is_told);
    if (vxs_reader_open(folder, desc, &reader) == VXS_OK)
        require(is_told == (vxs_reader_describe(reader)->nz != count),
                "every file is read, or there is a warning");
    vxs_reader_destroy(reader);
    while (count > 0)
        unlink(paths[--count]);
    return 0;
}
