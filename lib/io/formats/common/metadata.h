// What a file says besides its samples and geometry, on its way from a reader to a writer.
//
// A format that reads adds items, and says what each needs in order to stay true. A format that
// writes takes those that it knows by name. The user is told of all that are left. In between they
// are one string, so that a job and its checkpoint can keep them.
#pragma once

#include "io/bytes/messages.h"

enum { VXS_METADATA_MAX_BYTES = 16 << 20 }; // Of that string.

// Checkpoints hold these numbers. The first four are the bits of the VXS_CHANGED_*.
enum {
    VXS_NEEDS_VALUES = 1,
    VXS_NEEDS_LEVELS = 2,
    VXS_NEEDS_QUANTITY = 4,
    VXS_NEEDS_GRID = 8,
    VXS_NEEDS_CHANNELS = 16,
    VXS_NEEDS_FRAMES = 32,
    VXS_NEEDS_TYPE = 64,
    VXS_NEEDS_SHAPE = VXS_NEEDS_GRID | VXS_NEEDS_CHANNELS | VXS_NEEDS_FRAMES,
    VXS_IS_MINOR = 128, // The values mean the same without it, so its loss is no warning.
    VXS_IS_ADVICE = 256 // Its label is a warning of its own, if it is true and is not taken.
};

// Names start with their format's, but for these two. The second says that channels are no colours.
#define VXS_ITEM_DESCRIPTION "description"
#define VXS_ITEM_COMPONENTS "components"

typedef struct vxs_item {
    const char *name;  // "" if no format can keep it.
    const char *label; // For the user, such as "the slice timing".
    unsigned flags;
    const char *value;
    size_t size; // When adding, 0 means a string. When taken, a NUL follows so many bytes.
    bool is_stale, is_taken;
} vxs_item;

typedef struct vxs_metadata {
    char *text; // Which the items point into.
    vxs_item *items;
    size_t count;
} vxs_metadata;

void vxs_metadata_add(vxs_reader *reader, vxs_item item);

// After the last item: notes the file's shape and type, which a writer compares with its own.
vxs_status vxs_metadata_end(vxs_reader *reader);

// Fills `writer->metadata` from `text`, which may be NULL. Needs freeing also on failure.
vxs_status vxs_metadata_parse(vxs_writer *writer, const char *text, uint64_t changes);
void vxs_metadata_free(vxs_metadata *metadata);

// The next item of that name that is still true, or NULL. `after` is NULL for the first.
vxs_item *vxs_metadata_find(const vxs_writer *writer, const char *name, const vxs_item *after);

// The same, and the item counts as kept.
const vxs_item *vxs_metadata_take(const vxs_writer *writer, const char *name,
                                  const vxs_item *after);

void vxs_metadata_warn_of_loss(const vxs_writer *writer);
