#include "device/icd.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"
#include "support/file.h"
#include "support/library.h"

enum { MOST_ICD_BYTES = 4096 };

typedef struct survey {
    size_t count;
    vxs_text *notes; // NULL to count only.
} survey;

static void add_library(survey *s, const char *origin, const char *library)
{
    s->count++;
    vxs_text reason = {0};
    if (s->notes && !vxs_library_open(library, false, &reason))
        vxs_text_format(s->notes, "%s: its driver cannot be loaded: %s\n", origin,
                        vxs_text_string(&reason));
    vxs_text_free(&reason);
}

// Its one line names the library.
static void add_file(survey *s, const char *path)
{
    vxs_text line = {0};
    const bool is_read = vxs_file_read(path, MOST_ICD_BYTES, &line) == VXS_OK;
    if (is_read && line.length && line.data[0] != '\n') {
        line.data[strcspn(line.data, "\n")] = '\0';
        add_library(s, path, line.data);
    } else {
        s->count++;
        if (s->notes)
            vxs_text_format(s->notes, "%s: %s\n", path,
                            is_read ? "it names no library" : vxs_last_error());
    }
    vxs_text_free(&line);
}

static bool is_icd_file(const char *name)
{
    return vxs_path_has_extension(name, ".icd");
}

static void add_folder(survey *s, const char *folder)
{
    vxs_path_list files = {0};
    vxs_folder_list(folder, is_icd_file, &files);
    for (size_t i = 0; i < files.count; i++)
        add_file(s, files.paths[i]);
    vxs_path_list_free(&files);
}

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

// Where ocl-icd looks. Khronos's loader knows only the folder.
static void add_vendors(survey *s)
{
    const char *folder = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *chosen = variable("OCL_ICD_VENDORS", folder);
    vxs_text in_folder = {0};
    vxs_path_join(folder, chosen, &in_folder);
    const char *path = vxs_text_string(&in_folder);
    if (chosen == folder || vxs_path_kind_of(chosen) == VXS_PATH_FOLDER)
        add_folder(s, chosen);
    else if (is_icd_file(chosen))
        add_file(s, vxs_path_kind_of(path) == VXS_PATH_FILE ? path : chosen);
    else
        add_library(s, "OCL_ICD_VENDORS", chosen);
    vxs_text_free(&in_folder);
}

size_t vxs_icd_check(size_t platforms, vxs_text *notes)
{
#ifdef _WIN32
    const bool has_vendor_files = false; // Anybody may create such a folder there.
#else
    const bool has_vendor_files = true;
#endif
    survey counted = {0};
    if (has_vendor_files)
        add_vendors(&counted);
    if (counted.count > platforms)
        add_vendors(&(survey){.notes = notes});
    return counted.count;
}
