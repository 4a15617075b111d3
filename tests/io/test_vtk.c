// Writing VTK image data. test_teem_vtk.py opens such files with VTK.
#include <string.h>

#include "fixture.h"

static void header_and_blocks(void **state)
{
    (void)state;
    const vxs_geometry *g =
        VXS_GEOMETRY(.spacing = {0.5, 2, 0}, .unit = "<\"\xb5", .time_step = 1.5);
    save("a.VTI", VXS_WRITER_DESC(.nz = 2, .frames = 2, .type = VXS_BOOL, .geometry = g),
         (float[]){1, 0, 1, 1});
    char text[2048] = "";
    read_bytes("a.VTI", text, sizeof text - 1);
    static const char *const parts[] = {
        "WholeExtent=\"0 0 0 0 0 1\" Origin=\"0 0 0\" Spacing=\"0.5 2 1\"",
        "Direction=\"1 0 0 0 1 0 0 0 1\"",
        ">0 1.5</DataArray>",
        ">60 34 -75 0</Array>",
        "type=\"UInt8\"",
        "\"frame_0001\" NumberOfComponents=\"1\" format=\"appended\" offset=\"10\"",
    };
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_non_null(strstr(text, parts[i]));
    const char *data = strstr(text, " _");
    assert_non_null(data);
    const uint64_t size = 2;
    assert_memory_equal(data + 2, &size, 8);
    assert_memory_equal(data + 10, "\1\0", 2);
    assert_memory_equal(data + 12, &size, 8);
    assert_string_equal(data + 20, "\1\1\n  </AppendedData>\n</VTKFile>\n");
    assert_non_null(strstr(warnings, "VTK has no bool"));
}

static void refusals(void **state)
{
    (void)state;
    assert_ok(vxs_writer_check("a.vti", VXS_WRITER_DESC(.frames = 10000)));
    expect_failure(vxs_writer_check("a.vti", VXS_WRITER_DESC(.frames = 10001)), VXS_ERR_TOO_LARGE,
                   "a.vti", "limit is 10000");
    assert_int_equal(count_files(), 0);
    save("a.vti", VXS_WRITER_DESC(.nx = 1), (float[]){1});
    expect_unreadable("a.vti", VXS_ERR_UNSUPPORTED, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(header_and_blocks), TEST(refusals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
