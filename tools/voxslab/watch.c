#include "watch.h"

#include "cli/ranks.h"
#include "cli/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int watch_open(watch *w, const job *work, const watch_options *options)
{
    *w = (watch){.work = work, .options = options};
    for (size_t i = 0; i < options->names.count; i++)
        if (!job_volume_named(work, "watch", options->names.items[i].value))
            return EXIT_USAGE;
    w->has_warned = calloc(work->volume_count, sizeof *w->has_warned);
    return w->has_warned ? EXIT_DONE : fail_memory();
}

void watch_close(watch *w)
{
    free(w->has_warned);
    free(w->samples);
}

static bool is_watched(const watch *w, const job_volume *volume)
{
    for (size_t i = 0; i < w->options->names.count; i++)
        if (strcmp(w->options->names.items[i].value, volume->param->name) == 0)
            return true;
    return false;
}

static int keep(watch *w, const watch_sample *sample)
{
    if (w->count == w->room) {
        const size_t room = 2 * w->room + 32;
        watch_sample *samples = realloc(w->samples, room * sizeof *samples);
        if (!samples)
            return fail_memory();
        w->samples = samples;
        w->room = room;
    }
    w->samples[w->count++] = *sample;
    return EXIT_DONE;
}

// With --json, stdout is kept for the one object.
static int show(watch *w, const watch_sample *sample, uint32_t channels)
{
    const bool json = w->work->common->json;
    const vxs_summary *s = &sample->summary;
    FILE *stream = json ? stderr : stdout;
    char channel[16] = "", nans[40] = "";
    if (channels > 1)
        snprintf(channel, sizeof channel, "[%u]", sample->channel);
    if (s->nan_count)
        snprintf(nans, sizeof nans, "  NaNs %" PRIu64, s->nan_count);
    if (ranks_is_first())
        fprintf(stream, "step %-6u %s%s  min %-13.7g max %-13.7g sum %.9g%s\n", sample->step,
                sample->name, channel, s->minimum, s->maximum, s->sum, nans);
    fflush(stream);
    return json ? keep(w, sample) : EXIT_DONE;
}

static void warn(const watch *w, const job_volume *volume, uint32_t step, const char *found)
{
    const char *name = volume->param->name;
    if (step == w->work->first_step)
        report_warning("'%s' is not finite before the first step: it holds %s", name, found);
    else if (!is_watched(w, volume))
        report_warning("'%s' is not finite after step %u: it holds %s; --watch %s shows since when",
                       name, step, found, name);
    else
        report_warning("'%s' is not finite after step %u: it holds %s, and did not at step %u",
                       name, step, found, w->last_step);
}

static int examine(watch *w, size_t index, uint32_t step)
{
    const job_volume *volume = &w->work->volumes[index];
    const uint32_t channels = volume->desc.channels;
    bool has_nan = false, has_infinity = false;
    for (uint32_t c = 0; c < channels; c++) {
        watch_sample sample = {.name = volume->param->name, .step = step, .channel = c};
        if (vxs_op_summarise(volume->volume, c, &sample.summary) != VXS_OK)
            return fail_library();
        if (is_watched(w, volume) && show(w, &sample, channels) != EXIT_DONE)
            return EXIT_FAILED;
        has_nan |= sample.summary.nan_count > 0;
        has_infinity |= isinf(sample.summary.minimum) || isinf(sample.summary.maximum);
    }
    if ((has_nan || has_infinity) && !w->has_warned[index]) {
        w->has_warned[index] = true;
        warn(w, volume, step,
             !has_nan       ? "infinities"
             : has_infinity ? "NaNs and infinities"
                            : "NaNs");
    }
    return EXIT_DONE;
}

int watch_look(watch *w, uint32_t step)
{
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < w->work->volume_count; i++)
        if (is_watched(w, &w->work->volumes[i]))
            status = examine(w, i, step);
    w->last_step = step;
    return status;
}

int watch_finish(watch *w, uint32_t step)
{
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < w->work->volume_count; i++) {
        const job_volume *volume = &w->work->volumes[i];
        const bool is_float = volume->desc.type == VXS_FLOAT32 || volume->desc.type == VXS_FLOAT16;
        const vxs_param_info *param =
            step ? volume->param : kernel_param(w->work->kernels[JOB_INIT], volume->param->name);
        if (is_float && param && param->is_written && !is_watched(w, volume))
            status = examine(w, i, step);
    }
    return status;
}

void watch_json(json_writer *json, const watch *w)
{
    bool is_finite = true;
    for (size_t i = 0; i < w->work->volume_count; i++)
        is_finite &= !w->has_warned[i];
    json_bool(json, "finite", is_finite);
    if (w->count == 0)
        return;
    json_open_list(json, "watch");
    for (const watch_sample *sample = w->samples; sample < w->samples + w->count; sample++) {
        json_open_object(json, NULL);
        json_uint(json, "step", sample->step);
        json_string(json, "name", sample->name);
        json_uint(json, "channel", sample->channel);
        json_number(json, "min", sample->summary.minimum);
        json_number(json, "max", sample->summary.maximum);
        json_number(json, "sum", sample->summary.sum);
        json_uint(json, "nans", sample->summary.nan_count);
        json_close(json);
    }
    json_close(json);
}
