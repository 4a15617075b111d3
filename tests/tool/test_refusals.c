// What `voxslab run` refuses once it has read the .cl file. No case may leave a file behind.
#include "../common/command.h"
#include "../common/json_query.h"
#include "npy.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct refusal {
    const char *arguments;
    int status;
    const char *message;
} refusal;

static const char source[] =
    "stencil init(out float seed) { seed = 1; }\n"
    "stencil grow(inout float u, in float v, in float seed, float rate, int2 by = (int2)(0, 0),\n"
    "             uint n = 1)\n"
    "{ u = u(1,0,0) + v * seed * rate + by.x + n; }\n";

// So many steps would never end, so each refusal must come before them.
static void refuses_all(const refusal *cases, size_t count)
{
    write_file("g.cl", source);
    const size_t files = count_files();
    for (size_t i = 0; i < count; i++) {
        char arguments[256];
        snprintf(arguments, sizeof arguments, "run g.cl --steps 4000000000 --set rate=1 %s",
                 cases[i].arguments);
        is_refused(arguments, cases[i].status, cases[i].message);
        assert_int_equal(count_files(), files);
    }
}

static void names_and_values_are_checked(void **state)
{
    (void)state;
    static const refusal cases[] = {
        {"--size 4 --set rat=1", 2, "no scalar 'rat'; it has rate, by, n"},
        {"--size 4 --set u=1", 2, "'u' is a volume"},
        {"--size 4 --set rate=fast", 2, "'fast' is not a float"},
        {"--size 4 --set rate=1e39", 2, "'1e39' is not a float"},
        {"--size 4 --set rate=0,5", 2, "takes 1 value, and '0,5' is 2"},
        {"--size 4 --set by=1,1.5", 2, "'1.5' is not an int"},
        {"--size 4 --set by=1,", 2, "'' is not an int"},
        {"--size 4 --set by=2147483648,1", 2, "is not an int"},
        {"--size 4 --set n=-1", 2, "'-1' is not a uint"},
        {"--size 4 --boundary w=wrap", 2, "no volume 'w'; it has seed, u, v"},
        {"--size 4 --store rate=uint8", 2, "'rate' is not a volume"},
        {"--size 4 --kernel grown", 2, "grown"},
        {"--size 4 --kernel grow,", 2, "a name is missing"},
        {"--size 4 --kernel init*2,grow", 2, "init runs once"},
        {"--size 4 --channels 2", 2, "no volume of the run has that many"},
        {"", 2, "the size is unknown"},
        {"--size 64 --storage buffer --max-memory 3.5M --keep-whole", 1, "allows 3.5 MiB"},
    };
    refuses_all(cases, sizeof cases / sizeof *cases);
    is_refused("run g.cl --size 4", 2, "no value and no default for rate");
    const char *streamed =
        "run g.cl --set rate=1 --size 64 --storage buffer --max-memory 3.5M --json";
    assert_json(succeeds(streamed).out, "placement", "\"streamed\"");
}

static void a_faulty_file_is_named(void **state)
{
    (void)state;
    write_file("typo.cl", "stencil typo(inout float u)\n{\n    u = nonesuch;\n}\n");
    write_file("empty.cl", "// Nothing yet.\n");
    is_refused("run missing.cl --size 4", 1, "missing.cl");
    is_refused("run . --size 4", 1, "is a folder");
    is_refused("run empty.cl --size 4", 1, "empty.cl has no stencil and no kernel");
    const outcome result = voxslab("run typo.cl --size 4 --json");
    assert_int_equal(result.status, 1);
    assert_contains(json_at(result.out, "error"), "typo.cl:3");
}

#if HAS_FILES
static void inputs_and_outputs_are_checked(void **state)
{
    (void)state;
    write_npy("two.npy", "(2,)", FLOATS(1, 2));
    write_npy("three.npy", "(3,)", FLOATS(1, 2, 3));
    write_npy("pair.npy", "(1, 1, 1, 2)", FLOATS(1, 2));
    write_npy("cut.npy", "(3,)", FLOATS(1, 2));
    static const refusal cases[] = {
        {"--in w=two.npy", 2, "no volume 'w'"},
        {"--in u=two.npy --in u=two.npy", 2, "names 'u' twice"},
        {"--in seed=two.npy", 2, "init would wipe"},
        {"--in u=none.npy", 1, "none.npy"},
        {"--in u=cut.npy --out u=o.npy", 1, "cut.npy"},
        {"--in u=pair.npy", 1, "pair.npy has 2 channels, and 'u' takes 1"},
        {"--in u=two.npy --in v=three.npy", 1, "three.npy is 3x1x1, and two.npy is 2x1x1"},
        {"--in u=two.npy --size 2", 1, "two.npy is 2x1x1, and --size is 2x2x2"},
        {"--size 4 --out w=o.npy", 2, "no volume 'w'"},
        {"--size 4 --out u=o.npy --out v=./o.npy", 2, "./o.npy twice"},
        {"--size 4 --out u=o.npy --type real", 2, "float64"},
        {"--size 4 --out u=o.npy --out v=o.txt", 1, ".png gives a picture"},
        {"--size 4 --out u=o.npy --out v=none/o.nii", 1, "none/o.nii"},
        {"--size 4 --out u=none/o.png", 1, "none/o.png"},
    };
    refuses_all(cases, sizeof cases / sizeof *cases);
}

static void a_plain_kernel_gets_volumes_of_one_size(void **state)
{
    (void)state;
    write_file("p.cl", "kernel void p(global float *u, global const float *v) { u[0] = v[0]; }\n");
    write_npy("two.npy", "(2,)", FLOATS(1, 2));
    is_refused("run p.cl --in v=two.npy --size 64", 1, "sizes disagree");
}

static void a_broken_promise_fails_when_checked(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("r.cl", "reach(1) stencil r(inout float u, int by = 2) { u = u(by,0,0); }\n");
    write_file("kept.npy", "older");
    is_refused("run r.cl --size 8 --checked --out u=kept.npy", 1, "reach");
    char *kept = read_file("kept.npy", NULL);
    assert_string_equal(kept, "older");
    free(kept);
}
#else
static void files_are_refused_with_the_reason(void **state)
{
    (void)state;
    static const refusal cases[] = {
        {"--in u=a.npy", 1, "a.npy: this voxslab was built without files"},
        {"--size 4 --out u=b.png", 1, "b.png: this voxslab was built without files"},
    };
    refuses_all(cases, sizeof cases / sizeof *cases);
    assert_json(succeeds("run g.cl --size 4 --set rate=1 --json").out, "steps", "1");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(names_and_values_are_checked),
        TEST(a_faulty_file_is_named),
#if HAS_FILES
        TEST(inputs_and_outputs_are_checked),
        TEST(a_plain_kernel_gets_volumes_of_one_size),
        TEST(a_broken_promise_fails_when_checked),
#else
        TEST(files_are_refused_with_the_reason),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
