// A limit on the process's memory, as a container or a batch job sets it.
#include "rungs.h"
#include "runtime/context/context.h"

#define MIB (UINT64_C(1) << 20)

static uint64_t limit_by_files(void)
{
    return vxs_memory_limit(temp_path("."));
}

static void cgroup_2_gives_the_least_limit_of_the_ancestors(void **state)
{
    (void)state;
    skip_on_windows("Windows has no cgroups");
    const uint64_t without = limit_by_files();
    write_file("proc/self/cgroup", "0::/slurm/job:7/step\n");
    write_file("sys/fs/cgroup/slurm/job:7/step/memory.max", "max\n");
    write_file("sys/fs/cgroup/slurm/other/memory.max", "1000\n");
    assert_int_equal(limit_by_files(), without);
    write_file("sys/fs/cgroup/slurm/job:7/memory.max", "5000\n");
    write_file("sys/fs/cgroup/slurm/memory.max", "6000\n");
    assert_int_equal(limit_by_files(), 5000);

    write_file("proc/self/cgroup", "0::/\n"); // In a container's own namespace.
    write_file("sys/fs/cgroup/memory.max", "7000\n");
    assert_int_equal(limit_by_files(), 7000);
}

static void cgroup_1_gives_the_limit_of_its_memory_controller(void **state)
{
    (void)state;
    skip_on_windows("Windows has no cgroups");
    const uint64_t without = limit_by_files();
    write_file("proc/self/cgroup",
               "no colon\n9:cpu,cpuacct:/other\n4:blkio,memory:/docker/a\n0::/\n");
    write_file("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(limit_by_files(), without);
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n"); // All that Docker shows.
    assert_int_equal(limit_by_files(), 8000);
    write_file("sys/fs/cgroup/memory/docker/a/memory.limit_in_bytes", "3000\n");
    assert_int_equal(limit_by_files(), 3000);
}

static void a_limit_on_the_address_space_refuses_what_is_past_it(void **state)
{
    (void)state;
    const vxs_context *unlimited = open_context(NULL); // The driver maps its libraries.
    if (!unlimited->device.facts.shares_host_memory || unlimited->device.host_memory < 2048 * MIB)
        skip_because("it needs a device in 2 GiB of the host's memory");
    limit_address_space(1024 * MIB);

    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol;
    assert_in_range(vxs_context_device(ctx)->max_memory, 128 * MIB, 800 * MIB);
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 512, .ny = 512, .nz = 1024), &vol),
                   VXS_ERR_TOO_LARGE, "within this process's memory limit");
    make_buffer(ctx, 512, 512, 64);
}

enum { SIDE = 8, NZ = 64, BYTES = SIDE * SIDE * 4 * NZ };

// A CPU under a limit that leaves `host_bytes`.
static vxs_context *open_within(uint64_t host_bytes, uint64_t device_bytes)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_memory = device_bytes));
    ctx->device.facts.shares_host_memory = ctx->device.has_host_limit = true;
    ctx->device.host_memory = host_bytes;
    assert_ok(vxs_context_load_source(ctx, "test", "stencil up(inout float u) { u = u(0,0,1); }"));
    return ctx;
}

static void a_cpu_shares_the_limit_with_the_host(void **state)
{
    (void)state;
    uint64_t slot_bytes;
    vxs_context *ctx = open_within(2 * BYTES + BYTES / 4, BYTES / 2);
    vxs_kernel *kernel = make_kernel(ctx, "up", make_buffer(ctx, SIDE, SIDE, NZ));
    assert_ok(vxs_kernel_plan(kernel, 1, &slot_bytes));
    assert_in_range(slot_bytes, 1, BYTES / 4);

    ctx = open_within(2 * BYTES, BYTES / 2);
    kernel = make_kernel(ctx, "up", make_buffer(ctx, SIDE, SIDE, NZ));
    assert_refused(vxs_kernel_plan(kernel, 1, NULL), VXS_ERR_TOO_LARGE, "memory limit");

    float *data;
    vxs_volume *vol = make_buffer(open_within(BYTES * 3 / 2, BYTES), SIDE, SIDE, NZ);
    fill_with_ramp(vol);
    assert_refused(vxs_volume_data(vol, &data), VXS_ERR_NO_MEMORY, "limit leaves 24.0 KiB");
    assert_ramp(vol, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(cgroup_2_gives_the_least_limit_of_the_ancestors),
        TEST(cgroup_1_gives_the_limit_of_its_memory_controller),
        TEST(a_limit_on_the_address_space_refuses_what_is_past_it),
        TEST(a_cpu_shares_the_limit_with_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
