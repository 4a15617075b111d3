#include "device/list.h"

#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "device/icd.h"
#include "support/checked.h"
#include "support/os.h"

enum { MAX_PLATFORMS = 64, MAX_PLATFORM_DEVICES = 256 };

struct vxs_device_list {
    vxs_facts *devices;
    size_t count;
    vxs_text notes, loader;
};

static void note_failure(vxs_device_list *list, cl_platform_id platform)
{
    vxs_text cause = {0}, name = {0};
    vxs_text_add(&cause, vxs_last_error());
    const bool named = vxs_platform_name(platform, &name) == VXS_OK;
    vxs_text_format(&list->notes, "%s: %s\n", named ? vxs_text_string(&name) : "unnamed platform",
                    vxs_text_string(&cause));
    vxs_text_free(&cause);
    vxs_text_free(&name);
}

static vxs_status add_device(vxs_device_list *list, cl_platform_id platform, cl_device_id device)
{
    vxs_facts *devices = realloc(list->devices, (list->count + 1) * sizeof *devices);
    if (!devices)
        return vxs_fail_memory();
    list->devices = devices;
    vxs_facts *facts = &devices[list->count];
    const vxs_status status = vxs_facts_read(platform, device, facts);
    if (status == VXS_OK) {
        facts->info.index = (uint32_t)list->count++;
        return VXS_OK;
    }
    if (facts->info.name)
        vxs_error_format("%s: %s", facts->info.name, vxs_last_error());
    vxs_facts_free(facts);
    return status;
}

static vxs_status add_platform(vxs_device_list *list, cl_platform_id platform)
{
    cl_device_id ids[MAX_PLATFORM_DEVICES];
    cl_uint count = 0;
    const cl_int error =
        vxs_cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_PLATFORM_DEVICES, ids, &count);
    if (error == CL_DEVICE_NOT_FOUND || (error == CL_SUCCESS && count == 0))
        return vxs_fail(VXS_ERR_NOT_FOUND, "it has no devices");
    VXS_TRY(vxs_cl_check(error, "listing devices"));
    for (size_t i = 0; i < vxs_min(count, MAX_PLATFORM_DEVICES); i++)
        if (add_device(list, platform, ids[i]) != VXS_OK)
            note_failure(list, platform);
    return VXS_OK;
}

static vxs_status refuse_without_platforms(const vxs_device_list *list, size_t registered)
{
    if (list->notes.length)
        return vxs_fail(VXS_ERR_NOT_FOUND,
                        "no OpenCL driver could be started:\n%sRepair that, or install %s",
                        vxs_text_string(&list->notes), vxs_cpu_driver);
    if (registered)
        return vxs_fail(VXS_ERR_NOT_FOUND,
                        "an OpenCL driver is installed, but offers no platform; check that it "
                        "matches the hardware and its kernel module, and that this user or "
                        "container may open the device, or install %s",
                        vxs_cpu_driver);
    return vxs_fail(
        VXS_ERR_NOT_FOUND,
        "no OpenCL driver is installed; install your GPU vendor's, or %s. The loader is %s",
        vxs_cpu_driver, vxs_text_string(&list->loader));
}

static vxs_status parse_wanted(const char *text, bool is_wanted[MAX_PLATFORMS])
{
    for (size_t i = 0; i < MAX_PLATFORMS; i++)
        is_wanted[i] = !*text;
    if (!*text || strcmp(text, "none") == 0)
        return VXS_OK;
    const char *at = text;
    do {
        at += strspn(at, " ");
        const size_t digits = strspn(at, "0123456789");
        const unsigned long long number = strtoull(at, NULL, 10);
        at += digits + strspn(at + digits, " ");
        if (digits == 0 || number >= MAX_PLATFORMS || (*at && *at != ','))
            return vxs_fail(VXS_ERR_INVALID,
                            "VOXSLAB_PLATFORMS takes numbers from 0 to %d, such as 0,2, not '%s'",
                            MAX_PLATFORMS - 1, text);
        is_wanted[number] = true;
    } while (*at++);
    return VXS_OK;
}

// $VOXSLAB_PLATFORMS lists the platforms that may be used, so that one that crashes can be avoided.
static vxs_status read_wanted(bool is_wanted[MAX_PLATFORMS])
{
    vxs_text value = {0};
    const vxs_status status = parse_wanted(vxs_environment("VOXSLAB_PLATFORMS", &value), is_wanted);
    vxs_text_free(&value);
    return status;
}

static vxs_status check_wanted(const bool is_wanted[MAX_PLATFORMS], size_t platform)
{
    if (is_wanted[platform])
        return VXS_OK;
    return vxs_fail(VXS_ERR_NOT_FOUND, "it is platform %zu, which VOXSLAB_PLATFORMS does not list",
                    platform);
}

static vxs_status add_platforms(vxs_device_list *list)
{
    bool is_wanted[MAX_PLATFORMS];
    VXS_TRY(read_wanted(is_wanted));
    cl_platform_id ids[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int error = vxs_cl.clGetPlatformIDs(MAX_PLATFORMS, ids, &count);
    if (error != CL_PLATFORM_NOT_FOUND_KHR)
        VXS_TRY(vxs_cl_check(error, "listing platforms"));
    count = error == CL_SUCCESS ? count : 0;
    const size_t registered = vxs_icd_check(count, &list->notes);
    if (count == 0)
        return refuse_without_platforms(list, registered);
    for (size_t i = 0; i < vxs_min(count, MAX_PLATFORMS); i++)
        if (check_wanted(is_wanted, i) != VXS_OK || add_platform(list, ids[i]) != VXS_OK)
            note_failure(list, ids[i]);
    if (list->count == 0)
        return vxs_fail(VXS_ERR_NOT_FOUND,
                        "no OpenCL driver has a usable device:\n%sCheck that the driver matches "
                        "the hardware and that this user may open it. PoCL needs a cache folder "
                        "that it can write (POCL_CACHE_DIR), and rusticl needs RUSTICL_ENABLE",
                        vxs_text_string(&list->notes));
    return vxs_text_status(&list->notes);
}

static vxs_status discover(vxs_device_list **out)
{
    *out = NULL;
    VXS_TRY(vxs_loader_open());
    vxs_device_list *list = calloc(1, sizeof *list);
    if (!list)
        return vxs_fail_memory();
    vxs_loader_path(&list->loader);
    vxs_process_lock();
    const vxs_status status = add_platforms(list);
    vxs_process_unlock();
    if (status == VXS_OK)
        *out = list;
    else
        vxs_device_list_destroy(list);
    return status;
}

static vxs_status try_context(vxs_facts *facts, cl_context *context)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)facts->platform, 0};
    cl_int error;
    *context = vxs_cl.clCreateContext(properties, 1, &facts->device, NULL, NULL, &error);
    const vxs_status status = vxs_cl_check(error, "creating a context");
    facts->fails_to_open = status != VXS_OK;
    if (status != VXS_OK)
        return vxs_fail(status, "%s cannot be opened: %s", facts->info.name, vxs_last_error());
    return VXS_OK;
}

static vxs_status read_formats(vxs_facts *facts)
{
    cl_context context;
    VXS_TRY(try_context(facts, &context));
    const vxs_status status = vxs_facts_read_formats(facts, context);
    vxs_cl.clReleaseContext(context);
    return status;
}

vxs_status vxs_device_list_create(vxs_device_list **out)
{
    if (!out)
        return vxs_fail(VXS_ERR_INVALID, "listing devices needs out");
    VXS_TRY(discover(out));
    for (size_t i = 0; i < (*out)->count; i++)
        if (read_formats(&(*out)->devices[i]) != VXS_OK)
            note_failure(*out, (*out)->devices[i].platform);
    return VXS_OK;
}

void vxs_device_list_destroy(vxs_device_list *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++)
        vxs_facts_free(&list->devices[i]);
    free(list->devices);
    vxs_text_free(&list->notes);
    vxs_text_free(&list->loader);
    free(list);
}

const vxs_device_info *vxs_device_list_get(const vxs_device_list *list, size_t index)
{
    return list && index < list->count ? &list->devices[index].info : NULL;
}

const char *vxs_device_list_notes(const vxs_device_list *list)
{
    return list ? vxs_text_string(&list->notes) : "";
}

const char *vxs_device_list_loader(const vxs_device_list *list)
{
    return list ? vxs_text_string(&list->loader) : "";
}

static bool matches(const vxs_device_info *info, const char *choice)
{
    // Longer numbers are parts of names, such as "4090".
    const size_t digits = strspn(choice, "0123456789");
    if (digits > 0 && digits <= 2 && !choice[digits])
        return strtoul(choice, NULL, 10) == info->index;
    const bool is_gpu = vxs_equals_ignoring_case(choice, "gpu");
    if (is_gpu || vxs_equals_ignoring_case(choice, "cpu"))
        return info->type == (is_gpu ? VXS_DEVICE_GPU : VXS_DEVICE_CPU);
    return vxs_contains_ignoring_case(info->name, choice) ||
           vxs_contains_ignoring_case(info->platform, choice) ||
           (*choice && vxs_contains_ignoring_case(info->platform_version, choice));
}

// The order of preference: a GPU with its own memory, any other GPU, a CPU, other devices, and last
// the emulators llvmpipe and Oclgrind.
static int rank(const vxs_facts *facts)
{
    if (facts->fails_to_open)
        return -1;
    if (facts->quirks.short_loops || facts->quirks.untracked_fill)
        return 0;
    if (facts->info.type == VXS_DEVICE_GPU)
        return facts->shares_host_memory ? 3 : 4;
    return facts->info.type == VXS_DEVICE_CPU ? 2 : 1;
}

static bool is_better(const vxs_facts *a, const vxs_facts *b)
{
    if (rank(a) != rank(b))
        return rank(a) > rank(b);
    return (uint64_t)a->info.compute_units * a->info.clock_mhz >
           (uint64_t)b->info.compute_units * b->info.clock_mhz;
}

static void refuse_choice(const vxs_device_list *list, const char *choice, const char *origin)
{
    vxs_text names = {0};
    for (size_t i = 0; i < list->count; i++)
        vxs_text_format(&names, "%s%zu: %s", i ? ", " : "", i, list->devices[i].info.name);
    vxs_text_add(&names, ")");
    if (list->notes.length) // The wanted device may be among these.
        vxs_text_format(&names, ". Left out:\n%.*s", (int)list->notes.length - 1, list->notes.data);
    vxs_error_format("no device matches '%s'%s; choose an index, gpu, cpu, or part of a name (%s",
                     choice, origin, vxs_text_string(&names));
    vxs_text_free(&names);
}

// NULL, with a message, if no device matches.
static vxs_facts *best_match(const vxs_device_list *list, const char *choice)
{
    const char *origin = "";
    vxs_text variable = {0};
    if (!choice || !*choice) {
        choice = vxs_environment("VOXSLAB_DEVICE", &variable);
        origin = " from VOXSLAB_DEVICE";
    }
    vxs_facts *best = NULL;
    for (vxs_facts *facts = list->devices; facts < list->devices + list->count; facts++)
        if (matches(&facts->info, choice) && (!best || is_better(facts, best)))
            best = facts;
    if (!best)
        refuse_choice(list, choice, origin);
    vxs_text_free(&variable);
    return best;
}

vxs_status vxs_device_list_find(const vxs_device_list *list, const char *choice,
                                const vxs_device_info **out)
{
    if (out)
        *out = NULL;
    if (!list || !out)
        return vxs_fail(VXS_ERR_INVALID, "finding a device needs list and out");
    const vxs_facts *best = best_match(list, choice);
    if (!best)
        return VXS_ERR_NOT_FOUND;
    *out = &best->info;
    return VXS_OK;
}

static vxs_status open_best(vxs_device_list *list, const char *choice, const vxs_logger *logger,
                            vxs_facts *out, cl_context *context)
{
    vxs_facts *best = best_match(list, choice);
    if (!best)
        return VXS_ERR_NOT_FOUND;
    for (vxs_status status; (status = try_context(best, context)) != VXS_OK;) {
        best = best_match(list, choice);
        if (!best || best->fails_to_open)
            return status;
        vxs_log(logger, VXS_LOG_WARNING, "%s; trying %s", vxs_last_error(), best->info.name);
    }
    *out = *best;
    *best = (vxs_facts){0};
    return VXS_OK;
}

vxs_status vxs_device_choose(const char *choice, const vxs_logger *logger, vxs_facts *out,
                             cl_context *context)
{
    vxs_device_list *list;
    VXS_TRY(discover(&list));
    const vxs_status status = open_best(list, choice, logger, out, context);
    vxs_device_list_destroy(list);
    return status;
}
