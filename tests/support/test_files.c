// Files, folders and atomic replacement, in a folder of the test's own.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "file_helpers.h"
#include "support/atomic_file.h"

static void assert_entries(const char *expected)
{
    vxs_path_list list;
    vxs_text names = {0};
    assert_int_equal(vxs_folder_list(".", is_entry, &list), 0);
    for (size_t i = 0; i < list.count; i++)
        vxs_text_list(&names, vxs_path_name(list.paths[i]));
    assert_string_equal(vxs_text_string(&names), expected);
    vxs_text_free(&names);
    vxs_path_list_free(&list);
}

static void the_old_file_stays_until_the_commit(void **state)
{
    (void)state;
    assert_int_equal(vxs_file_replace("a", text_of("old"), true), VXS_OK);
    for (int commits = 0; commits < 2; commits++) {
        vxs_atomic_file atomic;
        assert_int_equal(vxs_atomic_file_open(&atomic, "a", 3), VXS_OK);
        assert_int_equal(vxs_file_write_at(&atomic.file, 0, "new", 3), VXS_OK);
        assert_int_equal(vxs_atomic_file_seal(&atomic), VXS_OK);
        assert_true(vxs_atomic_file_is_temporary(vxs_path_name(atomic.temporary.data)));
        assert_holds("a", "old");
        assert_int_equal(commits ? vxs_atomic_file_commit(&atomic) : VXS_OK, VXS_OK);
        vxs_atomic_file_discard(&atomic);
        assert_holds("a", commits ? "new" : "old");
        assert_entries("a");
    }
}

// The second round replaces a file, and so sends its bytes to the disk on the way.
static void reserving_blocks_adds_no_bytes(void **state)
{
    (void)state;
    enum { BLOCK = 1 << 20, BLOCKS = 9 };
    const char *block = test_memory(BLOCK);
    for (uint64_t blocks = BLOCKS; blocks <= BLOCKS + 1; blocks++) {
        vxs_atomic_file atomic;
        assert_ok(vxs_atomic_file_open(&atomic, "a", blocks * BLOCK + 100));
        for (uint64_t i = 0; i < blocks; i++)
            assert_ok(vxs_atomic_file_write_at(&atomic, i * BLOCK, block, BLOCK));
        assert_ok(vxs_atomic_file_commit(&atomic));
        vxs_atomic_file_discard(&atomic);
        assert_int_equal(vxs_path_describe("a", true).bytes, blocks * BLOCK);
    }
}

static void only_a_text_replaces_a_link(void **state)
{
    (void)state;
    skip_on_windows("Windows has no such links and permissions");
    assert_int_equal(vxs_file_replace("a", text_of("old"), false), VXS_OK);
    assert_int_equal(chmod("a", 0640), 0);
    make_link("a", "link");
    vxs_atomic_file atomic;
    assert_int_equal(vxs_atomic_file_open(&atomic, "link", 3), VXS_OK);
    assert_int_equal(vxs_file_write_at(&atomic.file, 0, "new", 3), VXS_OK);
    assert_int_equal(vxs_atomic_file_commit(&atomic), VXS_OK);
    vxs_atomic_file_discard(&atomic);
    assert_holds("a", "new");
    assert_int_equal(facts_of("a").permissions, 0640);

    // A checkpoint that was copied as links, or from read-only files, goes on by itself.
    assert_int_equal(vxs_file_replace("link", text_of("own"), true), VXS_OK);
    assert_holds("a", "new");
    assert_int_equal(chmod("link", 0444), 0);
    assert_int_equal(vxs_file_replace("link", text_of("next"), true), VXS_OK);
    assert_holds("link", "next");
    remove_path("link");
    make_link("a", "link");

    assert_int_equal(vxs_private_file_replace("link", text_of("mine")), 0);
    assert_holds("a", "new");
    assert_holds("link", "mine");
    assert_int_equal(facts_of("link").permissions, 0600);
    assert_entries("a, link");
}

static void refusals_name_the_cause_and_leave_nothing(void **state)
{
    (void)state;
    assert_int_equal(vxs_folder_create("folder"), 0);
    const char *pipe = make_pipe("pipe") ? "pipe" : "NUL";
    const char *const cases[][2] = {
        {"folder", "folder: is a folder, not a file"},
        {pipe, test_text("%s: is a pipe or a device, not a file", pipe)},
        // Windows allows no line break in a name, but it does allow DEL.
        {IS_WINDOWS ? "no\x7f/a" : "no\n/a",
         "no?/a: cannot create a file in its folder: No such file or directory"}};
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_atomic_file atomic;
        assert_int_equal(vxs_atomic_file_open(&atomic, cases[i][0], 1), VXS_ERR_IO);
        vxs_atomic_file_discard(&atomic);
        assert_string_equal(vxs_last_error(), cases[i][1]);
    }
    assert_true(vxs_os_error_is_missing(vxs_private_file_replace("no/a", text_of("x"))));
    assert_true(vxs_os_error_is_present(vxs_folder_create("folder")));
    assert_string_equal(vxs_last_error(), cases[2][1]);
    assert_int_equal(vxs_file_replace("folder", text_of("x"), false), VXS_ERR_IO);
    assert_string_equal(vxs_last_error(), "folder: cannot write: Is a directory");
    assert_entries(IS_WINDOWS ? "folder" : "folder, pipe");
}

static void a_scratch_file_has_no_name(void **state)
{
    (void)state;
    vxs_file file;
    char bytes[8];
    size_t got;
    assert_int_equal(vxs_file_open_scratch(&file, "out.npy", true), VXS_OK);
    assert_int_equal(vxs_file_write_at(&file, 2, "ab", 2), VXS_OK);
    if (!IS_WINDOWS) // On Windows a scratch file has a name until it is closed.
        assert_entries("");
    assert_int_equal(vxs_file_read_at(&file, 1, bytes, sizeof bytes, &got), VXS_OK);
    assert_int_equal(got, 3);
    assert_memory_equal(bytes, "\0ab", 3);
    assert_int_equal(vxs_file_close(&file), 0);
    assert_entries("");
}

static void a_scratch_folder_passes_over_one_that_was_left(void **state)
{
    (void)state;
    set_variable("TMPDIR", ".");
    vxs_text first = {0}, second = {0};
    assert_ok(vxs_folder_create_scratch(&first));
    const char *serial = strrchr(first.data, '-') + 1;
    const char *left = test_text("%.*s%llu/", (int)(serial - first.data), first.data,
                                 strtoull(serial, NULL, 10) + 1);
    assert_int_equal(vxs_folder_create(left), 0);
    assert_ok(vxs_folder_create_scratch(&second));
    assert_string_not_equal(second.data, left);
    assert_int_equal(vxs_path_kind_of(second.data), VXS_PATH_FOLDER);
    vxs_text_free(&first);
    vxs_text_free(&second);
}

static void a_lock_has_one_holder(void **state)
{
    (void)state;
#if !defined(__linux__) && !defined(_WIN32)
    skip_because("elsewhere a lock keeps out only other processes");
#endif
    vxs_file first, second;
    assert_int_equal(vxs_file_open_locked(&first, "lock"), 0);
    assert_int_equal(vxs_file_open_locked(&second, "lock"), VXS_OS_IS_LOCKED);
    assert_false(second.is_open);
    vxs_file_close(&first);
    assert_int_equal(vxs_file_open_locked(&second, "lock"), 0);
    vxs_file_close(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_old_file_stays_until_the_commit),
        TEST(reserving_blocks_adds_no_bytes),
        TEST(only_a_text_replaces_a_link),
        TEST(refusals_name_the_cause_and_leave_nothing),
        TEST(a_scratch_file_has_no_name),
        TEST(a_lock_has_one_holder),
        TEST(a_scratch_folder_passes_over_one_that_was_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
