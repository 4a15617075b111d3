#include "checkpoint_job.h"

#include "cli/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The limits of the language, so that files which include each other come to an end.
enum { MOST_SOURCE_FILES = 4096, PATH_SIZE = 4096 };

// The source --------------------------------------------------------------------------------------

typedef struct source_files {
    char *paths[MOST_SOURCE_FILES];
    struct file_identity {
        dev_t device;
        ino_t inode;
    } identities[MOST_SOURCE_FILES];
    size_t count;
} source_files;

// A pipe cannot be read again, and a missing file may be named in a branch that is not taken.
static void add_source(source_files *files, const char *path)
{
    struct stat facts;
    if (files->count == MOST_SOURCE_FILES || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;
    for (size_t i = 0; i < files->count; i++)
        if (files->identities[i].device == facts.st_dev &&
            files->identities[i].inode == facts.st_ino)
            return;
    files->identities[files->count] = (struct file_identity){facts.st_dev, facts.st_ino};
    files->paths[files->count] = strdup(path);
    files->count += files->paths[files->count] != NULL;
}

static void add_included(source_files *files, const char *includer, const char *line)
{
    char name[PATH_SIZE], path[2 * PATH_SIZE];
    const char *sign = strchr(line, '#'), *slash = strrchr(includer, '/');
    if (!sign || sscanf(sign, "# include \"%4095[^\"\n]", name) != 1)
        return;
    const int folder = slash && *name != '/' ? (int)(slash + 1 - includer) : 0;
    snprintf(path, sizeof path, "%.*s%s", folder, includer, name);
    add_source(files, path);
}

// Of the text, not of what the library makes of it, which differs by device and by release.
static int checksum_source(const char *path, uint32_t *checksum)
{
    source_files *files = calloc(1, sizeof *files);
    if (!files)
        return fail_memory();
    char *line = NULL;
    size_t room = 0;
    *checksum = 0;
    add_source(files, path);
    for (size_t i = 0; i < files->count; i++) {
        FILE *file = fopen(files->paths[i], "rb");
        for (ssize_t length; file && (length = getline(&line, &room, file)) > 0;) {
            *checksum = checksum_add(*checksum, line, (size_t)length);
            add_included(files, files->paths[i], line);
        }
        if (file)
            fclose(file);
        free(files->paths[i]);
    }
    free(line);
    free(files);
    return EXIT_DONE;
}

// Saving ------------------------------------------------------------------------------------------

int manifest_from_job(const job *work, uint32_t every, manifest *out)
{
    const job_options *options = work->options;
    *out = (manifest){.steps = options->steps,
                      .every = every,
                      .fast_math = options->fast_math,
                      .sequence = options->sequence,
                      .scalars = calloc(work->scalar_count + 1, sizeof *out->scalars),
                      .volumes = calloc(work->volume_count, sizeof *out->volumes),
                      .files = calloc(work->volume_count, sizeof *out->files)};
    if (!out->scalars || !out->volumes || !out->files)
        return fail_memory();
    memcpy(out->size, work->size, sizeof out->size);
    for (; out->scalar_count < work->scalar_count; out->scalar_count++)
        out->scalars[out->scalar_count] = work->scalars[out->scalar_count];
    for (; out->volume_count < work->volume_count; out->volume_count++) {
        const job_volume *volume = &work->volumes[out->volume_count];
        saved_volume *saved = &out->volumes[out->volume_count];
        *saved =
            (saved_volume){.desc = volume->desc, .input = volume->path, .frame = volume->frame};
        if (volume->file) {
            saved->file = *volume->file;
            saved->geometry = *volume->file->geometry;
        }
    }
    return checksum_source(options->file, &out->source);
}

// Resuming ----------------------------------------------------------------------------------------

// For what a run can go on with, though not to the bits of the run that was saved.
static int note_change(const checkpoint_options *flags, const char *format, ...) PRINTF_LIKE(2, 3);
static int note_change(const checkpoint_options *flags, const char *format, ...)
{
    char change[2 * sizeof(phrase)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(change, sizeof change, format, arguments);
    va_end(arguments);
    if (!flags->allow_changes)
        return fail_usage("%s differs from the checkpoint in %s; --allow-changes goes on with that",
                          change, flags->folder);
    report_warning("%s differs from the checkpoint in %s", change, flags->folder);
    return EXIT_DONE;
}

static bool is_same_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

int resume_options(const manifest *saved, const checkpoint_options *flags, job_options *run,
                   output_options *written)
{
    if (!run->has_steps)
        run->steps = saved->steps;
    if (run->steps < saved->step)
        return fail_usage("--steps is the total, and the checkpoint in %s is at step %" PRIu32
                          ", past %" PRIu32,
                          flags->folder, saved->step, run->steps);
    if (run->size[0] && memcmp(run->size, saved->size, sizeof run->size) != 0)
        return fail_usage("--size is %s, and the checkpoint in %s is %s", size_text(run->size).text,
                          flags->folder, size_text(saved->size).text);
    int status = EXIT_DONE;
    if (!run->sequence)
        run->sequence = saved->sequence;
    else if (!saved->sequence || !is_same_but_for_spaces(run->sequence, saved->sequence))
        status = note_change(flags, "--kernel %s (it was %s)", run->sequence,
                             saved->sequence ? saved->sequence : "not given");
    if (status == EXIT_DONE && run->fast_math && !saved->fast_math)
        status = note_change(flags, "--fast-math");
    run->fast_math |= saved->fast_math != 0;
    if (!written->every && written->paths.count)
        written->every = saved->every;
    if (status == EXIT_DONE && written->every && saved->every && written->every != saved->every)
        status = note_change(flags, "--every %" PRIu32 " (it was %" PRIu32 ")", written->every,
                             saved->every);
    return status;
}

static bool is_saved_as(const manifest *saved, const job_scalar *given)
{
    for (const job_scalar *old = saved->scalars; old < saved->scalars + saved->scalar_count; old++)
        if (strcmp(old->name, given->name) == 0)
            return old->kind == given->kind && old->count == given->count &&
                   memcmp(old->values, given->values, old->count * sizeof(uint32_t)) == 0;
    return false;
}

static int resume_scalars(const manifest *saved, const checkpoint_options *flags, job *work)
{
    int status = job_read_scalars(work);
    for (size_t i = 0; status == EXIT_DONE && i < work->scalar_count; i++)
        if (!is_saved_as(saved, &work->scalars[i]))
            status = note_change(flags, "--set %s", work->scalars[i].name);
    for (size_t i = 0; status == EXIT_DONE && i < saved->scalar_count; i++) {
        const job_scalar *old = &saved->scalars[i];
        const vxs_param_info *param = kernel_param(work->kernels[JOB_WHOLE], old->name);
        if (!param || setting_find(&work->options->values, old->name))
            continue;
        status = param->kind == old->kind
                     ? job_bind_scalar(work, param, old->values, old->count)
                     : fail_usage("'%s' has another type than in the checkpoint in %s; give it a "
                                  "value with --set",
                                  old->name, flags->folder);
    }
    return status == EXIT_DONE ? job_check_scalars(work) : status;
}

size_t manifest_find_volume(const manifest *m, const char *name)
{
    size_t index = 0;
    while (index < m->volume_count && strcmp(m->volumes[index].desc.label, name) != 0)
        index++;
    return index;
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static int resume_boundary(const checkpoint_options *flags, const setting *given,
                           vxs_volume_desc *desc)
{
    if (!given || (memcmp(given->boundary, desc->boundary, sizeof desc->boundary) == 0 &&
                   bits_of(given->boundary_value) == bits_of(desc->boundary_value)))
        return EXIT_DONE;
    memcpy(desc->boundary, given->boundary, sizeof desc->boundary);
    desc->boundary_value = given->boundary_value;
    return note_change(flags, "--boundary %s for '%s'", given->value, desc->label);
}

static int resume_volume(const saved_volume *saved, const checkpoint_options *flags,
                         const job *work, job_volume *volume)
{
    const job_options *options = work->options;
    const char *name = volume->param->name;
    const setting *store = setting_find(&options->stores, name);
    if (store && store->type != saved->desc.type)
        return fail_usage("--store makes '%s' %s, and the checkpoint in %s holds it as %s", name,
                          store->value, flags->folder, type_names[saved->desc.type]);
    const setting *input = setting_find(&options->inputs, name);
    if (input && (!saved->input || strcmp(input->value, saved->input) != 0))
        report_warning("--in %s=%s is not loaded: the checkpoint in %s began with %s", name,
                       input->value, flags->folder, saved->input ? saved->input : "no file for it");
    if (saved->input) { // Without a reader, it only lends its geometry.
        volume->path = saved->input;
        volume->file = &saved->file;
        volume->frame = saved->frame;
    }
    volume->desc = saved->desc;
    volume->desc.struct_size = sizeof volume->desc;
    volume->desc.storage = job_storage(work, volume);
    return resume_boundary(flags, setting_find(&options->boundaries, name), &volume->desc);
}

static int resume_volumes(const manifest *saved, const checkpoint_options *flags, job *work)
{
    int status = job_list_volumes(work);
    for (size_t i = 0; status == EXIT_DONE && i < saved->volume_count; i++) {
        const char *name = saved->volumes[i].desc.label;
        const vxs_param_info *param = kernel_param(work->kernels[JOB_WHOLE], name);
        if (!param || param->kind != VXS_PARAM_VOLUME)
            status = fail_usage("the checkpoint in %s has a volume '%s', and this run has none",
                                flags->folder, name);
    }
    for (size_t i = 0; status == EXIT_DONE && i < work->volume_count; i++) {
        job_volume *volume = &work->volumes[i];
        const size_t index = manifest_find_volume(saved, volume->param->name);
        status = index < saved->volume_count
                     ? resume_volume(&saved->volumes[index], flags, work, volume)
                     : fail_usage("the checkpoint in %s has no volume '%s'", flags->folder,
                                  volume->param->name);
    }
    return status;
}

int resume_job(const manifest *saved, const checkpoint_options *flags, job *work)
{
    uint32_t source;
    int status = checksum_source(work->options->file, &source);
    if (status == EXIT_DONE && source != saved->source)
        status = note_change(flags, "%s, or a file that it includes,", work->options->file);
    if (status == EXIT_DONE)
        status = resume_scalars(saved, flags, work);
    if (status == EXIT_DONE)
        status = resume_volumes(saved, flags, work);
    memcpy(work->size, saved->size, sizeof work->size);
    work->kernels[JOB_INIT] = NULL;
    work->first_step = saved->step;
    vxs_kernel *step = work->kernels[JOB_STEP];
    if (status == EXIT_DONE && step && vxs_kernel_set_step(step, saved->step) != VXS_OK)
        return fail_library();
    return status;
}
