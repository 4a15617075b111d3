// Cutting passes for a watchdog, on a simulated device and clock.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "plan/watchdog.h"

static const double limit = 0.2, launch_overhead = 1e-5;
static const vxs_schedule vector = {.kind = VXS_SCHEDULE_VECTOR, .depth = 1, .block = {4, 1, 4}};

typedef struct simulation {
    uint32_t size[3];
    double pass_seconds;
    vxs_watchdog_timing timing;
    double now, longest;
    unsigned launches, waits;
} simulation;

static void run_passes(simulation *s, unsigned passes)
{
    s->launches = s->waits = 0;
    s->longest = 0;
    for (uint32_t z = 0; passes > 0; passes -= z == 0) {
        const vxs_cut cut = vxs_watchdog_split(&s->timing, &vector, s->size, z, limit, s->now);
        assert_int_equal(z % vector.block[2], 0);
        assert_in_range(cut.slices, 1, s->size[2] - z);
        const double seconds = launch_overhead + s->pass_seconds * cut.slices / s->size[2];
        s->now += seconds;
        s->longest = seconds > s->longest ? seconds : s->longest;
        s->launches++;
        s->waits += cut.is_timed;
        if (cut.is_timed)
            vxs_watchdog_record(&s->timing, &vector, (uint64_t)s->size[0] * s->size[1] * cut.slices,
                                seconds, s->now);
        z = (z + cut.slices) % s->size[2];
    }
}

static void a_long_pass_is_cut_from_its_first_launch(void **state)
{
    (void)state;
    simulation s = {.size = {512, 512, 510}, .pass_seconds = 10};
    run_passes(&s, 3);
    assert_true(s.longest <= limit);
    assert_in_range(s.launches, 3 * 50, 3 * 130);
}

static void short_passes_soon_run_whole_and_are_rarely_waited_for(void **state)
{
    (void)state;
    simulation s = {.size = {1024, 1024, 1024}, .pass_seconds = 0.004};
    run_passes(&s, 2);
    assert_in_range(s.launches, 2, 10);
    run_passes(&s, 1000);
    assert_int_equal(s.launches, 1000);
    assert_in_range(s.waits, 3, 5);
}

static void tiny_and_flat_passes_are_never_waited_for(void **state)
{
    (void)state;
    simulation cases[] = {{.size = {32, 32, 32}, .pass_seconds = 1e-3},
                          {.size = {8192, 8192, 1}, .pass_seconds = 1}};
    for (int i = 0; i < 2; i++) {
        run_passes(&cases[i], 5000);
        assert_int_equal(cases[i].launches, 5000);
        assert_int_equal(cases[i].waits, 0);
    }
}

static void the_cuts_follow_a_change_of_speed(void **state)
{
    (void)state;
    simulation s = {.size = {256, 256, 256}, .pass_seconds = 0.001};
    run_passes(&s, 10);
    s.pass_seconds = 0.6;
    run_passes(&s, 3);
    run_passes(&s, 10);
    assert_true(s.longest <= limit);
    s.pass_seconds = 0.001;
    run_passes(&s, 1);
    run_passes(&s, 10);
    assert_int_equal(s.launches, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_pass_is_cut_from_its_first_launch),
        cmocka_unit_test(short_passes_soon_run_whole_and_are_rarely_waited_for),
        cmocka_unit_test(tiny_and_flat_passes_are_never_waited_for),
        cmocka_unit_test(the_cuts_follow_a_change_of_speed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
