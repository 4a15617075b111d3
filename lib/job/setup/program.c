// Decides which functions of the program are `init` and the step.
#include <string.h>

#include "job/setup/setup.h"
#include "support/file.h"

static const char init_name[] = "init";

// The functions of one file, among those that the context holds.
typedef struct program {
    vxs_job *job;
    const char *file; // As in vxs_function_info; NULL if the file has no function.
    bool has_init, has_stencil_steps, shares_context;
    vxs_text step, whole, plain_members; // Sequences.
    vxs_kernel *plain;                   // The whole's plain kernels, for their parameters.
} program;

static bool is_from(const vxs_function_info *function, const char *path)
{
    const char *name = vxs_path_name(path);
    const size_t stem = strlen(function->file);
    const bool has_extension = strlen(name) == stem + 3 && vxs_path_has_extension(name, ".cl");
    return strncmp(name, function->file, stem) == 0 && (has_extension || !name[stem]);
}

static void find_functions(program *p)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(p->job->ctx, i)); i++) {
        if (!is_from(function, p->job->desc.program)) {
            p->shares_context = true;
            continue;
        }
        const bool is_init = strcmp(function->name, init_name) == 0;
        p->file = function->file;
        p->has_init |= is_init;
        p->has_stencil_steps |= function->is_stencil && !is_init;
    }
}

// Names are qualified only where they must be, since a sequence cannot hold every file's name.
static void add_member(const program *p, vxs_text *sequence, const char *member, size_t length)
{
    const size_t spaces = strspn(member, " ");
    const bool qualifies = p->shares_context && !memchr(member, ':', length);
    vxs_text_format(sequence, "%s%s%s%.*s", sequence->length ? "," : "", qualifies ? p->file : "",
                    qualifies ? ":" : "", (int)(length - spaces), member + spaces);
}

static vxs_status list_file_members(program *p)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(p->job->ctx, i)); i++) {
        if (strcmp(function->file, p->file) != 0 || strcmp(function->name, init_name) == 0)
            continue;
        if (function->is_stencil || !p->has_stencil_steps)
            add_member(p, &p->step, function->name, strlen(function->name));
        else
            vxs_job_warn(p->job, "the plain kernel '%s' runs only if `sequence` names it",
                         function->name);
    }
    return VXS_OK;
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

static bool has_member(const char *sequence, const char *name)
{
    for (const char *comma; !member_is(sequence, name); sequence = comma + 1)
        if (!(comma = strchr(sequence, ',')))
            return false;
    return true;
}

static vxs_status list_chosen_members(program *p, const char *sequence)
{
    const char *member = sequence;
    do {
        const size_t length = strcspn(member, ",");
        if (length == strspn(member, " "))
            return vxs_fail(VXS_ERR_INVALID, "`sequence` %s: a name is missing beside a comma",
                            sequence);
        if (!p->has_init || !member_is(member, init_name))
            add_member(p, &p->step, member, length);
        else if (memchr(member, '*', length))
            return vxs_fail(VXS_ERR_INVALID, "`sequence` %s: init runs once, and is no step",
                            sequence);
        member += length;
    } while (*member++ == ',');
    return VXS_OK;
}

// Leaves `*out` NULL for an empty sequence.
static vxs_status create_kernel(const vxs_job *job, const vxs_text *sequence, bool is_chosen,
                                vxs_kernel **out)
{
    VXS_TRY(vxs_text_status(sequence));
    const vxs_status status =
        sequence->length ? vxs_kernel_create(job->ctx, sequence->data, out) : VXS_OK;
    if (is_chosen && (status == VXS_ERR_NOT_FOUND || status == VXS_ERR_INVALID))
        return vxs_fail(VXS_ERR_INVALID, "`sequence`: %s", vxs_last_error());
    return vxs_job_blame(status, VXS_ERR_COMPILE);
}

static vxs_status create_kernels(program *p)
{
    vxs_job *job = p->job;
    if (p->has_init)
        add_member(p, &p->whole, init_name, strlen(init_name));
    VXS_TRY(create_kernel(job, &p->whole, false, &job->kernels[JOB_INIT]));
    VXS_TRY(create_kernel(job, &p->step, job->desc.sequence, &job->kernels[JOB_STEP]));
    if (p->step.length)
        vxs_text_format(&p->whole, "%s%s", p->has_init ? "," : "", p->step.data);
    VXS_TRY(create_kernel(job, &p->whole, false, &job->kernels[JOB_WHOLE]));
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(job->ctx, i)); i++)
        if (!function->is_stencil && strcmp(function->file, p->file) == 0 &&
            has_member(vxs_text_string(&p->whole), function->name))
            add_member(p, &p->plain_members, function->name, strlen(function->name));
    return create_kernel(job, &p->plain_members, false, &p->plain);
}

static vxs_status list_params(vxs_job *job, const vxs_kernel *plain)
{
    size_t count = 0;
    while (vxs_kernel_param(job->kernels[JOB_WHOLE], count))
        count++;
    job->params = vxs_arena_take(&job->arena, count + 1, sizeof *job->params);
    job->volumes = vxs_arena_take(&job->arena, count + 1, sizeof *job->volumes);
    job->scalars = vxs_arena_take(&job->arena, count + 1, sizeof *job->scalars);
    if (!job->params || !job->volumes || !job->scalars)
        return vxs_fail_memory();
    for (; job->param_count < count; job->param_count++) {
        vxs_param_info *param = &job->params[job->param_count];
        *param = *vxs_kernel_param(job->kernels[JOB_WHOLE], job->param_count);
        VXS_TRY(vxs_job_keep_string(job, &param->name));
        if (param->kind != VXS_PARAM_VOLUME)
            continue;
        const vxs_param_info *stepped = vxs_job_kernel_param(job->kernels[JOB_STEP], param->name);
        // A plain kernel knows only vxs_size, so it would run past the end of a smaller volume.
        const bool any_size = param->any_size && !vxs_job_kernel_param(plain, param->name);
        job->volumes[job->volume_count++] =
            (job_volume){.desc = *VXS_VOLUME_DESC(.label = param->name),
                         .param = param,
                         .any_size = any_size,
                         .is_stepped = stepped && stepped->is_written};
    }
    if (job->volume_count == 0)
        return vxs_fail(VXS_ERR_COMPILE, "nothing to run: no kernel takes a volume");
    return VXS_OK;
}

vxs_status vxs_job_load_program(vxs_job *job)
{
    const char *path = job->desc.program, *source = job->desc.source;
    if (!source && vxs_path_kind_of(path) == VXS_PATH_FOLDER)
        return vxs_fail(VXS_ERR_IO, "%s is a folder; name one .cl file", path);
    VXS_TRY(vxs_job_blame(source ? vxs_context_load_source(job->ctx, path, source)
                                 : vxs_context_load(job->ctx, path),
                          VXS_ERR_COMPILE));
    program p = {.job = job};
    find_functions(&p);
    if (!p.file)
        return vxs_fail(job->desc.sequence ? VXS_ERR_INVALID : VXS_ERR_COMPILE,
                        "%s has no stencil and no kernel", path);
    vxs_status status =
        job->desc.sequence ? list_chosen_members(&p, job->desc.sequence) : list_file_members(&p);
    if (status == VXS_OK)
        status = create_kernels(&p);
    if (status == VXS_OK)
        status = list_params(job, p.plain);
    vxs_kernel_destroy(p.plain);
    vxs_text_free(&p.step);
    vxs_text_free(&p.whole);
    vxs_text_free(&p.plain_members);
    return status;
}
