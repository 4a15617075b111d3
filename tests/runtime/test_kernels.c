// Arguments, sequences, stepping and checked mode.
#include "../common/device.h"

static const char source[] =
    "stencil add(inout float u, float amount = 1.0f) { u += amount; }\n"
    "stencil twice(inout float u) { u *= 2.0f; }\n"
    "repeat(4) stencil add_often(inout float u, float amount = 1.0f) { u += amount; }\n"
    "stencil add_whole(inout float u, int amount = 1) { u += amount; }\n"
    "stencil add_more(inout float u, float amount = 2.0f) { u += amount; }\n"
    "stencil pair(inout float2 u) { u = u.yx; }\n"
    "stencil tick(inout float u) { u = u(-1,0,0) + (float)vxs_step; }\n"
    "stencil shift(in float u, out float shifted) { shifted = u(1,0,0); }\n"
    "stencil exchange(inout float u, inout float other) { float t = u; u = other; other = t; }\n"
    "stencil weigh(inout float u, constant float *weights, int2 pick, uint count, float gain)\n"
    "{ u = gain * weights[pick.y] + (float)count; }\n"
    "reach(1) stencil stray(inout float u, int offset) { u = u(0, offset, 0); }\n"
    "reach(1) stencil stray_at(inout float u, int offset)\n"
    "{ u = vxs_at(u, vxs_pos + (int3)(0, 0, offset)); }\n";

typedef struct fixture {
    vxs_context *ctx;
    vxs_volume *u; // 7x5x3, holding a ramp.
} fixture;

static fixture set_up(void)
{
    fixture f = {.ctx = open_with_source(source)};
    f.u = make_buffer(f.ctx, 7, 5, 3);
    fill_with_ramp(f.u);
    return f;
}

static void sequence_runs_in_order_with_shared_arguments(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_kernel *kernel = make_kernel(f.ctx, "add, test:twice*3,add_often,add_often*2", f.u);
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(f.u, 8, 8 + 4 + 2);

    fill_with_ramp(f.u);
    assert_ok(vxs_kernel_set_float(kernel, "amount", 0.5f));
    assert_ok(vxs_kernel_run(kernel, 2));
    assert_ramp(f.u, 64, 7 * 8 + 7);
    assert_int_equal(vxs_kernel_step(kernel), 3);

    static const uint32_t repeats[] = {1, 3, 4, 2};
    for (size_t i = 0; i < REF_COUNT(repeats); i++)
        assert_int_equal(vxs_kernel_stage(kernel, i)->repeat, repeats[i]);
    assert_string_equal(vxs_kernel_stage(kernel, 1)->name, "twice");
    assert_null(vxs_kernel_stage(kernel, 4));
}

static void bad_sequences_are_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        const char *sequence;
        vxs_status status;
        const char *part;
    } faults[] = {
        {"add,twise", VXS_ERR_NOT_FOUND, "twise"},    {"tset:add", VXS_ERR_NOT_FOUND, "tset"},
        {"add,add_whole", VXS_ERR_INVALID, "amount"}, {"add,add_more", VXS_ERR_INVALID, "amount"},
        {"add,pair", VXS_ERR_INVALID, "pair"},        {"add,,twice", VXS_ERR_INVALID, "add,,twice"},
        {"add*-1", VXS_ERR_INVALID, "add"},           {"", VXS_ERR_INVALID, "name"},
    };
    vxs_context *ctx = open_with_source(source);
    for (size_t i = 0; i < REF_COUNT(faults); i++) {
        vxs_kernel *kernel;
        assert_refused(vxs_kernel_create(ctx, faults[i].sequence, &kernel), faults[i].status,
                       faults[i].part);
        assert_null(kernel);
    }
}

static void file_name_settles_an_ambiguous_name(void **state)
{
    (void)state;
    const fixture f = set_up();
    assert_ok(
        vxs_context_load_source(f.ctx, "rival", "stencil twice(inout float u) { u += 100.0f; }"));
    vxs_kernel *kernel;
    assert_refused(vxs_kernel_create(f.ctx, "twice", &kernel), VXS_ERR_INVALID, "rival:twice");
    assert_message("test:twice");
    assert_ok(vxs_kernel_run(make_kernel(f.ctx, "rival:twice,test:twice", f.u), 1));
    assert_ramp(f.u, 2, 200);
}

static void parameters_are_described(void **state)
{
    (void)state;
    vxs_kernel *kernel = make_kernel(open_with_source(source), "shift,weigh,add", NULL);
    static const vxs_param_info want[] = {
        {.name = "u", .kind = VXS_PARAM_VOLUME, .components = 1, .is_read = 1, .is_written = 1},
        {.name = "shifted", .kind = VXS_PARAM_VOLUME, .components = 1, .is_written = 1},
        {.name = "weights", .kind = VXS_PARAM_TABLE},
        {.name = "pick", .kind = VXS_PARAM_INT, .components = 2},
        {.name = "count", .kind = VXS_PARAM_UINT, .components = 1},
        {.name = "gain", .kind = VXS_PARAM_FLOAT, .components = 1},
        {.name = "amount", .kind = VXS_PARAM_FLOAT, .components = 1, .has_default = 1},
    };
    for (size_t i = 0; i < REF_COUNT(want); i++) {
        const vxs_param_info *got = vxs_kernel_param(kernel, i);
        assert_string_equal(got->name, want[i].name);
        assert_int_equal(got->kind, want[i].kind);
        assert_int_equal(got->components, want[i].components);
        assert_int_equal(got->has_default, want[i].has_default);
        assert_int_equal(got->is_read, want[i].is_read);
        assert_int_equal(got->is_written, want[i].is_written);
    }
    assert_null(vxs_kernel_param(kernel, REF_COUNT(want)));
}

static void two_runs_equal_one(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_kernel *kernel = make_kernel(f.ctx, "tick*2", f.u);
    assert_ok(vxs_kernel_run(kernel, 7));
    const float *at_once = read_all(f.u);
    assert_same(at_once[0], 2 * (0 + 1 + 2 + 3 + 4 + 5 + 6));

    fill_with_ramp(f.u);
    assert_ok(vxs_kernel_set_step(kernel, 0));
    static const uint64_t parts[] = {3, 0, 1, 3};
    for (size_t i = 0; i < REF_COUNT(parts); i++)
        assert_ok(vxs_kernel_run(kernel, parts[i]));
    assert_int_equal(vxs_kernel_step(kernel), 7);
    assert_memory_equal(read_all(f.u), at_once, value_count(f.u) * sizeof *at_once);
}

static vxs_kernel *make_weigh(const fixture *f)
{
    vxs_kernel *weigh = make_kernel(f->ctx, "weigh", f->u);
    assert_ok(vxs_kernel_set_floats(weigh, "weights", (float[]){1, 2, 3}, 3));
    assert_ok(vxs_kernel_set_ints(weigh, "pick", (int32_t[]){0, 2}, 2));
    assert_ok(vxs_kernel_set_uint(weigh, "count", 5));
    return weigh;
}

static void wrong_arguments_are_refused_by_name(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_kernel *weigh = make_weigh(&f);
    assert_refused(vxs_kernel_run(weigh, 1), VXS_ERR_INVALID, "gain");
    assert_ramp(f.u, 1, 0);
    assert_int_equal(vxs_kernel_step(weigh), 0);
    assert_ok(vxs_kernel_set_float(weigh, "gain", 10));

    const vxs_status invalid = VXS_ERR_INVALID;
    assert_refused(vxs_kernel_set_float(weigh, "gian", 1), VXS_ERR_NOT_FOUND, "gian");
    assert_refused(vxs_kernel_set_int(weigh, "gain", 1), invalid, "gain");
    assert_refused(vxs_kernel_set_float(weigh, "count", 1), invalid, "count");
    assert_refused(vxs_kernel_set_int(weigh, "pick", 1), invalid, "pick");
    assert_refused(vxs_kernel_set_floats(weigh, "gain", (float[]){1, 2}, 2), invalid, "gain");
    assert_refused(vxs_kernel_set_ints(weigh, "weights", (int32_t[]){1}, 1), invalid, "weights");
    assert_refused(vxs_kernel_set_volume(weigh, "gain", f.u), invalid, "gain");
    assert_int_equal(vxs_kernel_set_float(weigh, "u", 1), invalid);
    vxs_volume *colour = make_volume(f.ctx, VXS_VOLUME_DESC(.nx = 7, .channels = 3));
    assert_refused(vxs_kernel_set_volume(weigh, "u", colour), invalid, "channel");
    vxs_volume *foreign = make_buffer(open_context(NULL), 7, 5, 3);
    assert_refused(vxs_kernel_set_volume(weigh, "u", foreign), invalid, "context");
    assert_refused(vxs_kernel_configure(weigh, VXS_KERNEL_DESC(.schedule = 99)), invalid,
                   "schedule");
    assert_refused(vxs_kernel_configure(weigh, VXS_KERNEL_DESC(.fuse = 9)), invalid, "fuse");

    assert_ok(vxs_kernel_run(weigh, 1));
    assert_ramp(f.u, 0, 35);
}

static void new_values_compile_nothing(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_kernel *weigh = make_weigh(&f);
    uint64_t compilations = 0;
    for (int length = 1; length <= 6; length++) {
        float weights[6] = {0};
        weights[length - 1] = (float)length;
        assert_ok(vxs_kernel_set_floats(weigh, "weights", weights, length));
        weights[length - 1] = -1; // The kernel has its own copy.
        assert_ok(vxs_kernel_set_ints(weigh, "pick", (int32_t[]){0, length - 1}, 2));
        assert_ok(vxs_kernel_set_float(weigh, "gain", 0.5f * (float)length));
        assert_ok(vxs_kernel_run(weigh, 1));
        assert_ramp(f.u, 0, 0.5f * (float)(length * length) + 5);
        if (length == 1)
            compilations = vxs_context_count(f.ctx, VXS_COUNT_COMPILATIONS);
    }
    assert_int_equal(vxs_context_count(f.ctx, VXS_COUNT_COMPILATIONS), compilations);
}

static void sizes_must_agree(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_kernel *kernel = make_kernel(f.ctx, "twice,shift", f.u);
    assert_ok(vxs_kernel_set_volume(kernel, "shifted", make_buffer(f.ctx, 7, 3, 5)));
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID, "shifted");
    assert_message("7x3x5");
    assert_ramp(f.u, 1, 0);
}

static void one_volume_in_two_roles_is_refused_or_right(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_kernel *exchange = make_kernel(f.ctx, "exchange", f.u);
    assert_ok(vxs_kernel_set_volume(exchange, "other", f.u));
    assert_refused(vxs_kernel_run(exchange, 1), VXS_ERR_INVALID, "other");

    vxs_kernel *shift = make_kernel(f.ctx, "shift", f.u);
    assert_ok(vxs_kernel_set_volume(shift, "shifted", f.u));
    if (vxs_kernel_run(shift, 1) != VXS_OK) {
        assert_message("shifted");
        assert_ramp(f.u, 1, 0);
        return;
    }
    const float *values = read_all(f.u);
    for (size_t i = 0; i < value_count(f.u); i++)
        assert_same(values[i], (float)(i + (i % 7 < 6)));
}

static void destroyed_volume_is_unbound(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_volume *shifted = make_buffer(f.ctx, 7, 5, 3);
    vxs_kernel *shift = make_kernel(f.ctx, "shift", f.u);
    assert_ok(vxs_kernel_set_volume(shift, "shifted", shifted));
    assert_ok(vxs_kernel_run(shift, 20));
    vxs_volume_destroy(shifted);
    assert_refused(vxs_kernel_run(shift, 1), VXS_ERR_INVALID, "shifted");

    vxs_kernel *add = make_kernel(f.ctx, "add", f.u);
    assert_ok(vxs_kernel_run(add, 20));
    vxs_kernel_destroy(add);
    assert_ramp(f.u, 1, 20);
}

static void boundary_changes_reach_later_runs(void **state)
{
    (void)state;
    const fixture f = set_up();
    vxs_volume *shifted = make_buffer(f.ctx, 7, 5, 3);
    vxs_kernel *shift = make_kernel(f.ctx, "shift", f.u);
    assert_ok(vxs_kernel_set_volume(shift, "shifted", shifted));
    static const struct {
        uint32_t rule;
        float value, beyond;
    } changes[] = {{VXS_BOUNDARY_REFLECT, 0, 6},
                   {VXS_BOUNDARY_CONSTANT, 0.5f, 0.5f},
                   {VXS_BOUNDARY_CONSTANT, -3, -3}};
    for (size_t i = 0; i < REF_COUNT(changes); i++) {
        assert_ok(vxs_volume_set_boundary(f.u, changes[i].rule, 0, 0, changes[i].value));
        assert_ok(vxs_kernel_run(shift, 1));
        assert_same(voxel(shifted, 6, 0, 0), changes[i].beyond);
    }
}

static void checked_mode_reports_a_broken_promise(void **state)
{
    (void)state;
    static const char *const stencils[] = {"stray", "stray_at"};
    const fixture f = set_up();
    for (size_t i = 0; i < REF_COUNT(stencils); i++) {
        vxs_kernel *kernel = make_kernel(f.ctx, stencils[i], f.u);
        assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
        assert_ok(vxs_kernel_set_int(kernel, "offset", -37));
        assert_int_not_equal(vxs_kernel_run(kernel, 1), VXS_OK);
        assert_message(stencils[i]);
        assert_message("-37");

        fill_with_ramp(f.u);
        assert_ok(vxs_kernel_set_int(kernel, "offset", 0));
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_ramp(f.u, 1, 0);
    }
}

static void broken_promise_stays_inside_the_volume(void **state)
{
    (void)state;
    skip_unless_full();
    static const int32_t offsets[] = {2, -1000000, INT32_MAX, INT32_MIN};
    const fixture f = set_up();
    assert_ok(vxs_kernel_run(make_kernel(f.ctx, "add", f.u), 1));
    vxs_kernel *stray = make_kernel(f.ctx, "stray", f.u);
    for (size_t n = 0; n < SCHEDULES * REF_COUNT(offsets); n++) {
        const uint32_t schedule = schedules[n % SCHEDULES];
        assert_ok(vxs_kernel_configure(stray, VXS_KERNEL_DESC(.schedule = schedule)));
        assert_ok(vxs_kernel_set_int(stray, "offset", offsets[n / SCHEDULES]));
        assert_ok(vxs_kernel_run(stray, 1));
        const float *values = read_all(f.u);
        for (size_t i = 0; i < value_count(f.u); i++)
            assert_true(values[i] >= 1 && values[i] <= 7 * 5 * 3);
    }
}

typedef struct progress_log {
    uint64_t done, steps, cancel_at;
    bool went_back;
} progress_log;

static int note_progress(void *user, uint64_t done, uint64_t steps)
{
    progress_log *log = user;
    log->went_back |= done < log->done;
    log->done = done;
    log->steps = steps;
    return done >= log->cancel_at;
}

static void cancelling_stops_after_a_whole_step(void **state)
{
    (void)state;
    skip_unless_full();
    const fixture f = set_up();
    vxs_kernel *kernel = make_kernel(f.ctx, "add,add_often", f.u);
    progress_log log = {.cancel_at = 1};
    assert_ok(vxs_kernel_configure(
        kernel, VXS_KERNEL_DESC(.progress = note_progress, .progress_user = &log)));
    const uint64_t steps = 3000000; // Their sum is still exact in a float.
    assert_int_equal(vxs_kernel_run(kernel, steps), VXS_ERR_CANCELLED);
    const uint32_t done = vxs_kernel_step(kernel);
    assert_in_range(done, log.done, steps - 1);
    assert_int_equal(log.steps, steps);
    assert_ramp(f.u, 1, (float)(5 * done));

    log = (progress_log){.cancel_at = UINT64_MAX};
    assert_ok(vxs_kernel_run(kernel, 300));
    assert_true(log.done <= 300 && !log.went_back);
    assert_ramp(f.u, 1, (float)(5 * (done + 300)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sequence_runs_in_order_with_shared_arguments),
        TEST(bad_sequences_are_refused_by_name),
        TEST(file_name_settles_an_ambiguous_name),
        TEST(parameters_are_described),
        TEST(two_runs_equal_one),
        TEST(wrong_arguments_are_refused_by_name),
        TEST(new_values_compile_nothing),
        TEST(sizes_must_agree),
        TEST(one_volume_in_two_roles_is_refused_or_right),
        TEST(destroyed_volume_is_unbound),
        TEST(boundary_changes_reach_later_runs),
        TEST(checked_mode_reports_a_broken_promise),
        TEST(broken_promise_stays_inside_the_volume),
        TEST(cancelling_stops_after_a_whole_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
