#include "io/formats/tiff/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CHANNEL, COLUMN, ROW, SLICE, FRAME, ROLES };
static const char role_letters[] = "CXYZT";

// All axes that are longer than 1, slowest first.
typedef struct array {
    vxs_tiff_axis axes[VXS_TIFF_MAX_AXES + VXS_TIFF_PAGE_AXES];
    size_t rank;
    size_t outer; // The first `outer` axes run across the pages, and the rest within a page.
} array;

static void append(array *a, char name, uint64_t length)
{
    if (length != 1)
        a->axes[a->rank++] = (vxs_tiff_axis){name, length};
}

static size_t role_of(const vxs_tiff_axis *axis)
{
    return (size_t)(strchr(role_letters, axis->name) - role_letters);
}

// The index of the first axis that has this name; `rank` if there is none.
static size_t find_axis(const array *a, char name)
{
    return vxs_tiff_find_axis(a->axes, a->rank, name);
}

static void tell_guess(vxs_reader *reader, const array *a, size_t rank)
{
    static const char *const names[] = {"channels", "columns", "rows", "slices", "frames"};
    char list[VXS_ASSUMPTION_SIZE] = "";
    for (size_t i = 0; i < rank; i++) {
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%" PRIu64 " %s", i ? " of " : "",
                       a->axes[i].length, names[role_of(&a->axes[i])]);
    }
    const char *what = rank > a->outer ? "axes" : reader->source ? "pages" : "files";
    vxs_reader_assume(reader, rank > 1 ? VXS_REMEDY_CHANNELS_OR_PAGES : VXS_REMEDY_PAGES,
                      "its %s are taken as %s", what, list);
}

// Names the axes that the file leaves unnamed. They get the unused ones of z, time and channel,
// preferred in that order, and assigned in ImageJ's order: T, Z, C.
static vxs_status guess_names(vxs_reader *reader, array *a, uint32_t channels)
{
    size_t nameless = 0, told = a->outer;
    for (size_t i = a->rank; i-- > 0;) {
        vxs_tiff_axis *axis = &a->axes[i];
        if (axis->name != 'C' && find_axis(a, axis->name) != i)
            axis->name = '?';
        if (axis->name == '?' && find_axis(a, 'C') == a->rank && axis->length == channels)
            axis->name = 'C';
        nameless += axis->name == '?';
        if (axis->name == '?' && i >= a->outer)
            told = a->rank;
    }
    char chosen[4] = "";
    for (const char *name = "ZTC"; *name && strlen(chosen) < nameless; name++) {
        if (find_axis(a, *name) == a->rank)
            chosen[strlen(chosen)] = *name;
    }
    if (strlen(chosen) < nameless)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "its pages are arranged along %zu axes, but a volume has only slices, "
                           "frames and channels; `pages` reads all pages as one of those",
                           told);
    for (const char *name = "TZC"; *name; name++) {
        if (strchr(chosen, *name))
            a->axes[find_axis(a, '?')].name = *name;
    }
    if (nameless)
        tell_guess(reader, a, told);
    return VXS_OK;
}

// Adds a faster axis to the walk. It is merged with the last axis if the two are contiguous both in
// the file and in the volume, so that copies are long.
static void extend(vxs_tiff_walk *walk, uint64_t length, vxs_tiff_offsets step)
{
    const size_t last = walk->rank - 1;
    const bool continues =
        walk->lengths[last] == 1 ||
        (walk->steps[last].from == length * step.from && walk->steps[last].to == length * step.to);
    const size_t axis = continues ? last : walk->rank++;
    walk->lengths[axis] = continues ? walk->lengths[last] * length : length;
    walk->steps[axis] = step;
    walk->count = vxs_mul(walk->count, length);
}

static void make_walks(const array *a, vxs_tiff_layout *layout)
{
    vxs_tiff_offsets steps[VXS_LENGTH(a->axes)];
    uint64_t lengths[ROLES] = {1, 1, 1, 1, 1}, from = 1;
    for (size_t i = a->rank; i-- > 0;) {
        uint64_t *length = &lengths[role_of(&a->axes[i])]; // Channels may take several axes.
        from = i + 1 == a->outer ? 1 : from;
        steps[i] = (vxs_tiff_offsets){from, *length};
        from = vxs_mul(from, a->axes[i].length);
        *length = vxs_mul(*length, a->axes[i].length);
    }
    layout->shape = (vxs_shape){lengths[COLUMN], lengths[ROW], lengths[SLICE], lengths[CHANNEL],
                                lengths[FRAME]};
    const uint64_t strides[ROLES] = {1, lengths[CHANNEL],
                                     vxs_mul(lengths[CHANNEL], lengths[COLUMN]), 1, lengths[SLICE]};
    layout->groups = layout->pages = layout->layers = layout->piece =
        (vxs_tiff_walk){.rank = 1, .count = 1, .lengths = {1}, .steps = {{1, 1}}};
    vxs_tiff_walk *const walks[2][2] = {{&layout->piece, &layout->layers},
                                        {&layout->pages, &layout->groups}};
    for (size_t i = 0; i < a->rank; i++) {
        const size_t role = role_of(&a->axes[i]);
        steps[i].to = vxs_mul(steps[i].to, strides[role]);
        extend(walks[i < a->outer][role >= SLICE], a->axes[i].length, steps[i]);
    }
}

// Applies the caller's `pages`, which replaces all axes across the pages by one.
static vxs_tiff_description with_choice(vxs_reader *reader, vxs_tiff_description d,
                                        const vxs_tiff_kind *kind, uint64_t pages)
{
    static const char names[] = {
        [VXS_PAGES_SLICES] = 'Z', [VXS_PAGES_FRAMES] = 'T', [VXS_PAGES_CHANNELS] = 'C'};
    // tifffile stores an array of three or four slices as one planar colour picture.
    const bool may_be_stack = pages == 1 && kind->is_planar;
    if (reader->desc.pages != VXS_PAGES_AUTO) {
        vxs_tiff_description_flatten(&d, names[reader->desc.pages], pages);
        if (may_be_stack)
            d.page_axes[VXS_TIFF_SAMPLES] = names[reader->desc.pages];
    } else if (may_be_stack && !d.page_axes[VXS_TIFF_SAMPLES] && !reader->desc.channels) {
        vxs_reader_assume(reader, VXS_REMEDY_PAGES, "its %d planes are taken as channels",
                          kind->samples);
    }
    for (size_t i = 0; i < VXS_TIFF_PAGE_AXES; i++) {
        if (!d.page_axes[i])
            d.page_axes[i] = "YXC"[i];
    }
    return d;
}

vxs_status vxs_tiff_lay_out(vxs_reader *reader, const vxs_tiff_description *description,
                            const vxs_tiff_kind *kind, uint64_t pages, vxs_tiff_layout *layout)
{
    const vxs_tiff_description d = with_choice(reader, *description, kind, pages);
    const char sample_name = d.page_axes[VXS_TIFF_SAMPLES];
    const bool has_colours = sample_name == 'C';
    layout->planes = kind->is_planar && !has_colours ? kind->samples : 1;

    array a = {0};
    for (size_t i = 0; i < d.rank; i++)
        append(&a, d.axes[i].name, d.axes[i].length);
    append(&a, sample_name, layout->planes);
    a.outer = a.rank;
    append(&a, d.page_axes[VXS_TIFF_HEIGHT], kind->height);
    append(&a, d.page_axes[VXS_TIFF_WIDTH], kind->width);
    append(&a, sample_name, has_colours ? 1 : kind->samples / layout->planes);
    VXS_TRY(guess_names(reader, &a, has_colours && kind->samples > 1 ? 0 : reader->desc.channels));
    // The colour axis is added after the guess, because colour pages may also have a channel axis
    // across them.
    append(&a, 'C', has_colours ? kind->samples : 1);
    make_walks(&a, layout);

    layout->is_upright = layout->layers.count == 1 && layout->shape.nx == kind->width &&
                         (kind->height == 1 || a.axes[a.outer].name == 'Y') &&
                         (kind->width == 1 || a.axes[a.outer + (kind->height > 1)].name == 'X') &&
                         (has_colours || kind->samples == layout->planes);
    const uint64_t page_bytes =
        vxs_mul(vxs_mul(layout->layers.count, layout->piece.count), sizeof(float));
    VXS_TRY(vxs_reader_set_shape(reader, layout->shape));
    if (reader->desc.max_bytes && page_bytes > reader->desc.max_bytes)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                           "a page, which spans its frames, is past the limit of %" PRIu64 " bytes",
                           reader->desc.max_bytes);
    return VXS_OK;
}

vxs_tiff_offsets vxs_tiff_walk_to(const vxs_tiff_walk *walk, uint64_t number)
{
    vxs_tiff_offsets at = {0};
    for (size_t i = walk->rank; i-- > 0; number /= walk->lengths[i]) {
        at.from += number % walk->lengths[i] * walk->steps[i].from;
        at.to += number % walk->lengths[i] * walk->steps[i].to;
    }
    return at;
}

uint64_t vxs_tiff_group_of(const vxs_tiff_layout *layout, uint64_t slice)
{
    const vxs_tiff_walk *walk = &layout->groups;
    uint64_t number = 0;
    for (size_t i = 0; i < walk->rank; i++)
        number = number * walk->lengths[i] + slice / walk->steps[i].to % walk->lengths[i];
    return number;
}
