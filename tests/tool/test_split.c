// `run` and `info --fit` on each rung: the plan is the run's, and files keep every bit.
#include "../common/command.h"
#include "../common/json_query.h"
#include "npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// u takes 96 KiB, and k a quarter of that.
enum { NX = 16, NY = 12, NZ = 128, VOXELS = NX * NY * NZ, U_BYTES = 4 * VOXELS };

static const char source[] =
    "stencil init(out float k) { k = 1 + (vxs_pos.x + 3 * vxs_pos.z) % 5; }\n"
    "stencil flow(inout float u, in float k)\n"
    "{ u += 0.01f * k * (u(0,0,-1) + 2 * u(1,0,1) - 3 * u) + (vxs_step & 3); }\n";

static const char job[] = "flow.cl --in u=in.npy --store k=uint8 --boundary wrap --steps 70";

static const char *json_of(const char *command, const char *flags)
{
    char arguments[512];
    snprintf(arguments, sizeof arguments, "%s %s %s --json", command, job, flags);
    return succeeds(arguments).out;
}

static void run_whole(void)
{
    static float values[VOXELS];
    for (uint32_t i = 0; i < VOXELS; i++)
        values[i] = (float)(i * 2654435761U >> 20) / 64;
    write_npy("in.npy", "(128, 12, 16)", values, VOXELS);
    write_file("flow.cl", source);
    const char *json = json_of("run", "--storage buffer --keep-whole --every 32 --out u=whole.npy");
    assert_json(json, "placement", "\"whole\"");
    assert_json(json, "halo", "0");
    assert_json(json, "devices.0.slices", "128");
}

// Returns the report of a run without a series, which is the one that `info --fit` describes.
static const char *assert_rung(const char *flags, const char *placement)
{
    char arguments[256];
    snprintf(arguments, sizeof arguments, "%s --every 32 --out u=cut.npy", flags);
    assert_json(json_of("run", arguments), "placement", placement);
    assert_same_file("cut_000032.npy", "whole_000032.npy");
    assert_same_file("cut_000064.npy", "whole_000064.npy");
    assert_same_file("cut.npy", "whole.npy");

    char *plan = strdup(json_of("info --fit 16x12x128", flags));
    snprintf(arguments, sizeof arguments, "%s --out u=once.npy", flags);
    const char *json = json_of("run", arguments);
    static const char *const keys[] = {"placement", "slabs", "halo", "devices", "bytes", "layout"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        char *planned = strdup(json_at(plan, keys[i]));
        assert_string_not_equal(planned, "");
        assert_json(json, keys[i], planned);
        free(planned);
    }
    free(plan);
    assert_same_file("once.npy", "whole.npy");
    return json;
}

// k alone would fit one allocation, but `init` must not move it there and then split it again.
static void slabs_on_one_device_never_pass_through_the_host(void **state)
{
    (void)state;
    run_whole();
    const char *json = assert_rung("--storage buffer --max-alloc 40K", "\"split\"");
    assert_true(json_number_at(json, "slabs") >= 3);
    assert_true(json_number_at(json, "uploaded_bytes") == U_BYTES);
    assert_true(json_number_at(json, "downloaded_bytes") == U_BYTES);
    assert_contains(json_of("info --fit 16x12x128", "--storage buffer --max-alloc 40K"),
                    "a volume is 96 KiB and one allocation may be 40 KiB");
    is_refused("run flow.cl --size 16x12x128 --max-alloc 40K --keep-whole", 1, "40.0 KiB");
}

static void slabs_of_images_give_the_same_files(void **state)
{
    (void)state;
    skip_unless_full();
    if (json_number_at(succeeds("info --device 0 --json").out, "devices.0.max_image_width") == 0)
        skip_because("the device has no images");
    run_whole();
    assert_rung("--device 0 --storage image --max-image 48", "\"split\"");
}

static void streaming_keeps_within_the_budget(void **state)
{
    (void)state;
    run_whole();
    const char *json = assert_rung("--storage buffer --max-memory 100K", "\"streamed\"");
    assert_in_range(json_number_at(json, "bytes"), 50 << 10, 100 << 10);
    assert_true(json_number_at(json, "halo") > 1);
}

static void an_init_that_cannot_be_split_precedes_a_streamed_step(void **state)
{
    (void)state;
    write_file("p.cl", "kernel void init(global float *u)\n"
                       "{ int z = get_global_id(2);\n"
                       "  if (get_global_id(0) == 0 && get_global_id(1) == 0 && z < vxs_size.z)\n"
                       "      u[z * 16 * 12] = z; }\n"
                       "stencil shift(inout float u) { u = u(0,0,1); }\n");
    succeeds("run p.cl --size 16x12x128 --storage buffer --steps 3 --out u=whole.npy");
    const char *json = succeeds("run p.cl --size 16x12x128 --storage buffer --steps 3 "
                                "--max-memory 100K --out u=cut.npy --json")
                           .out;
    assert_json(json, "placement", "\"streamed\"");
    assert_same_file("cut.npy", "whole.npy");
}

// Leaves only these drivers, and skips the test unless they have two devices.
static void need_two_devices(const char *first, const char *second)
{
    choose_drivers((const char *[]){first, second, NULL});
    if (!*json_at(voxslab("info --json").out, "devices.1"))
        skip_because("a driver that it needs is not installed");
}

static void two_pocl_devices_share_the_slices(void **state)
{
    (void)state;
    set_variable("POCL_DEVICES", "pthread pthread");
    need_two_devices("pocl", NULL);
    run_whole();
    const char *json = assert_rung("--storage buffer --device 0=3,1=1", "\"split\"");
    assert_json(json, "devices.0.slices", "96");
    assert_json(json, "devices.1.index", "1");
    assert_json(json, "devices.1.first_slice", "96");
    assert_json(json, "devices.1.slices", "32");
    assert_contains(succeeds("info --fit 64 --device 0=1,1=1").out, "slices 32 to 63");

    json = succeeds("info --device 1,0=2,1 --json").out;
    assert_json(json, "devices.0.index", "1");
    assert_json(json, "devices.1.index", "0");
    assert_json(json, "devices.2", "");
    set_variable("VOXSLAB_DEVICE", "0,1");
    assert_json(succeeds("info --json").out, "devices.1.default", "true");
    is_refused("run flow.cl --size 8 --keep-whole", 1, "several devices split every volume");
}

static void pocl_and_rusticl_share_by_their_speed(void **state)
{
    (void)state;
    skip_unless_full();
    set_variable("RUSTICL_ENABLE", "llvmpipe");
    need_two_devices("pocl", "rusticl");
    set_variable("VOXSLAB_DEVICE", "portable");
    run_whole();
    const char *json = json_of("run", "--device portable=1,rusticl=1 --out u=cut.npy");
    assert_contains(json_at(json, "devices.1.name"), "llvmpipe");
    assert_same_file("cut.npy", "whole.npy");
    json_of("run", "--device rusticl,portable --max-alloc 1M --out u=timed.npy");
    assert_same_file("timed.npy", "whole.npy");

    json_of("run", "--device rusticl --steps 31 --checkpoint saved");
    json = json_of("run", "--checkpoint saved --resume --max-memory 100K --out u=resumed.npy");
    assert_json(json, "first_step", "31");
    assert_same_file("resumed.npy", "whole.npy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(slabs_on_one_device_never_pass_through_the_host),
        TEST(slabs_of_images_give_the_same_files),
        TEST(streaming_keeps_within_the_budget),
        TEST(an_init_that_cannot_be_split_precedes_a_streamed_step),
        TEST(two_pocl_devices_share_the_slices),
        TEST(pocl_and_rusticl_share_by_their_speed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
