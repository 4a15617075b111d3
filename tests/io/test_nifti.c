#include <math.h>
#include <string.h>

#include "fixture.h"

// Places in the header, from the standard.
enum {
    DIM = 40,
    DATATYPE = 70,
    BITPIX = 72,
    PIXDIM = 76,
    VOX_OFFSET = 108,
    SLOPE = 112,
    INTERCEPT = 116,
    UNITS = 123,
    QFORM_CODE = 252,
    SFORM_CODE = 254,
    QUATERN = 256,
    SROW = 280,
    MAGIC = 344,
    DATA = 352,
    VOXELS = 24,
    END = DATA + 2 * VOXELS
};

static unsigned char bytes[1024];
static bool big_endian;

static void set_short(size_t at, int value)
{
    put_bits(bytes + at, (uint64_t)value, 2, big_endian);
}

static void set_float(size_t at, float value)
{
    put_bits(bytes + at, float_bits(value), 4, big_endian);
}

static void set_floats(size_t at, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_float(at + 4 * i, values[i]);
}

static void set_dims(const int dims[8])
{
    for (size_t i = 0; i < 8; i++)
        set_short(DIM + 2 * i, dims[i]);
}

// 4x3x2 int16 voxels that count up from -5.
static void begin(bool is_big_endian)
{
    big_endian = is_big_endian;
    memset(bytes, 0, sizeof bytes);
    put_bits(bytes, 348, 4, big_endian);
    set_dims((int[8]){3, 4, 3, 2});
    set_short(DATATYPE, 4);
    set_short(BITPIX, 16);
    set_floats(PIXDIM, (float[]){1, 2, 3, 4, 0.5f}, 5);
    set_float(VOX_OFFSET, DATA);
    memcpy(bytes + MAGIC, "n+1", 4);
    for (int i = 0; i < VOXELS; i++)
        set_short(DATA + 2 * (size_t)i, i - 5);
}

static const loaded *load_bytes(size_t size)
{
    write_bytes("a.nii", bytes, size);
    return load("a.nii", 0);
}

static void expect_ramp(const loaded *file, double slope, double intercept)
{
    assert_int_equal(file->count, VOXELS);
    assert_int_equal(file->info.is_scaled, slope != 1 || intercept != 0);
    for (int i = 0; i < VOXELS; i++)
        expect_near(file->values[i], (i - 5) * slope + intercept, 0);
}

static void scales_only_with_a_slope(void **state)
{
    (void)state;
    for (int order = 0; order < 2; order++) {
        begin(order);
        set_float(INTERCEPT, 100);
        expect_shape(load_bytes(END), 4, 3, 2, 1, 1);
        expect_ramp(load_bytes(END), 1, 0);
        set_float(SLOPE, NAN);
        expect_ramp(load_bytes(END), 1, 0);
        set_float(SLOPE, -0.25f);
        const loaded *file = load_bytes(END);
        expect_ramp(file, -0.25, 100);

        save("b.nii", VXS_WRITER_DESC(.nx = 4, .ny = 3, .nz = 2, .geometry = &file->geometry),
             file->values);
        file = load("b.nii", 0);
        assert_false(file->info.is_scaled);
        expect_near(file->values[0], 101.25, 0);
    }
}

static void starts_at_vox_offset(void **state)
{
    (void)state;
    begin(false);
    set_float(VOX_OFFSET, 0);
    expect_ramp(load_bytes(END), 1, 0);

    memmove(bytes + DATA + 32, bytes + DATA, END - DATA);
    bytes[348] = 1;
    put_bits(bytes + DATA, 32, 8, false);
    set_float(VOX_OFFSET, DATA + 32);
    expect_ramp(load_bytes(END + 32), 1, 0);
}

static void expect_transform(const double got[3][4], const float want[12])
{
    for (int i = 0; i < 12; i++)
        expect_near(got[i / 4][i % 4], want[i], 1e-5);
}

static void keeps_both_transforms(void **state)
{
    (void)state;
    static const float sform[12] = {2, 0.5f, 0, -7, 0, 3, 0, -8, 0.25f, 0, 4, -9};
    static const struct {
        float quatern[6], qfac, qform[12];
    } cases[] = {
        {{0, 0, 0, 10, 20, 30}, 0, {2, 0, 0, 10, 0, 3, 0, 20, 0, 0, 4, 30}},
        {{0, 1, 0, 10, 20, 30}, -1, {-2, 0, 0, 10, 0, 3, 0, 20, 0, 0, 4, 30}},
        {{0.5f, 0.5f, 0.5f, 1, 2, 3}, 1, {0, 0, 4, 1, 2, 0, 0, 2, 0, 3, 0, 3}},
        {{-0.8f, 0, 0, 1, 2, 3}, -1, {2, 0, 0, 1, 0, -0.84f, -3.84f, 2, 0, -2.88f, 1.12f, 3}},
        {{0, 0.70710678f, 0.70710678f, 1, 2, 3}, 1, {-2, 0, 0, 1, 0, 0, 4, 2, 0, 3, 0, 3}},
    };
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        begin(i % 2);
        bytes[UNITS] = 3 | 16;
        set_short(QFORM_CODE, 1);
        set_short(SFORM_CODE, 4);
        set_floats(SROW, sform, 12);
        set_floats(QUATERN, cases[i / 2].quatern, 6);
        set_float(PIXDIM, cases[i / 2].qfac);
        const loaded *file = load_bytes(END);
        for (int generation = 0; generation < 2; generation++) {
            const vxs_geometry *g = &file->geometry;
            assert_int_equal(g->rigid_space, VXS_SPACE_SCANNER);
            assert_int_equal(g->affine_space, VXS_SPACE_MNI);
            expect_transform(g->rigid, cases[i / 2].qform);
            expect_transform(g->affine, sform);
            for (int axis = 0; axis < 3; axis++)
                expect_near(g->spacing[axis], sqrt((double[]){4.0625, 9.25, 16}[axis]), 1e-12);
            expect_near(g->time_step, 0.5, 0);
            assert_string_equal(g->unit, "um");
            assert_string_equal(g->time_unit, "ms");
            save("b.nii.gz", VXS_WRITER_DESC(.geometry = g), file->values);
            file = load("b.nii.gz", 0);
        }
    }
    assert_string_equal(warnings, "");
}

static void ignores_transforms_without_a_code(void **state)
{
    (void)state;
    static const float none[12];
    begin(false);
    set_floats(QUATERN, (float[]){0.5f, 0.5f, 0.5f, 1, 2, 3, NAN}, 7);
    const vxs_geometry *g = &load_bytes(END)->geometry;
    assert_int_equal(g->rigid_space, VXS_SPACE_NONE);
    expect_transform(g->rigid, none);
    expect_transform(g->affine, none);
    assert_string_equal(warnings, "");

    set_short(SFORM_CODE, 1);
    assert_int_equal(load_bytes(END)->geometry.affine_space, VXS_SPACE_NONE);
    assert_non_null(strstr(warnings, "sform is not finite"));
}

static void interleaves_channels_that_lie_apart(void **state)
{
    (void)state;
    begin(true);
    set_dims((int[8]){5, 2, 1, 2, 2, 3});
    write_bytes("a.nii", bytes, END);
    append_gzip_member("a.nii.gz", bytes, END);
    for (int packed = 0; packed < 2; packed++) {
        const loaded *file = load(packed ? "a.nii.gz" : "a.nii", 0);
        expect_shape(file, 2, 1, 2, 3, 2);
        for (int voxel = 0; voxel < 8; voxel++) {
            for (int c = 0; c < 3; c++)
                expect_near(file->values[3 * voxel + c], 8 * c + voxel - 5, 0);
        }
    }
}

static void reads_colours_unscaled(void **state)
{
    (void)state;
    for (int colours = 3; colours <= 4; colours++) {
        begin(false);
        set_dims((int[8]){2, 4, 3, 99});
        set_short(DATATYPE, colours == 3 ? 128 : 2304);
        set_short(BITPIX, 8 * colours);
        set_float(SLOPE, 2);
        const loaded *file = load_bytes(END);
        expect_shape(file, 4, 3, 1, (uint32_t)colours, 1);
        for (size_t i = 0; i < file->count; i++)
            expect_near(file->values[i], bytes[DATA + i], 0);
    }
}

static void reads_a_pair_by_either_name(void **state)
{
    (void)state;
    begin(true);
    bytes[MAGIC + 1] = 'i';
    set_float(VOX_OFFSET, 0);
    write_bytes("a.hdr", bytes, 348);
    write_bytes("B.HDR", bytes, 352);
    append_gzip_member("c.hdr.gz", bytes, 348);
    write_bytes("a.img", bytes + DATA, END - DATA);
    write_bytes("B.IMG", bytes + DATA, END - DATA);
    append_gzip_member("c.img.gz", bytes + DATA, END - DATA);
    static const char *const names[] = {"a.hdr",   "a.img",    "B.HDR",
                                        "./B.IMG", "c.hdr.gz", "c.img.gz"};
    for (size_t i = 0; i < COUNT(names); i++)
        expect_ramp(load(names[i], 0), 1, 0);

    write_bytes("a.img", bytes + DATA, END - DATA - 1);
    expect_unreadable("a.hdr", VXS_ERR_IO, "data file a.img: cut off");
    write_bytes("d.img", bytes + DATA, END - DATA);
    expect_unreadable("d.img", VXS_ERR_UNSUPPORTED, "no .hdr beside it");

    set_short(DATA, 0x1f8b); // Voxels that look like gzip's mark.
    write_bytes("a.img", bytes + DATA, END - DATA);
    expect_near(load("a.hdr", 0)->values[0], 0x1f8b, 0);
    expect_near(load("a.img", 0)->values[0], 0x1f8b, 0);
}

static void reads_gzip_in_several_members(void **state)
{
    (void)state;
    begin(false);
    append_gzip_member("a.bin", bytes, 100);
    append_gzip_member("a.bin", bytes, 0);
    append_gzip_member("a.bin", bytes + 100, 261);
    append_gzip_member("a.bin", bytes + 361, END - 361);
    expect_ramp(load("a.bin", 0), 1, 0);

    unsigned char padded[1024] = {0};
    read_bytes("a.bin", padded, sizeof padded);
    write_bytes("a.bin", padded, sizeof padded);
    expect_ramp(load("a.bin", 0), 1, 0);
}

// Two frames, long enough that opening the file does not reach its end.
static size_t make_long_gzip(unsigned char packed[4096])
{
    static float values[2000];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)(i % 7);
    save("a.nii.gz", VXS_WRITER_DESC(.nx = 1000, .frames = 2, .type = VXS_UINT8), values);
    return read_bytes("a.nii.gz", packed, 4096);
}

static void refuses_damaged_gzip(void **state)
{
    (void)state;
    unsigned char packed[4096];
    const size_t size = make_long_gzip(packed);
    for (size_t cut = 2; cut < size; cut++) {
        write_bytes("a.nii.gz", packed, cut);
        expect_unreadable("a.nii.gz", VXS_ERR_IO, "cut off");
    }
    packed[size - 8] ^= 1;
    write_bytes("a.nii.gz", packed, size);
    expect_unreadable("a.nii.gz", VXS_ERR_IO, "incorrect data check");

    vxs_reader *reader;
    assert_ok(vxs_reader_open("a.nii.gz", NULL, &reader));
    expect_failure(vxs_reader_verify(reader), VXS_ERR_IO, "a.nii.gz", "damaged");
    vxs_reader_destroy(reader);

    begin(false);
    append_gzip_member("short.nii.gz", bytes, END - 1);
    expect_unreadable("short.nii.gz", VXS_ERR_IO, "holds 399 bytes, and its header calls for 400");
    set_dims((int[8]){3, 2000, 2000, 2000});
    append_gzip_member("huge.nii.gz", bytes, END);
    expect_failure(vxs_reader_open("huge.nii.gz", NULL, &reader), VXS_ERR_IO, "huge.nii.gz",
                   "cannot hold");
}

static void seeks_frames_in_gzip(void **state)
{
    (void)state;
    unsigned char packed[4096];
    float values[1000];
    vxs_reader *reader;
    make_long_gzip(packed);
    assert_ok(vxs_reader_open("a.nii.gz", NULL, &reader));
    for (uint32_t i = 1; i <= 3; i++) {
        assert_ok(vxs_reader_seek(reader, i % 2, 0));
        assert_ok(vxs_reader_read(reader, 1, values));
        expect_near(values[0], i % 2 * 1000 % 7, 0);
    }
    expect_failure(vxs_reader_read(reader, 1, values), VXS_ERR_INVALID, "a.nii.gz", "0 are left");
    expect_failure(vxs_reader_seek(reader, 2, 0), VXS_ERR_INVALID, "a.nii.gz", "0 to 1");
    vxs_reader_destroy(reader);
}

static void expect_refused(size_t size, vxs_status status, const char *cause)
{
    write_bytes("a.nii", bytes, size);
    expect_unreadable("a.nii", status, cause);
    begin(false);
}

static void refuses_faulty_headers(void **state)
{
    (void)state;
    begin(false);
    expect_refused(END - 1, VXS_ERR_IO, "cut off");
    expect_refused(200, VXS_ERR_IO, "cut off");
    set_short(DIM, 8);
    expect_refused(END, VXS_ERR_IO, "dim[0] is 8");
    set_short(DIM + 4, -3);
    expect_refused(END, VXS_ERR_IO, "dim[2] is -3");
    set_dims((int[8]){6, 1, 1, 1, 1, 1, 2});
    expect_refused(END, VXS_ERR_UNSUPPORTED, "more axes");
    set_dims((int[8]){3, 32767, 32767, 32767});
    expect_refused(END, VXS_ERR_TOO_LARGE, "limit");
    set_short(DATATYPE, 32);
    expect_refused(END, VXS_ERR_UNSUPPORTED, "datatype 32");
    set_float(VOX_OFFSET, NAN);
    expect_refused(END, VXS_ERR_IO, "vox_offset");
    set_float(VOX_OFFSET, 1e18f);
    expect_refused(END, VXS_ERR_IO, "cut off");
    set_floats(SLOPE, (float[]){2, NAN}, 2);
    expect_refused(END, VXS_ERR_IO, "scl_inter");
    bytes[MAGIC + 1] = 'i';
    expect_refused(END, VXS_ERR_IO, "no .img beside it");
    bytes[MAGIC] = 0;
    expect_refused(END, VXS_ERR_UNSUPPORTED, "Analyze");
    put_bits(bytes, 540, 4, true);
    expect_refused(540, VXS_ERR_IO, "NIfTI-2 header is damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(scales_only_with_a_slope),
        TEST(starts_at_vox_offset),
        TEST(keeps_both_transforms),
        TEST(ignores_transforms_without_a_code),
        TEST(interleaves_channels_that_lie_apart),
        TEST(reads_colours_unscaled),
        TEST(reads_a_pair_by_either_name),
        TEST(reads_gzip_in_several_members),
        TEST(refuses_damaged_gzip),
        TEST(seeks_frames_in_gzip),
        TEST(refuses_faulty_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
