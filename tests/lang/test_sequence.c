#include "lang/analyse/sequence.h"
#include "reading.h"

static void members_have_a_file_a_name_and_a_count(void **state)
{
    (void)state;
    vxs_sequence sequence;
    assert_int_equal(vxs_sequence_parse(" advect,my fluid : jacobi * 40 ,\tend", &sequence),
                     VXS_OK);
    assert_int_equal(sequence.count, 3);
    assert_null(sequence.items[0].file);
    assert_string_equal(sequence.items[0].name, "advect");
    assert_int_equal(sequence.items[0].repeat, 0);
    assert_string_equal(sequence.items[1].file, "my fluid");
    assert_string_equal(sequence.items[1].name, "jacobi");
    assert_int_equal(sequence.items[1].repeat, 40);
    assert_string_equal(sequence.items[2].name, "end");
    vxs_sequence_free(&sequence);
}

static void groups_nest_and_members_are_renamed(void **state)
{
    (void)state;
    vxs_sequence sequence;
    assert_int_equal(
        vxs_sequence_parse("((f:a)*2, g:(b(u = v,k=k2)*3, (old) h(1):c))*5,d", &sequence), VXS_OK);
    static const text_pair members[] = {{"f", "a"}, {"g", "b"}, {"(old) h(1)", "c"}};
    assert_int_equal(sequence.count, 4);
    for (size_t i = 0; i < VXS_LENGTH(members); i++) {
        assert_string_equal(sequence.items[i].file, members[i].given);
        assert_string_equal(sequence.items[i].name, members[i].wanted);
    }
    assert_null(sequence.items[3].file);
    assert_int_equal(sequence.items[1].repeat, 3);
    assert_string_equal(sequence.items[1].renamings->name, "k2");
    assert_string_equal(sequence.items[1].renamings->next->param, "u");
    assert_int_equal(sequence.group_count, 2);
    assert_memory_equal(sequence.groups, ((vxs_group[]){{0, 1, 2}, {0, 3, 5}}),
                        2 * sizeof(vxs_group));
    vxs_sequence_free(&sequence);
}

static void faults_are_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"", "name is missing"},
        {"a,,b", "name is missing"},
        {"a,", "name is missing"},
        {":a", "name is missing"},
        {"a b", "commas"},
        {"a*", "count after"},
        {"a*0", "not \"0\""},
        {"a*-1", "not \"-1\""},
        {"a*2*3", "not \"2*3\""},
        {"a*18446744073709551617", "from 1 to 1073741824"},
        {"(a,b", "never closed"},
        {"a,b)*2", "closes nothing"},
        {"()", "name is missing"},
        {"(a)(b)", "comma is missing"},
        {"a(u=v", "never closed"},
        {"a(u=1)", "cannot set values"},
        {"a(u)", "rename its parameters"},
        {"a(u=v,u=w)", "renamed twice"},
        {"(a,b)*0", "count after"},
    };
    vxs_sequence sequence;
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        assert_int_equal(vxs_sequence_parse(cases[i].given, &sequence), VXS_ERR_INVALID);
        assert_contains(vxs_last_error(), cases[i].wanted);
        assert_null(sequence.items);
    }
    vxs_text text = {0};
    add_repeated(&text, "a,", VXS_MAX_STAGES);
    vxs_text_add(&text, "a");
    assert_int_equal(vxs_sequence_parse(text.data, &sequence), VXS_ERR_TOO_LARGE);
    assert_int_equal(vxs_sequence_parse(text.data + 2, &sequence), VXS_OK);
    vxs_sequence_free(&sequence);
    vxs_text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_have_a_file_a_name_and_a_count),
        cmocka_unit_test(groups_nest_and_members_are_renamed),
        cmocka_unit_test(faults_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
