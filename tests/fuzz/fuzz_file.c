// Opens the input as a volume file of any format. The corpus steers it to one parser.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include <voxslab/io.h>

#include "require.h"
#include "target.h"

enum { MOST_BYTES = 1 << 20, MOST_SLICES = 64, MOST_CHANNELS = 16, PATH_SIZE = 4096 };

static char folder[PATH_SIZE - 32], input[PATH_SIZE], partner[PATH_SIZE];

static void remove_folder(void)
{
    unlink(input);
    unlink(partner);
    rmdir(folder);
}

// The input is also its own data file, input.img, for headers that are detached.
static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/voxslab-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(folder) != NULL, "a scratch folder");
    snprintf(input, sizeof input, "%s/input.hdr", folder);
    snprintf(partner, sizeof partner, "%s/input.img", folder);
    require(symlink("input.hdr", partner) == 0 && atexit(remove_folder) == 0, "a link");
}

static void check_message(void *user, uint32_t level, const char *message)
{
    (void)user;
    (void)level;
    require(strncmp(message, folder, strlen(folder)) == 0, "a message names the file");
    require(!strchr(message, '\n'), "a message is one line");
}

static vxs_status checked(vxs_status status)
{
    if (status != VXS_OK)
        check_message(NULL, 0, vxs_last_error());
    return status;
}

static void read_slices(vxs_reader *reader)
{
    const vxs_file_info *info = vxs_reader_describe(reader);
    const uint64_t slices = (uint64_t)info->nz * info->frames;
    const size_t bytes = (size_t)info->nx * info->ny * info->channels * sizeof(float);
    require(bytes > 0 && slices > 0 && bytes * info->nz <= MOST_BYTES, "the limit holds");
    float *first = malloc(bytes), *other = malloc(bytes);
    require(first && other, "memory");

    vxs_status status = checked(vxs_reader_read(reader, 1, first));
    for (uint64_t i = 1; status == VXS_OK && i < slices && i < MOST_SLICES; i++)
        status = checked(vxs_reader_read(reader, 1, other));
    if (status == VXS_OK && checked(vxs_reader_verify(reader)) == VXS_OK) {
        require(vxs_reader_seek(reader, 0, 0) == VXS_OK &&
                    vxs_reader_read(reader, 1, other) == VXS_OK && memcmp(first, other, bytes) == 0,
                "a slice reads the same again");
    }
    free(first);
    free(other);
}

// Whatever geometry and metadata a file gives, a writer takes them or refuses them. What it writes
// of the metadata must open again.
static void try_writing(const vxs_file_info *info, size_t choice)
{
    static const char *const extensions[] = {"nii", "nrrd", "tif", "vti"};
    static const float zeros[MOST_CHANNELS];
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/output.%s", folder, extensions[choice % 4]);
    vxs_writer_desc desc =
        *VXS_WRITER_DESC(.nx = info->nx, .ny = info->ny, .nz = info->nz, .channels = info->channels,
                         .type = info->type, .geometry = info->geometry, .metadata = info->metadata,
                         .log = check_message);
    checked(vxs_writer_check(path, &desc));
    if (choice % 4 > 1 || !info->metadata || info->channels > MOST_CHANNELS)
        return;
    desc.nx = desc.ny = desc.nz = 1;
    desc.geometry = VXS_GEOMETRY(.affine_space = VXS_SPACE_SCANNER);
    vxs_writer *writer;
    vxs_reader *reader;
    require(vxs_writer_open(path, &desc, &writer) == VXS_OK &&
                vxs_writer_write(writer, 1, zeros) == VXS_OK && vxs_writer_finish(writer) == VXS_OK,
            "metadata can be written");
    require(vxs_reader_open(path, NULL, &reader) == VXS_OK, "what was written opens");
    vxs_reader_destroy(reader);
    vxs_writer_destroy(writer);
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 4 && strncasecmp((const char *)data, "NRRD", 4) == 0 && memchr(data, '/', size))
        return 0; // It could name a data file outside the folder.
    if (!*folder)
        make_folder();
    unlink(input); // Truncating would wait for the disk.
    FILE *file = fopen(input, "wb");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "writing the input");

    vxs_reader *reader;
    const vxs_reader_desc *desc = VXS_READER_DESC(.max_bytes = MOST_BYTES, .log = check_message);
    if (checked(vxs_reader_open(input, desc, &reader)) == VXS_OK) {
        read_slices(reader);
        try_writing(vxs_reader_describe(reader), size);
    }
    vxs_reader_destroy(reader);
    return 0;
}
