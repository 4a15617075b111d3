// The defaults that a program gives with `#pragma voxslab`.
#include <ctype.h>
#include <string.h>

#include "job/setup/setup.h"
#include "support/arguments.h"
#include "support/size.h"
#include "support/text.h"

const vxs_pragma_info *vxs_job_pragma(const vxs_job *job, const char *key)
{
    const vxs_pragma_info *pragma, *last = NULL;
    for (size_t i = 0; (pragma = vxs_context_pragma(job->ctx, job->desc.program, i)); i++)
        last = strcmp(pragma->key, key) == 0 ? pragma : last;
    return last;
}

vxs_status vxs_job_blame_pragma(const vxs_pragma_info *pragma)
{
    return vxs_fail(VXS_ERR_COMPILE, "%s:%u: #pragma voxslab %s: %s", pragma->path, pragma->line,
                    pragma->key, vxs_last_error());
}

// Turns a pragma's text into the syntax of a flag. Source may have spaces, as in `u = wrap, odd,
// odd` and `NX x NY`, and macros add parentheses. A space between two digits is kept, so that the
// mistake is reported.
static char *as_flag(vxs_job *job, const char *text)
{
    char *copy = vxs_arena_take(&job->arena, strlen(text) + 1, 1);
    for (char *to = copy; copy && *text; text++)
        if (!strchr(" ()", *text) ||
            (to > copy && isdigit((unsigned char)to[-1]) && isdigit((unsigned char)text[1])))
            *to++ = *text;
    return copy;
}

// Whether any function of the file has that volume. A pragma may name one that the present sequence
// does not use.
static bool file_has_volume(vxs_job *job, const char *file, const char *name)
{
    bool is_found = false;
    const vxs_function_info *function;
    for (size_t i = 0; !is_found && (function = vxs_context_function(job->ctx, i)); i++) {
        vxs_kernel *kernel = NULL;
        if (strcmp(function->file, file) == 0)
            vxs_kernel_create(job->ctx, vxs_job_format(job, "%s:%s", file, function->name),
                              &kernel);
        const vxs_param_info *param = vxs_job_kernel_param(kernel, name);
        is_found = param && param->kind == VXS_PARAM_VOLUME;
        vxs_kernel_destroy(kernel);
    }
    return is_found;
}

static vxs_status read_option(const char *key, const char *value, bool has_name,
                              job_options *options)
{
    if (strcmp(key, "store") == 0)
        return vxs_type_parse("it", options->store = value, &(uint32_t){0});
    if (strcmp(key, "boundary") == 0)
        return vxs_faces_parse("the rule", options->boundary = value, VXS_FLOAT64,
                               (vxs_face[6]){0});
    return has_name ? vxs_job_parse_size("it", value, &options->size)
                    : vxs_size_parse("it", value, options->size.numbers);
}

static vxs_status read_pragma(vxs_job *job, const char *file, const vxs_pragma_info *pragma)
{
    char *text = as_flag(job, pragma->text);
    const char *source = vxs_job_format(job, "the pragma at %s:%u", pragma->path, pragma->line);
    if (!text || !source)
        return vxs_fail_memory();
    char *equals = strchr(text, '=');
    job_options unused = {0}, *options = &job->defaults;
    if (equals) {
        *equals = '\0';
        job_volume *volume = vxs_job_find_volume(job->volumes, job->volume_count, text);
        // If the caller chose the sequence, the name may come from a renaming in the program's own
        // one.
        if (!volume && !job->desc.sequence && !file_has_volume(job, file, text))
            VXS_TRY(vxs_job_volume_named(job, text, &volume));
        options = volume ? &volume->defaults : &unused;
    }
    if (strcmp(pragma->key, "size") == 0)
        options->size.source = source;
    return read_option(pragma->key, equals ? equals + 1 : text, equals, options);
}

vxs_status vxs_job_read_pragmas(vxs_job *job, const char *file)
{
    const vxs_pragma_info *pragma;
    for (size_t i = 0; (pragma = vxs_context_pragma(job->ctx, job->desc.program, i)); i++) {
        if (strcmp(pragma->key, "kernel") == 0 || strcmp(pragma->key, "until") == 0)
            continue;
        const vxs_status status = read_pragma(job, file, pragma);
        if (status != VXS_OK)
            return status == VXS_ERR_INVALID ? vxs_job_blame_pragma(pragma) : status;
    }
    return VXS_OK;
}
