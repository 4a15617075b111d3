// Fills a job's tables from array files, or from numbers in text files.
#include <stdlib.h>
#include <string.h>

#include "job/setup/files.h"
#include "support/arguments.h"
#include "support/checked.h"
#include "support/file.h"

static vxs_status read_array(vxs_job *job, const vxs_param_info *table, vxs_reader *reader)
{
    const vxs_file_info *file = vxs_reader_describe(reader);
    const uint64_t most =
        vxs_context_device(job->ctx)->constant_memory / vxs_type_bytes(table->element_type);
    const double count = (double)file->nx * file->ny * file->nz * file->channels * file->frames;
    if (count > (double)most)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "it has more than the %zu values that this device allows in table '%s'; "
                        "use a volume and vxs_at()",
                        (size_t)most, table->name);
    const uint32_t type = file->is_scaled ? VXS_FLOAT64 : file->type;
    void *values = vxs_allocate((size_t)count, vxs_type_bytes(type));
    vxs_status status = values ? vxs_reader_read_as(reader, file->nz * file->frames, type, values)
                               : vxs_fail_memory();
    if (status == VXS_OK)
        status = vxs_job_set_scalar(job, table->name, type, values, (size_t)count);
    free(values);
    return status;
}

// Skips blanks, line breaks and the comments that numpy.savetxt writes.
static const char *skip_blanks(const char *at)
{
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n"))
        at += strcspn(at, "\r\n");
    return at;
}

static vxs_status refuse_number(const char *path, const char *text, const char *at)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return vxs_fail_in(VXS_ERR_IO, path,
                       "line %zu: %s; write numbers with a decimal point, between commas or "
                       "blanks, and start a heading with #",
                       line, vxs_last_error());
}

// Normalises numbers that are separated by commas, blanks or line breaks into a list such as 1,2,3.
static vxs_status list_numbers(const char *path, const char *text, uint32_t type, vxs_text *list)
{
    for (const char *at = skip_blanks(text); *at; at = skip_blanks(at + (*at == ','))) {
        vxs_text_add(list, list->length ? "," : "");
        const size_t length = strcspn(at, ", \t\r\n#"), start = list->length;
        vxs_text_append(list, at, length);
        VXS_TRY(vxs_text_status(list));
        if (vxs_values_parse(vxs_text_string(list) + start, type, &(uint64_t){0}, 1) != VXS_OK)
            return refuse_number(path, text, at);
        at = skip_blanks(at + length);
    }
    return list->length ? VXS_OK : vxs_fail(VXS_ERR_IO, "it holds no numbers");
}

static vxs_status read_text(vxs_job *job, const vxs_param_info *table, const char *path,
                            const vxs_text *content)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF"; // Spreadsheets write one.
    const char *text = vxs_text_string(content);
    if (strlen(text) != content->length)
        return vxs_fail(VXS_ERR_IO, "it is not UTF-8 text");
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    vxs_text list = {0};
    vxs_status status = list_numbers(path, text, table->element_type, &list);
    if (status == VXS_OK)
        status = vxs_job_parse_scalar(job, table->name, vxs_text_string(&list));
    vxs_text_free(&list);
    return status;
}

vxs_status vxs_job_load_table(vxs_job *job, const char *name, const char *path)
{
    enum { MOST_TEXT_BYTES = 64 << 20 };
    const vxs_param_info *table;
    VXS_TRY(vxs_job_param_named(job, name, false, &table));
    if (table->kind != VXS_PARAM_TABLE || !path)
        return vxs_fail(VXS_ERR_INVALID,
                        "only a table is loaded from a path; give '%s' a value "
                        "with `set_scalar`",
                        name);
    if (job->info.is_resumed && job->phase == 0 && vxs_path_kind_of(path) == VXS_PATH_MISSING) {
        vxs_job_warn(job, "%s does not exist, so table '%s' stays as in the checkpoint", path,
                     name);
        return VXS_OK;
    }
    VXS_TRY(vxs_arena_keep_string(&job->arena, &path));
    vxs_text content = {0};
    vxs_reader *reader = NULL;
    const bool is_text =
        vxs_path_has_extension(path, ".csv") || vxs_path_has_extension(path, ".txt");
    vxs_status status = is_text ? vxs_file_read(path, MOST_TEXT_BYTES, &content)
                                : vxs_reader_open(path, NULL, &reader);
    if (status == VXS_OK) {
        status = is_text ? read_text(job, table, path, &content) : read_array(job, table, reader);
        const char *reason = vxs_last_error();
        if (status != VXS_OK && strncmp(reason, path, strlen(path)) != 0)
            vxs_error_format_in(path, "%s", reason);
    }
    if (status == VXS_OK)
        vxs_job_find_scalar(job->scalars, job->scalar_count, name)->path = path;
    vxs_reader_destroy(reader);
    vxs_text_free(&content);
    return vxs_job_blame(status, VXS_ERR_IO);
}
