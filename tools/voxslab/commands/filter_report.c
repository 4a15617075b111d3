// What `voxslab filter` prints when it is done.
#include "commands/filter.h"

#include "cli/report.h"
#include "commands/summary.h"

#include <math.h>

static void print_json(const filter_options *options, const vxs_file_info *in, uint32_t frames,
                       const vxs_chain *chain, const vxs_volume_info *result)
{
    const vxs_chain_info *info = vxs_chain_describe(chain);
    vxs_context *ctx = vxs_volume_context(info->volume);
    json_writer json = json_begin(stdout);
    json_string(&json, "device", vxs_context_device(ctx)->name);
    json_size(&json, "size", (const uint32_t[]){info->nx, info->ny, info->nz});
    json_uint(&json, "channels", info->channels);
    json_uint(&json, "frames", frames);
    summary_layout_json(&json, result);
    json_uint(&json, "chunks", info->chunks);
    json_uint(&json, "legs", info->legs);
    summary_devices_json(&json, info->volume);
    json_number(&json, "seconds", info->seconds);
    summary_compiling_json(&json, ctx);
    json_number(&json, "gvoxels_per_second",
                1e-9 * in->nx * in->ny * in->nz * frames / info->seconds);
    json_uint(&json, "uploaded_bytes", vxs_context_count(ctx, VXS_COUNT_UPLOADED_BYTES));
    json_uint(&json, "downloaded_bytes", vxs_context_count(ctx, VXS_COUNT_DOWNLOADED_BYTES));
    json_uint(&json, "bytes", info->peak_bytes);
    json_open_list(&json, "stages");
    const vxs_chain_op_info *step;
    for (size_t i = 0; (step = vxs_chain_op(chain, i)); i++) {
        json_open_object(&json, NULL);
        json_string(&json, "name", step->name);
        json_size(&json, "size", step->size);
        if (step->z_reach < 0)
            json_null(&json, "z_reach");
        else
            json_uint(&json, "z_reach", (uint64_t)step->z_reach);
        if (step->used_name)
            json_numbers(&json, step->used_name, step->used, step->used_count);
        json_close(&json);
    }
    json_close(&json);
    if (options->profile)
        summary_profile_json(&json, ctx);
    json_open_list(&json, "outputs");
    json_string(&json, NULL, options->files.out);
    json_end(&json);
}

static void print_text(const filter_options *options, uint32_t frames, const vxs_chain *chain,
                       const vxs_volume_info *result)
{
    const vxs_chain_info *info = vxs_chain_describe(chain);
    vxs_context *ctx = vxs_volume_context(info->volume);
    summary_line("device", "%s", vxs_context_device(ctx)->name);
    const vxs_chain_op_info *step;
    for (size_t i = 0; (step = vxs_chain_op(chain, i)); i++) {
        phrase numbers = {""};
        for (uint32_t k = 0; k < step->used_count; k++) {
            const double used = step->used[k];
            const bool is_count = used == floor(used) && fabs(used) < 1e15;
            phrase_add(&numbers, phrase_of("%.*g", is_count ? 15 : 6, used).text);
        }
        // Its numbers depend on the frame's values.
        const bool varies = frames > 1 && step->z_reach < 0;
        summary_line(i ? "" : "applied", "%s%s", step->text,
                     step->used_name ? phrase_of(" (%s %s%s)", step->used_name, numbers.text,
                                                 varies ? " in the last frame" : "")
                                           .text
                                     : "");
    }
    summary_line("result", "%s, as %s", shape_text(result).text, layout_text(result).text);
    if (info->chunks)
        summary_line("chunks", "up to %u a frame, from file to file in %s", info->chunks,
                     count_text(info->legs, "leg").text);
    summary_line("memory", "%s on the device", bytes_text(info->peak_bytes).text);
    summary_line("time", "%.3g s for %s", info->seconds, count_text(frames, "frame").text);
    summary_print_compiling(ctx);
    summary_line("transfers", "%s up, %s down",
                 bytes_text(vxs_context_count(ctx, VXS_COUNT_UPLOADED_BYTES)).text,
                 bytes_text(vxs_context_count(ctx, VXS_COUNT_DOWNLOADED_BYTES)).text);
    summary_line("wrote", "%s", options->files.out);
    if (options->profile)
        summary_print_profile(ctx);
}

void filter_report(const filter_options *options, const input_file *input, uint32_t frames,
                   const vxs_chain *chain)
{
    const vxs_chain_info *info = vxs_chain_describe(chain);
    vxs_volume_info result = *vxs_volume_describe(info->volume);
    result.nz = info->nz;
    if (info->chunks) { // Chunks are reported as streamed slabs.
        result.placement = VXS_PLACEMENT_STREAMED;
        result.slabs = info->chunks;
    }
    if (options->files.common.json)
        print_json(options, input->file, frames, chain, &result);
    else
        print_text(options, frames, chain, &result);
}
