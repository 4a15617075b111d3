// Moves values between a volume and its texture through a buffer that OpenGL and OpenCL share.
// Each side waits for its own commands before the other begins.
#include <string.h>

#include "gl/target.h"
#include "gl/vulkan.h"

enum { SPARE_BYTES = 256 }; // llvmpipe refuses a buffer that ends where its memory does.

static vxs_gl_area area_of(const vxs_gl_target *target)
{
    const uint32_t columns = target->info.tile_columns;
    return (vxs_gl_area){target->nz / columns * target->ny, target->nz % columns * target->nx};
}

static vxs_status identify_device(const vxs_device_info *device, vxs_vulkan_request *request)
{
    if (!strstr(device->external_memory, "opaque_fd"))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "the OpenCL device lacks cl_khr_external_memory_opaque_fd");
    if (!epoxy_has_gl_extension("GL_EXT_memory_object_fd"))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "the OpenGL context lacks GL_EXT_memory_object_fd");
    if (memcmp(device->uuid, (const uint8_t[VXS_UUID_BYTES]){0}, VXS_UUID_BYTES) == 0)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "the OpenCL device lacks cl_khr_device_uuid");
    if (vxs_gl_integer(GL_NUM_DEVICE_UUIDS_EXT) == 1)
        glGetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, request->device);
    if (memcmp(request->device, device->uuid, VXS_UUID_BYTES) != 0)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "OpenCL runs on '%.80s', and OpenGL on another device, '%.80s'",
                        device->name, (const char *)glGetString(GL_RENDERER));
    // OpenCL's driver UUID is not compared, because NVIDIA returns the device's UUID for it.
    glGetUnsignedBytevEXT(GL_DRIVER_UUID_EXT, request->driver);
    return VXS_OK;
}

// Faster copies are not worth forcing a run to stream. Each volume may need a second copy, and each
// buffer has a texture of its size that the context does not count. So half the memory must stay
// free.
static vxs_status check_room(vxs_volume *vol, uint64_t bytes)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    if (info->placement != VXS_PLACEMENT_WHOLE)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "the volume is %s",
                        info->placement == VXS_PLACEMENT_SPLIT ? "split" : "streamed");
    vxs_context *ctx = vxs_volume_context(vol);
    const vxs_device_info *device = vxs_context_device(ctx);
    const uint64_t taken = vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
    if (bytes > vxs_min(device->max_alloc, PTRDIFF_MAX) ||
        vxs_add(taken, bytes) > device->max_memory / 2)
        return vxs_fail(VXS_ERR_TOO_LARGE, "the device has no room to spare for a buffer of %s",
                        vxs_bytes_text(bytes).text);
    return VXS_OK;
}

// OpenGL owns the descriptor afterwards.
static vxs_status import_buffer(vxs_gl_shared *shared, const vxs_vulkan_export *memory,
                                uint64_t bytes)
{
    glCreateMemoryObjectsEXT(1, &shared->memory);
    glMemoryObjectParameterivEXT(shared->memory, GL_DEDICATED_MEMORY_OBJECT_EXT,
                                 &(const GLint){memory->is_dedicated});
    glImportMemoryFdEXT(shared->memory, memory->bytes, GL_HANDLE_TYPE_OPAQUE_FD_EXT,
                        memory->fds[1]);
    glGenBuffers(1, &shared->buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, shared->buffer);
    glBufferStorageMemEXT(GL_PIXEL_PACK_BUFFER, (GLsizeiptr)bytes, shared->memory, 0);
    GLint size = 0; // Clamped, if it is larger.
    glGetBufferParameteriv(GL_PIXEL_PACK_BUFFER, GL_BUFFER_SIZE, &size);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    return size ? VXS_OK : vxs_fail(VXS_ERR_DEVICE, "OpenGL could not import the shared memory");
}

vxs_status vxs_gl_shared_open(vxs_gl_target *target)
{
    vxs_gl_shared *shared = &target->shared;
    vxs_context *ctx = vxs_volume_context(target->vol);
    const uint64_t bytes = (uint64_t)target->info.width * target->info.height *
                           target->read_components * sizeof(float);
    vxs_vulkan_request request = {.bytes = bytes + SPARE_BYTES};
    vxs_vulkan_export memory;
    VXS_TRY(identify_device(vxs_context_device(ctx), &request));
    VXS_TRY(check_room(target->vol, request.bytes));
    VXS_TRY(vxs_vulkan_allocate(&request, &memory));
    const vxs_status status =
        vxs_external_import_fd(ctx, memory.fds[0], memory.bytes, &shared->external);
    if (status != VXS_OK) {
        vxs_vulkan_close(memory.fds[0]);
        vxs_vulkan_close(memory.fds[1]);
        return status;
    }
    VXS_TRY(import_buffer(shared, &memory, bytes));
    shared->shaders = vxs_gl_shaders_create(
        &target->info, area_of(target), (uint32_t[]){target->components, target->read_components});
    return VXS_OK;
}

void vxs_gl_shared_close(vxs_gl_shared *shared, bool is_in_its_context)
{
    if (shared->memory && is_in_its_context) {
        vxs_gl_shaders_destroy(&shared->shaders);
        glDeleteBuffers(1, &shared->buffer);
        glDeleteMemoryObjectsEXT(1, &shared->memory);
    }
    vxs_external_destroy(shared->external);
    *shared = (vxs_gl_shared){0};
}

// The rows from `y` on, as far as `width`.
static void move_rows(const vxs_gl_target *target, uint32_t y, uint32_t width, uint32_t height,
                      bool from_texture)
{
    const uint32_t components = from_texture ? target->read_components : target->components;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
    void *offset = (void *)((uintptr_t)y * target->info.width * components * sizeof(float));
    if (!width || !height)
        return;
    if (from_texture)
        glReadPixels(0, (GLint)y, (GLsizei)width, (GLsizei)height, target->read_format, GL_FLOAT,
                     offset);
    else
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, (GLint)y, (GLsizei)width, (GLsizei)height,
                        target->format, GL_FLOAT, offset);
}

static void move_pixels(vxs_gl_target *target, bool from_texture)
{
    vxs_gl_shared *shared = &target->shared;
    if (!vxs_gl_shaders_run(&shared->shaders, &target->info, shared->buffer, from_texture)) {
        const vxs_gl_area area = area_of(target);
        const GLenum binding = from_texture ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER;
        const GLenum row_length = from_texture ? GL_PACK_ROW_LENGTH : GL_UNPACK_ROW_LENGTH;
        glBindBuffer(binding, shared->buffer);
        glPixelStorei(row_length, (GLint)target->info.width);
        move_rows(target, 0, target->info.width, area.full_rows, from_texture);
        move_rows(target, area.full_rows, area.last_width, target->ny, from_texture);
        glPixelStorei(row_length, 0);
        glBindBuffer(binding, 0);
    }
    glFinish();
}

vxs_status vxs_gl_shared_copy(vxs_gl_target *target, bool to_volume)
{
    const vxs_pixels_desc *pixels =
        VXS_PIXELS_DESC(.tile_columns = target->info.tile_columns,
                        .components = to_volume ? target->read_components : target->components);
    if (to_volume) {
        move_pixels(target, true);
        return vxs_volume_write_external(target->vol, pixels, target->shared.external);
    }
    VXS_TRY(vxs_volume_read_external(target->vol, pixels, target->shared.external));
    move_pixels(target, false);
    return VXS_OK;
}
