// Reads a NRRD header. Its fields are collected first, so that their order does not matter.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

enum { FIRST_READ = 4096, MAX_HEADER_SIZE = 16 << 20 };

typedef enum field {
    TYPE,
    DIMENSION,
    ENCODING,
    SIZES, // The fields up to this one are required.
    KINDS,
    CENTERS,
    SPACINGS,
    AXIS_MINS,
    AXIS_MAXS,
    LABELS,
    UNITS,
    SPACE_DIRECTIONS, // The fields from SIZES to this one have an item for each axis.
    SPACE,
    SPACE_DIMENSION,
    SPACE_ORIGIN,
    SPACE_UNITS,
    ENDIAN,
    LINE_SKIP,
    BYTE_SKIP,
    DATA_FILE,
    MEASUREMENT_FRAME,
    // The fields from here on only describe the data, so errors and repetitions in them are
    // tolerated.
    CONTENT,
    THICKNESSES,
    SAMPLE_UNITS,
    OLD_MIN,
    OLD_MAX,
    IGNORED,
    FIELDS
} field;

static const char *const field_names[FIELDS] = {
    [TYPE] = "type",
    [DIMENSION] = "dimension",
    [ENCODING] = "encoding",
    [SIZES] = "sizes",
    [KINDS] = "kinds",
    [CENTERS] = "centers|centerings",
    [SPACINGS] = "spacings",
    [AXIS_MINS] = "axis mins",
    [AXIS_MAXS] = "axis maxs",
    [LABELS] = "labels",
    [UNITS] = "units",
    [SPACE_DIRECTIONS] = "space directions",
    [SPACE] = "space",
    [SPACE_DIMENSION] = "space dimension",
    [SPACE_ORIGIN] = "space origin",
    [SPACE_UNITS] = "space units",
    [ENDIAN] = "endian",
    [LINE_SKIP] = "line skip",
    [BYTE_SKIP] = "byte skip",
    [DATA_FILE] = "data file",
    [MEASUREMENT_FRAME] = "measurement frame",
    [CONTENT] = "content",
    [THICKNESSES] = "thicknesses",
    [SAMPLE_UNITS] = "sample units",
    [OLD_MIN] = "old min",
    [OLD_MAX] = "old max",
    [IGNORED] = "number|block size|min|max",
};

// Each table ends in a row whose spellings are NULL.
typedef struct meaning {
    const char *spellings;
    unsigned value;
} meaning;

static const meaning types[] = {
    {"signed char|int8|int8_t", VXS_INT8},
    {"uchar|unsigned char|uint8|uint8_t", VXS_UINT8},
    {"short|short int|signed short|signed short int|int16|int16_t", VXS_INT16},
    {"ushort|unsigned short|unsigned short int|uint16|uint16_t", VXS_UINT16},
    {"int|signed int|int32|int32_t", VXS_INT32},
    {"uint|unsigned int|uint32|uint32_t", VXS_UINT32},
    {"long long|long long int|signed long long|signed long long int|int64|int64_t", VXS_INT64},
    {"ulonglong|unsigned long long|unsigned long long int|uint64|uint64_t", VXS_UINT64},
    {"float", VXS_FLOAT32},
    {"double", VXS_FLOAT64},
    {NULL, 0},
};

static const meaning encodings[] = {
    {"raw", NRRD_RAW}, {"gzip|gz", NRRD_GZIP}, {"ascii|text|txt", NRRD_ASCII}, {"hex", NRRD_HEX},
    {NULL, 0},
};

static const meaning big_endian[] = {{"little", false}, {"big", true}, {NULL, 0}};

// Every other kind, such as "vector" or "RGB-color", is NRRD_KIND_COMPONENTS.
static const meaning kinds[] = {
    {"none|???", NRRD_KIND_UNKNOWN},
    {"domain|space", NRRD_KIND_SPACE},
    {"time", NRRD_KIND_TIME},
    {"list", NRRD_KIND_LIST},
    {NULL, 0},
};

static const struct space {
    const char *spellings;
    nrrd_space space;
    unsigned dimension;
} spaces[] = {
    {"LPS|left-posterior-superior|left posterior superior|scanner-xyz", NRRD_LPS, 3},
    {"LAS|left-anterior-superior|left anterior superior", NRRD_LAS, 3},
    {"RAS|right-anterior-superior|right anterior superior", NRRD_RAS, 3},
    {"LPST|left-posterior-superior-time|scanner-xyz-time|scanner-xyzt", NRRD_LPS, 4},
    {"LAST|left-anterior-superior-time", NRRD_LAS, 4},
    {"RAST|right-anterior-superior-time", NRRD_RAS, 4},
    {"right-up|right-down", NRRD_UNNAMED, 2},
    {"3D-right-handed|3D-left-handed", NRRD_UNNAMED, 3},
    {"3D-right-handed-time|3D-left-handed-time", NRRD_UNNAMED, 4},
};

typedef struct parser {
    const char *path;
    nrrd_header *header;
    char *values[FIELDS]; // NULL where the field is missing.
    char *rest;           // The lines that are not yet taken.
} parser;

static bool spells(const char *text, const char *spellings)
{
    return vxs_nrrd_spells(text, strlen(text), spellings);
}

static bool look_up(const meaning *table, const char *text, unsigned *value)
{
    while (table->spellings && !spells(text, table->spellings))
        table++;
    *value = table->value;
    return table->spellings != NULL;
}

/* Lines --------------------------------------------------------------------------------------- */

// Returns FIELDS if the line is not a field.
static field field_of(const char *line)
{
    const size_t length = strcspn(line, ":\n");
    field f = line[length] == ':' && line[length + 1] != '=' ? TYPE : FIELDS;
    while (f < FIELDS && !vxs_nrrd_spells(line, length, field_names[f]))
        f++;
    return f;
}

// The length up to the end of the first blank line; 0 without one.
static size_t find_end(const char *text)
{
    for (const char *line = text; (line = strchr(line, '\n'));) {
        line += 1 + strspn(line + 1, " \t\r");
        if (*line == '\n')
            return (size_t)(line + 1 - text);
    }
    return 0;
}

// Blanks out a byte-order mark and turns CR line ends into LF, as text editors may leave both. No
// byte moves, so offsets into the file stay valid.
static void tidy_text(nrrd_header *h, bool *is_edited)
{
    char *text = h->text, *end = text + strcspn(text, "\r\n");
    const bool has_mark = vxs_starts_ignoring_case(text, NRRD_BYTE_ORDER_MARK);
    if (has_mark)
        memset(text, ' ', strlen(NRRD_BYTE_ORDER_MARK));
    h->has_cr_lines = *end == '\r' && end[strspn(end, "\r")] != '\n';
    while (h->has_cr_lines && (end = strchr(end, '\r')))
        *end = '\n';
    *is_edited = has_mark || h->has_cr_lines;
}

// Reads up to the blank line that ends the header. A detached header may end with its file instead,
// and `*has_end` is then false.
static vxs_status read_text(vxs_reader *reader, nrrd_header *h, bool *has_end, bool *is_edited)
{
    for (size_t capacity = FIRST_READ; capacity <= MAX_HEADER_SIZE; capacity *= 4) {
        free(h->text);
        if (!(h->text = malloc(capacity + 1)))
            return vxs_io_no_memory(reader->path);
        size_t got;
        const vxs_status status = vxs_source_peek(reader->source, 0, h->text, capacity, &got);
        if (status != VXS_OK)
            return status;
        h->text[got] = '\0';
        if (*h->text == '\xff')
            return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                               "is a NRRD header in UTF-16; save it as UTF-8 or ASCII");
        tidy_text(h, is_edited);
        const size_t end = find_end(h->text);
        if (!end && strlen(h->text) < got)
            return vxs_fail_in(VXS_ERR_IO, reader->path,
                               "binary data starts before the blank line that ends the header");
        if (end || got < capacity) {
            *has_end = end > 0;
            h->size = end ? end : got;
            h->text[h->size] = '\0';
            return VXS_OK;
        }
    }
    return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path, "the header is past the limit of %d bytes",
                       MAX_HEADER_SIZE);
}

static void note_key(nrrd_header *h, const char *key, const char *value)
{
    const char *index = vxs_starts_ignoring_case(key, "axis ") ? strchr(key + 5, ' ') : NULL;
    h->is_sequence |= spells(key, "MultiVolume.NumberOfFrames");
    if (index && spells(index, "index type")) {
        h->is_sequence = true;
        h->sequence_axis = strtoul(key + 5, NULL, 10) + 1;
    }
    if (index && spells(index, "index values"))
        h->frame_times = value;
}

static vxs_status collect_line(parser *p, char *line)
{
    const field f = field_of(line);
    char *value = f == FIELDS ? strstr(line, ":=") : strchr(line, ':');
    if (!value) // An unknown line is refused, because it may be a misspelt field that matters.
        return vxs_fail_in(VXS_ERR_IO, p->path, "the header line '%.60s' is not an NRRD field",
                           line);
    if (f == FIELDS)
        vxs_text_append(&p->header->keys, line, strlen(line) + 1);
    *value++ = '\0';
    if (f == FIELDS) {
        note_key(p->header, line, value + 1);
    } else {
        if (p->values[f] && f < CONTENT)
            return vxs_fail_in(VXS_ERR_IO, p->path, "the header gives '%.60s' twice", line);
        if (f != DATA_FILE && f != CONTENT)
            vxs_nrrd_cut_comment(value);
        p->values[f] = vxs_nrrd_trim(value);
    }
    return p->header->keys.failed ? vxs_io_no_memory(p->path) : VXS_OK;
}

// Stops before the names of a list of data files.
static vxs_status collect_fields(parser *p)
{
    char *line = vxs_nrrd_take_line(&p->rest);
    if (!spells(line, "NRRD00.01|NRRD0001|NRRD0002|NRRD0003|NRRD0004|NRRD0005"))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, p->path,
                           "starts with '%.20s', which is not NRRD0001 to NRRD0005", line);
    vxs_status status = VXS_OK;
    while (status == VXS_OK &&
           !(p->values[DATA_FILE] && vxs_nrrd_starts_list(p->values[DATA_FILE])) &&
           *(line = vxs_nrrd_take_line(&p->rest))) {
        if (*line != '#')
            status = collect_line(p, line);
    }
    return status;
}

/* Fields -------------------------------------------------------------------------------------- */

static int name_length(field f)
{
    return (int)strcspn(field_names[f], "|");
}

static vxs_status refuse_value(const parser *p, vxs_status status, field f, const char *allowed)
{
    return vxs_fail_in(status, p->path, "'%s' is '%.60s', and must be %s", field_names[f],
                       p->values[f], allowed);
}

// A missing field leaves `value` as it is.
static vxs_status parse_integer(const parser *p, field f, int64_t least, int64_t most,
                                const char *allowed, int64_t *value)
{
    char *text = p->values[f];
    if (text &&
        !(vxs_nrrd_take_integer(&text, value) && !*text && *value >= least && *value <= most))
        return refuse_value(p, VXS_ERR_IO, f, allowed);
    return VXS_OK;
}

static vxs_status parse_storage(parser *p)
{
    nrrd_header *h = p->header;
    unsigned type, encoding, is_big = vxs_host_is_big_endian();
    if (!look_up(types, p->values[TYPE], &type))
        return refuse_value(p, VXS_ERR_UNSUPPORTED, TYPE, "an integer type, float or double");
    if (spells(p->values[ENCODING], "bzip2|bz2"))
        return vxs_fail_in(
            VXS_ERR_UNSUPPORTED, p->path,
            "its encoding is 'bzip2', which voxslab does not read; Teem converts it: "
            "unu save -f nrrd -e gzip -i IN -o OUT.nrrd");
    if (!look_up(encodings, p->values[ENCODING], &encoding))
        return refuse_value(p, VXS_ERR_UNSUPPORTED, ENCODING, "raw, gzip, ascii or hex");
    if (p->values[ENDIAN] && !look_up(big_endian, p->values[ENDIAN], &is_big))
        return refuse_value(p, VXS_ERR_IO, ENDIAN, "little or big");
    h->type = vxs_type_find(type);
    h->encoding = (nrrd_encoding)encoding;
    const bool has_order = h->type->bytes > 1 && encoding != NRRD_ASCII;
    if (has_order && !p->values[ENDIAN])
        return vxs_fail_in(VXS_ERR_IO, p->path, "the header lacks the field 'endian'");
    h->is_swapped = has_order && is_big != vxs_host_is_big_endian();

    const vxs_status status = parse_integer(p, LINE_SKIP, 0, INT64_MAX, "0 or more", &h->line_skip);
    if (status != VXS_OK)
        return status;
    if (encoding == NRRD_ASCII || encoding == NRRD_HEX)
        return parse_integer(p, BYTE_SKIP, 0, INT64_MAX, "0 or more for text", &h->byte_skip);
    return parse_integer(p, BYTE_SKIP, -1, INT64_MAX, "-1 or more", &h->byte_skip);
}

static bool take_axis_item(field f, char **text, nrrd_axis *axis)
{
    int64_t size;
    unsigned kind;
    switch (f) {
    case SIZES:
        if (!vxs_nrrd_take_integer(text, &size) || size < 1)
            return false;
        axis->size = (uint64_t)size;
        return true;
    case KINDS:
        if (!vxs_nrrd_take_word(text, &axis->kind_name))
            return false;
        axis->kind =
            look_up(kinds, axis->kind_name, &kind) ? (nrrd_kind)kind : NRRD_KIND_COMPONENTS;
        return true;
    case CENTERS:
        if (!vxs_nrrd_take_word(text, &axis->center))
            return false;
        axis->is_node_centred = spells(axis->center, "node");
        return true;
    case SPACINGS:
        return vxs_nrrd_take_number(text, &axis->spacing);
    case AXIS_MINS:
        return vxs_nrrd_take_number(text, &axis->min);
    case AXIS_MAXS:
        return vxs_nrrd_take_number(text, &axis->max);
    case LABELS:
        return vxs_nrrd_take_quoted(text, &axis->label);
    case UNITS:
        return vxs_nrrd_take_quoted(text, &axis->unit);
    default:
        return vxs_nrrd_take_vector(text, &axis->direction);
    }
}

static const char *item_name(field f)
{
    if (f == SIZES)
        return "positive whole number";
    if (f == SPACE_DIRECTIONS)
        return "finite vector or 'none'";
    return f <= CENTERS ? "word" : f <= AXIS_MAXS ? "finite number or NaN" : "quoted string";
}

static vxs_status parse_axes(parser *p)
{
    nrrd_header *h = p->header;
    int64_t dimension = 0;
    const vxs_status status = parse_integer(p, DIMENSION, 1, NRRD_MAX_AXES, "1 to 16", &dimension);
    if (status != VXS_OK)
        return status;
    h->dimension = (unsigned)dimension;
    for (unsigned i = 0; i < h->dimension; i++)
        h->axes[i] = (nrrd_axis){
            .spacing = NAN, .min = NAN, .max = NAN, .thickness = NAN, .label = "", .unit = ""};

    for (field f = SIZES; f <= SPACE_DIRECTIONS; f++) {
        char *text = p->values[f];
        unsigned count = 0;
        while (text && count < h->dimension && take_axis_item(f, &text, &h->axes[count]))
            count++;
        if (text && (count < h->dimension || *text))
            return vxs_fail_in(VXS_ERR_IO, p->path, "'%.*s' must have one %s for each of %u axes",
                               name_length(f), field_names[f], item_name(f), h->dimension);
    }
    char *rest = p->values[THICKNESSES];
    double thickness;
    for (unsigned i = 0; rest && i < h->dimension && vxs_nrrd_take_number(&rest, &thickness); i++)
        h->axes[i].thickness = thickness;
    h->samples = 1;
    for (unsigned i = 0; i < h->dimension; i++)
        h->samples = vxs_mul(h->samples, h->axes[i].size);
    h->has_directions = p->values[SPACE_DIRECTIONS] != NULL;
    return VXS_OK;
}

// Checks a vector's length against the space's dimension, and allows extra zeros at its end. If the
// header states no dimension, the first vector gives it.
static vxs_status check_vector(parser *p, field f, const nrrd_vector *vector)
{
    nrrd_header *h = p->header;
    if (h->space_dimension == 0)
        h->space_dimension = vector->length;
    bool fits = vector->length == 0 || vector->length >= h->space_dimension;
    for (unsigned i = h->space_dimension; i < vector->length; i++)
        fits &= vector->at[i] == 0;
    if (!fits)
        return vxs_fail_in(VXS_ERR_IO, p->path,
                           "'%s' has a vector of %u numbers, and the space has %u dimensions",
                           field_names[f], vector->length, h->space_dimension);
    return VXS_OK;
}

static vxs_status parse_space_name(parser *p)
{
    int64_t dimension = 0;
    const vxs_status status =
        parse_integer(p, SPACE_DIMENSION, 1, NRRD_MAX_AXES, "1 to 16", &dimension);
    p->header->space_dimension = (unsigned)dimension;
    if (status != VXS_OK || !p->values[SPACE])
        return status;
    for (const struct space *s = spaces; s < spaces + VXS_LENGTH(spaces); s++) {
        if (!spells(p->values[SPACE], s->spellings))
            continue;
        if (dimension && dimension != s->dimension)
            return refuse_value(p, VXS_ERR_IO, SPACE_DIMENSION, "that of the 'space'");
        p->header->space = s->space;
        p->header->space_dimension = s->dimension;
        return VXS_OK;
    }
    return refuse_value(p, VXS_ERR_UNSUPPORTED, SPACE, "one of NRRD's, such as LPS or RAS");
}

static vxs_status parse_space(parser *p)
{
    nrrd_header *h = p->header;
    vxs_status status = parse_space_name(p);
    for (unsigned i = 0; status == VXS_OK && i < h->dimension; i++)
        status = check_vector(p, SPACE_DIRECTIONS, &h->axes[i].direction);
    if (status != VXS_OK)
        return status;

    char *text = p->values[SPACE_UNITS];
    for (unsigned i = 0; text && *text; i++) {
        if (i == NRRD_MAX_AXES || !vxs_nrrd_take_quoted(&text, &h->space_units[i]))
            return vxs_fail_in(VXS_ERR_IO, p->path,
                               "'space units' must have one quoted string for each dimension");
    }
    text = p->values[SPACE_ORIGIN];
    if (text && (!vxs_nrrd_take_vector(&text, &h->origin) || *text))
        return refuse_value(p, VXS_ERR_IO, SPACE_ORIGIN, "a finite vector");
    return check_vector(p, SPACE_ORIGIN, &h->origin);
}

// Refuses data that starts like a field. A stray blank line in the header would otherwise make the
// fields after it be read as samples, or ignored.
static vxs_status check_data_start(vxs_reader *reader, const nrrd_header *h)
{
    const bool is_skipped = h->files.count == 0 && (h->line_skip != 0 || h->byte_skip != 0);
    char start[32] = {0};
    size_t got;
    const vxs_status status =
        vxs_source_peek(reader->source, h->size, start, sizeof start - 1, &got);
    if (status == VXS_OK && !is_skipped && field_of(start) != FIELDS)
        return vxs_fail_in(VXS_ERR_IO, reader->path, "a blank line ends the header before '%.*s'",
                           (int)strcspn(start, ":"), start);
    return status;
}

vxs_status vxs_nrrd_header_read(vxs_reader *reader, nrrd_header *header)
{
    bool has_end, is_edited;
    vxs_status status = read_text(reader, header, &has_end, &is_edited);
    if (status != VXS_OK)
        return status;
    parser p = {.path = reader->path, .header = header, .rest = header->text};
    status = collect_fields(&p);
    // Report the cut, rather than the broken last line that it may have left.
    if (!has_end && !*p.rest && !p.values[DATA_FILE])
        return vxs_fail_in(VXS_ERR_IO, p.path,
                           "cut off: the header names no data file, and no data follows it");
    if (status != VXS_OK)
        return status;
    for (field f = TYPE; f <= SIZES; f++) {
        if (!p.values[f])
            return vxs_fail_in(VXS_ERR_IO, p.path, "the header lacks the field '%s'",
                               field_names[f]);
    }
    header->content = p.values[CONTENT];
    header->sample_units = p.values[SAMPLE_UNITS];
    header->old_min = p.values[OLD_MIN];
    header->old_max = p.values[OLD_MAX];
    header->measurement_frame = p.values[MEASUREMENT_FRAME];
    status = parse_storage(&p);
    if (status == VXS_OK && is_edited && header->encoding == NRRD_RAW && !p.values[DATA_FILE])
        return vxs_fail_in(VXS_ERR_IO, p.path,
                           "%s, so it was saved as text, which damages its raw data",
                           header->has_cr_lines ? "its lines end in CR alone"
                                                : "it starts with a byte-order mark");
    if (status == VXS_OK)
        status = parse_axes(&p);
    if (status == VXS_OK)
        status = parse_space(&p);
    if (status == VXS_OK && p.values[DATA_FILE])
        status = vxs_nrrd_parse_files(p.path, p.values[DATA_FILE], p.rest, header);
    return status == VXS_OK ? check_data_start(reader, header) : status;
}

void vxs_nrrd_header_free(nrrd_header *header)
{
    free((void *)header->files.names);
    vxs_text_free(&header->keys);
    free(header->text);
}
