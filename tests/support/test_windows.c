// What only Windows has: wide and long paths, sharing modes, access lists and its search for DLLs.
#include "support/os_windows.h"

#include <errno.h>
#include <locale.h>
#include <sddl.h>
#include <stdlib.h>
#include <string.h>

#include "file_helpers.h"
#include "lang/analyse/unit.h"
#include "support/atomic_file.h"
#include "support/library.h"
#include "support/number.h"
#include "support/os.h"

// No code page has all of these, and the last takes two UTF-16 units.
#define FOREIGN "gr\xc3\xbcn \xe8\x84\xb3 \xf0\x9f\xa7\xa0"
#define WIDE_FOREIGN L"gr\u00fcn \u8133 \U0001f9e0"

static void assert_only_entry(const char *folder, const char *name)
{
    vxs_path_list list;
    assert_int_equal(vxs_folder_list(folder, is_entry, &list), 0);
    assert_int_equal(list.count, 1);
    assert_string_equal(vxs_path_name(list.paths[0]), name);
    vxs_path_list_free(&list);
}

static void paths_get_the_prefix_of_their_kind(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"C:/a b/../" FOREIGN, "\\\\?\\C:\\" FOREIGN},
        {"//server/share/a", "\\\\?\\UNC\\server\\share\\a"},
        {"\\\\?\\C:\\a/b", "\\\\?\\C:\\a\\b"},
        {"\\\\?\\UNC\\server\\share\\a", "\\\\?\\UNC\\server\\share\\a"},
        {"\\\\.\\C:\\a", "\\\\?\\C:\\a"},
        {"NUL", "\\\\.\\NUL"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        wchar_t *wide = vxs_windows_path(cases[i][0]);
        assert_non_null(wide);
        vxs_text path = {0};
        vxs_windows_narrow(wide, &path);
        assert_string_equal(path.data, cases[i][1]);
        vxs_text_free(&path);
        free(wide);
    }
}

static void a_path_may_be_long_and_foreign(void **state)
{
    (void)state;
    vxs_text folder = {0}, real = {0};
    for (int i = 0; i < 4; i++)
        vxs_text_format(&folder, "%s%080d", i == 0 ? "" : i % 2 ? "\\" : "/", i);
    const char *path = test_text("%s\\" FOREIGN, folder.data);
    assert_int_equal(vxs_private_folder_create(folder.data), 0);
    assert_ok(vxs_file_replace(path, text_of("old"), true));
    assert_ok(vxs_file_replace(path, text_of("a\r\n\x1az"), true));
    assert_only_entry(folder.data, FOREIGN);
    assert_true(vxs_path_free_bytes(path) < UINT64_MAX);

    vxs_path_resolve(path, &real);
    assert_int_equal(vxs_path_root_length(real.data), strlen("C:\\"));
    assert_holds(real.data, "a\r\n\x1az");
    assert_int_equal(vxs_file_link(path, FOREIGN), 0);
    assert_int_not_equal(GetFileAttributesW(WIDE_FOREIGN), INVALID_FILE_ATTRIBUTES);
    assert_memory_equal(vxs_path_describe(FOREIGN, true).identity,
                        vxs_path_describe(path, true).identity, 2 * sizeof(uint64_t));

    assert_int_equal(vxs_file_remove(path), 0);
    while (strlen(folder.data) > 80) {
        assert_int_equal(vxs_folder_remove(folder.data), 0);
        folder.data[vxs_path_name(folder.data) - folder.data - 1] = '\0';
    }
    vxs_text_free(&folder);
    vxs_text_free(&real);
}

static void bad_names_are_refused_before_any_work(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"out:1.npy", "which Windows does not allow"},
        {"what?.npy", "which Windows does not allow"},
        {"gr\xfcn.npy", "the path is not UTF-8"},
        {"NUL", "is a pipe or a device"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_atomic_file atomic;
        assert_refused(vxs_atomic_file_open(&atomic, cases[i][0], 1), VXS_ERR_IO, cases[i][1]);
        vxs_atomic_file_discard(&atomic);
    }
    assert_int_equal(count_files(), 0);
}

// A command whose output is its own input needs this.
static void a_file_that_we_read_can_be_replaced(void **state)
{
    (void)state;
    assert_ok(vxs_file_replace("a", text_of("old"), false));
    vxs_file old;
    vxs_atomic_file atomic;
    assert_ok(vxs_file_open(&old, "a", "a", &(uint64_t){0}));
    assert_ok(vxs_atomic_file_open(&atomic, "a", 3));
    assert_ok(vxs_file_write_at(&atomic.file, 0, "new", 3));
    assert_ok(vxs_atomic_file_commit(&atomic));
    vxs_atomic_file_discard(&atomic);
    assert_holds("a", "new");
    vxs_text content = {0};
    assert_ok(vxs_file_read_all(&old, 100, &content));
    assert_string_equal(content.data, "old");
    vxs_text_free(&content);
    vxs_file_close(&old);
    assert_only_entry(".", "a");
}

static void a_file_that_another_program_holds_is_kept(void **state)
{
    (void)state;
    assert_ok(vxs_file_replace("a", text_of("old"), false));
    vxs_atomic_file early, late;
    assert_ok(vxs_atomic_file_open(&early, "a", 0));
    FILE *held = fopen("a", "rb");
    assert_non_null(held);
    assert_refused(vxs_atomic_file_open(&late, "a", 0), VXS_ERR_IO, "another program has it open");
    assert_refused(vxs_atomic_file_commit(&early), VXS_ERR_IO, "another program has it open");
    vxs_atomic_file_discard(&early);
    vxs_atomic_file_discard(&late);
    assert_int_equal(fclose(held), 0);
    assert_holds("a", "old");
    assert_only_entry(".", "a");
}

static void close_soon(void *handle)
{
    Sleep(20);
    CloseHandle(handle);
}

static vxs_thread *hold_for_a_moment(const wchar_t *path)
{
    HANDLE held = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    assert_true(held != INVALID_HANDLE_VALUE);
    return vxs_thread_start(close_soon, held);
}

// A checkpoint syncs each file just after writing it, which is when a scanner reads it.
static void a_virus_scanner_is_waited_for(void **state)
{
    (void)state;
    assert_ok(vxs_file_replace("a", text_of("old"), false));
    vxs_thread *scanner = hold_for_a_moment(L"a");
    assert_int_equal(vxs_path_sync("a"), 0);
    vxs_thread_join(&scanner);
    scanner = hold_for_a_moment(L"a");
    assert_ok(vxs_file_replace("a", text_of("new"), false));
    vxs_thread_join(&scanner);
    scanner = hold_for_a_moment(L"a");
    assert_int_equal(vxs_file_remove("a"), 0);
    vxs_thread_join(&scanner);
    assert_int_equal(count_files(), 0);
}

static void shares_and_devices_are_told_from_files(void **state)
{
    (void)state;
    assert_true(vxs_windows_is_on_share("//server/share/a"));
    assert_false(vxs_windows_is_on_share("C:/a"));
    vxs_file file;
    assert_refused(vxs_file_open(&file, "COM9", "COM9", &(uint64_t){0}), VXS_ERR_IO, "or a device");
    vxs_file_close(&file);
}

// When a process is killed, the system only closes its handles. That must remove the unfinished
// file.
static void a_draft_goes_with_its_handle(void **state)
{
    (void)state;
    vxs_atomic_file atomic;
    assert_ok(vxs_atomic_file_open(&atomic, "a", 3));
    assert_ok(vxs_file_write_at(&atomic.file, 0, "new", 3));
    assert_int_equal(vxs_file_close(&atomic.file), 0);
    assert_int_equal(count_files(), 0);
    vxs_atomic_file_discard(&atomic);
}

static void a_cache_trusts_no_file_that_others_can_write(void **state)
{
    (void)state;
    vxs_text content = {0};
    assert_int_equal(vxs_private_file_replace("a", text_of("mine")), 0);
    assert_int_equal(vxs_private_file_read("a", 100, &content), 0);
    assert_string_equal(content.data, "mine");
    vxs_text_free(&content);

    PSECURITY_DESCRIPTOR everyone;
    assert_true(ConvertStringSecurityDescriptorToSecurityDescriptorW(
        L"D:(A;;FA;;;WD)", SDDL_REVISION_1, &everyone, NULL));
    assert_true(SetFileSecurityW(L"a", DACL_SECURITY_INFORMATION, everyone));
    LocalFree(everyone);
    assert_int_equal(vxs_private_file_read("a", 100, &content), EPERM);
}

static void variables_are_utf8(void **state)
{
    (void)state;
    set_variable("LOCALAPPDATA", "restored later");
    assert_true(SetEnvironmentVariableW(L"LOCALAPPDATA", L"C:\\" WIDE_FOREIGN));
    vxs_text folder = {0};
    vxs_path_user_cache("voxslab", &folder);
    assert_string_equal(folder.data, "C:\\" FOREIGN "\\voxslab");
    vxs_text_free(&folder);
}

static void a_library_is_not_taken_from_the_current_folder(void **state)
{
    (void)state;
    char system[MAX_PATH];
    assert_in_range(GetSystemDirectoryA(system, sizeof system), 1, sizeof system - 1);
    assert_true(CopyFileA(test_text("%s\\msimg32.dll", system), "planted.dll", TRUE));
    vxs_text text = {0};
    assert_null(vxs_library_open("planted.dll", false, &text));
    assert_contains(text.data, "planted.dll: ");
    vxs_text_free(&text);

    vxs_library *library = vxs_library_open(temp_path("planted.dll"), false, &text);
    assert_non_null(library);
    assert_non_null(vxs_library_find(library, "vSetDdrawflag"));
    assert_true(FreeLibrary((HMODULE)library));
}

static void restore_locale(void *unused)
{
    (void)unused;
    (void)setlocale(LC_ALL, "C");
}

static void numbers_ignore_the_locale(void **state)
{
    (void)state;
    at_test_end(restore_locale, NULL);
    assert_non_null(setlocale(LC_ALL, "German"));
    assert_string_equal(localeconv()->decimal_point, ",");
    const char *end;
    assert_true(vxs_parse_double(" -1.5e1,25", &end) == -15);
    assert_string_equal(end, ",25");
    assert_true(vxs_parse_float("1,5", &end) == 1);
    assert_string_equal(end, ",5");
    assert_true(vxs_parse_double("0x1.8p1.5", &end) == 3);
    assert_string_equal(end, ".5");
    assert_string_equal(vxs_double_text(-1.25e-7).text, "-1.25e-07");
    assert_string_equal(vxs_float_text(0.1f).text, "0.1");
}

static DWORD WINAPI read_source(void *text)
{
    const vxs_text *source = text;
    const vxs_lang_environment environment = {.dialect = {.extensions = "", .opencl_version = 120}};
    vxs_unit *unit;
    const vxs_status status =
        vxs_unit_read(&environment, "t.cl", source->data, source->length, &unit);
    vxs_unit_destroy(unit);
    return status;
}

// Casts are the nesting that takes the most.
static void deep_source_fits_the_default_stack(void **state)
{
    (void)state;
    vxs_text source = {0};
    vxs_text_add(&source, "stencil f(inout float u) { u = ");
    for (int i = 0; i < 2000; i++)
        vxs_text_add(&source, "(float)");
    vxs_text_add(&source, "u; }");
    HANDLE thread =
        CreateThread(NULL, 1 << 20, read_source, &source, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    DWORD status;
    assert_int_equal(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
    assert_true(GetExitCodeThread(thread, &status));
    assert_int_equal(status, VXS_OK);
    CloseHandle(thread);
    vxs_text_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(paths_get_the_prefix_of_their_kind),
        TEST(a_path_may_be_long_and_foreign),
        TEST(bad_names_are_refused_before_any_work),
        TEST(a_file_that_we_read_can_be_replaced),
        TEST(a_file_that_another_program_holds_is_kept),
        TEST(a_virus_scanner_is_waited_for),
        TEST(shares_and_devices_are_told_from_files),
        TEST(a_draft_goes_with_its_handle),
        TEST(a_cache_trusts_no_file_that_others_can_write),
        TEST(variables_are_utf8),
        TEST(a_library_is_not_taken_from_the_current_folder),
        TEST(numbers_ignore_the_locale),
        TEST(deep_source_fits_the_default_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
