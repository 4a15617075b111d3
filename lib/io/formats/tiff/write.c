// Writes ImageJ hyperstacks, without libtiff. ImageJ reads only the first directory of an
// uncompressed stack, and expects all samples to be contiguous. libtiff cannot write that, because
// it puts a directory after each page.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/bytes/codec.h"
#include "io/formats/tiff/tiff.h"
#include "support/units.h"

enum { ASCII = 2, SHORT = 3, LONG = 4, RATIONAL = 5, LONG8 = 16 };
enum {
    WIDTH = 256,
    HEIGHT = 257,
    BITS = 258,
    COMPRESSION = 259,
    PHOTOMETRIC = 262,
    DESCRIPTION = 270,
    STRIP_OFFSETS = 273,
    SAMPLES = 277,
    ROWS_IN_STRIP = 278,
    STRIP_BYTES = 279,
    X_RESOLUTION = 282,
    Y_RESOLUTION = 283,
    RESOLUTION_UNIT = 296,
    SAMPLE_FORMAT = 339
};
enum { PLAIN = 1, DEFLATED = 8, BLACK_IS_ZERO = 1, NO_UNIT = 1 };
enum { ENTRIES = 13, MAX_DIRECTORY = 16 + 20 * (ENTRIES + 1), DIRECTORIES_AT_ONCE = 64 };
enum { TEXT_SIZE = 2048, HEADER_SIZE = 16, RESOLUTIONS = HEADER_SIZE, TEXT = RESOLUTIONS + 16 };
enum { ALIGNMENT = 64, DEFLATED_AT_ONCE = 1 << 20 };

// The file starts with the header, the resolutions, the description and the first directory.
// Uncompressed pages follow without gaps, and their directories come last. In a compressed file,
// each page follows its own directory.
typedef struct tiff_writer {
    size_t word; // The size of an offset: 8 in BigTIFF.
    bool is_deflated;
    uint64_t pages, page_bytes;
    uint32_t resolutions[2][2];
    char text[TEXT_SIZE];
    uint64_t first_directory, first_page;
    uint64_t next_directory; // While deflating.
    vxs_deflater *deflater;
    unsigned char *channel, *packed;
} tiff_writer;

static void add_line(char text[TEXT_SIZE], const char *key, const char *value)
{
    const size_t used = strlen(text);
    (void)snprintf(text + used, TEXT_SIZE - used, "%s=%s\n", key, value);
}

static void add_number(char text[TEXT_SIZE], const char *key, double value)
{
    add_line(text, key, vxs_double_text(value).text);
}

static void add_count(char text[TEXT_SIZE], const char *key, uint64_t count)
{
    char digits[VXS_NUMBER_SIZE];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, count);
    add_line(text, key, digits);
}

// A byte that starts no UTF-8 sequence is taken as Latin-1.
static uint32_t next_character(const unsigned char **text)
{
    const unsigned char *at = (*text)++;
    const int following = at[0] > 0xf4 ? 0 : at[0] >= 0xf0 ? 3 : at[0] >= 0xe0 ? 2 : at[0] >= 0xc2;
    uint32_t code = following ? at[0] & (0x3fU >> following) : at[0];
    for (int i = 1; i <= following; i++) {
        if (at[i] >> 6 != 2)
            return at[0];
        code = code << 6 | (at[i] & 0x3fU);
    }
    *text += following;
    return code;
}

// Writes a unit with Java's \u escapes, so that it cannot end its line or look like a key.
static void add_unit(char text[TEXT_SIZE], const char *key, const char *unit)
{
    char escaped[6 * VXS_UNIT_SIZE + 32] = "";
    const unsigned char *start = (const unsigned char *)unit;
    for (const unsigned char *at = start; *at && at - start < VXS_UNIT_SIZE;) {
        const uint32_t code = next_character(&at);
        const size_t used = strlen(escaped), room = sizeof escaped - used;
        if (code > ' ' && code < 0x7f && code != '\\' && code != '=')
            escaped[used] = (char)code;
        else if (code < 0x10000)
            (void)snprintf(escaped + used, room, "\\u%04" PRIX32, code);
        else
            (void)snprintf(escaped + used, room, "\\u%04" PRIX32 "\\u%04" PRIX32,
                           0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
    }
    add_line(text, key, escaped);
}

// Approximates 1 / spacing by a ratio, using continued fractions. ImageJ reads both terms as
// signed, so they stay below 2^31. If no ratio is close, gives 1/1 and returns false.
static bool find_resolution(double spacing, uint32_t ratio[2])
{
    double pixels[2] = {0, 1}, units[2] = {1, 0};
    for (double rest = 1 / spacing; units[1] / pixels[1] != spacing;) {
        const double whole = floor(rest);
        const double p = whole * pixels[1] + pixels[0], u = whole * units[1] + units[0];
        if (!(p <= INT32_MAX && u <= INT32_MAX))
            break;
        pixels[0] = pixels[1], units[0] = units[1];
        pixels[1] = p, units[1] = u;
        rest = 1 / (rest - whole);
    }
    const bool is_close = fabs(units[1] / pixels[1] - spacing) <= 1e-7 * spacing;
    ratio[0] = is_close ? (uint32_t)pixels[1] : 1;
    ratio[1] = is_close ? (uint32_t)units[1] : 1;
    return is_close;
}

// Returns the parts of the geometry that the description and the resolutions keep.
static unsigned describe_geometry(tiff_writer *tiff, const vxs_geometry *geometry)
{
    static const char *const origin_keys[] = {"xorigin", "yorigin", "zorigin"};
    const vxs_placement p = vxs_geometry_placement(geometry);
    unsigned kept = VXS_KEEPS_TIME_STEP | VXS_KEEPS_TIME_UNIT;
    if (geometry->time_step != 0)
        add_number(tiff->text, "finterval", geometry->time_step);
    if (geometry->time_step != 0 && geometry->time_unit && *geometry->time_unit)
        add_unit(tiff->text, "tunit",
                 vxs_unit_factor(geometry->time_unit, "s") == 1 ? "sec" : geometry->time_unit);

    if (!find_resolution(p.spacing[0], tiff->resolutions[0]) ||
        !find_resolution(p.spacing[1], tiff->resolutions[1])) {
        find_resolution(1, tiff->resolutions[0]);
        find_resolution(1, tiff->resolutions[1]);
        return kept;
    }
    kept |= VXS_KEEPS_SPACING | VXS_KEEPS_UNIT;
    if (geometry->unit && *geometry->unit)
        add_unit(tiff->text, "unit", geometry->unit);
    if (geometry->spacing[2] > 0 || p.spacing[2] != 1)
        add_number(tiff->text, "spacing", p.spacing[2]);

    // TIFF keeps no direction, so the origin of a rotated volume would misplace it, and is left
    // out. ImageJ can invert y, but then takes an origin of 0 to mean the last row.
    const bool is_inverted = p.direction[1][1] < 0 && p.origin[1] != 0;
    const double signs[3] = {1, is_inverted ? -1 : 1, 1};
    for (int axis = 0; axis < 3; axis++) {
        if (p.direction[axis][axis] * signs[axis] < 1 - 1e-8 ||
            !isfinite(p.origin[axis] / p.spacing[axis]))
            return kept;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (p.origin[axis] != 0)
            add_number(tiff->text, origin_keys[axis],
                       -signs[axis] * p.origin[axis] / p.spacing[axis]);
    }
    if (is_inverted)
        add_line(tiff->text, "inverty", "true");
    return kept | VXS_KEEPS_ORIGIN | (is_inverted ? VXS_KEEPS_DIRECTION : 0);
}

static void describe(vxs_writer *writer, const vxs_geometry *geometry)
{
    tiff_writer *tiff = writer->state;
    const vxs_shape *shape = &writer->shape;
    add_line(tiff->text, "ImageJ", "1.11a"); // ImageJ needs this key, but accepts any version.
    add_count(tiff->text, "images", tiff->pages);
    add_count(tiff->text, "channels", shape->channels);
    add_count(tiff->text, "slices", shape->nz);
    add_count(tiff->text, "frames", shape->frames);
    if (shape->channels > 1 || shape->frames > 1)
        add_line(tiff->text, "hyperstack", "true");
    if (shape->channels > 1)
        add_line(tiff->text, "mode", "composite");
    const unsigned kept = describe_geometry(tiff, geometry);
    vxs_geometry_warn_of_loss(&writer->log, geometry, shape->frames, "TIFF", kept);
}

// The file has the host's byte order.
static unsigned char *put(unsigned char *at, uint64_t value, size_t size)
{
    memcpy(at, (const char *)&value + (vxs_host_is_big_endian() ? sizeof value - size : 0), size);
    return at + size;
}

static unsigned char *put_entry(const tiff_writer *tiff, unsigned char *at, unsigned tag,
                                unsigned type, uint64_t count, uint64_t value)
{
    at = put(put(put(at, tag, 2), type, 2), count, tiff->word);
    memset(at, 0, tiff->word);
    put(at, value, type == SHORT ? 2 : type == LONG ? 4 : tiff->word);
    // In BigTIFF a ratio fits in the entry, and must then be stored there.
    if (type == RATIONAL && tiff->word == 8)
        memcpy(at, tiff->resolutions[tag - X_RESOLUTION], 8);
    return at + tiff->word;
}

static size_t directory_size(const tiff_writer *tiff, uint64_t page)
{
    return (tiff->word == 8 ? 8 : 2) + (ENTRIES + (page == 0)) * (4 + 2 * tiff->word) + tiff->word;
}

static void put_directory(const vxs_writer *writer, unsigned char *at, uint64_t page,
                          uint64_t strip_offset, uint64_t strip_bytes, uint64_t next)
{
    const tiff_writer *tiff = writer->state;
    const unsigned offset_type = tiff->word == 8 ? LONG8 : LONG;
    const char kind = writer->type->kind;
    at = put(at, ENTRIES + (page == 0), tiff->word == 8 ? 8 : 2);
    at = put_entry(tiff, at, WIDTH, LONG, 1, writer->shape.nx);
    at = put_entry(tiff, at, HEIGHT, LONG, 1, writer->shape.ny);
    at = put_entry(tiff, at, BITS, SHORT, 1, 8ULL * writer->type->bytes);
    at = put_entry(tiff, at, COMPRESSION, SHORT, 1, tiff->is_deflated ? DEFLATED : PLAIN);
    at = put_entry(tiff, at, PHOTOMETRIC, SHORT, 1, BLACK_IS_ZERO);
    if (page == 0)
        at = put_entry(tiff, at, DESCRIPTION, ASCII, strlen(tiff->text) + 1, TEXT);
    at = put_entry(tiff, at, STRIP_OFFSETS, offset_type, 1, strip_offset);
    at = put_entry(tiff, at, SAMPLES, SHORT, 1, 1);
    at = put_entry(tiff, at, ROWS_IN_STRIP, LONG, 1, writer->shape.ny);
    at = put_entry(tiff, at, STRIP_BYTES, offset_type, 1, strip_bytes);
    at = put_entry(tiff, at, X_RESOLUTION, RATIONAL, 1, RESOLUTIONS);
    at = put_entry(tiff, at, Y_RESOLUTION, RATIONAL, 1, RESOLUTIONS + 8);
    at = put_entry(tiff, at, RESOLUTION_UNIT, SHORT, 1, NO_UNIT);
    at = put_entry(tiff, at, SAMPLE_FORMAT, SHORT, 1, kind == 'f' ? 3 : kind == 'i' ? 2 : 1);
    put(at, page + 1 < tiff->pages ? next : 0, tiff->word);
}

static vxs_status write_header(vxs_writer *writer)
{
    const tiff_writer *tiff = writer->state;
    unsigned char bytes[TEXT + TEXT_SIZE] = {0};
    bytes[0] = bytes[1] = vxs_host_is_big_endian() ? 'M' : 'I';
    put(bytes + 2, tiff->word == 8 ? 43 : 42, 2);
    put(bytes + 4, 8, 2); // BigTIFF's size of an offset.
    put(bytes + tiff->word, tiff->first_directory, tiff->word);
    memcpy(bytes + RESOLUTIONS, tiff->resolutions, sizeof tiff->resolutions);
    memcpy(bytes + TEXT, tiff->text, sizeof tiff->text);
    return vxs_sink_write(writer->sink, 0, bytes, (size_t)tiff->first_directory);
}

static uint64_t deflated_bound(uint64_t size)
{
    return size + size / 8 + 1024;
}

// Lays the file out for offsets of `word` bytes, and returns an upper bound on its size.
static uint64_t plan(tiff_writer *tiff, size_t word)
{
    tiff->word = word;
    tiff->next_directory = tiff->first_directory = vxs_round_up(TEXT + strlen(tiff->text) + 1, 2);
    tiff->first_page = vxs_round_up(tiff->first_directory + directory_size(tiff, 0), ALIGNMENT);
    const uint64_t stored = tiff->is_deflated ? deflated_bound(tiff->page_bytes) : tiff->page_bytes;
    return vxs_add(tiff->first_page, vxs_mul(tiff->pages, stored + directory_size(tiff, 1)));
}

vxs_status vxs_tiff_create(vxs_writer *writer, const vxs_geometry *geometry)
{
    if (vxs_path_has_extension(writer->path, ".ome.tif") ||
        vxs_path_has_extension(writer->path, ".ome.tiff"))
        vxs_log(&writer->log, VXS_LOG_WARNING, "is written for ImageJ, and has no OME-XML");
    tiff_writer *tiff = writer->state = calloc(1, sizeof *tiff);
    if (!tiff)
        return vxs_io_no_memory(writer->path);
    if (writer->type->number == VXS_BOOL)
        vxs_writer_widen_rare_types(writer, "TIFF");
    const vxs_shape *shape = &writer->shape;
    tiff->is_deflated = writer->encoding == VXS_ENCODING_COMPRESSED;
    tiff->pages = vxs_shape_slices(shape) * shape->channels;
    tiff->page_bytes = shape->nx * shape->ny * writer->type->bytes;
    describe(writer, geometry);

    const uint32_t type = writer->type->number;
    if (type != VXS_UINT8 && type != VXS_UINT16 && type != VXS_INT16 && type != VXS_FLOAT32)
        vxs_log(
            &writer->log, VXS_LOG_WARNING,
            "holds %s exactly, but ImageJ has only uint8, uint16, int16 and float32; for ImageJ, "
            "write one of those types, as with the tool's --type %s",
            writer->type->name,
            writer->type->kind == 'f' || writer->type->kind == 'i'
                ? "float32"
                : "uint16, or float32 for values above 65535");
    const bool is_wide = writer->is_wide || vxs_path_has_extension(writer->path, ".btf") ||
                         vxs_path_has_extension(writer->path, ".tf8") || plan(tiff, 4) > UINT32_MAX;
    const uint64_t size = plan(tiff, is_wide ? 8 : 4);
    const vxs_sink_plan sink = {.size = tiff->is_deflated ? 1 : size, .is_scattered = true};
    const vxs_status status = vxs_sink_open(writer->path, sink, &writer->sink);
    return status == VXS_OK ? write_header(writer) : status;
}

// Makes a zlib stream, and returns its size; 0 if the room is too short.
static size_t deflate_page(tiff_writer *tiff, const unsigned char *samples, unsigned char *out)
{
    const size_t room = deflated_bound(tiff->page_bytes) - 8; // Less the checksum, and padding.
    size_t used = 0;
    out[used++] = 0x78; // Deflate with a window of 32 KiB, at its fastest level.
    out[used++] = 0x01;
    for (size_t done = 0; done < tiff->page_bytes; done += DEFLATED_AT_ONCE) {
        const size_t size = vxs_min(tiff->page_bytes - done, DEFLATED_AT_ONCE);
        vxs_flow flow = {(unsigned char *)samples + done, out + used, size,
                         vxs_min(room - used, deflated_bound(size))};
        if (!vxs_deflate(tiff->deflater, &flow, done + size == tiff->page_bytes))
            return 0;
        used = (size_t)(flow.out - out);
    }
    const uLong checksum = adler32_z(1, samples, tiff->page_bytes);
    for (int shift = 24; shift >= 0; shift -= 8)
        out[used++] = (unsigned char)(checksum >> shift);
    return used;
}

static vxs_status write_deflated(vxs_writer *writer, uint64_t page, const void *samples)
{
    tiff_writer *tiff = writer->state;
    if (page == 0) {
        tiff->deflater = vxs_deflater_create();
        tiff->packed = vxs_allocate(MAX_DIRECTORY + deflated_bound(tiff->page_bytes), 1);
    }
    if (!tiff->deflater || !tiff->packed)
        return vxs_io_no_memory(writer->path);
    const size_t head = directory_size(tiff, page);
    const size_t size = deflate_page(tiff, samples, tiff->packed + head);
    if (size == 0)
        return vxs_fail_in(VXS_ERR_IO, writer->path, "cannot deflate a page");
    const uint64_t offset = tiff->next_directory;
    tiff->next_directory = vxs_round_up(offset + head + size, 2);
    put_directory(writer, tiff->packed, page, offset + head, size, tiff->next_directory);
    return vxs_sink_write(writer->sink, offset, tiff->packed, head + size);
}

vxs_status vxs_tiff_write_slice(vxs_writer *writer, uint64_t index, const void *samples)
{
    tiff_writer *tiff = writer->state;
    const size_t channels = writer->shape.channels, size = writer->type->bytes;
    if (channels > 1 && !tiff->channel && !(tiff->channel = vxs_allocate(tiff->page_bytes, 1)))
        return vxs_io_no_memory(writer->path);
    vxs_status status = VXS_OK;
    for (size_t c = 0; status == VXS_OK && c < channels; c++) {
        if (channels > 1)
            vxs_samples_copy(tiff->channel, 1, (const char *)samples + c * size, channels, size,
                             tiff->page_bytes / size);
        const void *plane = channels > 1 ? tiff->channel : samples;
        const uint64_t page = index * channels + c;
        status = tiff->is_deflated
                     ? write_deflated(writer, page, plane)
                     : vxs_sink_write(writer->sink, tiff->first_page + page * tiff->page_bytes,
                                      plane, tiff->page_bytes);
    }
    return status;
}

vxs_status vxs_tiff_finish(vxs_writer *writer)
{
    const tiff_writer *tiff = writer->state;
    if (tiff->is_deflated)
        return VXS_OK;
    unsigned char bytes[DIRECTORIES_AT_ONCE * MAX_DIRECTORY];
    uint64_t offset = vxs_round_up(tiff->first_page + tiff->pages * tiff->page_bytes, 2);
    put_directory(writer, bytes, 0, tiff->first_page, tiff->page_bytes, offset);
    vxs_status status =
        vxs_sink_write(writer->sink, tiff->first_directory, bytes, directory_size(tiff, 0));

    const size_t size = directory_size(tiff, 1);
    for (uint64_t page = 1; status == VXS_OK && page < tiff->pages;) {
        size_t used = 0;
        for (; page < tiff->pages && used + size <= sizeof bytes; page++, used += size)
            put_directory(writer, bytes + used, page, tiff->first_page + page * tiff->page_bytes,
                          tiff->page_bytes, offset + used + size);
        status = vxs_sink_write(writer->sink, offset, bytes, used);
        offset += used;
    }
    return status;
}

void vxs_tiff_close_writer(vxs_writer *writer)
{
    tiff_writer *tiff = writer->state;
    vxs_deflater_destroy(tiff->deflater);
    free(tiff->channel);
    free(tiff->packed);
    free(tiff);
}
