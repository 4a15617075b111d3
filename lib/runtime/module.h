// A loaded .cl file, and the programs that have been built from it.
#pragma once

#include "device/entry.h"
#include "lang/variant.h"

// A function that is ready to launch.
typedef struct vxs_built {
    struct vxs_built *next;
    const vxs_function *function;
    vxs_variant variant; // Zeros for a plain kernel.
    cl_program program;  // NULL for a plain kernel, which is in the module's.
    vxs_entry entry;
    uint64_t holder; // The launcher whose arguments are set, so that it need not set them again.
} vxs_built;

// The start of a malloc'd record that lives as long as its module.
struct vxs_choice_link {
    struct vxs_choice_link *next;
};

typedef struct vxs_module {
    struct vxs_module *next;
    char *name;   // Without folder or ".cl".
    char *origin; // The resolved path, or the name that a string was given.
    vxs_unit *unit;
    vxs_digest digest; // Of its text, with includes and macros expanded.
    vxs_function_info *infos;
    size_t function_count;
    cl_program program;
    vxs_built *built;
    struct vxs_choice_link *choices;
} vxs_module;

// Reads the source. `path` is for messages and includes.
vxs_status vxs_module_create(vxs_device *device, const char *path, const char *origin,
                             const vxs_text *source, vxs_module **out);
void vxs_module_destroy(vxs_module *module);

// Has the vendor compile the whole file, to find its faults now.
vxs_status vxs_module_check(vxs_device *device, vxs_module *module);

// Builds on first use. `variant` is NULL for a plain kernel. The module owns the result.
vxs_status vxs_module_build(vxs_device *device, vxs_module *module, const vxs_function *function,
                            const vxs_variant *variant, vxs_built **out);

// The length of a file's name without ".cl", in any letter case.
size_t vxs_stem_length(const char *file_name);
