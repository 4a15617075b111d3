// `voxslab run`: checks everything, then loads, steps and writes.
#include "commands.h"
#include "files.h"
#include "profile.h"
#include "progress.h"
#include "summary.h"

#include <math.h>

typedef struct run {
    job work;
    const output_options *output;
    output_set *outputs;
    progress bar;
    uint32_t steps, steps_done;
    double seconds; // Of the steps alone.
} run;

static int read_window(const option *opt, const char *text)
{
    float *window = opt->target;
    const char *rest = scan_float(text, &window[0]);
    rest = rest && *rest == ',' ? scan_float(rest + 1, &window[1]) : NULL;
    if (!rest || *rest || !isfinite(window[0]) || !isfinite(window[1]) || window[0] >= window[1])
        return fail_usage("--window takes two rising numbers, such as 0,255, not '%s'", text);
    return EXIT_DONE;
}

static int show_progress(void *user, uint64_t steps_done, uint64_t steps)
{
    (void)steps; // Those up to the next file of a series.
    run *r = user;
    progress_show(&r->bar, r->steps_done + steps_done, r->steps);
    return 0;
}

// The steps that one call of the library takes, except at the end of a series.
static uint32_t stretch(const run *r)
{
    const uint32_t every = r->output->every;
    return every && every < r->steps ? every : r->steps;
}

// Compiles and allocates first, so that neither fails after a long load or counts as stepping.
static int fill_volumes(run *r)
{
    const job *work = &r->work;
    vxs_kernel *init = work->kernels[JOB_INIT], *step = work->kernels[JOB_STEP];
    if (init && vxs_kernel_prepare(init, 1) != VXS_OK)
        return fail_library();
    r->bar = progress_start("step");
    if (r->steps > 0) {
        if (job_configure(work, step, r->bar.enabled ? show_progress : NULL, r) != VXS_OK ||
            vxs_kernel_prepare(step, stretch(r)) != VXS_OK)
            return fail_library();
    }
    for (size_t i = 0; i < work->volume_count; i++)
        if (work->volumes[i].reader && input_load(&work->volumes[i]) != EXIT_DONE)
            return EXIT_FAILED;
    if ((init && vxs_kernel_run(init, 1) != VXS_OK) || vxs_context_finish(work->ctx) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

static double tuning_seconds(const run *r)
{
    return 1e-6 * (double)vxs_context_count(r->work.ctx, VXS_COUNT_TUNING_MICROSECONDS);
}

static int take_steps(run *r, uint32_t steps)
{
    vxs_kernel *step = r->work.kernels[JOB_STEP];
    progress_show(&r->bar, r->steps_done, r->steps);
    // The last stretch of a series may be shorter, and need a program of its own.
    vxs_status status = vxs_kernel_prepare(step, steps);
    const double start = clock_seconds() - tuning_seconds(r);
    if (status == VXS_OK)
        status = vxs_kernel_run(step, steps);
    if (status == VXS_OK)
        status = vxs_context_finish(r->work.ctx);
    r->seconds += clock_seconds() - tuning_seconds(r) - start;
    r->steps_done += steps;
    progress_clear();
    return status == VXS_OK ? EXIT_DONE : fail_library();
}

static int step_and_write(run *r)
{
    const uint32_t every = r->output->every;
    int status = EXIT_DONE;
    r->bar.started = clock_seconds();
    while (status == EXIT_DONE && r->steps_done < r->steps) {
        const uint32_t left = r->steps - r->steps_done;
        const bool reaches_file = every && every <= left;
        status = take_steps(r, reaches_file ? every : left);
        if (status == EXIT_DONE && reaches_file)
            status = outputs_begin_step(r->outputs, r->steps_done);
    }
    return status == EXIT_DONE && r->outputs ? outputs_write(r->outputs) : status;
}

// The report is of the whole run, not of a short last stretch.
static int prepare_report(run *r)
{
    job *work = &r->work;
    const uint64_t held = vxs_context_count(work->ctx, VXS_COUNT_DEVICE_BYTES);
    work->bytes = held > work->bytes ? held : work->bytes;
    if (r->steps > 0 && r->steps % stretch(r) != 0 &&
        vxs_kernel_prepare(work->kernels[JOB_STEP], stretch(r)) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

static double gigavoxels_per_second(const run *r)
{
    const uint32_t *size = r->work.size;
    return r->steps ? 1e-9 * size[0] * size[1] * size[2] * r->steps / r->seconds : NAN;
}

static void print_json(const run *r)
{
    const job *work = &r->work;
    json_writer json = json_begin(stdout);
    json_string(&json, "device", vxs_context_device(work->ctx)->name);
    json_size(&json, "size", work->size);
    summary_layout_json(&json, job_main_volume(work));
    json_uint(&json, "steps", r->steps);
    json_number(&json, "seconds", r->seconds);
    json_number(&json, "tuning_seconds", tuning_seconds(r));
    json_number(&json, "gvoxels_per_second", gigavoxels_per_second(r));
    json_uint(&json, "uploaded_bytes", vxs_context_count(work->ctx, VXS_COUNT_UPLOADED_BYTES));
    json_uint(&json, "downloaded_bytes", vxs_context_count(work->ctx, VXS_COUNT_DOWNLOADED_BYTES));
    json_uint(&json, "bytes", work->bytes);
    summary_job_json(&json, work);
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
    summary_line("device", "%s", vxs_context_device(work->ctx)->name);
    summary_print_job(work);
    if (r->steps > 0)
        summary_line("speed", "%.3g Gvoxel/s (%u step%s in %.3g s)", gigavoxels_per_second(r),
                     r->steps, r->steps == 1 ? "" : "s", r->seconds);
    if (tuning_seconds(r) > 0)
        summary_line("tuning", "%.3g s more", tuning_seconds(r));
    summary_line("transfers", "%s up, %s down",
                 bytes_text(vxs_context_count(work->ctx, VXS_COUNT_UPLOADED_BYTES)).text,
                 bytes_text(vxs_context_count(work->ctx, VXS_COUNT_DOWNLOADED_BYTES)).text);

    const setting_list *paths = &r->output->paths;
    char series[48] = "";
    if (r->output->every && r->output->every <= r->steps)
        snprintf(series, sizeof series, " and a series of %u", r->steps / r->output->every);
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
    r->steps = r->work.kernels[JOB_STEP] ? options->steps : 0;
    int status = outputs_create(&r->work, r->output, &r->outputs);
    if (status != EXIT_DONE)
        return status;
    if (job_plan(&r->work) != VXS_OK)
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
        (r->work.common->json ? print_json : print_text)(r);
    return status;
}

static int open_and_perform(const job_options *options, const output_options *output,
                            const common_options *common)
{
    if (!options->file)
        return fail_usage("run needs a .cl file; see 'voxslab run --help'");
    if (output->every && output->paths.count == 0)
        return fail_usage("--every needs an --out to write");
    if (options->tune && options->no_tune)
        return fail_usage("--tune and --no-tune contradict each other");
    run r = {.output = output};
    int status = job_open(&r.work, options, common);
    if (status == EXIT_DONE)
        status = perform(&r);
    outputs_destroy(r.outputs);
    job_close(&r.work);
    return status;
}

int run_command(int argc, char **argv)
{
    common_options common = {0};
    output_options output = {0};
    job_options options;
    job_options_init(&options);
    const option table[] = {
        {"size", "SIZE", read_size, options.size, .help = "default: that of the inputs"},
        {"out", "NAME=PATH", read_setting, &output.paths,
         .help = "write a volume as .npy, .nii, .nii.gz or .png"},
        {"type", "TYPE", read_text, &output.type,
         .help = "the type in the files written; default: float32"},
        {"every", "N", read_uint32, &output.every,
         .help = "also write STEM_000120.EXT after every N steps", .min = 1},
        {"window", "LOW,HIGH", read_window, output.window,
         .help = "the values that pictures show as black and white"},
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
        status = open_and_perform(&options, &output, &common);
    }
    setting_list_free(&output.paths);
    job_options_free(&options);
    return status;
}
