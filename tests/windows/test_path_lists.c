// A list of paths is cut at semicolons, and not at the colon of a drive.
#include <string.h>

#include "../common/common.h"

static const char *with_backslashes(const char *path)
{
    char *copy = test_text("%s", path);
    for (char *slash; (slash = strchr(copy, '/'));)
        *slash = '\\';
    assert_int_equal(copy[1], ':');
    return copy;
}

static void each_folder_and_file_is_loaded(void **state)
{
    (void)state;
    write_file("Jörg's 測試/a.cl", "stencil one(out float u) { u = 1; }");
    const char *file = write_file("скан b.cl", "stencil twice(inout float u) { u += u; }");
    const char *list =
        test_text("%s;%s", with_backslashes(temp_path("Jörg's 測試/")), with_backslashes(file));
    vxs_context *ctx;
    assert_ok(vxs_context_create(VXS_CONTEXT_DESC(.kernel_path = list), &ctx));
    assert_string_equal(vxs_context_function(ctx, 0)->name, "one");
    assert_string_equal(vxs_context_function(ctx, 1)->file, "скан b");
    assert_null(vxs_context_function(ctx, 2));
    vxs_context_destroy(ctx);
}

static void a_missing_member_is_named_whole(void **state)
{
    (void)state;
    vxs_context *ctx;
    const char *missing = with_backslashes(temp_path("nö such.cl"));
    assert_refused(
        vxs_context_create(VXS_CONTEXT_DESC(.kernel_path = test_text("%s;b.cl", missing)), &ctx),
        VXS_ERR_NOT_FOUND, missing);
    assert_null(strstr(vxs_last_error(), "b.cl"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_folder_and_file_is_loaded),
        TEST(a_missing_member_is_named_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
