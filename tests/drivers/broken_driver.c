// A driver that ends or stops the process when the loader first calls it. $BROKEN_DRIVER says how.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *clGetExtensionFunctionAddress(const char *name);

void *clGetExtensionFunctionAddress(const char *name)
{
    (void)name;
    const char *fault = getenv("BROKEN_DRIVER");
    if (!fault || strcmp(fault, "exit") == 0)
        exit(0);
    if (strcmp(fault, "crash") == 0)
        abort();
    for (;;)
        pause();
}
