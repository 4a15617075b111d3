#include "lang/emit/token_writer.h"

#include "lang/preprocess/lexer.h"

enum { MAX_BLANK_LINES = 8, MAX_PADDED_COLUMN = 200 };

static void break_line(vxs_token_writer *writer)
{
    vxs_text_add(writer->out, "\n");
    writer->line++;
    writer->line_start = writer->out->length;
    writer->previous = NULL;
}

static void finish_line(vxs_token_writer *writer)
{
    const vxs_text *out = writer->out;
    if (out->length > 0 && out->data[out->length - 1] != '\n')
        break_line(writer);
}

void vxs_write_generated(vxs_token_writer *writer)
{
    finish_line(writer);
    vxs_text_add(writer->out, "#line 1 \"<voxslab>\"");
    break_line(writer);
    writer->file = NULL;
}

vxs_token_writer vxs_token_writer_start(vxs_text *out)
{
    vxs_token_writer writer = {.out = out};
    vxs_write_generated(&writer);
    return writer;
}

static void go_to_line(vxs_token_writer *writer, const vxs_token *token)
{
    const int line = token->line > 0 ? token->line : 1; // Other preprocessors write "# 0".
    if (writer->file == token->file && line >= writer->line &&
        line - writer->line <= MAX_BLANK_LINES) {
        while (writer->line < line)
            break_line(writer);
        return;
    }
    finish_line(writer);
    vxs_text_format(writer->out, "#line %d", line);
    if (writer->file != token->file) {
        vxs_text_add(writer->out, " ");
        vxs_quote(token->file, writer->out);
    }
    break_line(writer);
    writer->file = token->file;
    writer->line = line;
}

static bool stands_alone(char character)
{
    return strchr("()[]{},; ", character) != NULL;
}

// Whether `text` can follow the output without becoming part of its last token.
static bool may_touch(const vxs_token_writer *writer, const vxs_token *token, const char *text)
{
    const vxs_text *out = writer->out;
    if (out->length == writer->line_start)
        return true;
    const vxs_token *previous = writer->previous;
    if (token->follows_space)
        return false;
    return stands_alone(out->data[out->length - 1]) || stands_alone(text[0]) ||
           (text == vxs_spelling(token) && previous && previous + 1 == token &&
            previous->column > 0 &&
            (size_t)previous->column + previous->symbol->length == (size_t)token->column);
}

void vxs_write_at(vxs_token_writer *writer, const vxs_token *token, const char *text)
{
    go_to_line(writer, token);
    const size_t column = writer->out->length - writer->line_start + 1;
    if (token->column <= MAX_PADDED_COLUMN && column < (size_t)token->column)
        vxs_text_format(writer->out, "%*s", token->column - (int)column, "");
    else if (!may_touch(writer, token, text))
        vxs_text_add(writer->out, " ");
    vxs_text_add(writer->out, text);
    writer->previous = NULL;
}

void vxs_write_directive(vxs_token_writer *writer, const vxs_token *token, const char *text)
{
    finish_line(writer);
    go_to_line(writer, token);
    vxs_text_add(writer->out, text);
    break_line(writer);
}

void vxs_write_token(vxs_token_writer *writer, const vxs_token *token)
{
    if (token->kind == VXS_TOKEN_PRAGMA) {
        vxs_write_directive(writer, token, vxs_spelling(token));
    } else {
        vxs_write_at(writer, token, vxs_spelling(token));
        writer->previous = token;
    }
}
