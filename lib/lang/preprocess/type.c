#include "lang/preprocess/type.h"

#include <stdio.h>

#include "lang/preprocess/lexer.h"

vxs_type vxs_type_named(const char *name)
{
    static const char *const names[] = {"",     "bool", "char",  "uchar", "short", "ushort", "int",
                                        "uint", "long", "ulong", "half",  "float", "double"};
    for (size_t element = VXS_ELEMENT_BOOL; element < VXS_LENGTH(names); element++) {
        const size_t length = strlen(names[element]);
        if (strncmp(name, names[element], length) != 0)
            continue;
        const char *width = name + length;
        if (!*width)
            return (vxs_type){.element = (vxs_element)element, .components = 1};
        if (vxs_is_listed(width, "2 3 4 8 16"))
            return (vxs_type){.element = (vxs_element)element,
                              .components = width[1] ? 16 : (int)vxs_digit_value(*width)};
    }
    return (vxs_type){.components = 1};
}

const vxs_type_info *vxs_type_of_element(vxs_element element)
{
    const vxs_type_info *row = vxs_type_at(0);
    for (size_t i = 1; row && vxs_type_named(row->cl_name).element != element; i++)
        row = vxs_type_at(i);
    return row;
}

vxs_type_text vxs_vector_name(uint32_t type, int components)
{
    vxs_type_text name;
    // A precision of 0 prints nothing for the number 0.
    snprintf(name.text, sizeof name.text, "%s%.0d", vxs_type_find(type)->cl_name,
             components > 1 ? components : 0);
    return name;
}

const vxs_token *vxs_skip_attributes(const vxs_token *at, const vxs_token *end)
{
    while (end - at >= 2 && vxs_is_any(at, "__attribute__ __attribute") && vxs_is(at + 1, "("))
        at = vxs_skip(at + 1);
    return at;
}

static bool read_qualifier(const vxs_token *word, vxs_type *type)
{
    if (vxs_is_any(word, "const __const"))
        type->is_const |= type->indirections == 0;
    else if (vxs_is_any(word, "global __global"))
        type->space = VXS_SPACE_GLOBAL;
    else if (vxs_is_any(word, "constant __constant"))
        type->space = VXS_SPACE_CONSTANT;
    else if (vxs_is_any(word, "local __local"))
        type->space = VXS_SPACE_LOCAL;
    else if (vxs_is_any(word, "write_only __write_only"))
        type->write_only = true;
    else if (vxs_is_any(word, "read_write __read_write"))
        type->read_write = true;
    else
        return vxs_is_any(word, "read_only __read_only private __private volatile restrict "
                                "__restrict __restrict__");
    return true;
}

static void adopt_alias(const vxs_type *alias, vxs_type *type)
{
    const vxs_type written = *type;
    *type = *alias;
    type->is_alias = true;
    type->write_only |= written.write_only;
    type->is_const |= written.is_const && alias->indirections == 0;
    if (written.space != VXS_SPACE_PRIVATE)
        type->space = written.space;
}

// The words of "unsigned short int" come in any order.
typedef struct integer_words {
    bool any, is_unsigned;
    vxs_element size;
} integer_words;

static bool read_integer_word(const vxs_token *word, integer_words *words)
{
    if (!vxs_is_any(word, "signed unsigned char short int long"))
        return false;
    words->any = true;
    words->is_unsigned |= vxs_is(word, "unsigned");
    if (vxs_is_any(word, "char short long"))
        words->size = vxs_type_named(vxs_spelling(word)).element;
    return true;
}

// Returns the last token of the type's name.
static const vxs_token *read_type_name(const vxs_token *at, const vxs_token *end, vxs_type *type)
{
    const vxs_type named = vxs_type_named(vxs_spelling(at));
    if (named.element != VXS_ELEMENT_NONE) {
        type->element = named.element;
        type->components = named.components;
    } else if (at->symbol->alias) {
        adopt_alias(at->symbol->alias, type);
    } else {
        type->element = vxs_is(at, "image2d_t") ? VXS_ELEMENT_IMAGE2D : VXS_ELEMENT_OTHER;
        at += vxs_is_any(at, "struct union enum") && at + 1 < end && at[1].kind == VXS_TOKEN_NAME;
    }
    return at;
}

vxs_type vxs_read_type(vxs_token_range *range)
{
    vxs_type type = {.components = 1};
    integer_words words = {.size = VXS_ELEMENT_INT};
    const vxs_token *at = range->first;
    for (; (at = vxs_skip_attributes(at, range->end)) < range->end; at++) {
        const bool is_open = type.element == VXS_ELEMENT_NONE && type.indirections == 0;
        if (vxs_is(at, "*"))
            type.indirections++;
        else if (read_qualifier(at, &type) || (is_open && read_integer_word(at, &words)))
            continue;
        else if (is_open && !words.any && at->kind == VXS_TOKEN_NAME)
            at = read_type_name(at, range->end, &type);
        else
            break;
    }
    if (words.any)
        type.element = (vxs_element)(words.size + words.is_unsigned);
    range->first = at;
    return type;
}

const vxs_token *vxs_read_declaration(vxs_token_range *range, vxs_type *type)
{
    const vxs_token *first = range->first;
    *type = vxs_read_type(range);
    for (const vxs_token *at = first; at < range->first; at++) {
        // These attributes turn the named type into a vector.
        if (vxs_is_any(at, "ext_vector_type __ext_vector_type__ vector_size __vector_size__"))
            type->element = VXS_ELEMENT_OTHER;
    }
    const vxs_token *name = range->first;
    if (name == range->end || name->kind != VXS_TOKEN_NAME || type->element == VXS_ELEMENT_NONE)
        return NULL;
    const vxs_token *at = name + 1;
    for (; at < range->end && vxs_is(at, "["); at = vxs_skip(at))
        type->indirections++;
    range->first = at;
    return name;
}
