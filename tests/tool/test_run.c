// What `voxslab run` computes and writes.
#include "../common/command.h"
#include "../common/json_query.h"
#include "npy.h"

#include <voxslab/io.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char add[] = "stencil add(inout float u, float by = 1.0f) { u += by; }\n";
static const char staged[] = "stencil twice(inout float u) { u *= 2.0f; }\n"
                             "stencil init(out float u, int base = 1) { u = base + vxs_pos.x; }\n"
                             "stencil count(inout float u) { u += vxs_step; }\n";

static void a_run_reports_what_it_did(void **state)
{
    (void)state;
    write_file("add.cl", add);
    write_npy("a=1.npy", "(2, 1, 4)", FLOATS(1, 2, 3, 4, 5, 6, 7, 8));
    outcome result = succeeds("run add.cl --in=u=a=1.npy --out u=b.npy --steps=3 --set by=0.5 "
                              "--storage buffer --schedule direct --json");
    assert_npy("b.npy", "(2, 1, 4)", FLOATS(2.5f, 3.5f, 4.5f, 5.5f, 6.5f, 7.5f, 8.5f, 9.5f));
    assert_string_equal(result.err, "");
    assert_int_equal(*json_at(result.out, "device"), '"');
    assert_json(result.out, "size", "[4, 1, 2]");
    assert_json(result.out, "layout", "\"buffer\"");
    assert_json(result.out, "slabs", "1");
    assert_json(result.out, "schedule", "\"direct\"");
    assert_json(result.out, "uploaded_bytes", "32");
    assert_json(result.out, "downloaded_bytes", "32");
    assert_true(json_number_at(result.out, "seconds") > 0);

    result = succeeds("run add.cl --size 4x1x2 --storage buffer --schedule direct");
    assert_contains(result.out, "layout    u: 4x1x2, 1 channel of float32, as a buffer\n");
    assert_contains(result.out, "schedule  add: direct");
    assert_contains(result.out, " Gvoxel/s (1 step in ");
    assert_contains(result.out, "0 bytes up, 0 bytes down");
}

static void no_steps_copies_the_input(void **state)
{
    (void)state;
    write_file("add.cl", add);
    write_npy("a.npy", "(4,)", FLOATS(-3, 0.5f, 1.5f, 300));
    const char *json = succeeds("run add.cl --in u=a.npy --steps 0 --out u=b.npy --json").out;
    assert_npy("b.npy", "(1, 1, 4)", FLOATS(-3, 0.5f, 1.5f, 300));
    assert_json(json, "seconds", "0");
    assert_json(json, "gvoxels_per_second", "null");

    succeeds("run add.cl --in u=a.npy --steps 0 --store uint8 --store u=int16 --out u=b.npy");
    assert_npy("b.npy", "(1, 1, 4)", FLOATS(-3, 0, 2, 300));
    succeeds("run add.cl --in u=a.npy --steps 0 --type uint8 --out u=a.npy");
    assert_npy_bytes("a.npy", "u1", "(1, 1, 4)", (uint8_t[]){0, 0, 2, 255}, 4);
}

static void init_runs_once_and_the_rest_in_order(void **state)
{
    (void)state;
    write_file("s.cl", staged);
    succeeds("run s.cl --size 2x1 --steps 3 --out u=u.npy");
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(12, 20)); // ((2u + 0) * 2 + 1) * 2 + 2
    succeeds("run s.cl --size 2x1 --steps 0 --set base=-4 --out u=u.npy");
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(-4, -3));
    succeeds("run s.cl --size 2x1 --steps 2 --kernel init,count,twice*2 --out u=u.npy");
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(20, 36)); // (4u + 1) * 4
    succeeds("run s.cl --size 2x1 --kernel init --out u=u.npy");
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(1, 2));
}

static void a_series_continues_the_run(void **state)
{
    (void)state;
    write_file("s.cl", staged);
    succeeds("run s.cl --size 2x1 --steps 5 --every 2 --kernel count --out u=u.1.npy "
             "--out u=u.nii.gz");
    assert_npy("u.1_000002.npy", "(1, 1, 2)", FLOATS(2, 3));
    assert_npy("u.1_000004.npy", "(1, 1, 2)", FLOATS(7, 8));
    assert_npy("u.1.npy", "(1, 1, 2)", FLOATS(11, 12));
    free(read_file("u_000004.nii.gz", NULL));
    assert_int_equal(count_files(), 7);
}

static void snapshots_are_of_their_own_step(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("s.cl", "stencil s(inout float u, inout float2 v) { u += 1.0f; v.y -= u; }\n");
    const char *json = succeeds("run s.cl --size 1 --steps 30 --every 1 --store v=int16 --json "
                                "--out u=u.npy --out v=v.npy --out u=u.nii")
                           .out;
    for (int step = 1; step <= 30; step++) {
        char path[32];
        snprintf(path, sizeof path, "u_%06d.npy", step);
        assert_npy(path, "(1, 1, 1)", FLOATS((float)step));
        path[0] = 'v';
        assert_npy(path, "(1, 1, 1, 2)", FLOATS(0, -0.5f * (float)(step * (step + 1))));
    }
    assert_json(json, "downloaded_bytes", "252"); // A snapshot serves both files of u.
}

static void a_failed_snapshot_stops_the_run(void **state)
{
    (void)state;
    write_file("add.cl", add);
    make_folder("u_000002.npy");
    const outcome result = voxslab("run add.cl --size 1 --steps 9 --every 1 --out u=u.npy --json");
    assert_int_equal(rmdir("u_000002.npy"), 0);
    assert_int_equal(result.status, 1);
    assert_contains(json_at(result.out, "error"), "u_000002.npy");
    assert_npy("u_000001.npy", "(1, 1, 1)", FLOATS(1));
    assert_int_equal(count_files(), 2);
}

static void a_series_overwrites_no_file_of_its_own_run(void **state)
{
    (void)state;
    write_file("add.cl", add);
    write_npy("u_000004.npy", "(1, 1, 1)", FLOATS(7));
    const bool has_link = make_link("u_000004.npy", "latest.npy");
    is_refused("run add.cl --in u=./u_000004.npy --steps 4 --every 2 --out u=u.npy", 2,
               "the series of u.npy would overwrite ./u_000004.npy");
    if (has_link)
        is_refused("run add.cl --in u=latest.npy --steps 9 --every 4 --out u=u.npy", 2,
                   "overwrite");
    is_refused("run add.cl --size 1 --steps 2 --every 1 --out u=v_000001.png --out u=v.png", 2,
               "overwrite");
    assert_int_equal(count_files(), 2 + has_link);

    succeeds("run add.cl --in u=u_000004.npy --steps 6 --every 3 --out u=u.npy");
    succeeds("run add.cl --in u=u_000004.npy --steps 3 --every 2 --out u=u.npy");
    assert_npy("u_000004.npy", "(1, 1, 1)", FLOATS(7));
    assert_npy("u_000006.npy", "(1, 1, 1)", FLOATS(13));
}

static void the_profile_lists_each_kernel(void **state)
{
    (void)state;
    write_file("s.cl", staged);
    const char *json =
        succeeds("run s.cl --size 4 --steps 3 --fuse 1 --no-tune --profile --json").out;
    assert_json(json, "fuse", "1");
    assert_json(json, "profile.0.name", "\"s:init\"");
    assert_json(json, "profile.0.bytes", "256");
    assert_json(json, "profile.2.name", "\"s:count\"");
    assert_json(json, "profile.2.launches", "3");
    assert_json(json, "profile.2.voxels", "192");
    assert_true(json_number_at(json, "profile.2.seconds") > 0);
    assert_json(succeeds("run s.cl --size 4 --json").out, "profile", "");
    const char *table = succeeds("run s.cl --size 4 --steps 3 --fuse 1 --profile").out;
    assert_contains(table, "\ns:twice ");
    const char *row = strstr(table, "\ns:twice ") + strlen("\ns:twice ");
    assert_memory_equal(row + strspn(row, " "), "3         3 ", strlen("3         3 "));
}

static void tuning_changes_no_result(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("add.cl", add);
    const char *json = succeeds("run add.cl --size 2x1 --steps 5 --tune --out u=u.npy --json").out;
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(5, 5));
    assert_true(json_number_at(json, "tuning_seconds") > 0);
    assert_true(json_number_at(json, "seconds") > 0);
    json = succeeds("run add.cl --size 2x1 --steps 5 --no-tune --json").out;
    assert_json(json, "tuning_seconds", "0");
    is_refused("run add.cl --size 2 --tune --no-tune", 2, "contradict");
}

static bool files_are_equal(const char *a, const char *b)
{
    size_t size_a, size_b;
    char *bytes_a = read_file(a, &size_a), *bytes_b = read_file(b, &size_b);
    const bool equal = size_a == size_b && memcmp(bytes_a, bytes_b, size_a) == 0;
    free(bytes_a);
    free(bytes_b);
    return equal;
}

// Doubling changes no picture that picks its own window.
static void a_series_of_pictures_shares_one_window(void **state)
{
    (void)state;
    write_file("s.cl", staged);
    succeeds("run s.cl --size 8 --kernel twice --steps 2 --every 1 --out u=series.PNG");
    succeeds("run s.cl --size 8 --kernel twice --steps 2 --out u=own.png");
    succeeds("run s.cl --size 8 --kernel twice --steps 2 --out u=set.png --window 0,100");
    assert_true(files_are_equal("series_000001.PNG", "own.png"));
    assert_false(files_are_equal("series_000002.PNG", "own.png"));
    assert_true(files_are_equal("series_000002.PNG", "series.PNG"));
    assert_false(files_are_equal("set.png", "own.png"));
}

static void boundaries_go_by_volume_and_axis(void **state)
{
    (void)state;
    write_file("b.cl", "stencil b(inout float u, inout float v)\n"
                       "{ u = u(1,0,0) + u(0,1,0); v = v(1,0,0) + v(0,1,0); }\n");
    write_npy("a.npy", "(3,)", FLOATS(1, 2, 4));
    succeeds("run b.cl --in u=a.npy --in v=a.npy --out u=u.npy --out v=v.npy "
             "--boundary v=wrap,constant:-10,wrap --boundary constant:0.5");
    assert_npy("u.npy", "(1, 1, 3)", FLOATS(2.5f, 4.5f, 1));
    assert_npy("v.npy", "(1, 1, 3)", FLOATS(-8, -6, -9));
}

static void vectors_and_tables_are_set(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("v.cl", "stencil v(out float4 u, float2 f, int2 i, uint n, constant float *t)\n"
                       "{ u = (float4)(f.x - f.y, i.x - i.y, n - 4294967290u, t[2]); }\n");
    succeeds("run v.cl --size 1 --set f=1e2,0.5f --set i=-7,+2 --set n=1 --set n=4294967295 "
             "--set t=1,2,3.5 --out u=u.npy");
    assert_npy("u.npy", "(1, 1, 1, 4)", FLOATS(99.5f, -9, 5, 3.5f));
}

static void declared_types_are_exact(void **state)
{
    (void)state;
    skip_unless_full();
    if (voxslab("info --fit 1 --store float64 --storage buffer").status == 1)
        skip_because("the device has no fp64");
    write_file("w.cl", "stencil w(inout double u, out int n, double by, constant long *t)\n"
                       "{ u = u(1,0,0) + by; n = (int)(t[0] + t[1]); }\n");
    const char *run = "run w.cl --size 1 --checkpoint saved --resume --out u=u.npy --out n=n.npy";
    const char *values = "--set by=0.1 --set t=-9223372036854775807,9223372036837998590";
    char line[256];
    snprintf(line, sizeof line, "%s %s --boundary constant:0.7 --steps 0", run, values);
    succeeds(line);
    snprintf(line, sizeof line, "%s --steps 1", run);
    succeeds(line);
    assert_npy_bytes("u.npy", "f8", "(1, 1, 1)", (double[]){0.7 + 0.1}, 8);
    assert_npy_bytes("n.npy", "i4", "(1, 1, 1)", (int32_t[]){-16777217}, 4);
    is_refused("run w.cl --set t=9223372036854775808", 2, "is not a long");
    is_refused("run w.cl --set by=1e309", 2, "is not a double");
}

static void channels_claim_the_last_axis_where_they_apply(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("c.cl", "stencil c(inout float3 rgb, in float mask) { rgb = rgb.zyx * mask; }\n");
    write_npy("rgb.npy", "(1, 2, 3)", FLOATS(1, 2, 3, 4, 5, 6));
    write_npy("mask.npy", "(1, 2)", FLOATS(1, 10));
    is_refused("run c.cl --in rgb=rgb.npy", 1, "has 1 channel, and 'rgb' takes 3; --channels");
    succeeds("run c.cl --in rgb=rgb.npy --in mask=mask.npy --channels 3 --out rgb=o.npy");
    assert_npy("o.npy", "(1, 1, 2, 3)", FLOATS(3, 2, 1, 60, 50, 40));
}

static void a_sampled_input_may_have_another_size(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("z.cl", "stencil zoom(in float small, out float big)\n"
                       "{ big = vxs_sample(small, 0.5f * convert_float3(vxs_pos)); }\n");
    write_npy("a.npy", "(2,)", FLOATS(2, 4));
    succeeds("run z.cl --in small=a.npy --size 3x1 --out big=b.npy");
    assert_npy("b.npy", "(1, 1, 3)", FLOATS(2, 3, 4));
    succeeds("run z.cl --in small=a.npy --out big=b.npy");
    assert_npy("b.npy", "(1, 1, 2)", FLOATS(2, 3));
}

static void a_file_without_stencils_runs_its_kernels(void **state)
{
    (void)state;
    write_file("p.cl", "kernel void p(global short *u, float by)\n"
                       "{\n"
                       "    int x = get_global_id(0);\n"
                       "    if (x < vxs_size.x && get_global_id(1) + get_global_id(2) == 0)\n"
                       "        u[x] += x * by;\n"
                       "}\n");
    const char *json =
        succeeds("run p.cl --size 3x1 --steps 2 --set by=3 --out u=u.npy --json").out;
    assert_npy("u.npy", "(1, 1, 3)", FLOATS(0, 6, 12));
    assert_json(json, "schedule", "\"plain\"");
    assert_json(json, "volumes.0.type", "\"int16\"");
}

static void a_frame_is_chosen_or_announced(void **state)
{
    (void)state;
    write_file("add.cl", add);
    write_npy("t.npy", "(3, 1, 1, 2, 1)", FLOATS(1, 2, 3, 4, 5, 6));
    assert_contains(succeeds("run add.cl --in u=t.npy --steps 0 --out u=u.npy").err,
                    "t.npy has 3 frames; using frame 0");
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(1, 2));
    assert_string_equal(succeeds("run add.cl --in u=t.npy --steps 0 --frame 2 --out u=u.npy").err,
                        "");
    assert_npy("u.npy", "(1, 1, 2)", FLOATS(5, 6));
    is_refused("run add.cl --in u=t.npy --frame 3", 1, "t.npy has frames 0 to 2");
    is_refused("run add.cl --in u=u.npy --frame 1", 1, "every input has only frame 0");
}

static void geometry_travels_to_a_volume_that_was_not_loaded(void **state)
{
    (void)state;
    const vxs_geometry *geometry =
        VXS_GEOMETRY(.affine_space = VXS_SPACE_MNI, .spacing = {2, 3, 4}, .unit = "mm",
                     .affine = {{0, 3, 0, -10}, {-2, 0, 0, 20}, {0, 0, 4, 30}});
    vxs_writer *writer;
    assert_int_equal(
        vxs_writer_open("in.nii", VXS_WRITER_DESC(.nx = 2, .geometry = geometry), &writer), VXS_OK);
    assert_int_equal(vxs_writer_write(writer, 1, (float[]){1, 2}), VXS_OK);
    assert_int_equal(vxs_writer_finish(writer), VXS_OK);
    vxs_writer_destroy(writer);

    write_file("n.cl", "stencil negate(out float v, in float u) { v = -u; }\n");
    succeeds("run n.cl --in u=in.nii --out v=out.nii.gz");
    vxs_reader *reader;
    float values[2];
    assert_int_equal(vxs_reader_open("out.nii.gz", NULL, &reader), VXS_OK);
    const vxs_geometry *kept = vxs_reader_describe(reader)->geometry;
    assert_int_equal(kept->affine_space, VXS_SPACE_MNI);
    assert_memory_equal(kept->affine, geometry->affine, sizeof kept->affine);
    assert_memory_equal(kept->spacing, geometry->spacing, sizeof kept->spacing);
    assert_int_equal(vxs_reader_read(reader, 1, values), VXS_OK);
    assert_true(values[0] == -1 && values[1] == -2);
    vxs_reader_destroy(reader);
}

static void only_a_terminal_gets_a_progress_bar(void **state)
{
    (void)state;
    write_file("add.cl", add);
    assert_string_equal(succeeds("run add.cl --size 4 --steps 50").err, "");
    const outcome result = voxslab_on_terminal("run add.cl --size 4 --steps 50 --json");
    assert_int_equal(result.status, 0);
    assert_json(result.out, "steps", "50");
    assert_contains(result.err, "..]   0%  step  0 of 50");
    assert_true(strcspn(result.err + 1, "\033") < 60);
    assert_string_equal(strrchr(result.err, '\r'), "\r\033[K");
}

static void a_message_never_shares_a_line_with_the_bar(void **state)
{
    (void)state;
    write_file("add.cl", add);
    const outcome result = voxslab_on_terminal(
        "run add.cl --size 4 --steps 9 --every 1 --set by=0.0625 --type uint8 --out u=u.npy");
    int warnings = 0;
    for (const char *at = result.err; (at = strstr(at, "voxslab: warning: ")); at++, warnings++)
        assert_true(at[-1] == '\n' || memcmp(at - 4, "\r\033[K", 4) == 0);
    assert_int_equal(warnings, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_run_reports_what_it_did),
        TEST(no_steps_copies_the_input),
        TEST(init_runs_once_and_the_rest_in_order),
        TEST(a_series_continues_the_run),
        TEST(snapshots_are_of_their_own_step),
        TEST(a_failed_snapshot_stops_the_run),
        TEST(a_series_overwrites_no_file_of_its_own_run),
        TEST(the_profile_lists_each_kernel),
        TEST(tuning_changes_no_result),
        TEST(a_series_of_pictures_shares_one_window),
        TEST(boundaries_go_by_volume_and_axis),
        TEST(vectors_and_tables_are_set),
        TEST(declared_types_are_exact),
        TEST(channels_claim_the_last_axis_where_they_apply),
        TEST(a_sampled_input_may_have_another_size),
        TEST(a_file_without_stencils_runs_its_kernels),
        TEST(a_frame_is_chosen_or_announced),
        TEST(geometry_travels_to_a_volume_that_was_not_loaded),
        TEST(only_a_terminal_gets_a_progress_bar),
        TEST(a_message_never_shares_a_line_with_the_bar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
