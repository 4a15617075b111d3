// Replaces a .nhdr and its data file so that the header on the disk always names its own data.
//
// Two files cannot be renamed in one atomic step. So the new data file first gets a second name,
// and a header that points to that name replaces the old header. Nothing then needs the old data,
// and both new files can take their final names.
#include <stdlib.h>

#include "io/formats/nrrd/nrrd.h"

enum { COPY_BYTES = 1 << 20 };

// For disks without hard links.
static vxs_status copy_file(const char *from, const char *to)
{
    vxs_file source = {0};
    vxs_atomic_file copy = {0};
    uint64_t size = 0;
    char *buffer = malloc(COPY_BYTES);
    vxs_status status = buffer ? vxs_file_open(&source, to, from, &size) : vxs_io_no_memory(to);
    if (status == VXS_OK)
        status = vxs_atomic_file_open(&copy, to, size);
    copy.syncs = true; // Until the last rename, the header points to this copy.
    for (uint64_t at = 0; status == VXS_OK && at < size; at += COPY_BYTES) {
        size_t got;
        status = vxs_file_read_at(&source, at, buffer, COPY_BYTES, &got);
        if (status == VXS_OK)
            status = vxs_file_write_at(&copy.file, at, buffer, got);
    }
    if (status == VXS_OK)
        status = vxs_atomic_file_commit(&copy);
    vxs_atomic_file_discard(&copy);
    vxs_file_close(&source);
    free(buffer);
    return status;
}

// Finds a name that is not in use. An existing file may be the user's, or the data that a header
// still points to after its writer was killed.
static void choose_second_name(const nrrd_pair *pair, vxs_text *path)
{
    for (unsigned number = 1; !path->failed; number++) {
        path->length = 0;
        vxs_text_format(path, "%s.new%u", pair->data_path.data, number);
        if (vxs_path_describe(vxs_text_string(path), false).kind == VXS_PATH_MISSING)
            return;
    }
}

static vxs_status replace_header(const vxs_writer *writer, const char *suffix)
{
    const nrrd_pair *pair = writer->state;
    vxs_text text = {0};
    vxs_text_append(&text, pair->header.data, pair->name_end);
    vxs_text_format(&text, "%s%s", suffix, pair->header.data + pair->name_end);
    vxs_atomic_file file = {0};
    vxs_status status = text.failed ? vxs_io_no_memory(writer->path)
                                    : vxs_atomic_file_open(&file, writer->path, text.length);
    if (status == VXS_OK)
        status = vxs_file_write_at(&file.file, 0, text.data, text.length);
    if (status == VXS_OK)
        status = vxs_atomic_file_commit(&file);
    vxs_atomic_file_discard(&file);
    vxs_text_free(&text);
    return status;
}

static vxs_status rename_both(vxs_writer *writer)
{
    nrrd_pair *pair = writer->state;
    VXS_TRY(vxs_sink_commit(writer->sink));
    return vxs_atomic_file_commit(&pair->file);
}

static vxs_status replace_pair(vxs_writer *writer, const char *data, const char *second_name)
{
    const nrrd_pair *pair = writer->state;
    if (vxs_file_link(data, second_name) != 0)
        VXS_TRY(copy_file(data, second_name));
    const vxs_status status = replace_header(writer, second_name + pair->data_path.length);
    if (status == VXS_OK)
        VXS_TRY(rename_both(writer)); // After a failure the header still needs the second name.
    vxs_file_remove(second_name);
    return status;
}

vxs_status vxs_nrrd_commit(vxs_writer *writer)
{
    nrrd_pair *pair = writer->state;
    if (!pair)
        return vxs_sink_commit(writer->sink);
    const char *data;
    VXS_TRY(vxs_atomic_file_seal(&pair->file));
    VXS_TRY(vxs_sink_seal(writer->sink, &data));
    if (vxs_path_kind_of(writer->path) == VXS_PATH_MISSING)
        return rename_both(writer);
    vxs_text second_name = {0};
    choose_second_name(pair, &second_name);
    const vxs_status status = second_name.failed ? vxs_io_no_memory(writer->path)
                                                 : replace_pair(writer, data, second_name.data);
    vxs_text_free(&second_name);
    return status;
}

void vxs_nrrd_close_writer(vxs_writer *writer)
{
    nrrd_pair *pair = writer->state;
    vxs_atomic_file_discard(&pair->file);
    vxs_text_free(&pair->header);
    vxs_text_free(&pair->data_path);
    free(pair);
}
