#include "io/bytes/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/bytes/codec.h"

enum {
    BUFFER_SIZE = 128 << 10,
    MAX_INFLATE = 1 << 30,
    SMALL_READ = 16 << 10,
    MEMBER_HEADER_ROOM = 4 << 10,
    MAX_DEFLATE_RATIO = 1032 // Two bits for a match of 258 bytes.
};

struct vxs_byte_source {
    vxs_file file;
    // `start` is where the data begins in the file. The two sizes and all offsets count from there.
    uint64_t start, file_size, expected;
    bool is_gzip, between_members, is_verified;
    vxs_inflater *inflater;
    vxs_flow flow;
    // For an uncompressed file: the part that was read ahead into `packed`.
    uint64_t ahead_start, ahead_size;
    uint64_t packed_offset, position; // Bytes read from the file, and bytes inflated so far.
    unsigned char packed[BUFFER_SIZE], skipped[BUFFER_SIZE];
    char path[]; // The name for messages.
};

static bool is_gzip_magic(const unsigned char bytes[2])
{
    return bytes[0] == 0x1f && bytes[1] == 0x8b;
}

static vxs_status begin(vxs_byte_source *source, const char *file, vxs_source_coding coding)
{
    VXS_TRY(vxs_file_open(&source->file, source->path, file, &source->file_size));
    if (source->start > source->file_size)
        return vxs_fail_in(VXS_ERR_IO, source->path,
                           "cut off: it holds %" PRIu64 " bytes, and its data starts at %" PRIu64,
                           source->file_size, source->start);
    source->file_size -= source->start;
    unsigned char magic[2] = {0};
    size_t got;
    if (coding != VXS_SOURCE_PLAIN)
        VXS_TRY(vxs_file_read_at(&source->file, source->start, magic, sizeof magic, &got));
    source->is_gzip = is_gzip_magic(magic);
    if (coding == VXS_SOURCE_GZIP && !source->is_gzip)
        return vxs_fail_in(VXS_ERR_IO, source->path, "the data does not start as gzip data does");
    if (source->is_gzip && !(source->inflater = vxs_inflater_create()))
        return vxs_io_no_memory(source->path);
    return VXS_OK;
}

vxs_status vxs_source_open_data(const char *path, const char *name, uint64_t offset,
                                vxs_source_coding coding, vxs_byte_source **out)
{
    static const char joint[] = ": data file ";
    const size_t label_size = strlen(path) + sizeof joint + (name ? strlen(name) : 0);
    vxs_byte_source *source = *out = calloc(1, sizeof *source + label_size);
    if (!source)
        return vxs_io_no_memory(path);
    (void)snprintf(source->path, label_size, "%s%s%s", path, name ? joint : "", name ? name : "");
    source->start = offset;
    vxs_text file = {0};
    vxs_path_beside(path, name ? name : vxs_path_name(path), &file);
    const vxs_status status =
        file.failed ? vxs_io_no_memory(path) : begin(source, file.data, coding);
    vxs_text_free(&file);
    if (status != VXS_OK) {
        vxs_source_close(source);
        *out = NULL;
    }
    return status;
}

vxs_status vxs_source_open(const char *path, vxs_byte_source **out)
{
    return vxs_source_open_data(path, NULL, 0, VXS_SOURCE_DETECT, out);
}

void vxs_source_close(vxs_byte_source *source)
{
    if (!source)
        return;
    vxs_inflater_destroy(source->inflater);
    vxs_file_close(&source->file);
    free(source);
}

// Fills the input buffer, starting at the first byte that the inflater has not consumed.
static vxs_status refill(vxs_byte_source *source)
{
    vxs_flow *flow = &source->flow;
    source->packed_offset -= flow->in_size;
    const vxs_status status = vxs_file_read_at(&source->file, source->start + source->packed_offset,
                                               source->packed, BUFFER_SIZE, &flow->in_size);
    source->packed_offset += flow->in_size;
    flow->in = source->packed;
    return status;
}

static vxs_status inflate_step(vxs_byte_source *source)
{
    vxs_flow *flow = &source->flow;
    if (flow->in_size == 0)
        VXS_TRY(refill(source));
    const vxs_flow before = *flow;
    VXS_TRY(vxs_inflate(source->inflater, source->path, flow, &source->between_members));
    if (!source->between_members && flow->in_size == before.in_size &&
        flow->out_size == before.out_size)
        return vxs_fail_in(VXS_ERR_IO, source->path, "cut off: the gzip data has no end");
    return VXS_OK;
}

// Starts the next gzip member, if there is one. Like the gzip program, it ignores whatever follows
// the last member.
static vxs_status begin_member(vxs_byte_source *source)
{
    // The inflater gets each header in one piece, with room for a long name.
    const vxs_flow *flow = &source->flow;
    const vxs_status status = flow->in_size < MEMBER_HEADER_ROOM ? refill(source) : VXS_OK;
    if (status == VXS_OK && flow->in_size >= 2 && is_gzip_magic(flow->in)) {
        vxs_inflater_reset(source->inflater);
        source->between_members = false;
    }
    return status;
}

static vxs_status inflate_next(vxs_byte_source *source, unsigned char *bytes, size_t size,
                               size_t *got)
{
    vxs_status status = VXS_OK;
    for (*got = 0; *got < size && status == VXS_OK;) {
        if (source->between_members)
            status = begin_member(source);
        if (status != VXS_OK || source->between_members)
            break;
        source->flow.out = bytes + *got;
        source->flow.out_size = vxs_min(size - *got, MAX_INFLATE);
        status = inflate_step(source);
        *got = (size_t)(source->flow.out - bytes);
    }
    source->position += *got;
    return status;
}

// Inflates and discards the content up to `offset`, or up to its end if that comes first.
static vxs_status inflate_until(vxs_byte_source *source, uint64_t offset)
{
    if (offset < source->position) {
        vxs_inflater_reset(source->inflater);
        source->flow.in_size = 0;
        source->packed_offset = source->position = 0;
        source->between_members = false;
    }
    vxs_status status = VXS_OK;
    for (size_t got = 1; status == VXS_OK && got > 0 && source->position < offset;)
        status = inflate_next(source, source->skipped,
                              vxs_min(offset - source->position, BUFFER_SIZE), &got);
    return status;
}

// Small reads that follow each other are served from one larger read.
static vxs_status read_plain(vxs_byte_source *source, uint64_t offset, void *bytes, size_t size,
                             size_t *got)
{
    const bool follows = offset == source->position && offset > 0;
    source->position = offset + size;
    if (!follows || size == 0 || size >= SMALL_READ)
        return vxs_file_read_at(&source->file, source->start + offset, bytes, size, got);
    if (offset < source->ahead_start || offset + size > source->ahead_start + source->ahead_size) {
        size_t held;
        const vxs_status status = vxs_file_read_at(&source->file, source->start + offset,
                                                   source->packed, BUFFER_SIZE, &held);
        source->ahead_start = offset;
        source->ahead_size = held;
        if (status != VXS_OK)
            return status;
    }
    *got = vxs_min(size, source->ahead_start + source->ahead_size - offset);
    memcpy(bytes, source->packed + (offset - source->ahead_start), *got);
    return VXS_OK;
}

vxs_status vxs_source_peek(vxs_byte_source *source, uint64_t offset, void *bytes, size_t size,
                           size_t *got)
{
    *got = 0;
    if (!source->is_gzip && offset > source->file_size)
        return VXS_OK;
    if (!source->is_gzip)
        return read_plain(source, offset, bytes, size, got);
    const vxs_status status = inflate_until(source, offset);
    return status == VXS_OK ? inflate_next(source, bytes, size, got) : status;
}

static vxs_status cut_off(const vxs_byte_source *source, uint64_t size, uint64_t needed)
{
    return vxs_fail_in(VXS_ERR_IO, source->path,
                       "cut off: it holds %" PRIu64 " bytes, and its header calls for %" PRIu64,
                       size, needed > source->expected ? needed : source->expected);
}

vxs_status vxs_source_read(vxs_byte_source *source, uint64_t offset, void *bytes, size_t size)
{
    size_t got;
    const vxs_status status = vxs_source_peek(source, offset, bytes, size, &got);
    if (status == VXS_OK && got < size)
        return cut_off(source, source->is_gzip ? source->position : offset + got, offset + size);
    return status;
}

vxs_status vxs_source_size(vxs_byte_source *source, uint64_t *size)
{
    const vxs_status status = source->is_gzip ? inflate_until(source, UINT64_MAX) : VXS_OK;
    *size = source->is_gzip ? source->position : source->file_size;
    return status;
}

bool vxs_source_is_gzip(const vxs_byte_source *source)
{
    return source->is_gzip;
}

vxs_status vxs_source_expect(vxs_byte_source *source, uint64_t size)
{
    source->expected = size;
    if (!source->is_gzip && size > source->file_size)
        return cut_off(source, source->file_size, size);
    if (size > vxs_mul(source->file_size, MAX_DEFLATE_RATIO))
        return vxs_fail_in(VXS_ERR_IO, source->path,
                           "cut off: %" PRIu64 " bytes of gzip data cannot hold the %" PRIu64
                           " that its header calls for",
                           source->file_size, size);
    return VXS_OK;
}

vxs_status vxs_source_verify(vxs_byte_source *source)
{
    if (!source->is_gzip || source->is_verified)
        return VXS_OK;
    const vxs_status status = inflate_until(source, UINT64_MAX);
    if (status == VXS_OK && source->position < source->expected)
        return cut_off(source, source->position, source->expected);
    source->is_verified = status == VXS_OK;
    return status;
}

vxs_status vxs_source_unpack(vxs_byte_source *source)
{
    if (!source->is_gzip)
        return VXS_OK;
    vxs_file scratch;
    vxs_status status = vxs_file_open_scratch(&scratch, source->path, false);
    for (uint64_t at = 0; status == VXS_OK && at < source->expected; at += BUFFER_SIZE) {
        const size_t size = vxs_min(source->expected - at, BUFFER_SIZE);
        status = vxs_source_read(source, at, source->skipped, size);
        if (status == VXS_OK)
            status = vxs_file_write_at(&scratch, at, source->skipped, size);
    }
    if (status == VXS_OK)
        status = vxs_source_verify(source);
    if (status != VXS_OK) {
        vxs_file_close(&scratch);
        return status;
    }
    vxs_file_close(&source->file);
    source->file = scratch;
    source->start = 0;
    source->file_size = source->expected;
    source->is_gzip = false;
    return VXS_OK;
}
