#include "io/formats/tiff/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/tiff.h"

enum { TILE_ALLOWANCE = 64 << 20 };

// libtiff ignores a tag or a directory link that it cannot read. A read past the end is therefore
// recorded here, so that a truncated file is still noticed.
static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    vxs_tiff_file *file = handle;
    const uint64_t end = vxs_add(file->position, (uint64_t)size);
    if (end > file->size) {
        file->wanted_size = end;
        return 0;
    }
    const vxs_status status = vxs_source_read(file->source, file->position, bytes, (size_t)size);
    if (status != VXS_OK) {
        file->read_status = status;
        return 0;
    }
    file->position = end;
    return size;
}

static tmsize_t write_nothing(thandle_t handle, void *bytes, tmsize_t size)
{
    (void)handle, (void)bytes, (void)size;
    return -1;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    vxs_tiff_file *file = handle;
    file->position = offset + (whence == SEEK_CUR   ? file->position
                               : whence == SEEK_END ? file->size
                                                    : 0);
    if (file->position > file->size)
        file->wanted_size = file->position;
    return file->position;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static toff_t size_of(thandle_t handle)
{
    return ((const vxs_tiff_file *)handle)->size;
}

// Returning 1 keeps libtiff from calling the process's own handlers, which print.
VXS_PRINTF(4, 0)
static int note_error(TIFF *tiff, void *user, const char *module, const char *format, va_list args)
{
    (void)tiff, (void)module;
    vxs_tiff_file *file = user;
    if (!*file->complaint)
        (void)vsnprintf(file->complaint, sizeof file->complaint, format, args);
    return 1;
}

// The JPEG and fax decoders only warn of damage, and make up the pixels.
VXS_PRINTF(4, 0)
static int note_warning(TIFF *tiff, void *user, const char *module, const char *format,
                        va_list args)
{
    const vxs_tiff_file *file = user;
    const bool is_damage =
        file->is_decoding && module &&
        (vxs_equals_ignoring_case(module, "JPEGLib") ||
         vxs_equals_ignoring_case(module, "LibJpeg") || vxs_starts_ignoring_case(module, "Fax") ||
         vxs_starts_ignoring_case(format, "Improper JPEG"));
    return is_damage ? note_error(tiff, user, module, format, args) : 1;
}

static vxs_status cut_off(const vxs_tiff_file *file, uint64_t needed)
{
    return vxs_fail_in(VXS_ERR_IO, file->label,
                       "cut off: it holds %" PRIu64 " bytes, and its directories call for %" PRIu64,
                       file->size, needed);
}

vxs_status vxs_tiff_file_failure(vxs_tiff_file *file, const char *part)
{
    const vxs_status read_status = file->read_status;
    const uint64_t wanted_size = file->wanted_size;
    file->read_status = VXS_OK;
    file->wanted_size = file->selected = 0;
    if (read_status != VXS_OK)
        return read_status;
    if (wanted_size)
        return cut_off(file, wanted_size);
    return vxs_fail_in(VXS_ERR_IO, file->label, "%s is damaged%s%s", part,
                       *file->complaint ? ": " : "", file->complaint);
}

static vxs_status open_source(vxs_tiff_file *file, const vxs_reader *reader, const char *name)
{
    file->owns_source = name != NULL;
    vxs_text label = {0};
    if (!name)
        file->source = reader->source;
    if (name && reader->source)
        vxs_path_beside(reader->path, name, &label);
    else
        vxs_text_add(&label, name ? name : reader->path);
    file->label = label.data;
    if (label.failed)
        return vxs_io_no_memory(reader->path);
    vxs_status status = name ? vxs_source_open(file->label, &file->source) : VXS_OK;
    if (status == VXS_OK)
        status = vxs_source_size(file->source, &file->size);
    if (status == VXS_OK)
        status = vxs_source_expect(file->source, file->size);
    return status == VXS_OK ? vxs_source_unpack(file->source) : status;
}

vxs_status vxs_tiff_file_open(vxs_tiff_file *file, const vxs_reader *reader, const char *name)
{
    *file = (vxs_tiff_file){0};
    unsigned char head[4] = {0};
    size_t got;
    vxs_status status = open_source(file, reader, name);
    if (status == VXS_OK)
        status = vxs_source_peek(file->source, 0, head, sizeof head, &got);
    if (status != VXS_OK)
        return status;
    if (!vxs_tiff_recognises(head))
        return vxs_fail_in(VXS_ERR_IO, file->label, "does not start as a TIFF file does");

    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return vxs_io_no_memory(file->label);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    // The mode reads only the header (h), does not map the file (m), and does not split large
    // strips (c).
    file->tiff = TIFFClientOpenExt("TIFF", "rhmc", file, read_bytes, write_nothing, seek,
                                   close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return file->tiff ? VXS_OK : vxs_tiff_file_failure(file, "the header");
}

void vxs_tiff_file_close(vxs_tiff_file *file)
{
    if (file->tiff)
        TIFFClose(file->tiff);
    if (file->owns_source)
        vxs_source_close(file->source);
    free(file->directories);
    free(file->block);
    free(file->label);
    *file = (vxs_tiff_file){0};
}

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t absent)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t absent)
{
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static vxs_tiff_page describe_page(TIFF *tiff)
{
    vxs_tiff_page page = {
        .compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        .photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
        .orientation = short_field(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT),
    };
    const bool is_planar = short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (page.compression == COMPRESSION_JPEG && page.photometric == PHOTOMETRIC_YCBCR &&
        !is_planar && TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page.photometric = PHOTOMETRIC_RGB;
    if (page.compression == COMPRESSION_SGILOG || page.compression == COMPRESSION_SGILOG24)
        TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);

    const uint16_t format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    page.kind = (vxs_tiff_kind){
        .width = long_field(tiff, TIFFTAG_IMAGEWIDTH, 0),
        .height = long_field(tiff, TIFFTAG_IMAGELENGTH, 0),
        .samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
        .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1),
        .format = format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format,
    };
    page.planes = is_planar ? page.kind.samples : 1;
    page.kind.is_planar = page.planes > 1;
    page.block_width = page.kind.width;
    page.block_height =
        (uint32_t)vxs_min(long_field(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page.kind.height);
    if (TIFFIsTiled(tiff)) {
        page.block_width = long_field(tiff, TIFFTAG_TILEWIDTH, 0);
        page.block_height = long_field(tiff, TIFFTAG_TILELENGTH, 0);
    }
    const uint64_t row_samples = (uint64_t)page.block_width * (is_planar ? 1 : page.kind.samples);
    page.row_bytes = (row_samples * page.kind.bits + 7) / 8;
    return page;
}

// The highest compression ratio that the page's codec can reach. It exposes a strip that is too
// short for its page before memory is allocated for the page.
static uint64_t best_ratio(const vxs_tiff_page *page)
{
    const uint64_t subsampling = page->photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
    switch (page->compression) {
    case COMPRESSION_NONE:
        return subsampling;
    case COMPRESSION_PACKBITS:
        return subsampling * 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return subsampling * 1032;
    case COMPRESSION_LZW:
        return subsampling * 4096;
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD:
        return subsampling * 32768;
    default:
        return UINT64_MAX;
    }
}

// LZW takes up to 12 bits for a byte, and a few codes more.
uint64_t vxs_tiff_file_strip_bound(const vxs_tiff_file *file, uint64_t offset, uint64_t unpacked)
{
    return offset < file->size ? vxs_min(file->size - offset, vxs_mul(vxs_add(unpacked, 2), 2)) : 0;
}

static vxs_status check_blocks(vxs_tiff_file *file)
{
    vxs_tiff_page *page = &file->page;
    TIFF *tiff = file->tiff;
    const bool is_tiled = TIFFIsTiled(tiff);
    const char *name = is_tiled ? "tile" : "strip";
    // The blocks are counted here, because libtiff's count is 0 if it overflows 32 bits, and the
    // page would then go unchecked.
    const uint64_t across = vxs_div_up(page->kind.width, page->block_width);
    const uint64_t down = vxs_div_up(page->kind.height, page->block_height);
    const uint64_t count = vxs_mul(across * down, page->planes);
    bool is_run = !is_tiled && page->compression == COMPRESSION_NONE &&
                  page->photometric != PHOTOMETRIC_YCBCR && page->kind.bits % 8 == 0 &&
                  page->kind.bits != 24 && short_field(tiff, TIFFTAG_FILLORDER, 1) == 1;
    const uint64_t start = TIFFGetStrileOffset(tiff, 0);
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t offset = TIFFGetStrileOffset(tiff, i);
        uint64_t stored = TIFFGetStrileByteCount(tiff, i);
        const uint64_t rows_left = page->kind.height - i % down * page->block_height;
        const uint64_t rows =
            is_tiled ? page->block_height : vxs_min(page->block_height, rows_left);
        const uint64_t needed = vxs_mul(page->row_bytes, rows);
        if (offset == 0 || stored == 0)
            return vxs_fail_in(VXS_ERR_IO, file->label, "a page lacks its %s %" PRIu32, name, i);
        if (page->lacks_byte_counts && offset >= file->size)
            return cut_off(file, vxs_add(offset, 1));
        if (page->lacks_byte_counts)
            stored = vxs_tiff_file_strip_bound(file, offset, needed);
        if (needed > vxs_mul(stored, best_ratio(page)))
            return vxs_fail_in(VXS_ERR_IO, file->label,
                               "a %s of %" PRIu64 " bytes cannot hold the %" PRIu64
                               " that its directory calls for",
                               name, stored, needed);
        // Some programs give the last uncompressed strip the size of a full one.
        const bool is_plain = page->compression == COMPRESSION_NONE;
        const uint64_t end = vxs_add(offset, is_plain ? vxs_min(stored, needed) : stored);
        if (end > file->size)
            return cut_off(file, end);
        page->data_end = vxs_max(page->data_end, end);
        is_run = is_run && offset == start + total;
        total += needed;
    }
    page->run_offset = is_run ? start : 0;
    page->run_bytes = is_run ? total : 0;
    return VXS_OK;
}

// Checks the directory that libtiff has just read, and makes it the selected one. `was_read` is
// libtiff's result.
static vxs_status adopt(vxs_tiff_file *file, int was_read)
{
    if (!was_read || file->wanted_size || file->read_status != VXS_OK)
        return vxs_tiff_file_failure(file, "a directory");
    const vxs_tiff_page page = file->page = describe_page(file->tiff);
    file->selected = 0;
    file->is_lsm |= TIFFFindField(file->tiff, VXS_TIFF_TAG_LSM, TIFF_ANY) != NULL;
    file->page.lacks_byte_counts =
        file->is_lsm && page.compression == COMPRESSION_LZW && !TIFFIsTiled(file->tiff);
    if (!page.kind.width || !page.kind.height || !page.row_bytes || !page.block_height)
        return vxs_fail_in(VXS_ERR_IO, file->label, "a page is empty");
    if (long_field(file->tiff, TIFFTAG_IMAGEDEPTH, 1) != 1 ||
        long_field(file->tiff, TIFFTAG_TILEDEPTH, 1) != 1)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, file->label,
                           "pages that have a depth (the tag ImageDepth) are not supported");
    const uint64_t page_bytes = vxs_mul((uint64_t)page.kind.width * page.kind.height,
                                        page.kind.samples * (page.kind.bits + 7ULL) / 8);
    if (vxs_mul(page.row_bytes, page.block_height) >
        vxs_add(vxs_mul(page_bytes, 4), TILE_ALLOWANCE))
        return vxs_fail_in(VXS_ERR_TOO_LARGE, file->label,
                           "tiles of %" PRIu32 "x%" PRIu32
                           " are past the limit of four pages and 64 MiB",
                           page.block_width, page.block_height);
    const vxs_status status = check_blocks(file);
    if (status == VXS_OK)
        file->selected = TIFFCurrentDirOffset(file->tiff);
    return status;
}

vxs_status vxs_tiff_file_select(vxs_tiff_file *file, uint64_t offset)
{
    if (offset == file->selected)
        return VXS_OK;
    *file->complaint = '\0';
    return adopt(file, TIFFSetSubDirectory(file->tiff, offset));
}

vxs_status vxs_tiff_file_scan(vxs_tiff_file *file)
{
    if (TIFFLastDirectory(file->tiff))
        return vxs_fail_in(VXS_ERR_IO, file->label,
                           "is unfinished: it has no directory of pages, as if the program that "
                           "wrote it was stopped");
    for (size_t capacity = 0; !TIFFLastDirectory(file->tiff);) {
        *file->complaint = '\0';
        const vxs_status status = adopt(file, TIFFReadDirectory(file->tiff));
        if (status != VXS_OK)
            return status;
        if (file->count == capacity) {
            capacity = 2 * capacity + 16;
            vxs_tiff_directory *grown = realloc(file->directories, capacity * sizeof *grown);
            if (!grown)
                return vxs_io_no_memory(file->label);
            file->directories = grown;
        }
        const uint32_t role = long_field(file->tiff, TIFFTAG_SUBFILETYPE, 0);
        file->directories[file->count++] = (vxs_tiff_directory){
            .offset = file->selected,
            .kind = file->page.kind,
            .is_preview = (role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0,
            .has_description = *vxs_tiff_file_description(file) != '\0',
        };
    }
    return VXS_OK;
}

const char *vxs_tiff_file_description(const vxs_tiff_file *file)
{
    const char *text = NULL;
    return TIFFGetField(file->tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}
