// Takes a frame through the planned steps, on the device.
#include "filter.h"
#include "progress.h"

#include <voxslab/ops.h>

static vxs_status evaluate(const filter_op *op, vxs_volume *in, vxs_volume *out)
{
    return vxs_op_expr(&in, (const char *const[]){"v"}, 1, out, op->text);
}

static vxs_status threshold(filter_step *step, vxs_volume *in, vxs_volume *out)
{
    vxs_status status = VXS_OK;
    if (step->op.values.count == 0)
        for (uint32_t c = 0; status == VXS_OK && c < step->out.channels; c++)
            status = vxs_op_otsu(in, c, &step->values[c]);
    return status == VXS_OK ? vxs_op_threshold(in, out, step->values) : status;
}

static vxs_status apply(filter_step *step, vxs_volume *in, vxs_volume *out)
{
    const filter_op *op = &step->op;
    switch (op->kind) {
    case FILTER_GAUSSIAN:
        return vxs_op_gaussian(in, out, step->sigma);
    case FILTER_UNIFORM:
        return vxs_op_uniform(in, out, step->window);
    case FILTER_MEDIAN:
        return vxs_op_median(in, out, step->window);
    case FILTER_MINIMUM:
        return vxs_op_minimum(in, out, step->window);
    case FILTER_MAXIMUM:
        return vxs_op_maximum(in, out, step->window);
    case FILTER_LAPLACE:
        return vxs_op_laplace(in, out);
    case FILTER_GRADIENT:
        return vxs_op_gradient(in, out);
    case FILTER_CORRELATE:
        return vxs_op_correlate(in, out, op->weights, op->size);
    case FILTER_CONVOLVE:
        return vxs_op_convolve(in, out, op->weights, op->size);
    case FILTER_EXPR:
        return evaluate(op, in, out);
    case FILTER_THRESHOLD:
        return threshold(step, in, out);
    case FILTER_TYPE:
        return vxs_op_convert(in, out);
    case FILTER_CHANNEL:
        return vxs_op_channel(in, out, op->choice);
    case FILTER_CROP:
        return vxs_op_copy(in, out, op->start, NULL, NULL);
    case FILTER_ZOOM:
        return vxs_op_zoom(in, out, op->choice);
    case FILTER_AFFINE:
        return vxs_op_affine(in, out, (const double *)step->matrix, op->choice);
    case FILTER_FILL:
        return vxs_op_fill(out, step->values);
    case FILTER_BOX:
        return vxs_op_draw_box(out, step->corners[0], step->corners[1], step->values);
    case FILTER_SPHERE:
        return vxs_op_draw_sphere(out, step->points[0], (float)op->radius, step->values);
    default:
        return vxs_op_draw_line(out, step->points[0], step->points[1], (float)op->radius,
                                step->values);
    }
}

static bool is_drawing(filter_kind kind)
{
    return kind == FILTER_FILL || kind == FILTER_BOX || kind == FILTER_SPHERE ||
           kind == FILTER_LINE;
}

// The last of several passes reads the library's scratch, so it can overwrite the input.
static bool is_in_place(const filter_step *step)
{
    return step->passes > 1 || is_drawing(step->op.kind);
}

static vxs_volume_desc desc_of(const filter_shape *shape, uint32_t storage, const char *label)
{
    return *VXS_VOLUME_DESC(.nx = shape->size[0], .ny = shape->size[1], .nz = shape->size[2],
                            .channels = shape->channels, .type = shape->type, .storage = storage,
                            .label = label);
}

static bool has_shape(const vxs_volume *volume, const filter_shape *shape)
{
    const vxs_volume_info *info = volume ? vxs_volume_describe(volume) : NULL;
    return info && info->nx == shape->size[0] && info->ny == shape->size[1] &&
           info->nz == shape->size[2] && info->channels == shape->channels &&
           info->type == shape->type;
}

static void drop_spare(filter_chain *chain)
{
    vxs_volume_destroy(chain->spare);
    chain->spare = NULL;
}

static void swap(filter_chain *chain)
{
    vxs_volume *former = chain->current;
    chain->current = chain->spare;
    chain->spare = former;
}

// Makes `current` a volume of that shape, and the former one the spare.
static vxs_status advance(filter_chain *chain, const filter_shape *shape)
{
    vxs_status status = VXS_OK;
    if (!has_shape(chain->spare, shape)) {
        const vxs_volume_desc desc = desc_of(shape, chain->storage, "v");
        drop_spare(chain);
        status = vxs_volume_create(chain->ctx, &desc, &chain->spare);
    }
    swap(chain);
    return status;
}

static vxs_status make_room(filter_chain *chain, const filter_step *step)
{
    if (!is_in_place(step))
        return advance(chain, &step->out);
    drop_spare(chain);
    return VXS_OK;
}

int filter_chain_begin(filter_chain *chain)
{
    const filter_shape *in = &chain->plan->in;
    if (!has_shape(chain->current, in) && !has_shape(chain->spare, in)) {
        drop_spare(chain); // The last frame's result must not take the input's room.
        swap(chain);
    }
    return has_shape(chain->current, in) || advance(chain, in) == VXS_OK ? EXIT_DONE
                                                                         : fail_library();
}

int filter_chain_run(filter_chain *chain)
{
    const filter_plan *plan = chain->plan;
    if (vxs_context_finish(chain->ctx) != VXS_OK)
        return fail_library();
    const double start = clock_seconds();
    for (filter_step *step = plan->steps; step < plan->steps + plan->count; step++) {
        vxs_volume *in = chain->current;
        const uint32_t *rule = step->boundary;
        if (vxs_volume_set_boundary(in, rule[0], rule[1], rule[2], plan->boundary_value) !=
                VXS_OK ||
            make_room(chain, step) != VXS_OK || apply(step, in, chain->current) != VXS_OK)
            return fail_library();
        const uint64_t bytes = vxs_context_count(chain->ctx, VXS_COUNT_DEVICE_BYTES);
        chain->peak_bytes = bytes > chain->peak_bytes ? bytes : chain->peak_bytes;
    }
    if (vxs_context_finish(chain->ctx) != VXS_OK)
        return fail_library();
    chain->seconds += clock_seconds() - start;
    return EXIT_DONE;
}

// Stands in for what the library takes: scratch between passes, or an image's second copy.
static vxs_status book_extras(const filter_chain *chain, const filter_step *step)
{
    vxs_volume_desc desc = desc_of(&step->out, chain->storage, "scratch");
    uint32_t count = is_drawing(step->op.kind) && step->op.kind != FILTER_FILL &&
                     vxs_volume_describe(chain->current)->layout != VXS_LAYOUT_BUFFER;
    if (step->passes > 1) {
        count = step->passes - 1;
        desc.type = VXS_FLOAT32;
        desc.storage = VXS_STORAGE_AUTO;
    }
    vxs_volume *extras[2] = {NULL, NULL};
    vxs_status status = VXS_OK;
    for (uint32_t i = 0; status == VXS_OK && i < count && i < 2; i++)
        status = vxs_volume_create(chain->ctx, &desc, &extras[i]);
    vxs_volume_destroy(extras[0]);
    vxs_volume_destroy(extras[1]);
    return status;
}

// Creating a volume only books its memory, so the steps can be walked through at no cost.
static int check_memory(filter_chain *chain)
{
    const filter_plan *plan = chain->plan;
    if (filter_chain_begin(chain) != EXIT_DONE)
        return EXIT_FAILED;
    for (const filter_step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (make_room(chain, step) != VXS_OK || book_extras(chain, step) != VXS_OK)
            return fail("%s: %s", step->op.word, vxs_last_error());
    return EXIT_DONE;
}

// Only the device's compiler can judge an expression, so it is tried on one voxel.
static int check_expression(vxs_context *ctx, const filter_step *step, uint32_t storage)
{
    vxs_volume_desc desc = desc_of(&step->out, storage, "v");
    desc.nx = desc.ny = desc.nz = 1;
    vxs_volume *in = NULL, *out = NULL;
    vxs_status status = vxs_volume_create(ctx, &desc, &in);
    if (status == VXS_OK)
        status = vxs_volume_create(ctx, &desc, &out);
    const bool can_try = status == VXS_OK;
    if (can_try)
        status = evaluate(&step->op, in, out);
    vxs_volume_destroy(in);
    vxs_volume_destroy(out);
    if (can_try && (status == VXS_ERR_COMPILE || status == VXS_ERR_TOO_LARGE))
        return fail_usage("%s", vxs_last_error());
    return status == VXS_OK ? EXIT_DONE : fail_library();
}

static int check_expressions(const filter_chain *chain)
{
    const filter_plan *plan = chain->plan;
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < plan->count; i++)
        if (plan->steps[i].op.kind == FILTER_EXPR)
            status = check_expression(chain->ctx, &plan->steps[i], chain->storage);
    return status;
}

int filter_chain_open(filter_chain *chain, filter_plan *plan, const common_options *common,
                      bool profile)
{
    *chain = (filter_chain){.plan = plan, .storage = common->storage};
    vxs_context_desc desc = options_context_desc(common);
    desc.profile = profile;
    if (vxs_context_create(&desc, &chain->ctx) != VXS_OK)
        return fail_library();
    const int status = check_expressions(chain);
    if (status != EXIT_DONE)
        return status;
    if (profile && vxs_context_profile(chain->ctx, 0)) { // The trials are no part of the work.
        vxs_context_destroy(chain->ctx);
        if (vxs_context_create(&desc, &chain->ctx) != VXS_OK)
            return fail_library();
    }
    return check_memory(chain);
}
