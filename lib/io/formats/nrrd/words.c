// Parses the words, strings, numbers and vectors that make up the values of NRRD's fields.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

// Larger numbers are refused, so that squaring a length or changing its unit cannot overflow.
#define MAX_NUMBER 1e100

static const char blanks[] = " \t";

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text)
{
    return text + strspn(text, blanks);
}

bool vxs_nrrd_spells(const char *text, size_t length, const char *spellings)
{
    char squeezed[48];
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        if (used == sizeof squeezed - 1)
            return false;
        if (!is_blank(text[i]))
            squeezed[used++] = text[i];
    }
    squeezed[used] = '\0';

    while (*spellings) {
        char spelling[sizeof squeezed];
        for (used = 0; *spellings && *spellings != '|'; spellings++) {
            if (*spellings != ' ')
                spelling[used++] = *spellings;
        }
        spelling[used] = '\0';
        if (vxs_equals_ignoring_case(squeezed, spelling))
            return true;
        spellings += *spellings == '|';
    }
    return false;
}

char *vxs_nrrd_trim(char *text)
{
    text = skip_blanks(text);
    for (size_t length = strlen(text); length > 0 && is_blank(text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

char *vxs_nrrd_take_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\n");
    *text = end + (*end == '\n');
    while (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    return vxs_nrrd_trim(line);
}

void vxs_nrrd_cut_comment(char *text)
{
    bool is_quoted = false;
    for (char before = ' '; *text; before = *text++) {
        is_quoted ^= *text == '"' && before != '\\';
        if (*text == '#' && !is_quoted && is_blank(before)) {
            *text = '\0';
            return;
        }
    }
}

bool vxs_nrrd_take_word(char **text, const char **word)
{
    char *start = skip_blanks(*text), *end = start + strcspn(start, blanks);
    *text = skip_blanks(end);
    *word = start;
    *end = '\0';
    return end > start;
}

// The only escape is \", so any other backslash stands for itself.
bool vxs_nrrd_take_quoted(char **text, const char **string)
{
    char *from = skip_blanks(*text), *to = from;
    if (*from != '"')
        return vxs_nrrd_take_word(text, string);
    *string = to;
    for (from++; *from != '"'; from++) {
        if (!*from)
            return false;
        from += from[0] == '\\' && from[1] == '"';
        *to++ = *from;
    }
    *to = '\0';
    *text = skip_blanks(from + 1);
    return true;
}

bool vxs_nrrd_take_integer(char **text, int64_t *value)
{
    char *start = skip_blanks(*text), *digits = start + (*start == '-' || *start == '+');
    char *end = digits + strspn(digits, "0123456789");
    if (end == digits || (*end && !is_blank(*end)))
        return false;
    *value = strtoll(start, NULL, 10); // Saturates.
    *text = skip_blanks(end);
    return true;
}

double vxs_nrrd_parse_double(const char *text, const char **end)
{
    static const char *const names[] = {"#INF", "#IND", "#QNAN", "#SNAN"};
    const double value = vxs_parse_double(text, end);
    for (size_t i = 0; **end == '#' && fabs(value) == 1 && i < VXS_LENGTH(names); i++) {
        if (!vxs_starts_ignoring_case(*end, names[i]))
            continue;
        *end += strlen(names[i]);
        *end += strspn(*end, "0"); // printf() pads them as it does digits.
        if (vxs_starts_ignoring_case(*end, "e+0"))
            *end += 2 + strspn(*end + 2, "0");
        return i == 0 ? value * INFINITY : NAN;
    }
    return value;
}

static bool take_component(char **text, double *value)
{
    const char *end;
    *value = vxs_nrrd_parse_double(*text, &end);
    const bool is_number = end > *text;
    *text += end - *text;
    return is_number && !(fabs(*value) > MAX_NUMBER);
}

bool vxs_nrrd_take_number(char **text, double *value)
{
    if (!take_component(text, value) || (**text && !is_blank(**text)))
        return false;
    *text = skip_blanks(*text);
    return true;
}

// A vector of NaNs is read as "none".
bool vxs_nrrd_take_vector(char **text, nrrd_vector *vector)
{
    *vector = (nrrd_vector){0};
    char *at = skip_blanks(*text);
    if (*at != '(') {
        const char *word;
        return vxs_nrrd_take_word(text, &word) && vxs_equals_ignoring_case(word, "none");
    }
    unsigned nans = 0;
    do {
        at++;
        if (vector->length == NRRD_MAX_AXES || !take_component(&at, &vector->at[vector->length]))
            return false;
        nans += isnan(vector->at[vector->length++]) != 0;
        at = skip_blanks(at);
    } while (*at == ',');
    if (*at != ')' || (nans > 0 && nans < vector->length))
        return false;
    if (nans > 0)
        *vector = (nrrd_vector){0};
    *text = skip_blanks(at + 1);
    return true;
}
