// `voxslab bench` on small volumes. It checks its own results, so these tests check its rows and
// its arithmetic. No test depends on how fast anything is.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../common/command.h"
#include "../common/json_query.h"

static const char *row_path(const char *out, const char *name, const char *key)
{
    static char path[64];
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\"", name);
    for (int i = 0;; i++) {
        snprintf(path, sizeof path, "rows.%d.name", i);
        const char *found = json_at(out, path);
        if (!*found)
            fail_msg("no row %s in %s", name, out);
        if (strcmp(found, quoted) == 0) {
            snprintf(path, sizeof path, "rows.%d.%s", i, key);
            return path;
        }
    }
}

static double figure(const char *out, const char *name, const char *key)
{
    return json_number_at(out, row_path(out, name, key));
}

static void assert_close(double got, double want)
{
    assert_true(fabs(got - want) <= 1e-4 * want);
}

static void assert_accounts(const char *out, const char *name, const char *yardstick,
                            double bytes_per_voxel)
{
    const double voxels =
        figure(out, name, "size.0") * figure(out, name, "size.1") * figure(out, name, "size.2");
    const double gcells = voxels / figure(out, name, "microseconds_per_step") / 1e3;
    assert_close(figure(out, name, "gcells_per_second"), gcells);
    assert_close(figure(out, name, "gigabytes_per_second"), gcells * bytes_per_voxel);
    assert_close(figure(out, name, "ratio"),
                 gcells * bytes_per_voxel / figure(out, yardstick, "gigabytes_per_second"));
}

static void fused_rows_are_verified_past_a_pass(void **state)
{
    (void)state;
    skip_unless_full();
    static const struct {
        const char *name;
        double bytes_per_voxel;
    } rows[] = {{"fused-wrap", 8},        {"fused-reflect", 8}, {"fused-odd", 8},
                {"fused-gray-scott", 16}, {"fused-dense27", 8}, {"fused-fma27", 8},
                {"fused-wave25", 16}};
    const char *out = succeeds("bench --json --size 16 --storage buffer --only fused").out;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const char *name = rows[i].name;
        assert_accounts(out, name, "copy", rows[i].bytes_per_voxel);
        assert_true(figure(out, name, "steps") >= 24);
        assert_true(figure(out, name, "verified_steps") > 2 * figure(out, name, "depth"));
    }
    assert_int_equal(figure(out, "fused-odd", "size.2"), 5);
}

static void small_rows_are_compared_with_bare_launches(void **state)
{
    (void)state;
    if (strstr(succeeds("info").out, "Oclgrind"))
        skip_because("Oclgrind is too slow for it");
    const char *out = succeeds("bench --json --steps 10 --only small-single,small-calls").out;
    assert_json(out, "rows.0.name", "\"small-bare\"");
    assert_json(out, "rows.3.name", "");
    assert_accounts(out, "small-single", "small-bare", 8);
    assert_accounts(out, "small-calls", "small-bare", 8);
    assert_int_equal(figure(out, "small-single", "size.0"), 32);
    assert_int_equal(figure(out, "small-single", "depth"), 1);
}

static void transfers_are_compared_with_their_own_direction(void **state)
{
    (void)state;
    const char *out = succeeds("bench --json --size 17 --steps 2 --only load-buffer").out;
    assert_accounts(out, "upload-buffer", "upload-pinned", 4);
    assert_accounts(out, "download-buffer", "download-pinned", 4);
    assert_json(out, "rows.4.name", "");
}

static void slabs_and_streaming_are_verified_beside_their_yardsticks(void **state)
{
    (void)state;
    skip_unless_full();
    const char *out = succeeds("bench --json --size 32 --steps 2 --only slabs,streamed").out;
    assert_json(out, "rows.1.yardstick", "\"fused-wrap\"");
    assert_contains(json_at(out, "rows.1.method"), "8 slabs");
    assert_json(out, "rows.2.size.2", "64");
    assert_json(out, "rows.4.yardstick", "\"round-trips\"");
    assert_true(json_number_at(out, "rows.4.ratio") > 0);
}

static void operations_are_verified_and_a_reduction_only_reads(void **state)
{
    (void)state;
    skip_unless_full();
    static const char *const writers[] = {"op-gaussian", "op-uniform",   "op-median",
                                          "op-maximum",  "op-minimum",   "op-laplace",
                                          "op-gradient", "op-correlate", "op-affine"};
    const char *out = succeeds("bench --json --size 19 --steps 2 --only op-").out;
    for (size_t i = 0; i < sizeof writers / sizeof *writers; i++) {
        assert_accounts(out, writers[i], "copy", 8);
        assert_int_equal(figure(out, writers[i], "verified_steps"), 1);
    }
    assert_accounts(out, "op-histogram", "copy", 4);
    assert_accounts(out, "op-sum", "copy", 4);
    assert_json(out, "rows.12.name", "");
}

static void the_table_shows_the_depth(void **state)
{
    (void)state;
    skip_unless_full();
    const char *out = succeeds("bench --size 16 --steps 2 --only buffer-constant").out;
    assert_contains(out, "\ncopy ");
    assert_contains(out, "\nbuffer-constant  16x16x16 ");
    assert_contains(out, ", depth 1,");
}

static void mistakes_are_refused(void **state)
{
    (void)state;
    is_refused("bench --only nothing", 2, "download-image");
    is_refused("bench --only fused-wave25 --storage image", 2, "no row of that storage");
    is_refused("bench --size 15", 2, "--size");
    is_refused("bench --steps 0", 2, "--steps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(fused_rows_are_verified_past_a_pass),
        TEST(small_rows_are_compared_with_bare_launches),
        TEST(transfers_are_compared_with_their_own_direction),
        TEST(slabs_and_streaming_are_verified_beside_their_yardsticks),
        TEST(operations_are_verified_and_a_reduction_only_reads),
        TEST(the_table_shows_the_depth),
        TEST(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
