// What `voxslab run` prints: watched values during the run, and a summary after it.
#include "cli/ranks.h"
#include "commands/run.h"
#include "commands/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct kept_sample {
    vxs_watch_info info;
    vxs_summary summary;
} kept_sample;

// With --json, samples are printed to stderr, because stdout holds only the JSON object.
void run_show_sample(void *user, const vxs_watch_info *sample)
{
    run *r = user;
    const vxs_summary *s = sample->summary;
    FILE *stream = r->common.json ? stderr : stdout;
    const int digits = vxs_type_fits_float(sample->type) ? 7 : 16;
    progress_clear();
    const phrase channel = sample->channels > 1 ? phrase_of("[%u]", sample->channel) : (phrase){""};
    if (ranks.own == 0 && sample->is_scalar)
        fprintf(stream, "step %-6u %s%s  %.*g\n", sample->step, sample->name, channel.text, digits,
                without_nan_sign(sample->value));
    else if (ranks.own == 0)
        fprintf(stream, "step %-6u %s%s  min %-13.*g max %-13.*g sum %.*g%s\n", sample->step,
                sample->name, channel.text, digits, without_nan_sign(s->minimum), digits,
                without_nan_sign(s->maximum), digits > 9 ? digits : 9, without_nan_sign(s->sum),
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
            phrase_add(&list, phrase_of("%.*g", digits, without_nan_sign(values[k])).text);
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

// A run that did not meet its condition still has results, so the summary is printed before the
// failure.
int run_report(const run *r, vxs_status status)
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
