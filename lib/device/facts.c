#include "device/facts.h"

#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "device/formats.h"
#include "plan/vendors.h"
#include "support/checked.h"

enum { FORMATS_STRING = 8, QUIRKS_STRING, PROFILE_STRING, HANDLES_STRING };
enum { MAX_ITEM_DIMENSIONS = 16, LLVMPIPE_LOOP_LIMIT = 65535 };

#define TEXT(param, of_platform, field)                                                            \
    {                                                                                              \
        param, of_platform, "asking for " #param, offsetof(vxs_device_info, field)                 \
    }
static const struct text_query {
    cl_uint param;
    bool of_platform;
    const char *doing;
    size_t offset;
} text_queries[FORMATS_STRING] = {
    TEXT(CL_DEVICE_NAME, false, name),
    TEXT(CL_DEVICE_VENDOR, false, vendor),
    TEXT(CL_DEVICE_VERSION, false, version),
    TEXT(CL_DRIVER_VERSION, false, driver_version),
    TEXT(CL_DEVICE_OPENCL_C_VERSION, false, language_version),
    TEXT(CL_DEVICE_EXTENSIONS, false, extensions),
    TEXT(CL_PLATFORM_NAME, true, platform),
    TEXT(CL_PLATFORM_VERSION, true, platform_version),
};

// The answers in OpenCL's own types.
typedef struct numbers {
    cl_device_type type;
    cl_ulong max_memory, max_alloc, local_memory, constant_memory, cache_size;
    size_t image_width, image_height, max_group, group_axis[MAX_ITEM_DIMENSIONS], argument_bytes;
    cl_uint compute_units, clock_mhz, tables, read_images, written_images;
    cl_bool available, has_compiler, has_images, little_endian, unified_memory;
} numbers;

#define NUMBER(param, field)                                                                       \
    {                                                                                              \
        param, "asking for " #param, offsetof(numbers, field), sizeof(((numbers *)0)->field)       \
    }
static const struct number_query {
    cl_device_info param;
    const char *doing;
    size_t offset, size;
} number_queries[] = {
    NUMBER(CL_DEVICE_TYPE, type),
    NUMBER(CL_DEVICE_GLOBAL_MEM_SIZE, max_memory),
    NUMBER(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_alloc),
    NUMBER(CL_DEVICE_LOCAL_MEM_SIZE, local_memory),
    NUMBER(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_memory),
    NUMBER(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cache_size),
    NUMBER(CL_DEVICE_IMAGE2D_MAX_WIDTH, image_width),
    NUMBER(CL_DEVICE_IMAGE2D_MAX_HEIGHT, image_height),
    NUMBER(CL_DEVICE_MAX_WORK_GROUP_SIZE, max_group),
    NUMBER(CL_DEVICE_MAX_WORK_ITEM_SIZES, group_axis),
    NUMBER(CL_DEVICE_MAX_PARAMETER_SIZE, argument_bytes),
    NUMBER(CL_DEVICE_MAX_COMPUTE_UNITS, compute_units),
    NUMBER(CL_DEVICE_MAX_CLOCK_FREQUENCY, clock_mhz),
    NUMBER(CL_DEVICE_MAX_CONSTANT_ARGS, tables),
    NUMBER(CL_DEVICE_MAX_READ_IMAGE_ARGS, read_images),
    NUMBER(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, written_images),
    NUMBER(CL_DEVICE_AVAILABLE, available),
    NUMBER(CL_DEVICE_COMPILER_AVAILABLE, has_compiler),
    NUMBER(CL_DEVICE_IMAGE_SUPPORT, has_images),
    NUMBER(CL_DEVICE_ENDIAN_LITTLE, little_endian),
    NUMBER(CL_DEVICE_HOST_UNIFIED_MEMORY, unified_memory),
};

static cl_int ask(cl_platform_id platform, cl_device_id device, cl_uint param, size_t size,
                  void *value, size_t *needed)
{
    return device ? vxs_cl.clGetDeviceInfo(device, param, size, value, needed)
                  : vxs_cl.clGetPlatformInfo(platform, param, size, value, needed);
}

// Asks the platform if `device` is NULL. Drivers pad some answers with spaces, which are dropped.
static vxs_status read_text(cl_platform_id platform, cl_device_id device, cl_uint param,
                            const char *doing, vxs_text *text)
{
    size_t size = 0;
    VXS_TRY(vxs_cl_check(ask(platform, device, param, 0, NULL, &size), doing));
    char *answer = calloc(size + 1, 1);
    if (!answer)
        return vxs_fail_memory();
    const cl_int error = size ? ask(platform, device, param, size, answer, NULL) : CL_SUCCESS;
    for (const char *word = answer; *(word += strspn(word, " "));) {
        const int length = (int)strcspn(word, " ");
        vxs_text_format(text, "%s%.*s", text->length ? " " : "", length, word);
        word += length;
    }
    free(answer);
    VXS_TRY(vxs_cl_check(error, doing));
    return vxs_text_status(text);
}

vxs_status vxs_platform_name(cl_platform_id platform, vxs_text *name)
{
    return read_text(platform, NULL, CL_PLATFORM_NAME, "asking for CL_PLATFORM_NAME", name);
}

static vxs_status read_texts(vxs_facts *facts)
{
    for (size_t i = 0; i < VXS_LENGTH(text_queries); i++) {
        const struct text_query *query = &text_queries[i];
        VXS_TRY(read_text(facts->platform, query->of_platform ? NULL : facts->device, query->param,
                          query->doing, &facts->strings[i]));
        const char *answer = vxs_text_string(&facts->strings[i]);
        memcpy((char *)&facts->info + query->offset, &answer, sizeof answer);
    }
    vxs_text *profile = &facts->strings[PROFILE_STRING];
    VXS_TRY(read_text(NULL, facts->device, CL_DEVICE_PROFILE, "asking for the profile", profile));
    facts->embedded_profile = strcmp(vxs_text_string(profile), "EMBEDDED_PROFILE") == 0;
    facts->lacks_int64 =
        facts->embedded_profile && !strstr(facts->info.extensions, "cles_khr_int64");
    return VXS_OK;
}

static void keep_numbers(const numbers *n, vxs_facts *facts)
{
    vxs_device_info *info = &facts->info;
    // Oclgrind claims every type at once.
    info->type = n->type & CL_DEVICE_TYPE_CPU   ? VXS_DEVICE_CPU
                 : n->type & CL_DEVICE_TYPE_GPU ? VXS_DEVICE_GPU
                                                : VXS_DEVICE_OTHER;
    info->max_memory = n->max_memory;
    info->max_alloc = facts->driver_max_alloc = n->max_alloc;
    if (facts->lacks_int64) // Kernels index a larger allocation with `long`, so it is split.
        info->max_alloc = vxs_min(info->max_alloc, INT32_MAX);
    info->local_memory = n->local_memory;
    info->constant_memory = n->constant_memory;
    info->cache_size = n->cache_size;
    info->max_image_width = n->has_images ? n->image_width : 0;
    info->max_image_height = n->has_images ? n->image_height : 0;
    info->max_group = vxs_max(n->max_group, 1);
    for (int axis = 0; axis < 3; axis++)
        info->max_group_axis[axis] = vxs_max(n->group_axis[axis], 1);
    info->compute_units = n->compute_units;
    info->clock_mhz = n->clock_mhz;
    facts->max_argument_bytes = n->argument_bytes;
    facts->max_tables = n->tables;
    facts->max_read_images = n->read_images;
    facts->max_written_images = n->written_images;
    facts->little_endian = n->little_endian;
    facts->shares_host_memory = n->unified_memory;
}

// Whether the GPU has the L2 prefetch hint of cl/storage.cl. That needs compute capability 8.0 and
// PTX 7.4, which came with driver 470.
static bool takes_load_hints(const vxs_facts *facts)
{
    cl_uint major = 0;
    return strstr(facts->info.platform, "NVIDIA CUDA") &&
           strtoul(facts->info.driver_version, NULL, 10) >= 470 &&
           vxs_cl.clGetDeviceInfo(facts->device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
                                  sizeof major, &major, NULL) == CL_SUCCESS &&
           major >= 8;
}

// Sub-groups are core in OpenCL 2.1. In 3.0 they are optional, and a count of 0 means none.
static bool has_sub_groups(const vxs_facts *facts)
{
    enum { DEVICE_MAX_NUM_SUB_GROUPS = 0x105C }; // The 1.2 headers hide its name.
    cl_uint most = 0;
    return strstr(facts->info.extensions, "cl_khr_subgroups") ||
           strstr(facts->info.extensions, "cl_intel_subgroups") ||
           (strcmp(facts->info.version, "OpenCL 2.1") >= 0 &&
            vxs_cl.clGetDeviceInfo(facts->device, DEVICE_MAX_NUM_SUB_GROUPS, sizeof most, &most,
                                   NULL) == CL_SUCCESS &&
            most > 0);
}

// Each kind of handle is an extension of its own.
static vxs_status find_external_memory(vxs_facts *facts)
{
    static const char prefix[] = "cl_khr_external_memory_";
    vxs_text *kinds = &facts->strings[HANDLES_STRING];
    for (const char *kind = facts->info.extensions; (kind = strstr(kind, prefix));) {
        kind += strlen(prefix);
        vxs_text_format(kinds, "%s%.*s", kinds->length ? " " : "", (int)strcspn(kind, " "), kind);
    }
    facts->info.external_memory = vxs_text_string(kinds);
    return vxs_text_status(kinds);
}

static void find_uuid(vxs_facts *facts)
{
    uint8_t *uuid = facts->info.uuid;
    if (strstr(facts->info.extensions, "cl_khr_device_uuid") &&
        ask(NULL, facts->device, CL_DEVICE_UUID_KHR, CL_UUID_SIZE_KHR, uuid, NULL) != CL_SUCCESS)
        memset(uuid, 0, CL_UUID_SIZE_KHR);
}

vxs_status vxs_facts_read(cl_platform_id platform, cl_device_id device, vxs_facts *facts)
{
    *facts = (vxs_facts){.platform = platform, .device = device, .info.image_formats = ""};
    VXS_TRY(read_texts(facts));
    const vxs_device_info *info = &facts->info;
    if (vxs_starts_with(info->version, "OpenCL 1.0") ||
        vxs_starts_with(info->version, "OpenCL 1.1"))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "it has %.10s, and 1.2 is needed", info->version);

    numbers n = {0};
    for (size_t i = 0; i < VXS_LENGTH(number_queries); i++) {
        const struct number_query *query = &number_queries[i];
        VXS_TRY(vxs_cl_check(vxs_cl.clGetDeviceInfo(device, query->param, query->size,
                                                    (char *)&n + query->offset, NULL),
                             query->doing));
    }
    if (!n.available || !n.has_compiler)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "it %s",
                        n.available ? "has no compiler" : "is not available");
    keep_numbers(&n, facts);
    facts->takes_load_hints = takes_load_hints(facts);
    facts->info.has_float64 = strstr(info->extensions, "cl_khr_fp64") != NULL;
    facts->info.has_sub_groups = has_sub_groups(facts);
    find_uuid(facts);
    VXS_TRY(find_external_memory(facts));
    vxs_text *descriptions = &facts->strings[QUIRKS_STRING];
    const vxs_status status = vxs_quirks_find(info, &facts->quirks, descriptions);
    facts->info.quirks = vxs_text_string(descriptions);
    return status;
}

void vxs_facts_free(vxs_facts *facts)
{
    for (size_t i = 0; i < VXS_FACT_STRINGS; i++)
        vxs_text_free(&facts->strings[i]);
}

vxs_limits vxs_facts_limits(const vxs_facts *facts)
{
    const vxs_device_info *info = &facts->info;
    const uint64_t *axis = info->max_group_axis;
    return (vxs_limits){.max_memory = info->max_memory,
                        .max_alloc = info->max_alloc,
                        .image_width = info->max_image_width,
                        .image_height = info->max_image_height,
                        .max_group = info->max_group,
                        .max_group_axis = {axis[0], axis[1], axis[2]},
                        .local_memory = info->local_memory,
                        .cache_size = info->cache_size,
                        .loop_limit = facts->quirks.short_loops ? LLVMPIPE_LOOP_LIMIT : 0,
                        .compute_units = (uint32_t)vxs_max(info->compute_units, 1),
                        .vendor = vxs_vendor_find(info->vendor, info->name),
                        .is_cpu = info->type == VXS_DEVICE_CPU,
                        .lacks_fp64 = !info->has_float64,
                        .lacks_int64 = facts->lacks_int64,
                        .takes_load_hints = facts->takes_load_hints};
}

vxs_status vxs_facts_read_formats(vxs_facts *facts, cl_context context)
{
    if (facts->info.max_image_width == 0)
        return VXS_OK;
    vxs_text *names = &facts->strings[FORMATS_STRING];
    const vxs_status status = vxs_image_formats_name(context, names);
    facts->info.image_formats = vxs_text_string(names);
    return status;
}
