// Decodes a page's strips or tiles into interleaved samples, and widens those to whole bytes.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/file.h"

const vxs_type_info *vxs_tiff_sample_type(const vxs_tiff_kind *kind)
{
    const unsigned bits = kind->bits;
    const unsigned size = bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : bits == 64 ? 8 : 0;
    switch (kind->format) {
    case SAMPLEFORMAT_UINT:
        return vxs_type_match(bits == 1 ? 'b' : 'u', size);
    case SAMPLEFORMAT_INT:
        return vxs_type_match('i', size);
    case SAMPLEFORMAT_IEEEFP:
        return bits % 8 == 0 ? vxs_type_match('f', size) : NULL;
    default:
        return NULL;
    }
}

static vxs_status reserve_block(vxs_tiff_file *file, uint64_t size)
{
    if (size <= file->block_size)
        return VXS_OK;
    free(file->block);
    file->block = vxs_allocate(size, 1);
    file->block_size = file->block ? (size_t)size : 0;
    return file->block ? VXS_OK : vxs_io_no_memory(file->label);
}

// Converts a 24-bit float (a sign, 7 bits of exponent, 16 of fraction) to the bits of a float32.
static uint32_t widen_float24(uint32_t bits)
{
    const int exponent = (int)(bits >> 16 & 127);
    const uint32_t fraction = bits & 0xffff;
    float value = exponent ? ldexpf((float)(fraction | 0x10000), exponent - 79)
                           : ldexpf((float)fraction, -78);
    if (exponent == 127)
        value = fraction ? NAN : INFINITY;
    value = bits >> 23 ? -value : value;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Extracts a sample whose size is not 8, 16, 32 or 64 bits. Such samples are packed from the
// highest bit on, except that libtiff gives 24-bit samples in the host's byte order.
static uint32_t packed_sample(const unsigned char *row, uint64_t index, const vxs_tiff_kind *kind)
{
    const uint64_t first = index * kind->bits, end = first + kind->bits;
    const bool is_reversed = kind->bits == 24 && !vxs_host_is_big_endian();
    const uint64_t low = first / 8, high = (end - 1) / 8;
    uint64_t window = 0;
    for (uint64_t at = low; at <= high; at++)
        window = window << 8 | row[is_reversed ? low + high - at : at];
    const uint32_t sign = UINT32_C(1) << (kind->bits - 1);
    const uint32_t value = (uint32_t)(window >> (8 * high + 8 - end)) & (sign | (sign - 1));
    if (kind->format == SAMPLEFORMAT_IEEEFP)
        return widen_float24(value);
    return kind->format == SAMPLEFORMAT_INT ? (value ^ sign) - sign : value;
}

static void place_row(const vxs_tiff_page *page, const unsigned char *row, size_t width,
                      unsigned char *to, size_t stride, size_t size)
{
    const size_t together = page->kind.samples / page->planes;
    if (page->kind.bits == 8 * size && stride == together) {
        memcpy(to, row, width * together * size);
    } else if (page->kind.bits == 8 * size) {
        for (size_t c = 0; c < together; c++)
            vxs_samples_copy(to + c * size, stride, row + c * size, together, size, width);
    } else {
        for (size_t x = 0; x < width; x++) {
            for (size_t c = 0; c < together; c++) {
                const uint32_t value = packed_sample(row, x * together + c, &page->kind);
                const size_t skipped = vxs_host_is_big_endian() ? sizeof value - size : 0;
                memcpy(to + (x * stride + c) * size, (const char *)&value + skipped, size);
            }
        }
    }
}

static vxs_status check_decoding(vxs_tiff_file *file, bool is_whole)
{
    file->is_decoding = false;
    if (is_whole && !*file->complaint && !file->wanted_size && file->read_status == VXS_OK)
        return VXS_OK;
    return vxs_tiff_file_failure(file, "the data of a page");
}

// Reads a strip whose compressed size is unknown, by passing libtiff the most that it can be. The
// decoder stops after `size` bytes of output, so the excess does no harm.
static vxs_status read_uncounted_strip(vxs_tiff_file *file, uint32_t index, void *bytes,
                                       size_t size)
{
    const uint64_t offset = TIFFGetStrileOffset(file->tiff, index);
    const uint64_t bound = vxs_tiff_file_strip_bound(file, offset, size);
    void *packed = vxs_allocate(bound, 1);
    vxs_status status = packed ? vxs_source_read(file->source, offset, packed, (size_t)bound)
                               : vxs_io_no_memory(file->label);
    if (status == VXS_OK)
        status =
            check_decoding(file, TIFFReadFromUserBuffer(file->tiff, index, packed, (tmsize_t)bound,
                                                        bytes, (tmsize_t)size));
    free(packed);
    return status;
}

static vxs_status read_block(vxs_tiff_file *file, uint64_t index, uint64_t pages_on, void *bytes,
                             size_t size)
{
    const vxs_tiff_page *page = &file->page;
    if (page->run_offset) {
        const uint64_t offset = page->run_offset + pages_on * page->run_bytes + index * size;
        const vxs_status status = vxs_source_read(file->source, offset, bytes, size);
        const size_t sample_size = vxs_tiff_sample_type(&page->kind)->bytes;
        if (status == VXS_OK && TIFFIsByteSwapped(file->tiff))
            vxs_samples_swap(bytes, sample_size, size / sample_size);
        return status;
    }
    if (page->lacks_byte_counts)
        return read_uncounted_strip(file, (uint32_t)index, bytes, size);
    file->is_decoding = true;
    const tmsize_t got = (TIFFIsTiled(file->tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        file->tiff, (uint32_t)index, bytes, (tmsize_t)size);
    return check_decoding(file, got == (tmsize_t)size);
}

static vxs_status decode_plane(vxs_tiff_file *file, uint32_t plane, vxs_tiff_target target,
                               size_t size)
{
    const vxs_tiff_page *page = &file->page;
    const uint64_t width = page->kind.width, height = page->kind.height;
    const uint64_t block_height = page->run_offset ? height : page->block_height;
    const uint64_t across = (width - 1) / page->block_width + 1;
    const uint64_t blocks = across * ((height - 1) / block_height + 1);
    const bool is_tiled = TIFFIsTiled(file->tiff);
    const bool is_in_place = !is_tiled && page->kind.bits == 8 * size &&
                             target.stride == page->kind.samples / page->planes;
    const size_t target_row = width * target.stride * size;

    vxs_status status = is_in_place ? VXS_OK : reserve_block(file, page->row_bytes * block_height);
    for (uint64_t i = 0; status == VXS_OK && i < blocks; i++) {
        const uint64_t x = i % across * page->block_width, y = i / across * block_height;
        const uint64_t rows = vxs_min(block_height, height - y);
        unsigned char *to =
            (unsigned char *)target.samples + y * target_row + x * target.stride * size;
        status =
            read_block(file, plane * blocks + i, target.pages_on, is_in_place ? to : file->block,
                       page->row_bytes * (is_tiled ? block_height : rows));
        for (uint64_t row = 0; status == VXS_OK && !is_in_place && row < rows; row++)
            place_row(page, file->block + row * page->row_bytes,
                      vxs_min(page->block_width, width - x), to + row * target_row, target.stride,
                      size);
    }
    return status;
}

// Uses libtiff's RGBA interface, which undoes chroma subsampling and applies the file's
// coefficients.
static vxs_status decode_ycbcr(vxs_tiff_file *file, vxs_tiff_target target)
{
    const vxs_tiff_page *page = &file->page;
    if (page->kind.samples != 3 || page->kind.bits != 8 || target.planes != page->planes)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, file->label,
                           "YCbCr is read only as three channels of 8 bits");
    const uint64_t count = (uint64_t)page->kind.width * page->kind.height;
    vxs_status status = reserve_block(file, vxs_mul(count, sizeof(uint32_t)));
    if (status != VXS_OK)
        return status;
    uint32_t *pixels = (void *)file->block;
    file->is_decoding = true;
    status = check_decoding(file, TIFFReadRGBAImageOriented(file->tiff, page->kind.width,
                                                            page->kind.height, pixels,
                                                            page->orientation, 1));
    unsigned char *to = target.samples;
    for (uint64_t i = 0; status == VXS_OK && i < count; i++, to += target.stride) {
        to[0] = (unsigned char)TIFFGetR(pixels[i]);
        to[1] = (unsigned char)TIFFGetG(pixels[i]);
        to[2] = (unsigned char)TIFFGetB(pixels[i]);
    }
    return status;
}

vxs_status vxs_tiff_decode(vxs_tiff_file *file, vxs_tiff_target target)
{
    *file->complaint = '\0';
    if (file->page.photometric == PHOTOMETRIC_YCBCR)
        return decode_ycbcr(file, target);
    const size_t size = vxs_tiff_sample_type(&file->page.kind)->bytes;
    vxs_status status = VXS_OK;
    for (uint32_t i = 0; status == VXS_OK && i < target.planes; i++) {
        status = decode_plane(file, target.first_plane + i, target, size);
        target.samples = (unsigned char *)target.samples + size;
    }
    return status;
}
