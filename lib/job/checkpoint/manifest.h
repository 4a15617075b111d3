// What a checkpoint holds besides voxels. docs/checkpoints.md gives its text.
#pragma once

#include "job/setup/state.h"
#include "support/text.h"

enum { STORED_PATH_SIZE = 128 };

typedef struct stored_file {
    char path[STORED_PATH_SIZE]; // Within the folder.
    uint64_t bytes;
    uint32_t checksum;
} stored_file;

// What the first picture of a series chose, and the later ones keep.
typedef struct picture_scale {
    const char *volume, *name; // The name is without folders.
    uint32_t kind;
    float window[2], opacity[2], channel_windows[3][2];
} picture_scale;

typedef struct manifest {
    uint32_t step, steps, every, size[3];
    uint32_t source; // The checksum of the program and what it includes.
    uint32_t fast_math;
    const char *sequence; // NULL: that of the program.
    job_scalar *scalars;
    job_volume *volumes; // Only their descriptors and inputs count.
    stored_file *files;  // One for each volume.
    picture_scale *pictures;
    size_t scalar_count, volume_count, picture_count;
} manifest;

// All that `out` points to is in `arena`. A refusal starts with `path`.
vxs_status vxs_manifest_parse(const vxs_text *text, const char *path, vxs_arena *arena,
                              manifest *out);

// In the oldest format that can hold it.
void vxs_manifest_format(const manifest *m, vxs_text *text);

// Whether it has the form step-NUMBER/NAME, and so stays within the folder.
bool vxs_manifest_is_stored_path(const char *path);

// CRC-32, as in gzip, which starts from 0.
uint32_t vxs_manifest_checksum(uint32_t checksum, const void *bytes, size_t size);
