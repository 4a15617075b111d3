// Merges the tallies of all pieces of a volume, and sorts them.
#include "ops/objects/measure_table.h"

#include <inttypes.h>
#include <string.h>

#include "plan/layout.h"
#include "support/checked.h"
#include "support/os.h"

enum { LEAST_BITS = 10, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, SMALL_BYTES = 1 << 22 };
#define MOST_TALLIES ((uint64_t)1 << 31)

vxs_status vxs_label_table_create(const uint32_t size[3], const uint32_t *image_type,
                                  const vxs_measure_desc *desc, vxs_label_table **out)
{
    // The sums of places must fit their words.
    if (vxs_mul(vxs_product(size), vxs_max(size[0], vxs_max(size[1], size[2]))) > INT64_MAX)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "%s is too large: its voxels times its longest side must be below 2^63",
                        vxs_size_name(size).text);
    vxs_label_table *table = *out = calloc(1, sizeof *table);
    if (!table)
        return vxs_fail_memory();
    *table = (vxs_label_table){{size[0], size[1], size[2]},
                               image_type ? *image_type : 0,
                               .voxel_volume = 1,
                               .include_zero = desc->include_zero,
                               .wants_last_maxima = desc->wants_last_maxima,
                               .tally_bytes = !image_type ? offsetof(vxs_tally, least)
                                              : desc->wants_centres_of_mass
                                                  ? sizeof(vxs_tally)
                                                  : offsetof(vxs_tally, moments)};
    table->stride = table->tally_bytes + (image_type ? sizeof(uint64_t) : 0);
    for (int axis = 0; desc->geometry && axis < 3; axis++)
        if (desc->geometry->spacing[axis] > 0)
            table->voxel_volume *= desc->geometry->spacing[axis];
    return VXS_OK;
}

// A small table stays on the heap, where it costs no calls to the system. A large one gets huge
// pages, since page faults would take most of its time.
static uint32_t *allocate_rows(uint32_t bits)
{
    const uint64_t bytes = (uint64_t)sizeof(uint32_t) << bits;
    return bytes < SMALL_BYTES ? calloc(bytes, 1)
           : bytes < SIZE_MAX  ? vxs_pages_allocate(bytes)
                               : NULL;
}

static void free_rows(uint32_t *rows, uint32_t bits)
{
    ((uint64_t)sizeof *rows << bits < SMALL_BYTES ? free : vxs_pages_free)(rows);
}

void vxs_label_table_destroy(vxs_label_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->chunk_count; i++)
        (i ? vxs_pages_free : free)(table->chunks[i]);
    free((void *)table->chunks);
    free_rows(table->rows, table->bits);
    free(table);
}

static uint64_t slot_count(const vxs_label_table *table)
{
    return table->rows ? (uint64_t)1 << table->bits : 0;
}

// While there are more slots than the greatest label, each label has the slot of its own number.
static bool is_in_order(const vxs_label_table *table)
{
    return table->greatest < slot_count(table);
}

// The slot of that label, or an empty one.
static uint32_t *find_slot(const vxs_label_table *table, uint32_t label)
{
    const uint64_t step = label * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table->bits) | 1;
    for (uint64_t at = label;; at += step) {
        uint32_t *slot = &table->rows[at & (slot_count(table) - 1)];
        if (!*slot || vxs_tally_at(table, *slot)->label == label)
            return slot;
    }
}

static vxs_status fail_memory(const vxs_label_table *table)
{
    return vxs_fail(VXS_ERR_NO_MEMORY, "out of host memory for a table of more than %zu labels",
                    table->length);
}

static vxs_status grow(vxs_label_table *table, uint64_t labels)
{
    const vxs_label_table old = *table;
    uint32_t bits = LEAST_BITS;
    while ((uint64_t)1 << bits < 2 * labels)
        bits++;
    uint32_t *rows = allocate_rows(bits);
    if (!rows)
        return fail_memory(table);
    table->rows = rows;
    table->bits = bits;
    for (size_t i = 0; i < slot_count(&old); i++)
        if (old.rows[i])
            *(is_in_order(&old) ? rows + i
                                : find_slot(table, vxs_tally_at(table, old.rows[i])->label)) =
                old.rows[i];
    free_rows(old.rows, old.bits);
    return VXS_OK;
}

static vxs_status add_chunk(vxs_label_table *table)
{
    const size_t i = table->chunk_count;
    char **chunks = realloc((void *)table->chunks, (i + 1) * sizeof *chunks);
    if (!chunks)
        return fail_memory(table);
    table->chunks = chunks;
    chunks[table->chunk_count++] = i ? vxs_pages_allocate(VXS_CHUNK_TALLIES * table->stride)
                                     : malloc(VXS_FIRST_TALLIES * table->stride);
    return chunks[i] ? VXS_OK : fail_memory(table);
}

// Puts a copy before the tally that `link` leads to.
static vxs_status insert(vxs_label_table *table, const vxs_tally *tally, uint32_t *link)
{
    if (!table->chunk_count || table->tally_count % VXS_CHUNK_TALLIES == VXS_FIRST_TALLIES)
        VXS_TRY(add_chunk(table));
    vxs_tally *copy = vxs_tally_at(table, (uint32_t)++table->tally_count);
    memcpy(copy, tally, table->tally_bytes);
    if (vxs_label_table_has_image(table))
        *vxs_tally_link(table, copy) = *link;
    *link = (uint32_t)table->tally_count;
    return VXS_OK;
}

// Adds the fields between two offsets as one multi-word integer. No field overflows into the next.
static void add_fields(vxs_tally *to, const vxs_tally *from, size_t start, size_t end)
{
    vxs_add_words((uint32_t *)((char *)to + start), (const uint32_t *)((const char *)from + start),
                  (end - start) / sizeof(uint32_t));
}

// Pieces come in the order of their voxels, so `to` has the earlier of two equal extremes.
static void merge(const vxs_label_table *table, vxs_tally *to, const vxs_tally *from)
{
    for (int axis = 0; axis < 3; axis++) {
        to->first[axis] = (uint32_t)vxs_min(to->first[axis], from->first[axis]);
        to->last[axis] = (uint32_t)vxs_max(to->last[axis], from->last[axis]);
    }
    add_fields(to, from, offsetof(vxs_tally, count), offsetof(vxs_tally, least));
    if (!vxs_label_table_has_image(table))
        return;
    add_fields(to, from, offsetof(vxs_tally, sum), table->tally_bytes);
    if (from->least.level < to->least.level)
        to->least = from->least;
    if (from->greatest.level > to->greatest.level ||
        (table->wants_last_maxima && from->greatest.level == to->greatest.level))
        to->greatest = from->greatest;
}

vxs_status vxs_label_table_add(vxs_label_table *table, const void *tallies, size_t count)
{
    if (table->tally_count + count > MOST_TALLIES)
        return vxs_fail(VXS_ERR_TOO_LARGE, "a table holds at most %" PRIu64 " labels",
                        MOST_TALLIES);
    if (2 * (uint64_t)(table->length + count) > slot_count(table))
        VXS_TRY(grow(table, table->length + count));
    for (size_t i = 0; i < count; i++) {
        const vxs_tally *tally = (const void *)((const char *)tallies + i * table->tally_bytes);
        uint32_t *link = find_slot(table, tally->label);
        table->length += !*link;
        table->greatest = (uint32_t)vxs_max(table->greatest, tally->label);
        while (*link && vxs_tally_at(table, *link)->band < tally->band)
            link = vxs_tally_link(table, vxs_tally_at(table, *link));
        if (*link && vxs_tally_at(table, *link)->band == tally->band)
            merge(table, vxs_tally_at(table, *link), tally);
        else
            VXS_TRY(insert(table, tally, link));
    }
    return VXS_OK;
}

// A stable radix sort by the upper 32 bits. Returns whichever of the two arrays has the result.
static uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
    for (int shift = 32; shift < 64; shift += DIGIT_BITS) {
        uint32_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(keys[i] >> shift) % DIGITS + 1]++;
        if (places[1] == count)
            continue;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[places[(keys[i] >> shift) % DIGITS]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

vxs_status vxs_label_table_sort(vxs_label_table *table)
{
    const size_t count = table->length;
    for (size_t slot = 0, row = 0; row < count; slot++) {
        table->rows[row] = table->rows[slot];
        row += table->rows[row] != 0;
    }
    if (!count || is_in_order(table))
        return VXS_OK;
    uint64_t *keys = vxs_allocate(count, 2 * sizeof *keys);
    if (!keys)
        return fail_memory(table);
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)vxs_label_table_row(table, i)->label << 32 | table->rows[i];
    const uint64_t *sorted = sort_keys(keys, keys + count, count);
    for (size_t i = 0; i < count; i++)
        table->rows[i] = (uint32_t)sorted[i];
    free(keys);
    return VXS_OK;
}

uint64_t vxs_label_table_length(const vxs_label_table *table)
{
    return table ? table->length : 0;
}
