// What `voxslab filter` computes, writes and refuses. test_filter_scipy.py tries random cases.
#include "../common/command.h"
#include "../common/json_query.h"
#include "npy.h"

#include <voxslab/io.h>

#include <stdio.h>
#include <stdlib.h>

static void assert_close(double got, double want, double tolerance)
{
    if (!(got - want <= tolerance && want - got <= tolerance))
        fail_msg("%.9g is not within %g of %.9g", got, tolerance, want);
}

static void read_values(const char *path, float *values, size_t count)
{
    vxs_reader *reader;
    assert_int_equal(vxs_reader_open(path, NULL, &reader), VXS_OK);
    const vxs_file_info *file = vxs_reader_describe(reader);
    assert_int_equal((size_t)file->nx * file->ny * file->nz * file->channels * file->frames, count);
    assert_int_equal(vxs_reader_read(reader, file->nz * file->frames, values), VXS_OK);
    vxs_reader_destroy(reader);
}

static void save_values(const char *path, const vxs_writer_desc *desc, const float *values)
{
    vxs_writer *writer;
    assert_int_equal(vxs_writer_open(path, desc, &writer), VXS_OK);
    assert_int_equal(vxs_writer_write(writer, desc->nz, values), VXS_OK);
    assert_int_equal(vxs_writer_finish(writer), VXS_OK);
    vxs_writer_destroy(writer);
}

// 5x3x2, holding x + 10y + 100z.
static void write_ramp(const char *path, uint32_t type, const vxs_geometry *geometry)
{
    float values[30], *next = values;
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 5; x++)
                *next++ = (float)(x + 10 * y + 100 * z);
    save_values(path,
                VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 2, .type = type, .geometry = geometry),
                values);
}

static const vxs_geometry scanner = {.struct_size = sizeof scanner,
                                     .affine_space = VXS_SPACE_MNI,
                                     .rigid_space = VXS_SPACE_SCANNER,
                                     .spacing = {0.5, 1, 2},
                                     .affine = {{0, -1, 0, 10}, {0.5, 0, 0, 20}, {0, 0, 2, 30}},
                                     .rigid = {{0.5, 0, 0, 1}, {0, 1, 0, 2}, {0, 0, 2, 3}},
                                     .unit = "mm"};

static void an_impulse_in_a_corner_spreads_as_in_scipy(void **state)
{
    (void)state;
    static const struct {
        const char *mode;
        double line[7]; // gaussian_filter([1, 0, 0, 0, 0, 0, 0], 1.2), whose radius is 5.
    } cases[] = {
        {"reflect", {0.5673799, 0.317825, 0.09750478, 0.01589219, 0.001341705, 5.646932e-05, 0}},
        {"nearest", {0.6662264, 0.3337736, 0.09884648, 0.01594866, 0.001341705, 5.646932e-05, 0}},
        {"mirror", {0.3324527, 0.2349272, 0.08289782, 0.01460695, 0.001285236, 5.646932e-05, 0}},
        {"wrap", {0.3324527, 0.2349272, 0.08295429, 0.01589219, 0.01589219, 0.08295429, 0.2349272}},
        {"constant", {0.3324527, 0.2349272, 0.08289782, 0.01460695, 0.001285236, 5.646932e-05, 0}},
    };
    float values[343] = {1};
    write_npy("a.npy", "(7, 7, 7)", values, 343);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char command[80];
        snprintf(command, sizeof command, "filter a.npy b.npy gaussian:1.2 --boundary %s",
                 cases[i].mode);
        succeeds(command);
        read_values("b.npy", values, 343);
        const double *line = cases[i].line;
        for (int at = 0; at < 343; at++) {
            const double want = line[at % 7] * line[at / 7 % 7] * line[at / 49];
            assert_close(values[at], want, 3e-6 * want);
        }
    }
}

// SciPy's Gaussians of 0, 1, 2... with sigmas of 1.2, 1.5 and 2.
static void assert_smooth_ramp(const char *path)
{
    static const double x[] = {0.56610379, 1.1320855, 2, 2.8679145, 3.4338962};
    static const double y[] = {0.70878885, 1, 1.2912112}, z[] = {0.49640325, 0.50359675};
    float values[30];
    read_values(path, values, 30);
    for (int i = 0; i < 30; i++)
        assert_close(values[i], x[i % 5] + 10 * y[i / 5 % 3] + 100 * z[i / 15], 1e-4);
}

static void each_axis_has_its_own_sigma_and_bytes_become_floats(void **state)
{
    (void)state;
    write_ramp("a.npy", VXS_UINT8, NULL);
    const char *out = succeeds("filter a.npy b.npy gaussian:1.2,1.5,2").out;
    assert_smooth_ramp("b.npy");
    assert_contains(out, "applied   gaussian:1.2,1.5,2 (sigma 1.2, 1.5, 2)\n");
    assert_contains(out, "result    5x3x2, 1 channel of float32");
}

static void lengths_take_units(void **state)
{
    (void)state;
    write_ramp("a.nii", VXS_FLOAT32, &scanner);
    succeeds("filter a.nii b.nii gaussian:0.6,1.5,4mm");
    assert_smooth_ramp("b.nii");
    succeeds("filter a.nii c.nii gaussian:600\xc2\xb5m,0.0015m,2");
    assert_smooth_ramp("c.nii");
    const char *json = succeeds("filter a.nii d.nii uniform:5600um,1e5nm,1 --json").out;
    assert_json(json, "stages.0.box", "[11, 1, 1]");

    vxs_geometry unnamed = scanner;
    unnamed.unit = NULL;
    write_ramp("a.nii", VXS_FLOAT32, &unnamed);
    assert_string_equal(succeeds("filter a.nii b.nii gaussian:0.6,1.5,4mm").err, "");
    assert_smooth_ramp("b.nii");
    unnamed.affine_space = VXS_SPACE_ALIGNED;
    write_ramp("a.nii", VXS_FLOAT32, &unnamed);
    assert_contains(succeeds("filter a.nii c.nii gaussian:0.6,1.5,4mm").err, "taken as mm");
    assert_smooth_ramp("c.nii");

    write_ramp("a.npy", VXS_FLOAT32, NULL);
    is_refused("filter a.npy b.npy gaussian:1mm", 2, "the file has no spacing in x");
    write_ramp("a.nii", VXS_FLOAT32, VXS_GEOMETRY(.spacing = {2, 2, 2}));
    is_refused("filter a.nii b.npy median:3mm", 2, "spacing of 2 in x has no known unit");
}

static void assert_place(const char *path, const double spacing[3], const double origin[3],
                         const double rigid_origin[3])
{
    vxs_reader *reader;
    assert_int_equal(vxs_reader_open(path, NULL, &reader), VXS_OK);
    const vxs_geometry *got = vxs_reader_describe(reader)->geometry;
    assert_int_equal(got->affine_space, VXS_SPACE_MNI);
    assert_int_equal(got->rigid_space, VXS_SPACE_SCANNER);
    assert_string_equal(got->unit, "mm");
    for (int axis = 0; axis < 3; axis++) {
        double squared = 0;
        for (int row = 0; row < 3; row++)
            squared += got->affine[row][axis] * got->affine[row][axis];
        assert_close(squared, spacing[axis] * spacing[axis], 1e-6);
        assert_close(got->spacing[axis], spacing[axis], 1e-6);
        assert_close(got->affine[axis][3], origin[axis], 1e-6);
        assert_close(got->rigid[axis][3], rigid_origin[axis], 1e-6);
    }
    vxs_reader_destroy(reader);
}

static void spacing_and_origin_follow(void **state)
{
    (void)state;
    write_ramp("a.nii", VXS_FLOAT32, &scanner);
    float values[6];
    succeeds("filter a.nii b.nii crop:2:,1:3,1:");
    read_values("b.nii", values, 6);
    assert_memory_equal(values, ((float[]){112, 113, 114, 122, 123, 124}), sizeof values);
    assert_place("b.nii", scanner.spacing, (double[]){9, 21, 32}, (double[]){2, 3, 5});

    // 2.5 voxels round to 2, and the first and last centres stay where they were.
    succeeds("filter a.nii b.nii zoom:0.5,1,0.5:nearest");
    read_values("b.nii", values, 6);
    assert_memory_equal(values, ((float[]){0, 4, 10, 14, 20, 24}), sizeof values);
    assert_place("b.nii", (double[]){2, 1, 4}, (double[]){10, 20, 30}, (double[]){1, 2, 3});

    succeeds("filter a.nii b.nii affine:0,-2,0,4,1,0,0,0,0,0,1,1:nearest:3x2 --boundary nearest");
    read_values("b.nii", values, 6);
    assert_memory_equal(values, ((float[]){104, 114, 124, 102, 112, 122}), sizeof values);
    assert_place("b.nii", (double[]){1, 1, 2}, (double[]){10, 22, 32}, (double[]){3, 2, 5});
}

static void every_frame_crosses_once_each_way(void **state)
{
    (void)state;
    write_npy("a.npy", "(3, 1, 1, 4, 1)", FLOATS(0, 1, 9, 8, 50, 90, 51, 91, -8, -1, -2, -8));
    const char *json = succeeds("filter a.npy b.npy expr:v*2+x crop:1: expr:v*2+x --storage buffer "
                                "--profile --json")
                           .out;
    assert_npy("b.npy", "(3, 1, 1, 3, 1)", FLOATS(6, 41, 40, 362, 209, 372, -2, -3, -24));
    assert_json(json, "size", "[3, 1, 1]");
    assert_json(json, "frames", "3");
    assert_json(json, "uploaded_bytes", "48");
    assert_json(json, "downloaded_bytes", "36");
    assert_json(json, "profile.0.runs", "6");

    json = succeeds("filter a.npy b.npy threshold:otsu --json").out;
    assert_npy("b.npy", "(3, 1, 1, 4, 1)", FLOATS(0, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0));
    assert_json(json, "stages.0.z_reach", "null");
    succeeds("filter a.npy a.npy threshold:51 --frame 1 --type uint8");
    assert_npy_bytes("a.npy", "u1", "(1, 1, 4)", (uint8_t[]){0, 1, 0, 1}, 4);
}

static void types_and_channels_change(void **state)
{
    (void)state;
    write_npy("a.npy", "(4, 2)", FLOATS(9, -3, 9, 0.5f, 9, 1.5f, 9, 300));
    succeeds("filter a.npy b.npy channel:1 type:uint8 --channels 2");
    assert_npy_bytes("b.npy", "u1", "(1, 1, 4)", (uint8_t[]){0, 0, 2, 255}, 4);
    write_npy("a.npy", "(4,)", FLOATS(-3, 0.5f, 1.5f, 300));
    succeeds("filter a.npy b.npy crop:: --store uint8");
    assert_npy("b.npy", "(1, 1, 4)", FLOATS(0, 0, 2, 255));
}

static void labels_survive_and_the_input_crosses_in_its_own_type(void **state)
{
    (void)state;
    const int32_t labels[] = {0, 16777217, 576073733, -5};
    vxs_writer *writer;
    assert_int_equal(vxs_writer_open("a.npy", VXS_WRITER_DESC(.nx = 4, .type = VXS_INT32), &writer),
                     VXS_OK);
    assert_int_equal(vxs_writer_write_as(writer, 1, VXS_INT32, labels), VXS_OK);
    assert_int_equal(vxs_writer_finish(writer), VXS_OK);
    vxs_writer_destroy(writer);
    succeeds("filter a.npy b.npy crop:1:3 zoom:2,1,1:nearest");
    assert_npy_bytes("b.npy", "i4", "(1, 1, 4)",
                     (int32_t[]){16777217, 16777217, 576073733, 576073733}, 16);

    write_ramp("a.npy", VXS_UINT16, NULL);
    const char *json = succeeds("filter a.npy b.npy crop:1:3,2:,1: --type same --json").out;
    assert_json(json, "uploaded_bytes", "60");
    assert_npy_bytes("b.npy", "u2", "(1, 1, 2)", (uint16_t[]){121, 122}, 4);
    succeeds("filter a.npy b.npy crop:1:3,2:,1: box:1:=0.5");
    assert_npy("b.npy", "(1, 1, 2)", FLOATS(121, 0.5f));
}

static void shapes_are_drawn(void **state)
{
    (void)state;
    write_npy("a.npy", "(3, 5)", (float[15]){0}, 15);
    succeeds("filter a.npy b.npy fill:7 box:3:9,:2 sphere:0,0:1=2 line:2,2:9,2:0.5=3");
    assert_npy("b.npy", "(1, 3, 5)", FLOATS(2, 2, 7, 1, 1, 2, 7, 7, 1, 1, 7, 7, 3, 3, 3));
}

static void the_output_may_be_a_picture(void **state)
{
    (void)state;
    write_npy("a.npy", "(2, 1, 2, 2, 1)", FLOATS(0, 1, 2, 3, 4, 5, 6, 7));
    assert_contains(succeeds("filter a.npy b.PNG threshold:1").err, "showing frame 0");
    char *bytes = read_file("b.PNG", NULL);
    assert_memory_equal(bytes, "\x89PNG", 4);
    free(bytes);
}

static void mistakes_are_refused_before_any_work(void **state)
{
    (void)state;
    static const struct {
        const char *words;
        int status;
        const char *message;
    } cases[] = {
        {"", 2, "at least one of: gaussian, uniform, median"},
        {"gauss:2", 2, "'gauss' is not an operation; there are: gaussian, uniform"},
        {"gaussian", 2, "write gaussian:SIGMA"},
        {"gaussian:-1", 2, "not negative"},
        {"gaussian:nan", 2, "write gaussian:SIGMA"},
        {"gaussian:2ms", 2, "in a unit such as mm"},
        {"gaussian:1,5", 2, "the file has 3 axes, so give one number or x,y,z"},
        {"gaussian:1,1,1,1", 2, "write gaussian:SIGMA"},
        {"gaussian:1,1,2000", 2, "sigma in z is 2000 voxels, and the limit is 1000"},
        {"median:2.5", 2, "a whole number from 1 to 8001"},
        {"minimum:0", 2, "a whole number from 1 to 8001"},
        {"median:33", 2, "35937 voxels, and the limit is 32768"},
        {"laplace:1", 2, "there is no parameter"},
        {"threshold:yen", 2, "LEVEL is otsu"},
        {"threshold:1,5", 2, "2 values for 1 channel"},
        {"type:complex64", 2, "float32, float16, uint8, uint16 or int16"},
        {"channel:1", 2, "has 1 channel, counted from 0"},
        {"crop:0:6", 2, "the range in x is outside 0:5; the volume is 5x3x2"},
        {"crop:1: crop:0:5", 2, "the volume is 4x3x2"},
        {"crop::,2:2", 2, "the range 2:2 in y is empty"},
        {"crop:-1:", 2, "START:STOP"},
        {"zoom:0.2", 2, "z would go from 2 to 0 voxels"},
        {"zoom:2:sinc", 2, "[:METHOD]"},
        {"affine:1,0,0", 2, "three rows of four"},
        {"affine:1e9,0,0,0,1,0", 2, "a coordinate beyond 2^30"},
        {"sphere:1,1:2", 2, "give x,y,z"},
        {"expr:sqrt(u)", 2, "'u' is unknown; there are v, x"},
        {"expr:v+", 2, "'v+'"},
        {"correlate:none.npy", 1, "correlate: none.npy"},
        {"convolve:colour.npy", 2, "more axes than z, y and x"},
        {"--boundary edge laplace", 2, "reflect, nearest, mirror, wrap or constant"},
        {"--boundary odd/reflect laplace", 2, "one mode for both faces"},
        {"--boundary constant:1,wrap,constant:2 laplace", 2, "share one value"},
        {"--type float laplace", 2, "float32"},
        {"--frame 1 laplace", 1, "frames 0 to 0"},
        {"zoom:40 gaussian:2 --max-memory 1M", 1, "gaussian:2: "},
    };
    write_ramp("a.npy", VXS_FLOAT32, NULL);
    write_npy("colour.npy", "(1, 1, 1, 2)", FLOATS(1, 2));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char command[128];
        snprintf(command, sizeof command, "filter a.npy b.npy %s", cases[i].words);
        is_refused(command, cases[i].status, cases[i].message);
    }
    // These come before the device is looked for.
    is_refused("filter a.npy none/b.npy laplace --device absent", 1, "none/b.npy");
    is_refused("filter a.npy b.jpg laplace --device absent", 1, ".png gives a picture");
    is_refused("filter none.npy b.npy laplace --device absent", 1, "none.npy");
    assert_int_equal(count_files(), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_impulse_in_a_corner_spreads_as_in_scipy),
        TEST(each_axis_has_its_own_sigma_and_bytes_become_floats),
        TEST(lengths_take_units),
        TEST(spacing_and_origin_follow),
        TEST(every_frame_crosses_once_each_way),
        TEST(types_and_channels_change),
        TEST(labels_survive_and_the_input_crosses_in_its_own_type),
        TEST(shapes_are_drawn),
        TEST(the_output_may_be_a_picture),
        TEST(mistakes_are_refused_before_any_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
