// A folder of numbered TIFF files, one slice in each.
#include "io/formats/tiff/names.h"
#include "io/formats/tiff/ome_xml.h"
#include "io/formats/tiff/stack.h"
#include "io/formats/tiff/tiff.h"

enum { MOST_NAMES_TOLD = 5 };

static bool is_tiff_name(const char *name)
{
    const char *const *extension = vxs_format_tiff.extensions;
    while (*extension && !vxs_path_has_extension(name, *extension))
        extension++;
    return *extension && name[0] != '.';
}

// Finds the file's one page, and refuses a stack. The description alone does not prove a stack,
// since a slice that was split from a stack may still carry that stack's description.
static vxs_status find_page(vxs_reader *reader, vxs_tiff_file *file, size_t *directory,
                            vxs_tiff_description *description)
{
    size_t pages = 0;
    *directory = 0;
    for (size_t i = 0; i < file->count; i++) {
        if (!file->directories[i].is_preview && pages++ == 0)
            *directory = i;
    }
    vxs_status status = vxs_tiff_file_select(file, file->directories[*directory].offset);
    if (status == VXS_OK)
        status = vxs_tiff_describe(reader, file, *directory, description);
    vxs_tiff_run run = {0};
    const uint64_t claimed = status == VXS_OK ? vxs_tiff_description_pages(description) : 0;
    if (claimed > 1)
        status = vxs_tiff_file_run(file, &run);
    if (pages > 1 || (claimed > 1 && claimed <= run.pages))
        return vxs_fail_in(
            VXS_ERR_IO, reader->path,
            "%s is a stack, and a folder's files must be single slices; open that file by itself",
            file->label);
    return status == VXS_OK ? vxs_tiff_stack_admit(reader, file, *directory) : status;
}

static vxs_status take_ome_geometry(const vxs_reader *reader, const vxs_tiff_file *file,
                                    vxs_tiff_description *description)
{
    vxs_ome ome;
    const vxs_status status = vxs_ome_parse(reader->path, vxs_tiff_file_description(file), 0, &ome);
    if (ome.is_ome)
        *description = ome.description;
    vxs_ome_free(&ome);
    return status;
}

static vxs_status open_slices(vxs_reader *reader, char *const *paths, size_t count)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_description first = {0}, own;
    vxs_status status = vxs_tiff_stack_reserve(reader, count);
    for (size_t i = 0; status == VXS_OK && i < count; i++) {
        vxs_tiff_file *file;
        size_t directory;
        status = vxs_tiff_stack_add_file(reader, paths[i], &file);
        if (status == VXS_OK)
            status = find_page(reader, file, &directory, &own);
        if (status != VXS_OK)
            return status;
        stack->places[i] =
            (vxs_tiff_place){file->directories[directory].offset, (uint32_t)i + 1, 0};
        if (i == 0) {
            first = own;
            status = take_ome_geometry(reader, file, &first);
        } else if (own.author && (own.slope != first.slope || own.intercept != first.intercept)) {
            status = vxs_fail_in(VXS_ERR_IO, reader->path,
                                 "%.200s and %.200s calibrate their values differently",
                                 vxs_path_name(paths[0]), vxs_path_name(paths[i]));
        }
    }
    stack->pages = count;
    first.rank = 0;
    first.implies_spacing = false;
    vxs_tiff_description_add(&first, '?', count);
    return status == VXS_OK ? vxs_tiff_stack_complete(reader, &first) : status;
}

// False only for a file whose size or type differs from the slices', such as an overview.
static bool may_be_slice(vxs_reader *reader, const char *path)
{
    const vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file file;
    const bool is_unlike = vxs_tiff_file_open(&file, reader, path) == VXS_OK &&
                           vxs_tiff_file_scan(&file) == VXS_OK &&
                           !vxs_tiff_kinds_match(&file.directories[0].kind, &stack->kind);
    vxs_tiff_file_close(&file);
    return !is_unlike;
}

static void tell_of_others(vxs_reader *reader, const vxs_path_list *files, size_t slices,
                           size_t numbered)
{
    vxs_text names = {0};
    bool warns = numbered > slices;
    for (size_t i = slices; i < files->count; i++) {
        warns = warns || may_be_slice(reader, files->paths[i]);
        if (i - slices <= MOST_NAMES_TOLD)
            vxs_text_list(&names,
                          i - slices < MOST_NAMES_TOLD ? vxs_path_name(files->paths[i]) : "...");
    }
    const bool is_one = files->count - slices == 1;
    if (warns)
        vxs_log(&reader->log, VXS_LOG_WARNING, "%zu %s not named like %.200s, and %s left out: %s",
                files->count - slices, is_one ? "file is" : "files are",
                vxs_path_name(files->paths[0]), is_one ? "is" : "are", vxs_text_string(&names));
    else if (files->count > slices)
        vxs_reader_assume(reader, VXS_REMEDY_NONE, "%zu TIFF %s without a number %s left out: %s",
                          files->count - slices, is_one ? "file" : "files", is_one ? "is" : "are",
                          vxs_text_string(&names));
    vxs_text_free(&names);
}

vxs_status vxs_tiff_open_folder(vxs_reader *reader)
{
    vxs_tiff_stack *stack;
    vxs_path_list files = {0};
    size_t slices = 0, numbered = 0;
    VXS_TRY(vxs_tiff_stack_create(reader, &stack));
    VXS_TRY(vxs_tiff_check_series(reader, 1));
    vxs_status status =
        vxs_os_check(vxs_folder_list(reader->path, is_tiff_name, &files), reader->path, "list");
    if (status == VXS_OK)
        status = vxs_tiff_order_names(reader, &files, &slices, &numbered);
    if (status == VXS_OK)
        status = open_slices(reader, files.paths, slices);
    if (status == VXS_OK)
        tell_of_others(reader, &files, slices, numbered);
    vxs_path_list_free(&files);
    return status;
}
