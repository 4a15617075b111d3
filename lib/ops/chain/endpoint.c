#include "ops/chain/endpoint.h"

#include <stdlib.h>

// A whole volume has two batches at a time. Converting may need two more.
enum { BATCH_BYTES = 4 << 20 };

vxs_status vxs_endpoint_allocate(vxs_endpoint *p, uint32_t slices)
{
    p->next_slice = INT64_MIN;
    p->buffer = vxs_allocate(slices, p->slice_bytes);
    return p->buffer ? VXS_OK : vxs_fail_memory();
}

vxs_status vxs_endpoint_end(vxs_endpoint *p, vxs_status status)
{
    status = vxs_worker_end(&p->worker, status);
    free(p->buffer);
    p->buffer = NULL;
    return status;
}

// `place` is in the buffer.
static vxs_status read_slices(const vxs_endpoint *p, uint32_t cursor, uint32_t z, uint32_t count,
                              uint32_t place)
{
    char *values = p->buffer + place * p->slice_bytes;
    const size_t bytes = count * p->slice_bytes;
    if (!p->file) {
        VXS_TRY(p->read(p->user, cursor, z, count, values));
        if (p->lost && cursor == VXS_CURSOR_MAIN) // Only this cursor sees each slice once.
            vxs_count_losses(p->stored_type, values, p->type, bytes / vxs_type_bytes(p->type),
                             p->lost);
        return VXS_OK;
    }
    return vxs_scratch_file_read(p->file, z * p->slice_bytes, values, bytes);
}

static vxs_status read_batch(void *user)
{
    const vxs_batch *b = user;
    return read_slices(b->end, VXS_CURSOR_MAIN, b->z, b->count, b->place);
}

static vxs_status write_batch(void *user)
{
    const vxs_batch *b = user;
    const vxs_endpoint *p = b->end;
    const char *values = p->buffer + b->place * p->slice_bytes;
    return p->file ? vxs_file_write_at(p->file, b->z * p->slice_bytes, values,
                                       b->count * p->slice_bytes)
                   : p->write(p->user, b->z, b->count, values);
}

// Between the buffer and slice `z` on of the volume.
static vxs_status transfer(const vxs_endpoint *p, bool is_load, vxs_volume *vol, uint32_t place,
                           uint32_t z, uint32_t count)
{
    return (is_load ? vxs_volume_write_array : vxs_volume_read_array)(
        vol, VXS_BOX_DESC(.z = z, .nz = count),
        VXS_ARRAY_DESC(.type = p->type, .data = p->buffer + place * p->slice_bytes,
                       .bytes = count * p->slice_bytes));
}

// Whole volumes -----------------------------------------------------------------------------------

static uint32_t batch_slices(const vxs_endpoint *p)
{
    return (uint32_t)vxs_min(vxs_div_up(BATCH_BYTES, p->slice_bytes), p->nz);
}

static vxs_status begin_batches(vxs_endpoint *p)
{
    if (batch_slices(p) < p->nz && (p->file || p->async_io))
        vxs_worker_start(&p->worker);
    return vxs_endpoint_allocate(p, (uint32_t)vxs_min(2 * (uint64_t)batch_slices(p), p->nz));
}

// The batch that starts at `z`. Batches take turns in the two halves of the buffer.
static vxs_batch *place_batch(vxs_endpoint *p, uint32_t z)
{
    const uint32_t most = batch_slices(p), turn = z / most % 2;
    p->batches[turn] = (vxs_batch){p, z, (uint32_t)vxs_min(most, p->nz - z), turn * most};
    return &p->batches[turn];
}

// Reads all slices into `vol`, or into `file` if `vol` is NULL.
static vxs_status read_whole(vxs_endpoint *p, vxs_volume *vol, const vxs_file *file,
                             vxs_slice_report report)
{
    VXS_TRY(report.tell(report.user, 0));
    VXS_TRY(begin_batches(p));
    vxs_batch *next = place_batch(p, 0);
    vxs_worker_add(&p->worker, read_batch, next);
    for (const vxs_batch *b; (b = next);) {
        const uint32_t end = b->z + b->count;
        next = end < p->nz ? place_batch(p, end) : NULL;
        if (next)
            vxs_worker_add(&p->worker, read_batch, next);
        VXS_TRY(vxs_worker_wait(&p->worker, next != NULL));
        VXS_TRY(vol ? transfer(p, true, vol, b->place, b->z, b->count)
                    : vxs_file_write_at(file, b->z * p->slice_bytes,
                                        p->buffer + b->place * p->slice_bytes,
                                        b->count * p->slice_bytes));
        VXS_TRY(report.tell(report.user, end));
    }
    return VXS_OK;
}

vxs_status vxs_endpoint_load_whole(vxs_endpoint *p, vxs_volume *vol, vxs_slice_report report)
{
    const bool counts_losses = p->lost && !vxs_type_holds(p->stored_type, p->type);
    if (p->volume && !p->file && !counts_losses)
        return vxs_op_convert(p->volume, vol);
    return vxs_endpoint_end(p, read_whole(p, vol, NULL, report));
}

vxs_status vxs_endpoint_copy_whole(vxs_endpoint *p, const vxs_file *to, vxs_slice_report report)
{
    return vxs_endpoint_end(p, read_whole(p, NULL, to, report));
}

vxs_status vxs_endpoint_store_whole(vxs_endpoint *p, vxs_volume *vol, vxs_slice_report report)
{
    if (p->volume && !p->file)
        return vxs_op_convert(vol, p->volume);
    VXS_TRY(begin_batches(p));
    for (uint32_t z = 0; z < p->nz; z += batch_slices(p)) {
        VXS_TRY(vxs_worker_wait(&p->worker, 1));
        VXS_TRY(report.tell(report.user, z));
        vxs_batch *b = place_batch(p, z);
        VXS_TRY(transfer(p, false, vol, b->place, z, b->count));
        vxs_worker_add(&p->worker, write_batch, b);
    }
    return VXS_OK;
}

// Chunks ------------------------------------------------------------------------------------------

// Slice z of the input is in place z modulo the count, so halos stay for the next chunk.
static uint32_t place_in_ring(const vxs_endpoint *p, int64_t z)
{
    return (uint32_t)((z + p->slices.count) % p->slices.count);
}

static vxs_status read_chunk(void *user)
{
    vxs_endpoint *p = user;
    const int64_t nz = p->nz, end = (int64_t)p->slices.first + p->slices.count;
    int64_t z = p->next_slice > p->slices.first ? p->next_slice : p->slices.first;
    for (uint32_t count; z < end; z += count) {
        const uint32_t in_whole = (uint32_t)((z + nz) % nz), place = place_in_ring(p, z);
        const uint32_t cursor = z < 0    ? VXS_CURSOR_FAR_END
                                : z < nz ? VXS_CURSOR_MAIN
                                         : VXS_CURSOR_NEAR_END;
        count = (uint32_t)vxs_min(vxs_min((uint64_t)(end - z), p->nz - in_whole),
                                  p->slices.count - place);
        VXS_TRY(read_slices(p, cursor, in_whole, count, place));
    }
    p->next_slice = z;
    return VXS_OK;
}

void vxs_endpoint_start_chunk(vxs_endpoint *p, vxs_held slices)
{
    p->slices = slices;
    vxs_worker_add(&p->worker, read_chunk, p);
}

vxs_status vxs_endpoint_load_chunk(vxs_endpoint *p, vxs_volume *vol)
{
    VXS_TRY(vxs_worker_wait(&p->worker, 0));
    const uint32_t place = place_in_ring(p, p->slices.first), front = p->slices.count - place;
    VXS_TRY(transfer(p, true, vol, place, 0, front));
    return place ? transfer(p, true, vol, 0, front, place) : VXS_OK;
}

vxs_status vxs_endpoint_load_piece(vxs_endpoint *p, uint32_t cursor, uint32_t z, vxs_volume *vol)
{
    VXS_TRY(read_slices(p, cursor, z, vol->info.nz, 0));
    return transfer(p, true, vol, 0, 0, vol->info.nz);
}

vxs_status vxs_endpoint_store_chunk(vxs_endpoint *p, vxs_volume *vol, uint32_t first, uint32_t z,
                                    uint32_t count)
{
    VXS_TRY(vxs_worker_wait(&p->worker, 0));
    VXS_TRY(transfer(p, false, vol, 0, first, count));
    p->batches[0] = (vxs_batch){p, z, count, 0};
    vxs_worker_add(&p->worker, write_batch, p->batches);
    return VXS_OK;
}
