#include "bench/results.h"

#include <math.h>
#include <stdio.h>

#include "cli/json.h"
#include "cli/names.h"
#include "cli/phrase.h"

static double voxels_per_second(const bench_result *r)
{
    return (double)vxs_product(r->measured.size) / r->measured.seconds_per_step;
}

// A step reads and writes each value once, whatever the schedule really moves.
static uint32_t bytes_per_voxel(const bench_row *row)
{
    const bool one_way = bench_is_transfer(row) || row->kind == BENCH_REDUCTION;
    return bench_components(row) * (uint32_t)sizeof(float) * (one_way ? 1 : 2);
}

double bench_gigabytes_per_second(const bench_result *r)
{
    return voxels_per_second(r) * bytes_per_voxel(&r->row) / 1e9;
}

void bench_print_heading(const vxs_device_info *device)
{
    printf("Device: %s (%s, %s, driver %s)\n", device->name, device_type_name(device->type),
           device->platform, device->driver_version);
    printf(
        "Medians of verified runs on random float32 data; 7-point heat unless named otherwise.\n"
        "copy, naive, native (image3d_t), bare and pinned are raw OpenCL; the rest is voxslab.\n"
        "GB/s counts one read and one write of every field at every step, or a transfer's bytes.\n"
        "An op- row's step is one call of a built-in operation; a reduction counts only a read.\n"
        "Ratio is GB/s over that of copy, small-bare or the pinned row: higher is faster.\n"
        "slabs- rows are set against fused-wrap, and streamed against round-trips.\n\n");
    printf("%-16s %-14s %5s %9s %8s %7s %6s %7s %6s  %s\n", "Row", "Size", "Steps", "us/step",
           "Gcell/s", "GB/s", "Ratio", "/native", "Spread", "Method");
    fflush(stdout);
}

static void print_ratio(int width, double ratio)
{
    if (isnan(ratio))
        printf(" %*s", width, "-");
    else
        printf(" %*.2f", width, ratio);
}

void bench_print_result(const bench_result *r)
{
    const bench_case *c = &r->measured;
    if (r->skipped) {
        printf("%-16s skipped: %s\n", r->row.name, r->skipped);
    } else if (r->error[0]) {
        printf("%-16s failed\n", r->row.name);
    } else {
        printf("%-16s %-14s %5u %9.2f %8.3f %7.1f", r->row.name, size_text(c->size).text, c->steps,
               c->seconds_per_step * 1e6, voxels_per_second(r) / 1e9,
               bench_gigabytes_per_second(r));
        print_ratio(6, r->ratio);
        print_ratio(7, r->to_native);
        printf(" %5.0f%%  %s", 100 * c->spread, c->method);
        if (!isnan(r->bus_share))
            printf(", both ways %.2f of pinned", r->bus_share);
        putchar('\n');
    }
    fflush(stdout);
}

static void write_figures(json_writer *json, const bench_result *r)
{
    const bench_case *c = &r->measured;
    json_size(json, "size", c->size);
    json_uint(json, "fields", r->row.stencil->fields);
    json_uint(json, "channels", r->row.stencil->channels);
    json_uint(json, "bytes_per_voxel", bytes_per_voxel(&r->row));
    json_uint(json, "steps", c->steps);
    json_uint(json, "verified_steps", c->verified_steps);
    json_uint(json, "depth", c->depth);
    json_number(json, "microseconds_per_step", c->seconds_per_step * 1e6);
    json_number(json, "gcells_per_second", voxels_per_second(r) / 1e9);
    json_number(json, "gigabytes_per_second", bench_gigabytes_per_second(r));
    json_string(json, "yardstick", r->yardstick);
    json_number(json, "ratio", r->ratio);
    json_number(json, "ratio_to_native", r->to_native);
    json_number(json, "bus_share", r->bus_share);
    json_number(json, "spread", c->spread);
    json_string(json, "method", c->method);
}

void bench_print_json(const vxs_device_info *device, const bench_result *results, size_t count,
                      const char *error)
{
    json_writer json = json_begin(stdout);
    if (error)
        json_string(&json, "error", error);
    json_string(&json, "device", device->name);
    json_string(&json, "device_type", device_type_name(device->type));
    json_string(&json, "platform", device->platform);
    json_string(&json, "driver_version", device->driver_version);
    json_open_list(&json, "rows");
    for (const bench_result *r = results; r < results + count; r++) {
        json_open_object(&json, NULL);
        json_string(&json, "name", r->row.name);
        if (r->skipped)
            json_string(&json, "skipped", r->skipped);
        else if (r->error[0])
            json_string(&json, "error", r->error);
        else
            write_figures(&json, r);
        json_close(&json);
    }
    json_end(&json);
}
