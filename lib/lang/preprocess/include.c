#include "lang/preprocess/include.h"

#include "lang/preprocess/lexer.h"
#include "support/file.h"

static vxs_status identify(vxs_symbols *symbols, const char *path, vxs_symbol **out)
{
    vxs_text steps = {0};
    vxs_path_normalise(path, &steps);
    return vxs_intern_text(symbols, &steps, out);
}

vxs_status vxs_files_open(vxs_file_stack *stack, const char *path, const char *text, size_t length)
{
    vxs_symbol *kept, *identity;
    VXS_TRY(vxs_intern(stack->symbols, path, strlen(path), &kept));
    VXS_TRY(identify(stack->symbols, path, &identity));
    vxs_open_file *file = &stack->files[stack->depth++];
    *file = (vxs_open_file){.path = kept->text, .shown_path = kept->text, .identity = identity};
    stack->bytes += length;
    VXS_TRY(vxs_lex(stack->symbols, file->path, 1, text, length, &file->tokens));
    const vxs_lang_environment *environment = stack->environment;
    const bool is_new = !kept->was_read;
    kept->was_read = true;
    return is_new && environment->note_file
               ? environment->note_file(environment->user, path, text, length)
               : VXS_OK;
}

void vxs_files_close(vxs_file_stack *stack)
{
    vxs_tokens_free(&stack->files[--stack->depth].tokens);
}

// Reports a limit, or the include cycle that reached it. A cycle alone is not an error, since a
// file may include itself behind a guard.
static vxs_status fail_limit(const vxs_file_stack *stack, const vxs_token *name,
                             const vxs_symbol *identity, const char *what, int limit)
{
    size_t start = stack->depth;
    while (start > 0 && stack->files[start - 1].identity != identity)
        start--;
    if (start == 0)
        return vxs_fail_at(name, "including %s passes the limit of %d %s", vxs_spelling(name),
                           limit, what);
    vxs_text cycle = {0};
    for (size_t i = start - 1; i < stack->depth; i++)
        vxs_text_format(&cycle, "%s -> ", vxs_path_name(stack->files[i].path));
    vxs_error_at(name, "include cycle: %s%s; add #pragma once", vxs_text_string(&cycle),
                 vxs_path_name(stack->files[start - 1].path));
    vxs_text_free(&cycle);
    return VXS_ERR_COMPILE;
}

static vxs_status resolve(const vxs_file_stack *stack, const vxs_token *name, vxs_symbol **out)
{
    const char *includer = stack->files[stack->depth - 1].path, *written = vxs_spelling(name) + 1;
    const size_t length = name->symbol->length - 2;
    const size_t folder =
        vxs_path_root_length(written) > 0 ? 0 : (size_t)(vxs_path_name(includer) - includer);
    if (length == 0 || folder + length > VXS_MAX_PATH_BYTES)
        return vxs_fail_at(name, "an included file's path has 1 to %d bytes", VXS_MAX_PATH_BYTES);
    vxs_text path = {0};
    vxs_text_append(&path, includer, folder);
    vxs_text_append(&path, written, length);
    return vxs_intern_text(stack->symbols, &path, out);
}

// A hint to append to the error for a missing file, or "".
static const char *hint_for(const vxs_symbol *name)
{
    for (size_t at = 0, length; at < name->length; at += length)
        if (!(length = vxs_utf8_length(name->text + at, name->length - at)))
            return "; the name is not UTF-8, so save this file as UTF-8";
    const bool is_foreign = strchr(name->text, '\\') && !strchr(VXS_PATH_SEPARATORS, '\\');
    return is_foreign ? "; write / between folders" : "";
}

vxs_status vxs_files_include(vxs_file_stack *stack, const vxs_token *name)
{
    vxs_symbol *path, *identity;
    VXS_TRY(resolve(stack, name, &path));
    VXS_TRY(identify(stack->symbols, path->text, &identity));
    if (++stack->includes > VXS_MAX_INCLUDES)
        return fail_limit(stack, name, identity, "includes", VXS_MAX_INCLUDES);
    if (identity->included_once)
        return VXS_OK;
    if (stack->depth > VXS_MAX_INCLUDE_DEPTH)
        return fail_limit(stack, name, identity, "nested includes", VXS_MAX_INCLUDE_DEPTH);

    const size_t room = VXS_MAX_SOURCE_BYTES - stack->bytes;
    vxs_text content = {0};
    vxs_status status = stack->environment->read_file
                            ? stack->environment->read_file(path->text, room, &content)
                            : VXS_ERR_NOT_FOUND;
    if (status == VXS_OK)
        status = vxs_text_status(&content);
    if (status == VXS_ERR_TOO_LARGE || content.length > room)
        status = fail_limit(stack, name, identity, "bytes of source", VXS_MAX_SOURCE_BYTES);
    else if (status == VXS_OK)
        status = vxs_files_open(stack, path->text, vxs_text_string(&content), content.length);
    else if (status == VXS_ERR_NOT_FOUND)
        status = vxs_fail_at(name, "cannot include %s: there is no file %s%s", vxs_spelling(name),
                             path->text, hint_for(name->symbol));
    else if (status != VXS_ERR_NO_MEMORY)
        status = vxs_fail_at(name, "cannot include %s: %s", vxs_spelling(name), vxs_last_error());
    vxs_text_free(&content);
    return status;
}
