#include "io/formats/common/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/formats/foreign.h"

static const vxs_format *const formats[] = {
    &vxs_format_npy, &vxs_format_nifti, &vxs_format_nrrd,
    &vxs_format_vtk, &vxs_format_tiff,  &vxs_format_nifti_pair,
    &vxs_format_raw, &vxs_format_png,   NULL,
};

enum { LIST_SIZE = 256 };

static const char *list_extensions(bool for_writing, char list[LIST_SIZE])
{
    list[0] = '\0';
    for (size_t i = 0; formats[i]; i++) {
        if (for_writing ? !formats[i]->create : !formats[i]->open)
            continue;
        for (size_t e = 0; formats[i]->extensions[e]; e++) {
            const char *extension = formats[i]->extensions[e];
            const size_t used = strlen(list);
            (void)snprintf(list + used, LIST_SIZE - used, "%s%s", used ? ", " : "", extension);
        }
    }
    return list;
}

static const vxs_format *match_extension(const char *path, size_t *length)
{
    for (size_t i = 0; formats[i]; i++) {
        for (size_t e = 0; formats[i]->extensions[e]; e++) {
            const char *extension = formats[i]->extensions[e];
            if (vxs_path_has_extension(path, extension)) {
                *length = strlen(extension);
                return formats[i];
            }
        }
    }
    return NULL;
}

size_t vxs_path_extension_length(const char *path)
{
    size_t length;
    return path && match_extension(path, &length) ? length : 0;
}

const char *vxs_path_format(const char *path)
{
    size_t length;
    const vxs_format *format = path ? match_extension(path, &length) : NULL;
    return format ? format->name : NULL;
}

vxs_status vxs_format_by_extension(const char *path, const vxs_format **format)
{
    size_t length;
    char list[LIST_SIZE];
    *format = match_extension(path, &length);
    if (!*format || !(*format)->create)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                           "the extension names no format to write; use one of %s",
                           list_extensions(true, list));
    return VXS_OK;
}

static bool is_entry(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

vxs_status vxs_format_for_folder(const char *path, const vxs_format **format)
{
    *format = &vxs_format_tiff;
    vxs_path_list entries = {0};
    const vxs_status status = vxs_os_check(vxs_folder_list(path, is_entry, &entries), path, "list");
    const vxs_foreign_format *found = vxs_foreign_find(path, NULL);
    bool has_ours = false;
    for (size_t i = 0; status == VXS_OK && i < entries.count && !has_ours; i++) {
        const char *entry = entries.paths[i];
        size_t length;
        const vxs_format *named = match_extension(entry, &length);
        has_ours = named && named->recognises && named != &vxs_format_nifti_pair;
        // DICOM files often have no extension, so the content of one file is checked too.
        const vxs_foreign_format *own = i == entries.count / 2 ? vxs_foreign_find_in_file(entry)
                                                               : vxs_foreign_find(entry, NULL);
        // Prefer the data's format to that of a preview or an archive.
        if (own && (!found || own < found))
            found = own;
    }
    vxs_path_list_free(&entries);
    return status == VXS_OK && found && !has_ours
               ? vxs_foreign_refuse(path, "holds files in", found)
               : status;
}

vxs_status vxs_format_by_content(const char *path, vxs_byte_source *source,
                                 const vxs_format **format)
{
    unsigned char head[VXS_FORMAT_HEAD_SIZE] = {0};
    size_t size, length = 0;
    const vxs_format *named = match_extension(path, &length);
    const vxs_status status = vxs_source_peek(source, 0, head, sizeof head, &size);
    // Raw samples may look like a gzip header by chance.
    if (status != VXS_OK && named != &vxs_format_raw)
        return status;
    if (status == VXS_OK && size == 0)
        return vxs_fail_in(VXS_ERR_IO, path, "the file is empty");
    for (size_t i = 0; status == VXS_OK && formats[i]; i++) {
        *format = formats[i];
        if (formats[i]->recognises && formats[i]->recognises(head))
            return VXS_OK;
    }

    char list[LIST_SIZE];
    if (named == &vxs_format_raw)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "has no header to give its size and type");
    const vxs_foreign_format *foreign = vxs_foreign_find(named ? "" : path, head);
    if (foreign)
        return vxs_foreign_refuse(path, "is in", foreign);
    if (named == &vxs_format_nifti_pair &&
        vxs_starts_ignoring_case(path + strlen(path) - length, ".img"))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                           "is the data of a .hdr/.img pair, and has no .hdr beside it");
    if (named && named->open)
        return vxs_fail_in(VXS_ERR_IO, path,
                           "does not start as a %s file does; it is damaged, or in another format",
                           path + strlen(path) - length);
    if (named)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "voxslab writes %s files, but reads only %s",
                           named->extensions[0], list_extensions(false, list));
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "is in none of the formats %s",
                       list_extensions(false, list));
}
