// Replacing a .nhdr and its data. The library's rename() and link() end up here, so the files can
// be checked at each moment at which a kill would leave them in another state.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

static const float before[4] = {1, 2, 3, 4}, after[6] = {5, 6, 7, 8, 9, 10};

static bool is_watching, has_links;
static int renames, failing_rename, mixed_pairs;

static bool holds(const float *wanted, uint32_t count)
{
    vxs_reader *reader;
    float got[6];
    const bool is_same = vxs_reader_open("a.nhdr", NULL, &reader) == VXS_OK &&
                         vxs_reader_describe(reader)->nx == count &&
                         vxs_reader_read(reader, 1, got) == VXS_OK &&
                         memcmp(got, wanted, count * sizeof *got) == 0;
    vxs_reader_destroy(reader);
    return is_same;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int rename(const char *from, const char *to)
{
    if (is_watching && ++renames == failing_rename) {
        errno = EIO;
        return -1;
    }
    const int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
    mixed_pairs += is_watching && !holds(before, 4) && !holds(after, 6);
    return result;
}

__attribute__((visibility("default"))) int link(const char *existing, const char *path)
{
    errno = EPERM;
    return has_links ? linkat(AT_FDCWD, existing, AT_FDCWD, path, 0) : -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static vxs_status replace(const float *values, uint32_t count, int fails_at)
{
    vxs_writer *writer;
    assert_ok(vxs_writer_open("a.nhdr", VXS_WRITER_DESC(.nx = count), &writer));
    assert_ok(vxs_writer_write(writer, 1, values));
    renames = 0;
    failing_rename = fails_at;
    is_watching = true;
    const vxs_status status = vxs_writer_finish(writer);
    is_watching = false;
    vxs_writer_destroy(writer);
    assert_int_equal(mixed_pairs, 0);
    return status;
}

static void the_pair_is_whole_at_every_moment(void **state)
{
    (void)state;
    write_bytes("a.nhdr.raw.new1", "mine", 4);
    for (int links = 0; links < 2; links++) {
        has_links = links;
        save("a.nhdr", VXS_WRITER_DESC(.nx = 4), before);
        assert_ok(replace(after, 6, 0));
        assert_int_equal(renames, has_links ? 3 : 4);
        assert_true(holds(after, 6));
        assert_int_equal(count_files(), 3);
        assert_int_equal(read_bytes("a.nhdr.raw", (char[32]){0}, 32), sizeof after);
    }
    assert_int_equal(read_bytes("a.nhdr.raw.new1", (char[32]){0}, 32), 4);
}

static void a_failed_rename_leaves_a_whole_pair(void **state)
{
    (void)state;
    has_links = true;
    for (int fails_at = 1; fails_at <= 3; fails_at++) {
        save("a.nhdr", VXS_WRITER_DESC(.nx = 4), before);
        assert_int_equal(replace(after, 6, fails_at), VXS_ERR_IO);
        assert_true(fails_at == 1 ? holds(before, 4) && count_files() == 2 : holds(after, 6));
        assert_ok(replace(before, 4, 0));
        assert_true(holds(before, 4));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_pair_is_whole_at_every_moment),
        TEST(a_failed_rename_leaves_a_whole_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
