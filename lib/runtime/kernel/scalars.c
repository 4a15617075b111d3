#include "runtime/kernel/scalars.h"

#include <stdlib.h>
#include <string.h>

#include "device/memory.h"
#include "runtime/kernel/condition.h"
#include "support/checked.h"

void vxs_scalars_lay_out(vxs_pipeline *pipeline)
{
    vxs_argument *stop = pipeline->stop = &pipeline->arguments[pipeline->argument_count];
    stop->info = (vxs_param_info){
        .kind = VXS_PARAM_UINT, .components = 2, .is_written = true, .element_type = VXS_UINT32};
    uint64_t end = vxs_argument_bytes(stop);
    VXS_EACH_ARGUMENT (argument, pipeline) {
        if (!vxs_argument_is_computed(argument))
            continue;
        argument->offset = (uint32_t)vxs_round_up(end, vxs_argument_bytes(argument));
        end = argument->offset + vxs_argument_bytes(argument);
    }
    pipeline->scalars.bytes = (size_t)end;
}

static void copy_one(vxs_argument *argument, char *packed, vxs_direction direction)
{
    if (direction == VXS_TO_HOST)
        memcpy(argument->bits, packed + argument->offset, vxs_argument_bytes(argument));
    else
        memcpy(packed + argument->offset, argument->bits, vxs_argument_bytes(argument));
}

// Copies between the arguments and `packed`, which has the layout of the device's buffer.
static void copy_all(vxs_pipeline *pipeline, char *packed, vxs_direction direction)
{
    copy_one(pipeline->stop, packed, direction);
    VXS_EACH_ARGUMENT (argument, pipeline)
        if (vxs_argument_is_computed(argument))
            copy_one(argument, packed, direction);
}

// Returns NULL if memory runs out. The caller frees the result.
static char *pack(vxs_pipeline *pipeline)
{
    char *packed = calloc(pipeline->scalars.bytes, 1);
    if (packed)
        copy_all(pipeline, packed, VXS_TO_DEVICE);
    return packed;
}

vxs_status vxs_scalars_buffer(vxs_pipeline *pipeline, vxs_device *device, cl_mem *out)
{
    cl_mem *buffer = &pipeline->scalars.buffers[device->index];
    vxs_status status = VXS_OK;
    if (!vxs_pipeline_has_scalars(pipeline))
        vxs_memory_release(buffer); // A condition that has been removed may have left one.
    else if (!*buffer) {
        char *packed = pack(pipeline);
        status = packed ? vxs_memory_create_from(device, packed, pipeline->scalars.bytes, buffer)
                        : vxs_fail_memory();
        free(packed);
    }
    *out = *buffer;
    return status;
}

void vxs_scalars_note_write(vxs_pipeline *pipeline, vxs_device *device)
{
    pipeline->scalars.writer = device;
}

static void mark_all(vxs_pipeline *pipeline, bool is_undefined)
{
    VXS_EACH_ARGUMENT (argument, pipeline)
        if (vxs_argument_is_computed(argument)) {
            argument->is_set = true;
            argument->is_undefined = is_undefined;
        }
}

// A launch may fail after its run has returned, and an unrelated call may be the one that sees the
// failure. So compare the context's count of failures.
static void note_failures(vxs_pipeline *pipeline)
{
    vxs_scalars *scalars = &pipeline->scalars;
    if (scalars->writer && scalars->failures != pipeline->ctx->failures)
        mark_all(pipeline, true);
    scalars->failures = pipeline->ctx->failures;
}

vxs_status vxs_scalar_check_defined(const vxs_argument *argument)
{
    if (!argument->is_undefined)
        return VXS_OK;
    return vxs_fail(VXS_ERR_DEVICE,
                    "'%s' is undefined, as a run failed while computing it; set it again",
                    argument->info.name);
}

vxs_status vxs_scalars_begin_run(vxs_pipeline *pipeline)
{
    note_failures(pipeline);
    VXS_EACH_ARGUMENT (argument, pipeline)
        if (argument->info.is_read)
            VXS_TRY(vxs_scalar_check_defined(argument));
    return VXS_OK;
}

void vxs_scalars_end_run(vxs_pipeline *pipeline, bool has_failed)
{
    if (has_failed || vxs_stop_reason(pipeline) != VXS_GOES_ON)
        vxs_scalars_discard(pipeline);
    pipeline->stop->bits[0] = VXS_GOES_ON;
    mark_all(pipeline, has_failed);
}

vxs_status vxs_scalars_fetch(vxs_pipeline *pipeline)
{
    note_failures(pipeline);
    vxs_scalars *scalars = &pipeline->scalars;
    vxs_device *device = scalars->writer;
    if (!device)
        return VXS_OK;
    char *packed = malloc(scalars->bytes);
    vxs_status status = packed ? vxs_context_wait_all(pipeline->ctx) : vxs_fail_memory();
    if (status == VXS_OK)
        status =
            vxs_memory_read_back(device, scalars->buffers[device->index], scalars->bytes, packed);
    if (status == VXS_OK) {
        copy_all(pipeline, packed, VXS_TO_HOST);
        scalars->writer = NULL;
    }
    free(packed);
    return status;
}

vxs_status vxs_scalars_share(vxs_pipeline *pipeline, vxs_ranks *ranks)
{
    VXS_TRY(vxs_scalars_fetch(pipeline));
    vxs_scalars_discard(pipeline);
    if (!vxs_has_ranks(ranks))
        return VXS_OK;
    char *own = pack(pipeline), *all;
    const vxs_status status =
        own ? vxs_ranks_gather(ranks, own, pipeline->scalars.bytes, &all) : vxs_fail_memory();
    if (status == VXS_OK) {
        copy_all(pipeline, all, VXS_TO_HOST);
        free(all);
    }
    free(own);
    return status;
}

void vxs_scalars_discard(vxs_pipeline *pipeline)
{
    pipeline->scalars.writer = NULL;
    for (size_t d = 0; d < VXS_MAX_DEVICES; d++)
        vxs_memory_release(&pipeline->scalars.buffers[d]);
}
