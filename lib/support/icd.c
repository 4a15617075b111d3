#include "support/icd.h"

#include <stdlib.h>
#include <string.h>

#include "support/file.h"

#if defined(_WIN32) || defined(__APPLE__)
const bool vxs_icd_has_files = false;
#else
const bool vxs_icd_has_files = true;
#endif

enum { MOST_ICD_BYTES = 4096 };

// An .icd file has one line, which names the driver's library.
static void visit_file(const char *path, vxs_icd_fn visit, void *user)
{
    vxs_text line = {0};
    const bool is_read = vxs_file_read(path, MOST_ICD_BYTES, &line) == VXS_OK;
    const bool names_library = is_read && line.length && line.data[0] != '\n';
    if (names_library)
        line.data[strcspn(line.data, "\n")] = '\0';
    else if (is_read)
        vxs_error_format("it names no library");
    visit(user, path, names_library ? line.data : NULL);
    vxs_text_free(&line);
}

static bool is_icd_file(const char *name)
{
    return vxs_path_has_extension(name, ".icd");
}

static void visit_folder(const char *folder, vxs_icd_fn visit, void *user)
{
    vxs_path_list files = {0};
    vxs_folder_list(folder, is_icd_file, &files);
    for (size_t i = 0; i < files.count; i++)
        visit_file(files.paths[i], visit, user);
    vxs_path_list_free(&files);
}

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

// Looks where ocl-icd does. Khronos's loader takes only a folder.
void vxs_icd_visit(vxs_icd_fn visit, void *user)
{
    if (!vxs_icd_has_files)
        return;
    const char *folder = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *chosen = variable("OCL_ICD_VENDORS", folder);
    vxs_text in_folder = {0};
    vxs_path_join(folder, chosen, &in_folder);
    const char *path = vxs_text_string(&in_folder);
    if (chosen == folder || vxs_path_kind_of(chosen) == VXS_PATH_FOLDER)
        visit_folder(chosen, visit, user);
    else if (is_icd_file(chosen))
        visit_file(vxs_path_kind_of(path) == VXS_PATH_FILE ? path : chosen, visit, user);
    else
        visit(user, "OCL_ICD_VENDORS", chosen);
    vxs_text_free(&in_folder);
}
