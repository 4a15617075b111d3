#include "fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

char warnings[4096];
static loaded latest;

void append_gzip_member(const char *path, const void *bytes, size_t size)
{
    gzFile file = gzopen(path, "ab");
    assert_non_null(file);
    assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
}

void put_bits(unsigned char *to, uint64_t bits, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (unsigned char)(bits >> 8 * i);
}

uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void forget_warnings(void *unused)
{
    (void)unused;
    warnings[0] = '\0';
}

void note_warning(void *user, uint32_t level, const char *message)
{
    (void)user;
    const size_t used = strlen(warnings);
    if (!used)
        at_test_end(forget_warnings, NULL);
    if (level == VXS_LOG_WARNING)
        (void)snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

static void forget_latest(void *unused)
{
    (void)unused;
    free(latest.values);
    latest.values = NULL;
}

static vxs_status read_all(const char *path, uint32_t channels)
{
    vxs_reader *reader;
    vxs_status status =
        vxs_reader_open(path, VXS_READER_DESC(.channels = channels, .log = note_warning), &reader);
    if (status != VXS_OK) {
        assert_null(reader);
        return status;
    }
    const vxs_file_info *info = vxs_reader_describe(reader);
    const size_t slice = (size_t)info->nx * info->ny * info->channels;
    free(latest.values);
    at_test_end(forget_latest, NULL);
    latest = (loaded){*info, *info->geometry, NULL, slice * info->nz * info->frames};
    static char units[2][64]; // Copies, since the reader's strings are freed with the reader.
    const char **names[2] = {&latest.geometry.unit, &latest.geometry.time_unit};
    for (int i = 0; i < 2; i++) {
        if (*names[i] && snprintf(units[i], sizeof units[i], "%s", *names[i]) >= 0)
            *names[i] = units[i];
    }
    latest.values = calloc(latest.count, sizeof(float));
    assert_non_null(latest.values);
    for (size_t at = 0; status == VXS_OK && at < latest.count; at += slice)
        status = vxs_reader_read(reader, 1, latest.values + at);
    vxs_reader_destroy(reader);
    return status;
}

const loaded *load(const char *path, uint32_t channels)
{
    assert_ok(read_all(path, channels));
    return &latest;
}

void save(const char *path, const vxs_writer_desc *desc, const float *values)
{
    vxs_writer_desc logged = *desc;
    logged.log = note_warning;
    vxs_writer *writer;
    assert_ok(vxs_writer_open(path, &logged, &writer));
    assert_ok(vxs_writer_write(
        writer, (desc->nz ? desc->nz : 1) * (desc->frames ? desc->frames : 1), values));
    assert_ok(vxs_writer_finish(writer));
    vxs_writer_destroy(writer);
}

void expect_failure(vxs_status status, vxs_status expected, const char *path, const char *cause)
{
    const char *message = vxs_last_error();
    if (status != expected || strstr(message, path) != message || !strstr(message, cause) ||
        strchr(message, '\n'))
        fail_msg("wanted status %d and '%s', got %d and '%s'", expected, cause, status, message);
}

void expect_unreadable(const char *path, vxs_status expected, const char *cause)
{
    expect_failure(read_all(path, 0), expected, path, cause);
}

void expect_shape(const loaded *file, uint32_t nx, uint32_t ny, uint32_t nz, uint32_t channels,
                  uint32_t frames)
{
    assert_int_equal(file->info.nx, nx);
    assert_int_equal(file->info.ny, ny);
    assert_int_equal(file->info.nz, nz);
    assert_int_equal(file->info.channels, channels);
    assert_int_equal(file->info.frames, frames);
}

void expect_near(double got, double want, double tolerance)
{
    if (!(got == want || fabs(got - want) <= tolerance))
        fail_msg("got %.17g, wanted %.17g", got, want);
}
