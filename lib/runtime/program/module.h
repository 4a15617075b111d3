// A loaded .cl file, and the programs that have been built from it.
#pragma once

#include "device/entry.h"
#include "device/program.h"
#include "lang/emit/variant.h"
#include "plan/watchdog.h"

// A function that is ready to launch.
typedef struct vxs_compiled_kernel {
    struct vxs_compiled_kernel *next;
    vxs_device *device;
    const vxs_function *function;
    vxs_variant variant; // For a plain kernel, only `checked` is set.
    vxs_program program; // Empty for an unchecked plain kernel, which uses the module's program.
    vxs_entry entry;
    vxs_watchdog_timing timing;
    // The run for which its constant arguments were last set. Later launches in that run skip them.
    uint64_t run_number;
    // It has run only for tuning, so it is not worth a slow save to the cache.
    bool is_trial;
    // Planning looked at its register spills, so it is cached even if it never runs.
    bool decides_plan;
} vxs_compiled_kernel;

// A file as the preprocessor read it.
typedef struct vxs_source_file {
    struct vxs_source_file *next;
    vxs_source_file_info info;
    char strings[];
} vxs_source_file;

// Where a module came from, and what it takes to read it again.
typedef struct vxs_module_source {
    vxs_text path, absolute; // As given, and made absolute when it was loaded.
    vxs_text origin;         // With symbolic links resolved; for a string, the name it was given.
    vxs_text text;           // Kept only for a source that cannot be read again, such as a string.
    vxs_source_file *files;  // The file itself, and then the files that it includes.
} vxs_module_source;

// What the log has been told of a function. Many kernels may be made from it, and it is said once.
typedef struct vxs_logged {
    bool has_warned_of_step;
    const char *obstacle; // Why it last had to run the direct schedule.
} vxs_logged;

typedef struct vxs_module {
    struct vxs_module *next;
    char *name; // Without folder or ".cl".
    vxs_module_source source;
    vxs_unit *unit;
    vxs_digest digest;         // Of its text, with includes and macros expanded.
    vxs_digest refused_digest; // Of the latest reloaded version that failed to compile.
    vxs_text refusal;          // The error message for that version.
    vxs_function_info *infos;
    vxs_logged *logged; // For each function.
    size_t function_count;
    vxs_program program; // The whole file. Built for a plain kernel, or to check it.
    vxs_compiled_kernel *compiled;
    // It is the library's own, so it gets neither warnings nor fast maths.
    bool is_built_in;
    struct vxs_tuning_record *records;
} vxs_module;

// Parses the source. `path` is used in messages and to find included files.
vxs_status vxs_module_create(vxs_device *device, const char *path, const char *origin,
                             const vxs_text *source, bool is_built_in, vxs_module **out);
void vxs_module_destroy(vxs_module *module);

// These take a list, linked by `next`.
void vxs_modules_destroy(vxs_module **list);
vxs_module *vxs_module_named(vxs_module *list, const char *name);

// Whether they hold the same code. `a` may be NULL.
bool vxs_module_is_same(const vxs_module *a, const vxs_module *b);

// Saves binaries to the cache on drivers that finish compiling only at the first launch. The
// devices must be idle.
void vxs_module_save(vxs_module *module);

// Compiles the whole file to report its errors now, unless the cache says that it has compiled
// before.
vxs_status vxs_module_check(vxs_device *device, vxs_module *module);

// Logs the warnings about likely mistakes in the source.
void vxs_module_warn(const vxs_device *device, const vxs_module *module);

// Builds on first use. The module owns the result.
vxs_status vxs_module_build(vxs_device *device, vxs_module *module, const vxs_function *function,
                            const vxs_variant *variant, vxs_compiled_kernel **out);

// The length of a file's name without ".cl", in any letter case.
size_t vxs_stem_length(const char *file_name);

static inline vxs_logged *vxs_module_logged(vxs_module *module, const vxs_function *function)
{
    return &module->logged[function - vxs_unit_function(module->unit, 0)];
}
