// `voxslab run`: makes a job of the flags, and runs it.
#include "commands/run.h"

#include "cli/report.h"
#include "commands/commands.h"
#include "support/arguments.h"
#include "support/os.h"
#include "support/process.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int follow_steps(void *user, uint64_t step, uint64_t steps)
{
    run *r = user;
    const uint32_t first = vxs_job_describe(r->job)->first_step;
    progress_show(&r->bar, step - first, steps - first);
    return vxs_process_stop_signal();
}

static int check_options(const run *r)
{
    const vxs_job_desc *desc = &r->options.desc;
    if (desc->every && !r->outputs)
        return fail_usage("--every needs an --out to write");
    if (desc->watch_every && !r->watched)
        return fail_usage("--watch-every needs a volume to --watch");
    if (r->tune && r->no_tune)
        return fail_usage("--tune and --no-tune contradict each other");
    if (r->allow_changes && !r->resume)
        return fail_usage("--allow-changes needs --resume");
    if (!desc->checkpoint && (r->resume || desc->checkpoint_every || desc->checkpoint_seconds > 0))
        return fail_usage("--%s needs --checkpoint DIR", r->resume ? "resume" : "checkpoint-every");
    if (r->samples.type && vxs_type_parse("--type", r->samples.type, &(uint32_t){0}) != VXS_OK)
        return fail_usage("%s", vxs_last_error());
    bool has_picture = false;
    for (const setting *out = r->outputs; out; out = out->next)
        has_picture |= is_picture_path(out->value);
    return picture_options_check(&r->picture, has_picture);
}

static int add_points(run *r)
{
    for (const setting *s = r->sources; s; s = s->next) {
        const vxs_job_points_desc *desc =
            VXS_JOB_POINTS_DESC(.points = s->value, .signal = s->second);
        EXIT_TRY(job_setup_result(vxs_job_add_points(r->job, s->name, desc), "--source"));
    }
    for (const setting *s = r->probes; s; s = s->next) {
        const vxs_job_points_desc *desc =
            VXS_JOB_POINTS_DESC(.points = s->value, .trace = s->second);
        EXIT_TRY(job_setup_result(vxs_job_add_points(r->job, s->name, desc), "--probe"));
    }
    return EXIT_DONE;
}

static int set_up(run *r)
{
    vxs_job_desc *desc = &r->options.desc;
    r->bar = progress_start("step");
    r->options.kernel.tune = r->no_tune ? VXS_TUNE_OFF
                             : r->tune  ? VXS_TUNE_THOROUGH
                                        : VXS_TUNE_AUTO;
    desc->resume = r->resume;
    desc->allow_changes = r->allow_changes;
    desc->check_finite = true;
    desc->progress = r->bar.enabled || desc->checkpoint ? follow_steps : NULL;
    desc->watch = run_show_sample;
    desc->user = r;
    vxs_checkpoint_header saved = VXS_CHECKPOINT_HEADER_INIT; // The job reports a damaged one.
    if (r->resume && vxs_checkpoint_read_header(desc->checkpoint, &saved) == VXS_OK) {
        desc->default_steps = saved.steps;
        r->options.fast_math |= saved.fast_math != 0;
    }
    EXIT_TRY(job_open(&r->options, &r->common, &r->ctx, &r->job));
    for (const setting *s = r->watched; s; s = s->next)
        EXIT_TRY(job_setup_result(vxs_job_watch(r->job, s->value), "--watch"));
    EXIT_TRY(add_points(r));
    const vxs_picture_desc picture = picture_options_desc(&r->picture, NULL);
    const vxs_job_output_desc *output =
        VXS_JOB_OUTPUT_DESC(.encoding = r->samples.encoding, .is_wide = r->samples.wide,
                            .type = r->samples.type, .picture = &picture);
    for (const setting *s = r->outputs; s; s = s->next)
        EXIT_TRY(job_setup_result(vxs_job_add_output(r->job, s->name, s->value, output), "--out"));
    return job_setup_result(vxs_job_prepare(r->job, VXS_JOB_CHECKED), NULL);
}

static int perform(run *r)
{
    EXIT_TRY(check_options(r));
    EXIT_TRY(set_up(r));
    const vxs_job_info *info = vxs_job_describe(r->job);
    const char *folder = r->options.desc.checkpoint;
    if (vxs_job_prepare(r->job, VXS_JOB_STARTED) != VXS_OK)
        return fail_library();
    if (folder) // Before this point a signal could end the process without losing steps.
        vxs_process_catch_stop();
    if (info->is_resumed)
        report_note("resuming from step %u in %s, without init or inputs", info->first_step,
                    folder);
    else if (r->resume)
        report_note("%s has no checkpoint yet, so the run starts at step 0", folder);
    r->bar.started = vxs_seconds();
    r->bar.is_open_ended = info->until != NULL;
    const vxs_status status = vxs_job_run(r->job);
    progress_clear();
    if (info->cancel_code) {
        report_failure("stopped by %s after step %u of %u, which is saved in %s; --resume goes on "
                       "from there",
                       vxs_process_signal_name((int)info->cancel_code), info->step, info->steps,
                       folder);
        return EXIT_BY_SIGNAL + (int)info->cancel_code;
    }
    if ((status != VXS_OK && status != VXS_ERR_DIVERGED) ||
        vxs_text_status(&r->kept_samples) != VXS_OK)
        return fail_library();
    return run_report(r, status);
}

static int read_interval(const option *opt, const char *text)
{
    vxs_job_desc *desc = opt->target;
    char *unit;
    double number = strtod(text, &unit);
    if (unit != text + strspn(text, "0123456789.eE+") || !isfinite(number))
        number = 0;
    const bool is_count = !*unit && number <= UINT32_MAX && number == floor(number);
    unit += strspn(unit, " ");
    desc->checkpoint_every = is_count ? (uint32_t)number : 0;
    desc->checkpoint_seconds = number * vxs_unit_factor(strcmp(unit, "m") ? unit : "min", "s");
    if (desc->checkpoint_every || desc->checkpoint_seconds > 0)
        return EXIT_DONE;
    return fail_usage("--%s takes steps, such as 1000, or a time, such as 90s, 10m or 1.5h, not "
                      "'%s'",
                      opt->name, text);
}

int run_command(int argc, char **argv)
{
    run r = {0};
    job_options_init(&r.options);
    vxs_job_desc *desc = &r.options.desc;
    const option table[] = {
        {"size", "[NAME=]SIZE", read_job_size, &r.options,
         .help = "the size of the volumes; default: that of the inputs\n"
                 "NAME=SIZE sets one volume's size, and NAME=/2 halves it"},
        {"out", "NAME=PATH", read_setting, &r.outputs,
         .help = "write a volume to a file, or draw it as .png"},
        SAMPLE_OPTIONS(r.samples, "the type in the files written; default: the volume's"),
        {"every", "N", read_uint32, &desc->every,
         .help = "also write each output every N steps, as STEM_000120.EXT", .min = 1},
        PICTURE_OPTIONS(r.picture),
        {"source", "NAME=POINTS:SIGNAL", read_two_paths, &r.sources,
         .help = "add SIGNAL[step, n] at point n after each step"},
        {"probe", "NAME=POINTS:OUT", read_two_paths, &r.probes,
         .help = "record the values at the points after each step, in OUT"},
        {"watch", "NAME", read_name, &r.watched,
         .help = "print a scalar, or a volume's min, max and sum, during the run"},
        {"watch-every", "N", read_uint32, &desc->watch_every,
         .help = "steps between printouts; default: --every, or 1/20 of the run", .min = 1},
        {"checkpoint", "DIR", read_text, &desc->checkpoint,
         .help = "save the run in DIR at intervals, on a signal and at the end"},
        {"checkpoint-every", "N|TIME", read_interval, desc,
         .help = "steps between saves, or a time such as 90s or 2h; default: 10m"},
        {"resume", .target = &r.resume, .help = "continue from the checkpoint, if there is one"},
        {"allow-changes", .target = &r.allow_changes,
         .help = "resume even if the code, scalars or boundaries have changed"},
        {"tune", .target = &r.tune, .help = "time many schedules, and remember the fastest"},
        {"no-tune", .target = &r.no_tune, .help = "do not tune, and ignore earlier tuning results"},
        {"profile", .target = &r.options.profile,
         .help = "show time, launches and bytes by kernel"},
        {0},
    };
    command_line line = {
        .usage = "run FILE.cl [OPTION...]",
        .summary =
            "Runs the file's stencils in order, once in each time step. Stencils share volumes\n"
            "and scalars by name. Volumes that are not loaded start at zero, and a stencil named\n"
            "init runs once before the first step. The file's #pragma voxslab lines are the\n"
            "defaults for the options.\n\n"
            "  voxslab run diffuse.cl --in u=head.nii.gz --steps 20 --out u=smooth.nii.gz",
        .options = table,
        .group_title = "What to run",
        .group = r.options.table,
        .max_operands = 1,
        .needs = "a .cl file",
    };
    int status;
    if (!options_parse(&line, &r.common, argc, argv, &status))
        return status;
    desc->program = line.operands[0];
    status = perform(&r);
    vxs_job_destroy(r.job);
    vxs_context_destroy(r.ctx);
    vxs_text_free(&r.kept_samples);
    return status;
}
