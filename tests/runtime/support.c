#include "support.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

extern char **environ;

const uint32_t schedules[SCHEDULES] = {VXS_SCHEDULE_DIRECT, VXS_SCHEDULE_VECTOR, VXS_SCHEDULE_ROWS};
const uint32_t storages[STORAGES] = {VXS_STORAGE_BUFFER, VXS_STORAGE_IMAGE};

enum { MAX_CONTEXTS = 16 };
static vxs_context *contexts[MAX_CONTEXTS];
static size_t context_count;
static void *blocks[1024];
static size_t block_count;
static char folder[512];

static void *allocate(size_t bytes)
{
    assert_true(block_count < REF_COUNT(blocks));
    void *block = calloc(bytes, 1);
    assert_non_null(block);
    return blocks[block_count++] = block;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

int clean_up(void **state)
{
    (void)state;
    while (context_count)
        vxs_context_destroy(contexts[--context_count]);
    while (block_count)
        free(blocks[--block_count]);
    const int result = folder[0] ? nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : 0;
    folder[0] = '\0';
    return result;
}

vxs_context *open_context(const vxs_context_desc *desc)
{
    assert_true(context_count < MAX_CONTEXTS);
    assert_ok(vxs_context_create(desc, &contexts[context_count]));
    return contexts[context_count++];
}

vxs_context *open_with_source(const char *source)
{
    vxs_context *ctx = open_context(NULL);
    assert_ok(vxs_context_load_source(ctx, "test", source));
    return ctx;
}

bool has_images(const vxs_context *ctx)
{
    return vxs_context_device(ctx)->max_image_width > 0;
}

void skip_without_images(const vxs_context *ctx)
{
    if (!has_images(ctx))
        skip();
}

void skip_on_an_interpreter(const vxs_context *ctx)
{
    if (strstr(vxs_context_device(ctx)->platform, "Oclgrind"))
        skip();
}

vxs_volume *make_volume(vxs_context *ctx, const vxs_volume_desc *desc)
{
    vxs_volume *vol;
    assert_ok(vxs_volume_create(ctx, desc, &vol));
    return vol;
}

vxs_volume *make_buffer(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz)
{
    return make_volume(
        ctx, VXS_VOLUME_DESC(.nx = nx, .ny = ny, .nz = nz, .storage = VXS_STORAGE_BUFFER));
}

vxs_kernel *make_kernel(vxs_context *ctx, const char *sequence, vxs_volume *u)
{
    vxs_kernel *kernel;
    assert_ok(vxs_kernel_create(ctx, sequence, &kernel));
    if (u)
        assert_ok(vxs_kernel_set_volume(kernel, "u", u));
    return kernel;
}

float voxel(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z)
{
    float value;
    assert_ok(vxs_volume_get(vol, x, y, z, 0, &value));
    return value;
}

size_t value_count(const vxs_volume *vol)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    return (size_t)info->nx * info->ny * info->nz * info->channels;
}

void fill_with_ramp(vxs_volume *vol)
{
    const size_t count = value_count(vol);
    float *values = allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)i;
    assert_ok(vxs_volume_write(vol, NULL, values));
}

float *read_all(vxs_volume *vol)
{
    float *values = allocate(value_count(vol) * sizeof *values);
    assert_ok(vxs_volume_read(vol, NULL, values));
    return values;
}

static char *join_with_folder(const char *name)
{
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/voxslab-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
    }
    const size_t capacity = strlen(folder) + strlen(name) + 2;
    char *path = allocate(capacity);
    snprintf(path, capacity, "%s/%s", folder, name);
    return path;
}

const char *temp_path(const char *name)
{
    return join_with_folder(name);
}

const char *write_file(const char *name, const char *content)
{
    char *path = join_with_folder(name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700); // A failure shows when the file is opened.
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    if (file) {
        fputs(content, file);
        assert_int_equal(fclose(file), 0);
    }
    return path;
}

bool run_program(const char *const argv[])
{
    pid_t child;
    int status;
    return posix_spawnp(&child, argv[0], NULL, NULL, (char *const *)argv, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

// Goes to stderr, because cmocka's own output must stay valid TAP.
static void explain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
}

void check_status(vxs_status got, vxs_status want, const char *file, int line)
{
    if (got != want && got != VXS_OK)
        explain("%s:%d: %s\n", file, line, vxs_last_error());
    _assert_int_equal(got, want, file, line);
}

void check_message(const char *part, const char *file, int line)
{
    const bool found = strstr(vxs_last_error(), part) != NULL;
    if (!found)
        explain("%s:%d: no \"%s\" in: %s\n", file, line, part, vxs_last_error());
    _assert_true(found, "the message has the expected text", file, line);
}

void check_same(float got, float want, const char *file, int line)
{
    if (!ref_same(got, want))
        explain("%s:%d: %.9g, not %.9g\n", file, line, got, want);
    _assert_true(ref_same(got, want), "the floats have the same bits", file, line);
}

void check_ramp(vxs_volume *vol, float scale, float offset, const char *file, int line)
{
    const float *values = read_all(vol);
    const size_t count = value_count(vol);
    for (size_t i = 0; i < count; i++)
        check_same(values[i], scale * (float)i + offset, file, line);
}

static int sweep(vxs_context *ctx, const ref_case *test, const ref_config *config,
                 const ref_shapes *shapes)
{
    ref_outcome outcome;
    if (ref_needs_images(test, config) && !has_images(ctx))
        return 0;
    if (ref_sweep(ctx, test, config, shapes, &outcome))
        return 0;
    explain("%s\n", outcome.message);
    return 1;
}

int count_mismatches(vxs_context *native, vxs_context *narrow, const ref_case *test,
                     ref_config config)
{
    int mismatches = sweep(native, test, &config, &ref_awkward_shapes);
    if (narrow && config.volumes[0].storage == VXS_STORAGE_IMAGE)
        mismatches += sweep(narrow, test, &config, &ref_tiled_shapes);
    return mismatches;
}

int count_mismatch(vxs_context *ctx, const ref_case *test, ref_config config)
{
    const uint32_t sizes[1][3] = {{config.size[0], config.size[1], config.size[2]}};
    return sweep(ctx, test, &config, &(ref_shapes){sizes, 1, config.layout});
}
