#include "runner.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model.h"

typedef struct trial {
    vxs_context *ctx;
    const ref_case *test;
    const ref_config *config;
    ref_outcome *outcome;
    ref_model model;
    vxs_volume *volumes[REF_MAX_FIELDS];
    vxs_kernel *kernel;
} trial;

// The rest of the message buffer, after the description of the configuration.
typedef struct space {
    char *text;
    size_t capacity;
} space;

static space begin_failure(const trial *t)
{
    char *message = t->outcome->message;
    const size_t capacity = sizeof t->outcome->message;
    ref_describe(t->test, t->config, message, capacity / 2);
    size_t used = strlen(message);
    used += snprintf(message + used, capacity - used, " -- ");
    return (space){message + used, capacity - used};
}

static bool succeeded(const trial *t, vxs_status status, const char *action)
{
    if (status == VXS_OK)
        return true;
    t->outcome->status = status;
    const space rest = begin_failure(t);
    snprintf(rest.text, rest.capacity, "%s failed with status %d: %s", action, (int)status,
             vxs_last_error());
    return false;
}

static vxs_status load_once(vxs_context *ctx, const ref_case *test)
{
    const vxs_function_info *function;
    for (size_t i = 0; (function = vxs_context_function(ctx, i)); i++)
        if (strcmp(function->file, test->name) == 0)
            return VXS_OK;
    return vxs_context_load_source(ctx, test->name, test->source);
}

typedef enum direction { TO_DEVICE, TO_HOST } direction;

// Transfers the volume as up to eight boxes, which meet at an unaligned position.
static vxs_status move_boxes(vxs_volume *vol, const ref_volume *host, direction way)
{
    vxs_status status = VXS_OK;
    for (int corner = 0; corner < 8 && status == VXS_OK; corner++) {
        uint32_t first[3], count[3];
        for (int axis = 0; axis < 3; axis++) {
            const uint32_t cut = host->size[axis] * 2 / 5;
            first[axis] = corner >> axis & 1 ? cut : 0;
            count[axis] = corner >> axis & 1 ? host->size[axis] - cut : cut;
        }
        if (!count[0] || !count[1] || !count[2])
            continue;
        const vxs_box_desc *box = VXS_BOX_DESC(.x = first[0], .y = first[1], .z = first[2],
                                               .nx = count[0], .ny = count[1], .nz = count[2],
                                               .y_stride = (int64_t)ref_index(host, 0, 1, 0),
                                               .z_stride = (int64_t)ref_index(host, 0, 0, 1));
        float *values = host->values + ref_index(host, first[0], first[1], first[2]);
        status =
            way == TO_HOST ? vxs_volume_read(vol, box, values) : vxs_volume_write(vol, box, values);
    }
    return status;
}

static vxs_status move_host_copy(vxs_volume *vol, const ref_volume *host, direction way)
{
    float *data;
    const vxs_status status = vxs_volume_data(vol, &data);
    if (status != VXS_OK)
        return status;
    const size_t bytes = ref_length(host) * sizeof *data;
    if (way == TO_HOST) {
        memcpy(host->values, data, bytes);
        return VXS_OK;
    }
    memcpy(data, host->values, bytes);
    return vxs_volume_upload(vol);
}

static vxs_status move(vxs_volume *vol, const ref_volume *host, uint32_t transfer, direction way)
{
    if (transfer == REF_BOXES)
        return move_boxes(vol, host, way);
    if (transfer == REF_HOST_COPY)
        return move_host_copy(vol, host, way);
    return way == TO_HOST ? vxs_volume_read(vol, NULL, host->values)
                          : vxs_volume_write(vol, NULL, host->values);
}

static bool add_volume(trial *t, size_t f)
{
    const ref_field *field = &t->test->fields[f];
    const ref_volume *host = &t->model.volumes[f];
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = host->size[0], .ny = host->size[1], .nz = host->size[2],
                        .channels = host->channels, .type = host->type,
                        .storage = field->flags & REF_IMAGE ? VXS_STORAGE_IMAGE
                                                            : t->config->volumes[f].storage,
                        .boundary = {host->boundary[0], host->boundary[1], host->boundary[2]},
                        .boundary_value = host->boundary_value, .label = field->name);
    if (!succeeded(t, vxs_volume_create(t->ctx, desc, &t->volumes[f]), "creating a volume"))
        return false;
    if (!(field->flags & REF_UNTOUCHED) &&
        !succeeded(t, move(t->volumes[f], host, t->config->transfer, TO_DEVICE), "writing"))
        return false;
    return succeeded(t, vxs_kernel_set_volume(t->kernel, field->name, t->volumes[f]), "binding");
}

static vxs_status set_argument(vxs_kernel *kernel, const ref_argument *arg)
{
    if (arg->kind == VXS_PARAM_INT)
        return vxs_kernel_set_ints(kernel, arg->name, arg->values, arg->count);
    if (arg->kind == VXS_PARAM_UINT)
        return vxs_kernel_set_uints(kernel, arg->name, arg->values, arg->count);
    return vxs_kernel_set_floats(kernel, arg->name, arg->values, arg->count);
}

static bool run_on_device(trial *t)
{
    const ref_case *test = t->test;
    const ref_config *config = t->config;
    const char *sequence = test->sequence ? test->sequence : test->name;
    if (!succeeded(t, load_once(t->ctx, test), "loading") ||
        !succeeded(t, vxs_kernel_create(t->ctx, sequence, &t->kernel), "creating the kernel"))
        return false;
    for (size_t f = 0; f < t->model.count; f++)
        if (!add_volume(t, f))
            return false;
    for (size_t a = 0; a < REF_MAX_ARGUMENTS && test->arguments[a].name; a++)
        if (!succeeded(t, set_argument(t->kernel, &test->arguments[a]), "binding"))
            return false;

    const vxs_kernel_desc *options =
        VXS_KERNEL_DESC(.schedule = config->schedule, .fuse = config->fuse,
                        .checked = config->checked, .tune = config->tune);
    return succeeded(t, vxs_kernel_configure(t->kernel, options), "configuring") &&
           succeeded(t, vxs_kernel_set_step(t->kernel, config->first_step), "setting the step") &&
           succeeded(t, vxs_kernel_run(t->kernel, config->steps), "running") &&
           succeeded(t, vxs_context_finish(t->ctx), "finishing");
}

static void record_stages(const trial *t)
{
    const vxs_stage_info *stage;
    for (size_t s = 0; s < REF_MAX_STAGES && (stage = vxs_kernel_stage(t->kernel, s)); s++) {
        t->outcome->schedule[s] = stage->schedule;
        t->outcome->fuse[s] = stage->fuse;
    }
}

// A GPU does not fuse steps on a volume so thin that a boundary rule would have to apply twice.
static bool is_too_thin(const trial *t, size_t s)
{
    const int32_t *reach = vxs_kernel_stage(t->kernel, s)->reach;
    for (int axis = 0; axis < 3; axis++)
        if ((int32_t)t->config->size[axis] <= reach[axis] &&
            t->config->volumes[0].boundary[axis] != VXS_BOUNDARY_WRAP)
            return t->config->schedule != VXS_SCHEDULE_ROWS;
    return false;
}

// A device may take fewer steps a pass than were asked for, if its memories hold no more.
static bool fused_as_asked(const trial *t, size_t s)
{
    const ref_config *config = t->config;
    const uint32_t runs = t->test->stages[s].repeat * (t->test->stages[1].twin ? 1 : config->steps);
    const uint32_t least = config->must_fuse && runs > 1 && !is_too_thin(t, s) ? 2 : 1;
    const uint32_t most = config->fuse && config->fuse < runs ? config->fuse : runs;
    const uint32_t fuse = t->outcome->fuse[s];
    const bool is_fused = t->outcome->schedule[s] == VXS_SCHEDULE_FUSED;
    if (fuse >= least && fuse <= most && is_fused == (fuse > 1))
        return true;
    const space rest = begin_failure(t);
    snprintf(rest.text, rest.capacity,
             "the voxels are right, but stage %zu ran as %s with fuse %u, not %u to %u", s,
             ref_schedule_name(t->outcome->schedule[s]), fuse, least, most);
    return false;
}

static bool has_small_lookup(const trial *t)
{
    const vxs_volume_info *last = vxs_volume_describe(t->volumes[ref_field_count(t->test) - 1]);
    const uint32_t *size = t->config->size;
    return t->test->looks_up &&
           2 * (uint64_t)last->nx * last->ny * last->nz <= (uint64_t)size[0] * size[1] * size[2];
}

static bool ran_as_asked(const trial *t)
{
    const uint32_t layout = vxs_volume_describe(t->volumes[0])->layout;
    if (t->config->layout && layout != t->config->layout) {
        const space rest = begin_failure(t);
        snprintf(rest.text, rest.capacity, "the layout is %u, not %u", layout, t->config->layout);
        return false;
    }
    const uint32_t placement = vxs_volume_describe(t->volumes[0])->placement;
    if (t->config->placement && placement != t->config->placement) {
        const space rest = begin_failure(t);
        snprintf(rest.text, rest.capacity, "the placement is %u, not %u", placement,
                 t->config->placement);
        return false;
    }
    // Checked mode may take any schedule.
    const uint32_t asked = t->config->checked ? VXS_SCHEDULE_AUTO : t->config->schedule;
    const uint32_t wanted =
        t->test->only_schedule && !has_small_lookup(t) ? t->test->only_schedule : asked;
    for (size_t s = 0; s < REF_MAX_STAGES && t->test->stages[s].twin; s++) {
        const uint32_t ran = t->outcome->schedule[s];
        if (!fused_as_asked(t, s))
            return false;
        if (ran == VXS_SCHEDULE_FUSED && t->config->fuse > 1)
            continue;
        if (ran == VXS_SCHEDULE_DIRECT && t->test->may_run_direct)
            continue;
        if (ran != VXS_SCHEDULE_AUTO && (wanted == VXS_SCHEDULE_AUTO || ran == wanted))
            continue;
        const space rest = begin_failure(t);
        snprintf(rest.text, rest.capacity, "the voxels are right, but stage %zu ran as %s, not %s",
                 s, ref_schedule_name(ran), ref_schedule_name(wanted));
        return false;
    }
    return true;
}

static bool matches(const trial *t, size_t f)
{
    const ref_volume *want = &t->model.volumes[f];
    const size_t length = ref_length(want);
    ref_volume got = *want;
    got.values = t->model.spare[f];
    memset(got.values, 0x7e, length * sizeof(float)); // Exposes a read that leaves gaps.
    if (!succeeded(t, move(t->volumes[f], &got, t->config->transfer, TO_HOST), "reading"))
        return false;

    const float tolerance = t->test->tolerance;
    size_t first = 0, wrong = 0;
    for (size_t i = 0; i < length; i++) {
        const float a = got.values[i], b = want->values[i];
        uint32_t bits;
        memcpy(&bits, &a, sizeof bits);
        t->outcome->digest = ref_mix(t->outcome->digest, bits);
        if (!ref_same(a, b) && !(tolerance > 0 && fabsf(a - b) <= tolerance) && wrong++ == 0)
            first = i;
    }
    if (wrong == 0)
        return true;

    const size_t voxel = first / want->channels, row = voxel / want->size[0];
    const space rest = begin_failure(t);
    snprintf(rest.text, rest.capacity,
             "%s(%zu,%zu,%zu) channel %zu is %.9g, not %.9g; %zu of %zu values are wrong; "
             "it ran as %s with fuse %u",
             t->test->fields[f].name, voxel % want->size[0], row % want->size[1],
             row / want->size[1], first % want->channels, got.values[first], want->values[first],
             wrong, length, ref_schedule_name(t->outcome->schedule[0]), t->outcome->fuse[0]);
    return false;
}

static bool run_and_compare(trial *t)
{
    if (!ref_model_create(t->test, t->config, &t->model))
        return succeeded(t, vxs_set_last_error(VXS_ERR_NO_MEMORY, "out of host memory"),
                         "making the reference");
    if (!run_on_device(t))
        return false;
    record_stages(t);
    ref_model_run(&t->model, t->test, t->config);
    for (size_t f = 0; f < t->model.count; f++)
        if (!matches(t, f))
            return false;
    return ran_as_asked(t);
}

bool ref_run(vxs_context *ctx, const ref_case *test, const ref_config *config, ref_outcome *outcome)
{
    *outcome = (ref_outcome){0};
    trial t = {.ctx = ctx, .test = test, .config = config, .outcome = outcome};
    const bool passed = run_and_compare(&t);
    vxs_kernel_destroy(t.kernel);
    for (size_t f = 0; f < REF_MAX_FIELDS; f++)
        vxs_volume_destroy(t.volumes[f]);
    ref_model_free(&t.model);
    return passed;
}

bool ref_sweep(vxs_context *ctx, const ref_case *test, const ref_config *config,
               const ref_shapes *shapes, ref_outcome *outcome)
{
    for (size_t i = 0; i < shapes->count; i++) {
        ref_config shaped = *config;
        memcpy(shaped.size, shapes->sizes[i], sizeof shaped.size);
        shaped.layout = shapes->layout;
        shaped.seed = config->seed * 1000 + i;
        shaped.transfer = (uint32_t)((config->seed + i) % REF_TRANSFERS);
        if (!ref_run(ctx, test, &shaped, outcome))
            return false;
    }
    return true;
}
