// Reading NRRD, from files that are put together by hand.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#define BYTES "NRRD0004\ntype: uchar\nencoding: raw\n"
#define BOX "dimension: 3\nsizes: 4 3 2\n"
#define GZIP_BOX "NRRD0004\ntype: uchar\nencoding: gzip\n" BOX

enum { BOX_SIZE = 24, MOST = 720 };

static unsigned char ramp[MOST];

static void append(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "ab");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

// Writes the file "a": a header, and then the data.
static void put(const char *text, const void *data, size_t size)
{
    write_bytes("a", text, strlen(text));
    append("a", data, size);
}

static const loaded *expect_ramp(void)
{
    const loaded *file = load("a", 0);
    expect_shape(file, 4, 3, 2, 1, 1);
    for (size_t i = 0; i < BOX_SIZE; i++)
        expect_near(file->values[i], (double)i, 0);
    assert_string_equal(warnings, "");
    return file;
}

static const loaded *load_fields(const char *fields, size_t size, uint32_t channels)
{
    char text[1024];
    (void)snprintf(text, sizeof text, BYTES "%s\n\n", fields);
    put(text, ramp, size);
    return load("a", channels);
}

static void expect_affine(const vxs_geometry *g, const double want[12])
{
    assert_int_equal(g->affine_space, VXS_SPACE_SCANNER);
    for (int i = 0; i < 12; i++)
        expect_near(g->affine[i / 4][i % 4], want[i], 1e-12);
}

static void every_type_name_in_both_byte_orders(void **state)
{
    (void)state;
    static const struct {
        const char *names[7];
        uint32_t type;
        size_t size;
        uint64_t bits;
        double value;
    } cases[] = {
        {{"signed char", "int8", "int8_t"}, VXS_INT8, 1, 0xfe, -2},
        {{"uchar", "unsigned char", "uint8", "uint8_t"}, VXS_UINT8, 1, 0xfe, 254},
        {{"short", "short int", "signed short", "signed short int", "int16", "int16_t"},
         VXS_INT16,
         2,
         0xff01,
         -255},
        {{"ushort", "unsigned short", "unsigned short int", "uint16", "uint16_t"},
         VXS_UINT16,
         2,
         0xff01,
         65281},
        {{"int", "signed int", "int32", "int32_t"}, VXS_INT32, 4, 0xffffff01, -255},
        {{"uint", "unsigned int", "uint32", "uint32_t"}, VXS_UINT32, 4, 0x80000000, 0x1p31},
        {{"longlong", "long long", "long long int", "signed long long", "signed long long int",
          "int64", "int64_t"},
         VXS_INT64,
         8,
         UINT64_MAX - 1,
         -2},
        {{"ulonglong", "unsigned long long", "unsigned long long int", "uint64", "uint64_t"},
         VXS_UINT64,
         8,
         UINT64_C(1) << 63,
         0x1p63},
        {{"float"}, VXS_FLOAT32, 4, 0x3fc00000, 1.5},
        {{"double"}, VXS_FLOAT64, 8, 0x3ff8000000000000, 1.5},
    };
    for (size_t i = 0; i < COUNT(cases) * 14; i++) {
        const size_t c = i / 14;
        const char *name = cases[c].names[i / 2 % 7];
        char text[256];
        unsigned char data[8];
        if (!name)
            continue;
        (void)snprintf(text, sizeof text,
                       "NRRD0001\ntype: %s\ndimension: 1\nsizes: 1\nencoding: raw\nendian: %s\n\n",
                       name, i % 2 ? "big" : "little");
        put_bits(data, cases[c].bits, cases[c].size, i % 2);
        put(text, data, cases[c].size);
        const loaded *file = load("a", 0);
        assert_int_equal(file->info.type, cases[c].type);
        assert_int_equal(file->info.dimensions, 1);
        expect_near(file->values[0], cases[c].value, 0);
    }
}

static void untidy_header_reads_like_a_clean_one(void **state)
{
    (void)state;
    put("NRRD0005 \r\n# type: float\r\n  SIZES :\t4  3 2 # x y z\r\nTYPE:   Unsigned  Char\r\n"
        "Dimension:3\r\nEncoding: RAW \r\nByteSkip: 0\r\nnote: a:=b: c\r\ntype:=other\r\n"
        "content: \"odd\r\nSpace: Right-Anterior-Superior\r\nKINDS: Domain SPACE domain\r\n"
        "space  directions: ( 2, 0 ,0 )(0,3,0)   (0,0,4e0)\r\n"
        "space units: \"Microns\" \"microns\"  \"um\" # \"no\"\r\n \r\n",
        ramp, BOX_SIZE);
    const vxs_geometry *g = &expect_ramp()->geometry;
    expect_affine(g, (double[]){2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 4, 0});
    assert_string_equal(g->unit, "um");
}

static void text_encodings(void **state)
{
    (void)state;
    put("NRRD0004\ntype: short\nencoding: TXT\ndimension: 1\nsizes: 5\nline skip: 1\nbyte skip: 2\n"
        "\nskipped\nxx -32768,+32767\r\n\t3.0 1e3 007\n",
        "", 0);
    assert_memory_equal(load("a", 0)->values, ((float[]){-32768, 32767, 3, 1000, 7}), 20);
    put("NRRD0004\ntype: float\nencoding: ascii\ndimension: 1\nsizes: 3\n\n0.1 -Inf NaN\n", "", 0);
    const float *values = load("a", 0)->values;
    assert_true(values[0] == 0.1f && values[1] == -INFINITY && isnan(values[2]));
    put("NRRD0004\ntype: ushort\nencoding: hex\nendian: big\ndimension: 1\nsizes: 2\n\n01fF "
        "a\n002\n",
        "", 0);
    assert_memory_equal(load("a", 0)->values, ((float[]){0x1ff, 0xa002}), 8);
    assert_string_equal(warnings, "");
}

#define FLOATS(n) "NRRD0004\ntype: float\nencoding: ascii\ndimension: 1\nsizes: " #n "\n"

static void text_as_editors_save_it(void **state)
{
    (void)state;
    static const char *const files[] = {
        "\xef\xbb\xbf" FLOATS(3) "\n1.5 2\n3\n",
        "\xef\xbb\xbfNRRD0004\r\ntype: float\r\nencoding: ascii\r\ndimension: 1\r\nsizes: 3\r\n"
        "\r\n1.5 2 3\r\n",
        "NRRD0004\r# Mac\rtype: float\rencoding: ascii\rdimension: 1\rsizes: 3\rline skip: 1\r"
        "\r7 7\r1.5 2\r3\r",
        FLOATS(3) "data file: donn\xc3\xa9"
                  "es 1.txt  ",
    };
    write_bytes("donn\xc3\xa9"
                "es 1.txt",
                "\xef\xbb\xbf 1.5,2,3\r\n", 13);
    for (size_t i = 0; i < COUNT(files); i++) {
        put(files[i], "", 0);
        assert_memory_equal(load("a", 0)->values, ((float[]){1.5f, 2, 3}), 12);
    }
    assert_string_equal(warnings, "");

    put("\xef\xbb\xbf" BYTES BOX "\n", ramp, BOX_SIZE);
    expect_unreadable("a", VXS_ERR_IO, "byte-order mark");
    put("NRRD0004\rtype: uchar\rencoding: raw\rdimension: 1\rsizes: 24\r\r", ramp, BOX_SIZE);
    expect_unreadable("a", VXS_ERR_IO, "CR alone");
    write_bytes("a", "\xff\xfeN\0R\0R\0D\0", 10);
    expect_unreadable("a", VXS_ERR_UNSUPPORTED, "UTF-16");
}

static void numbers_as_windows_prints_them(void **state)
{
    (void)state;
    put(FLOATS(6) "spacings: 1.#QNAN\n\n1.#QNAN -1.#IND 1.#SNAN0 1.#INF -1.#INF00e+000 1.\n", "",
        0);
    const float *v = load("a", 0)->values;
    assert_true(isnan(v[0]) && isnan(v[1]) && isnan(v[2]));
    assert_true(v[3] == INFINITY && v[4] == -INFINITY && v[5] == 1);
    put(FLOATS(1) "\n2.#INF\n", "", 0);
    expect_unreadable("a", VXS_ERR_IO, "'2.#INF'");
    put(FLOATS(1) "\n1.#QN", "", 0);
    expect_unreadable("a", VXS_ERR_IO, "'1.#QN'");
}

static void doubtful_text_is_a_warning(void **state)
{
    (void)state;
    put(FLOATS(2) "\n7 12", "", 0);
    expect_near(load("a", 0)->values[1], 12, 0);
    assert_string_equal(warnings,
                        "a: has no line end after its last number, which may be cut off\n");
    put(FLOATS(2) "\n1,5 2,5\n", "", 0);
    load("a", 0);
    assert_non_null(strstr(warnings, "not decimal marks"));
    load_fields(BOX "space: LPS\nspace directions: (0,5,0,0) (0,0,5,0) (0,0,3)", BOX_SIZE, 0);
    assert_non_null(strstr(warnings, "directions have too many numbers"));
}

static void skips(void **state)
{
    (void)state;
    put(BYTES BOX "line skip: 2\nbyte skip: 3\n\none\ntwo\r\nabc", ramp, BOX_SIZE);
    expect_ramp();
    put(BYTES BOX "byte skip: -1\n\nsome other header", ramp, BOX_SIZE);
    expect_ramp();

    static const char *const gzipped[] = {GZIP_BOX "line skip: 1\nbyte skip: 5\n\nplain\n",
                                          GZIP_BOX "byteskip: -1\n\n"};
    for (size_t i = 0; i < COUNT(gzipped); i++) {
        put(gzipped[i], "", 0);
        append_gzip_member("a", "extra", 5);
        append_gzip_member("a", ramp, BOX_SIZE);
        expect_ramp();
    }
}

static void gzip_is_told_by_the_header(void **state)
{
    (void)state;
    put(BYTES "dimension: 1\nsizes: 2\ndata file: d\n", "", 0);
    write_bytes("d", "\x1f\x8b", 2);
    expect_near(load("a", 0)->values[1], 0x8b, 0);

    assert_int_equal(remove("a"), 0);
    append_gzip_member("a", BYTES BOX "\n", strlen(BYTES BOX "\n"));
    append_gzip_member("a", ramp, BOX_SIZE);
    expect_ramp();
}

static void data_files(void **state)
{
    (void)state;
    write_bytes("list 100%d #1.raw", ramp, BOX_SIZE);
    put(BYTES BOX "DataFile: list 100%d #1.raw\r\n\r\nnot data", "", 0);
    expect_ramp();

    write_bytes("z%010.raw", ramp, 12);
    write_bytes("z%007.raw", ramp + 12, 12);
    put(BYTES BOX "data file: z%%%03d.raw 10 6 -3", "", 0);
    expect_ramp();
    put(BYTES BOX "data file: LIST 3\r\nz%010.raw\r\n./z%007.raw\r\n", "", 0);
    expect_ramp();

    for (size_t row = 0; row < 6; row++) {
        const char name[] = {'r', (char)('0' + row), '\0'};
        write_bytes(name, "line\n", 5);
        append_gzip_member(name, "?", 1);
        append_gzip_member(name, ramp + 4 * row, 4);
    }
    put(GZIP_BOX "line skip: 1\nbyte skip: 1\ndata file: r%d 0 5 1 1\n", "", 0);
    expect_ramp();
    assert_int_equal(remove("r4"), 0);
    vxs_reader *reader;
    expect_failure(vxs_reader_open("a", NULL, &reader), VXS_ERR_IO, "a",
                   "data file r4: cannot open");
}

// `order` is a permutation of "xyzct". Each sample holds its own place in the file.
static void put_permuted(const char *order, const char *encoding, size_t strides[5])
{
    static const char *const kinds[] = {"domain", "domain", "domain", "2-vector", "time"};
    static const size_t sizes[] = {6, 5, 4, 2, 3};
    size_t roles[5];
    for (size_t i = 0, stride = 1; i < 5; stride *= sizes[roles[i++]]) {
        roles[i] = strcspn("xyzct", (const char[]){order[i], '\0'});
        strides[roles[i]] = stride;
    }
    char text[8192];
    int used = snprintf(text, sizeof text,
                        "NRRD0004\ntype: ushort\nendian: big\nencoding: %s\ndimension: 5\n"
                        "sizes: %zu %zu %zu %zu %zu\nkinds: %s %s %s %s %s\n\n",
                        encoding, sizes[roles[0]], sizes[roles[1]], sizes[roles[2]],
                        sizes[roles[3]], sizes[roles[4]], kinds[roles[0]], kinds[roles[1]],
                        kinds[roles[2]], kinds[roles[3]], kinds[roles[4]]);
    unsigned char data[2 * MOST];
    for (size_t i = 0; i < MOST; i++) {
        put_bits(data + 2 * i, i, 2, true);
        if (*encoding == 'a')
            used += snprintf(text + used, sizeof text - (size_t)used, "%zu ", i);
    }
    put(text, data, *encoding == 'r' ? sizeof data : 0);
    if (*encoding == 'g')
        append_gzip_member("a", data, sizeof data);
}

static void expect_permuted(const char *order, const char *encoding)
{
    size_t strides[5];
    put_permuted(order, encoding, strides);
    vxs_reader *reader;
    assert_ok(vxs_reader_open("a", NULL, &reader));
    for (uint32_t slice = 12; slice-- > 0;) {
        float values[60];
        assert_ok(vxs_reader_seek(reader, slice / 4, slice % 4));
        assert_ok(vxs_reader_read(reader, 1, values));
        for (size_t i = 0; i < COUNT(values); i++) {
            const size_t place = i / 2 % 6 * strides[0] + i / 12 * strides[1] +
                                 slice % 4 * strides[2] + i % 2 * strides[3] +
                                 slice / 4 * strides[4];
            if (values[i] != (float)place)
                fail_msg("%s, %s: value %zu of slice %u is wrong", order, encoding, i, slice);
        }
    }
    vxs_reader_destroy(reader);
}

static void channels_and_frames_at_any_place(void **state)
{
    (void)state;
    for (int places = 0; places < 25; places++) {
        const int c = places / 5, t = places % 5;
        char order[6] = "", next = 'x';
        for (int i = 0; c != t && i < 5; i++)
            order[i] = (char)(i == c ? 'c' : i == t ? 't' : next++);
        for (int e = 0; c != t && e < 3; e++)
            expect_permuted(order, (const char *[]){"raw", "gzip", "ascii"}[e]);
    }
}

// The file is larger than the part that the reader reorders at once, and one voxel's frames are
// split between two parts.
static void long_sequence_with_frames_first(void **state)
{
    (void)state;
    const size_t voxels = (size_t)1000 * 1000 * 3, size = 3 * voxels;
    unsigned char *data = malloc(size);
    assert_non_null(data);
    for (size_t i = 0; i < size; i++)
        data[i] = (unsigned char)(i % 251);
    put(BYTES "dimension: 4\nsizes: 3 1000 1000 3\nkinds: time space space space\n\n", data, size);
    free(data);
    const loaded *file = load("a", 0);
    size_t wrong = 0;
    for (size_t i = 0; i < size; i++)
        wrong += file->values[i] != (float)((i % voxels * 3 + i / voxels) % 251);
    assert_int_equal(wrong, 0);
}

static void meaning_of_axes(void **state)
{
    (void)state;
    static const struct {
        const char *fields;
        uint32_t claim, shape[5], assumptions;
    } cases[] = {
        {"3\nsizes: 3 4 5\nkinds: RGB-color domain domain", 0, {4, 5, 1, 3, 1}, 0},
        {"3\nsizes: 3 4 5", 0, {3, 4, 5, 1, 1}, 1},
        {"3\nsizes: 3 4 5", 3, {4, 5, 1, 3, 1}, 0},
        {"3\nsizes: 3 4 5\nspacings: NaN 1 1", 0, {4, 5, 1, 3, 1}, 1},
        {"3\nsizes: 6 4 5\nspacings: 1 1 NaN", 0, {6, 4, 5, 1, 1}, 0},
        {"3\nsizes: 6 4 5\nkinds: space space time", 0, {6, 4, 1, 1, 5}, 0},
        {"4\nsizes: 3 4 5 2", 0, {4, 5, 2, 3, 1}, 1},
        {"4\nsizes: 3 4 5 2", 1, {3, 4, 5, 1, 2}, 0},
        {"4\nsizes: 6 4 5 2", 0, {6, 4, 5, 1, 2}, 1},
        {"4\nsizes: 6 4 5 2", 2, {6, 4, 5, 2, 1}, 0},
        {"4\nsizes: 6 4 5 2\nspace directions: none (1,0,0) (0,1,0) (0,0,1)",
         0,
         {4, 5, 2, 6, 1},
         1},
        {"4\nsizes: 6 4 5 2\nkinds: space space space vector", 0, {6, 4, 5, 2, 1}, 0},
        {"4\nsizes: 6 4 5 2\nkinds: space space space list", 0, {6, 4, 5, 2, 1}, 1},
        {"4\nsizes: 6 4 5 2\nkinds: space space space list", 1, {6, 4, 5, 1, 2}, 0},
        {"4\nsizes: 6 4 5 2\nkinds: list space space space\naxis 0 index type:=text",
         0,
         {4, 5, 2, 1, 6},
         0},
        {"4\nsizes: 6 4 5 2\nkinds: list space space space\nMultiVolume.NumberOfFrames:=6",
         0,
         {4, 5, 2, 1, 6},
         0},
        {"4\nsizes: 3 4 5 2\nunits: \"\" \"\" \"\" \"ms\"", 0, {3, 4, 5, 1, 2}, 1},
        {"5\nsizes: 3 4 5 2 6\nkinds: vector space space space list", 0, {4, 5, 2, 3, 6}, 0},
        {"6\nsizes: 1 6 5 2 1 1\nkinds: scalar space space space stub list", 0, {6, 5, 2, 1, 1}, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const uint32_t *s = cases[i].shape;
        char fields[256];
        (void)snprintf(fields, sizeof fields, "dimension: %s", cases[i].fields);
        const loaded *file =
            load_fields(fields, (size_t)s[0] * s[1] * s[2] * s[3] * s[4], cases[i].claim);
        expect_shape(file, s[0], s[1], s[2], s[3], s[4]);
        assert_int_equal(file->info.assumption_count, cases[i].assumptions);
    }
}

static void directions_are_columns_in_any_space(void **state)
{
    (void)state;
    static const struct {
        const char *field;
        double x, y;
    } cases[] = {{"space: RAS", 1, 1},
                 {"space: left-anterior-superior", -1, 1},
                 {"space: LPS", -1, -1},
                 {"space: scanner-xyz", -1, -1},
                 {"space dimension: 3", -1, -1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char fields[256];
        (void)snprintf(fields, sizeof fields,
                       BOX "%s\nspace directions: (3,4,0) (-8,6,0) (0,0,-2)\nspace origin: (7,8,9)",
                       cases[i].field);
        const loaded *file = load_fields(fields, BOX_SIZE, 0);
        const double x = cases[i].x, y = cases[i].y;
        expect_affine(&file->geometry,
                      (double[]){3 * x, -8 * x, 0, 7 * x, 4 * y, 6 * y, 0, 8 * y, 0, 0, -2, 9});
        assert_memory_equal(file->geometry.spacing, ((double[]){5, 10, 2}), 24);
        assert_int_equal(file->info.assumption_count, i == 4);
    }
}

static void spacings_and_units(void **state)
{
    (void)state;
    const vxs_geometry *g =
        &load_fields(BOX "spacings: 0.5 nan 2\nunits: \"um\" \"\" \"mm\"", BOX_SIZE, 0)->geometry;
    assert_memory_equal(g->spacing, ((double[]){0.5, 0, 2000}), 24);
    assert_string_equal(g->unit, "um");
    assert_int_equal(g->affine_space, VXS_SPACE_NONE);

    g = &load_fields(BOX "axis mins: 10 20 30\naxis maxs: 18 14 nan\ncenterings: cell node ???",
                     BOX_SIZE, 0)
             ->geometry;
    expect_affine(g, (double[]){-2, 0, 0, -11, 0, 3, 0, -20, 0, 0, 1, 30});
    assert_string_equal(warnings, "");

    g = &load_fields(BOX "spacings: 1 2 3\nunits: \"mm\" \"mm\" \"ppm\"", BOX_SIZE, 0)->geometry;
    assert_null(g->unit);
    assert_non_null(strstr(warnings, "cannot be converted"));
}

static void times(void **state)
{
    (void)state;
    const loaded *file = load_fields(
        "dimension: 4\nsizes: 2 2 2 3\nspace dimension: 4\nkinds: domain domain domain domain\n"
        "space directions: (1,0,0,0) (0,2,0,0) (0,0,3,0) (0,0,0,2.5)\nspace origin: (0,0,0,7)\n"
        "space units: \"mm\" \"mm\" \"mm\" \"sec\"",
        24, 0);
    expect_shape(file, 2, 2, 2, 1, 3);
    assert_true(file->geometry.time_step == 2.5 && file->geometry.time_origin == 7);
    assert_string_equal(file->geometry.time_unit, "s");

#define SEQUENCE                                                                                   \
    "dimension: 2\nsizes: 3 8\nkinds: list domain\nlabels: \"frame\" \"\"\naxis 0 index values:="
    assert_true(load_fields(SEQUENCE "0 1 2", 24, 0)->geometry.time_step == 0);
    file = load_fields(SEQUENCE "1 1.5 2", 24, 0);
    assert_true(file->geometry.time_step == 0.5 && file->geometry.time_origin == 1);
    assert_string_equal(warnings, "");
    assert_true(load_fields(SEQUENCE "0 1 4", 24, 0)->geometry.time_step == 2);
    assert_non_null(strstr(warnings, "unevenly"));
}

static void bad_headers_name_the_cause(void **state)
{
    (void)state;
#define TEXT(type) "NRRD0004\ntype: " type "\nencoding: ascii\ndimension: 1\nsizes: 2\n"
    static const struct {
        const char *text;
        vxs_status status;
        const char *cause;
    } cases[] = {
        {"NRRD0009\n\n", VXS_ERR_UNSUPPORTED, "NRRD0009"},
        {"NRRD0004\ntype: block\nencoding: raw\n" BOX "\n", VXS_ERR_UNSUPPORTED, "'block'"},
        {"NRRD0004\ntype: uchar\nencoding: bzip2\n" BOX "\n", VXS_ERR_UNSUPPORTED, "'bzip2'"},
        {"NRRD0004\ntype: short\nencoding: raw\n" BOX "\n", VXS_ERR_IO, "'endian'"},
        {BYTES BOX "endian: middle\n\n", VXS_ERR_IO, "'middle'"},
        {BYTES "dimension: 3\n\n", VXS_ERR_IO, "'sizes'"},
        {BYTES "dimension: 17\nsizes: 1\n\n", VXS_ERR_IO, "1 to 16"},
        {BYTES "dimension: 2\nsizes: 1 2 3\n\n", VXS_ERR_IO, "each of 2 axes"},
        {BYTES "dimension: 2\nsizes: 1 -2\n\n", VXS_ERR_IO, "positive"},
        {BYTES "dimension: 1\nsizes: 99999999999999999999\n\n", VXS_ERR_TOO_LARGE, "limit"},
        {BYTES "dimension: 3\nsizes: 9999 9999 9999\n\n", VXS_ERR_TOO_LARGE, "limit"},
        {BYTES "dimension: 3\nsizes: 2 2 2\nkinds: complex vector space\n\n", VXS_ERR_UNSUPPORTED,
         "more axes"},
        {BYTES BOX "sizes: 4 3 2\n\n", VXS_ERR_IO, "twice"},
        {BYTES BOX "bite skip: 4\n\n", VXS_ERR_IO, "'bite skip: 4'"},
        {BYTES BOX "\nspacings: 1 1 1\n\n........", VXS_ERR_IO, "blank line"},
        {BYTES BOX "spacings: 1 1,5 1\n\n", VXS_ERR_IO, "'spacings'"},
        {BYTES BOX "spacings: 1 inf 1\n\n", VXS_ERR_IO, "'spacings'"},
        {BYTES BOX "units: \"a\" \"b\" \"c\n\n", VXS_ERR_IO, "'units'"},
        {BYTES BOX "space: RAS\nspace origin: (1,2)\n\n", VXS_ERR_IO, "2 numbers"},
        {BYTES BOX "space: RAS\nspace origin: (1,nan,2)\n\n", VXS_ERR_IO, "finite"},
        {BYTES BOX "space: RAS\nspace dimension: 2\n\n", VXS_ERR_IO, "'space dimension'"},
        {BYTES BOX "space: outer\n\n", VXS_ERR_UNSUPPORTED, "'outer'"},
        {BYTES BOX "byte skip: -2\n\n", VXS_ERR_IO, "'byte skip'"},
        {BYTES BOX "byte skip: -1\n\nshort", VXS_ERR_IO, "cut off"},
        {BYTES BOX "byte skip: 9223372036854775807\n\n", VXS_ERR_IO, "cut off"},
        {BYTES BOX "line skip: 2\n\n\n", VXS_ERR_IO, "2 lines"},
        {BYTES BOX "data file: LIST\nb\n", VXS_ERR_IO, "names 1 data files"},
        {BYTES BOX "data file: b%d 1 3 1 3\n", VXS_ERR_IO, "cannot hold equal parts"},
        {BYTES BOX "data file: b%d 1 2 0\n", VXS_ERR_IO, "step"},
        {BYTES BOX "data file: b%s%n%d 1 2 1\n", VXS_ERR_IO, "data file b%s%n1: cannot open"},
        {GZIP_BOX "\nnot gzip", VXS_ERR_IO, "gzip"},
        {TEXT("uchar") "\n1 256", VXS_ERR_IO, "value 1 has '256', which is not uint8"},
        {TEXT("uchar") "\n-1 2", VXS_ERR_IO, "'-1'"},
        {TEXT("int") "\n1.5 2", VXS_ERR_IO, "'1.5'"},
        {TEXT("int64") "\n9223372036854775808 2", VXS_ERR_IO, "not int64"},
        {TEXT("float") "\n1e39 2", VXS_ERR_IO, "'1e39'"},
        {TEXT("float") "\n1x 2", VXS_ERR_IO, "'1x'"},
        {TEXT("float") "\n1234\n", VXS_ERR_IO, "holds 1 value,"},
        {TEXT("float") "byte skip: -1\n\n1 2", VXS_ERR_IO, "'byte skip'"},
        {"NRRD0004\ntype: uchar\nencoding: hex\ndimension: 1\nsizes: 1\n\n0g", VXS_ERR_IO,
         "not hex"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        put(cases[i].text, "", 0);
        expect_unreadable("a", cases[i].status, cases[i].cause);
    }
}

static void header_has_a_limit(void **state)
{
    (void)state;
    const size_t size = 16 << 20;
    char *comment = malloc(size);
    assert_non_null(comment);
    memset(comment, '#', size);
    put(BYTES BOX, comment, size - 1000);
    append("a", "\n\n", 2);
    append("a", ramp, BOX_SIZE);
    expect_ramp();
    put(BYTES BOX, comment, size);
    free(comment);
    expect_unreadable("a", VXS_ERR_TOO_LARGE, "header is past the limit");
}

static void every_cut_and_a_wrong_checksum_are_refused(void **state)
{
    (void)state;
    unsigned char whole[256];
    size_t size = 0;
    for (int is_gzip = 0; is_gzip < 2; is_gzip++) {
        put(is_gzip ? GZIP_BOX "\n" : BYTES BOX "\n", ramp, is_gzip ? 0 : BOX_SIZE);
        if (is_gzip)
            append_gzip_member("a", ramp, BOX_SIZE);
        size = read_bytes("a", whole, sizeof whole);
        for (size_t cut = strlen("NRRD0004"); cut < size; cut++) {
            write_bytes("a", whole, cut);
            expect_unreadable("a", VXS_ERR_IO, cut < strlen(GZIP_BOX) || !is_gzip ? "cut off" : "");
        }
    }
    whole[size - 8] ^= 1;
    write_bytes("a", whole, size);
    expect_unreadable("a", VXS_ERR_IO, "damaged");
}

static void verifying_reaches_data_that_was_not_read(void **state)
{
    (void)state;
    put("NRRD0004\ntype: uchar\nencoding: ascii\ndimension: 3\nsizes: 1 1 3\n\n1 2    ", "", 0);
    vxs_reader *reader;
    float value;
    assert_ok(vxs_reader_open("a", NULL, &reader));
    assert_ok(vxs_reader_read(reader, 1, &value));
    expect_failure(vxs_reader_verify(reader), VXS_ERR_IO, "a", "cut off");
    vxs_reader_destroy(reader);
}

static void surplus_data_is_a_warning(void **state)
{
    (void)state;
    put(BYTES BOX "\n", ramp, BOX_SIZE + 1);
    expect_ramp();
    put(BYTES BOX "\n", ramp, (size_t)2 * BOX_SIZE);
    load("a", 0);
    assert_non_null(strstr(warnings, "more data than its header"));
}

int main(void)
{
    for (size_t i = 0; i < MOST; i++)
        ramp[i] = (unsigned char)i;
    const struct CMUnitTest tests[] = {
        TEST(every_type_name_in_both_byte_orders),
        TEST(untidy_header_reads_like_a_clean_one),
        TEST(text_encodings),
        TEST(text_as_editors_save_it),
        TEST(numbers_as_windows_prints_them),
        TEST(doubtful_text_is_a_warning),
        TEST(skips),
        TEST(gzip_is_told_by_the_header),
        TEST(data_files),
        TEST(channels_and_frames_at_any_place),
        TEST(long_sequence_with_frames_first),
        TEST(meaning_of_axes),
        TEST(directions_are_columns_in_any_space),
        TEST(spacings_and_units),
        TEST(times),
        TEST(bad_headers_name_the_cause),
        TEST(header_has_a_limit),
        TEST(every_cut_and_a_wrong_checksum_are_refused),
        TEST(verifying_reaches_data_that_was_not_read),
        TEST(surplus_data_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
