// Reads the parameters of stencils and kernels, and what precedes the word "stencil" or "once".
#include <math.h>

#include "lang/analyse/parsed.h"
#include "lang/preprocess/constant.h"
#include "lang/preprocess/words.h"

typedef struct declared {
    const vxs_token *direction; // in, out, inout, sum, min, max, or NULL.
    const vxs_token *name;
    vxs_type type;
    vxs_token_range initializer; // From the '='; empty if there is no default.
} declared;

// In "sum float x" the word is a keyword, but in "sum x" it is the author's typedef.
static bool is_direction(const vxs_token *word, const vxs_token *end)
{
    vxs_type type;
    return vxs_is_any(word, "in out inout") ||
           (vxs_is_any(word, "sum min max") &&
            vxs_read_declaration(&(vxs_token_range){word + 1, end}, &type));
}

static vxs_status read_declared(const vxs_function *function, vxs_token_range range, declared *out)
{
    const vxs_token *first = range.first, *word = first + vxs_is(first, "const");
    *out = (declared){0};
    if (function->is_stencil && word < range.end && is_direction(word, range.end)) {
        out->direction = word;
        range.first = word + 1;
    }
    out->name = vxs_read_declaration(&range, &out->type);
    out->type.is_const |= out->direction && word != first;
    range.first = vxs_skip_attributes(range.first, range.end);
    out->initializer = range;
    if (out->name && (range.first == range.end || vxs_is(range.first, "=")))
        return VXS_OK;
    if (vxs_is_decimal_comma(first - 1))
        return vxs_fail_at(first, "'%s,%s' is two numbers, and not one; write a decimal point",
                           vxs_spelling(first - 2), vxs_spelling(first));
    return vxs_fail_at(first, "parameter %zu of '%s' should be a type and a name, as in %s",
                       function->param_count + 1, function->name,
                       function->is_once      ? "'double rr' or 'out double alpha'"
                       : function->is_stencil ? "'inout float u' or 'float rate = 0.1f'"
                                              : "'global float *u' or 'float rate'");
}

static vxs_status check_param_name(const vxs_function *function, const vxs_token *name)
{
    const char *text = vxs_spelling(name);
    if (vxs_is_reserved(text))
        return vxs_fail_at(name,
                           "'%s' cannot be a parameter: names that start with vxs_ or VXS_ "
                           "are reserved",
                           text);
    if (vxs_is_keyword(text) || vxs_type_named(text).element != VXS_ELEMENT_NONE || name->frozen)
        return vxs_fail_at(name, "'%s' is a keyword or a macro; rename the parameter", text);
    if (vxs_find_param(function, name) >= 0)
        return vxs_fail_at(name, "'%s' has two parameters named '%s'", function->name, text);
    return VXS_OK;
}

static bool is_long(vxs_element element)
{
    return element == VXS_ELEMENT_LONG || element == VXS_ELEMENT_ULONG;
}

// Returns why a default does not fit its integer type, or NULL. C would convert it silently.
static const char *check_fits(const vxs_constant *value, vxs_element element)
{
    if (vxs_is_real(element))
        return NULL;
    for (int i = 0; vxs_is_real(value->element) && i < value->components; i++) {
        if (trunc(value->lanes[i].real) != value->lanes[i].real)
            return "it is not a whole number";
    }
    const int64_t whole = vxs_constant_integer(value);
    const int64_t most = element == VXS_ELEMENT_INT ? INT32_MAX : UINT32_MAX;
    return is_long(value->element) && (whole < INT32_MIN || whole > most)
               ? "it does not fit 32 bits"
               : NULL;
}

// Whether volumes and tables may have this element type.
static bool is_value_element(vxs_element element)
{
    return element == VXS_ELEMENT_FLOAT || element == VXS_ELEMENT_DOUBLE ||
           element == VXS_ELEMENT_INT || element == VXS_ELEMENT_UINT || is_long(element);
}

static bool is_scalar(const vxs_type *type)
{
    return is_value_element(type->element) && !is_long(type->element) && type->indirections == 0 &&
           type->space == VXS_SPACE_PRIVATE;
}

static vxs_status read_default(const declared *given, vxs_param *param)
{
    const vxs_token_range range = given->initializer;
    if (range.first == range.end)
        return VXS_OK;
    if (param->form != VXS_FORM_SCALAR || !is_scalar(&given->type))
        return vxs_fail_at(given->name,
                           "'%s' cannot have a default; only float, double, int and uint "
                           "scalars and vectors can",
                           param->name);
    vxs_constant value;
    const char *fault =
        vxs_evaluate((vxs_token_range){range.first + 1, range.end}, VXS_IN_SIGNATURE, &value);
    fault = fault ? fault : check_fits(&value, given->type.element);
    fault = fault ? fault : vxs_convert(&value, given->type.element);
    fault = fault ? fault : vxs_widen(&value, param->components);
    if (fault)
        return vxs_fail_at(given->name, "the default of '%s' is not a constant of its type: %s",
                           param->name, fault);
    param->has_default = true;
    for (size_t i = 0; i < (size_t)param->components; i++) {
        const float real = (float)value.lanes[i].real;
        if (param->type == VXS_FLOAT64)
            memcpy(&param->default_bits[2 * i], &value.lanes[i].real, sizeof(double));
        else if (param->type == VXS_FLOAT32)
            memcpy(&param->default_bits[i], &real, sizeof real);
        else
            param->default_bits[i] = (uint32_t)value.lanes[i].bits;
    }
    return VXS_OK;
}

// Sets the form of a scalar or table, which stencils and kernels share. False for any other type.
static bool classify_value(const vxs_type *type, vxs_param *param)
{
    if (type->indirections == 1 && type->space == VXS_SPACE_CONSTANT &&
        is_value_element(type->element) && type->components == 1) {
        param->form = VXS_FORM_TABLE;
        return true;
    }
    param->is_read = is_scalar(type);
    return param->is_read;
}

static vxs_status check_writable(const declared *given, const vxs_param *param)
{
    if (!param->is_written || !given->type.is_const)
        return VXS_OK;
    return vxs_fail_at(given->name, "%s '%s' is written, so it cannot be const",
                       param->form == VXS_FORM_FIELD ? "volume" : "scalar", param->name);
}

static vxs_status classify_for_once(const declared *given, vxs_param *param)
{
    const char *direction = given->direction ? vxs_spelling(given->direction) : "in";
    if (vxs_is_listed(direction, "sum min max"))
        return vxs_fail_at(given->name,
                           "a once function has no voxels to reduce over; declare '%s' out or "
                           "inout, or write a stencil",
                           param->name);
    param->is_written = param->has_default = vxs_is_listed(direction, "out inout");
    if (!classify_value(&given->type, param) ||
        (param->is_written && param->form == VXS_FORM_TABLE))
        return vxs_fail_at(given->name,
                           "a once function cannot %s '%s': it sets scalars and vectors of float, "
                           "double, int or uint, and reads those and 'constant T *' tables",
                           param->is_written ? "set" : "take", param->name);
    param->is_read &= !vxs_is_listed(direction, "out");
    return check_writable(given, param);
}

static vxs_status classify_reduction(const declared *given, vxs_param *param)
{
    if (!is_scalar(&given->type) || given->type.components > 4)
        return vxs_fail_at(given->name,
                           "reduction '%s' must be float, double, int or uint, or a vector of 2 "
                           "to 4",
                           param->name);
    param->reducer = vxs_is(given->direction, "sum")   ? VXS_REDUCE_SUM
                     : vxs_is(given->direction, "min") ? VXS_REDUCE_MIN
                                                       : VXS_REDUCE_MAX;
    param->is_written = true;
    return check_writable(given, param);
}

static vxs_status classify_for_stencil(const declared *given, vxs_param *param)
{
    const vxs_type *type = &given->type;
    if (!given->direction) {
        if (classify_value(type, param))
            return VXS_OK;
        return vxs_fail_at(
            given->name,
            "a stencil cannot take '%s': its parameters are in, out or inout "
            "volumes, and scalars, vectors or 'constant T *' tables of float, double, int or uint",
            param->name);
    }
    if (vxs_is_any(given->direction, "sum min max"))
        return classify_reduction(given, param);
    const bool is_array = vxs_is(given->name + 1, "[");
    if (is_array && (type->components > 1 || type->indirections > 1))
        return vxs_fail_at(given->name,
                           "array volume '%s' takes a scalar type and one length; store vectors as "
                           "separate components, such as 'float %s[57]' for 19 float3 values",
                           param->name, param->name);
    if (!is_value_element(type->element) || type->components > 4 || type->indirections > is_array ||
        type->space != VXS_SPACE_PRIVATE)
        return vxs_fail_at(given->name,
                           "volume '%s' must be float, double, int, uint, long or ulong, or a "
                           "vector of 2 to 4, whatever type it is stored as",
                           param->name);
    if (vxs_is_built_in_function(param->name))
        return vxs_fail_at(given->name,
                           "volume '%s' is named like a built-in function, so a read "
                           "would look like a call; rename it",
                           param->name);
    param->form = VXS_FORM_FIELD;
    param->is_read = !vxs_is(given->direction, "out");
    param->is_written = !vxs_is(given->direction, "in");
    given->name->symbol->names_volume = true;
    return check_writable(given, param);
}

static const char *classify_pointer(const vxs_type *type, vxs_param *param)
{
    if (type->space == VXS_SPACE_LOCAL)
        return "is a local pointer; declare a local array in the body instead";
    if (type->space != VXS_SPACE_GLOBAL || type->indirections > 1)
        return "is neither a global pointer to a volume nor a 'constant' table of float, double, "
               "int or uint";
    if (type->components == 3)
        return "points to 3-vectors, which OpenCL pads to 4; take a scalar pointer and use vload3";
    if (!vxs_type_of_element(type->element) || type->components > 4)
        return "points to no stored type; use a built-in scalar type, or its 2- or 4-vector";
    param->form = VXS_FORM_POINTER;
    param->is_read = true;
    param->is_written = !type->is_const;
    return NULL;
}

// Returns why the parameter cannot be bound, or NULL.
static const char *classify_for_kernel(const vxs_type *type, vxs_param *param)
{
    if (classify_value(type, param))
        return NULL;
    if (type->indirections > 0)
        return classify_pointer(type, param);
    if (type->element != VXS_ELEMENT_IMAGE2D)
        return "has a type that cannot be bound; pass float, double, int or uint scalars and "
               "vectors, global pointers or image2d_t, and declare samplers in the file";
    param->form = VXS_FORM_IMAGE;
    param->components = 4;
    param->is_read = !type->write_only;
    param->is_written = type->write_only;
    if (type->is_alias)
        return "is a typedef of an image, which some drivers get wrong; write image2d_t, or use "
               "a macro";
    return type->read_write ? "is read_write, which OpenCL C 1.2 lacks; take two images" : NULL;
}

static vxs_status note_unusable(vxs_unit *unit, vxs_function *kernel, const vxs_param *param,
                                const char *reason)
{
    if (!reason || kernel->unusable)
        return VXS_OK;
    vxs_text text = {0};
    vxs_symbol *kept;
    vxs_text_format(&text, "parameter '%s' %s", param->name, reason);
    VXS_TRY(vxs_intern_text(&unit->symbols, &text, &kept));
    kernel->unusable = kept->text;
    return VXS_OK;
}

static vxs_status read_param(vxs_unit *unit, vxs_function *function, vxs_function_body *body,
                             vxs_token_range range)
{
    declared given;
    VXS_TRY(read_declared(function, range, &given));
    VXS_TRY(check_param_name(function, given.name));
    vxs_param *param = &body->params[function->param_count];
    body->sources[function->param_count++] =
        (vxs_param_source){.name = given.name, .is_const = given.type.is_const};
    const vxs_type_info *row = vxs_type_of_element(given.type.element);
    *param = (vxs_param){.name = vxs_spelling(given.name),
                         .form = VXS_FORM_SCALAR,
                         .components = given.type.components,
                         .type = row ? row->number : VXS_FLOAT32,
                         .number = (int)(param - body->params)};
    if (function->is_once)
        VXS_TRY(classify_for_once(&given, param));
    else if (function->is_stencil)
        VXS_TRY(classify_for_stencil(&given, param));
    else
        VXS_TRY(note_unusable(unit, function, param, classify_for_kernel(&given.type, param)));
    function->has_tables |= param->form == VXS_FORM_TABLE;
    function->reduces |= param->reducer != VXS_REDUCE_NONE;
    vxs_drop(VXS_FOR_UNIT, given.initializer);
    return read_default(&given, param);
}

static vxs_status read_params(vxs_unit *unit, vxs_function *function, vxs_function_body *body)
{
    const vxs_token *open = body->open_params;
    vxs_token_range ranges[VXS_MAX_PARAMS];
    size_t count = vxs_split(open, ranges, VXS_MAX_PARAMS);
    if (open->span == 2 && vxs_is(open + 1, "void"))
        count = 0;
    if (count > VXS_MAX_PARAMS)
        return vxs_fail_at(open, "'%s' has %zu parameters, and the limit is %d", function->name,
                           count, VXS_MAX_PARAMS);
    function->params = body->params =
        vxs_arena_take(&unit->symbols.arena, count, sizeof *body->params);
    body->sources = vxs_arena_take(&unit->symbols.arena, count, sizeof *body->sources);
    if (!body->params || !body->sources)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++)
        VXS_TRY(read_param(unit, function, body, ranges[i]));
    return VXS_OK;
}

static vxs_status read_count(const vxs_token *word, vxs_token_range range, int least, int most,
                             int *out)
{
    vxs_constant value;
    const char *fault = vxs_evaluate(range, VXS_IN_SIGNATURE, &value);
    if (fault)
        return vxs_fail_at(word, "%s() needs a constant: %s", vxs_spelling(word), fault);
    const int64_t count = vxs_constant_integer(&value);
    if (vxs_is_real(value.element) || value.components > 1 || count < least || count > most)
        return vxs_fail_at(word, "%s() takes integers from %d to %d", vxs_spelling(word), least,
                           most);
    *out = (int)count;
    return VXS_OK;
}

static vxs_status read_reach(const vxs_token *word, vxs_function *stencil)
{
    vxs_token_range ranges[3];
    const size_t count = vxs_split(word + 1, ranges, 3);
    if (count != 1 && count != 3)
        return vxs_fail_at(word, "reach() takes one radius, or three for x, y and z");
    for (size_t axis = 0; axis < 3; axis++)
        VXS_TRY(read_count(word, ranges[axis % count], 0, VXS_MAX_OFFSET, &stencil->reach[axis]));
    stencil->has_promise = true;
    return VXS_OK;
}

static vxs_status read_prefixes(vxs_function *stencil, const vxs_function_body *body)
{
    int repeat = 0;
    for (const vxs_token *word = body->first; word < body->name - 1; word++) {
        if (vxs_is(word, "output") && !stencil->is_output) {
            stencil->is_output = true;
            continue;
        }
        if (!vxs_is_any(word, "reach repeat") || !vxs_is(word + 1, "("))
            return vxs_fail_at(word,
                               "only output, reach() and repeat() may precede %s '%s', not "
                               "'%s'; is a ';' missing?",
                               vxs_spelling(body->name - 1), stencil->name, vxs_spelling(word));
        if (vxs_is(word, "reach") ? stencil->has_promise : repeat != 0)
            return vxs_fail_at(word, "%s() is given twice", vxs_spelling(word));
        if (vxs_is(word, "reach") && stencil->is_once)
            return vxs_fail_at(word, "a once function reads no volume, so leave reach() out");
        if (vxs_is(word, "reach"))
            VXS_TRY(read_reach(word, stencil));
        else
            VXS_TRY(read_count(word, (vxs_token_range){word + 2, vxs_skip(word + 1) - 1}, 1,
                               VXS_MAX_REPEAT, &repeat));
        word = vxs_skip(word + 1) - 1;
    }
    stencil->repeat = repeat ? (uint32_t)repeat : 1;
    return VXS_OK;
}

vxs_status vxs_read_stencil_signature(vxs_unit *unit, vxs_function *stencil,
                                      vxs_function_body *body)
{
    stencil->is_once = vxs_is(body->name - 1, "once");
    VXS_TRY(read_prefixes(stencil, body));
    VXS_TRY(read_params(unit, stencil, body));
    for (size_t i = 0; i < stencil->param_count; i++) {
        if (stencil->params[i].is_written)
            return VXS_OK;
    }
    if (stencil->is_once)
        return vxs_fail_at(body->name,
                           "once '%s' sets no scalar; declare a parameter 'out' or 'inout'",
                           stencil->name);
    return vxs_fail_at(body->name,
                       "stencil '%s' writes no volume; give it an out or inout one, or a sum, min "
                       "or max",
                       stencil->name);
}

static vxs_status read_array_length(const vxs_token *name, int *out)
{
    vxs_constant value;
    const char *fault =
        vxs_evaluate((vxs_token_range){name + 2, vxs_skip(name + 1) - 1}, VXS_IN_SIGNATURE, &value);
    if (fault)
        return vxs_fail_at(name, "the length of array volume '%s' needs a constant: %s",
                           vxs_spelling(name), fault);
    const int64_t length = vxs_constant_integer(&value);
    if (vxs_is_real(value.element) || value.components > 1 || length < 1 ||
        length > VXS_MAX_ARRAY_LENGTH)
        return vxs_fail_at(name, "the length of array volume '%s' must be an integer from 1 to %d",
                           vxs_spelling(name), VXS_MAX_ARRAY_LENGTH);
    *out = (int)length;
    return VXS_OK;
}

vxs_status vxs_read_array_lengths(vxs_unit *unit, const vxs_function *stencil,
                                  vxs_function_body *body)
{
    int total = 0;
    for (size_t i = 0; i < stencil->param_count; i++) {
        vxs_param *volume = &body->params[i];
        const vxs_token *name = body->sources[i].name;
        if (volume->form != VXS_FORM_FIELD || !vxs_is(name + 1, "["))
            continue;
        int length = 0;
        VXS_TRY(read_array_length(name, &length));
        if (total + length > VXS_MAX_PLANES)
            return vxs_fail_at(name,
                               "the array volumes of '%s' have more than %d components together; "
                               "split it into two stencils",
                               stencil->name, VXS_MAX_PLANES);
        vxs_param *planes = vxs_arena_take(&unit->symbols.arena, (size_t)length, sizeof *planes);
        if (!planes)
            return vxs_fail_memory();
        for (int c = 0; c < length; c++) {
            planes[c] = *volume;
            planes[c].number = VXS_MAX_PARAMS + total++;
        }
        volume->planes = body->sources[i].planes = planes;
        volume->array_length = length;
        body->has_arrays = true;
    }
    return VXS_OK;
}

vxs_status vxs_read_kernel_signature(vxs_unit *unit, vxs_function *kernel, vxs_function_body *body)
{
    for (const vxs_token *token = body->first; token < body->open_body; token++) {
        if (token < body->open_params || token >= vxs_skip(body->open_params))
            VXS_TRY(vxs_check_name(token, false));
    }
    return read_params(unit, kernel, body);
}
