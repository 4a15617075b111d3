// `voxslab run`: makes a job of the flags, and prints what it does.
#include "cli/picture_options.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "commands/commands.h"
#include "commands/job_options.h"
#include "commands/summary.h"
#include "support/arguments.h"
#include "support/os.h"
#include "support/process.h"
#include "support/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct run {
    common_options common;
    job_options options;
    setting *outputs, *watched, *sources, *probes;
    sample_options samples;
    picture_options picture;
    bool resume, allow_changes, tune, no_tune;
    vxs_context *ctx;
    vxs_job *job;
    progress bar;
    vxs_text kept_samples; // For JSON: an array of kept_sample.
} run;

typedef struct kept_sample {
    vxs_watch_info info;
    vxs_summary summary;
} kept_sample;

static int follow_steps(void *user, uint64_t step, uint64_t steps)
{
    run *r = user;
    const uint32_t first = vxs_job_describe(r->job)->first_step;
    progress_show(&r->bar, step - first, steps - first);
    return vxs_process_stop_signal();
}

// With --json, stdout is kept for the one object.
static void show_sample(void *user, const vxs_watch_info *sample)
{
    run *r = user;
    const vxs_summary *s = sample->summary;
    FILE *stream = r->common.json ? stderr : stdout;
    const int digits = vxs_type_fits_float(sample->type) ? 7 : 16;
    progress_clear();
    const phrase channel = sample->channels > 1 ? phrase_of("[%u]", sample->channel) : (phrase){""};
    if (ranks.own == 0 && sample->is_scalar)
        fprintf(stream, "step %-6u %s%s  %.*g\n", sample->step, sample->name, channel.text, digits,
                sample->value);
    else if (ranks.own == 0)
        fprintf(stream, "step %-6u %s%s  min %-13.*g max %-13.*g sum %.*g%s\n", sample->step,
                sample->name, channel.text, digits, s->minimum, digits, s->maximum,
                digits > 9 ? digits : 9, s->sum,
                s->nan_count ? phrase_of("  NaNs %" PRIu64, s->nan_count).text : "");
    fflush(stream);
    if (r->common.json)
        vxs_text_append(&r->kept_samples, (char *)&(kept_sample){*sample, *s}, sizeof(kept_sample));
}

static double gigavoxels_per_second(const vxs_job_info *info)
{
    const uint32_t *size = info->size, steps = info->step - info->first_step;
    return steps ? 1e-9 * size[0] * size[1] * size[2] * steps / info->seconds : NAN;
}

static void samples_json(json_writer *json, const vxs_text *samples)
{
    json_open_list(json, "watch");
    for (size_t at = 0; at < samples->length; at += sizeof(kept_sample)) {
        kept_sample sample;
        memcpy(&sample, samples->data + at, sizeof sample);
        json_open_object(json, NULL);
        json_uint(json, "step", sample.info.step);
        json_string(json, "name", sample.info.name);
        json_uint(json, "channel", sample.info.channel);
        if (sample.info.is_scalar)
            json_number(json, "value", sample.info.value);
        json_number(json, "min", sample.summary.minimum);
        json_number(json, "max", sample.summary.maximum);
        json_number(json, "sum", sample.summary.sum);
        json_uint(json, "nans", sample.summary.nan_count);
        json_close(json);
    }
    json_close(json);
}

enum { LONGEST_VECTOR = 16 };

static bool is_computed(const vxs_param_info *param)
{
    return param->kind != VXS_PARAM_VOLUME && param->is_written;
}

static bool read_scalar(vxs_job *job, const vxs_param_info *param, double values[LONGEST_VECTOR])
{
    return vxs_job_get_scalar(job, param->name, VXS_FLOAT64, values, param->components) == VXS_OK;
}

static void scalars_json(json_writer *json, vxs_job *job)
{
    json_open_object(json, "scalars");
    const vxs_param_info *param;
    for (size_t i = 0; (param = vxs_job_param(job, i)); i++) {
        double values[LONGEST_VECTOR];
        if (!is_computed(param))
            continue;
        if (!read_scalar(job, param, values))
            json_null(json, param->name);
        else if (param->components == 1)
            json_number(json, param->name, values[0]);
        else
            json_numbers(json, param->name, values, param->components);
    }
    json_close(json);
}

static void print_scalars(vxs_job *job)
{
    const char *label = "scalars";
    const vxs_param_info *param;
    for (size_t i = 0; (param = vxs_job_param(job, i)); i++) {
        double values[LONGEST_VECTOR];
        if (!is_computed(param) || !read_scalar(job, param, values))
            continue;
        phrase list = {""};
        const int digits = vxs_type_fits_float(param->element_type) ? 7 : 16;
        for (uint32_t k = 0; k < param->components; k++)
            phrase_add(&list, phrase_of("%.*g", digits, values[k]).text);
        summary_line(label, "%s = %s", param->name, list.text);
        label = "";
    }
}

static void print_json(const run *r, const vxs_job_info *info, const char *error)
{
    json_writer json = json_begin(stdout);
    if (error)
        json_string(&json, "error", error);
    json_string(&json, "device", vxs_context_device(r->ctx)->name);
    json_uint(&json, "ranks", (uint64_t)ranks.count);
    json_size(&json, "size", info->size);
    summary_layout_json(&json, vxs_volume_describe(info->main_volume));
    summary_devices_json(&json, info->main_volume);
    json_uint(&json, "steps", info->step);
    if (info->until)
        json_bool(&json, "converged", info->has_converged);
    else
        json_null(&json, "converged");
    scalars_json(&json, r->job);
    if (r->options.desc.checkpoint) {
        json_uint(&json, "first_step", info->first_step);
        json_uint(&json, "checkpoints", info->checkpoint_count);
        json_number(&json, "checkpoint_seconds", info->checkpoint_seconds);
    }
    json_number(&json, "seconds", info->seconds);
    json_number(&json, "tuning_seconds", info->tuning_seconds);
    summary_compiling_json(&json, r->ctx);
    json_number(&json, "gvoxels_per_second", gigavoxels_per_second(info));
    json_uint(&json, "uploaded_bytes", info->uploaded_bytes);
    json_uint(&json, "downloaded_bytes", info->downloaded_bytes);
    json_uint(&json, "bytes", info->bytes);
    summary_job_json(&json, info);
    json_bool(&json, "finite", info->is_finite);
    if (r->kept_samples.length)
        samples_json(&json, &r->kept_samples);
    if (r->options.profile)
        summary_profile_json(&json, r->ctx);
    json_open_list(&json, "outputs");
    for (const setting *out = r->outputs; out; out = out->next)
        json_string(&json, NULL, out->value);
    for (const setting *probe = r->probes; probe; probe = probe->next)
        json_string(&json, NULL, probe->second);
    json_end(&json);
}

static void print_text(const run *r, const vxs_job_info *info)
{
    summary_print_devices(info->main_volume);
    if (ranks.count > 1)
        summary_line("ranks", "%d; the device, memory and transfers are the first one's",
                     ranks.count);
    summary_print_job(info);
    if (info->until)
        summary_line("until", "%s: %s after step %u", info->until,
                     info->has_converged ? "met" : "not met", info->step);
    print_scalars(r->job);
    if (info->step > info->first_step)
        summary_line("speed", "%.3g Gvoxel/s (%s in %.3g s)", gigavoxels_per_second(info),
                     count_text(info->step - info->first_step, "step").text, info->seconds);
    summary_print_compiling(r->ctx);
    if (info->tuning_seconds > 0)
        summary_line("tuning", "%.3g s more", info->tuning_seconds);
    summary_line("transfers", "%s up, %s down", bytes_text(info->uploaded_bytes).text,
                 bytes_text(info->downloaded_bytes).text);
    if (info->checkpoint_count)
        summary_line("saved", "%s in %s, in %.3g s",
                     count_text(info->checkpoint_count, "checkpoint").text,
                     r->options.desc.checkpoint, info->checkpoint_seconds);
    const uint32_t every = info->every;
    const uint32_t members = every ? info->step / every - info->first_step / every : 0;
    for (const setting *out = r->outputs; out; out = out->next)
        summary_line(out == r->outputs ? "wrote" : "", "%s%s", out->value,
                     members ? phrase_of(" and a series of %u", members).text : "");
    for (const setting *probe = r->probes; probe; probe = probe->next)
        summary_line(!r->outputs && probe == r->probes ? "wrote" : "", "%s", probe->second);
    if (!r->outputs && !r->probes)
        summary_line("wrote", "nothing; --out NAME=PATH keeps a volume");
    if (r->options.profile)
        summary_print_profile(r->ctx);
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
    desc->watch = show_sample;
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

// A run that has not met its condition has results too, so its report comes before the failure.
static int conclude(const run *r, vxs_status status)
{
    const vxs_job_info *info = vxs_job_describe(r->job);
    vxs_text error = report_with_flags(status == VXS_OK ? "" : vxs_last_error());
    if (r->common.json)
        print_json(r, info, error.data);
    else
        print_text(r, info);
    report_as_json = false; // The one object is printed.
    const int result = status == VXS_OK ? EXIT_DONE : fail("%s", vxs_text_string(&error));
    vxs_text_free(&error);
    return result;
}

static int perform(run *r)
{
    EXIT_TRY(check_options(r));
    EXIT_TRY(set_up(r));
    const vxs_job_info *info = vxs_job_describe(r->job);
    const char *folder = r->options.desc.checkpoint;
    if (vxs_job_prepare(r->job, VXS_JOB_STARTED) != VXS_OK)
        return fail_library();
    if (folder) // Until now there was nothing new to save.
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
    return conclude(r, status);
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
         .help = "default: the inputs'; NAME=/2 is half the run's"},
        {"out", "NAME=PATH", read_setting, &r.outputs,
         .help = "write a volume to a file, or draw it as .png"},
        SAMPLE_OPTIONS(r.samples, "the type in the files written; default: the volume's"),
        {"every", "N", read_uint32, &desc->every,
         .help = "also write STEM_000120.EXT after every N steps", .min = 1},
        PICTURE_OPTIONS(r.picture),
        {"source", "NAME=POINTS:SIGNAL", read_two_paths, &r.sources,
         .help = "add SIGNAL[step, n] at point n after each step"},
        {"probe", "NAME=POINTS:OUT", read_two_paths, &r.probes,
         .help = "write the values at the points after each step"},
        {"watch", "NAME", read_name, &r.watched,
         .help = "print a scalar, or a volume's min, max and sum"},
        {"watch-every", "N", read_uint32, &desc->watch_every,
         .help = "default: that of --every, else a 20th of the steps", .min = 1},
        {"checkpoint", "DIR", read_text, &desc->checkpoint,
         .help = "save the run there: at times, on a signal, at the end"},
        {"checkpoint-every", "N|TIME", read_interval, desc,
         .help = "steps, or a time such as 90s or 2h; default: 10m"},
        {"resume", .target = &r.resume, .help = "go on from the checkpoint, if there is one"},
        {"allow-changes", .target = &r.allow_changes,
         .help = "resume with other code, scalars or boundaries"},
        {"tune", .target = &r.tune, .help = "time many schedules, and remember the fastest"},
        {"no-tune", .target = &r.no_tune, .help = "neither tune nor use what tuning found"},
        {"profile", .target = &r.options.profile,
         .help = "show time, launches and bytes by kernel"},
        {0},
    };
    command_line line = {
        .usage = "run FILE.cl [OPTION...]",
        .summary =
            "Runs the file's stencils in order, once a step. Volumes and scalars are shared\n"
            "by name, and volumes that are not loaded start at zero. A stencil named init\n"
            "runs once, first. The file's #pragma voxslab lines are defaults for the flags.\n\n"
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
