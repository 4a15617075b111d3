#include "ops/reductions/losses.h"

#include <math.h>

#include "ops/reductions/scan.h"

// A pretend integer type of no bits. It holds only 0, so counting its losses counts the marks.
static const vxs_type_info only_zero = {.kind = 'u'};

// A value fits if range[0] <= value < range[1]. range[2] is 1 for an integer type, to which a real
// is rounded first. A real type keeps infinities and NaNs.
static void find_range(const vxs_type_info *type, double range[3])
{
    const bool is_real = type->kind == 'f', is_signed = type->kind == 'i';
    const int bits = type->kind == 'b' ? 1 : 8 * (int)type->bytes - is_signed;
    range[1] = !is_real           ? ldexp(1, bits)
               : type->bytes == 2 ? 65520
               : type->bytes == 4 ? 0x1.ffffffp127
                                  : INFINITY;
    range[0] = is_real ? 1 - range[1] : is_signed ? -range[1] : 0;
    range[2] = !is_real;
}

static void merge(const void *user, const void *words)
{
    const vxs_scan *scan = user;
    for (size_t i = 0; i < 4; i += 2)
        vxs_add_words((uint32_t *)scan->words + i, (const uint32_t *)words + i, 2);
}

static vxs_status scan(vxs_volume *vol, vxs_range slices, const vxs_type_info *type,
                       bool counts_fractions, vxs_losses *lost)
{
    if (!vxs_range_length(slices))
        return VXS_OK;
    const uint32_t element = vxs_type_element(vol->info.type);
    const bool may_round = type->kind == 'f' && vxs_type_find(vol->info.type)->kind != 'f';
    const uint32_t digits = type->bytes == 2 ? 11 : type->bytes == 4 ? 24 : 53;
    const bool is_real = vxs_type_find(element)->kind == 'f';
    uint32_t words[4] = {0};
    vxs_scan losses = {.name = "losses",
                       .file = vxs_cl_losses,
                       .preamble =
                           is_real ? "#define VXS_FROM_REAL 1\n" : "#define VXS_FROM_REAL 0\n",
                       .volumes = {vol},
                       .slices = slices,
                       .weight = 1,
                       .count = may_round ? digits : 0,
                       .real = is_real ? element : VXS_FLOAT32,
                       .numbers = {[3] = counts_fractions && type->kind != 'f'},
                       .words = words,
                       .merge = merge,
                       .bytes = sizeof words,
                       .result_bytes = sizeof words};
    find_range(type, losses.numbers);
    const vxs_status status = vxs_scan_run(&losses);
    lost->rounded += vxs_join_words(words);
    lost->out_of_range += vxs_join_words(words + 2);
    return status;
}

vxs_status vxs_scan_losses(vxs_volume *vol, vxs_range slices, uint32_t type, bool counts_fractions,
                           vxs_losses *lost)
{
    if (vxs_type_holds(type, vol->info.type))
        return VXS_OK;
    return VXS_LOCKED(vol->ctx, scan(vol, slices, vxs_type_find(type), counts_fractions, lost));
}

vxs_status vxs_probe_losses(vxs_op *op, vxs_range slices, vxs_losses *lost)
{
    find_range(vxs_type_find(op->out.type), op->range);
    vxs_text_add(&op->preamble, "#define IS_PROBED\n");
    VXS_TRY(vxs_op_execute(op, false));
    return VXS_LOCKED(op->result->ctx, scan(op->result, slices, &only_zero, false, lost));
}
