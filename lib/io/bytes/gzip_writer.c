#include "io/bytes/gzip_writer.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/bytes/codec.h"
#include "support/os.h"

enum { BLOCK_SIZE = 1 << 20, PACKED_CAPACITY = BLOCK_SIZE + BLOCK_SIZE / 8, MOST_THREADS = 8 };

// While its thread runs, nobody else touches a block.
typedef struct block {
    vxs_deflater *deflater;
    vxs_thread *thread;
    bool is_pending, is_last, is_packed;
    size_t size, packed_size;
    uint32_t crc;
    unsigned char bytes[BLOCK_SIZE], packed[PACKED_CAPACITY];
} block;

struct vxs_gzip_writer {
    const vxs_file *file;
    uint64_t offset, size;
    uint32_t crc;
    block
        // Allocated on first use. The caller fills one block while threads compress the others.
        *ring[MOST_THREADS + 1];
    size_t ring_size, current;
};

static vxs_status put(vxs_gzip_writer *gzip, const void *bytes, size_t size)
{
    gzip->offset += size;
    return vxs_file_write_at(gzip->file, gzip->offset - size, bytes, size);
}

static void pack(void *user)
{
    block *b = user;
    vxs_flow flow = {b->bytes, b->packed, b->size, PACKED_CAPACITY};
    b->crc = vxs_crc32(b->bytes, b->size);
    b->is_packed = vxs_deflate(b->deflater, &flow, b->is_last);
    b->packed_size = PACKED_CAPACITY - flow.out_size;
}

static void start(block *b, bool is_last)
{
    b->is_pending = true;
    b->is_last = is_last;
    if (is_last)
        pack(b);
    else
        b->thread = vxs_thread_start(pack, b);
}

static vxs_status collect(vxs_gzip_writer *gzip, block *b)
{
    if (!b || !b->is_pending)
        return VXS_OK;
    vxs_thread_join(&b->thread);
    gzip->crc = (uint32_t)crc32_combine(gzip->crc, b->crc, (z_off_t)b->size);
    gzip->size += b->size;
    b->size = 0;
    b->is_pending = false;
    if (!b->is_packed)
        return vxs_fail_in(VXS_ERR_IO, gzip->file->name, "a block could not be compressed");
    return put(gzip, b->packed, b->packed_size);
}

// Makes the current block ready to be filled: allocates it, or waits for its thread and writes its
// compressed bytes.
static vxs_status free_current(vxs_gzip_writer *gzip)
{
    block **b = &gzip->ring[gzip->current];
    if (!*b && (*b = calloc(1, sizeof **b)))
        (*b)->deflater = vxs_deflater_create();
    return *b && (*b)->deflater ? collect(gzip, *b) : vxs_io_no_memory(gzip->file->name);
}

vxs_status vxs_gzip_writer_open(const vxs_file *file, uint64_t offset, vxs_gzip_writer **out)
{
    // Deflate, no name, no time, the fastest method, an unknown system.
    static const unsigned char header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 255};
    vxs_gzip_writer *gzip = *out = calloc(1, sizeof *gzip);
    if (!gzip)
        return vxs_io_no_memory(file->name);
    *gzip = (vxs_gzip_writer){.file = file, .offset = offset};
    gzip->ring_size = vxs_min(vxs_core_count(), MOST_THREADS) + 1;
    const vxs_status status = free_current(gzip);
    return status == VXS_OK ? put(gzip, header, sizeof header) : status;
}

vxs_status vxs_gzip_writer_add(vxs_gzip_writer *gzip, const void *bytes, size_t size)
{
    vxs_status status = VXS_OK;
    for (size_t done = 0; status == VXS_OK && done < size;) {
        block *b = gzip->ring[gzip->current];
        const size_t part = vxs_min(size - done, BLOCK_SIZE - b->size);
        memcpy(b->bytes + b->size, (const unsigned char *)bytes + done, part);
        b->size += part;
        done += part;
        if (done < size) {
            // A full block waits for more data, so that the last block is empty only if the whole
            // stream is.
            start(b, false);
            gzip->current = (gzip->current + 1) % gzip->ring_size;
            status = free_current(gzip);
        }
    }
    return status;
}

vxs_status vxs_gzip_writer_finish(vxs_gzip_writer *gzip)
{
    start(gzip->ring[gzip->current], true);
    vxs_status status = VXS_OK;
    for (size_t i = 1; status == VXS_OK && i <= gzip->ring_size; i++)
        status = collect(gzip, gzip->ring[(gzip->current + i) % gzip->ring_size]);
    unsigned char trailer[8];
    for (int i = 0; i < 4; i++) {
        trailer[i] = (unsigned char)(gzip->crc >> 8 * i);
        trailer[4 + i] = (unsigned char)(gzip->size >> 8 * i);
    }
    return status == VXS_OK ? put(gzip, trailer, sizeof trailer) : status;
}

void vxs_gzip_writer_close(vxs_gzip_writer *gzip)
{
    for (size_t i = 0; gzip && i < gzip->ring_size; i++) {
        block *b = gzip->ring[i];
        if (b) {
            vxs_thread_join(&b->thread);
            vxs_deflater_destroy(b->deflater);
        }
        free(b);
    }
    free(gzip);
}
