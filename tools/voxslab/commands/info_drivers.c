// Finds the drivers that crash or hang while they are listed, and hides them from this process.
#include "cli/phrase.h"
#include "cli/report.h"
#include "commands/info.h"
#include "support/atomic_file.h"
#include "support/checked.h"
#include "support/icd.h"
#include "support/os.h"
#include "support/process.h"
#include "support/trial.h"

#include <string.h>

#include <voxslab/opencl.h>

enum { MAX_DRIVERS = VXS_MAX_TRIAL_RESULT, MAX_NAME = 64 };

typedef struct driver {
    vxs_text name, library;
    bool is_shown;
} driver;

// A list of drivers. `show` sets the environment so that the library sees only those with
// `is_shown`.
typedef struct driver_set driver_set;
struct driver_set {
    vxs_status (*show)(const driver_set *set, driver_search *search);
    const char *advice; // How to keep the driver from the other commands, which do not search.
    driver items[MAX_DRIVERS];
    size_t count;
};

// Returns the number of platforms.
static int list_and_count(void *user)
{
    const driver_search *search = user;
    search->list(search->user);
    __typeof__(clGetPlatformIDs) *get_platforms =
        (__typeof__(clGetPlatformIDs) *)vxs_opencl_function("clGetPlatformIDs");
    cl_uint count = 0;
    if (get_platforms)
        get_platforms(0, NULL, &count);
    return count < MAX_DRIVERS ? (int)count : MAX_DRIVERS;
}

static vxs_status try_listing(driver_search *search, vxs_trial *trial)
{
    return vxs_os_check(vxs_trial_run(list_and_count, search, search->seconds, trial), "voxslab",
                        "start a process to try the drivers (--timeout 0 needs none)");
}

static phrase failure_of(const driver_search *search, const vxs_trial *trial)
{
    return trial->end == VXS_TRIAL_CRASHED
               ? phrase_of("crashed (%s)", trial->cause)
               : phrase_of("did not answer within %u s (--timeout)", search->seconds);
}

// The files ---------------------------------------------------------------------------------------

static void add_library(void *user, const char *origin, const char *library)
{
    driver_set *set = user;
    if (set->count == MAX_DRIVERS)
        return;
    driver *added = &set->items[set->count++];
    vxs_text_add(&added->name, origin);
    vxs_text_format(&added->library, library ? "%s\n" : "%s", library ? library : "");
}

// Khronos's loader also takes libraries from a variable.
static void find_libraries(driver_set *set)
{
    vxs_icd_visit(add_library, set);
    vxs_text list = {0};
    if (vxs_icd_has_files)
        vxs_environment("OCL_ICD_FILENAMES", &list);
    for (char *name = list.length ? strtok(list.data, ":") : NULL; name; name = strtok(NULL, ":"))
        add_library(set, name, name);
    vxs_text_free(&list);
}

static vxs_status remove_file(void *unused, const char *path)
{
    (void)unused;
    return vxs_os_check(vxs_file_remove(path), path, "remove");
}

// The library's notes name these copies, so each keeps the name of its original.
static phrase name_of_copy(const driver_set *set, size_t index)
{
    const char *name = vxs_path_name(vxs_text_string(&set->items[index].name));
    const size_t stem = strlen(name) - (vxs_path_has_extension(name, ".icd") ? strlen(".icd") : 0);
    return phrase_of("%02zu-%.*s.icd", index, (int)vxs_min(stem, MAX_NAME), name);
}

// The loader reads all .icd files in one folder, so the shown drivers' files are written to a
// temporary folder.
static vxs_status show_libraries(const driver_set *set, driver_search *search)
{
    if (!search->folder.length) {
        vxs_process_catch_stop(); // Ctrl-C must wait until info_end_search() has removed the
                                  // folder.
        search->catches_stop = true;
        VXS_TRY(vxs_folder_create_scratch(&search->folder));
    }
    vxs_status status = vxs_folder_visit(search->folder.data, remove_file, NULL);
    for (size_t i = 0; i < set->count && status == VXS_OK; i++) {
        vxs_text path = {0};
        vxs_path_join(search->folder.data, name_of_copy(set, i).text, &path);
        if (set->items[i].is_shown && (status = vxs_text_status(&path)) == VXS_OK)
            status = vxs_file_replace(path.data, &set->items[i].library, false);
        vxs_text_free(&path);
    }
    vxs_environment_set("OCL_ICD_VENDORS", search->folder.data);
    vxs_environment_set("OCL_ICD_FILENAMES", NULL);
    return status;
}

// The platforms -----------------------------------------------------------------------------------

static vxs_status show_platforms(const driver_set *set, driver_search *search)
{
    (void)search;
    vxs_text numbers = {0};
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].is_shown)
            vxs_text_format(&numbers, "%s%zu", numbers.length ? "," : "", i);
    const vxs_status status = vxs_text_status(&numbers);
    vxs_environment_set("VOXSLAB_PLATFORMS", numbers.length ? numbers.data : "none");
    vxs_text_free(&numbers);
    return status;
}

// The search --------------------------------------------------------------------------------------

// Adds the drivers one at a time, and keeps each whose listing succeeds. This also finds a driver
// that fails only together with another, as when the two use different versions of LLVM.
static vxs_status show_working_drivers(driver_set *set, driver_search *search)
{
    for (driver *added = set->items; added < set->items + set->count; added++) {
        vxs_trial trial;
        added->is_shown = true;
        VXS_TRY(set->show(set, search));
        VXS_TRY(try_listing(search, &trial));
        if (vxs_process_stop_signal())
            return vxs_fail(VXS_ERR_CANCELLED, "the search for faulty drivers was stopped");
        added->is_shown = trial.end == VXS_TRIAL_RETURNED;
        if (!added->is_shown)
            vxs_text_format(&search->notes, "%s: its driver %s. To run other commands, %s\n",
                            vxs_text_string(&added->name), failure_of(search, &trial).text,
                            set->advice);
    }
    return set->show(set, search);
}

// Decides how drivers can be hidden. The loader starts every driver, whichever platforms are used.
// If that start succeeds, drivers can be hidden as platforms, with VOXSLAB_PLATFORMS. If it fails,
// they must be hidden from the loader, which is possible only where files list them.
static vxs_status find_drivers(driver_set *set, driver_search *search)
{
    vxs_trial trial;
    *set = (driver_set){.show = show_platforms,
                        .advice = "list the other platforms in VOXSLAB_PLATFORMS"};
    VXS_TRY(set->show(set, search));
    VXS_TRY(try_listing(search, &trial));
    if (trial.end == VXS_TRIAL_RETURNED) {
        for (; set->count < (size_t)trial.result; set->count++)
            vxs_text_format(&set->items[set->count].name, "platform %zu", set->count);
        return VXS_OK;
    }
    vxs_environment_set("VOXSLAB_PLATFORMS", NULL);
    *set = (driver_set){.show = show_libraries, .advice = "repair or remove it"};
    find_libraries(set);
    if (set->count == 0)
        return vxs_fail(VXS_ERR_DEVICE,
                        "OpenCL's loader %s while it started the drivers, and cannot be made to "
                        "leave one out; repair or remove the one that was installed last",
                        failure_of(search, &trial).text);
    return VXS_OK;
}

static void free_set(driver_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        vxs_text_free(&set->items[i].name);
        vxs_text_free(&set->items[i].library);
    }
}

vxs_status info_hide_faulty_drivers(driver_search *search)
{
    vxs_trial trial = {.end = VXS_TRIAL_RETURNED};
    if (search->seconds)
        VXS_TRY(try_listing(search, &trial));
    if (trial.end == VXS_TRIAL_RETURNED)
        return VXS_OK;
    report_note("a driver %s, so each is now tried in turn", failure_of(search, &trial).text);
    driver_set set;
    vxs_status status = find_drivers(&set, search);
    if (status == VXS_OK)
        status = show_working_drivers(&set, search);
    free_set(&set);
    return status == VXS_OK ? vxs_text_status(&search->notes) : status;
}

void info_end_search(driver_search *search)
{
    if (search->folder.length) {
        vxs_folder_visit(search->folder.data, remove_file, NULL);
        vxs_folder_remove(search->folder.data);
    }
    vxs_text_free(&search->folder);
    if (search->catches_stop)
        vxs_process_release_stop();
}
