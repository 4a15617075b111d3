// Drivers that fail, and what is left afterwards.
#include <pthread.h>
#include <string.h>

#include <voxslab/ops.h>

#include "pretend.h"

enum { NX = 5, NY = 3, NZ = 2, VOXELS = NX * NY * NZ };

typedef struct counting {
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel;
} counting;

static counting start_counting(void)
{
    counting job = {.ctx = open_with_source(count_source)};
    job.u = make_buffer(job.ctx, NX, NY, NZ);
    job.kernel = make_kernel(job.ctx, "count", job.u);
    assert_ok(vxs_kernel_configure(job.kernel, VXS_KERNEL_DESC(.fuse = 1, .tune = VXS_TUNE_OFF)));
    return job;
}

// Moves data in each way. A call may fail, but what is read without an error must be right.
static vxs_status work(vxs_context *ctx, uint32_t storage)
{
    vxs_volume *u;
    vxs_kernel *kernel;
    float values[VOXELS], *data;
    TRY(vxs_context_load_source(ctx, "test", count_source));
    TRY(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = storage),
                          &u));
    TRY(vxs_kernel_create(ctx, "count", &kernel));
    TRY(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 1, .tune = VXS_TUNE_OFF)));
    TRY(vxs_kernel_set_volume(kernel, "u", u));
    TRY(vxs_volume_data(u, &data));
    for (int i = 0; i < VOXELS; i++)
        data[i] = (float)i;
    TRY(vxs_volume_begin_upload(u));
    TRY(vxs_kernel_run(kernel, 1));
    TRY(vxs_volume_begin_download(u));
    TRY(vxs_kernel_run(kernel, 1));
    TRY(vxs_volume_wait(u, &data));
    for (int i = 0; i < VOXELS; i++)
        assert_same(data[i], (float)i + 1);
    TRY(vxs_volume_set(u, 0, 0, 0, 0, 70));
    TRY(vxs_volume_read(u, NULL, values));
    for (int i = 0; i < VOXELS; i++)
        assert_same(values[i], i ? (float)i + 2 : 70);
    return vxs_context_finish(ctx);
}

typedef vxs_status task(vxs_context *ctx, uint32_t storage);

static vxs_status live_and_end(const vxs_context_desc *desc, task *live, uint32_t storage)
{
    vxs_context *ctx;
    vxs_set_last_error(VXS_OK, "");
    TRY(vxs_context_create(desc, &ctx));
    const vxs_status status = live(ctx, storage);
    vxs_context_destroy(ctx);
    return status;
}

// Runs `live` in a new context again and again, and makes the n-th matching call fail in the n-th
// of these lives. Returns the number of lives that ended in an error.
static int fail_each_call(const char *matching, const vxs_context_desc *desc, task *live,
                          uint32_t storage)
{
    assert_ok(live_and_end(desc, live, storage)); // Fills the cache.
    const uint64_t references = layer.references;
    int errors = 0;
    for (uint64_t n = 1;; n++) {
        layer.record.failed_call = NULL;
        layer.faults = (layer_faults){.countdown = n, .matching = matching};
        const vxs_status status = live_and_end(desc, live, storage);
        const char *call = layer.record.failed_call;
        layer.faults.countdown = 0;
        if (!call) {
            assert_ok(status);
            return errors;
        }
        if (layer.references != references)
            fail_msg("a reference is left after call %d, %s, failed", (int)n, call);
        if (status != VXS_OK && !strstr(vxs_last_error(), "CL_OUT_OF_RESOURCES"))
            fail_msg("call %d, %s, failed, and the message is: %s", (int)n, call, vxs_last_error());
        errors += status != VXS_OK;
    }
}

static void each_call_fails_in_turn(void **state)
{
    (void)state;
    skip_unless_full();
    // This context stays open, which also keeps the driver from starting anew for each life.
    const bool images = has_images(open_context(NULL));
    const vxs_context_desc *cached = VXS_CONTEXT_DESC(.cache_dir = temp_path("cache"));
    assert_true(fail_each_call(NULL, cached, work, VXS_STORAGE_BUFFER) > 20);
    assert_true(fail_each_call("Program", VXS_CONTEXT_DESC(.cache_dir = "off"), work, 0) > 0);
    layer.limits.is_gpu = true; // Pins host memory, and takes snapshots.
    assert_true(fail_each_call(NULL, cached, work, images ? VXS_STORAGE_IMAGE : 0) > 20);
}

// Each slice takes the one above it, so halos matter.
static vxs_status work_in_slabs(vxs_context *ctx, uint32_t storage)
{
    enum { DEEP = 8, SLICE = 4 };
    vxs_volume *u;
    vxs_kernel *kernel;
    float values[DEEP * SLICE];
    for (int i = 0; i < DEEP * SLICE; i++)
        values[i] = (float)i;
    TRY(vxs_context_load_source(ctx, "test", "stencil shift(inout float u) { u = u(0,0,1); }"));
    TRY(vxs_volume_create(ctx,
                          VXS_VOLUME_DESC(.nx = SLICE, .nz = DEEP, .storage = storage,
                                          .boundary = {0, 0, VXS_BOUNDARY_WRAP}),
                          &u));
    TRY(vxs_kernel_create(ctx, "shift", &kernel));
    TRY(vxs_kernel_set_volume(kernel, "u", u));
    TRY(vxs_volume_write(u, NULL, values));
    TRY(vxs_kernel_run(kernel, 1));
    TRY(vxs_volume_read(u, NULL, values));
    for (int i = 0; i < DEEP * SLICE; i++)
        assert_same(values[i], (float)((i + SLICE) % (DEEP * SLICE)));
    assert_int_not_equal(vxs_volume_describe(u)->placement, VXS_PLACEMENT_WHOLE);
    return VXS_OK;
}

static void each_call_of_a_split_run_fails_in_turn(void **state)
{
    (void)state;
    skip_unless_full();
    open_context(NULL);
    const char *cache = temp_path("cache");
    assert_true(fail_each_call("Enqueue", VXS_CONTEXT_DESC(.cache_dir = cache, .max_alloc = 96),
                               work_in_slabs, 0) > 10);
    assert_true(fail_each_call("Enqueue", VXS_CONTEXT_DESC(.cache_dir = cache, .max_memory = 255),
                               work_in_slabs, 0) > 10);
}

// Whichever call fails, the labels are as they were or undefined, and the next attempt is right.
static void each_call_of_labelling_in_slabs_fails_in_turn(void **state)
{
    (void)state;
    enum { SIDE = 16, DEEP = 6, SLICE = SIDE * SIDE, COUNT = SLICE * DEEP };
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = sizeof(float) * 4 * SLICE));
    vxs_volume *mask = make_buffer(ctx, SIDE, SIDE, DEEP);
    vxs_volume *labels = make_buffer(ctx, SIDE, SIDE, DEEP);
    static float rods[COUNT], wanted[COUNT], got[COUNT];
    static const float zeros[COUNT];
    for (int i = 0; i < COUNT; i += SLICE / 2) {
        rods[i] = 1;
        wanted[i] = i % SLICE ? 2 : 1;
    }
    assert_ok(vxs_volume_write(mask, NULL, rods));
    const vxs_op_desc *label = VXS_OP_DESC(.name = "label");
    assert_ok(vxs_op_apply(mask, &labels, label));
    int kept = 0, undefined = 0;
    for (uint64_t n = 1; n == 1 || layer.record.failed_call; n++) {
        assert_ok(vxs_volume_write(labels, NULL, zeros));
        layer.record.failed_call = NULL;
        layer.faults = (layer_faults){.countdown = n, .matching = "Enqueue"};
        const vxs_status status = vxs_op_apply(mask, &labels, label);
        layer.faults.countdown = 0;
        if (status != VXS_OK) {
            assert_message("CL_OUT_OF_RESOURCES");
            const bool is_defined = vxs_volume_read(labels, NULL, got) == VXS_OK;
            if (is_defined)
                assert_memory_equal(got, zeros, sizeof got);
            kept += is_defined;
            undefined += !is_defined;
            assert_ok(vxs_op_apply(mask, &labels, label));
        }
        assert_ok(vxs_volume_read(labels, NULL, got));
        assert_memory_equal(got, wanted, sizeof got);
    }
    assert_true(kept > 10 && undefined > 10);
}

// Large enough to be converted on the device, where that has its own memory.
static vxs_status work_in_arrays(vxs_context *ctx, uint32_t storage)
{
    enum { SIDE = 128, COUNT = SIDE * SIDE * SIDE };
    static uint8_t given[COUNT], got[COUNT];
    static float shared[COUNT];
    const vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = SIDE, .storage = storage);
    const vxs_array_desc *own = VXS_ARRAY_DESC(.data = shared, .bytes = sizeof shared);
    memset(given, given[0] + 1, COUNT); // So that an earlier result would not pass.
    vxs_volume *u;
    TRY(layer.limits.is_gpu ? vxs_volume_create(ctx, desc, &u)
                            : vxs_volume_wrap(ctx, own, desc, &u));
    TRY(vxs_volume_write_array(u, NULL,
                               VXS_ARRAY_DESC(.type = VXS_UINT8, .data = given, .bytes = COUNT)));
    TRY(vxs_volume_read_array(u, NULL,
                              VXS_ARRAY_DESC(.type = VXS_UINT8, .data = got, .bytes = COUNT)));
    assert_int_equal(memcmp(got, given, COUNT), 0);
    TRY(vxs_volume_read_array(u, NULL, own));
    assert_same(shared[COUNT - 1], given[0]);
    return VXS_OK;
}

static void each_call_for_an_array_fails_in_turn(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    skip_on_an_interpreter(ctx);
    const vxs_context_desc *cached = VXS_CONTEXT_DESC(.cache_dir = temp_path("cache"));
    if (vxs_context_device(ctx)->type == VXS_DEVICE_CPU)
        assert_true(fail_each_call("Buffer", cached, work_in_arrays, 0) >= 4);
    layer.limits.is_gpu = true;
    // A failed allocation is retried, so no life ends in an error.
    assert_int_equal(fail_each_call("CreateBuffer", cached, work_in_arrays, 0), 0);
    assert_true(fail_each_call("Buffer", cached, work_in_arrays, 0) >= 4);
    assert_true(fail_each_call("NDRange", cached, work_in_arrays, 0) >= 2);
}

// Whichever call fails, a transfer in pieces says so, and half an upload is never a result.
static void each_call_fails_while_threads_stage_an_array(void **state)
{
    (void)state;
    enum { SIDE = 128, COUNT = SIDE * SIDE * SIDE };
    static float given[COUNT], got[COUNT];
    layer.limits.is_gpu = true;
    vxs_context *ctx = open_context(NULL);
    skip_on_an_interpreter(ctx);
    vxs_volume *u = make_buffer(ctx, SIDE, SIDE, SIDE);
    assert_ok(vxs_volume_write(u, NULL, given));
    int failed_writes = 0, failed_reads = 0;
    for (uint64_t n = 1; n == 1 || layer.record.failed_call; n++) {
        for (int i = 0; i < COUNT; i += SIDE)
            given[i] = (float)(i + n);
        layer.record.failed_call = NULL;
        layer.faults = (layer_faults){.countdown = n};
        const vxs_status written = vxs_volume_write(u, NULL, given);
        const vxs_status status = written == VXS_OK ? vxs_volume_read(u, NULL, got) : written;
        layer.faults.countdown = 0;
        if (layer.record.failed_call)
            assert_refused(status, VXS_ERR_DEVICE, "CL_OUT_OF_RESOURCES");
        if (written != VXS_OK) {
            assert_refused(vxs_volume_read(u, NULL, got), VXS_ERR_DEVICE, "undefined");
            failed_writes++;
            continue;
        }
        if (status != VXS_OK) {
            assert_ok(vxs_volume_read(u, NULL, got));
            failed_reads++;
        }
        assert_int_equal(memcmp((void *)got, (void *)given, sizeof got), 0);
    }
    assert_true(failed_writes > 10 && failed_reads > 10);
}

static void memory_that_fails_at_first_use_gives_no_result(void **state)
{
    (void)state;
    const counting job = start_counting();
    float value;
    layer.faults.hollow_memory = true;
    assert_refused(vxs_kernel_run(job.kernel, 1), VXS_ERR_NO_MEMORY, "ALLOCATION_FAILURE");
    layer.faults.hollow_memory = false;
    fill_with_ramp(job.u);
    assert_ok(vxs_kernel_run(job.kernel, 1));

    layer.faults.hollow_memory = true;
    assert_refused(vxs_volume_get(job.u, 0, 0, 0, 0, &value), VXS_ERR_NO_MEMORY, "ALLOCATION");
    layer.faults.hollow_memory = false;
    assert_ramp(job.u, 1, 1);
}

static void a_refused_command_spoils_only_what_it_writes(void **state)
{
    (void)state;
    const counting job = start_counting();
    vxs_volume *other = make_buffer(job.ctx, NX, NY, NZ);
    vxs_kernel *on_other = make_kernel(job.ctx, "count", other);
    float values[VOXELS] = {0};
    fill_with_ramp(job.u);
    for (int round = 1; round <= 2; round++) {
        fill_with_ramp(other);
        assert_ok(vxs_kernel_run(job.kernel, 1)); // Not yet waited for.
        layer.faults =
            (layer_faults){.countdown = 1, .matching = round == 1 ? "NDRange" : "EnqueueWrite"};
        assert_refused(round == 1 ? vxs_kernel_run(on_other, 1)
                                  : vxs_volume_write(other, NULL, values),
                       VXS_ERR_DEVICE, "CL_OUT_OF_RESOURCES");
        assert_refused(vxs_volume_read(other, NULL, values), VXS_ERR_DEVICE, "undefined");
        assert_ramp(job.u, 1, (float)round);
    }
}

static void assert_launch_gives_no_result(counting job)
{
    float values[VOXELS];
    layer.faults.failing_kernels = true;
    vxs_status status = vxs_kernel_run(job.kernel, 3);
    if (status == VXS_OK)
        status = vxs_volume_read(job.u, NULL, values);
    layer.faults.failing_kernels = false;
    assert_refused(status, VXS_ERR_DEVICE, "CL_OUT_OF_RESOURCES");
    assert_int_not_equal(vxs_volume_read(job.u, NULL, values), VXS_OK);
    assert_message("undefined");

    fill_with_ramp(job.u);
    assert_ok(vxs_kernel_run(job.kernel, 1));
    assert_ramp(job.u, 1, 1);
}

static void a_failure_that_only_the_event_tells_gives_no_result(void **state)
{
    (void)state;
    const counting job = start_counting();
    assert_launch_gives_no_result(job);
    assert_launch_gives_no_result(job); // Also for a kernel that has run before.
}

// `pick` copies a volume from the other device, so it waits for both devices and finds the failure
// of the earlier run.
static void a_failure_that_a_later_run_meets_gives_no_result(void **state)
{
    (void)state;
    char two[32];
    const uint32_t index = vxs_context_device(open_context(NULL))->index;
    snprintf(two, sizeof two, "%u=1,%u=1", index, index);
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.device = two));
    assert_ok(vxs_context_load_source(
        ctx, "test",
        "stencil add(inout float u) { u += 1.0f; }\n"
        "stencil pick(in float u, out float v) { v = vxs_at(u, vxs_pos.yxz); }"));
    vxs_volume *u = make_buffer(ctx, NX, NY, 1); // On the first device alone.
    vxs_kernel *pick = make_kernel(ctx, "pick", make_buffer(ctx, NX, NY, NZ));
    assert_ok(vxs_kernel_set_volume(pick, "v", make_buffer(ctx, NX, NY, NZ)));
    layer.faults.failing_kernels = true;
    assert_ok(vxs_kernel_run(make_kernel(ctx, "add", u), 1));
    layer.faults.failing_kernels = false;
    assert_refused(vxs_kernel_run(pick, 1), VXS_ERR_DEVICE, "CL_OUT_OF_RESOURCES");
    float values[VOXELS];
    assert_refused(vxs_volume_read(u, NULL, values), VXS_ERR_DEVICE, "undefined");
}

static void a_lost_device_stays_lost_and_a_new_context_works(void **state)
{
    (void)state;
    const counting job = start_counting();
    assert_ok(vxs_kernel_run(job.kernel, 1));
    layer.faults.is_lost = true;
    assert_refused(vxs_context_finish(job.ctx), VXS_ERR_DEVICE_LOST, "create a new context");
    layer.faults.is_lost = false;

    float values[VOXELS] = {0};
    assert_refused(vxs_kernel_run(job.kernel, 1), VXS_ERR_DEVICE_LOST, "create a new context");
    assert_refused(vxs_volume_read(job.u, NULL, values), VXS_ERR_DEVICE_LOST, "lost");
    assert_refused(vxs_volume_write(job.u, NULL, values), VXS_ERR_DEVICE_LOST, "lost");
    assert_refused(vxs_context_finish(job.ctx), VXS_ERR_DEVICE_LOST, "lost");
    assert_ok(live_and_end(NULL, work, VXS_STORAGE_BUFFER));
}

static void a_long_run_stays_flat(void **state)
{
    (void)state;
    enum { FEW = 2000, MANY = 100000 };
    const counting job = start_counting();
    assert_ok(vxs_kernel_run(job.kernel, FEW));
    assert_ok(vxs_context_finish(job.ctx));
    const uint64_t bytes = layer.record.peak_bytes;
    assert_ok(vxs_kernel_run(job.kernel, MANY));
    assert_same(voxel(job.u, NX - 1, NY - 1, NZ - 1), FEW + MANY);
    assert_int_equal(layer.record.peak_bytes, bytes);
    assert_in_range(layer.record.peak_depth, 1, FEW);
    assert_in_range(layer.record.peak_references, 1, 64);
}

static void a_hundred_lives_leave_nothing(void **state)
{
    (void)state;
    open_context(NULL); // Keeps the driver from starting anew for each life.
    const uint64_t references = layer.references;
    const vxs_context_desc *cached = VXS_CONTEXT_DESC(.cache_dir = temp_path("cache"));
    for (int i = 0; i < 100; i++) {
        assert_ok(live_and_end(cached, work, VXS_STORAGE_BUFFER));
        assert_int_equal(layer.references, references);
        assert_int_equal(layer.bytes, 0);
    }
}

typedef struct life {
    pthread_t thread;
    const vxs_context_desc *desc;
    vxs_status status;
} life;

static void *live_thrice(void *argument)
{
    life *l = argument;
    for (int i = 0; i < 3 && l->status == VXS_OK; i++)
        l->status = live_and_end(l->desc, work, VXS_STORAGE_BUFFER);
    return NULL;
}

static void threads_with_a_context_each_share_a_cache(void **state)
{
    (void)state;
    const vxs_context_desc *cached = VXS_CONTEXT_DESC(.cache_dir = temp_path("cache"));
    life lives[] = {{.desc = cached}, {.desc = cached}};
    open_context(NULL); // Keeps the driver from starting anew for each life.
    for (size_t i = 0; i < REF_COUNT(lives); i++)
        assert_int_equal(pthread_create(&lives[i].thread, NULL, live_thrice, &lives[i]), 0);
    for (size_t i = 0; i < REF_COUNT(lives); i++)
        pthread_join(lives[i].thread, NULL);
    for (size_t i = 0; i < REF_COUNT(lives); i++)
        assert_ok(lives[i].status);
}

static void each_lack_of_a_device_names_its_fix(void **state)
{
    (void)state;
    vxs_context *ctx;
    assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.device = "Voodoo"), &ctx),
                   VXS_ERR_NOT_FOUND, "no device matches 'Voodoo'; choose an index");
    layer.faults.hides_drivers = true;
    set_variable("OCL_ICD_VENDORS", temp_path("."));
    assert_refused(vxs_context_create(NULL, &ctx), VXS_ERR_NOT_FOUND,
                   "no OpenCL driver is installed; install");
    write_file("idle.icd", "libm.so.6\n");
    assert_refused(vxs_context_create(NULL, &ctx), VXS_ERR_NOT_FOUND,
                   "an OpenCL driver is installed, but offers no platform");
    layer.faults.faulty_driver = "clGetDeviceIDs";
    assert_refused(vxs_context_create(NULL, &ctx), VXS_ERR_NOT_FOUND,
                   "Faulty driver: it has no devices\nCheck that the driver matches");
}

static size_t count_devices(const char *note)
{
    vxs_device_list *list;
    assert_ok(vxs_device_list_create(&list));
    size_t count = 0;
    while (vxs_device_list_get(list, count))
        count++;
    vxs_set_last_error(VXS_OK, vxs_device_list_notes(list));
    vxs_device_list_destroy(list);
    assert_message(note);
    return count;
}

static void one_faulty_driver_does_not_hide_the_others(void **state)
{
    (void)state;
    static const struct {
        const char *call, *note;
    } faults[] = {
        {"clGetDeviceIDs", "Faulty driver: the OpenCL driver failed while listing devices"},
        {"clGetPlatformInfo", "unnamed platform: Faulty card: the OpenCL driver failed"},
        {"clGetDeviceInfo", "Faulty driver: Faulty card: the OpenCL driver failed"},
    };
    vxs_context *ctx;
    const size_t sound = count_devices("");
    for (size_t i = 0; i < REF_COUNT(faults); i++) {
        layer.faults =
            (layer_faults){.faulty_driver = faults[i].call, .error = CL_OUT_OF_RESOURCES};
        assert_int_equal(count_devices(faults[i].note), sound);
        assert_string_not_equal(vxs_context_device(open_context(NULL))->name, "Faulty card");
        assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.device = "Faulty"), &ctx),
                       VXS_ERR_NOT_FOUND, faults[i].note);
    }

    layer.faults.faulty_driver = "clCreateContext";
    assert_int_equal(count_devices("Faulty card"), sound + 1);
    assert_string_not_equal(vxs_context_device(open_context(NULL))->name, "Faulty card");
    assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.device = "0"), &ctx), VXS_ERR_DEVICE,
                   "Faulty card cannot be opened");
    open_context(VXS_CONTEXT_DESC(.device = "1"));
}

// In the first round the compound's build fails. In the second its kernel allows too small a group.
static void a_compound_that_the_device_refuses_runs_apart(void **state)
{
    (void)state;
    for (int is_built = 0; is_built < 2; is_built++) {
        vxs_context *ctx = open_with_source(count_source);
        vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
        vxs_kernel *kernel = make_kernel(ctx, "count,count", u);
        assert_ok(vxs_kernel_configure(
            kernel, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_VECTOR, .fuse = 2)));
        assert_ok(vxs_kernel_plan(kernel, 1, NULL));
        assert_int_equal(vxs_kernel_stage(kernel, 1)->schedule, VXS_SCHEDULE_FUSED);
        layer.limits.kernel_group = is_built;
        layer.faults = (layer_faults){.countdown = !is_built,
                                      .matching = "clBuildProgram",
                                      .error = CL_BUILD_PROGRAM_FAILURE};
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_int_equal(vxs_kernel_stage(kernel, 1)->schedule, VXS_SCHEDULE_VECTOR);
        assert_ramp(u, 0, 2);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(each_call_fails_in_turn),
        LAYER_TEST(each_call_of_a_split_run_fails_in_turn),
        LAYER_TEST(each_call_of_labelling_in_slabs_fails_in_turn),
        LAYER_TEST(each_call_for_an_array_fails_in_turn),
        LAYER_TEST(each_call_fails_while_threads_stage_an_array),
        LAYER_TEST(memory_that_fails_at_first_use_gives_no_result),
        LAYER_TEST(a_refused_command_spoils_only_what_it_writes),
        LAYER_TEST(a_failure_that_only_the_event_tells_gives_no_result),
        LAYER_TEST(a_failure_that_a_later_run_meets_gives_no_result),
        LAYER_TEST(a_lost_device_stays_lost_and_a_new_context_works),
        LAYER_TEST(a_compound_that_the_device_refuses_runs_apart),
        LAYER_TEST(a_long_run_stays_flat),
        LAYER_TEST(a_hundred_lives_leave_nothing),
        LAYER_TEST(threads_with_a_context_each_share_a_cache),
        LAYER_TEST(each_lack_of_a_device_names_its_fix),
        LAYER_TEST(one_faulty_driver_does_not_hide_the_others),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
