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

static void failed_kernels_get_no_score(void **state)
{
    (void)state;
    set_variable("VOXSLAB_FAILING_KERNELS", "1");
    const outcome result = voxslab("bench --size 16 --steps 2 --only buffer-constant --json");
    assert_int_equal(result.status, 1);
    assert_contains(json_at(result.out, "error"), "running a kernel failed");
    assert_null(strstr(result.out, "per_second"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(failed_kernels_get_no_score),
        LAYER_TEST(info_lists_the_others_beside_a_faulty_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
