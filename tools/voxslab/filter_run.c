// Takes a frame through the planned steps, on the device.
#include "cli/names.h"
#include "cli/progress.h"
#include "filter.h"

#include <voxslab/ops.h>

static vxs_status evaluate(const filter_op *op, vxs_volume *in, vxs_volume *out)
{
    return vxs_op_expr(&in, (const char *const[]){"v"}, 1, out, op->text);
}

// For chunks, Otsu's levels have been found beforehand.
static vxs_status threshold(const filter_leg *leg, filter_step *step, vxs_volume *in,
                            vxs_volume *out)
{
    vxs_status status = VXS_OK;
    if (filter_is_otsu(step) && !leg->thickness)
        for (uint32_t c = 0; status == VXS_OK && c < step->out.channels; c++)
            status = vxs_op_otsu(in, c, &step->values[c]);
    return status == VXS_OK ? vxs_op_threshold(in, out, step->values) : status;
}

static vxs_status crop(const filter_leg *leg, const filter_step *step, vxs_volume *in,
                       vxs_volume *out)
{
    const uint32_t *start = step->op.start;
    const filter_slices source = step == leg->steps ? leg->held : step[-1].held;
    const uint32_t z = start[2] + (uint32_t)(step->held.first - source.first);
    return vxs_op_copy(in, out, (const uint32_t[]){start[0], start[1], z}, NULL, NULL);
}

static vxs_status apply(const filter_leg *leg, filter_step *step, vxs_volume *in, vxs_volume *out)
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
        return threshold(leg, step, in, out);
    case FILTER_TYPE:
        return vxs_op_convert(in, out);
    case FILTER_CHANNEL:
        return vxs_op_channel(in, out, op->choice);
    case FILTER_CROP:
        return crop(leg, step, in, out);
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

static filter_shape part_of(const filter_shape *shape, filter_slices held)
{
    filter_shape part = *shape;
    part.size[2] = held.count;
    return part;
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

static void drop_both(filter_chain *chain)
{
    drop_spare(chain);
    swap(chain);
    drop_spare(chain);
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

static vxs_status make_room(filter_chain *chain, const filter_leg *leg, const filter_step *step)
{
    const filter_shape out = part_of(&step->out, step->held);
    vxs_status status = VXS_OK;
    if (!is_in_place(step))
        status = advance(chain, &out);
    else if (!leg->thickness || !has_shape(chain->spare, &out)) // Else each chunk allocates anew.
        drop_spare(chain);
    return status == VXS_OK ? vxs_op_set_chunk(chain->current, step->held.first, step->out.size[2])
                            : status;
}

vxs_status filter_chain_begin(filter_chain *chain, const filter_leg *leg)
{
    const filter_shape in = part_of(leg->in, leg->held);
    if (!has_shape(chain->current, &in) && !has_shape(chain->spare, &in))
        drop_both(chain); // The last result must not take the input's room.
    const vxs_status status = has_shape(chain->current, &in) ? VXS_OK : advance(chain, &in);
    return status == VXS_OK ? vxs_op_set_chunk(chain->current, leg->held.first, leg->in->size[2])
                            : status;
}

static vxs_status run_step(filter_chain *chain, const filter_leg *leg, filter_step *step)
{
    vxs_volume *in = chain->current;
    const uint32_t *rule = step->boundary;
    vxs_status status =
        vxs_volume_set_boundary(in, rule[0], rule[1], rule[2], chain->plan->boundary_value);
    if (status == VXS_OK)
        status = make_room(chain, leg, step);
    if (status == VXS_OK)
        status = apply(leg, step, in, chain->current);
    const uint64_t bytes = vxs_context_count(chain->ctx, VXS_COUNT_DEVICE_BYTES);
    chain->peak_bytes = bytes > chain->peak_bytes ? bytes : chain->peak_bytes;
    return status;
}

vxs_status filter_chain_run(filter_chain *chain, const filter_leg *leg)
{
    vxs_status status = vxs_context_finish(chain->ctx);
    const double start = clock_seconds();
    for (size_t i = 0; status == VXS_OK && i < leg->count; i++)
        status = run_step(chain, leg, &leg->steps[i]);
    if (status == VXS_OK)
        status = vxs_context_finish(chain->ctx);
    chain->seconds += clock_seconds() - start;
    return status;
}

// Creating a volume only books its memory, so the steps can be walked through at no cost.
typedef struct walk {
    const filter_step *step; // The latest.
    bool is_streamed, is_whole;
} walk;

static void note_placement(walk *w, const vxs_volume *volume)
{
    const vxs_volume_info *info = vxs_volume_describe(volume);
    w->is_streamed |= info && info->placement == VXS_PLACEMENT_STREAMED;
    w->is_whole &= !info || info->placement == VXS_PLACEMENT_WHOLE;
}

// Stands in for what the library takes: scratch between passes, or an image's second copy.
static vxs_status book_extras(const filter_chain *chain, walk *w)
{
    const filter_step *step = w->step;
    const filter_shape out = part_of(&step->out, step->held);
    vxs_volume_desc desc = desc_of(&out, chain->storage, "scratch");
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
    for (size_t i = 0; i < 2; i++) {
        note_placement(w, extras[i]);
        vxs_volume_destroy(extras[i]);
    }
    return status;
}

static vxs_status walk_through(filter_chain *chain, const filter_leg *leg, walk *w)
{
    *w = (walk){.is_whole = true};
    vxs_status status = VXS_OK;
    // The second chunk starts with what the first has left.
    for (int chunk = 0; status == VXS_OK && chunk < (leg->thickness ? 2 : 1); chunk++) {
        status = filter_chain_begin(chain, leg);
        note_placement(w, chain->current);
        for (size_t i = 0; status == VXS_OK && i < leg->count; i++) {
            w->step = &leg->steps[i];
            status = make_room(chain, leg, w->step);
            note_placement(w, chain->current);
            if (status == VXS_OK)
                status = book_extras(chain, w);
        }
    }
    drop_both(chain);
    return status;
}

bool filter_chain_holds(filter_chain *chain, const filter_leg *leg)
{
    walk w;
    return walk_through(chain, leg, &w) == VXS_OK && !w.is_streamed;
}

static uint64_t slice_bytes(const filter_shape *shape)
{
    return filter_slice_values(shape) * (shape->type == VXS_FLOAT32 ? 4
                                         : shape->type == VXS_UINT8 ? 1
                                                                    : 2);
}

// However the library cuts a volume, what one slice of the result reads must be in one place.
static int check_depth(const filter_chain *chain, const filter_step *step, const filter_shape *in)
{
    const vxs_device_info *device = vxs_context_device(chain->ctx);
    uint64_t slices = step->op.kind == FILTER_AFFINE ? filter_affine_depth(step)
                      : step->z_reach > 0            ? 2 * (uint64_t)step->z_reach + 1
                                                     : 1;
    slices = slices < in->size[2] ? slices : in->size[2];
    const uint64_t read = slices * slice_bytes(in);
    const uint64_t both = read + (step->z_reach > 0 ? slices : 1) * slice_bytes(&step->out);
    if (is_drawing(step->op.kind) || (read <= device->max_alloc && both <= device->max_memory))
        return EXIT_DONE;
    return fail("%s: each slice of the result reads %u, which takes at least %s with %s in one "
                "allocation, and this device allows %s and %s; allow more memory, or use a smaller "
                "reach, slice or stored type",
                step->op.word, (unsigned)slices, bytes_text(both).text, bytes_text(read).text,
                bytes_text(device->max_memory).text, bytes_text(device->max_alloc).text);
}

int filter_chain_check(filter_chain *chain, const filter_leg *leg)
{
    walk w;
    if (walk_through(chain, leg, &w) != VXS_OK)
        return leg->count
                   ? fail("%s: %s", (w.step ? w.step : leg->steps)->op.word, vxs_last_error())
                   : fail("a picture needs the whole result: %s", vxs_last_error());
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && !w.is_whole && i < leg->count; i++)
        status = check_depth(chain, &leg->steps[i], i ? &leg->steps[i - 1].out : leg->in);
    return status;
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
    return EXIT_DONE;
}
