// `run --checkpoint` and `--resume`. Most tests share the fixture's stencils, to compile little.
#include "../common/command.h"
#include "../common/json_query.h"
#include "npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define JOB                                                                                        \
    "run mix.cl --in u=input.nrrd --kernel mix*2 --set w=0.25,0.3,0.125 --set by=-3,2 "            \
    "--set rate=0.01 --store k=uint8 --store h=float16 --boundary u=wrap,mirror,constant:0.1 "
#define ENDLESS "--steps 4000000000 "
#define RESUME "run mix.cl --checkpoint saved --resume "

static const char manifest[] = "saved/voxslab-checkpoint.txt";

static void copy_fixture(void)
{
    copy_tree(TESTS_FOLDER "/checkpoint-v1", ".");
}

static void copy_sources(void)
{
    copy_fixture();
    remove_tree("saved");
}

static unsigned long saved_step(void)
{
    if (access(manifest, F_OK) != 0)
        return 0;
    char *text = read_file(manifest, NULL);
    assert_contains(text, "\nstep ");
    const unsigned long step = strtoul(strstr(text, "\nstep ") + strlen("\nstep "), NULL, 10);
    free(text);
    return step;
}

static void pause_for(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

#define wait_until(condition)                                                                      \
    for (int tries = 0; !(condition); pause_for(2))                                                \
    assert_true(++tries < 100000)

static void assert_resumes_like_one_run(void)
{
    const unsigned long steps = saved_step() + 3;
    char arguments[512];
    snprintf(arguments, sizeof arguments, RESUME "--steps %lu --out u=u.npy --out h=h.npy", steps);
    succeeds(arguments);
    snprintf(arguments, sizeof arguments, JOB "--steps %lu --out u=u1.npy --out h=h1.npy", steps);
    succeeds(arguments);
    assert_same_file("u.npy", "u1.npy");
    assert_same_file("h.npy", "h1.npy");
    assert_int_equal(find_paths("saved/*")->count, 2); // The manifest, and one step's folder.
}

static void the_first_format_still_resumes(void **state)
{
    (void)state;
    copy_fixture();
    assert_int_equal(remove("input.nrrd"), 0);
    const char *json = succeeds(RESUME "--steps 12 --out u=u.raw --out u=u.nrrd --json").out;
    assert_json(json, "first_step", "5");
    assert_json(json, "steps", "12");
    assert_json(json, "volumes.1.type", "\"float16\"");
    assert_same_file("u.raw", "step-12.raw");
    assert_same_file("u_000012.raw", "step-12.raw");
    json = succeeds("stat u.nrrd --json").out;
    assert_json(json, "spacing.1", "1.25");
    assert_json(json, "origin.2", "0.125");
    assert_json(json, "unit", "\"mm\"");
}

static void assert_second_format_resumes(const char *folder, const char *first_step)
{
    const char *json =
        succeeds(test_text("run mix.cl --checkpoint %s --resume --steps 20 --json --out f=f.raw "
                           "--out count=count.raw --out shown=shown.raw --out u=u.nrrd "
                           "--out colour=colour.png --probe u=points.npy:trace.npy",
                           folder))
            .out;
    assert_json(json, "first_step", first_step);
    assert_json(json, "steps", "12");
    assert_json(json, "converged", "true");
    assert_true(json_number_at(json, "scalars.total") == 22.807143956031283);
    static const char *const results[] = {"f.raw", "count.raw", "shown.raw", "trace.npy"};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        assert_same_file(results[i], test_text("step-12/%s", results[i]));
        assert_int_equal(remove(results[i]), 0);
    }
    char *text = read_file("u.nrrd", NULL);
    assert_contains(text, "\nsample:=left lobe\n");
    free(text);
    text = read_file(test_text("%s/voxslab-checkpoint.txt", folder), NULL);
    assert_contains(text, "\nchannel-windows 40800000 40e00000 40800000 41c00000 ");
    free(text);
}

static void the_second_format_still_resumes(void **state)
{
    (void)state;
    if (voxslab("info --fit 1 --store float64 --storage buffer").status == 1)
        skip_because("the device has no double precision");
    copy_tree(TESTS_FOLDER "/checkpoint-v2", ".");
    assert_int_equal(remove("input.nrrd") | remove("signal.npy"), 0);
    assert_second_format_resumes("saved", "5");
    assert_second_format_resumes("converged", "12");
}

#define OUTPUTS(folder)                                                                            \
    "--every 3 --out u=" folder "/u.nii --out u=" folder "/u.png --out h=" folder "/h.vti "        \
    "--out k=" folder "/k.npy "

static void a_resumed_run_writes_the_files_of_one_run(void **state)
{
    (void)state;
    copy_sources();
    make_folder("one");
    make_folder("two");
    succeeds(JOB OUTPUTS("one") "--steps 14");
    const char *const script = JOB OUTPUTS("two") "--checkpoint saved --resume --json";
    char arguments[512];
    snprintf(arguments, sizeof arguments, "%s --steps 5 --checkpoint-every 2", script);
    outcome result = succeeds(arguments);
    assert_contains(result.err, "no checkpoint yet");
    assert_json(result.out, "checkpoints", "3");

    assert_int_equal(remove("input.nrrd"), 0);
    snprintf(arguments, sizeof arguments, "%s --steps 10 --storage buffer --max-alloc 200", script);
    result = succeeds(arguments);
    assert_contains(result.err, "resuming from step 5");
    assert_null(strstr(result.err, "warning: --"));
    assert_json(result.out, "placement", "\"split\"");
    succeeds(RESUME OUTPUTS("two") "--steps 14");
    assert_same_tree("one", "two");

    assert_int_equal(remove("two/u.nii"), 0); // A finished run only writes its outputs again.
    assert_json(succeeds(RESUME OUTPUTS("two") "--json").out, "checkpoints", "0");
    assert_same_tree("one", "two");
    assert_int_equal(find_paths("saved/*")->count, 2);
    assert_json(succeeds("stat saved/step-000014/0-k.npy --json").out, "type", "\"uint8\"");
}

static void a_collection_lists_only_members_that_exist(void **state)
{
    (void)state;
    copy_fixture();
    succeeds(RESUME "--steps 8 --out u=late.vti");
    char *list = read_file("late.pvd", NULL);
    assert_contains(list, "late_000008.vti");
    assert_null(strstr(list, "late_000004.vti"));
    free(list);
}

static void every_bit_of_a_value_survives(void **state)
{
    (void)state;
    skip_unless_full();
    const uint32_t bits[] = {0x80000000, 0xffc54000, 0x7fffe000, 0x7f800000, 0x33800000};
    float values[5];
    memcpy(values, bits, sizeof values);
    write_npy("odd.npy", "(5,)", values, 5);
    write_file("c.cl", "stencil c(in float a, in float h, out float u, float s) { u = s; }\n");
    succeeds("run c.cl --in a=odd.npy --in h=odd.npy --store h=float16 --set s=-0 --checkpoint c");
    succeeds(
        "run c.cl --checkpoint c --resume --steps 2 --out a=a.npy --out h=h.npy --out u=u.npy");
    assert_npy("a.npy", "(1, 1, 5)", values, 5);
    assert_npy("h.npy", "(1, 1, 5)", values, 5);
    assert_npy("u.npy", "(1, 1, 5)", FLOATS(-0.0f, -0.0f, -0.0f, -0.0f, -0.0f));
}

static void a_signal_saves_and_stops(void **state)
{
    (void)state;
    skip_unless_full();
    copy_sources();
    const char *const names[] = {"SIGTERM", "SIGINT", "SIGHUP", "SIGXCPU", "SIGUSR1", "SIGUSR2"};
    for (int i = 0; i < 6; i++) {
        const int number = usable_signal(names[i]);
        const unsigned long before = saved_step();
        const pid_t child = voxslab_begin(JOB ENDLESS "--checkpoint saved --resume --watch u");
        wait_until(strstr(voxslab_output_so_far(), "step "));
        send_signal(child, number);
        send_signal(child, number); // As `timeout` does, through the process group.
        const outcome result = voxslab_end();
        assert_int_equal(result.status, 128 + number);
        assert_true(saved_step() > before);
        char message[96];
        snprintf(message, sizeof message, "stopped by %s after step %lu of 4000000000", names[i],
                 saved_step());
        assert_contains(result.err, message);
    }
    assert_resumes_like_one_run();
}

static void a_second_signal_ends_at_once(void **state)
{
    (void)state;
    copy_sources();
    const int number = usable_signal("SIGTERM");
    const pid_t child =
        voxslab_begin(JOB ENDLESS "--kernel mix*1000000000 --checkpoint saved --watch u");
    wait_until(strstr(voxslab_output_so_far(), "step "));
    for (int i = 0; i < 100 && !has_died_of_a_signal(child); i++) {
        send_signal(child, number);
        pause_for(300);
    }
    assert_true(has_died_of_a_signal(child));
    assert_int_equal(voxslab_end().status, 128 + number);
    assert_int_equal(find_paths("saved/step-*")->count, 0);
}

// Pauses the child, and leaves it paused if it has written some volumes of the next checkpoint but
// not yet the manifest.
static bool is_caught_saving(pid_t child)
{
    pause_program(child);
    char next[64];
    snprintf(next, sizeof next, "saved/step-%06lu/*.npy", saved_step() + 1);
    if (saved_step() > 0 && find_paths(next)->count > 0)
        return true;
    resume_program(child);
    return false;
}

static void a_kill_while_saving_leaves_the_last_checkpoint(void **state)
{
    (void)state;
    copy_sources();
    const pid_t child = voxslab_begin(JOB ENDLESS "--checkpoint saved --checkpoint-every 1");
    wait_until(saved_step() > 0 && is_caught_saving(child));
    is_refused(RESUME, 1, "in use by another run");
    kill_program(child);
    assert_int_equal(voxslab_end().status, KILLED);
    assert_int_equal(find_paths("saved/step-*")->count, 2);
    assert_resumes_like_one_run();
}

static void time_brings_checkpoints_too(void **state)
{
    (void)state;
    copy_sources();
    const pid_t child = voxslab_begin(JOB ENDLESS "--checkpoint saved --checkpoint-every 0.02s");
    wait_until(saved_step() > 0);
    const unsigned long first = saved_step();
    wait_until(saved_step() > first);
    kill_program(child);
    voxslab_end();
    assert_resumes_like_one_run();
}

static void a_failed_save_leaves_the_last_checkpoint(void **state)
{
    (void)state;
    skip_unless_full();
    skip_on_windows("Windows has no limit on the size of files");
    write_file("c.cl",
               "stencil c(in float k, inout float u, out float4 big) { big = u += k + 1; }\n");
    succeeds("run c.cl --size 96 --checkpoint saved");
    copy_tree("saved", "before");
    limit_file_size(8 << 20);
    const outcome result = voxslab("run c.cl --checkpoint saved --resume --steps 2");
    limit_file_size(0);
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "2-big.npy");
    assert_same_tree("saved", "before");

    const char *json = succeeds("run c.cl --checkpoint saved --resume --steps 2 --json").out;
    // The volume k is not downloaded.
    assert_true(json_number_at(json, "downloaded_bytes") == 96 * 96 * 96 * (4 + 16));
}

static void other_files_are_left_alone(void **state)
{
    (void)state;
    copy_fixture();
    copy_tree("saved", "before");
    is_refused(JOB "--checkpoint saved", 1, "holds a checkpoint; --resume");
    assert_same_tree("saved", "before");

    copy_tree("input.nrrd", "saved/step-000006/1-u.npy");
    copy_tree("input.nrrd", "saved/step-000005/notes.txt");
    succeeds(RESUME "--steps 6");
    succeeds(RESUME "--steps 12 --out u=saved/u.raw");
    assert_same_file("saved/u.raw", "step-12.raw");
    assert_same_file("saved/step-000006/1-u.npy", "input.nrrd");
    assert_same_file("saved/step-000005/notes.txt", "input.nrrd");
    assert_int_equal(find_paths("saved/*/*")->count, 2 + 3);

    is_refused("run mix.cl --size 4 --checkpoint new", 2, "no value");
    assert_int_not_equal(access("new", F_OK), 0);
    is_refused(JOB "--checkpoint no/such", 1, "no/such: cannot create");
    is_refused(JOB "--checkpoint mix.cl", 1, "mix.cl: cannot write a checkpoint");
}

static void contradictions_are_refused(void **state)
{
    (void)state;
    copy_fixture();
    copy_tree("saved", "before");
    static const char *const cases[][2] = {
        {"--steps 4", "is at step 5, past 4"},
        {"--size 4", "--size is 4x4x4, and the checkpoint in saved is 4x3x5"},
        {"--store uint16", "holds it as uint8"},
        {"--set rate=0.010000001", "--set rate differs"},
        {"--set w=0.25,0.3", "--set w differs"},
        {"--boundary u=wrap,mirror,constant:0.2", "for 'u' differs"},
        {"--kernel mix", "(it was mix*2)"},
        {"--fast-math", "--fast-math differs"},
        {"--every 2 --out u=u.npy", "(it was 4)"},
        {"--checkpoint-every 0", "takes steps"},
        {"--checkpoint-every 1.5", "takes steps"},
        {"--checkpoint-every 5d", "takes steps"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char arguments[256];
        snprintf(arguments, sizeof arguments, RESUME "%s", cases[i][0]);
        is_refused(arguments, 2, cases[i][1]);
    }
    is_refused(JOB "--resume", 2, "--resume needs --checkpoint");
    assert_contains(succeeds(RESUME "--in u=other.npy").err, "is not loaded");
    overwrite("weights.cl", facts_of("weights.cl").bytes, "\n", 1);
    is_refused(RESUME, 2, "mix.cl, or a file that it includes, differs");
    assert_same_tree("saved", "before");

    assert_contains(succeeds(RESUME "--allow-changes --set rate=0 --steps 6").err,
                    "warning: --set rate differs");
    succeeds(RESUME "--set rate=0 --steps 7"); // The changes are now the checkpoint's.
}

static void a_wider_declared_type_is_not_narrowed_in_silence(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("add.cl", "stencil add(inout float u) { u += 1.0f; }\n");
    succeeds("run add.cl --size 2 --checkpoint saved");
    write_file("add.cl", "stencil add(inout int u) { u += 1; }\n");
    assert_contains(succeeds("run add.cl --checkpoint saved --resume --allow-changes").err,
                    "'u' is declared as int32, and stays float32");
}

static void assert_damage(const char *message)
{
    copy_tree("saved", "before");
    is_refused(RESUME "--steps 12", 1, message);
    assert_same_tree("saved", "before");
    remove_tree("before");
    remove_tree("saved");
    copy_fixture();
}

static void damage_is_named(void **state)
{
    (void)state;
    static const char volume[] = "saved/step-000005/2-u.npy";
    copy_fixture();
    char text[4096] = "";
    read_bytes(manifest, text, sizeof text - 1);
    size_t nine_lines = 0;
    for (int i = 0; i < 9; i++)
        nine_lines += strcspn(text + nine_lines, "\n") + 1;

    remove_path(volume);
    assert_damage("2-u.npy: the checkpoint is damaged: No such file");
    overwrite(volume, 368, "\n", 1);
    assert_damage("has 369 bytes, and was saved with 368");
    overwrite(volume, 200, "x\n", 2);
    assert_damage("2-u.npy: the checkpoint is damaged: the file fails its checksum");
    overwrite(manifest, (uint64_t)(strstr(text, "\nstep 5") - text), "\nstep 4", 7);
    assert_damage("fails its checksum");
    resize_file(manifest, nine_lines);
    assert_damage("cut off");
    resize_file(manifest, 0);
    assert_damage("does not start as a manifest");
    overwrite(manifest, strcspn(text, "1"), "9", 1);
    assert_damage("version 9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_format_still_resumes),
        TEST(the_second_format_still_resumes),
        TEST(a_resumed_run_writes_the_files_of_one_run),
        TEST(a_collection_lists_only_members_that_exist),
        TEST(every_bit_of_a_value_survives),
        TEST(a_signal_saves_and_stops),
        TEST(a_second_signal_ends_at_once),
        TEST(a_kill_while_saving_leaves_the_last_checkpoint),
        TEST(time_brings_checkpoints_too),
        TEST(a_failed_save_leaves_the_last_checkpoint),
        TEST(other_files_are_left_alone),
        TEST(contradictions_are_refused),
        TEST(a_wider_declared_type_is_not_narrowed_in_silence),
        TEST(damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
