// `voxslab info --selftest`: runs the self-test on each device and shows the results.
#include "cli/json.h"
#include "cli/names.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "commands/info.h"
#include "selftest/selftest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int show_progress(void *user, uint64_t done, uint64_t total)
{
    progress_show(user, done, total);
    return 0;
}

// Returns why the device could not be tested, or NULL.
static const char *test_device(const vxs_device_info *device, const common_options *common,
                               selftest_result *result)
{
    char index[INDEX_TEXT_SIZE];
    snprintf(index, sizeof index, "%" PRIu32, device->index);
    vxs_context_desc desc = options_context_desc(common);
    desc.device = index;
    memset(result, 0, sizeof *result);
    progress bar = progress_start("check");
    const vxs_status status = selftest_run(&desc, show_progress, &bar, result);
    progress_clear();
    if (status != VXS_OK)
        return vxs_last_error();
    return result->passed + result->failed == 0 ? "every comparison was skipped" : NULL;
}

static const char *verdict(const selftest_result *result, const char *error)
{
    if (error)
        return "not tested";
    return result->failed ? "failed" : "passed";
}

static phrase digest_text(const selftest_result *result)
{
    phrase digest;
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64, result->digest);
    return digest;
}

static void print_identity(const vxs_device_info *device)
{
    printf("%-4" PRIu32 "%s (%s)\n", device->index, device->name, device->platform);
    printf("    device    %s, %s\n", device->vendor, device->version);
    printf("    platform  %s\n", device->platform_version);
    printf("    driver    %s\n", device->driver_version);
    printf("    voxslab   %s\n", vxs_version());
    fflush(stdout); // If a driver crashes, this says which.
}

static void print_result(const selftest_result *result, const char *error)
{
    for (size_t i = 0; i < result->failure_count; i++)
        printf("    FAILED %s\n", result->failures[i]);
    if (error) {
        printf("    verdict   %s: %s\n", verdict(result, error), error);
        return;
    }
    printf("    digest    %s\n", digest_text(result).text);
    printf("    verdict   %s (%u right, %u wrong, %u skipped)\n", verdict(result, error),
           result->passed, result->failed, result->skipped);
}

static void result_json(json_writer *json, const vxs_device_info *device,
                        const selftest_result *result, const char *error)
{
    json_open_object(json, NULL);
    json_uint(json, "index", device->index);
    json_string(json, "name", device->name);
    json_string(json, "platform", device->platform);
    json_string(json, "vendor", device->vendor);
    json_string(json, "version", device->version);
    json_string(json, "platform_version", device->platform_version);
    json_string(json, "driver_version", device->driver_version);
    json_string(json, "verdict", verdict(result, error));
    if (!error)
        json_string(json, "digest", digest_text(result).text);
    json_uint(json, "passed", result->passed);
    json_uint(json, "failed", result->failed);
    json_uint(json, "skipped", result->skipped);
    json_open_list(json, "failures");
    for (size_t i = 0; i < result->failure_count; i++)
        json_string(json, NULL, result->failures[i]);
    json_close(json);
    if (error)
        json_string(json, "error", error);
    json_close(json);
}

// Returns how many devices are unsound. `json` is NULL for text.
static size_t test_devices(const device_choice *devices, const common_options *common,
                           selftest_result *result, json_writer *json)
{
    size_t unsound = 0;
    for (size_t i = 0; i < devices->count; i++) {
        const vxs_device_info *device = devices->items[i];
        if (!json)
            print_identity(device);
        const char *error = test_device(device, common, result);
        unsound += error || result->failed > 0;
        if (json)
            result_json(json, device, result, error);
        else
            print_result(result, error);
    }
    return unsound;
}

int info_selftest(const device_choice *devices, const common_options *common)
{
    selftest_result *result = malloc(sizeof *result);
    if (!result)
        return fail_memory();
    json_writer json = {0};
    if (common->json) {
        json = json_begin(stdout);
        json_string(&json, "voxslab", vxs_version());
        json_open_list(&json, "devices");
    }
    const size_t unsound = test_devices(devices, common, result, common->json ? &json : NULL);
    free(result);

    char error[96];
    snprintf(error, sizeof error, "the self-test failed on %zu of %zu devices", unsound,
             devices->count);
    if (common->json) {
        json_close(&json);
        if (unsound)
            json_string(&json, "error", error);
        json_end(&json);
        report_as_json(false);
    }
    return unsound ? fail("%s", error) : EXIT_DONE;
}
