#include "job/output/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "job/setup/failures.h"
#include "support/arguments.h"
#include "support/checked.h"
#include "support/desc.h"

enum { BATCH_BYTES = 16 << 20 };

static const char picture_extension[] = ".png";

void vxs_job_member_path(const job_output *out, uint32_t step, vxs_text *path)
{
    const size_t stem =
        strlen(out->path) -
        (out->is_picture ? strlen(picture_extension) : vxs_path_extension_length(out->path));
    vxs_text_format(path, "%.*s_%06u%s", (int)stem, out->path, step, out->path + stem);
}

vxs_status vxs_job_add_output(vxs_job *job, const char *name, const char *path,
                              const vxs_job_output_desc *desc)
{
    job_volume *source;
    vxs_job_output_desc given;
    VXS_TRY(vxs_job_volume_named(job, name, &source));
    VXS_TRY(vxs_desc_copy(desc, "vxs_job_output_desc", &given, sizeof given));
    if (!path || given.unused)
        return vxs_fail(VXS_ERR_INVALID, "an output needs a path, and `unused` must be zero");
    job_output **end = &job->outputs;
    for (; *end; end = &(*end)->next)
        if (vxs_job_is_same_file((*end)->path, path))
            return vxs_fail(VXS_ERR_INVALID, "the outputs name the file %s twice", path);
    job_output *out = vxs_arena_take(&job->arena, 1, sizeof *out);
    if (!out)
        return vxs_fail_memory();
    *out = (job_output){
        .path = path,
        .source = source,
        .is_picture = vxs_path_has_extension(path, picture_extension),
        .has_type = given.type != NULL,
        .desc = *VXS_WRITER_DESC(.encoding = given.encoding, .is_wide = given.is_wide,
                                 .log = job->logger.callback, .log_user = job->logger.user)};
    VXS_TRY(vxs_arena_keep_string(&job->arena, &out->path));
    if (given.type)
        VXS_TRY(vxs_type_parse("`type`", given.type, &out->desc.type));
    vxs_picture_desc *picture = &out->picture;
    VXS_TRY(vxs_desc_copy(given.picture, "vxs_picture_desc", picture, sizeof *picture));
    picture->struct_size = sizeof *picture;
    if (picture->position)
        picture->position = memcpy(out->position, picture->position, sizeof out->position);
    if (picture->angles)
        picture->angles = memcpy(out->angles, picture->angles, sizeof out->angles);
    source->is_saved = true;
    *end = out;
    return VXS_OK;
}

// Checking ----------------------------------------------------------------------------------------

static bool can_lend_geometry(const job_volume *lender, const job_volume *volume)
{
    const vxs_geometry *g = &lender->input.geometry;
    return (g->affine_space || g->rigid_space || g->spacing[0] != 0) &&
           vxs_job_have_same_size(lender, volume);
}

// A volume takes its geometry from its own input, or else from another input of its size. An input
// that is paired with others voxel by voxel is preferred to one that is only sampled.
static const job_input *geometry_source(const vxs_job *job, const job_volume *volume)
{
    if (can_lend_geometry(volume, volume))
        return &volume->input;
    const job_volume *found = NULL;
    FOR_EACH_VOLUME (other, job)
        if (can_lend_geometry(other, volume) && (!found || (found->any_size && !other->any_size)))
            found = other;
    return found ? &found->input : NULL;
}

// A volume without an input inherits the metadata of the first input of its shape. For example, a
// smoothed displacement field keeps that of the original. Inputs of other shapes are ignored.
static void pass_on_metadata(const vxs_job *job, job_output *out)
{
    const job_volume *volume = out->source, *lender = volume->input.path ? volume : NULL;
    FOR_EACH_VOLUME (other, job)
        if (!lender && other->input.path && !other->any_size &&
            vxs_job_have_same_size(other, volume) && other->desc.channels == volume->desc.channels)
            lender = other;
    const bool runs = job->desc.steps > 0 || job->kernels[JOB_INIT] || job->info.is_resumed;
    const bool is_changed = lender != volume || volume->is_shared || volume->is_derived ||
                            (runs && (volume->param->is_written || volume->is_stepped));
    out->desc.metadata = lender ? lender->input.metadata : NULL;
    out->desc.changes = is_changed ? VXS_CHANGED_QUANTITY : 0;
}

static void complete_output(const vxs_job *job, job_output *out)
{
    const vxs_volume_desc *volume = &out->source->desc;
    vxs_writer_desc *desc = &out->desc;
    desc->nx = volume->nx;
    desc->ny = volume->ny;
    desc->nz = volume->nz;
    desc->channels = volume->channels;
    // The types below VXS_INT8 only store a kernel's floats compactly, so the file gets float32.
    const bool is_compact = volume->type < VXS_INT8 && out->source->param->element_type < VXS_INT8;
    if (!out->has_type)
        desc->type = is_compact ? VXS_FLOAT32 : volume->type;
    pass_on_metadata(job, out);
    const job_input *input = geometry_source(job, out->source);
    out->picture.geometry = desc->geometry = input ? &out->geometry : NULL;
    if (!input)
        return;
    out->geometry = input->geometry;
    out->geometry.struct_size = sizeof out->geometry;
    out->geometry.time_origin += input->frame * out->geometry.time_step;
    const char *format = vxs_path_format(out->path);
    if (format && strcmp(format, "nifti") == 0 && strcmp(input->format, "nifti") == 0)
        desc->is_wide |= input->is_wide;
}

static vxs_status check_picture(const vxs_job *job, const job_output *out)
{
    const vxs_picture_desc *picture = &out->picture;
    const uint32_t size[3] = {out->desc.nx, out->desc.ny, out->desc.nz};
    if (out->source->param->is_array)
        return vxs_fail(VXS_ERR_INVALID,
                        "%s: '%s' is an array volume, which has no picture; write an output "
                        "stencil that copies the values to show into an ordinary volume",
                        out->path, out->source->desc.label);
    if (vxs_picture_check_desc(picture, size) != VXS_OK)
        return vxs_fail(VXS_ERR_INVALID, "%s: %s", out->path, vxs_last_error());
    if (picture->colours != VXS_COLOURS_AUTO && out->desc.channels > 1)
        vxs_job_warn(job, "a volume's channels are its colours, so `colours` has no effect on %s",
                     out->path);
    if (picture->annotations & VXS_ANNOTATE_SCALE_BAR &&
        !(out->geometry.unit && *out->geometry.unit))
        vxs_job_warn(job, "the spacing has no unit, so the scale bar of %s takes it as mm",
                     out->path);
    return VXS_OK;
}

static vxs_status check_path(const job_output *out, const char *path)
{
    const vxs_status status =
        out->is_picture ? vxs_picture_check(path) : vxs_writer_check(path, &out->desc);
    if (status != VXS_OK && !out->is_picture && vxs_path_extension_length(path) == 0)
        vxs_error_format("%s; .png gives a picture", vxs_last_error());
    return vxs_job_blame(status, VXS_ERR_IO);
}

static vxs_status check_series(const vxs_job *job, const job_output *out)
{
    if (!vxs_job_is_first_rank(job))
        return VXS_OK;
    VXS_TRY(vxs_job_pvd_check(out));
    vxs_text longest = {0};
    vxs_job_member_path(out, job->desc.steps - job->desc.steps % job->info.every, &longest);
    const vxs_status status = longest.failed ? vxs_fail_memory() : check_path(out, longest.data);
    vxs_text_free(&longest);
    return status;
}

vxs_status vxs_job_outputs_check(vxs_job *job)
{
    FOR_EACH_OUTPUT (out, job) {
        complete_output(job, out);
        if (out->is_picture)
            VXS_TRY(check_picture(job, out));
        if (vxs_job_is_first_rank(job))
            VXS_TRY(check_path(out, out->path));
        if (job->info.every)
            VXS_TRY(check_series(job, out));
    }
    return vxs_job_check_overwrites(job);
}

// Writing -----------------------------------------------------------------------------------------

// These two do not use vxs_volume_save() and vxs_picture_save(), after whose failure the ranks
// could not go on to the next file. They add a file's failure to `failures`, and return only a
// failure of the volume itself.

static vxs_status save_picture(const vxs_job *job, const job_output *out, vxs_failures *failures)
{
    vxs_picture *picture;
    VXS_TRY(vxs_picture_create(out->source->volume, &out->picture, &picture));
    if (vxs_job_is_first_rank(job))
        vxs_failures_add(failures, vxs_picture_write(picture, out->path));
    vxs_picture_destroy(picture);
    return VXS_OK;
}

static vxs_status save_values(const vxs_job *job, const job_output *out, vxs_failures *failures)
{
    const vxs_volume_desc *d = &out->source->desc;
    const uint64_t slice_bytes = (uint64_t)d->nx * d->ny * d->channels * vxs_type_bytes(d->type);
    const uint32_t batch = (uint32_t)vxs_max(1, vxs_min(d->nz, BATCH_BYTES / slice_bytes));
    vxs_array_desc array = *VXS_ARRAY_DESC(.type = d->type, .bytes = batch * slice_bytes);
    vxs_writer *writer = NULL;
    vxs_status status = VXS_OK, written = VXS_OK;
    if (vxs_job_is_first_rank(job))
        written = (array.data = vxs_allocate(batch, slice_bytes))
                      ? vxs_writer_open(out->path, &out->desc, &writer)
                      : vxs_fail_in(VXS_ERR_NO_MEMORY, out->path, "out of host memory");
    vxs_failures_add(failures, written);
    for (uint32_t z = 0; status == VXS_OK && z < d->nz; z += batch) {
        const uint32_t slices = (uint32_t)vxs_min(batch, d->nz - z);
        uint32_t is_wanted = writer && written == VXS_OK;
        const vxs_array_desc *target = is_wanted ? &array : NULL;
        status = vxs_job_greatest(job, &is_wanted);
        if (status != VXS_OK || !is_wanted)
            break;
        status =
            vxs_volume_read_array(out->source->volume, VXS_BOX_DESC(.z = z, .nz = slices), target);
        if (status == VXS_OK && target)
            written = vxs_failures_add(failures,
                                       vxs_writer_write_as(writer, slices, d->type, array.data));
    }
    if (status == VXS_OK && writer && written == VXS_OK)
        vxs_failures_add(failures, vxs_writer_finish(writer));
    vxs_writer_destroy(writer);
    free(array.data);
    return status;
}

vxs_status vxs_job_outputs_write(vxs_job *job)
{
    uint32_t ranks;
    vxs_context_rank(job->ctx, &ranks);
    vxs_failures failures = {0};
    FOR_EACH_OUTPUT (out, job) {
        const char *name = out->source->desc.label;
        if (!vxs_job_is_current(job, name)) {
            vxs_failures_add(&failures,
                             vxs_fail_in(VXS_ERR_IO, out->path,
                                         "not written, as '%s' has not been computed", name));
            continue;
        }
        pass_on_metadata(job, out); // The caller may have had the volume since the check.
        const vxs_status status =
            out->is_picture ? save_picture(job, out, &failures) : save_values(job, out, &failures);
        if (vxs_failures_add(&failures, status) != VXS_OK && ranks > 1)
            break; // The ranks can no longer make the same calls.
    }
    return vxs_context_agree(job->ctx, vxs_failures_end(&failures));
}
