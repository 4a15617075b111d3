// A checkpoint identifies its program by a checksum of the text. The core's own digest would not
// do, because it differs between devices and releases.
#include <stdio.h>
#include <string.h>

#include "job/checkpoint/checkpoint.h"

// Adds a text to the checksum, with each LF or CR LF replaced by `line_end` unless that is NULL.
static uint32_t add_lines(uint32_t checksum, const char *text, size_t length, const char *line_end)
{
    for (const char *end; line_end && (end = memchr(text, '\n', length)); text = end + 1) {
        const size_t line = (size_t)(end - text);
        checksum = vxs_manifest_checksum(checksum, text, line - (line > 0 && end[-1] == '\r'));
        checksum = vxs_manifest_checksum(checksum, line_end, strlen(line_end));
        length -= line + 1;
    }
    return vxs_manifest_checksum(checksum, text, length);
}

static uint32_t sum_files(const vxs_job *job, const char *line_end)
{
    uint32_t checksum = 0;
    const vxs_source_file_info *file;
    for (size_t i = 0; (file = vxs_context_source_file(job->ctx, job->desc.program, i)); i++)
        // An empty file adds its NUL. Otherwise a 0.1.0 checksum that lacks the file would match.
        checksum = add_lines(checksum, file->text, strlen(file->text) + !*file->text, line_end);
    return checksum;
}

// Git changes the line ends of a file that moves between Linux and Windows.
uint32_t vxs_checkpoint_source(const vxs_job *job)
{
    return sum_files(job, "\n");
}

// Release 0.1.0 -----------------------------------------------------------------------------------

// That release summed every file named by an `#include "..."`, breadth first, even in a comment or
// in a branch that is not taken. The preprocessor cannot reproduce that list, so it is rebuilt
// here.

typedef struct source_file {
    struct source_file *next;
    uint64_t identity[2];
    vxs_text path;
} source_file;

// Adds only regular files: a pipe cannot be read again, and a branch that is not taken may name a
// missing file.
static vxs_status add_file(vxs_arena *arena, source_file **list, const char *beside,
                           const char *name)
{
    vxs_text path = {0};
    vxs_path_beside(beside, name, &path);
    const vxs_path_facts facts = vxs_path_describe(vxs_text_string(&path), true);
    while (*list && memcmp((*list)->identity, facts.identity, sizeof facts.identity) != 0)
        list = &(*list)->next;
    vxs_status status = vxs_text_status(&path);
    if (facts.kind == VXS_PATH_FILE && !*list) {
        if ((*list = vxs_arena_take(arena, 1, sizeof **list))) {
            **list =
                (source_file){.identity = {facts.identity[0], facts.identity[1]}, .path = path};
            return status;
        }
        status = vxs_fail_memory();
    }
    vxs_text_free(&path);
    return status;
}

// Adds `text` to the checksum and its includes to the list, and frees it.
static vxs_status add_text(vxs_arena *arena, source_file **list, const char *path, vxs_text *text,
                           const char *line_end, uint32_t *checksum)
{
    vxs_status status = vxs_text_status(text);
    *checksum = add_lines(*checksum, vxs_text_string(text), text->length, line_end);
    for (size_t at = 0, length; status == VXS_OK && at < text->length; at += length + 1) {
        char *line = text->data + at, name[FULL_PATH_SIZE];
        line[length = strcspn(line, "\n")] = '\0';
        const char *sign = strchr(line, '#');
        if (sign && sscanf(sign, "# include \"%4095[^\"]", name) == 1)
            status = add_file(arena, list, path, name);
    }
    vxs_text_free(text);
    return status;
}

static vxs_status sum_as_first_release(const vxs_job_desc *desc, const char *line_end,
                                       uint32_t *checksum)
{
    vxs_arena arena = {0};
    source_file *list = NULL;
    vxs_text text = {0};
    *checksum = 0;
    if (desc->source)
        vxs_text_add(&text, desc->source);
    vxs_status status = desc->source
                            ? add_text(&arena, &list, desc->program, &text, line_end, checksum)
                            : add_file(&arena, &list, "", desc->program);
    for (source_file *file = list; file; file = file->next) {
        if (status == VXS_OK && vxs_file_read(file->path.data, SIZE_MAX / 2, &text) == VXS_OK)
            status = add_text(&arena, &list, file->path.data, &text, line_end, checksum);
        vxs_text_free(&text);
        vxs_text_free(&file->path);
    }
    vxs_arena_free(&arena);
    return status;
}

// Earlier versions summed the line ends that the files had: either kind, or a mixture.
vxs_status vxs_checkpoint_match_source(const vxs_job *job, uint32_t saved, bool *matches)
{
    static const char *const line_ends[] = {"\n", "\r\n", NULL};
    *matches = false;
    for (size_t i = 0; !*matches && i < VXS_LENGTH(line_ends); i++) {
        uint32_t checksum = sum_files(job, line_ends[i]);
        if (checksum != saved)
            VXS_TRY(sum_as_first_release(&job->desc, line_ends[i], &checksum));
        *matches = checksum == saved;
    }
    return VXS_OK;
}
