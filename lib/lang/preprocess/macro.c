// As C requires, a macro is disabled while its expansion is read. Its name, if met meanwhile, is
// *frozen* and never expands.
#include "lang/preprocess/macro.h"

#include <stdlib.h>

#include "lang/preprocess/lexer.h"

typedef struct argument {
    vxs_tokens written, expanded;
    bool is_expanded;
} argument;

typedef struct macro_call {
    vxs_token name;
    vxs_macro *macro;
    argument *arguments;
    bool rest_omitted; // A variadic macro got nothing for its "...", not even a comma.
    vxs_tokens result;
} macro_call;

static vxs_status charge(vxs_expander *expander, const vxs_token *where, size_t bytes)
{
    expander->work += 1 + bytes / 8;
    if (expander->work > VXS_MAX_EXPANSION)
        return vxs_fail_at(where, "macros expand to more than %d tokens", VXS_MAX_EXPANSION);
    return VXS_OK;
}

static vxs_status copy_token(vxs_expander *expander, const vxs_token *token, vxs_tokens *out)
{
    VXS_TRY(charge(expander, token, token->symbol->length));
    return vxs_tokens_add(out, token);
}

// Takes over the tokens, also on failure.
static vxs_status push(vxs_expander *expander, const vxs_token *where, vxs_pending pending)
{
    if (expander->depth == VXS_MAX_NESTING) {
        vxs_tokens_free(&pending.tokens);
        return vxs_fail_at(where, "macros nest more than %d deep", VXS_MAX_NESTING);
    }
    if (pending.macro)
        pending.macro->is_active = true;
    expander->pending[expander->depth++] = pending;
    return VXS_OK;
}

static void pop(vxs_expander *expander)
{
    vxs_pending *top = &expander->pending[--expander->depth];
    if (top->macro)
        top->macro->is_active = false;
    vxs_tokens_free(&top->tokens);
}

static vxs_status read_unexpanded(vxs_expander *expander, vxs_token *out)
{
    for (; expander->depth > 0; pop(expander)) {
        vxs_pending *top = &expander->pending[expander->depth - 1];
        if (top->next < top->tokens.count) {
            *out = top->tokens.items[top->next++];
            out->frozen |= out->symbol->macro && out->symbol->macro->is_active;
            return VXS_OK;
        }
        if (top->is_fence) {
            *out = (vxs_token){.kind = VXS_TOKEN_END};
            return VXS_OK;
        }
    }
    return expander->read_source(expander->source, out);
}

static vxs_status unread(vxs_expander *expander, const vxs_token *token)
{
    if (token->kind == VXS_TOKEN_END)
        return VXS_OK;
    vxs_pending pending = {0};
    VXS_TRY(vxs_tokens_add(&pending.tokens, token));
    return push(expander, token, pending);
}

static vxs_status check_argument_count(macro_call *call, size_t given)
{
    const vxs_macro *macro = call->macro;
    const size_t needed = macro->param_count - macro->is_variadic;
    call->rest_omitted = macro->is_variadic && given <= needed;
    if (macro->is_variadic ? given >= needed : given == needed)
        return VXS_OK;
    return vxs_fail_at(&call->name, "macro '%s' takes %s%zu argument%s, and gets %zu",
                       vxs_spelling(&call->name), macro->is_variadic ? "at least " : "", needed,
                       needed == 1 ? "" : "s", given);
}

static vxs_status read_arguments(vxs_expander *expander, macro_call *call)
{
    const vxs_macro *macro = call->macro;
    size_t index = 0, depth = 0;
    for (bool is_first = true;; is_first = false) {
        vxs_token token;
        VXS_TRY(read_unexpanded(expander, &token));
        if (token.kind == VXS_TOKEN_END)
            return vxs_fail_at(&call->name, "the call of macro '%s' has no ')'",
                               vxs_spelling(&call->name));
        if (depth == 0 && vxs_is(&token, ")"))
            return check_argument_count(
                call, is_first && macro->param_count == macro->is_variadic ? 0 : index + 1);
        const bool in_rest = macro->is_variadic && index + 1 == macro->param_count;
        if (depth == 0 && !in_rest && vxs_is(&token, ",")) {
            index++;
            continue;
        }
        depth += vxs_is(&token, "(");
        depth -= vxs_is(&token, ")");
        if (index < macro->param_count)
            VXS_TRY(copy_token(expander, &token, &call->arguments[index].written));
    }
}

void vxs_spell(vxs_token_range range, vxs_text *out)
{
    for (const vxs_token *token = range.first; token != range.end; token++) {
        if (token != range.first && token->follows_space)
            vxs_text_add(out, " ");
        vxs_text_add(out, vxs_spelling(token));
    }
}

// The `#` operator.
static vxs_status stringize(vxs_expander *expander, const vxs_tokens *tokens, vxs_token *out)
{
    vxs_text text = {0};
    vxs_text_add(&text, "\"");
    for (size_t i = 0; i < tokens->count; i++) {
        const vxs_token *token = &tokens->items[i];
        if (i > 0 && token->follows_space)
            vxs_text_add(&text, " ");
        for (const char *at = vxs_spelling(token); *at; at++) {
            if (*at == '"' || *at == '\\')
                vxs_text_add(&text, "\\");
            vxs_text_append(&text, at, 1);
        }
    }
    vxs_text_add(&text, "\"");
    out->kind = VXS_TOKEN_STRING;
    return vxs_intern_text(expander->symbols, &text, &out->symbol);
}

// The `##` operator; the result replaces `left`.
static vxs_status paste(vxs_expander *expander, vxs_token *left, const vxs_token *right)
{
    VXS_TRY(charge(expander, left, 8 * (left->symbol->length + right->symbol->length)));
    vxs_text text = {0};
    vxs_tokens lexed = {0};
    vxs_text_format(&text, "%s%s", vxs_spelling(left), vxs_spelling(right));
    vxs_status status = vxs_text_status(&text);
    if (status == VXS_OK)
        status = vxs_lex(expander->symbols, left->file, left->line, text.data, text.length, &lexed);
    if (status == VXS_OK && lexed.count == 2) {
        left->symbol = lexed.items[0].symbol;
        left->kind = lexed.items[0].kind;
        left->frozen = false;
    } else if (status != VXS_ERR_NO_MEMORY) {
        status = vxs_fail_at(left, "pasting '%s' and '%s' does not give one token",
                             vxs_spelling(left), vxs_spelling(right));
    }
    vxs_tokens_free(&lexed);
    vxs_text_free(&text);
    return status;
}

static bool is_paste(const vxs_macro *macro, size_t index)
{
    return index < macro->length && vxs_is(&macro->body[index].token, "##");
}

// Gives the tokens for the body's part at `*index`, and moves past it. `*out` may point at
// `single`.
static vxs_status read_operand(vxs_expander *expander, macro_call *call, size_t *index, bool pasted,
                               vxs_token *single, vxs_token_range *out)
{
    const vxs_macro *macro = call->macro;
    const vxs_macro_part *part = &macro->body[(*index)++];
    *single = part->token;
    single->file = call->name.file;
    single->line = call->name.line;
    *out = (vxs_token_range){single, single + 1};
    if (macro->takes_arguments && vxs_is(single, "#"))
        return stringize(expander, &call->arguments[macro->body[(*index)++].parameter - 1].written,
                         single);
    if (!part->parameter)
        return VXS_OK;

    argument *given = &call->arguments[part->parameter - 1];
    const bool as_written = pasted || is_paste(macro, *index);
    if (!as_written && !given->is_expanded) {
        given->is_expanded = true;
        VXS_TRY(vxs_expand_range(expander, vxs_tokens_range(&given->written), &given->expanded));
    }
    *out = vxs_tokens_range(as_written ? &given->written : &given->expanded);
    return VXS_OK;
}

// An argument's tokens keep their lines, which helps where a call spans several.
static vxs_status append_operand(vxs_expander *expander, macro_call *call, vxs_token_range operand,
                                 bool follows_space)
{
    for (const vxs_token *at = operand.first; at != operand.end; at++) {
        vxs_token token = *at;
        token.column = 0;
        if (token.file != call->name.file) {
            token.file = call->name.file;
            token.line = call->name.line;
        }
        if (at == operand.first)
            token.follows_space = follows_space;
        VXS_TRY(copy_token(expander, &token, &call->result));
    }
    return VXS_OK;
}

// GNU's `, ## __VA_ARGS__`, which pastes nothing and drops the comma if there is no rest.
static bool is_comma_before_rest(const vxs_macro *macro, size_t index)
{
    return macro->is_variadic && macro->body[index].parameter == macro->param_count &&
           vxs_is(&macro->body[index - 2].token, ",");
}

static vxs_status substitute(vxs_expander *expander, macro_call *call)
{
    const vxs_macro *macro = call->macro;
    vxs_tokens *result = &call->result;
    size_t chain_start = 0; // Where the result of the current run of pastes begins.
    for (size_t index = 0; index < macro->length;) {
        VXS_TRY(charge(expander, &call->name, 0));
        const bool pasted = is_paste(macro, index);
        index += pasted;
        if (!pasted)
            chain_start = result->count;
        bool joins = result->count > chain_start;
        if (joins && is_comma_before_rest(macro, index)) {
            result->count -= call->rest_omitted;
            joins = false;
        }
        const bool follows_space =
            index == 0 ? call->name.follows_space : macro->body[index].token.follows_space;
        vxs_token single;
        vxs_token_range operand;
        VXS_TRY(read_operand(expander, call, &index, pasted, &single, &operand));
        if (joins && operand.first != operand.end) {
            VXS_TRY(paste(expander, &result->items[result->count - 1], operand.first++));
            VXS_TRY(append_operand(expander, call, operand,
                                   operand.first != operand.end && operand.first->follows_space));
        } else {
            VXS_TRY(append_operand(expander, call, operand, follows_space));
        }
    }
    return VXS_OK;
}

// Pushes the macro's expansion, to be read next. A call's '(' has been read already.
static vxs_status expand_call(vxs_expander *expander, const vxs_token *name, vxs_macro *macro)
{
    VXS_TRY(charge(expander, name, macro->param_count));
    macro_call call = {.name = *name, .macro = macro};
    argument *arguments = call.arguments = calloc(macro->param_count + 1, sizeof *arguments);
    if (!arguments)
        return vxs_fail_memory();
    vxs_status status = macro->takes_arguments ? read_arguments(expander, &call) : VXS_OK;
    if (status == VXS_OK)
        status = substitute(expander, &call);
    for (size_t i = 0; i < macro->param_count; i++) {
        vxs_tokens_free(&arguments[i].written);
        vxs_tokens_free(&arguments[i].expanded);
    }
    free(arguments);
    if (status == VXS_OK)
        return push(expander, name, (vxs_pending){.tokens = call.result, .macro = macro});
    vxs_tokens_free(&call.result);
    return status;
}

static vxs_status replace_defined(vxs_expander *expander, vxs_token *token)
{
    vxs_token name, close;
    VXS_TRY(read_unexpanded(expander, &name));
    const bool bracketed = vxs_is(&name, "(");
    if (bracketed) {
        VXS_TRY(read_unexpanded(expander, &name));
        VXS_TRY(read_unexpanded(expander, &close));
    }
    if (name.kind != VXS_TOKEN_NAME || (bracketed && !vxs_is(&close, ")")))
        return vxs_fail_at(token, "'defined' takes one macro's name");
    token->kind = VXS_TOKEN_NUMBER;
    return vxs_intern(expander->symbols, name.symbol->macro ? "1" : "0", 1, &token->symbol);
}

static vxs_status replace_location(vxs_expander *expander, vxs_token *token)
{
    vxs_text text = {0};
    token->kind = vxs_is(token, "__LINE__") ? VXS_TOKEN_NUMBER : VXS_TOKEN_STRING;
    token->column = 0;
    if (token->kind == VXS_TOKEN_NUMBER)
        vxs_text_format(&text, "%d", token->line);
    else
        vxs_quote(token->file, &text);
    VXS_TRY(vxs_intern_text(expander->symbols, &text, &token->symbol));
    return charge(expander, token, token->symbol->length);
}

vxs_status vxs_expand_next(vxs_expander *expander, vxs_token *out)
{
    for (;;) {
        VXS_TRY(read_unexpanded(expander, out));
        if (out->kind != VXS_TOKEN_NAME || out->frozen)
            return VXS_OK;
        if (expander->in_condition && vxs_is(out, "defined"))
            return replace_defined(expander, out);
        vxs_macro *macro = out->symbol->macro;
        if (!macro)
            return VXS_OK;
        if (macro->is_standard && (vxs_is(out, "__LINE__") || vxs_is(out, "__FILE__")))
            return replace_location(expander, out);
        if (macro->takes_arguments) {
            vxs_token open;
            VXS_TRY(read_unexpanded(expander, &open));
            if (!vxs_is(&open, "("))
                return unread(expander, &open);
        }
        VXS_TRY(expand_call(expander, out, macro));
    }
}

vxs_status vxs_expand_range(vxs_expander *expander, vxs_token_range range, vxs_tokens *out)
{
    if (range.first == range.end)
        return VXS_OK;
    VXS_TRY(push(expander, range.first, (vxs_pending){.is_fence = true}));
    vxs_tokens *input = &expander->pending[expander->depth - 1].tokens;
    for (const vxs_token *token = range.first; token != range.end; token++)
        VXS_TRY(vxs_tokens_add(input, token));
    for (;;) {
        vxs_token token;
        VXS_TRY(vxs_expand_next(expander, &token));
        if (token.kind == VXS_TOKEN_END)
            break;
        VXS_TRY(vxs_tokens_add(out, &token));
    }
    pop(expander);
    return VXS_OK;
}

void vxs_expander_free(vxs_expander *expander)
{
    while (expander->depth > 0)
        pop(expander);
}
