// Decides which of a NRRD file's axes are x, y, z, channels and frames.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"
#include "support/units.h"

enum { MOST_GUESSED_CHANNELS = 4 };

typedef enum use {
    SPACE,
    SPACE_IF_FREE, // Space, unless three axes of space have been found already.
    CHANNELS,
    FRAMES,
    EITHER // Channels or frames.
} use;

static bool moves_along(const nrrd_axis *axis, unsigned first, unsigned end)
{
    while (first < end && axis->direction.at[first] == 0)
        first++;
    return first < end;
}

// Whether 3D Slicer's keys mark this axis as a sequence in time. If two axes have the kind "list",
// as in a sequence of segmentations, the keys say which one is time.
static bool is_sequence(const nrrd_header *h, const nrrd_axis *axis)
{
    const bool is_named = h->sequence_axis > 0 && h->sequence_axis <= h->dimension;
    const nrrd_axis *named = is_named ? &h->axes[h->sequence_axis - 1] : axis;
    return h->is_sequence && axis->kind == NRRD_KIND_LIST &&
           (named == axis || named->kind != NRRD_KIND_LIST);
}

static bool is_time(const nrrd_header *h, const nrrd_axis *axis)
{
    return moves_along(axis, 3, 4) || vxs_unit_factor(axis->unit, "s") > 0 ||
           vxs_nrrd_spells(axis->label, strlen(axis->label), "t|time|frame") ||
           is_sequence(h, axis);
}

// Whether this axis has no spacing although enough others do. Files without kinds mark a
// non-spatial axis in that way.
static bool lacks_only_spacing(const nrrd_header *h, const nrrd_axis *axis)
{
    unsigned spaced = 0;
    for (unsigned i = 0; i < h->dimension; i++)
        spaced += !isnan(h->axes[i].spacing);
    return isnan(axis->spacing) && spaced >= (axis == h->axes ? 2 : 3);
}

static use stated_use(const nrrd_header *h, const nrrd_axis *axis)
{
    if (axis->kind == NRRD_KIND_TIME)
        return FRAMES;
    if (axis->kind == NRRD_KIND_COMPONENTS)
        return CHANNELS;
    if (moves_along(axis, 0, 3))
        return SPACE;
    if (is_time(h, axis))
        return FRAMES;
    if (axis->kind == NRRD_KIND_SPACE)
        return SPACE_IF_FREE;
    if (axis->kind == NRRD_KIND_LIST || h->has_directions || lacks_only_spacing(h, axis))
        return EITHER;
    return SPACE_IF_FREE;
}

static unsigned count_uses(const nrrd_header *h, const use uses[], use wanted)
{
    unsigned count = 0;
    for (unsigned i = 0; i < h->dimension; i++)
        count += uses[i] == wanted;
    return count;
}

// A first axis without a kind is either x or the channels of a colour image.
static void settle_first_axis(vxs_reader *reader, const nrrd_header *h, use uses[])
{
    const nrrd_axis *first = h->axes;
    if (uses[0] != SPACE_IF_FREE || first->kind != NRRD_KIND_UNKNOWN || h->dimension == 1 ||
        count_uses(h, uses, CHANNELS) > 0)
        return;
    const bool has_surplus = count_uses(h, uses, SPACE) + count_uses(h, uses, SPACE_IF_FREE) > 3;
    const bool is_short = first->size <= MOST_GUESSED_CHANNELS;
    if (reader->desc.channels) {
        if (reader->desc.channels == first->size && (has_surplus || first->size > 1))
            uses[0] = CHANNELS;
        return;
    }
    if (has_surplus && is_short)
        uses[0] = CHANNELS;
    if (is_short && first->size > 1 && h->dimension >= 3)
        vxs_reader_assume(reader, has_surplus ? VXS_REMEDY_ONE_CHANNEL : VXS_REMEDY_CHANNELS,
                          "the first axis, of %" PRIu64 ", has no kind, and is read as %s",
                          first->size, has_surplus ? "channels" : "x");
}

// Decides between channels and frames. A "list" is channels, as in ITK. An axis without a kind is
// channels if it comes before x, and frames if it comes after x.
static use settle_either(vxs_reader *reader, const nrrd_header *h, const use uses[], unsigned index)
{
    const nrrd_axis *axis = &h->axes[index];
    bool has_channels = false, has_frames = false, has_rival = false, is_after_x = false;
    for (unsigned i = 0; i < h->dimension; i++) {
        const bool counts = i != index && h->axes[i].size > 1;
        has_channels |= counts && uses[i] == CHANNELS;
        has_frames |= counts && uses[i] == FRAMES;
        has_rival |= counts && uses[i] == EITHER;
        is_after_x |= i < index && uses[i] == SPACE;
    }
    if (has_channels || has_frames)
        return has_channels ? FRAMES : CHANNELS;
    if (reader->desc.channels)
        return reader->desc.channels == axis->size ? CHANNELS : FRAMES;

    const bool is_list = axis->kind == NRRD_KIND_LIST;
    const bool as_channels = is_list || has_rival || !is_after_x;
    vxs_reader_assume(
        reader, as_channels && !has_rival ? VXS_REMEDY_ONE_CHANNEL : VXS_REMEDY_CHANNELS,
        "axis %u, of %" PRIu64 ", %s, and is read as %s", index, axis->size,
        is_list ? "is a list" : "is not x, y or z", as_channels ? "channels" : "frames");
    return as_channels ? CHANNELS : FRAMES;
}

static void settle_uses(vxs_reader *reader, const nrrd_header *h, use uses[])
{
    for (unsigned i = 0; i < h->dimension; i++)
        uses[i] = stated_use(h, &h->axes[i]);
    settle_first_axis(reader, h, uses);
    for (unsigned i = 0; i < h->dimension; i++) {
        if (uses[i] == SPACE_IF_FREE)
            uses[i] = count_uses(h, uses, SPACE) < 3 ? SPACE : EITHER;
    }
    for (unsigned i = 0; i < h->dimension; i++) {
        if (uses[i] == EITHER && h->axes[i].size > 1)
            uses[i] = settle_either(reader, h, uses, i);
    }
}

static uint64_t size_of(const nrrd_axis *axis)
{
    return axis ? axis->size : 1;
}

vxs_status vxs_nrrd_assign_axes(vxs_reader *reader, const nrrd_header *h,
                                const nrrd_axis *axes[NRRD_ROLES])
{
    use uses[NRRD_MAX_AXES] = {SPACE};
    settle_uses(reader, h, uses);
    unsigned spatial = 0;
    for (unsigned role = 0; role < NRRD_ROLES; role++)
        axes[role] = NULL;
    for (unsigned i = 0; i < h->dimension; i++) {
        const nrrd_axis *axis = &h->axes[i];
        const unsigned role = uses[i] == CHANNELS ? NRRD_CHANNELS : NRRD_FRAMES;
        if (uses[i] == SPACE && spatial < 3)
            axes[spatial++] = axis;
        else if (uses[i] != SPACE && uses[i] != EITHER && size_of(axes[role]) == 1)
            axes[role] = axis;
        else if (axis->size > 1)
            return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                               "has more axes than x, y, z, channels and frames");
    }
    reader->dimensions = spatial ? spatial : 1;
    return vxs_reader_set_shape(
        reader, (vxs_shape){size_of(axes[NRRD_X]), size_of(axes[NRRD_Y]), size_of(axes[NRRD_Z]),
                            size_of(axes[NRRD_CHANNELS]), size_of(axes[NRRD_FRAMES])});
}
