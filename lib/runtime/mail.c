#include "runtime/mail.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/slab.h"

enum { KEPT_BYTES = 256 << 20 };

static void add(vxs_mail *mail, vxs_range slices, vxs_route route, uint32_t rank)
{
    if (vxs_range_length(slices))
        mail->letters[mail->count++] = (vxs_letter){{.slices = slices}, route, rank};
}

static void address_letters(vxs_volume *vol, const vxs_span *lane_wants)
{
    const vxs_ranks *ranks = &vol->ctx->ranks;
    const uint32_t self = ranks->link.rank, nz = vol->info.nz;
    const vxs_range own = vxs_rank_share(ranks, self, nz);
    for (int i = 0; i < 2; i++) {
        for (uint32_t rank = 0; rank < ranks->link.count; rank++) {
            if (rank == self)
                continue;
            const vxs_range theirs = vxs_rank_share(ranks, rank, nz);
            add(&vol->mail, vxs_range_common(ranks->reports[rank].wanted.ranges[i], own),
                VXS_LEAVES, rank);
            add(&vol->mail, vxs_range_common(ranks->reports[self].wanted.ranges[i], theirs),
                VXS_ARRIVES, rank);
        }
        for (size_t lane = 0; lane_wants && lane < vol->ctx->lane_count; lane++)
            for (int side = 0; side < 2; side++)
                add(&vol->mail,
                    vxs_range_beside(vxs_range_common(lane_wants[lane].ranges[i], own),
                                     vol->parts.partition.shares[lane].slices, side),
                    VXS_STAYS, self);
    }
}

// Ranks often want the same slices.
static bool repeats_previous(const vxs_mail *mail, size_t i)
{
    return i > 0 && memcmp(&mail->letters[i].part.slices, &mail->letters[i - 1].part.slices,
                           sizeof(vxs_range)) == 0;
}

static vxs_status fill_letter(vxs_volume *vol, const vxs_part *letter)
{
    const uint64_t slice_bytes = vxs_layout_slice_bytes(&vol->slab.layout);
    for (vxs_range left = letter->slices, some; left.begin < left.end; left.begin = some.end) {
        const vxs_part *part = vxs_parts_find(vol, left.begin);
        some = vxs_range_common(left, part->slices);
        char *rows = vxs_part_rows(vol, letter, some.begin);
        if (part->slab && part->slab->slab.front) {
            vxs_context *lane = part->slab->ctx;
            vxs_queue *queue;
            VXS_TRY(vxs_context_transfer_queue(lane, VXS_TO_HOST, &queue));
            VXS_TRY(vxs_queue_follow_queue(queue, &lane->device.queue));
            VXS_TRY(vxs_slab_transfer(vol, part->slab, some, rows, queue, VXS_TO_HOST));
            vxs_queue_flush(queue);
        } else if (part->rows) {
            memcpy(rows, vxs_part_rows(vol, part, some.begin),
                   vxs_range_length(some) * slice_bytes);
        } else {
            memset(rows, 0, vxs_range_length(some) * slice_bytes);
        }
    }
    return VXS_OK;
}

static uint64_t letter_bytes(const vxs_volume *vol, const vxs_letter *letter)
{
    return vxs_range_length(letter->part.slices) * vxs_layout_slice_bytes(&vol->slab.layout);
}

vxs_status vxs_mail_post(vxs_volume *vol, const vxs_span *lane_wants)
{
    vxs_mail *mail = &vol->mail;
    const size_t most = 4 * (size_t)vol->ctx->ranks.link.count + 6 * vol->ctx->lane_count;
    if ((!mail->letters && !(mail->letters = calloc(most, sizeof *mail->letters))) ||
        (!mail->messages && !(mail->messages = calloc(most, sizeof *mail->messages))))
        return vxs_fail_memory();
    mail->count = 0;
    address_letters(vol, lane_wants);

    uint64_t bytes = 0;
    for (size_t i = 0; i < mail->count; i++)
        bytes =
            vxs_add(bytes, repeats_previous(mail, i) ? 0 : letter_bytes(vol, &mail->letters[i]));
    if (bytes && !vxs_host_memory_reserve(&vol->ctx->device, bytes, &mail->memory))
        return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room on the host for %s in transit",
                        vol->label, vxs_bytes_text(bytes).text);
    char *rows = mail->memory.data;
    for (size_t i = 0; i < mail->count; i++) {
        vxs_letter *letter = &mail->letters[i];
        letter->part.rows = repeats_previous(mail, i) ? letter[-1].part.rows : rows;
        if (repeats_previous(mail, i))
            continue;
        rows += letter_bytes(vol, letter);
        if (letter->route != VXS_ARRIVES)
            VXS_TRY(fill_letter(vol, &letter->part));
    }
    return VXS_OK;
}

vxs_status vxs_mail_await(vxs_context *ctx)
{
    return vxs_ranks_agree(&ctx->ranks, vxs_context_finish_transfers(ctx, VXS_TO_HOST));
}

vxs_status vxs_mail_trade(vxs_volume *vol)
{
    const vxs_mail *mail = &vol->mail;
    const vxs_ranks_desc *link = &vol->ctx->ranks.link;
    size_t count = 0;
    for (const vxs_letter *letter = mail->letters; letter < mail->letters + mail->count; letter++)
        if (letter->route != VXS_STAYS)
            mail->messages[count++] = (vxs_message){letter->part.rows, letter_bytes(vol, letter),
                                                    letter->rank, letter->route == VXS_ARRIVES};
    return count ? link->exchange(link->user, mail->messages, count) : VXS_OK;
}

vxs_status vxs_mail_fetch(vxs_volume *vol)
{
    VXS_TRY(vxs_mail_post(vol, NULL));
    VXS_TRY(vxs_mail_await(vol->ctx));
    return vxs_mail_trade(vol);
}

void vxs_mail_forward(vxs_volume *vol, vxs_volume *inbox, vxs_range slices)
{
    vol->mail.letters[vol->mail.count++] = (vxs_letter){.part = {.slices = slices, .slab = inbox}};
}

static bool holds(const vxs_part *part, uint32_t z)
{
    return z >= part->slices.begin && z < part->slices.end;
}

const vxs_part *vxs_mail_find(const vxs_volume *vol, const vxs_context *lane, uint32_t z)
{
    const vxs_part *own = vxs_parts_find(vol, z);
    if (holds(own, z) && (!lane || !own->slab || own->slab->ctx == lane))
        return own;
    for (size_t i = vol->mail.count; i-- > 0;) { // Inboxes come last.
        const vxs_part *part = &vol->mail.letters[i].part;
        if (holds(part, z) && (!part->slab || part->slab->ctx == lane))
            return part;
    }
    return own;
}

void vxs_mail_discard(vxs_volume *vol)
{
    vol->mail.count = 0;
    if (vol->mail.memory.bytes > vxs_min(KEPT_BYTES, vol->info.bytes / 2))
        vxs_host_memory_free(&vol->ctx->device, &vol->mail.memory);
}

void vxs_mail_free(vxs_volume *vol)
{
    vxs_host_memory_free(&vol->ctx->device, &vol->mail.memory);
    free(vol->mail.letters);
    free(vol->mail.messages);
}
