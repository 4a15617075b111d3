#include "ops/reductions/losses.h"

#include <inttypes.h>

#include "ops/reductions/scan.h"

// An integer type without bits. It holds only 0, so the values that it loses are the marks.
static const vxs_type_info only_zero = {.kind = 'u'};

// A real fits if its RANGE_KEY is from RANGE_LEAST to below RANGE_END, and an integer if it is from
// RANGE_LEAST to RANGE_MOST. A real type keeps infinities and NaNs.
static void define_range(uint32_t element, const vxs_type_info *type, vxs_text *out)
{
    const bool is_signed = type->kind != 'u' && type->kind != 'b', is_half = type->bytes == 2;
    const unsigned bits = type->kind == 'b' ? 1 : 8 * type->bytes - is_signed;
    if (vxs_type_find(element)->kind != 'f') {
        const uint64_t widest = vxs_type_bytes(element) == 8 ? UINT64_MAX : UINT32_MAX;
        const uint64_t most = type->kind == 'f' ? (is_half ? 65519 : widest)
                              : bits == 64      ? widest
                                                : vxs_min((UINT64_C(1) << bits) - 1, widest);
        const uint64_t below = vxs_min(most - (type->kind == 'f'), widest / 2);
        vxs_text_format(out, "#define RANGE_MOST %" PRIu64 "u\n", most);
        vxs_text_format(out, "#define RANGE_LEAST (%d * ~%" PRIu64 ")\n", is_signed, below);
    } else if (type->kind == 'f') {
        vxs_text_format(out,
                        "#define RANGE_KEY(v) (isfinite(v) ? fabs(v) : 0.0f)\n"
                        "#define RANGE_LEAST 0.0f\n#define RANGE_END %s\n",
                        is_half ? "65520.0f" : "0x1.ffffffp127");
    } else {
        vxs_text_format(out,
                        "#define RANGE_KEY rint\n#define RANGE_END 0x1p%uf\n"
                        "#define RANGE_LEAST %s\n",
                        bits, is_signed ? "(-RANGE_END)" : "0.0f");
    }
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
    const int digits = type->bytes == 2 ? 11 : type->bytes == 4 ? 24 : 53;
    vxs_text preamble = {0};
    vxs_text_format(
        &preamble, "#define VXS_FROM_REAL %d\n#define VXS_FROM_BYTES %u\n#define VXS_DIGITS %d\n",
        vxs_type_find(element)->kind == 'f', vxs_type_bytes(element), may_round ? digits : 0);
    if (counts_fractions && type->kind != 'f' && vxs_type_find(element)->kind == 'f')
        vxs_text_add(&preamble, "#define VXS_COUNTS_FRACTIONS\n");
    define_range(element, type, &preamble);
    uint32_t words[4] = {0};
    vxs_status status = vxs_text_status(&preamble);
    if (status == VXS_OK)
        status = vxs_scan_run(&(vxs_scan){.name = "losses",
                                          .file = vxs_cl_losses,
                                          .preamble = preamble.data,
                                          .volumes = {vol},
                                          .slices = slices,
                                          .weight = 1,
                                          .words = words,
                                          .merge = merge,
                                          .bytes = sizeof words,
                                          .result_bytes = sizeof words});
    vxs_text_free(&preamble);
    lost->rounded += words[0] | (uint64_t)words[1] << 32;
    lost->out_of_range += words[2] | (uint64_t)words[3] << 32;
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
    define_range(op->element, vxs_type_find(op->out.type), &op->preamble);
    VXS_TRY(vxs_op_execute(op, false));
    return VXS_LOCKED(op->result->ctx, scan(op->result, slices, &only_zero, false, lost));
}
