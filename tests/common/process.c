#include "common.h"

#include <stdlib.h>

typedef struct variable {
    const char *name, *value;
} variable;

static void restore(void *what)
{
    const variable *old = what;
    put_variable(old->name, old->value);
}

void set_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    variable *saved = test_memory(sizeof *saved);
    *saved = (variable){name, old ? test_text("%s", old) : NULL};
    at_test_end(restore, saved);
    put_variable(name, value);
}

bool run_program(const char *const argv[])
{
    return wait_for(start_program(argv, NULL, NULL)) == 0;
}
