// Renames a plain kernel, and gives it the hidden parameters that its body asks for.
#include "lang/analyse/parsed.h"

static vxs_status rewrite_texel(vxs_unit *unit, const vxs_function *kernel, const vxs_token *word)
{
    vxs_token_range args[2];
    if (!vxs_is(word + 1, "(") || vxs_split(word + 1, args, 2) != 2 ||
        args[0].end != args[0].first + 1 || args[1].first == args[1].end)
        return vxs_fail_at(word, "vxs_texel takes an image's name and an int3 position");
    const int index = vxs_find_param(kernel, args[0].first);
    if (index < 0 || kernel->params[index].form != VXS_FORM_IMAGE)
        return vxs_fail_at(word,
                           "vxs_texel needs an image2d_t parameter of '%s', and '%s' is not one",
                           kernel->name, vxs_spelling(args[0].first));
    VXS_TRY(vxs_replace(unit, VXS_FOR_UNIT, word, "vxs_tile_texel"));
    return vxs_replace(unit, VXS_FOR_UNIT, args[0].first, "vxs_tiles_%d", index);
}

static vxs_status add_hidden_params(vxs_unit *unit, const vxs_function *kernel)
{
    const vxs_token *open = kernel->body->open_params, *close = open + open->span;
    if (kernel->param_count == 0)
        vxs_drop(VXS_FOR_UNIT, (vxs_token_range){open + 1, close});
    vxs_text text = {0};
    vxs_text_format(&text, "%sint4 vxs_geometry", kernel->param_count ? ", " : "");
    for (size_t i = 0; i < kernel->param_count; i++) {
        if (kernel->params[i].form == VXS_FORM_IMAGE)
            vxs_text_format(&text, ", int4 vxs_tiles_%zu", i);
    }
    vxs_symbol *hidden;
    VXS_TRY(vxs_intern_text(&unit->symbols, &text, &hidden));
    return vxs_replace(unit, VXS_FOR_UNIT, close, "%s)", hidden->text);
}

vxs_status vxs_read_kernel_body(vxs_unit *unit, vxs_function *kernel, vxs_function_body *body)
{
    for (const vxs_token *token = body->open_body + 1; token < body->end; token++) {
        if (vxs_is(token, "vxs_texel"))
            VXS_TRY(rewrite_texel(unit, kernel, token));
        else if (!vxs_note_geometry(kernel, body, token)) {
            VXS_TRY(vxs_check_name(token, true));
            continue;
        }
        kernel->takes_geometry = true;
    }
    if (kernel->takes_geometry)
        VXS_TRY(add_hidden_params(unit, kernel));
    return vxs_replace(unit, VXS_FOR_UNIT, body->name, "vxs_kernel_%td", kernel - unit->functions);
}
