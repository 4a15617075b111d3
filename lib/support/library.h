// Shared libraries that are opened at run time.
#pragma once

#include "support/text.h"

typedef struct vxs_library vxs_library;
typedef void (*vxs_library_fn)(void);

// Returns NULL if the library cannot be loaded, and appends the system's message to `reason`. A
// library is never unloaded, since few drivers survive that. `is_global` is RTLD_GLOBAL.
vxs_library *vxs_library_open(const char *name, bool is_global, vxs_text *reason);

// NULL if there is no such function. A NULL `library` searches what the process has linked or
// preloaded, which finds nothing on Windows.
vxs_library_fn vxs_library_find(vxs_library *library, const char *name);

// Appends the path of the file that holds a function.
void vxs_library_path(vxs_library_fn function, vxs_text *path);
