// The host's side of measures by label: exact tallies, and the rows that are computed from them.
//
// To sum reals exactly, they are sorted into "bands" by their exponent. A band is so narrow that
// each of its values is a 64-bit integer times the band's unit. A value's "level" is that integer,
// plus 2^63 unless the type is unsigned. A label has one tally for each band in which it has
// values, and usually that is a single band.
#pragma once

#include <voxslab/measure.h>

#include <stdbool.h>

#include "ops/core/words.h"
#include "support/error.h"

// Band numbers rise with the values' magnitude. These three hold the infinities and NaN.
enum { VXS_BAND_BELOW = 0, VXS_BAND_ABOVE = 254, VXS_BAND_NAN = 255 };

typedef struct vxs_extreme {
    uint64_t level, voxel; // `voxel` is an index into the whole volume.
} vxs_extreme;

// The layout is that of cl/ops/measure.cl. The sums are multi-word integers, least significant word
// first. A table stores only the first `tally_bytes` of each tally, and so omits what it does not
// measure.
typedef struct vxs_tally {
    uint32_t label, band;
    uint32_t first[3], last[3];
    uint32_t count[2], places[3][2];
    vxs_extreme least, greatest; // This and the later fields need an image.
    uint32_t sum[4], squares[6];
    uint32_t moments[3][4]; // For centres of mass.
} vxs_tally;

// Tallies are allocated in chunks. The first is small, and the others are large enough for huge
// pages.
enum { VXS_FIRST_TALLIES = 1 << 16, VXS_CHUNK_TALLIES = 1 << 20 };

struct vxs_label_table {
    uint32_t size[3], image_type;
    double voxel_volume;
    bool include_zero, wants_last_maxima;
    size_t tally_bytes, stride; // With an image, each tally is followed by a link.
    char **chunks;
    size_t chunk_count, tally_count, length;
    uint32_t greatest; // The greatest label.

    // The link to each label's first tally. It is a hash table of 2^bits slots until it is sorted,
    // and then a list.
    uint32_t *rows, bits;
};

// `image_type` is NULL without an image.
vxs_status vxs_label_table_create(const uint32_t size[3], const uint32_t *image_type,
                                  const vxs_measure_desc *desc, vxs_label_table **out);

vxs_status vxs_label_table_add(vxs_label_table *table, const void *tallies, size_t count);
vxs_status vxs_label_table_sort(vxs_label_table *table);

static inline bool vxs_label_table_has_image(const vxs_label_table *table)
{
    return table->tally_bytes > offsetof(vxs_tally, least);
}

// A link is the number of a tally, from 1, or 0 for none.
static inline vxs_tally *vxs_tally_at(const vxs_label_table *table, uint32_t link)
{
    const uint32_t place = link - 1 + VXS_CHUNK_TALLIES - VXS_FIRST_TALLIES;
    const uint32_t chunk = place / VXS_CHUNK_TALLIES;
    return (vxs_tally *)(table->chunks[chunk] +
                         (chunk ? place % VXS_CHUNK_TALLIES : link - 1) * table->stride);
}

// The link to the tally of the label's next higher band.
static inline uint32_t *vxs_tally_link(const vxs_label_table *table, const vxs_tally *tally)
{
    return (uint32_t *)((char *)tally + table->tally_bytes);
}

static inline const vxs_tally *vxs_label_table_row(const vxs_label_table *table, size_t row)
{
    return vxs_tally_at(table, table->rows[row]);
}

// NULL after the label's last.
static inline const vxs_tally *vxs_tally_next(const vxs_label_table *table, const vxs_tally *tally)
{
    const uint32_t link = vxs_label_table_has_image(table) ? *vxs_tally_link(table, tally) : 0;
    return link ? vxs_tally_at(table, link) : NULL;
}
