// Settles how many pages a series has, where its description and its directories disagree.
#include <inttypes.h>

#include "io/formats/tiff/stack.h"

uint64_t vxs_tiff_pages_claimed(const vxs_tiff_description *description)
{
    return description->images ? description->images : vxs_tiff_description_pages(description);
}

void vxs_tiff_warn_of_lone_slice(vxs_reader *reader, const char *author, uint64_t claimed)
{
    vxs_log(&reader->log, VXS_LOG_WARNING,
            "its %s description calls for %" PRIu64
            " pages, and it has one, which is read as a slice that was taken from that stack",
            author, claimed);
}

void vxs_tiff_warn_of_stop(vxs_reader *reader, uint64_t complete, uint64_t frames)
{
    vxs_log(&reader->log, VXS_LOG_WARNING,
            "only %" PRIu64 " of its %" PRIu64
            " frames are complete, as if the acquisition was stopped; those are read",
            complete, frames);
}

// Bio-Formats counts each colour sample of a page as a channel and as an image of its own. Undoes
// that, so that the description counts pages.
static void uncount_samples(vxs_tiff_description *description, uint64_t samples, uint64_t pages)
{
    const size_t c = vxs_tiff_find_axis(description->axes, description->rank, 'C');
    if (c == description->rank || description->axes[c].length % samples != 0 ||
        description->images != pages * samples ||
        description->images != vxs_tiff_description_pages(description))
        return;
    description->axes[c].length /= samples;
    description->images = pages;
    description->page_axes[VXS_TIFF_SAMPLES] = 'C';
}

// Counts the pages of a file that has one directory but claims more pages. MetaMorph always writes
// only the first directory, and ImageJ does so past 4 GB; the other pages' samples follow the first
// page's.
static vxs_status count_run(vxs_reader *reader, vxs_tiff_file *file,
                            vxs_tiff_description *description, uint64_t *pages)
{
    vxs_tiff_run run;
    VXS_TRY(vxs_tiff_file_run(file, &run));
    if (run.is_alone)
        uncount_samples(description, file->page.kind.samples, 1);
    const uint64_t claimed = vxs_tiff_pages_claimed(description);
    if (claimed <= run.pages) {
        *pages = claimed;
        return VXS_OK;
    }
    if (!run.is_alone || description->has_one_directory)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "cut off: its %s description calls for %" PRIu64
                           " pages, and it has one directory without that much plain data",
                           description->author, claimed);
    vxs_tiff_warn_of_lone_slice(reader, description->author, claimed);
    description->rank = description->images = 0;
    return VXS_OK;
}

// Shortens a time series that has fewer pages than its description claims to its complete frames.
// Returns false if it is not a time series, or if no frame is complete.
static bool keep_complete_frames(vxs_reader *reader, vxs_tiff_description *description,
                                 uint64_t *pages)
{
    vxs_tiff_axis *time = &description->axes[0];
    const uint64_t spanned = vxs_tiff_description_pages(description);
    if (description->rank == 0 || time->name != 'T' || spanned <= *pages ||
        spanned > VXS_TIFF_MAX_PAGES || spanned != vxs_tiff_pages_claimed(description))
        return false;
    const uint64_t in_frame = spanned / time->length, complete = *pages / in_frame;
    if (complete == 0)
        return false;
    vxs_tiff_warn_of_stop(reader, complete, time->length);
    time->length = complete;
    *pages = complete * in_frame;
    return true;
}

vxs_status vxs_tiff_count_pages(vxs_reader *reader, vxs_tiff_file *file,
                                vxs_tiff_description *description, uint64_t *pages)
{
    const bool may_be_run = description->has_one_directory || !description->yields_to_pages;
    if (*pages == 1 && may_be_run && vxs_tiff_pages_claimed(description) > 1)
        VXS_TRY(count_run(reader, file, description, pages));
    else
        uncount_samples(description, file->page.kind.samples, *pages);
    if (reader->desc.pages != VXS_PAGES_AUTO)
        return VXS_OK;

    const uint64_t claimed = vxs_tiff_pages_claimed(description);
    if (description->is_stale)
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "the shape in its description fits no page, and is ignored");
    if (claimed == 1 && description->rank == 0)
        vxs_tiff_description_add(description, '?', *pages);
    const uint64_t wanted =
        claimed != 1 && claimed != *pages ? claimed : vxs_tiff_description_pages(description);
    if (wanted == *pages || keep_complete_frames(reader, description, pages))
        return VXS_OK;
    if (!description->yields_to_pages)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "its %s description calls for %" PRIu64 " pages, and it has %" PRIu64
                           "; `pages` reads the existing pages as slices, frames or channels",
                           description->author, wanted, *pages);
    vxs_log(&reader->log, VXS_LOG_WARNING,
            "its %s description calls for %" PRIu64 " pages, and it has %" PRIu64
            ", so the axes there are ignored",
            description->author, wanted, *pages);
    vxs_tiff_description_flatten(description, '?', *pages);
    return VXS_OK;
}
