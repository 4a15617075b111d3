// Merges the tallies of all pieces of a volume, and sorts them.
#include "ops/objects/measure_table.h"

#include <inttypes.h>
#include <string.h>

#include "plan/layout.h"
#include "support/checked.h"
#include "support/os.h"

enum { LEAST_CAPACITY = 1 << 10, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
#define MOST_CAPACITY ((uint64_t)1 << 31)

vxs_status vxs_table_create(const uint32_t size[3], const uint32_t *image_type,
                            const vxs_measure_desc *desc, vxs_table **out)
{
    // The sums of places must fit their words.
    if (vxs_mul(vxs_product(size), vxs_max(size[0], vxs_max(size[1], size[2]))) > INT64_MAX)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "%s is too large: its voxels times its longest side must be below 2^63",
                        vxs_size_name(size).text);
    vxs_table *table = *out = calloc(1, sizeof *table);
    if (!table)
        return vxs_fail_memory();
    *table =
        (vxs_table){{size[0], size[1], size[2]},
                    image_type ? *image_type : 0,
                    .voxel_volume = 1,
                    .includes_zero = desc->includes_zero,
                    .tally_bytes = !image_type                   ? offsetof(vxs_tally, least)
                                   : desc->wants_centres_of_mass ? sizeof(vxs_tally)
                                                                 : offsetof(vxs_tally, moments)};
    for (int axis = 0; desc->geometry && axis < 3; axis++)
        if (desc->geometry->spacing[axis] > 0)
            table->voxel_volume *= desc->geometry->spacing[axis];
    return VXS_OK;
}

void vxs_table_destroy(vxs_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < vxs_div_up(table->tally_count, VXS_CHUNK_TALLIES); i++)
        vxs_pages_free(table->chunks[i]);
    free((void *)table->chunks);
    free(table->slots);
    free(table->order);
    free(table->starts);
    free(table);
}

// The slot of that label and band, or an empty one. Neighbouring labels share a line of the cache.
static uint32_t *find_slot(const vxs_table *table, const vxs_tally *key)
{
    const uint64_t slots = 2 * (uint64_t)table->capacity;
    const uint32_t mixed = ((key->label >> 4) + key->band * 0x1001001U) * 0x9e3779b1U;
    for (uint64_t at = (mixed * slots >> 32) + (key->label & 15), probe = 1;; at += 17 * probe++) {
        uint32_t *slot = &table->slots[at & (slots - 1)];
        const vxs_tally *held = *slot ? vxs_tally_at(table, *slot - 1) : key;
        if (held->label == key->label && held->band == key->band)
            return slot;
    }
}

static vxs_status fail_memory(const vxs_table *table)
{
    return vxs_fail(VXS_ERR_NO_MEMORY, "out of host memory for a table of more than %zu labels",
                    table->tally_count);
}

static vxs_status grow(vxs_table *table, uint64_t least)
{
    uint64_t capacity = vxs_max(table->capacity, LEAST_CAPACITY);
    while (capacity < least)
        capacity *= 2;
    if (capacity > MOST_CAPACITY)
        return vxs_fail(VXS_ERR_TOO_LARGE, "a table holds at most %" PRIu64 " labels",
                        MOST_CAPACITY);
    char **chunks =
        realloc((void *)table->chunks, vxs_div_up(capacity, VXS_CHUNK_TALLIES) * sizeof *chunks);
    table->chunks = chunks ? chunks : table->chunks;
    free(table->slots);
    table->slots = chunks ? vxs_allocate(2 * capacity, sizeof *table->slots) : NULL;
    if (!table->slots)
        return fail_memory(table);
    table->capacity = (size_t)capacity;
    for (size_t i = 0; i < table->tally_count; i++)
        *find_slot(table, vxs_tally_at(table, i)) = (uint32_t)i + 1;
    return VXS_OK;
}

static vxs_status append(vxs_table *table, const vxs_tally *tally)
{
    char **chunk = &table->chunks[table->tally_count / VXS_CHUNK_TALLIES];
    if (table->tally_count % VXS_CHUNK_TALLIES == 0 &&
        !(*chunk = vxs_pages_allocate(VXS_CHUNK_TALLIES * table->tally_bytes)))
        return fail_memory(table);
    memcpy(vxs_tally_at(table, table->tally_count++), tally, table->tally_bytes);
    return VXS_OK;
}

// Adds the fields between two offsets as one long number.
static void add_fields(vxs_tally *to, const vxs_tally *from, size_t start, size_t end)
{
    uint64_t carry = 0;
    for (size_t at = start; at < end; at += sizeof(uint32_t), carry >>= 32) {
        uint32_t *word = (uint32_t *)((char *)to + at);
        carry += (uint64_t)*word + *(const uint32_t *)((const char *)from + at);
        *word = (uint32_t)carry;
    }
}

// Pieces come in the order of their voxels, so an earlier extreme wins a tie.
static void merge(const vxs_table *table, vxs_tally *to, const vxs_tally *from)
{
    for (int axis = 0; axis < 3; axis++) {
        to->first[axis] = (uint32_t)vxs_min(to->first[axis], from->first[axis]);
        to->last[axis] = (uint32_t)vxs_max(to->last[axis], from->last[axis]);
    }
    add_fields(to, from, offsetof(vxs_tally, count), offsetof(vxs_tally, least));
    if (!vxs_table_has_image(table))
        return;
    add_fields(to, from, offsetof(vxs_tally, sum), table->tally_bytes);
    if (from->least.level < to->least.level)
        to->least = from->least;
    if (from->greatest.level > to->greatest.level)
        to->greatest = from->greatest;
}

vxs_status vxs_table_add(vxs_table *table, const void *tallies, size_t count)
{
    if (table->tally_count + count > table->capacity)
        VXS_TRY(grow(table, table->tally_count + count));
    for (size_t i = 0; i < count; i++) {
        const vxs_tally *tally = (const void *)((const char *)tallies + i * table->tally_bytes);
        uint32_t *slot = find_slot(table, tally);
        if (*slot) {
            merge(table, vxs_tally_at(table, *slot - 1), tally);
        } else {
            VXS_TRY(append(table, tally));
            *slot = (uint32_t)table->tally_count;
        }
    }
    return VXS_OK;
}

// A stable radix sort by the upper halves. Gives the one of the two arrays that has the result.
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

// Takes keys that are sorted by label, and puts each label's few bands in order.
static void list_rows(vxs_table *table, const uint64_t *keys)
{
    for (size_t i = 0; i < table->tally_count; i++) {
        if (i == 0 || keys[i] >> 32 != keys[i - 1] >> 32)
            table->starts[table->length++] = (uint32_t)i;
        const uint32_t index = (uint32_t)keys[i];
        size_t place = i;
        for (; place > table->starts[table->length - 1] &&
               vxs_table_tally(table, place - 1)->band > vxs_tally_at(table, index)->band;
             place--)
            table->order[place] = table->order[place - 1];
        table->order[place] = index;
    }
    table->starts[table->length] = (uint32_t)table->tally_count;
}

vxs_status vxs_table_sort(vxs_table *table)
{
    const size_t count = table->tally_count;
    free(table->slots);
    table->slots = NULL;
    table->order = vxs_allocate(count, sizeof *table->order);
    table->starts = vxs_allocate(count + 1, sizeof *table->starts);
    uint64_t *keys = table->order && table->starts ? vxs_allocate(count, 2 * sizeof *keys) : NULL;
    if (!keys)
        return fail_memory(table);
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)vxs_tally_at(table, i)->label << 32 | i;
    list_rows(table, sort_keys(keys, keys + count, count));
    free(keys);
    return VXS_OK;
}

uint64_t vxs_table_length(const vxs_table *table)
{
    return table ? table->length : 0;
}
