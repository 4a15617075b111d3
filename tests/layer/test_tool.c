// The program, on drivers that fail.
#include <stdlib.h>
#include <string.h>

#include "../tool/command.h"
#include "../tool/json_query.h"

static void info_lists_the_others_beside_a_faulty_driver(void **state)
{
    (void)state;
    setenv("VOXSLAB_FAULTY_DRIVER", "clGetDeviceInfo", 1);
    const char *json = succeeds("info --json").out;
    assert_contains(json_at(json, "notes.0"), "Faulty card");
    assert_true(json_number_at(json, "devices.0.largest_cube.float32.buffer") > 0);
    assert_contains(succeeds("info").out, "Faulty driver: Faulty card");

    setenv("VOXSLAB_FAULTY_DRIVER", "clCreateContext", 1);
    json = succeeds("info --json").out;
    assert_json(json, "devices.0.name", "\"Faulty card\"");
    assert_contains(json_at(json, "devices.0.error"), "CL_DEVICE_NOT_AVAILABLE");
    assert_json(json, "devices.0.default", "false");
    assert_true(json_number_at(json, "devices.1.largest_cube.float32.buffer") > 0);

    unsetenv("VOXSLAB_DEVICE"); // The faulty card is then the first choice.
    const outcome planned = succeeds("info --fit 8 --storage buffer");
    assert_contains(planned.err, "Faulty card cannot be opened");
    assert_null(strstr(planned.out, "Faulty card"));
    unsetenv("VOXSLAB_FAULTY_DRIVER");
}

static void failed_kernels_get_no_score(void **state)
{
    (void)state;
    setenv("VOXSLAB_FAILING_KERNELS", "1", 1);
    const outcome result = voxslab("bench --size 16 --steps 2 --only buffer-constant --json");
    unsetenv("VOXSLAB_FAILING_KERNELS");
    assert_int_equal(result.status, 1);
    assert_contains(json_at(result.out, "error"), "running a kernel failed");
    assert_null(strstr(result.out, "per_second"));
}

int main(void)
{
    setenv("OPENCL_LAYERS", LAYER_PATH, 1);
    const struct CMUnitTest tests[] = {
        scratch_test(failed_kernels_get_no_score),
        scratch_test(info_lists_the_others_beside_a_faulty_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
