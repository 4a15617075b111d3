#include "../common/command.h"
#include "../common/json_query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void need_images(double side)
{
    const char *json = succeeds("info --json").out;
    for (int i = 0;; i++) {
        char path[64];
        snprintf(path, sizeof path, "devices.%d.default", i);
        assert_string_not_equal(json_at(json, path), "");
        if (strcmp(json_at(json, path), "true") != 0)
            continue;
        snprintf(path, sizeof path, "devices.%d.max_image_width", i);
        if (json_number_at(json, path) < side)
            skip_because("the device's images are too small");
        return;
    }
}

static void the_list_is_short_unless_asked(void **state)
{
    (void)state;
    const char *text = succeeds("info").out;
    assert_contains(text, ", default)");
    assert_contains(text, "largest cube");
    assert_null(strstr(text, "work-items"));
    assert_contains(succeeds("info --verbose").out, "work-items");
    assert_contains(succeeds("info --device 0").out, "    image formats ");
}

static void json_shows_the_limits_in_force(void **state)
{
    (void)state;
    const char *json = succeeds("info --json --device=0 --max-memory 4M --max-alloc 4M").out;
    assert_json(json, "devices.0.index", "0");
    assert_json(json, "devices.1", "");
    assert_json(json, "devices.0.max_memory", "4194304");
    assert_true(strlen(json_at(json, "devices.0.name")) > 2);
    assert_true(json_number_at(json, "devices.0.max_group_axis.2") >= 1);
    assert_int_equal(*json_at(json, "devices.0.extensions"), '[');
    assert_json(json, "devices.0.largest_cube.rgba_float32.buffer", "64"); // 16 * 64^3 bytes
    json = succeeds("info --json --device=0 --max-memory 16M --max-alloc 4M").out;
    assert_json(json, "devices.0.largest_cube.rgba_float32.buffer", "64"); // Never in slabs.
    assert_json(succeeds("info --json --device 0 --max-memory 1.5M").out, "devices.0.max_memory",
                "1572864");
}

static void the_largest_strip_follows_the_image_limit(void **state)
{
    (void)state;
    const char *json = succeeds("info --json --device 0 --max-image 1K").out;
    if (json_number_at(json, "devices.0.max_image_width") == 0)
        skip_because("the device has no images");
    assert_json(json, "devices.0.largest_cube.rgba_float32.strip", "32"); // 32 * 32 texels
    assert_json(json, "devices.0.largest_cube.float32.strip", "64");      // 64 / 4 * 64
}

// `clinfo --raw` with each run of spaces as one, and none at a line's end. The caller frees it.
static char *read_clinfo(void)
{
    skip_on_windows("clinfo is a program for Linux here");
    const int status =
        wait_for(start_program((const char *[]){"clinfo", "--raw", NULL}, "clinfo.txt", NULL));
    if (status == 127)
        skip_because("clinfo is not installed");
    assert_int_equal(status, 0);
    char *text = read_file("clinfo.txt", NULL), *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || (from[1] != ' ' && from[1] != '\n'))
            *to++ = *from;
    *to = '\0';
    return text;
}

// A device's value as clinfo would write it: without quotes, and a list's items between spaces.
static const char *plain_value(const char *json, int device, const char *key)
{
    static char plain[1 << 14];
    char path[64], *to = plain;
    snprintf(path, sizeof path, "devices.%d.%s", device, key);
    const char *from = json_at(json, path);
    const char *dropped = *from == '[' ? "[]\" \n" : "\"";
    assert_true(strlen(from) < sizeof plain);
    for (const bool is_list = *from == '['; *from; from++)
        if (!strchr(dropped, *from))
            *to++ = (char)(is_list && *from == ',' ? ' ' : *from);
    *to = '\0';
    return plain;
}

// Where the first line with that property and value begins, at or after `text`.
static const char *find_line(const char *text, const char *property, const char *value)
{
    static char line[1 << 15];
    snprintf(line, sizeof line, " %s %s\n", property, value);
    assert_contains(text, line);
    return strstr(text, line);
}

// Not the clock, which CPU drivers measure anew at each start.
static const struct {
    const char *key, *property;
    bool needs_images;
} clinfo_rows[] = {
    {"vendor", "CL_DEVICE_VENDOR", false},
    {"version", "CL_DEVICE_VERSION", false},
    {"driver_version", "CL_DRIVER_VERSION", false},
    {"language_version", "CL_DEVICE_OPENCL_C_VERSION", false},
    {"compute_units", "CL_DEVICE_MAX_COMPUTE_UNITS", false},
    {"max_memory", "CL_DEVICE_GLOBAL_MEM_SIZE", false},
    {"max_alloc", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", false},
    {"local_memory", "CL_DEVICE_LOCAL_MEM_SIZE", false},
    {"constant_memory", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", false},
    {"max_group", "CL_DEVICE_MAX_WORK_GROUP_SIZE", false},
    {"max_group_axis", "CL_DEVICE_MAX_WORK_ITEM_SIZES", false},
    {"extensions", "CL_DEVICE_EXTENSIONS", false},
    {"max_image_width", "CL_DEVICE_IMAGE2D_MAX_WIDTH", true},
    {"max_image_height", "CL_DEVICE_IMAGE2D_MAX_HEIGHT", true},
};

static void assert_device_agrees(const char *json, int device, const char *lines)
{
    const bool has_images = strstr(lines, " CL_DEVICE_IMAGE_SUPPORT CL_TRUE\n") != NULL;
    for (size_t i = 0; i < sizeof clinfo_rows / sizeof *clinfo_rows; i++) {
        const char *value = plain_value(json, device, clinfo_rows[i].key);
        if (has_images || !clinfo_rows[i].needs_images)
            find_line(lines, clinfo_rows[i].property, value);
        else
            assert_string_equal(value, "0");
    }
    assert_string_equal(plain_value(json, device, "float64"),
                        strstr(lines, " CL_DEVICE_DOUBLE_FP_CONFIG CL_FP_") ? "true" : "false");
    const bool counts_sub_groups = strstr(lines, " CL_DEVICE_MAX_NUM_SUB_GROUPS ") &&
                                   !strstr(lines, " CL_DEVICE_MAX_NUM_SUB_GROUPS 0\n");
    if (counts_sub_groups || !strstr(lines, "_subgroups"))
        assert_string_equal(plain_value(json, device, "sub_groups"),
                            counts_sub_groups ? "true" : "false");
    assert_int_equal(strstr(plain_value(json, device, "external_memory"), "opaque_fd") != NULL,
                     strstr(lines, "cl_khr_external_memory_opaque_fd") != NULL);
    if (strstr(lines, " CL_DEVICE_GLOBAL_MEM_CACHE_SIZE ")) // Only if there is a cache.
        find_line(lines, "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE",
                  plain_value(json, device, "cache_size"));
}

static void the_values_agree_with_clinfo(void **state)
{
    (void)state;
    char *clinfo = read_clinfo();
    const char *json = succeeds("info --json").out, *at = clinfo;
    int device = 0;
    for (; *plain_value(json, device, "index"); device++) {
        find_line(clinfo, "CL_PLATFORM_NAME", plain_value(json, device, "platform"));
        find_line(clinfo, "CL_PLATFORM_VERSION", plain_value(json, device, "platform_version"));
        at = find_line(at, "CL_DEVICE_NAME", plain_value(json, device, "name")) + 1;
        const char *end = strstr(at, " CL_DEVICE_NAME ");
        assert_device_agrees(json, device, test_text("%.*s", end ? (int)(end - at) : -1, at));
    }
    assert_true(device > 0);
    free(clinfo);
}

static void a_wrong_device_is_refused(void **state)
{
    (void)state;
    is_refused("info --device no-such-device", 1, "no-such-device");
    is_refused("info --selftest --device 999", 1, "999");
    is_refused("info --device 0,999", 1, "999");
    is_refused("info --device 0,", 1, "an empty place");
}

static void a_texture_is_a_strip_up_to_the_limit(void **state)
{
    (void)state;
    need_images(8192);
    const char *json = succeeds("info --fit 128x256x64 --max-image 8192 --json").out;
    assert_json(json, "fits", "true");
    assert_json(json, "layout", "\"strip\"");
    assert_json(json, "image_width", "8192");
    assert_json(json, "image_height", "256");
    assert_json(json, "slabs", "1");
    assert_json(json, "bytes", "33554432");
    assert_json(json, "error", "");

    json = succeeds("info --fit 129x256x64 --max-image 8192 --json").out;
    assert_json(json, "layout", "\"tiled\"");
    assert_contains(json_at(json, "reason"), "8256 texels wide and the device allows 8192");
    assert_contains(succeeds("info --fit 129x256x64 --max-image 8192").out, "a tiled image");
}

static void a_forced_strip_past_the_limit_does_not_fit(void **state)
{
    (void)state;
    need_images(8192);
    const outcome result = voxslab("info --fit 129x256x64 --max-image 8192 --storage strip --json");
    assert_int_equal(result.status, 1);
    assert_json(result.out, "fits", "false");
    assert_json(result.out, "layout", "null");
    assert_contains(json_at(result.out, "reason"), "8256");
    assert_contains(json_at(result.out, "error"), "8192");
}

static void size_channels_and_type_give_the_bytes(void **state)
{
    (void)state;
    const char *json =
        succeeds("info --fit 64x32 --channels 2 --store uint16 --storage buffer --json").out;
    assert_json(json, "layout", "\"buffer\"");
    assert_json(json, "bytes", "8192");
    assert_json(succeeds("info --fit 64 --storage buffer --json").out, "bytes", "4194304");

    const outcome result = voxslab("info --fit 500000000 --storage buffer");
    assert_int_equal(result.status, 1);
    assert_contains(result.out, "fits      no");

    json = succeeds("info --fit 64 --storage buffer --max-memory 1M --json").out;
    assert_json(json, "placement", "\"streamed\"");
    assert_json(json, "bytes", "0");
    assert_int_equal(voxslab("info --fit 64 --storage buffer --max-memory 1M --keep-whole").status,
                     1);
}

static void a_run_counts_its_second_copies(void **state)
{
    (void)state;
    write_file("a.cl", "stencil a(inout float u, in float v, float k, constant float *t)\n"
                       "{ u = u(1,0,0) * v * k * t[0]; }\n");
    const char *json = succeeds("info --fit 64 a.cl --storage buffer --json").out;
    assert_json(json, "bytes", "3145728");
    assert_json(json, "volumes.1.name", "\"v\"");
    json = succeeds("info --fit 64 a.cl --storage buffer --store u=uint8 --json").out;
    assert_json(json, "bytes", "1572864");

    json = succeeds("info --fit 64 a.cl --storage buffer --max-memory 2.5M --json").out;
    assert_json(json, "placement", "\"streamed\"");
    assert_in_range(json_number_at(json, "bytes"), 1, 2621440);
    assert_contains(json_at(json, "reason"), "2 MiB stream from host memory");

    const outcome result =
        voxslab("info --fit 64 a.cl --storage buffer --max-memory 2.5M --keep-whole --json");
    assert_int_equal(result.status, 1);
    assert_json(result.out, "fits", "false");
    assert_json(result.out, "bytes", "3145728");
    assert_contains(json_at(result.out, "reason"), "turn off keep_whole");
}

static void without_a_driver_the_fix_is_named(void **state)
{
    (void)state;
    choose_drivers((const char *[]){NULL});
    const outcome result = voxslab("info --json");
    assert_int_equal(result.status, 1);
    assert_contains(json_at(result.out, "error"), "driver");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_list_is_short_unless_asked),
        TEST(json_shows_the_limits_in_force),
        TEST(the_largest_strip_follows_the_image_limit),
        TEST(the_values_agree_with_clinfo),
        TEST(a_wrong_device_is_refused),
        TEST(a_texture_is_a_strip_up_to_the_limit),
        TEST(a_forced_strip_past_the_limit_does_not_fit),
        TEST(size_channels_and_type_give_the_bytes),
        TEST(a_run_counts_its_second_copies),
        TEST(without_a_driver_the_fix_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
