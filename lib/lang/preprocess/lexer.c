#include "lang/preprocess/lexer.h"

enum { END = -1 };

// A position in the text. It never rests on a backslash-newline.
typedef struct cursor {
    const char *at, *end, *line_start;
    int line;
} cursor;

typedef struct lexer {
    cursor place;
    vxs_text spelling;
} lexer;

static size_t line_break_length(const char *at, const char *end)
{
    if (at == end || (*at != '\n' && *at != '\r'))
        return 0;
    return *at == '\r' && end - at > 1 && at[1] == '\n' ? 2 : 1;
}

static void start_line(cursor *place, const char *at)
{
    place->at = place->line_start = at;
    place->line++;
}

// As in GCC and Clang, unseen blanks may follow the backslash.
static void skip_splices(cursor *place)
{
    while (place->at < place->end && *place->at == '\\') {
        const char *after = place->at + 1;
        while (after < place->end && (*after == ' ' || *after == '\t'))
            after++;
        const size_t length = line_break_length(after, place->end);
        if (length == 0)
            return;
        start_line(place, after + length);
    }
}

static int current(const cursor *place)
{
    if (place->at == place->end)
        return END;
    return *place->at == '\r' ? '\n' : (unsigned char)*place->at;
}

static void advance(cursor *place)
{
    const size_t length = line_break_length(place->at, place->end);
    if (length)
        start_line(place, place->at + length);
    else if (place->at < place->end)
        place->at++;
    skip_splices(place);
}

static int following(cursor place)
{
    advance(&place);
    return current(&place);
}

static bool accept(cursor *place, const char *text)
{
    if (current(place) != (unsigned char)*text)
        return false;
    cursor ahead = *place;
    for (; *text; text++, advance(&ahead)) {
        if (current(&ahead) != (unsigned char)*text)
            return false;
    }
    *place = ahead;
    return true;
}

// Also accepts byte-order marks, Unicode spaces and Ctrl-Z, which editors and web pages leave
// behind.
static bool accept_blank(cursor *place)
{
    static const char *const wide_ones[] = {
        u8"\u00a0", u8"\u2000", u8"\u2001", u8"\u2002", u8"\u2003", u8"\u2004",
        u8"\u2005", u8"\u2006", u8"\u2007", u8"\u2008", u8"\u2009", u8"\u200a",
        u8"\u200b", u8"\u202f", u8"\u205f", u8"\u2060", u8"\u3000", u8"\ufeff"};
    const int c = current(place);
    if (c == ' ' || c == '\t' || c == '\v' || c == '\f' || c == 0x1a) {
        advance(place);
        return true;
    }
    for (size_t i = 0; c >= 0x80 && i < VXS_LENGTH(wide_ones); i++)
        if (accept(place, wide_ones[i]))
            return true;
    return false;
}

static vxs_status skip_comment(cursor *place, const vxs_token *start)
{
    while (!accept(place, "*/")) {
        if (current(place) == END)
            return vxs_fail_at(start, "this comment is never closed");
        advance(place);
    }
    return VXS_OK;
}

static vxs_status skip_space(cursor *place, vxs_token *token)
{
    for (;; token->follows_space = true) {
        token->line = place->line;
        if (accept(place, "\n")) {
            token->starts_line = true;
        } else if (accept(place, "/*")) {
            VXS_TRY(skip_comment(place, token));
        } else if (accept(place, "//")) {
            while (current(place) != END && current(place) != '\n')
                advance(place);
        } else if (!accept_blank(place)) {
            return VXS_OK;
        }
    }
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool at_name_character(cursor place)
{
    const int c = current(&place);
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '$' || (c >= 0x80 && !accept_blank(&place));
}

static void take(lexer *lex)
{
    vxs_text_append(&lex->spelling, lex->place.at, 1);
    advance(&lex->place);
}

static vxs_token_kind take_number(lexer *lex)
{
    while (at_name_character(lex->place) || current(&lex->place) == '.') {
        const int c = current(&lex->place);
        take(lex);
        const int sign = current(&lex->place);
        if ((c == 'e' || c == 'E' || c == 'p' || c == 'P') && (sign == '+' || sign == '-'))
            take(lex);
    }
    return VXS_TOKEN_NUMBER;
}

static vxs_token_kind take_literal(lexer *lex, int quote)
{
    take(lex);
    for (bool escaped = false;;) {
        const int c = current(&lex->place);
        if (c == END || c == '\n')
            return VXS_TOKEN_STRAY;
        take(lex);
        if (c == quote && !escaped)
            return quote == '"' ? VXS_TOKEN_STRING : VXS_TOKEN_CHARACTER;
        escaped = c == '\\' && !escaped;
    }
}

static vxs_token_kind take_punctuator(lexer *lex)
{
    // Longest first. A digraph gets its usual spelling.
    static const char *const long_ones[][2] = {
        {"%:%:", "##"}, {"..."},     {"<<="},     {">>="},     {"->"},      {"++"}, {"--"}, {"<<"},
        {">>"},         {"<="},      {">="},      {"=="},      {"!="},      {"&&"}, {"||"}, {"*="},
        {"/="},         {"%="},      {"+="},      {"-="},      {"&="},      {"^="}, {"|="}, {"##"},
        {"<:", "["},    {":>", "]"}, {"<%", "{"}, {"%>", "}"}, {"%:", "#"},
    };
    const int c = current(&lex->place);
    for (size_t i = 0; i < VXS_LENGTH(long_ones); i++) {
        if (c == long_ones[i][0][0] && accept(&lex->place, long_ones[i][0])) {
            vxs_text_add(&lex->spelling, long_ones[i][long_ones[i][1] ? 1 : 0]);
            return VXS_TOKEN_PUNCTUATOR;
        }
    }
    take(lex);
    return strchr("[](){}.&*+-~!/%<>^|?:;=,#", c) ? VXS_TOKEN_PUNCTUATOR : VXS_TOKEN_STRAY;
}

static vxs_token_kind take_token(lexer *lex)
{
    const int c = current(&lex->place);
    if (c == END)
        return VXS_TOKEN_END;
    if (is_digit(c) || (c == '.' && is_digit(following(lex->place))))
        return take_number(lex);
    if (c == '"' || c == '\'')
        return take_literal(lex, c);
    if (!at_name_character(lex->place))
        return take_punctuator(lex);
    while (at_name_character(lex->place))
        take(lex);
    return VXS_TOKEN_NAME;
}

static vxs_status lex_all(lexer *lex, vxs_symbols *symbols, const char *file, vxs_tokens *out)
{
    for (bool first = true;; first = false) {
        vxs_token token = {.file = file, .starts_line = first};
        VXS_TRY(skip_space(&lex->place, &token));
        token.column = (int)(lex->place.at - lex->place.line_start) + 1;
        lex->spelling.length = 0;
        token.kind = (uint8_t)take_token(lex);
        if (token.kind == VXS_TOKEN_END) {
            token.starts_line = true;
            return vxs_tokens_add(out, &token);
        }
        VXS_TRY(vxs_text_status(&lex->spelling));
        VXS_TRY(vxs_intern(symbols, lex->spelling.data, lex->spelling.length, &token.symbol));
        VXS_TRY(vxs_tokens_add(out, &token));
    }
}

static vxs_status check_encoding(cursor place, const char *file)
{
    vxs_token where = {.file = file, .line = place.line};
    const char *nul = memchr(place.at, 0, (size_t)(place.end - place.at));
    if (accept(&place, "\xff\xfe") || accept(&place, "\xfe\xff"))
        return vxs_fail_at(&where, "the file is UTF-16 or UTF-32; save it as UTF-8");
    if (!nul)
        return VXS_OK;
    while (place.at < nul)
        advance(&place);
    where.line = place.line;
    return vxs_fail_at(&where, "a NUL byte: the file is binary or UTF-16; save it as UTF-8");
}

vxs_status vxs_lex(vxs_symbols *symbols, const char *file, int line, const char *text,
                   size_t length, vxs_tokens *out)
{
    lexer lex = {.place = {.at = text, .end = text + length, .line_start = text, .line = line}};
    VXS_TRY(check_encoding(lex.place, file));
    if (accept(&lex.place, "\xef\xbb\xbf"))
        lex.place.line_start = lex.place.at;
    skip_splices(&lex.place);
    const vxs_status status = lex_all(&lex, symbols, file, out);
    vxs_text_free(&lex.spelling);
    return status;
}

// Other non-ASCII characters may be letters, so they are left to the driver's compiler.
vxs_status vxs_check_characters(const vxs_token *token)
{
    static const char *const lookalikes[][2] = {
        {u8"\u2010\u2011\u2012\u2013\u2014\u2212", "-"},
        {u8"\u2018\u2019\u201a\u2032", "'"},
        {u8"\u201c\u201d\u201e\u00ab\u00bb", "\""},
        {u8"\u00d7\u2217\u22c5", "*"},
        {u8"\u00f7\u2044\u2215", "/"},
        {u8"\u2264", "<="},
        {u8"\u2265", ">="},
        {u8"\u2260", "!="},
        {u8"\u2026", "..."},
    };
    if (token->kind != VXS_TOKEN_NAME && token->kind != VXS_TOKEN_NUMBER)
        return VXS_OK;
    const char *at = token->symbol->text, *end = at + token->symbol->length;
    for (size_t length; at < end; at += length) {
        if (!(length = vxs_utf8_length(at, (size_t)(end - at))))
            return vxs_fail_at(token,
                               "byte 0x%02x is not UTF-8; remove it, or save the file as UTF-8",
                               (unsigned char)*at);
        char character[5] = {0};
        memcpy(character, at, length);
        if (length > 1 && strstr(u8"\u00ad\u200e\u200f\u2028\u2029", character))
            return vxs_fail_at(token, "'%s' holds an invisible character; type the line again",
                               vxs_spelling(token));
        for (size_t i = 0; length > 1 && i < VXS_LENGTH(lookalikes); i++)
            if (strstr(lookalikes[i][0], character))
                return vxs_fail_at(token, "%s is a typographic character; type %s instead",
                                   character, lookalikes[i][1]);
    }
    return VXS_OK;
}

unsigned vxs_digit_value(int character)
{
    if (is_digit(character))
        return (unsigned)(character - '0');
    const int lower = character | 0x20;
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

// `*at` is just past a backslash, and before `end`.
static char read_escape(const char **at, const char *end)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const bool hexadecimal = **at == 'x';
    if (!hexadecimal && vxs_digit_value(**at) >= 8) {
        const char *letter = memchr(letters, *(*at)++, sizeof letters - 1);
        return *(letter ? &meanings[letter - letters] : *at - 1);
    }
    const unsigned base = hexadecimal ? 16 : 8;
    unsigned value = 0;
    *at += hexadecimal;
    for (int digits = 0; *at < end && vxs_digit_value(**at) < base && (hexadecimal || digits < 3);
         digits++)
        value = value * base + vxs_digit_value(*(*at)++);
    return (char)value;
}

void vxs_unescape(const char *text, size_t length, vxs_text *out)
{
    for (const char *end = text + length; text < end;) {
        char byte = *text++;
        if (byte == '\\' && text < end)
            byte = read_escape(&text, end);
        vxs_text_append(out, &byte, 1);
    }
}

void vxs_quote(const char *text, vxs_text *out)
{
    vxs_text_add(out, "\"");
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte > '~' || strchr("\"\\?", byte)) // '?' could start a trigraph.
            vxs_text_format(out, "\\%03o", byte);
        else
            vxs_text_append(out, text, 1);
    }
    vxs_text_add(out, "\"");
}
