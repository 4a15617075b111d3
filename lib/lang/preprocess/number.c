#include "lang/preprocess/number.h"

#include <math.h>

#include "lang/preprocess/lexer.h"
#include "support/checked.h"
#include "support/number.h"

static const char overflow[] = "a signed integer overflows";
static const char needs_integers[] = "this operator needs integers";

static bool is_signed(vxs_element element)
{
    return element == VXS_ELEMENT_CHAR || element == VXS_ELEMENT_SHORT ||
           element == VXS_ELEMENT_INT || element == VXS_ELEMENT_LONG;
}

static unsigned width_of(vxs_element element)
{
    return element <= VXS_ELEMENT_UCHAR    ? 8
           : element <= VXS_ELEMENT_USHORT ? 16
           : element <= VXS_ELEMENT_UINT   ? 32
                                           : 64;
}

static uint64_t wrap(vxs_element element, uint64_t bits)
{
    const uint64_t sign = UINT64_C(1) << (width_of(element) - 1);
    bits &= sign | (sign - 1);
    return is_signed(element) ? (bits ^ sign) - sign : bits;
}

static double round_to(vxs_element element, double real)
{
    return element == VXS_ELEMENT_FLOAT ? (float)real : real;
}

vxs_constant vxs_integer_constant(vxs_element element, uint64_t bits)
{
    return (vxs_constant){.element = element, .components = 1, .lanes = {{.bits = bits}}};
}

bool vxs_is_true(const vxs_constant *value)
{
    return vxs_is_real(value->element) ? value->lanes[0].real != 0 : value->lanes[0].bits != 0;
}

static const char *read_real(const char *text, vxs_constant *out)
{
    const char *suffix;
    *out = vxs_integer_constant(VXS_ELEMENT_DOUBLE, 0);
    out->lanes[0].real = vxs_parse_double(text, &suffix);
    if (vxs_is_listed(suffix, "f F")) {
        out->element = VXS_ELEMENT_FLOAT;
        out->lanes[0].real = vxs_parse_float(text, &suffix);
    } else if (*suffix) {
        return "a number is malformed";
    }
    return isinf(out->lanes[0].real) ? "a number is too large for its type" : NULL;
}

static const char *read_integer(const char *text, unsigned base, bool wide, vxs_constant *out)
{
    const char *at = text;
    uint64_t value = 0;
    for (; vxs_digit_value(*at) < base; at++) {
        if (value > (UINT64_MAX - vxs_digit_value(*at)) / base)
            return "an integer has more than 64 bits";
        value = value * base + vxs_digit_value(*at);
    }
    if (at == text || (*at && !vxs_is_listed(at, "u U l L ul uL Ul UL lu lU Lu LU ll LL ull uLL "
                                                 "Ull ULL llu llU LLu LLU")))
        return "a number is malformed";
    const bool is_unsigned = strpbrk(at, "uU"), is_long = wide || strpbrk(at, "lL");
    vxs_element element = VXS_ELEMENT_ULONG;
    if (!is_long && !is_unsigned && value <= INT32_MAX)
        element = VXS_ELEMENT_INT;
    else if (!is_long && (is_unsigned || base != 10) && value <= UINT32_MAX)
        element = VXS_ELEMENT_UINT;
    else if (!is_unsigned && value <= INT64_MAX)
        element = VXS_ELEMENT_LONG;
    *out = vxs_integer_constant(element, value);
    return NULL;
}

static const char *read_character(const vxs_symbol *literal, bool wide, vxs_constant *out)
{
    vxs_text bytes = {0};
    vxs_unescape(literal->text + 1, literal->length - 2, &bytes);
    const bool is_single = bytes.length == 1;
    *out = vxs_integer_constant(wide ? VXS_ELEMENT_LONG : VXS_ELEMENT_INT,
                                wrap(VXS_ELEMENT_CHAR, (unsigned char)*vxs_text_string(&bytes)));
    vxs_text_free(&bytes);
    return is_single ? NULL : "a character constant holds one byte";
}

const char *vxs_read_literal(const vxs_token *token, bool wide, vxs_constant *out)
{
    if (token->kind == VXS_TOKEN_CHARACTER)
        return read_character(token->symbol, wide, out);
    const char *text = vxs_spelling(token);
    const int prefix = text[0] == '0' ? text[1] | 0x20 : 0;
    if (strpbrk(text, prefix == 'x' ? "pP" : ".eE"))
        return wide ? "only integers are allowed" : read_real(text, out);
    if (prefix == 'x' || prefix == 'b')
        return read_integer(text + 2, prefix == 'x' ? 16 : 2, wide, out);
    return read_integer(text, text[0] == '0' ? 8 : 10, wide, out);
}

static const char *convert_lane(vxs_lane *lane, vxs_element from, vxs_element to)
{
    if (to == VXS_ELEMENT_BOOL) {
        lane->bits = vxs_is_real(from) ? lane->real != 0 : lane->bits != 0;
    } else if (vxs_is_real(from) && vxs_is_real(to)) {
        lane->real = round_to(to, lane->real);
    } else if (to == VXS_ELEMENT_FLOAT) { // Going through a double would round twice.
        lane->real = is_signed(from) ? (float)(int64_t)lane->bits : (float)lane->bits;
    } else if (vxs_is_real(to)) {
        lane->real = is_signed(from) ? (double)(int64_t)lane->bits : (double)lane->bits;
    } else if (vxs_is_real(from)) {
        const double whole = trunc(lane->real), end = ldexp(1, (int)width_of(to) - is_signed(to));
        if (!(whole < end && whole >= (is_signed(to) ? -end : 0)))
            return "a value does not fit its integer type";
        lane->bits = is_signed(to) ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    } else {
        lane->bits = wrap(to, lane->bits);
    }
    return NULL;
}

const char *vxs_convert(vxs_constant *value, vxs_element element)
{
    const vxs_element from = value->element;
    const char *fault = NULL;
    value->element = element;
    for (int i = 0; i < value->components && !fault; i++)
        fault = convert_lane(&value->lanes[i], from, element);
    return fault;
}

const char *vxs_widen(vxs_constant *value, int components)
{
    if (value->components != 1 && value->components != components)
        return "the numbers of components differ";
    for (; value->components < components; value->components++)
        value->lanes[value->components] = value->lanes[0];
    return NULL;
}

static vxs_element promoted(vxs_element element)
{
    return element < VXS_ELEMENT_INT ? VXS_ELEMENT_INT : element;
}

const char *vxs_balance(vxs_constant *a, vxs_constant *b)
{
    // A scalar beside a vector takes the vector's type.
    const vxs_constant *wider = b->components > a->components ? b : a;
    const vxs_element higher = promoted(a->element > b->element ? a->element : b->element);
    const vxs_element element = wider->components > 1 ? wider->element : higher;
    const int components = wider->components;
    if (vxs_is_real(higher) && !vxs_is_real(element))
        return "an integer vector meets a float";
    vxs_convert(a, element);
    vxs_convert(b, element);
    vxs_widen(a, components);
    return vxs_widen(b, components);
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static bool overflows(char symbol, vxs_element element, int64_t a, int64_t b)
{
    const int64_t most = (int64_t)(UINT64_MAX >> (65 - width_of(element))), least = -most - 1;
    switch (symbol) {
    case '+':
        return b > 0 ? a > most - b : a < least - b;
    case '-':
        return b > 0 ? a < least + b : a > most + b;
    case '*':
        return vxs_mul(magnitude(a), magnitude(b)) > (uint64_t)most + ((a < 0) != (b < 0));
    default:
        return (symbol == '/' || symbol == '%') && a == least && b == -1;
    }
}

static uint64_t combine_integers(char symbol, bool has_sign, uint64_t a, uint64_t b)
{
    switch (symbol) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return has_sign ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    case '%':
        return has_sign ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
    case '&':
        return a & b;
    case '|':
        return a | b;
    default:
        return a ^ b;
    }
}

static const char *combine(char symbol, vxs_element element, vxs_lane *left, vxs_lane right)
{
    if (vxs_is_real(element)) {
        // A double holds enough bits that rounding it gives the correctly rounded float.
        const double a = left->real, b = right.real;
        left->real = round_to(element, symbol == '+'   ? a + b
                                       : symbol == '-' ? a - b
                                       : symbol == '*' ? a * b
                                                       : a / b);
        return strchr("+-*/", symbol) ? NULL : needs_integers;
    }
    if (right.bits == 0 && (symbol == '/' || symbol == '%'))
        return "it divides by zero";
    if (is_signed(element) && overflows(symbol, element, (int64_t)left->bits, (int64_t)right.bits))
        return overflow;
    left->bits =
        wrap(element, combine_integers(symbol, is_signed(element), left->bits, right.bits));
    return NULL;
}

static const char *shift(bool to_left, vxs_constant *value, const vxs_constant *count)
{
    if (vxs_is_real(value->element) || vxs_is_real(count->element))
        return needs_integers;
    value->element = promoted(value->element);
    const uint64_t bits = value->lanes[0].bits, places = count->lanes[0].bits;
    if (places >= width_of(value->element))
        return "a shift is negative, or as wide as its type";
    const uint64_t fill = is_signed(value->element) && (int64_t)bits < 0 ? UINT64_MAX : 0;
    value->lanes[0].bits =
        wrap(value->element, to_left ? bits << places : ((bits ^ fill) >> places) ^ fill);
    return NULL;
}

static bool compare(const char *symbol, vxs_element element, vxs_lane a, vxs_lane b)
{
    const uint64_t bias = is_signed(element) ? UINT64_C(1) << 63 : 0;
    const bool is_real = vxs_is_real(element);
    const bool less = is_real ? a.real < b.real : (a.bits ^ bias) < (b.bits ^ bias);
    const bool greater = is_real ? a.real > b.real : (a.bits ^ bias) > (b.bits ^ bias);
    const bool equal = is_real ? a.real == b.real : a.bits == b.bits;
    if (symbol[0] == '!')
        return !equal;
    return (symbol[0] == '<' && less) || (symbol[0] == '>' && greater) ||
           (symbol[1] == '=' && equal);
}

const char *vxs_apply_binary(const char *symbol, vxs_constant *left, vxs_constant right)
{
    const bool is_arithmetic = !symbol[1] && symbol[0] != '<' && symbol[0] != '>';
    if (!is_arithmetic && (left->components > 1 || right.components > 1))
        return "vectors cannot be compared or shifted here";
    if (vxs_is_listed(symbol, "<< >>"))
        return shift(symbol[0] == '<', left, &right);
    if (vxs_is_listed(symbol, "&& ||")) {
        const bool a = vxs_is_true(left), b = vxs_is_true(&right);
        *left = vxs_integer_constant(VXS_ELEMENT_INT, symbol[0] == '&' ? a && b : a || b);
        return NULL;
    }
    const char *fault = vxs_balance(left, &right);
    if (!is_arithmetic) {
        *left = vxs_integer_constant(
            VXS_ELEMENT_INT, compare(symbol, left->element, left->lanes[0], right.lanes[0]));
        return fault;
    }
    for (int i = 0; i < left->components && !fault; i++)
        fault = combine(symbol[0], left->element, &left->lanes[i], right.lanes[i]);
    return fault;
}

const char *vxs_apply_unary(char symbol, vxs_constant *value)
{
    if (symbol == '!')
        return vxs_apply_binary("==", value, vxs_integer_constant(VXS_ELEMENT_INT, 0));
    if (symbol == '~')
        return vxs_apply_binary("^", value, vxs_integer_constant(VXS_ELEMENT_INT, UINT64_MAX));
    const uint64_t factor = symbol == '-' ? UINT64_MAX : 1;
    return vxs_apply_binary("*", value, vxs_integer_constant(VXS_ELEMENT_INT, factor));
}
