// The axes of a description, and how they are matched with a page's own.
#include "io/formats/tiff/description.h"

#include <string.h>

uint64_t vxs_tiff_description_pages(const vxs_tiff_description *description)
{
    uint64_t pages = 1;
    for (size_t i = 0; i < description->rank; i++)
        pages = vxs_mul(pages, description->axes[i].length);
    return pages;
}

void vxs_tiff_description_add(vxs_tiff_description *description, char name, uint64_t length)
{
    if (length != 1 && description->rank < VXS_TIFF_MAX_AXES)
        description->axes[description->rank++] = (vxs_tiff_axis){name, length};
}

size_t vxs_tiff_find_axis(const vxs_tiff_axis *axes, size_t rank, char name)
{
    size_t i = 0;
    while (i < rank && axes[i].name != name)
        i++;
    return i;
}

void vxs_tiff_description_flatten(vxs_tiff_description *description, char name, uint64_t pages)
{
    description->rank = 0;
    memset(description->page_axes, 0, sizeof description->page_axes);
    vxs_tiff_description_add(description, name, pages);
}

// Removes the last axes from the description and uses their names for the page's height, width and
// samples. Returns false if the lengths do not match. Axes of length 1 were dropped earlier.
static bool take_page_axes(vxs_tiff_description *description, const vxs_tiff_kind *kind,
                           bool is_planar)
{
    static const size_t fastest_first[2][VXS_TIFF_PAGE_AXES] = {
        {VXS_TIFF_SAMPLES, VXS_TIFF_WIDTH, VXS_TIFF_HEIGHT},
        {VXS_TIFF_WIDTH, VXS_TIFF_HEIGHT, VXS_TIFF_SAMPLES}};
    const uint64_t lengths[] = {kind->height, kind->width, kind->samples};
    size_t rank = description->rank;
    for (size_t i = 0; i < VXS_TIFF_PAGE_AXES; i++) {
        const size_t axis = fastest_first[is_planar][i];
        description->page_axes[axis] = '?';
        if (lengths[axis] == 1)
            continue;
        if (rank == 0 || description->axes[--rank].length != lengths[axis])
            return false;
        description->page_axes[axis] = description->axes[rank].name;
    }
    description->rank = rank;
    return true;
}

// Whether the page's width is really the channels. tifffile stores a[z, y, x, c] as pages of x rows
// and c columns, unless c is a usual number of colours.
static bool is_width_channels(const vxs_tiff_description *description, const vxs_tiff_kind *kind,
                              uint32_t channels)
{
    if (description->page_axes[VXS_TIFF_WIDTH] != '?' || description->rank == 0 ||
        kind->samples != 1 || kind->width == 1 || kind->height == 1)
        return false;
    return channels ? kind->width == channels : description->rank >= 2 && kind->width <= 4;
}

static void name_last_nameless(vxs_tiff_description *description, char name)
{
    char *found = NULL;
    for (size_t i = 0; i < description->rank + VXS_TIFF_SAMPLES; i++) {
        char *at = i < description->rank ? &description->axes[i].name
                                         : &description->page_axes[i - description->rank];
        found = *at == '?' ? at : found;
    }
    if (found)
        *found = name;
}

void vxs_tiff_description_fit(vxs_tiff_description *description, const vxs_tiff_axis *array,
                              size_t rank, const vxs_tiff_kind *kind, uint32_t channels)
{
    description->rank = 0;
    for (size_t i = 0; i < rank; i++)
        vxs_tiff_description_add(description, array[i].name, array[i].length);
    description->is_stale = !take_page_axes(description, kind, kind->is_planar) &&
                            !take_page_axes(description, kind, !kind->is_planar);
    if (description->is_stale) {
        vxs_tiff_description_flatten(description, '?', 1);
        return;
    }
    if (description->page_axes[VXS_TIFF_SAMPLES] == '?')
        description->page_axes[VXS_TIFF_SAMPLES] = '\0';
    if (vxs_tiff_find_axis(array, rank, 'C') == rank &&
        is_width_channels(description, kind, channels))
        description->page_axes[VXS_TIFF_WIDTH] = 'C';
    for (const char *name = "XY"; *name; name++) {
        if (vxs_tiff_find_axis(array, rank, *name) == rank)
            name_last_nameless(description, *name);
    }
}
