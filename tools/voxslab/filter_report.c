// What `voxslab filter` prints when it is done.
#include "cli/profile.h"
#include "commands/summary.h"
#include "filter.h"

// The parameters as they were used: lengths in voxels, and the last frame's levels.
typedef struct used_numbers {
    const char *name;
    double at[4];
    uint32_t count;
} used_numbers;

static used_numbers used_by(const filter_step *step)
{
    const double *sigma = step->sigma;
    const uint32_t *window = step->window;
    const float *values = step->values;
    switch (step->op.kind) {
    case FILTER_GAUSSIAN:
        return (used_numbers){"sigma", {sigma[0], sigma[1], sigma[2]}, 3};
    case FILTER_UNIFORM:
    case FILTER_MEDIAN:
    case FILTER_MINIMUM:
    case FILTER_MAXIMUM:
        return (used_numbers){"box", {window[0], window[1], window[2]}, 3};
    case FILTER_THRESHOLD:
        return (used_numbers){
            "level", {values[0], values[1], values[2], values[3]}, step->out.channels};
    default:
        return (used_numbers){0};
    }
}

static void step_json(json_writer *json, const filter_step *step)
{
    json_open_object(json, NULL);
    json_string(json, "name", filter_name(step->op.kind));
    json_size(json, "size", step->out.size);
    if (step->z_reach == FILTER_UNBOUNDED)
        json_null(json, "z_reach");
    else
        json_uint(json, "z_reach", (uint64_t)step->z_reach);
    const used_numbers used = used_by(step);
    if (used.name) {
        json_open_list(json, used.name);
        for (uint32_t i = 0; i < used.count; i++)
            json_number(json, NULL, used.at[i]);
        json_close(json);
    }
    json_close(json);
}

static uint32_t most_chunks(const filter_chain *chain)
{
    uint32_t most = 0;
    for (const filter_leg *leg = chain->legs; leg < chain->legs + chain->leg_count; leg++)
        if (leg->thickness && filter_leg_chunks(leg) > most)
            most = filter_leg_chunks(leg);
    return most;
}

// Chunks count as streamed slabs.
static vxs_volume_info describe_result(const filter_chain *chain)
{
    vxs_volume_info info = *vxs_volume_describe(chain->current);
    info.nz = filter_result(chain->plan)->size[2];
    if (most_chunks(chain)) {
        info.placement = VXS_PLACEMENT_STREAMED;
        info.slabs = most_chunks(chain);
    }
    return info;
}

static void print_json(const filter_options *options, const filter_chain *chain, uint32_t frames)
{
    const filter_plan *plan = chain->plan;
    const uint32_t *size = plan->in.size;
    json_writer json = json_begin(stdout);
    json_string(&json, "device", vxs_context_device(chain->ctx)->name);
    json_size(&json, "size", filter_result(plan)->size);
    json_uint(&json, "channels", filter_result(plan)->channels);
    json_uint(&json, "frames", frames);
    const vxs_volume_info result = describe_result(chain);
    summary_layout_json(&json, &result);
    json_uint(&json, "chunks", most_chunks(chain));
    json_uint(&json, "legs", chain->leg_count);
    summary_devices_json(&json, chain->current);
    json_number(&json, "seconds", chain->seconds);
    json_number(&json, "gvoxels_per_second",
                1e-9 * size[0] * size[1] * size[2] * frames / chain->seconds);
    json_uint(&json, "uploaded_bytes", vxs_context_count(chain->ctx, VXS_COUNT_UPLOADED_BYTES));
    json_uint(&json, "downloaded_bytes", vxs_context_count(chain->ctx, VXS_COUNT_DOWNLOADED_BYTES));
    json_uint(&json, "bytes", chain->peak_bytes);
    json_open_list(&json, "stages");
    for (size_t i = 0; i < plan->count; i++)
        step_json(&json, &plan->steps[i]);
    json_close(&json);
    if (options->profile)
        profile_json(&json, chain->ctx);
    json_open_list(&json, "outputs");
    json_string(&json, NULL, options->out);
    json_end(&json);
}

static void print_step(const char *label, const filter_step *step)
{
    const used_numbers used = used_by(step);
    phrase numbers = {""};
    for (uint32_t i = 0; i < used.count; i++) {
        char number[32];
        snprintf(number, sizeof number, "%g", used.at[i]);
        phrase_add(&numbers, number);
    }
    if (used.name)
        summary_line(label, "%s (%s %s)", step->op.word, used.name, numbers.text);
    else
        summary_line(label, "%s", step->op.word);
}

static void print_text(const filter_options *options, const filter_chain *chain, uint32_t frames)
{
    const vxs_volume_info result = describe_result(chain);
    summary_line("device", "%s", vxs_context_device(chain->ctx)->name);
    for (size_t i = 0; i < chain->plan->count; i++)
        print_step(i ? "" : "applied", &chain->plan->steps[i]);
    summary_line("result", "%s, as %s", shape_text(&result).text, layout_text(&result).text);
    if (most_chunks(chain))
        summary_line("chunks", "up to %u a frame, from file to file in %zu leg%s",
                     most_chunks(chain), chain->leg_count, chain->leg_count == 1 ? "" : "s");
    summary_line("memory", "%s on the device", bytes_text(chain->peak_bytes).text);
    summary_line("time", "%.3g s for %u frame%s", chain->seconds, frames, frames == 1 ? "" : "s");
    summary_line("transfers", "%s up, %s down",
                 bytes_text(vxs_context_count(chain->ctx, VXS_COUNT_UPLOADED_BYTES)).text,
                 bytes_text(vxs_context_count(chain->ctx, VXS_COUNT_DOWNLOADED_BYTES)).text);
    summary_line("wrote", "%s", options->out);
    if (options->profile)
        profile_print(chain->ctx);
}

void filter_report(const filter_options *options, const filter_chain *chain, uint32_t frames)
{
    (options->common.json ? print_json : print_text)(options, chain, frames);
}
