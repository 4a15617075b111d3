// NumPy's .npy, versions 1 to 3: a magic string, a Python dictionary, and the array.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/common/format.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    MAX_AXES = 5,
    MAX_HEADER_SIZE = 1 << 20,
    WORD_SIZE = 32,
    DATA_ALIGNMENT = 64
};

typedef struct npy_header {
    char descr[WORD_SIZE];
    uint64_t shape[MAX_AXES];
    size_t axes; // May exceed MAX_AXES.
    bool is_fortran, is_structured;
    bool has_descr, has_order, has_shape;
} npy_header;

static bool recognises(const unsigned char head[VXS_FORMAT_HEAD_SIZE])
{
    return memcmp(head, MAGIC, MAGIC_SIZE) == 0;
}

// Each take_*() skips spaces, and moves `*text` past what it finds.
static bool take(const char **text, const char *token)
{
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    return true;
}

static bool take_string(const char **text, char word[WORD_SIZE])
{
    (void)take(text, "u"); // Python 2's prefix for a Unicode string.
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end)
        return false;
    (void)snprintf(word, WORD_SIZE, "%.*s", (int)(end - *text), *text);
    *text = end + 1;
    return true;
}

static bool take_number(const char **text, uint64_t *number)
{
    (void)take(text, "+");
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text)
        *number = vxs_add(vxs_mul(*number, 10), (uint64_t)(**text - '0'));
    return *text > start;
}

static bool take_shape(const char **text, npy_header *header)
{
    if (!take(text, "("))
        return false;
    for (header->axes = 0; !take(text, ")");) {
        uint64_t length;
        if (!take_number(text, &length))
            return false;
        (void)take(text, "L"); // Python 2's suffix for a long integer.
        if (header->axes < MAX_AXES)
            header->shape[header->axes] = length;
        header->axes++;
        if (!take(text, ","))
            return take(text, ")");
    }
    return true;
}

static bool take_entry(const char **text, npy_header *header)
{
    char key[WORD_SIZE];
    if (!take_string(text, key) || !take(text, ":"))
        return false;
    if (strcmp(key, "descr") == 0) {
        header->is_structured = take(text, "[");
        return header->has_descr = !header->is_structured && take_string(text, header->descr);
    }
    if (strcmp(key, "fortran_order") == 0) {
        header->is_fortran = take(text, "True");
        return header->has_order = header->is_fortran || take(text, "False");
    }
    if (strcmp(key, "shape") == 0)
        return header->has_shape = take_shape(text, header);
    return false;
}

static bool take_dictionary(const char **text, npy_header *header)
{
    if (!take(text, "{"))
        return false;
    while (!take(text, "}")) {
        if (!take_entry(text, header))
            return false;
        if (!take(text, ","))
            return take(text, "}");
    }
    return true;
}

static vxs_status parse_header(const char *path, const char *text, npy_header *header)
{
    const char *cursor = text;
    const bool parsed = take_dictionary(&cursor, header);
    if (header->is_structured)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                           "holds a structured array; save one of its fields instead");
    // Padding alone may follow: anything else means that the header's length reaches into the data.
    if (!parsed || cursor[strspn(cursor, " \t\r\n")] != '\0')
        return vxs_fail_in(VXS_ERR_IO, path, "the .npy header is damaged at its character %td",
                           cursor - text + 1);
    if (!header->has_descr || !header->has_order || !header->has_shape)
        return vxs_fail_in(VXS_ERR_IO, path, "the .npy header lacks descr, fortran_order or shape");
    return VXS_OK;
}

static vxs_status read_header(vxs_reader *reader, npy_header *header, uint64_t *data_offset)
{
    unsigned char start[MAGIC_SIZE + 6];
    vxs_status status = vxs_source_read(reader->source, 0, start, sizeof start);
    if (status != VXS_OK)
        return status;
    const unsigned char *version = start + MAGIC_SIZE, *length = version + 2;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           ".npy version %d.%d is not supported, only 1.0 to 3.0", version[0],
                           version[1]);

    const size_t length_size = version[0] == 1 ? 2 : 4, text_offset = MAGIC_SIZE + 2 + length_size;
    size_t size = 0;
    for (size_t i = 0; i < length_size; i++)
        size |= (size_t)length[i] << 8 * i;
    if (size > MAX_HEADER_SIZE)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                           "the .npy header has %zu bytes, and the limit is %d", size,
                           MAX_HEADER_SIZE);

    char *text = calloc(size + 1, 1);
    if (!text)
        return vxs_io_no_memory(reader->path);
    status = vxs_source_read(reader->source, text_offset, text, size);
    if (status == VXS_OK)
        status = parse_header(reader->path, text, header);
    free(text);
    *data_offset = text_offset + size;
    return status;
}

static const vxs_type_info *parse_type(const char *descr, bool *is_swapped)
{
    *is_swapped = descr[0] == (vxs_host_is_big_endian() ? '<' : '>');
    if (descr[0] && strchr("<>|=", descr[0]))
        descr++;
    const char *digits = descr + 1;
    uint64_t size;
    if (!descr[0] || !take_number(&digits, &size) || *digits)
        return NULL;
    return vxs_type_match(descr[0], size);
}

static vxs_status name_axes(vxs_reader *reader, const npy_header *header)
{
    size_t left = header->axes;
    if (left > MAX_AXES)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "has %zu axes, and the most is (frames, nz, ny, nx, channels)", left);
    const uint32_t wanted = reader->desc.channels;
    const uint64_t last = left ? header->shape[left - 1] : 1;
    const bool has_channels = left == MAX_AXES || (left == 4 && wanted != 1) ||
                              (left > 0 && wanted > 0 && wanted == last);
    if (!has_channels && wanted > 1)
        return vxs_fail_in(VXS_ERR_INVALID, reader->path,
                           "%" PRIu32 " channels were asked for, and the last axis has %" PRIu64,
                           wanted, last);
    if (!has_channels && !wanted && left > 1 && last >= 2 && last <= 4)
        vxs_reader_assume(reader, VXS_REMEDY_CHANNELS,
                          "the last axis, of length %" PRIu64 ", is taken as x and not as channels",
                          last);
    if (left == 4 && !wanted && last > 4)
        vxs_reader_assume(reader, VXS_REMEDY_ONE_CHANNEL,
                          "the last axis, of length %" PRIu64
                          ", is taken as channels, and not as x after an axis of frames",
                          last);

    const size_t spatial = left - has_channels;
    if (spatial < 3)
        reader->dimensions = spatial == 2 ? 2 : 1;
    vxs_shape shape = {1, 1, 1, 1, 1};
    uint64_t *const from_last[] = {&shape.channels, &shape.nx, &shape.ny, &shape.nz, &shape.frames};
    for (size_t i = has_channels ? 0 : 1; left > 0; i++)
        *from_last[i] = header->shape[--left];
    return vxs_reader_set_shape(reader, shape);
}

static vxs_status open_npy(vxs_reader *reader)
{
    npy_header header = {0};
    uint64_t offset;
    vxs_status status = read_header(reader, &header, &offset);
    if (status != VXS_OK)
        return status;
    bool is_swapped;
    reader->type = parse_type(header.descr, &is_swapped);
    if (!reader->type)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "the type '%s' is not bool, an integer, or a float of up to 64 bits",
                           header.descr);
    status = name_axes(reader, &header);
    if (status != VXS_OK)
        return status;
    return vxs_dense_open(
        reader, offset, header.is_fortran ? VXS_DENSE_REVERSED : VXS_DENSE_INTERLEAVED, is_swapped);
}

static vxs_status create_npy(vxs_writer *writer, const vxs_geometry *geometry)
{
    const vxs_shape *shape = &writer->shape;
    const uint64_t axes[] = {shape->frames, shape->nz, shape->ny, shape->nx, shape->channels};
    const size_t last = shape->frames > 1 || shape->channels > 1 ? 4 : 3;
    size_t first = 0;
    while (axes[first] == 1 && first + writer->dimensions < 4)
        first++;
    char tuple[MAX_AXES * WORD_SIZE];
    for (size_t i = first, used = 0; i <= last; i++)
        used += (size_t)snprintf(tuple + used, WORD_SIZE, "%s%" PRIu64 "%s", i > first ? ", " : "",
                                 axes[i], first == last ? "," : "");

    enum { TEXT_OFFSET = MAGIC_SIZE + 4 };
    char header[4 * DATA_ALIGNMENT] = MAGIC "\1";
    const char *order = writer->type->bytes == 1 ? "|" : vxs_host_is_big_endian() ? ">" : "<";
    const size_t end =
        TEXT_OFFSET + (size_t)snprintf(header + TEXT_OFFSET, sizeof header - TEXT_OFFSET,
                                       "{'descr': '%s%c%d', 'fortran_order': False, 'shape': "
                                       "(%s), }",
                                       order, writer->type->kind, writer->type->bytes, tuple);
    const size_t size = (end / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT;
    memset(header + end, ' ', size - end);
    header[size - 1] = '\n';
    header[MAGIC_SIZE + 2] = (char)(size - TEXT_OFFSET);

    const vxs_status status = vxs_dense_create(writer, header, size, VXS_DENSE_INTERLEAVED);
    if (status == VXS_OK)
        vxs_geometry_warn_of_loss(&writer->log, geometry, shape->frames, ".npy", 0);
    return status;
}

const vxs_format vxs_format_npy = {
    .name = "npy",
    .extensions = {".npy"},
    .recognises = recognises,
    .open = open_npy,
    .read_slice = vxs_dense_read_slice,
    .create = create_npy,
    .write_slice = vxs_dense_write_slice,
};
