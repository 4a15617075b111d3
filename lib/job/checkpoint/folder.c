#include "job/checkpoint/folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/atomic_file.h"

enum { MOST_TEXT_BYTES = 1 << 30, BLOCK_BYTES = 256 << 10, SUBFOLDER_SIZE = 32 };

static const char manifest_name[] = "voxslab-checkpoint.txt",
                  lock_name[] = "voxslab-checkpoint.lock";

vxs_status vxs_checkpoint_folder_open(checkpoint_folder *folder, const char *path)
{
    *folder = (checkpoint_folder){.path = path};
    if (!path || !*path || strlen(path) + 1 + STORED_PATH_SIZE > FULL_PATH_SIZE)
        return vxs_fail(VXS_ERR_INVALID, "`checkpoint`: the path is empty or too long");
    return VXS_OK;
}

full_path vxs_checkpoint_path(const checkpoint_folder *folder, const char *name)
{
    full_path path;
    snprintf(path.text, sizeof path.text, "%s%s%s", folder->path,
             *vxs_path_name(folder->path) ? "/" : "", name);
    return path;
}

static full_path subfolder_path(const checkpoint_folder *folder, const char *stored_path)
{
    full_path path = vxs_checkpoint_path(folder, stored_path);
    *strrchr(path.text, '/') = '\0';
    return path;
}

// Reading -----------------------------------------------------------------------------------------

bool vxs_checkpoint_exists(const checkpoint_folder *folder)
{
    const full_path path = vxs_checkpoint_path(folder, manifest_name);
    const vxs_path_facts facts = vxs_path_describe(path.text, false);
    return facts.kind != VXS_PATH_MISSING || !vxs_os_error_is_missing(facts.error);
}

// Git on Windows may have given the manifest CR LF line ends. We write no CR ourselves.
static void remove_carriage_returns(vxs_text *text)
{
    size_t kept = 0;
    for (size_t at = 0; at < text->length; at++)
        if (text->data[at] != '\r' || text->data[at + 1] != '\n')
            text->data[kept++] = text->data[at];
    if (kept < text->length)
        text->data[text->length = kept] = '\0';
}

vxs_status vxs_checkpoint_read(const checkpoint_folder *folder, vxs_arena *arena, manifest *out)
{
    const full_path path = vxs_checkpoint_path(folder, manifest_name);
    vxs_file file;
    vxs_text text = {0};
    vxs_status status = vxs_file_open(&file, path.text, path.text, &(uint64_t){0});
    if (status == VXS_OK)
        status = vxs_file_read_all(&file, MOST_TEXT_BYTES, &text);
    remove_carriage_returns(&text);
    if (status == VXS_OK)
        status = vxs_manifest_parse(&text, path.text, arena, out);
    vxs_file_close(&file);
    vxs_text_free(&text);
    return status;
}

static vxs_status measure(const char *path, stored_file *stored)
{
    char *block = malloc(BLOCK_BYTES);
    if (!block)
        return vxs_fail_memory();
    vxs_file file;
    vxs_status status = vxs_file_open(&file, path, path, &stored->bytes);
    stored->checksum = 0;
    for (uint64_t at = 0; status == VXS_OK && at < stored->bytes; at += BLOCK_BYTES) {
        size_t got = 0;
        status = vxs_file_read_at(&file, at, block, BLOCK_BYTES, &got);
        stored->checksum = vxs_manifest_checksum(stored->checksum, block, got);
    }
    vxs_file_close(&file);
    free(block);
    return status;
}

vxs_status vxs_checkpoint_verify(const checkpoint_folder *folder, const stored_file *file)
{
    const full_path path = vxs_checkpoint_path(folder, file->path);
    const vxs_path_facts facts = vxs_path_describe(path.text, true);
    if (facts.kind == VXS_PATH_MISSING)
        return vxs_fail(VXS_ERR_IO, "%s: the checkpoint is damaged: %s", path.text,
                        vxs_os_error_text(facts.error).text);
    if (facts.bytes != file->bytes)
        return vxs_fail(VXS_ERR_IO,
                        "%s: the checkpoint is damaged: the file has %" PRIu64
                        " bytes, and was saved with %" PRIu64,
                        path.text, facts.bytes, file->bytes);
    stored_file found;
    VXS_TRY(measure(path.text, &found));
    if (found.checksum != file->checksum)
        return vxs_fail(VXS_ERR_IO, "%s: the checkpoint is damaged: the file fails its checksum",
                        path.text);
    return VXS_OK;
}

// The lock, and removing --------------------------------------------------------------------------

// Removes those that a killed writer has left.
static void remove_temporary_files(const char *folder)
{
    vxs_path_list list = {0};
    vxs_folder_list(folder, vxs_atomic_file_is_temporary, &list);
    for (size_t i = 0; i < list.count; i++)
        vxs_file_remove(list.paths[i]);
    vxs_path_list_free(&list);
}

vxs_status vxs_checkpoint_lock(checkpoint_folder *folder, const vxs_logger *logger)
{
    vxs_os_error error = vxs_folder_create(folder->path);
    if (!vxs_os_error_is_present(error))
        VXS_TRY(vxs_os_check(error, folder->path, "create the checkpoint's folder"));
    folder->is_new = !error;
    if (folder->is_new)
        // Ignore failure: it may not be readable.
        vxs_path_sync(vxs_checkpoint_path(folder, "..").text);

    const full_path path = vxs_checkpoint_path(folder, lock_name);
    error = vxs_file_open_locked(&folder->lock, path.text);
    folder->lock.name = folder->path;
    if (error == VXS_OS_IS_LOCKED)
        return vxs_fail(VXS_ERR_IO,
                        "%s is in use by another run; wait for it, or name another folder",
                        folder->path);
    if (!folder->lock.is_open)
        return vxs_os_check(error, folder->path, "write a checkpoint there");
    if (error)
        vxs_log(logger, VXS_LOG_WARNING,
                "%s cannot be locked (%s), so make sure that no other run uses it", folder->path,
                vxs_os_error_text(error).text);
    if (vxs_path_describe(path.text, false).bytes > 0) // A save was cut short.
        remove_temporary_files(folder->path);
    return VXS_OK;
}

void vxs_checkpoint_unlock(checkpoint_folder *folder)
{
    if (!folder->lock.is_open)
        return;
    const full_path path = vxs_checkpoint_path(folder, lock_name);
    if (vxs_path_describe(path.text, false).bytes == 0)
        vxs_file_remove(path.text);
    vxs_file_close(&folder->lock);
    if (folder->is_new)
        vxs_folder_remove(folder->path);
}

static bool names_file(const manifest *m, const char *path)
{
    for (size_t i = 0; i < vxs_manifest_file_count(m); i++)
        if (strcmp(m->files[i].path, path) == 0)
            return true;
    return false;
}

void vxs_checkpoint_sweep(const checkpoint_folder *folder, const manifest *kept)
{
    vxs_text list = {0};
    if (vxs_file_read_all(&folder->lock, MOST_TEXT_BYTES, &list) == VXS_OK && list.length) {
        for (char *line = list.data, *end; (end = strchr(line, '\n')); line = end + 1) {
            *end = '\0';
            if (!vxs_manifest_is_stored_path(line) || names_file(kept, line))
                continue;
            const full_path subfolder = subfolder_path(folder, line);
            vxs_file_remove(vxs_checkpoint_path(folder, line).text);
            remove_temporary_files(subfolder.text);
            vxs_folder_remove(subfolder.text);
        }
        vxs_file_clear(&folder->lock);
    }
    vxs_text_free(&list);
}

// Saving ------------------------------------------------------------------------------------------

// An existing subfolder is never reused, because it is not ours to overwrite.
static vxs_status make_subfolder(const checkpoint_folder *folder, uint32_t step,
                                 char name[SUBFOLDER_SIZE])
{
    snprintf(name, SUBFOLDER_SIZE, "step-%06u", step);
    for (unsigned serial = 1;; serial++) {
        const full_path path = vxs_checkpoint_path(folder, name);
        const vxs_os_error error = vxs_folder_create(path.text);
        if (!vxs_os_error_is_present(error))
            return vxs_os_check(error, path.text, "create");
        snprintf(name, SUBFOLDER_SIZE, "step-%06u.%u", step, serial);
    }
}

// The index makes the name unique. The label may be cut, and some file systems ignore case or
// refuse partial UTF-8.
static void name_file(const char *subfolder, size_t index, const char *label, stored_file *file)
{
    enum { MOST_LETTERS = 64 };
    int letters = 0;
    while (letters < MOST_LETTERS && label[letters] && (unsigned char)label[letters] <= '~')
        letters++;
    snprintf(file->path, sizeof file->path, "%.31s/%zu-%.*s.npy", subfolder, index, letters, label);
}

static const char *label_of_file(const manifest *m, size_t index)
{
    if (index < m->volume_count)
        return m->volumes[index].desc.label;
    index -= m->volume_count;
    return index % 2 == 0 ? "points" : m->points[index / 2].is_source ? "signal" : "trace";
}

vxs_status vxs_checkpoint_begin(const checkpoint_folder *folder, const manifest *current,
                                manifest *next)
{
    char subfolder[SUBFOLDER_SIZE];
    VXS_TRY(make_subfolder(folder, next->step, subfolder));
    vxs_text list = {0};
    for (size_t i = 0; i < vxs_manifest_file_count(current); i++)
        vxs_text_format(&list, "%s\n", current->files[i].path);
    for (size_t i = 0; i < vxs_manifest_file_count(next); i++) {
        name_file(subfolder, i, label_of_file(next, i), &next->files[i]);
        vxs_text_format(&list, "%s\n", next->files[i].path);
    }
    vxs_status status = vxs_text_status(&list);
    if (status == VXS_OK)
        status = vxs_file_write_at(&folder->lock, 0, list.data, list.length);
    if (status == VXS_OK)
        status = vxs_os_check(vxs_file_sync(&folder->lock), folder->path, "write");
    if (status != VXS_OK)
        vxs_folder_remove(vxs_checkpoint_path(folder, subfolder).text);
    vxs_text_free(&list);
    return status;
}

vxs_status vxs_checkpoint_seal(const checkpoint_folder *folder, stored_file *file)
{
    const full_path path = vxs_checkpoint_path(folder, file->path);
    VXS_TRY(measure(path.text, file));
    return vxs_os_check(vxs_path_sync(path.text), path.text, "write");
}

// After a failure either manifest may be on the disk, so cleaning up is left to the next run.
vxs_status vxs_checkpoint_commit(const checkpoint_folder *folder, const manifest *next)
{
    const full_path subfolder = subfolder_path(folder, next->files[0].path);
    VXS_TRY(vxs_os_check(vxs_path_sync(subfolder.text), subfolder.text, "write"));
    VXS_TRY(vxs_os_check(vxs_path_sync(folder->path), folder->path, "write"));
    vxs_text text = {0};
    vxs_manifest_format(next, &text);
    const vxs_status status =
        text.length > MOST_TEXT_BYTES // It could not be read again.
            ? vxs_fail(
                  VXS_ERR_TOO_LARGE,
                  "%s: the metadata of the input files exceeds the %s that a checkpoint can hold",
                  folder->path, vxs_bytes_text(MOST_TEXT_BYTES).text)
            : vxs_file_replace(vxs_checkpoint_path(folder, manifest_name).text, &text, true);
    vxs_text_free(&text);
    if (status == VXS_OK)
        vxs_checkpoint_sweep(folder, next);
    return status;
}
