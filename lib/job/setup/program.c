// Decides which functions of the program are `init`, the step and the output stencils.
#include <string.h>

#include "job/setup/setup.h"
#include "support/file.h"

static const char init_name[] = "init", blanks[] = " \t\r\n";

// The functions of one file, among those that the context holds.
typedef struct program {
    vxs_job *job;
    const char *file; // As in vxs_function_info; NULL if the file has no function.
    bool has_init, has_stencil_steps, shares_context;
    size_t output_count;
    vxs_text step, whole; // Sequences.
} program;

static bool is_from(const vxs_function_info *function, const char *path)
{
    const char *name = vxs_path_program_name(path);
    const size_t stem = strlen(function->file);
    const bool has_extension = strlen(name) == stem + 3 && vxs_path_has_extension(name, ".cl");
    return strncmp(name, function->file, stem) == 0 && (has_extension || !name[stem]);
}

static bool is_init(const vxs_function_info *function)
{
    return strcmp(function->name, init_name) == 0;
}

static void find_functions(program *p)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(p->job->ctx, i)); i++) {
        if (!is_from(function, p->job->desc.program)) {
            p->shares_context = true;
            continue;
        }
        p->file = function->file;
        if (is_init(function))
            p->has_init = true;
        else if (function->is_output)
            p->output_count++;
        else
            p->has_stencil_steps |= function->is_stencil && !function->is_once;
    }
}

// Names are qualified with the file only if the context has other files, because not every file
// name is valid in a sequence.
static vxs_status create_kernel(const program *p, const char *sequence, vxs_kernel **out)
{
    const char *text =
        p->shares_context ? vxs_job_format(p->job, "%s:(%s)", p->file, sequence) : sequence;
    return text ? vxs_kernel_create(p->job->ctx, text, out) : vxs_fail_memory();
}

// The step ----------------------------------------------------------------------------------------

static vxs_status create_default_step(program *p)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(p->job->ctx, i)); i++) {
        if (strcmp(function->file, p->file) != 0 || is_init(function) || function->is_output)
            continue;
        if (function->is_stencil || !p->has_stencil_steps)
            vxs_text_list(&p->step, function->name);
        else
            vxs_job_warn(p->job, "the plain kernel '%s' runs only if `sequence` names it",
                         function->name);
    }
    VXS_TRY(vxs_text_status(&p->step));
    return p->step.length ? create_kernel(p, p->step.data, &p->job->kernels[JOB_STEP]) : VXS_OK;
}

// True for "init" and "file:init", with any blanks around them.
static bool names_init(const char *member, size_t end)
{
    const size_t length = strlen(init_name);
    while (end > 0 && strchr(blanks, member[end - 1]))
        end--;
    if (end < length || memcmp(member + end - length, init_name, length) != 0)
        return false;
    for (end -= length; end > 0 && strchr(blanks, member[end - 1]);)
        end--;
    return end == 0 || member[end - 1] == ':';
}

// Removes `init` from a sequence. A user may list it, but it runs once before the steps anyway. The
// rest is left for the core to parse. Returns whether anything is left.
static bool drop_init(const char *sequence, vxs_text *rest)
{
    bool has_rest = false;
    int depth = 0;
    for (const char *member = sequence, *at = sequence;; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at && (*at != ',' || depth != 0))
            continue;
        if (!names_init(member, (size_t)(at - member))) {
            vxs_text_format(rest, "%s%.*s", has_rest ? "," : "", (int)(at - member), member);
            has_rest = true;
        }
        if (!*at)
            return has_rest;
        member = at + 1;
    }
}

static vxs_status check_member(const program *p, const char *name)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(p->job->ctx, i)); i++) {
        if (strcmp(function->file, p->file) != 0 || strcmp(function->name, name) != 0)
            continue;
        if (is_init(function))
            return vxs_fail(VXS_ERR_INVALID, "init runs once, and is not a step");
        if (function->is_output)
            return vxs_fail(VXS_ERR_INVALID,
                            "'%s' is an output stencil, which runs when its results are wanted; "
                            "leave it out",
                            name);
    }
    return VXS_OK;
}

static vxs_status create_chosen_step(program *p, const char *sequence)
{
    vxs_kernel **step = &p->job->kernels[JOB_STEP];
    if (!p->has_init)
        vxs_text_add(&p->step, sequence);
    else if (!drop_init(sequence, &p->step))
        return VXS_OK;
    VXS_TRY(vxs_text_status(&p->step));
    VXS_TRY(create_kernel(p, vxs_text_string(&p->step), step));
    const vxs_stage_info *stage;
    for (size_t i = 0; (stage = vxs_kernel_stage(*step, i)); i++)
        VXS_TRY(check_member(p, stage->name));
    return VXS_OK;
}

static vxs_status create_step(program *p)
{
    const char *chosen = p->job->desc.sequence;
    const vxs_pragma_info *pragma = vxs_job_pragma(p->job, "kernel");
    if (!chosen && !pragma)
        return vxs_job_blame(create_default_step(p), VXS_ERR_COMPILE);
    const vxs_status status = create_chosen_step(p, chosen ? chosen : pragma->text);
    if (status != VXS_ERR_NOT_FOUND && status != VXS_ERR_INVALID &&
        (chosen || status != VXS_ERR_TOO_LARGE))
        return status;
    return chosen ? vxs_fail(VXS_ERR_INVALID, "`sequence`: %s", vxs_last_error())
                  : vxs_job_blame_pragma(pragma);
}

// Output stencils ---------------------------------------------------------------------------------

static vxs_status create_output_stencils(program *p)
{
    vxs_job *job = p->job;
    const vxs_function_info *function;
    size_t which = JOB_OUTPUTS;
    for (size_t i = 0; (function = vxs_context_function(job->ctx, i)); i++) {
        if (strcmp(function->file, p->file) != 0 || is_init(function) || !function->is_output)
            continue;
        job->output_stencils[which].name = function->name;
        VXS_TRY(vxs_arena_keep_string(&job->arena, &job->output_stencils[which].name));
        VXS_TRY(create_kernel(p, function->name, &job->kernels[which++]));
        vxs_text_list(&p->whole, function->name);
    }
    return VXS_OK;
}

// How often an output stencil runs depends on what is saved and watched, and that must not change
// any result.
static vxs_status check_derived(const vxs_job *job, size_t which, const vxs_param_info *param)
{
    const char *stencil = job->output_stencils[which].name;
    if (vxs_job_kernel_param(job->kernels[JOB_STEP], param->name))
        return vxs_fail(VXS_ERR_COMPILE,
                        "%s:%u: output stencil '%s' writes '%s', which the step uses, so saving "
                        "would change the run; give its result another name",
                        param->path, param->line, stencil, param->name);
    size_t first = JOB_OUTPUTS;
    while (!vxs_job_kernel_param(job->kernels[first], param->name))
        first++;
    const vxs_param_info *use = vxs_job_kernel_param(job->kernels[first], param->name);
    if (!vxs_job_wipes(use))
        return vxs_fail(VXS_ERR_COMPILE,
                        "%s:%u: output stencil '%s' reads '%s' before '%s' has written it, so its "
                        "result would depend on how often it runs; %s",
                        use->path, use->line, job->output_stencils[first].name, param->name,
                        stencil, first == which ? "declare it out" : "swap the two");
    return VXS_OK;
}

static vxs_status mark_derived(vxs_job *job)
{
    const vxs_param_info *param;
    for (size_t which = JOB_OUTPUTS; which < job->kernel_count; which++)
        FOR_EACH_PARAM (param, job->kernels[which]) {
            if (!param->is_written)
                continue;
            VXS_TRY(check_derived(job, which, param));
            if (param->kind == VXS_PARAM_VOLUME)
                vxs_job_find_volume(job->volumes, job->volume_count, param->name)->is_derived =
                    true;
            else
                vxs_job_find_value(job, param->name)->is_derived = true;
        }
    return VXS_OK;
}

// The whole ---------------------------------------------------------------------------------------

static vxs_status create_kernels(program *p)
{
    vxs_job *job = p->job;
    const size_t count = JOB_OUTPUTS + p->output_count;
    job->kernels = vxs_arena_take(&job->arena, count, sizeof(vxs_kernel *));
    job->output_stencils = vxs_arena_take(&job->arena, count, sizeof *job->output_stencils);
    if (!job->kernels || !job->output_stencils)
        return vxs_fail_memory();
    job->kernel_count = count;
    if (p->has_init && !job->desc.skip_init) {
        VXS_TRY(
            vxs_job_blame(create_kernel(p, init_name, &job->kernels[JOB_INIT]), VXS_ERR_COMPILE));
        vxs_text_list(&p->whole, init_name);
    }
    VXS_TRY(create_step(p));
    if (p->step.length)
        vxs_text_list(&p->whole, p->step.data);
    VXS_TRY(vxs_job_blame(create_output_stencils(p), VXS_ERR_COMPILE));
    if (p->has_init && job->desc.skip_init) // The caller may still set its parameters.
        vxs_text_list(&p->whole, init_name);
    VXS_TRY(vxs_text_status(&p->whole));
    return vxs_job_blame(create_kernel(p, vxs_text_string(&p->whole), &job->kernels[JOB_WHOLE]),
                         VXS_ERR_COMPILE);
}

static vxs_status add_value(vxs_job *job, const vxs_param_info *param)
{
    job_value *value = &job->values[job->value_count++];
    *value = (job_value){.param = param, .is_known = param->has_default && !vxs_job_wipes(param)};
    return value->is_known
               ? vxs_kernel_get_values(job->kernels[JOB_WHOLE], param->name, param->element_type,
                                       value->bits, param->components)
               : VXS_OK;
}

static vxs_status list_params(vxs_job *job)
{
    size_t count = 0;
    while (vxs_kernel_param(job->kernels[JOB_WHOLE], count))
        count++;
    job->params = vxs_arena_take(&job->arena, count + 1, sizeof *job->params);
    job->volumes = vxs_arena_take(&job->arena, count + 1, sizeof *job->volumes);
    job->scalars = vxs_arena_take(&job->arena, count + 1, sizeof *job->scalars);
    job->values = vxs_arena_take(&job->arena, count + 1, sizeof *job->values);
    if (!job->params || !job->volumes || !job->scalars || !job->values)
        return vxs_fail_memory();
    for (; job->param_count < count; job->param_count++) {
        vxs_param_info *param = &job->params[job->param_count];
        *param = *vxs_kernel_param(job->kernels[JOB_WHOLE], job->param_count);
        VXS_TRY(vxs_arena_keep_string(&job->arena, &param->name));
        VXS_TRY(vxs_arena_keep_string(&job->arena, &param->path));
        const vxs_param_info *stepped = vxs_job_kernel_param(job->kernels[JOB_STEP], param->name);
        if (param->kind == VXS_PARAM_VOLUME)
            job->volumes[job->volume_count++] =
                (job_volume){.desc = *VXS_VOLUME_DESC(.label = param->name),
                             .param = param,
                             .any_size = param->any_size,
                             .is_stepped = stepped && stepped->is_written};
        else if (param->kind != VXS_PARAM_TABLE)
            VXS_TRY(add_value(job, param));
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
    if (job->desc.is_loaded && !vxs_context_source_file(job->ctx, path, 0))
        return vxs_fail(VXS_ERR_INVALID, "`is_loaded`: the context does not hold %s", path);
    if (!job->desc.is_loaded)
        VXS_TRY(vxs_job_blame(source ? vxs_context_load_source(job->ctx, path, source)
                                     : vxs_context_load(job->ctx, path),
                              VXS_ERR_COMPILE));
    program p = {.job = job};
    find_functions(&p);
    if (!p.file)
        return vxs_fail(job->desc.sequence ? VXS_ERR_INVALID : VXS_ERR_COMPILE,
                        "%s has no stencil and no kernel", path);
    const vxs_status status = create_kernels(&p);
    vxs_text_free(&p.step);
    vxs_text_free(&p.whole);
    VXS_TRY(status);
    VXS_TRY(list_params(job));
    VXS_TRY(mark_derived(job));
    vxs_job_group_volumes(job);
    return vxs_job_read_pragmas(job, p.file);
}
