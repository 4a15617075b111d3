#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct action {
    struct action *earlier;
    void (*undo)(void *what);
    void *what;
} action;

static action *undoings, *blocks;

static void push(action **stack, void (*undo)(void *what), void *what)
{
    action *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (action){*stack, undo, what};
    *stack = added;
}

static void unwind(action **stack)
{
    for (action *latest; (latest = *stack); free(latest)) {
        *stack = latest->earlier;
        latest->undo(latest->what);
    }
}

void at_test_end(void (*undo)(void *what), void *what)
{
    push(&undoings, undo, what);
}

void *test_memory(size_t bytes)
{
    void *block = calloc(bytes, 1);
    assert_non_null(block);
    push(&blocks, free, block);
    return block;
}

char *test_text(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t capacity = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = test_memory(capacity);
    va_start(args, format);
    vsnprintf(text, capacity, format, args);
    va_end(args);
    return text;
}

int clean_up(void **state)
{
    (void)state;
    unwind(&undoings);
    unwind(&blocks);
    return 0;
}

void skip_because(const char *reason)
{
    printf("# Skipping: %s\n", reason);
    skip();
}

void skip_on_windows(const char *reason)
{
    if (IS_WINDOWS)
        skip_because(reason);
}

void skip_unless_full(void)
{
    const char *full = getenv("VOXSLAB_TEST_FULL");
    if (!full || !*full)
        skip_because("it is slow; set VOXSLAB_TEST_FULL=1");
}

// POSIX's nrand48(), which Windows lacks.
uint32_t random_below(uint64_t *seed, uint32_t count)
{
    *seed = (*seed * 0x5deece66d + 11) & 0xffffffffffff;
    return (uint32_t)(*seed >> 17) % count;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}
