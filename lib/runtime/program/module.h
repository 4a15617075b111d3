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
    vxs_variant variant; // A plain kernel has only `checked`.
    vxs_program program; // Empty for an unchecked plain kernel, which is in the module's.
    vxs_entry entry;
    vxs_watchdog_timing timing;
    uint64_t run_number; // Of the run whose constant arguments it has, so they are set only once.
    bool is_trial;       // Tried and not chosen, so not worth a slow save to the cache.
    bool decides_plan;   // By its spills, so the next start needs it even if it never runs.
} vxs_compiled_kernel;

// A file as the preprocessor read it.
typedef struct vxs_source_file {
    struct vxs_source_file *next;
    vxs_source_file_info info;
    char strings[];
} vxs_source_file;

// Where a module came from, and what it takes to read it again.
typedef struct vxs_module_source {
    vxs_text path, absolute; // As given, and with the folder that was current then.
    vxs_text origin;         // Without links, or the name that a string was given.
    vxs_text text;           // Has no data if the file itself can be read again.
    vxs_source_file *files;  // Itself, and then what it includes.
} vxs_module_source;

typedef struct vxs_module {
    struct vxs_module *next;
    char *name; // Without folder or ".cl".
    vxs_module_source source;
    vxs_unit *unit;
    vxs_digest digest;         // Of its text, with includes and macros expanded.
    vxs_digest refused_digest; // Of the latest new version that did not compile,
    vxs_text refusal;          // and why not.
    vxs_function_info *infos;
    bool *has_warned_of_step; // For each function.
    size_t function_count;
    vxs_program program; // The whole file. Built for a plain kernel, or to check it.
    vxs_compiled_kernel *compiled;
    bool is_built_in; // The library's own: it gets no advice on its source, and no fast maths.
    struct vxs_tuning_record *records;
} vxs_module;

// Reads the source. `path` is for messages and includes.
vxs_status vxs_module_create(vxs_device *device, const char *path, const char *origin,
                             const vxs_text *source, bool is_built_in, vxs_module **out);
void vxs_module_destroy(vxs_module *module);

// These take a list, linked by `next`.
void vxs_modules_destroy(vxs_module **list);
vxs_module *vxs_module_named(vxs_module *list, const char *name);

// Whether they hold the same code. `a` may be NULL.
bool vxs_module_is_same(const vxs_module *a, const vxs_module *b);

// Caches the binaries that had to wait for a launch. The devices must be idle.
void vxs_module_save(vxs_module *module);

// Has the vendor compile the whole file to find its faults now, unless it has passed before.
vxs_status vxs_module_check(vxs_device *device, vxs_module *module);

// Logs the likely slips in its source.
void vxs_module_warn(const vxs_device *device, const vxs_module *module);

// Builds on first use. The module owns the result.
vxs_status vxs_module_build(vxs_device *device, vxs_module *module, const vxs_function *function,
                            const vxs_variant *variant, vxs_compiled_kernel **out);

// The length of a file's name without ".cl", in any letter case.
size_t vxs_stem_length(const char *file_name);
