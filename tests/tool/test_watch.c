// `voxslab run --watch`, and the warning about values that are not finite.
#include "../common/command.h"
#include "../common/json_query.h"

#include <string.h>

// With a factor of 1e10, the values pass float's range in step 4.
static const char grow[] = "stencil init(out float u) { u = vxs_pos.x; }\n"
                           "stencil grow(inout float u, float by = 2.0f) { u *= by; }\n";

static void a_watch_prints_the_start_the_end_and_steps_between(void **state)
{
    (void)state;
    write_file("grow.cl", grow);
    outcome result =
        succeeds("run grow.cl --size 4x1 --fuse 1 --steps 5 --watch u --watch-every 2");
    assert_string_equal(result.err, "");
    assert_contains(result.out, "step 0      u  min 0             max 3             sum 6\n"
                                "step 2      u  min 0             max 12            sum 24\n"
                                "step 4      u  min 0             max 48            sum 96\n"
                                "step 5      u  min 0             max 96            sum 192\n");

    result = succeeds("run grow.cl --size 4x1 --fuse 1 --steps 40 --watch u --json");
    assert_contains(result.err, "step 2 ");
    assert_json(result.out, "finite", "true");
    assert_json(result.out, "watch.1.sum", "24");
    assert_json(result.out, "watch.20.step", "40");
}

static void a_watch_shows_every_digit_of_a_label(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("label.cl", "stencil label(out uint u) { u = 16777217 + vxs_pos.x; }\n");
    const outcome result = succeeds("run label.cl --size 2x1 --watch u");
    if (strstr(result.err, "no fp64"))
        skip_because("the device has no fp64");
    assert_contains(result.out, "min 16777217      max 16777218      sum 33554435\n");
}

static void a_watch_does_not_move_a_series(void **state)
{
    (void)state;
    if (!HAS_FILES)
        skip_because("built without files");
    write_file("grow.cl", grow);
    const char *json = succeeds("run grow.cl --size 4x1 --fuse 1 --steps 7 --watch u --json "
                                "--watch-every 2 --every 3 --out u=u.npy")
                           .out;
    assert_json(json, "watch.2.step", "4");
    assert_json(json, "watch.4.sum", "768");
    assert_int_equal(count_files(), 4);
}

static void values_that_stop_being_finite_are_reported_once(void **state)
{
    (void)state;
    write_file("grow.cl", grow);
    outcome result = succeeds("run grow.cl --size 4x1 --fuse 1 --steps 9 --set by=1e10 --watch u");
    assert_string_equal(result.err, "voxslab: warning: 'u' is not finite after step 4: it holds "
                                    "infinities, and did not at step 3\n");

    result = succeeds("run grow.cl --size 4x1 --fuse 1 --steps 9 --set by=nan --json");
    assert_contains(result.err, "'u' is not finite after step 9: it holds NaNs; --watch u");
    assert_json(result.out, "finite", "false");
}

static void a_wrong_watch_is_refused(void **state)
{
    (void)state;
    write_file("grow.cl", grow);
    is_refused("run grow.cl --size 4 --watch w", 2, "the run has no volume 'w'; it has u");
    is_refused("run grow.cl --size 4 --watch-every 2", 2, "needs a volume to --watch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_watch_prints_the_start_the_end_and_steps_between),
        TEST(a_watch_shows_every_digit_of_a_label),
        TEST(a_watch_does_not_move_a_series),
        TEST(values_that_stop_being_finite_are_reported_once),
        TEST(a_wrong_watch_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
