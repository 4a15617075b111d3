#include "json_query.h"

#include "command.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    const char *text, *at, *wanted;
} reader;

static char found[1 << 16];

static void expect(const reader *r, bool condition)
{
    if (!condition)
        fail_msg("invalid JSON at byte %td of:\n%s", r->at - r->text, r->text);
}

static bool take(reader *r, const char *token)
{
    r->at += strspn(r->at, " \t\r\n");
    const bool matches = strncmp(r->at, token, strlen(token)) == 0;
    r->at += matches ? strlen(token) : 0;
    return matches;
}

static void read_string(reader *r)
{
    expect(r, take(r, "\""));
    for (; *r->at != '"'; r->at++) {
        expect(r, (unsigned char)*r->at >= 0x20);
        if (*r->at != '\\')
            continue;
        r->at++;
        expect(r, *r->at && strchr("\"\\/bfnrtu", *r->at));
        expect(r, *r->at != 'u' || strspn(r->at + 1, "0123456789abcdefABCDEF") >= 4);
    }
    r->at++;
}

static void read_value(reader *r, const char *path);

static void read_members(reader *r, const char *path, bool has_keys)
{
    const char *end = has_keys ? "}" : "]", *dot = *path ? "." : "";
    if (take(r, end))
        return;
    size_t index = 0;
    do {
        char inner[256];
        snprintf(inner, sizeof inner, "%s%s%zu", path, dot, index++);
        if (has_keys) {
            take(r, "");
            const char *key = r->at + 1;
            read_string(r);
            snprintf(inner, sizeof inner, "%s%s%.*s", path, dot, (int)(r->at - key - 1), key);
            expect(r, take(r, ":"));
        }
        read_value(r, inner);
    } while (take(r, ","));
    expect(r, take(r, end));
}

static void read_value(reader *r, const char *path)
{
    take(r, "");
    const char *start = r->at;
    if (*start == '{' || *start == '[') {
        r->at++;
        read_members(r, path, *start == '{');
    } else if (*start == '"') {
        read_string(r);
    } else if (!take(r, "true") && !take(r, "false") && !take(r, "null")) {
        expect(r, isdigit((unsigned char)start[*start == '-']));
        char *end;
        (void)strtod(start, &end);
        r->at = end;
    }
    if (strcmp(path, r->wanted) == 0) {
        expect(r, !*found); // A key may appear once.
        snprintf(found, sizeof found, "%.*s", (int)(r->at - start), start);
    }
}

const char *json_at(const char *text, const char *path)
{
    reader r = {.text = text, .at = text, .wanted = path};
    *found = '\0';
    expect(&r, *text == '{');
    read_value(&r, "");
    take(&r, "");
    expect(&r, !*r.at);
    return found;
}

double json_number_at(const char *text, const char *path)
{
    char *end;
    const double value = strtod(json_at(text, path), &end);
    if (end == found)
        fail_msg("%s is not a number in:\n%s", path, text);
    return value;
}
