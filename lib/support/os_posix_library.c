#define _GNU_SOURCE      // NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT and dladdr().
#define _DARWIN_C_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "support/library.h"

#include <dlfcn.h>

// ISO C has no cast between these, though POSIX makes them alike.
typedef union address {
    void *object;
    vxs_library_fn function;
} address;

vxs_library *vxs_library_open(const char *name, bool is_global, vxs_text *reason)
{
    void *library = dlopen(name, RTLD_LAZY | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!library) {
        const char *words = dlerror();
        vxs_text_add(reason, words ? words : name);
    }
    return library;
}

vxs_library_fn vxs_library_find(vxs_library *library, const char *name)
{
    return (address){.object = dlsym(library ? library : RTLD_DEFAULT, name)}.function;
}

void vxs_library_path(vxs_library_fn function, vxs_text *path)
{
    Dl_info found;
    if (dladdr((address){.function = function}.object, &found) && found.dli_fname)
        vxs_text_add(path, found.dli_fname);
}
