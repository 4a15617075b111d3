#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

static const unsigned char zeros[1024];

static void put_npy(int version, const char *dictionary, const void *data, size_t size)
{
    unsigned char start[12] = {0x93, 'N', 'U', 'M', 'P', 'Y', (unsigned char)version};
    put_bits(start + 8, strlen(dictionary), 4, false);
    FILE *file = fopen("a.npy", "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(start, version == 1 ? 10 : 12, 1, file), 1);
    assert_true(fputs(dictionary, file) >= 0);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void put_array(const char *descr, bool fortran, const char *shape, const void *data,
                      size_t size)
{
    char dictionary[256];
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }  \n", descr,
                   fortran ? "True" : "False", shape);
    put_npy(1, dictionary, data, size);
}

static void reads_every_type_in_both_byte_orders(void **state)
{
    (void)state;
    static const struct {
        const char *code, *name;
        uint64_t bits;
        float value;
    } cases[] = {
        {"b1", "bool", 2, 1},
        {"u1", "uint8", 0xfe, 254},
        {"i1", "int8", 0xfe, -2},
        {"u2", "uint16", 0xfe01, 65025},
        {"i2", "int16", 0xfe01, -511},
        {"u4", "uint32", 0xff000000, 4278190080.0f},
        {"i4", "int32", 0xfffffe01, -511},
        {"u8", "uint64", UINT64_C(1) << 63, 0x1p63f},
        {"i8", "int64", UINT64_C(1) << 63, -0x1p63f},
        {"f2", "float16", 0xc100, -2.5f},
        {"f2", "float16", 0x0003, 0x3p-24f},
        {"f2", "float16", 0x7c00, INFINITY},
        {"f4", "float32", 0xc0200000, -2.5f},
        {"f8", "float64", UINT64_C(0xc004000000000000), -2.5f},
    };
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        const char *code = cases[i / 2].code, descr[] = {"<>"[i % 2], code[0], code[1], '\0'};
        const size_t size = (size_t)(code[1] - '0');
        unsigned char data[16] = {0};
        put_bits(data + size, cases[i / 2].bits, size, i % 2);
        put_array(descr, false, "2,", data, 2 * size);
        const loaded *file = load("a.npy", 0);
        assert_string_equal(vxs_sample_type_name(file->info.type), cases[i / 2].name);
        expect_near(file->values[0], 0, 0);
        expect_near(file->values[1], cases[i / 2].value, 0);
    }
    assert_string_equal(warnings, "");
}

static void warns_of_values_that_floats_round(void **state)
{
    (void)state;
    const struct {
        const char *descr;
        uint64_t bits;
    } cases[] = {{"<i4", 16777217}, {"<u8", UINT64_MAX}, {"<f8", UINT64_C(0x3fb999999999999a)}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        unsigned char data[8];
        put_bits(data, cases[i].bits, 8, false);
        put_array(cases[i].descr, false, "", data, (size_t)(cases[i].descr[2] - '0'));
        warnings[0] = '\0';
        load("a.npy", 0);
        assert_non_null(strstr(warnings, "do not fit float32"));
    }
}

static void names_the_axes(void **state)
{
    (void)state;
    static const struct {
        const char *shape;
        uint32_t claim, nx, ny, nz, channels, frames;
    } cases[] = {
        {"", 0, 1, 1, 1, 1, 1},           {"5,", 0, 5, 1, 1, 1, 1},
        {"4, 5", 0, 5, 4, 1, 1, 1},       {"5, 4, 3", 0, 3, 4, 5, 1, 1},
        {"5, 4, 3", 3, 4, 5, 1, 3, 1},    {"5, 4, 3", 1, 3, 4, 5, 1, 1},
        {"5, 4, 1", 1, 4, 5, 1, 1, 1},    {"5, 2", 2, 5, 1, 1, 2, 1},
        {"5, 4, 3, 2", 0, 3, 4, 5, 2, 1}, {"6, 5, 4, 3, 2", 2, 3, 4, 5, 2, 6},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        put_array("|u1", false, cases[i].shape, zeros, sizeof zeros);
        expect_shape(load("a.npy", cases[i].claim), cases[i].nx, cases[i].ny, cases[i].nz,
                     cases[i].channels, cases[i].frames);
    }
    vxs_reader *reader;
    expect_failure(vxs_reader_open("a.npy", VXS_READER_DESC(.channels = 3), &reader),
                   VXS_ERR_INVALID, "a.npy", "the file has 2");
    put_array("|u1", false, "5, 4, 3", zeros, sizeof zeros);
    expect_failure(vxs_reader_open("a.npy", VXS_READER_DESC(.channels = 2), &reader),
                   VXS_ERR_INVALID, "a.npy", "the last axis has 3");
}

// Each value is its place in C order, modulo a prime that a byte holds.
static void check_fortran_twin(const size_t shape[5])
{
    const size_t count = shape[0] * shape[1] * shape[2] * shape[3] * shape[4];
    unsigned char *data = test_malloc(count);
    for (size_t i = 0; i < count; i++) {
        size_t rest = i, place = 0;
        for (int axis = 0; axis < 5; axis++) {
            place = place * shape[axis] + rest % shape[axis];
            rest /= shape[axis];
        }
        data[i] = (unsigned char)(place % 251);
    }
    char text[128];
    (void)snprintf(text, sizeof text, "%zu, %zu, %zu, %zu, %zu", shape[0], shape[1], shape[2],
                   shape[3], shape[4]);
    put_array("|u1", true, text, data, count);
    test_free(data);
    const loaded *file = load("a.npy", 0);
    assert_int_equal(file->count, count);
    for (size_t i = 0; i < count; i++)
        expect_near(file->values[i], (double)(i % 251), 0);
}

static void fortran_order_reads_as_its_twin(void **state)
{
    (void)state;
    static const size_t shapes[][5] = {
        {1, 2, 3, 5, 1}, {3, 4, 5, 7, 2}, {2, 61, 53, 47, 3}, {5000, 1, 2, 3, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++)
        check_fortran_twin(shapes[i]);
}

static void reads_any_spelling_of_the_header(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "{\"shape\":(2,3),\"fortran_order\":False,\"descr\":\"u1\"}\n",
        " { u'descr' : u'=u1' ,\r\n 'shape' : ( 2L , 3L , ) , 'fortran_order' : False , }",
    };
    for (int version = 1; version <= 3; version++) {
        for (size_t i = 0; i < COUNT(spellings); i++) {
            put_npy(version, spellings[i], "abcdef", 6);
            assert_int_equal(rename("a.npy", "misnamed.nii"), 0);
            const loaded *file = load("misnamed.nii", 0);
            expect_shape(file, 3, 2, 1, 1, 1);
            expect_near(file->values[5], 'f', 0);
            remove_path("misnamed.nii");
        }
    }
}

static void refuses_what_it_cannot_read(void **state)
{
    (void)state;
    static const struct {
        const char *descr, *shape;
        vxs_status status;
        const char *cause;
    } cases[] = {
        {"<c8", "2,", VXS_ERR_UNSUPPORTED, "'<c8'"},
        {"|O", "2,", VXS_ERR_UNSUPPORTED, "'|O'"},
        {"<f\n16", "2,", VXS_ERR_UNSUPPORTED, "'<f?16'"},
        {"", "2,", VXS_ERR_UNSUPPORTED, "''"},
        {"<f4", "1, 1, 1, 1, 1, 1", VXS_ERR_UNSUPPORTED, "6 axes"},
        {"<f4", "3, 0, 2", VXS_ERR_IO, "no voxels along y"},
        {"<f4", "-3,", VXS_ERR_IO, "damaged"},
        {"<f4", "1000, 1000, 1000", VXS_ERR_IO, "cut off"},
        {"<f4", "18446744073709551617,", VXS_ERR_TOO_LARGE, "limit"},
        {"<f4", "4194304, 2097152, 2097152", VXS_ERR_TOO_LARGE, "limit of 68719476736"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        put_array(cases[i].descr, false, cases[i].shape, zeros, sizeof zeros);
        expect_unreadable("a.npy", cases[i].status, cases[i].cause);
    }
    put_npy(1, "{'descr': [('r', '|u1')], 'fortran_order': False, 'shape': ()}", zeros, 8);
    expect_unreadable("a.npy", VXS_ERR_UNSUPPORTED, "structured");
    put_npy(1, "{'descr': '|u1', 'shape': ()}", zeros, 8);
    expect_unreadable("a.npy", VXS_ERR_IO, "lacks");
    put_npy(4, "{}", zeros, 8);
    expect_unreadable("a.npy", VXS_ERR_UNSUPPORTED, "version 4.0");
    write_bytes("b.NPY", "plain text", 10);
    expect_unreadable("b.NPY", VXS_ERR_IO, "does not start as a .NPY file");
    write_bytes("b.txt", "plain text", 10);
    expect_unreadable("b.txt", VXS_ERR_UNSUPPORTED, ".npy, .nii");
    expect_unreadable("missing.npy", VXS_ERR_IO, "cannot open");
    expect_unreadable(".", READS_TIFF ? VXS_ERR_IO : VXS_ERR_UNSUPPORTED, "folder");
    if (make_pipe("pipe.npy"))
        expect_unreadable("pipe.npy", VXS_ERR_IO, "pipe");
}

static void refuses_a_file_cut_anywhere(void **state)
{
    (void)state;
    unsigned char whole[256];
    put_array("<i2", false, "2, 3", zeros, 12);
    const size_t size = read_bytes("a.npy", whole, sizeof whole);
    for (size_t cut = 0; cut < size; cut++) {
        write_bytes("a.npy", whole, cut);
        expect_unreadable("a.npy", VXS_ERR_IO, cut < 6 ? "" : "cut off");
    }
}

static void keeps_to_the_callers_limit(void **state)
{
    (void)state;
    vxs_reader *reader;
    put_array("|u1", false, "2, 3", zeros, 6);
    expect_failure(vxs_reader_open("a.npy", VXS_READER_DESC(.max_bytes = 23), &reader),
                   VXS_ERR_TOO_LARGE, "a.npy", "limit of 23");
    assert_ok(vxs_reader_open("a.npy", VXS_READER_DESC(.max_bytes = 24), &reader));
    vxs_reader_destroy(reader);
}

static void dimensions_leave_out_only_leading_axes_of_one(void **state)
{
    (void)state;
    static const struct {
        uint32_t nz, dimensions;
        const char *shape;
    } cases[] = {{1, 0, "(1, 1, 3)"}, {1, 2, "(1, 3)"}, {1, 1, "(3,)"}, {2, 2, "(2, 1, 3)"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        save("a.npy",
             VXS_WRITER_DESC(.nx = 3, .nz = cases[i].nz, .dimensions = cases[i].dimensions),
             (const float[6]){0});
        char head[128] = "";
        read_bytes("a.npy", head, sizeof head - 1);
        assert_contains(head + 10, cases[i].shape);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_every_type_in_both_byte_orders),
        TEST(warns_of_values_that_floats_round),
        TEST(names_the_axes),
        TEST(fortran_order_reads_as_its_twin),
        TEST(reads_any_spelling_of_the_header),
        TEST(refuses_what_it_cannot_read),
        TEST(refuses_a_file_cut_anywhere),
        TEST(keeps_to_the_callers_limit),
        TEST(dimensions_leave_out_only_leading_axes_of_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
