// Sorts voxels by label on the host. Values of every type become keys, which sort as integers.
#include <voxslab/measure.h>

#include <string.h>

#include "ops/core/operation.h"
#include "support/desc.h"
#include "support/os.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 48, STEPS_A_REPORT = 1 << 21 };
enum { LISTING, NUMBERING, PLACING, SORTING, STAGES };

// Keys --------------------------------------------------------------------------------------------

typedef struct coding {
    uint32_t bytes;
    uint64_t sign;     // The type's sign bit, or 0.
    uint64_t infinity; // The bits of infinity, or 0 for an integer type.
} coding;

static coding coding_of(uint32_t number)
{
    const vxs_type_info *type = vxs_type_find(number);
    const uint64_t sign = UINT64_C(1) << (8 * type->bytes - 1);
    const int fraction_bits = type->bytes == 2 ? 10 : type->bytes == 4 ? 23 : 52;
    return (coding){type->bytes, type->kind == 'i' || type->kind == 'f' ? sign : 0,
                    type->kind == 'f' ? sign - (UINT64_C(1) << fraction_bits) : 0};
}

static inline uint64_t key_at(coding c, const void *values, size_t i)
{
    const uint64_t bits = c.bytes == 1   ? ((const uint8_t *)values)[i]
                          : c.bytes == 2 ? ((const uint16_t *)values)[i]
                          : c.bytes == 4 ? ((const uint32_t *)values)[i]
                                         : ((const uint64_t *)values)[i];
    if (!c.infinity)
        return bits ^ c.sign;
    const uint64_t size = bits & ~c.sign;
    if (size > c.infinity)
        return 2 * c.sign - 1;
    return bits & c.sign ? c.sign - size : c.sign + size;
}

// Turns keys back into values, which then lie densely at the start of the same memory.
static void decode(coding c, uint64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[i];
        const uint64_t bits = c.infinity && key < c.sign ? 2 * c.sign - key : key ^ c.sign;
        char *to = (char *)keys + i * c.bytes;
        if (c.bytes == 1)
            *(uint8_t *)to = (uint8_t)bits;
        else if (c.bytes == 2)
            memcpy(to, &(uint16_t){(uint16_t)bits}, 2);
        else if (c.bytes == 4)
            memcpy(to, &(uint32_t){(uint32_t)bits}, 4);
        else
            keys[i] = bits;
    }
}

// Sorting -----------------------------------------------------------------------------------------

typedef struct grouping {
    vxs_label_groups_desc desc;
    size_t voxels, count;
    uint64_t *labels, *starts, *members; // `labels` and `members` hold keys until they are decoded.
    uint32_t *numbers;
    uint64_t *spare; // For sorting.
    void *copy;      // Of the labels, and later of the image.
    uint64_t stage, steps;
} grouping;

static inline vxs_status advance(grouping *g, size_t steps)
{
    if ((g->steps += steps) < STEPS_A_REPORT)
        return VXS_OK;
    g->steps = 0;
    if (g->desc.progress && g->desc.progress(g->desc.user, g->stage, STAGES))
        return vxs_fail(VXS_ERR_CANCELLED, "it was cancelled");
    return VXS_OK;
}

static void sort_few(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

// A radix sort, from the highest digit in which the keys differ. It nests at most eight deep.
static vxs_status sort(grouping *g, uint64_t *keys, size_t count)
{
    VXS_TRY(advance(g, count));
    if (count <= FEW_KEYS) {
        sort_few(keys, count);
        return VXS_OK;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= keys[i] ^ keys[0];
    if (!differing)
        return VXS_OK;
    int shift = 0;
    while (differing >> shift >= DIGITS)
        shift++;
    size_t ends[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(keys[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < count; i++)
        g->spare[ends[(keys[i] >> shift) % DIGITS]++] = keys[i];
    memcpy(keys, g->spare, count * sizeof *keys);
    for (size_t digit = 0, start = 0; shift && digit < DIGITS; start = ends[digit++])
        if (ends[digit] - start > 1)
            VXS_TRY(sort(g, keys + start, ends[digit] - start));
    return VXS_OK;
}

// Stages ------------------------------------------------------------------------------------------

// Allocates whole pages: those that are never touched cost nothing, and huge pages avoid most page
// faults.
static void *allocate(uint64_t count, size_t size)
{
    const uint64_t bytes = vxs_mul(count, size);
    return bytes > PTRDIFF_MAX ? NULL : vxs_pages_allocate((size_t)bytes);
}

static vxs_status fetch(grouping *g, vxs_volume *vol)
{
    const vxs_operand operand = vxs_operand_of_volume(vol);
    const vxs_region all = vxs_operand_slices(&operand, 0, operand.size[2]);
    vxs_pages_free(g->copy);
    if (!(g->copy = allocate(g->voxels, vxs_type_bytes(operand.type))))
        return vxs_fail_memory();
    return vxs_operand_read(&operand, &all, operand.type, g->copy);
}

// Only the first voxel of each run is sorted.
static vxs_status list_labels(grouping *g, coding c)
{
    uint64_t *keys = g->members, ignored = 0;
    if (g->desc.ignored)
        ignored = key_at(c, g->desc.ignored, 0);
    size_t runs = 0;
    for (size_t i = 0; i < g->voxels; i++) {
        const uint64_t key = key_at(c, g->copy, i);
        if ((!g->desc.ignored || key != ignored) && (!runs || key != keys[runs - 1]))
            keys[runs++] = key;
        VXS_TRY(advance(g, 1));
    }
    VXS_TRY(sort(g, keys, runs));
    for (size_t i = 0; i < runs; i++)
        if (!i || keys[i] != keys[g->count - 1])
            keys[g->count++] = keys[i];
    if (g->count >= UINT32_MAX)
        return vxs_fail(VXS_ERR_TOO_LARGE, "there are %zu labels, and the limit is 4294967294",
                        g->count);
    g->labels = vxs_allocate(g->count, sizeof *g->labels);
    g->starts = vxs_allocate(g->count + 2, sizeof *g->starts);
    if (!g->labels || !g->starts)
        return vxs_fail_memory();
    memcpy(g->labels, keys, g->count * sizeof *keys);
    return VXS_OK;
}

// Consecutive labels need no search.
static size_t find_group(const grouping *g, uint64_t key)
{
    const uint64_t guess = key - g->labels[0];
    if (guess < g->count && g->labels[guess] == key)
        return (size_t)guess;
    size_t low = 0;
    for (size_t left = g->count; left > 1; left -= left / 2)
        low += g->labels[low + left / 2] <= key ? left / 2 : 0;
    return g->labels[low] == key ? low : g->count;
}

// Numbers the voxels, and counts the groups. Group i's start is left in starts[i + 1], which
// place_members() advances until it is the start of group i + 1.
static vxs_status number_voxels(grouping *g, coding c)
{
    for (size_t i = 0; i < g->voxels;) {
        const uint64_t key = key_at(c, g->copy, i);
        const size_t first = i, number = g->count ? find_group(g, key) : 0;
        do
            g->numbers[i++] = (uint32_t)number;
        while (i < g->voxels && key_at(c, g->copy, i) == key);
        if (number < g->count)
            g->starts[number + 2] += i - first;
        VXS_TRY(advance(g, i - first));
    }
    for (size_t i = 2; i <= g->count; i++)
        g->starts[i] += g->starts[i - 1];
    return VXS_OK;
}

static vxs_status place_members(grouping *g, const vxs_volume *image)
{
    const coding c = image ? coding_of(image->info.type) : (coding){0};
    for (size_t i = 0; i < g->voxels; i++) {
        if (g->numbers[i] < g->count)
            g->members[g->starts[g->numbers[i] + 1]++] = image ? key_at(c, g->copy, i) : i;
        VXS_TRY(advance(g, 1));
    }
    if (!image)
        return VXS_OK;
    g->stage = SORTING;
    for (size_t i = 0; i < g->count; i++)
        VXS_TRY(sort(g, g->members + g->starts[i], (size_t)(g->starts[i + 1] - g->starts[i])));
    decode(c, g->members, (size_t)g->starts[g->count]);
    return VXS_OK;
}

static vxs_status check(const grouping *g, const vxs_volume *labels, const vxs_volume *image)
{
    VXS_TRY(vxs_op_check_pair(labels, image ? image : labels, VXS_OP_CHANGES_CHANNELS));
    if (labels->info.channels > 1 || (image && image->info.channels > 1))
        return vxs_fail(VXS_ERR_INVALID, "the labels and the image must have one channel");
    if (g->desc.unused)
        return vxs_fail(VXS_ERR_INVALID, "`unused` must be zero");
    if (vxs_has_ranks(&labels->ctx->ranks))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "it cannot run on MPI ranks; run it in a single process");
    return VXS_OK;
}

static vxs_status group(grouping *g, vxs_volume *labels, vxs_volume *image,
                        const vxs_label_groups_desc *desc)
{
    VXS_TRY(vxs_desc_copy(desc, "vxs_label_groups_desc", &g->desc, sizeof g->desc));
    VXS_TRY(check(g, labels, image));
    const uint64_t voxels = vxs_product(vxs_volume_size(labels));
    g->voxels = (size_t)voxels;
    g->members = allocate(voxels, sizeof *g->members);
    g->spare = allocate(voxels, sizeof *g->spare);
    g->numbers = allocate(voxels, sizeof *g->numbers);
    if (!g->members || !g->spare || !g->numbers)
        return vxs_fail_memory();
    const coding c = coding_of(labels->info.type);
    VXS_TRY(fetch(g, labels));
    VXS_TRY(list_labels(g, c));
    g->stage = NUMBERING;
    VXS_TRY(number_voxels(g, c));
    decode(c, g->labels, g->count);
    g->stage = PLACING;
    VXS_TRY(image ? fetch(g, image) : VXS_OK);
    VXS_TRY(place_members(g, image));
    if (g->desc.progress)
        g->desc.progress(g->desc.user, STAGES, STAGES);
    return VXS_OK;
}

vxs_status vxs_label_groups_create(vxs_volume *labels, vxs_volume *image,
                                   const vxs_label_groups_desc *desc, vxs_label_groups **out)
{
    if (out)
        *out = NULL;
    if (!labels || !out)
        return vxs_fail(VXS_ERR_INVALID, "grouping needs labels and out");
    vxs_label_groups *groups = calloc(1, sizeof *groups);
    if (!groups)
        return vxs_fail_memory();
    grouping g = {0};
    const vxs_status status = group(&g, labels, image, desc);
    *groups = (vxs_label_groups){g.count, g.labels, g.starts, g.members, g.numbers};
    vxs_pages_free(g.spare);
    vxs_pages_free(g.copy);
    if (status == VXS_OK)
        *out = groups;
    else
        vxs_label_groups_destroy(groups);
    return vxs_op_prefix_error("group", status);
}

void vxs_label_groups_destroy(vxs_label_groups *groups)
{
    if (!groups)
        return;
    free((void *)groups->labels);
    free((void *)groups->starts);
    vxs_pages_free((void *)groups->members);
    vxs_pages_free((void *)groups->numbers);
    free(groups);
}
