// Warns of commas and assignments that lose a value, of misused volumes, and of arithmetic that
// devices compute differently or refuse.
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "lang/analyse/expression.h"
#include "lang/preprocess/number.h"
#include "lang/preprocess/words.h"

enum { MAX_QUOTED = 40 };

typedef struct finder {
    vxs_unit *unit;
    bool means_double; // The file uses double on purpose, so a literal without `f` is fine.
} finder;

// Commas ------------------------------------------------------------------------------------------

static bool is_comma(const vxs_expression *e)
{
    return e && e->kind == VXS_BINARY && vxs_is(e->token, ",");
}

// Whether it is a neighbour in square brackets: u[1,0,0], u[1][0][0], or f[i][1,0,0] for an array.
// Some compilers take v[1] for a vector's component.
static bool is_bracketed_neighbour(const vxs_expression *index)
{
    const bool has_component = index->left->kind == VXS_INDEX;
    const vxs_expression *name = has_component ? index->left->left : index->left;
    const vxs_variable *v = name->kind == VXS_NAME ? name->variable : NULL;
    return v && v->is_volume && v->is_array == has_component &&
           (v->type.components == 1 || is_comma(index->right));
}

static vxs_status check_index(finder *f, const vxs_expression *index)
{
    if (is_bracketed_neighbour(index))
        return vxs_warn_at(f->unit, index->range.first,
                           "a neighbour is read with round brackets, as in %.*s%s(1,0,0)",
                           MAX_QUOTED, vxs_spelling(index->range.first),
                           index->left->kind == VXS_INDEX ? "[0]" : "");
    if (is_comma(index->right))
        return vxs_warn_at(f->unit, index->right->token,
                           "of these values between commas only the last counts; an index is one "
                           "number");
    return VXS_OK;
}

static vxs_status check_comma(finder *f, const vxs_expression *comma)
{
    const vxs_token *sign = comma->token;
    const vxs_expression *user = comma->parent;
    if (is_comma(user)) // The first of the two commas in [x, y, z].
        user = user->parent;
    if (user && user->kind == VXS_INDEX) // Left to check_index().
        return VXS_OK;
    if (vxs_is_decimal_comma(sign))
        return vxs_warn_at(f->unit, sign,
                           "'%.*s,%.*s' is two numbers, and not one; write a decimal point",
                           MAX_QUOTED, vxs_spelling(sign - 1), MAX_QUOTED, vxs_spelling(sign + 1));
    const vxs_expression *left = comma->left;
    if (left->is_constant || left->kind == VXS_MEMBER || (left->kind == VXS_NAME && left->variable))
        return vxs_warn_at(
            f->unit, sign,
            "of these values between commas only the last counts; a vector needs its "
            "type, as in (float3)(1, 2, 3)");
    return VXS_OK;
}

// Doubles -----------------------------------------------------------------------------------------

// The value of a double literal, or NaN for any other token.
static double double_value(const vxs_token *token)
{
    vxs_constant value;
    const bool is_double = token->kind == VXS_TOKEN_NUMBER &&
                           !vxs_read_literal(token, false, &value) &&
                           value.element == VXS_ELEMENT_DOUBLE;
    return is_double ? value.lanes[0].real : NAN;
}

static bool shows_double(const vxs_token *token)
{
    const char *word = vxs_spelling(token);
    const double value = double_value(token);
    if (token->kind == VXS_TOKEN_PRAGMA)
        return strstr(word, "cl_khr_fp64 : enable") != NULL;
    return vxs_type_named(word).element == VXS_ELEMENT_DOUBLE || value > FLT_MAX ||
           (value > 0 && value < FLT_TRUE_MIN) ||
           (strstr(word, "_double") && vxs_is_built_in_function(word));
}

static vxs_status find_double(finder *f, bool has_fp64)
{
    // On a device without fp64, "cl_khr_fp64" is not a macro. If the symbol exists nevertheless,
    // the file tests for it, and so has a fallback of its own.
    vxs_symbols *symbols = &f->unit->symbols;
    const size_t known = symbols->count;
    vxs_symbol *extension;
    VXS_TRY(vxs_intern(symbols, "cl_khr_fp64", strlen("cl_khr_fp64"), &extension));
    f->means_double = !has_fp64 && symbols->count == known;
    for (const vxs_token *at = f->unit->tokens.items; at->kind != VXS_TOKEN_END; at++)
        f->means_double |= shows_double(at);
    return VXS_OK;
}

typedef struct short_text {
    char text[MAX_QUOTED + sizeof "M__F"];
} short_text;

// The literal as the author wrote it, or with `as_float` as it should be written.
static short_text literal_text(const vxs_token *literal, bool as_float)
{
    const char *constant = vxs_math_constant_name(vxs_spelling(literal));
    short_text result;
    if (constant)
        snprintf(result.text, sizeof result.text, "M_%s%s", constant, as_float ? "_F" : "");
    else
        snprintf(result.text, sizeof result.text, "%.*s%s", MAX_QUOTED, vxs_spelling(literal),
                 as_float ? "f" : "");
    return result;
}

static vxs_status warn_of_double(finder *f, const vxs_token *literal)
{
    if (f->means_double)
        return VXS_OK;
    return vxs_warn_at(
        f->unit, literal,
        "%s is a double, so this is computed in double on some devices and in float on "
        "others; write %s",
        literal_text(literal, false).text, literal_text(literal, true).text);
}

static bool is_declared_double(const vxs_expression *e)
{
    return e->type.element == VXS_ELEMENT_DOUBLE && !e->double_literal;
}

static const vxs_token *double_literal_of(const vxs_expression *a, const vxs_expression *b)
{
    if (is_declared_double(a) || is_declared_double(b))
        return NULL;
    return a->double_literal ? a->double_literal : b->double_literal;
}

static bool is_exact_in_float(const vxs_expression *e)
{
    while (e->kind == VXS_GROUP || e->kind == VXS_UNARY)
        e = e->left;
    return e->kind == VXS_NUMBER && (float)double_value(e->token) == double_value(e->token);
}

// Warns of a double literal only where it meets a variable. A constant expression that is just
// stored in a float gives the same value on every device.
static vxs_status check_binary(finder *f, vxs_expression *e)
{
    const vxs_expression *left = e->left, *right = e->right;
    const vxs_token *literal = double_literal_of(left, right);
    e->is_constant = left->is_constant && right->is_constant;
    if (vxs_is(e->token, ","))
        return check_comma(f, e);
    if (vxs_is(e->token, "?") && vxs_is_arithmetic(left->type) && vxs_is_real(left->type.element))
        VXS_TRY(vxs_warn_at(f->unit, e->token,
                            "OpenCL C takes no %s before a '?'; compare it, as in 'u != 0 ? a : b'",
                            vxs_type_of_element(left->type.element)->cl_name));
    if (vxs_is_any(e->token, "? : + - * /"))
        e->double_literal = vxs_is(e->token, "?") ? right->double_literal : literal;
    const bool rounds = vxs_is_any(e->token, "+ - * / += -= *= /=") ||
                        (vxs_is_any(e->token, "== != < > <= >=") &&
                         !is_exact_in_float(left->double_literal ? left : right));
    return literal && rounds && !e->is_constant ? warn_of_double(f, literal) : VXS_OK;
}

// Built-in functions ------------------------------------------------------------------------------

static const char *name_of(vxs_element element)
{
    return vxs_type_of_element(element)->cl_name;
}

// How to give an argument the `wanted` type.
static void advise(const vxs_expression *argument, vxs_element wanted, vxs_text *out)
{
    if (argument->double_literal) {
        vxs_text_format(out, "write %s", literal_text(argument->double_literal, true).text);
        return;
    }
    const vxs_expression *number = argument->kind == VXS_UNARY ? argument->left : argument;
    const char *digits = number->kind == VXS_NUMBER ? vxs_spelling(number->token) : "none";
    const char *suffix = wanted == VXS_ELEMENT_FLOAT    ? ".0f"
                         : wanted == VXS_ELEMENT_DOUBLE ? ".0"
                         : wanted == VXS_ELEMENT_UINT   ? "u"
                                                        : NULL;
    if (suffix && !digits[strspn(digits, "0123456789")])
        vxs_text_format(out, "write %s%s", digits, suffix);
    else
        vxs_text_format(out, "cast it with (%s)", name_of(wanted));
}

static vxs_status warn_of_argument(finder *f, const vxs_expression *call,
                                   const vxs_expression *argument, vxs_element wanted)
{
    vxs_text advice = {0};
    advise(argument, wanted, &advice);
    const vxs_status status = vxs_warn_at(
        f->unit, call->token, "%s() gets %s where it needs %s, which most devices refuse; %s",
        vxs_spelling(call->token), name_of(argument->type.element), name_of(wanted),
        vxs_text_string(&advice));
    vxs_text_free(&advice);
    return status;
}

// A call with scalars of two types may be ambiguous, and which overloads exist depends on the
// device.
static vxs_status check_overload(finder *f, vxs_expression *call, bool takes_integers)
{
    vxs_element wanted = VXS_ELEMENT_NONE;
    const vxs_token *literal = NULL;
    bool is_constant = true;
    for (const vxs_expression *a = call->left; a; a = a->next_argument) {
        const vxs_element element = a->type.element;
        if (!vxs_is_arithmetic(a->type) || a->type.components != 1 || element == VXS_ELEMENT_BOOL ||
            element == VXS_ELEMENT_HALF)
            return VXS_OK;
        wanted = element > wanted && !a->double_literal ? element : wanted;
        literal = literal ? literal : a->double_literal;
        is_constant &= a->is_constant;
    }
    call->is_constant = is_constant;
    const bool has_real = vxs_is_real(wanted);
    if (literal && !has_real && (!takes_integers || wanted == VXS_ELEMENT_NONE)) {
        call->double_literal = literal;
        return is_constant ? VXS_OK : warn_of_double(f, literal);
    }
    if (!has_real && (literal || !takes_integers))
        wanted = f->means_double ? VXS_ELEMENT_DOUBLE : VXS_ELEMENT_FLOAT;
    for (const vxs_expression *a = call->left; a; a = a->next_argument)
        if (a->type.element != wanted &&
            (takes_integers || !has_real || vxs_is_real(a->type.element)))
            return warn_of_argument(f, call, a, wanted);
    return VXS_OK;
}

static vxs_status check_call(finder *f, vxs_expression *call)
{
    if (call->variable || !call->left)
        return VXS_OK;
    const vxs_type first = call->left->type;
    if (vxs_is(call->token, "abs") && vxs_is_arithmetic(first) && vxs_is_real(first.element))
        return vxs_warn_at(
            f->unit, call->token,
            "abs() is for integers, so a device refuses this or drops the fraction; write fabs()");
    const bool takes_integers = vxs_is_any(call->token, "min max clamp");
    return takes_integers || vxs_is_real_function(vxs_spelling(call->token))
               ? check_overload(f, call, takes_integers)
               : VXS_OK;
}

// Parameters --------------------------------------------------------------------------------------

static vxs_status check_offsets(finder *f, const vxs_expression *offset)
{
    for (; offset; offset = offset->next_argument)
        if (vxs_is_arithmetic(offset->type) && vxs_is_real(offset->type.element))
            return vxs_warn_at(
                f->unit, offset->range.first,
                "a neighbour's offsets are integers, and this is a %s; keep them in an int "
                "table, or interpolate with vxs_sample()",
                name_of(offset->type.element));
    return VXS_OK;
}

static void note_use(const vxs_expression *name)
{
    const vxs_expression *place = vxs_place_of(name);
    vxs_variable *variable = name->variable;
    const bool is_assigned = vxs_is_assigned(place);
    variable->is_used |= !is_assigned || place->parent->parent; // As in w[i++].
    if (is_assigned && !variable->first_assignment)
        variable->first_assignment = name->token;
}

// Warns of assignments to inputs. A stencil may use its copy of a scalar as a variable, so it is
// warned only if it never reads the new value.
static vxs_status check_inputs(finder *f, const vxs_function *function, const vxs_variable *v)
{
    for (const vxs_param *param = function->params; v; v = v->next_param, param++) {
        if (param->is_written || !v->first_assignment)
            continue;
        if (param->form == VXS_FORM_FIELD)
            VXS_TRY(vxs_warn_at(f->unit, v->first_assignment,
                                "'%s' is an in volume and cannot be assigned; make it inout",
                                param->name));
        if (param->form == VXS_FORM_SCALAR && (function->is_once || !v->is_used))
            VXS_TRY(vxs_warn_at(f->unit, v->first_assignment,
                                "'%s' is an input of '%s', so its new value is lost; declare it %s",
                                param->name, function->name,
                                function->is_once ? "out or inout" : "sum, min or max"));
    }
    return VXS_OK;
}

static vxs_status check(finder *f, vxs_expression *e)
{
    const vxs_variable *variable = e->variable;
    if (e->kind == VXS_FUNCTION && variable->function && variable->function->is_stencil)
        return check_inputs(f, variable->function, e->params);
    if (e->kind == VXS_CALL && variable && variable->is_volume)
        return check_offsets(f, e->left);
    if (e->kind == VXS_OPAQUE && e->left && e->left->kind == VXS_INDEX) // As in f[i](1, 0, 0).
        return check_offsets(f, e->right);
    if (e->kind == VXS_INDEX)
        return check_index(f, e);
    if (e->kind == VXS_NAME && variable)
        note_use(e);
    if (e->kind == VXS_NUMBER) {
        e->is_constant = true;
        e->double_literal = e->type.element == VXS_ELEMENT_DOUBLE ? e->token : NULL;
    } else if (e->kind == VXS_GROUP || (e->kind == VXS_UNARY && vxs_is_any(e->token, "+ -"))) {
        e->is_constant = e->left->is_constant;
        e->double_literal = e->left->double_literal;
    } else if (e->kind == VXS_CAST) {
        e->is_constant = e->left->is_constant && vxs_is_arithmetic(e->type);
    }
    return e->kind == VXS_BINARY ? check_binary(f, e)
           : e->kind == VXS_CALL ? check_call(f, e)
                                 : VXS_OK;
}

vxs_status vxs_find_warnings(vxs_unit *unit, vxs_expression *first, bool has_fp64)
{
    finder f = {.unit = unit};
    VXS_TRY(find_double(&f, has_fp64));
    for (vxs_expression *e = first; e; e = e->next)
        VXS_TRY(check(&f, e));
    return VXS_OK;
}
