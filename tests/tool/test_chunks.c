// `voxslab filter` and `view` under tiny limits, byte for byte against runs without any.
#include "../common/command.h"
#include "../common/json_query.h"

#include <voxslab/io.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NX = 8, NY = 8, NZ = 61 }; // Four slices of one channel are 1K.

static void write_noise(const char *path, uint32_t channels, uint32_t frames)
{
    vxs_writer *writer;
    assert_int_equal(vxs_writer_open(path,
                                     VXS_WRITER_DESC(.nx = NX, .ny = NY, .nz = NZ,
                                                     .channels = channels, .frames = frames),
                                     &writer),
                     VXS_OK);
    for (uint32_t z = 0, seed = 1; z < NZ * frames; z++) {
        float slice[NX * NY * 4];
        for (uint32_t i = 0; i < NX * NY * channels; i++)
            slice[i] = (float)((seed = seed * 1664525 + 1013904223) >> 16) / 600 + (float)z;
        assert_int_equal(vxs_writer_write(writer, 1, slice), VXS_OK);
    }
    assert_int_equal(vxs_writer_finish(writer), VXS_OK);
    vxs_writer_destroy(writer);
}

// Runs "BEFORE OUT AFTER" without and with the limits, and returns the second report.
static const char *same_under(const char *limits, const char *before, const char *out,
                              const char *after)
{
    char command[256], *bytes[2];
    size_t sizes[2];
    const char *json = NULL;
    for (int i = 0; i < 2; i++) {
        snprintf(command, sizeof command, "%s %s %s --json %s", before, out, after,
                 i ? limits : "");
        json = succeeds(command).out;
        bytes[i] = read_file(out, &sizes[i]);
        assert_int_equal(unlink(out), 0);
    }
    const bool is_same = sizes[0] == sizes[1] && memcmp(bytes[0], bytes[1], sizes[0]) == 0;
    free(bytes[0]);
    free(bytes[1]);
    if (!is_same)
        fail_msg("the result of '%s' differs", command);
    return json;
}

// Returns flags that use the test device twice, followed by `options`. Valid until the next call.
static const char *on_two_devices(const char *options)
{
    static char text[80];
    vxs_device_list *list;
    const vxs_device_info *device;
    assert_int_equal(vxs_device_list_create(&list), VXS_OK);
    assert_int_equal(vxs_device_list_find(list, NULL, &device), VXS_OK);
    snprintf(text, sizeof text, "--device %u=1,%u=2 %s", device->index, device->index, options);
    vxs_device_list_destroy(list);
    return text;
}

static void assert_chunked(const char *in, const char *words, int kilobytes, const char *legs)
{
    char limits[32], before[32];
    snprintf(limits, sizeof limits, "--max-memory %dK", kilobytes);
    snprintf(before, sizeof before, "filter %s", in);
    const char *json = same_under(limits, before, "b.npy", words);
    assert_json(json, "legs", legs);
    assert_true(json_number_at(json, "chunks") > 1);
    assert_true(json_number_at(json, "slabs") == json_number_at(json, "chunks"));
    assert_true(json_number_at(json, "bytes") <= 1024 * kilobytes);
    assert_int_equal(count_files(), 1);
}

static void every_rule_holds_at_the_faces_alone(void **state)
{
    (void)state;
    static const char *const rules[] = {"reflect", "nearest", "mirror", "wrap", "constant:7"};
    write_noise("a.npy", 1, 1);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        char words[80];
        snprintf(words, sizeof words, "gaussian:0,0,0.9 uniform:1,1,6 --boundary %s", rules[i]);
        assert_chunked("a.npy", words, 12, "1");
    }
}

static void chunks_may_be_thinner_than_their_halo(void **state)
{
    (void)state;
    write_noise("a.npy", 1, 1);
    const char *json = same_under("--max-memory 4608", "filter a.npy", "b.npy", "gaussian:0,0,1");
    assert_json(json, "chunks", "61");
    assert_json(json, "placement", "\"streamed\"");
    assert_chunked("a.npy", "gaussian:0,0,1 gaussian:0,0,1 gaussian:0,0,1", 5, "3");
    assert_chunked("a.npy", "gaussian:0,0.3,1", 5, "1"); // The library streams these chunks.
}

static void narrow_samples_are_widened_on_the_device(void **state)
{
    (void)state;
    write_noise("a.npy", 1, 1);
    succeeds("convert a.npy a.npy --type uint16");
    assert_chunked("a.npy", "gaussian:0.6", 12, "1");
    assert_chunked("a.npy", "gaussian:0,0.6,0.6", 12, "1");
}

static void positions_are_those_in_the_frame(void **state)
{
    (void)state;
    skip_unless_full();
    write_noise("a.nii.gz", 1, 3);
    assert_chunked("a.nii.gz",
                   "expr:v+z*z box::,:,3:50=9 line:1,2,-900:5,5,700:2.2 gaussian:0,0,1 "
                   "crop:1:,:,2:60 expr:v+z*z --boundary wrap",
                   10, "1");
}

static void resampling_is_exact(void **state)
{
    (void)state;
    write_noise("a.npy", 1, 1);
    assert_chunked("a.npy", "gaussian:0,0,1 zoom:1,1,2.3 crop::,:,9:130 gaussian:0,0,1", 16, "1");
    assert_chunked("a.npy", "zoom:1,0.7,0.37 zoom:1,1,1.5:nearest", 4, "1");
    assert_chunked("a.npy", "affine:1,0,0.02,0,0,1,0,0.3,0.1,0,0.97,-0.6", 8, "1");
    assert_chunked("a.npy", "crop::,:,5: gaussian:0,0,1 --boundary wrap", 8, "2");
}

static void each_frame_and_channel_gets_its_level(void **state)
{
    (void)state;
    skip_unless_full();
    write_noise("a.npy", 2, 2);
    assert_chunked("a.npy", "threshold:otsu --store uint8", 2, "1");
    assert_chunked("a.npy", "type:float16 threshold:otsu channel:1 --storage image", 6, "2");
}

static void what_needs_the_whole_frame_gets_it(void **state)
{
    (void)state;
    write_noise("a.npy", 1, 1);
    assert_chunked("a.npy", "gaussian:0,0,1 affine:1,0,0,0,0,1,0,0,0,0,-1,60 gaussian:0,0,1", 8,
                   "3");
    assert_json(same_under("--max-memory 8K", "filter a.npy", "b.png", "gaussian:0,0,1"), "legs",
                "2");
    is_refused("filter a.npy b.npy laplace affine:0,0,0.1,0,0,1,0,0,8,0,0,0 --max-memory 8K", 1,
               "it may read any of 59 slices");
    is_refused("filter a.npy b.npy laplace gaussian:0,0,5 --max-alloc 8K", 1,
               "use a smaller reach");
    assert_int_equal(count_files(), 1);
}

static void a_failure_on_the_way_leaves_nothing(void **state)
{
    (void)state;
    skip_unless_full();
    write_noise("a.nii.gz", 1, 1);
    is_refused("filter a.nii.gz b.npy fill:1e30 expr:v*v threshold:otsu --max-memory 8K", 1,
               "holds an infinity");
    size_t size;
    free(read_file("a.nii.gz", &size));
    resize_file("a.nii.gz", size * 3 / 4);
    is_refused("filter a.nii.gz b.npy gaussian:0,0,1 --max-memory 8K", 1, "a.nii.gz: cut off");
    is_refused("filter a.nii.gz b.npy crop::,:,:30 --max-memory 8K", 1, "a.nii.gz: cut off");
    assert_int_equal(count_files(), 1);
}

static void the_library_splits_what_only_an_allocation_cannot_hold(void **state)
{
    (void)state;
    write_noise("a.npy", 1, 1);
    const char *json = same_under("--max-alloc 6K", "filter a.npy", "b.npy", "gaussian:0,0,1");
    assert_json(json, "placement", "\"split\"");
    assert_json(json, "chunks", "0");
    // Two volumes fit, but not with their halos. Streaming would hold both whole on the host.
    assert_chunked("a.npy", "gaussian:0,0,1 --max-alloc 6K", 31, "1");
    json = same_under(on_two_devices("--max-memory 8K"), "filter a.npy", "b.npy", "gaussian:0,0,1");
    assert_true(json_number_at(json, "chunks") > 1);
}

static void pictures_do_not_depend_on_the_placement(void **state)
{
    (void)state;
    skip_unless_full();
    const char *const limits[] = {"--max-alloc 6K", "--max-memory 12K", on_two_devices("")};
    write_noise("a.npy", 1, 1);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        assert_true(json_number_at(same_under(limits[i], "view a.npy", "b.png", ""), "slabs") > 1);
        same_under(limits[i], "view a.npy", "b.png", "--picture maximum");
    }
    same_under(limits[2], "view a.npy", "b.png", "--picture raycast --pixels 64x64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_rule_holds_at_the_faces_alone),
        TEST(chunks_may_be_thinner_than_their_halo),
        TEST(narrow_samples_are_widened_on_the_device),
        TEST(positions_are_those_in_the_frame),
        TEST(resampling_is_exact),
        TEST(each_frame_and_channel_gets_its_level),
        TEST(what_needs_the_whole_frame_gets_it),
        TEST(a_failure_on_the_way_leaves_nothing),
        TEST(the_library_splits_what_only_an_allocation_cannot_hold),
        TEST(pictures_do_not_depend_on_the_placement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
