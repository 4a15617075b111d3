#include "runtime/transfer/staged.h"

#include "runtime/memory/staging.h"
#include "support/worker.h"

enum { LEAST_PIECE_BYTES = 512 << 10, MOST_PIECE_BYTES = 2 << 20 };
enum { LEAST_PAGEABLE_BYTES = 8 << 20 }; // Smaller copies are not worth starting threads.
enum { MOST_THREADS = 8, PIECES_A_THREAD = 4, PIECES_ON_BUS = 4 };
enum { MOST_PLACES = MOST_THREADS * VXS_WORKER_JOBS + PIECES_ON_BUS };

typedef struct cutting {
    uint32_t step[3]; // The size of all pieces but the last along each axis.
    size_t pieces, threads, places, place_bytes;
} cutting;

typedef struct place {
    vxs_slab_part piece;
    vxs_host_rows rows;
    bool is_fetched;
    size_t command; // The number of the latest command that uses this place, from 1; else 0.
} place;

typedef struct ring {
    const vxs_slab_part *whole;
    cutting cut;
    // Pieces are downloaded before they are converted. An upload does that too if it changes only
    // part of a texel.
    bool fetches;
    size_t commands;
    place places[MOST_PLACES];
    vxs_worker workers[MOST_THREADS];
} ring;

static uint64_t staged_bytes(const vxs_layout *layout, const vxs_region *region)
{
    return vxs_mul(vxs_staging_rows(layout, region).slice_bytes, region->size[2]);
}

// A piece is whole slices if one is small enough, else whole rows, else a part of a row.
static cutting cut(const vxs_slab_part *part)
{
    const vxs_layout *layout = &part->slab->layout;
    const uint32_t *size = part->region.size;
    const uint64_t bytes = staged_bytes(layout, &part->region);
    const uint64_t wanted = vxs_min(bytes / PIECES_A_THREAD / LEAST_PIECE_BYTES, MOST_THREADS);
    cutting c = {.pieces = 1, .threads = wanted > 1 ? vxs_min(wanted, vxs_core_count()) : 1};
    const uint64_t piece_bytes = vxs_min(
        vxs_max(bytes / (PIECES_A_THREAD * c.threads), LEAST_PIECE_BYTES), MOST_PIECE_BYTES);

    // An image's rows are short, and cutting one could make two pieces share a texel.
    vxs_region piece = {{part->region.origin[0]},
                        {vxs_layout_is_image(layout) ? size[0] : 1, vxs_layout_planes(layout), 1}};
    for (int axis = 0; axis < 3; axis++) {
        const uint64_t times = vxs_max(piece_bytes / staged_bytes(layout, &piece), 1);
        c.step[axis] = piece.size[axis] = (uint32_t)vxs_min(times * piece.size[axis], size[axis]);
        c.pieces *= vxs_div_up(size[axis], c.step[axis]);
    }
    c.places = vxs_min(c.pieces, c.threads * VXS_WORKER_JOBS + PIECES_ON_BUS);
    c.place_bytes = vxs_round_up(staged_bytes(layout, &piece), VXS_WIDEST_VECTOR_BYTES);
    return c;
}

bool vxs_staged_is_faster(const vxs_slab_part *part)
{
    return !part->slab->device->facts.shares_host_memory &&
           staged_bytes(&part->slab->layout, &part->region) >= LEAST_PAGEABLE_BYTES;
}

bool vxs_staged_reserve(const vxs_slab_part *part)
{
    const cutting c = cut(part);
    vxs_device *device = part->slab->device;
    return vxs_host_memory_reserve(device, c.places * c.place_bytes, &device->staging);
}

static vxs_slab_part piece_at(const ring *r, size_t index)
{
    vxs_slab_part piece = *r->whole;
    size_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t size = piece.region.size[axis], step = r->cut.step[axis];
        const size_t count = vxs_div_up(size, step);
        at[axis] = index % count * step;
        index /= count;
        piece.region.origin[axis] += (uint32_t)at[axis];
        piece.region.size[axis] = (uint32_t)vxs_min(step, size - at[axis]);
    }
    piece.array =
        vxs_array_at(piece.array, at[0], at[1] / vxs_layout_planes(&piece.slab->layout), at[2]);
    return piece;
}

static vxs_status send(ring *r, place *p, vxs_direction direction)
{
    const vxs_slab *slab = p->piece.slab;
    vxs_queue *queue = &slab->device->queue;
    const vxs_region wide = vxs_widen_region(&slab->layout, p->piece.region);
    VXS_TRY(vxs_memory_transfer(slab->device, queue, slab->front, &slab->layout, &wide, p->rows,
                                direction));
    vxs_queue_flush(queue);
    p->command = ++r->commands;
    return VXS_OK;
}

// Assigns a piece to its place in the ring. The previous piece there may still be uploading, which
// is safe because the queue runs in order.
static vxs_status admit(ring *r, size_t index)
{
    const vxs_slab *slab = r->whole->slab;
    const size_t number = index % r->cut.places;
    place *p = &r->places[number];
    p->piece = piece_at(r, index);
    p->rows = vxs_staging_rows(&slab->layout, &p->piece.region);
    p->rows.first = (char *)slab->device->staging.data + number * r->cut.place_bytes;
    p->is_fetched = r->fetches;
    return r->fetches ? send(r, p, VXS_TO_HOST) : VXS_OK;
}

static vxs_status convert(void *user)
{
    const place *p = user;
    const vxs_slab_part *piece = &p->piece;
    if (!p->is_fetched)
        vxs_staging_clear_padding(&piece->slab->layout, &piece->region, p->rows);
    vxs_staging_convert(&piece->slab->layout, &piece->region, piece->array, p->rows,
                        piece->direction);
    return VXS_OK;
}

// False if a command has failed.
static bool start_converting(ring *r, size_t index)
{
    place *p = &r->places[index % r->cut.places];
    if (p->command &&
        !vxs_queue_wait_until(&r->whole->slab->device->queue, r->commands - p->command))
        return false;
    vxs_worker_add(&r->workers[index % r->cut.threads], convert, p);
    return true;
}

static vxs_status finish_converting(ring *r, size_t index)
{
    const bool has_later_job = index + r->cut.threads < r->cut.pieces;
    VXS_TRY(vxs_worker_wait(&r->workers[index % r->cut.threads], has_later_job));
    if (r->whole->direction == VXS_TO_DEVICE)
        VXS_TRY(send(r, &r->places[index % r->cut.places], VXS_TO_DEVICE));
    return index + r->cut.places < r->cut.pieces ? admit(r, index + r->cut.places) : VXS_OK;
}

static vxs_status turn(ring *r)
{
    const size_t jobs = r->cut.threads * VXS_WORKER_JOBS;
    for (size_t i = 0; i < r->cut.places; i++)
        VXS_TRY(admit(r, i));
    for (size_t i = 0; r->cut.threads > 1 && i < r->cut.threads; i++)
        vxs_worker_start(&r->workers[i]);
    for (size_t i = 0; i < r->cut.pieces + jobs; i++) {
        if (i >= jobs)
            VXS_TRY(finish_converting(r, i - jobs));
        if (i < r->cut.pieces && !start_converting(r, i))
            break;
    }
    return VXS_OK;
}

static bool shares_texels(const vxs_layout *layout, const vxs_region *region)
{
    const vxs_region wide = vxs_widen_region(layout, *region);
    return vxs_min(wide.origin[0] + wide.size[0], layout->size[0]) - wide.origin[0] !=
           region->size[0];
}

vxs_status vxs_staged_copy(const vxs_slab_part *part)
{
    ring r = {.whole = part,
              .cut = cut(part),
              .fetches = part->direction == VXS_TO_HOST ||
                         shares_texels(&part->slab->layout, &part->region)};
    vxs_status status = turn(&r);
    for (size_t i = 0; i < r.cut.threads; i++)
        status = vxs_worker_end(&r.workers[i], status);
    return status;
}
