// Command lines that are settled before a device is opened.
#include "../common/command.h"
#include "../common/json_query.h"

#include <string.h>
#include <unistd.h>

static void help_and_version_go_to_stdout(void **state)
{
    (void)state;
    assert_contains(succeeds("--help").out, "run     run the stencils");
    assert_contains(succeeds("run --help").out, "--boundary [NAME=]MODE[,MODE,MODE]");
    assert_contains(succeeds("run --help").out, "BYTES takes");
    assert_null(strstr(succeeds("stat --help").out, "BYTES"));
    assert_contains(succeeds("info --nonsense -h").out, "--fit SIZE");
    assert_string_equal(succeeds("--version").out, "voxslab " VOXSLAB_VERSION "\n");
    assert_json(succeeds("run --version --json").out, "version", "\"" VOXSLAB_VERSION "\"");
}

static void mistakes_are_named_with_status_2(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "Usage: voxslab COMMAND"},
        {"walk", "'walk' is not a command; start with one of: info, run"},
        {"run", "run needs a .cl file"},
        {"run a.cl b.cl", "unexpected argument 'b.cl'"},
        {"run a.cl --step=3", "run has no option '--step'"},
        {"run a.cl -s", "run has no option '-s'"},
        {"run a.cl --steps", "--steps needs a value"},
        {"run a.cl --steps=", "--steps needs a value"},
        {"run a.cl --steps --checked", "--steps needs a value"},
        {"run a.cl --steps -1", "not '-1'"},
        {"run a.cl --steps 1e-3", "not '1e-3'"},
        {"run a.cl --steps 4294967296", "from 0 to 4294967295"},
        {"run a.cl --checked=no", "--checked takes no value"},
        {"run a.cl --fuse 0", "from 1 to 8"},
        {"run a.cl --channels 65", "from 1 to 64"},
        {"run a.cl --every 0", "from 1 to"},
        {"run a.cl --every 2", "--every needs an --out"},
        {"run a.cl --size 0", "NXxNYxNZ"},
        {"run a.cl --size 4x", "NXxNYxNZ"},
        {"run a.cl --size 4x4x4x4", "NXxNYxNZ"},
        {"run a.cl --size 4294967297", "NXxNYxNZ"},
        {"run a.cl --max-memory 0", "a count above 0"},
        {"run a.cl --max-memory 2Q", "a count above 0"},
        {"run a.cl --max-memory 1.5", "a count above 0"},
        {"run a.cl --max-alloc 17179869185G", "a count above 0"},
        {"run a.cl --storage disk", "auto, image, strip or buffer, not 'disk'"},
        {"run a.cl --schedule plain", "auto, direct, vector or rows"},
        {"run a.cl --store u=float128", "or bool, not 'float128'"},
        {"run a.cl --in a.npy", "--in takes NAME=PATH"},
        {"run a.cl --in =a.npy", "--in takes NAME=PATH"},
        {"run a.cl --set rate=", "--set takes NAME=VALUE"},
        {"run a.cl --boundary edge", "reflect, nearest, mirror, wrap or constant, not 'edge'"},
        {"run a.cl --boundary wrap,wrap", "one mode, or three"},
        {"run a.cl --boundary wrap,wrap,wrap,wrap", "one mode, or three"},
        {"run a.cl --boundary wrap:1", "only constant takes a value"},
        {"run a.cl --boundary constant:x", "must be a float"},
        {"run a.cl --boundary wrap/odd", "wrap takes both faces"},
        {"run a.cl --window 5,5", "LOW,HIGH with LOW below HIGH"},
        {"info a.cl", "a file goes with --fit"},
        {"info --channels 2", "--channels goes with --fit"},
        {"info --fit 8 --selftest", "not both"},
        {"info --fit 8 --steps 2", "without a .cl file"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        is_refused(cases[i][0], 2, cases[i][1]);
}

static void a_failure_is_json_wherever_the_flag_stands(void **state)
{
    (void)state;
    const outcome result = voxslab("run a.cl --steps x --json");
    assert_int_equal(result.status, 2);
    assert_contains(json_at(result.out, "error"), "--steps takes a whole number");
    assert_contains(result.err, "--steps takes a whole number");
    assert_contains(json_at(voxslab("walk --json").out, "error"), "not a command");
}

static void any_text_makes_valid_json(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\"\\\n\t\x7f --json", "'\\\"\\\\\\n\\u0009\\u007f'"},
        {"J\xc3\xb6rg\xe2\x82\xac\xf0\x9f\x98\x80 --json",
         "'J\xc3\xb6rg\xe2\x82\xac\xf0\x9f\x98\x80'"},
        {"J\xf6rg --json", "'J\\ufffdrg'"},                            // Latin-1
        {"\xc0\xaf --json", "'\\ufffd\\ufffd'"},                       // Overlong
        {"\xed\xa0\x80 --json", "'\\ufffd\\ufffd\\ufffd'"},            // A surrogate
        {"\xf4\x90\x80\x80 --json", "'\\ufffd\\ufffd\\ufffd\\ufffd'"}, // Past U+10FFFF
        {"\xe2\x82 --json", "'\\ufffd\\ufffd'"},                       // Cut off
    };
    // Arguments on Windows are UTF-16, which cannot hold the faulty ones.
    for (size_t i = 0; i < (IS_WINDOWS ? 2 : sizeof cases / sizeof *cases); i++)
        assert_contains(json_at(voxslab(cases[i][0]).out, "error"), cases[i][1]);
}

static void lost_results_are_a_failure(void **state)
{
    (void)state;
    if (access("/dev/full", W_OK) != 0)
        skip_because("there is no /dev/full");
    const outcome result = voxslab_into("--version", "/dev/full");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "could not be written");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(help_and_version_go_to_stdout),
        TEST(mistakes_are_named_with_status_2),
        TEST(a_failure_is_json_wherever_the_flag_stands),
        TEST(any_text_makes_valid_json),
        TEST(lost_results_are_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
