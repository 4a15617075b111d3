// `voxslab info --fit`. The library reserves memory without allocating it, so this plans by doing
// what a run would do, and stops before the first use.
#include "commands/info.h"
#include "commands/summary.h"
#include "support/arguments.h"

#include <inttypes.h>

typedef struct fit_result {
    const vxs_device_info *device;
    const vxs_volume *volume; // NULL if it does not fit.
    const vxs_job_info *work; // NULL for a single volume.
    uint64_t bytes;           // 0 if a volume was refused before its layout was known.
    const char *reason;
} fit_result;

static uint64_t bytes_if_whole(const vxs_volume_info *volume)
{
    return volume->row_bytes * volume->ny * volume->nz;
}

// All volumes of a run are split at the same slices, so the largest one is the reason for the
// split.
static const vxs_volume_info *largest_volume(const fit_result *v)
{
    const vxs_volume_info *largest = vxs_volume_describe(v->volume);
    for (size_t i = 0; v->work && v->work->volumes[i]; i++) {
        const vxs_volume_info *volume = vxs_volume_describe(v->work->volumes[i]);
        if (volume->placement != VXS_PLACEMENT_WHOLE &&
            bytes_if_whole(volume) > bytes_if_whole(largest))
            largest = volume;
    }
    return largest;
}

static phrase explain_split(const fit_result *v)
{
    const vxs_volume_info *volume = largest_volume(v);
    const size_t devices = summary_device_count(v->volume);
    if (devices > 1)
        return phrase_of("%zu devices share the slices", devices);
    if (bytes_if_whole(volume) > v->device->max_alloc)
        return phrase_of("a volume is %s and one allocation may be %s, so it is split",
                         bytes_text(bytes_if_whole(volume)).text,
                         bytes_text(v->device->max_alloc).text);
    if (volume->layout != VXS_LAYOUT_BUFFER)
        return phrase_of("the slices do not fit one image of %" PRIu64 "x%" PRIu64
                         " texels and %s, so they are split",
                         v->device->max_image_width, v->device->max_image_height,
                         bytes_text(v->device->max_alloc).text);
    return phrase_of("a volume exceeds one image, so it is split");
}

static phrase explain_streaming(const fit_result *v)
{
    uint64_t bytes = v->work ? 0 : vxs_volume_describe(v->volume)->bytes;
    for (size_t i = 0; v->work && v->work->volumes[i]; i++) {
        const vxs_volume_info *volume = vxs_volume_describe(v->work->volumes[i]);
        bytes += volume->placement == VXS_PLACEMENT_STREAMED ? volume->bytes : 0;
    }
    return phrase_of("%s the device's memory, so %s stream from host memory",
                     v->work ? "the volumes and their second copies exceed" : "the volume exceeds",
                     bytes_text(bytes).text);
}

static phrase explain_layout(const vxs_volume_info *volume, const vxs_device_info *device)
{
    const uint64_t slice_width =
        volume->tile_columns ? volume->image_width / volume->tile_columns : 0;
    if (volume->layout == VXS_LAYOUT_BUFFER)
        return phrase_of("the buffer is %s and one allocation may be %s",
                         bytes_text(volume->bytes).text, bytes_text(device->max_alloc).text);
    return phrase_of("a strip is %" PRIu64 " texels wide and the device allows %" PRIu64 "%s",
                     slice_width * volume->nz, device->max_image_width,
                     volume->layout == VXS_LAYOUT_TILED ? ", so the slices are tiled" : "");
}

static phrase explain_placement(const fit_result *v)
{
    const vxs_volume_info *volume = vxs_volume_describe(v->volume);
    if (volume->placement == VXS_PLACEMENT_WHOLE)
        return explain_layout(volume, v->device);
    return volume->placement == VXS_PLACEMENT_SPLIT ? explain_split(v) : explain_streaming(v);
}

static phrase explain_memory(const fit_result *v)
{
    const char *taker = v->work ? "the run, with any second copies," : "one copy";
    if (summary_device_count(v->volume) > 1)
        return phrase_of("%s takes %s on them together", taker, bytes_text(v->bytes).text);
    if (v->bytes == 0)
        return phrase_of("the device has %s", bytes_text(v->device->max_memory).text);
    return phrase_of("%s takes %s of the device's %s", taker, bytes_text(v->bytes).text,
                     bytes_text(v->device->max_memory).text);
}

static void print_json(const fit_result *v)
{
    json_writer json = json_begin(stdout);
    json_bool(&json, "fits", v->volume != NULL);
    json_string(&json, "device", v->device->name);
    summary_layout_json(&json, v->volume ? vxs_volume_describe(v->volume) : NULL);
    summary_devices_json(&json, v->volume);
    if (v->volume || v->bytes)
        json_uint(&json, "bytes", v->bytes);
    else
        json_null(&json, "bytes");
    json_string(&json, "reason", v->reason);
    if (!v->volume)
        json_string(&json, "error", v->reason);
    else if (v->work)
        summary_job_json(&json, v->work);
    json_end(&json);
}

static void print_text(const fit_result *v)
{
    summary_line("fits", "%s", v->volume ? "yes" : "no");
    if (v->volume)
        summary_print_devices(v->volume);
    else
        summary_line("device", "%s", v->device->name);
    if (v->volume && v->work) {
        summary_print_job(v->work);
    } else if (v->volume) {
        const vxs_volume_info *volume = vxs_volume_describe(v->volume);
        summary_line("layout", "%s, as %s", shape_text(volume).text, layout_text(volume).text);
        summary_print_memory(v->volume, v->bytes);
    }
    summary_line("reason", "%s", v->reason);
}

static int conclude(fit_result v, vxs_status status, bool json)
{
    if (status != VXS_OK && status != VXS_ERR_TOO_LARGE && status != VXS_ERR_UNSUPPORTED)
        return fail_library();
    const phrase reason =
        v.volume ? phrase_of("%s; %s", explain_placement(&v).text, explain_memory(&v).text)
                 : (phrase){""};
    v.reason = v.volume ? reason.text : vxs_last_error();
    (json ? print_json : print_text)(&v);
    return v.volume ? EXIT_DONE : EXIT_FAILED;
}

static bool needs_file(const job_options *options)
{
    for (const setting *store = options->stores; store; store = store->next)
        if (store->name)
            return true;
    return options->inputs || options->values || options->boundaries || options->desc.sequence ||
           (options->desc.has_steps && options->desc.steps != 1) || options->desc.until ||
           options->desc.has_seed || options->sizes || options->input.frame != FRAME_NOT_CHOSEN ||
           options->kernel.fuse || options->kernel.schedule || options->checked ||
           options->fast_math;
}

static int fit_volume(const job_options *options, const common_options *common, vxs_context **ctx)
{
    if (needs_file(options))
        return fail_usage("without a .cl file, --fit takes only --channels N and --store TYPE");
    if (options->input.channels > 4)
        return fail_usage("without a .cl file, --channels takes 1 to 4");
    const vxs_context_desc context_desc = options_context_desc(common);
    if (vxs_context_create(&context_desc, ctx) != VXS_OK)
        return fail_library();

    uint32_t type = VXS_FLOAT32;
    for (const setting *store = options->stores; store; store = store->next)
        vxs_type_parse("--store", store->value, &type); // It was checked when it was read.
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = options->desc.size[0], .ny = options->desc.size[1],
                        .nz = options->desc.size[2],
                        .channels = options->input.channels ? options->input.channels : 4,
                        .type = type, .storage = common->storage);
    vxs_volume *volume;
    const vxs_status status = vxs_volume_create(*ctx, desc, &volume);
    const fit_result v = {vxs_context_device(*ctx), volume,
                          .bytes = vxs_context_count(*ctx, VXS_COUNT_DEVICE_BYTES)};
    return conclude(v, status, common->json);
}

static int fit_job(job_options *options, const common_options *common, vxs_context **ctx,
                   vxs_job **job)
{
    EXIT_TRY(job_open(options, common, ctx, job));
    EXIT_TRY(job_setup_result(vxs_job_prepare(*job, VXS_JOB_CHECKED), NULL));
    const vxs_status status = vxs_job_prepare(*job, VXS_JOB_PLANNED);
    const vxs_job_info *info = vxs_job_describe(*job);
    const fit_result v = {vxs_context_device(*ctx), info->main_volume, info, .bytes = info->bytes};
    return conclude(v, status, common->json);
}

int info_fit(job_options *options, const common_options *common)
{
    vxs_context *ctx = NULL;
    vxs_job *job = NULL;
    const int status = options->desc.program ? fit_job(options, common, &ctx, &job)
                                             : fit_volume(options, common, &ctx);
    vxs_job_destroy(job);
    vxs_context_destroy(ctx);
    return status;
}
