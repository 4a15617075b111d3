// Every case on every schedule against the reference. Storages, types and rules go by turns.
#include "../common/device.h"

enum { MAX_CASES = 64 };

typedef struct numbered_case {
    const ref_case *test;
    unsigned number;
} numbered_case;

static void case_matches_reference(void **state)
{
    const numbered_case *item = *state;
    if (item->number % 16) // The usual run takes a sample of the cases.
        skip_unless_full();
    vxs_context *native = open_context(NULL);
    vxs_context *narrow = open_context(VXS_CONTEXT_DESC(.max_image = REF_TILED_LIMIT));

    // Where only one schedule can run, asking for another must still give that one.
    int mismatches = 0;
    for (unsigned s = item->test->only_schedule ? 1 : 0; s < SCHEDULES; s++) {
        const unsigned turn = item->number + s;
        const ref_config config = ref_vary(schedules[s], storages[turn % STORAGES], turn);
        mismatches += count_mismatches(native, narrow, item->test, config);
    }
    assert_int_equal(mismatches, 0);
}

// In a large volume whose rows are whole runs (the voxels that one work-item loads together), the
// neighbours along x are loaded a run at a time.
static void runs_beyond_a_face_follow_each_rule(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    int mismatches = 0;
    for (uint32_t rule = 0; rule < REF_RULES; rule++) {
        ref_config config =
            ref_uniform_config(VXS_SCHEDULE_VECTOR, VXS_STORAGE_BUFFER, VXS_FLOAT32, rule);
        config.size[0] = 12, config.size[1] = 419, config.size[2] = 419;
        config.steps = 1;
        mismatches += count_mismatch(ctx, &ref_lopsided, config);
    }
    assert_int_equal(mismatches, 0);
}

int main(int argc, char **argv)
{
    static numbered_case cases[MAX_CASES];
    static struct CMUnitTest tests[MAX_CASES + 1];
    unsigned count = 0;
    for (; count < MAX_CASES && ref_case_get(count); count++) {
        cases[count] = (numbered_case){ref_case_get(count), count};
        tests[count] = (struct CMUnitTest){.name = cases[count].test->name,
                                           .test_func = case_matches_reference,
                                           .teardown_func = clean_up,
                                           .initial_state = &cases[count]};
    }
    tests[count++] = (struct CMUnitTest)TEST(runs_beyond_a_face_follow_each_rule);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("stencils", tests, count, NULL, NULL);
}
