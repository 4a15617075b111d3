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

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}
