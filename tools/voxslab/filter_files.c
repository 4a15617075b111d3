// Filters from file to file, a frame at a time.
#include "cli/names.h"
#include "cli/progress.h"
#include "filter_stream.h"
#include "outputs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WEIGHTS = 16384, MOST_SIDE = 8001 }; // The library's limits.

typedef struct transfer {
    const filter_options *options;
    filter_plan *plan;
    filter_chain chain;
    job_volume input, result;
    filter_source source;
    filter_scratch scratch[2];
    output out;
    vxs_writer *writer;
    uint32_t frames; // From `input.frame` on.
} transfer;

static int take_weights(filter_op *op, vxs_reader *reader)
{
    const vxs_file_info *file = vxs_reader_describe(reader);
    const uint64_t count = (uint64_t)file->nx * file->ny * file->nz;
    memcpy(op->size, (uint32_t[]){file->nx, file->ny, file->nz}, sizeof op->size);
    if (file->channels > 1 || file->frames > 1)
        return filter_refuse(op, "%s has more axes than z, y and x", op->text);
    if (count > MOST_WEIGHTS || file->nx > MOST_SIDE || file->ny > MOST_SIDE ||
        file->nz > MOST_SIDE)
        return filter_refuse(op, "the weights are %s, and the limits are %d a side and %d in all",
                             size_text(op->size).text, MOST_SIDE, MOST_WEIGHTS);
    op->weights = malloc(count * sizeof *op->weights);
    if (!op->weights)
        return fail_memory();
    return vxs_reader_read(reader, file->nz, op->weights) == VXS_OK ? EXIT_DONE : fail_library();
}

static int read_weights(filter_op *op)
{
    vxs_reader *reader;
    if (vxs_reader_open(op->text, NULL, &reader) != VXS_OK)
        return fail("%s: %s", filter_name(op->kind), vxs_last_error());
    const int status = take_weights(op, reader);
    vxs_reader_destroy(reader);
    return status;
}

static int plan_for_input(transfer *t)
{
    filter_plan *plan = t->plan;
    int status = input_open(&t->input, &t->options->input, &t->options->common);
    for (size_t i = 0; status == EXIT_DONE && i < plan->count; i++) {
        filter_op *op = &plan->steps[i].op;
        if (op->kind == FILTER_CORRELATE || op->kind == FILTER_CONVOLVE)
            status = read_weights(op);
    }
    if (status == EXIT_DONE)
        status = input_fit_volume(&t->input);
    if (status != EXIT_DONE)
        return status;
    const vxs_file_info *file = t->input.file;
    plan->in = (filter_shape){.size = {file->nx, file->ny, file->nz},
                              .channels = file->channels,
                              .type = t->options->store,
                              .dimensions = file->dimensions,
                              .geometry = *file->geometry};
    plan->in.geometry.struct_size = sizeof plan->in.geometry;
    return filter_plan_steps(plan);
}

static int choose_frames(transfer *t)
{
    const uint32_t chosen = t->options->input.frame, frames = t->input.file->frames;
    if (chosen == FRAME_NOT_CHOSEN && t->out.is_picture && frames > 1)
        report_warning("%s has %u frames; showing frame 0 (--frame picks another)", t->input.path,
                       frames);
    t->frames = chosen == FRAME_NOT_CHOSEN && !t->out.is_picture ? frames : 1;
    return input_pick_frame(&t->input, chosen);
}

static int describe_output(transfer *t)
{
    const filter_shape *result = filter_result(t->plan);
    uint32_t type = VXS_FLOAT32;
    for (size_t i = 0; i < t->plan->count; i++)
        if (t->plan->steps[i].op.kind == FILTER_TYPE)
            type = result->type;

    output *out = &t->out;
    out->geometry = result->geometry;
    out->geometry.time_origin += t->input.frame * out->geometry.time_step;
    out->desc = *VXS_WRITER_DESC(.nx = result->size[0], .ny = result->size[1],
                                 .nz = result->size[2], .channels = result->channels,
                                 .frames = t->frames, .type = type, .geometry = &out->geometry,
                                 .log = options_context_desc(&t->options->common).log);
    const vxs_volume_desc *shown =
        VXS_VOLUME_DESC(.nx = result->size[0], .ny = result->size[1], .nz = result->size[2],
                        .channels = result->channels);
    if (out->is_picture && picture_options_fit(&out->picture, shown, out->path) != EXIT_DONE)
        return EXIT_USAGE;
    const int status =
        output_apply_options(&t->options->samples, t->input.file, out->path, &out->desc);
    return status == EXIT_DONE ? output_check_path(out, out->path) : status;
}

static vxs_status run_leg(transfer *t, filter_leg *leg, filter_source *from, filter_sink *to)
{
    if (leg->thickness)
        return filter_in_chunks(&t->chain, leg, from, to);
    vxs_status status = filter_chain_begin(&t->chain, leg);
    if (status == VXS_OK)
        status = filter_source_load(from, t->chain.current);
    if (status == VXS_OK)
        status = filter_chain_run(&t->chain, leg);
    if (status != VXS_OK)
        return status;
    t->result.volume = t->chain.current;
    return to ? filter_sink_store(to, t->chain.current) : output_write(&t->out);
}

// The legs write the two scratch files in turn.
static vxs_status filter_frame(transfer *t)
{
    vxs_status status = VXS_OK;
    filter_source between = {0}, *from = &t->source;
    for (size_t i = 0; status == VXS_OK && i < t->chain.leg_count; i++) {
        filter_leg *leg = &t->chain.legs[i];
        const bool is_last = i + 1 == t->chain.leg_count;
        filter_sink to = {.shape = filter_leg_result(leg),
                          .writer = is_last ? t->writer : NULL,
                          .scratch = is_last ? NULL : &t->scratch[i % 2]};
        status = run_leg(t, leg, from, is_last && t->out.is_picture ? NULL : &to);
        between = (filter_source){.shape = to.shape, .scratch = to.scratch};
        from = &between;
    }
    return status;
}

static int filter_frames(transfer *t)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i + 1 < t->chain.leg_count && i < 2; i++)
        status = filter_scratch_open(&t->scratch[i], t->out.path);
    if (status == VXS_OK && !t->out.is_picture)
        status = vxs_writer_open(t->out.path, &t->out.desc, &t->writer);
    progress bar = progress_start("frame");
    for (uint32_t done = 0; status == VXS_OK && done < t->frames; done++) {
        if (t->frames > 1)
            progress_show(&bar, done, t->frames);
        t->source.frame = t->input.frame + done;
        t->source.is_last_frame = done + 1 == t->frames;
        status = filter_frame(t);
    }
    progress_clear();
    if (status == VXS_OK && t->writer)
        status = vxs_writer_finish(t->writer);
    return status == VXS_OK ? EXIT_DONE : fail_library();
}

// Further readers stay silent, as the first has said all that there is to say.
static int open_readers(transfer *t)
{
    t->source = (filter_source){.shape = &t->plan->in, .readers[FILTER_MAIN] = t->input.reader};
    int status = EXIT_DONE;
    for (filter_cursor c = FILTER_MAIN + 1; status == EXIT_DONE && c < FILTER_CURSORS; c++) {
        if (!filter_uses_cursor(t->chain.legs, c))
            continue;
        job_volume again = {.path = t->input.path};
        status = input_open(&again, &t->options->input, NULL);
        t->source.readers[c] = again.reader;
    }
    return status;
}

int filter_file(const filter_options *options, filter_plan *plan)
{
    transfer t = {.options = options, .plan = plan, .input.path = options->in};
    t.out = (output){.path = options->out,
                     .source = &t.result,
                     .picture = options->picture,
                     .is_picture = is_picture_path(options->out)};
    int status = plan_for_input(&t);
    if (status == EXIT_DONE)
        status = choose_frames(&t);
    if (status == EXIT_DONE)
        status = describe_output(&t);
    if (status == EXIT_DONE)
        status = filter_chain_open(&t.chain, plan, &options->common, options->profile);
    if (status == EXIT_DONE)
        status = filter_chain_divide(&t.chain, t.out.is_picture);
    if (status == EXIT_DONE)
        status = open_readers(&t);
    if (status == EXIT_DONE)
        status = filter_frames(&t);
    if (status == EXIT_DONE)
        filter_report(options, &t.chain, t.frames);
    vxs_writer_destroy(t.writer);
    vxs_context_destroy(t.chain.ctx);
    free(t.chain.legs);
    filter_scratch_close(&t.scratch[0]);
    filter_scratch_close(&t.scratch[1]);
    for (filter_cursor c = FILTER_MAIN + 1; c < FILTER_CURSORS; c++)
        vxs_reader_destroy(t.source.readers[c]);
    input_close(&t.input);
    return status;
}
