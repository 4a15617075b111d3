// Decides which functions of the file are `init` and the step.
#include "cli/report.h"
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char init_name[] = "init";

static bool is_init(const vxs_function_info *function)
{
    return strcmp(function->name, init_name) == 0;
}

static bool file_has_init(vxs_context *ctx)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(ctx, i)); i++)
        if (is_init(function))
            return true;
    return false;
}

static bool file_has_stencil_steps(vxs_context *ctx)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(ctx, i)); i++)
        if (function->is_stencil && !is_init(function))
            return true;
    return false;
}

// These two write each member of a step after a comma.
static void list_file_members(vxs_context *ctx, FILE *members)
{
    const bool stencils_only = file_has_stencil_steps(ctx);
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(ctx, i)); i++) {
        if (is_init(function))
            continue;
        if (function->is_stencil || !stencils_only)
            fprintf(members, ",%s", function->name);
        else
            report_warning("the plain kernel '%s' runs only if --kernel names it", function->name);
    }
}

// True for "name" and "file:name", with any spaces around them and whatever count follows.
static bool member_is(const char *member, const char *name)
{
    const size_t length = strlen(name);
    size_t end = strcspn(member, ",*");
    while (end > 0 && member[end - 1] == ' ')
        end--;
    if (end < length || memcmp(member + end - length, name, length) != 0)
        return false;
    return end == length || strchr(": ", member[end - length - 1]);
}

static int list_chosen_members(const char *sequence, bool has_init, FILE *members)
{
    const char *member = sequence;
    do {
        const size_t length = strcspn(member, ",");
        if (length == 0)
            return fail_usage("--kernel %s: a name is missing beside a comma", sequence);
        if (!has_init || !member_is(member, init_name))
            fprintf(members, ",%.*s", (int)length, member);
        else if (memchr(member, '*', length))
            return fail_usage("--kernel %s: init runs once, and is no step", sequence);
        member += length;
    } while (*member++ == ',');
    return EXIT_DONE;
}

// `whole` is "init" and then the members of a step, whether or not the file has an init.
static int create_kernels(job *work, const char *whole, bool has_init)
{
    const char *members = whole + strlen(init_name);
    const char *step = *members ? members + 1 : NULL;
    if (!step && !has_init)
        return fail("%s has no stencil and no kernel", work->options->file);

    const char *sequences[JOB_KERNELS] = {
        [JOB_INIT] = has_init ? init_name : NULL,
        [JOB_STEP] = step,
        [JOB_WHOLE] = has_init ? whole : step,
    };
    for (int i = 0; i < JOB_KERNELS; i++) {
        if (!sequences[i])
            continue;
        const vxs_status status = vxs_kernel_create(work->ctx, sequences[i], &work->kernels[i]);
        const bool misnamed = status == VXS_ERR_NOT_FOUND || status == VXS_ERR_INVALID;
        if (misnamed && i == JOB_STEP && work->options->sequence)
            return fail_usage("--kernel: %s", vxs_last_error());
        if (status != VXS_OK)
            return fail_library();
    }
    return EXIT_DONE;
}

static bool has_member(const char *sequence, const char *name)
{
    for (const char *comma; !member_is(sequence, name); sequence = comma + 1)
        if (!(comma = strchr(sequence, ',')))
            return false;
    return true;
}

static int gather_plain_kernels(job *work, const char *whole)
{
    char *names = calloc(strlen(whole) + 2, 1), *end = names; // Each is a member of `whole`.
    if (!names)
        return fail_memory();
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(work->ctx, i)); i++)
        if (!function->is_stencil && has_member(whole, function->name))
            end = stpcpy(stpcpy(end, ","), function->name);
    const bool failed = *names && vxs_kernel_create(work->ctx, names + 1, &work->plain) != VXS_OK;
    free(names);
    return failed ? fail_library() : EXIT_DONE;
}

int job_choose_kernels(job *work)
{
    char *whole = NULL;
    size_t length = 0;
    FILE *members = open_memstream(&whole, &length);
    if (!members)
        return fail_memory();
    fputs(init_name, members);

    const bool has_init = file_has_init(work->ctx);
    int status = EXIT_DONE;
    if (work->options->sequence)
        status = list_chosen_members(work->options->sequence, has_init, members);
    else
        list_file_members(work->ctx, members);
    const bool complete = !ferror(members);
    if ((fclose(members) != 0 || !complete) && status == EXIT_DONE)
        status = fail_memory();
    if (status == EXIT_DONE)
        status = create_kernels(work, whole, has_init);
    if (status == EXIT_DONE)
        status = gather_plain_kernels(work, whole);
    free(whole);
    return status;
}
