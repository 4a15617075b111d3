// Reads source from memory, as the file "dir/t.cl".
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lang/emit/emit.h"

typedef struct text_pair {
    const char *given, *wanted;
} text_pair;

// Serves a few headers, and keeps the latest warning in `last_warning`.
extern const vxs_lang_environment test_reader;
extern char last_warning[256];

vxs_unit *read_unit(const char *source);

// From common/. Its header cannot be included, since it has another assert_refused().
void assert_contains(const char *text, const char *part);

// The source is faulty, and the message holds `part`.
void assert_refused(const char *source, const char *part);
void assert_all_refused(const text_pair *cases, size_t count);

// The text that runs the file's first stencil holds `part`, once its white space is removed.
void assert_emits(const char *source, const char *part);

void add_repeated(vxs_text *text, const char *part, int count);
