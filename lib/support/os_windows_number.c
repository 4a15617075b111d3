// msvcrt.dll has no locale for one thread, so the text is given the locale's decimal point instead.
#include "support/number.h"

#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

static double convert(const char *text, size_t *length, bool is_float)
{
    char *stop;
    const double value = is_float ? strtof(text, &stop) : strtod(text, &stop);
    *length = (size_t)(stop - text);
    return value;
}

static double parse(const char *text, const char **end, bool is_float)
{
    // Only the word that may be the number is copied, since the text may be a whole file.
    const char *point = localeconv()->decimal_point;
    size_t word = strspn(text, " \t\n\v\f\r");
    while (text[word] && (strchr("+-.()", text[word]) || vxs_word_length((char[]){text[word], 0})))
        word++;
    const char *dot = memchr(text, '.', word);
    const size_t before = dot ? (size_t)(dot - text) : word;
    vxs_text local = {0};
    vxs_text_append(&local, text, before);
    if (dot) {
        vxs_text_add(&local, point);
        vxs_text_append(&local, dot + 1, word - before - 1);
    }
    size_t length;
    const double value = convert(local.failed ? "" : local.data, &length, is_float);
    vxs_text_free(&local);
    *end = text + (length > before ? length - strlen(point) + 1 : length);
    return value;
}

double vxs_parse_double(const char *text, const char **end)
{
    return parse(text, end, false);
}

float vxs_parse_float(const char *text, const char **end)
{
    return (float)parse(text, end, true);
}
