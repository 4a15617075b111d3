// get, set, data, upload and download, waited for or not, alone and in any order.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../common/device.h"
#include "../common/pinning.h"

static const char add_one[] = "stencil add_one(inout float2 u) { u += 1.0f; }";

static void first_program_runs_as_written(void **state)
{
    (void)state;
    skip_without_images(open_context(NULL));
    skip_on_an_interpreter(open_context(NULL));
    write_file("kernels/fade.cl", "stencil fade(inout float4 u, float rate) { u *= rate; }\n");
    char home[4096];
    assert_non_null(getcwd(home, sizeof home));
    assert_int_equal(chdir(temp_path("")), 0);

    vxs_context *ctx;
    vxs_volume *z;
    vxs_kernel *fade;
    float *data, red;

    const vxs_status status = vxs_context_create(VXS_CONTEXT_DESC(.kernel_path = "kernels"), &ctx);
    assert_int_equal(chdir(home), 0);
    assert_ok(status);
    assert_ok(vxs_texture_create(ctx, 128, 256, 64, &z));

    assert_ok(vxs_volume_data(z, &data));
    data[vxs_volume_index(z, 4, 5, 6) + 1] = 65e5f;
    assert_ok(vxs_volume_upload(z));
    assert_ok(vxs_volume_set(z, 1, 2, 3, 0, 0.1f));

    assert_ok(vxs_kernel_create(ctx, "fade", &fade));
    assert_ok(vxs_kernel_set_volume(fade, "u", z));
    assert_ok(vxs_kernel_set_float(fade, "rate", 0.5f));
    assert_ok(vxs_kernel_run(fade, 3));

    assert_ok(vxs_volume_download(z));
    assert_ok(vxs_volume_get(z, 1, 2, 3, 0, &red));

    assert_same(red, 0.1f / 8);
    assert_same(data[4 * (4 + 128 * 6 + 128 * 64 * 5) + 1], 65e5f / 8);
    size_t nonzero = 0;
    for (size_t i = 0; i < (size_t)4 * 128 * 256 * 64; i++)
        nonzero += data[i] != 0;
    assert_int_equal(nonzero, 2);
    assert_int_equal(vxs_volume_describe(z)->layout, VXS_LAYOUT_STRIP);
    vxs_context_destroy(ctx);
}

static void texture_order_is_the_same_when_tiled(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 16));
    skip_without_images(ctx);
    vxs_volume *texture;
    float *data;
    assert_ok(vxs_texture_create(ctx, 7, 5, 3, &texture));
    assert_int_equal(vxs_volume_describe(texture)->layout, VXS_LAYOUT_TILED);
    fill_with_ramp(texture);
    assert_ok(vxs_volume_data(texture, &data));
    for (uint32_t i = 0; i < 7 * 5 * 3; i++) {
        const uint32_t x = i % 7, y = i / 7 % 5, z = i / 35;
        const size_t index = (size_t)4 * (x + 7 * z + 7 * 3 * y);
        assert_int_equal(vxs_volume_index(texture, x, y, z), index);
        assert_same(data[index + 3], (float)(4 * i + 3));
    }
}

static void upload_refuses_to_undo_a_kernel(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(add_one);
    vxs_volume *u = make_volume(ctx, VXS_VOLUME_DESC(.nx = 5, .nz = 3, .channels = 2));
    float *data;
    assert_ok(vxs_volume_data(u, &data));
    assert_ok(vxs_kernel_run(make_kernel(ctx, "add_one", u), 1));
    data[0] = 7;
    assert_refused(vxs_volume_upload(u), VXS_ERR_INVALID, "download");
    assert_same(data[0], 7);
    assert_ramp(u, 0, 1);

    assert_ok(vxs_volume_download(u));
    assert_same(data[0], 1);
    data[0] = 7;
    assert_ok(vxs_volume_upload(u));
    assert_same(read_all(u)[0], 7);
}

static void reading_kernel_leaves_upload_allowed(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source("stencil copy(in float u, out float v) { v = u; }");
    vxs_volume *u = make_buffer(ctx, 5, 2, 3), *v = make_buffer(ctx, 5, 2, 3);
    vxs_kernel *copy = make_kernel(ctx, "copy", u);
    assert_ok(vxs_kernel_set_volume(copy, "v", v));
    float *data;
    assert_ok(vxs_volume_data(u, &data));
    for (int frame = 1; frame <= 3; frame++) {
        data[29] = (float)frame;
        assert_ok(vxs_volume_upload(u));
        assert_ok(vxs_kernel_run(copy, 1));
        assert_same(voxel(v, 4, 1, 2), (float)frame);
    }
}

// The random walk ---------------------------------------------------------------------------------

enum { NX = 5, NY = 3, NZ = 4, CHANNELS = 2, VALUES = NX * NY * NZ * CHANNELS };

typedef struct model_value {
    float value;
    bool vague;   // A raw write may or may not have reached the device; no promise covers that.
    bool pending; // `raw` was written to the host copy, and the next upload must deliver it.
    float raw;
} model_value;

typedef struct walk {
    vxs_volume *vol;
    vxs_kernel *kernel;
    uint32_t type;
    uint64_t random;
    float *data;
    bool stale; // A kernel has written since the last data or download.
    model_value model[VALUES];
    bool in_flight; // The host copy must be left alone, and will then hold `sent`.
    model_value sent[VALUES];
} walk;

typedef struct place {
    uint32_t x, y, z, channel;
} place;

static place place_of(uint32_t i)
{
    return (place){i / CHANNELS % NX, i / CHANNELS / NX % NY, i / CHANNELS / NX / NY, i % CHANNELS};
}

static float *in_host_copy(const walk *w, uint32_t i)
{
    const place p = place_of(i);
    return w->data + vxs_volume_index(w->vol, p.x, p.y, p.z) + p.channel;
}

static void assign(walk *w, uint32_t i, float value)
{
    w->model[i] = (model_value){.value = ref_round(w->type, value)};
}

static void observe(walk *w, uint32_t i, float seen)
{
    if (!w->model[i].vague)
        assert_same(seen, w->model[i].value);
    else if (!w->model[i].pending)
        assign(w, i, seen);
}

static void observe_host_copy(walk *w)
{
    for (uint32_t i = 0; i < VALUES; i++) {
        model_value *m = &w->model[i];
        m->pending = m->pending && ref_same(*in_host_copy(w, i), m->raw);
        observe(w, i, *in_host_copy(w, i));
    }
    w->stale = w->in_flight = false;
}

static void begin_flight(walk *w)
{
    memcpy(w->sent, w->model, sizeof w->sent);
    w->in_flight = true;
    w->stale = false;
}

static void do_wait(walk *w)
{
    float *data;
    assert_ok(vxs_volume_wait(w->vol, &data));
    assert_true(!w->data || data == w->data);
    w->data = data;
    for (uint32_t i = 0; w->in_flight && i < VALUES; i++)
        if (!w->sent[i].vague)
            assert_same(*in_host_copy(w, i), w->sent[i].value);
    w->in_flight = false;
}

static void do_begin_download(walk *w)
{
    assert_ok(vxs_volume_begin_download(w->vol));
    for (uint32_t i = 0; i < VALUES; i++)
        w->model[i].pending = false;
    begin_flight(w);
}

static void do_begin_upload(walk *w)
{
    if (!w->data)
        return;
    assert_int_equal(vxs_volume_begin_upload(w->vol), w->stale ? VXS_ERR_INVALID : VXS_OK);
    if (w->stale)
        return;
    for (uint32_t i = 0; i < VALUES; i++)
        if (w->model[i].pending)
            assign(w, i, w->model[i].raw);
    begin_flight(w);
}

static void do_data(walk *w)
{
    float *data;
    assert_ok(vxs_volume_data(w->vol, &data));
    assert_true(!w->data || data == w->data);
    w->data = data;
    observe_host_copy(w);
}

static void do_download(walk *w)
{
    if (!w->data)
        return;
    assert_ok(vxs_volume_download(w->vol));
    observe_host_copy(w);
}

static void do_raw_write(walk *w)
{
    do_wait(w);
    if (!w->data)
        return;
    const uint32_t i = ref_random(&w->random) % VALUES;
    w->model[i] =
        (model_value){.vague = true, .pending = true, .raw = ref_uniform(&w->random, 0, 99)};
    *in_host_copy(w, i) = w->model[i].raw;
}

static void do_upload(walk *w)
{
    if (!w->data)
        return;
    if (w->stale) {
        assert_int_equal(vxs_volume_upload(w->vol), VXS_ERR_INVALID);
        return;
    }
    assert_ok(vxs_volume_upload(w->vol));
    for (uint32_t i = 0; i < VALUES; i++)
        if (w->model[i].pending)
            assign(w, i, w->model[i].raw);
    observe_host_copy(w);
}

static void do_get(walk *w)
{
    float before[VALUES] = {0}, value;
    for (uint32_t i = 0; i < VALUES; i++)
        if (w->model[i].pending)
            before[i] = *in_host_copy(w, i);

    const uint32_t chosen = ref_random(&w->random) % VALUES;
    const place p = place_of(chosen);
    assert_ok(vxs_volume_get(w->vol, p.x, p.y, p.z, p.channel, &value));
    observe(w, chosen, value);

    for (uint32_t i = 0; i < VALUES; i++)
        if (w->model[i].pending)
            assert_same(*in_host_copy(w, i), before[i]);
}

static void do_set(walk *w)
{
    const uint32_t i = ref_random(&w->random) % VALUES;
    const place p = place_of(i);
    const float value = ref_uniform(&w->random, 0, 99);
    assert_ok(vxs_volume_set(w->vol, p.x, p.y, p.z, p.channel, value));
    w->in_flight = false;
    assign(w, i, value);
}

static void do_read(walk *w)
{
    float values[VALUES];
    assert_ok(vxs_volume_read(w->vol, NULL, values));
    for (uint32_t i = 0; i < VALUES; i++)
        observe(w, i, values[i]);
}

// A box from a random voxel to the volume's end.
static void do_write(walk *w)
{
    const place first = place_of(ref_random(&w->random) % VALUES);
    float values[VALUES];
    size_t count = 0;
    for (uint32_t i = 0; i < VALUES; i++) {
        const place p = place_of(i);
        if (p.x < first.x || p.y < first.y || p.z < first.z)
            continue;
        values[count] = ref_uniform(&w->random, 0, 99);
        assign(w, i, values[count++]);
    }
    assert_ok(
        vxs_volume_write(w->vol, VXS_BOX_DESC(.x = first.x, .y = first.y, .z = first.z), values));
    w->in_flight = false;
}

static void do_run(walk *w)
{
    assert_ok(vxs_kernel_run(w->kernel, 1));
    for (uint32_t i = 0; i < VALUES; i++)
        w->model[i].value = ref_round(w->type, w->model[i].value + 1);
    w->stale = true;
}

static const struct action {
    const char *name;
    void (*perform)(walk *w);
} actions[] = {
    {"data", do_data},
    {"download", do_download},
    {"raw", do_raw_write},
    {"upload", do_upload},
    {"get", do_get},
    {"get", do_get},
    {"set", do_set},
    {"set", do_set},
    {"read", do_read},
    {"write", do_write},
    {"run", do_run},
    {"run", do_run},
    {"wait", do_wait},
    {"begin-up", do_begin_upload},
    {"begin-down", do_begin_download},
};

// What led to a failure, printed as the test ends.
static char trail[1024];

static int report_walk(void **state)
{
    if (trail[0])
        fprintf(stderr, "%s\n", trail);
    trail[0] = '\0';
    return clean_up(state);
}

// Many short walks, so that the time before there is a host copy is well covered too.
static void walk_randomly(vxs_context *ctx, uint32_t storage, uint32_t type, uint32_t order)
{
    for (unsigned seed = 1; seed <= 150; seed++) {
        walk w = {.type = type, .random = seed};
        w.vol = make_volume(ctx,
                            VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = CHANNELS,
                                            .type = type, .storage = storage, .host_order = order));
        w.kernel = make_kernel(ctx, "add_one", w.vol);
        size_t used = snprintf(trail, sizeof trail, "type %u, seed %u:", type, seed);
        for (int step = 0; step < 60; step++) {
            const struct action *action = &actions[ref_random(&w.random) % REF_COUNT(actions)];
            used += snprintf(trail + used, sizeof trail - used, " %s", action->name);
            action->perform(&w);
        }
        do_read(&w);
        vxs_kernel_destroy(w.kernel);
        vxs_volume_destroy(w.vol);
    }
    trail[0] = '\0';
}

static void any_order_of_calls_on_a_buffer(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(add_one);
    walk_randomly(ctx, VXS_STORAGE_BUFFER, VXS_FLOAT32, VXS_ORDER_XYZ);
    walk_randomly(ctx, VXS_STORAGE_BUFFER, VXS_UINT8, VXS_ORDER_XZY);
}

static void any_order_of_calls_on_a_tiled_image(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 9));
    skip_without_images(ctx);
    assert_ok(vxs_context_load_source(ctx, "test", add_one));
    walk_randomly(ctx, VXS_STORAGE_IMAGE, VXS_FLOAT32, VXS_ORDER_XZY);
    walk_randomly(ctx, VXS_STORAGE_IMAGE, VXS_FLOAT16, VXS_ORDER_XYZ);
}

// With room for snapshots, and then with none.
static void any_order_of_calls_with_pinned_memory(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = with_own_memory(open_with_source(add_one));
    walk_randomly(ctx, VXS_STORAGE_BUFFER, VXS_FLOAT32, VXS_ORDER_XZY);
    if (has_images(ctx)) {
        walk_randomly(ctx, VXS_STORAGE_IMAGE, VXS_FLOAT32, VXS_ORDER_XYZ);
        walk_randomly(ctx, VXS_STORAGE_IMAGE, VXS_UINT16, VXS_ORDER_XZY);
    }
    ctx = with_own_memory(open_context(VXS_CONTEXT_DESC(.max_memory = VALUES * sizeof(float) * 2)));
    assert_ok(vxs_context_load_source(ctx, "test", add_one));
    walk_randomly(ctx, VXS_STORAGE_BUFFER, VXS_FLOAT32, VXS_ORDER_XYZ);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(first_program_runs_as_written),
        TEST(texture_order_is_the_same_when_tiled),
        TEST(upload_refuses_to_undo_a_kernel),
        TEST(reading_kernel_leaves_upload_allowed),
        cmocka_unit_test_teardown(any_order_of_calls_on_a_buffer, report_walk),
        cmocka_unit_test_teardown(any_order_of_calls_on_a_tiled_image, report_walk),
        cmocka_unit_test_teardown(any_order_of_calls_with_pinned_memory, report_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
