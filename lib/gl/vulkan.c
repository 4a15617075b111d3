#include "gl/vulkan.h"

#include <stdio.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "support/file.h"
#include "support/library.h"
#include "support/os.h"

enum { MOST_DEVICES = 64, HANDLE_TYPE = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT };
enum {
    USAGE = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
};

// The instance is never destroyed. When a process destroys its last one, NVIDIA's driver terminates
// the device's EGL display, and with it the application's OpenGL contexts.
static VkInstance instance;
static PFN_vkGetInstanceProcAddr find_function;

// For functions of Vulkan 1.1, which every such instance has.
#define VK(name) ((PFN_##name)find_function(instance, #name))

typedef struct allocation {
    const vxs_vulkan_request *request;
    vxs_vulkan_export *out;
    VkPhysicalDevice card;
    VkDevice device;
    VkBuffer buffer;
    VkDeviceMemory memory;
    vxs_status status;
    char message[256];
} allocation;

static vxs_status check(VkResult result, const char *doing)
{
    if (result >= VK_SUCCESS)
        return VXS_OK;
    const char *cause = result == VK_ERROR_INCOMPATIBLE_DRIVER     ? "it has no driver"
                        : result == VK_ERROR_EXTENSION_NOT_PRESENT ? "it cannot export memory"
                        : result == VK_ERROR_OUT_OF_DEVICE_MEMORY  ? "the device's memory is full"
                                                                   : "an error of its driver";
    return vxs_fail(VXS_ERR_UNSUPPORTED, "Vulkan failed while %s: %s (%d)", doing, cause, result);
}

static vxs_status open_instance(void)
{
    vxs_text reason = {0};
    vxs_library *loader = vxs_library_open("libvulkan.so.1", false, &reason);
    if (!loader)
        vxs_error_format("Vulkan's loader cannot be opened (%s); install it (libvulkan1 on Debian "
                         "and Ubuntu)",
                         vxs_text_string(&reason));
    vxs_text_free(&reason);
    if (!loader)
        return VXS_ERR_UNSUPPORTED;
    find_function = (PFN_vkGetInstanceProcAddr)vxs_library_find(loader, "vkGetInstanceProcAddr");
    if (!find_function || !VK(vkEnumerateInstanceVersion))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "Vulkan's loader is older than version 1.1");
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "voxslab",
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkInstance made;
    VXS_TRY(check(VK(vkCreateInstance)(&info, NULL, &made), "starting"));
    instance = made;
    return VXS_OK;
}

static bool is_wanted(VkPhysicalDevice card, const vxs_vulkan_request *request)
{
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &id};
    VK(vkGetPhysicalDeviceProperties)(card, &all.properties);
    if (all.properties.apiVersion < VK_API_VERSION_1_1)
        return false;
    VK(vkGetPhysicalDeviceProperties2)(card, &all);
    return memcmp(id.deviceUUID, request->device, VK_UUID_SIZE) == 0 &&
           memcmp(id.driverUUID, request->driver, VK_UUID_SIZE) == 0;
}

static vxs_status open_device(allocation *a)
{
    VkPhysicalDevice cards[MOST_DEVICES];
    uint32_t count = MOST_DEVICES;
    VXS_TRY(check(VK(vkEnumeratePhysicalDevices)(instance, &count, cards), "listing devices"));
    for (uint32_t i = 0; i < count && !a->card; i++)
        a->card = is_wanted(cards[i], a->request) ? cards[i] : NULL;
    if (!a->card)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "no Vulkan 1.1 driver has OpenGL's device");

    // A device must have a queue, though this one is never used.
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(const float){0}};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME}};
    VkDevice made;
    VXS_TRY(check(VK(vkCreateDevice)(a->card, &info, NULL, &made), "opening the device"));
    a->device = made;
    return VXS_OK;
}

// The buffer is never used. It only tells which kind of memory a buffer needs.
static vxs_status make_buffer(allocation *a)
{
    const VkPhysicalDeviceExternalBufferInfo question = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = USAGE,
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExternalBufferProperties answer = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    VK(vkGetPhysicalDeviceExternalBufferProperties)(a->card, &question, &answer);
    const VkFlags features = answer.externalMemoryProperties.externalMemoryFeatures;
    if (!(features & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "the Vulkan driver cannot export a buffer");
    a->out->is_dedicated = features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;

    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = HANDLE_TYPE};
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .pNext = &external,
                                     .size = a->request->bytes,
                                     .usage = USAGE};
    VkBuffer made;
    VXS_TRY(check(VK(vkCreateBuffer)(a->device, &info, NULL, &made), "making a buffer"));
    a->buffer = made;
    return VXS_OK;
}

static vxs_status find_memory_type(VkPhysicalDevice card, uint32_t allowed, uint32_t *type)
{
    VkPhysicalDeviceMemoryProperties memory;
    VK(vkGetPhysicalDeviceMemoryProperties)(card, &memory);
    for (*type = 0; *type < memory.memoryTypeCount; ++*type)
        if (allowed >> *type & 1 &&
            memory.memoryTypes[*type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
            return VXS_OK;
    return vxs_fail(VXS_ERR_UNSUPPORTED, "the Vulkan driver exports no memory of the device's own");
}

static vxs_status make_memory(allocation *a)
{
    const VkBufferMemoryRequirementsInfo2 question = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2, .buffer = a->buffer};
    VkMemoryDedicatedRequirements dedication = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2,
                                   .pNext = &dedication};
    VK(vkGetBufferMemoryRequirements2)(a->device, &question, &needs);
    // A mere preference is ignored, because OpenCL cannot be told that memory is dedicated.
    a->out->is_dedicated |= dedication.requiresDedicatedAllocation != VK_FALSE;
    a->out->bytes = needs.memoryRequirements.size;

    const VkMemoryDedicatedAllocateInfo dedicated = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = a->buffer};
    const VkExportMemoryAllocateInfo exported = {.sType =
                                                     VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                                 .pNext = a->out->is_dedicated ? &dedicated : NULL,
                                                 .handleTypes = HANDLE_TYPE};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = &exported,
                                 .allocationSize = a->out->bytes};
    VXS_TRY(
        find_memory_type(a->card, needs.memoryRequirements.memoryTypeBits, &info.memoryTypeIndex));
    VkDeviceMemory made;
    VXS_TRY(check(VK(vkAllocateMemory)(a->device, &info, NULL, &made), "allocating memory"));
    a->memory = made;
    return VXS_OK;
}

static vxs_status export_memory(const allocation *a)
{
    const PFN_vkGetMemoryFdKHR get_fd =
        (PFN_vkGetMemoryFdKHR)VK(vkGetDeviceProcAddr)(a->device, "vkGetMemoryFdKHR");
    const VkMemoryGetFdInfoKHR info = {.sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
                                       .memory = a->memory,
                                       .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VXS_TRY(check(get_fd(a->device, &info, &a->out->fds[0]), "exporting memory"));
    const vxs_status status = check(get_fd(a->device, &info, &a->out->fds[1]), "exporting memory");
    if (status != VXS_OK)
        vxs_vulkan_close(a->out->fds[0]);
    return status;
}

static vxs_status take_steps(allocation *a)
{
    vxs_process_lock();
    const vxs_status status = instance ? VXS_OK : open_instance();
    vxs_process_unlock();
    VXS_TRY(status);
    VXS_TRY(open_device(a));
    VXS_TRY(make_buffer(a));
    VXS_TRY(make_memory(a));
    return export_memory(a);
}

static void allocate(void *user)
{
    allocation *a = user;
    a->status = take_steps(a);
    snprintf(a->message, sizeof a->message, "%s", vxs_last_error());
    if (!a->device)
        return;
    VK(vkDestroyBuffer)(a->device, a->buffer, NULL);
    VK(vkFreeMemory)(a->device, a->memory, NULL);
    VK(vkDestroyDevice)(a->device, NULL);
}

// On a thread of its own, since a Vulkan driver may use EGL and change the current context.
vxs_status vxs_vulkan_allocate(const vxs_vulkan_request *request, vxs_vulkan_export *out)
{
    allocation a = {.request = request, .out = out};
    vxs_thread *thread = vxs_thread_create(allocate, &a);
    if (!thread)
        return vxs_fail(VXS_ERR_NO_MEMORY, "no thread could be started for Vulkan");
    vxs_thread_join(&thread);
    return a.status == VXS_OK ? VXS_OK : vxs_fail(a.status, "%s", a.message);
}

void vxs_vulkan_close(int fd)
{
    vxs_file_close(&(vxs_file){.is_open = true, .handle = fd});
}
