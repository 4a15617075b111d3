// Shared libraries that are opened at run time.
#pragma once

#include "support/text.h"

typedef struct vxs_library vxs_library;
typedef void (*vxs_library_fn)(void);

// NULL if the system cannot load it; `reason` then gets the system's words. It stays loaded, since
// few drivers survive being unloaded. The functions of a global one are also the process's.
vxs_library *vxs_library_open(const char *name, bool is_global, vxs_text *reason);

// NULL if there is no such function. A NULL `library` means those that the process has linked or
// preloaded, on systems that have one scope for them.
vxs_library_fn vxs_library_find(vxs_library *library, const char *name);

// Appends the path of the file that holds a function.
void vxs_library_path(vxs_library_fn function, vxs_text *path);
