#include "ops/filters/terms.h"

vxs_status vxs_terms_next_volume(vxs_terms *terms, const vxs_volume *in, vxs_volume *out,
                                 vxs_volume **next)
{
    vxs_op *op = terms->op;
    if (out) {
        op->preamble = terms->probe;
        terms->probe = (vxs_text){0};
    }
    if (op->next_volume)
        return op->next_volume(op, out != NULL, next);
    if ((*next = out))
        return VXS_OK;

    vxs_volume **spare = terms->scratch;
    while (*spare && (*spare == in || *spare == terms->total))
        spare++;
    if (!*spare)
        VXS_TRY(vxs_scratch_take(in->ctx, vxs_volume_size(in), op->in.channels, terms->scratch_type,
                                 spare));
    *next = *spare;
    return VXS_OK;
}

static vxs_status run_and_join(vxs_terms *terms)
{
    const vxs_op *op = terms->op;
    vxs_volume *source = op->source, *result = op->result;
    if (!terms->join)
        return terms->run(terms, 0, result, &source);

    for (uint32_t t = 0; t < terms->count; t++) {
        const bool is_last = t + 1 == terms->count;
        vxs_volume *values = source;
        VXS_TRY(terms->run(terms, t, NULL, &values));
        vxs_volume *total = values;
        if (t > 0 || is_last) {
            VXS_TRY(vxs_terms_next_volume(terms, values, is_last ? result : NULL, &total));
            VXS_TRY(terms->join(terms, t, values, total));
        }
        terms->total = total;
    }
    return VXS_OK;
}

vxs_status vxs_terms_run(vxs_terms *terms)
{
    terms->probe = terms->op->preamble;
    terms->op->preamble = (vxs_text){0};
    const vxs_status status = run_and_join(terms);
    vxs_text_free(&terms->probe);
    return status;
}
