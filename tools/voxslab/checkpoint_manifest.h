/** What a checkpoint holds besides voxels. docs/checkpoints.md gives its text. */
#ifndef VOXSLAB_TOOL_CHECKPOINT_MANIFEST_H
#define VOXSLAB_TOOL_CHECKPOINT_MANIFEST_H

#include "cli/names.h"
#include "outputs.h"

enum { STORED_PATH_SIZE = 128 };

typedef struct stored_file {
    char path[STORED_PATH_SIZE]; /**< Within the folder; empty if there is no file yet. */
    uint64_t bytes;
    uint32_t checksum;
} stored_file;

typedef struct saved_volume {
    vxs_volume_desc desc; /**< Its label is its name. It has no storage. */
    const char *input;    /**< The file that it began as, else NULL and the rest is unused. */
    vxs_file_info file;   /**< That file's format, geometry and `is_wide`. */
    vxs_geometry geometry;
    uint32_t frame;
} saved_volume;

/** Owns its four arrays and `text`. One that was parsed also owns its scalars' values, and its
 *  strings point into `text`. */
typedef struct manifest {
    char *text;
    uint32_t step, steps, every, size[3];
    uint32_t source; /**< The checksum of the .cl file and what it includes. */
    uint32_t fast_math;
    const char *sequence; /**< NULL: that of the file. */
    job_scalar *scalars;
    saved_volume *volumes;
    stored_file *files; /**< One for each volume. */
    picture_scale *pictures;
    size_t scalar_count, volume_count, picture_count;
} manifest;

/** Takes over `text`, which has a zero byte after `length`. Returns why it is refused, or "". */
phrase manifest_parse(char *text, size_t length, manifest *out);

/** The caller frees the text. NULL if memory runs out. */
char *manifest_format(const manifest *m, size_t *length);
void manifest_free(manifest *m);

/** Whether it has the form step-NUMBER/NAME, and so stays within the folder. */
bool is_stored_path(const char *path);

/** CRC-32, as in gzip, which starts from 0. */
uint32_t checksum_add(uint32_t checksum, const void *bytes, size_t size);

#endif
