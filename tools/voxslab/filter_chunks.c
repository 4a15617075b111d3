// Takes a frame through a leg in chunks. While the device works on one, a thread reads the next
// and another writes the last.
#include "cli/progress.h"
#include "filter_stream.h"

#include <voxslab/ops.h>

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { OTSU_BINS = 256, MOST_CHANNELS = 4 };

typedef struct sweep sweep;

typedef struct errand {
    vxs_status (*work)(sweep *);
    sweep *sweep;
    pthread_t thread;
    bool has_thread;
    vxs_status status;
    char message[2048];
} errand;

struct sweep {
    filter_chain *chain;
    filter_leg *leg;
    const filter_source *from;
    filter_sink *to;

    // Slice z of the input is in place z modulo the count, so halos stay for the next chunk.
    float *ring;
    filter_slices wanted;
    int64_t next_slice;
    float *result;
    uint32_t result_slices;
    errand reading, writing;
};

static uint32_t least(uint64_t a, uint64_t b)
{
    return (uint32_t)(a < b ? a : b);
}

bool filter_uses_cursor(const filter_leg *leg, filter_cursor cursor)
{
    if (cursor == FILTER_RANGE || cursor == FILTER_COUNTS)
        return leg->thickness && filter_is_otsu(leg->steps);
    bool wraps = false;
    for (size_t i = 0; i < leg->count; i++)
        wraps |= leg->steps[i].boundary[2] == VXS_BOUNDARY_WRAP;
    return cursor == FILTER_MAIN || (leg->thickness && wraps);
}

// Errands -----------------------------------------------------------------------------------------

static void *run_errand(void *user)
{
    errand *e = user;
    e->status = e->work(e->sweep);
    snprintf(e->message, sizeof e->message, "%s", vxs_last_error());
    return NULL;
}

static void begin_errand(errand *e)
{
    e->has_thread = pthread_create(&e->thread, NULL, run_errand, e) == 0;
    if (!e->has_thread)
        run_errand(e);
}

// Waits in any case. A failure that is passed in comes before the errand's.
static vxs_status end_errand(errand *e, vxs_status status)
{
    if (e->has_thread)
        pthread_join(e->thread, NULL);
    e->has_thread = false;
    return status != VXS_OK || e->status == VXS_OK ? status
                                                   : vxs_set_last_error(e->status, e->message);
}

static uint32_t place_in_ring(const sweep *s, int64_t z)
{
    return (uint32_t)((z + s->wanted.count) % s->wanted.count);
}

static float *ring_slice(const sweep *s, uint32_t place)
{
    return s->ring + place * filter_slice_values(s->from->shape);
}

static vxs_status read_wanted(sweep *s)
{
    const int64_t nz = s->from->shape->size[2], end = (int64_t)s->wanted.first + s->wanted.count;
    int64_t z = s->next_slice > s->wanted.first ? s->next_slice : s->wanted.first;
    vxs_status status = VXS_OK;
    while (status == VXS_OK && z < end) {
        const filter_cursor cursor = z < 0    ? FILTER_FAR_END
                                     : z < nz ? FILTER_MAIN
                                              : FILTER_NEAR_END;
        const uint32_t in_file = (uint32_t)((z + nz) % nz), place = place_in_ring(s, z);
        const uint32_t slices =
            least(least((uint64_t)(end - z), (uint64_t)nz - in_file), s->wanted.count - place);
        status = filter_source_read(s->from, cursor, in_file, slices, ring_slice(s, place));
        z += slices;
    }
    s->next_slice = z;
    return status;
}

static vxs_status write_result(sweep *s)
{
    return filter_sink_write(s->to, s->result_slices, s->result);
}

// Otsu's levels -----------------------------------------------------------------------------------

typedef struct census {
    float low[MOST_CHANNELS], high[MOST_CHANNELS];
    uint64_t counts[MOST_CHANNELS][OTSU_BINS];
} census;

static vxs_status widen_range(census *all, vxs_volume *chunk, uint32_t c)
{
    vxs_summary summary = {0};
    const vxs_status status = vxs_op_summarise(chunk, c, &summary);
    all->low[c] = fminf(all->low[c], (float)summary.minimum);
    all->high[c] = fmaxf(all->high[c], (float)summary.maximum);
    return status;
}

static vxs_status add_counts(census *all, vxs_volume *chunk, uint32_t c)
{
    if (all->low[c] == all->high[c])
        return VXS_OK;
    uint64_t counts[OTSU_BINS] = {0};
    const vxs_status status =
        vxs_op_histogram(chunk, c, all->low[c], all->high[c], OTSU_BINS, counts);
    for (size_t bin = 0; bin < OTSU_BINS; bin++)
        all->counts[c][bin] += counts[bin];
    return status;
}

static vxs_status survey(const sweep *s, filter_cursor cursor, census *all)
{
    filter_leg plain = {.in = s->leg->in, .thickness = s->wanted.count};
    vxs_status status = VXS_OK;
    for (uint32_t z = 0, nz = plain.in->size[2]; status == VXS_OK && z < nz; z += plain.thickness) {
        plain.held = (filter_slices){(int32_t)z, least(plain.thickness, nz - z)};
        status = filter_source_read(s->from, cursor, z, plain.held.count, s->ring);
        if (status == VXS_OK)
            status = filter_chain_begin(s->chain, &plain);
        if (status == VXS_OK)
            status = vxs_volume_write(s->chain->current, NULL, s->ring);
        for (uint32_t c = 0; status == VXS_OK && c < plain.in->channels; c++)
            status = (cursor == FILTER_RANGE ? widen_range : add_counts)(all, s->chain->current, c);
    }
    return status;
}

static vxs_status find_levels(const sweep *s, float *levels)
{
    const uint32_t channels = s->leg->in->channels;
    census all = {.low = {NAN, NAN, NAN, NAN}, .high = {NAN, NAN, NAN, NAN}};
    vxs_status status = survey(s, FILTER_RANGE, &all);
    for (uint32_t c = 0; status == VXS_OK && c < channels; c++)
        if (!isfinite(all.low[c]) || !isfinite(all.high[c]))
            return vxs_set_last_error(VXS_ERR_INVALID, isnan(all.low[c])
                                                           ? "otsu: volume 'v' holds only NaNs"
                                                           : "otsu: volume 'v' holds an infinity");
    if (status == VXS_OK)
        status = survey(s, FILTER_COUNTS, &all);
    for (uint32_t c = 0; status == VXS_OK && c < channels; c++)
        status =
            vxs_op_otsu_of_histogram(all.low[c], all.high[c], OTSU_BINS, all.counts[c], &levels[c]);
    return status;
}

// The sweep ---------------------------------------------------------------------------------------

static void begin_reading(sweep *s, uint32_t z)
{
    filter_leg_aim(s->leg, z);
    s->wanted = s->leg->held;
    begin_errand(&s->reading);
}

static vxs_status upload(const sweep *s)
{
    const uint32_t place = place_in_ring(s, s->wanted.first), front = s->wanted.count - place;
    vxs_status status = filter_chain_begin(s->chain, s->leg);
    if (status == VXS_OK)
        status =
            vxs_volume_write(s->chain->current, VXS_BOX_DESC(.nz = front), ring_slice(s, place));
    if (status == VXS_OK && place)
        status = vxs_volume_write(s->chain->current, VXS_BOX_DESC(.z = front), s->ring);
    return status;
}

// Its slices are already being read.
static vxs_status run_chunk(sweep *s, uint32_t z)
{
    filter_leg *leg = s->leg;
    const uint32_t nz = filter_leg_result(leg)->size[2], slices = least(leg->thickness, nz - z);
    filter_leg_aim(leg, z);
    vxs_status status = end_errand(&s->reading, VXS_OK);
    if (status == VXS_OK)
        status = upload(s);
    if (status == VXS_OK && z + slices < nz) {
        begin_reading(s, z + slices);
        filter_leg_aim(leg, z);
    }
    if (status == VXS_OK)
        status = filter_chain_run(s->chain, leg);
    status = end_errand(&s->writing, status);
    const uint32_t first = z - (uint32_t)leg->steps[leg->count - 1].held.first;
    if (status == VXS_OK)
        status =
            vxs_volume_read(s->chain->current, VXS_BOX_DESC(.z = first, .nz = slices), s->result);
    s->result_slices = slices;
    if (status == VXS_OK)
        begin_errand(&s->writing);
    return status;
}

static vxs_status run_chunks(sweep *s)
{
    const uint32_t chunks = filter_leg_chunks(s->leg);
    progress bar = progress_start("chunk");
    vxs_status status = VXS_OK;
    begin_reading(s, 0);
    for (uint32_t chunk = 0; status == VXS_OK && chunk < chunks; chunk++) {
        progress_show(&bar, chunk, chunks);
        status = run_chunk(s, chunk * s->leg->thickness);
    }
    status = end_errand(&s->writing, end_errand(&s->reading, status));
    return status == VXS_OK ? filter_source_finish(s->from) : status;
}

vxs_status filter_in_chunks(filter_chain *chain, filter_leg *leg, const filter_source *from,
                            filter_sink *to)
{
    filter_leg_aim(leg, 0);
    sweep s = {chain, leg, from, to, .wanted = leg->held, .next_slice = INT64_MIN};
    s.reading = (errand){.work = read_wanted, .sweep = &s};
    s.writing = (errand){.work = write_result, .sweep = &s};
    vxs_status status = filter_allocate_slices(leg->in, leg->held.count, &s.ring);
    if (status == VXS_OK)
        status = filter_allocate_slices(to->shape, leg->thickness, &s.result);
    if (status == VXS_OK && filter_is_otsu(leg->steps))
        status = find_levels(&s, leg->steps->values);
    if (status == VXS_OK)
        status = run_chunks(&s);
    free(s.ring);
    free(s.result);
    return status;
}
