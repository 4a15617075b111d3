// `voxslab bench`: its rows, their sizes, and the table that it prints.
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench_case.h"
#include "json.h"
#include "names.h"
#include "options.h"
#include "report.h"

#define BUFFER VXS_STORAGE_BUFFER
#define IMAGE VXS_STORAGE_IMAGE
#define WRAP VXS_BOUNDARY_WRAP

// Yardsticks come first, so that each row can be printed with its ratios as soon as it is done.
static const bench_row rows[] = {
    // Name, runner, stencil, channels, storage, boundary, fuse, odd size.
    {"copy", &bench_copy, &bench_identity, 1, BUFFER, WRAP, 1, false},
    {"naive", &bench_naive, &bench_heat, 1, BUFFER, WRAP, 1, false},
    {"native", &bench_native, &bench_heat, 1, IMAGE, WRAP, 1, false},
    {"native-rgba", &bench_native, &bench_heat_rgba, 4, IMAGE, WRAP, 1, false},
    {"buffer-wrap", &bench_voxslab, &bench_heat, 1, BUFFER, WRAP, 1, false},
    {"buffer-odd", &bench_voxslab, &bench_heat, 1, BUFFER, WRAP, 1, true},
    {"buffer-reflect", &bench_voxslab, &bench_heat, 1, BUFFER, VXS_BOUNDARY_REFLECT, 1, false},
    {"buffer-nearest", &bench_voxslab, &bench_heat, 1, BUFFER, VXS_BOUNDARY_NEAREST, 1, false},
    {"buffer-mirror", &bench_voxslab, &bench_heat, 1, BUFFER, VXS_BOUNDARY_MIRROR, 1, false},
    {"buffer-constant", &bench_voxslab, &bench_heat, 1, BUFFER, VXS_BOUNDARY_CONSTANT, 1, false},
    {"image", &bench_voxslab, &bench_heat, 1, IMAGE, WRAP, 1, false},
    {"texture-rgba", &bench_voxslab, &bench_heat_rgba, 4, IMAGE, WRAP, 1, false},
};

enum {
    MIN_SIDE = 16,
    MAX_SIDE = 2048,     // The largest 3D image that OpenCL promises.
    CPU_IMAGE_SIDE = 128 // A CPU emulates images, about 100 times slower than it reads buffers.
};

typedef struct settings {
    common_options common;
    uint32_t side, steps;
    const char *only;
} settings;

typedef struct result {
    bench_row row;
    bench_case measured;
    const char *skipped;       // The reason, or NULL.
    double to_copy, to_native; // NaN without that yardstick.
} result;

typedef struct benchmark {
    settings settings;
    vxs_context *ctx;
    result results[BENCH_LENGTH(rows)];
    size_t count;
} benchmark;

static bool name_matches(const char *name, const char *list)
{
    for (;;) {
        const size_t length = strcspn(list, ",");
        for (const char *at = name; length > 0 && *at; at++) {
            if (strncmp(at, list, length) == 0)
                return true;
        }
        if (!list[length])
            return false;
        list += length + 1;
    }
}

static bool is_selected(const settings *s, const bench_row *row)
{
    const uint32_t storage = s->common.storage;
    if (storage != VXS_STORAGE_AUTO && (storage == BUFFER) != (row->storage == BUFFER))
        return false;
    return !s->only || name_matches(row->name, s->only);
}

static int check_selection(const settings *s)
{
    phrase names = {{0}};
    for (size_t i = 0; i < BENCH_LENGTH(rows); i++) {
        if (is_selected(s, &rows[i]))
            return EXIT_DONE;
        phrase_add(&names, rows[i].name);
    }
    return fail_usage("--only '%s' selects no row%s; the rows are %s", s->only,
                      s->common.storage == VXS_STORAGE_AUTO ? "" : " of that storage", names.text);
}

// The same test for every runner, so that rows that are compared get the same size.
static bool fits(const vxs_device_info *device, const bench_row *row, uint64_t side)
{
    const uint64_t bytes = sizeof(float) * row->channels * side * side * side;
    const uint64_t padded = bytes + bytes / 16;
    if (padded > device->max_alloc || 2 * padded > device->max_memory - device->max_memory / 8)
        return false;
    const uint64_t texels_a_row = (side * row->channels + 3) / 4;
    return row->storage == BUFFER ||
           (device->max_image_width / texels_a_row) * (device->max_image_height / side) >= side;
}

static void choose_size(const benchmark *b, const bench_row *row, uint32_t size[3])
{
    const vxs_device_info *device = vxs_context_device(b->ctx);
    uint32_t side = b->settings.side;
    if (device->type == VXS_DEVICE_CPU && row->storage != BUFFER && side > CPU_IMAGE_SIDE)
        side = CPU_IMAGE_SIDE;
    while (side / 2 >= MIN_SIDE && !fits(device, row, side))
        side /= 2;
    size[0] = row->odd_size ? side - 3 : side;
    size[1] = row->odd_size ? side + 3 : side;
    size[2] = row->odd_size ? side - 11 : side;
}

static const char *find_obstacle(const bench_case *c)
{
    if (c->row->storage != BUFFER && vxs_context_device(c->ctx)->max_image_width == 0)
        return "the device has no images";
    return c->row->runner->obstacle ? c->row->runner->obstacle(c) : NULL;
}

// The voxels a second of a yardstick, or NaN if it has not run.
static double yardstick(const benchmark *b, const bench_runner *runner, uint32_t channels)
{
    for (const result *r = b->results; r < b->results + b->count; r++) {
        if (r->row.runner == runner && r->row.channels == channels && !r->skipped)
            return r->measured.voxels_per_second;
    }
    return NAN;
}

static vxs_status run_row(benchmark *b, const bench_row *row)
{
    result *r = &b->results[b->count++];
    r->row = *row;
    if (row->storage == IMAGE && b->settings.common.storage == VXS_STORAGE_STRIP)
        r->row.storage = VXS_STORAGE_STRIP;
    bench_case *c = &r->measured;
    *c = (bench_case){.row = &r->row, .ctx = b->ctx, .steps = b->settings.steps};
    choose_size(b, row, c->size);
    r->skipped = find_obstacle(c);
    if (r->skipped)
        return VXS_OK;

    const vxs_status status = bench_measure(c);
    r->to_copy = c->voxels_per_second * row->channels / yardstick(b, &bench_copy, 1);
    r->to_native = c->voxels_per_second / yardstick(b, &bench_native, row->channels);
    return status;
}

// Each voxel counts as one read and one write.
static double gigabytes_per_second(const result *r)
{
    return r->measured.voxels_per_second * r->row.channels * 2 * sizeof(float) / 1e9;
}

static void print_heading(const vxs_device_info *device)
{
    printf("Device: %s (%s, %s, driver %s)\n", device->name, device_type_name(device->type),
           device->platform, device->driver_version);
    printf("7-point heat on random float32 data, one step a pass. Medians of verified runs.\n"
           "copy, naive and native (image3d_t) are raw OpenCL; the other rows are voxslab.\n\n");
    printf("%-16s %-14s %5s %8s %7s %6s %7s %6s  %s\n", "Row", "Size", "Steps", "Gcell/s", "GB/s",
           "/copy", "/native", "Spread", "Method");
    fflush(stdout);
}

static void print_ratio(int width, double ratio)
{
    if (isnan(ratio))
        printf(" %*s", width, "-");
    else
        printf(" %*.2f", width, ratio);
}

static void print_result(const result *r)
{
    const bench_case *c = &r->measured;
    if (r->skipped) {
        printf("%-16s skipped: %s\n", r->row.name, r->skipped);
    } else {
        printf("%-16s %-14s %5u %8.3f %7.1f", r->row.name, size_text(c->size).text, c->steps,
               c->voxels_per_second / 1e9, gigabytes_per_second(r));
        print_ratio(6, r->to_copy);
        print_ratio(7, r->to_native);
        printf(" %5.0f%%  %s\n", 100 * c->spread, c->method);
    }
    fflush(stdout);
}

static void write_result(json_writer *json, const result *r)
{
    const bench_case *c = &r->measured;
    json_open_object(json, NULL);
    json_string(json, "name", r->row.name);
    if (r->skipped) {
        json_string(json, "skipped", r->skipped);
    } else {
        json_size(json, "size", c->size);
        json_uint(json, "channels", r->row.channels);
        json_uint(json, "steps", c->steps);
        json_number(json, "gcells_per_second", c->voxels_per_second / 1e9);
        json_number(json, "gigabytes_per_second", gigabytes_per_second(r));
        json_number(json, "ratio_to_copy", r->to_copy);
        json_number(json, "ratio_to_native", r->to_native);
        json_number(json, "spread", c->spread);
        json_string(json, "method", c->method);
    }
    json_close(json);
}

static void print_json(const benchmark *b)
{
    const vxs_device_info *device = vxs_context_device(b->ctx);
    json_writer json = json_begin(stdout);
    json_string(&json, "device", device->name);
    json_string(&json, "device_type", device_type_name(device->type));
    json_string(&json, "platform", device->platform);
    json_string(&json, "driver_version", device->driver_version);
    json_open_list(&json, "rows");
    for (size_t i = 0; i < b->count; i++)
        write_result(&json, &b->results[i]);
    json_end(&json);
}

static int run_rows(benchmark *b)
{
    const bool json = b->settings.common.json;
    if (!json)
        print_heading(vxs_context_device(b->ctx));
    for (const bench_row *row = rows; row < rows + BENCH_LENGTH(rows); row++) {
        if (row->runner != &bench_copy && !is_selected(&b->settings, row))
            continue;
        if (run_row(b, row) != VXS_OK)
            return fail("row %s: %s", row->name, vxs_last_error());
        if (!json)
            print_result(&b->results[b->count - 1]);
    }
    if (json)
        print_json(b);
    return EXIT_DONE;
}

int bench_command(int argc, char **argv)
{
    benchmark b = {.settings.side = 512};
    settings *s = &b.settings;
    const option options[] = {
        {.name = "size",
         .value = "N",
         .read = read_uint32,
         .target = &s->side,
         .min = MIN_SIDE,
         .max = MAX_SIDE,
         .help = "the cube's side (default 512); halved for a row that does not fit"},
        {.name = "only",
         .value = "TEXT[,TEXT]",
         .read = read_text,
         .target = &s->only,
         .help = "run the copy, and the rows with TEXT in their name"},
        {.name = "steps",
         .value = "N",
         .read = read_uint32,
         .target = &s->steps,
         .min = 1,
         .help = "steps in one timing (default 100, or fewer on a slow device)"},
        {0},
    };
    command_line line = {
        .usage = "bench [OPTION...]",
        .summary = "Times voxslab beside a plain copy and hand-written OpenCL, and checks every\n"
                   "result. On a CPU the image rows have a side of at most 128. --storage keeps\n"
                   "the rows of that storage.",
        .options = options,
    };
    int status;
    if (!options_parse(&line, &s->common, argc, argv, &status))
        return status;
    status = check_selection(s);
    if (status != EXIT_DONE)
        return status;

    const vxs_context_desc desc = options_context_desc(&s->common);
    if (vxs_context_create(&desc, &b.ctx) != VXS_OK)
        return fail_library();
    status = run_rows(&b);
    vxs_context_destroy(b.ctx);
    return status;
}
