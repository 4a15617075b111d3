// Paths as text, where Windows has drives and backslashes and other systems have neither.
#include <string.h>

#include "../common/common.h"
#include "support/file.h"

#ifdef _WIN32
#define EITHER(posix, windows) windows
#else
#define EITHER(posix, windows) posix
#endif

static void assert_text(vxs_text *text, const char *expected)
{
    assert_string_equal(vxs_text_string(text), expected);
    vxs_text_free(text);
}

static void a_path_has_a_root_and_a_name(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        size_t root;
        const char *name;
    } cases[] = {
        {"", 0, ""},
        {"a b/c d.npy", 0, "c d.npy"},
        {"/a/", 1, ""},
        {"ab:c", 0, "ab:c"},
        {"1:c", 0, "1:c"},
        {"a\\b", 0, EITHER("a\\b", "b")},
        {"\\a", EITHER(0, 1), EITHER("\\a", "a")},
        {"c:a", EITHER(0, 2), EITHER("c:a", "a")},
        {"C:/a\\b", EITHER(0, 3), EITHER("a\\b", "b")},
        {"\\\\server\\share/b", EITHER(0, 2), "b"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        assert_int_equal(vxs_path_root_length(cases[i].path), cases[i].root);
        assert_string_equal(vxs_path_name(cases[i].path), cases[i].name);
    }
}

static void a_program_named_like_a_drive_keeps_its_name(void **state)
{
    (void)state;
    assert_string_equal(vxs_path_program_name("a:b"), "a:b");
    assert_string_equal(vxs_path_program_name("C:/a/b"), "b");
    assert_string_equal(vxs_path_program_name("C:b.cl"), EITHER("C:b.cl", "b.cl"));
}

static void only_a_relative_name_goes_beside_a_file(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"a/b.nhdr", "./c", "a/./c"},
        {"a/b.nhdr", "/c", "/c"},
        {"a/b.nhdr", "D:\\c", EITHER("a/D:\\c", "D:\\c")},
        {"a/b.nhdr", "\\\\server\\share\\c", EITHER("a/", "") "\\\\server\\share\\c"},
        {"C:\\a\\b.nhdr", "c", EITHER("c", "C:\\a\\c")},
        {"C:b.nhdr", "c", EITHER("c", "C:c")},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text path = {0};
        vxs_path_beside(cases[i][0], cases[i][1], &path);
        assert_text(&path, cases[i][2]);
    }
}

static void joining_adds_a_separator_only_where_one_is_missing(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a", "a/x"},
        {"a/", "a/x"},
        {"C:\\", EITHER("C:\\/x", "C:\\x")},
        {"C:", EITHER("C:/x", "C:x")},
        {"\\\\server\\share", "\\\\server\\share/x"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text path = {0};
        vxs_path_join(cases[i][0], "x", &path);
        assert_text(&path, cases[i][1]);
    }
}

static void a_name_cannot_leave_its_folder_unseen(void **state)
{
    (void)state;
    assert_true(vxs_path_stays_below("a/..b/c.."));
    assert_false(vxs_path_stays_below("/a"));
    assert_false(vxs_path_stays_below(".."));
    assert_false(vxs_path_stays_below("a/../../b"));
    static const char *const only_on_windows[] = {"..\\a", "a\\..\\..\\b", "\\a", "C:a", "C:/a"};
    for (size_t i = 0; i < VXS_LENGTH(only_on_windows); i++)
        assert_int_equal(vxs_path_stays_below(only_on_windows[i]), EITHER(true, false));
}

static void spellings_of_one_path_compare_equal(void **state)
{
    (void)state;
    static const struct {
        const char *a, *b;
        bool is_same;
    } cases[] = {
        {"a/b/../c", "./a//c", true},
        {"a/b/..", "a", true},
        {"../a", "a", false},
        {"../../a", "a", false},
        {"/a", "a", false},
        {"C:/a", "D:/a", false},
        {"C:/a", "C:a", false},
        {"a\\b\\..\\c", "a/c", EITHER(false, true)},
        {"c:/gr\xc3\xbcn.h", "C:/GR\xc3\x9cN.H", EITHER(false, true)},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text a = {0}, b = {0};
        vxs_path_normalise(cases[i].a, &a);
        vxs_path_normalise(cases[i].b, &b);
        const bool is_same = strcmp(vxs_text_string(&a), vxs_text_string(&b)) == 0;
        vxs_text_free(&a);
        vxs_text_free(&b);
        assert_int_equal(is_same, cases[i].is_same);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_has_a_root_and_a_name),
        cmocka_unit_test(a_program_named_like_a_drive_keeps_its_name),
        cmocka_unit_test(only_a_relative_name_goes_beside_a_file),
        cmocka_unit_test(joining_adds_a_separator_only_where_one_is_missing),
        cmocka_unit_test(a_name_cannot_leave_its_folder_unseen),
        cmocka_unit_test(spellings_of_one_path_compare_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
