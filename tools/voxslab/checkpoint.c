#include "checkpoint.h"

#include "checkpoint_folder.h"
#include "checkpoint_job.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "cli/report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const double default_seconds = 600;

enum { EXIT_BY_SIGNAL = 128 }; // Plus its number, as shells count.

struct checkpoint {
    const checkpoint_options *options;
    const output_options *written;
    checkpoint_folder folder;
    const job *work;
    output_set *outputs;
    manifest resumed; // Has no text if the run is fresh.
    manifest current; // The job, with the step and files that the folder holds, if `is_saved`.
    bool is_saved;
    double due; // By clock_seconds().
    checkpoint_tally tally;
};

static int read_folder(checkpoint *cp, job_options *run, output_options *written)
{
    const checkpoint_options *options = cp->options;
    if (folder_has_manifest(&cp->folder)) {
        if (!options->resume)
            return fail("%s holds a checkpoint; --resume goes on from it. To start again, remove "
                        "it or name another folder",
                        options->folder);
        const int status = folder_read_manifest(&cp->folder, &cp->resumed);
        if (status != EXIT_DONE)
            return status;
    }
    if (ranks_is_first())
        folder_sweep(&cp->folder, &cp->resumed);
    return cp->resumed.text ? resume_options(&cp->resumed, options, run, written) : EXIT_DONE;
}

int checkpoint_open(const checkpoint_options *options, job_options *run, output_options *written,
                    checkpoint **out)
{
    checkpoint *cp = *out = calloc(1, sizeof *cp);
    if (!cp)
        return fail_memory();
    cp->options = options;
    cp->written = written;
    int status = folder_open(&cp->folder, options->folder);
    if (status == EXIT_DONE && ranks_is_first())
        status = folder_lock(&cp->folder);
    return status == EXIT_DONE ? read_folder(cp, run, written) : status;
}

void checkpoint_close(checkpoint *cp)
{
    if (!cp)
        return;
    folder_unlock(&cp->folder);
    manifest_free(&cp->resumed);
    manifest_free(&cp->current);
    free(cp);
}

static int check_ranks_see_the_same(const checkpoint *cp)
{
    const uint64_t own = cp->resumed.text ? UINT64_C(1) + cp->resumed.step : 0;
    uint64_t latest = own;
    if (ranks_take_largest(&latest) != VXS_OK)
        return fail_library();
    if (latest != own)
        return fail("%s is not the same on all ranks; put it on a disk that they share",
                    cp->options->folder);
    return EXIT_DONE;
}

static bool steps_write(const job *work, const job_volume *volume)
{
    const vxs_param_info *param = kernel_param(work->kernels[JOB_STEP], volume->param->name);
    return param && param->is_written;
}

// For the next save alone. Unchanged volumes take no more room after their first.
static int check_room(const checkpoint *cp)
{
    const job *work = cp->work;
    double bytes = 0;
    for (size_t i = 0; i < work->volume_count; i++) {
        const vxs_volume_desc *desc = &work->volumes[i].desc;
        const double sample = desc->type == VXS_FLOAT32 ? 4 : desc->type == VXS_UINT8 ? 1 : 2;
        if (!cp->is_saved ||
            (work->options->steps > work->first_step && steps_write(work, &work->volumes[i])))
            bytes += sample * desc->nx * desc->ny * desc->nz * desc->channels;
    }
    return folder_check_room(&cp->folder, bytes < 0x1p64 ? (uint64_t)bytes : UINT64_MAX);
}

static int take_over_files(checkpoint *cp)
{
    manifest *current = &cp->current;
    cp->is_saved = true;
    current->step = cp->resumed.step;
    for (size_t i = 0; i < current->volume_count; i++) {
        current->files[i] =
            cp->resumed.files[manifest_find_volume(&cp->resumed, current->volumes[i].desc.label)];
        const bool is_own_task = i % ranks_count() == vxs_context_rank(cp->work->ctx, NULL);
        if (is_own_task && folder_verify(&cp->folder, &current->files[i]) != EXIT_DONE)
            return EXIT_FAILED;
    }
    return EXIT_DONE;
}

int checkpoint_open_job(checkpoint *cp, job *work, const job_options *options,
                        const common_options *common)
{
    const bool resumes = cp->resumed.text != NULL;
    cp->work = work;
    int status = job_open_kernels(work, options, common);
    if (status == EXIT_DONE)
        status = check_ranks_see_the_same(cp);
    if (status == EXIT_DONE)
        status = resumes ? resume_job(&cp->resumed, cp->options, work) : job_open_arguments(work);
    if (status == EXIT_DONE)
        status = job_check_ranks(work);
    if (status == EXIT_DONE) // A run without outputs leaves the series to a later one.
        status = manifest_from_job(
            work, cp->written->every ? cp->written->every : cp->resumed.every, &cp->current);
    if (status == EXIT_DONE && resumes)
        status = take_over_files(cp);
    return status == EXIT_DONE && ranks_is_first() ? check_room(cp) : status;
}

static int load_volume(const checkpoint *cp, size_t index)
{
    vxs_reader *reader;
    vxs_status status =
        vxs_reader_open(folder_path(&cp->folder, cp->current.files[index].path).text,
                        VXS_READER_DESC(.max_bytes = UINT64_MAX), &reader);
    if (status == VXS_OK)
        status = vxs_reader_load(reader, cp->work->volumes[index].volume);
    vxs_reader_destroy(reader);
    return status == VXS_OK ? EXIT_DONE : fail_library();
}

static void announce(const checkpoint *cp)
{
    char note[FULL_PATH_SIZE + 128];
    if (cp->resumed.text)
        snprintf(note, sizeof note, "resuming from step %" PRIu32 " in %s, without init or inputs",
                 cp->resumed.step, cp->options->folder);
    else
        snprintf(note, sizeof note, "%s has no checkpoint yet, so the run starts at step 0",
                 cp->options->folder);
    report_note(note);
}

static void restart_clock(checkpoint *cp)
{
    const double seconds = cp->options->every_seconds;
    cp->due = clock_seconds() + (seconds > 0 ? seconds : default_seconds);
}

int checkpoint_start(checkpoint *cp, output_set *outputs)
{
    cp->outputs = outputs;
    if (!(cp->current.pictures = calloc(cp->written->paths.count + 1, sizeof(picture_scale))))
        return fail_memory();
    for (size_t i = 0; cp->resumed.text && i < cp->current.volume_count; i++)
        if (load_volume(cp, i) != EXIT_DONE)
            return EXIT_FAILED;
    if (outputs && cp->resumed.text)
        outputs_resume(outputs, cp->resumed.step, cp->resumed.pictures, cp->resumed.picture_count);
    interrupt_catch();
    if (cp->options->resume)
        announce(cp);
    restart_clock(cp);
    return EXIT_DONE;
}

// Saving ------------------------------------------------------------------------------------------

static int save_volume(const checkpoint *cp, size_t index, stored_file *file)
{
    const job_volume *volume = &cp->work->volumes[index];
    uint64_t is_linked = ranks_is_first() && !steps_write(cp->work, volume) &&
                         folder_link(&cp->folder, &cp->current.files[index], file);
    if (ranks_take_largest(&is_linked) != VXS_OK)
        return fail_library();
    if (is_linked)
        return EXIT_DONE;
    if (vxs_volume_save(volume->volume, folder_path(&cp->folder, file->path).text,
                        VXS_WRITER_DESC(.type = volume->desc.type)) != VXS_OK)
        return fail_library();
    return ranks_is_first() ? folder_seal(&cp->folder, file) : EXIT_DONE;
}

static int write_checkpoint(checkpoint *cp, manifest *next)
{
    int status = ranks_is_first() ? folder_begin(&cp->folder, &cp->current, next) : EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < next->volume_count; i++)
        status = save_volume(cp, i, &next->files[i]);
    if (ranks_is_first() && status == EXIT_DONE)
        status = folder_commit(&cp->folder, &cp->current, next);
    else if (ranks_is_first())
        folder_sweep(&cp->folder, &cp->current);
    if (status == EXIT_DONE && vxs_context_agree(cp->work->ctx, VXS_OK) != VXS_OK)
        return fail_library();
    return status;
}

static int save(checkpoint *cp, uint32_t step)
{
    // A run that resumes writes only later members of a series.
    if (cp->outputs && series_wait(cp->outputs) != EXIT_DONE)
        return EXIT_FAILED;
    const double start = clock_seconds();
    manifest next = cp->current;
    next.step = step;
    next.picture_count = cp->outputs ? outputs_picture_scales(cp->outputs, next.pictures) : 0;
    if (!(next.files = calloc(next.volume_count, sizeof *next.files)))
        return fail_memory();
    const int status = write_checkpoint(cp, &next);
    free(status == EXIT_DONE ? cp->current.files : next.files);
    if (status != EXIT_DONE)
        return status;
    cp->current = next;
    cp->is_saved = true;
    cp->tally.saves++;
    cp->tally.seconds += clock_seconds() - start;
    restart_clock(cp);
    return EXIT_DONE;
}

bool checkpoint_is_wanted(const checkpoint *cp)
{
    return interrupt_signal() || (!cp->options->every_steps && clock_seconds() >= cp->due);
}

int checkpoint_pause(checkpoint *cp, uint32_t step, bool is_last)
{
    // 1 asks for a save, and more is a signal's number plus 1.
    uint64_t wish = checkpoint_is_wanted(cp) ? 1 + (uint64_t)interrupt_signal() : 0;
    if (ranks_take_largest(&wish) != VXS_OK)
        return fail_library();
    const uint32_t every = cp->options->every_steps;
    const bool is_due = wish || is_last || (every && step % every == 0);
    if (is_due && !(cp->is_saved && cp->current.step == step) && save(cp, step) != EXIT_DONE)
        return EXIT_FAILED;
    if (wish <= 1 || is_last)
        return EXIT_DONE;
    const int number = (int)wish - 1;
    report_failure("stopped by %s after step %" PRIu32 " of %" PRIu32
                   ", which is saved in %s; --resume goes on from there",
                   number == SIGINT ? "SIGINT" : "SIGTERM", step, cp->current.steps,
                   cp->options->folder);
    return EXIT_BY_SIGNAL + number;
}

checkpoint_tally checkpoint_count(const checkpoint *cp)
{
    return cp->tally;
}
