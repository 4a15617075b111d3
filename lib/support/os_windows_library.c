#include "support/os_windows.h"

#include <stdlib.h>

#include "support/library.h"

// A bare name is looked for beside the program, in System32, and where the host has said with
// AddDllDirectory(). Not in the current folder or on the PATH, where anybody may have put it.
vxs_library *vxs_library_open(const char *name, bool is_global, vxs_text *reason)
{
    (void)is_global;
    const bool is_bare = vxs_path_name(name) == name;
    wchar_t *wide = is_bare ? vxs_windows_wide(name) : vxs_windows_path(name);
    const DWORD places =
        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (is_bare ? 0 : LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); // A damaged file would open a dialog.
    HMODULE library = wide ? LoadLibraryExW(wide, NULL, places) : NULL;
    if (!library)
        vxs_text_format(reason, "%s: %s", name, vxs_os_error_text(vxs_windows_error()).text);
    SetThreadErrorMode(mode, NULL);
    vxs_windows_free(wide);
    return (vxs_library *)library;
}

// Windows has no global symbol scope. Opening a DLL by name finds the copy that is already loaded.
vxs_library_fn vxs_library_find(vxs_library *library, const char *name)
{
    return library ? (vxs_library_fn)GetProcAddress((HMODULE)library, name) : NULL;
}

void vxs_library_path(vxs_library_fn function, vxs_text *path)
{
    const union {
        vxs_library_fn function;
        const wchar_t *object;
    } address = {function};
    wchar_t *name = calloc(VXS_MOST_WIDE_CHARACTERS, sizeof *name);
    HMODULE library;
    if (name &&
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                               GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                           address.object, &library) &&
        GetModuleFileNameW(library, name, VXS_MOST_WIDE_CHARACTERS))
        vxs_windows_narrow(name, path);
    free(name);
}
