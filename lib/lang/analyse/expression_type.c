// OpenCL C's rules for the type of an expression.
#include "lang/analyse/expression.h"
#include "lang/preprocess/number.h"
#include "lang/preprocess/words.h"

static const vxs_type unknown = {.components = 1};

static vxs_type type_of(vxs_element element, int components)
{
    return (vxs_type){.element = element, .components = components};
}

// By the usual arithmetic conversions.
static vxs_type common_type(vxs_type a, vxs_type b)
{
    if (!vxs_is_arithmetic(a) || !vxs_is_arithmetic(b))
        return unknown;
    if (a.components > 1 || b.components > 1)
        return a.components > 1 ? a : b;
    const vxs_element greater = a.element > b.element ? a.element : b.element;
    return type_of(greater > VXS_ELEMENT_INT ? greater : VXS_ELEMENT_INT, 1);
}

// The type of a comparison. That of vectors is left unknown, since nothing here needs it.
static vxs_type truth_type(vxs_type operands)
{
    return vxs_is_arithmetic(operands) && operands.components == 1 ? type_of(VXS_ELEMENT_INT, 1)
                                                                   : unknown;
}

static vxs_type pointee_type(vxs_type pointer)
{
    return pointer.indirections-- > 0 ? pointer : unknown;
}

static vxs_type unary_type(const vxs_token *symbol, vxs_type operand)
{
    if (vxs_is(symbol, "*"))
        return pointee_type(operand);
    operand.indirections += vxs_is(symbol, "&");
    return vxs_is(symbol, "!")             ? truth_type(operand)
           : vxs_is_any(symbol, "& ++ --") ? operand
                                           : common_type(operand, operand);
}

static vxs_type binary_type(const vxs_token *symbol, vxs_type left, vxs_type right)
{
    if (vxs_is_any(symbol, ", ?"))
        return right;
    if (vxs_is_any(symbol, "== != < > <= >= && ||"))
        return truth_type(common_type(left, right));
    if (strchr(vxs_spelling(symbol), '=') || (vxs_is(symbol, ":") && left.indirections))
        return left;
    if (vxs_is_any(symbol, "+ -") && !left.indirections != !right.indirections)
        return left.indirections ? left : right;
    return common_type(left, vxs_is_any(symbol, "<< >>") ? left : right);
}

static vxs_type member_type(vxs_type whole, const char *name)
{
    const size_t count = strlen(name) - (*name == 's' || *name == 'S');
    if (!vxs_is_arithmetic(whole) || vxs_is_listed(name, "lo hi even odd"))
        return unknown;
    return type_of(whole.element, (int)count);
}

// Of convert_int4_sat, as_float and the like.
static vxs_type converted_type(const char *name)
{
    char type[16] = {0};
    const char *start = strchr(name, '_') + 1;
    const size_t length = strcspn(start, "_");
    memcpy(type, start, length < sizeof type ? length : 0);
    return vxs_type_named(type);
}

static vxs_type call_type(const vxs_expression *call)
{
    const char *name = vxs_spelling(call->token);
    if (call->variable) // A helper, or a read of a volume.
        return call->variable->type;
    if (vxs_starts_with(name, "convert_") || vxs_starts_with(name, "as_"))
        return converted_type(name);
    if (vxs_is_any(call->token, "vxs_random vxs_normal"))
        return type_of(VXS_ELEMENT_FLOAT, 1);
    if (vxs_is_any(call->token, "vxs_length vxs_size_of"))
        return type_of(VXS_ELEMENT_INT, vxs_is(call->token, "vxs_length") ? 1 : 3);
    if (!call->left)
        return unknown;
    vxs_type type = call->left->type;
    if (vxs_is(call->token, "vxs_at"))
        return type;
    if (vxs_is(call->token, "vxs_sample"))
        return vxs_is_real(type.element) ? type : type_of(VXS_ELEMENT_FLOAT, type.components);
    if (!vxs_is_real_function(name) && !vxs_is_listed(name, "min max clamp"))
        return unknown;
    for (const vxs_expression *other = call->left->next_argument; other;
         other = other->next_argument)
        if (other->type.element != type.element || other->type.components != type.components)
            type = common_type(type, other->type); // Arguments of one type are not promoted.
    if (vxs_is_listed(name, "dot length distance"))
        type.components = 1;
    return type;
}

static vxs_type name_type(const vxs_expression *name)
{
    if (name->variable)
        return name->variable->is_function ? unknown : name->variable->type;
    return vxs_is_any(name->token, "vxs_step vxs_run")   ? type_of(VXS_ELEMENT_UINT, 1)
           : vxs_is_any(name->token, "vxs_pos vxs_size") ? type_of(VXS_ELEMENT_INT, 3)
                                                         : unknown;
}

vxs_type vxs_expression_type(const vxs_expression *expression)
{
    const vxs_expression *left = expression->left, *right = expression->right;
    vxs_constant value;
    switch (expression->kind) {
    case VXS_NUMBER:
        return vxs_read_literal(expression->token, false, &value) ? unknown
                                                                  : type_of(value.element, 1);
    case VXS_NAME:
        return name_type(expression);
    case VXS_GROUP:
        return left->type;
    case VXS_UNARY:
        return unary_type(expression->token, left->type);
    case VXS_BINARY:
        return binary_type(expression->token, left->type, right->type);
    case VXS_INDEX:
        return pointee_type(right->type.indirections ? right->type : left->type);
    case VXS_MEMBER:
        return member_type(left->type, vxs_spelling(expression->token));
    case VXS_CALL:
        return call_type(expression);
    default:
        return expression->type;
    }
}
