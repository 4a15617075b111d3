#include "lang/emit/scalars.h"

#include "lang/preprocess/type.h"

// Defines VXS_SCALAR_P, and begins VXS_START_P. The caller appends the scalar's starting value.
static void begin_scalar(const vxs_param *param, size_t p, vxs_text *out)
{
    vxs_text_format(out, "#define VXS_SCALAR_%zu %s\n#define VXS_START_%zu ", p,
                    vxs_vector_name(param->type, param->components).text, p);
}

static const char *identity(const vxs_param *param)
{
    const bool is_min = param->reducer == VXS_REDUCE_MIN;
    if (param->reducer == VXS_REDUCE_SUM)
        return "0";
    if (param->type == VXS_INT32)
        return is_min ? "INT_MAX" : "INT_MIN";
    if (param->type == VXS_UINT32)
        return is_min ? "UINT_MAX" : "0";
    return is_min ? "INFINITY" : "-INFINITY";
}

void vxs_reduction_facts_write(const vxs_function *stencil, vxs_text *out)
{
    static const char *const merges[] = {[VXS_REDUCE_SUM] = "VXS_SUM",
                                         [VXS_REDUCE_MIN] = "VXS_LEAST",
                                         [VXS_REDUCE_MAX] = "VXS_GREATEST"};
    for (size_t p = 0; p < stencil->param_count; p++) {
        const vxs_param *param = &stencil->params[p];
        if (!param->reducer)
            continue;
        begin_scalar(param, p, out);
        vxs_text_format(out, "(VXS_SCALAR_%zu)(%s)\n#define VXS_MERGE_%zu %s\n", p, identity(param),
                        p, merges[param->reducer]);
    }
}

static void write_default(const vxs_param *param, size_t p, vxs_text *out)
{
    const vxs_type_info *type = vxs_type_find(param->type);
    const uint32_t *bits = param->default_bits;
    vxs_text_format(out, "(VXS_SCALAR_%zu)", p);
    for (int i = 0; i < param->components; i++, bits += type->bytes / sizeof *bits) {
        vxs_text_format(out, "%sas_%s(", i ? ", " : "(", type->cl_name);
        if (type->bytes == sizeof *bits)
            vxs_text_format(out, "%uu)", bits[0]);
        else
            vxs_text_format(out, "(uint2)(%uu, %uu))", bits[0], bits[1]);
    }
    vxs_text_add(out, ")\n");
}

void vxs_scalar_facts_write(const vxs_function *stencil, const vxs_variant *variant, vxs_text *out)
{
    vxs_text_format(out,
                    "#define VXS_HAS_SCALARS %u\n#define VXS_COUNTS_RUNS %d\n"
                    "#define VXS_REDUCES %d\n#define VXS_SEGMENT %u\n#define VXS_TEAM %u\n"
                    "#define VXS_GROUP_ITEMS %u\n",
                    variant->has_scalars, vxs_counts_runs(stencil), stencil->reduces,
                    variant->segment,
                    variant->schedule == VXS_SCHEDULE_ROWS ? 0 : variant->segment / variant->run,
                    variant->group_items);
    vxs_reduction_facts_write(stencil, out);
    for (size_t p = 0; p < stencil->param_count; p++) {
        const vxs_param *param = &stencil->params[p];
        if (!vxs_is_computed(variant, p) || param->reducer)
            continue;
        begin_scalar(param, p, out);
        if (param->is_written && !param->is_read)
            write_default(param, p, out);
        else
            vxs_text_format(out, "*(global const VXS_SCALAR_%zu *)(vxs_scalars + vxs_value_%zu)\n",
                            p, p);
    }
}
