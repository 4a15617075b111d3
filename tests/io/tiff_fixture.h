// TIFF files that libtiff writes for the tests.
#pragma once

#include <tiffio.h>

#include "fixture.h"

// How a page is stored. All zeros give a plain grey page of 5x3 uint8.
typedef struct page {
    uint32_t width, height;
    uint16_t samples, bits, format;
    uint16_t compression, predictor, resolution_unit;
    uint16_t photometric; // Zero is black unless `is_white`.
    bool is_white, is_planar;
    uint32_t tile, rows_in_strip;
    uint32_t subfile_type;
    float resolution;
    const char *description;
} page;

// What page `number` holds. It is never past 2^bits or 251.
unsigned page_value(const page *p, unsigned number, uint32_t x, uint32_t y, uint32_t c);

void add_page(TIFF *tiff, page p, unsigned number);

// Pages from `first` on, of which only the first has the description. `mode` is libtiff's.
void put_pages(const char *path, const char *mode, page p, unsigned first, unsigned count);

// Compares every value. Channel c of (z, t) is on page first + c*strides[0] + z*strides[1] +
// t*strides[2], with a colour's samples counting as one channel.
void expect_pages(const loaded *file, page p, unsigned first, const unsigned strides[3]);
#define STRIDES(c, z, t) ((const unsigned[]){c, z, t})

// Like load(), but with a descriptor. Afterwards `assumed` has a line for each of the reader's
// assumptions, with its text and its flag.
const loaded *load_as(const char *path, vxs_reader_desc desc);
extern char assumed[2048];
#define LOAD(path, ...) load_as(path, (vxs_reader_desc){.struct_size = 0, __VA_ARGS__})

void expect_spacing(const loaded *file, double x, double y, double z, const char *unit);
