// The cache on disk. Three OpenCL calls are wrapped, to see and to change what the driver does.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../common/device.h"
#include "device/loader.h"
#include "support/hash.h"

enum { BLOCK = 4096 };

static const char source[] =
    "stencil add(inout float u) { u += 3.0f; }\n"
    "kernel void put(global float *u) { if (all(vxs_pos == 0)) u[0] = 7.0f; }\n";

static char *own_path;
static vxs_cl_functions real;
static int binaries_seen, warnings;
static bool rejects_binaries, has_new_driver, shows_pocl;

static cl_program CL_API_CALL from_binary(cl_context context, cl_uint num_devices,
                                          const cl_device_id *device_list, const size_t *lengths,
                                          const unsigned char **binaries, cl_int *binary_status,
                                          cl_int *errcode_ret)
{
    binaries_seen++;
    *errcode_ret = CL_INVALID_BINARY;
    return rejects_binaries
               ? NULL
               : real.clCreateProgramWithBinary(context, num_devices, device_list, lengths,
                                                binaries, binary_status, errcode_ret);
}

static cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info param_name,
                                      size_t param_value_size, void *param_value,
                                      size_t *param_value_size_ret)
{
    const cl_int error = real.clGetDeviceInfo(device, param_name, param_value_size, param_value,
                                              param_value_size_ret);
    if (has_new_driver && param_name == CL_DRIVER_VERSION && param_value)
        *(char *)param_value = '~';
    return error;
}

// Under another name PoCL loses its quirks, and its binaries are saved at once as any driver's are.
static cl_int CL_API_CALL platform_info(cl_platform_id platform, cl_platform_info param_name,
                                        size_t param_value_size, void *param_value,
                                        size_t *param_value_size_ret)
{
    const cl_int error = real.clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                                param_value_size_ret);
    char *name = param_name == CL_PLATFORM_NAME && !error ? param_value : NULL;
    if (name && strstr(name, "Portable Computing Language"))
        name[0] = shows_pocl ? 'P' : 'p';
    return error;
}

static void wrap_the_driver(void)
{
    assert_ok(vxs_loader_open());
    real = vxs_cl;
    vxs_cl.clCreateProgramWithBinary = from_binary;
    vxs_cl.clGetDeviceInfo = device_info;
    vxs_cl.clGetPlatformInfo = platform_info;
}

static void count_warnings(void *user, uint32_t level, const char *message)
{
    (void)user;
    if (level == VXS_LOG_WARNING && strstr(message, "cannot write to the cache folder")) {
        fprintf(stderr, "%s\n", message);
        warnings++;
    }
}

// Does all that a new process would, from the context to a result. Returns the number of programs
// that were compiled, or -1 if the result is not `want`.
static int start_with(vxs_context_desc desc, const char *text, const char *name, float want)
{
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel;
    float got = 0;
    binaries_seen = warnings = 0;
    desc.log = count_warnings;
    const bool failed =
        vxs_context_create(&desc, &ctx) || (text && vxs_context_load_source(ctx, "test", text)) ||
        vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 16, .storage = VXS_STORAGE_BUFFER), &u) ||
        vxs_kernel_create(ctx, name, &kernel) || vxs_kernel_set_volume(kernel, "u", u) ||
        vxs_kernel_run(kernel, 1) || vxs_volume_get(u, 0, 0, 0, 0, &got);
    if (failed)
        fprintf(stderr, "%s\n", vxs_last_error());
    const int compilations = (int)vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
    vxs_context_destroy(ctx);
    return failed || got != want ? -1 : compilations;
}

static int start(const char *folder)
{
    return start_with(*VXS_CONTEXT_DESC(.cache_dir = folder), source, "add", 3);
}

static size_t count(const char *pattern)
{
    return find_paths(pattern)->count;
}

static const char *largest_entry(void)
{
    const path_list *found = find_paths("cache/*.vxs");
    assert_true(found->count > 0);
    const char *largest = found->paths[0];
    for (size_t i = 1; i < found->count; i++)
        if (facts_of(found->paths[i]).bytes > facts_of(largest).bytes)
            largest = found->paths[i];
    return largest;
}

// The values are those of Python's hashlib.blake2b(digest_size=32).
static void the_hash_is_blake2b(void **state)
{
    (void)state;
    static const struct {
        size_t length;
        const char *digest;
    } cases[] = {
        {0, "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8"},
        {3, "b316f3683ac87007461037a8ff6547de35618800044bb3a4e98b3560c92c3794"},
        {128, "14696d2a98d9f8a280da8b132b1045b345e1033759c6b02fcc4ee885c8ae7c37"},
        {129, "3934215260b1039be9d9d2b073b059bcd50120c327a22af93eb4d98cf821c14c"},
        {1000, "6ac4bea923678eb024090384d6e767b5870f849057dc19b172d8d9f2df30bf8e"},
    };
    uint8_t data[1000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)(i * 7);
    for (size_t i = 0; i < REF_COUNT(cases); i++) {
        const size_t first = cases[i].length / 3;
        vxs_hash hash = vxs_hash_begin();
        vxs_hash_add(&hash, data, first);
        vxs_hash_add(&hash, data + first, cases[i].length - first);
        const vxs_digest digest = vxs_hash_end(&hash);
        char hex[2 * sizeof digest + 1];
        for (size_t b = 0; b < sizeof digest; b++)
            snprintf(hex + 2 * b, 3, "%02x", digest.bytes[b]);
        assert_string_equal(hex, cases[i].digest);
    }
}

static void a_second_start_compiles_nothing(void **state)
{
    (void)state;
    const char *folder = temp_path("my caches/Jörg");
    assert_int_equal(start(folder), 2);
    assert_int_equal(start(folder), 0);
    assert_int_equal(binaries_seen, 1); // The stencil, and not the whole file.
    if (!IS_WINDOWS) {
        assert_int_equal(facts_of(folder).permissions, 0700);
        assert_int_equal(facts_of(temp_path("my caches")).permissions, 0700);
    }

    const vxs_context_desc desc = *VXS_CONTEXT_DESC(.cache_dir = folder);
    assert_int_equal(start_with(desc, source, "put", 7), 1);
    assert_int_equal(start_with(desc, source, "put", 7), 0);
}

static void pocl_is_asked_for_a_binary_only_in_steady_use(void **state)
{
    (void)state;
    enum { STARTS = 33 };
    int compilations[STARTS], binaries[STARTS];
    uint64_t bytes[STARTS];
    shows_pocl = true;
    const bool is_pocl = strstr(vxs_context_device(open_context(NULL))->platform, "Portable Comp");
    for (int i = 0; i < STARTS; i++) {
        compilations[i] = start(temp_path("cache"));
        binaries[i] = binaries_seen;
        bytes[i] = facts_of(largest_entry()).bytes;
    }
    shows_pocl = false;
    const int last_without = is_pocl ? STARTS - 2 : 0;
    for (int i = 0; i < STARTS; i++) {
        assert_int_equal(compilations[i], i ? 0 : 2);
        assert_int_equal(binaries[i], i > last_without);
        assert_int_equal(bytes[i] > 200, i >= last_without);
    }
}

static void a_faulty_file_is_refused_every_time(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = temp_path("cache")));
        assert_refused(vxs_context_load_source(ctx, "bad", "stencil f(out float u) { u = typo; }"),
                       VXS_ERR_COMPILE, "typo");
    }
}

static void a_new_driver_option_or_include_rebuilds(void **state)
{
    (void)state;
    skip_unless_full();
    const char *folder = temp_path("cache");
    assert_int_equal(start(folder), 2);
    has_new_driver = true;
    const int compilations = start(folder);
    has_new_driver = false;
    assert_int_equal(compilations, 2);
    assert_int_equal(binaries_seen, 0);
    assert_int_equal(
        start_with(*VXS_CONTEXT_DESC(.cache_dir = folder, .fast_math = 1), source, "add", 3), 2);

    const char *path = write_file("k.cl", "#include \"n.h\"\nstencil f(out float u) { u = N; }");
    const vxs_context_desc desc = *VXS_CONTEXT_DESC(.cache_dir = folder, .kernel_path = path);
    write_file("n.h", "#define N 1");
    assert_int_equal(start_with(desc, NULL, "f", 1), 2);
    write_file("n.h", "#define N 2");
    assert_int_equal(start_with(desc, NULL, "f", 2), 2);
}

// Ways to damage a cache entry. SHARED and PIPE exist only on POSIX systems.
enum { EMPTY, HALF, SHORT, LONG, ZEROED, OTHER_VERSION, OTHER_KEY, SHARED, PIPE, DAMAGES };

static void damage(const char *path, int kind)
{
    static const char zeros[64];
    const uint64_t size = facts_of(path).bytes;
    const uint64_t sizes[] = {
        [EMPTY] = 0, [HALF] = size / 2, [SHORT] = size - 8, [LONG] = size + 1};
    if (kind <= LONG)
        resize_file(path, sizes[kind]);
    else if (kind == ZEROED)
        overwrite(path, 80, zeros, sizeof zeros); // The start of the binary.
    else if (kind == OTHER_VERSION)
        overwrite(path, 7, "\x7f", 1);
    else if (kind == OTHER_KEY)
        overwrite(path, 16, zeros, sizeof(vxs_digest));
    else if (kind == SHARED)
        assert_int_equal(chmod(path, 0666), 0);
    else
        assert_true(unlink(path) == 0 && make_pipe(path));
}

static void damaged_entries_never_reach_the_driver(void **state)
{
    (void)state;
    const char *folder = temp_path("cache");
    assert_int_equal(start(folder), 2);
    for (int kind = 0; kind < (IS_WINDOWS ? SHARED : DAMAGES); kind++) {
        damage(largest_entry(), kind);
        assert_int_equal(start(folder), 1);
        assert_int_equal(binaries_seen, 0);
        assert_int_equal(start(folder), 0);
    }
}

static void a_rejected_binary_falls_back_to_source(void **state)
{
    (void)state;
    const char *folder = temp_path("cache");
    assert_int_equal(start(folder), 2);
    rejects_binaries = true;
    const int compilations = start(folder);
    rejects_binaries = false;
    assert_int_equal(compilations, 1);
    assert_int_equal(binaries_seen, 1);
}

static void eight_processes_share_an_empty_cache(void **state)
{
    (void)state;
    skip_unless_full();
    const char *folder = temp_path("cache");
    const char *const argv[] = {own_path, folder, NULL};
    pid_t children[8];
    for (size_t i = 0; i < REF_COUNT(children); i++)
        children[i] = start_program(argv, NULL, NULL);
    int failures = 0;
    for (size_t i = 0; i < REF_COUNT(children); i++)
        failures += wait_for(children[i]) != 0;
    assert_int_equal(failures, 0);
    assert_int_equal(count("cache/*"), 2);
    assert_int_equal(start(folder), 0);
}

static void a_folder_that_cannot_be_created_warns_once(void **state)
{
    (void)state;
    assert_int_equal(start(write_file("file", "mine")), 2);
    assert_int_equal(warnings, 1);
    assert_int_equal(start(temp_path("file/below")), 2);
    assert_int_equal(warnings, 1);
    assert_int_equal(facts_of(temp_path("file")).bytes, 4);
}

static void a_read_only_folder_is_still_read(void **state)
{
    (void)state;
    skip_on_windows("the read-only mark does not protect a folder on Windows");
    const char *folder = temp_path("cache");
    assert_int_equal(start(folder), 2);
    assert_int_equal(chmod(folder, 0500), 0);
    const int expected_warnings = access(folder, W_OK) != 0; // Root may write anyway.
    const int compilations =
        start_with(*VXS_CONTEXT_DESC(.cache_dir = folder), source, "add,put", 7);
    assert_int_equal(chmod(folder, 0700), 0);
    assert_int_equal(compilations, 1);
    assert_int_equal(warnings, expected_warnings);
}

static const char *add_file(const char *name, uint64_t bytes, long age)
{
    const char *path = write_file(name, "");
    resize_file(path, bytes);
    set_age(path, age);
    return path;
}

static const char *add_entry(int number, const char *suffix, uint64_t bytes, long age)
{
    char name[128];
    snprintf(name, sizeof name, "cache/%064d.vxs%s", number, suffix);
    return add_file(name, bytes, age);
}

static void eviction_takes_the_least_recently_used_of_our_own(void **state)
{
    (void)state;
    enum { LIMIT = 16 << 20 };
    const char *folder = temp_path("cache");
    assert_int_equal(start(folder), 2);
    const path_list *found = find_paths("cache/*");
    for (size_t i = 0; i < found->count; i++)
        set_age(found->paths[i], 9000);
    const char *const kept[] = {add_file("cache/notes.vxs", LIMIT, 9999),
                                add_entry(1, ".copy", LIMIT, 9999),
                                add_entry(2, "", LIMIT / 2, 1000)};
    const char *const evicted[] = {add_entry(3, ".draft-abcdef", BLOCK, 3000),
                                   add_entry(4, "", LIMIT / 2, 2000)};

    const vxs_context_desc desc = *VXS_CONTEXT_DESC(.cache_dir = folder, .max_cache = LIMIT);
    assert_int_equal(start_with(desc, source, "add,put", 7), 1);
    for (size_t i = 0; i < REF_COUNT(kept); i++)
        assert_int_equal(access(kept[i], F_OK), 0);
    for (size_t i = 0; i < REF_COUNT(evicted); i++)
        assert_int_equal(access(evicted[i], F_OK), -1);
    assert_int_equal(start_with(desc, source, "add,put", 7), 0);
}

static void an_entry_larger_than_the_limit_is_not_kept(void **state)
{
    (void)state;
    vxs_context_desc desc = *VXS_CONTEXT_DESC(.cache_dir = temp_path("cache"), .max_cache = 100);
    assert_int_equal(start_with(desc, source, "add", 3), 2);
    assert_int_equal(count("cache/*"), 0);
    desc.max_cache = BLOCK;
    assert_int_equal(start_with(desc, source, "add", 3), 2);
    assert_int_equal(count("cache/*"), 1);
}

static void the_environment_names_the_default_folder(void **state)
{
    (void)state;
    set_variable(IS_WINDOWS ? "LOCALAPPDATA" : "XDG_CACHE_HOME", temp_path("xdg"));
    set_variable("VOXSLAB_CACHE_DIR", temp_path("named"));
    assert_int_equal(start("off"), 2);
    assert_int_equal(count("named") + count("xdg/voxslab"), 0);
    assert_int_equal(access("off", F_OK), -1);
    assert_int_equal(start(NULL), 2);
    assert_int_equal(count("named/*"), 2);

    set_variable("VOXSLAB_CACHE_DIR", NULL);
    assert_int_equal(start(NULL), 2);
    assert_int_equal(count("xdg/voxslab/*"), 2);
    if (IS_WINDOWS)
        return;
    set_variable("HOME", temp_path("home"));
    set_variable("XDG_CACHE_HOME", "relative");
    assert_int_equal(start(NULL), 2);
    assert_int_equal(count("home/.cache/voxslab/*") + count("home/Library/*/*/*"), 2);
}

static void unused_fields_must_be_zero(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = "off"));
    assert_ok(vxs_context_load_source(ctx, "test", source));
    vxs_kernel *kernel = make_kernel(ctx, "add", NULL);
    assert_refused(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.unused = 1)), VXS_ERR_INVALID,
                   "unused must be zero");
    assert_refused(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.tune = 3)), VXS_ERR_INVALID,
                   "tune 3");
}

// With a folder as its argument, this is one of the eight processes.
int main(int argc, char **argv)
{
    wrap_the_driver();
    if (argc == 2)
        return start(argv[1]) < 0 || warnings;
    own_path = full_path(argv[0]);
    const struct CMUnitTest tests[] = {
        TEST(the_hash_is_blake2b),
        TEST(a_second_start_compiles_nothing),
        TEST(pocl_is_asked_for_a_binary_only_in_steady_use),
        TEST(a_faulty_file_is_refused_every_time),
        TEST(a_new_driver_option_or_include_rebuilds),
        TEST(damaged_entries_never_reach_the_driver),
        TEST(a_rejected_binary_falls_back_to_source),
        TEST(eight_processes_share_an_empty_cache),
        TEST(a_folder_that_cannot_be_created_warns_once),
        TEST(a_read_only_folder_is_still_read),
        TEST(eviction_takes_the_least_recently_used_of_our_own),
        TEST(an_entry_larger_than_the_limit_is_not_kept),
        TEST(unused_fields_must_be_zero),
        TEST(the_environment_names_the_default_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
