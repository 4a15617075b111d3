// Checks the names in a stencil's body, and rewrites all but the reads of neighbours (see reads.c).
#include "lang/analyse/parsed.h"
#include "lang/preprocess/constant.h"

typedef struct body_reader {
    vxs_unit *unit;
    vxs_function *stencil;
    vxs_function_body *body;
    bool by_voxel[VXS_MAX_PARAMS], by_position[VXS_MAX_PARAMS]; // How each volume is used.
} body_reader;

static vxs_status check_readable(const vxs_param *volume, const vxs_token *where)
{
    if (volume->is_read)
        return VXS_OK;
    return vxs_fail_at(where, "'%s' is an out volume and has no old values to read; make it inout",
                       volume->name);
}

static vxs_status fail_whole_array(const vxs_token *name, const char *example)
{
    return vxs_fail_at(name, "'%s' is an array volume, so a read names one component, as in %s",
                       vxs_spelling(name), example);
}

// `open` is the bracket before the offsets.
static vxs_status check_neighbour(vxs_unit *unit, const vxs_param *volume, const vxs_token *name,
                                  const vxs_token *open)
{
    VXS_TRY(check_readable(volume, name));
    if (volume->planes && open == name + 1)
        return fail_whole_array(name, "f[0](1, 0, 0)");
    vxs_token_range offsets[3];
    const size_t count = vxs_split(open, offsets, 3);
    if (count != 3)
        return vxs_fail_at(name, "a read of '%s' takes 3 offsets (dx, dy, dz), and this has %zu",
                           volume->name, count);
    for (int axis = 0; axis < 3; axis++)
        if (offsets[axis].first == offsets[axis].end)
            return vxs_fail_at(name, "the %c offset of '%s' is missing", "xyz"[axis],
                               volume -> name);
    if (!volume->planes) // emit.c turns a plain volume's reads into stubs with a macro.
        return VXS_OK;
    VXS_TRY(vxs_replace(unit, VXS_FOR_UNIT, name, "vxs_plane_%s(%s",
                        vxs_vector_name(volume->type, 1).text, volume->name));
    VXS_TRY(vxs_replace(unit, VXS_FOR_UNIT, open, ", ("));
    for (int axis = 0; axis < 3; axis++)
        VXS_TRY(
            vxs_replace(unit, VXS_FOR_UNIT, offsets[axis].end, ")|0%s", axis < 2 ? ", (" : ")"));
    return VXS_OK;
}

// Converts the position for a volume of doubles, since C would not convert a float3 to a double3.
static vxs_status widen_position(vxs_unit *unit, vxs_token_range position)
{
    for (vxs_target target = VXS_FOR_UNIT; target <= VXS_FOR_STENCIL; target++) {
        VXS_TRY(vxs_replace(unit, target, position.first - 1, ", convert_double3("));
        VXS_TRY(vxs_replace(unit, target, position.end, "))"));
    }
    return VXS_OK;
}

// vxs_at and vxs_sample.
static vxs_status rewrite_gather(body_reader *reader, const vxs_token *word)
{
    const char *function = vxs_spelling(word);
    vxs_token_range args[3];
    const size_t count = vxs_is(word + 1, "(") ? vxs_split(word + 1, args, 3) : 0;
    const bool has_offset = count == 3 && vxs_is(word, "vxs_sample");
    const vxs_token *name = word + 2;
    const int index = count > 0 ? vxs_find_volume(reader->stencil, name) : -1;
    const bool is_array = index >= 0 && reader->stencil->params[index].planes;
    if (is_array && !vxs_is(name + 1, "["))
        return fail_whole_array(name, "vxs_at(f[0], p)");
    if ((count != 2 && !has_offset) || args[0].end != (is_array ? vxs_skip(name + 1) : name + 1) ||
        args[1].first == args[1].end)
        return vxs_fail_at(word, "%s takes a volume's name and %s position", function,
                           vxs_is(word, "vxs_at") ? "an int3" : "a float3");
    if (index < 0)
        return vxs_fail_at(word, "%s needs a volume of '%s', and '%s' is not one", function,
                           reader->stencil->name, vxs_spelling(name));
    const vxs_param *volume = &reader->stencil->params[index];
    VXS_TRY(check_readable(volume, word));
    reader->by_position[index] = true;
    if (volume->type == VXS_FLOAT64 && vxs_is(word, "vxs_sample"))
        VXS_TRY(widen_position(reader->unit, args[count - 1]));
    function = has_offset ? "vxs_sample_from" : function;
    return vxs_replace(reader->unit, VXS_FOR_UNIT, word, "%s_%s", function,
                       vxs_vector_name(volume->type, volume->components).text);
}

// Drops the "(name)" after `word`, and returns that parameter. NULL unless it has this `form`.
static vxs_param *take_param(body_reader *reader, const vxs_token *word, vxs_param_form form)
{
    const bool has_name = vxs_is(word + 1, "(") && word[1].span == 2;
    const int index = has_name ? vxs_find_param(reader->stencil, word + 2) : -1;
    if (index < 0 || reader->stencil->params[index].form != form)
        return NULL;
    for (vxs_target target = VXS_FOR_UNIT; target <= VXS_FOR_STENCIL; target++)
        vxs_drop(target, (vxs_token_range){word + 1, vxs_skip(word + 1)});
    return &reader->body->params[index];
}

static vxs_status rewrite_length(body_reader *reader, const vxs_token *word)
{
    vxs_param *table = take_param(reader, word, VXS_FORM_TABLE);
    if (!table)
        return vxs_fail_at(word,
                           "vxs_length takes the name of a 'constant T *' parameter of '%s'; a "
                           "volume's size is vxs_size",
                           reader->stencil->name);
    table->needs_length = true;
    VXS_TRY(vxs_replace(reader->unit, VXS_FOR_UNIT, word, "((int)get_work_dim())"));
    return vxs_replace(reader->unit, VXS_FOR_STENCIL, word,
                       "(+vxs_cell->length_" VXS_NUMBERED "%d)", table->number);
}

static vxs_status rewrite_size_of(body_reader *reader, const vxs_token *word)
{
    const vxs_param *volume = take_param(reader, word, VXS_FORM_FIELD);
    if (!volume)
        return vxs_fail_at(word, "vxs_size_of takes the name of a volume of '%s'",
                           reader->stencil->name);
    const int n = (volume->planes ? volume->planes : volume)->number;
    VXS_TRY(vxs_replace(reader->unit, VXS_FOR_UNIT, word, "((int3)((int)get_work_dim()))"));
    return vxs_replace(reader->unit, VXS_FOR_STENCIL, word,
                       "((int3)(vxs_cell->view_" VXS_NUMBERED "%d.nx, vxs_cell->view_" VXS_NUMBERED
                       "%d.ny, vxs_cell->view_" VXS_NUMBERED "%d.nz))",
                       n, n, n);
}

// vxs_random and vxs_normal.
static vxs_status rewrite_draw(body_reader *reader, const vxs_token *word)
{
    vxs_token_range number;
    vxs_constant value;
    if (!vxs_is(word + 1, "(") || vxs_split(word + 1, &number, 1) != 1 ||
        (!vxs_evaluate(number, VXS_IN_BODY, &value) &&
         (vxs_is_real(value.element) || value.components > 1)))
        return vxs_fail_at(word,
                           "%s takes one integer, as in %s(0); use a different one for each "
                           "independent random number that a voxel needs",
                           vxs_spelling(word), vxs_spelling(word));
    reader->stencil->uses_random = true;
    for (vxs_target target = VXS_FOR_UNIT; target <= VXS_FOR_STENCIL; target++)
        VXS_TRY(vxs_replace(reader->unit, target, number.end, ")|0)"));
    VXS_TRY(vxs_replace(reader->unit, VXS_FOR_UNIT, word, "vxs_draw("));
    return vxs_replace(reader->unit, VXS_FOR_STENCIL, word, "vxs_draw_%s(vxs_cell,",
                       vxs_is(word, "vxs_random") ? "uniform" : "normal");
}

static vxs_status rewrite_return(body_reader *reader, const vxs_token *word)
{
    const bool is_once = reader->stencil->is_once;
    if (!vxs_is(word + 1, ";"))
        return vxs_fail_at(word, "a %s returns no value; assign it to %s, then write 'return;'",
                           is_once ? "once function" : "stencil",
                           is_once ? "an out scalar" : "a volume");
    reader->body->returns = true;
    return vxs_replace(reader->unit, VXS_FOR_STENCIL, word, "goto vxs_store");
}

static vxs_status read_name(body_reader *reader, const vxs_token *name)
{
    if (vxs_is(name - 1, "(") && vxs_is_any(name - 2, "vxs_at vxs_sample vxs_length vxs_size_of"))
        return VXS_OK;
    if (reader->stencil->is_once && vxs_is_any(name, "vxs_pos vxs_size"))
        return vxs_fail_at(name,
                           "a once function does not run on voxels, so it has no %s; to count the "
                           "voxels, give a stencil a 'sum' parameter and set it to 1",
                           vxs_spelling(name));
    reader->stencil->uses_run |= vxs_is(name, "vxs_run");
    if (vxs_is(name, "vxs_run") || vxs_note_geometry(reader->stencil, reader->body, name))
        return VXS_OK;
    if (vxs_is(name, "vxs_size_of"))
        return rewrite_size_of(reader, name);
    if (vxs_is(name, "vxs_length"))
        return rewrite_length(reader, name);
    if (vxs_is_any(name, "vxs_random vxs_normal"))
        return rewrite_draw(reader, name);
    if (vxs_is(name, "return"))
        return rewrite_return(reader, name);
    if (vxs_is(name, "vxs_at") || vxs_is(name, "vxs_sample"))
        return rewrite_gather(reader, name);
    const int index = vxs_find_volume(reader->stencil, name);
    if (index < 0)
        return vxs_check_name(name, true);
    const vxs_param *volume = &reader->stencil->params[index];
    const vxs_token *open = volume->planes && vxs_is(name + 1, "[") ? vxs_skip(name + 1) : name + 1;
    reader->by_voxel[index] = true;
    return vxs_is(open, "(") ? check_neighbour(reader->unit, volume, name, open) : VXS_OK;
}

static vxs_status check_has_size(const vxs_function *stencil)
{
    for (size_t i = 0; i < stencil->param_count; i++)
        if (stencil->params[i].form == VXS_FORM_FIELD && !stencil->params[i].any_size)
            return VXS_OK;
    return vxs_fail_at(stencil->body->name,
                       "stencil '%s' has no volume that sets its size (one read only through "
                       "vxs_at or vxs_sample may have any size); add a volume that it writes or "
                       "reads by name, or write a once function",
                       stencil->name);
}

vxs_status vxs_read_stencil_body(vxs_unit *unit, vxs_function *stencil, vxs_function_body *body)
{
    body_reader reader = {.unit = unit, .stencil = stencil, .body = body};
    VXS_TRY(vxs_find_stencil_constants(unit, stencil));
    VXS_TRY(vxs_read_array_lengths(unit, stencil, body));
    for (const vxs_token *token = body->open_body + 1; token < body->end; token++) {
        if (token->kind == VXS_TOKEN_NAME)
            VXS_TRY(read_name(&reader, token));
    }
    for (size_t i = 0; i < stencil->param_count; i++)
        body->params[i].any_size =
            reader.by_position[i] && !reader.by_voxel[i] && !body->params[i].is_written;
    return stencil->is_once ? VXS_OK : check_has_size(stencil);
}
