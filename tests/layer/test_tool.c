// The program, on drivers that fail.
#include <string.h>

#include "../common/command.h"
#include "../common/json_query.h"
#include "pretend.h"

static void info_lists_the_others_beside_a_faulty_driver(void **state)
{
    (void)state;
    set_variable("VOXSLAB_FAULTY_DRIVER", "clGetDeviceInfo");
    const char *json = succeeds("info --json").out;
    assert_contains(json_at(json, "notes.0"), "Faulty card");
    assert_true(json_number_at(json, "devices.0.largest_cube.float32.buffer") > 0);
    assert_contains(succeeds("info").out, "Faulty driver: Faulty card");

    set_variable("VOXSLAB_FAULTY_DRIVER", "clCreateContext");
    json = succeeds("info --json").out;
    assert_json(json, "devices.0.name", "\"Faulty card\"");
    assert_contains(json_at(json, "devices.0.error"), "CL_DEVICE_NOT_AVAILABLE");
    assert_json(json, "devices.0.default", "false");
    assert_true(json_number_at(json, "devices.1.largest_cube.float32.buffer") > 0);

    set_variable("VOXSLAB_DEVICE", NULL); // The faulty card is then the first choice.
    const outcome planned = succeeds("info --fit 8 --storage buffer");
    assert_contains(planned.err, "Faulty card cannot be opened");
    assert_null(strstr(planned.out, "Faulty card"));
}

static void info_leaves_out_a_platform_that_crashes(void **state)
{
    (void)state;
    set_variable("VOXSLAB_FAULTY_DRIVER_ABORTS", "1");
    set_variable("VOXSLAB_FAULTY_DRIVER", "clGetDeviceInfo");
    const char *json = succeeds("info --json").out;
    assert_contains(json_at(json, "notes.0"), "platform 0: its driver crashed");
    assert_contains(json_at(json, "notes.1"), "Faulty driver: it is platform 0");
    assert_true(json_number_at(json, "devices.0.largest_cube.float32.buffer") > 0);

    set_variable("VOXSLAB_PLATFORMS", "1, 2,10");
    succeeds("info --fit 8 --storage buffer");
}

static void a_driver_that_cannot_be_loaded_is_named(void **state)
{
    (void)state;
    write_file("vendors/card.icd", "libcard-opencl.so.1\n");
    set_variable("OCL_ICD_FILENAMES", NULL);
    set_variable("OCL_ICD_VENDORS", temp_path("vendors/"));
    set_variable("VOXSLAB_DEVICE", NULL);
    const outcome alone = voxslab("info");
    assert_int_equal(alone.status, 1);
    assert_contains(alone.err, "card.icd: its driver cannot be loaded: libcard-opencl.so.1: ");
    assert_null(strstr(alone.err, "is installed"));

    char pocl[256] = "";
    FILE *file = fopen("/etc/OpenCL/vendors/pocl.icd", "r");
    if (!file)
        skip_because("PoCL is not installed");
    assert_non_null(fgets(pocl, sizeof pocl, file));
    fclose(file);
    write_file("vendors/pocl.icd", pocl);
    assert_contains(succeeds("info").out, "card.icd: its driver cannot be loaded");
    is_refused("info --device gpu", 1, "card.icd: its driver cannot be loaded");
}

// Only for a loader that reads layers, since CUDA's hangs on such a file.
static void an_empty_icd_file_is_named(void **state)
{
    (void)state;
    write_file("vendors/empty.icd", "");
    set_variable("OCL_ICD_FILENAMES", NULL);
    set_variable("OCL_ICD_VENDORS", temp_path("vendors/"));
    is_refused("info", 1, "empty.icd: it names no library");
}

static void a_run_reports_the_memory_that_it_got(void **state)
{
    (void)state;
    write_file("count.cl", count_source);
    const char *line = "run count.cl --size 32 --steps 2 --fuse 1 --json";
    assert_json(succeeds(line).out, "bytes", "262144");
    set_variable("VOXSLAB_FREE_MEMORY", "100000");
    const outcome crowded = succeeds(line);
    assert_contains(crowded.err, "is free, so the work is planned for that");
    assert_in_range(json_number_at(crowded.out, "bytes"), 50000, 100000);
}

static void failed_kernels_get_no_score(void **state)
{
    (void)state;
    set_variable("VOXSLAB_FAILING_KERNELS", "1");
    const outcome result = voxslab("bench --size 16 --steps 2 --only buffer-constant --json");
    assert_int_equal(result.status, 1);
    assert_contains(json_at(result.out, "error"), "running a kernel failed");
    assert_null(strstr(result.out, "per_second"));
}

static void without_fp64_float64_is_refused_if_asked_for(void **state)
{
    (void)state;
    skip_unless_full();
    set_variable("VOXSLAB_NO_FP64", "1");
    write_file("d.cl", "stencil d(out double u) { u = 0.1; }");
    write_file("f.cl", "stencil f(out float u) { u = 0.1f * vxs_pos.x; }");
    is_refused("run d.cl --size 4", 1, "'double' needs fp64");
    is_refused("run f.cl --size 4 --store u=float64", 1, "float64 needs fp64");
#if HAS_FILES
    succeeds("run f.cl --size 4 --out u=f.npy");
    succeeds("convert f.npy d.npy --type float64");
    is_refused("filter d.npy no.npy laplace --type same", 1, "float64 needs fp64");
    is_refused("filter d.npy no.npy laplace --store float64", 1, "float64 needs fp64");
    is_refused("filter f.npy no.npy type:float64", 1, "float64 needs fp64");
    assert_int_equal(count_files(), 4);

    // What release 0.1 filtered, in float32, is still filtered.
    succeeds("filter f.npy want.npy laplace");
    assert_contains(succeeds("filter d.npy got.npy laplace").err, "rounded to float32");
    assert_same_file("got.npy", "want.npy");
    succeeds("convert f.npy i.npy --type int32");
    assert_contains(succeeds("filter i.npy got.npy box:0:1,0:1,0:1=0.5").err, "rounded to float32");
#endif
}

static void a_gpu_sends_back_the_type_of_the_file(void **state)
{
    (void)state;
    skip_unless_full();
#if HAS_FILES
    enum { VOXELS = 128 * 128 * 128 };
    uint16_t *values = test_memory(sizeof(uint16_t[VOXELS]));
    for (uint32_t i = 0; i < VOXELS; i++)
        values[i] = (uint16_t)(i * 2654435761U >> 16);
    write_bytes("in.raw", values, sizeof(uint16_t[VOXELS]));
    succeeds("convert in.raw in.npy --size 128 --raw-type uint16");
    const char *line = "filter in.npy out.npy expr:v*1.25f-9 --type same --json";
    char warnings[256];
    snprintf(warnings, sizeof warnings, "%s", succeeds(line).err);
    assert_contains(warnings, "values do not fit uint16");
    assert_contains(warnings, "values were rounded to uint16");
    assert_int_equal(rename("out.npy", "want.npy"), 0);

    set_variable("VOXSLAB_FREE_MEMORY", "1000000000");
    const outcome on_gpu = succeeds(line);
    assert_same_file("out.npy", "want.npy");
    assert_string_equal(on_gpu.err, warnings);
    const size_t bytes = sizeof(uint16_t[VOXELS]); // And a few for the counts.
    assert_in_range(json_number_at(on_gpu.out, "uploaded_bytes"), bytes, bytes + 1000);
    assert_in_range(json_number_at(on_gpu.out, "downloaded_bytes"), bytes, bytes + 1000);
#else
    skip_because("the tool is built without files");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AUDITED_TEST(a_driver_that_cannot_be_loaded_is_named),
        LAYER_TEST(an_empty_icd_file_is_named),
        LAYER_TEST(a_run_reports_the_memory_that_it_got),
        LAYER_TEST(a_gpu_sends_back_the_type_of_the_file),
        LAYER_TEST(failed_kernels_get_no_score),
        LAYER_TEST(without_fp64_float64_is_refused_if_asked_for),
        LAYER_TEST(info_lists_the_others_beside_a_faulty_driver),
        LAYER_TEST(info_leaves_out_a_platform_that_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
