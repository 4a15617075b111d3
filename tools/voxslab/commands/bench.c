// `voxslab bench`: its options, its rows and their sizes.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/results.h"
#include "cli/names.h"
#include "cli/options.h"
#include "cli/phrase.h"
#include "cli/report.h"
#include "commands/commands.h"

#define BUFFER VXS_STORAGE_BUFFER
#define IMAGE VXS_STORAGE_IMAGE
#define WRAP VXS_BOUNDARY_WRAP
#define REFLECT VXS_BOUNDARY_REFLECT
#define CUBE BENCH_CUBE
#define OPERATION(name, kind, rule)                                                                \
    {                                                                                              \
        "op-" #name, kind, &bench_voxslab_operation, &bench_op_##name, BUFFER, rule, .fuse = 1     \
    }

// Baselines come first, so that each row can be printed with its ratios as soon as it is done.
static const bench_row rows[] = {
    // Name, kind, runner, stencil, storage, boundary, fuse, shape.
    {"copy", BENCH_SINGLE, &bench_copy, &bench_identity, BUFFER, WRAP, 1, CUBE},
    {"naive", BENCH_SINGLE, &bench_naive, &bench_heat, BUFFER, WRAP, 1, CUBE},
    {"native", BENCH_SINGLE, &bench_native, &bench_heat, IMAGE, WRAP, 1, CUBE},
    {"native-rgba", BENCH_SINGLE, &bench_native, &bench_heat_rgba, IMAGE, WRAP, 1, CUBE},
    {"buffer-wrap", BENCH_SINGLE, &bench_voxslab, &bench_heat, BUFFER, WRAP, 1, CUBE},
    {"buffer-odd", BENCH_SINGLE, &bench_voxslab, &bench_heat, BUFFER, WRAP, 1, BENCH_ODD},
    {"buffer-reflect", BENCH_SINGLE, &bench_voxslab, &bench_heat, BUFFER, REFLECT, 1, CUBE},
    {"buffer-nearest", BENCH_SINGLE, &bench_voxslab, &bench_heat, BUFFER, VXS_BOUNDARY_NEAREST, 1,
     CUBE},
    {"buffer-mirror", BENCH_SINGLE, &bench_voxslab, &bench_heat, BUFFER, VXS_BOUNDARY_MIRROR, 1,
     CUBE},
    {"buffer-constant", BENCH_SINGLE, &bench_voxslab, &bench_heat, BUFFER, VXS_BOUNDARY_CONSTANT, 1,
     CUBE},
    {"image", BENCH_SINGLE, &bench_voxslab, &bench_heat, IMAGE, WRAP, 1, CUBE},
    {"texture-rgba", BENCH_SINGLE, &bench_voxslab, &bench_heat_rgba, IMAGE, WRAP, 1, CUBE},

    {"fused-wrap", BENCH_FUSED, &bench_voxslab, &bench_heat, BUFFER, WRAP, 0, CUBE},
    {"fused-reflect", BENCH_FUSED, &bench_voxslab, &bench_heat, BUFFER, REFLECT, 0, CUBE},
    {"fused-odd", BENCH_FUSED, &bench_voxslab, &bench_heat, BUFFER, WRAP, 0, BENCH_ODD},
    {"fused-image", BENCH_FUSED, &bench_voxslab, &bench_heat, IMAGE, WRAP, 0, CUBE},
    {"fused-gray-scott", BENCH_FUSED, &bench_voxslab, &bench_gray_scott, BUFFER, WRAP, 0, CUBE},
    {"fused-dense27", BENCH_FUSED, &bench_voxslab, &bench_dense27, BUFFER, WRAP, 0, CUBE},
    {"fused-fma27", BENCH_FUSED, &bench_voxslab, &bench_dense27_fma, BUFFER, WRAP, 0, CUBE},
    {"fused-wave25", BENCH_FUSED, &bench_voxslab, &bench_wave25, BUFFER, WRAP, 0, CUBE},

    OPERATION(gaussian, BENCH_OPERATION, REFLECT),
    OPERATION(uniform, BENCH_OPERATION, REFLECT),
    OPERATION(median, BENCH_OPERATION, REFLECT),
    OPERATION(maximum, BENCH_OPERATION, REFLECT),
    OPERATION(minimum, BENCH_OPERATION, REFLECT),
    OPERATION(laplace, BENCH_OPERATION, REFLECT),
    OPERATION(gradient, BENCH_OPERATION, REFLECT),
    OPERATION(correlate, BENCH_OPERATION, REFLECT),
    OPERATION(affine, BENCH_OPERATION, VXS_BOUNDARY_CONSTANT),
    OPERATION(histogram, BENCH_REDUCTION, REFLECT),
    OPERATION(sum, BENCH_REDUCTION, REFLECT),

    {"small-bare", BENCH_SMALL, &bench_naive, &bench_heat, BUFFER, WRAP, 1, CUBE},
    {"small-single", BENCH_SMALL, &bench_voxslab, &bench_heat, BUFFER, WRAP, 1, CUBE},
    {"small-default", BENCH_SMALL, &bench_voxslab, &bench_heat, BUFFER, WRAP, 0, CUBE},
    {"small-calls", BENCH_SMALL, &bench_voxslab_calls, &bench_heat, BUFFER, WRAP, 0, CUBE},

    {"upload-pinned", BENCH_UPLOAD, &bench_pinned, &bench_identity, BUFFER, WRAP, 1, CUBE},
    {"upload-buffer", BENCH_UPLOAD, &bench_voxslab_transfer, &bench_identity, BUFFER, WRAP, 1,
     CUBE},
    {"upload-image", BENCH_UPLOAD, &bench_voxslab_transfer, &bench_identity, IMAGE, WRAP, 1, CUBE},
    {"download-pinned", BENCH_DOWNLOAD, &bench_pinned, &bench_identity, BUFFER, WRAP, 1, CUBE},
    {"download-buffer", BENCH_DOWNLOAD, &bench_voxslab_transfer, &bench_identity, BUFFER, WRAP, 1,
     CUBE},
    {"download-image", BENCH_DOWNLOAD, &bench_voxslab_transfer, &bench_identity, IMAGE, WRAP, 1,
     CUBE},

    {"slabs-8", BENCH_SLABS, &bench_in_8_slabs, &bench_heat, BUFFER, WRAP, 0, CUBE},
    {"slabs-double", BENCH_SLABS, &bench_voxslab, &bench_heat, BUFFER, WRAP, 0, BENCH_DOUBLE},
    {"round-trips", BENCH_SINGLE, &bench_round_trips, &bench_heat, BUFFER, WRAP, 1, CUBE},
    {"streamed", BENCH_STREAMED, &bench_streamed, &bench_heat, BUFFER, WRAP, 0, CUBE},
};

static const char *const yardstick_names[] = {
    [BENCH_SINGLE] = "copy",
    [BENCH_FUSED] = "copy",
    [BENCH_SLABS] = "fused-wrap",
    [BENCH_STREAMED] = "round-trips",
    [BENCH_SMALL] = "small-bare",
    [BENCH_UPLOAD] = "upload-pinned",
    [BENCH_DOWNLOAD] = "download-pinned",
    [BENCH_OPERATION] = "copy",
    [BENCH_REDUCTION] = "copy",
};

enum {
    MIN_SIDE = 16,
    MAX_SIDE = 2048, // The largest 3D image that OpenCL promises.
    SMALL_SIDE = 32,
    TRANSFER_SIDE = 512, // Pinned memory is scarce, and more of it moves no faster.
    CPU_DOUBLE_SIDE = 512,
    CPU_IMAGE_SIDE = 128 // A CPU emulates images, about 100 times slower than it reads buffers.
};

typedef struct settings {
    common_options common;
    uint32_t side, steps;
    const char *only;
    bool tune;
} settings;

typedef struct benchmark {
    settings settings;
    vxs_context_desc desc;
    vxs_context *ctx;
    bench_result results[VXS_LENGTH(rows)];
    size_t count;
} benchmark;

static bool name_matches(const char *name, const char *list)
{
    do {
        const size_t length = strcspn(list, ",");
        if (length > 0 && strstr(name, phrase_of("%.*s", (int)length, list).text))
            return true;
        list += length;
    } while (*list++ == ',');
    return false;
}

static bool is_selected(const settings *s, const bench_row *row)
{
    const uint32_t storage = s->common.storage;
    if (storage != VXS_STORAGE_AUTO && (storage == BUFFER) != (row->storage == BUFFER))
        return false;
    return !s->only || name_matches(row->name, s->only);
}

static bool is_needed(const settings *s, const bench_row *row)
{
    for (const bench_row *user = rows; user < rows + VXS_LENGTH(rows); user++) {
        if (is_selected(s, user) &&
            (user == row || strcmp(yardstick_names[user->kind], row->name) == 0))
            return true;
    }
    return false;
}

static int check_selection(const settings *s)
{
    char names[VXS_LENGTH(rows) * 32] = ""; // More than a phrase holds.
    for (size_t i = 0; i < VXS_LENGTH(rows); i++) {
        if (is_selected(s, &rows[i]))
            return EXIT_DONE;
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", rows[i].name);
    }
    return fail_usage("--only '%s' selects no row%s; the rows are %s", s->only,
                      s->common.storage == VXS_STORAGE_AUTO ? "" : " of that storage", names);
}

// The same test for every runner, so that rows that are compared get the same size.
static bool fits(const vxs_device_info *device, const bench_row *row, uint64_t side)
{
    const uint64_t bytes = sizeof(float) * row->stencil->channels * side * side * side;
    const uint64_t padded = bytes + bytes / 16;
    const uint64_t copies = bench_is_operation(row) ? 4 : 2; // With two scratch volumes.
    const uint64_t total = copies * padded * row->stencil->fields;
    if (padded > device->max_alloc || total > device->max_memory - device->max_memory / 8)
        return false;
    const uint64_t texels_a_row = (side * row->stencil->channels + 3) / 4;
    return row->storage == BUFFER ||
           (device->max_image_width / texels_a_row) * (device->max_image_height / side) >= side;
}

static uint32_t largest_side(const vxs_device_info *device, const bench_row *row)
{
    if (row->kind == BENCH_SMALL)
        return SMALL_SIDE;
    if (bench_is_transfer(row))
        return TRANSFER_SIDE;
    return device->type == VXS_DEVICE_CPU && row->storage != BUFFER ? CPU_IMAGE_SIDE : MAX_SIDE;
}

static void choose_size(const benchmark *b, const bench_row *row, uint32_t size[3])
{
    const vxs_device_info *device = vxs_context_device(b->ctx);
    uint32_t side = b->settings.side;
    if (side > largest_side(device, row))
        side = largest_side(device, row);
    while (side / 2 >= MIN_SIDE && !fits(device, row, side))
        side /= 2;
    side *= row->shape == BENCH_DOUBLE ? 2 : 1;
    size[0] = row->shape == BENCH_ODD ? side - 3 : side;
    size[1] = row->shape == BENCH_ODD ? side + 3 : side;
    size[2] = row->shape == BENCH_ODD ? side - 11 : side;
}

static const char *find_obstacle(const bench_case *c)
{
    const vxs_device_info *device = vxs_context_device(c->ctx);
    const uint64_t both_copies = 2 * sizeof(float) * vxs_product(c->size);
    if (c->row->storage != BUFFER && device->max_image_width == 0)
        return "the device has no images";
    if (c->row->shape == BENCH_DOUBLE && both_copies > device->max_memory - device->max_memory / 8)
        return "it exceeds the device's memory";
    if (c->row->shape == BENCH_DOUBLE && device->type == VXS_DEVICE_CPU &&
        c->size[0] > CPU_DOUBLE_SIDE)
        return "it would take a CPU minutes";
    return c->row->runner->obstacle ? c->row->runner->obstacle(c) : NULL;
}

// NaN if the baseline was skipped or failed.
static double ratio_to(const benchmark *b, const bench_result *r, const char *yardstick)
{
    for (const bench_result *other = b->results; other < b->results + b->count; other++) {
        if (strcmp(other->row.name, yardstick) == 0 && !other->skipped && !other->error[0])
            return bench_gigabytes_per_second(r) / bench_gigabytes_per_second(other);
    }
    return NAN;
}

static const char *native_name(const bench_row *row)
{
    if (row->kind == BENCH_SMALL)
        return "";
    return row->stencil == &bench_heat        ? "native"
           : row->stencil == &bench_heat_rgba ? "native-rgba"
                                              : "";
}

static const bench_result *run_row(benchmark *b, const bench_row *row)
{
    bench_result *r = &b->results[b->count++];
    r->row = *row;
    if (row->storage == IMAGE && b->settings.common.storage == VXS_STORAGE_STRIP)
        r->row.storage = VXS_STORAGE_STRIP;
    bench_case *c = &r->measured;
    *c = (bench_case){.row = &r->row,
                      .ctx = b->ctx,
                      .ctx_desc = &b->desc,
                      .steps = b->settings.steps,
                      .tune = b->settings.tune ? VXS_TUNE_THOROUGH : VXS_TUNE_OFF};
    choose_size(b, row, c->size);
    r->skipped = find_obstacle(c);
    if (r->skipped)
        return r;
    if (bench_measure(c) != VXS_OK) {
        snprintf(r->error, sizeof r->error, "row %s: %s", row->name, vxs_last_error());
        return r;
    }
    r->yardstick = yardstick_names[row->kind];
    r->ratio = ratio_to(b, r, r->yardstick);
    r->to_native = ratio_to(b, r, native_name(row));
    r->bus_share = row->kind != BENCH_STREAMED
                       ? NAN
                       : ratio_to(b, r, "upload-pinned") * c->bus_bytes_per_step /
                             (2.0 * sizeof(float) * (double)vxs_product(c->size));
    return r;
}

// The other rows still run after one has failed.
static int run_rows(benchmark *b)
{
    const bool json = b->settings.common.json;
    const vxs_device_info *device = vxs_context_device(b->ctx);
    const char *first_error = NULL;
    if (!json)
        bench_print_heading(device);
    for (const bench_row *row = rows; row < rows + VXS_LENGTH(rows); row++) {
        if (!is_needed(&b->settings, row))
            continue;
        const bench_result *r = run_row(b, row);
        if (r->error[0])
            report_warning("%s", r->error);
        if (r->error[0] && !first_error)
            first_error = r->error;
        if (!json)
            bench_print_result(r);
    }
    if (json)
        bench_print_json(device, b->results, b->count, first_error);
    return first_error ? EXIT_FAILED : EXIT_DONE;
}

int bench_command(int argc, char **argv)
{
    benchmark b = {.settings.side = 512};
    settings *s = &b.settings;
    const option options[] = {
        {"size", "N", read_uint32, &s->side,
         .help = "the cube's side, halved if a row does not fit; default: 512", .min = MIN_SIDE,
         .max = MAX_SIDE},
        {"only", "TEXT[,TEXT]", read_text, &s->only,
         .help = "run only rows with TEXT in their name, and their baselines"},
        {"steps", "N", read_uint32, &s->steps,
         .help = "steps in one timing; default: chosen for each row", .min = 1},
        {"tune", .target = &s->tune, .help = "tune each stencil first; default: no tuning"},
        {0},
    };
    command_line line = {
        .usage = "bench [OPTION...]",
        .summary =
            "Times voxslab against a plain copy and hand-written OpenCL, and checks every\n"
            "result. Each benchmark is one row of the table. On a CPU, rows that use images\n"
            "have a side of at most 128. --storage runs only the rows with that storage.",
        .options = options,
    };
    int status;
    if (!options_parse(&line, &s->common, argc, argv, &status))
        return status;
    EXIT_TRY(check_selection(s));
    b.desc = options_context_desc(&s->common);
    if (vxs_context_create(&b.desc, &b.ctx) != VXS_OK)
        return fail_library();
    status = run_rows(&b);
    vxs_context_destroy(b.ctx);
    return status;
}
