// Reads and decodes the samples of a NRRD file, which follow the header or lie in data files.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

enum { TEXT_BUFFER_SIZE = 64 << 10, WORD_SIZE = 512, NAME_SIZE = 4096, END = -1 };

// Writers often add a line end after the data.
enum { HARMLESS_SURPLUS = 2 };

struct nrrd_data {
    const vxs_reader *reader;
    const nrrd_header *header;
    uint64_t file_count, file_samples;
    uint64_t verified_files; // The files with a lower index have been verified.
    bool is_wrapped;         // The header's file is gzipped as a whole, and holds the data.
    bool told_of_surplus, told_of_cut;

    // The data file that is open, if `source` is not NULL.
    vxs_byte_source *source;
    uint64_t file, start;
    char name[NAME_SIZE], label[NAME_SIZE + 16]; // Both are empty for the header's own file.

    // Text is read through a buffer.
    bool has_commas;
    bool is_unended; // The latest number ran up to the end of the file.
    uint64_t next_sample, buffer_offset;
    size_t buffer_used, buffer_size;
    unsigned char buffer[TEXT_BUFFER_SIZE];
};

static bool is_text(const nrrd_header *h)
{
    return h->encoding == NRRD_ASCII || h->encoding == NRRD_HEX;
}

/* Text ---------------------------------------------------------------------------------------- */

static void start_text(nrrd_data *data, uint64_t offset)
{
    data->buffer_offset = offset;
    data->buffer_used = data->buffer_size = 0;
    data->next_sample = 0;
}

// Returns END at the end of the file, and also after a failure, which is stored in `*status`.
static int next_byte(nrrd_data *data, vxs_status *status)
{
    if (data->buffer_used == data->buffer_size) {
        data->buffer_offset += data->buffer_size;
        data->buffer_used = 0;
        *status = vxs_source_peek(data->source, data->buffer_offset, data->buffer,
                                  sizeof data->buffer, &data->buffer_size);
        if (*status != VXS_OK || data->buffer_size == 0)
            return END;
    }
    return data->buffer[data->buffer_used++];
}

static bool is_separator(int c)
{
    return c == ' ' || c == ',' || (c >= '\t' && c <= '\r');
}

static int skip_separators(nrrd_data *data, vxs_status *status)
{
    int c = next_byte(data, status);
    while (is_separator(c))
        c = next_byte(data, status);
    return c;
}

static vxs_status refuse_text(const nrrd_data *data, const char *word)
{
    const char *path = data->reader->path;
    if (!*word)
        return vxs_fail_in(
            VXS_ERR_IO, path,
            "%scut off: it holds %" PRIu64 " value%s, and its header calls for %" PRIu64,
            data->label, data->next_sample, data->next_sample == 1 ? "" : "s", data->file_samples);
    return vxs_fail_in(VXS_ERR_IO, path, "%svalue %" PRIu64 " has '%.40s', which is not %s",
                       data->label, data->next_sample, word,
                       data->header->encoding == NRRD_HEX ? "hex" : data->header->type->name);
}

static vxs_status read_ascii_sample(nrrd_data *data, unsigned char *sample)
{
    vxs_status status = VXS_OK;
    char word[WORD_SIZE];
    size_t length = 0;
    int c = skip_separators(data, &status);
    for (; c != END && !is_separator(c) && length < sizeof word - 1; c = next_byte(data, &status))
        word[length++] = (char)(c ? c : '?');
    word[length] = '\0';
    data->is_unended = c == END;
    data->has_commas |= c == ',';
    if (status == VXS_OK && (length == 0 || length == sizeof word - 1 ||
                             !vxs_nrrd_parse_sample(word, data->header->type, sample)))
        return refuse_text(data, word);
    return status;
}

static vxs_status read_hex_sample(nrrd_data *data, unsigned char *sample)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; i < (size_t)2 * data->header->type->bytes; i++) {
        const int c = skip_separators(data, &status), letter = c | ('a' - 'A');
        if (status != VXS_OK)
            return status;
        const bool is_digit = c >= '0' && c <= '9';
        if (!is_digit && (letter < 'a' || letter > 'f'))
            return refuse_text(data, c == END ? "" : (const char[]){(char)(c ? c : '?'), '\0'});
        const int digit = is_digit ? c - '0' : letter - 'a' + 10;
        sample[i / 2] = (unsigned char)(i % 2 ? sample[i / 2] | digit : digit << 4);
    }
    return VXS_OK;
}

static vxs_status read_text(nrrd_data *data, uint64_t first, size_t count, unsigned char *samples)
{
    if (first < data->next_sample)
        start_text(data, data->start);
    const size_t size = data->header->type->bytes;
    for (; data->next_sample < first + count; data->next_sample++) {
        unsigned char skipped[sizeof(uint64_t)];
        unsigned char *sample =
            data->next_sample < first ? skipped : samples + (data->next_sample - first) * size;
        const vxs_status status = data->header->encoding == NRRD_HEX
                                      ? read_hex_sample(data, sample)
                                      : read_ascii_sample(data, sample);
        if (status != VXS_OK)
            return status;
    }
    return VXS_OK;
}

/* Files --------------------------------------------------------------------------------------- */

static void close_file(nrrd_data *data)
{
    vxs_source_close(data->source);
    data->source = NULL;
}

static vxs_status name_file(nrrd_data *data)
{
    const nrrd_files *files = &data->header->files;
    if (files->count == 0)
        return VXS_OK;
    const int64_t number = files->first + (int64_t)data->file * files->step;
    int length;
    if (files->names)
        length = snprintf(data->name, NAME_SIZE, "%s", files->names[data->file]);
    else
        length = snprintf(data->name, NAME_SIZE,
                          files->pads_with_zeros ? "%s%0*" PRId64 "%s" : "%s%*" PRId64 "%s",
                          files->prefix, files->width, number, files->suffix);
    if (length >= NAME_SIZE)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, data->reader->path,
                           "a data file's name is past the limit of %d bytes", NAME_SIZE - 1);
    (void)snprintf(data->label, sizeof data->label, "data file %s: ", data->name);
    return VXS_OK;
}

static vxs_status open_source(nrrd_data *data, uint64_t offset, bool is_gzip)
{
    close_file(data);
    return vxs_source_open_data(data->reader->path, *data->name ? data->name : NULL, offset,
                                is_gzip ? VXS_SOURCE_GZIP : VXS_SOURCE_PLAIN, &data->source);
}

static vxs_status skip_mark(nrrd_data *data)
{
    char start[sizeof NRRD_BYTE_ORDER_MARK] = "";
    size_t got;
    VXS_TRY(vxs_source_peek(data->source, data->start, start, sizeof start - 1, &got));
    data->start += strcmp(start, NRRD_BYTE_ORDER_MARK) == 0 ? got : 0;
    return VXS_OK;
}

static vxs_status skip_lines(nrrd_data *data)
{
    vxs_status status = VXS_OK;
    const int line_end = data->header->has_cr_lines && is_text(data->header) ? '\r' : '\n';
    start_text(data, data->start);
    for (int64_t left = data->header->line_skip; left > 0;) {
        const int c = next_byte(data, &status);
        if (status != VXS_OK)
            return status;
        if (c == END)
            return vxs_fail_in(VXS_ERR_IO, data->reader->path,
                               "%scut off: it ends within the %" PRId64 " lines to skip",
                               data->label, data->header->line_skip);
        left -= c == line_end;
    }
    data->start = data->buffer_offset + data->buffer_used;
    return VXS_OK;
}

// The bytes that the samples of one data file take. For text it is a lower bound.
static uint64_t file_bytes(const nrrd_data *data)
{
    const nrrd_header *h = data->header;
    if (h->encoding == NRRD_ASCII)
        return vxs_mul(data->file_samples, 2) - 1;
    return vxs_mul(data->file_samples, (uint64_t)h->type->bytes * (is_text(h) ? 2 : 1));
}

static vxs_status skip_bytes(nrrd_data *data)
{
    if (data->header->byte_skip >= 0) {
        data->start += (uint64_t)data->header->byte_skip;
        return VXS_OK;
    }
    uint64_t size;
    const vxs_status status = vxs_source_size(data->source, &size);
    if (status == VXS_OK && size > vxs_add(data->start, file_bytes(data)))
        data->start = size - file_bytes(data);
    return status;
}

// Lines are skipped before inflating, and bytes after it.
static vxs_status open_file(nrrd_data *data, uint64_t file)
{
    if (data->source && data->file == file)
        return VXS_OK;
    const nrrd_header *h = data->header;
    data->file = file;
    data->start = h->files.count ? 0 : h->size;
    vxs_status status = name_file(data);
    if (status == VXS_OK)
        status = open_source(data, 0, data->is_wrapped);
    if (status == VXS_OK)
        status = skip_lines(data);
    if (status == VXS_OK && h->encoding == NRRD_GZIP) {
        status = open_source(data, data->start, true);
        data->start = 0;
    }
    if (status == VXS_OK)
        status = skip_bytes(data);
    if (status == VXS_OK && is_text(h))
        status = skip_mark(data);
    if (status == VXS_OK)
        status = vxs_source_expect(data->source, vxs_add(data->start, file_bytes(data)));
    start_text(data, data->start);
    if (status != VXS_OK)
        close_file(data);
    return status;
}

// NRRD allows more data than the header calls for, but it may mean that a size is wrong.
static vxs_status find_surplus(nrrd_data *data, bool *has_surplus)
{
    vxs_status status;
    if (is_text(data->header)) {
        status = read_text(data, data->file_samples, 0, NULL);
        *has_surplus = status == VXS_OK && skip_separators(data, &status) != END;
    } else {
        uint64_t size;
        status = vxs_source_size(data->source, &size);
        *has_surplus = size > data->start + file_bytes(data) + HARMLESS_SURPLUS;
    }
    return status;
}

static vxs_status verify_next_file(nrrd_data *data)
{
    bool has_surplus = false;
    vxs_status status = open_file(data, data->verified_files);
    if (status == VXS_OK)
        status = find_surplus(data, &has_surplus);
    if (status == VXS_OK)
        status = vxs_source_verify(data->source);
    if (status != VXS_OK) {
        close_file(data);
        return status;
    }
    if (data->is_unended && !has_surplus && !data->told_of_cut)
        vxs_log(&data->reader->log, VXS_LOG_WARNING,
                "%shas no line end after its last number, which may be cut off", data->label);
    data->told_of_cut |= data->is_unended;
    if (has_surplus && !data->told_of_surplus)
        vxs_log(&data->reader->log, VXS_LOG_WARNING,
                "%sholds more data than its header calls for, which is ignored%s", data->label,
                data->has_commas ? "; its commas separate numbers, and are not decimal marks" : "");
    data->told_of_surplus |= has_surplus;
    data->verified_files++;
    return VXS_OK;
}

vxs_status vxs_nrrd_data_verify(nrrd_data *data)
{
    vxs_status status = VXS_OK;
    while (status == VXS_OK && data->verified_files < data->file_count)
        status = verify_next_file(data);
    return status;
}

vxs_status vxs_nrrd_data_open(const vxs_reader *reader, const nrrd_header *header, nrrd_data **out)
{
    nrrd_data *data = *out = calloc(1, sizeof *data);
    if (!data)
        return vxs_io_no_memory(reader->path);
    data->reader = reader;
    data->header = header;
    data->file_count = header->files.count ? header->files.count : 1;
    data->file_samples = header->samples / data->file_count;
    data->is_wrapped = header->files.count == 0 && vxs_source_is_gzip(reader->source);
    if (data->is_wrapped && header->encoding == NRRD_GZIP)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "is gzipped twice, as a file and by its encoding; run gunzip on it");
    if (vxs_mul(header->samples, header->type->bytes) > INT64_MAX)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path, "is past the limit of 2^63 bytes");
    vxs_status status = VXS_OK;
    for (uint64_t file = 0; status == VXS_OK && file < data->file_count; file++)
        status = open_file(data, file);
    return status;
}

void vxs_nrrd_data_close(nrrd_data *data)
{
    if (data)
        close_file(data);
    free(data);
}

bool vxs_nrrd_data_can_jump(const nrrd_data *data)
{
    return data->header->encoding == NRRD_RAW && !data->is_wrapped;
}

static vxs_status read_part(nrrd_data *data, uint64_t file, uint64_t first, size_t count,
                            unsigned char *samples)
{
    const size_t size = data->header->type->bytes;
    vxs_status status = open_file(data, file);
    if (status == VXS_OK && is_text(data->header))
        status = read_text(data, first, count, samples);
    else if (status == VXS_OK)
        status = vxs_source_read(data->source, data->start + first * size, samples, count * size);
    if (status != VXS_OK) {
        close_file(data); // Text may have stopped within a sample.
        return status;
    }
    // Verifying a file just after its last sample was read avoids a second pass over it.
    const bool is_due = first + count == data->file_samples && file == data->verified_files;
    return is_due ? verify_next_file(data) : VXS_OK;
}

vxs_status vxs_nrrd_data_read(nrrd_data *data, uint64_t first, size_t count, void *samples)
{
    const size_t size = data->header->type->bytes;
    for (size_t done = 0; done < count;) {
        const uint64_t file = (first + done) / data->file_samples;
        const uint64_t within = (first + done) % data->file_samples;
        const size_t part = vxs_min(count - done, data->file_samples - within);
        const vxs_status status =
            read_part(data, file, within, part, (unsigned char *)samples + done * size);
        if (status != VXS_OK)
            return status;
        done += part;
    }
    if (data->header->is_swapped)
        vxs_samples_swap(samples, size, count);
    return VXS_OK;
}
