// Opens the input as the description of a sound TIFF file: ImageJ's, tifffile's or OME-XML.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <voxslab/io.h>

#include "require.h"
#include "target.h"

enum { NX = 4, NY = 3, PAGES = 12, ENTRIES = 7, DIRECTORY = 6 + 12 * ENTRIES, PATH_SIZE = 4096 };
enum { SAMPLES = 8 + PAGES * DIRECTORY, TEXT = SAMPLES + PAGES * NX * NY };

static char folder[PATH_SIZE - 32], input[PATH_SIZE];

static void remove_folder(void)
{
    unlink(input);
    rmdir(folder);
}

static void put(FILE *file, size_t value, int size)
{
    for (int i = 0; i < size; i++)
        fputc((int)(value >> 8 * i & 255), file);
}

static void write_file(const uint8_t *text, size_t size)
{
    unlink(input); // Truncating would wait for the disk.
    FILE *file = fopen(input, "wb");
    require(file && fwrite("II*\0\10\0\0\0", 1, 8, file) == 8, "writing the input");
    for (size_t page = 0; page < PAGES; page++) {
        const size_t entries[ENTRIES][4] = {
            {256, 4, 1, NX},
            {257, 4, 1, NY},
            {258, 3, 1, 8},
            {262, 3, 1, 1},
            {270, 2, page % 6 ? 1 : size + 1, page % 6 ? 0 : TEXT},
            {273, 4, 1, SAMPLES + page * NX * NY},
            {279, 4, 1, (size_t)NX * NY},
        };
        put(file, ENTRIES, 2);
        for (int i = 0; i < 4 * ENTRIES; i++)
            put(file, entries[i / 4][i % 4], i % 4 < 2 ? 2 : 4);
        put(file, page + 1 < PAGES ? 8 + (page + 1) * DIRECTORY : 0, 4);
    }
    for (size_t i = SAMPLES; i < TEXT; i++)
        put(file, i, 1);
    require(fwrite(text, 1, size, file) == size && fputc(0, file) == 0 && fclose(file) == 0,
            "writing the input");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/voxslab-fuzz-XXXXXX", parent ? parent : "/tmp");
        require(mkdtemp(folder) != NULL && atexit(remove_folder) == 0, "a scratch folder");
        snprintf(input, sizeof input, "%s/input.tif", folder);
    }
    write_file(data, size);

    vxs_reader *reader;
    const vxs_reader_desc *desc =
        VXS_READER_DESC(.series = size % 7 == 0, .pages = size % 5 == 0 ? VXS_PAGES_CHANNELS : 0);
    if (vxs_reader_open(input, desc, &reader) != VXS_OK) {
        const char *message = vxs_last_error();
        require(strstr(message, input) == message && !strchr(message, '\n'),
                "a message is one line that names the file");
        return 0;
    }
    // A description that stands for pages without a directory may claim its own text as samples.
    const vxs_file_info *info = vxs_reader_describe(reader);
    const size_t count = (size_t)info->nx * info->ny * info->nz * info->channels * info->frames;
    require(count % ((size_t)NX * NY) == 0 && count <= TEXT + size, "a volume is whole pages");
    float *values = malloc(count * sizeof *values);
    require(values && vxs_reader_read(reader, info->nz * info->frames, values) == VXS_OK,
            "sound pages read");
    free(values);
    vxs_reader_destroy(reader);
    return 0;
}
