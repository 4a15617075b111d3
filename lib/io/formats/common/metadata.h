// Carries what a file says besides its samples and geometry from a reader to a writer.
//
// A reading format adds items, each with flags for what must stay unchanged for the item to remain
// true. A writing format takes the items that it knows by name, and the user is warned of the rest.
// In between, the items are one string, so that a job and its checkpoints can store them.
#pragma once

#include "io/bytes/messages.h"

enum { VXS_METADATA_MAX_BYTES = 16 << 20 }; // The limit on the metadata string.

// An item's flags. VXS_NEEDS_X means that the item is stale once X has changed; the first four
// equal the bits of VXS_CHANGED_*. Checkpoints store these numbers, so they must not change.
enum {
    VXS_NEEDS_VALUES = 1,
    VXS_NEEDS_LEVELS = 2,
    VXS_NEEDS_QUANTITY = 4,
    VXS_NEEDS_GRID = 8,
    VXS_NEEDS_CHANNELS = 16,
    VXS_NEEDS_FRAMES = 32,
    VXS_NEEDS_TYPE = 64,
    VXS_NEEDS_SHAPE = VXS_NEEDS_GRID | VXS_NEEDS_CHANNELS | VXS_NEEDS_FRAMES,
    VXS_IS_MINOR = 128, // Losing the item gives no warning.
    // The label is a complete warning, which is logged if the item is neither stale nor taken.
    VXS_IS_ADVICE = 256
};

// An item's name starts with the name of its format, except for these two, which all formats share.
// The second marks channels that are not colours.
#define VXS_ITEM_DESCRIPTION "description"
#define VXS_ITEM_COMPONENTS "components"

typedef struct vxs_item {
    const char *name;  // "" if no format can keep it.
    const char *label; // For the user, such as "the slice timing".
    unsigned flags;
    const char *value;
    // When adding, 0 means that `value` is a string. In a writer's items, a NUL follows `size`
    // bytes.
    size_t size;
    bool is_stale, is_taken;
} vxs_item;

typedef struct vxs_metadata {
    char *text; // The items point into this text.
    vxs_item *items;
    size_t count;
} vxs_metadata;

void vxs_metadata_add(vxs_reader *reader, vxs_item item);

// Call this after the last item. It records the file's shape and type, which a writer compares with
// its own.
vxs_status vxs_metadata_end(vxs_reader *reader);

// Fills `writer->metadata` from `text`, which may be NULL. Needs freeing also on failure.
vxs_status vxs_metadata_parse(vxs_writer *writer, const char *text, uint64_t changes);
void vxs_metadata_free(vxs_metadata *metadata);

// The next item of that name that is still true, or NULL. `after` is NULL for the first.
vxs_item *vxs_metadata_find(const vxs_writer *writer, const char *name, const vxs_item *after);

// As vxs_metadata_find(), and marks the item as written, so that it gives no warning.
const vxs_item *vxs_metadata_take(const vxs_writer *writer, const char *name,
                                  const vxs_item *after);

void vxs_metadata_warn_of_loss(const vxs_writer *writer);
