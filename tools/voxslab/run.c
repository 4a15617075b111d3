// `voxslab run`: checks everything, then loads, steps and writes.
#include "checkpoint.h"
#include "cli/profile.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "commands/commands.h"
#include "commands/summary.h"
#include "files.h"
#include "watch.h"

#include <math.h>

typedef struct run {
    job work;
    const output_options *output;
    output_set *outputs;
    const checkpoint_options *saving;
    checkpoint *saver; // NULL without --checkpoint.
    progress bar;
    watch watcher;
    uint32_t steps, steps_done; // With those before the checkpoint that it resumes.
    uint32_t last_stretch;
    double seconds; // Of the steps alone.
    uint64_t uploaded_bytes, downloaded_bytes;
} run;

static uint32_t steps_taken(const run *r)
{
    return r->steps - r->work.first_step;
}

static void show_bar(run *r, uint64_t more_steps)
{
    progress_show(&r->bar, r->steps_done - r->work.first_step + more_steps, steps_taken(r));
}

static int follow_steps(void *user, uint64_t steps_done, uint64_t steps)
{
    (void)steps; // Those of one stretch.
    run *r = user;
    show_bar(r, steps_done);
    return r->saver && checkpoint_is_wanted(r->saver);
}

// 0 without --watch.
static uint32_t steps_between_looks(const run *r)
{
    enum { LOOKS = 20 };
    const watch_options *options = r->watcher.options;
    if (options->names.count == 0 || options->every)
        return options->every;
    return r->output->every ? r->output->every : r->steps / LOOKS + (r->steps % LOOKS != 0);
}

static uint32_t stop_at_multiple(uint32_t every, uint32_t done, uint32_t steps)
{
    return every && every - done % every < steps ? every - done % every : steps;
}

// The steps that one call of the library takes: up to the next file, look, checkpoint or the end.
static uint32_t stretch(const run *r, uint32_t done, uint32_t left)
{
    left = stop_at_multiple(r->output->every, done, left);
    left = stop_at_multiple(r->saving->every_steps, done, left);
    return stop_at_multiple(steps_between_looks(r), done, left);
}

// Volumes are placed for this many steps at a time, so that no later stretch moves them.
static uint32_t longest_stretch(const run *r)
{
    return stretch(r, 0, steps_taken(r));
}

// Compiles and allocates first, so that neither fails after a long load or counts as stepping.
// `init` may hold whole what the step streams: preparing the step would send zeros to and fro.
static vxs_status prepare_kernels(run *r)
{
    job *work = &r->work;
    vxs_kernel *init = work->kernels[JOB_INIT], *step = work->kernels[JOB_STEP];
    vxs_status status = VXS_OK;
    r->bar = progress_start("step");
    if (work->has_steps)
        status = job_configure(work, step, r->bar.enabled || r->saver ? follow_steps : NULL, r);
    if (status == VXS_OK && work->has_steps &&
        !(init && job_has_placement(work, VXS_PLACEMENT_STREAMED)))
        status = job_prepare(work, step, longest_stretch(r));
    return status == VXS_OK && init ? job_prepare(work, init, 1) : status;
}

static int fill_volumes(run *r)
{
    job *work = &r->work;
    vxs_kernel *init = work->kernels[JOB_INIT];
    if (prepare_kernels(r) != VXS_OK)
        return fail_library();
    for (size_t i = 0; i < work->volume_count; i++)
        if (work->volumes[i].reader && input_load(&work->volumes[i]) != EXIT_DONE)
            return EXIT_FAILED;
    if ((init && vxs_kernel_run(init, 1) != VXS_OK) || vxs_context_finish(work->ctx) != VXS_OK)
        return fail_library();
    return r->saver ? checkpoint_start(r->saver, r->outputs) : EXIT_DONE;
}

static double tuning_seconds(const run *r)
{
    return 1e-6 * (double)vxs_context_count(r->work.ctx, VXS_COUNT_TUNING_MICROSECONDS);
}

static int take_steps(run *r, uint32_t steps)
{
    vxs_kernel *step = r->work.kernels[JOB_STEP];
    show_bar(r, 0);
    // The last stretch of a series may be shorter, and need a program of its own.
    vxs_status status = steps == r->last_stretch ? VXS_OK : job_prepare(&r->work, step, steps);
    status = vxs_context_agree(r->work.ctx, status); // The clock spans the work of all ranks.
    const double start = clock_seconds() - tuning_seconds(r);
    if (status == VXS_OK)
        status = vxs_kernel_run(step, steps);
    if (status == VXS_ERR_CANCELLED) // For a checkpoint. If a rank has failed, agreeing says so.
        status = VXS_OK;
    if (status == VXS_OK)
        status = vxs_context_agree(r->work.ctx, vxs_context_finish(r->work.ctx));
    r->seconds += clock_seconds() - tuning_seconds(r) - start;
    r->steps_done = vxs_kernel_step(step);
    r->last_stretch = steps;
    progress_clear();
    return status == VXS_OK ? EXIT_DONE : fail_library();
}

static int step_and_write(run *r)
{
    const uint32_t every = r->output->every, look = steps_between_looks(r);
    int status = watch_look(&r->watcher, r->steps_done);
    r->bar.started = clock_seconds();
    while (status == EXIT_DONE && r->steps_done < r->steps) {
        status = take_steps(r, stretch(r, r->steps_done, r->steps - r->steps_done));
        if (status == EXIT_DONE && look && (r->steps_done % look == 0 || r->steps_done == r->steps))
            status = watch_look(&r->watcher, r->steps_done);
        if (status == EXIT_DONE && every && r->steps_done % every == 0)
            status = outputs_begin_step(r->outputs, r->steps_done);
        if (status == EXIT_DONE && r->saver && r->steps_done < r->steps)
            status = checkpoint_pause(r->saver, r->steps_done, false);
    }
    if (status == EXIT_DONE && r->saver)
        status = checkpoint_pause(r->saver, r->steps_done, true);
    return status == EXIT_DONE && r->outputs ? outputs_write(r->outputs) : status;
}

// The report is of the whole run, not of a short last stretch.
static int prepare_report(run *r)
{
    job *work = &r->work;
    job_note_memory(work);
    r->uploaded_bytes = vxs_context_count(work->ctx, VXS_COUNT_UPLOADED_BYTES);
    r->downloaded_bytes = vxs_context_count(work->ctx, VXS_COUNT_DOWNLOADED_BYTES);
    if (r->last_stretch != longest_stretch(r) &&
        vxs_kernel_prepare(work->kernels[JOB_STEP], longest_stretch(r)) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

static double gigavoxels_per_second(const run *r)
{
    const uint32_t *size = r->work.size;
    return steps_taken(r) ? 1e-9 * size[0] * size[1] * size[2] * steps_taken(r) / r->seconds : NAN;
}

static void print_json(const run *r)
{
    const job *work = &r->work;
    json_writer json = json_begin(stdout);
    json_string(&json, "device", vxs_context_device(work->ctx)->name);
    json_uint(&json, "ranks", ranks_count());
    json_size(&json, "size", work->size);
    summary_layout_json(&json, vxs_volume_describe(job_main_volume(work)));
    summary_devices_json(&json, job_main_volume(work));
    json_uint(&json, "steps", r->steps);
    if (r->saver) {
        json_uint(&json, "first_step", work->first_step);
        json_uint(&json, "checkpoints", checkpoint_count(r->saver).saves);
        json_number(&json, "checkpoint_seconds", checkpoint_count(r->saver).seconds);
    }
    json_number(&json, "seconds", r->seconds);
    json_number(&json, "tuning_seconds", tuning_seconds(r));
    json_number(&json, "gvoxels_per_second", gigavoxels_per_second(r));
    json_uint(&json, "uploaded_bytes", r->uploaded_bytes);
    json_uint(&json, "downloaded_bytes", r->downloaded_bytes);
    json_uint(&json, "bytes", work->bytes);
    summary_job_json(&json, work);
    watch_json(&json, &r->watcher);
    if (work->options->profile)
        profile_json(&json, work->ctx);
    json_open_list(&json, "outputs");
    for (size_t i = 0; i < r->output->paths.count; i++)
        json_string(&json, NULL, r->output->paths.items[i].value);
    json_end(&json);
}

static void print_text(const run *r)
{
    const job *work = &r->work;
    summary_print_devices(job_main_volume(work));
    if (ranks_count() > 1)
        summary_line("ranks", "%u; the device, memory and transfers are the first one's",
                     ranks_count());
    summary_print_job(work);
    if (work->has_steps)
        summary_line("speed", "%.3g Gvoxel/s (%u step%s in %.3g s)", gigavoxels_per_second(r),
                     steps_taken(r), steps_taken(r) == 1 ? "" : "s", r->seconds);
    if (tuning_seconds(r) > 0)
        summary_line("tuning", "%.3g s more", tuning_seconds(r));
    summary_line("transfers", "%s up, %s down", bytes_text(r->uploaded_bytes).text,
                 bytes_text(r->downloaded_bytes).text);
    const checkpoint_tally saved = r->saver ? checkpoint_count(r->saver) : (checkpoint_tally){0};
    if (saved.saves)
        summary_line("saved", "%u checkpoint%s in %s, in %.3g s", saved.saves,
                     saved.saves == 1 ? "" : "s", r->saving->folder, saved.seconds);

    const setting_list *paths = &r->output->paths;
    char series[48] = "";
    const uint32_t every = r->output->every;
    const uint32_t members = every ? r->steps / every - work->first_step / every : 0;
    if (members)
        snprintf(series, sizeof series, " and a series of %u", members);
    for (size_t i = 0; i < paths->count; i++)
        summary_line(i ? "" : "wrote", "%s%s", paths->items[i].value, series);
    if (paths->count == 0)
        summary_line("wrote", "nothing; --out NAME=PATH keeps a volume");
    if (work->options->profile)
        profile_print(work->ctx);
}

static int perform(run *r)
{
    const job_options *options = r->work.options;
    r->steps_done = r->work.first_step;
    r->steps = r->work.kernels[JOB_STEP] ? options->steps : r->steps_done;
    int status = outputs_create(&r->work, r->output, &r->outputs);
    if (status != EXIT_DONE)
        return status;
    if (job_plan(&r->work, longest_stretch(r)) != VXS_OK)
        return fail_library();
    if (r->steps == 0 && options->steps > 1)
        report_warning("only init runs, so --steps has no effect");
    if (r->output->every > r->steps)
        report_warning("--every %u is past the last step, so no series is written",
                       r->output->every);

    status = fill_volumes(r);
    if (status == EXIT_DONE)
        status = step_and_write(r);
    if (status == EXIT_DONE)
        status = prepare_report(r);
    if (status == EXIT_DONE)
        status = watch_finish(&r->watcher, r->steps);
    if (status == EXIT_DONE && vxs_context_agree(r->work.ctx, VXS_OK) != VXS_OK)
        return fail_library();
    if (status == EXIT_DONE)
        (r->work.common->json ? print_json : print_text)(r);
    return status;
}

static int check_options(const job_options *options, const output_options *output,
                         const watch_options *watched, const checkpoint_options *saving)
{
    if (!options->file)
        return fail_usage("run needs a .cl file; see 'voxslab run --help'");
    if (output->every && output->paths.count == 0)
        return fail_usage("--every needs an --out to write");
    if (watched->every && watched->names.count == 0)
        return fail_usage("--watch-every needs a volume to --watch");
    if (options->tune && options->no_tune)
        return fail_usage("--tune and --no-tune contradict each other");
    bool has_picture = false;
    for (size_t i = 0; i < output->paths.count; i++)
        has_picture |= is_picture_path(output->paths.items[i].value);
    if (picture_options_check(&output->picture, has_picture) != EXIT_DONE)
        return EXIT_USAGE;
    return checkpoint_options_check(saving);
}

static int open_and_perform(job_options *options, output_options *output,
                            const watch_options *watched, const checkpoint_options *saving,
                            const common_options *common)
{
    run r = {.output = output, .saving = saving};
    int status = check_options(options, output, watched, saving);
    if (status == EXIT_DONE && saving->folder)
        status = checkpoint_open(saving, options, output, &r.saver);
    if (status == EXIT_DONE)
        status = r.saver ? checkpoint_open_job(r.saver, &r.work, options, common)
                         : job_open(&r.work, options, common);
    if (status == EXIT_DONE)
        status = watch_open(&r.watcher, &r.work, watched);
    if (status == EXIT_DONE)
        status = perform(&r);
    watch_close(&r.watcher);
    outputs_destroy(r.outputs);
    job_close(&r.work);
    checkpoint_close(r.saver);
    return status;
}

int run_command(int argc, char **argv)
{
    common_options common = {0};
    output_options output = {0};
    watch_options watched = {0};
    checkpoint_options saving = {0};
    job_options options;
    job_options_init(&options);
    const option table[] = {
        {"size", "SIZE", read_size, options.size,
         .help = "default: that of the inputs; also a raw input's"},
        {"out", "NAME=PATH", read_setting, &output.paths,
         .help = "write a volume to a file, or draw it as .png"},
        SAMPLE_OPTIONS(output.samples, "the type in the files written; default: float32"),
        {"every", "N", read_uint32, &output.every,
         .help = "also write STEM_000120.EXT after every N steps", .min = 1},
        PICTURE_OPTIONS(output.picture),
        {"watch", "NAME", read_name, &watched.names,
         .help = "print a volume's minimum, maximum and sum as it goes"},
        {"watch-every", "N", read_uint32, &watched.every,
         .help = "default: that of --every, else a 20th of the steps", .min = 1},
        {"checkpoint", "DIR", read_text, &saving.folder,
         .help = "save the run there: at times, on a signal, at the end"},
        {"checkpoint-every", "N|TIME", read_checkpoint_interval, &saving,
         .help = "steps, or a time such as 90s or 2h; default: 10m"},
        {"resume", .target = &saving.resume, .help = "go on from the checkpoint, if there is one"},
        {"allow-changes", .target = &saving.allow_changes,
         .help = "resume with other code, scalars or boundaries"},
        {"tune", .target = &options.tune, .help = "time many schedules, and remember the fastest"},
        {"no-tune", .target = &options.no_tune, .help = "neither tune nor use what tuning found"},
        {"profile", .target = &options.profile, .help = "show time, launches and bytes by kernel"},
        {0},
    };
    command_line line = {
        .usage = "run FILE.cl [OPTION...]",
        .summary =
            "Runs the file's stencils in order, once a step. Volumes and scalars are shared\n"
            "by name, and volumes that are not loaded start at zero. A stencil named init\n"
            "runs once, first.\n\n"
            "  voxslab run diffuse.cl --in u=head.nii.gz --steps 20 --out u=smooth.nii.gz",
        .options = table,
        .group_title = "What to run",
        .group = options.table,
        .max_operands = 1,
    };
    int status;
    if (options_parse(&line, &common, argc, argv, &status)) {
        options.file = line.operands[0];
        status = open_and_perform(&options, &output, &watched, &saving, &common);
    }
    setting_list_free(&output.paths);
    setting_list_free(&watched.names);
    job_options_free(&options);
    return status;
}
