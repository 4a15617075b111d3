#include "ops/core/workspace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ops/core/pass.h"
#include "runtime/transfer/host_access.h"
#include "runtime/volume/placement.h"

enum {
    MOST_PINNED = 24,
    MOST_TEMPORARIES = 4,
    STAGED_BYTES = 8 << 20, // The staging buffer for a block that goes through the host.
    AMPLE_BYTES = 1 << 29,  // If several sweeps are needed anyway, more memory gains little.
    HOST_SHARE = 4,
    BUFFER_ROW_WORDS = 1 << 28,
    PADDING_BYTES = 128 * VXS_LENGTH(((vxs_context *)0)->scratch), // Of all buffers together.
};

typedef struct vxs_workspace {
    vxs_volume *pinned[MOST_PINNED]; // They must not move while kernels use their memory.
    size_t pinned_count;
    vxs_file files[MOST_TEMPORARIES];
    char *memories[MOST_TEMPORARIES];
    size_t temporary_count;
    bool has_stored; // Part of the result has been written through the host.
} vxs_workspace;

static vxs_status open_workspace(vxs_op *op)
{
    if (!op->workspace)
        op->workspace = calloc(1, sizeof *op->workspace);
    return op->workspace ? VXS_OK : vxs_fail_memory();
}

void vxs_op_close_workspace(vxs_op *op, vxs_status status)
{
    vxs_workspace *w = op->workspace;
    if (w && w->has_stored && status != VXS_OK && status != VXS_ERR_CANCELLED)
        op->to.volume->is_undefined = true;
    for (size_t i = 0; w && i < w->pinned_count; i++)
        w->pinned[i]->is_lent = false;
    for (size_t i = 0; w && i < w->temporary_count; i++) {
        vxs_file_close(&w->files[i]);
        free(w->memories[i]);
    }
    free(w);
    op->workspace = NULL;
}

// Room --------------------------------------------------------------------------------------------

static bool lies_in_buffer(const vxs_volume *vol)
{
    return vol && vxs_volume_is_whole(vol) && !vxs_layout_is_image(&vol->layout);
}

static uint64_t anchored_bytes(const vxs_volume *vol)
{
    return lies_in_buffer(vol) && !vxs_volume_may_move(vol) ? vol->layout.bytes : 0;
}

uint64_t vxs_block_anchored_bytes(const vxs_operand *operand, uint32_t type)
{
    return type == operand->type ? anchored_bytes(operand->volume) : 0;
}

void vxs_op_need_block(vxs_op_need *need, const vxs_operand *operand, uint32_t type, uint32_t rows)
{
    const uint64_t bytes = vxs_block_row_bytes(operand->size[0], operand->channels, type) * rows;
    need->each += bytes;
    need->largest_each = vxs_max(need->largest_each, bytes);
    need->anchored += vxs_block_anchored_bytes(operand, type);
}

static uint64_t fitting_count(const vxs_op *op, const vxs_op_need *need, uint64_t room)
{
    const uint64_t fixed = need->fixed + PADDING_BYTES,
                   max_alloc = op->ctx->device.limits.max_alloc;
    const uint64_t count = vxs_min((room - vxs_min(fixed, room)) / vxs_max(need->each, 1),
                                   (max_alloc - vxs_min(need->largest_fixed, max_alloc)) / 128 *
                                       128 / vxs_max(need->largest_each, 1));
    return vxs_min(count, need->most ? vxs_min(need->most, need->count) : need->count);
}

static vxs_status refuse(const vxs_op *op, const vxs_op_need *need, uint32_t least, uint64_t room)
{
    const uint64_t bytes = vxs_add(vxs_mul(need->each, least), need->fixed + PADDING_BYTES);
    if (need->most && need->most < least)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "it must hold %" PRIu32
                        " slices or rows of %s at once, and its 32-bit indices allow only "
                        "%" PRIu32 "; use a smaller size",
                        least, vxs_size_name(op->in.size).text, need->most);
    if (bytes > room)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "it needs at least %s on the device, which has %s; allow more memory, or "
                        "use a smaller size",
                        vxs_bytes_text(bytes).text, vxs_bytes_text(room).text);
    return vxs_fail(
        VXS_ERR_TOO_LARGE,
        "it needs an allocation of at least %s, and the limit is %s; use a smaller size",
        vxs_bytes_text(vxs_mul(need->largest_each, least) + need->largest_fixed + 128).text,
        vxs_bytes_text(op->ctx->device.limits.max_alloc).text);
}

vxs_status vxs_op_fit(vxs_op *op, const vxs_op_need *need, uint32_t *at_once)
{
    vxs_context *ctx = op->ctx;
    const uint32_t least = (uint32_t)vxs_min(vxs_max(need->least, 1), need->count);
    uint64_t room = vxs_placement_request(ctx, 1).budgets[0].bytes;
    // Idle scratch volumes can be freed, even in a context whose volumes may not be evicted.
    for (size_t i = 0; i < VXS_LENGTH(ctx->scratch); i++)
        room += ctx->scratch[i].scope ? 0 : anchored_bytes(ctx->scratch[i].volume);
    *at_once = need->count;
    // A CPU device shares the host's memory, which a file may exceed. So take only a part of it.
    if (op->from.file)
        room = ctx->device.facts.shares_host_memory
                   ? vxs_min(room, ctx->device.host_memory / HOST_SHARE)
                   : room;
    const uint64_t allowed = op->allowance ? vxs_min(room, op->allowance) : room;
    if (fitting_count(op, need, vxs_add(allowed, need->anchored)) == need->count)
        return VXS_OK;
    if (fitting_count(op, need, room) < least)
        return refuse(op, need, least, room);
    *at_once = (uint32_t)vxs_max(fitting_count(op, need, vxs_min(allowed, AMPLE_BYTES)), least);
    return VXS_OK;
}

// Buffers -----------------------------------------------------------------------------------------

static vxs_status pin(vxs_op *op, vxs_volume *vol, cl_mem *memory)
{
    VXS_TRY(open_workspace(op));
    VXS_TRY(vxs_placement_whole(vol));
    VXS_TRY(vxs_host_copy_flush(vol));
    vxs_async_order(vol, true);
    if (!vol->is_lent)
        op->workspace->pinned[op->workspace->pinned_count++] = vol;
    vol->is_lent = true;
    *memory = vol->slabs->front;
    return VXS_OK;
}

static vxs_status take_volume(vxs_op *op, const uint32_t size[3], uint32_t channels, uint32_t type,
                              vxs_volume **out)
{
    if (!vxs_scratch_has(op->ctx, size, channels, type))
        VXS_TRY(vxs_placement_make_room(
            op->ctx, 0, vxs_block_row_bytes(size[0], channels, type) * size[1] * size[2]));
    return vxs_scratch_take(op->ctx, size, channels, type, out);
}

vxs_status vxs_op_buffer(vxs_op *op, uint64_t bytes, cl_mem *out)
{
    const uint64_t words = vxs_max(vxs_div_up(bytes, sizeof(uint32_t)), 1);
    const uint64_t rows = vxs_div_up(words, BUFFER_ROW_WORDS);
    vxs_volume *vol;
    VXS_TRY(take_volume(op, (uint32_t[]){(uint32_t)vxs_div_up(words, rows), (uint32_t)rows, 1}, 1,
                        VXS_UINT32, &vol));
    return pin(op, vol, out);
}

vxs_status vxs_buffer_read(vxs_op *op, cl_mem memory, uint64_t offset, uint64_t bytes, void *to)
{
    VXS_TRY(vxs_memory_move_bytes(&op->ctx->device, memory, offset, bytes, to, VXS_TO_HOST));
    return vxs_context_wait_all(op->ctx); // Reports a failed kernel, whose results would be wrong.
}

vxs_status vxs_buffer_write(vxs_op *op, cl_mem memory, uint64_t offset, uint64_t bytes,
                            const void *from)
{
    return vxs_memory_move_bytes(&op->ctx->device, memory, offset, bytes, (void *)from,
                                 VXS_TO_DEVICE);
}

vxs_status vxs_op_temporary(vxs_op *op, const uint32_t size[3], uint32_t channels, uint32_t type,
                            vxs_operand *out)
{
    VXS_TRY(open_workspace(op));
    vxs_workspace *w = op->workspace;
    const size_t i = w->temporary_count++;
    *out = (vxs_operand){{size[0], size[1], size[2]}, channels, .type = type};
    if (op->from.file) {
        out->file = &w->files[i];
        return vxs_scratch_file_open(&w->files[i], op->scratch_beside);
    }
    const uint64_t bytes = vxs_mul(vxs_product(size), channels * vxs_type_bytes(type));
    if (bytes > op->ctx->device.host_memory)
        return vxs_fail(
            VXS_ERR_TOO_LARGE,
            "it needs %s on the host, which has %s; run it in a chain, which uses scratch files",
            vxs_bytes_text(bytes).text, vxs_bytes_text(op->ctx->device.host_memory).text);
    out->memory = w->memories[i] = vxs_allocate(bytes, 1);
    return out->memory ? VXS_OK : vxs_fail_memory();
}

// Blocks ------------------------------------------------------------------------------------------

uint64_t vxs_block_row_bytes(uint32_t nx, uint32_t channels, uint32_t type)
{
    return (uint64_t)vxs_layout_padded_pitch(nx) * channels * vxs_type_bytes(type);
}

vxs_status vxs_block_open(vxs_op *op, const vxs_operand *operand, const uint32_t most[3],
                          uint32_t type, vxs_block *block)
{
    vxs_volume *vol = operand->volume;
    *block = (vxs_block){.pitch = most[0], .type = type, .operand = operand};
    if (!vol || !vxs_volume_is_whole(vol) || vxs_product(most) != vxs_product(operand->size))
        return vxs_op_buffer(op, vxs_product(most) * operand->channels * vxs_type_bytes(type),
                             &block->memory);
    block->volume = vol;
    if (!lies_in_buffer(vol) || type != operand->type)
        VXS_TRY(take_volume(op, most, operand->channels, type, &block->volume));
    block->pitch = block->volume->layout.pitch;
    return pin(op, block->volume, &block->memory);
}

static vxs_status store_part(vxs_op *op, const vxs_block *block, const vxs_region *part,
                             const char *staged)
{
    vxs_volume *vol = block->operand->volume;
    if (vol && vol->is_undefined) // All of it is about to be replaced, part by part.
        vxs_volume_begin_write(vol);
    op->workspace->has_stored |= vol && vol == op->to.volume;
    return vxs_operand_write(block->operand, part, block->type, staged);
}

static vxs_status move_part(vxs_op *op, const vxs_block *block, const vxs_region *part,
                            const vxs_region *region, char *staged, vxs_direction direction)
{
    const uint32_t channels = block->operand->channels;
    const size_t row_bytes = (size_t)part->size[0] * channels * vxs_type_bytes(block->type);
    const vxs_layout layout = {{block->pitch, region->size[1], region->size[2]},
                               channels,
                               block->type,
                               .kind = VXS_LAYOUT_BUFFER,
                               .stride = channels,
                               .pitch = block->pitch};
    const vxs_region inside = {
        {0, part->origin[1] - region->origin[1], part->origin[2] - region->origin[2]},
        {part->size[0], part->size[1], part->size[2]}};
    vxs_device *device = &op->ctx->device;
    if (direction == VXS_TO_DEVICE)
        VXS_TRY(vxs_operand_read(block->operand, part, block->type, staged));
    const vxs_status status = vxs_memory_transfer(
        device, &device->queue, block->memory, &layout, &inside,
        (vxs_host_rows){staged, row_bytes, row_bytes * part->size[1]}, direction);
    if (status != VXS_OK)
        vxs_context_drain(op->ctx);
    VXS_TRY(status == VXS_OK ? vxs_context_wait_all(op->ctx) : status);
    return direction == VXS_TO_HOST ? store_part(op, block, part, staged) : VXS_OK;
}

static vxs_status move_through_host(vxs_op *op, const vxs_block *block, const vxs_region *region,
                                    vxs_direction direction)
{
    const uint32_t *size = region->size, *origin = region->origin;
    const uint64_t row_bytes =
        (uint64_t)size[0] * block->operand->channels * vxs_type_bytes(block->type);
    const uint64_t all_rows = vxs_div_up(STAGED_BYTES, row_bytes);
    const uint32_t rows = (uint32_t)vxs_min(all_rows, size[1]);
    const uint32_t slices = (uint32_t)vxs_min(all_rows / vxs_max(rows, 1), size[2]);
    char *staged = vxs_allocate((size_t)rows * slices, row_bytes);
    vxs_status status = staged ? VXS_OK : vxs_fail_memory();
    for (uint32_t z = 0; z < size[2]; z += slices)
        for (uint32_t y = 0; status == VXS_OK && y < size[1]; y += rows) {
            const vxs_region part = {{origin[0], origin[1] + y, origin[2] + z},
                                     {size[0], (uint32_t)vxs_min(rows, size[1] - y),
                                      (uint32_t)vxs_min(slices, size[2] - z)}};
            status = move_part(op, block, &part, region, staged, direction);
        }
    free(staged);
    return status;
}

static bool is_whole_region(const vxs_block *block, const vxs_region *region)
{
    return block->volume && vxs_product(region->size) == vxs_product(block->operand->size);
}

// Whether a stencil can copy between the operand and its block, which needs the operand to be still
// whole on the device.
static bool copies_on_device(const vxs_block *block, const vxs_region *region)
{
    return is_whole_region(block, region) && vxs_volume_is_whole(block->operand->volume);
}

vxs_status vxs_block_load(vxs_op *op, vxs_block *block, const vxs_region *region)
{
    if (!copies_on_device(block, region))
        return move_through_host(op, block, region, VXS_TO_DEVICE);
    VXS_TRY(vxs_volume_check_defined(block->operand->volume));
    return vxs_op_assign(op, block->operand->volume, block->volume);
}

vxs_status vxs_block_store(vxs_op *op, vxs_block *block, const vxs_region *region)
{
    if (!copies_on_device(block, region))
        return move_through_host(op, block, region, VXS_TO_HOST);
    vxs_volume_begin_write(block->volume);
    return vxs_op_assign(op, block->volume, block->operand->volume);
}
