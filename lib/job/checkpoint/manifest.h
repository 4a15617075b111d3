// The manifest: everything in a checkpoint besides the voxels. docs/reference/checkpoints.md
// describes its text.
#pragma once

#include "job/setup/state.h"
#include "support/text.h"

enum { STORED_PATH_SIZE = 128 };

typedef struct stored_file {
    char path[STORED_PATH_SIZE]; // Within the folder.
    uint64_t bytes;
    uint32_t checksum;
} stored_file;

// The scale that the first picture of a series chose, which the later ones keep.
typedef struct picture_scale {
    const char *volume, *name; // The name is without folders.
    uint32_t kind;
    float window[2], opacity[2], channel_windows[3][2];
} picture_scale;

typedef struct saved_points {
    const char *volume;
    uint32_t is_source;
} saved_points;

typedef struct manifest {
    uint32_t step, steps, every, size[3];
    uint32_t source; // The checksum of the program and what it includes.
    uint32_t fast_math;
    const char *sequence; // NULL: that of the program.
    const char *until;    // NULL: that of the program.
    uint32_t has_converged;
    uint64_t seed;
    job_scalar *scalars, *computed; // As the caller set them, and as the program left them.
    job_volume *volumes;            // Only their descriptors, faces and inputs are used.
    saved_points *points;           // Sources and probes.
    // One for each volume, though that of an output stencil's result is unused. Then two for each
    // source and probe: its points, and its signal or trace.
    stored_file *files;
    picture_scale *pictures;
    size_t scalar_count, computed_count, volume_count, points_count, picture_count;
} manifest;

static inline size_t vxs_manifest_file_count(const manifest *m)
{
    return m->volume_count + 2 * m->points_count;
}

// Everything that `out` points to is in `arena`. An error message starts with `path`.
vxs_status vxs_manifest_parse(const vxs_text *text, const char *path, vxs_arena *arena,
                              manifest *out);

// Writes the oldest format version that can hold the manifest.
void vxs_manifest_format(const manifest *m, vxs_text *text);

// Bit for bit, which tells NaNs and zeros apart.
bool vxs_manifest_have_same_faces(const vxs_face a[6], const vxs_face b[6]);

// Whether it has the form step-NUMBER/NAME, and so stays within the folder.
bool vxs_manifest_is_stored_path(const char *path);

// CRC-32, as in gzip, which starts from 0.
uint32_t vxs_manifest_checksum(uint32_t checksum, const void *bytes, size_t size);
