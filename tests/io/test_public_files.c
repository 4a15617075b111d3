// Files that other programs wrote, against what their own readers make of them. The folder
// VOXSLAB_TEST_VOLUMES holds the files, and the tables expected.tsv and weighted.tsv.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

enum { PATH, NX, NY, NZ, CHANNELS, FRAMES, DTYPE, SX, MIN = SX + 3, MAX, MEAN, PROBE, COLUMNS };
enum { WEIGHTED_MEAN = 1, PATH_SIZE = 4096 };

static char *folder;

static const char *in_folder(const char *name)
{
    static char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void expect_cell(double got, const char *cell, double tolerance)
{
    const double want = strtod(cell, NULL); // "-" gives 0, which also means unknown to us.
    expect_near(got, want, tolerance * fabs(want));
}

// All frames as doubles, which hold every sample of these files.
typedef struct whole_file {
    vxs_file_info info;
    double spacing[3], *values;
    size_t count;
} whole_file;

static whole_file load_whole(const char *name)
{
    vxs_reader_desc desc = VXS_READER_DESC_INIT;
    if (strcmp(name, "raw/BrainProtonDensity3Slices.raw") == 0)
        desc = *VXS_READER_DESC(.raw_size = {181, 217, 3}, .raw_type = VXS_UINT8);
    vxs_reader *reader;
    assert_ok(vxs_reader_open(in_folder(name), &desc, &reader));
    const vxs_file_info *info = vxs_reader_describe(reader);
    whole_file file = {.info = *info};
    memcpy(file.spacing, info->geometry->spacing, sizeof file.spacing);
    file.count = (size_t)info->nx * info->ny * info->nz * info->channels * info->frames;
    file.values = calloc(file.count, sizeof *file.values);
    assert_ok(vxs_reader_read_as(reader, info->nz * info->frames, VXS_FLOAT64, file.values));
    vxs_reader_destroy(reader);
    return file;
}

static void check_statistics(const whole_file *file, const char *const row[COLUMNS])
{
    const vxs_file_info *info = &file->info;
    const uint32_t axes[] = {info->nx, info->ny, info->nz, info->channels, info->frames};
    for (size_t i = 0; i < COUNT(axes); i++)
        expect_cell(axes[i], row[NX + i], 0);
    assert_string_equal(vxs_sample_type_name(info->type), row[DTYPE]);
    for (int axis = 0; axis < 3; axis++)
        expect_cell(file->spacing[axis], row[SX + axis], 1e-6);

    double min = INFINITY, max = -INFINITY, sum = 0, count = 0;
    for (size_t i = 0; i < file->count / info->frames; i++) {
        if (isnan(file->values[i]))
            continue;
        min = fmin(min, file->values[i]);
        max = fmax(max, file->values[i]);
        sum += file->values[i];
        count++;
    }
    const size_t probe = info->nx / 3 + info->nx * (info->ny / 2 + info->ny * (info->nz / 4));
    const double tolerance = 1e-9;
    expect_cell(min, row[MIN], tolerance);
    expect_cell(max, row[MAX], tolerance);
    expect_cell(sum / count, row[MEAN], tolerance);
    expect_cell(file->values[probe * info->channels], row[PROBE], tolerance);
}

static void check_weighted(const whole_file *file, const char *const row[COLUMNS])
{
    const size_t channels = file->info.channels;
    const size_t voxels = file->count / channels / file->info.frames;
    double sum = 0;
    for (size_t i = 0; i < file->count; i++) {
        const size_t voxel = i % voxels, c = i / voxels % channels, frame = i / voxels / channels;
        const double value = file->values[(frame * voxels + voxel) * channels + c];
        const size_t residue = i % 251;
        sum += isnan(value) ? 0 : value * (double)(residue * residue * residue % 251);
    }
    expect_cell(sum / (double)file->count, row[WEIGHTED_MEAN], 1e-9);
}

static void check_table(const char *name, void (*check)(const whole_file *, const char *const *))
{
    static char table[1 << 16];
    if (!folder)
        skip_because("VOXSLAB_TEST_VOLUMES names no folder");
    const size_t size = read_bytes(in_folder(name), table, sizeof table - 1);
    assert_true(size < sizeof table - 1);
    table[size] = '\0';

    size_t checked = 0;
    char *lines, *cells;
    for (char *line = strtok_r(table, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        const char *row[COLUMNS];
        for (int i = 0; i < COLUMNS; i++) {
            const char *cell = strtok_r(i ? NULL : line, "\t", &cells);
            row[i] = cell ? cell : "";
        }
        if (line == table) // The names of the columns.
            continue;
        const char *format = vxs_path_format(row[PATH]);
        const bool is_left_out = format && strcmp(format, "tiff") == 0 && !READS_TIFF;
        print_message("# %s%s\n", row[PATH], is_left_out ? ": left out, as TIFF is not built" : "");
        if (is_left_out)
            continue;
        whole_file file = load_whole(row[PATH]);
        check(&file, row);
        free(file.values);
        checked++;
    }
    assert_true(checked > 0);
}

static void shapes_and_statistics_match(void **state)
{
    (void)state;
    check_table("expected.tsv", check_statistics);
}

static void every_value_is_in_its_place(void **state)
{
    (void)state;
    check_table("weighted.tsv", check_weighted);
}

int main(void)
{
    const char *given = getenv("VOXSLAB_TEST_VOLUMES");
    if (given && *given && !(folder = full_path(given))) {
        perror(given);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        TEST(shapes_and_statistics_match),
        TEST(every_value_is_in_its_place),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(folder);
    return failures;
}
