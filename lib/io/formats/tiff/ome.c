// OME-TIFF: finds the directory, and the file, of each plane that the XML lists.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/ome_xml.h"
#include "io/formats/tiff/stack.h"
#include "io/formats/tiff/tiff.h"

enum { MAX_METADATA_SIZE = 256 << 20 };

// Refuses a name outside the file's folder, so that a file cannot make us read arbitrary others.
static vxs_status check_name(const vxs_reader *reader, const char *name)
{
    if (*name && vxs_path_stays_below(name))
        return VXS_OK;
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                       "its OME-XML names \"%.200s\", which is not in its folder", name);
}

static vxs_status read_metadata_text(const vxs_reader *reader, const char *name, char **text)
{
    vxs_byte_source *source = NULL;
    uint64_t size = 0;
    unsigned char head[4];
    vxs_status status = check_name(reader, name);
    if (status == VXS_OK)
        status = vxs_source_open_data(reader->path, name, 0, VXS_SOURCE_PLAIN, &source);
    if (status == VXS_OK)
        status = vxs_source_size(source, &size);
    if (status == VXS_OK)
        status = vxs_source_read(source, 0, head, sizeof head);
    if (status == VXS_OK && vxs_tiff_recognises(head))
        status = vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                             "is a part of the images that %.200s describes; open that file", name);
    if (status == VXS_OK && size > MAX_METADATA_SIZE)
        status = vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                             "its metadata file %.200s is past the limit of 256 MiB", name);
    if (status == VXS_OK && !(*text = vxs_allocate(size + 1, 1)))
        status = vxs_io_no_memory(reader->path);
    if (status == VXS_OK)
        status = vxs_source_read(source, 0, *text, (size_t)size);
    vxs_source_close(source);
    return status;
}

// Replaces the document by the companion file that it points to, but keeps this file's UUID.
static vxs_status follow_metadata_file(const vxs_reader *reader, vxs_ome *ome)
{
    char *text = NULL, uuid[VXS_UNIT_SIZE];
    memcpy(uuid, ome->uuid, sizeof uuid);
    vxs_status status = read_metadata_text(reader, ome->metadata_file, &text);
    if (status == VXS_OK) {
        vxs_ome_free(ome);
        status = vxs_ome_parse(reader->path, text, reader->desc.series, ome);
        memcpy(ome->uuid, uuid, sizeof uuid);
    }
    free(text);
    return status;
}

// Clears the file name of each run that refers to the reader's own file. The UUID decides where
// there is one, because the file may have been renamed.
static vxs_status resolve_names(const vxs_reader *reader, vxs_ome *ome)
{
    const char *own_name = vxs_path_name(reader->path);
    for (size_t i = 0; i < ome->run_count; i++) {
        vxs_ome_run *run = &ome->runs[i];
        const bool has_identity = *ome->uuid && *run->uuid;
        const bool is_own = (has_identity && strcmp(run->uuid, ome->uuid) == 0) ||
                            (!has_identity && !ome->names_several_files) ||
                            (run->file_name && strcmp(run->file_name, own_name) == 0);
        if (is_own) {
            free(run->file_name);
            run->file_name = NULL;
        } else if (run->file_name || has_identity) {
            const vxs_status status = check_name(reader, run->file_name ? run->file_name : "");
            if (status != VXS_OK)
                return status;
        }
    }
    return VXS_OK;
}

static int by_file(const void *left, const void *right)
{
    const char *a = ((const vxs_ome_run *)left)->file_name;
    const char *b = ((const vxs_ome_run *)right)->file_name;
    return strcmp(a ? a : "", b ? b : "");
}

static uint64_t length_along(const vxs_ome *ome, char axis)
{
    return axis == 'Z' ? ome->shape.nz : axis == 'C' ? ome->shape.channels : ome->shape.frames;
}

static bool type_matches(const char *name, const vxs_type_info *type)
{
    const char *ours = vxs_equals_ignoring_case(name, "float")    ? "float32"
                       : vxs_equals_ignoring_case(name, "double") ? "float64"
                       : vxs_equals_ignoring_case(name, "bit")    ? "bool"
                                                                  : name;
    return !*name || !type || vxs_equals_ignoring_case(ours, type->name);
}

// Sets up the stack's axes. This has to wait for the first page, which says how many channels a
// page holds.
static vxs_status lay_out(vxs_reader *reader, vxs_ome *ome)
{
    vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_kind *kind = &stack->kind;
    vxs_shape *shape = &ome->shape;
    if (shape->nx != kind->width || shape->ny != kind->height || shape->channels % kind->samples)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "its OME-XML says %" PRIu64 "x%" PRIu64 " with %" PRIu64
                           " channels, and its pages are %" PRIu32 "x%" PRIu32 " with %d",
                           shape->nx, shape->ny, shape->channels, kind->width, kind->height,
                           kind->samples);
    const vxs_type_info *type = vxs_tiff_sample_type(kind);
    if (!type_matches(ome->type, type))
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "its OME-XML says %s, and its pages are read as the %s that they say", ome->type,
                type->name);
    shape->channels /= kind->samples;
    for (int i = 4; i >= 2; i--)
        vxs_tiff_description_add(&ome->description, ome->order[i],
                                 length_along(ome, ome->order[i]));
    stack->pages = vxs_tiff_description_pages(&ome->description);
    return vxs_tiff_stack_reserve(reader, stack->pages);
}

static vxs_status place_run(vxs_reader *reader, vxs_ome *ome, const vxs_ome_run *run,
                            const vxs_tiff_file *file, size_t number)
{
    vxs_tiff_stack *stack = reader->state;
    const bool takes_all = run->count == UINT64_MAX;
    // The XML may have been written before an acquisition that stopped early, and list pages that
    // do not exist.
    const uint64_t end =
        takes_all ? file->count : vxs_min(run->directory + run->count, file->count);
    ome->lacks_pages = ome->lacks_pages || (!takes_all && run->directory + run->count > end);
    if (run->directory >= end)
        return VXS_OK;
    vxs_status status = vxs_tiff_stack_admit(reader, file, (size_t)run->directory);
    if (status == VXS_OK && !stack->places)
        status = lay_out(reader, ome);
    if (status != VXS_OK || !stack->places)
        return status;

    uint64_t page = 0;
    bool is_inside = true;
    for (int i = 4; i >= 2; i--) {
        const char axis = ome->order[i];
        const uint64_t at = axis == 'Z' ? run->first_z : axis == 'C' ? run->first_c : run->first_t;
        is_inside = is_inside && at < length_along(ome, axis);
        page = page * length_along(ome, axis) + at;
    }
    for (uint64_t i = run->directory; status == VXS_OK && i < end; i++, page++) {
        if (is_inside && takes_all && page == stack->pages)
            break;
        if (!is_inside || page >= stack->pages || stack->places[page].offset)
            return vxs_fail_in(VXS_ERR_IO, reader->path,
                               "its OME-XML places a plane twice, or outside the image");
        stack->places[page] = (vxs_tiff_place){file->directories[i].offset, (uint32_t)number, 0};
        status = vxs_tiff_stack_admit(reader, file, (size_t)i);
    }
    return status;
}

static vxs_status place_runs(vxs_reader *reader, vxs_ome *ome)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file *file = &stack->own;
    vxs_status status = VXS_OK;
    if (ome->run_count == 0 && ome->images == 1)
        return place_run(reader, ome, &(vxs_ome_run){.count = UINT64_MAX}, file, 0);
    if (ome->run_count > 0)
        qsort(ome->runs, ome->run_count, sizeof *ome->runs, by_file);
    const char *open_name = "";
    for (size_t i = 0; status == VXS_OK && i < ome->run_count; i++) {
        const vxs_ome_run *run = &ome->runs[i];
        if (run->count == 0)
            continue;
        if (run->file_name && strcmp(run->file_name, open_name) != 0)
            status = vxs_tiff_stack_add_file(reader, open_name = run->file_name, &file);
        if (status == VXS_OK)
            status = place_run(reader, ome, run, file, stack->name_count);
    }
    return status;
}

static uint64_t count_placed(const vxs_tiff_stack *stack)
{
    uint64_t placed = 0;
    for (uint64_t i = 0; i < stack->pages; i++)
        placed += stack->places[i].offset != 0;
    return placed;
}

// Counts the complete frames at the start. Returns 0 if a complete frame follows an incomplete one,
// which a stopped acquisition cannot explain. `stride` is the number of pages from one frame to the
// next.
static uint64_t count_complete_frames(const vxs_tiff_stack *stack, uint64_t frames, uint64_t stride)
{
    uint64_t complete = 0;
    for (uint64_t t = 0; t < frames; t++) {
        bool is_complete = true;
        for (uint64_t i = 0; is_complete && i < stack->pages / frames; i++)
            is_complete =
                stack->places[(i / stride * frames + t) * stride + i % stride].offset != 0;
        if (is_complete && complete++ != t)
            return 0;
    }
    return complete;
}

// Keeps the planes that have a page and lie in the first `kept` frames.
static void drop_planes(vxs_tiff_stack *stack, uint64_t kept, uint64_t frames, uint64_t stride)
{
    const uint64_t planes = stack->pages;
    stack->pages = 0;
    for (uint64_t i = 0; i < planes; i++) {
        if (stack->places[i].offset && i / stride % frames < kept)
            stack->places[stack->pages++] = stack->places[i];
    }
}

static vxs_status refuse_missing_planes(const vxs_reader *reader, const vxs_ome *ome,
                                        uint64_t placed)
{
    const vxs_tiff_stack *stack = reader->state;
    return vxs_fail_in(VXS_ERR_IO, reader->path,
                       "%s: only %" PRIu64 " of the %" PRIu64
                       " planes of its OME-XML have a page; `pages` reads the existing pages as "
                       "slices, frames or channels",
                       ome->lacks_pages ? "cut off" : "is incomplete", placed, stack->pages);
}

static vxs_status settle_missing_planes(vxs_reader *reader, vxs_ome *ome, uint64_t placed)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_description *description = &ome->description;
    const size_t time = vxs_tiff_find_axis(description->axes, description->rank, 'T');
    const uint64_t frames = ome->shape.frames;
    uint64_t stride = 1;
    for (size_t i = time + 1; i < description->rank; i++)
        stride *= description->axes[i].length;
    uint64_t kept = count_complete_frames(stack, frames, stride);

    // A file with one directory is either a slice taken from the stack, or a stack that was cut
    // off.
    vxs_tiff_run run = {0};
    const bool has_one_page = stack->own.count == 1 && stack->name_count == 0;
    if (has_one_page)
        VXS_TRY(vxs_tiff_file_run(&stack->own, &run));
    if (run.is_alone) {
        vxs_tiff_warn_of_lone_slice(reader, description->author, stack->pages);
        description->rank = 0;
        kept = frames;
    } else if (reader->desc.pages != VXS_PAGES_AUTO) {
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "only %" PRIu64 " of the %" PRIu64 " planes of its OME-XML have a page", placed,
                stack->pages);
        kept = frames;
    } else if (kept > 0 && !has_one_page) {
        vxs_tiff_warn_of_stop(reader, kept, frames);
        description->axes[time].length = kept;
    } else {
        return refuse_missing_planes(reader, ome, placed);
    }
    drop_planes(stack, kept, frames, stride);
    return VXS_OK;
}

static void tell_of_spare_pages(vxs_reader *reader)
{
    const vxs_tiff_stack *stack = reader->state;
    uint64_t alike = 0, used = 0;
    for (const vxs_tiff_directory *entry = stack->own.directories;
         entry < stack->own.directories + stack->own.count; entry++)
        alike += !entry->is_preview && vxs_tiff_kinds_match(&entry->kind, &stack->kind);
    for (uint64_t i = 0; i < stack->pages; i++)
        used += stack->places[i].offset && stack->places[i].file == 0;
    if (alike > used)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "%" PRIu64 " of its pages are not in its OME-XML, and are left out", alike - used);
}

static vxs_status open_image(vxs_reader *reader, vxs_ome *ome)
{
    const vxs_tiff_stack *stack = reader->state;
    if (ome->images == 0)
        return vxs_fail_in(VXS_ERR_IO, reader->path, "its OME-XML describes no image");
    vxs_status status = vxs_tiff_check_series(reader, ome->images);
    if (status == VXS_OK)
        status = vxs_shape_check(reader->path, &ome->shape);
    const char *order = ome->order;
    if (status == VXS_OK && (strlen(order) != 5 || strncmp(order, "XY", 2) != 0 ||
                             !strchr(order, 'Z') || !strchr(order, 'C') || !strchr(order, 'T')))
        status =
            vxs_fail_in(VXS_ERR_IO, reader->path,
                        "the OME-XML's DimensionOrder is \"%s\", not one such as XYZCT", order);
    if (status == VXS_OK)
        status = resolve_names(reader, ome);
    if (status == VXS_OK)
        status = place_runs(reader, ome);
    if (status != VXS_OK)
        return status;

    if (!stack->places)
        return vxs_fail_in(VXS_ERR_IO, reader->path, "%s",
                           ome->lacks_pages
                               ? "cut off: it lacks all pages that its OME-XML calls for"
                               : "its OME-XML gives the image no page");
    vxs_tiff_tell_of_series(reader, ome->images, false);
    if (ome->images == 1)
        tell_of_spare_pages(reader);
    const uint64_t placed = count_placed(stack);
    if (placed < stack->pages)
        VXS_TRY(settle_missing_planes(reader, ome, placed));
    return vxs_tiff_stack_complete(reader, &ome->description);
}

vxs_status vxs_tiff_open_ome(vxs_reader *reader, bool *is_ome)
{
    vxs_tiff_file *file = &((vxs_tiff_stack *)reader->state)->own;
    vxs_ome ome = {0};
    vxs_status status = vxs_tiff_file_select(file, file->directories[0].offset);
    if (status == VXS_OK)
        status =
            vxs_ome_parse(reader->path, vxs_tiff_file_description(file), reader->desc.series, &ome);
    *is_ome = ome.is_ome;
    if (status == VXS_OK && ome.metadata_file && ome.images == 0)
        status = follow_metadata_file(reader, &ome);
    if (status == VXS_OK && *is_ome)
        status = open_image(reader, &ome);
    vxs_ome_free(&ome);
    return status;
}
