#include "lang/preprocess/preprocess.h"

#include <stdlib.h>

#include "lang/preprocess/constant.h"
#include "lang/preprocess/include.h"
#include "lang/preprocess/lexer.h"
#include "lang/preprocess/macro.h"
#include "lang/preprocess/words.h"

enum { MAX_LINE_NUMBER = 1 << 30 };

typedef struct condition {
    vxs_token start;
    bool is_live;    // The current branch is kept.
    bool is_settled; // No later branch can be.
    bool has_else;
} condition;

typedef struct preprocessor {
    vxs_file_stack stack;
    vxs_expander expander;
    condition conditions[VXS_MAX_NESTING];
    size_t condition_count;
    vxs_tokens line;     // The current directive, after its '#'.
    vxs_tokens expanded; // Its operands with their macros expanded.
    vxs_tokens own_pragmas;
} preprocessor;

static vxs_open_file *current_file(preprocessor *pp)
{
    return &pp->stack.files[pp->stack.depth - 1];
}

static bool is_live(const preprocessor *pp)
{
    return pp->condition_count == 0 || pp->conditions[pp->condition_count - 1].is_live;
}

static vxs_token take_token(vxs_open_file *file)
{
    vxs_token token = file->tokens.items[file->next];
    file->next += token.kind != VXS_TOKEN_END;
    token.file = file->shown_path;
    token.line += file->line_shift;
    return token;
}

static vxs_status expand_operands(preprocessor *pp, vxs_token_range operands)
{
    pp->expanded.count = 0;
    return vxs_expand_range(&pp->expander, operands, &pp->expanded);
}

static vxs_status check_expanded(const preprocessor *pp)
{
    for (size_t i = 0; i < pp->expanded.count; i++)
        VXS_TRY(vxs_check_characters(&pp->expanded.items[i]));
    return VXS_OK;
}

static vxs_status check_one_name(const vxs_token *word, vxs_token_range operands)
{
    if (operands.first == operands.end || operands.first->kind != VXS_TOKEN_NAME)
        return vxs_fail_at(word, "#%s needs a macro's name", vxs_spelling(word));
    return VXS_OK;
}

static vxs_status test_condition(preprocessor *pp, const vxs_token *word, vxs_token_range operands,
                                 bool *holds)
{
    if (!vxs_is_any(word, "if elif")) {
        VXS_TRY(check_one_name(word, operands));
        *holds = (operands.first->symbol->macro != NULL) == vxs_is_any(word, "ifdef elifdef");
        return VXS_OK;
    }
    pp->expander.in_condition = true;
    VXS_TRY(expand_operands(pp, operands));
    pp->expander.in_condition = false;
    VXS_TRY(check_expanded(pp));
    vxs_constant value;
    const char *fault = vxs_evaluate(vxs_tokens_range(&pp->expanded), VXS_IN_CONDITION, &value);
    if (fault)
        return vxs_fail_at(word, "cannot evaluate this #%s: %s", vxs_spelling(word), fault);
    *holds = value.lanes[0].bits != 0;
    return VXS_OK;
}

static vxs_status run_conditional(preprocessor *pp, const vxs_token *word, vxs_token_range operands)
{
    if (vxs_is_any(word, "if ifdef ifndef")) {
        if (pp->condition_count == VXS_MAX_NESTING)
            return vxs_fail_at(word, "#if nests more than %d deep", VXS_MAX_NESTING);
        const condition opened = {.start = *word, .is_settled = !is_live(pp)};
        pp->conditions[pp->condition_count++] = opened;
    } else if (pp->condition_count == current_file(pp)->outer_conditions) {
        return vxs_fail_at(word, "#%s without #if", vxs_spelling(word));
    }
    if (vxs_is(word, "endif")) {
        pp->condition_count--;
        return VXS_OK;
    }
    condition *open = &pp->conditions[pp->condition_count - 1];
    if (open->has_else)
        return vxs_fail_at(word, "#%s after #else", vxs_spelling(word));
    open->has_else = vxs_is(word, "else");
    open->is_live = !open->is_settled;
    if (open->is_live && !open->has_else)
        VXS_TRY(test_condition(pp, word, operands, &open->is_live));
    open->is_settled |= open->is_live;
    return VXS_OK;
}

static vxs_status run_include(preprocessor *pp, const vxs_token *word, vxs_token_range operands)
{
    VXS_TRY(expand_operands(pp, operands));
    VXS_TRY(check_expanded(pp));
    if (pp->expanded.count != 1 || pp->expanded.items[0].kind != VXS_TOKEN_STRING)
        return vxs_fail_at(word, "#include takes a \"file\" in quotes, which is looked up beside "
                                 "this one; OpenCL C has no <system> headers");
    const size_t depth = pp->stack.depth;
    VXS_TRY(vxs_files_include(&pp->stack, &pp->expanded.items[0]));
    if (pp->stack.depth > depth)
        current_file(pp)->outer_conditions = pp->condition_count;
    return VXS_OK;
}

// Also takes "# 12 "file" 1", which other preprocessors leave behind.
static vxs_status run_line(preprocessor *pp, const vxs_token *word, vxs_token_range operands)
{
    VXS_TRY(expand_operands(pp, operands));
    const vxs_token *given = pp->expanded.items;
    const size_t count = pp->expanded.count;
    const char *digit = count > 0 ? vxs_spelling(given) : "none";
    int64_t number = 0;
    for (; vxs_digit_value(*digit) < 10 && number <= MAX_LINE_NUMBER; digit++)
        number = 10 * number + vxs_digit_value(*digit);
    const bool is_named = count > 1;
    if (*digit || number > MAX_LINE_NUMBER ||
        (is_named &&
         (given[1].kind != VXS_TOKEN_STRING || given[1].symbol->length > VXS_MAX_PATH_BYTES)))
        return vxs_fail_at(word, "#line takes a number up to %d, then perhaps a \"file\"",
                           MAX_LINE_NUMBER);
    vxs_open_file *file = current_file(pp);
    file->line_shift = (int)number - (file->tokens.items[file->next - 1].line + 1);
    if (!is_named)
        return VXS_OK;
    vxs_text name = {0};
    vxs_symbol *kept;
    vxs_unescape(vxs_spelling(&given[1]) + 1, given[1].symbol->length - 2, &name);
    VXS_TRY(vxs_intern_text(pp->stack.symbols, &name, &kept));
    file->shown_path = kept->text;
    return VXS_OK;
}

static vxs_status run_message(preprocessor *pp, const vxs_token *word, vxs_token_range operands)
{
    vxs_text message = {0};
    vxs_status status = VXS_OK;
    vxs_spell(operands, &message);
    if (vxs_is(word, "error"))
        status = vxs_fail_at(word, "#error %s", vxs_text_string(&message));
    else
        vxs_log(pp->expander.logger, VXS_LOG_WARNING, "%s:%d: #warning %s", word->file, word->line,
                vxs_text_string(&message));
    vxs_text_free(&message);
    return status;
}

// A stray character could open a comment or splice a line in the text that the driver gets.
static vxs_status check_not_stray(const vxs_token *token)
{
    if (token->kind != VXS_TOKEN_STRAY && !vxs_is(token, "#") && !vxs_is(token, "##"))
        return VXS_OK;
    const unsigned char first = (unsigned char)vxs_spelling(token)[0];
    if (first == '"' || first == '\'')
        return vxs_fail_at(token, "the closing %c is missing", first);
    if (first < ' ' || first > '~')
        return vxs_fail_at(token, "stray byte 0x%02x", first);
    return vxs_fail_at(token, "stray '%c'", first);
}

// Keeps the author's spacing, since text such as "constant:-1e-3" must not be split into C tokens.
static vxs_status keep_own_pragma(preprocessor *pp, const vxs_token *word, vxs_token_range operands)
{
    const char *key = operands.first == operands.end ? "" : vxs_spelling(operands.first++);
    VXS_TRY(expand_operands(pp, operands));
    VXS_TRY(check_expanded(pp));
    for (size_t i = 1; i < pp->expanded.count; i++) {
        vxs_token *token = &pp->expanded.items[i]; // Keeps "a-N" from becoming "a--1".
        token->follows_space |= vxs_is_any(token, "+ -") && token->symbol == token[-1].symbol;
    }
    vxs_text text = {0};
    vxs_text_format(&text, VXS_OWN_PRAGMA "%s ", key);
    vxs_spell(vxs_tokens_range(&pp->expanded), &text);
    vxs_token pragma = {.kind = VXS_TOKEN_PRAGMA, .file = word->file, .line = word->line};
    VXS_TRY(vxs_intern_text(pp->stack.symbols, &text, &pragma.symbol));
    return vxs_tokens_add(&pp->own_pragmas, &pragma);
}

// Whether, case aside, at most one letter is missing, extra, wrong or swapped with the next.
static bool is_near_miss(const char *word, const char *meant)
{
    for (; *word && vxs_starts_ignoring_case(meant, (char[]){*word, 0}); word++)
        meant++;
    const bool is_swap =
        *meant && meant[1] && vxs_starts_ignoring_case(word, (char[]){meant[1], meant[0], 0});
    const size_t in_word = *word != 0, in_meant = *meant != 0;
    return vxs_equals_ignoring_case(word, meant + in_meant) ||
           vxs_equals_ignoring_case(word + in_word, meant) ||
           vxs_equals_ignoring_case(word + in_word, meant + in_meant) ||
           (is_swap && vxs_equals_ignoring_case(word + 2, meant + 2));
}

// Sets `out` to the pragma if the driver's compiler is to get it. Otherwise `out` is unchanged.
static vxs_status run_pragma(preprocessor *pp, const vxs_token *word, vxs_token_range operands,
                             vxs_token *out)
{
    if (operands.first == operands.end || vxs_is_any(operands.first, "mark region endregion"))
        return VXS_OK;
    if (vxs_is(operands.first, "once")) {
        current_file(pp)->identity->included_once = true;
        return VXS_OK;
    }
    if (vxs_is_any(operands.first, "push_macro pop_macro"))
        return vxs_fail_at(word, "#pragma %s is not supported; use #undef and #define",
                           vxs_spelling(operands.first));
    const vxs_token *name = operands.first++;
    if (vxs_is(name, "voxslab"))
        return keep_own_pragma(pp, word, operands);
    if (is_near_miss(vxs_spelling(name), "voxslab"))
        vxs_log(pp->expander.logger, VXS_LOG_WARNING,
                "%s:%d: #pragma %s is ignored; did you mean #pragma voxslab?", word->file,
                word->line, vxs_spelling(name));
    if (!vxs_is_any(name, "OPENCL STDC")) {
        VXS_TRY(expand_operands(pp, operands));
        operands = vxs_tokens_range(&pp->expanded);
    }
    VXS_TRY(check_not_stray(name));
    for (const vxs_token *token = operands.first; token != operands.end; token++)
        VXS_TRY(check_not_stray(token));
    vxs_text text = {0};
    vxs_text_format(&text, "#pragma %s", vxs_spelling(name));
    for (const vxs_token *token = operands.first; token != operands.end; token++)
        vxs_text_format(&text, " %s", vxs_spelling(token));
    *out = (vxs_token){.kind = VXS_TOKEN_PRAGMA, .file = word->file, .line = word->line};
    return vxs_intern_text(pp->stack.symbols, &text, &out->symbol);
}

static vxs_status run_directive(preprocessor *pp, vxs_token *pragma)
{
    vxs_open_file *file = current_file(pp);
    pp->line.count = 0;
    while (!file->tokens.items[file->next].starts_line) {
        const vxs_token token = take_token(file);
        VXS_TRY(vxs_tokens_add(&pp->line, &token));
    }
    if (pp->line.count == 0)
        return VXS_OK;
    const vxs_token *word = pp->line.items;
    const vxs_token_range operands = {word + 1, word + pp->line.count};
    if (vxs_is_any(word, "if ifdef ifndef elif elifdef elifndef else endif"))
        return run_conditional(pp, word, operands);
    if (!is_live(pp))
        return VXS_OK;
    if (vxs_is(word, "define"))
        return vxs_macro_define(&pp->expander, word, operands, false);
    if (vxs_is(word, "include"))
        return run_include(pp, word, operands);
    if (vxs_is(word, "pragma"))
        return run_pragma(pp, word, operands, pragma);
    if (vxs_is_any(word, "error warning"))
        return run_message(pp, word, operands);
    if (vxs_is(word, "line"))
        return run_line(pp, word, operands);
    if (word->kind == VXS_TOKEN_NUMBER)
        return run_line(pp, word, vxs_tokens_range(&pp->line));
    if (!vxs_is(word, "undef"))
        return vxs_fail_at(word, "there is no directive #%s", vxs_spelling(word));
    VXS_TRY(check_one_name(word, operands));
    operands.first->symbol->macro = NULL;
    return VXS_OK;
}

static vxs_status read_source(void *source, vxs_token *out)
{
    preprocessor *pp = source;
    for (;;) {
        *out = take_token(current_file(pp));
        if (out->kind == VXS_TOKEN_END) {
            if (pp->condition_count > current_file(pp)->outer_conditions)
                return vxs_fail_at(&pp->conditions[pp->condition_count - 1].start,
                                   "this #if has no #endif");
            if (pp->stack.depth == 1)
                return VXS_OK;
            vxs_files_close(&pp->stack);
        } else if (out->starts_line && vxs_is(out, "#")) {
            VXS_TRY(run_directive(pp, out));
            if (out->kind == VXS_TOKEN_PRAGMA)
                return VXS_OK;
        } else if (is_live(pp)) {
            return VXS_OK;
        }
    }
}

// Reads the rest of `_Pragma("...")`, and treats `token` as run_pragma() treats `out`.
static vxs_status run_pragma_operator(preprocessor *pp, vxs_token *token)
{
    const vxs_token word = *token;
    vxs_token parts[3];
    for (size_t i = 0; i < VXS_LENGTH(parts); i++)
        VXS_TRY(vxs_expand_next(&pp->expander, &parts[i]));
    if (!vxs_is(&parts[0], "(") || parts[1].kind != VXS_TOKEN_STRING || !vxs_is(&parts[2], ")"))
        return vxs_fail_at(&word, "_Pragma takes one string in brackets");

    vxs_text text = {0};
    for (const char *at = vxs_spelling(&parts[1]) + 1; at[0] && at[1]; at++) {
        at += at[0] == '\\' && (at[1] == '\\' || at[1] == '"');
        vxs_text_append(&text, at, 1);
    }
    vxs_symbol *line;
    VXS_TRY(vxs_intern_text(pp->stack.symbols, &text, &line));
    pp->line.count = 0;
    VXS_TRY(vxs_lex(pp->stack.symbols, word.file, word.line, line->text, line->length, &pp->line));
    pp->line.count--;
    return run_pragma(pp, &word, vxs_tokens_range(&pp->line), token);
}

static vxs_status define_standard_macros(preprocessor *pp)
{
    vxs_text text = {0};
    vxs_symbol *lines;
    vxs_standard_macros(&pp->stack.environment->dialect, &text);
    VXS_TRY(vxs_intern_text(pp->stack.symbols, &text, &lines));
    VXS_TRY(vxs_lex(pp->stack.symbols, "<voxslab>", 1, lines->text, lines->length, &pp->line));
    for (const vxs_token *name = pp->line.items; name->kind != VXS_TOKEN_END;) {
        const vxs_token *end = name + 1;
        while (!end->starts_line)
            end++;
        VXS_TRY(vxs_macro_define(&pp->expander, name, (vxs_token_range){name, end}, true));
        name = end;
    }
    return VXS_OK;
}

static vxs_status read_all(preprocessor *pp, vxs_tokens *out)
{
    for (;;) {
        vxs_token token;
        VXS_TRY(vxs_expand_next(&pp->expander, &token));
        if (vxs_is(&token, "_Pragma")) {
            VXS_TRY(run_pragma_operator(pp, &token));
            if (token.kind != VXS_TOKEN_PRAGMA)
                continue;
        }
        VXS_TRY(check_not_stray(&token));
        VXS_TRY(vxs_check_characters(&token));
        for (size_t i = 0; token.kind == VXS_TOKEN_END && i < pp->own_pragmas.count; i++)
            VXS_TRY(vxs_tokens_add(out, &pp->own_pragmas.items[i]));
        VXS_TRY(vxs_tokens_add(out, &token));
        if (token.kind == VXS_TOKEN_END)
            return VXS_OK;
    }
}

vxs_status vxs_preprocess(const vxs_lang_environment *environment, vxs_symbols *symbols,
                          const char *path, const char *source, size_t length, vxs_tokens *out)
{
    if (length > VXS_MAX_SOURCE_BYTES)
        return vxs_fail(VXS_ERR_TOO_LARGE, "%s has %zu bytes, and the limit for source is %d", path,
                        length, VXS_MAX_SOURCE_BYTES);
    preprocessor *pp = calloc(1, sizeof *pp);
    if (!pp)
        return vxs_fail_memory();
    pp->stack.environment = environment;
    pp->stack.symbols = pp->expander.symbols = symbols;
    pp->expander.logger = &environment->logger;
    pp->expander.read_source = read_source;
    pp->expander.source = pp;

    vxs_status status = define_standard_macros(pp);
    if (status == VXS_OK)
        status = vxs_files_open(&pp->stack, path, source, length);
    if (status == VXS_OK)
        status = read_all(pp, out);

    while (pp->stack.depth > 0)
        vxs_files_close(&pp->stack);
    vxs_expander_free(&pp->expander);
    vxs_tokens_free(&pp->line);
    vxs_tokens_free(&pp->expanded);
    vxs_tokens_free(&pp->own_pragmas);
    free(pp);
    return status;
}
