// Puts a slice together from its pages.
//
// layout.h explains groups, pieces and layers. Where z or time runs within the pages, a slice needs
// a little of every page of its group. So that each page is decoded only once, a group's pieces are
// first sorted by slice into a store.
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/stack.h"
#include "io/formats/tiff/tiff.h"

// A larger store is kept in a scratch file. This is also how much is sorted at a time, unless one
// page is larger.
enum { SORTING_BYTES = 16 << 20 };

struct vxs_tiff_store {
    unsigned char *page;   // One decoded page.
    unsigned char *pieces; // The pieces of one slice, or of all layers of `batch` pages.
    uint64_t batch;
    bool *has_group;
    unsigned char *memory; // The pieces of all slices; NULL if they are in `file`.
    vxs_file file;
};

void vxs_tiff_store_free(vxs_tiff_store *store)
{
    if (!store)
        return;
    vxs_file_close(&store->file);
    free(store->page);
    free(store->pieces);
    free(store->has_group);
    free(store->memory);
    free(store);
}

static vxs_status allocate_store(vxs_reader *reader, const vxs_tiff_layout *layout,
                                 vxs_tiff_store *store)
{
    const size_t size = reader->type->bytes;
    const uint64_t page_bytes = vxs_mul(layout->layers.count * layout->piece.count, size);
    if (!(store->page = vxs_allocate(page_bytes, 1)))
        return vxs_io_no_memory(reader->path);
    if (layout->layers.count == 1)
        return VXS_OK;
    store->batch =
        vxs_min(layout->pages.count,
                page_bytes && page_bytes < SORTING_BYTES ? SORTING_BYTES / page_bytes : 1);
    store->pieces = vxs_allocate(
        vxs_max(store->batch * page_bytes, vxs_shape_slice_samples(&layout->shape) * size), 1);
    store->has_group = vxs_allocate(layout->groups.count, sizeof(bool));
    if (!store->pieces || !store->has_group)
        return vxs_io_no_memory(reader->path);
    const uint64_t bytes = vxs_shape_bytes(&layout->shape, size);
    if (bytes > SORTING_BYTES)
        return vxs_file_open_scratch(&store->file, reader->path, false);
    store->memory = vxs_allocate(bytes, 1);
    return store->memory ? VXS_OK : vxs_io_no_memory(reader->path);
}

static vxs_status create_store(vxs_reader *reader, vxs_tiff_stack *stack)
{
    vxs_tiff_store *store = calloc(1, sizeof *store);
    const vxs_status status =
        store ? allocate_store(reader, &stack->layout, store) : vxs_io_no_memory(reader->path);
    if (status == VXS_OK)
        stack->store = store;
    else
        vxs_tiff_store_free(store);
    return status;
}

// `stride` is from pixel to pixel, in samples.
static vxs_status decode(vxs_reader *reader, uint64_t page, void *samples, size_t stride)
{
    const vxs_tiff_stack *stack = reader->state;
    const uint32_t planes = stack->layout.planes;
    vxs_tiff_file *file;
    VXS_TRY(vxs_tiff_stack_select(reader, page / planes, &file));
    if (planes > 1 && file->page.planes != planes)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, file->label,
                           "only some of its pages are planar, so their planes cannot be read as "
                           "slices or frames");
    return vxs_tiff_decode(file, (vxs_tiff_target){
                                     .samples = samples,
                                     .stride = stride,
                                     .first_plane = (uint32_t)(page % planes),
                                     .planes = file->page.planes / planes,
                                     .pages_on = stack->places[page / planes].pages_on,
                                 });
}

static vxs_status decode_alone(vxs_reader *reader, uint64_t page)
{
    const vxs_tiff_stack *stack = reader->state;
    return decode(reader, page, stack->store->page, stack->kind.samples / stack->layout.planes);
}

// Takes a piece out of its layer of a page, so that its samples follow one another.
static void pack_piece(const vxs_tiff_walk *piece, const unsigned char *layer,
                       unsigned char *packed, size_t size)
{
    const uint64_t run = piece->lengths[piece->rank - 1];
    for (uint64_t i = 0; i < piece->count; i += run)
        vxs_samples_copy(packed + i * size, 1, layer + vxs_tiff_walk_to(piece, i).from * size,
                         piece->steps[piece->rank - 1].from, size, run);
}

static void place_piece(const vxs_tiff_walk *piece, const unsigned char *packed, unsigned char *to,
                        size_t size)
{
    const uint64_t run = piece->lengths[piece->rank - 1];
    for (uint64_t i = 0; i < piece->count; i += run)
        vxs_samples_copy(to + vxs_tiff_walk_to(piece, i).to * size,
                         piece->steps[piece->rank - 1].to, packed + i * size, 1, size, run);
}

// Stores the pieces of `count` pages of a group, from its page `first` on.
static vxs_status sort_batch(vxs_reader *reader, vxs_tiff_offsets group, uint64_t first,
                             uint64_t count)
{
    const vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_layout *layout = &stack->layout;
    const vxs_tiff_store *store = stack->store;
    const size_t size = reader->type->bytes, piece_bytes = layout->piece.count * size;
    for (uint64_t i = 0; i < count; i++) {
        VXS_TRY(
            decode_alone(reader, group.from + vxs_tiff_walk_to(&layout->pages, first + i).from));
        for (uint64_t layer = 0; layer < layout->layers.count; layer++)
            pack_piece(&layout->piece,
                       store->page + vxs_tiff_walk_to(&layout->layers, layer).from * size,
                       store->pieces + (layer * count + i) * piece_bytes, size);
    }
    for (uint64_t layer = 0; layer < layout->layers.count; layer++) {
        const uint64_t slice = group.to + vxs_tiff_walk_to(&layout->layers, layer).to;
        const uint64_t offset = (slice * layout->pages.count + first) * piece_bytes;
        const unsigned char *pieces = store->pieces + layer * count * piece_bytes;
        if (store->memory)
            memcpy(store->memory + offset, pieces, count * piece_bytes);
        else
            VXS_TRY(vxs_file_write_at(&store->file, offset, pieces, count * piece_bytes));
    }
    return VXS_OK;
}

static vxs_status fetch_pieces(vxs_reader *reader, uint64_t slice, const unsigned char **pieces)
{
    const vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_layout *layout = &stack->layout;
    const vxs_tiff_store *store = stack->store;
    const uint64_t group = vxs_tiff_group_of(layout, slice), pages = layout->pages.count;
    for (uint64_t first = 0; !store->has_group[group] && first < pages; first += store->batch)
        VXS_TRY(sort_batch(reader, vxs_tiff_walk_to(&layout->groups, group), first,
                           vxs_min(store->batch, pages - first)));
    store->has_group[group] = true;

    const size_t bytes = vxs_shape_slice_samples(&layout->shape) * reader->type->bytes;
    *pieces = store->memory ? store->memory + slice * bytes : store->pieces;
    size_t got;
    return store->memory
               ? VXS_OK
               : vxs_file_read_at(&store->file, slice * bytes, store->pieces, bytes, &got);
}

static vxs_status read_slice(vxs_reader *reader, uint64_t index, unsigned char *samples)
{
    vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_layout *layout = &stack->layout;
    const size_t size = reader->type->bytes;
    if (!layout->is_upright && !stack->store)
        VXS_TRY(create_store(reader, stack));
    const unsigned char *pieces = NULL;
    if (layout->layers.count > 1)
        VXS_TRY(fetch_pieces(reader, index, &pieces));

    const uint64_t first = vxs_tiff_walk_to(&layout->groups, vxs_tiff_group_of(layout, index)).from;
    for (uint64_t i = 0; i < layout->pages.count; i++) {
        const vxs_tiff_offsets at = vxs_tiff_walk_to(&layout->pages, i);
        unsigned char *to = samples + at.to * size;
        if (layout->is_upright) {
            VXS_TRY(decode(reader, first + at.from, to, layout->shape.channels));
        } else if (pieces) {
            place_piece(&layout->piece, pieces + i * layout->piece.count * size, to, size);
        } else {
            VXS_TRY(decode_alone(reader, first + at.from));
            place_piece(&layout->piece, stack->store->page, to, size);
        }
    }
    return VXS_OK;
}

vxs_status vxs_tiff_read_slice(vxs_reader *reader, uint64_t index, void *samples)
{
    return vxs_tiff_prefix_error(reader, read_slice(reader, index, samples));
}
