#include "runtime/exchange/exchange.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_BYTES = 256 << 20 };

// Whether a message goes to or from another rank.
typedef enum route { STAYS, LEAVES, ARRIVES } route;

typedef struct vxs_halo_message {
    vxs_slab slab; // Does not own its memory.
    route route;
    uint32_t rank;
} message;

static void add(vxs_volume *vol, vxs_range slices, route way, uint32_t rank)
{
    if (vxs_range_length(slices))
        vol->exchange.messages[vol->exchange.count++] =
            (message){vxs_slab_on_host(&vol->layout, slices), way, rank};
}

static void list_messages(vxs_volume *vol, const vxs_span *device_wants)
{
    const vxs_ranks *ranks = &vol->ctx->ranks;
    const uint32_t self = ranks->link.rank, nz = vol->info.nz;
    const vxs_range own = vxs_own_share(ranks, nz);
    for (int i = 0; i < 2; i++) {
        for (uint32_t rank = 0; rank < ranks->link.count; rank++) {
            if (rank == self)
                continue;
            const vxs_range theirs = vxs_rank_share(ranks, rank, nz);
            add(vol, vxs_range_common(ranks->reports[rank].wanted.ranges[i], own), LEAVES, rank);
            add(vol, vxs_range_common(ranks->reports[self].wanted.ranges[i], theirs), ARRIVES,
                rank);
        }
        for (size_t d = 0; device_wants && d < vol->ctx->device_count; d++)
            for (int side = 0; side < 2; side++)
                add(vol,
                    vxs_range_beside(vxs_range_common(device_wants[d].ranges[i], own),
                                     vol->partition.shares[d].slices, side),
                    STAYS, self);
    }
}

// Ranks often want the same slices, and their messages then share one buffer.
static bool repeats_previous(const vxs_exchange *exchange, const message *m)
{
    return m > exchange->messages &&
           memcmp(&m->slab.slices, &m[-1].slab.slices, sizeof(vxs_range)) == 0;
}

static uint64_t bytes_of(const vxs_slab *slab, vxs_range slices)
{
    return vxs_range_length(slices) * vxs_layout_slice_bytes(&slab->layout);
}

static vxs_status fill_message(vxs_volume *vol, const vxs_slab *to)
{
    for (vxs_range left = to->slices, some; left.begin < left.end; left.begin = some.end) {
        const vxs_slab *from = vxs_slabs_find(vol, left.begin);
        some = vxs_range_common(left, from->slices);
        char *rows = vxs_slab_rows(to, some.begin);
        if (from->front) {
            vxs_queue *queue;
            VXS_TRY(vxs_device_transfer_queue(from->device, VXS_TO_HOST, &queue));
            VXS_TRY(vxs_queue_follow_queue(queue, &from->device->queue));
            VXS_TRY(vxs_slab_transfer(from, some, rows, queue, VXS_TO_HOST));
            vxs_queue_flush(queue);
        } else if (from->rows) {
            memcpy(rows, vxs_slab_rows(from, some.begin), bytes_of(to, some));
        } else {
            memset(rows, 0, bytes_of(to, some));
        }
    }
    return VXS_OK;
}

vxs_status vxs_exchange_begin(vxs_volume *vol, const vxs_span *device_wants)
{
    vxs_exchange *e = &vol->exchange;
    const size_t most = 4 * (size_t)vol->ctx->ranks.link.count + 6 * vol->ctx->device_count;
    if ((!e->messages && !(e->messages = calloc(most, sizeof *e->messages))) ||
        (!e->transport && !(e->transport = calloc(most, sizeof *e->transport))))
        return vxs_fail_memory();
    e->count = 0;
    list_messages(vol, device_wants);

    uint64_t bytes = 0;
    for (const message *m = e->messages; m < e->messages + e->count; m++)
        bytes = vxs_add(bytes, repeats_previous(e, m) ? 0 : bytes_of(&m->slab, m->slab.slices));
    if (bytes && !vxs_host_memory_reserve(&vol->ctx->device, bytes, &e->memory))
        return vxs_fail(
            VXS_ERR_NO_MEMORY,
            "volume '%s': no room on the host for the %s of slices that devices and ranks exchange",
            vol->label, vxs_bytes_text(bytes).text);
    char *rows = e->memory.data;
    for (message *m = e->messages; m < e->messages + e->count; m++) {
        m->slab.rows = repeats_previous(e, m) ? m[-1].slab.rows : rows;
        if (repeats_previous(e, m))
            continue;
        rows += bytes_of(&m->slab, m->slab.slices);
        if (m->route != ARRIVES)
            VXS_TRY(fill_message(vol, &m->slab));
    }
    return VXS_OK;
}

vxs_status vxs_exchange_wait(vxs_context *ctx)
{
    return vxs_ranks_agree(&ctx->ranks, vxs_context_finish_transfers(ctx, VXS_TO_HOST));
}

vxs_status vxs_exchange_send(vxs_volume *vol)
{
    const vxs_exchange *e = &vol->exchange;
    const vxs_ranks_desc *link = &vol->ctx->ranks.link;
    size_t count = 0;
    for (const message *m = e->messages; m < e->messages + e->count; m++)
        if (m->route != STAYS)
            e->transport[count++] = (vxs_message){m->slab.rows, bytes_of(&m->slab, m->slab.slices),
                                                  m->rank, m->route == ARRIVES};
    return count ? link->exchange(link->user, e->transport, count) : VXS_OK;
}

vxs_status vxs_exchange_fetch(vxs_volume *vol)
{
    VXS_TRY(vxs_exchange_begin(vol, NULL));
    VXS_TRY(vxs_exchange_wait(vol->ctx));
    return vxs_exchange_send(vol);
}

void vxs_exchange_note_buffer(vxs_volume *vol, const vxs_slab *buffer, vxs_range slices)
{
    message *m = &vol->exchange.messages[vol->exchange.count++];
    *m = (message){.slab = *buffer};
    m->slab.slices = slices;
}

static bool owns(const vxs_slab *slab, uint32_t z)
{
    return z >= slab->slices.begin && z < slab->slices.end;
}

vxs_slab *vxs_exchange_source(const vxs_volume *vol, const vxs_device *device, uint32_t z)
{
    vxs_slab *own = vxs_slabs_find(vol, z);
    if (owns(own, z) && (!device || !own->device || own->device == device))
        return own;
    for (size_t i = vol->exchange.count; i-- > 0;) { // Halo buffers come last.
        vxs_slab *slab = &vol->exchange.messages[i].slab;
        if (owns(slab, z) && (!slab->device || slab->device == device))
            return slab;
    }
    return own;
}

vxs_status vxs_exchange_fill(const vxs_volume *vol, const vxs_slab *slab, vxs_range slices,
                             vxs_queue *queue)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        const vxs_slab *from = vxs_exchange_source(vol, slab->device, slices.begin);
        some = vxs_range_common(slices, from->slices);
        if (!from->device)
            VXS_TRY(vxs_slab_transfer(slab, some, vxs_slab_rows(from, some.begin), queue,
                                      VXS_TO_DEVICE));
        else if (from->device != slab->device)
            VXS_TRY(vxs_slab_copy_across(from, slab, some));
        else if (from != slab)
            VXS_TRY(vxs_slab_copy(from, slab, some, queue));
    }
    return VXS_OK;
}

vxs_status vxs_exchange_load(const vxs_volume *vol, vxs_slab *slab, vxs_span slices,
                             vxs_queue *queue)
{
    vxs_slab_position(slab, slices);
    VXS_TRY(vxs_exchange_fill(vol, slab, slices.ranges[0], queue));
    return vxs_exchange_fill(vol, slab, slices.ranges[1], queue);
}

void vxs_exchange_end(vxs_volume *vol)
{
    vol->exchange.count = 0;
    if (vol->exchange.memory.bytes > vxs_min(KEPT_BYTES, vol->info.bytes / 2))
        vxs_host_memory_free(&vol->ctx->device, &vol->exchange.memory);
}
