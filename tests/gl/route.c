#include "route.h"

#include <string.h>
#include <unistd.h>

#include "importer.h"

static uint32_t route;

static bool drivers_share(void)
{
    const vxs_device_info *device = vxs_context_device(open_context(NULL));
    if (!epoxy_has_gl_extension("GL_EXT_memory_object_fd"))
        return false;
    glGetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, importer.uuid);
    return strstr(device->external_memory, "opaque_fd") &&
           memcmp(device->uuid, importer.uuid, sizeof importer.uuid) == 0;
}

static void reset_importer(void *unused)
{
    (void)unused;
    importer = (importer_state){0};
}

void take_host_route(void)
{
    open_gl(CORE);
    route = VXS_GL_ROUTE_HOST;
    if (drivers_share())
        set_variable("VOXSLAB_GL_FORCE_HOST", "1");
}

void take_shared_route(void)
{
    open_gl(CORE);
    route = VXS_GL_ROUTE_SHARED;
    set_variable("VOXSLAB_GL_FORCE_HOST", NULL);
    if (!HAS_VULKAN)
        skip_because("the library was built without Vulkan");
    if (drivers_share())
        return;
    if (!strstr((const char *)glGetString(GL_RENDERER), "llvmpipe") ||
        !epoxy_has_gl_extension("GL_EXT_memory_object_fd") || access(LAVAPIPE, R_OK) != 0)
        skip_because("the drivers share no memory, and Mesa's CPU drivers are not there");
    set_variable("VK_ICD_FILENAMES", LAVAPIPE);
    importer.is_on = true;
    at_test_end(reset_importer, NULL);
}

vxs_gl_target *make_target(vxs_volume *vol)
{
    vxs_gl_target *target;
    assert_ok(vxs_gl_target_create(vol, &target));
    const vxs_gl_target_info *info = vxs_gl_target_describe(target);
    if (route == VXS_GL_ROUTE_SHARED)
        assert_string_equal(info->host_reason, "");
    else
        assert_true(*info->host_reason);
    assert_int_equal(info->route, route);
    return target;
}

uint64_t bytes_on_the_bus(vxs_context *ctx)
{
    return uploaded_bytes(ctx) + downloaded_bytes(ctx);
}

static void copy_and_count(vxs_volume *vol, vxs_gl_target *target,
                           vxs_status (*copy)(vxs_gl_target *))
{
    const uint64_t before = bytes_on_the_bus(vxs_volume_context(vol));
    assert_ok(copy(target));
    const uint64_t moved = bytes_on_the_bus(vxs_volume_context(vol)) - before;
    if (vxs_gl_target_describe(target)->route == VXS_GL_ROUTE_SHARED)
        assert_int_equal(moved, 0);
    else if (vxs_volume_describe(vol)->placement != VXS_PLACEMENT_STREAMED)
        assert_true(moved >= value_count(vol) * sizeof(float));
}

void make_round_trip(vxs_volume *vol, vxs_gl_target *target)
{
    const float *zeros = test_memory(value_count(vol) * sizeof(float));
    fill_with_ramp(vol);
    copy_and_count(vol, target, vxs_gl_target_from_volume);
    assert_ok(vxs_volume_write(vol, NULL, zeros));
    copy_and_count(vol, target, vxs_gl_target_to_volume);
    assert_ramp(vol, 1, 0);
}
