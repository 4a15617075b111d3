// The rows whose volume exceeds a limit of the device. Each opens a context with that limit
// lowered.
#include "bench/library.h"

enum { SLABS = 8, DEEPEST_HALO = 8, STREAMED_SHARE = 4, MOST_VERIFIED_HALO = 16 };

static uint64_t slice_bytes(const bench_case *c)
{
    return sizeof(float) * c->size[0] * c->size[1];
}

// Replaces the case's shared context, which is not needed again before the case is closed.
static vxs_status open_limited(bench_case *c, uint64_t max_alloc, uint64_t max_memory)
{
    vxs_context_desc desc = *c->ctx_desc;
    desc.max_alloc = max_alloc ? max_alloc : desc.max_alloc;
    desc.max_memory = max_memory ? max_memory : desc.max_memory;
    desc.keep_whole = 0;
    const vxs_status status = vxs_context_create(&desc, &c->ctx);
    return status == VXS_OK ? library_open_stencil(c) : status;
}

static void close_limited(bench_case *c)
{
    library_close(c);
    vxs_context_destroy(c->ctx);
}

static vxs_status open_in_slabs(bench_case *c)
{
    const uint32_t own = (c->size[2] + SLABS - 1) / SLABS;
    const uint32_t halo = own / 4 < DEEPEST_HALO ? (own + 3) / 4 : DEEPEST_HALO;
    return open_limited(c, (own + 2 * halo) * slice_bytes(c), 0);
}

static const char *find_streaming_obstacle(const bench_case *c)
{
    return c->size[2] < 32 ? "a quarter of the volume holds no slab" : NULL;
}

static vxs_status open_streamed(bench_case *c)
{
    return open_limited(c, 0, c->size[2] * slice_bytes(c) / STREAMED_SHARE);
}

// For a streamed volume, a pass is one trip over the bus, which does as many steps as the halo is
// deep. Verifying then covers two such trips.
static vxs_status run_streamed(bench_case *c, uint32_t steps)
{
    const library_state *s = c->state;
    const vxs_status status = library_run(c, steps);
    const uint32_t halo = vxs_volume_describe(s->fields[0])->halo;
    c->depth = halo < MOST_VERIFIED_HALO ? halo : MOST_VERIFIED_HALO;
    return status;
}

static vxs_status fill_host_copy(bench_case *c, uint32_t seed)
{
    library_state *s = c->state;
    const vxs_status status = library_fill(c, seed);
    return status == VXS_OK ? vxs_volume_data(s->fields[0], &s->host) : status;
}

static vxs_status open_round_trips(bench_case *c)
{
    const vxs_status status = library_open_stencil(c);
    return status == VXS_OK ? fill_host_copy(c, BENCH_TRIAL_SEED) : status;
}

// The baseline for streaming: the whole volume is uploaded and downloaded at each step.
static vxs_status run_round_trips(bench_case *c, uint32_t steps)
{
    const library_state *s = c->state;
    for (uint32_t i = 0; i < steps; i++) {
        VXS_TRY(vxs_volume_upload(s->fields[0]));
        VXS_TRY(library_run(c, 1));
        VXS_TRY(vxs_volume_download(s->fields[0]));
    }
    return VXS_OK;
}

const bench_runner bench_in_8_slabs = {open_in_slabs, library_fill, library_read, library_run,
                                       .close = close_limited};
const bench_runner bench_streamed = {open_streamed, library_fill,
                                     library_read,  run_streamed,
                                     close_limited, .obstacle = find_streaming_obstacle};
const bench_runner bench_round_trips = {open_round_trips, fill_host_copy, library_read,
                                        run_round_trips, .close = library_close};
